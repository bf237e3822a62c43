"""`language check`: what a language folder lacks, by the very steps that `generate` takes."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from scriptgap.authoring.generate.flaws import Missing
from scriptgap.authoring.generate.kinds import KINDS, VOCABULARY
from scriptgap.authoring.generate.options import OPTIONS
from scriptgap.authoring.generate.readiness import can_draw, choose_kinds, sound_stock
from scriptgap.authoring.generate.stock import Stock
from scriptgap.authoring.starter.missing import (
    missing_fonts,
    missing_rules,
    missing_wording,
    named,
    unfilled_templates,
)
from scriptgap.authoring.starter.sheets import WORDING
from scriptgap.errors import InputError
from scriptgap.files.paths import user_path
from scriptgap.languages.folders import DATA
from scriptgap.languages.lexicon import COLOUR, NUMBER, PLAIN, ROLES, SIGN, Word
from scriptgap.languages.records import Language
from scriptgap.languages.registry import language_folder, load_language
from scriptgap.languages.templates import SIDES, Template
from scriptgap.languages.wording_tables import ENGLISH_COLUMN, Draft

_MOST_ITEMS = 400
# These kinds ask the questions of `naming`.
_ASKED_AS = {"photo": "naming", VOCABULARY: "naming"}
_CLASSES = {"colour": COLOUR, "counting": NUMBER, "sign": SIGN}


@dataclass(frozen=True, slots=True)
class LanguageCheck:
    """`kinds` can be drawn, and `locked` says of each other kind what would unlock it."""

    path: Path
    language: str
    name: str
    scripts: tuple[str, ...]
    # How many can be used, and for each script how many of them are drafts.
    words: int
    templates: int
    drafts: Mapping[str, int]
    kinds: tuple[str, ...]
    locked: Mapping[str, str]
    missing: tuple[Missing, ...]
    # A command that draws all that can be drawn, or None.
    command: str | None

    def to_dict(self) -> dict[str, Any]:
        lists = {"scripts": list(self.scripts), "kinds": list(self.kinds)}
        missing = [asdict(each) | {"names": list(each.names)} for each in self.missing]
        return asdict(self) | lists | {"path": str(self.path), "missing": missing}


def language_check(
    language: str | Path = ".",
    *,
    words: str | Path | None = None,
    fonts: Mapping[str, str | Path] | None = None,
) -> LanguageCheck:
    """Say what a language folder lacks, and which kinds of question `generate` can draw from it.

    Args:
        language: A language folder, or a bundled language's code.
        words: A table of your own words and photographs, as for `generate`.
        fonts: A font file for the signs, by script, as for `generate`.

    Raises:
        InputError: If a file is faulty, so that `generate` would refuse it too.
    """
    folder, rules = language_folder(language), load_language(language)
    stock = sound_stock(folder, rules, words)
    locked = {kind: _unlocking(kind, stock) for kind in KINDS if not can_draw(kind, stock)}
    no_fonts = list(missing_fonts(stock, rules, fonts or {}))
    if no_fonts:
        names = " and ".join(each.names[0] for each in no_fonts)
        locked["sign"] = "; ".join(filter(None, [locked.get("sign"), f"give a font for {names}"]))
    kinds = tuple(kind for kind in KINDS if kind not in locked)
    texts = [word.text for word in stock.words] + [each.text for each in stock.templates]
    flags = ["--words", str(words)] * (words is not None)
    flags += [part for each in (fonts or {}).items() for part in ("--font", "{}={}".format(*each))]
    return LanguageCheck(
        path=folder,
        language=rules.code,
        name=rules.name,
        scripts=tuple(stock.scripts),
        words=len(stock.words),
        templates=len(stock.templates),
        drafts=dict(Counter(s for text in texts for s in text if isinstance(text[s], Draft))),
        kinds=kinds,
        locked=locked,
        missing=(*missing_wording(folder, rules, stock), *no_fonts, *missing_rules(rules)),
        command=_command(folder, rules, stock, kinds, flags) if kinds else None,
    )


def _unlocking(kind: str, stock: Stock) -> str:
    """Tell a lack of sentences from a lack of words, by drawing with sentences that always fit."""
    asked = _ASKED_AS.get(kind, kind)
    if any(each.kind == asked for each in unfilled_templates(stock)):
        return "its sentence is left out, so first complete the letters or type the other scripts"
    classes = [t.about for t in (*stock.templates, *stock.blank_templates) if t.kind == "culture"]
    text = dict.fromkeys((ENGLISH_COLUMN, *stock.scripts), f"{{{PLAIN}}}" if kind in ROLES else "?")
    abouts = {"position": SIDES[:1], "culture": classes}.get(asked, [""])
    stand_ins = [Template(kind=asked, about=about, gender="", text=text) for about in abouts]
    has_words = can_draw(kind, replace(stock, templates=[*stock.templates, *stand_ins]))
    steps = []
    if not stock.asking(asked):
        steps.append(f"translate the sentence for {asked}")
    elif has_words and (unaskable := stock.unaskable(kind)):
        steps.append(f"fill the form or gender that its sentence needs, for {named(unaskable)}")
    elif has_words:
        steps.append(f"translate the other {asked} sentences, or fill more words")
    if not has_words:
        useful = _useful_words(kind, stock)
        steps.append(WORDING["needs"][kind] + (f" (blank: {named(useful)})" if useful else ""))
    return "; ".join(steps)


def _useful_words(kind: str, stock: Stock) -> list[Word]:
    if kind == "analogy":
        return [pair.second for pair in stock.pairs if not pair.second.is_worded]
    role, class_ = ROLES.get(kind), _CLASSES.get(kind)
    has_subject = any(role in word.roles for word in stock.words)
    subjects = [word for word in stock.blank_words if role in word.roles and not has_subject]
    return [*subjects[:2], *(word for word in stock.blank_words if word.class_ == class_)]


def _command(
    folder: Path, rules: Language, stock: Stock, kinds: Sequence[str], flags: Sequence[str]
) -> str:
    drawn = [kind for kind in kinds if kind != VOCABULARY] or [VOCABULARY]
    by_default = None
    with suppress(InputError):
        by_default = choose_kinds(None, stock)
    items = min(_MOST_ITEMS, OPTIONS * max(1, len(stock.words) // 2))
    language = rules.code if folder.parent == DATA else folder_argument(folder)
    parts = ["--language", language, "--items", str(items), "--out", f"{rules.code}-items", *flags]
    parts += ["--kinds", ",".join(drawn)] * (by_default != drawn)
    return shlex.join(["scriptgap", "generate", *parts])


def folder_argument(folder: Path) -> str:
    """The folder as a command takes it, so that it cannot pass for a bundled code or a flag."""
    path = user_path(folder)
    return f"./{path}" if len(path.parts) == 1 and not path.is_absolute() else str(path)
