"""Several models, ranked on the items that all of them answered."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import combinations

import numpy as np

from scriptgap.analysis.comparable import (
    common_ids,
    differing_settings,
    right_answers,
    side_by_side,
    why_incomparable,
)
from scriptgap.analysis.metrics import Lens, decide, doubtful_shares, measure
from scriptgap.analysis.overview import Place, Standing, standings
from scriptgap.analysis.records import Evaluation
from scriptgap.display.text import UNANSWERED, Doubt, counted, listed
from scriptgap.experiments.figures import Figures
from scriptgap.experiments.grid import Grid
from scriptgap.experiments.records import Measurement, Metric
from scriptgap.stats.comparison import compare_gaps
from scriptgap.stats.intervals import Statistic
from scriptgap.stats.paired import difference


@dataclass(frozen=True, slots=True)
class Comparison:
    """The gap or SCR of `model` minus that of `versus`, on the `n` items of their leaderboard."""

    model: str
    versus: str
    value: float | None
    low: float | None
    high: float | None
    n: int
    p: float | None
    p_holm: float | None
    # As in a `Metric`.
    shown: bool | None = None
    doubt: Doubt | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class MostConsistent:
    """The model with the highest SCR, and whether that is shown against every other."""

    model: str
    shown: bool
    # The models whose SCR is not shown to be lower.
    level_with: tuple[str, ...]
    comparisons: tuple[Comparison, ...]


@dataclass(frozen=True)
class Leaderboard:
    """Ranked by SCR: a ranking by gap would put a model that knows nothing first."""

    # Each model's figures on the common items, the best first.
    standings: Mapping[str, Figures]
    # The gap of each row's `model` minus that of its `versus`.
    differences: Sequence[Metric]
    # The first model's SCR minus that of each other.
    leads: Sequence[Metric]

    @property
    def first(self) -> Figures:
        return next(iter(self.standings.values()))

    @property
    def comparisons(self) -> list[Comparison]:
        return list(map(_comparison, self.differences))

    @property
    def most_consistent(self) -> MostConsistent:
        level = tuple(row.versus or "" for row in self.leads if not row.shown)
        return MostConsistent(
            model=next(iter(self.standings)),
            shown=not level,
            level_with=level,
            comparisons=tuple(map(_comparison, self.leads)),
        )


def _comparison(row: Metric) -> Comparison:
    return Comparison(**{field.name: getattr(row, field.name) for field in fields(Comparison)})


@dataclass(frozen=True)
class Ranking:
    # One for each set of runs that may be compared.
    leaderboards: Sequence[Leaderboard]
    notes: Sequence[str]
    # Those of the notes that name a model whose own run keeps it off every leaderboard.
    left_out: Sequence[str] = ()
    # The table of model by language, for a study or for runs on several benchmarks.
    overview: Sequence[Standing] = ()


def rank(runs: Sequence[Evaluation], places: Sequence[Place] = ()) -> Ranking:
    """With `places`, the ranking holds the table of model by language too."""
    corrected = standings(runs, places or [Place(run.model, "") for run in runs])
    overview = corrected if places else []
    if len(runs) < 2:
        return Ranking([], [], overview=overview)
    left_out = {run.model: reason for run in runs if (reason := _unfit(run, runs))}
    notes = [f"{model} is not ranked: {reason}." for model, reason in left_out.items()]
    lucky = [
        each.run.model for each in corrected if each.run.finding.name == "gap" and not each.shown
    ]
    if lucky and not overview:
        notes.append(
            f"Each model is tested on its own. After Holm's correction for testing {len(runs)} "
            f"models, the gap is no longer beyond chance for {listed(lucky)}."
        )
    groups: list[list[Evaluation]] = []
    ranked = (run for run in runs if run.model not in left_out)
    for run in sorted(ranked, key=lambda run: -len(run.scored_ids)):
        if home := next((group for group in groups if not _kept_from(run, group)), None):
            home.append(run)
        else:
            if rivals := next((group for group in groups if _same_language(run, group[0])), None):
                others = listed([member.model for member in rivals])
                reason = _kept_from(run, rivals)
                notes.append(f"{run.model} is not ranked with {others}: {reason}.")
            groups.append([run])

    leaderboards = []
    for group in (group for group in groups if len(group) > 1):
        leaderboards.append(_leaderboard(group))
        names, items = listed([run.model for run in group]), len(common_ids(group))
        if any(len(run.scored_ids) > items for run in group):
            notes.append(
                f"{names} are ranked on the {group[0].counted(common_ids(group))} that all of them "
                "answered, so the leaderboard may differ from a model's own figures."
            )
        if differing := differing_settings(group):
            notes.append(f"{names} are ranked together, but differ in {listed(differing)}.")
    return Ranking(leaderboards, notes, notes[: len(left_out)], overview)


def _unfit(run: Evaluation, runs: Sequence[Evaluation]) -> str | None:
    if not (scored := len(run.scored_ids)):
        return "no item has a reply in every script"
    if run.finding.is_spoilt:
        replies = UNANSWERED["cut_off" if run.finding.name == "cut_off" else "unreadable"][0]
        return f"its {replies} may make or hide its gap"
    others = [
        len(other.scored_ids)
        for other in runs
        if other is not run
        and _same_language(run, other)
        and not run.items.keys().isdisjoint(other.items)
    ]
    usual = max(others, default=0)
    # A small run that is complete may still be compared with a lone other, or one of its own size.
    has_peer = run.complete and (len(others) == 1 or min(others, default=0) <= 2 * scored)
    if scored < usual / 2 and not has_peer:
        return (
            f"it has only {counted(scored, 'item')} with a reply in every script, against {usual:,}"
        )
    return None


def _same_language(run: Evaluation, other: Evaluation) -> bool:
    return run.benchmark.language.name == other.benchmark.language.name


def _kept_from(run: Evaluation, group: list[Evaluation]) -> str | None:
    for member in group:
        if reason := why_incomparable(run, member):
            return reason
    members = [*group, run]
    if not (common := len(common_ids(members))):
        return "they answered no item in common"
    # All are ranked on their common items, so one more run must not cost the others their power.
    is_plain_pair = len(members) == 2 and all(each.complete for each in members)
    if common < max(len(each.scored_ids) for each in members) / 2 and not is_plain_pair:
        return f"that would leave only {counted(common, 'item')} that all of them answered"
    return None


def _leaderboard(group: list[Evaluation]) -> Leaderboard:
    grids = dict(zip((run.model for run in group), side_by_side(group), strict=True))
    figures = {run.model: _on_common_items(run, grids[run.model]) for run in group}

    def place(model: str) -> tuple[float, float]:
        return -(figures[model].value("gap", "scr") or 0), figures[model].value("gap", "gap") or 0

    models, cells = sorted(figures, key=place), group[0].grid.cells("gap")
    shares = {model: [doubtful_shares(grids[model], cell) for cell in cells] for model in models}

    def measured(lens: Lens) -> Iterator[Measurement]:
        for model, versus in combinations(models, 2):
            answers = right_answers(lens(grids[model]), lens(grids[versus]), cells)
            yield Measurement("gap_difference", compare_gaps(*answers), script=model, versus=versus)

    def leads(lens: Lens) -> Iterator[Measurement]:
        first, *others = models
        for versus in others:
            ours, theirs, units = right_answers(lens(grids[first]), lens(grids[versus]), cells)
            lead = difference(np.asarray(ours.all(axis=1)), np.asarray(theirs.all(axis=1)), units)
            yield Measurement(
                "scr_difference", _as_picked(lead, len(models)), script=first, versus=versus
            )

    def decided(measurements: Callable[[Lens], Iterator[Measurement]]) -> list[Metric]:
        rows = decide(
            "", "gap", measurements, lambda row: shares[row.script or ""] + shares[row.versus or ""]
        )
        return [replace(row, model=row.script or "", script=None) for row in rows]

    return Leaderboard(
        standings={model: figures[model] for model in models},
        differences=decided(measured),
        leads=decided(leads),
    )


def _as_picked(lead: Statistic, models: int) -> Statistic:
    """The leader was picked by these same results, so any pair of models might have been tested.

    Of n models, that is n (n - 1) / 2 pairs. Holm's correction allows for the leader's n - 1,
    which leaves a factor of n / 2.
    """
    factor = models / 2
    p = None if lead.p is None else min(1.0, lead.p * factor)
    return replace(lead, p=p, least_p=min(1.0, lead.least_p * factor))


def _on_common_items(run: Evaluation, grid: Grid) -> Figures:
    same_tests = np.array_equal(run.scored.units, grid.units) and not run.counts_failures
    if same_tests and run.scored_ids == [item.id for item in grid.benchmark.items]:
        return run
    metrics = measure(run.model, grid, ["gap"])
    return Figures(benchmark=grid.benchmark, settings=run.settings, grid=grid, metrics=metrics)
