"""Shortcuts: how well one can answer with neither the picture nor the meaning."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import fsum

import numpy as np
from numpy.typing import NDArray

from scriptgap.authoring.audit.chance import Stakes, combined, upper_tail
from scriptgap.authoring.audit.records import Probe
from scriptgap.benchmarks.items import Benchmark, Fault, Item, Wording, by_unit, warning
from scriptgap.languages.neutral import words
from scriptgap.stats.intervals import ALPHA
from scriptgap.stats.paired import holm

_FOLDS = 5
_REPEATS = 10
# A test counts in whole points. These divide evenly among two or three tied options.
_POINTS = 6
_CACHED = 1 << 16

_STRATEGIES = {
    "best_position": "Always choosing one position",
    "best_position_per_category": "Choosing one position for each category",
    "longest_option": "Choosing the longest option",
    "rarest_option": "Choosing the option that the fewest other items offer",
    "question_overlap": "Choosing the option most like the question in its words",
}

_Units = Sequence[Sequence[Item]]
# How much a probe favours each option of a wording. It chooses among the highest at random.
_Favour = Callable[[Wording], Sequence[float]]


@dataclass(frozen=True, slots=True)
class _Scored:
    name: str
    script: str | None
    # Each item's expected score, in the order of the units.
    scores: Sequence[float]
    p: float


def run_probes(benchmark: Benchmark) -> tuple[list[Probe], list[Fault]]:
    """Every probe's result, and a warning for each that beats chance."""
    units = list(by_unit([item for item in benchmark.items if _is_sound(item, benchmark)]).values())
    items = [item for unit in units for item in unit]
    if not items:
        return [], []
    chance = _mean([1 / item.option_count for item in items])
    trials = list(_trials(units, benchmark.scripts))
    probes, findings = [], []
    for trial, adjusted in zip(trials, holm([trial.p for trial in trials]), strict=True):
        accuracy, p_holm = _mean(trial.scores), adjusted or trial.p
        probes.append(
            Probe(
                name=trial.name,
                script=trial.script,
                accuracy=accuracy,
                chance=chance,
                p=trial.p,
                p_holm=p_holm,
                n=len(items),
            )
        )
        if p_holm < ALPHA and accuracy > chance:
            where = f" in {trial.script}" if trial.script else ""
            message = (
                f"{_STRATEGIES[trial.name]} scores {accuracy:.1%}{where}, against {chance:.1%} by "
                f"chance (p = {p_holm:.2g} after Holm's correction). It solves the items listed."
            )
            solved = (
                item.id for item, score in zip(items, trial.scores, strict=True) if score > 0.5
            )
            findings.append(warning(f"shortcut_{trial.name}", solved, message))
    return probes, findings


def _is_sound(item: Item, benchmark: Benchmark) -> bool:
    """Whether the item has one key, in every script. Its faults are reported elsewhere."""
    wordings = item.scripts.values()
    return (
        item.scripts.keys() == set(benchmark.scripts)
        and all(each.answer in each.options for each in wordings)
        and len({(len(each.options), each.options.index(each.answer)) for each in wordings}) == 1
    )


def _mean(values: Sequence[float]) -> float:
    # Rounded, so that a probe that is at chance equals it, however its thirds were added up.
    return round(fsum(values) / len(values), 12)


def _trials(units: _Units, scripts: Sequence[str]) -> Iterator[_Scored]:
    yield _position("best_position", units, lambda item: item.option_count)
    if any(item.category is not None for unit in units for item in unit):
        name = "best_position_per_category"
        yield _position(name, units, lambda item: (item.option_count, item.category))
    for script in scripts:
        yield _by_wording("longest_option", script, units, _lengths)
        yield _by_wording("rarest_option", script, units, _rarity(units, script))
        yield _by_wording("question_overlap", script, units, _overlaps)


def _position(name: str, units: _Units, stratum_of: Callable[[Item], Hashable]) -> _Scored:
    """Learn the likeliest position of the key within each stratum, and try it on other units."""
    strata: dict[Hashable, int] = {}
    rows = [
        (number, strata.setdefault(stratum_of(item), len(strata)), item.key, item.option_count)
        for number, unit in enumerate(units)
        for item in unit
    ]
    unit, stratum, key, options = np.array(rows, dtype=np.int64).T
    shape = len(strata), int(options.max())
    counts = np.zeros(shape, dtype=np.int64)
    np.add.at(counts, (stratum, key), 1)
    offered = np.zeros(len(strata), dtype=np.int64)
    offered[stratum] = options

    scores = np.zeros(len(rows))
    generator = np.random.default_rng(0)
    for _ in range(_REPEATS):
        fold = (generator.permutation(len(units)) % _FOLDS)[unit]
        held_out = np.zeros((_FOLDS, *shape), dtype=np.int64)
        np.add.at(held_out, (fold, stratum, key), 1)
        learnt = np.where(np.arange(shape[1]) < offered[:, None], counts - held_out, -1)
        best = learnt == learnt.max(axis=2, keepdims=True)
        scores += best[fold, stratum, key] / best.sum(axis=2)[fold, stratum]
    p = _position_p(unit, stratum, counts.max(axis=1), offered)
    return _Scored(name=name, script=None, scores=(scores / _REPEATS).tolist(), p=p)


def _position_p(
    unit: NDArray[np.int64],
    stratum: NDArray[np.int64],
    hits: NDArray[np.int64],
    offered: NDArray[np.int64],
) -> float:
    """Whether, in any stratum, one position holds the key too often for chance."""
    sizes: list[list[int]] = [[] for _ in hits]
    parts = Counter(zip(unit.tolist(), stratum.tolist(), strict=True))
    for (_, within), size in parts.items():
        sizes[within].append(size)
    p_values = []
    for unit_sizes, most, options in zip(sizes, hits.tolist(), offered.tolist(), strict=True):
        stake = (*[0] * (options - 1), 1)
        # Any of the positions might have been the best.
        p_values.append(min(options * upper_tail(((stake,) * n for n in unit_sizes), most), 1))
    return combined(p_values, independent=len(parts) == unit.max() + 1)


def _by_wording(name: str, script: str, units: _Units, favour: _Favour) -> _Scored:
    """Try a rule that never sees a key, and so has nothing to hold out."""
    scores: list[float] = []
    stakes: list[Stakes] = []
    points = 0
    for unit in units:
        unit_stakes = []
        for item in unit:
            favoured = favour(item.scripts[script])
            highest = max(favoured)
            tied = favoured.count(highest)
            is_hit, stake = favoured[item.key] == highest, round(_POINTS / tied)
            scores.append(is_hit / tied)
            points += is_hit * stake
            unit_stakes.append((0,) * (len(favoured) - tied) + (stake,) * tied)
        stakes.append(tuple(sorted(unit_stakes)))
    return _Scored(name=name, script=script, scores=scores, p=upper_tail(stakes, points))


def _lengths(wording: Wording) -> list[int]:
    return [len(option) for option in wording.options]


def _rarity(units: _Units, script: str) -> _Favour:
    """Favour the options that the fewest units offer. An item's own adds one to each alike."""
    offering = Counter(
        option
        for unit in units
        for option in {each.casefold() for item in unit for each in item.scripts[script].options}
    )
    return lambda wording: [-offering[option.casefold()] for option in wording.options]


def _overlaps(wording: Wording) -> list[float]:
    """The share of each option's words that stand in the question or its passage."""
    asked = _words(wording.asked)
    return [len(own & asked) / max(len(own), 1) for own in map(_words, wording.options)]


@lru_cache(_CACHED)
def _words(text: str) -> frozenset[str]:
    return frozenset(words(text))
