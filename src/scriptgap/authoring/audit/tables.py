"""A language's transliteration tables, and the misspellings that they show."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from itertools import permutations
from pathlib import Path

import regex

from scriptgap.benchmarks.answers import in_nfc
from scriptgap.benchmarks.items import Benchmark, Fault, warning
from scriptgap.files.rows import quoted
from scriptgap.languages.registry import find_script, has_folder, load_language
from scriptgap.languages.transliterate.directions import find_direction
from scriptgap.languages.transliterate.tables import Converter

_WORD = regex.compile(r"[\p{L}\p{M}]+")

# By the benchmark's names for the script that a table reads and the one that it writes.
Tables = Mapping[tuple[str, str], Converter]


def read_tables(benchmark: Benchmark, language: str | Path | None) -> Tables:
    if language is None or not has_folder(language):
        return {}
    spoken = load_language(language)
    known = {name: find_script(spoken.scripts, name, spoken) for name in benchmark.scripts}
    directions = {
        (source, target): find_direction(source, target, language)
        for source, target in permutations(benchmark.scripts, 2)
        if known[source] and known[target] and known[source] != known[target]
    }
    # A guess is no standard to hold a wording to.
    sound = {pair: way for pair, way in directions.items() if way.steps and not way.needs_guessing}
    return {pair: way.converter() for pair, way in sound.items()}


def split_letters(benchmark: Benchmark, tables: Tables) -> Iterator[Fault]:
    """Words that spell one letter as two, as конј does for коњ.

    Both spellings convert to the same word, so only converting back tells them apart.
    """
    for (name, other), there in tables.items():
        if not there.exact or (other, name) not in tables:
            continue
        respelt = _there_and_back(there, tables[other, name])
        for item in benchmark.items:
            if (text := item.scripts.get(name)) is None:
                continue
            words = dict.fromkeys(_WORD.findall(in_nfc(" ".join((text.asked, *text.options)))))
            if split := [word for word in words if len(respelt(word)) < len(word)]:
                shown = ", ".join(f"{quoted(word)} for {quoted(respelt(word))}" for word in split)
                message = f"The {name} wording spells one letter as two, as {other} does: {shown}."
                yield warning("split_letter", [item.id], message)


def _there_and_back(there: Converter, back: Converter) -> Callable[[str], str]:
    def respelt(word: str) -> str:
        converted = there.convert(word)
        # A word that is not in the script, such as a quoted name, is no misspelling.
        return word if converted == word else back.convert(converted)

    return cache(respelt)
