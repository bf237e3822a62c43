"""A study's file. Its keys and their types are those that `RunOptions` declares."""

import hashlib
import os
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from types import NoneType
from typing import Any, Literal, get_args, get_origin

from pydantic import TypeAdapter, ValidationError

from scriptgap.benchmarks import hub
from scriptgap.benchmarks.sources import downloaded_split
from scriptgap.errors import InputError
from scriptgap.files.paths import real_path, user_path
from scriptgap.files.text import read_text
from scriptgap.languages.registry import bundled_code
from scriptgap.models.registry import LOCAL, is_local
from scriptgap.options import RunOptions

_OPTIONS = {
    name: get_args(declared)[0]
    for name, declared in RunOptions.__annotations__.items()
    if hasattr(declared, "__metadata__")
}
_LISTS = {"models": "model", "benchmarks": "benchmark"}
# The keys of a benchmark's `generate` table, as that function names them.
_DRAWING = {"language": str | Path, "items": int, "kinds": str | Sequence[str], "seed": int}
_TYPE_WORDS = {
    str: "text in quotes",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    dict: 'a table, such as { language = "CODE", items = 200 }',
}


@dataclass(frozen=True, kw_only=True)
class Listed:
    """A model or a benchmark."""

    written: str
    # What `run` takes for it, wherever the command is run from.
    source: str | Path
    # The user's own name for it in tables and folders.
    name: str | None
    options: Mapping[str, Any]
    # The arguments of `generate`, for a benchmark that the study draws itself.
    drawing: Mapping[str, Any] | None = None


@dataclass(frozen=True, kw_only=True)
class StudyFile:
    path: Path
    models: Sequence[Listed]
    benchmarks: Sequence[Listed]
    options: Mapping[str, Any]


def read_study(path: Path) -> StudyFile:
    """Read the file, or refuse it with all its faults."""
    try:
        table = _tidy_keys(tomllib.loads(read_text(path)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not TOML: {error}.") from None
    faults = list(_faults(table, _OPTIONS | dict.fromkeys(_LISTS, Any)))
    lists: dict[str, list[dict[str, Any]]] = {}
    for plural, kind in _LISTS.items():
        given = table.pop(plural, None)
        lists[kind] = [
            _tidy_keys(entry) if isinstance(entry, dict) else {kind: entry}
            for entry in (given if isinstance(given, list) else [given] if given else [])
        ]
        if not lists[kind]:
            faults.append(f"It lists no {plural}. Write {plural} = [...] above any [table].")
        for number, entry in enumerate(lists[kind], 1):
            own = _entry_faults(kind, entry)
            faults += [f"In entry {number} of {plural}: {fault}" for fault in own]
    if faults:
        raise InputError("\n".join(f"{path}: {fault}" for fault in faults))

    def listed(kind: str, entry: dict[str, Any]) -> Listed:
        asked = _tidy_keys(entry.pop("generate", {}))
        drawing = _read(asked, path.parent, _DRAWING) or None
        written = _drawn_name(asked, path.parent) if asked else entry.pop(kind).strip()
        return Listed(
            written=written,
            source=(_model if kind == "model" else _benchmark)(written, path.parent),
            name=entry.pop("name", "").strip() or None,
            options=_read(entry, path.parent),
            drawing=drawing,
        )

    return StudyFile(
        path=path,
        models=[listed("model", entry) for entry in lists["model"]],
        benchmarks=[listed("benchmark", entry) for entry in lists["benchmark"]],
        options=_read(table, path.parent),
    )


def _tidy_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    """A key may be spelt as its flag is."""
    tidy = {key.lower().lstrip("-").replace("-", "_"): value for key, value in table.items()}
    if len(tidy) < len(table):
        raise InputError(f"One of these keys is given twice, in two spellings: {', '.join(table)}.")
    return tidy


def _entry_faults(kind: str, entry: Mapping[str, Any]) -> Iterator[str]:
    is_drawn = kind == "benchmark" and kind not in entry and "generate" in entry
    if "benchmark" in entry and "generate" in entry:
        yield "It has both a benchmark and generate. Keep one."
    elif not is_drawn:
        yield from _faults(entry, _OPTIONS | {kind: str, "name": str})
        if entry.get(kind, "") == "":
            yield f'It names no {kind}. Add {kind} = "...".'
    else:
        yield from _faults(entry, _OPTIONS | {"generate": dict, "name": str})
        if isinstance(entry["generate"], dict):
            drawing = _tidy_keys(entry["generate"])
            yield from _faults(drawing, _DRAWING)
            if not {"language", "items"} <= drawing.keys():
                yield "generate needs a language and a number of items."


def _drawn_name(drawing: Mapping[str, Any], folder: Path) -> str:
    """Other arguments give another name, so that one drawing is never taken for another."""
    seed = f"seed{drawing['seed']}" if drawing.get("seed") else ""
    path = Path(drawing["language"])
    words = f"{path.name} {drawing.get('kinds', '')} {drawing['items']} {seed}"
    if not _is_code(drawing["language"], folder):
        # A folder may share its name with another, or with a bundled language.
        words += " " + hashlib.sha256(path.as_posix().encode()).hexdigest()[:6]
    return "-".join(re.findall(r"\w+", words))


def _faults(table: Mapping[str, Any], types: Mapping[str, Any]) -> Iterator[str]:
    for key, value in table.items():
        if key in _LISTS and key not in types:
            yield f"'{key}' belongs at the top of the file, above any [table]."
        elif key not in types:
            [nearest] = get_close_matches(key, types, n=1, cutoff=0)
            yield f"'{key}' is no key of a study. The nearest is '{nearest}'."
        else:
            try:
                _typed(value, types[key])
            except ValidationError:
                yield f"'{key}' is {' or '.join(_in_words(types[key]))}, not {value!r}."


def _typed(value: object, kind: Any) -> Any:
    return TypeAdapter(kind).validate_python(value, strict=True)


def _in_words(kind: Any) -> list[str]:
    if get_origin(kind) is Literal:
        return [f'"{choice}"' for choice in get_args(kind)]
    if get_origin(kind) is Sequence:
        return ["a list of numbers" if get_args(kind) == (float,) else "a list of texts"]
    if parts := get_args(kind):
        return [word for part in parts if part not in (NoneType, Path) for word in _in_words(part)]
    return [_TYPE_WORDS[kind]]


def _read(
    options: Mapping[str, Any], folder: Path, types: Mapping[str, Any] = _OPTIONS
) -> dict[str, Any]:
    """The options as `run` takes them, with paths relative to the file."""
    read = {key: _typed(value, types[key]) for key, value in options.items()}
    for key, value in read.items():
        if Path in get_args(types[key]) and not (key == "language" and _is_code(value, folder)):
            read[key] = folder / user_path(value)
    return read


def _is_code(language: str, folder: Path) -> bool:
    bundled = bundled_code(language, folder) is not None
    return bundled or not (os.sep in language or (folder / user_path(language)).exists())


def _benchmark(written: str, folder: Path) -> str | Path:
    named = downloaded_split(written) or written.lower().startswith(hub.PREFIX)
    return written if named else folder / user_path(written)


def _model(written: str, folder: Path) -> str:
    """A model's name is part of each reply's key, so its path is made the same from anywhere."""
    place = written.partition("/")[2]
    if is_local(written) and place and (path := folder / user_path(place)).is_dir():
        return f"{LOCAL}/{real_path(path)}"
    return written
