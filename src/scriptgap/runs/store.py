"""A run's tables: its plan, its requests, and what came back for them."""

import hashlib
import json
import sqlite3
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields
from functools import lru_cache
from itertools import chain
from operator import attrgetter
from pathlib import Path
from sys import intern
from typing import Any

from pydantic import TypeAdapter, ValidationError

from scriptgap.benchmarks.items import Benchmark
from scriptgap.benchmarks.writing import item_from_record, item_record
from scriptgap.errors import InputError
from scriptgap.experiments.draws import Draws
from scriptgap.experiments.records import REMEDY_SETTINGS, Settings, Shown
from scriptgap.files.pictures import Picture
from scriptgap.files.text import storable
from scriptgap.languages.records import Language
from scriptgap.models.batches import Batch, Wasted
from scriptgap.models.prices import Price
from scriptgap.models.protocol import Failure, Reply, Setting
from scriptgap.runs.connection import unwritable
from scriptgap.runs.damage import check_plan, check_scores, check_tables, damage_named
from scriptgap.runs.plan import Entry, Plan
from scriptgap.version import __version__

# Each field of a reply has a column of its name.
_REPLY_FIELDS = [field.name for field in fields(Reply)]
_reply_values = attrgetter(*_REPLY_FIELDS)
_REPLY_COLUMNS = ", ".join(_REPLY_FIELDS)
_SET_ASIDE = "UPDATE replies SET key = key || '@' || rowid WHERE key = ?"
# Python is slow to hand None to SQLite, and to run a statement. So a plan's empty cells travel as
# '', and many entries go in one statement.
_ENTRY_CELLS = "(?, ?, nullif(?, ''), ?, ?, ?, ?, nullif(?, ''), nullif(?, ''))"
_ENTRIES_AT_ONCE = 100
_SHOWN = TypeAdapter(Shown)

to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


@dataclass(frozen=True)
class Contents:
    """A plan, with what has come back for it."""

    plan: Plan
    replies: Mapping[str, Reply]
    failures: Mapping[str, str]
    # Why the latest command ended early, if it did.
    stopped: str | None


