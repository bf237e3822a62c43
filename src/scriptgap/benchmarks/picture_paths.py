"""Where a benchmark's pictures may be. A stranger's file must not reach past its own folder."""

# os.path is several times faster than pathlib, and this runs for every item.
# ruff: noqa: PTH110, PTH112, PTH114, PTH117, PTH118, PTH122, PTH208

import hashlib
import os
import re
import unicodedata
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from scriptgap.errors import InputError
from scriptgap.files import limits
from scriptgap.files.paths import cache_folder, user_path
from scriptgap.files.rows import CellError, quoted
from scriptgap.files.text import with_names_decoded
from scriptgap.files.writing import write_bytes

_URL = re.compile(r"[a-z][a-z0-9+.-]+://|(?:data|file):", re.I)


class Unpacked(str):
    """The path of a picture that was embedded in the file. No cell's text is ever of this type."""

    __slots__ = ()


def unpack_picture(data: bytes) -> Unpacked:
    """Keep an embedded picture in the user's cache, under its content hash."""
    if len(data) > limits.PICTURE_BYTES:
        amount = f"the picture has {len(data):,} bytes"
        raise CellError(f"{amount}; the limit is {limits.PICTURE_BYTES:,}.")
    path = cache_folder() / "pictures" / hashlib.sha256(data).hexdigest()
    if not path.is_file() or path.stat().st_size != len(data):
        write_bytes(path, data)
    return Unpacked(path)


class PictureFolders:
    """The benchmark's own folder, and the one other that the user may name."""

    def __init__(self, own: Path, named: str | Path | None) -> None:
        folders = [own] if named is None else [own, user_path(named)]
        if named is not None and not os.path.isdir(folders[1]):
            raise InputError(f"{named}: the picture root is not a folder.")
        self._folders = [os.path.realpath(folder) for folder in folders]
        spellings = self._folders + [str(folder.absolute()) for folder in folders]
        self._drives = {PureWindowsPath(folder).drive.lower() for folder in spellings} | {""}
        self._real_parents: dict[str, str] = {}
        self._listings: dict[str, dict[str, list[str]]] = {}

    def locate(self, written: str) -> Path:
        """The real path of a picture, which need not exist. One that must not be opened raises."""
        if isinstance(written, Unpacked):
            return Path(written)
        # Windows copies a path with quotation marks, which no name there may hold.
        written = written.strip('"')
        if _URL.match(written):
            raise CellError(
                f"the picture {quoted(written)} is a URL, and none is fetched. "
                "Save the picture in the benchmark's folder and give its path."
            )
        # Through bytes, so that a name in any script is found in an ASCII locale too.
        path = os.fsdecode(written.replace("\\", "/").encode("utf-8"))
        if "\0" in path:
            raise CellError(f"the picture path {quoted(written)} is not a usable file name.")
        # Merely to look at a path on another machine makes Windows connect to it.
        drive = PureWindowsPath(path).drive if ":" in path or path.startswith("//") else ""
        if drive.lower() in self._drives:
            places = [self._real(self._on_disk(folder, path)) for folder in self._folders]
            if inside := [place for place in places if self._allows(place)]:
                found = inside if len(inside) == 1 else [p for p in inside if os.path.exists(p)]
                return Path((found or inside)[0])
        raise CellError(
            f"the picture {quoted(written)} is outside the benchmark's folder. "
            "Put it there and give its path from there, or allow its folder with --picture-root."
        )

    def _on_disk(self, folder: str, path: str) -> str:
        """Windows and macOS ignore letter case, and hide the suffix from whoever types a name."""
        found = os.path.join(folder, path)
        if os.path.lexists(found) or os.path.isabs(path):
            return found
        place = folder
        for part in path.split("/"):
            if not os.path.lexists(os.path.join(place, part)):
                names = self._names_in(self._real(place)).get(_folded(part), [])
                if len(names) != 1:
                    return found
                [part] = names
            place = os.path.join(place, part)
        return place

    def _names_in(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._listings:
            names = self._listings[folder] = {}
            if self._allows(os.path.join(folder, "")):
                with suppress(OSError):
                    for name in os.listdir(folder):
                        for typed in {name, os.path.splitext(name)[0]}:
                            names.setdefault(_folded(typed), []).append(name)
        return self._listings[folder]

    def _real(self, path: str) -> str:
        parent, name = os.path.split(path)
        if name in ("", ".", "..") or os.path.islink(path):
            return os.path.realpath(path)
        if parent not in self._real_parents:
            self._real_parents[parent] = os.path.realpath(parent)
        return os.path.join(self._real_parents[parent], name)

    def _allows(self, path: str) -> bool:
        path = os.path.normcase(path)
        return any(path.startswith(os.path.normcase(os.path.join(f, ""))) for f in self._folders)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", with_names_decoded(name)).casefold()
