"""The subsets of the items on which the gap is measured again. No reply has a say in them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scriptgap.benchmarks.answers import in_nfc
from scriptgap.benchmarks.items import Item


@dataclass(frozen=True, kw_only=True)
class Subset:
    # What tables call it.
    label: str
    # The words that follow "the 51 items" in a sentence.
    whose: str
    leaves_out: Callable[[Item], bool]


def _has_one_key(item: Item) -> bool:
    """An item that is known by its scores alone has no options, and at most a letter for a key."""
    keys = {in_nfc(wording.answer).casefold() for wording in item.scripts.values()}
    return len(keys) == 1 and item.option_count > 0


# By the name that is the `condition` of their metrics.
SUBSETS: Mapping[str, Subset] = {
    "key_differs": Subset(
        label="Key differs",
        whose="whose right option differs by script",
        leaves_out=_has_one_key,
    ),
    "no_homograph": Subset(
        label="No homograph",
        whose="whose right option is no homograph",
        leaves_out=lambda item: bool(item.homograph),
    ),
}


def subset_members(items: Sequence[Item]) -> dict[str, NDArray[np.bool_]]:
    """Which items are in each subset, for the subsets that leave out any."""
    members = {}
    for name, subset in SUBSETS.items():
        # A sign favours the script that it is drawn in, so its variants stay or go together.
        if signs := {item.sign for item in items if subset.leaves_out(item)}:
            members[name] = np.array([item.sign not in signs for item in items])
    return members
