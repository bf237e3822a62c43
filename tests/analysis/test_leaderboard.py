from dataclasses import replace

import pytest
from support.builders import item_records
from support.cli import cli
from support.report_runs import FAILED, asked, losing, page_text, scored, words

from scriptgap.reporting.page import write_page
from scriptgap.reporting.result import Result


def together(folder, *results):
    evaluations = [each for result in results for each in result.evaluations]
    return Result(evaluations, write_page(Result(evaluations), folder / "together.html"))


def test_models_are_ranked_by_scr_and_their_gaps_compared(tmp_path):
    models = {"biased": losing(40), "guessing": lambda n, script: n % 4 == 0, "fair": losing(1)}
    result = scored(tmp_path, models)
    rows = {(row.model, row.versus): row for row in result.comparisons}
    assert list(rows) == [("fair", "biased"), ("fair", "guessing"), ("biased", "guessing")]
    assert rows["fair", "biased"].value == pytest.approx(-0.39)
    assert rows["fair", "biased"].p < rows["fair", "biased"].p_holm < 0.001
    assert rows["fair", "guessing"].p_holm == 1
    board = page_text(result, "leaderboard")
    assert "biased has a larger gap than fair (p < 0.001) and guessing (p < 0.001)." in board
    assert "says little: guessing." in board
    assert "1 of 3 models shows a script gap beyond chance." in page_text(result)


def test_the_leaderboard_uses_only_the_items_that_all_answered(tmp_path):
    result = scored(tmp_path, {"whole": losing(30), "part": lambda n, script: n >= 30 or FAILED})
    [row] = result.comparisons
    assert (row.n, row.value) == (70, 0)
    assert "ranked on the 70 items that all of them answered" in page_text(result)


def test_a_gap_that_many_models_could_show_by_luck_is_pointed_out(tmp_path):
    models = {"lucky": losing(6), "second": losing(0), "third": losing(0)}
    [note] = scored(tmp_path, models, scripts=("gurmukhi", "shahmukhi")).notes
    assert note.endswith("no longer beyond chance for lucky.")


def test_two_runs_of_one_model_name_stay_apart(tmp_path):
    old, new = (scored(tmp_path / name, losing(n)) for name, n in (("old", 30), ("new", 0)))
    result = together(tmp_path, old, new)
    gaps = {m.model: m.value for m in result.metrics if (m.metric, m.category) == ("gap", None)}
    names = [f"model ({(tmp_path / name / 'run').as_posix()})" for name in ("old", "new")]
    assert gaps == dict(zip(names, [pytest.approx(0.3), 0], strict=True))
    assert {outcome.model for outcome in result.outcomes} == set(names)
    assert len(set(result.outcomes)) == len(result.outcomes)
    assert len(result.comparisons) == 1


def other_answer():
    records = item_records(100)
    for wording in records[0]["scripts"].values():
        wording["answer"] = wording["options"][1]
    return records


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"protocol": "paper"}, "its protocol is “paper”, not “controlled”"),
        ({"items": other_answer()}, "its benchmark differs"),
        ({"scripts": ("gurmukhi", "roman")}, "its set of scripts"),
    ],
)
def test_unlike_runs_are_not_ranked_together(tmp_path, other, cause):
    alike = scored(tmp_path / "a", {"one": losing(0), "two": losing(9)})
    result = together(tmp_path, alike, scored(tmp_path / "b", {"odd": losing(5)}, **other))
    assert [(row.model, row.versus) for row in result.comparisons] == [("one", "two")]
    assert f"odd is not ranked with one and two: {cause}" in page_text(result)
    assert "odd" not in page_text(result, "leaderboard")


def test_another_matcher_way_of_answering_or_picture_keeps_runs_apart(tmp_path):
    [run] = asked(tmp_path, lambda seen: seen.right, 8).evaluations
    twin = replace(run, model="twin")
    assert Result([run, twin]).comparisons
    for change, cause in (
        ({"matcher": "paper"}, "its matcher"),
        ({"settings": replace(run.settings, answer_by="likelihood")}, "its way of answering"),
        ({"pictures": {**run.pictures, "q2": "0" * 64}}, "such as q2"),
    ):
        result = Result([run, replace(twin, **change)])
        assert not result.comparisons
        assert cause in result.notes[0]
    seeded = Result([run, replace(twin, settings=replace(run.settings, seed=1))])
    assert seeded.notes == ("scripted and twin are ranked together, but differ in seed.",)


