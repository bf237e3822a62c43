import re
from collections.abc import Iterator
from inspect import Parameter, Signature, signature
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args, get_origin

import typer

from scriptgap.cli.common import Command, JsonFlag, finish_run, flag, print_lines, show
from scriptgap.options import ModelOptions, RunOptions, flag_name

if TYPE_CHECKING:
    from scriptgap.runs.estimate import Estimate

THIS_MACHINE = "local"
_ADDRESS = re.compile(rf"auto|{THIS_MACHINE}|\w+://.+|[^-].*:\d+")


class Parser(Command):
    """Lets --ray go without its address, which Typer's options cannot."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        filled = []
        for word, following in zip(args, [*args[1:], "-"], strict=False):
            bare = word == "--ray" and not _ADDRESS.fullmatch(following)
            filled.append(f"--ray={THIS_MACHINE}" if bare else word)
        return super().parse_args(ctx, filled)


def command(
    benchmark: Annotated[str, typer.Argument(help="A file, a folder, or a name such as pumvr.")],
    model: Annotated[
        str,
        typer.Option(
            metavar="SPEC", help="hf/ORG/NAME, hf/PATH, or openai|anthropic|google|xai/NAME."
        ),
    ],
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Print requests, tokens, price and a prompt; ask nothing."),
    ] = False,
    as_json: JsonFlag = False,
    **options: Any,
) -> None:
    """Ask a model a benchmark's items in every script.

    Repeating the command resumes the run. More experiments or items add to it.
    """
    from scriptgap.running import run

    options["ray"] = options["ray"] == THIS_MACHINE or options["ray"]
    if dry_run:
        show(run(benchmark, model, dry_run=True, **options), as_json, _print_estimate)
    else:
        finish_run(lambda: run(benchmark, model, **options), as_json)


def _flags() -> Iterator[Parameter]:
    """A parameter for each option of `run`: those of the run first, then those of its model."""
    declared = RunOptions.__annotations__
    for name in sorted(declared, key=lambda name: name in ModelOptions.__annotations__):
        if not hasattr(declared[name], "__metadata__"):
            continue
        kind = get_args(declared[name])[0]
        if kind is bool:
            annotation, default = Annotated[bool, flag(name, flag_name(name))], False
        else:
            # Of the types that Python may pass, the command line takes the first.
            first = kind if get_origin(kind) is Literal else get_args(kind)[0]
            annotation, default = Annotated[first | None, flag(name)], None
        yield Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


# Typer reads a command's flags from its signature.
*_own, _ = signature(command).parameters.values()
vars(command)["__signature__"] = Signature([*_own, *_flags()])


def _print_estimate(estimate: "Estimate") -> None:
    stored = f" ({estimate.stored} more are stored already)" if estimate.stored else ""
    price = (
        "unknown"
        if estimate.cost_usd is None
        else f"about ${estimate.cost_usd:,.{2 if estimate.cost_usd >= 0.1 else 4}f}"
        + " in batches" * estimate.batch
    )
    lines = (
        f"Model     {estimate.model}",
        f"Items     {estimate.items}, in {', '.join(estimate.experiments)}",
        f"Requests  {estimate.requests}{stored}",
        f"Tokens    about {estimate.input_tokens:,} in and {estimate.output_tokens:,} out",
        f"Price     {price}",
        *estimate.notes,
        "\nThe first prompt:\n",
        estimate.prompt,
    )
    print_lines(lines)
