"""Telling a damaged or hand-edited run, before any figure is computed from it."""

import json
import math
import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

from pydantic import TypeAdapter, ValidationError

from scriptgap.benchmarks.items import CONTROL, Item
from scriptgap.benchmarks.writing import item_record
from scriptgap.errors import InputError
from scriptgap.experiments.records import Settings
from scriptgap.experiments.registry import EXPERIMENTS
from scriptgap.experiments.remedies.asking import pivots
from scriptgap.models.protocol import TOKEN_COUNTS, Reply, Setting, Stop
from scriptgap.runs.plan import Plan

# What each row must satisfy. SQLite itself lets any column hold any type.
_SOUND_ROWS = {
    "replies": f"typeof(text) = 'text' AND stop IN {get_args(Stop)} "
    "AND typeof(ending) IN ('text', 'null') AND typeof(served_model) IN ('text', 'null') "
    "AND batched IN (0, 1) AND "
    + " AND ".join(f"typeof({name}) IN ('integer', 'null')" for name in TOKEN_COUNTS),
    "failures": "typeof(cause) = 'text'",
    "pictures": "typeof(preview) = 'blob'",
    "items": "typeof(picture) IN ('text', 'null')",
    "plan": "typeof(key) = 'text' AND coalesce(given_correct, 0) IN (0, 1)",
}


@contextmanager
def damage_named(path: Path) -> Iterator[None]:
    """Stored values are decoded with no checks of their own, so a bad one fails in any way."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        if isinstance(error, ValidationError):
            first = error.errors()[0]
            cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        raise InputError(
            f"{path} is damaged, or was edited by hand ({cause[:200]}). "
            "Use a copy from before, or run again with another --out."
        ) from error


def check_tables(sql: sqlite3.Connection, about: Mapping[str, object]) -> None:
    _require_type(str | None, about.get("stopped"))
    for table, sound in _SOUND_ROWS.items():
        if sql.execute(f"SELECT 1 FROM {table} WHERE ({sound}) IS NOT 1").fetchone():
            raise ValueError(f"the table {table} holds a value of the wrong kind")
    # Only imported replies come with a verdict, and without a request.
    unasked = (
        "SELECT 1 FROM plan WHERE key NOT IN (SELECT key FROM requests) OR given_correct NOT NULL"
    )
    if about["identity"] is not None and sql.execute(unasked).fetchone():
        raise ValueError("its plan and its requests do not match")
    sent = sql.execute("SELECT DISTINCT sent FROM replies").fetchall()
    _require_type(list[dict[str, Setting]], [json.loads(text) for (text,) in sent])


def check_plan(plan: Plan) -> None:
    benchmark = plan.benchmark
    _require_type(Settings, plan.settings)
    if plan.settings.shots < 1 or plan.settings.seed < 0:
        raise ValueError("its settings are out of range")
    _require_type(
        tuple[str, list[str], dict[str, Setting] | None],
        (benchmark.name, plan.notes, plan.identity),
    )
    scripts = set(benchmark.scripts)
    if not 2 <= len(benchmark.scripts) == len(scripts & benchmark.language.scripts.keys()):
        raise ValueError("its scripts are not its language's")
    items = benchmark.by_id
    if len(items) < len(benchmark.items) or items.keys() != {entry.id for entry in plan.entries}:
        raise ValueError("its plan and its items do not match")
    if not items:
        raise ValueError("it has no items")
    for item in benchmark.items:
        _check_item(item, scripts)
    _check_entries(plan, items)


def check_scores(plan: Plan, replies: Mapping[str, Reply]) -> None:
    for entry in plan.entries:
        scores = reply.scores if (reply := replies.get(entry.key)) else None
        if scores is not None and (len(scores) != len(entry.order) or any(map(math.isnan, scores))):
            raise ValueError(f"a reply to item {entry.id!r} lacks a score for each option")


def _check_item(item: Item, scripts: set[str]) -> None:
    wordings = [*item.scripts.values(), *filter(None, [item.control])]
    nested = ("scripts", CONTROL, "homograph")
    optional = [value for key, value in item_record(item).items() if key not in nested]
    texts = [item.id, *(text for each in wordings for text in (each.question, *each.options))]
    keys = {(len(w.options), w.options.index(w.answer)) for w in wordings if w.answer in w.options}
    if (
        item.scripts.keys() != scripts
        or not scripts.issuperset(item.homograph)
        or not all(isinstance(text, str) for text in (*texts, *optional))
        or not all(each.answer in each.options for each in wordings if each.options)
        or len(keys) > 1
    ):
        raise ValueError(f"item {item.id!r} lacks a script, a text or one answer for all scripts")


def _check_entries(plan: Plan, items: Mapping[str, Item]) -> None:
    scripts = plan.benchmark.scripts
    if len({entry[:5] for entry in plan.entries}) < len(plan.entries):
        raise ValueError("its plan has a row twice")
    for id, order in {(entry.id, entry.order) for entry in plan.entries}:
        if sorted(order) != list(range(items[id].option_count)) or float in map(type, order):
            raise ValueError(f"item {id!r} has the option order {order}")
    for id, script in {(entry.id, entry.script) for entry in plan.entries}:
        if script not in scripts and not (script == CONTROL and items[id].control):
            raise ValueError(f"item {id!r} has no script {script!r}")
    for entry in plan.entries:
        if (shown := entry.shown) and (
            {len(shown.options), len(shown.spellings or shown.options)} != {len(entry.order)}
            or shown.script not in pivots(plan.benchmark)
        ):
            raise ValueError(f"a remedy's text for item {entry.id!r} does not fit that item")
    asked = Counter(entry[:4] for entry in plan.entries if entry.script != CONTROL)
    for (_, name, condition, id), count in asked.items():
        if name not in EXPERIMENTS:
            raise ValueError(f"there is no experiment {name!r}")
        conditions: Sequence[str | None] = EXPERIMENTS[name].conditions(scripts, items[id])
        if (EXPERIMENTS[name].branch(condition) or condition) not in conditions:
            raise ValueError(f"{name} has no condition {condition!r} for item {id!r}")
        # Rows that are gone from one script would hide a gap, or make one.
        if count != len(scripts) and not EXPERIMENTS[name].may_be_partial:
            raise ValueError(f"{name} lacks item {id!r} in a script")


def _require_type(kind: Any, value: object) -> None:
    """Through JSON, since pydantic takes a dataclass's instance on trust."""
    TypeAdapter(kind).validate_json(json.dumps(value, default=asdict), strict=True)
