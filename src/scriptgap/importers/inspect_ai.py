"""Inspect's logs: `.eval` archives and `.json` files."""

import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from scriptgap.errors import InputError, log
from scriptgap.files.streams import json_archive, json_members
from scriptgap.importers.samples import (
    LogFormat,
    Sample,
    chosen_metric,
    key_among,
    laid_out_as,
    right_or_wrong,
)
from scriptgap.importers.sources import split_name, tag_in, top_of
from scriptgap.models.protocol import Stop

Record = Mapping[str, Any]

_OPENING = re.compile(r'\W*version"\s*:\s*\d+\s*,\s*"status".*?"eval"\s*:', re.S)
# Correct, incorrect and no answer. "P", for partly right, is none of them.
_GRADES = {"C": True, "I": False, "N": False}
_STOPS: dict[str, Stop] = {
    "max_tokens": "length",
    "model_length": "length",
    "content_filter": "refused",
}
_SHUFFLED = "Choices were shuffled"


def _recognises(path: Path) -> bool:
    suffix = path.suffix.lower()
    return suffix == ".eval" or (suffix == ".json" and bool(_OPENING.match(top_of(path))))


def _read(path: Path, metric: str | None) -> Iterator[Sample]:
    about: Record = {}
    count = 0
    for name, record in _parts(path):
        if name == "eval":
            about = record
        elif name == "samples":
            count += 1
            with laid_out_as("Inspect", f"{path}, sample {count}"):
                sample = _sample(path, about, record, metric)
            metric = sample.metric
            yield sample
    if not count:
        raise InputError(f"{path}: the log holds no samples. Run Inspect with --log-samples.")
    if set(about.get("config", {}).get("epochs_reducer") or ()) - {"mean"}:
        log.warning("%s: Inspect did not take the mean of the epochs, and these figures do.", path)


def _parts(path: Path) -> Iterator[tuple[str, Any]]:
    """An archive's parts come under the names that they have in a `.json` log."""
    if path.suffix.lower() != ".eval":
        yield from json_members(path, "samples")
        return
    with json_archive(path) as archive, laid_out_as("Inspect", str(path)):
        # A log that was never finished has no header yet.
        header = "header.json" if "header.json" in archive else "_journal/start.json"
        yield "eval", archive[header]()["eval"]
        for name, read in archive.items():
            if name.startswith("samples/") and name.endswith(".json"):
                yield "samples", read()


def _sample(path: Path, about: Record, record: Record, metric: str | None) -> Sample:
    place = f"{path}, sample {record['id']}, epoch {record['epoch']}"
    task, tag = split_name(about["task"])
    arguments = map(str, (about.get("task_args") or {}).values())
    scores, correct = _scores(record), None
    failed = bool(record.get("error"))
    if scores and not failed:
        metric = chosen_metric(scores, metric, place)
        # Inspect marks a sample that its scorer could not judge with NaN.
        value = scores[metric]
        if not (failed := isinstance(value, float) and math.isnan(value)):
            correct = _GRADES.get(str(value))
            if correct is None:
                correct = right_or_wrong(value, f"the score {metric!r}", place)

    targets = record["target"] if isinstance(record["target"], list) else [record["target"]]
    options = tuple(record.get("choices") or ())
    key = key_among(options, targets[0]) if len(targets) == 1 else None
    output = record.get("output") or {}
    calls = [each["output"] for each in record.get("events", ()) if each["event"] == "model"]
    if order := _shuffled_order(record, options) if calls else []:
        # Inspect rewrites such a reply as if nothing were shuffled. Its event has the real one.
        output = calls[-1]
    choice = (output.get("choices") or [{}])[0]
    reply = _text(choice.get("message", {}).get("content", ""), record)
    stop = _STOPS.get(choice.get("stop_reason", ""), "stop")
    if (record.get("limit") or {}).get("type") in ("token", "context"):
        stop = "length"
    usage, metadata = output.get("usage") or {}, record.get("metadata") or {}
    labels = {name: str(value) for name, value in metadata.items() if value is not None}
    asked = record["input"]
    return Sample(
        place=place,
        model=about["model"],
        task=task,
        script=tag or tag_in(*arguments, about["dataset"].get("name") or ""),
        id=str(record["id"]),
        repeat=str(record["epoch"]),
        stop=None if failed else stop,
        reply=reply,
        correct=correct,
        metric=metric,
        question=asked if isinstance(asked, str) else _text(asked[-1]["content"], record),
        options=options,
        key=key,
        lettered=True,
        order=tuple(order),
        target=" | ".join(targets),
        input_tokens=usage.get("input_tokens"),
        output_tokens=usage.get("output_tokens"),
        group=labels.get("group"),
        concept=labels.get("concept"),
        category=labels.get("category"),
    )


def _scores(record: Record) -> dict[str, object]:
    """Each scorer's value by its name, or each part of its value by that part's.

    A part's name that an earlier scorer has taken becomes "scorer/part".
    """
    scores: dict[str, object] = {}
    for name, score in (record.get("scores") or {}).items():
        parts = score["value"] if isinstance(score["value"], dict) else {name: score["value"]}
        scores |= {f"{name}/{key}" if key in scores else key: part for key, part in parts.items()}
    return scores


def _shuffled_order(record: Record, options: tuple[str, ...]) -> list[int]:
    """The order in which the solver showed the options, which only the scorer's words record."""
    said = (score.get("explanation") or "" for score in (record.get("scores") or {}).values())
    listing = next((text for text in said if text.startswith(_SHUFFLED)), "")
    order = [
        at
        for letter in ascii_uppercase[: len(options)]
        for at, option in enumerate(options)
        if f"\n{letter}) {option}\n" in listing
    ]
    return order if sorted(order) == list(range(len(options))) else []


def _text(content: str | list[Record], record: Record) -> str:
    """A message's text, without its pictures and its reasoning. Long texts are stored apart."""
    parts = [content] if isinstance(content, str) else [p["text"] for p in content if "text" in p]
    attached = record.get("attachments") or {}
    return "\n".join(attached.get(part.removeprefix("attachment://"), part) for part in parts)


FORMAT = LogFormat(name="Inspect", recognises=_recognises, read=_read)
