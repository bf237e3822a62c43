"""What is doubtful about a benchmark's wordings, and so about any gap measured on them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from statistics import median

import regex

from scriptgap.benchmarks.items import Benchmark, Item
from scriptgap.files.rows import first_few, quoted
from scriptgap.languages.lookalikes import first_slip

NOT_WHAT_PEOPLE_WRITE = "A machine's romanisation is not what people write"

# The generated kinds in which the picture alone tells the right option from the others.
_PICTURE_DECIDES = ("vocabulary", "naming", "photo", "colour", "counting", "culture", "sign")

# Chinese has no spaces, so each of its characters counts as a word.
_WORD = regex.compile(r"\p{Han}|\p{L}[^\s\p{Han}]*")
_FLORES_TAG = re.compile(r"([a-z]{3})[-_][A-Z][a-z]{3}")
_SAMPLE, _FEWEST_TEXTS, _LONG_TEXT = 500, 20, 15
# How far the ratio of two texts' words may stray from the usual one. See docs/importing.md.
_TRANSLATED = 0.05


def benchmark_doubts(
    benchmark: Benchmark, pictures: Mapping[str, str], caption: str | None
) -> Iterator[str]:
    """The warnings that a run on it must carry. `caption` is a dual encoder's template."""
    yield from draft_warnings(benchmark.items)
    yield from slip_warnings(benchmark.items)
    yield from shared_picture_warnings(benchmark, pictures)
    yield from translation_warnings(benchmark)
    if caption and "{question}" not in caption:
        yield from unseen_question_warnings(benchmark.items)


def unseen_question_warnings(items: Iterable[Item]) -> Iterator[str]:
    """For a dual encoder that was shown the options alone."""
    needing = Counter(item.category for item in items if _needs_question(item))
    if needing:
        kinds = sorted(filter(None, needing))
        named = f" ({first_few(kinds, 5)})" if kinds else ""
        yield (
            f"The question was not shown, and {needing.total():,} of the items may need it{named}: "
            "guesses on them shrink any gap. Leave them out, or put {question} in --caption."
        )


def _needs_question(item: Item) -> bool:
    has_context = any(wording.context for wording in item.scripts.values())
    return has_context or not (_is_generated(item) and item.category in _PICTURE_DECIDES)


def _is_generated(item: Item) -> bool:
    """As its group's name tells. A user's own category may have any name."""
    return bool(re.match(rf"{re.escape(item.category or '')}-\d{{3}}", item.group or ""))


def shared_picture_warnings(benchmark: Benchmark, pictures: Mapping[str, str]) -> Iterator[str]:
    """`pictures` has the hash of each item's picture."""
    units_with: dict[str | None, set[str]] = defaultdict(set)
    for name, unit in benchmark.units.items():
        for item in unit:
            units_with[pictures.get(item.id)].add(name)
    if sharing := sum(len(units_with[picture]) > 1 for picture in pictures.values()):
        yield (
            f"{sharing:,} items share a picture with others, but no `group`. The tests take them "
            "for independent, so luck with a few pictures can pass for a gap. Give the items of "
            "each picture one group."
        )


def conceptless_notes(items: Sequence[Item]) -> Iterator[str]:
    if all(_is_generated(item) and not item.concept for item in items):
        yield (
            "This generated benchmark names no `concept`, so items that test the same word count "
            "as independent, and luck with words can pass for a gap. Generate it again."
        )


def translation_warnings(benchmark: Benchmark) -> Iterator[str]:
    """For scripts that seem to hold separate translations, and not one text written twice."""
    lengths = {
        script: [len(_WORD.findall(i.scripts[script].asked)) for i in benchmark.items[:_SAMPLE]]
        for script in benchmark.scripts
    }
    for one, other in combinations(benchmark.scripts, 2):
        both = zip(lengths[one], lengths[other], strict=True)
        ratios = [first / second for first, second in both if min(first, second) >= _LONG_TEXT]
        if len(ratios) >= _FEWEST_TEXTS:
            # A script may space its words differently, but then it does so in every text.
            usual = median(ratios)
            translated = median(abs(ratio / usual - 1) for ratio in ratios) > _TRANSLATED
            sign = "their texts differ in length, item by item"
        else:
            codes = {found[1] for name in (one, other) if (found := _FLORES_TAG.fullmatch(name))}
            translated, sign = len(codes) > 1, "their tags name two languages"
        if translated:
            yield (
                f"{one} and {other} seem to be translations, not transliterations ({sign}): "
                "a gap between them is the wording's as well as the script's."
            )


def romanised_warnings(items: Iterable[Item]) -> Iterator[str]:
    marks = [
        (name, text.romaniser)
        for item in items
        for name, text in item.scripts.items()
        if text.romaniser
    ]
    if marks:
        programs = first_few(sorted({program for _, program in marks}), 3)
        yield (
            f"Some wordings were romanised by {programs} "
            f"({_counts(Counter(name for name, _ in marks))}). {NOT_WHAT_PEOPLE_WRITE}, so a gap "
            "on them does not show how a model reads real romanised text."
        )


def draft_warnings(items: Sequence[Item]) -> Iterator[str]:
    yield from romanised_warnings(items)
    drafts = Counter(name for item in items for name, text in item.scripts.items() if text.draft)
    if drafts:
        yield (
            f"Some wordings are rejected or unreviewed drafts ({_counts(drafts)}): "
            "their mistakes would pass for a gap."
        )


def slip_warnings(items: Iterable[Item]) -> Iterator[str]:
    slips = [
        (name, item.id, word)
        for item in items
        for name, text in item.scripts.items()
        if (word := first_slip(" ".join((text.asked, *text.options))))
    ]
    if slips:
        _, id, word = slips[0]
        yield (
            "Some wordings mix Latin and Cyrillic letters within a word "
            f"({_counts(Counter(name for name, _, _ in slips))}), such as {quoted(word)} in item "
            f"{quoted(id)}: such slips would pass for a gap. `scriptgap audit` lists them."
        )


def _counts(by_script: Counter[str]) -> str:
    return ", ".join(f"{count:,} in {script}" for script, count in by_script.items())
