"""PuMVR: its splits, categories and groups, and its download from the authors' repository."""

import os
import re
import tomllib
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from urllib.parse import quote

from scriptgap.benchmarks.download import Check, download
from scriptgap.benchmarks.items import Benchmark, Fault, Item
from scriptgap.errors import InputError
from scriptgap.files.paths import cache_folder
from scriptgap.files.pictures import load_picture
from scriptgap.files.tables import read_table

NAME = "pumvr"
SPLITS = ("paper", "heldout", "all")
MIRROR_VARIABLE = "SCRIPTGAP_PUMVR_MIRROR"

_FACTS = tomllib.loads(Path(__file__).with_name("pumvr.toml").read_text(encoding="utf-8"))
SCRIPTS: tuple[str, ...] = tuple(_FACTS["scripts"])
_SPLIT_NAME = re.compile(rf"{NAME}(?::(heldout|all))?(?: \(\d+ of \d+ items\))?")
# A question that more items than this share is a stock phrase, and does not join them.
_STOCK_QUESTION = 30


@dataclass(frozen=True, slots=True)
class _Block:
    first: int
    last: int
    split: str
    category: str
    image_script: str | None = None
    family: int | None = None


@cache
def _blocks() -> dict[str, _Block]:
    blocks = [_Block(**block) for block in _FACTS["blocks"]]
    return {f"I_{n}": block for block in blocks for n in range(block.first, block.last + 1)}


def _ids(split: str) -> set[str]:
    return {item_id for item_id, block in _blocks().items() if split in ("all", block.split)}


def cached_file() -> Path:
    """The items' file, downloaded if it is not in the cache yet."""
    path: Path = _cache() / _FACTS["file"]
    if not path.is_file():
        _download([path], _check_items, progress=False)
    return path


def download_pictures(paths: Iterable[Path], *, progress: bool) -> None:
    """Fetch those of `paths` that are PuMVR's and not in the cache yet."""
    folder = _cache()
    missing = [path for path in paths if path.is_relative_to(folder) and not path.is_file()]
    if missing:
        _download(missing, load_picture, progress=progress)


def file_in_clone(folder: Path) -> Path | None:
    candidates = (folder / _FACTS["folder"] / _FACTS["file"], folder / _FACTS["file"])
    return next((path for path in candidates if path.is_file()), None)


def is_pumvr(ids: Collection[str], script_names: Iterable[str]) -> bool:
    return set(script_names) == set(SCRIPTS) and all(i in _blocks() for i in ids)


def is_clone(path: Path, benchmark: Benchmark) -> bool:
    """Whether a file is the authors' own, and not a user's benchmark that follows its layout."""
    ids = {item.id for item in benchmark.items}
    return (
        path.name == _FACTS["file"]
        and is_pumvr(ids, benchmark.scripts)
        and (path.absolute().parent.name == _FACTS["folder"] or ids == _ids("all"))
    )


def take_split(
    benchmark: Benchmark, faults: Sequence[Fault], split: str
) -> tuple[Benchmark, list[Fault]]:
    wanted = _ids(split)
    items = _annotate([item for item in benchmark.items if item.id in wanted])
    if not items:
        raise InputError(f"{benchmark.name}: none of its items is in PuMVR's {split} split.")
    name = NAME if split == "paper" else f"{NAME}:{split}"
    if len(items) < len(wanted):
        name = f"{name} ({len(items)} of {len(wanted)} items)"
    kept = [fault for fault in faults if not fault.items or wanted.intersection(fault.items)]
    return replace(benchmark, name=name, items=items), kept


def as_in_the_study(benchmark: Benchmark) -> Benchmark:
    """The paper's split without our groups: its Wilson intervals and McNemar tests know none."""
    if split_named(benchmark.name) != "paper":
        return benchmark
    return replace(benchmark, items=tuple(replace(item, group=None) for item in benchmark.items))


def split_named(name: str) -> str | None:
    """The split in a name that `take_split` gave. No other benchmark may have such a name."""
    match = _SPLIT_NAME.fullmatch(name)
    return match and (match[1] or "paper")


def split_of(ids: Collection[str]) -> str | None:
    """The split that has exactly these ids."""
    return next((split for split in SPLITS if _ids(split) == set(ids)), None)


def _annotate(items: Sequence[Item]) -> tuple[Item, ...]:
    """Add what the authors' file leaves out: categories, picture scripts and groups."""
    groups = _groups(items)
    return tuple(
        replace(
            item,
            category=item.category or _blocks()[item.id].category,
            image_script=item.image_script or _blocks()[item.id].image_script,
            group=item.group or groups.get(item.id),
        )
        for item in items
    )


def _groups(items: Sequence[Item]) -> dict[str, str]:
    """Join the items that ask one thing. To count them as independent would invent gaps."""
    members = {item.id: [item.id] for item in items}
    asking: dict[Hashable, list[str]] = {}
    for item in items:
        for fact in _asked(item):
            asking.setdefault(fact, []).append(item.id)
    for first, *others in asking.values():
        for other in others if len(others) < _STOCK_QUESTION else ():
            joined, own = members[first], members[other]
            if joined is not own:
                joined.extend(own)
                members.update(dict.fromkeys(own, joined))
    return {item_id: min(ids, key=_number) for item_id, ids in members.items() if len(ids) > 1}


def _asked(item: Item) -> Iterator[Hashable]:
    """Spelling drifts from item to item, so agreement in any one script is enough."""
    block = _blocks()[item.id]
    for script, wording in item.scripts.items():
        question, answer = (
            " ".join(t.casefold().split()) for t in (wording.question, wording.answer)
        )
        if block.family is not None:
            # A fact is reworded each time that it is asked, but its answer stays.
            yield script, (_number(item.id) - block.first) // block.family, answer
        if question:
            yield script, question, answer
            yield script, question, frozenset(wording.options)


def _number(item_id: str) -> int:
    return int(item_id.removeprefix("I_"))


def _cache() -> Path:
    return cache_folder() / NAME / str(_FACTS["commit"])[:12]


def _url(path: Path) -> str:
    upstream = f"https://raw.githubusercontent.com/{_FACTS['repository']}/{_FACTS['commit']}"
    base = (os.environ.get(MIRROR_VARIABLE) or upstream).rstrip("/")
    return f"{base}/{quote(_FACTS['folder'])}/{quote(path.relative_to(_cache()).as_posix())}"


def _check_items(path: Path) -> None:
    list(read_table(path, ["id", "scripts"]))


def _download(paths: Sequence[Path], check: Check, *, progress: bool) -> None:
    try:
        download(
            {path: _url(path) for path in paths}, check, "Downloading PuMVR" if progress else None
        )
    except InputError as error:
        raise InputError(
            f"PuMVR could not be downloaded. {error}\nRepeat the command to go on from here. Or "
            f"clone https://github.com/{_FACTS['repository']} and give its folder as the "
            f"benchmark, or name a mirror in {MIRROR_VARIABLE}."
        ) from error
