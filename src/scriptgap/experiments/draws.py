"""What a plan drew by lot: option orders and examples. A later plan may keep them."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from scriptgap.benchmarks.items import Item
from scriptgap.experiments.records import Settings

Order = tuple[int, ...]


class Examples(NamedTuple):
    # Each example's id, with the order of its options.
    shown: tuple[tuple[str, Order], ...]
    # The script, by its index, with which a mix of scripts begins.
    turn: int


@dataclass(frozen=True, kw_only=True)
class Draws:
    """All by item id."""

    orders: dict[str, Order] = field(default_factory=dict)
    # Then by the cell that they were drawn for, or by "" if they serve all of the item's cells.
    examples: dict[str, dict[str, Examples]] = field(default_factory=dict)
    # By these an item is known again under another id.
    marks: dict[str, str] = field(default_factory=dict)

    def of(self, items: Iterable[Item]) -> "Draws":
        """These draws, with the marks of the items that they name."""
        cells = (each for cells in self.examples.values() for each in cells.values())
        named = {*self.orders, *self.examples, *(id for each in cells for id, _ in each.shown)}
        marked = marks(item for item in items if item.id in named)
        return Draws(orders=self.orders, examples=self.examples, marks=marked)

    def carried_to(self, items: Sequence[Item], settings: Settings) -> "Draws":
        """Those that can still be shown, under the ids that their items have now."""
        now = current_ids(self.marks, items)
        indices = {item.id: list(range(item.option_count)) for item in items}

        def fits(id: str, order: Order) -> bool:
            return id in now and sorted(order) == indices[now[id]]

        examples = {
            now[id]: {
                cell: each._replace(shown=tuple((now[other], order) for other, order in each.shown))
                for cell, each in cells.items()
                if len(each.shown) == settings.shots and all(fits(*one) for one in each.shown)
            }
            for id, cells in self.examples.items()
            if id in now
        }
        orders = {now[id]: order for id, order in self.orders.items() if fits(id, order)}
        return Draws(orders=orders, examples=examples)

    def agree_with(self, other: "Draws") -> bool:
        """Whether the two are the same wherever both have drawn."""
        same_orders = all(other.orders.get(id, each) == each for id, each in self.orders.items())
        return same_orders and all(
            other.examples.get(id, {}).get(cell, each) == each
            for id, cells in self.examples.items()
            for cell, each in cells.items()
        )


def marks(items: Iterable[Item]) -> dict[str, str]:
    """A short hash of each item's wordings, by id."""

    def mark(item: Item) -> str:
        texts = sorted((w.question, w.options, w.answer) for w in item.scripts.values())
        return hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:16]

    return {item.id: mark(item) for item in items}


def current_ids(earlier: Mapping[str, str], items: Sequence[Item]) -> dict[str, str]:
    """The id that each earlier item has now: found by its wordings, or else by its id."""
    present = marks(items)
    now = {id: id for id, mark in earlier.items() if present.get(id) == mark}
    # Items that differ only in their pictures are paired in the order of the file.
    free: dict[str, list[str]] = defaultdict(list)
    for id in reversed(present):
        if id not in now:
            free[present[id]].append(id)
    now |= {id: free[mark].pop() for id, mark in earlier.items() if id not in now and free[mark]}
    unclaimed = present.keys() - now.values()
    return now | {id: id for id in earlier if id not in now and id in unclaimed}
