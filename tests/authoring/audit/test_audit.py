"""The audit's findings, each planted in a benchmark that is otherwise clean."""

import json

import pytest
from support.builders import SCRIPTS, item_records, write_benchmark_file
from support.cli import cli
from support.languages import write_kazakh
from tokenizers import Tokenizer, models, pre_tokenizers

from scriptgap.authoring.audit import audit
from scriptgap.authoring.generate import generate
from scriptgap.files.writing import write_bytes

CLEAN = {
    "gurmukhi": "ਤਸਵੀਰ ਵਿੱਚ ਕਿਹੜਾ ਜਾਨਵਰ ਹੈ?|ਕੁੱਤਾ|ਘੋੜਾ|ਸ਼ੇਰ",
    "shahmukhi": "تصویر وچ کیہڑا جانور ہے؟|کتا|گھوڑا|شیر",
    "roman": "Tasveer vich kehra janvar hai?|kutta|ghora|sher",
}


def checks(folder, texts):
    """The checks that fire on one item, given as question|key|other options in each script."""
    scripts = {}
    for name, text in texts.items():
        question, *options = text.split("|")
        scripts[name] = {"question": question, "options": options, "answer": options[0]}
    path = write_benchmark_file(folder, [{"id": "a", "scripts": scripts}], pictures=False)
    return {finding.check for finding in audit(path).findings}


def found(result):
    return {(finding["check"], *finding["items"]) for finding in result["findings"]}


@pytest.mark.parametrize(
    ("changes", "wanted"),
    [
        ({}, set()),
        ({"ਸ਼ੇਰ": "शेर"}, {"wrong_script"}),
        ({"ਸ਼ੇਰ": "sher"}, {"wrong_script"}),
        ({"ਘੋੜਾ": "ਘੋ\u200bੜਾ"}, {"invisible_character"}),
        ({"ਹੈ?": "(Net X) ਹੈ।", "ہے؟": "(Net X) ہے?", "hai?": "(Net X) hai?"}, set()),
        ({"جانور": "جاݨ\u200cور"}, set()),
        ({"ਘੋੜਾ": "ਘੋੜ ਾ"}, {"detached_mark"}),
        ({"ਵਿੱਚ": "ਿਵੱਚ"}, {"detached_mark"}),
        ({"ਹੈ?": "ਹੈ ❤️ ◌ਾ?", "ہے؟": "ہے ❤️ ◌ਾ?", "hai?": "hai ❤️ ◌ਾ?"}, set()),
        ({"sher": "billi"}, {"different_word"}),
        ({"ghora|sher": "sher|ghora"}, {"options_out_of_order"}),
        ({"Tasveer vich kehra janvar hai": "Which animal is in the picture"}, {"translation"}),
        ({"kutta|ghora|sher": "dog|horse|lion"}, {"translation"}),
        ({"kutta": "Kutta"}, {"capital_on_key"}),
        ({"ਜਾਨਵਰ": "ਕੁੱਤਾ", "جانور": "کتا", "janvar": "kutta"}, {"answer_in_question"}),
        ({"ਜਾਨਵਰ": "ਸ਼ੇਰ", "جانور": "شیر", "janvar": "sher"}, {"distractor_in_question"}),
        ({"ਘੋੜਾ": "ਸ਼ੇਰਨੀ", "گھوڑا": "شیرنی", "ghora": "sherni"}, {"option_inside_another"}),
        (
            {"ਘੋੜਾ|ਸ਼ੇਰ": "ਪੱਗ|ਅੱਗ", "گھوڑا|شیر": "پگ|اگ", "ghora|sher": "pagg|agg"},
            {"option_inside_another_in_some_scripts"},
        ),
        (
            {"ਘੋੜਾ|ਸ਼ੇਰ": "ਫੁੱਲ|ਫਲ", "گھوڑا|شیر": "پُھل|پھل", "ghora|sher": "phal|phull"},
            {"options_differ_by_marks", "options_out_of_order"},
        ),
    ],
)
def test_planted_wordings(tmp_path, changes, wanted):
    texts = dict(CLEAN)
    for old, new in changes.items():
        texts = {name: text.replace(old, new) for name, text in texts.items()}
    assert checks(tmp_path, texts) == wanted


