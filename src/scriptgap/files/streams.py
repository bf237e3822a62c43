"""JSON that is too large to hold: by line, by member of an object, or by file of an archive."""

import json
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from scriptgap.errors import InputError
from scriptgap.files import limits

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

_CHUNK = 1 << 20
_DECODER = json.JSONDecoder()


def json_lines(path: Path) -> Iterator[tuple[str, Any]]:
    """Each line's place and value."""
    with _opened(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(limits.RECORD_BYTES + 1), ""), 1):
            place = f"{path}, line {number}"
            if number > limits.ROWS:
                raise limits.past_limit(path, "the file has too many lines", limits.ROWS)
            if len(line) > limits.RECORD_BYTES:
                raise limits.past_limit(place, "the line is too long", limits.RECORD_BYTES)
            if line.strip():
                yield place, _parsed(line, place)


def json_members(path: Path, long_list: str) -> Iterator[tuple[str, Any]]:
    """The keys and values of a file's one object. The list `long_list` comes a value at a time."""
    with _opened(path) as file:
        cursor = _Cursor(file, path)
        for _ in cursor.parts("{", "}"):
            key = cursor.value()
            cursor.take(":")
            if key == long_list and cursor.peek() == "[":
                yield from ((key, cursor.value()) for _ in cursor.parts("[", "]"))
            else:
                yield key, cursor.value()


@contextmanager
def json_archive(path: Path) -> Iterator[dict[str, Callable[[], Any]]]:
    """For each JSON file in a zip archive, the function that unpacks and reads it."""

    def read(name: str) -> Any:
        place, size = f"{path}, {name}", archive.getinfo(name).file_size
        if size > limits.RECORD_BYTES:
            raise limits.past_limit(place, f"it unpacks to {size:,} bytes", limits.RECORD_BYTES)
        with archive.open(name) as member:
            # With a size, no more is unpacked than the archive declares.
            return _parsed(member.read(size + 1), place)

    limits.check_file(path, limits.LOG_BYTES)
    try:
        with zipfile.ZipFile(path) as archive:
            if (size := sum(member.file_size for member in archive.infolist())) > limits.LOG_BYTES:
                raise limits.past_limit(path, f"it unpacks to {size:,} bytes", limits.LOG_BYTES)
            # A file that was written again is listed twice, and the later one holds.
            yield {name: partial(read, name) for name in archive.namelist()}
    except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{path}: not a readable archive; is it cut short?") from error


@contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    limits.check_file(path, limits.LOG_BYTES)
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError:
        raise InputError(f"{path}: the text is not UTF-8. Use the log as it was written.") from None


def _parsed(text: str | bytes, place: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise InputError(f"{place}: not valid JSON; is it cut short?") from None


class _Cursor:
    """Reads on only as far as the next value needs. JSON streaming libraries refuse NaN."""

    def __init__(self, file: TextIO, path: Path) -> None:
        self._file, self._path = file, path
        self._text, self._at, self._lines_before = "", 0, 0

    def peek(self) -> str:
        while True:
            while self._text[self._at : self._at + 1].isspace():
                self._at += 1
            if self._at < len(self._text) or not self._read_on():
                return self._text[self._at : self._at + 1]

    def take(self, mark: str) -> None:
        if self.peek() != mark:
            raise self._invalid(self._at)
        self._at += 1

    def parts(self, opening: str, closing: str) -> Iterator[None]:
        """Stop before each part of a list or an object."""
        self.take(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self.take(",")
        self.take(closing)

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except (ValueError, RecursionError) as error:
                if not self._read_on():
                    raise self._invalid(getattr(error, "pos", self._at)) from None
                continue
            # A number at the end of what has been read may go on.
            if end < len(self._text) or not self._read_on():
                self._at = end
                return value

    def _read_on(self) -> bool:
        pending = len(self._text) - self._at
        if pending > limits.RECORD_BYTES:
            cause = "a record is too long, or is not valid JSON"
            raise limits.past_limit(self._place(self._at), cause, limits.RECORD_BYTES)
        if more := self._file.read(max(_CHUNK, pending)):
            self._lines_before += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _place(self, at: int) -> str:
        line = self._lines_before + self._text.count("\n", 0, at) + 1
        return f"{self._path}, line {line}"

    def _invalid(self, at: int) -> InputError:
        return InputError(f"{self._place(at)}: not valid JSON; is it cut short?")
