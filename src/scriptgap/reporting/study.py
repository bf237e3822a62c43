"""What `study` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from scriptgap.analysis.evaluation import renamed
from scriptgap.analysis.leaderboard import Ranking, rank
from scriptgap.analysis.overview import Place
from scriptgap.analysis.records import Evaluation
from scriptgap.display.text import listed
from scriptgap.reporting.result import Result


class StudyResult(Result):
    """A study's figures. In prose and in records, a run is named "model (benchmark)"."""

    def __init__(
        self,
        runs: Mapping[Place, Evaluation],
        *,
        failures: Mapping[Place, str],
        notes: Sequence[str],
    ) -> None:
        self._several = len({place.benchmark for place in (*runs, *failures)}) > 1
        super().__init__([renamed(run, self._name(place)) for place, run in runs.items()])
        self._places = list(runs)
        unfinished = {
            place: run.stopped or "Some requests have no reply."
            for place, run in runs.items()
            if not run.complete
        }
        self._failures = unfinished | dict(failures)
        self._notes = notes

    @property
    def notes(self) -> tuple[str, ...]:
        """As a `Result`'s, but a note that every run has is given once."""
        runs = self.evaluations
        own = (
            note if all(note in other.notes for other in runs) else self._about(run, note)
            for run in runs
            for note in run.notes
        )
        return (*dict.fromkeys(own), *self.ranking.notes)

    @property
    def failures(self) -> list[dict[str, str]]:
        """The `model`, `benchmark` and `cause` of each run that is unfinished."""
        return [{**place._asdict(), "cause": cause} for place, cause in self._failures.items()]

    @property
    def complete(self) -> bool:
        return not self._failures

    @cached_property
    def ranking(self) -> Ranking:
        ranking = rank(self.evaluations, self._places)
        names: dict[str, list[str]] = {}
        for place, cause in self._failures.items():
            names.setdefault(cause, []).append(self._name(place))
        failed = (
            f"{listed(each)} {'are' if len(each) > 1 else 'is'} unfinished: {cause}"
            for cause, each in names.items()
        )
        return replace(ranking, notes=[*failed, *self._notes, *ranking.notes])

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints. Each row has the `model` and `benchmark` of the study's file."""
        runs = [
            {**place._asdict(), "folder": str(run.folder), "complete": run.complete}
            for place, run in zip(self._places, self.evaluations, strict=True)
        ]
        return super().to_dict() | {"runs": runs, "failures": self.failures}

    def _name(self, place: Place) -> str:
        return f"{place.model} ({place.benchmark})" if self._several else place.model

    def _names(self, run: Evaluation) -> dict[str, str]:
        return self._places[self.evaluations.index(run)]._asdict()
