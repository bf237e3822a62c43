"""The `gap` experiment: accuracy, outcomes, pairs of scripts, consistency and categories."""

from collections.abc import Sequence

from scriptgap.analysis.causes import combinations_of
from scriptgap.analysis.records import Evaluation
from scriptgap.benchmarks.items import CONTROL
from scriptgap.display.blocks import Block, Chart, Point, Section, Table, TableCell
from scriptgap.display.links import MISSED, Link, View
from scriptgap.display.text import Number, counted, listed
from scriptgap.experiments.figures import as_number, as_p
from scriptgap.experiments.records import SECOND_LOOK, Metric
from scriptgap.experiments.subsets import SUBSETS
from scriptgap.experiments.tables import difference_rows, outcomes_table

_MOST_PATTERNS = 16


def accuracy_section(run: Evaluation) -> Section | None:
    if "gap" not in run.experiments:
        return None
    blocks: list[Block] = [_outcomes(run)]
    if run.scored_ids:
        blocks = [_accuracy(run), *blocks, _pairs(run), _gaps(run)]
    if run.subset_gaps:
        blocks.append(_subsets(run))
    return Section("accuracy", "Accuracy", blocks=blocks)


def consistency_section(run: Evaluation) -> Section | None:
    if not run.scored_ids:
        return None
    return Section("consistency", "Consistency", blocks=[_consistency(run), _patterns(run)])


def category_section(run: Evaluation) -> Section | None:
    gaps = run.gaps_by_category
    if len(gaps) < 2:
        return None
    scripts = map(run.label, run.scripts)
    table = Table(
        name="categories",
        title="Accuracy by category",
        explanation="Largest gap first, in points. A small category shows a large gap by chance "
        "alone, so read each gap against the one that a fair model would show. Holm's correction "
        "allows for the number of categories, and a gap is shown where its p is below "
        f"{SECOND_LOOK}.",
        columns=["Category", "Items", *scripts, "SCR", "Gap", "Gap if fair", "p (Holm)"],
        rows=[_category_row(run, gap) for gap in sorted(gaps, key=lambda row: -(row.value or 0.0))],
    )
    return Section("categories", "Categories", blocks=[table])


def _category_row(run: Evaluation, gap: Metric) -> list[TableCell]:
    category = str(gap.category)

    def right_in(*scripts: str) -> View:
        replies = dict.fromkeys(scripts, "correct")
        return View(category=category, replies=replies, counted=not run.counts_failures)

    accuracies = {
        s: as_number(run.get("gap", "accuracy", s, category=category)) for s in run.scripts
    }
    weakest, *_, strongest = sorted(accuracies, key=lambda script: accuracies[script].value or 0)
    lost = View(category=category, replies={strongest: "correct", weakest: MISSED}, counted=True)
    return [
        Link.to(View(category=category), category),
        Number(gap.n, "count", view=View(category=category, counted=True)),
        *(accuracy.linked(right_in(script)) for script, accuracy in accuracies.items()),
        as_number(run.get("gap", "scr", category=category)).linked(right_in(*run.scripts)),
        as_number(gap, "points").linked(lost) if gap.value else as_number(gap, "points"),
        Number(run.value("gap", "gap_if_fair", category=category), "points"),
        as_p(gap),
    ]


def _outcomes(run: Evaluation) -> Table:
    table = outcomes_table(run, "gap")
    explanation = table.explanation
    if 0 < len(run.scored_ids) < len(run.items):
        explanation += (
            f" These counts cover all {run.counted(run.items)}; the tests keep the "
            f"{run.counted(run.scored_ids)} with a reply in every script."
        )
    ways = {"In another script": "other_script", "In another form": "other_form"}
    if run.settings.keeps_verdicts:
        ways = {}
        explanation += " The verdicts are the source's, so an unreadable reply counts as wrong."
    explanation += bool(ways) * (
        " The last two columns are the shares of replies that gave an option in another script, "
        "and in another form: digits for a number word, English, or another Roman spelling."
    )

    def share(way: str, script: str) -> Number:
        value = run.value("gap", f"share_{way}", script)
        view = View(replies={script: way}, counted=True)
        return Number(value, "percent", view=view if value else None)

    return Table(
        name="outcomes",
        title="What became of each request",
        explanation=explanation,
        columns=[*table.columns, *ways],
        rows=[
            [*row, *(share(way, script) for way in ways.values())]
            for row, script in zip(table.rows, run.outcome_counts("gap"), strict=True)
        ],
    )


def _accuracy(run: Evaluation) -> Chart:
    points = [
        Point(run.label(script), as_number(run.get("gap", "accuracy", script)), baseline=run.chance)
        for script in run.scripts
    ]
    items = "each script's answered items" if run.counts_failures else run.counted(run.scored_ids)
    explanation = (
        f"The share of {items} that the model got right, with its 95% interval. {run.guessing}"
    )
    if control := run.get("gap", "control_accuracy"):
        points.append(Point(run.label(CONTROL), as_number(control), run.chance, aside=True))
        asked = "the same" if control.n == run.scored_count else f"{control.n:,} of the"
        explanation += f" The control asks {asked} items in English, and is no part of the gap."
    return Chart(
        name="accuracy",
        title="Accuracy in each script",
        explanation=explanation,
        subject="Script",
        axis="Accuracy",
        points=points,
        baseline_label="" if run.chance is None else "Chance",
        reach=1,
    )


