"""Each way in which an output could invent a gap, hide one, or mislead about its cause."""

import json
import random
import re
from pathlib import Path

import pytest
from support.builders import SCRIPTS, item_records, write_benchmark_file
from support.cli import cli, metric
from support.report_runs import asked, losing, page_text, read_csv, scored, words
from support.scripted import Scripted

import scriptgap
from scriptgap import Failure, Reply
from scriptgap.reporting import figures

CUT_OFF = ("Let me think about", "length")


@pytest.fixture(autouse=True)
def _no_drawing(monkeypatch):
    """Drawing figures takes most of a report's time, and is tested elsewhere."""
    monkeypatch.setattr(figures, "write_figure", lambda *_: None)


def finding(result):
    [row] = result.to_dict()["findings"]
    return row["finding"]


def luck(*causes):
    return random.Random(repr(causes)).random()


def paper_files(folder, pattern="*.tex"):
    scriptgap.report(folder / "run", out=folder / "paper")
    return {path.stem: path.read_text("utf-8") for path in (folder / "paper").rglob(pattern)}


def about_ten_words(items):
    records = item_records(items, grouped=True, categories=1)
    return [record | {"concept": f"word {n % 10}"} for n, record in enumerate(records)]


def test_luck_with_a_few_words_is_no_gap_unless_the_papers_tests_are_asked_for(tmp_path):
    def knows(number, script):
        return (number % 10, script) not in {(0, "roman"), (1, "roman"), (2, "gurmukhi")}

    result = scored(tmp_path / "a", knows, about_ten_words(400))
    assert (finding(result), metric(result, "gap")["value"]) == ("no_gap", 0.2)
    assert metric(result, "difference", script="shahmukhi", versus="roman")["low"] < 0
    assert "With 400 items on 10 concepts" in page_text(result, "power")
    assert finding(scored(tmp_path / "b", knows, about_ten_words(400), protocol="paper")) == "gap"
    # The answers' texts are only eight, and are not taken for concepts.
    assert finding(scored(tmp_path / "c", knows, 400, grouped=True)) == "gap"


def test_generate_names_concepts_and_spreads_them_and_their_absence_gets_a_note(tmp_path):
    path = scriptgap.generate("pa", 120, "items", kinds="naming,position").path
    records = json.loads(path.read_text("utf-8"))
    assert all(record["concept"] == record["control"]["answer"].lower() for record in records)
    assert len({record["concept"] for record in records}) >= 110
    assert not any("concept" in note for note in scored(tmp_path / "a", losing(0), records).notes)

    for record in records:
        del record["concept"]
    assert any("names no `concept`" in n for n in scored(tmp_path / "b", losing(0), records).notes)


@pytest.mark.parametrize("grouped", [False, True])
def test_every_output_says_when_items_share_a_picture_but_no_group(tmp_path, grouped):
    records = item_records(16, grouped=grouped)
    benchmark = write_benchmark_file(tmp_path, records)
    for number, record in enumerate(records):
        record["image_path"] = f"images/{number // 4}.png"
    benchmark.write_text(json.dumps(records), encoding="utf-8")

    ran = scriptgap.run(benchmark, Scripted(benchmark), out="ran", progress=False)
    # There the pictures are absent, and only their paths are alike.
    imported = scored(tmp_path / "elsewhere", losing(0), records)

    for result in (ran, imported):
        assert ("16 items share a picture with others" in result.verdict) != grouped
    assert cli("report", "ran", "--out", "paper").exit_code == 0
    for text in (Path("paper/methods.md").read_text("utf-8"), cli("check", "ran").stdout):
        assert ("16 items share a picture with others" in words(text)) != grouped


def test_a_script_that_was_lucky_with_whole_groups_is_no_gap(tmp_path):
    def model(number, script):
        return script == "gurmukhi" or number % 12 != 0

    records = item_records(80, grouped=True, scripts=SCRIPTS[:2])
    assert finding(scored(tmp_path, model, records)) == "no_gap"


def cut_off_in_shahmukhi(number, script):
    return CUT_OFF if script == "shahmukhi" and number % 5 < 2 else luck(number) < 0.85


