"""What `run`, `score`, `demo`, `report` and `check` return."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_type_hints

from scriptgap.analysis.causes import combinations_of, losses
from scriptgap.analysis.evaluation import named_apart
from scriptgap.analysis.gate import Criterion
from scriptgap.analysis.leaderboard import Comparison, Ranking, rank
from scriptgap.analysis.overview import places_of
from scriptgap.analysis.reach import reach
from scriptgap.analysis.records import Evaluation
from scriptgap.experiments.figures import Figures
from scriptgap.experiments.grid import OUTCOMES
from scriptgap.experiments.records import Metric, Outcome
from scriptgap.experiments.registry import EXPERIMENTS

if TYPE_CHECKING:
    import polars as pl


class Result:
    """The figures of one model or of several. `report` is the page, if one was written.

    Where two runs have one model name, each name gains its run's folder.
    """

    def __init__(self, evaluations: Sequence[Evaluation], report: Path | None = None) -> None:
        self.evaluations = named_apart(evaluations)
        self.report = report
        places = places_of(evaluations, [run.model for run in self.evaluations])
        self._places = places if len({place.benchmark for place in places}) > 1 else []

    @property
    def signature(self) -> str:
        """The settings behind the figures, a line for each model."""
        return "\n".join(run.signature for run in self.evaluations)

    @property
    def verdict(self) -> str:
        """The result in plain words, a line for each model."""
        return "\n".join(self._about(run, str(run.verdict)) for run in self.evaluations)

    @property
    def findings(self) -> list[dict[str, str | None]]:
        """For each model, its `finding` in one word, and its `weakest` and `strongest` scripts."""
        return [
            {
                **self._names(run),
                "finding": run.finding.name,
                "weakest": run.finding.weakest,
                "strongest": run.finding.strongest,
            }
            for run in self.evaluations
        ]

    @property
    def overview(self) -> list[dict[str, Any]]:
        """The table of model by language, a row a run. It is empty for a single benchmark."""
        return [each.to_dict() for each in self.ranking.overview]

    @property
    def remedies(self) -> list[dict[str, Any]]:
        """For each remedy: its `pivot`, whether it is `recommended`, its extras and its `code`."""
        return self._rows(lambda run: run.trials)

    @property
    def complete(self) -> bool:
        """Whether every request has a reply."""
        return all(run.complete for run in self.evaluations)

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of the figures should know, such as a skipped experiment."""
        own = (self._about(run, note) for run in self.evaluations for note in run.notes)
        return (*own, *self.ranking.notes)

    @cached_property
    def metrics(self) -> tuple[Metric, ...]:
        return tuple(row for run in self.evaluations for row in run.metrics)

    @cached_property
    def outcomes(self) -> tuple[Outcome, ...]:
        return tuple(row for run in self.evaluations for row in run.outcomes)

    @property
    def comparisons(self) -> tuple[Comparison, ...]:
        """For each two models that may be compared, whether their gaps differ."""
        return tuple(row for board in self.ranking.leaderboards for row in board.comparisons)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "signature": self.signature,
            "verdict": self.verdict,
            "findings": self.findings,
            "remedies": self.remedies,
            "overview": self.overview,
            "metrics": self._named(map(_record, self.metrics)),
            "complete": self.complete,
            "notes": list(self.notes),
            "usage": self._rows(lambda run: run.usage),
            "served_models": {run.model: run.served_model for run in self.evaluations},
            **{
                key: {run.model: value(run) for run in self.evaluations if name in run.experiments}
                for name, experiment in EXPERIMENTS.items()
                for key, value in experiment.json.items()
            },
            "comparisons": self._named(map(asdict, self.comparisons), "versus"),
            "most_consistent": [
                json.loads(json.dumps(asdict(board.most_consistent)))
                for board in self.ranking.leaderboards
            ],
            "leaderboards": [
                self._named(
                    _record(row)
                    for each in board.standings.values()
                    for row in _headline_rows(each)
                )
                for board in self.ranking.leaderboards
            ],
            "outcome_counts": [
                {**self._names(run), "experiment": name, "script": script}
                | {outcome: counts[outcome] for outcome in OUTCOMES}
                for run in self.evaluations
                for name in run.experiments
                for script, counts in run.outcome_counts(name).items()
            ],
            "causes": self._rows(losses),
            "combinations": self._rows(combinations_of),
            "power": self._rows(lambda run: [reach(run)]),
        }

    def metrics_frame(self) -> "pl.DataFrame":
        """A row for each metric, as in `--json`."""
        return self._with_names(_frame(self.metrics, Metric))

    def outcomes_frame(self) -> "pl.DataFrame":
        """A row for each request, with its reply and how it was read."""
        return self._with_names(_frame(self.outcomes, Outcome, without="order"))

    def comparisons_frame(self) -> "pl.DataFrame":
        """A row for each two models whose gaps were compared."""
        return _frame(self.comparisons, Comparison)

    def __repr__(self) -> str:
        headlines = " ".join(f"{run.model}: {run.verdict.headline}" for run in self.evaluations)
        return f"<Result {headlines!r}>"

    def _repr_html_(self) -> str:
        from scriptgap.reporting.summary import notebook_html

        return notebook_html(self.evaluations, self.ranking)

    @cached_property
    def ranking(self) -> Ranking:
        return rank(self.evaluations, self._places)

    def _names(self, run: Evaluation) -> dict[str, str]:
        """The fields that say which run a row is of."""
        if not self._places:
            return {"model": run.model}
        return {
            "model": run.model,
            "benchmark": self._places[self.evaluations.index(run)].benchmark,
        }

    def _named(self, rows: Iterable[dict[str, Any]], *others: str) -> list[dict[str, Any]]:
        """These rows with their runs' fields. `others` are further fields that name a model."""
        names = {run.model: self._names(run) for run in self.evaluations}
        return [
            row | names[row["model"]] | {key: names[row[key]]["model"] for key in others}
            for row in rows
        ]

    def _rows(self, records: Callable[[Evaluation], Iterable[Any]]) -> list[dict[str, Any]]:
        """Each model's records, as JSON would hold them."""
        return [
            {**self._names(run), **json.loads(json.dumps(asdict(row)))}
            for run in self.evaluations
            for row in records(run)
        ]

    def _with_names(self, frame: "pl.DataFrame") -> "pl.DataFrame":
        names = {run.model: self._names(run) for run in self.evaluations}
        return frame.with_columns(
            frame["model"].replace({model: names[model][key] for model in names}).alias(key)
            for key in self._names(self.evaluations[0])
        )

    def _about(self, run: Evaluation, sentence: str) -> str:
        return sentence if len(self.evaluations) == 1 else f"{run.model}: {sentence}"


