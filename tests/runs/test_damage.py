"""A run's file that is damaged, locked or cannot be written gets a message with the cause."""

import _thread
import shutil
import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest
from support.builders import write_benchmark_file
from support.cli import cli
from support.scripted import Scripted

import scriptgap
from scriptgap.runs import connection, run_folder

FIRST = "WHERE rowid = 1"
EDITS = [
    *(f"DROP TABLE {name}" for name in ("about", "items", "plan", "replies", "failures")),
    *(f"DELETE FROM {name}" for name in ("about", "items", "plan")),
    *(f"DELETE FROM about WHERE name = '{name}'" for name in ("settings", "scripts", "notes")),
    *(
        f"UPDATE about SET value = '{value}' WHERE name = '{name}'"
        for name in ("settings", "scripts", "notes", "language", "benchmark", "identity")
        for value in ("{oops", "7")
    ),
    "UPDATE about SET value = json_set(value, '$.protocol', 'mine') WHERE name = 'settings'",
    "REPLACE INTO about VALUES ('stopped', '[1]')",
    f"DELETE FROM items {FIRST}",
    f"UPDATE items SET record = '[]' {FIRST}",
    f"UPDATE items SET record = json_remove(record, '$.scripts.roman') {FIRST}",
    f"UPDATE items SET record = json_set(record, '$.scripts.roman.answer', 'x') {FIRST}",
    f"UPDATE items SET record = json_set(record, '$.scripts.roman.question', 3) {FIRST}",
    f"DELETE FROM plan {FIRST}",
    "DELETE FROM plan WHERE script = 'roman'",
    f"INSERT INTO plan SELECT * FROM plan {FIRST}",
    *(f"UPDATE plan SET {name} = 'x' {FIRST}" for name in ("experiment", "id", "script", "key")),
    *(f"UPDATE plan SET {name} = 'x'" for name in ("condition", "option_order", "given_correct")),
    f"UPDATE plan SET option_order = '[0,1,2,9]' {FIRST}",
    "ALTER TABLE plan ADD COLUMN mine",
    *(f"UPDATE replies SET {name} = 'x'" for name in ("stop", "sent", "input_tokens")),
    "UPDATE replies SET sent = '[]'",
    "UPDATE replies SET text = x'ff'",
    "UPDATE pictures SET preview = 3",
]


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).parent / "format-2", tmp_path / "stored")


def assert_refused(stored):
    checked = cli("check", stored / "run")
    assert (checked.exit_code, checked.stdout) == (2, "")
    assert str(stored / "run") in checked.stderr
    model = Scripted(stored / "benchmark" / "benchmark.json")
    with pytest.raises(scriptgap.InputError, match=r"run\.sqlite") as _kept:
        scriptgap.run(stored / "benchmark", model, out=stored / "run")
    assert model.seen == []
    # A notebook keeps the last error, which must not keep the file locked.
    with closing(sqlite3.connect(stored / "run" / "run.sqlite", timeout=0)) as database:
        database.execute("BEGIN EXCLUSIVE")


@pytest.mark.parametrize("statement", EDITS)
def test_a_hand_edited_run_is_bad_input(stored, statement):
    with closing(sqlite3.connect(stored / "run" / "run.sqlite")) as database, database:
        database.execute(statement)
    assert_refused(stored)


def test_a_run_that_was_cut_short_is_bad_input(stored):
    file = stored / "run" / "run.sqlite"
    file.write_bytes(file.read_bytes()[:20_000])
    checked = cli("check", file)
    assert (checked.exit_code, "cannot be read as a run" in checked.stderr) == (2, True)


@pytest.mark.parametrize("ending", ["closed", "ctrl-c"])
def test_a_half_read_query_is_waited_for_aloud(tmp_path, monkeypatch, caplog, ending):
    monkeypatch.setattr(connection, "QUIET_SECONDS", 0)
    benchmark = write_benchmark_file(tmp_path / "items", 4)
    viewers = []

    def when_told():
        deadline = time.monotonic() + 20
        while "Waiting for" not in caplog.text and time.monotonic() < deadline:
            time.sleep(0.01)
        viewers[0].close() if ending == "closed" else _thread.interrupt_main()

    def behave(seen):
        if len(model.seen) == 5:
            viewer = sqlite3.connect("run/run.sqlite", check_same_thread=False)
            viewers.append(viewer.execute("SELECT * FROM plan"))
            threading.Thread(target=when_told).start()
        return seen.right

    model = Scripted(benchmark, behave)
    try:
        result = scriptgap.run(benchmark, model, out="run")
    except scriptgap.Interrupted as interrupted:
        result = interrupted.result
    viewers[0].connection.close()

    assert "which another program has locked" in caplog.text
    assert "disk" not in caplog.text
    assert (result.complete, len(model.seen)) == ((True, 12) if ending == "closed" else (False, 5))


@pytest.mark.parametrize(
    ("pragma", "cause"),
    [("max_page_count = 1", "the disk is full"), ("query_only = 1", "readonly")],
)
def test_the_disk_is_blamed_only_when_it_is_full(tmp_path, pragma, cause):
    with run_folder.writing(tmp_path / "run") as stored:
        stored._sql.execute(f"PRAGMA {pragma}")
        with pytest.raises(scriptgap.RunStopped, match=cause):
            stored.save(scriptgap.Reply("key", "x" * 100_000))
