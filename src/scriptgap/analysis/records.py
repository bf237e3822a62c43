"""What a run folder yields: all that a report may know of one model."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from scriptgap.analysis.findings import Finding
from scriptgap.experiments.figures import Figures
from scriptgap.experiments.records import Outcome, Shown
from scriptgap.models.protocol import Setting
from scriptgap.options import MatcherName
from scriptgap.runs.plan import known_digest


@dataclass(frozen=True, slots=True)
class Verdict:
    """The result in plain words: a headline, then the sentences that qualify it."""

    headline: str
    details: tuple[str, ...] = ()

    def __str__(self) -> str:
        return " ".join((self.headline, *self.details))


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens and price of the requests in one script. None stands for unknown."""

    script: str
    requests: int
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None


@dataclass(frozen=True, kw_only=True, eq=False)
class Evaluation(Figures):
    """One model's run, scored. Its items' pictures are not at hand, only their hashes."""

    folder: Path
    model: str
    # The model that answered, as its replies name it.
    served_model: str | None
    identity: Mapping[str, Setting]
    matcher: MatcherName
    experiments: tuple[str, ...]
    outcomes: tuple[Outcome, ...]
    # What a remedy asked in place of an item's own wording, by remedy, item id and script.
    reworded: Mapping[tuple[str | None, str, str], tuple[Shown, ...]]
    finding: Finding
    # What the finding rests on. A failed call leaves every script here, under any protocol.
    paired: Figures
    verdict: Verdict
    # What is doubtful about the benchmark, for the verdict, the methods and the gate to repeat.
    benchmark_doubts: tuple[str, ...]
    signature: str
    usage: tuple[Usage, ...]
    # Each distinct set of settings that really reached the model.
    sent: tuple[Mapping[str, Setting], ...]
    notes: tuple[str, ...]
    # Requests of the plan that have no reply.
    missing: int
    # Why they have none, if that is known.
    stopped: str | None = None

    @property
    def complete(self) -> bool:
        return self.missing == 0

    @cached_property
    def contents(self) -> dict[str, tuple[str, str | None]]:
        """Each item's wordings as one text, and its picture's hash: what paired runs must share."""
        return {
            id: (
                repr(
                    sorted((name, w.asked, w.options, w.answer) for name, w in item.scripts.items())
                ),
                known_digest(self.pictures, id),
            )
            for id, item in self.items.items()
        }

    def asked_as(self, row: Outcome) -> tuple[Shown, ...]:
        """The wording of each request behind a remedy's answer. Empty if it was the item's own."""
        key = row.condition, row.id, row.script
        return self.reworded.get(key, ()) if row.experiment == "remedy" else ()

    @property
    def counts_failures(self) -> bool:
        """Whether accuracy, gap and SCR take in items with a failed call, as the study did."""
        return any((row.n or 0) > len(self.scored_ids) > 0 for row in self.rows("gap", "scr"))

    @property
    def extremes(self) -> tuple[str, str] | None:
        """The weakest script and the strongest, if the finding names them."""
        weakest, strongest = self.finding.weakest, self.finding.strongest
        return (weakest, strongest) if weakest and strongest else None