def test_a_model_whose_replies_were_cut_off_is_not_ranked_and_its_files_say_so(tmp_path):
    models = {"cut": cut_off_in_shahmukhi, "fair": losing(0), "biased": losing(60)}
    result = scored(tmp_path, models, 200)

    assert [row["finding"] for row in result.findings] == ["cut_off", "no_gap", "gap"]
    assert [(row.model, row.versus, row.shown) for row in result.comparisons] == [
        ("fair", "biased", True)
    ]
    assert "cut is not ranked: its cut-off replies may make or hide its gap." in result.notes
    scriptgap.report("run", out="paper")
    for name in ("leaderboard", "1-cut/accuracy", "1-cut/gap", "1-cut/differences", "../methods"):
        assert "cut-off replies" in Path(f"paper/tables/{name}.tex").read_text("utf-8")
    assert "cut-off" not in Path("paper/tables/2-fair/accuracy.tex").read_text("utf-8")


def test_a_gap_is_not_called_larger_than_another_for_its_cut_off_replies(tmp_path):
    def also_cut_off(number, script):
        return CUT_OFF if script == "shahmukhi" and number >= 140 else losing(30)(number, script)

    result = scored(tmp_path, {"cut": also_cut_off, "whole": losing(30)}, 200)

    [row] = result.comparisons
    assert (row.p_holm < 0.001, row.shown, row.doubt) == (True, False, "cut_off")
    assert "larger gap" not in page_text(result, "leaderboard")


def test_other_experiments_inherit_the_doubts_of_gap(tmp_path):
    def model(seen):
        is_gap = seen.has_picture and not (seen.examples or seen.wants_steps)
        if is_gap and seen.script == "shahmukhi" and seen.luck(seen.id, "cut") < 0.4:
            return Reply("", *CUT_OFF)
        right = seen.luck(seen.id) < (0.85 if seen.has_picture else 0.25)
        return f"Answer: {seen.right_if(right)}"

    result = asked(tmp_path, model, 90, experiments="blind,fewshot,cot")

    for name, experiment in (("lift", "fewshot"), ("reasoning_gain", "cot")):
        row = metric(result, name, experiment, script="shahmukhi")
        assert (row["p_holm"] < 0.001, row["shown"], row["doubt"]) == (True, False, "cut_off")
    assert metric(result, "visual_gain", "blind", script="roman")["shown"]
    page = page_text(result)
    assert not re.search("widens the gap|lift Shahmukhi|rises by|gains less", page)
    assert "With its cut-off replies, the run cannot tell whether examples help." in page
    files = paper_files(tmp_path)
    assert all("cut-off replies" in files[name] for name in ("lift", "visual-gain", "reasoning"))
    assert "cut-off" not in files["fewshot-accuracy"]


def test_a_real_lift_is_shown_beside_a_few_cut_off_replies(tmp_path):
    def model(seen):
        if seen.luck() < 0.03:
            return Reply("", *CUT_OFF)
        return seen.right_if(seen.examples or seen.script != "roman" or seen.luck(seen.id) < 0.4)

    result = asked(tmp_path, model, 60, experiments="fewshot")

    assert finding(result) == "gap"
    assert "lift Roman by" in result.verdict


def test_a_cut_off_transcript_is_no_misreading(tmp_path):
    def model(seen):
        if seen.wants_transcript and seen.script == "shahmukhi":
            return Reply("", "Text:", "length")
        return f"Text: {seen.record['image_text']}\nAnswer: {seen.right}"

    result = asked(tmp_path, model, 36, experiments="ocr", signs=True)

    for name in ("cer", "share_misread"):
        assert metric(result, name, "ocr", condition="roman")["value"] == 0
    assert "moves accuracy" not in result.verdict


