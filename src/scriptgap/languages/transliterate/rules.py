"""Rule tables: the one way in which data files say how to respell a word."""

import re
import tomllib
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TypeVar

import regex
from pydantic import BaseModel, ConfigDict, ValidationError

from scriptgap.errors import InputError

Respell = Callable[[str], str]
Record = TypeVar("Record", bound=BaseModel)


class RuleTable(BaseModel):
    """A word passes through `before`, `letters` and `after`, in that order."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    # Pieces of pattern, which the patterns below call by name: <vowel>.
    sets: dict[str, str] = {}
    before: list[tuple[str, str]] = []
    # The longest key wins, and what is written is not read again.
    letters: dict[str, str] = {}
    after: list[tuple[str, str]] = []

    def compile(self, *between: Respell) -> Respell:
        """The table as a function. Any steps in `between` follow `letters`."""
        steps = [
            self.rewriter(self.before),
            _replacer(self.letters),
            *between,
            self.rewriter(self.after),
        ]

        def respell(word: str) -> str:
            for step in steps:
                word = step(word)
            return word

        return respell

    def rewriter(self, rules: Sequence[tuple[str, str]]) -> Respell:
        def expand(pattern: str) -> str:
            # Last first, so that a set may use those above it.
            for name, piece in reversed(self.sets.items()):
                pattern = pattern.replace(f"<{name}>", f"(?:{piece})")
            return unicodedata.normalize("NFC", pattern)

        compiled = [(regex.compile(expand(pattern)), written) for pattern, written in rules]

        def rewrite(word: str) -> str:
            for pattern, written in compiled:
                # Few rules apply to any one word, and searching costs less than substituting.
                if pattern.search(word):
                    word = pattern.sub(written, word)
            return word

        return rewrite


def _replacer(table: Mapping[str, str]) -> Respell:
    """Replace each key of `table` in one pass, preferring the longest."""
    written = {unicodedata.normalize("NFC", key): value for key, value in table.items() if key}
    if not written:
        return str
    # For plain text, the standard library's engine is twice as fast.
    keys = re.compile("|".join(map(re.escape, sorted(written, key=len, reverse=True))))
    return lambda text: keys.sub(lambda found: written[found[0]], text)


@cache
def opencc(direction: str) -> Respell:
    """One of OpenCC's conversions between Chinese scripts, such as "s2t"."""
    from opencc import OpenCC

    convert: Respell = OpenCC(direction).convert
    return convert


def read_toml(path: Path, record: type[Record]) -> Record:
    try:
        return record.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise InputError(f"{path}: {'; '.join(faults)}") from error
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"Cannot read {path} as TOML in UTF-8: {error}") from error
