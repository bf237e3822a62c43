"""Where a script's loss comes from, and in which scripts each item was right."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from scriptgap.analysis.records import Evaluation
from scriptgap.experiments.records import Outcome
from scriptgap.languages.text import script_shares
from scriptgap.matching import near_copy, visible_text
from scriptgap.stats.paired import difference

# A cause is an outcome, or a part of one, so that these agree with the table of outcomes.
CAUSES = {
    "wrong": "Wrong choices",
    "unreadable": "Unreadable replies",
    "foreign": "Unreadable replies in another script",
    "mixed_script": "Unreadable mixed-script copies",
    "misspelt": "Unreadable misspelt copies",
    "ambiguous": "Ambiguous replies",
    "tie": "Options that the encoder cannot tell apart",
    "empty": "Empty replies",
    "truncated": "Cut-off replies",
    "refused": "Refusals",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Loss:
    """How many items one cause cost `script` and the strongest, and the difference as a share."""

    script: str
    versus: str
    cause: str
    items: int
    items_versus: int
    value: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Combination:
    """The items that were right in just these scripts."""

    right_in: tuple[str, ...]
    items: int
    value: float
    if_independent: float


def losses(run: Evaluation) -> Iterator[Loss]:
    """For each script that is behind, or else the weakest, the causes that cost any item.

    Every miss has one cause, so a script's losses add up to its distance from the strongest.
    """
    if run.extremes is None or run.finding.name == "category_gap":
        return
    weakest, strongest = run.extremes
    strong = causes_in(run, strongest)
    for script in run.finding.behind or [weakest]:
        weak = causes_in(run, script)
        for cause in (cause for cause in CAUSES if cause in weak or cause in strong):
            excess = difference(weak == cause, strong == cause, run.scored.units)
            yield Loss(
                script=script,
                versus=strongest,
                cause=cause,
                items=int(np.sum(weak == cause)),
                items_versus=int(np.sum(strong == cause)),
                value=excess.value,
                low=excess.low,
                high=excess.high,
            )


def causes_in(run: Evaluation, script: str) -> NDArray[np.str_]:
    return np.array(
        [cause_of(run, row) for row in run.scored.outcomes[:, run.scripts.index(script)]]
    )


def cause_of(run: Evaluation, row: Outcome) -> str:
    if row.outcome != "unparsed":
        return "tie" if row.rule == "similarity_tie" else row.outcome
    text = visible_text(row.reply or "")
    wording = next(iter(run.asked_as(row)), None) or run.items[row.id].wording(row.script)
    if copy := near_copy(text, wording.options, run.benchmark.language):
        return copy
    # Against the options, not the script's name: a benchmark may give its options in English.
    asked = script_shares(" ".join(wording.options)) or script_shares(wording.question)
    written = next(iter(script_shares(text)), None)
    return "foreign" if written and written not in asked else "unreadable"


def combinations_of(run: Evaluation) -> list[Combination]:
    """Each combination of scripts that occurs, the commonest first."""
    right = run.scored.correct
    accuracies = right.mean(axis=0).tolist() if len(right) else []
    return [
        Combination(
            right_in=tuple(compress(run.scripts, hits)),
            items=count,
            value=count / len(right),
            if_independent=math.prod(
                a if hit else 1 - a for a, hit in zip(accuracies, hits, strict=True)
            ),
        )
        for hits, count in Counter(map(tuple, right.tolist())).most_common()
    ]
