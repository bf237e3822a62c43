"""`scriptgap study`, against loopback providers."""

import os
import re
import shutil
import signal
import subprocess
import threading
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import pytest
from support.builders import write_benchmark_file
from support.cli import COMMAND, cli
from support.hosted import isolate
from support.servers import error, serve

import scriptgap
from scriptgap.languages.folders import DATA
from scriptgap.runs.study_file import read_study

HOSTED = ("openai/a", "anthropic/claude-b", "google/gemini-c")
CONCURRENCY = 2
# Eight items in three scripts, and eight in two.
REQUESTS = 24 + 16
posix_only = pytest.mark.skipif(os.name != "posix", reason="sends signals")


def first_option(call):
    return call.text.splitlines()[2]


def question(call):
    return call.text, *call.pictures


@pytest.fixture
def servers(monkeypatch):
    isolate(monkeypatch)
    with ExitStack() as stack:
        yield [stack.enter_context(serve(first_option)) for _ in HOSTED]


@pytest.fixture
def write(tmp_path):
    """Writes a study in a folder that is not the working one, so that paths must be relative."""
    home = tmp_path / "home"
    write_benchmark_file(home / "three", 8)
    two = write_benchmark_file(home / "two", 8, scripts=("gurmukhi", "shahmukhi"))
    # Other questions than the first benchmark's, so that a server can tell what it is asked twice.
    two.write_text(re.sub(r"(ਰ|ر) (\d)", r"\1 9\2", two.read_text("utf-8")), "utf-8")

    def written(*models, top="", benchmarks='["three", "two"]'):
        text = f"{top}\nbenchmarks = {benchmarks}\nmodels = [{', '.join(models)}]\n"
        (home / "s.toml").write_text(text, "utf-8")
        return home / "s.toml"

    return written


def hosted(servers, more=""):
    return [
        f'{{ model = "{name}", base_url = "{server.url}", concurrency = {CONCURRENCY}{more} }}'
        for name, server in zip(HOSTED, servers, strict=False)
    ]


@posix_only
@pytest.mark.slow
def test_a_study_survives_kill_9_and_pays_twice_only_for_what_was_in_flight(
    servers, write, tmp_path
):
    from support.tiny_encoders import save_tiny_encoder

    save_tiny_encoder("siglip", tmp_path / "home" / "encoder")
    file = write(*hosted(servers), '{ model = "hf/encoder", dtype = "float32" }')
    # Each provider hangs at another point. All three can be waiting only if they run side by side.
    waiting = threading.Barrier(3 * CONCURRENCY + 1)
    for server, answered in zip(servers, (0, 11, 30), strict=True):

        def reply(call, server=server, answered=answered):
            if answered <= server.calls.index(call) < answered + CONCURRENCY:
                waiting.wait(120)
                server.closing.wait()
            return first_option(call)

        server.reply = reply
    with subprocess.Popen([*COMMAND, "study", file], stderr=subprocess.DEVNULL) as process:
        try:
            waiting.wait(120)
            assert "another scriptgap process" in cli("study", file).stderr
        finally:
            process.kill()

    resumed = cli("study", file, "--json")
    assert resumed.exit_code == 0
    for server in servers:
        asked = Counter(map(question, server.calls))
        assert (len(asked), asked.total()) == (REQUESTS, REQUESTS + CONCURRENCY)
    places = [(model, name) for model in (*HOSTED, "hf/encoder") for name in ("three", "two")]
    for part in ("findings", "overview", "runs", "metrics"):
        named = dict.fromkeys((row["model"], row["benchmark"]) for row in resumed.json[part])
        assert list(named) == places
    # Each is an ordinary run, which `run` finds complete.
    folder = Path(resumed.json["runs"][0]["folder"])
    assert folder == file.parent / "s_results" / "runs" / "three_openai-a"
    assert (folder / "report.html").is_file()
    alone = scriptgap.run(file.parent / "three", HOSTED[0], base_url=servers[0].url, out=folder)
    assert len(servers[0].calls) == REQUESTS + CONCURRENCY
    metrics = [row | {"benchmark": "three"} for row in alone.to_dict()["metrics"]]
    assert resumed.json["metrics"][: len(metrics)] == metrics


@posix_only
def test_ctrl_c_gives_the_figures_so_far(servers, write):
    def reply(call):
        if len(servers[0].calls) == 13:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return first_option(call)

    servers[0].reply = reply
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        done = cli("study", write(*hosted(servers[:1])), "--json")
    finally:
        signal.signal(signal.SIGINT, before)
    assert done.exit_code == 3
    assert len(servers[0].calls) < REQUESTS
    assert done.json["overview"][0]["n"] >= 3
    assert {row["cause"] for row in done.json["failures"]} == {"The study was interrupted."}


def test_one_models_failure_does_not_stop_the_rest(servers, write):
    servers[0].reply = lambda call: error(401, "Incorrect API key provided.")
    # The third has no key, and the fourth no files.
    file = write(*hosted(servers[:2]), '"xai/grok-d"', '"hf/./missing"', benchmarks='"two"')
    done = cli("study", file)
    assert done.exit_code == 3
    assert len(servers[1].calls) == 16
    said = " ".join(done.stdout.split())
    assert re.search(r"openai/a .*no data \(incomplete\)", said)
    assert re.search(r"xai/grok-d is unfinished: .*XAI_API_KEY", said)
    assert "hf/./missing is unfinished" in said
    assert "refused access" in said


