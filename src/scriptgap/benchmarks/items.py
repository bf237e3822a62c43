"""The item: one id, one picture, one right option, one wording per script."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from scriptgap.languages.records import Language, Script
from scriptgap.languages.registry import ENGLISH, with_bridge

# The name under which an item's English wording is asked. No script may take it.
CONTROL = "control"


@dataclass(frozen=True, slots=True)
class Wording:
    question: str
    options: tuple[str, ...]
    answer: str
    draft: bool = False
    # A passage that is shown ahead of the question.
    context: str = ""
    # The program that romanised it, where no table of the language's own spelling did.
    romaniser: str = ""

    @property
    def asked(self) -> str:
        """The question as a model sees it: after its passage, if it has one."""
        return f"{self.context}\n\n{self.question}" if self.context else self.question


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    scripts: Mapping[str, Wording]
    image_path: Path | None = None
    category: str | None = None
    group: str | None = None
    image_script: str | None = None
    image_text: str | None = None
    variant_of: str | None = None
    control: Wording | None = None
    # The word or fact that it tests. Items that share one are not independent, in any group.
    concept: str | None = None
    # In a run with repeated tries, each later try is a copy of its item, whose id this is.
    try_of: str | None = None
    # The scripts in which the right option's spelling is another common word too.
    homograph: tuple[str, ...] = ()

    @property
    def key(self) -> int:
        """The index of the right option, which is the same in every script; -1 with no options."""
        wording = next(iter(self.scripts.values()))
        return wording.options.index(wording.answer) if wording.options else -1

    @property
    def option_count(self) -> int:
        return len(next(iter(self.scripts.values())).options)

    @property
    def chance(self) -> float:
        """The accuracy of a guess, or NaN for an item that is known by its scores alone."""
        if not self.option_count:
            return math.nan
        # A result file of the study may give only the right one of its four options.
        return 1 / (self.option_count if self.option_count > 1 else 4)

    @property
    def sign(self) -> str:
        """The name that the item shares with its variants in other scripts, if it has any."""
        return self.id if self.variant_of is None else self.variant_of

    def wording(self, script: str) -> Wording:
        if script == CONTROL and self.control is not None:
            return self.control
        return self.scripts[script]


@dataclass(frozen=True)
class Benchmark:
    name: str
    language: Language
    scripts: tuple[str, ...]
    items: tuple[Item, ...]

    @cached_property
    def units(self) -> dict[str, list[Item]]:
        return by_unit(self.items)

    @cached_property
    def by_id(self) -> dict[str, Item]:
        return {item.id: item for item in self.items}

    def script(self, name: str) -> Script:
        """One of its scripts, the English control's, or its language's bridge."""
        if name == CONTROL:
            return ENGLISH
        return self.language.scripts.get(name) or with_bridge(self.language).scripts[name]


@dataclass(frozen=True, slots=True)
class Fault:
    """Something wrong with a benchmark. Readers collect these, so that an audit can go on."""

    check: str
    items: tuple[str, ...]
    message: str
    severity: Literal["error", "warning"] = "error"


def warning(check: str, ids: Iterable[str], message: str) -> Fault:
    return Fault(check=check, items=tuple(dict.fromkeys(ids)), message=message, severity="warning")


def by_unit(items: Sequence[Item]) -> dict[str, list[Item]]:
    """Split items into the units that are shuffled, sampled and resampled as one.

    A unit is a group, joined with the groups that hold the same signs in other scripts: a
    sign favours the script it is drawn in, and only all its variants together are fair.
    A unit's name does not depend on which other units are present.
    """
    parent: dict[str, str] = {}

    def root(name: str) -> str:
        while parent.setdefault(name, name) != name:
            parent[name] = parent[parent[name]]
            name = parent[name]
        return name

    for item in items:
        links = [f"item:{item.id}"]
        if item.group is not None:
            links.append(f"group:{item.group}")
        if item.variant_of is not None:
            # This may be a sign's name, or the id of the item that shows it first.
            links.append(f"item:{item.variant_of}")
        if item.try_of is not None:
            links.append(f"item:{item.try_of}")
        first, *others = sorted({root(link) for link in links})
        parent.update(dict.fromkeys(others, first))

    units: dict[str, list[Item]] = {}
    for item in items:
        units.setdefault(root(f"item:{item.id}"), []).append(item)
    return units
