"""The three layouts of a benchmark: native, a row per item and script, and a row per item."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from scriptgap.benchmarks.entries import RawItem, Written, item_fault
from scriptgap.benchmarks.items import CONTROL, Fault
from scriptgap.benchmarks.option_lists import split_options
from scriptgap.benchmarks.picture_paths import unpack_picture
from scriptgap.benchmarks.unread import UnreadCell, UnreadColumns, pictures_in
from scriptgap.errors import InputError
from scriptgap.files import limits
from scriptgap.files.rows import (
    CellError,
    Row,
    Unreadable,
    as_text,
    column_name,
    label,
    names_in,
    quoted,
    quotes,
    yes_or_no,
)
from scriptgap.languages.registry import canonical_script_name

_NAME_KEYS = ("language", "category", "group", "concept", "image_script", "variant_of")
_OPTION_COLUMN = re.compile(r"(?:option|choice)(?:_?(\d{1,6})|_([a-z])|([a-r]))")
_SCRIPT_HEADING = re.compile(r"[\W_]*(?:scripts?[\W_]*)?(.+?)[\s_.:-]*question[\W_]*", re.I | re.S)
# These may hold a file's name as text. A heading for pictures may be in any language.
_TEXT_HEADING = re.compile(
    r"id|group|concept|variant_of|(?:.*_)?(?:context|question|answer|(?:option|choice)_?(?:\d+|[a-z]))"
)
_ITEM_KEYS = {
    "id",
    "script",
    "scripts",
    CONTROL,
    "image_path",
    "image_text",
    "homograph",
    *_NAME_KEYS,
}


@dataclass(frozen=True, slots=True)
class _Columns:
    """Where the parts of one wording stand in a row."""

    # What comes before "question", "answer" and the like in their headings.
    prefix: str
    option_list: str | None
    options: tuple[str, ...]
    numbered_from: int | None

    @property
    def read(self) -> tuple[str | None, ...]:
        names = ("context", "question", "answer", "draft", "romaniser")
        return (*(self.prefix + name for name in names), self.option_list, *self.options)


def read_entries(rows: Iterable[Row], *, with_pictures: bool) -> tuple[list[RawItem], list[Fault]]:
    reader = _ItemReader(with_pictures)
    for row in rows:
        reader.add(row)
    return list(reader.entries.values()), [*reader.faults, *reader.unread.warnings()]


class _ItemReader:
    def __init__(self, with_pictures: bool) -> None:
        self.entries: dict[str, RawItem] = {}
        self.faults: list[Fault] = []
        self.unread = UnreadColumns()
        self._with_pictures = with_pictures
        self._doubled: set[str] = set()
        # The benchmark's name for each spelling of a script, and for each folded spelling.
        self._spellings: dict[str, str] = {}
        self._scripts: dict[str, str] = {}

    def add(self, row: Row) -> None:
        if len(self.faults) > limits.ITEMS:
            raise InputError(f"Too many faults to go on. The first: {self.faults[0].message}")
        item_id = self._id(row)
        if item_id is None:
            return
        one_script = "script" in row.headings and "question" in row.headings
        entry = self.entries.get(item_id)
        if entry is None:
            if len(self.entries) == limits.ITEMS:
                raise limits.past_limit(row.file, "the benchmark has too many items", limits.ITEMS)
            entry = self.entries[item_id] = RawItem(id=item_id, place=row.place)
        elif not one_script:
            self._doubled_id(entry, row)
            return
        try:
            if one_script:
                if not self._add_script_row(entry, row):
                    return
            elif "scripts" in row.headings:
                self._add_nested(entry, row)
            else:
                self._add_side_by_side(entry, row)
            self._add_fields(entry, row)
            if "homograph" in row.cells:
                entry.homograph += _homograph(row, one_script)
            if self._with_pictures:
                picture = entry.fields.get("image_path", "")
                self.unread.add(row, item_id, picture, _unread_cells(row, one_script))
        except CellError as error:
            self.faults.append(item_fault("unreadable_cell", row.place, item_id, str(error)))

    def _id(self, row: Row) -> str | None:
        try:
            if item_id := label(_text(row.cells.get("id"), "id")):
                return item_id
            cause = "the id is empty. Give it on every row, and merge no cells."
        except CellError as error:
            cause = str(error)
        self.faults.append(Fault(check="missing_id", items=(), message=f"{row.place}: {cause}"))
        return None

    def _doubled_id(self, entry: RawItem, row: Row) -> None:
        if entry.id not in self._doubled:
            self._doubled.add(entry.id)
            first = entry.place.removeprefix(f"{row.file}, ")
            cause = f"the id is a duplicate; it is first used at {first}."
            self.faults.append(item_fault("duplicate_id", row.place, entry.id, cause))

    def _add_script_row(self, entry: RawItem, row: Row) -> bool:
        columns = _columns(tuple(row.headings), "")
        if not (columns.options or columns.option_list) or "answer" not in row.headings:
            raise _no_layout(row)
        script = self._script(_text(row.cells.get("script"), "script"), row)
        if script in entry.wordings:
            self._doubled_id(entry, row)
            return False
        self._add_wording(entry, row, script, row.cells, columns)
        return True

    def _add_nested(self, entry: RawItem, row: Row) -> None:
        scripts = row.cells["scripts"]
        if isinstance(scripts, Unreadable):
            raise CellError(f"scripts {scripts.cause}")
        if not isinstance(scripts, dict):
            raise CellError('"scripts" must be an object that holds a wording for each script.')
        for spelling, record in (*scripts.items(), (CONTROL, row.cells.get(CONTROL))):
            if record is None:
                continue
            script = self._script(spelling, row)
            if script in entry.wordings or isinstance(record, Unreadable):
                cause = "the script comes twice."
                self._unreadable(entry, row, script, "duplicate_script", cause)
            elif isinstance(record, dict):
                names, columns = _nested_columns(tuple(record))
                cells = dict(zip(names, record.values(), strict=True))
                self._add_wording(entry, row, script, cells, columns)
            else:
                cause = "the wording must be an object with question, options and answer."
                self._unreadable(entry, row, script, "unreadable_cell", cause)

    def _add_side_by_side(self, entry: RawItem, row: Row) -> None:
        scripts = _script_columns(tuple(row.headings.items()))
        # In JSON, a later record that lacks what the first has is a fault of that item alone.
        is_first = len(self.entries) == 1
        if not scripts and (row.unit == "row" or (is_first and "question" in row.headings)):
            raise _no_layout(row)
        for spelling, columns in scripts:
            self._add_wording(entry, row, self._script(spelling, row), row.cells, columns)

    def _add_wording(
        self, entry: RawItem, row: Row, script: str, cells: Mapping[str, Any], columns: _Columns
    ) -> None:
        try:
            written = _written(row.place, cells, columns)
        except CellError as error:
            self._unreadable(entry, row, script, "unreadable_cell", str(error))
            return
        if written.question or written.options or written.answer:
            entry.wordings[script] = written

    def _unreadable(self, entry: RawItem, row: Row, script: str, check: str, cause: str) -> None:
        entry.wordings.setdefault(script, None)
        self.faults.append(item_fault(check, row.place, entry.id, cause, script))

    def _add_fields(self, entry: RawItem, row: Row) -> None:
        cells = row.cells
        fields = {key: label(_text(cells[key], key)) for key in _NAME_KEYS if key in cells}
        fields["image_text"] = _text(cells.get("image_text"), "image_text")
        if self._with_pictures:
            fields["image_path"] = _picture(row)
        for key, value in fields.items():
            # In a row per script, any one of an item's rows may give these.
            first = entry.fields.setdefault(key, value) if value else value
            if not _agree(key, first, value):
                cause = f"{key} is {quoted(value)} here, but {quoted(first)} on an earlier row."
                self.faults.append(item_fault("conflicting_rows", row.place, entry.id, cause))

    def _script(self, spelling: str, row: Row) -> str:
        if spelling not in self._spellings:
            name = canonical_script_name(label(_text(spelling, "script")))
            if not name:
                raise CellError("the script's name is empty.")
            self._spellings[spelling] = self._scripts.setdefault(column_name(name), name)
            if len(self._scripts.keys() - {CONTROL}) > limits.SCRIPTS:
                raise limits.past_limit(row.place, "there are too many scripts", limits.SCRIPTS)
        return self._spellings[spelling]


def _no_layout(row: Row) -> InputError:
    if "question" in row.headings and "script" not in row.headings:
        return InputError(
            f'{row.file} names no script. Give each question a "script", such as "latin", '
            'beside its "id", "question", "options" and "answer".'
        )
    return InputError(
        f"{row.file}: the columns {quotes(row.headings)} are not a benchmark's. It needs id, "
        "script, question, option_1, option_2, ... and answer; or id and, for each script, "
        "scripts_<script>_question, scripts_<script>_options and scripts_<script>_answer."
    )


def _homograph(row: Row, one_script: bool) -> list[str]:
    """The scripts that the cell names. On one script's row, a yes names that script."""
    cell = row.cells["homograph"]
    texts = [_text(each, "homograph") for each in (cell if isinstance(cell, list) else [cell])]
    return [
        label(row.text("script")) if one_script and yes_or_no(name) else name
        for name in names_in(",".join(texts))
        if yes_or_no(name) is not False
    ]