def test_the_figures_of_other_settings_never_stand_in_for_a_failed_run(servers, write):
    assert scriptgap.study(write(*hosted(servers[:1]), benchmarks='"two"')).complete
    servers[0].reply = lambda call: error(401, "Incorrect API key provided.")
    changed = write(*hosted(servers[:1]), top="temperature = 1", benchmarks='"two"')
    with pytest.raises(scriptgap.RunStopped, match="No run of the study has any figures"):
        scriptgap.study(changed)


def test_one_cap_covers_the_whole_study_and_each_model_gets_a_share(servers, write):
    file = write(*hosted(servers[:2]), top="price = [1000, 1000]\nmax-cost = 1000")
    first = cli("study", file, "--max-cost", 7, "--json")
    assert first.exit_code == 3
    assert 6 < sum(row["cost_usd"] for row in first.json["usage"]) <= 7
    assert all(row["n"] >= 3 for row in first.json["overview"])
    # No item was left half asked.
    asked = sum(row["n"] * len(row["accuracy"]) for row in first.json["overview"])
    assert asked == sum(len(server.calls) for server in servers)

    # What a model that has left the file spent is still spent.
    one = write(*hosted(servers[:1]), top="price = [1000, 1000]")
    assert not scriptgap.study(one, max_cost=7).complete
    assert asked == sum(len(server.calls) for server in servers)

    write(*hosted(servers[:2]), top="price = [1000, 1000]")
    assert scriptgap.study(file, max_cost=1000).complete
    assert [len(server.calls) for server in servers] == [REQUESTS, REQUESTS, 0]


def test_a_dry_run_prices_the_whole_and_writes_nothing(write, monkeypatch):
    isolate(monkeypatch)
    own = '{ model = "openai/mine", base_url = "http://127.0.0.1:9/v1", experiments = "gap" }'
    file = write('"openai/gpt-4o"', own, top='experiments = ["blind"]')
    whole = cli("study", file, "--dry-run", "--json").json
    alone = [
        scriptgap.run(file.parent / name, "openai/gpt-4o", experiments="blind", dry_run=True)
        for name in ("three", "two")
    ]
    assert whole["requests"] == 3 * REQUESTS
    assert whole["known_cost_usd"] == pytest.approx(sum(each.cost_usd for each in alone))
    assert (whole["cost_usd"], whole["unpriced"]) == (None, ["openai/mine"])
    assert "leaves out openai/mine" in cli("study", file, "--dry-run").stdout
    assert not (file.parent / "s_results").exists()


def test_a_model_listed_twice_keeps_its_folders_in_any_order(servers, write):
    cold, warm = (hosted(servers[:1], f", temperature = {t}")[0] for t in (0, 1))
    scriptgap.study(write(cold, benchmarks='"two"'))
    result = scriptgap.study(write(warm, cold, benchmarks='"two"'))
    names = [row["model"] for row in result.findings]
    assert names == ["openai/a [temperature=1.0]", "openai/a [temperature=0.0]"]
    for models in ((cold, warm), (warm,)):
        assert scriptgap.study(write(*models, benchmarks='"two"'), dry_run=True).requests == 0
    assert len(servers[0].calls) == 2 * 16


def test_a_renamed_entry_is_not_paid_for_again(servers, write):
    scriptgap.study(write(*hosted(servers[:1]), benchmarks='"two"'))
    both = '["three", { benchmark = "two", name = "Two" }]'
    file = write(*hosted(servers[:1], ', name = "A"'), benchmarks=both)
    runs = scriptgap.study(file, dry_run=True).runs
    assert (runs["A", "three"].requests, runs["A", "Two"].requests) == (24, 0)


def test_a_cap_that_covers_only_the_last_entry_is_named(write):
    file = write('"openai/gpt-4o"', '{ model = "openai/gpt-4o-mini", max_cost = 5 }')
    assert "not every run of openai/gpt-4o." in cli("study", file, "--dry-run").stderr


def test_an_experiment_is_skipped_where_it_cannot_run(write, tmp_path):
    write_benchmark_file(tmp_path / "home" / "signs", 8, signs=True)
    file = write('"openai/a"', top='experiments = ["ocr"]', benchmarks='["signs", "two"]')
    signs, plain = scriptgap.study(file, dry_run=True).runs.values()
    assert (signs.experiments, plain.experiments) == (("gap", "ocr"), ("gap",))
    assert "ocr experiment was skipped" in plain.notes[0]


def test_a_note_that_every_run_has_is_given_once(servers, write):
    file = write(*hosted(servers[:2]), top='experiments = "all"\nlimit = 1', benchmarks='["two"]')
    skipped = [note for note in scriptgap.study(file).notes if "ocr experiment" in note]
    assert len(skipped) == 1
    assert not skipped[0].startswith("openai")


