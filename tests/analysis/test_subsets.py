"""The gap on subsets of the items."""

import csv
import re

import pytest
from support.builders import item_records, write_benchmark_file
from support.cli import cli, metric
from support.scripted import Scripted

import scriptgap

SCRIPTS = ("gurmukhi", "shahmukhi")


def records_with(count, *, same_key=(), homographs=(), **kinds):
    records = item_records(count, scripts=SCRIPTS, categories=1, **kinds)
    for number in same_key:
        for wording in records[number]["scripts"].values():
            wording["options"][wording["options"].index(wording["answer"])] = "TV"
            wording["answer"] = "TV"
    for number in homographs:
        records[number]["homograph"] = ["shahmukhi"]
    return records


def loses(numbers, say=lambda seen: seen.wrong, in_gurmukhi=()):
    def behave(seen):
        lost = numbers if seen.script == "shahmukhi" else in_gurmukhi
        return say(seen) if int(seen.id[1:]) in lost else seen.right

    return behave


def run(folder, records, behave, name="scripted"):
    file = write_benchmark_file(folder, records, pictures="group" in records[0])
    return scriptgap.run(file, Scripted(file, behave, name), out=folder / "run")


def on(result, subset, name="subset_gap", **keys):
    return metric(result, name, condition=subset, **keys)


def figures(row):
    return [row[key] for key in ("value", "low", "high", "n", "p")]


def test_a_subset_has_the_figures_of_a_benchmark_of_its_items(tmp_path):
    records = records_with(48, same_key=range(32, 48), homographs=[0, 5, 30], grouped=True)
    for number, record in enumerate(records):
        record["concept"] = f"word{number % 30}"
    behave = loses([n for n in range(32) if n % 4 < 3], in_gurmukhi=[3])
    whole = run(tmp_path / "whole", records, behave)
    kept = {
        "key_differs": records[:32],
        "no_homograph": [r for r in records if "homograph" not in r],
    }
    for subset, items in kept.items():
        alone = run(tmp_path / subset, items, behave)
        for name, script in (("gap", None), ("gap_if_fair", None), ("accuracy", "shahmukhi")):
            ours = figures(on(whole, subset, f"subset_{name}", script=script))
            assert ours[:4] == pytest.approx(figures(metric(alone, name, script=script))[:4])
        assert on(whole, subset)["p"] == metric(alone, "gap")["p"]
    assert (on(whole, "key_differs")["n"], on(whole, "no_homograph")["n"]) == (32, 45)
    assert on(whole, "key_differs", "subset_accuracy", script="gurmukhi")["p"] is None
    [headline] = [r for r in whole.metrics if r.metric == "gap" and r.category is None]
    assert (headline.n, headline.value) == (48, pytest.approx(23 / 48))


def test_every_output_gives_the_gap_without_the_homographs(tmp_path):
    records = records_with(40, homographs=range(10), same_key=range(20, 40))
    result = run(tmp_path, records, loses(range(10)))

    assert result.findings[0]["finding"] == "gap"
    assert [on(result, name)["shown"] for name in ("key_differs", "no_homograph")] == [True, False]
    said = " ".join(cli("report", tmp_path / "run", "--out", tmp_path / "paper").stdout.split())
    assert re.search(
        r"The gap is 50.0 points on the 20 items whose right option differs by script \(p = 0.00\d"
        r"\) and 0.0 points on the 30 items whose right option is no homograph \(not shown",
        said,
    )
    assert re.search(r"Gap 0.0 points \(0.0 to [\d.]+\) on 30 items: no homograph", said)
    with (tmp_path / "paper" / "tables" / "subsets.csv").open(encoding="utf-8") as file:
        rows = [(r["Subset"], r["Items"], r["Shahmukhi (%)"]) for r in csv.DictReader(file)]
    assert rows == [("Key differs", "20", "50.0"), ("No homograph", "30", "100.0")]
    methods = (tmp_path / "paper" / "methods.md").read_text("utf-8")
    assert "the 30 items whose right option is no homograph" in methods
    assert "Homograph in Shahmukhi" in (tmp_path / "paper" / "report.html").read_text("utf-8")


@pytest.mark.parametrize("marked", [(), range(12)])
def test_a_subset_of_all_items_or_of_none_is_not_given(tmp_path, marked):
    result = run(tmp_path, records_with(12, homographs=marked, same_key=marked), loses(range(8)))
    assert not [row for row in result.metrics if row.metric.startswith("subset")]
    assert "whose right option" not in result.verdict


