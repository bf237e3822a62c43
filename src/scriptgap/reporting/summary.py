"""The short form of a result, which a terminal and a notebook both show."""

from collections.abc import Sequence
from dataclasses import replace

from scriptgap.analysis.leaderboard import Ranking
from scriptgap.analysis.records import Evaluation
from scriptgap.benchmarks.items import CONTROL
from scriptgap.display.blocks import Table, TableCell
from scriptgap.display.text import Number, counted, percent, points
from scriptgap.experiments.experiment import Headline
from scriptgap.experiments.figures import as_number, as_p, tested
from scriptgap.experiments.records import Metric
from scriptgap.experiments.registry import EXPERIMENTS
from scriptgap.experiments.subsets import SUBSETS
from scriptgap.reporting.document import counting_note, subject
from scriptgap.reporting.page import render
from scriptgap.reporting.sections.leaderboard import (
    differing_gaps,
    most_consistent,
    standings_table,
)
from scriptgap.reporting.sections.overview import further_tables, overview_headline, overview_table

# The outcomes that share a column, so that the table fits a terminal.
_COLUMNS = {
    "Wrong": ("wrong",),
    "Unreadable": ("unparsed", "ambiguous", "empty"),
    "Refused": ("refused",),
    "Cut off": ("truncated",),
    "No reply": ("error",),
}
# Shown only where they occur.
_RARE = ("Refused", "Cut off")


def summary_tables(run: Evaluation) -> list[Table]:
    tables = (_scripts(run), _experiments(run), _usage(run))
    return [table for table in tables if table.rows]


def summary_lines(run: Evaluation) -> list[tuple[str, str]]:
    """The gap and SCR, each beside its baseline."""
    gap, scr = run.get("gap", "gap"), run.get("gap", "scr")
    if gap is None or scr is None:
        return []
    fair = points(run.value("gap", "gap_if_fair"))
    independent = percent(run.value("gap", "scr_if_independent"))
    lines = [
        ("Gap", f"{as_number(gap, 'points')}, {tested(gap)}; {fair} if fair"),
        *(("Gap", _on_subset(row)) for row in run.subset_gaps),
        ("SCR", f"{as_number(scr)} right in every script; {independent} if independent"),
    ]
    if note := counting_note(run):
        lines.append(("Note", note))
    return lines


def _on_subset(gap: Metric) -> str:
    label = SUBSETS[str(gap.condition)].label.lower()
    return f"{as_number(gap, 'points')} on {counted(gap.n or 0, 'item')}: {label}"


def notebook_html(runs: Sequence[Evaluation], ranking: Ranking) -> str:
    overview = ranking.overview
    opening = [(overview_table(overview), [overview_headline(overview)])] if overview else []
    opening += [(table, []) for table in further_tables(overview)]
    boards = [
        (standings_table(board), [most_consistent(board), *differing_gaps(board)])
        for board in ranking.leaderboards
    ]
    return render(
        "notebook.html",
        runs=[(subject(v), v, summary_tables(v), summary_lines(v)) for v in runs],
        boards=[*opening, *boards],
        notes=ranking.notes,
    )


def _scripts(run: Evaluation) -> Table:
    counts = run.outcome_counts("gap")
    tallies = {
        name: [sum(each[outcome] for outcome in outcomes) for each in counts.values()]
        for name, outcomes in _COLUMNS.items()
    }
    # A source's verdicts do not tell an unreadable reply from a wrong one.
    rare = (*_RARE, "Unreadable") if run.settings.keeps_verdicts else _RARE
    tallies = {name: ns for name, ns in tallies.items() if any(ns) or name not in rare}
    rows: list[list[TableCell]] = []
    for script, *numbers in zip(counts, *tallies.values(), strict=True):
        accuracy = run.get("gap", "accuracy", script)
        if script == CONTROL:
            accuracy = run.get("gap", "control_accuracy")
        # The counts beside it say more than a mark of doubt would.
        rows.append(
            [
                run.label(script),
                replace(as_number(accuracy), doubt=None),
                *(Number(n, "count") for n in numbers),
            ]
        )
    if rows:
        chance = "unknown" if run.chance is None else Number(run.chance, "percent")
        rows.append(["Chance", chance, *[""] * len(tallies)])
    return Table(name="scripts", columns=["Script", "Accuracy", *tallies], rows=rows)


def _experiments(run: Evaluation) -> Table:
    shown: list[tuple[str, Headline]] = []
    for name in run.experiments:
        experiment = EXPERIMENTS[name]
        if headline := experiment.headline:
            # The study's result files can be scored one experiment at a time, with no `gap`.
            if experiment.rests_on.get(headline.metric, name) not in run.experiments:
                headline = Headline("accuracy", label="accuracy", unit="percent")
            shown.append((name, headline))
    rows: list[list[TableCell]] = [
        [
            experiment,
            f"{label} {_cell_name(run, row)}".strip(),
            as_number(row, unit),
            # An accuracy's p is against chance, which would read here as an effect.
            "" if metric == "accuracy" else as_p(row),
        ]
        for experiment, (metric, label, unit) in shown
        for row in run.rows(experiment, metric)
    ]
    return Table(
        name="experiments", columns=["Experiment", "Measure", "Value", "p (Holm)"], rows=rows
    )


def _cell_name(run: Evaluation, row: Metric) -> str:
    return " → ".join(run.label(name) for name in (row.condition, row.script) if name)


def _usage(run: Evaluation) -> Table:
    usage = [row for row in run.usage if row.input_tokens or row.output_tokens]
    priced = any(row.cost_usd is not None for row in usage)
    rows: list[list[TableCell]] = [
        [
            run.label(row.script),
            *(Number(n, "count") for n in (row.requests, row.input_tokens, row.output_tokens)),
            *[Number(row.cost_usd, "usd")] * priced,
        ]
        for row in usage
    ]
    columns = ["Script", "Requests", "Tokens in", "Tokens out", *["Cost"] * priced]
    return Table(name="usage", columns=columns, rows=rows)