def _agree(key: str, first: str, second: str) -> bool:
    if key == "image_path":
        return first.replace("\\", "/") == second.replace("\\", "/")
    return first.casefold() == second.casefold()


def _picture(row: Row) -> str:
    """The Hub embeds a picture as {"bytes": ..., "path": ...}; other files give its path."""
    if "image" not in row.headings and "image_path" not in row.headings:
        _refuse_stray_picture(row)
    image = row.cells.get("image")
    if isinstance(image, dict):
        image = image.get("bytes") or image.get("path")
    if isinstance(image, bytes):
        return unpack_picture(image)
    return _text(row.cells.get("image_path"), "image_path") or _text(image, "image")


def _refuse_stray_picture(row: Row) -> None:
    """Refuse pictures under another heading: the model would be asked without them."""
    if name := column_with_picture(row):
        raise InputError(
            f"{row.place}: {quoted(row.headings[name])} holds a picture, but only image_path "
            "or image is read. Rename it, or add an empty image_path for a text-only benchmark."
        )


def column_with_picture(row: Row) -> str | None:
    for name, cell in row.cells.items():
        found = pictures_in(cell)
        if found and not (isinstance(found[0], str) and _TEXT_HEADING.fullmatch(name)):
            return name
    return None


def _unread_cells(row: Row, one_script: bool) -> Iterator[UnreadCell]:
    for column, name in _unread_columns(tuple(row.headings.items()), one_script):
        value = row.cells.get(column)
        # An embedded `image` is the one that is shown.
        if column != "image" or not isinstance(value, bytes | dict):
            yield UnreadCell(name=name, heading=row.headings[column], value=value)
    scripts = row.cells.get("scripts")
    for record in scripts.values() if isinstance(scripts, dict) else ():
        if isinstance(record, dict):
            names, columns = _nested_columns(tuple(record))
            for name, (key, value) in zip(names, record.items(), strict=True):
                if name not in columns.read:
                    yield UnreadCell(name=name, heading=key, value=value)


