"""Previews of a benchmark's pictures, made on a spare core while imported replies are scored."""

import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from scriptgap.errors import InputError
from scriptgap.files.pictures import load_picture
from scriptgap.runs.plan import Plan


class Previews:
    """Begins at once if the page can hold all `most` items; else it waits to be told which."""

    def __init__(self, plan: Plan | None, most: int) -> None:
        items = plan.benchmark.items if plan else ()
        self._paths = {item.id: item.image_path for item in items if item.image_path}
        self._early = self._paths.values() if len(items) <= most else ()
        self._thread = ThreadPoolExecutor(1)
        self._made: dict[Path, Future[tuple[str, bytes] | None]] = {}
        self._undo = ExitStack()

    def __enter__(self) -> Self:
        # Pillow warns of odd metadata that is not used, and of sizes that are refused anyway.
        self._undo.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", module="PIL")
        self._made = {
            path: self._thread.submit(_preview, path) for path in dict.fromkeys(self._early)
        }
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._undo.close()

    def of(self, ids: Iterable[str], budget: int) -> Iterator[tuple[str, bytes]]:
        """The hash and preview of each of these items' pictures, up to a budget of bytes."""
        self._thread.shutdown(wait=False, cancel_futures=True)
        paths = dict.fromkeys(self._paths[id] for id in ids if id in self._paths)
        # The main thread now only waits, so both cores take what is left.
        pool = ThreadPoolExecutor(2)
        try:
            for made in pool.map(self._finish, paths):
                if made:
                    yield made
                    if (budget := budget - len(made[1])) < 0:
                        return
        finally:
            pool.shutdown(cancel_futures=True)

    def _finish(self, path: Path) -> tuple[str, bytes] | None:
        begun = self._made.get(path)
        return begun.result() if begun and not begun.cancelled() else _preview(path)


def _preview(path: Path) -> tuple[str, bytes] | None:
    try:
        picture = load_picture(path)
        return picture.digest, picture.preview()
    except InputError:
        # Scoring needs no picture. The page says how many it lacks.
        return None
