"""The benchmark that `demo` asks: drawn once, and kept for as long as its run is."""

from pathlib import Path
from tempfile import TemporaryDirectory

from scriptgap.authoring.generate import generate
from scriptgap.authoring.generate.folder import BENCHMARK
from scriptgap.authoring.generate.kinds import VOCABULARY
from scriptgap.benchmarks.loading import load_benchmark
from scriptgap.errors import InputError, log
from scriptgap.files import limits
from scriptgap.languages.folders import DATA, LANGUAGE_FILE
from scriptgap.languages.registry import language_folder, load_language
from scriptgap.runs.run_folder import is_run

_CHAT_ITEMS = 96
_CHAT_KINDS = ("naming", "colour", "counting", "sign")


def demo_benchmark(language: str | Path, run: Path, *, for_encoder: bool) -> Path:
    """The benchmark file in the demo's run folder.

    A bundled language's wording changes between releases, and new wording would ask the stored
    replies again. A user's own folder is drawn anew each time, since its edits are meant.
    """
    name, items, kinds = (
        ("words", limits.ITEMS, (VOCABULARY,))
        if for_encoder
        else ("demo", _CHAT_ITEMS, _CHAT_KINDS)
    )
    out = run / f"{name}-{load_language(language).code}"
    is_bundled = language_folder(language).parent == DATA
    if is_bundled:
        log.info("The demo's wording is model-labelled: no speaker has checked it.")
    was_bundled = not (out / LANGUAGE_FILE).exists()
    if not (is_bundled and was_bundled and is_run(run) and _is_whole(out / BENCHMARK)):
        return generate(language, items, out, kinds=kinds).path
    with TemporaryDirectory() as scratch:
        today = generate(language, items, scratch, kinds=kinds).path
        if _wordings(today) != _wordings(out / BENCHMARK):
            log.warning(
                "The demo keeps the benchmark in %s, so that its stored replies still apply. "
                "Today's wording differs: to get it, choose another --out.",
                out,
            )
    return out / BENCHMARK


def _is_whole(file: Path) -> bool:
    try:
        items = load_benchmark(file).items
    except InputError:
        return False
    return all(item.image_path and item.image_path.is_file() for item in items)


def _wordings(file: Path) -> list[object]:
    return [(item.id, item.scripts) for item in load_benchmark(file).items]
