"""The output folder, which changes only once the whole benchmark is drawn."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scriptgap.errors import InputError
from scriptgap.files import limits
from scriptgap.files.rows import quotes
from scriptgap.files.writing import write_bytes, write_table, write_text
from scriptgap.languages.folders import LANGUAGE_FILE
from scriptgap.languages.records import Language
from scriptgap.languages.transliterate.letters import LETTERS, TABLES, as_rows, read_letters

BENCHMARK = "benchmark.json"
RECORD = "generated.json"
IMAGES = "images"


@contextmanager
def staging(out: Path) -> Iterator[Path]:
    """A scratch folder on the same disk as `out`. A failure leaves no trace of either."""
    made = [folder for folder in (out, *out.parents) if not folder.exists()]
    try:
        out.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=out, prefix=".drawing-") as scratch:
            (Path(scratch) / IMAGES).mkdir()
            yield Path(scratch)
    except OSError as error:
        raise InputError(f"{out}: cannot be written ({error.strerror or error}).") from error
    finally:
        for folder in made:
            with suppress(OSError):  # It is not empty.
                folder.rmdir()


def bring_rules(source: Path, language: Language, staged: Path) -> None:
    """A user's rules and tables travel with the benchmark, and are read from beside it."""
    tables = [path for path in source.glob(f"{TABLES}/*.toml") if path.is_file()]
    for path in (source / LANGUAGE_FILE, *tables):
        write_bytes(staged / path.relative_to(source), limits.read_bytes(path))
    if letters := read_letters(source, language):
        heading, *rows = as_rows(letters, language.scripts)
        write_table(staged / TABLES / f"{LETTERS}.csv", heading, rows, bom=True)


def publish(staged: Path, out: Path, record: Mapping[str, Any]) -> bool:
    """Move the staged files into `out`, and say whether they replaced another benchmark.

    The record lists each file's digest. That is how a later call tells the files that it may
    replace or remove from those that the user made or edited.
    """
    new = {name: _digest(staged / name) for name in _names(staged)}
    recorded = _recorded(out / RECORD)
    old = {name: _digest(out / name) for name in _names(out) if name in new or name in recorded}
    users = [name for name in old if old[name] not in (new.get(name), recorded.get(name))]
    if users:
        raise InputError(
            f"{out} holds files that were edited, or not made by generate: {quotes(users, 5)}. "
            "Move them away, or choose another folder."
        )
    for name in old.keys() - new.keys():
        (out / name).unlink()
    # The benchmark goes last, so that it never names a picture that is not there yet.
    for name in sorted(new, key=lambda name: name == BENCHMARK):
        (out / name).parent.mkdir(exist_ok=True)
        (staged / name).replace(out / name)
    write_text(out / RECORD, json.dumps({**record, "files": new}, indent=1) + "\n")
    return any(digest != new.get(name) for name, digest in old.items())


def _names(folder: Path) -> list[str]:
    patterns = (BENCHMARK, f"{IMAGES}/*", LANGUAGE_FILE, f"{TABLES}/*")
    paths = (path for pattern in patterns for path in folder.glob(pattern))
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def _recorded(path: Path) -> Mapping[str, str]:
    if not path.exists():
        return {}
    with suppress(ValueError, KeyError, TypeError):
        return dict(json.loads(path.read_bytes())["files"])
    raise InputError(f"{path} was not made by generate. Move it away, or choose another folder.")


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