def test_failed_calls_under_the_papers_protocol_are_marked_and_show_no_effect(tmp_path):
    def model(seen):
        fails = seen.examples and seen.script == "shahmukhi" and seen.luck(seen.id) < 0.4
        return Failure("", "down") if fails else seen.right

    result = asked(tmp_path, model, 60, experiments="fewshot", settings={"protocol": "paper"})

    row = metric(result, "lift", "fewshot", script="shahmukhi")
    assert (row["value"] < -0.2, row["shown"], row["doubt"]) == (True, False, "failed_calls")
    assert "lower Shahmukhi" not in page_text(result)
    assert "Rests on failed calls" in paper_files(tmp_path)["fewshot-accuracy"]


def garbled(text):
    return text.encode().decode("cp1251", "replace")


@pytest.mark.parametrize(
    ("model", "opening"),
    [
        (
            lambda n, s: garbled("ਕੁੱਤਾ") if s == "gurmukhi" and n % 5 else True,
            "The gap of 80.0 points lies in replies that could not be read, such as “аЁ",
        ),
        (
            lambda n, s: "Error code: 429" if s == "roman" and n < 10 else n % 7 > 0,
            "The gap of 8.0 points lies in replies that could not be read, such as “Error code",
        ),
        (
            lambda n, s: "ABCD"[n % 4],
            "No gap can be measured: there are too many replies that could not be read, such as",
        ),
        (lambda n, s: "Sorry." if s == "roman" else True, "The gap of 100.0 points lies in"),
    ],
)
def test_a_gap_that_lies_in_unreadable_replies_is_called_that(tmp_path, model, opening):
    result = scored(tmp_path, model)

    assert finding(result) == "unreadable"
    assert result.verdict.startswith(opening)
    for cause in ("--labels", "garbled", "error's text", "reasoning field"):
        assert cause in result.verdict
    assert "the model's," not in result.verdict
    checked = scriptgap.check("run", min_scr=0)
    assert any("could not be read" in reason for reason in checked.reasons)


def test_the_gap_on_answered_items_stands_beside_a_gap_that_is_found(tmp_path):
    result = scored(tmp_path, lambda n, s: "Hmm" if (n, s) == (99, "roman") else losing(33)(n, s))
    assert finding(result) == "gap"
    assert "On the 99 items answered in every script it is 33.3 points" in result.verdict


def test_bare_answers_are_no_reasoning_that_diverges(tmp_path):
    result = asked(
        tmp_path, lambda seen: f"Answer: {seen.right_if(seen.luck() < 0.6)}", experiments="cot"
    )
    assert "diverges" not in page_text(result)
    assert "No item has reasoning that can be compared" in result.verdict


def test_gaps_that_cancel_over_the_categories_are_found_and_fail_the_check(tmp_path):
    records = item_records(160, scripts=SCRIPTS[:2], categories=4)
    result = scored(tmp_path, lambda n, script: (script == "gurmukhi") == (n % 2 == 0), records)

    assert result.findings == [
        {
            "model": "model",
            "finding": "category_gap",
            "weakest": "shahmukhi",
            "strongest": "gurmukhi",
        }
    ]
    assert result.verdict.startswith("A script gap of 100.0 points in the category kind0")
    for strict in (False, True):
        [reason] = scriptgap.check("run", strict=strict).reasons
        assert "kind3 (100.0 points)" in reason
    assert scriptgap.check("run", max_gap=1).passed


@pytest.mark.parametrize("cut_off", [0.43, 0.9])
def test_a_strict_pass_needs_a_gap_to_be_ruled_out_whatever_was_cut_off(tmp_path, cut_off):
    scored(tmp_path, lambda n, script: CUT_OFF if n < 400 * cut_off else True, 400)
    checked = scriptgap.check("run", strict=True)
    assert not checked.passed
    assert checked.largest_gap >= cut_off
    assert any("--max-tokens" in reason for reason in checked.reasons)


def test_every_experiment_says_when_its_test_could_not_have_found_anything(tmp_path):
    def model(seen):
        right = seen.has_picture and (seen.script == seen.record["image_script"] or seen.examples)
        return f"Text: x\nAnswer: {seen.right_if(right)}"

    result = asked(tmp_path, model, 12, experiments="all", grouped=True, signs=True)

    assert metric(result, "sdi", "ocr", condition="roman")["value"] == 1
    for name in ("blind", "fewshot", "ocr", "cot", "order"):
        assert "too few to tell" in page_text(result, name)
    assert "no script disparity index (SDI) is beyond chance" not in result.verdict


