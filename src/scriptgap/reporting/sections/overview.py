"""Model by language: the table that opens a report on several benchmarks."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from scriptgap.analysis.findings import FindingName
from scriptgap.analysis.overview import Place, Standing
from scriptgap.analysis.records import Evaluation
from scriptgap.display.blocks import Block, Heatmap, Section, Table, TableCell
from scriptgap.display.links import Link, RunVerdict
from scriptgap.display.text import Number, counted
from scriptgap.experiments.figures import as_number
from scriptgap.experiments.records import Metric
from scriptgap.experiments.remedy import gain_of, named
from scriptgap.experiments.subsets import SUBSETS

_FINDINGS: dict[FindingName, str] = {
    "gap": "gap",
    "category_gap": "category gap",
    "no_gap": "no gap shown",
    "cut_off": "cut off",
    "unreadable": "unreadable",
    "at_chance": "at chance",
    "too_few": "too few items",
    "no_data": "no data",
}
# The deepest tint stands for at least this gap, so that small gaps look small.
_LEAST_WORST = 0.2


def overview_section(overview: Sequence[Standing]) -> Section | None:
    if not overview:
        return None
    blocks: list[Block] = [_heatmap(overview), overview_table(overview), *further_tables(overview)]
    return Section("overview", "Model by language", blocks=blocks)


def further_tables(overview: Sequence[Standing]) -> list[Table]:
    return [table for table in (_subsets(overview), remedies_table(overview)) if table.rows]


def overview_headline(overview: Sequence[Standing]) -> str:
    shown = {each.run: each.shown for each in overview}
    return gaps_headline(shown, "run", "after Holm's correction")


def gaps_headline(shown: Mapping[Evaluation, bool], noun: str, test: str) -> str:
    gaps = sum(shown.values())
    verb = "show" if gaps > 1 else "shows"
    headline = f"{gaps or 'None'} of {counted(len(shown), noun)} {verb} a script gap {test}."
    if undecided := sum(not gap and run.finding.name != "no_gap" for run, gap in shown.items()):
        headline += f" For {undecided}, the run cannot tell."
    return headline


def overview_table(overview: Sequence[Standing]) -> Table:
    return Table(
        name="model-by-language",
        title="Accuracy, gap and finding, by model and language",
        explanation="The gap is the highest accuracy minus the lowest, in points, on each run's "
        f"own items. Holm's correction is over all {counted(len(overview), 'run')}. “Cut off” and "
        "“unreadable” mean that replies with no answer may make or hide the gap.",
        columns=["Model", "Language", "Items", "Accuracy", "Gap", "p (Holm)", "Finding"],
        rows=[
            [
                *place,
                Number(each.run.scored_count, "count"),
                _in_one_cell(_accuracies(each)),
                *_gap_and_finding(each),
            ]
            for place, each in _by_model(overview)
        ],
    )


def _subsets(overview: Sequence[Standing]) -> Table:
    names = {gap.condition for each in overview for gap in each.subsets}
    kept = (f"“{s.label}” keeps the items {s.whose}." for n, s in SUBSETS.items() if n in names)
    return Table(
        name="subsets-by-language",
        title="The gap on subsets of the items, by model and language",
        explanation=f"In points. {' '.join(kept)} Holm's correction is over all rows, and a "
        "subset's gap is shown only if its run's whole gap is beyond chance too.",
        columns=["Model", "Language", "Subset", "Items", "Accuracy", "Gap", "p (Holm)", "Result"],
        rows=[
            [
                *place,
                SUBSETS[str(gap.condition)].label,
                Number(gap.n, "count"),
                _in_one_cell(_accuracies(each, gap)),
                *_subset_gap(each, gap),
            ]
            for place, each in _by_model(overview)
            for gap in each.subsets
        ],
    )


def remedies_table(overview: Sequence[Standing]) -> Table:
    return Table(
        name="remedies-by-language",
        title="The recommended remedy, by model and language",
        explanation="The gain is that of the script which was weakest without the remedy, in "
        "points. Each run recommends by its own tests, with no correction over this table.",
        columns=["Model", "Language", "Remedy", "Weakest script's gain", "Gap left"],
        rows=[
            [*place, *_with_remedy(each)] for place, each in _by_model(overview) if each.run.trials
        ],
    )


def _with_remedy(each: Standing) -> list[TableCell]:
    run = each.run
    if (trial := next((trial for trial in run.trials if trial.recommended), None)) is None:
        return ["none", "", ""]
    gain = as_number(gain_of(run, trial, run.weakest()), "change")
    left = as_number(run.get("remedy", "gap", condition=trial.remedy), "points")
    return [named(run, trial), gain, left]


def _by_model(overview: Sequence[Standing]) -> Iterator[tuple[list[str], Standing]]:
    """Each run, model by model, after the cells that name its row."""
    languages, models = _languages(overview), [each.place.model for each in overview]
    for each in sorted(overview, key=lambda each: models.index(each.place.model)):
        yield [each.place.model, languages[each.place.benchmark]], each


def _subset_gap(each: Standing, gap: Metric) -> list[TableCell]:
    is_spoilt = gap.undermined or (each.run.finding.is_spoilt and not gap.shown)
    p = Number(None if is_spoilt else gap.p_holm, "p")
    return [as_number(gap, "points"), p, "shown" if gap.shown else "not shown"]


def language_tables(overview: Sequence[Standing]) -> Iterator[Table]:
    """The same figures in narrow tables, for a terminal."""
    languages = _languages(overview)
    parts: dict[tuple[str, ...], list[Standing]] = {}
    for each in overview:
        parts.setdefault((each.place.benchmark, *_accuracies(each)), []).append(each)
    for (benchmark, *scripts), part in parts.items():
        rows: list[list[TableCell]] = []
        for each in part:
            rows.append([each.place.model, *_accuracies(each).values(), *_gap_and_finding(each)])
            for gap in each.subsets:
                name = f"- {SUBSETS[str(gap.condition)].label.lower()} ({gap.n:,})"
                rows.append([name, *_accuracies(each, gap).values(), *_subset_gap(each, gap)])
        columns = ["Model", *scripts, "Gap", "p (Holm)", "Finding"]
        yield Table(name="language", title=languages[benchmark], columns=columns, rows=rows)


def _languages(overview: Sequence[Standing]) -> dict[str, str]:
    """Each benchmark's heading: its language, unless another has the same."""
    names = {each.place.benchmark: each.run.benchmark.language.name for each in overview}
    uses = Counter(names.values())
    return {key: name if uses[name] == 1 else f"{name}: {key}" for key, name in names.items()}


