"""`import`: a file for each script, joined by the items' own keys into one benchmark."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from scriptgap.benchmarks import hub
from scriptgap.benchmarks.answers import readings
from scriptgap.benchmarks.entries import Written, item_fault
from scriptgap.benchmarks.items import CONTROL, Benchmark, Fault
from scriptgap.benchmarks.layouts import column_with_picture, read_entries
from scriptgap.benchmarks.loading import build_benchmark
from scriptgap.benchmarks.picture_paths import PictureFolders, Unpacked
from scriptgap.errors import InputError
from scriptgap.files.rows import CellError, Row, as_text, missing_columns, quoted, quotes
from scriptgap.files.tables import SUFFIXES, read_table
from scriptgap.importers.layout import ANSWERS, Layout, guessed_map
from scriptgap.importers.layouts import LAYOUTS
from scriptgap.importers.sources import Given, has_columns, no_script, tag_in
from scriptgap.languages.folders import split_tag
from scriptgap.languages.registry import language_code

_NEEDED = ("id", "question", "options")
_ROWS_TO_GUESS_BY = 200
_LETTER = re.compile(r"\(?([A-Z])[.)]?", re.I)
# Columns such as a,b or option_a,option_b.
_LETTERED = re.compile(r"([^,]*)a,\1b\b")


class Joined(NamedTuple):
    benchmark: Benchmark
    faults: list[Fault]
    layouts: list[str]
    files: list[Path]


def join_files(
    given: Sequence[Given],
    *,
    mapped: Mapping[str, str],
    where: Mapping[str, str],
    language: Path | str | None,
    picture_root: Path | str | None,
) -> Joined:
    faults: list[Fault] = []
    files = [(each, path) for each in given for path in _files(each)]
    layouts = {path: _layout(path, mapped) for _, path in files}

    def native_rows() -> Iterator[Row]:
        count = 0
        for each, path in files:
            layout, folders = layouts[path], PictureFolders(path.parent, picture_root)
            tag = tag_in(path.stem, path.absolute().parent.name)
            if each != given[0]:
                # Each file may name the categories in its own script, so the first one's hold.
                layout = layout.with_map({"category": ""})
            rows = _kept(read_table(path, layout.columns), where)
            for row in layout.prepare(rows, path):
                count += 1
                try:
                    own = layout.text(row, "script") or row.text("script").strip()
                    script = each.script or _script(own or tag, each, given)
                    yield from _native(row, layout, script, folders)
                except CellError as error:
                    id = layout.text(row, "id")
                    faults.append(item_fault("unreadable_cell", row.place, id, str(error)))
        if not count:
            wanted = " and ".join(f"{quoted(value)} in {name}" for name, value in where.items())
            raise InputError(f"{files[0][1]}: no row has {wanted}.")

    entries, found = read_entries(native_rows(), with_pictures=True)
    unread = {id for fault in faults for id in fault.items}
    benchmark = build_benchmark(entries, found, language, PictureFolders(Path(), None))
    # A row that could not be read is reported once, and not again as missing.
    faults += [f for f in found if f.check != "missing_script" or unread.isdisjoint(f.items)]
    names = list(dict.fromkeys(layout.name for layout in layouts.values()))
    return Joined(benchmark=benchmark, faults=faults, layouts=names, files=list(layouts))


def _files(given: Given) -> list[Path]:
    if given.source.lower().startswith(hub.PREFIX):
        return hub.download_shards(given.source[len(hub.PREFIX) :], SUFFIXES)
    folder, _, split = given.source.rpartition(":")
    if not os.path.isdir(folder) or os.path.exists(given.path):  # noqa: PTH110, PTH112
        folder, split = str(given.path), ""
    if not os.path.isdir(folder):  # noqa: PTH112
        return [given.path]
    if not (shards := hub.local_shards(Path(folder), split or None, SUFFIXES)):
        raise InputError(f"{folder}: the folder holds no table.")
    return shards


def _layout(path: Path, mapped: Mapping[str, str]) -> Layout:
    """The layout that the file has, as `--map` amends it; or else the one that `--map` gives."""
    wanted = list(dict.fromkeys(name for each in mapped.values() for name in each.split(",")))
    for layout in LAYOUTS:
        if has_columns(path, layout.columns):
            if wanted and not has_columns(path, wanted):
                raise missing_columns(path, wanted, next(read_table(path, layout.columns)).headings)
            return layout.with_map(mapped)
    if mapped.keys() >= set(_NEEDED) and mapped.keys() & ANSWERS:
        return Layout(name="--map", columns=tuple(wanted), fields={}).with_map(mapped)
    rows = list(islice(read_table(path, wanted), _ROWS_TO_GUESS_BY))
    guess = Layout(name="", columns=(), fields=guessed_map(rows)).with_map(mapped).fields
    unknown = [*_NEEDED, *["answer"] * (not guess.keys() & ANSWERS)]
    flags = {**dict.fromkeys(unknown, "COLUMN"), **guess}
    raise InputError(
        f"{path}: the columns {quotes(rows[0].headings)} are not those of "
        f"{', '.join(layout.name for layout in LAYOUTS)}. Say which is which. A guess:\n  "
        + " ".join(f"--map {shlex.quote(f'{name}={column}')}" for name, column in flags.items())
    )


def _kept(rows: Iterable[Row], where: Mapping[str, str]) -> Iterator[Row]:
    """The rows in which each of these columns holds its value, as a whole word."""
    tests = {name: re.compile(rf"(?<!\w){re.escape(v)}(?!\w)", re.I) for name, v in where.items()}
    for row in rows:
        if not tests.keys() <= row.headings.keys():
            raise missing_columns(row.file, tests, row.headings)
        if all(test.search(row.text(name)) for name, test in tests.items()):
            yield row


def _script(name: str | None, source: Given, given: Sequence[Given]) -> str:
    if not name:
        raise no_script(source.source)
    spoken = (split_tag(name) or (None,))[0]
    return CONTROL if spoken and language_code(spoken) == "en" and len(given) > 1 else name


def _native(row: Row, layout: Layout, script: str, folders: PictureFolders) -> Iterator[Row]:
    """The row as one of the native layout, and another for its English."""
    options = layout.options(row)
    key = _key(row, layout, options)
    cells: dict[str, object] = {"script": script, "options": options, "answer": options[key]}
    for field in ("id", "context", "question", "category", "group", "concept"):
        cells[field] = layout.text(row, field)
    cells["homograph"] = row.cells.get(layout.fields.get("homograph", "homograph"))
    picture = row.cells.get(layout.fields.get("image", ""))
    if isinstance(picture, dict):
        picture = picture.get("bytes") or picture.get("path")
    if not isinstance(picture, bytes) and (written := as_text(picture, "the image").strip()):
        # Each file's pictures are found from its own folder.
        picture = Unpacked(folders.locate(written))
    cells["image"] = picture
    if "image" not in layout.fields and (name := column_with_picture(row)):
        raise InputError(
            f"{row.place}: {quoted(name)} holds a picture, without which the model would be "
            f"asked. Add --map image={name}."
        )
    wordings = [cells]
    english = layout.options(row, "english_options")
    if len(english) == len(options) and (question := layout.text(row, "english_question")):
        control = {"script": CONTROL, "question": question, "options": english}
        wordings.append(cells | control | {"answer": english[key], "context": "", "homograph": ""})
    for each in wordings:
        yield Row(row.file, row.number, each, dict.fromkeys(each, ""), row.unit)


def _key(row: Row, layout: Layout, options: Sequence[str]) -> int:
    field = next(name for name in ANSWERS if name in layout.fields)
    answer = layout.text(row, field)
    if field != "answer":
        number = answer.removesuffix(".0")
        first = 0 if field == "index0" else 1
        found = [int(number) - first] if number.isdecimal() and len(number) < 9 else []
        if options and found == [-1 if first else len(options)] and layout.is_answer_mapped:
            # No CellError: dropping these rows would leave all the others with the wrong answer.
            raise InputError(
                f"{row.place}: the answer {number} is no position among {len(options)} options "
                f"counted from {first}. Mend the row, or use "
                f"--map index{1 - first}={layout.fields[field]}."
            )
    elif (letter := _LETTER.fullmatch(answer)) and _LETTERED.match(layout.fields["options"]):
        # Under lettered columns a letter is a column, even where an option is itself "A".
        found = [ord(letter[1].upper()) - ord("A")]
    else:
        found = list(readings(Written(options=tuple(options), answer=answer, numbered_from=None)))
    if not (found and 0 <= found[0] < len(options)):
        column = layout.fields[field]
        hint = f" If it is a position, use --map index0={column} or --map index1={column}."
        raise CellError(
            f"the answer {quoted(answer)} names none of the options {quotes(options)}."
            + hint * answer.isdecimal()
        )
    return found[0]