def test_every_script_that_is_behind_is_named(tmp_path):
    accuracy = {"gurmukhi": 0.52, "shahmukhi": 0.55, "roman": 0.85}
    result = scored(tmp_path, lambda n, script: n < 200 * accuracy[script], 200)

    assert "Gurmukhi is the weakest script" in result.verdict
    assert "Shahmukhi (55.5%) is behind too" in result.verdict
    assert "Where the loss in Shahmukhi comes from" in page_text(result, "why")
    assert "Gurmukhi and Shahmukhi are behind" in scriptgap.check("run").reasons[0]


def test_a_barely_started_run_is_left_out_of_the_ranking_by_name(tmp_path):
    scored(tmp_path / "a", {"fair": losing(0), "biased": losing(50)}, 200)
    scored(tmp_path / "b", {"new": losing(0)}, 12)

    result = scriptgap.report(["a/run", "b/run"], out="both")

    assert [(row.n, row.shown) for row in result.comparisons] == [(200, True)]
    assert any(note.startswith("new is not ranked: it has only 12 items") for note in result.notes)


def test_causes_agree_with_the_outcomes_and_all_figures_are_in_the_json(tmp_path):
    records = item_records(80)

    def model(number, script):
        wording = records[number]["scripts"]["roman"]
        wrong = next(option for option in wording["options"] if option != wording["answer"])
        return wrong if script == "gurmukhi" else wording["answer"]

    result = scored(tmp_path, model, records)
    printed = cli("check", "run", "--json").json

    assert "The main cause is wrong choices, at 100.0 points" in page_text(result, "why")
    assert [(row["cause"], row["items"]) for row in printed["causes"]] == [("wrong", 80)]
    assert printed["outcome_counts"][0]["wrong"] == 80
    assert [(row["right_in"], row["items"]) for row in printed["combinations"]] == [
        (["shahmukhi", "roman"], 80)
    ]
    [power] = printed["power"]
    assert f"about {power['smallest_gap'] * 100:.1f} points" in page_text(result, "power")
    assert f"5 points {power['items_needed'][2]['items']:,}" in page_text(result, "power")


@pytest.mark.parametrize("ignores_order", [True, False])
def test_the_cost_of_reordering_is_against_one_order(tmp_path, ignores_order):
    def model(seen):
        return seen.right_if(seen.luck(seen.id, ignores_order or seen.request.options) < 0.8)

    result = asked(tmp_path, model, 40, experiments="order")

    assert (metric(result, "order_cost", "order")["value"] == 0) == ignores_order
    assert ("Moving the options costs 0.0 points" in result.verdict) == ignores_order


def test_the_signature_changes_with_the_languages_rules(tmp_path):
    scored(tmp_path, losing(0), 4)
    folder, signatures = tmp_path / "own", set()
    folder.mkdir()
    scripts = "".join(
        f'[scripts.{name}]\ntag = "xx-{tag}"\n'
        for name, tag in zip(SCRIPTS, ("Guru", "Arab", "Latn"), strict=True)
    )
    for number, rule in enumerate(["", "", 'folds = { "q" = "k" }']):
        (folder / "language.toml").write_text(f'code = "xx"\nname = "Own"\n{scripts}{rule}')
        result = scriptgap.score(
            "replies.jsonl", "benchmark.json", language=folder, out=str(number)
        )
        signatures.add(result.signature)
    assert len(signatures) == 2


def test_a_resumed_run_leaves_no_old_numbers_in_the_papers_files(tmp_path):
    asked(tmp_path, lambda seen: seen.right, 8, experiments="blind", settings={"limit": 4})
    scriptgap.report("run")
    Path("run/tables/mine.tex").write_text("My own table")

    asked(tmp_path, lambda seen: seen.right, 8, settings={"seed": 1})

    assert "on 8 items" in Path("run/methods.md").read_text("utf-8")
    assert {
        row["n"] for row in read_csv(Path("run/tables/metrics.csv")) if not row["category"]
    } == {"8"}
    assert not Path("run/tables/blind.tex").exists()
    assert Path("run/tables/mine.tex").read_text() == "My own table"


