"""Every model on every benchmark, with Holm's correction over all of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from scriptgap.analysis.records import Evaluation
from scriptgap.experiments.records import SECOND_LOOK, Metric
from scriptgap.stats.intervals import ALPHA
from scriptgap.stats.paired import holm


class Place(NamedTuple):
    """A run's row and column in the table of model by language."""

    model: str
    benchmark: str


@dataclass(frozen=True, kw_only=True)
class Standing:
    place: Place
    run: Evaluation
    # The gap's p, corrected for the number of runs.
    p_holm: float | None
    # Whether the run's finding is a gap, overall or in a category, that outlasts the correction.
    shown: bool
    # The gap on each subset, with `p_holm` and `shown` for the whole table.
    subsets: tuple[Metric, ...]

    def to_dict(self) -> dict[str, Any]:
        run, gap = self.run, self.run.paired.get("gap", "gap")
        return {
            **self.place._asdict(),
            "language": run.benchmark.language.name,
            "n": run.scored_count,
            "accuracy": {name: run.paired.value("gap", "accuracy", name) for name in run.scripts},
            "gap": gap and gap.value,
            **{name: getattr(gap, name, None) for name in ("low", "high", "p")},
            "p_holm": self.p_holm,
            "finding": run.finding.name,
            "shown": self.shown,
            "complete": run.complete,
            "subsets": {row.condition: self._subset_dict(row) for row in self.subsets},
        }

    def _subset_dict(self, row: Metric) -> dict[str, Any]:
        accuracies = self.run.paired.subset_accuracies(row)
        return {
            "n": row.n,
            "accuracy": {name: each.value for name, each in accuracies.items()},
            "gap": row.value,
            **{name: getattr(row, name) for name in ("low", "high", "p", "p_holm", "shown")},
        }


def standings(runs: Sequence[Evaluation], places: Sequence[Place]) -> list[Standing]:
    """Of ten fair models tested one by one, some would show a gap in two reports of five."""
    overall = holm([gap.p if (gap := run.paired.get("gap", "gap")) else None for run in runs])
    in_a_category = holm([_least_category_p(run) for run in runs])
    on_subsets = iter(holm([row.p for run in runs for row in run.paired.subset_gaps]))
    found = []
    for run, place, p, category_p in zip(runs, places, overall, in_a_category, strict=True):
        tested, level = (p, ALPHA) if run.finding.name == "gap" else (category_p, SECOND_LOOK)
        shown = run.finding.is_gap and tested is not None and tested < level
        subsets = tuple(_in_table(row, next(on_subsets), p) for row in run.paired.subset_gaps)
        found.append(Standing(place=place, run=run, p_holm=p, shown=shown, subsets=subsets))
    return found


def _in_table(subset: Metric, own_p: float | None, whole_p: float | None) -> Metric:
    """As within a run, a subset's gap is tested after the whole gap."""
    p = max(own_p or 0, whole_p or 0)
    return replace(subset, p_holm=p, shown=bool(subset.shown) and p < ALPHA)


def _least_category_p(run: Evaluation) -> float | None:
    rows = run.finding.category_gaps or run.paired.gaps_by_category
    return min((row.p_holm for row in rows if row.p_holm is not None), default=None)


def places_of(runs: Sequence[Evaluation], distinct_names: Sequence[str]) -> list[Place]:
    """A row a model and a column a benchmark. Runs that would share both get a row each."""
    kinds = {(run.benchmark.name, run.benchmark.language.name) for run in runs}
    namesakes = Counter(name for name, _ in kinds)
    places = []
    for run in runs:
        name, language = run.benchmark.name, run.benchmark.language.name
        places.append(Place(run.model, f"{name} ({language})" if namesakes[name] > 1 else name))
    uses = Counter(places)
    return [
        place._replace(model=name) if uses[place] > 1 else place
        for place, name in zip(places, distinct_names, strict=True)
    ]
