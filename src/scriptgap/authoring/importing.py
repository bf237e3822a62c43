"""Write another project's benchmark in the native layout."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from scriptgap.authoring.saving import Saved, save_benchmark
from scriptgap.benchmarks.caveats import translation_warnings
from scriptgap.benchmarks.items import Fault
from scriptgap.benchmarks.loading import without_faulty
from scriptgap.errors import InputError
from scriptgap.files.paths import user_path
from scriptgap.importers.joining import join_files
from scriptgap.importers.layout import pairs, read_map
from scriptgap.importers.sources import Files, given_files


@dataclass(frozen=True, slots=True, kw_only=True)
class Imported(Saved):
    layout: str
    scripts: tuple[str, ...]
    items: int
    # The faults of the items that `drop_faulty` left out.
    left_out: tuple[Fault, ...]
    notes: tuple[str, ...]


def import_benchmark(
    files: Files,
    out: Path | str,
    *,
    map: Sequence[str] | Mapping[str, str] = (),
    where: Sequence[str] | Mapping[str, str] = (),
    drop_faulty: bool = False,
    language: Path | str | None = None,
    picture_root: Path | str | None = None,
) -> Imported:
    """Join a file for each script into one benchmark, by the items' keys and never by row order.

    Args:
        files: Tables, folders or `hub:` names, each alone or as "SCRIPT=FILE"; or a mapping from
            script to file.
        out: The new benchmark. Pictures are put in a folder beside it.
        map: The column of each field, for a layout that is not known: `{"id": "qid"}`.
        where: Keep the rows whose column holds this word: `{"split": "test"}`.
        drop_faulty: Leave a faulty item out of every script, and do not refuse the files.
        language: A code or a language folder, where the scripts' names do not tell it.
        picture_root: A folder outside a file's own that may hold its pictures.

    Raises:
        InputError: If a file's layout or script cannot be told, or an item is faulty.
    """
    out = user_path(out)
    if out.is_dir():
        raise InputError(f"{out} is a folder. Name the file to write, such as benchmark.json.")
    joined = join_files(
        given_files(files),
        mapped=read_map(map),
        where=dict(pairs("--where", where)),
        language=language,
        picture_root=picture_root,
    )
    if out.exists() and any(out.samefile(file) for file in joined.files):
        raise InputError(f"{out} is one of the files being imported. Write to a new file.")
    benchmark, left_out = without_faulty(joined.benchmark, joined.faults, drop=drop_faulty)
    save_benchmark(benchmark, out)
    notes = [fault.message for fault in joined.faults if fault.severity == "warning"]
    notes += translation_warnings(benchmark)
    if len(benchmark.scripts) == 1:
        notes.append("A gap needs a second script: `scriptgap convert` can add one.")
    return Imported(
        path=out,
        layout=", ".join(joined.layouts),
        scripts=benchmark.scripts,
        items=len(benchmark.items),
        left_out=tuple(left_out),
        notes=tuple(notes),
    )