def test_score_prints_the_leaderboard(tmp_path):
    scored(tmp_path, {"a" * 90: losing(40), "fair": losing(0)})
    done = cli("score", "replies.jsonl", "--benchmark", "benchmark.json", "--out", "again")
    assert "fair 100.0% 96.3 to 100.0 0.0" in words(done.stdout)
    assert "60.0% 50.2 to 69.1 40.0" in words(done.stdout)
    assert all(len(line) <= 80 for line in done.stdout.splitlines() if "Signature" not in line)


@pytest.mark.parametrize(
    ("protocol", "items", "source"),
    [
        ("paper", 375, "This run, paper protocol"),
        ("controlled", 375, "This run, not comparable: controlled protocol"),
        ("paper", 40, "This run, not comparable: 40 of 375 items"),
    ],
)
def test_the_published_results_stand_beside_the_papers_split(tmp_path, protocol, items, source):
    result = scored(tmp_path, losing(4), items, protocol=protocol)
    assert page_text(result, "published") is None
    [run] = result.evaluations
    named = Result([replace(run, benchmark=replace(run.benchmark, name="pumvr"))])
    text = page_text(together(tmp_path, named), "published")
    assert f"model {source} 100.0%" in text
    assert "GPT-4o Published 90.9% 86.7% 86.9% 78.1% 4.3" in text
    assert text.count(" Published ") - text.count("Published figures") == 10
    assert "Singh, Pawar, Reddiboina and Sheth" in text


def test_other_decoding_than_the_studys_is_named_and_not_comparable(tmp_path):
    settings = {"protocol": "paper", "temperature": 0.7, "max_tokens": 16}
    result = asked(tmp_path, lambda seen: seen.right, 4, settings=settings)
    departures = "a temperature of 0.7 and a cap of 16 tokens"
    assert f"(the paper protocol), except for {departures}." in page_text(result, "methods")
    [run] = result.evaluations
    named = Result([replace(run, benchmark=replace(run.benchmark, name="pumvr"))])
    text = page_text(together(tmp_path, named), "published")
    assert f"not comparable: 4 of 375 items, {departures}" in text


def test_imported_replies_are_not_silently_ranked_with_a_run(tmp_path):
    ours = asked(tmp_path / "a", lambda seen: seen.right, 8)
    [note] = together(tmp_path, ours, scored(tmp_path / "b", losing(0), 8)).notes
    assert "are ranked together, but differ in how they were asked" in note


def test_the_most_consistent_model_is_named_only_where_that_is_shown(tmp_path):
    result = scored(tmp_path / "clear", {"weak": losing(30), "strong": losing(2)})
    [found] = result.to_dict()["most_consistent"]
    assert (found["model"], found["shown"], found["level_with"]) == ("strong", True, [])
    assert found["comparisons"][0]["value"] == pytest.approx(0.28)
    assert "strong is the most consistent across scripts, with 98.0%" in page_text(result)

    # Seven items, all one way, give p = 1/64, which is doubled for a leader picked from four.
    models = {"a": losing(0), "b": losing(7), "c": losing(40), "d": losing(42)}
    result = scored(tmp_path / "close", models)
    [found] = result.to_dict()["most_consistent"]
    assert (found["model"], found["shown"]) == ("a", True)
    assert found["comparisons"][0]["p_holm"] == pytest.approx(2 * 2**-6)

    models["b"] = losing(6)
    result = scored(tmp_path / "closer", models)
    assert result.to_dict()["most_consistent"][0]["level_with"] == ["b"]
    text = page_text(result)
    assert "not shown to be more consistent than b (94.0%). Their SCRs overlap" in text
    assert "Gaps are shown to differ in 4 of the 6 pairs" in text
    assert "1. d > > 2. c > > 3. b < < 4. a < <" in text
