"""Our own measure of how far one item's reasoning differs between two scripts.

Texts are compared in a script-neutral form. Their likeness is then placed on a scale from that
of truly parallel text (divergence 0) to that of reasoning about another item (divergence 1).
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations, count
from math import isnan
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scriptgap.benchmarks.items import Benchmark
from scriptgap.experiments.steps import STEPS, Chain
from scriptgap.languages.memo import WordMemo
from scriptgap.languages.neutral import neutral_form, reading_of
from scriptgap.languages.records import Language

# Paths part at the first step that is nearer to unrelated than to parallel.
PARTING = 0.5
# A scale narrower than this would turn noise into divergence.
NARROWEST_SCALE = 0.15
# Enough items to fix the two ends of the scale.
CALIBRATION_ITEMS = 200

# A sparse array with a row for each text, and a column for each three-letter fragment of a word.
Fragments = Any
_columns: defaultdict[str, int] = defaultdict(count().__next__)
# By the way a language is read, which is all that its neutral form depends on.
_known_words: dict[str | None, WordMemo[bytes]] = {}


@dataclass(frozen=True, slots=True)
class Paths:
    """One item's reasoning in two scripts. A step is None unless both replies have it.

    Noise can put a single item a little outside 0 to 1; only means are held within.
    """

    id: str
    script: str
    versus: str
    steps: tuple[float | None, ...]
    divergence: float

    @property
    def parts_at(self) -> int | None:
        """The step, from 1, at which the paths part."""
        return next((n for n, step in enumerate(self.steps, 1) if (step or 0) > PARTING), None)


def _word_columns(language: Language, written: str) -> bytes:
    padded = [f" {word} " for word in neutral_form(written, language).split()]
    columns = [_columns[word[at : at + 3]] for word in padded for at in range(len(word) - 2)]
    return array("i", columns).tobytes()


def _fragments(texts: Iterable[str], language: Language) -> Fragments:
    from scipy.sparse import csr_array

    if (reading := reading_of(language)) not in _known_words:
        _known_words[reading] = WordMemo(partial(_word_columns, language))
    rows = [b"".join(map(_known_words[reading].__getitem__, text.split())) for text in texts]
    columns = np.frombuffer(bytearray().join(rows), np.int32)
    ends = np.cumsum([0, *map(len, rows)]) // columns.itemsize
    shape = len(rows), np.iinfo(np.int32).max
    found = csr_array((np.ones(len(columns), np.bool_), columns, ends), shape=shape)
    found.sum_duplicates()
    return found


def _likeness(one: Fragments, other: Fragments) -> NDArray[np.float64]:
    """Dice's coefficient for each pair of rows, or NaN where either text has no words."""
    first, second, shared = (np.diff(each.indptr) for each in (one, other, one * other))
    return np.asarray(2 * shared / np.where(np.minimum(first, second), first + second, np.nan))


def _strangers(benchmark: Benchmark, ids: Iterable[str]) -> list[tuple[str, str]]:
    """Pairs of items from different units."""
    wanted = set(ids)
    units = benchmark.units.values()
    firsts = sorted(filter(None, ([i.id for i in unit if i.id in wanted] for unit in units)))
    if len(firsts) < 2:
        return []
    following = zip(firsts, [*firsts[1:], firsts[0]], strict=True)
    pairs = [pair for one, other in following for pair in zip(one, other, strict=False)]
    return pairs[:: len(pairs) // CALIBRATION_ITEMS + 1]


def _own_texts(benchmark: Benchmark, script: str) -> list[Fragments]:
    """Text that is parallel in every script: some items, then any instructions for reasoning."""
    items = benchmark.items[:: len(benchmark.items) // CALIBRATION_ITEMS + 1]
    wordings = [item.scripts[script] for item in items]
    sources: list[Sequence[str]] = [[" ".join((w.question, *w.options)) for w in wordings]]
    if reasoning := benchmark.language.scripts[script].reasoning:
        sources.append(reasoning.steps)
    return [_fragments(texts, benchmark.language) for texts in sources]


def _text_scale(one: list[Fragments], other: list[Fragments]) -> tuple[float, float]:
    """The likeness of parallel and of unrelated text, from two scripts' `_own_texts`."""
    parallel, unrelated = [], []
    for first, second in zip(one, other, strict=False):
        shifted = np.roll(np.arange(first.shape[0]), -(first.shape[0] // 2))
        parallel.append(fmean(np.nan_to_num(_likeness(first, second))))
        unrelated.append(fmean(np.nan_to_num(_likeness(first, second[shifted]))))
    return fmean(parallel), min(unrelated)


def compare_reasoning(
    benchmark: Benchmark, chains: Mapping[str, Sequence[Chain]]
) -> Iterator[Paths]:
    """Compare each pair of scripts. Each item's id gives its chains, in the scripts' order."""
    if not chains:
        return
    by_script = dict(zip(benchmark.scripts, zip(*chains.values(), strict=True), strict=True))
    row_of = {id: row for row, id in enumerate(chains)}
    strangers = [[row_of[id] for id in pair] for pair in _strangers(benchmark, chains)]
    ours, theirs = np.array(strangers, dtype=np.int64).reshape(-1, 2).T
    texts = {script: _own_texts(benchmark, script) for script in benchmark.scripts}
    scales = {(a, b): _text_scale(texts[a], texts[b]) for a, b in combinations(texts, 2)}

    @cache
    def placed(step: int | None) -> dict[tuple[str, str], list[float | None]]:
        """For each pair of scripts, every item's divergence in one step, or in the whole reply."""
        fragments = {
            script: _fragments(
                (each.text if step is None else each.steps[step] for each in own),
                benchmark.language,
            )
            for script, own in by_script.items()
        }
        found = {}
        for (script, versus), (parallel, unrelated) in scales.items():
            one, other = fragments[script], fragments[versus]
            # Two replies in one script lose nothing to spelling.
            replies = zip(by_script[script], by_script[versus], strict=True)
            tops = np.where([a.written_in == b.written_in for a, b in replies], 1.0, parallel)
            apart = _likeness(one[ours], other[theirs])
            found[script, versus] = _on_scale(_likeness(one, other), tops, apart, unrelated)
        return found

    for row, id in enumerate(chains):
        for pair in scales:
            steps = tuple([placed(step)[pair][row] for step in range(STEPS)])
            shared = [step for step in steps if step is not None]
            overall = fmean(shared) if shared else placed(None)[pair][row]
            if overall is not None:
                yield Paths(id=id, script=pair[0], versus=pair[1], steps=steps, divergence=overall)


def _on_scale(
    likeness: NDArray[np.float64],
    tops: NDArray[np.float64],
    of_strangers: NDArray[np.float64],
    of_unrelated_items: float,
) -> list[float | None]:
    """0 at each item's top, and 1 at the likeness of chains about different items."""
    known = of_strangers[~np.isnan(of_strangers)]
    widths = tops - (fmean(known) if len(known) else np.nan)
    # A model that says the same of every item gives no floor; then the items' own serves.
    widths = np.where(widths >= NARROWEST_SCALE, widths, tops - of_unrelated_items)
    places = (tops - likeness) / np.where(widths >= NARROWEST_SCALE, widths, np.nan)
    return [None if isnan(place) else place for place in places.tolist()]