def test_a_guessing_habit_is_no_gap_on_a_subset(tmp_path):
    def behave(seen):
        # It knows a third of the groups. In the rest it gives one fixed answer, which in Shahmukhi
        # is the homograph.
        if int(seen.id[1:]) >= 64:
            return seen.right
        return seen.record["scripts"][seen.script]["options"][seen.script == "gurmukhi"]

    result = run(tmp_path, records_with(96, homographs=range(0, 96, 4), grouped=True), behave)

    row = on(result, "no_homograph")
    assert metric(result, "gap")["value"] == 0
    assert row["p"] < 0.01
    assert (row["p_holm"], row["shown"], result.findings[0]["finding"]) == (1, False, "no_gap")
    assert "alone, but unsettled, as the whole gap is not shown" in result.verdict


def test_the_verdict_says_when_a_subset_reverses_the_gap(tmp_path):
    behave = loses(range(16), in_gurmukhi=[20, 21])
    verdict = run(tmp_path, records_with(36, homographs=range(16)), behave).verdict
    assert "Shahmukhi is the weakest script" in verdict
    assert re.search(r"10.0 points on the 20 items .* \(Gurmukhi weakest; not shown", verdict)


def test_unreadable_replies_make_no_gap_on_a_subset(tmp_path):
    def say(seen):
        return seen.wrong if int(seen.id[1:]) < 10 else "Hmm."

    result = run(tmp_path, records_with(40, homographs=range(10)), loses(range(20), say))

    row = on(result, "no_homograph")
    assert metric(result, "gap")["shown"]
    assert (row["p_holm"] < 0.05, row["shown"], row["doubt"]) == (True, False, "unreadable")


def test_a_signs_variants_leave_together_and_tries_count_once(tmp_path):
    records = records_with(8, homographs=[0])
    records[1]["variant_of"] = "q0"
    file = write_benchmark_file(tmp_path, records, pictures=False)
    rows = [f"q{n},{script},{k},1" for n in range(8) for script in SCRIPTS for k in (1, 2)]
    (tmp_path / "scores.csv").write_text("\n".join(["id,script,repeat,correct", *rows]))

    scored = cli("score", tmp_path / "scores.csv", "--benchmark", file, "--json").json

    assert (metric(scored, "gap")["n"], on(scored, "no_homograph")["n"]) == (8, 6)


def test_a_new_mark_asks_nothing_again(tmp_path):
    run(tmp_path, records_with(8), loses(()))
    file = write_benchmark_file(tmp_path, records_with(8, homographs=[2]), pictures=False)
    model = Scripted(file)

    result = scriptgap.run(file, model, out=tmp_path / "run")

    assert (model.seen, on(result, "no_homograph")["n"]) == ([], 7)


def test_the_table_of_languages_corrects_subsets_over_all_runs(tmp_path):
    lost = {"wide": range(4, 20), "lucky": range(4, 10), "fair": ()}
    for name, numbers in lost.items():
        marked = range(4) if numbers else ()
        run(tmp_path / name, records_with(24, homographs=marked), loses(numbers), name)
    runs = [tmp_path / name / "run" for name in lost]
    result = scriptgap.report(runs, out=tmp_path / "paper")

    wide, lucky, fair = (row["subsets"].get("no_homograph") for row in result.overview)
    assert (wide["n"], wide["gap"], wide["shown"], fair) == (20, 0.8, True, None)
    assert wide["accuracy"] == {"gurmukhi": 1, "shahmukhi": 0.2}
    # Alone it is shown, but the whole gap does not outlast the correction.
    assert result.evaluations[1].subset_gaps[0].shown
    assert (lucky["p_holm"], lucky["shown"]) == (result.overview[1]["p_holm"], False)
    table = (tmp_path / "paper" / "tables" / "subsets-by-language.md").read_text("utf-8")
    assert re.search(r"wide .* No homograph \| 20 \| .*khi 20.0% \| 80.0 .* \| shown", table)
    assert re.search(r"no homograph \(20\) +100.0% +20.0% +80.0", cli("report", *runs).stdout)


def test_runs_with_a_subset_are_compared_on_the_items_that_both_have(tmp_path):
    records = records_with(24, homographs=[0, 5])
    run(tmp_path / "all", records, loses(range(12)), "all")
    run(tmp_path / "fewer", records[:-1], loses(range(12)), "fewer")

    result = scriptgap.report([tmp_path / name / "run" for name in ("all", "fewer")])

    [comparison] = result.comparisons
    assert comparison.n == 23