class Store:
    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._sql = connection
        self._path = path
        # Nobody else can write while this store does, so its own plan need not be read back.
        self._saved_plan: Plan | None = None

    def plan(self) -> Plan | None:
        if self._saved_plan:
            return self._saved_plan
        with damage_named(self._path):
            about = self._about()
            if not about and not self._sql.execute("SELECT 1 FROM plan").fetchone():
                return None
            check_tables(self._sql, about)
            plan = self._plan(about)
            check_plan(plan)
            return plan

    def _plan(self, about: Mapping[str, Any]) -> Plan:
        items, pictures = [], {}
        for record, picture in self._sql.execute(
            "SELECT record, picture FROM items ORDER BY position"
        ):
            items.append(item_from_record(json.loads(record)))
            if picture is not None:
                pictures[items[-1].id] = picture
        try:
            language = Language.model_validate(about["language"])
        except ValidationError as error:
            if about["scriptgap"] == __version__:
                raise
            raise InputError(
                f"{self._path} was made by scriptgap {about['scriptgap']}, and holds language "
                "rules that this one cannot read. Upgrade scriptgap."
            ) from error
        benchmark = Benchmark(about["benchmark"], language, tuple(about["scripts"]), tuple(items))
        entries = [
            Entry(
                model=intern(model),
                experiment=intern(name),
                condition=condition,
                id=intern(id),
                script=intern(script),
                key=intern(key),
                order=_order(order),
                given_correct=given,
                shown=None if shown is None else _SHOWN.validate_json(shown),
            )
            for model, name, condition, id, script, key, order, given, shown in self._sql.execute(
                "SELECT * FROM plan ORDER BY rowid"
            )
        ]
        settings = Settings(**about["settings"])
        return Plan(
            benchmark=benchmark,
            settings=settings,
            entries=entries,
            pictures=pictures,
            identity=about["identity"],
            notes=about["notes"],
            price=Price(*map(float, about["price"])) if about.get("price") else None,
        )

    def contents(self) -> Contents | None:
        # One transaction, since a run may be writing meanwhile.
        with damage_named(self._path), self._sql:
            self._sql.execute("BEGIN")
            if (plan := self.plan()) is None:
                return None
            rows = self._sql.execute(f"SELECT {_REPLY_COLUMNS} FROM replies ORDER BY rowid")
            planned = {entry.key for entry in plan.entries}
            replies = {intern(row[0]): _reply(*row) for row in rows if row[0] in planned}
            check_scores(plan, replies)
            failures = dict(self._sql.execute("SELECT key, cause FROM failures"))
            return Contents(plan, replies, failures, self._about().get("stopped"))

    def draws(self, plan: Plan) -> Draws | None:
        """What was drawn when this plan's model was last asked with its settings, if stored."""
        query = "SELECT value FROM about WHERE name = ?"
        row = self._sql.execute(query, [_draws_name(plan)]).fetchone()
        with damage_named(self._path):
            return TypeAdapter(Draws).validate_json(row[0]) if row else None

    def replied(self) -> set[str]:
        """The requests that have a reply which was not set aside."""
        query = "SELECT key FROM replies WHERE substr(key, 65, 1) != '@'"
        return {key for (key,) in self._sql.execute(query)}

    def replies_by_model(self) -> dict[tuple[str, bool], list[Reply]]:
        """Every reply that was asked for, by its model and whether that had another address."""
        rows = self._sql.execute(
            "SELECT json_extract(body, '$.model'), json_type(body, '$.identity.endpoint'), "
            f"{_REPLY_COLUMNS} FROM replies JOIN (SELECT key AS asked, body FROM requests) "
            # The key of a reply that was set aside has more after its hash.
            "ON asked = substr(key, 1, 64) ORDER BY replies.rowid"
        )
        found: dict[tuple[str, bool], list[Reply]] = {}
        with damage_named(self._path):
            for model, endpoint, *row in rows:
                found.setdefault((model, bool(endpoint)), []).append(_reply(*row))
        return found

    def settings_sent(self, keys: Container[str]) -> dict[str, dict[str, Setting]]:
        """The settings with which the model answered each of these requests, the earliest first."""
        rows = self._sql.execute("SELECT key, sent FROM replies WHERE stop != 'refused'").fetchall()
        return {key: _sent(sent) for key, sent in rows if key in keys}

    def served(self, keys: Container[str]) -> dict[str, str]:
        """The model that answered each of these requests, where it is known, the earliest first."""
        query = "SELECT key, served_model FROM replies WHERE served_model NOT NULL ORDER BY rowid"
        return {key: name for key, name in self._sql.execute(query) if key in keys}

    def set_aside(self, key: str) -> None:
        """Make room for a new reply. The old one was paid for, so it stays under another key."""
        with self._writing() as sql:
            sql.execute(_SET_ASIDE, [key])

    def batches(self) -> list[Batch]:
        """The batches whose results are not all stored."""
        rows = self._sql.execute("SELECT record FROM batches ORDER BY rowid").fetchall()
        with damage_named(self._path):
            return [TypeAdapter(Batch).validate_json(record) for (record,) in rows]

    def save_batch(self, batch: Batch) -> None:
        with self._writing() as sql:
            if batch.id is None:
                # From here on, a reply to one of these requests can only be this batch's own.
                sql.executemany(_SET_ASIDE, ([key] for key in batch.lines))
            sql.execute("REPLACE INTO batches VALUES (?, ?)", [batch.name, to_json(asdict(batch))])

    def drop_batch(self, batch: Batch) -> None:
        with self._writing() as sql:
            sql.execute("DELETE FROM batches WHERE name = ?", [batch.name])

    def failed(self) -> set[str]:
        return {key for (key,) in self._sql.execute("SELECT key FROM failures")}

    def previews(self) -> dict[str, bytes]:
        query = "SELECT digest, preview FROM pictures WHERE digest IN (SELECT picture FROM items)"
        return dict(self._sql.execute(query))

    def save_plan(
        self,
        plan: Plan,
        *,
        draws: Draws | None = None,
        requests: Iterable[tuple[str, str]] = (),
        pictures: Iterable[Picture] = (),
        results: Iterable[Reply | Failure] = (),
    ) -> None:
        """Put this plan in the place of the last, and add what it refers to, all or nothing."""
        about = {
            "benchmark": plan.benchmark.name,
            "language": plan.benchmark.language.model_dump(mode="json"),
            "scripts": plan.benchmark.scripts,
            "settings": asdict(plan.settings),
            "identity": plan.identity,
            "notes": plan.notes,
            "price": plan.price,
            "scriptgap": __version__,
        }
        if draws is not None:
            about[_draws_name(plan)] = vars(draws)
        items = ((to_json(item_record(i)), plan.pictures.get(i.id)) for i in plan.benchmark.items)
        with self._writing() as sql:
            sql.execute("DELETE FROM about WHERE name NOT LIKE 'draws %'")
            for table in ("items", "plan"):
                sql.execute(f"DELETE FROM {table}")
            facts = ((name, to_json(value)) for name, value in about.items())
            sql.executemany("REPLACE INTO about VALUES (?, ?)", facts)
            sql.executemany("INSERT INTO items (record, picture) VALUES (?, ?)", items)
            for start in range(0, len(plan.entries), _ENTRIES_AT_ONCE):
                rows = list(map(_entry_row, plan.entries[start : start + _ENTRIES_AT_ONCE]))
                cells = ", ".join([_ENTRY_CELLS] * len(rows))
                sql.execute(f"INSERT INTO plan VALUES {cells}", list(chain.from_iterable(rows)))
            sql.executemany("INSERT OR IGNORE INTO requests VALUES (?, ?)", requests)
            known = {digest for (digest,) in sql.execute("SELECT digest FROM pictures")}
            previews = ((p.digest, p.preview()) for p in set(pictures) if p.digest not in known)
            sql.executemany("INSERT INTO pictures VALUES (?, ?)", previews)
            # SQLite inserts many rows faster when they come sorted by their key.
            self._add(sorted(results, key=attrgetter("key")))
        self._saved_plan = plan

    def save_previews(self, previews: Iterable[tuple[str, bytes]]) -> None:
        with self._writing() as sql:
            sql.executemany("INSERT OR IGNORE INTO pictures VALUES (?, ?)", previews)

    def save(self, result: Reply | Failure) -> None:
        with self._writing():
            self._add([result, result.reply] if isinstance(result, Wasted) else [result])

    def save_stop(self, cause: str) -> None:
        with self._writing() as sql:
            sql.execute("REPLACE INTO about VALUES ('stopped', ?)", [to_json(storable(cause))])

    def _add(self, results: Sequence[Reply | Failure]) -> None:
        self._sql.executemany(
            "REPLACE INTO failures VALUES (?, ?)",
            ((r.key, storable(r.cause)) for r in results if isinstance(r, Failure)),
        )
        self._sql.executemany(
            f"INSERT OR IGNORE INTO replies ({_REPLY_COLUMNS}) "
            f"VALUES ({', '.join('?' * len(_REPLY_FIELDS))})",
            (_reply_row(result) for result in results if isinstance(result, Reply)),
        )

    def _about(self) -> dict[str, Any]:
        rows = self._sql.execute("SELECT * FROM about WHERE name NOT LIKE 'draws %'")
        return {name: json.loads(value) for name, value in rows}

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with unwritable(self._path), self._sql:
            # The lock is taken first, so that no reader can hold up a half-made write.
            self._sql.execute("BEGIN EXCLUSIVE")
            yield self._sql


