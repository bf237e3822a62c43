"""One direction's table, and how it is applied to running text."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial, reduce
from pathlib import Path

import regex
from pydantic import Field

from scriptgap.errors import InputError
from scriptgap.languages.casing import Casing
from scriptgap.languages.text import composed
from scriptgap.languages.transliterate.frequencies import WordList
from scriptgap.languages.transliterate.guessing import Guess, Guesser
from scriptgap.languages.transliterate.lexicon import LEXICONS, loan_speller
from scriptgap.languages.transliterate.rules import Respell, RuleTable, opencc

_CACHED_WORDS = 1 << 17
# What no script respells.
_VERBATIM = regex.compile(
    r"""(
      (?:https?://|www\.)[!-~]+
    | (?a:(?<![\w.+-])[\w.+-]++@[\w-]+(?:\.[\w-]+)+ | °[CF]\b)
    | (?<![\p{Latin}0-9])(?:
        (?=[A-Za-z()]{0,20}[0-9₀-₉])[0-9]*+(?:[A-Z][a-z]?[0-9₀-₉()]*+)++       # CO2, Fe2O3, 4K
      | [a-z]{1,3}[0-9]++ | [A-Z]++-[0-9]++ | [A-Z][a-z]-[A-Z][a-z]           # mp3, F-16, Wi-Fi
      )(?!\p{Latin})
    )""",
    regex.VERBOSE,
)
# Beside a foreign word, one of so few letters is taken to be foreign too.
_SHORT_PART = 3
_JOINERS = regex.compile(r"[\u200c\u200d]")
# A word in mixed case, such as McDonald, is respelt piece by piece.
_CASED_PIECE = regex.compile(r"\p{Lu}[^\p{Ll}]*(?=\p{Lu}|$)|.\P{Lu}*")


class SpellingTable(RuleTable):
    """The rules from one script to another. See docs/convert.md."""

    # Whether the result is always the right spelling, and so needs no review.
    exact: bool = False
    # Whole words that bypass the rules.
    words: dict[str, str] = Field(default_factory=dict)
    # Stems that are spelt against the rules, and patterns for what may stand around one.
    stems: dict[str, str] = Field(default_factory=dict)
    prefixes: str = ""
    suffixes: str = ""
    # A pattern for words that stay as they are.
    keep: str | None = None
    # A pattern for the language's own endings, which are converted even after a word that stays.
    endings: str | None = None
    # Patterns that apply between the words.
    punctuation: list[tuple[str, str]] = Field(default_factory=list)
    # How to guess what the script does not show. It follows `letters`, as the next two do.
    guess: Guess | None = None
    library: str | None = Field(
        default=None, pattern=r"^(opencc:[a-z2]+|cyrtranslit:to_(latin|cyrillic)(:[a-z]+)?)$"
    )
    lexicon: str | None = Field(default=None, pattern=f"^({'|'.join(LEXICONS)})$")
    # A fuller spelling, for options that would come out the same. Its letters are added to
    # those above, and its `after` replaces theirs.
    fuller: RuleTable | None = None
    _guesser: Guesser | None = None

    @property
    def read_letters(self) -> str:
        """The letters that the table reads."""
        return " ".join([*self.letters, *(self._guesser.alphabet if self._guesser else ())])


@dataclass(frozen=True)
class Converter:
    convert: Respell
    convert_fully: Respell
    exact: bool
    # The name of the general romaniser that stands in for a table, if one does.
    romaniser: str = ""
    # The letters and punctuation that its tables name.
    known: str = ""


def chained(converters: Sequence[Converter]) -> Converter:
    """One converter after another."""

    def through(steps: Sequence[Respell]) -> Respell:
        return lambda text: reduce(lambda done, step: step(done), steps, text)

    return Converter(
        convert=through([each.convert for each in converters]),
        convert_fully=through([each.convert_fully for each in converters]),
        exact=all(each.exact for each in converters),
        known="".join(each.known for each in converters),
    )


def load_converter(
    table: SpellingTable,
    path: Path,
    casing: Casing,
    word_lists: Callable[[], Sequence[WordList]],
    opposite: Callable[[], Respell],
) -> Converter:
    """A table as a converter. The two functions are called only if its guesses need them."""
    if not (table.letters or table.library or table.guess):
        raise InputError(f"{path} has no [letters] table, so it would convert nothing.")
    if table.guess:
        back = opposite() if table.guess.not_spelt_back else str
        # A word is guessed after `before` and `letters`, so what is spelt back passes them too.
        prepare = cache(table.model_copy(update={"after": []}).compile)
        table._guesser = Guesser(table.guess, word_lists(), lambda form: prepare()(back(form)))
    convert = fully = _checked(table, path, casing)
    if table.fuller:
        changes = {"letters": table.letters | table.fuller.letters, "after": table.fuller.after}
        fully = _checked(table.model_copy(update=changes), path, casing)
    known = table.read_letters + "".join(pattern for pattern, _ in table.punctuation)
    return Converter(convert, fully, exact=table.exact and not table.guess, known=known)


def _checked(table: SpellingTable, path: Path, casing: Casing) -> Respell:
    try:
        convert = _text_converter(table, casing)
    except regex.error as error:
        raise InputError(f"{path}: a pattern is faulty: {error}") from error
    except LookupError as error:
        raise InputError(f"{path}: library: there is no converter {error}.") from error

    def checked(text: str) -> str:
        try:
            return convert(text)
        except (regex.error, IndexError) as error:
            # A replacement is parsed only when its pattern first matches.
            raise InputError(f"{path}: bad replacement: {error}") from error

    return checked


def _text_converter(table: SpellingTable, casing: Casing) -> Respell:
    alphabet = set(casing.lower(unicodedata.normalize("NFC", table.read_letters))) - {" "}
    # Some alphabets spell with signs that are no letters, such as the apostrophe.
    signs = "".join(regex.escape(sign) for sign in sorted(alphabet) if not sign.isalpha())
    cased = rf"\p{{LC}}[\p{{LC}}\p{{Lm}}\p{{M}}{signs}]*"
    word = regex.compile(
        rf"(?<part>{cased})(?:(?<link>[-‐‑'’&])(?<part>{cased}))*"
        rf"|[\p{{Lo}}\p{{M}}][\p{{Lo}}\p{{Lm}}\p{{M}}\u200c\u200d{signs}]*|\d"
    )
    respell = _word_converter(table, alphabet, casing)
    punctuate = table.rewriter(table.punctuation)

    keep, ending = (regex.compile(each or "(?!)") for each in (table.keep, table.endings))

    def is_own(part: str) -> bool:
        """Whether this part of a foreign compound is the language's, as in Windows-a."""
        return part.islower() and (len(part) > _SHORT_PART or bool(ending.fullmatch(part)))

    def respell_compound(found: regex.Match[str]) -> str:
        if not (links := found.captures("link")):
            return respell(found[0])
        parts = found.captures("part")
        is_foreign = any(keep.fullmatch(unicodedata.normalize("NFC", part)) for part in parts)
        spelt = (part if is_foreign and not is_own(part) else respell(part) for part in parts)
        return "".join(part + link for part, link in zip(spelt, [*links, ""], strict=True))

    def convert(text: str) -> str:
        pieces = _VERBATIM.split(text)
        prose = [word.sub(respell_compound, piece) for piece in pieces[::2]]
        # A line in another script keeps its own punctuation.
        if prose != pieces[::2] or not any(map(str.isalpha, text)):
            pieces[::2] = map(punctuate, prose)
        return "".join(pieces)

    return convert


def _word_converter(table: SpellingTable, alphabet: set[str], casing: Casing) -> Respell:
    by_rule, with_stem = _rules(table), _stem_speller(table)
    words = {unicodedata.normalize("NFC", word): spelt for word, spelt in table.words.items()}
    keep = regex.compile(table.keep) if table.keep else None
    # Two capitals that are one letter, as in SHahar, must stay in one piece.
    digraphs = [casing.upper(key) for key in table.letters if len(key) > 1]
    capitals = regex.compile(r"(?=\p{Lu})\L<digraphs>(?=\p{Ll})", digraphs=digraphs)

    def in_same_case(piece: str) -> str:
        lower = casing.lower(piece)
        spelt = words.get(lower) or by_rule(with_stem(lower))
        if spelt == lower:
            return piece
        if piece.isupper() and len(piece) > 1:
            return casing.upper(spelt)
        return casing.upper(spelt[:1]) + spelt[1:] if piece[0] != piece[0].lower() else spelt

    @lru_cache(_CACHED_WORDS)
    def respell(word: str) -> str:
        if word.isdecimal():
            # ASCII digits can be read in any script. Chinese keeps its wide ones.
            return word if table.library else str(unicodedata.decimal(word))
        # Heh with a non-joiner is how ە used to be typed.
        plain = _JOINERS.sub("", composed(word).replace("ه\u200c", "ە"))
        foreign = not table.library and alphabet.isdisjoint(casing.lower(plain))
        if foreign or (keep and keep.fullmatch(plain)):
            return word
        plain = capitals.sub(lambda found: found[0][0] + casing.lower(found[0][1:]), plain)
        return "".join(map(in_same_case, _CASED_PIECE.findall(plain)))

    return respell


def _stem_speller(table: SpellingTable) -> Respell:
    """Spell a word's listed stem, and leave its affixes to the rules."""
    if not table.stems:
        return str
    stems = {unicodedata.normalize("NFC", stem): spelt for stem, spelt in table.stems.items()}
    pattern = rf"^(?:{table.prefixes})??\K\L<stems>(?=(?:{table.suffixes})?$)"
    return partial(regex.compile(pattern, stems=list(stems)).sub, lambda found: stems[found[0]])


def _rules(table: SpellingTable) -> Respell:
    steps = [_library(table.library)] if table.library else []
    if table._guesser:
        steps.append(table._guesser)
    if not table.lexicon:
        return table.compile(*steps)
    by_sound = table.model_copy(update={"after": []}).compile(*steps)
    look_up, finish = loan_speller(table.lexicon), table.rewriter(table.after)
    return lambda word: finish(look_up(word, by_sound(word)))


def _library(name: str) -> Respell:
    """A library's converter, named LIBRARY:DIRECTION and for cyrtranslit then :LANGUAGE."""
    library, direction, *language = name.split(":")
    if library == "opencc":
        try:
            return opencc(direction)
        except RuntimeError as error:
            raise LookupError(name) from error
    import cyrtranslit

    if not set(language) <= set(cyrtranslit.supported()):
        raise LookupError(name)
    convert = getattr(cyrtranslit, direction)
    return lambda word: convert(word, *language)
