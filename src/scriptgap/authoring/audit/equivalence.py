"""Whether an item's wordings are the same words, in the same order."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product

from scriptgap.authoring.audit.tables import Tables
from scriptgap.benchmarks.items import Benchmark, Fault, Item, Wording, warning
from scriptgap.files.rows import quoted
from scriptgap.languages.likeness import Likeness, compare, compare_converted, has_tables
from scriptgap.languages.transliterate.tables import Converter

# An option has moved if it is this much closer to the one in another place.
_CLOSER = 0.2
# With fewer different words than this, a text is not called a translation.
_FEWEST_TRANSLATED = 3
_SHOWN = 3
# A table foretells a script's spellings if it misses at most this share of words in so many items.
_MISSED = 0.1
_SAMPLE = 200

_Comparer = Callable[[str, str], Likeness]


def equivalence(benchmark: Benchmark, tables: Tables) -> Iterator[Fault]:
    language = benchmark.language
    # Compare with the script that shows most of a word's sound. Arabic letters omit
    # vowels, and Latin ones may follow English spelling.
    scripts = sorted(
        benchmark.scripts,
        key=lambda name: (
            language.scripts[name].direction == "rtl",
            language.scripts[name].tag.endswith("-Latn"),
        ),
    )
    for pair in product(scripts[:1], scripts[1:]):
        items = [item for item in benchmark.items if set(pair) <= item.scripts.keys()]
        known = all(has_tables(language.scripts[name]) for name in pair)
        comparer: _Comparer = partial(compare, language=language)
        if not known and (way := next((w for w in (pair, pair[::-1]) if w in tables), None)):
            pair, known, comparer = way, True, _by_table(tables[way], items, way)
        findings = [each for item in items for each in _findings(item, pair, comparer)]
        differing = {each for finding in findings for each in finding.items}
        if known or len(differing) <= len(items) / 2:
            yield from findings
        else:
            message = (
                f"The {' and '.join(pair)} wordings could not be compared: there are no "
                f"tables for these scripts of this language, and by general rules "
                f"{len(differing)} of {len(items)} items differ. Have speakers review them."
            )
            yield warning("equivalence_unchecked", [], message)


def _by_table(converter: Converter, items: Sequence[Item], pair: tuple[str, str]) -> _Comparer:
    """Compare through a user's table: by sound, unless it foretells the benchmark's spellings."""
    strictly = partial(compare_converted, convert=converter.convert, exact=True)
    texts = (
        [" ".join((item.scripts[name].asked, *item.scripts[name].options)) for name in pair]
        for item in items[:_SAMPLE]
    )
    tried = [strictly(*both) for both in texts]
    missed, total = sum(each.different for each in tried), sum(each.words for each in tried)
    return partial(strictly, exact=converter.exact or missed <= max(1, _MISSED * total))


def _findings(item: Item, pair: tuple[str, str], comparer: _Comparer) -> Iterator[Fault]:
    one, other = (item.scripts[name] for name in pair)
    scripts = " and ".join(pair)
    question = comparer(one.asked, other.asked)
    options: list[Likeness] = []
    # Lists of unequal length are an error of their own, and cannot be paired off.
    if len(one.options) == len(other.options):
        options, moved = _paired_options(one, other, comparer)
        if moved:
            places = ", ".join(str(index + 1) for index in moved)
            message = f"Options {places} are in another order in {scripts}."
            yield warning("options_out_of_order", [item.id], message)
    if differences := [each for part in (question, *options) for each in part.differences]:
        shown = "; ".join(
            " against ".join(quoted(" ".join(side)) if side else "nothing" for side in difference)
            for difference in differences[:_SHOWN]
        )
        if _is_translation([question]) or _is_translation(options):
            message = f"Most words differ in {scripts}, as in a translation: {shown}."
            yield warning("translation", [item.id], message)
        else:
            yield warning("different_word", [item.id], f"Words differ in {scripts}: {shown}.")


def _paired_options(
    one: Wording, other: Wording, comparer: _Comparer
) -> tuple[list[Likeness], list[int]]:
    """Each option against its counterpart, and the places of those that have moved."""

    def against(place: int, other_place: int) -> Likeness:
        return comparer(one.options[place], other.options[other_place])

    paired = [against(place, place) for place in range(len(one.options))]
    doubtful = [place for place, each in enumerate(paired) if each.distance > _CLOSER]
    # Pair off the closest first. An option stays in its place unless another is clearly closer.
    candidates = sorted(
        (comparison.distance + _CLOSER * (place != other_place), place, other_place)
        for place, other_place in product(doubtful, repeat=2)
        if not (comparison := against(place, other_place)).differences
    )
    partners: dict[int, int] = {}
    for _, place, other_place in candidates:
        if place not in partners and other_place not in partners.values():
            partners[place] = other_place
    moved = sorted(place for place, partner in partners.items() if place != partner)
    # One option alone cannot have moved: it only resembles a word that replaced another.
    if len(moved) < 2:
        return paired, []
    spare = iter(sorted(set(doubtful) - set(partners.values())))
    for place in doubtful:
        paired[place] = against(place, partners[place] if place in partners else next(spare))
    return paired, moved


def _is_translation(parts: Sequence[Likeness]) -> bool:
    different = sum(part.different for part in parts)
    return different >= _FEWEST_TRANSLATED and different > sum(part.words for part in parts) / 2