@pytest.mark.parametrize(
    ("texts", "wanted"),
    [
        ({"cyrillic": "Шта?|пас|мaчка", "latin": "Šta?|pas|mačka"}, {"wrong_script"}),
        ({"cyrillic": "Шта?|пас|mačka", "latin": "Šta?|pas|mačka"}, {"wrong_script"}),
        ({"cyrillic": "Шта је Windows?|пас|X", "latin": "Šta je Windows?|pas|X"}, set()),
        ({"simplified": "皇后是谁？|猫|马", "traditional": "皇后是誰？|貓|马"}, {"wrong_script"}),
        (
            {"simplified": "这是什么？|猫|软件", "traditional": "這是什麼？|貓|軟體"},
            {"different_word"},
        ),
        ({"cyrillic": "Шта?|конј|улје", "latin": "Šta?|konj|ulje"}, {"split_letter"}),
        ({"cyrillic": "Шта?|коњ|инјекција", "latin": "Šta?|konj|injekcija"}, set()),
        ({"cyrillic": "Бұл не?|мысық|ит", "latin": "Būl ne?|mysyq|it"}, {"unknown_language"}),
        ({"tamil": "இது என்ன?|நாய்|வீடு", "latin": "itu enna?|nay|vitu"}, {"equivalence_unchecked"}),
    ],
)
def test_other_languages(tmp_path, texts, wanted):
    assert checks(tmp_path, texts) == wanted


@pytest.mark.parametrize(
    ("options", "labelled"),
    [
        *((each, True) for each in ("(A)狗|(B)猫", "B. 狗|A. 猫", "Ａ、狗|Ｂ、猫", "1) 狗|2) 猫")),
        *((each, True) for each in ("①狗|②猫", "甲.狗|乙.猫", "【A】狗|猫", "A: 1|B: 2")),
        *((each, False) for each in ("1.5|2.7", "1. 狗|2. 狗", "J. 狗|K. 猫", "1:30|2:45", "A|B")),
    ],
)
def test_labels_inside_options(tmp_path, options, labelled):
    texts = dict.fromkeys(("simplified", "traditional"), f"是？|{options}")
    assert ("label_in_option" in checks(tmp_path, texts)) == labelled


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ("it|jylqy", set()),
        ("et|jylqy", {"different_word"}),
        ("jylqy|it", {"options_out_of_order"}),
    ],
)
def test_a_users_table_decides_whether_wordings_agree(tmp_path, options, wanted):
    write_kazakh(tmp_path)
    texts = {"cyrillic": "Бұл не?|ит|жылқы", "latin": f"Būl ne?|{options}"}
    assert checks(tmp_path, texts) == wanted


def test_errors_fail_the_audit_and_the_other_checks_still_run(tmp_path):
    records = item_records(8)
    records[0]["scripts"]["roman"]["answer"] = "hathi"
    roman = records[1]["scripts"]["roman"]
    roman["answer"] = roman["options"][0]
    del records[2]["scripts"]["gurmukhi"]
    records[3]["scripts"]["roman"]["draft"] = True
    records[4]["scripts"]["roman"]["options"].pop()
    path = write_benchmark_file(tmp_path, records)
    (tmp_path / "images/5.png").unlink()
    (tmp_path / "images/6.png").write_bytes(b"no picture")

    done = cli("audit", path, "--json")
    assert done.exit_code == 1
    assert found(done.json) == {
        ("answer_not_an_option", "q0"),
        ("answer_index", "q1"),
        ("missing_script", "q2"),
        ("draft", "q3"),
        ("option_count", "q4"),
        ("broken_picture", "q5", "q6"),
    }
    assert {probe["n"] for probe in done.json["probes"]} == {4}
    assert "8 items, 5 errors, 1 warning" in cli("audit", path).stdout


def test_duplicates_but_not_within_a_group(tmp_path):
    records = item_records(8, grouped=True) + item_records(12)[10:]
    records += [records[8] | {"id": "copy"}, records[9] | {"id": "again"}]
    path = write_benchmark_file(tmp_path, records)
    for source, copy in ((8, 10), (0, 4)):
        (tmp_path / f"images/{copy}.png").write_bytes(
            (tmp_path / f"images/{source}.png").read_bytes()
        )
    done = cli("audit", path, "--json")
    assert done.exit_code == 0
    assert found(done.json) == {
        ("duplicate_item", "q10", "copy"),
        ("duplicate_picture", "q10", "copy"),
        ("duplicate_question", "q11", "again"),
        ("duplicate_picture", "q0", "q4"),
    }


