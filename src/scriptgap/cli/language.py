"""`scriptgap language`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from scriptgap.cli.common import Command, JsonFlag, show
from scriptgap.cli.generate import FontOption, WordsOption, fonts_by_script

app = typer.Typer(
    help="Start a language folder, and see what it lacks.",
    rich_markup_mode=None,
    no_args_is_help=True,
)


@app.command(cls=Command)
def new(
    code: Annotated[str, typer.Argument(help="The language's ISO 639 code.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Default: a folder named after the code.")
    ] = None,
    scripts: Annotated[
        str | None,
        typer.Option(
            metavar="LIST",
            help="Names, ISO 15924 codes or tags, separated by commas; NAME=CODE for a name of "
            "your own. Default: two that the code suggests.",
        ),
    ] = None,
    name: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Default: the language's English name.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a language folder, with a spreadsheet for a speaker to fill in.

    A bundled code gives a copy of that language to edit. No file is ever overwritten.
    """
    from scriptgap.authoring.starter.check import folder_argument
    from scriptgap.authoring.starter.new import language_new

    made = language_new(code, out, scripts=scripts, name=name)
    tags = ", ".join(f"{script} ({tag})" for script, tag in made.scripts.items())
    lines = [
        f"Wrote {made.path}, for {made.name} in {tags}.",
        *made.notes,
        f"Next, fill in {made.spreadsheet}. Its first sheet says how. Then run:",
        f"  scriptgap language check {shlex.quote(folder_argument(made.path))}",
    ]
    show(made, as_json, lines)


@app.command(cls=Command)
def check(
    language: Annotated[
        str, typer.Argument(metavar="[DIR|CODE]", help="A language folder, or a bundled code.")
    ] = ".",
    words: WordsOption = None,
    font: FontOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Say what a language folder lacks, and which kinds of question can be drawn.

    The exit status is 1 if none can.
    """
    from scriptgap.authoring.starter import language_check

    found = language_check(language, words=words, fonts=fonts_by_script(font))
    drafts = "".join(f" Drafts in {name}: {n:,}." for name, n in found.drafts.items())
    lines = [
        f"{found.name} ({found.language}), in {', '.join(found.scripts)}",
        f"Words: {found.words:,}. Sentences: {found.templates:,}.{drafts}",
        *["\nMissing:"] * bool(found.missing),
        *(f"  {each.what:<12} {each.message}" for each in found.missing),
        *["\nTo unlock:"] * bool(found.locked),
        *(f"  {kind:<12} {steps}" for kind, steps in found.locked.items()),
        f"\nCan be drawn: {', '.join(found.kinds) or 'nothing yet'}.",
        *[f"  {found.command}"] * bool(found.command),
    ]
    show(found, as_json, lines)
    if not found.kinds:
        raise typer.Exit(1)
