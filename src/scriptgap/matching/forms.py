"""Other forms of an option: a number in digits or words, and another romanised spelling."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from scriptgap.languages.casing import subtags
from scriptgap.languages.folders import GENERAL, neighbours, presumed_languages
from scriptgap.languages.memo import WordMemo
from scriptgap.languages.records import Language
from scriptgap.languages.text import spellings, unaccented
from scriptgap.matching.folding import Phrase, Phrasebook, Spelling

# "20 5", "20 - 5", or with a one-letter "and" between them.
_TENS_AND_UNITS = re.compile(r"\b([2-9])0 (?:\D )?([1-9])\b")
# "3 100" for three hundred.
_MULTIPLE = re.compile(r"\b([1-9]) 1(00+)\b")
_LONGEST_WORD = 50
_SOUND_RULES = [(re.compile(pattern), sound) for pattern, sound in GENERAL.romanised]


class Numbers:
    """The number words of a language and of English."""

    def __init__(self, language: Language, spelling: Spelling) -> None:
        # A stored run may be older than its language's number words, or name no language.
        packs = [pack for pack in presumed_languages() if pack.code == language.code]
        if not packs and not language.numbers:
            packs = neighbours(language)
        values: dict[Phrase, str] = {}
        for numbers in (GENERAL.numbers, *(pack.numbers for pack in packs), language.numbers):
            for value, entry in numbers.items():
                phrases = map(spelling.full.phrase, map(spelling.tokens, spellings([entry])))
                for phrase in filter(None, phrases):
                    values[phrase] = values[tuple(map(unaccented, phrase))] = str(value)
        self._values = Phrasebook(values)
        self._words: dict[Phrase, list[Phrase]] = {}
        for phrase, digits in values.items():
            self._words.setdefault((digits,), []).append(phrase)

    def in_digits(self, options: Sequence[Phrase]) -> Mapping[int, Phrase]:
        """The options that hold a number, by index, with digits for their number words.

        Empty if only one does, for that is likelier a word with two meanings.
        """
        found = {}
        for choice, option in enumerate(options):
            if option in self._words or not self._values.starts.keys().isdisjoint(option):
                text = " ".join(self._digits_for_words(option))
                for compound in (_TENS_AND_UNITS, _MULTIPLE):
                    text = compound.sub(r"\1\2", text)
                found[choice] = tuple(text.split())
        return found if len(found) > 1 else {}

    def words_for(self, digits: Phrase) -> Sequence[Phrase]:
        return self._words.get(digits, ())

    def _digits_for_words(self, phrase: Phrase) -> Iterator[str]:
        at = 0
        while at < len(phrase):
            word = self._values.longest(phrase, at)
            yield self._values.entries[word] if word else phrase[at]
            at += len(word) or 1


def is_count(phrase: Phrase) -> bool:
    """Whether a phrase is a number in digits and one word for what is counted."""
    return len(phrase) == 2 and phrase[0].isdecimal() and not phrase[1].isdecimal()


def has_romanised_script(language: Language) -> bool:
    """Whether one of its scripts has no fixed spelling, by its own key or else by the tags."""
    informal = not subtags(language).isdisjoint(GENERAL.subtags.romanised)
    return any(
        informal and script.unicode_scripts == ("Latin",)
        if script.fixed_spelling is None
        else not script.fixed_spelling
        for script in language.scripts.values()
    )


def sounds_of(language: Language) -> WordMemo[str]:
    """Each token's sound, by the language's own rules and then the general ones."""
    own = [pair for script in language.scripts.values() for pair in script.spelt_alike.items()]
    return WordMemo(partial(_sound, own))


def _sound(spelt_alike: Sequence[tuple[str, str]], word: str) -> str:
    """What a romanised word's spellings have in common; "" for any other token."""
    if len(word) > _LONGEST_WORD or not (word.isascii() and word.isalpha()):
        return ""
    word = word.lower()
    for letters, stand_in in spelt_alike:
        word = word.replace(letters, stand_in)
    for pattern, sound in _SOUND_RULES:
        if pattern.search(word):
            word = pattern.sub(sound, word)
    return word
