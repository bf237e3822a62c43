"""`scriptgap convert`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from scriptgap.cli.common import CorpusOption, LanguageOption, PictureRootOption, print_lines


def command(
    benchmark: Annotated[str, typer.Argument(help="A file or a folder, in one script or more.")],
    to: Annotated[str, typer.Option(metavar="SCRIPT", help="The script to add, by name or tag.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The new benchmark file.")],
    source: Annotated[
        str | None,
        typer.Option("--from", metavar="SCRIPT", help="Default: the script that converts best."),
    ] = None,
    language: LanguageOption = None,
    picture_root: PictureRootOption = None,
    corpus: CorpusOption = None,
) -> None:
    """Add another script to a benchmark.

    Wordings that exist are kept. New ones are marked as drafts unless the conversion is exact.
    A script with no table goes into Latin letters by a general romaniser (the `romanise` extra).
    """
    from scriptgap.authoring.convert import convert

    done = convert(
        benchmark,
        to,
        out,
        source=source,
        language=language,
        picture_root=picture_root,
        corpus=corpus,
    )
    way = f"from {done.source} to {done.target}, as {done.language}"
    lines = [f"Wrote {done.path}. Items converted {way}: {len(done.converted):,}."]
    if done.drafts:
        lines.append(
            f"Marked as drafts: {len(done.drafts):,}. A converter's mistakes would pass for a "
            "gap, so have speakers check them with `scriptgap review`."
        )
    lines += done.notes
    print_lines(lines)
    if done.left_out:
        heading = f"Left out: {len(done.left_out):,}. Change an option of each, and convert again."
        print_lines([heading, *(f"  {fault.message}" for fault in done.left_out)], sys.stderr)
