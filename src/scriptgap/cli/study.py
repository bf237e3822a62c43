"""`scriptgap study`."""

from pathlib import Path
from typing import Annotated

import typer

from scriptgap.cli.common import JsonFlag, finish_run, show
from scriptgap.options import RunOptions


def command(
    file: Annotated[Path, typer.Argument(metavar="STUDY.toml", help="Models and benchmarks.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="By default STUDY_results, beside the file."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check the file and price the whole; ask nothing.")
    ] = False,
    max_cost: Annotated[
        float | None, typer.Option(metavar="USD", help="One cap for the whole study.")
    ] = None,
    batch: Annotated[
        bool, typer.Option("--batch", help="Use batch APIs, for the models that have one.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Run every model on every benchmark, and report on them all.

    Repeating the command resumes the study.
    """
    from scriptgap.api import study
    from scriptgap.reporting.terminal import print_study_estimate

    options: RunOptions = {"out": out, "max_cost": max_cost}
    if batch:
        options["batch"] = True
    if dry_run:
        show(study(file, dry_run=True, **options), as_json, print_study_estimate)
    else:
        finish_run(lambda: study(file, **options), as_json)