def test_lengths_count_real_tokens(tmp_path):
    tokenizer = Tokenizer(models.WordLevel({"?": 0}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    path = write_benchmark_file(tmp_path, 4)
    gurmukhi, _, roman = audit(path, tokenizer=tmp_path).lengths
    assert (roman.words, roman.tokens) == (9, {str(tmp_path): 9})
    assert roman.bytes == roman.characters
    assert gurmukhi.bytes > 2 * gurmukhi.characters
    assert "tokenizer" in cli("audit", path, "--tokenizer", path).stderr


def test_runs_point_at_items_that_several_models_fail_in_one_script(tmp_path):
    records = item_records(8)
    path = write_benchmark_file(tmp_path, records)
    runs = [tmp_path / f"run{number}" for number in range(3)]
    for number, run in enumerate(runs):
        # q1 fails in Roman alone, q2 in every script, and each model has a slip of its own.
        failed = {("q1", "roman"), (f"q{4 + number}", "roman"), *(("q2", s) for s in SCRIPTS)}
        replies = [
            {"id": r["id"], "script": s, "reply": "?" if (r["id"], s) in failed else w["answer"]}
            for r in records
            for s, w in r["scripts"].items()
        ]
        file = tmp_path / "replies.jsonl"
        file.write_text("\n".join(map(json.dumps, replies)), encoding="utf-8")
        assert cli("score", file, "--benchmark", path, "--out", run).exit_code == 0

    for flags in (["--runs", *runs], ["--runs", runs[0], f"--runs={runs[1]}", runs[2]]):
        [finding] = cli("audit", path, *flags, "--json").json["findings"]
        assert finding["items"] == ["q1"]
        assert "3 of 3 models fail in roman" in finding["message"]
    assert found(audit(path, runs=[runs[0], runs[0]]).to_dict()) == {("runs_unchecked",)}
    tags = dict(zip(SCRIPTS, ("pa-Guru", "pa-Arab", "pa-Latn"), strict=True))
    by_tag = [r | {"scripts": {tags[s]: w for s, w in r["scripts"].items()}} for r in records]
    [finding] = audit(write_benchmark_file(tmp_path / "tags", by_tag), runs=runs).findings
    assert (finding.items, "fail in pa-Latn" in finding.message) == (("q1",), True)
    other = write_benchmark_file(tmp_path / "other", 8, options=3)
    assert "other items" in cli("audit", other, "--runs", *runs).stderr


@pytest.mark.parametrize("language", ["pa", "hi", "sr", "ku", "ms", "ug", "bn", "uz", "kk", "zh"])
def test_generated_benchmarks_pass_at_exactly_chance(tmp_path, language):
    result = audit(generate(language, 16, tmp_path).path)
    assert result.passed
    assert {probe.accuracy for probe in result.probes} == {0.25}
    unequal = {"different_word", "translation", "options_out_of_order", "wrong_script"}
    assert not unequal & {finding.check for finding in result.findings}


def test_a_benchmark_without_any_wording_is_a_finding(tmp_path):
    path = write_benchmark_file(tmp_path, [{"id": "a", "scripts": {}}], pictures=False)
    assert found(audit(path).to_dict()) == {("missing_script", "a")}


def test_pumvrs_pictures_are_fetched_only_when_asked_for(tmp_path, monkeypatch):
    records = [record | {"id": f"I_{n}"} for n, record in enumerate(item_records(2), 1)]
    source = write_benchmark_file(tmp_path / "source", records)
    fetched = []

    def download(paths, check, **_):
        for path in paths:
            fetched.append(path.suffix)
            origin = source if path.suffix == ".json" else source.parent / "images/0.png"
            write_bytes(path, origin.read_bytes())

    monkeypatch.setenv("SCRIPTGAP_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("scriptgap.benchmarks.pumvr._download", download)
    assert found(audit("pumvr").to_dict()) == {("pictures_unchecked", "I_1", "I_2")}
    assert fetched == [".json"]
    checked = audit("pumvr", download_pictures=True)
    assert found(checked.to_dict()) == {("duplicate_picture", "I_1", "I_2")}