@pytest.mark.parametrize(
    ("top", "last", "cause"),
    [
        ("experimants = ['gap']", "", "The nearest is 'experiments'"),
        ("", "{ model = 'openai/b', baseurl = 'x' }", "entry 2 of models: 'baseurl'.*'base_url'"),
        ("limit = '5'", "", "'limit' is a whole number, not '5'"),
        ("limit = true", "", "'limit' is a whole number, not True"),
        ("protocol = 'mine'", "", '"controlled" or "paper"'),
        ("", "{ limit = 3 }", "It names no model"),
        ("", "7", "'model' is text in quotes"),
        ("", "'gpt-4o'", "names no model"),
        ("", "'openai/b', 'openai/b'", "lists openai/b twice"),
        ("", "{ model = 'openai/b', shots = 0 }", "openai/b on three: --shots must be"),
        ("", "{ model = 'openai/b', dtype = 'float32' }", "cannot take --dtype"),
        ("dtype = 'float32'", "", "dtype applies to none"),
        ("experiments = ['ocr']", "", "ocr experiment cannot run"),
        ("max_cost = 5", "", "none is known for openai/a"),
        ("limit = ", "", "is not TOML"),
    ],
)
def test_the_file_is_checked_in_full_before_anything_is_asked(servers, write, top, last, cause):
    file = write(*hosted(servers[:1]), last, top=top)
    done = cli("study", file)
    assert (done.exit_code, servers[0].calls) == (2, [])
    assert re.search(cause, done.stderr)
    assert not (file.parent / "s_results").exists()


DRAWN = '[{ generate = { Language = "sr", kinds = ["vocabulary"], items = 4 }, limit = 4 }]'


def test_a_study_draws_a_benchmark_once_and_keeps_its_wording(servers, write):
    file = write(*hosted(servers[:1]), benchmarks=DRAWN)
    planned = scriptgap.study(file, dry_run=True).requests
    assert not (file.parent / "s_results").exists()
    assert scriptgap.study(file).complete
    assert len(servers[0].calls) == planned == 12

    # As if an earlier release had drawn it, with another word.
    drawn = file.parent / "s_results" / "items" / "sr-vocabulary-4" / "benchmark.json"
    edited = drawn.read_text("utf-8").replace("?", "??", 1)
    drawn.write_text(edited, "utf-8")
    assert scriptgap.study(file, dry_run=True).requests == 1
    scriptgap.study(file)
    assert drawn.read_text("utf-8") == edited


def test_language_folders_of_one_name_are_drawn_apart(servers, write):
    drawn = [
        f'{{ name = "{code}", generate = {{ language = "{code}/own", items = 3 }} }}'
        for code in ("sr", "uz")
    ]
    file = write(*hosted(servers[:1]), benchmarks=f"[{', '.join(drawn)}]")
    for code in ("sr", "uz"):
        shutil.copytree(DATA / code, file.parent / code / "own")
    done = cli("study", file, "--json")
    assert len({row["language"] for row in done.json["overview"]}) == 2
    assert "so 3 became 4" in done.stderr
    assert "To use later edits" in cli("study", file, "--dry-run").stderr


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ('generate = "sr"', "'generate' is a table, such as"),
        ('generate = { language = "sr" }', "needs a language and a number of items"),
        ('generate = { language = "sr", items = 4, kind = "sign" }', "The nearest is 'kinds'"),
        ('generate = { language = "sr", items = 4, kinds = "sing" }', "s.toml: sr-sing-4: .*sing"),
        ('benchmark = "two", generate = { language = "sr", items = 4 }', "Keep one"),
    ],
)
def test_a_faulty_drawing_is_named(write, entry, cause):
    done = cli("study", write('"openai/gpt-4o"', benchmarks=f"[{{ {entry} }}]"))
    assert done.exit_code == 2
    assert re.search(cause, done.stderr)


def test_the_shipped_study_of_languages_has_every_bundled_one():
    study = read_study(Path(__file__).parents[2] / "studies" / "ten-languages.toml")
    drawn = {each.drawing["language"] for each in study.benchmarks}
    assert drawn == {path.parent.name for path in DATA.glob("*/language.toml")}


def test_a_broken_picture_in_the_last_benchmark_stops_the_first(servers, write):
    file = write(*hosted(servers[:1]))
    (file.parent / "two" / "images" / "3.png").write_bytes(b"no picture")
    assert (cli("study", file).exit_code, servers[0].calls) == (2, [])


def test_the_shipped_study_is_sound(tmp_path, monkeypatch):
    isolate(monkeypatch)
    text = (Path(__file__).parents[2] / "studies" / "pumvr.toml").read_text("utf-8")
    write_benchmark_file(tmp_path / "items", 6, signs=True)
    # The benchmark and the two hf/ models would be downloaded.
    text = text.replace('["pumvr"]', '["items"]').replace('"hf/', '"openai/')
    Path("p.toml").write_text(text, "utf-8")
    runs = scriptgap.study("p.toml", dry_run=True).runs
    assert len(runs) == 10
    assert {run.experiments for run in runs.values()} == {("gap", "blind", "fewshot", "ocr", "cot")}
