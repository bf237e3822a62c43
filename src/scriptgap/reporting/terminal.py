"""A result on the terminal, within 80 columns."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from rich import box
from rich.console import Console, JustifyMethod
from rich.table import Table as RichTable
from rich.text import Text

from scriptgap.analysis.records import Evaluation
from scriptgap.display.blocks import Table, TableCell
from scriptgap.display.text import Number, counted, listed, points
from scriptgap.experiments.registry import EXPERIMENTS
from scriptgap.reporting.console import out, printable
from scriptgap.reporting.document import subject
from scriptgap.reporting.result import CheckResult, Result
from scriptgap.reporting.sections.leaderboard import (
    differing_gaps,
    most_consistent,
    standings_table,
)
from scriptgap.reporting.sections.overview import language_tables, overview_headline, remedies_table
from scriptgap.reporting.study import StudyResult
from scriptgap.reporting.summary import summary_lines, summary_tables
from scriptgap.runs.study_plan import StudyEstimate

_WIDTH = 80


def print_result(result: Result) -> None:
    console = out()
    runs = result.evaluations
    ranking = result.ranking
    # A study may have a hundred runs, so only its table is printed. The page has the rest.
    in_full = not isinstance(result, StudyResult)
    for run in runs if in_full else ():
        _print_run(console, run)
    for board in ranking.leaderboards if in_full else ():
        table = standings_table(board)
        _say(
            console,
            f"\nRanked by SCR on {board.first.counted(board.first.scored_ids, 'common item')}",
            "bold",
        )
        # Each script's accuracy stands above, and would leave no room for the models' names.
        columns, *rows = ([row[0], *row[-3:]] for row in (table.columns, *table.rows))
        brief = replace(table, columns=list(map(str, columns)), rows=rows)
        _print_table(console, brief, intervals=("SCR", "Gap"))
        _say(console, "\n" + " ".join([most_consistent(board), *differing_gaps(board)]))
    for table in (*language_tables(ranking.overview), remedies_table(ranking.overview)):
        if table.rows:
            _say(console, f"\n{table.title}", "bold")
            _print_table(console, table, intervals=())
    if ranking.overview:
        _say(console, f"\n{overview_headline(ranking.overview)}", "bold")
    for note in ranking.notes if in_full else (*_benchmark_doubts(runs), *result.notes):
        _say(console, note, lead="Note: ")
    if result.report is not None:
        _print_whole(console, "\n" * (len(runs) > 1) + f"Report: {result.report}")


def _benchmark_doubts(runs: Sequence[Evaluation]) -> Iterable[str]:
    """What the verdicts would say of each benchmark, where they are not printed."""
    return dict.fromkeys(
        f"{run.benchmark.name}: {doubt}" for run in runs for doubt in run.benchmark_doubts
    )


def print_study_estimate(estimate: StudyEstimate) -> None:
    console = out()
    rows: list[list[TableCell]] = [
        [
            *place,
            *(Number(n, "count") for n in (run.requests, run.stored)),
            Number(run.cost_usd, "usd"),
        ]
        for place, run in estimate.runs.items()
    ]
    columns = ["Model", "Benchmark", "Requests", "Stored", "Price"]
    _print_table(console, Table(name="estimate", columns=columns, rows=rows), intervals=())
    price = f"about {Number(estimate.known_cost_usd, 'usd')}"
    _say(console, f"\nIn all: {counted(estimate.requests, 'request')}, {price}.", "bold")
    if estimate.unpriced:
        _say(console, f"That leaves out {listed(estimate.unpriced)}: no price is known.")
    own = (f"{m} on {b}: {note}" for (m, b), run in estimate.runs.items() for note in run.notes)
    for note in (*estimate.notes, *own):
        _say(console, note, lead="Note: ")


def print_check(checked: CheckResult) -> None:
    console = out()
    for run in checked.result.evaluations:
        _say(console, subject(run), "bold")
        for criterion in (each for each in checked.criteria if each.model == run.model):
            mark, style = ("ok", "") if criterion.passed else ("FAIL", "bold red")
            _say(console, criterion.message, style, lead=f"  {mark:<6}")
        if gap := run.get("gap", "gap"):
            if run.finding.is_gap and all(each.name != "max_gap" for each in checked.criteria):
                found = gap if gap.shown else run.finding.category_gaps[0]
                where = f" in {found.category}" if found.category else ""
                unchecked = f"The gap of {points(found.value)}{where} is beyond chance"
                _say(console, f"{unchecked}, but was not checked: add --max-gap.")
            largest = points(run.finding.largest_gap)
            _say(console, f"The largest gap that the run does not exclude is {largest}.")
        console.print()
    _say(console, f"The check {'passed' if checked.passed else 'failed'}.", "bold")


def _say(console: Console, text: str, style: str = "", *, lead: str = "") -> None:
    """Print prose, wrapped, with no spaces left at the ends of its lines."""
    for line in Text(printable(text)).wrap(console, min(console.width, _WIDTH) - len(lead)):
        console.print(Text((lead + line.plain).rstrip(), style), soft_wrap=True)
        lead = " " * len(lead)


def _print_whole(console: Console, text: str) -> None:
    """Print what will be copied, and so must not be broken."""
    console.print(Text(printable(text)), soft_wrap=True)


def _print_run(console: Console, run: Evaluation) -> None:
    _say(console, f"\n{subject(run)}", "bold")
    for table in summary_tables(run):
        _print_table(console, table, intervals=("Accuracy", "Value"))
        if table.name == "scripts" and (lines := summary_lines(run)):
            _say(console, "".join(f"\n{label}  {line}" for label, line in lines))
    _say(console, f"\n{run.verdict.headline}", "bold")
    footnotes = (each for name in run.experiments for each in EXPERIMENTS[name].footnotes(run))
    for sentence in (*run.verdict.details, *footnotes):
        _say(console, sentence, lead="- ")
    for note in run.notes:
        _say(console, note, lead="Note: ")
    for trial in run.trials:
        if trial.recommended:
            _say(console, f"\nTo apply {trial.remedy} in your product:", "bold")
            for line in f"\n{trial.code}".splitlines():
                _print_whole(console, line)
    _print_whole(console, f"\nSignature: {run.signature}")


def _print_table(console: Console, table: Table, *, intervals: tuple[str, ...]) -> None:
    """The columns named in `intervals` are each followed by their interval."""
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for index, name in enumerate(table.columns):
        numeric = table.is_numeric(index)
        justify: JustifyMethod = "right" if numeric else "left"
        drawn.add_column(Text(printable(name)), justify=justify, no_wrap=numeric, overflow="fold")
        if numeric and name in intervals:
            drawn.add_column("95% interval", justify="right", no_wrap=True)
    for row in table.rows:
        texts = []
        for index, cell in enumerate(row):
            texts.append(cell.text if isinstance(cell, Number) else printable(cell))
            if table.is_numeric(index) and table.columns[index] in intervals:
                texts.append(cell.interval if isinstance(cell, Number) else "")
        drawn.add_row(*map(Text, texts))
    console.print()
    # Always at full width: on a narrower terminal, wrapped lines beat figures cut short.
    for line in console.render_lines(drawn, console.options.update_width(_WIDTH), pad=False):
        text = Text.assemble(*((segment.text, segment.style or "") for segment in line))
        text.rstrip()
        console.print(text, soft_wrap=True)
    if table.legend:
        _say(console, table.legend)
