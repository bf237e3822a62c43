"""`scriptgap check`."""

from pathlib import Path
from typing import Annotated

import typer

from scriptgap.cli.common import JsonFlag, show


def command(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")],
    max_gap: Annotated[
        float | None,
        typer.Option(
            metavar="FRACTION",
            help="Fail when the gap exceeds this and is beyond chance. "
            "It is 0.05 where nothing else is asked for.",
        ),
    ] = None,
    min_scr: Annotated[
        float | None,
        typer.Option(metavar="FRACTION", help="Fail when SCR's interval lies below this."),
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Fail unless the run excludes a gap over --max-gap.")
    ] = False,
    baseline: Annotated[
        Path | None,
        typer.Option(metavar="RUN", help="Fail when a script is worse than in this run."),
    ] = None,
    remedy: Annotated[
        str | None, typer.Option(metavar="NAME", help="Judge the figures under this remedy.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Gate a release on a run: exit with 1 and the reasons if it fails."""
    from scriptgap.api import check
    from scriptgap.reporting.terminal import print_check

    checked = check(
        run, max_gap=max_gap, min_scr=min_scr, strict=strict, baseline=baseline, remedy=remedy
    )
    show(checked, as_json, print_check)
    if not checked.passed:
        raise typer.Exit(1)
