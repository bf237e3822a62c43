"""How well the raters of a benchmark agree."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Any

from scriptgap.authoring.review.ratings import CRITERIA, read_ratings
from scriptgap.errors import InputError

# One wording's verdicts on one criterion, by rater.
Verdicts = Mapping[str, bool]


@dataclass(frozen=True, slots=True)
class CriterionAgreement:
    """Fractions over the `n` wordings that two or more raters judged; None where undefined."""

    criterion: str
    n: int
    share_yes: float | None = None
    percent_agreement: float | None = None
    pabak: float | None = None
    cohen_kappa: float | None = None
    krippendorff_alpha: float | None = None


@dataclass(frozen=True, slots=True)
class Dispute:
    id: str
    script: str
    criterion: str
    yes: tuple[str, ...]
    no: tuple[str, ...]
    comments: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Agreement:
    raters: tuple[str, ...]
    criteria: tuple[CriterionAgreement, ...]
    disputed: tuple[Dispute, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def review_agreement(sheets: Sequence[Path | str]) -> Agreement:
    """Measure the agreement between filled review sheets, and list what is disputed.

    Args:
        sheets: One file a rater, or files with a column `rater`. Cells may be left empty.

    Raises:
        InputError: If a sheet is faulty, or no wording was judged by two raters.
    """
    ratings = read_ratings(sheets)
    verdicts: dict[tuple[str, str, str], dict[str, bool]] = {}
    comments: dict[tuple[str, str], dict[str, str]] = {}
    for rating in ratings:
        for criterion, verdict in rating.verdicts.items():
            verdicts.setdefault((rating.id, rating.script, criterion), {})[rating.rater] = verdict
        if rating.comment:
            comments.setdefault((rating.id, rating.script), {})[rating.rater] = rating.comment
    shared = {key: by_rater for key, by_rater in verdicts.items() if len(by_rater) > 1}
    if not shared:
        raise InputError(
            "No wording was rated by two raters. Give each rater's own copy of one review sheet."
        )
    criteria = [
        _measure(criterion, [each for key, each in shared.items() if key[2] == criterion])
        for criterion in CRITERIA
    ]
    disputed = [
        Dispute(
            id=item_id,
            script=script,
            criterion=criterion,
            yes=tuple(rater for rater, verdict in by_rater.items() if verdict),
            no=tuple(rater for rater, verdict in by_rater.items() if not verdict),
            comments=comments.get((item_id, script), {}),
        )
        for (item_id, script, criterion), by_rater in shared.items()
        if len(set(by_rater.values())) > 1
    ]
    raters = dict.fromkeys(rating.rater for rating in ratings)
    return Agreement(raters=tuple(raters), criteria=tuple(criteria), disputed=tuple(disputed))


def _measure(criterion: str, wordings: Sequence[Verdicts]) -> CriterionAgreement:
    if not wordings:
        return CriterionAgreement(criterion, 0)
    counts = [(sum(each.values()), len(each) - sum(each.values())) for each in wordings]
    agreement = fmean(1 - 2 * yes * no / ((yes + no) * (yes + no - 1)) for yes, no in counts)
    all_yes, all_no = map(sum, zip(*counts, strict=True))
    # Krippendorff's alpha for two values: observed over expected disagreement.
    observed = sum(yes * no / (yes + no - 1) for yes, no in counts)
    expected = all_yes * all_no / (all_yes + all_no - 1)
    return CriterionAgreement(
        criterion,
        n=len(wordings),
        share_yes=all_yes / (all_yes + all_no),
        percent_agreement=agreement,
        pabak=2 * agreement - 1,
        cohen_kappa=_mean_kappa(wordings),
        krippendorff_alpha=1 - observed / expected if expected else None,
    )


def _mean_kappa(wordings: Sequence[Verdicts]) -> float | None:
    """Cohen's kappa, averaged over the pairs of raters for which it is defined."""
    tables: dict[tuple[str, str], Counter[tuple[bool, bool]]] = {}
    for by_rater in wordings:
        for one, other in combinations(sorted(by_rater), 2):
            tables.setdefault((one, other), Counter())[by_rater[one], by_rater[other]] += 1
    kappas = []
    for table in tables.values():
        both, neither, total = table[True, True], table[False, False], table.total()
        first, second = both + table[True, False], both + table[False, True]
        by_chance = first * second + (total - first) * (total - second)
        if by_chance < total**2:
            kappas.append(((both + neither) * total - by_chance) / (total**2 - by_chance))
    return fmean(kappas) if kappas else None
