"""Items to and from records of the native layout."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from scriptgap.benchmarks.answers import readings
from scriptgap.benchmarks.entries import Written
from scriptgap.benchmarks.items import CONTROL, Benchmark, Item, Wording
from scriptgap.files.paths import real_path
from scriptgap.files.text import with_names_decoded
from scriptgap.files.writing import write_records, write_table
from scriptgap.languages.registry import UNDETERMINED

# The optional keys that hold one text each.
_OPTIONAL_KEYS = ("category", "group", "concept", "image_script", "image_text", "variant_of")
_STORED_KEYS = (*_OPTIONAL_KEYS, "try_of")


def item_record(item: Item, folder: Path | None = None) -> dict[str, Any]:
    """The item as it stands in a file in `folder`. With no folder, the picture is left out."""
    record: dict[str, Any] = {"id": item.id}
    if folder is not None and item.image_path is not None:
        record["image_path"] = _relative(item.image_path, folder)
    for key in _STORED_KEYS:
        if (value := getattr(item, key)) is not None:
            record[key] = value
    if item.homograph:
        record["homograph"] = list(item.homograph)
    record["scripts"] = {name: _wording_record(text) for name, text in item.scripts.items()}
    if item.control is not None:
        record["control"] = _wording_record(item.control)
    return record


def item_from_record(record: Mapping[str, Any]) -> Item:
    """The inverse of `item_record`. It checks nothing: users' files go through `load_benchmark`."""
    return Item(
        id=record["id"],
        scripts={name: _wording(text) for name, text in record["scripts"].items()},
        image_path=Path(record["image_path"]) if "image_path" in record else None,
        control=_wording(record["control"]) if "control" in record else None,
        homograph=tuple(record.get("homograph", ())),
        **{key: record.get(key) for key in _STORED_KEYS},
    )


def write_benchmark(benchmark: Benchmark, path: Path) -> None:
    """Write the native layout to .json or .jsonl, and a row per item and script to a table."""
    records = [item_record(item, path.parent) for item in benchmark.items]
    if benchmark.language.code != UNDETERMINED:
        records = [{"id": r["id"], "language": benchmark.language.code} | r for r in records]
    write = write_records if path.suffix.lower() in (".json", ".jsonl") else _write_rows
    write(path, records)


def _write_rows(path: Path, records: Iterable[dict[str, Any]]) -> None:
    rows = []
    most_options = 0
    for record in records:
        wordings = record["scripts"] | ({CONTROL: record["control"]} if "control" in record else {})
        for script, wording in wordings.items():
            options = {f"option_{n}": text for n, text in enumerate(wording["options"], 1)}
            most_options = max(most_options, len(options))
            answer = {"answer": _answer_in_a_table(wording["options"], wording["answer"])}
            rows.append(record | {"script": script} | wording | options | answer)
            if "homograph" in record:
                rows[-1]["homograph"] = ", ".join(record["homograph"])
    layout = ["id", "image_path", "script", "context", "question"]
    layout += [f"option_{n}" for n in range(1, most_options + 1)]
    layout += ["answer", "draft", "romaniser", "language", *_OPTIONAL_KEYS, "homograph"]
    columns = [name for name in layout if any(name in row for row in rows)]
    write_table(path, columns, ([row.get(name) for name in columns] for row in rows), bom=True)


def _answer_in_a_table(options: list[str], answer: str) -> str:
    """Under numbered columns, an answer such as "2" could be taken for a position."""
    indices = readings(Written(options=tuple(options), answer=answer, numbered_from=1))
    return f"option_{indices[0] + 1}" if len(indices) > 1 else answer


def _relative(picture: Path, folder: Path) -> str:
    try:
        path = Path(os.path.relpath(real_path(picture), real_path(folder)))
    except ValueError:  # On Windows, another drive has no relative path.
        path = picture
    return with_names_decoded(path.as_posix())


def _wording_record(wording: Wording) -> dict[str, Any]:
    record = {
        **({"context": wording.context} if wording.context else {}),
        "question": wording.question,
        "options": list(wording.options),
        "answer": wording.answer,
    }
    marks = {"draft": wording.draft, "romaniser": wording.romaniser}
    return record | {name: mark for name, mark in marks.items() if mark}


def _wording(record: Mapping[str, Any]) -> Wording:
    return Wording(**{**record, "options": tuple(record["options"])})
