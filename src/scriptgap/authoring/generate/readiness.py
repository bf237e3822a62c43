"""Whether a language folder can be drawn from. `generate` and `language check` both ask here."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

from scriptgap.authoring.generate.flaws import unfilled_rows
from scriptgap.authoring.generate.kinds import KINDS, VOCABULARY
from scriptgap.authoring.generate.options import OPTIONS
from scriptgap.authoring.generate.stock import Stock, load_stock
from scriptgap.errors import InputError
from scriptgap.files.paths import user_path
from scriptgap.files.pictures import load_picture
from scriptgap.files.rows import column_name, quoted, quotes
from scriptgap.languages.lexicon import COLOUR, NUMBER
from scriptgap.languages.records import Language
from scriptgap.languages.registry import find_script
from scriptgap.languages.transliterate.letters import read_letters

if TYPE_CHECKING:
    from scriptgap.authoring.generate.drawing import Painter


def sound_stock(folder: Path, language: Language, words: str | Path | None) -> Stock:
    """The folder's stock, or InputError if one of its tables or pictures is faulty."""
    from scriptgap.authoring.generate.drawing import check_emoji

    read_letters(folder, language)
    stock = load_stock(folder, language, None if words is None else user_path(words))
    photos: dict[str, Path] = {}
    for word in stock.words:
        if word.class_ not in (COLOUR, NUMBER):
            check_emoji(word.picture)
        for path in word.photos:
            digest = load_picture(path).digest
            if digest in photos:
                raise InputError(f"{photos[digest]} and {path} are the same picture. Keep one.")
            photos[digest] = path
    return stock


def can_draw(kind: str, stock: Stock) -> bool:
    return next(KINDS[kind](stock, Random(0)), None) is not None


def choose_kinds(wanted: str | Sequence[str] | None, stock: Stock) -> list[str]:
    possible = [kind for kind in KINDS if can_draw(kind, stock)]
    if wanted is None:
        # Ask for `photo` if there are photographs, so that unusable ones are reported below.
        # Leave out the vocabulary, which would only repeat `naming`.
        photos = {"photo" for word in stock.words if word.photos}
        names = ({*possible, *photos} - {VOCABULARY}) or {"naming"}
    else:
        parts = wanted.split(",") if isinstance(wanted, str) else wanted
        names = {column_name(part).replace("_", "-") for part in parts if part.strip()} or {""}
    if unknown := sorted(names.difference(KINDS)):
        raise InputError(f"No kind {quotes(unknown)}; the kinds are {', '.join(KINDS)}.")
    if impossible := sorted(names.difference(possible)):
        cause = (
            f"No item of the kind {quotes(impossible)} can be made. A kind needs its template and "
            f"{OPTIONS} words that cannot be taken for one another, nor for their English; for "
            "'photo', each of them with a photograph from --words. `scriptgap language check` "
            "says what is missing."
        )
        raise InputError("\n".join([cause, *(each.message for each in unfilled_rows(stock))]))
    return [kind for kind in possible if kind in names]


def own_fonts(fonts: Mapping[str, str | Path], language: Language) -> dict[str, Path]:
    paths = {}
    for name, path in fonts.items():
        script = find_script(language.scripts, name, language)
        if script is None:
            scripts = ", ".join(language.scripts)
            raise InputError(f"A font is given for {quoted(name)}, but the scripts are {scripts}.")
        paths[script] = user_path(path)
    return paths


def check_signs(painter: "Painter", stock: Stock, scripts: Sequence[str]) -> None:
    for word in stock.signs():
        for script in scripts:
            painter.check_glyphs(word.text[script], script)
