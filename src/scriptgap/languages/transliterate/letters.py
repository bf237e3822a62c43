"""A letter table as a speaker writes it: a row for each letter, and a column for each script."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import regex

from scriptgap.files.rows import CellError, Row, quoted, quotes
from scriptgap.files.tables import read_table
from scriptgap.files.workbook import sheet_rows
from scriptgap.languages.belonging import foreign_letters
from scriptgap.languages.casing import casing_of
from scriptgap.languages.records import Language
from scriptgap.languages.registry import find_script
from scriptgap.languages.transliterate.rules import Respell
from scriptgap.languages.transliterate.tables import SpellingTable
from scriptgap.languages.wording_tables import NOTE_COLUMN, WORKBOOK, find_table, refuse

# The folder of a language's tables, and this table's name in it or in the workbook.
TABLES, LETTERS = "transliterate", "letters"
AFTER, BEFORE = "only_after", "only_before"
_START, _END = "start", "end"
# A spreadsheet may turn a typed hyphen into a dash.
_NOTHING = ("-", "–", "—")
# In an abugida, a consonant carries a vowel until a sign changes it or takes it away.
_CONSONANT = regex.compile(r".*\p{InSC=Consonant}\p{InSC=Nukta}?")
_VOWEL_SIGN = regex.compile(
    r"[\p{InSC=Vowel_Dependent}\p{InSC=Virama}\p{InSC=Pure_Killer}\p{InSC=Invisible_Stacker}].*"
)


@dataclass(frozen=True, slots=True)
class Letter:
    # By script. All spellings are read and the first is written; "" is a letter left unwritten.
    spellings: Mapping[str, tuple[str, ...]]
    after: tuple[str, ...]
    before: tuple[str, ...]


class _PlacedTable(SpellingTable):
    """A table whose letters may depend on their neighbours. All is done in one pass."""

    # Each pattern with what it is written as. The first that matches wins.
    placed: list[tuple[str, str]]

    def compile(self, *between: Respell) -> Respell:
        pattern = regex.compile("|".join(f"({each})" for each, _ in self.placed))
        written = [text for _, text in self.placed]
        return lambda word: pattern.sub(lambda found: written[(found.lastindex or 0) - 1], word)


def read_letters(folder: Path, language: Language) -> list[Letter]:
    """The rows of the folder's workbook, and of a file `transliterate/letters`."""
    letters = []
    if (folder / WORKBOOK).is_file():
        rows = sheet_rows(folder / WORKBOOK, LETTERS, AFTER)
        letters += _read(f"{folder / WORKBOOK}, sheet Letters", rows, language)
    if (folder / TABLES).is_dir() and (path := find_table(folder / TABLES, LETTERS)):
        letters += _read(str(path), read_table(path), language)
    return letters


def as_rows(letters: Sequence[Letter], scripts: Iterable[str]) -> list[list[str]]:
    """The letters as `read_letters` reads them, under their heading."""
    scripts = list(scripts)
    rows = [[*scripts, AFTER, BEFORE]]
    for letter in letters:
        spelt = ([each or _NOTHING[0] for each in letter.spellings.get(s, ())] for s in scripts)
        rows.append([" ".join(cell) for cell in (*spelt, letter.after, letter.before)])
    return rows


def shown_letter(letter: str) -> str:
    """A Latin letter may have slipped in for one that looks the same, and a mark is hard to see."""
    return f"{quoted(letter)} (U+{ord(letter[0]):04X})"


def table_between(letters: Sequence[Letter], source: str, target: str) -> SpellingTable | None:
    """The table from one column to another, or None if no row joins them."""
    rows = [letter for letter in letters if {source, target} <= letter.spellings.keys()]
    rows += [*_syllables(rows, source, target), *_syllables(rows, target, source)]
    pairs = [
        (read, letter.spellings[target][0], letter)
        for letter in rows
        for read in letter.spellings[source]
        if read
    ]
    marks = [pair for pair in pairs if _is_punctuation(pair[0]) and _is_punctuation(pair[1])]
    # The longest run first, and then a row that names its place. Otherwise the rows keep order.
    pairs = sorted(
        (pair for pair in pairs if pair not in marks),
        key=lambda pair: (-len(pair[0]), not (pair[2].after or pair[2].before)),
    )
    if not pairs:
        return None
    placed = [(_pattern(read, letter, letters, source), text) for read, text, letter in pairs]
    # Where no row's place fits, the first row for the letter is better than none.
    anywhere = [(regex.escape(read), written) for read, written, _ in pairs]
    return _PlacedTable(
        letters={read: written for read, written, _ in pairs},
        placed=[*placed, *anywhere],
        punctuation=[(regex.escape(old), new.replace("\\", r"\\")) for old, new, _ in marks],
    )


