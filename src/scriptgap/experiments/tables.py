"""The tables and sentences that several experiments share."""

from collections.abc import Iterator, Sequence

from scriptgap.display.blocks import Chart, Point, Table, TableCell
from scriptgap.display.links import View
from scriptgap.display.text import Number, p_value, points
from scriptgap.experiments.experiment import Clue
from scriptgap.experiments.figures import Figures, as_number, as_p, cannot_tell, size
from scriptgap.experiments.records import Metric

OUTCOME_LABELS = {
    "correct": "Right",
    "wrong": "Wrong",
    "unparsed": "Unreadable",
    "ambiguous": "Ambiguous",
    "empty": "Empty",
    "refused": "Refused",
    "truncated": "Cut off",
    "error": "No reply",
}


def outcomes_table(figures: Figures, experiment: str) -> Table:
    def cell(count: int, script: str, outcome: str) -> Number:
        view = View(experiment=experiment, replies={script: outcome})
        return Number(count, "count", view=view if count else None)

    return Table(
        name=f"{experiment}-outcomes",
        title=f"What became of each request in the {experiment} experiment",
        explanation="Only a right answer scores. An unreadable reply names no option, and an "
        "ambiguous one several. A request with no reply failed or was never sent, and is not a "
        "wrong answer.",
        columns=["Script", *OUTCOME_LABELS.values()],
        rows=[
            [figures.label(script), *(cell(counts[name], script, name) for name in OUTCOME_LABELS)]
            for script, counts in figures.outcome_counts(experiment).items()
        ],
        folded=True,
    )


def changes_chart(figures: Figures, rows: Sequence[Metric], title: str, explanation: str) -> Chart:
    """A bar for each script's change in accuracy."""
    return Chart(
        name=title.lower().replace(" ", "-"),
        title=title,
        explanation=explanation,
        subject="Script",
        axis=title,
        points=[Point(figures.label(row.script), as_number(row, "change")) for row in rows],
        bars=True,
    )


def effect_of(aid: str, figures: Figures, row: Metric | None) -> Iterator[Clue]:
    """What an aid to understanding, such as examples, does for the row's script."""
    if row:
        script, change = figures.label(row.script), "is not shown to change"
        if row.shown:
            change = f"{'rises' if size(row) > 0 else 'falls'} by {points(row.value)}"
        doubt = cannot_tell([row], f"what {aid} would do for {script}")
        found = f"With {aid}, accuracy in {script} {change} ({p_value(row.p_holm)})."
        yield Clue("understanding", doubt or found, direct=False)


def difference_rows(figures: Figures, experiment: str, metric: str) -> list[list[TableCell]]:
    return [
        [
            f"{figures.label(row.script)} − {figures.label(row.versus)}",
            as_number(row, "change"),
            Number(row.p, "p"),
            as_p(row),
        ]
        for row in figures.rows(experiment, metric)
    ]
