"""A connection to a run's file that waits for other programs, and names the cause of a failure."""

import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from weakref import WeakSet

from scriptgap.errors import InputError, RunStopped, log
from scriptgap.files.limits import MEGABYTE

# SQLite does not hear Ctrl-C while it waits, so it is left to wait only briefly at a time.
_TRY_SECONDS = 0.2
# A shorter wait is another scriptgap process reading or saving, and is not worth a line.
QUIET_SECONDS = 2.0
_DISK_FAULTS = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_PERM,
)


class _Patient(sqlite3.Connection):
    """Waits for a lock for as long as it takes: to give up would lose the replies in hand."""

    def __init__(self, path: Path, mode: str) -> None:
        address = f"{path.resolve().as_uri()}?mode={mode}"
        super().__init__(address, uri=True, timeout=_TRY_SECONDS, isolation_level=None)
        self._path = path
        self._cursors: WeakSet[sqlite3.Cursor] = WeakSet()

    def execute(self, *statement: Any) -> sqlite3.Cursor:
        cursor = self._when_free(super().execute, *statement)
        self._cursors.add(cursor)
        return cursor

    def close(self) -> None:
        # A half-read cursor would keep its lock for as long as a traceback refers to it.
        for cursor in list(self._cursors):
            cursor.close()
        super().close()

    def executescript(self, script: str) -> sqlite3.Cursor:
        """The script must take its lock with its first statement, as it may be begun again."""
        return self._when_free(super().executescript, script)

    def _when_free(self, step: Callable[..., sqlite3.Cursor], *statement: Any) -> sqlite3.Cursor:
        began, said = time.monotonic(), False
        while True:
            try:
                return step(*statement)
            except sqlite3.OperationalError as error:
                if _code(error) != sqlite3.SQLITE_BUSY:
                    raise
            if not said and time.monotonic() - began > QUIET_SECONDS:
                said = True
                log.warning(
                    "Waiting for %s, which another program has locked, such as a database viewer "
                    "or a notebook with a half-read query. Close that to go on, or press Ctrl-C.",
                    self._path,
                )


@contextmanager
def open_database(path: Path, mode: str) -> Iterator[sqlite3.Connection]:
    try:
        with closing(_Patient(path, mode)) as connection:
            yield connection
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path} cannot be read as a run ({error}).") from error


@contextmanager
def unwritable(path: Path) -> Iterator[None]:
    """Stop the run if the disk refuses a write. Any other error is the file's own."""
    try:
        yield
    except sqlite3.OperationalError as error:
        if _code(error) not in _DISK_FAULTS:
            raise
        # Some file systems report a full disk as any other failed write.
        full = _code(error) == sqlite3.SQLITE_FULL or _is_full(path.parent)
        cause = "the disk is full" if full else error
        raise RunStopped(
            f"{path} cannot be written: {cause}. The stored replies are safe."
        ) from error


def _is_full(folder: Path) -> bool:
    return folder.is_dir() and shutil.disk_usage(folder).free < MEGABYTE


def _code(error: sqlite3.Error) -> int:
    """SQLite's code for an error, without the detail in its upper bits."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF
