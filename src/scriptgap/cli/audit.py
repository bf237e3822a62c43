"""`scriptgap audit`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from scriptgap.cli.common import Command, JsonFlag, LanguageOption, PictureRootOption, show


class Parser(Command):
    """Lets several folders follow one --runs, which Typer's options cannot."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelt: list[str] = []
        in_runs = False
        for word in args:
            if word.startswith("-"):
                in_runs = word.partition("=")[0] == "--runs"
            elif in_runs and spelt[-1] != "--runs":
                spelt.append("--runs")
            spelt.append(word)
        return super().parse_args(ctx, spelt)


def command(
    benchmark: Annotated[str, typer.Argument(help="A file, a folder, or a name such as pumvr.")],
    runs: Annotated[
        list[Path] | None,
        typer.Option(metavar="RUN...", help="Find items that these fail in one script only."),
    ] = None,
    tokenizer: Annotated[
        str | None,
        typer.Option(metavar="NAME|PATH", help="Count tokens with this model's tokenizer."),
    ] = None,
    download_pictures: Annotated[
        bool,
        typer.Option("--download-pictures", help="Fetch and check a named benchmark's pictures."),
    ] = False,
    language: LanguageOption = None,
    picture_root: PictureRootOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Check a benchmark for faults, unequal wordings and shortcuts. It needs no model.

    The exit status is 1 if a finding is an error.
    """
    from scriptgap.authoring.audit import audit
    from scriptgap.reporting.audit import print_audit

    result = audit(
        benchmark,
        runs=runs or (),
        tokenizer=tokenizer,
        download_pictures=download_pictures,
        language=language,
        picture_root=picture_root,
    )
    show(result, as_json, print_audit)
    if not result.passed:
        raise typer.Exit(1)