def _pairs(run: Evaluation) -> Table:
    return Table(
        name="differences",
        title="Each pair of scripts",
        explanation="The difference in accuracy on the same items, in points. A p below 0.05, "
        "after Holm's correction for the number of pairs, means that chance is an unlikely cause.",
        columns=["Scripts", "Difference", "p", "p (Holm)"],
        rows=difference_rows(run, "gap", "difference"),
    )


def _gaps(run: Evaluation) -> Chart:
    gap = as_number(run.get("gap", "gap"), "points")
    points = [Point("All items", gap, baseline=run.value("gap", "gap_if_fair"))]
    explanation = (
        "The highest accuracy minus the lowest. Chance alone makes it larger than zero: the gap "
        "if fair is what a model with no script bias would show on average."
    )
    if (answered := run.get("gap", "gap_answered")) and answered.n != run.scored_count:
        points.append(Point("Readable replies only", as_number(answered, "points"), aside=True))
        explanation += (
            f" The second figure keeps the {counted(answered.n or 0, 'item')} with a readable "
            "answer in every script. A gap that is gone there is not shown to be the model's."
        )
    for row in run.subset_gaps:
        label, fair = SUBSETS[str(row.condition)].label, _if_fair(run, row)
        points.append(Point(label, as_number(row, "points"), baseline=fair, aside=True))
    return Chart(
        name="gap",
        title="The gap",
        explanation=explanation,
        subject="Items",
        axis="Gap",
        points=points,
        baseline_label="Gap if fair",
    )


def _subsets(run: Evaluation) -> Table:
    subsets = [SUBSETS[str(gap.condition)] for gap in run.subset_gaps]
    kept = " ".join(f"“{subset.label}” keeps the items {subset.whose}." for subset in subsets)
    return Table(
        name="subsets",
        title="The gap on subsets of the items",
        explanation=f"{kept} A subset's gap is shown only if the whole gap is beyond chance too, "
        "so its corrected p is never below that gap's. With fewer items, the same gap is harder to "
        "show.",
        columns=[
            "Subset",
            "Items",
            *map(run.label, run.scripts),
            "Gap",
            "Gap if fair",
            "p",
            "p (Holm)",
        ],
        rows=[
            [
                subset.label,
                Number(gap.n, "count"),
                *map(as_number, run.subset_accuracies(gap).values()),
                as_number(gap, "points"),
                Number(_if_fair(run, gap), "points"),
                Number(gap.p, "p"),
                as_p(gap),
            ]
            for subset, gap in zip(subsets, run.subset_gaps, strict=True)
        ],
    )


def _if_fair(run: Evaluation, subset_gap: Metric) -> float | None:
    return run.value("gap", "subset_gap_if_fair", condition=subset_gap.condition)


def _consistency(run: Evaluation) -> Chart:
    independent = run.value("gap", "scr_if_independent")
    failures = " As in the study, SCR counts a failed call as wrong." * run.counts_failures
    points, agreeing = [Point("SCR", as_number(run.get("gap", "scr")), baseline=independent)], ""
    if agreement := run.get("gap", "agreement"):
        points.append(Point("Agreement", as_number(agreement), aside=True))
        agreeing = (
            " Agreement is the share of items on which the same option was chosen in every "
            "script, right or not."
        )
    return Chart(
        name="consistency",
        title="Right in every script",
        explanation="The script consistency rate (SCR) is the share of items right in every "
        "script. It falls with accuracy alone, so compare it with what it would be if errors in "
        f"the scripts were independent.{agreeing}{failures}",
        subject="Measure",
        axis="Share of items",
        points=points,
        baseline_label="If errors were independent",
        reach=1,
    )


def _patterns(run: Evaluation) -> Chart:
    found, doubt = combinations_of(run), as_number(run.get("gap", "scr")).doubt
    points = [
        Point(
            _pattern_label(run, each.right_in),
            Number(each.value, "percent", doubt=doubt),
            baseline=each.if_independent,
            remark=Link.to(_combination(run, each.right_in), run.tally(each.items)),
        )
        for each in sorted(found[:_MOST_PATTERNS], key=lambda each: -len(each.right_in))
    ]
    explanation = (
        f"Each of {run.tally(len(run.scored_ids))} is counted once, under the scripts in "
        "which it was answered correctly. A fair model loses about as many items in each script."
    )
    if len(found) > len(points):
        explanation += f" These are the {len(points)} commonest of {len(found):,} combinations."
    return Chart(
        name="patterns",
        title="Items right in each combination of scripts",
        explanation=explanation,
        subject="Right in",
        axis="Share of items",
        points=points,
        baseline_label="If errors were independent",
        bars=True,
    )


def _combination(run: Evaluation, right_in: Sequence[str]) -> View:
    replies = {script: "correct" if script in right_in else MISSED for script in run.scripts}
    return View(replies=replies, counted=True)


def _pattern_label(run: Evaluation, right_in: Sequence[str]) -> str:
    right = [run.label(script) for script in right_in]
    wrong = [run.label(script) for script in run.scripts if script not in right_in]
    if not wrong:
        return "Every script"
    if not right:
        return "No script"
    return f"Only {listed(right)}" if len(right) <= len(wrong) else f"All but {listed(wrong)}"