def _draws_name(plan: Plan) -> str:
    settings = {k: v for k, v in asdict(plan.settings).items() if k not in REMEDY_SETTINGS}
    command = to_json([plan.entries[0].model, plan.identity, settings])
    return f"draws {hashlib.sha256(command.encode()).hexdigest()}"


@lru_cache(4096)
def _order(text: str) -> tuple[int, ...]:
    return tuple(json.loads(text))


_order_text = lru_cache(4096)(to_json)
_sent = lru_cache(64)(json.loads)


def _entry_row(entry: Entry) -> tuple[object, ...]:
    model, experiment, condition, id, script, key, order, given, shown = entry
    verdict = "" if given is None else given
    wording = to_json(asdict(shown)) if shown else ""
    return model, experiment, condition or "", id, script, key, _order_text(order), verdict, wording


def _reply_row(reply: Reply) -> list[object]:
    values = dict(zip(_REPLY_FIELDS, _reply_values(reply), strict=True))
    values["text"] = storable(reply.text)
    values["sent"] = to_json(dict(reply.sent)) if reply.sent else "{}"
    values["scores"] = None if reply.scores is None else to_json(reply.scores)
    return list(values.values())


def _reply(*row: Any) -> Reply:
    values = dict(zip(_REPLY_FIELDS, row, strict=True))
    values["sent"] = _sent(values["sent"])
    values["scores"] = values["scores"] and tuple(json.loads(values["scores"]))
    values["served_model"] = values["served_model"] and intern(values["served_model"])
    values["batched"] = bool(values["batched"])
    return Reply(**values)
