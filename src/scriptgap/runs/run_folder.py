"""Finding, locking and opening a run. Its folder holds one SQLite file.

The file uses the rollback journal and not WAL, which needs shared memory and so fails on network
file systems.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from scriptgap.errors import InputError
from scriptgap.files.paths import require_replaceable, user_path
from scriptgap.runs.connection import open_database, unwritable
from scriptgap.runs.migrations import APPLICATION_ID, FORMAT, migrate
from scriptgap.runs.store import Store

FILE = "run.sqlite"


def _format_of(connection: sqlite3.Connection, path: Path) -> int:
    """The file's format, or 0 if it is empty. A file that is not ours to read is refused."""
    application, stored_format = (
        int(connection.execute(f"PRAGMA {name}").fetchone()[0])
        for name in ("application_id", "user_version")
    )
    if application != APPLICATION_ID:
        if connection.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise InputError(f"{path} is not a scriptgap run.")
        return 0
    if stored_format > FORMAT:
        raise InputError(
            f"{path} has format {stored_format}, and this scriptgap reads up to {FORMAT}. "
            "Upgrade scriptgap."
        )
    return stored_format


def place_of(run: Path | str) -> Path:
    """A run is known by its folder, or by its file if that was given another name."""
    path = user_path(run)
    return path.parent if path.name == FILE and not path.is_dir() else path


def _file_at(place: Path) -> Path:
    return place if place.is_file() else user_path(place / FILE)


def is_run(place: Path) -> bool:
    """Whether a run is meant, sound or not, and not a benchmark."""
    if not place.is_file():
        return (place / FILE).exists()
    with suppress(OSError), place.open("rb") as file:
        return file.read(15) == b"SQLite format 3"
    return False


def holds_run(place: Path) -> bool:
    if not (path := _file_at(place)).is_file():
        return False
    with open_database(path, "rw") as connection:
        return _format_of(connection, path) > 0


@contextmanager
def reading(place: Path) -> Iterator[Store]:
    if not holds_run(place):
        raise InputError(f"{place} is not a run folder with a {FILE}, nor a run's file.")
    path = _file_at(place)
    # Not read-only: after a crash the reader must be able to roll back the last write.
    with open_database(path, "rw") as connection:
        if _format_of(connection, path) == FORMAT:
            yield Store(connection, path)
            return
        # Reading never changes a run, so an older format is migrated in a temporary copy.
        with closing(sqlite3.connect("", isolation_level=None)) as copy:
            with connection:
                # Take the lock first: `backup` would wait for it without hearing Ctrl-C.
                connection.execute("BEGIN")
                _format_of(connection, path)
                connection.backup(copy)
            migrate(copy, _format_of(copy, path))
            yield Store(copy, path)


@contextmanager
def locked(lock: Path, folder: Path) -> Iterator[None]:
    """Keep other processes out. The system releases the lock however this one ends."""
    require_replaceable(lock, "scriptgap's lock", lambda _: False)
    with ExitStack() as stack:
        try:
            lock.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(lock, blocking=False))
        except Timeout:
            raise InputError(
                f"{folder} is in use by another scriptgap process. "
                "Wait for it to end, or choose another --out."
            ) from None
        except OSError as error:
            raise InputError(f"{folder} cannot hold a run ({error.strerror}).") from error
        yield


@contextmanager
def writing(folder: Path) -> Iterator[Store]:
    """Open or create a run."""
    path = _file_at(folder)
    lock = path.with_name(".lock" if path.name == FILE else f".{path.name}.lock")
    if path == folder and not holds_run(path):
        raise InputError(f"{path} is not a scriptgap run.")
    with locked(lock, folder), open_database(path, "rwc") as connection:
        stored_format = _format_of(connection, path)
        with unwritable(path):
            migrate(connection, stored_format)
        # Each reply is a commit. Keeping the journal file between them halves their cost.
        connection.executescript("PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = NORMAL")
        try:
            yield Store(connection, path)
        finally:
            # Removes the empty journal. A plain cursor does not wait if the file is locked.
            with suppress(sqlite3.OperationalError):
                connection.cursor().execute("PRAGMA journal_mode = DELETE")


def read_previews(folder: Path) -> dict[str, bytes]:
    with reading(folder) as store:
        return store.previews()
