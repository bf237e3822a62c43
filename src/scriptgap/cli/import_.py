"""`scriptgap import`."""

from pathlib import Path
from typing import Annotated

import typer

from scriptgap.cli.common import JsonFlag, LanguageOption, PictureRootOption, flag, show


def command(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="[SCRIPT=]FILE...", help="A table, a folder or hub:ORG/NAME:CONFIG."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The new benchmark file.")],
    map: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD=COLUMN", help="Where a field stands. Repeat it for each."),
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=WORD", help="Keep the rows whose column holds this word."),
    ] = None,
    drop_faulty: Annotated[bool, flag("drop_faulty", "--drop-faulty")] = False,
    language: LanguageOption = None,
    picture_root: PictureRootOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Join another benchmark's files, one a script, into ours.

    It knows Belebele, SIB-200, Global-MMLU, MMMLU, CVQA and VLMEvalKit; --map covers the rest.
    """
    from scriptgap.authoring.importing import import_benchmark

    done = import_benchmark(
        files,
        out,
        map=map or (),
        where=where or (),
        drop_faulty=drop_faulty,
        language=language,
        picture_root=picture_root,
    )
    scripts = ", ".join(done.scripts)
    lines = [f"Wrote {done.path}. Items read as {done.layout}, in {scripts}: {done.items:,}."]
    lines += [f"Left out of every script: {fault.message}" for fault in done.left_out]
    lines += [f"Note: {note}" for note in done.notes]
    show(done, as_json, lines)
