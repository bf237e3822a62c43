"""The options and the printing that commands share."""

import json
from collections.abc import Callable, Iterable
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer
from typer.core import TyperCommand, TyperOption

from scriptgap.errors import log
from scriptgap.experiments.names import EXPERIMENT_NAMES, REMEDY_NAMES
from scriptgap.options import MatcherName, RunOptions

if TYPE_CHECKING:
    from scriptgap.reporting.result import Result

BAD_INPUT = 2
INCOMPLETE = 3


class Command(TyperCommand):
    """Speaks up when a flag that takes one value gets two, where Typer keeps the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        parser = self.make_parser(ctx)
        single = [
            each for each in self.params if isinstance(each, TyperOption) and not each.multiple
        ]
        for collecting in map(copy, single):
            collecting.multiple = True
            collecting.add_to_parser(parser, ctx)
        given = parser.parse_args(list(args))[0]
        for option in single:
            if len(set(given.get(option.name or "", ()))) < 2:
                continue
            # Two models are a wish for both. Other flags may override a wrapper's defaults.
            if option.name == "model":
                ctx.fail("--model is given more than once. For several models, use `study`.")
            log.warning("%s is given more than once, and the last one counts.", option.opts[0])
        return super().parse_args(ctx, args)


def flag(option: str, *names: str) -> Any:
    """The flag for one of the options of `run`, which other commands may share."""
    [declared] = RunOptions.__annotations__[option].__metadata__
    text = declared.help.format(
        experiments=",".join(EXPERIMENT_NAMES), remedies=",".join(REMEDY_NAMES)
    )
    return typer.Option(*names, help=text, metavar=declared.metavar, case_sensitive=False)


JsonFlag = Annotated[bool, typer.Option("--json", help="Print the result alone, as JSON.")]
LanguageOption = Annotated[str | None, flag("language")]
PictureRootOption = Annotated[Path | None, flag("picture_root")]
OutOption = Annotated[Path | None, flag("out")]
CorpusOption = Annotated[Path | None, flag("corpus")]
MatcherOption = Annotated[
    MatcherName | None,
    typer.Option(
        case_sensitive=False,
        help="Read replies by a protocol's rules, or keep their source's verdicts.",
    ),
]


def print_lines(lines: Iterable[str], file: TextIO | None = None) -> None:
    from scriptgap.reporting.console import printable

    print(printable("\n".join(lines)), file=file)


def show(result: Any, as_json: bool, text: Iterable[str] | Callable[[Any], None]) -> None:
    """Print a command's result as JSON, or else `text`: its lines, or a function to print it."""
    if as_json:
        print(json.dumps(result.to_dict(), indent=2, allow_nan=False))
    elif callable(text):
        text(result)
    else:
        print_lines(text)


def finish(result: "Result", as_json: bool) -> None:
    """Print a run's result, and end with the status that says whether it is complete."""
    from scriptgap.reporting.terminal import print_result

    show(result, as_json, print_result)
    if not result.complete:
        raise typer.Exit(INCOMPLETE)


def finish_run(run: Callable[[], "Result"], as_json: bool) -> None:
    """As `finish`, for a run that Ctrl-C may cut short."""
    from scriptgap.running import Interrupted

    try:
        result = run()
    except Interrupted as interrupted:
        result = interrupted.result
    finish(result, as_json)
