"""The paths that users give, and the files that a command may replace."""

import errno
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import platformdirs

from scriptgap.errors import InputError


def user_path(given: Path | str) -> Path:
    """A path as its user means it. The shell leaves `~` alone in quotes and after `--out=`."""
    # pathlib's own raises for an unknown user, and so for a name such as "~$sheet.xlsx".
    path = Path(os.path.expanduser(given))  # noqa: PTH111
    try:
        path.stat()
    except ValueError:
        raise InputError(f"{os.fspath(given)!r} is not a usable file name.") from None
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise InputError(f"{path}: its symbolic links lead round in a loop.") from None
    return path


def cache_folder() -> Path:
    """Where downloaded and unpacked pictures are kept."""
    named = os.environ.get("SCRIPTGAP_CACHE")
    folder = user_path(named) if named else platformdirs.user_cache_path("scriptgap", False)
    return folder.resolve()


def paths_under(folder: Path, depth: int, hidden: tuple[str, ...]) -> list[Path]:
    """What lies in a folder, up to `depth` folders down, but for names that start as `hidden`."""
    found = (path for below in range(depth + 1) for path in folder.glob("*/" * below + "*"))
    names = ((path, path.relative_to(folder).parts) for path in found)
    return sorted(path for path, parts in names if not any(p.startswith(hidden) for p in parts))


def real_path(path: Path) -> Path:
    """As `Path.resolve`, which before Python 3.13 raises RuntimeError for a loop of links."""
    return Path(os.path.realpath(path))


def require_replaceable(path: Path, kind: str, is_own: Callable[[Path], bool]) -> None:
    """A command replaces only an empty file, or its own kind of output, as `is_own` tells it."""
    if not path.exists():
        return
    with suppress(InputError):
        if path.is_file() and (not path.stat().st_size or is_own(path)):
            return
    raise InputError(f"{path} exists and is not {kind}. Write to another place, or move it away.")
