"""Text files, and the marks that a wrong encoding leaves on text."""

import io
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from scriptgap.errors import InputError
from scriptgap.files import limits

SAVE_AS_UTF8 = 'In a spreadsheet, save it as .xlsx or "CSV UTF-8"; in an editor, choose UTF-8.'

# What the later bytes of a UTF-8 character look like when Windows reads them as Western text.
_TAIL = "[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_GARBLED = re.compile(f"(?:[Â-ß]{_TAIL}|[à-ï]{_TAIL}{{2}}){{2}}|à[¤-·]{_TAIL}|[a-z][ÃÄÅ]{_TAIL}")
_BLOCK = re.compile(r"(?s).{1,100000}[^\r\n]*\r?\n?")
_ESCAPED_BYTES = re.compile("[\udc80-\udcff]+")


def read_text(path: Path) -> str:
    data = limits.read_bytes(path)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: the text is not UTF-8. {SAVE_AS_UTF8}") from None
    if "\0" in text[:4]:
        raise InputError(f"{path}, line 1: the text is not UTF-8. {SAVE_AS_UTF8}")
    return text


def lines(text: str) -> Iterator[str]:
    """Lines with their ends. `str.splitlines` would also split at characters within a cell."""
    # In blocks, since StringIO copies its text at four bytes a character.
    return chain.from_iterable(io.StringIO(each[0], newline="") for each in _BLOCK.finditer(text))


def with_names_decoded(text: str) -> str:
    """In an ASCII locale, Python leaves the other bytes of a file's name escaped."""
    return _ESCAPED_BYTES.sub(
        lambda found: found[0].encode(errors="surrogateescape").decode(errors="replace"), text
    )


def storable(text: str) -> str:
    """A reply that was cut inside a character can hold half a surrogate pair, which UTF-8 lacks."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def is_garbled(text: str) -> bool:
    """Whether UTF-8 was opened in another encoding and saved again, as in "à¨ªà©ˆà¨°"."""
    return not text.isascii() and _GARBLED.search(text) is not None