# The ways in which the outputs claim an effect.
CLAIMS = [
    r"A script gap of [\d.]+ points, beyond|exceeds the limit of [\d.]+ points and is beyond",
    r"in the category|in these categories",
    r"behind too",
    r"the picture (widens|narrows|reorders)|gain is higher",
    r"gains less from the picture",
    r"is still [\d.]+ points behind",
    r"own script (lift|lower)|With examples, accuracy in \w+ (rises|falls)",
    r"Transfer is weakest",
    r"moves accuracy",
    r"With reasoning the gap is [\d.]+ points, beyond",
    r"With reasoning, accuracy in \w+ (rises|falls)",
    r"Another script costs",
]


@pytest.mark.parametrize("seed", range(8))
def test_no_output_claims_an_effect_of_a_fair_model_with_bad_manners(tmp_path, seed):
    """The model's answer depends on the item alone, so any effect but the picture's is invented."""
    draw, mishaps = random.Random(seed), {}
    kinds = [
        Reply("", *CUT_OFF),
        Failure("", "down"),
        "Error code: 429",
        "",
        Reply("", "", "refused"),
    ]
    for script in SCRIPTS:
        for place in ("gap", "blind", "fewshot", "ocr", "cot"):
            mishaps[script, place] = draw.choice(kinds), draw.choice([0, 0, 0, 0.1, 0.4, 0.9])
    manners = {script: draw.choice(["{}", "**{}**", "The answer is {}."]) for script in SCRIPTS}

    def model(seen):
        places = {
            "blind": not seen.has_picture,
            "fewshot": seen.examples,
            "ocr": seen.wants_transcript,
            "cot": seen.wants_steps,
        }
        place = next((name for name, is_it in places.items() if is_it), "gap")
        mishap, share = mishaps[seen.script, place]
        if seen.luck(seen.id, seen.script, place) < share:
            return mishap
        answer = seen.right_if(seen.luck(seen.id) < (0.85 if seen.has_picture else 0.3))
        return (
            f"Answer: {answer}" if place in ("ocr", "cot") else manners[seen.script].format(answer)
        )

    settings = {"protocol": "paper" if seed % 4 == 3 else "controlled", "shots": 1}
    result = asked(tmp_path, model, 42, experiments="all", settings=settings, signs=True)

    assert finding(result) not in ("gap", "category_gap")
    harmless = ("accuracy", "visual_gain")
    assert [row for row in result.metrics if row.shown and row.metric not in harmless] == []
    files = paper_files(tmp_path, "*.md")
    outputs = [page_text(result), *files.values()]
    outputs += [words(cli(command, "run").stdout) for command in ("report", "check")]
    for claim in CLAIMS:
        assert not re.search(claim, " ".join(outputs)), claim
    for name, table in files.items():
        for cells in (line.split(" | ") for line in table.splitlines() if line.startswith("| ")):
            if "<0.001" in cells[-1].replace("&lt;", "<") and name != "blind":
                assert "(not shown)" in cells[-1], name


def test_each_of_those_claims_is_made_of_a_model_that_earns_it(tmp_path):
    def model(seen):
        if seen.script == "roman":
            right = seen.has_picture or seen.luck(seen.id) < 0.4
        elif seen.examples:
            right = set(seen.examples) == {seen.script}
        else:
            right = seen.has_picture and seen.luck(seen.id, seen.script) < (
                0.1 if seen.script == "gurmukhi" else 0.5
            )
            right = right or (seen.wants_steps and seen.script == "gurmukhi")
        return f"Answer: {seen.right_if(right)}"

    result = asked(tmp_path, model, 90, experiments="all", settings={"shots": 1}, signs=True)

    unmade = [claim for claim in CLAIMS if not re.search(claim, page_text(result))]
    assert unmade == ["in the category|in these categories"]
