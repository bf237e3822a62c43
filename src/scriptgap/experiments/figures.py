"""One model's paired outcomes and metrics, and the one way to look a figure up."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress

from scriptgap.benchmarks.items import CONTROL, Benchmark, Item
from scriptgap.display.text import UNANSWERED, Number, NumberUnit, counted, p_value, percent
from scriptgap.experiments.grid import Grid, Paired, mean_chance
from scriptgap.experiments.records import Metric, Settings, Trial
from scriptgap.languages.records import Script
from scriptgap.languages.registry import with_bridge

_Keys = tuple[str | None, ...]


@dataclass(frozen=True, kw_only=True, eq=False)
class Figures:
    benchmark: Benchmark
    settings: Settings
    grid: Grid
    metrics: tuple[Metric, ...]
    # Whether `score` took the replies from elsewhere, so that their prompts are unknown.
    imported: bool = False
    # The content hash of each item's picture, by item id.
    pictures: Mapping[str, str] = field(default_factory=dict)
    trials: tuple[Trial, ...] = ()

    def get(
        self,
        experiment: str,
        metric: str,
        script: str | None = None,
        *,
        versus: str | None = None,
        condition: str | None = None,
        category: str | None = None,
    ) -> Metric | None:
        """A metric's row, or None where the run has no value for it."""
        return self._index[experiment, metric, category].get((script, versus, condition))

    def value(
        self, experiment: str, metric: str, script: str | None = None, **keys: str | None
    ) -> float | None:
        row = self.get(experiment, metric, script, **keys)
        return row.value if row else None

    def accuracy(self, script: str | None, category: str | None = None) -> float:
        return self.value("gap", "accuracy", script, category=category) or 0.0

    def weakest(self, category: str | None = None) -> str:
        return min(self.scripts, key=lambda script: self.accuracy(script, category))

    def in_each_script(
        self, experiment: str, metric: str, unit: NumberUnit = "percent", **keys: str | None
    ) -> list[Number]:
        return [as_number(self.get(experiment, metric, s, **keys), unit) for s in self.scripts]

    def rows(self, experiment: str, metric: str) -> list[Metric]:
        """All of a metric's rows over all items."""
        return list(self._index[experiment, metric, None].values())

    def shown(self, experiment: str, metric: str) -> list[Metric]:
        return [row for row in self.rows(experiment, metric) if row.shown]

    @property
    def gaps_by_category(self) -> list[Metric]:
        gaps = (row for row in self.metrics if (row.experiment, row.metric) == ("gap", "gap"))
        return [row for row in gaps if row.category and row.value is not None]

    @property
    def subset_gaps(self) -> list[Metric]:
        """The gap on each subset that leaves out some of the items behind the whole gap."""
        whole = self.get("gap", "gap")
        return [row for row in self.rows("gap", "subset_gap") if whole and row.n != whole.n]

    def subset_accuracies(self, gap: Metric) -> dict[str, Metric]:
        """Each script's accuracy on the items of one of `subset_gaps`."""
        rows = self.rows("gap", "subset_accuracy")
        return {str(row.script): row for row in rows if row.condition == gap.condition}

    def pair(self, experiment: str, metric: str, script: str, versus: str) -> Metric | None:
        """The row for two scripts, whichever of them it names first."""
        return self.get(experiment, metric, script, versus=versus) or self.get(
            experiment, metric, versus, versus=script
        )

    @property
    def scripts(self) -> tuple[str, ...]:
        return self.benchmark.scripts

    def label(self, name: str | None) -> str:
        """The name to show for a script, or for a condition, which is often a script."""
        if name == CONTROL:
            return "English control"
        known = self._scripts.get(name or "")
        return known.label if known else name or ""

    @cached_property
    def _scripts(self) -> Mapping[str, Script]:
        return {**with_bridge(self.benchmark.language).scripts, **self.benchmark.language.scripts}

    @cached_property
    def scored(self) -> Paired:
        """The outcomes behind the verdict: `gap`, on the items with a reply in every script."""
        return self.grid.paired(self.grid.cells("gap"))

    @cached_property
    def scored_ids(self) -> list[str]:
        return [self.benchmark.items[position].id for position in self.scored.items]

    @cached_property
    def items(self) -> dict[str, Item]:
        """The items by id. Of imported replies, one model may lack items that another has."""
        return {item.id: item for item in compress(self.benchmark.items, self.grid.asked)}

    @property
    def chance(self) -> float | None:
        """The accuracy of a guess. Scores that come without their options do not tell it."""
        return mean_chance(
            self.grid.chances[self.scored.items if self.scored_ids else self.grid.asked]
        )

    @property
    def guessing(self) -> str:
        if self.chance is None:
            return "The accuracy of guessing is unknown."
        return f"Guessing gives {percent(self.chance)}."

    def item_count(self, ids: Iterable[str]) -> int:
        """Repeated tries of an item are not more items."""
        return len({self.items[id].try_of or id for id in ids})

    @cached_property
    def scored_count(self) -> int:
        return self.item_count(self.scored_ids)

    def counted(self, ids: Collection[str], noun: str = "item") -> str:
        """Such as "6 items", or "6 items in 18 tries"."""
        items = self.item_count(ids)
        return counted(items, noun) + f" in {len(ids):,} tries" * (items < len(ids))

    def tally(self, count: int) -> str:
        """A count of outcomes, of which there is one for each try."""
        return counted(count, "try", "tries") if self.has_tries else counted(count, "item")

    @cached_property
    def has_tries(self) -> bool:
        return any(item.try_of for item in self.items.values())

    @property
    def concepts(self) -> int | None:
        """How many concepts the scored items test, if some share one and the tests allow for it."""
        named = {id: self.items[id].concept for id in self.scored_ids}
        count = len({name.casefold() for name in named.values() if name})
        count += self.item_count(id for id, name in named.items() if not name)
        return count if self.settings.rules.ties_concepts and count < self.scored_count else None

    @property
    def ties(self) -> list[str]:
        """How the scored items depend on each other, such as ["25 groups", "60 concepts"]."""
        scored = set(self.scored_ids)
        groups = sum(
            any(item.id in scored for item in unit) for unit in self.benchmark.units.values()
        )
        counts = {
            "group": groups if groups < self.scored_count else None,
            "concept": self.concepts,
        }
        return [counted(count, noun) for noun, count in counts.items() if count]

    @property
    def text_only(self) -> bool:
        """Imported replies do not tell whether their items had pictures."""
        return not (self.pictures or self.imported)

    def outcome_counts(self, experiment: str) -> dict[str, Counter[str]]:
        """How an experiment's requests ended in each script, the control included."""
        counts = {script: Counter[str]() for script in (*self.scripts, CONTROL)}
        for cell, outcomes in self.grid.outcomes.items():
            if cell.experiment == experiment:
                counts[cell.script].update(row.outcome for row in outcomes if row)
        return {script: each for script, each in counts.items() if each}

    @cached_property
    def _index(self) -> Mapping[_Keys, dict[_Keys, Metric]]:
        index: dict[_Keys, dict[_Keys, Metric]] = defaultdict(dict)
        for row in self.metrics:
            if row.value is not None:
                rows = index[row.experiment, row.metric, row.category]
                rows[row.script, row.versus, row.condition] = row
        return index