def _in_one_cell(accuracies: Mapping[str, Number]) -> str:
    return ", ".join(f"{script} {number.text}" for script, number in accuracies.items())


def _accuracies(each: Standing, subset: Metric | None = None) -> dict[str, Number]:
    run = each.run.paired
    if subset:
        return {run.label(s): as_number(row) for s, row in run.subset_accuracies(subset).items()}
    return {run.label(name): as_number(run.get("gap", "accuracy", name)) for name in run.scripts}


def _gap_and_finding(each: Standing) -> list[TableCell]:
    finding = each.run.finding
    words = _FINDINGS[finding.name]
    if finding.is_gap and not each.shown:
        words = "not shown after Holm"
    elif finding.is_gap:
        words += f", {each.run.label(finding.weakest)} behind"
    gap = as_number(each.run.paired.get("gap", "gap"), "points")
    # The p of a gap that replies with no answer may have made would read as evidence.
    p = Number(None if finding.is_spoilt else each.p_holm, "p")
    return [gap, p, words + " (incomplete)" * (not each.run.complete)]


def _heatmap(overview: Sequence[Standing]) -> Heatmap:
    languages, cells = _languages(overview), {each.place: _heat(each) for each in overview}
    if len(cells) > 1:
        cells = {place: _linked(cell, at) for at, (place, cell) in enumerate(cells.items(), 1)}
    table = Table(
        name="gap-by-language",
        title="The gap, by model and language",
        explanation="In points. A gap is shown only if it is beyond chance after Holm's correction "
        "over the whole table. Where a run cannot measure its gap, a word says why.",
        columns=["Model", *languages.values()],
        rows=[
            [model, *(cells.get(Place(model, benchmark), "not run") for benchmark in languages)]
            for model in dict.fromkeys(place.model for place in cells)
        ],
    )
    gaps = [each.run.paired.value("gap", "gap") or 0.0 for each in overview if each.shown]
    return Heatmap(
        grid=table,
        column_title="Language",
        shaded=len(languages),
        centre=0.0,
        worst=max([_LEAST_WORST, *gaps]),
        orange_means="a gap that is shown",
    )


def _linked(cell: TableCell, number: int) -> TableCell:
    verdict = RunVerdict(number)
    return Link.to(verdict, cell) if isinstance(cell, str) else cell.linked(verdict)


def _heat(each: Standing) -> TableCell:
    name, gap = each.run.finding.name, as_number(each.run.paired.get("gap", "gap"), "points")
    if name == "gap" and each.shown:
        return gap
    if name == "no_gap" or (each.run.finding.is_gap and not each.shown):
        return replace(gap, low=None, high=None, undermined=True)
    return _FINDINGS[name]
