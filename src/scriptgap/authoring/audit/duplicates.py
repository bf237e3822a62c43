"""Items that repeat one another, and so count as more evidence than they are."""

import unicodedata
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence

from scriptgap.benchmarks.items import Benchmark, Fault, Item, warning
from scriptgap.files.rows import quoted

_ADVICE = "Remove the repeats, or give them one group."


def duplicates(benchmark: Benchmark, digests: Mapping[str, str]) -> Iterator[Fault]:
    """`digests` are those of the pictures that could be read, by item id."""
    units = {item.id: name for name, unit in benchmark.units.items() for item in unit}
    reported: set[frozenset[str]] = set()

    def is_news(items: Sequence[Item], *, across_units: bool = True) -> bool:
        ids = frozenset(item.id for item in items)
        distinct = {units[each] for each in ids} if across_units else ids
        if len(distinct) < 2 or ids in reported:
            return False
        reported.add(ids)
        return True

    def picture(item: Item) -> Hashable:
        return digests.get(item.id, item.image_path)

    for script in benchmark.scripts:
        for items, same in _repeats(benchmark.items, script, picture):
            is_copy = same == "picture"
            if is_news(items, across_units=not is_copy):
                question = quoted(items[0].scripts[script].question)
                ids = [item.id for item in items]
                if is_copy:
                    message = f"The same item stands {len(ids)} times: {question}."
                    yield warning("duplicate_item", ids, message)
                else:
                    message = f"The same question has the same answer: {question}. {_ADVICE}"
                    yield warning("duplicate_question", ids, message)
    reported.clear()
    for items in _alike((item for item in benchmark.items if item.image_path), picture):
        if is_news(items):
            message = f"Items of different groups have the same picture. {_ADVICE}"
            yield warning("duplicate_picture", (item.id for item in items), message)


def _repeats(
    items: Sequence[Item], script: str, picture: Callable[[Item], Hashable]
) -> Iterator[tuple[list[Item], str]]:
    """Items that ask and answer alike in a script, with the most else that they share."""

    def answer(item: Item) -> str:
        return _plain(item.scripts[script].answer)

    def choice(item: Item) -> Hashable:
        return answer(item), frozenset(map(_plain, item.scripts[script].options))

    worded = (item for item in items if script in item.scripts)
    for asked in _alike(worded, lambda item: _plain(item.scripts[script].asked)):
        for offered in _alike(asked, choice):
            yield from ((copies, "picture") for copies in _alike(offered, picture))
        # A question with several answers is a template, which the picture completes.
        if len(set(map(answer, asked))) == 1:
            yield asked, "question"
        else:
            ungrouped = (item for item in asked if item.group is None)
            yield from ((offered, "options") for offered in _alike(ungrouped, choice))


def _alike(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    sets: dict[Hashable, list[Item]] = {}
    for item in items:
        sets.setdefault(key(item), []).append(item)
    return [alike for alike in sets.values() if len(alike) > 1]


def _plain(text: str) -> str:
    return "".join(unicodedata.normalize("NFC", text).casefold().split())
