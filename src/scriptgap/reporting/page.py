"""The report as one HTML file that needs nothing else."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from scriptgap.files.writing import replacing
from scriptgap.reporting.browser import browser_data
from scriptgap.reporting.console import printable
from scriptgap.reporting.document import compose
from scriptgap.reporting.fonts import characters_in, font_rules, needed_fonts
from scriptgap.reporting.page_file import POLICY
from scriptgap.reporting.result import Result
from scriptgap.runs.run_folder import read_previews

# Of the 25 MB that mail will carry, the rest is for the figures and the fonts.
BROWSER_BYTES = 20_000_000
_MOST_ROWS = 100
_PICTURE_CREDIT = (
    "The pictures belong to their benchmark. Those drawn by “scriptgap generate” are adapted from "
    "Twemoji (github.com/jdecked/twemoji), copyright Twitter, Inc. and other contributors, under "
    "CC BY 4.0 (creativecommons.org/licenses/by/4.0)."
)
_FONT_CREDIT = "The embedded fonts are from the Noto family, under the SIL Open Font License 1.1."


def write_page(result: Result, path: Path) -> Path:
    runs = result.evaluations
    previews: dict[str, bytes] = {}
    for folder in {run.folder for run in runs}:
        previews |= read_previews(folder)
    browser = browser_data(runs, previews, BROWSER_BYTES)
    document = compose(runs, result.ranking)
    body = render("body.html", document=document, omissions=browser.omissions)
    characters = characters_in([body, *browser.texts])
    fonts = needed_fonts(characters)
    credits = [_PICTURE_CREDIT] * bool(previews) + [_FONT_CREDIT] * bool(fonts)
    style = font_rules(fonts, characters) + _asset("page.css")
    script = "\n".join(['"use strict";', *map(_asset, ("items.js", "search.js", "browser.js"))])
    policy = (
        f"{POLICY} style-src {_hash(style)}; script-src {_hash(script)}; "
        "require-trusted-types-for 'script'"
    )
    trusted = {"policy": policy, "style": style, "body": body, "script": script}
    values = {name: Markup(text) for name, text in trusted.items()}
    page = _templates().get_template("page.html")
    pieces = page.generate(
        title=document.title, credits=credits, data=map(Markup, browser.pieces), **values
    )
    # Half a surrogate pair in a reply becomes the escape that JSON has for it.
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.writelines(piece.encode("utf-8", "backslashreplace") for piece in pieces)
    return path


def render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)


def compile_templates() -> None:
    for name in ("page.html", "body.html", "blocks.html"):
        _templates().get_template(name)


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("scriptgap.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        finalize=_defused,
    )
    environment.globals.update(most_rows=_MOST_ROWS, kind=lambda block: type(block).__name__)
    return environment


def _defused(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _asset(name: str) -> str:
    return files("scriptgap.reporting").joinpath("templates", name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