@lru_cache(maxsize=64)
def _unread_columns(
    headings: tuple[tuple[str, str], ...], one_script: bool
) -> list[tuple[str, str]]:
    """Each column that is not read, and its name without the script: passage for roman_passage."""
    names = tuple(name for name, _ in headings)
    scripts = [] if one_script else _script_columns(headings)
    wordings = [_columns(names, "")] if one_script else [columns for _, columns in scripts]
    read = _ITEM_KEYS.union(*(columns.read for columns in wordings))
    spelt = sorted((column_name(script) for script, _ in scripts), key=len, reverse=True)
    script = re.compile("|".join(f"(?:scripts?_)?{re.escape(name)}" for name in spelt))
    return [(name, script.sub("", name).strip("_")) for name in names if name not in read]


def _text(value: object, name: str) -> str:
    text = (value if isinstance(value, str) else as_text(value, name)).strip()
    if len(text) > limits.TEXT_CHARACTERS:
        amount = f"{name} has {len(text):,} characters"
        raise CellError(f"{amount}; the limit is {limits.TEXT_CHARACTERS:,}.")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _written(place: str, cells: Mapping[str, Any], columns: _Columns) -> Written:
    if columns.option_list is not None:
        values = cells.get(columns.option_list)
        if not isinstance(values, list):
            values = split_options(_text(values, "options"))
        _check_count(len(values))
        options = [_text(value, "an option") for value in values]
    else:
        options = [_text(cells.get(name), name) for name in columns.options]
        while options and not options[-1]:
            options.pop()
        _check_count(len(options))
    draft = _text(cells.get(columns.prefix + "draft"), "draft").lower()
    if (is_draft := draft == "draft" or yes_or_no(draft)) is None:
        raise CellError(f"draft must be true or false, not {quoted(draft)}.")
    return Written(
        place=place,
        context=_text(cells.get(columns.prefix + "context"), "context"),
        question=_text(cells.get(columns.prefix + "question"), "question"),
        options=tuple(options),
        answer=_text(cells.get(columns.prefix + "answer"), "answer"),
        draft=is_draft,
        romaniser=label(_text(cells.get(columns.prefix + "romaniser"), "romaniser")),
        numbered_from=columns.numbered_from,
    )


def _check_count(options: int) -> None:
    if options > limits.OPTIONS:
        raise CellError(f"there are {options:,} options; the limit is {limits.OPTIONS}.")


@lru_cache(maxsize=64)
def _columns(names: tuple[str, ...], prefix: str) -> _Columns:
    numbered = []
    for name in names:
        if name.startswith(prefix) and (match := _OPTION_COLUMN.fullmatch(name, len(prefix))):
            number = int(match[1]) if match[1] else ord(match[2] or match[3]) - ord("a") + 1
            numbered.append((number, name))
    numbered.sort()
    lists = [prefix + name for name in ("options", "choices") if prefix + name in names]
    return _Columns(
        prefix=prefix,
        option_list=lists[0] if lists and not numbered else None,
        options=tuple(name for _, name in numbered),
        numbered_from=numbered[0][0] if numbered else None,
    )


@lru_cache(maxsize=64)
def _nested_columns(keys: tuple[str, ...]) -> tuple[tuple[str, ...], _Columns]:
    names = tuple(map(column_name, keys))
    return names, _columns(names, "")


@lru_cache(maxsize=64)
def _script_columns(headings: tuple[tuple[str, str], ...]) -> list[tuple[str, _Columns]]:
    """Each script of a row per item, as its heading spells it, with its columns."""
    names = tuple(name for name, _ in headings)
    scripts = []
    for name, heading in headings:
        if name.endswith("_question") and (match := _SCRIPT_HEADING.fullmatch(heading[:200])):
            columns = _columns(names, name.removesuffix("question"))
            # A lone "english_question" is a note, not a script.
            if name.startswith("scripts_") or columns.options or columns.option_list:
                scripts.append((match[1], columns))
    return scripts
