"""Latin letters for a script that has no table."""

import json
import sys
from pathlib import Path

import pytest
from support.cli import cli
from support.languages import write_kazakh
from support.servers import serve

import scriptgap
from scriptgap.benchmarks.loading import load_benchmark
from scriptgap.files.tables import read_table
from scriptgap.files.writing import write_table
from scriptgap.languages.transliterate import romaniser

CAUTION = "romanisation is not what people write"
TAMIL = ("tamil", "இது என்ன?", "பூனை", "நாய்")


def benchmark(script, question, *options):
    wording = {"question": question, "options": options, "answer": options[0]}
    records = [{"id": f"q{n}", "scripts": {script: wording}} for n in range(2)]
    Path("one.json").write_text(json.dumps(records), encoding="utf-8")
    return "one.json"


class First:
    name = "first"

    def answer(self, requests):
        return (scriptgap.Reply(request.key, request.options[0]) for request in requests)


@pytest.mark.parametrize(
    ("written", "language", "wanted"),
    [
        (TAMIL, None, ("itu enna?", "puunai", "naay")),
        (("amh_Ethi", "ምን አለ።", "ውሻ", "፲፪"), None, ("mene ala.", "weshaa", "12")),
        (("greek", "Τι ΖΏΟ", "Γάτα", "café"), None, ("Ti ZOO", "Gata", "café")),
        (("tamil", "௩ 2πr?", "பூனை", "½"), "ta", ("3 2πr?", "puunai", "½")),
        (("cyrillic", "Юу вэ?", "ХОНЬ", "өвс"), "mn", ("Yuu ve?", "KHON", "ovs")),
        # As digits, these would be easier than in the script that they are compared with.
        (("simplified", "几？", "三", "二十"), None, ("ji?", "san", "ershi")),
    ],
)
def test_a_script_with_no_table_is_romanised_as_a_draft(written, language, wanted):
    done = scriptgap.convert(benchmark(*written), "latin", "two.json", language=language)
    wording = load_benchmark(done.path).items[0].scripts["latin"]
    assert (wording.question, *wording.options) == wanted
    assert wording.draft
    assert wording.romaniser == done.romaniser != ""


def test_every_result_says_so_even_after_the_benchmark_is_saved_as_a_table():
    converted = cli("convert", benchmark(*TAMIL), "--to", "latin", "--out", "two.xlsx")
    result = scriptgap.run("two.xlsx", First(), out="run")
    scriptgap.review_sheet("two.xlsx", "sheet.csv")
    cli("report", "run", "--out", "paper")
    with serve() as server:
        model = f'{{ model = "openai/any", base_url = "{server.url}" }}'
        Path("study.toml").write_text(f'benchmarks = ["two.xlsx"]\nmodels = [{model}]', "utf-8")
        studied = cli("study", "study.toml", "--out", "study")
    outputs = [
        studied.stdout,
        converted.stdout,
        cli("audit", "two.xlsx").stdout,
        cli("audit", "two.xlsx", "--json").stdout,
        result.verdict,
        cli("report", "run").stdout,
        cli("report", "run", "--json").json["verdict"],
        cli("check", "run", "--max-gap", "0.5").stdout,
        Path("run/report.html").read_text(encoding="utf-8"),
        next(Path("paper").rglob("methods*")).read_text(encoding="utf-8"),
        Path("sheet.csv").read_text(encoding="utf-8"),
    ]
    assert [n for n, text in enumerate(outputs) if CAUTION not in " ".join(text.split())] == []


def test_the_mark_goes_only_once_speakers_vouch_for_the_wording():
    scriptgap.convert(benchmark(*TAMIL), "latin", "two.json")
    rows = [dict(row.cells) for row in read_table(scriptgap.review_sheet("two.json", "sheet.csv"))]
    rows[1] |= dict.fromkeys(("equivalent", "key_correct", "spelling_correct"), "yes")
    rows[3]["equivalent"] = "yes"
    write_table(Path("sheet.csv"), list(rows[0]), [list(row.values()) for row in rows])
    merged = load_benchmark(scriptgap.review_merge("two.json", ["sheet.csv"], "three.json").path)
    assert [bool(item.scripts["latin"].romaniser) for item in merged.items] == [False, True]


def test_it_never_takes_the_place_of_a_table(tmp_path):
    # The text may be in a bundled language, whatever its script is called.
    command = (
        "convert",
        benchmark("native", "Ко?", "пас", "коњ"),
        "--to",
        "latin",
        "--out",
        "x.json",
    )
    assert "--language" in cli(*command).stderr
    assert "not a script of Serbian" in cli(*command, "--language", "sr").stderr
    done = scriptgap.convert(benchmark("gurmukhi", "ਕੀ?", "ਘਰ", "ਫਲ"), "latin", "a.json")
    assert (done.target, done.romaniser) == ("roman", "")

    write_kazakh(tmp_path)
    source = benchmark("cyrillic", "не?", "мысық", "ит")
    assert not scriptgap.convert(source, "latin", "b.json").romaniser
    Path("transliterate/cyrillic-latin.toml").unlink()
    assert scriptgap.convert(source, "latin", "c.json").romaniser
    Path("transliterate/refused.toml").write_text('cyrillic = "it is unsettled"', encoding="utf-8")
    assert "it is unsettled" in cli("convert", source, "--to", "latin", "--out", "d.json").stderr


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "uroman", None)
    monkeypatch.setattr(romaniser, "_uroman", romaniser._uroman.__wrapped__)
    done = cli("convert", benchmark(*TAMIL), "--to", "latin", "--out", "two.json")
    assert (done.exit_code, "'romanise' extra" in done.stderr) == (2, True)