def _syllables(rows: Sequence[Letter], abugida: str, other: str) -> Iterator[Letter]:
    """Each consonant with each vowel sign, where the rows spell it with its vowel: ka, i, ki."""
    consonants = [row for row in rows if _CONSONANT.fullmatch(row.spellings[abugida][0])]
    signs = [row for row in rows if _VOWEL_SIGN.fullmatch(row.spellings[abugida][0])]
    endings = Counter(row.spellings[other][0][1:][-1:] for row in consonants)
    vowel = next((each for each, count in endings.items() if count > len(consonants) / 2), "")
    for consonant, sign in product(consonants, signs) if vowel else ():
        stems = {
            abugida: consonant.spellings[abugida],
            other: [each.removesuffix(vowel) for each in consonant.spellings[other]],
        }
        joined = {s: tuple(map("".join, product(stems[s], sign.spellings[s]))) for s in stems}
        yield replace(consonant, spellings=joined)


def _pattern(read: str, letter: Letter, letters: Sequence[Letter], source: str) -> str:
    def any_of(neighbours: Sequence[str]) -> str:
        # A neighbour may be named in any script, so that one row serves both directions.
        rows = [row.spellings for row in letters if not (row.after or row.before)]
        named = set(neighbours).difference((_START, _END))
        same = [row for row in rows if any(named.intersection(cell) for cell in row.values())]
        spelt = named.union(*(row.get(source, ()) for row in same))
        edges = ["^"] * (_START in neighbours) + ["$"] * (_END in neighbours)
        return "|".join([*edges, *map(regex.escape, sorted(spelt - {""}))])

    behind = f"(?<={any_of(letter.after)})" if letter.after else ""
    ahead = f"(?={any_of(letter.before)})" if letter.before else ""
    return f"{behind}{regex.escape(read)}{ahead}"


def _is_punctuation(text: str) -> bool:
    return bool(regex.fullmatch(r"\p{P}+", text))


def _read(place: str, rows: Iterable[Row], language: Language) -> list[Letter]:
    letters, faults = [], []
    for row in rows:
        columns = [column for column in row.headings if column not in (AFTER, BEFORE, NOTE_COLUMN)]
        scripts = {
            column: script
            for column in columns
            if (script := find_script(language.scripts, row.headings[column].strip(), language))
        }
        # A misspelt heading would silently lose a script, or a letter's place.
        if unknown := [each for each in columns if each not in scripts and row.text(each).strip()]:
            known = ", ".join((*language.scripts, AFTER, BEFORE, NOTE_COLUMN))
            refuse(place, [f"no column is called {quotes(unknown)}; they are {known}"])
        try:
            letters.append(_letter(row, scripts, language))
        except CellError as error:
            faults.append(f"{row.unit} {row.number}: {error}")
    # A neighbour that can never match would switch its row off unnoticed.
    runs = {each for letter in letters for cell in letter.spellings.values() for each in cell}
    named = {each for letter in letters for each in (*letter.after, *letter.before) if each[1:]}
    if unmatched := sorted(named - runs - {_START, _END}):
        faults.append(
            f"no row spells {quotes(unmatched)}. Under {AFTER} and {BEFORE}, put spaces between "
            f"letters, and write {_START} or {_END} for a word's edge"
        )
    refuse(place, faults)
    return [letter for letter in letters if letter.spellings]


def _letter(row: Row, scripts: Mapping[str, str], language: Language) -> Letter:
    casing = casing_of(language)

    def listed(column: str) -> tuple[str, ...]:
        text = regex.sub(
            r"[\p{Bidi_Control}\u25cc]", "", unicodedata.normalize("NFC", row.text(column))
        )
        # Alphabet charts write "Ш ш" or "Ш, ш". A comma on its own is the punctuation mark.
        parts = regex.split(r"[\s,;/]+" if regex.search(r"[\p{L}\p{M}]", text) else r"\s+", text)
        return tuple(dict.fromkeys(map(lower, filter(None, parts))))

    def lower(part: str) -> str:
        half = len(part) // 2
        is_chart = part[:half].isupper() and casing.lower(part[:half]) == part[half:]
        return part[half:] if is_chart else casing.lower(part)

    spellings = {
        script: tuple("" if each in _NOTHING else each for each in listed(column))
        for column, script in scripts.items()
        if listed(column)
    }
    for script, (written, *_) in spellings.items():
        if odd := foreign_letters(written, language.scripts[script]):
            raise CellError(f"{shown_letter(odd[0])} under {script} is of another script")
    for column, edge in ((AFTER, _END), (BEFORE, _START)):
        if edge in listed(column):
            raise CellError(f"{quoted(edge)} cannot stand under {column}; it belongs in the other")
    return Letter(spellings=spellings, after=listed(AFTER), before=listed(BEFORE))
