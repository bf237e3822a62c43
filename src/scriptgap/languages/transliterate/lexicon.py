"""Loans whose Perso-Arabic spelling cannot be heard, and so cannot be reached by rule."""

from functools import cache
from pathlib import Path

import regex
from pydantic import BaseModel

from scriptgap.languages.transliterate.rules import RuleTable, read_toml

# The names that a table may give: each is a file beside this one.
LEXICONS = sorted(path.stem for path in Path(__file__).parent.glob("*.toml"))
# With so few letters, unrelated words sound alike but for their short vowels.
_SHORT = 3
_MARK = regex.compile(r"\p{M}")
_FIRST_VOWEL = regex.compile(r"^.ھ?\K[ُِ]")
# An entry marks a long ī or ū as a dictionary does, to tell it from e and o.
_LONG_VOWEL = regex.compile(r"^.ھ?\K(?:ِ(?=ی)|ُ(?=و))")


class _Lexicon(BaseModel):
    heard: RuleTable
    loosely: RuleTable
    undotted: RuleTable
    unlisted: RuleTable
    # These two patterns see a word in its own script.
    never_borrowed: str
    long_first_vowel: str
    # Each prefix as it is heard, and as it is written.
    prefixes: list[tuple[str, str]]
    # Each ending, with what it takes the place of at the end of a stem.
    endings: list[tuple[str, str]]
    irregular: dict[str, str]
    native: str
    loans: str


class _Index:
    """Spellings by their sound. The first to claim a sound keeps it.

    The shorter an entry is, the more of its vowels a word must share with it. `long` says
    whether the first vowel is ī or ū, and is None where that is not known.
    """

    def __init__(self) -> None:
        self._all_vowels: dict[tuple[str, bool | None], str] = {}
        self._first_vowel: dict[tuple[str, bool | None], str] = {}
        self._no_vowels: dict[str, str] = {}

    def add(self, said: str, sound: str, spelling: str, *, long: bool) -> None:
        letters, spelling = len(_bare(said)), _bare(spelling)
        if letters <= _SHORT or _MARK.search(_FIRST_VOWEL.sub("", said)):
            index, key = self._all_vowels, sound
        elif letters == _SHORT + 1 or _MARK.search(said):
            index, key = self._first_vowel, _with_first_vowel(sound)
        else:
            self._no_vowels.setdefault(_bare(sound), spelling)
            return
        index.setdefault((key, long), spelling)
        index.setdefault((key, None), spelling)

    def find(self, sound: str, long: bool | None) -> str | None:
        return (
            self._all_vowels.get((sound, long))
            or self._first_vowel.get((_with_first_vowel(sound), long))
            or self._no_vowels.get(_bare(sound))
        )


class LoanSpeller:
    """Gives a word that was spelt by sound its dictionary spelling."""

    def __init__(self, name: str) -> None:
        lexicon = read_toml(Path(__file__).with_name(f"{name}.toml"), _Lexicon)
        self._prefixes, self._endings = lexicon.prefixes, lexicon.endings
        self._never_borrowed = regex.compile(lexicon.never_borrowed, regex.VERBOSE)
        self._long_first_vowel = regex.compile(lexicon.long_first_vowel)
        self._loosely = lexicon.loosely.compile()
        self._undotted = lexicon.undotted.compile()
        self._unlisted = lexicon.unlisted.compile()
        self._native = set(lexicon.native.split())
        self._dotted_loans, self._undotted_loans = _Index(), _Index()
        heard = lexicon.heard.compile()
        regular = ((heard(loan), loan) for loan in lexicon.loans.split())
        for said, loan in (*lexicon.irregular.items(), *regular):
            long = bool(_LONG_VOWEL.search(said))
            sound = self._loosely(_LONG_VOWEL.sub("", said))
            self._dotted_loans.add(said, sound, loan, long=long)
            if (undotted := self._undotted(sound)) != sound:
                self._undotted_loans.add(said, undotted, loan, long=long)

    def __call__(self, word: str, by_sound: str) -> str:
        """The spelling of `word`, which the rules have spelt as `by_sound`."""
        if self._never_borrowed.search(word):
            return self._unlisted(by_sound)
        if known := self._inflected(by_sound, bool(self._long_first_vowel.search(word))):
            return known
        for heard, written in self._prefixes:
            rest = by_sound.removeprefix(heard)
            if rest == by_sound or len(_bare(rest)) < _SHORT:
                continue
            # Only a loan that is respelt is evidence of a prefix: any word may start like one.
            if (known := self._inflected(rest, None)) and _bare(known) != _bare(rest):
                return written + known
        return self._unlisted(by_sound)

    def _inflected(self, word: str, long: bool | None) -> str | None:
        if known := self._whole(word, long):
            return known
        for ending, replaced in self._endings:
            if not word.endswith(ending):
                continue
            stem = word.removesuffix(ending) + replaced
            if len(_bare(stem)) >= _SHORT and (known := self._whole(stem, long)):
                if known == stem:
                    return word
                # A closing ain or hah is a consonant in writing, and stays.
                return (known[:-1] if replaced and known[-1] in "اہی" else known) + ending
        return None

    def _whole(self, word: str, long: bool | None) -> str | None:
        if word in self._native:
            return word
        sound = self._loosely(word)
        return self._dotted_loans.find(sound, long) or self._undotted_loans.find(
            self._undotted(sound), long
        )


@cache
def loan_speller(name: str) -> LoanSpeller:
    return LoanSpeller(name)


def _bare(word: str) -> str:
    return _MARK.sub("", word)


def _with_first_vowel(word: str) -> str:
    first = _FIRST_VOWEL.search(word)
    return word[: first.end()] + _bare(word[first.end() :]) if first else _bare(word)
