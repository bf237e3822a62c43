"""The samples that lm-evaluation-harness writes under `--log_samples`."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from scriptgap.errors import InputError
from scriptgap.files.rows import Row, column_name, quoted, quotes
from scriptgap.files.streams import json_lines, json_members
from scriptgap.importers.layouts import LAYOUTS
from scriptgap.importers.samples import (
    LogFormat,
    Sample,
    chosen_metric,
    key_among,
    laid_out_as,
    lettered_options,
    right_or_wrong,
)
from scriptgap.importers.sources import split_name, top_of

_NAME = re.compile(r"(?:samples_)?(?P<task>.*?)(?:_(?P<date>\d{4}-\d\d-\d\dT[\d.-]+))?")
_IDS = ("id", "question_id", "sample_id", "index", "idx")
_QUESTIONS = ("question", "query", "text", "input")


def first_record(path: Path) -> Mapping[str, Any]:
    """The first sample, if this is a file of samples by either harness."""
    if path.suffix.lower() != ".jsonl" or '"doc_id"' not in top_of(path):
        return {}
    _, record = next(json_lines(path))
    return record if isinstance(record, dict) and "filtered_resps" in record else {}


def _recognises(path: Path) -> bool:
    """lmms-eval, a fork, leaves the arguments out or writes them as a list."""
    return not isinstance(first_record(path).get("arguments", []), list)


def _read(path: Path, wanted: str | None) -> Iterator[Sample]:
    name = _NAME.fullmatch(path.stem)
    assert name is not None
    task, script = split_name(name["task"])
    model = model_beside(path, f"results_{name['date']}.json")
    # The harness writes every sample once for each filter, and names a score "metric,filter".
    metric, _, kept = (wanted or "").partition(",")
    filters: dict[str, None] = {}
    for place, record in json_lines(path):
        with laid_out_as("lm-evaluation-harness", place):
            filters[own := record.get("filter", "none")] = None
            if own == (kept := kept or own):
                sample = Sample(place=place, model=model, task=task, script=script)
                yield _filled(sample, record, metric or None, own)
    if kept not in filters:
        raise InputError(f"{path}: there is no filter {quoted(kept)}; it has {quotes(filters)}.")


def model_beside(path: Path, results: str) -> str:
    """The model that the run's results name. Its folder has the same name, with __ for /."""
    if (file := path.with_name(results)).is_file():
        for key, value in json_members(file, ""):
            if key == "model_name" and value:
                return str(value)
    folder = path.absolute().parent.name
    return folder.replace("__", "/") if "__" in folder else "model"


def _filled(sample: Sample, record: Mapping[str, Any], metric: str | None, kept: str) -> Sample:
    # Older logs do not list their metrics, which follow the hashes.
    names = record.get("metrics") or list(record)[list(record).index("target_hash") + 1 :]
    metric = chosen_metric(dict.fromkeys(names), metric, sample.place)
    others = f" (--metric chooses among {quotes(names)})" * (len(names) > 1)
    requests, target = list(record["arguments"].values()), str(record["target"])
    doc = {column_name(key): value for key, value in record["doc"].items()}
    row = Row(file=sample.place, number=0, cells=doc, headings=dict.fromkeys(doc, ""))
    layout = next((each for each in LAYOUTS if doc.keys() >= set(each.columns)), None)

    if isinstance(requests[0].get("arg_1", ""), str):
        # Each option was scored by its likelihood, so there is no reply to read.
        # Mutual information scores each again, after an empty question.
        options, reply = tuple(r.get("arg_1", "").strip() for r in requests if r["arg_0"]), None
        key = int(target) if target.isdecimal() else key_among(options, target)
        lettered = False
    else:
        replies, options = record["resps"][0], lettered_options(_prompt(requests[0]["arg_0"]))
        # A verdict on several replies, such as a vote's, is not that of any one.
        reply = replies[0] if len(replies) == 1 else None
        lettered = bool(options) or target in set(ascii_uppercase)
        listing = doc.get("choices") or doc.get("options")
        if not options and isinstance(listing, list):
            options = tuple(map(str, listing))
        key = key_among(options, target)
    own_id = next((str(doc[name]) for name in _IDS if doc.get(name) is not None), None)
    question = next((doc[name] for name in _QUESTIONS if isinstance(doc.get(name), str)), "")
    if layout:
        question = f"{layout.text(row, 'context')}\n\n{layout.text(row, 'question')}".strip()
    return replace(
        sample,
        id=layout.text(row, "id") if layout else own_id,
        row=str(record["doc_id"]),
        group=(layout and layout.text(row, "group")) or None,
        reply=reply,
        correct=right_or_wrong(record[metric], f"the score {metric!r}{others}", sample.place),
        metric=metric if kept == "none" else f"{metric},{kept}",
        question=question,
        options=options,
        key=key,
        lettered=lettered,
        target=target,
    )


def _prompt(sent: str | list[Any]) -> str:
    """For a chat API, the harness logs a list: of the messages, or of their JSON alone."""
    if isinstance(sent, str):
        return sent
    messages = json.loads(sent[0]) if isinstance(sent[0], str) else sent
    content = messages[-1]["content"]
    return content if isinstance(content, str) else "\n".join(p.get("text", "") for p in content)


FORMAT = LogFormat(name="lm-evaluation-harness", recognises=_recognises, read=_read)
