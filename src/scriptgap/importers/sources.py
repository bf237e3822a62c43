"""The `[SCRIPT=]FILE` arguments of `score` and `import`, and the script that a name tells."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scriptgap.errors import InputError
from scriptgap.files.paths import user_path
from scriptgap.files.rows import column_name
from scriptgap.files.tables import read_table
from scriptgap.languages.folders import split_tag
from scriptgap.languages.registry import canonical_script_name

Files = str | Path | Sequence[str | Path] | Mapping[str, str | Path]

_TAG = re.compile(r"(?<![a-z])(?=([a-z]{2,3}[-_][a-z]{4})(?![a-z]))", re.I)
_TOP_BYTES = 65_536


class Given(NamedTuple):
    """A file, a folder or a name on the Hub, and the script that the user gave it, if any."""

    source: str
    script: str | None = None

    @property
    def path(self) -> Path:
        return user_path(self.source)


def given_files(files: Files) -> list[Given]:
    if isinstance(files, Mapping):
        given = [Given(str(file), canonical_script_name(name)) for name, file in files.items()]
    else:
        given = list(map(_given, [files] if isinstance(files, str | Path) else files))
    if not given:
        raise InputError("Name at least one file.")
    return list(dict.fromkeys(given))


def _given(argument: str | Path) -> Given:
    script, _, file = str(argument).partition("=")
    is_path = isinstance(argument, Path) or os.path.exists(argument)  # noqa: PTH110
    if is_path or not (script.strip() and file) or re.search(r"[/\\:]", script):
        return Given(str(argument))
    return Given(file, canonical_script_name(script))


def split_name(name: str) -> tuple[str, str | None]:
    """A name without its script's tag, and that tag: belebele_ace_Arab is belebele, ace_Arab."""
    found = [match for match in _TAG.finditer(name) if split_tag(match[1])]
    if not found:
        return name, None
    # A tag in its usual letter case is the surer one: "qa_thai_zho_Hant" is in zho_Hant.
    match = max(reversed(found), key=lambda each: each[1][-4:].istitle())
    rest = name[: match.start(1)].rstrip("-_. ") + name[match.end(1) :]
    return rest.strip("-_. "), canonical_script_name(match[1].replace("-", "_"))


def tag_in(*names: str) -> str | None:
    """The tag in the first of these names that has one."""
    return next(filter(None, (split_name(name)[1] for name in names)), None)


def no_script(path: object) -> InputError:
    return InputError(
        f"{path}: nothing names its script. Put a tag in its name, as LANGUAGE_Cyrl, "
        f"or write SCRIPT=FILE, as in cyrillic={path}."
    )


def top_of(path: Path) -> str:
    """The start of a file, by which its format is told."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(_TOP_BYTES).decode(errors="replace")
    return ""


def has_columns(path: Path, columns: Collection[str]) -> bool:
    # Reading a large table twice takes time, so first see whether it could have them.
    if path.suffix.lower() not in (".xlsx", ".xlsm", ".parquet"):
        cells = set(re.split(r'[,;|"\t\r\n]', top_of(path)))
        if not set(columns) <= set(map(column_name, cells)):
            return False
    try:
        return set(columns) <= next(read_table(path, columns)).headings.keys()
    except InputError:
        return False
