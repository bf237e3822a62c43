"""`scriptgap generate`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from scriptgap.cli.common import JsonFlag, show

WordsOption = Annotated[
    Path | None, typer.Option(metavar="TABLE|DIR", help="Your own words and photographs.")
]
FontOption = Annotated[
    list[str] | None,
    typer.Option(metavar="SCRIPT=PATH", help="A font for one script's signs. Repeatable."),
]


def fonts_by_script(choices: list[str] | None) -> dict[str, str]:
    fonts = {}
    for choice in choices or ():
        script, _, path = choice.partition("=")
        if not path:
            raise typer.BadParameter("write it as SCRIPT=PATH", param_hint="--font")
        if script in fonts:
            raise typer.BadParameter(f"{script} is given more than once", param_hint="--font")
        fonts[script] = path
    return fonts


def command(
    language: Annotated[
        str, typer.Option(metavar="CODE|DIR", help="A bundled language's code, or a folder.")
    ],
    items: Annotated[int, typer.Option(metavar="N", help="How many; rounded up to whole groups.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="For benchmark.json and its pictures.")],
    seed: Annotated[int, typer.Option(metavar="N", help="Another seed gives other items.")] = 0,
    kinds: Annotated[
        str | None,
        typer.Option(
            metavar="LIST",
            help="Only these, separated by commas: naming, colour, counting, position, "
            "odd-one-out, analogy, culture, sign, photo, vocabulary.",
        ),
    ] = None,
    words: WordsOption = None,
    font: FontOption = None,
    split: Annotated[
        Literal["train", "test"] | None,
        typer.Option(case_sensitive=False, help="One of two item sets that share no concept."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Draw a benchmark of picture questions in every script of a language."""
    from scriptgap.authoring.generate import generate

    fonts = fonts_by_script(font)
    generated = generate(
        language, items, out, seed=seed, kinds=kinds, words=words, fonts=fonts, split=split
    )
    lines = [
        f"Wrote {generated.items:,} items in {', '.join(generated.scripts)} to {generated.path}",
        ", ".join(f"{kind} {count:,}" for kind, count in generated.kinds.items()),
        *generated.notes,
    ]
    show(generated, as_json, lines)
