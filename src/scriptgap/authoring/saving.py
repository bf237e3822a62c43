"""Write a benchmark to a new place, from which its pictures can still be reached."""

import filecmp
import os
import shutil
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from scriptgap.benchmarks.items import Benchmark, Item
from scriptgap.benchmarks.loading import language_source, read_benchmark
from scriptgap.benchmarks.pumvr import download_pictures
from scriptgap.benchmarks.writing import write_benchmark
from scriptgap.errors import InputError, log
from scriptgap.files.paths import require_replaceable
from scriptgap.files.tables import read_table
from scriptgap.languages.folders import LANGUAGE_FILE
from scriptgap.languages.registry import resolve_language


@dataclass(frozen=True, slots=True)
class Saved:
    """What a command that wrote a benchmark returns."""

    path: Path

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"path": str(self.path)}


def save_benchmark(benchmark: Benchmark, out: Path) -> None:
    """A benchmark may not reach past its own folder, so pictures outside it are brought in."""
    if out.is_file() and out.stat().st_size and not _is_earlier_output(out, benchmark):
        raise InputError(
            f"{out} exists, and is not a benchmark in the same scripts. "
            "Write to another file, or delete that one."
        )
    places = _picture_places(benchmark.items, out)
    download_pictures(list(places), progress=True)
    # Only an earlier output of this name can have brought pictures there.
    for picture, place in () if out.exists() else places.items():
        if picture.is_file():
            require_replaceable(place, f"a copy of {picture}", partial(filecmp.cmp, picture))
    items = tuple(
        replace(item, image_path=places[item.image_path]) if item.image_path in places else item
        for item in benchmark.items
    )
    write_benchmark(replace(benchmark, items=items), out)
    for picture, place in places.items():
        _bring(picture, place)
    _warn_of_lost_cues(benchmark, out)


def _warn_of_lost_cues(benchmark: Benchmark, out: Path) -> None:
    """The file holds only its language's code, so a user's own rules must lie beside it."""
    own = benchmark.language
    with suppress(InputError):
        found = resolve_language(language_source(out, benchmark, None) or own.code, ())
        if (found.cues, found.numbers) != (own.cues, own.numbers):
            log.warning(
                "Copy your %s beside %s, or give its folder with --language. Otherwise replies "
                "are read without its cues.",
                LANGUAGE_FILE,
                out,
            )


def _is_earlier_output(out: Path, benchmark: Benchmark) -> bool:
    """A review sheet and an author's own table have a benchmark's columns too."""
    try:
        if "key_correct" in next(read_table(out, ["id"])).headings:
            return False
        return set(read_benchmark(out, with_pictures=False)[0].scripts) == set(benchmark.scripts)
    except InputError:
        return False


def _picture_places(items: Sequence[Item], out: Path) -> dict[Path, Path]:
    folder = out.parent.resolve()
    paths = dict.fromkeys(item.image_path for item in items if item.image_path)
    outside = [path for path in paths if not path.is_relative_to(folder)]
    home = folder / f"{out.stem}_pictures"
    # Pictures from several folders may share a name.
    names = Counter(path.name.casefold() for path in outside)
    return {
        path: home / (path.name if names[path.name.casefold()] == 1 else f"{number}/{path.name}")
        for number, path in enumerate(outside)
    }


def _bring(picture: Path, place: Path) -> None:
    # A picture that is missing stays so, for the audit to report.
    if not picture.is_file():
        return
    place.parent.mkdir(parents=True, exist_ok=True)
    place.unlink(missing_ok=True)
    try:
        os.link(picture, place)
    except OSError:  # Another disk, or one without hard links.
        shutil.copyfile(picture, place)