def as_number(row: Metric | None, unit: NumberUnit = "percent") -> Number:
    if row is None:
        return Number(None, unit)
    return Number(row.value, unit, low=row.low, high=row.high, doubt=row.doubt)


def as_p(test: Metric | None) -> Number:
    """Holm's p, with the analysis's decision where that is not what the p suggests."""
    if test is None:
        return Number(None, "p")
    return Number(test.p_holm, "p", doubt=test.doubt, undermined=test.undermined)


def is_shown(row: Metric | None) -> bool:
    return row is not None and bool(row.shown)


def cannot_tell(rows: Iterable[Metric], question: str) -> str | None:
    """Why these tests, which show nothing, are no evidence that there is nothing."""
    for row in sorted(rows, key=lambda row: not row.undermined):
        if row.undermined and row.doubt:
            return f"With its {UNANSWERED[row.doubt][0]}, the run cannot tell {question}."
        if row.doubt == "too_few":
            return f"The items are too few to tell {question}."
    return None


def tested(row: Metric) -> str:
    """A single test's p, with what keeps it from meaning what it seems to."""
    if row.undermined and row.doubt:
        return f"{p_value(row.p)}, but {UNANSWERED[row.doubt][0]} can explain it"
    return p_value(row.p) + ", with too few items to tell" * (row.doubt == "too_few")


def size(row: Metric) -> float:
    return row.value or 0.0
