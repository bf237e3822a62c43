"""Previews of a benchmark's pictures, made on a spare core while imported replies are scored."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from scriptgap.errors import InputError
from scriptgap.files.pictures import load_picture
from scriptgap.runs.plan import Plan

# Gives the hash and preview of each of some items' pictures, up to a budget of bytes.
Previews = Callable[[Iterable[str], int], Iterator[tuple[str, bytes]]]


@contextmanager
def previewing(plan: Plan | None, most: int) -> Iterator[Previews]:
    """Begins at once if the page can hold all `most` items; else it waits to be told which."""
    items = plan.benchmark.items if plan else ()
    paths = {item.id: item.image_path for item in items if item.image_path}
    early, late = ThreadPoolExecutor(1), ThreadPoolExecutor(2)

    def finish(path: Path) -> tuple[str, bytes] | None:
        future = begun.get(path)
        return future.result() if future and not future.cancelled() else _preview(path)

    def previews(ids: Iterable[str], budget: int) -> Iterator[tuple[str, bytes]]:
        # The main thread now only waits, so both cores take what is left.
        early.shutdown(wait=False, cancel_futures=True)
        wanted = dict.fromkeys(paths[id] for id in ids if id in paths)
        for digest, preview in filter(None, late.map(finish, wanted)):
            yield digest, preview
            if (budget := budget - len(preview)) < 0:
                return

    with warnings.catch_warnings():
        # Pillow warns of odd metadata that is not used, and of sizes that are refused anyway.
        warnings.filterwarnings("ignore", module="PIL")
        try:
            first = dict.fromkeys(paths.values()) if len(items) <= most else ()
            begun = {path: early.submit(_preview, path) for path in first}
            yield previews
        finally:
            for threads in (late, early):
                threads.shutdown(cancel_futures=True)


def _preview(path: Path) -> tuple[str, bytes] | None:
    try:
        picture = load_picture(path)
        return picture.digest, picture.preview()
    except InputError:
        # Scoring needs no picture. The page says how many it lacks.
        return None
