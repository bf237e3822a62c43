"""Columns that are not read, where leaving them out changes the question."""

import glob
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PureWindowsPath
from typing import NamedTuple

from scriptgap.benchmarks.items import Fault, warning
from scriptgap.benchmarks.picture_paths import Unpacked
from scriptgap.errors import InputError
from scriptgap.files.rows import Row, is_blank, quoted, quotes

_PICTURE_FILE = re.compile(r"\.(?:png|jpe?g|webp|gif|tiff?|bmp|avif)\s*\Z", re.I)
_PICTURE = "(?:image|img|picture|pic|photo|figure|diagram)s?"
# "images", "image_path_2", "picture_b". A heading such as "image_id" may only describe the first.
_PICTURE_HEADING = re.compile(
    rf"(?:.*_)?{_PICTURE}(?:_?(?:path|file)s?)?|(?:.*_)?{_PICTURE}(?:_.*)?(?:\d|_[a-z])(?:_.*)?"
)
# These tell where the item's one picture came from.
_ORIGIN_HEADING = re.compile("source|origin|credit|licen[cs]e|thumb|url|link")
_QUESTION_HEADING = re.compile(
    r"(?:.*_)?(?:passage|context|paragraph|premise|story|hint|instruction|prompt)s?(?:[_\d].*)?"
    r"|(?:question|stem)_?(?:\d+|text)"
)


class UnreadCell(NamedTuple):
    # Its column's name without any script's, so that one item's cells can be compared.
    name: str
    heading: str
    value: object


class UnreadColumns:
    """Refuses a second picture, and warns of other cells that seem to belong to the question."""

    def __init__(self) -> None:
        self._headings: dict[str, dict[str, None]] = defaultdict(dict)
        # For each column that is worth a warning, the items that make it so.
        self._items: dict[str, dict[str, None]] = defaultdict(dict)
        self._first_texts: dict[tuple[str, str], int] = {}
        self._file = ""

    def add(self, row: Row, item_id: str, picture: str, cells: Iterable[UnreadCell]) -> None:
        self._file = row.file
        for name, heading, value in cells:
            if is_blank([value]) or (pictures_in(value) and _ORIGIN_HEADING.search(name)):
                continue
            self._headings[name][heading] = None
            others = [each for each in pictures_in(value) if not _is_same(each, picture, name)]
            embedded = not all(isinstance(each, str) for each in others)
            if picture and others and (embedded or _PICTURE_HEADING.fullmatch(name)):
                raise InputError(
                    f"{row.place}: {quoted(heading)} holds a second picture, but an item shows "
                    "only one. Join its pictures into one, or delete the column."
                )
            text = hash(str(value).strip())
            differs = self._first_texts.setdefault((item_id, name), text) != text
            if others or _QUESTION_HEADING.fullmatch(name) or (differs and _has_words(value)):
                self._items[name][item_id] = None

    def warnings(self) -> Iterator[Fault]:
        for name, ids in self._items.items():
            message = (
                f"{self._file}: what stands under {quotes(self._headings[name])} is not shown to "
                f"the model (items {quotes(ids, 3)}). If it matters, put it in the question."
            )
            yield warning("unread_column", ids, message)


def pictures_in(cell: object) -> list[object]:
    """The embedded pictures in a cell, and the names of picture files."""
    return [
        each
        for each in (cell if isinstance(cell, list) else [cell])
        if isinstance(each, bytes)
        or (isinstance(each, dict) and "bytes" in each)
        or (isinstance(each, str) and "." in each and _PICTURE_FILE.search(each))
    ]


def _is_same(other: object, picture: str, column: str) -> bool:
    """Whether a cell only repeats the name of the item's one picture."""
    if not isinstance(other, str):
        return False
    if isinstance(picture, Unpacked):
        # An embedded picture has no name to compare, so only a numbered column tells.
        return not any(map(str.isdigit, column))
    return PureWindowsPath(picture).match(glob.escape(other.strip()))


def _has_words(cell: object) -> bool:
    """A row's number differs by script too."""
    return isinstance(cell, str | list | dict) and any(map(str.isalpha, str(cell)))
