"""A run's outcomes as a table."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from scriptgap.analysis.evaluation import read_run
from scriptgap.analysis.reading import Reader
from scriptgap.analysis.remedies import attempts
from scriptgap.benchmarks.items import Item
from scriptgap.experiments.records import Outcome
from scriptgap.files.paths import require_replaceable
from scriptgap.files.tables import read_table
from scriptgap.files.writing import write_table
from scriptgap.options import MatcherName
from scriptgap.runs.store import Contents

_FIELDS = (
    "model",
    "experiment",
    "condition",
    "id",
    "script",
    "reply",
    "choice",
    "outcome",
    "rule",
    "other_script",
    "input_tokens",
    "output_tokens",
)
_COLUMNS = (*_FIELDS, "stop", "other_form")
# What `score` needs to read back repeated tries, and verdicts with no benchmark.
_MORE_COLUMNS = ("repeat", "correct", "group", "concept", "category")


def export_outcomes(run: Path, to: Path, matcher: MatcherName | None) -> None:
    """Write a row for each request of a run, and one for each answer that a remedy made of some."""
    require_replaceable(to, "an earlier export", _is_export)
    contents, matcher = read_run(run, matcher)
    rows = _rows(contents, matcher)
    columns: tuple[str, ...] = _COLUMNS
    items = contents.plan.benchmark.by_id
    if matcher == "source" or any(item.try_of for item in items.values()):
        columns += _MORE_COLUMNS
        rows = _with_more(rows, items)
    write_table(to, columns, rows)


def _rows(contents: Contents, matcher: MatcherName) -> Iterator[list[Any]]:
    def row(outcome: Outcome, stop: str | None) -> list[Any]:
        return [*(getattr(outcome, name) for name in _FIELDS), stop, outcome.other_form]

    entries = contents.plan.entries
    outcomes = list(map(Reader(contents, matcher).outcome, entries))
    for entry, outcome in zip(entries, outcomes, strict=True):
        reply = contents.replies.get(entry.key)
        yield row(outcome, reply.stop if reply else None)
    conditions = {entry.condition for entry in entries if entry.experiment == "remedy"}
    for name, attempt in attempts(contents, entries, outcomes).items():
        if name not in conditions:
            yield from (row(outcome, None) for outcome in attempt.outcomes)


def _with_more(rows: Iterator[list[Any]], items: Mapping[str, Item]) -> Iterator[list[Any]]:
    tries, numbers = Counter[str](), {}
    for item in items.values():
        tries[item.try_of or item.id] += 1
        numbers[item.id] = tries[item.try_of or item.id]
    id, outcome = _FIELDS.index("id"), _FIELDS.index("outcome")
    for row in rows:
        item = items[row[id]]
        row[id] = item.try_of or item.id
        correct = None if row[outcome] == "error" else row[outcome] == "correct"
        yield [*row, numbers[item.id], correct, item.group, item.concept, item.category]


def _is_export(path: Path) -> bool:
    """One with further columns holds its user's own work."""
    return next(read_table(path, _FIELDS)).headings.keys() <= {*_COLUMNS, *_MORE_COLUMNS}
