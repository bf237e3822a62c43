"""The command as its own process: in any locale and folder, and without the extras."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from support.builders import WORDS, write_benchmark_file
from support.cli import COMMAND, cli, cli_process, metric
from support.servers import serve

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
EXTRAS = ["torch", "torchvision", "transformers", "ray", "anthropic", "google", "psutil", "pandas"]
EXTRAS += ["wordfreq"]


def first_option(call):
    return call.text.splitlines()[2]


@pytest.fixture
def served():
    with serve(first_option) as server:
        yield ["--model", "openai/any", "--base-url", server.url]


@pytest.mark.parametrize("env", [ASCII, {"PYTHONIOENCODING": "cp1252"}], ids=["ascii", "cp1252"])
def test_any_script_survives_in_output_and_paths(tmp_path, served, env):
    write_benchmark_file(tmp_path / "ਮੇਰੇ ਸਵਾਲ", 4)
    command = ["run", "ਮੇਰੇ ਸਵਾਲ", *served, "--out", "نتیجے 1"]

    planned, done = cli_process(*command, "--dry-run", env=env), cli_process(*command, env=env)

    assert any(word in planned.stdout for word in WORDS["gurmukhi"]), planned.stderr
    assert done.exit_code == 0, done.stderr
    assert "benchmark:ਮੇਰੇ ਸਵਾਲ@" in done.stdout
    assert "نتیجے 1" in done.stdout
    assert "ਮੇਰੇ ਸਵਾਲ" in (tmp_path / "نتیجے 1" / "report.html").read_text(encoding="utf-8")

    assert cli_process("export", "نتیجے 1", "--to", "all.csv", env=env).exit_code == 0
    rows = (tmp_path / "all.csv").read_text(encoding="utf-8-sig").splitlines()
    unnamed = "\n".join(row.partition(",")[2] for row in rows)
    (tmp_path / "ਮਾਡਲ.csv").write_text(unnamed, encoding="utf-8")
    scored = cli_process("score", "ਮਾਡਲ.csv", "--benchmark", "ਮੇਰੇ ਸਵਾਲ", env=env)
    assert "model:ਮਾਡਲ|" in scored.stdout, scored.stderr


def test_a_pipe_that_closes_early_is_no_error(tmp_path):
    (tmp_path / "lines.txt").write_text("мачка\n" * 50_000, encoding="utf-8")
    command = [*COMMAND, "transliterate", "--from", "sr-Cyrl", "--to", "sr-Latn"]
    with (
        (tmp_path / "lines.txt").open("rb") as lines,
        subprocess.Popen(
            command, stdin=lines, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as process,
    ):
        assert process.stdout.readline().decode().strip() == "mačka"
        process.stdout.close()
        assert process.stderr.read() == b""


def without_extras(*arguments):
    hide = f"import sys; sys.modules.update(dict.fromkeys({EXTRAS}))"
    program = f"{hide}; from scriptgap.cli.main import main; main()"
    command = [sys.executable, "-c", program, *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


def test_the_core_needs_no_extra_and_names_those_it_lacks(tmp_path, served):
    done = without_extras("demo", "--limit", "4", *served)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "runs" / "demo" / "report.html").is_file()

    for extra, arguments in {
        "local": ["demo", "--limit", "4", "--model", "hf/org/name"],
        "words": ["transliterate", "--from", "urdu", "--to", "devanagari"],
        "ray": ["run", "runs/demo/demo-pa", *served, "--ray"],
    }.items():
        refused = without_extras(*arguments)
        assert refused.returncode == 2
        assert shlex.split(refused.stderr.partition("run: ")[2]) == [
            *(sys.executable, "-m", "pip", "install", "--editable"),
            f"{Path(__file__).parents[1]}[{extra}]",
        ]


def test_the_demo_finds_no_gap_in_a_script_blind_model(served):
    result = cli("demo", *served, "--json").json

    assert metric(result, "gap")["value"] == 0
    assert metric(result, "accuracy", script="gurmukhi")["value"] == 0.25
    assert metric(result, "sdi", "ocr", condition="roman")["value"] == 0
    assert result["verdict"].startswith("The model is at chance in every script:")


def test_the_demo_keeps_a_benchmark_of_other_wording_and_asks_nothing_again():
    file = Path("runs/demo/demo-pa/benchmark.json")
    with serve(first_option) as server:
        command = ["demo", "--limit", "4", "--model", "openai/any", "--base-url", server.url]
        assert "keeps" not in cli(*command).stderr
        # Stand in for an earlier release, which drew other questions and stored their replies.
        earlier = file.read_text("utf-8").replace('"question": "', '"question": "1. ')
        file.write_text(earlier, "utf-8")
        asked_again = cli("run", file, *command[1:], "--out", "runs/demo")
        assert "their wording changed" in asked_again.stderr
        server.calls.clear()

        resumed = cli(*command)

    assert (resumed.exit_code, server.calls) == (0, [])
    assert "Today's wording differs: to get it, choose another --out" in resumed.stderr
    assert file.read_text("utf-8") == earlier
