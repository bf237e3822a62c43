"""The fonts that come with scriptgap, found by a script's ISO 15924 code."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import regex

from scriptgap.errors import InputError, import_extra
from scriptgap.files.rows import Row
from scriptgap.files.tables import read_table
from scriptgap.languages.folders import DATA
from scriptgap.languages.records import Script


@dataclass(frozen=True, slots=True)
class Font:
    path: Path
    # One file may hold several families.
    family: str


def has_font(script: Script) -> bool:
    """Whether a bundled font draws this script, and is installed."""
    row = _row(script)
    return row is not None and find_spec(row.text("package")) is not None


def fonts_for(characters: Iterable[str]) -> list[Font]:
    """The installed fonts for whichever scripts these characters are in, Latin apart."""
    text = "".join(characters)
    # These codes name a style or a mix of scripts, whose letters other rows cover.
    skipped = ("Latn", "Aran", "Hans", "Hant", "Jpan", "Kore")
    codes = [row.text("script") for row in _rows() if row.text("script") not in skipped]
    found = [
        Script(name=code, label=code, tag=code)
        for code in codes
        if regex.search(rf"\p{{sc={code}}}", text)
    ]
    return [bundled_font(script) for script in found if has_font(script)]


def bundled_font(script: Script) -> Font:
    row = _row(script)
    if row is None:
        raise InputError(
            f"No bundled font draws the script '{script.name}' (tag {script.tag}). "
            f"Give one with --font {script.name}=PATH."
        )
    # Only a font that comes with an extra can be absent.
    package = import_extra(row.text("package"), row.text("extra"))
    return Font(Path(package.__path__[0]) / row.text("file"), row.text("family"))


def _row(script: Script) -> Row | None:
    subtags = script.tag.title().split("-")
    return next((row for row in _rows() if row.text("script") in subtags), None)


@cache
def _rows() -> tuple[Row, ...]:
    return tuple(read_table(DATA / "fonts.tsv", ["script"]))