@dataclass(frozen=True)
class CheckResult:
    criteria: tuple[Criterion, ...]
    # The largest gap that the run does not exclude, over all its models.
    largest_gap: float | None
    result: Result

    @property
    def passed(self) -> bool:
        return all(criterion.passed for criterion in self.criteria)

    @property
    def reasons(self) -> tuple[str, ...]:
        """Why the check failed; empty if it passed."""
        several = len(self.result.evaluations) > 1
        return tuple(
            f"{each.model}: {each.message}" if several else each.message
            for each in self.criteria
            if not each.passed
        )

    def __bool__(self) -> bool:
        return self.passed

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "passed": self.passed,
            "reasons": list(self.reasons),
            "largest_gap": self.largest_gap,
            "criteria": [asdict(criterion) for criterion in self.criteria],
            **self.result.to_dict(),
        }


def _record(row: Metric) -> dict[str, Any]:
    return {field.name: getattr(row, field.name) for field in fields(row)}


def _headline_rows(figures: Figures) -> list[Metric]:
    names = ("accuracy", "scr", "gap", "gap_if_fair")
    return [row for name in names for row in figures.rows("gap", name)]


def _frame(rows: Iterable[object], record: type, without: str = "") -> "pl.DataFrame":
    import polars as pl

    # The types are given, since a column may be null throughout.
    columns = {
        name: next((kind for kind in (bool, int, float) if hint in (kind, kind | None)), str)
        for name, hint in get_type_hints(record).items()
        if name != without
    }
    return pl.DataFrame({name: [getattr(row, name) for row in rows] for name in columns}, columns)
