"""What a folder's wording loses, or may have wrong. `generate` and `language check` both say it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import regex

from scriptgap.authoring.generate.english import english_likeness
from scriptgap.authoring.generate.stock import Stock
from scriptgap.files.rows import first_few, quoted, quotes
from scriptgap.languages.belonging import foreign_letters
from scriptgap.languages.lexicon import PLAIN, Word
from scriptgap.languages.lookalikes import first_slip
from scriptgap.languages.records import Language
from scriptgap.languages.transliterate.letters import shown_letter
from scriptgap.languages.wording_tables import ENGLISH_COLUMN, SLOT, WORKBOOK

SHOWN = 5
_LETTERS_SHOWN = 100
# What a spreadsheet program or a browser calls a copy of the workbook, or of one of its sheets.
_SAVED_COPY = regex.compile(
    r"(?i)(language\b.*|sentences|letters)\.(xlsx?|ods|numbers|[ct]sv)"
    r"|(words|templates)\.(xls|ods|numbers)"
)
# A second word, a remark, or a number in digits.
_NOT_ONE_WORD = regex.compile(r"[/,;(،؛，、（]|^\d")


@dataclass(frozen=True, slots=True)
class Missing:
    # words, forms, templates, fonts, tables, letters, scripts, spellings, cues or reasoning.
    what: str
    names: tuple[str, ...]
    message: str


def flaws(folder: Path, rules: Language, stock: Stock) -> Iterator[Missing]:
    yield from _unread_copies(folder)
    yield from _loans(stock)
    yield from unfilled_rows(stock)
    yield from _spellings(stock, rules)
    yield from _lost_slots(stock)


def unfilled_rows(stock: Stock) -> Iterator[Missing]:
    causes = defaultdict(list)
    for each in stock.unfilled:
        causes[each.source, each.target, bool(each.letters)].append(each)
    for (source, target, has_table), rows in causes.items():
        names = list(dict.fromkeys(each.row for each in rows))
        letters = sorted({letter for each in rows for letter in each.letters})
        cause = f"no table leads there from {source}. Write a letter table"
        if has_table:
            lacking = first_few(letters, _LETTERS_SHOWN, shown_letter)
            cause = f"the table from {source} lacks {lacking}. Add those"
        yield Missing(
            what="letters" if has_table else "tables",
            names=tuple(letters or names),
            message=f"Left out: {quotes(names, 3)}. They have no wording in {target}, and {cause}, "
            f"or type the {target} cells.",
        )


def _unread_copies(folder: Path) -> Iterator[Missing]:
    """The speaker's latest work may be in one of these."""
    for path in sorted(folder.iterdir()):
        if _SAVED_COPY.fullmatch(path.name) and not _is_workbook(path):
            message = f"{path} is not read. If your work is there, put it into {WORKBOOK}."
            yield Missing(what="words", names=(), message=message)


def _is_workbook(path: Path) -> bool:
    """Some disks ignore the letter case of a name."""
    workbook = path.with_name(WORKBOOK)
    return workbook.exists() and path.exists() and workbook.samefile(path)


def _loans(stock: Stock) -> Iterator[Missing]:
    def likened(word: Word) -> str:
        script, english = next(iter(english_likeness(word).items()))
        return f"{quoted(word.name)} ({quoted(word.text[script])} is like {quoted(english)})"

    for fate, shared in (("Left out", True), ("Kept, but better left out", False)):
        if words := [word for word in stock.english_loans if word.shared == shared]:
            message = (
                f"{fate}: {first_few(list(map(likened, words)), SHOWN)}. Each is spelt like "
                "English in some scripts only, so knowing English would pass for a script gap."
            )
            yield Missing(what="words", names=tuple(word.name for word in words), message=message)


def _spellings(stock: Stock, rules: Language) -> Iterator[Missing]:
    """Text in the wrong column, a letter of another keyboard, or more than the word."""
    forms = [text for word in stock.words for text in word.forms.values()]
    texts = [*forms, *(template.text for template in stock.templates)]
    for name, script in rules.scripts.items():
        typed = (SLOT.sub("", text[name]) for text in texts if name in text)
        if odd := tuple(
            text for text in typed if foreign_letters(text, script) or first_slip(text)
        ):
            message = f"Under {name} stand letters of another script: {quotes(odd, SHOWN)}."
            yield Missing(what="spellings", names=odd, message=message)
    words = dict.fromkeys(form.get(name, "") for form in forms for name in rules.scripts)
    if odd := tuple(filter(_NOT_ONE_WORD.search, words)):
        message = f"These are asked as they stand: {quotes(odd, SHOWN)}. Give one word, in letters."
        yield Missing(what="spellings", names=odd, message=message)


def _lost_slots(stock: Stock) -> Iterator[Missing]:
    """A sentence that has [word], or a noun of its own, is the same for every picture."""
    if fixed := tuple(
        template.text[stock.scripts[0]]
        for template in stock.templates
        if SLOT.search(template.text[ENGLISH_COLUMN])
        if not SLOT.search(template.text[stock.scripts[0]])
    ):
        message = (
            f"These do not name the pictured thing, as their English does: {quotes(fixed, SHOWN)}. "
            f"Write {{{PLAIN}}} for it, in English and in curly brackets."
        )
        yield Missing(what="templates", names=fixed, message=message)
