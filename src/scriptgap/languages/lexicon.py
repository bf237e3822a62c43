"""A language's words, each with its forms and with what pictures it.

Tables lie over one another: the concepts that all languages share, the language's own words,
and a user's.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import regex

from scriptgap.errors import InputError, log
from scriptgap.files.rows import CellError, column_name, names_in, quoted, quotes
from scriptgap.files.tables import read_table
from scriptgap.languages.folders import DATA
from scriptgap.languages.records import Language
from scriptgap.languages.registry import find_script
from scriptgap.languages.wording_tables import (
    ENGLISH_COLUMN,
    Text,
    find_tables,
    read_rows,
    refuse,
)

# The form in which a word is an option.
PLAIN = "word"
COLOUR, NUMBER, SHAPE, SIGN = "colour", "number", "shape", "sign"
# The role that a word needs in order to be the subject of each kind of question.
ROLES = {"counting": "count", "colour": "colour", "position": "anchor"}

WORD_COLUMNS = (
    "concept",
    "form",
    "gender",
    "class",
    "family",
    "picture",
    "like",
    "roles",
    "homograph",
)
_PHOTO_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".tif", ".tiff", ".bmp")
_MOST_EMOJI = 4


@dataclass(frozen=True, eq=False)
class Word:
    concept: str
    # The concept as it was written, which is the English word unless a table gives another.
    name: str
    forms: Mapping[str, Text]
    gender: str = ""
    # Options come from one class; an odd one out comes from another family.
    class_: str = ""
    family: str = ""
    # Emoji, or a colour's hex code, or a number's digit.
    picture: str = ""
    photos: tuple[Path, ...] = ()
    # Words that share one of these labels never meet in a question.
    like: frozenset[str] = frozenset()
    roles: frozenset[str] = frozenset()
    # Each script and spelling in which one of its forms is another common word too.
    homographs: frozenset[tuple[str, str]] = frozenset()
    # Whether it still means what the shared concept of its name means.
    shared: bool = False

    @cached_property
    def text(self) -> Text:
        return {ENGLISH_COLUMN: self.name, **self.forms[PLAIN]}

    @property
    def is_worded(self) -> bool:
        """Whether the language has it. A concept with no word can still be drawn."""
        return len(self.text) > 1

    def unworded(self) -> "Word":
        """The concept with its English alone."""
        forms = {form: _english(wording) for form, wording in self.forms.items()}
        return replace(self, forms=forms, gender="")


@dataclass(frozen=True, slots=True)
class Pair:
    """Two concepts in a relation. `also` are others that the first could go with."""

    relation: str
    first: Word
    second: Word
    also: frozenset[str]


def load_words(folder: Path, language: Language, own: Path | None = None) -> dict[str, Word]:
    """The words of a language folder by concept, with a user's table or folder laid over them.

    They are as they were typed, so a word may lack some scripts, or all.
    """
    shared = _read(DATA / "concepts.tsv", language)
    words = {concept: replace(word, shared=True) for concept, word in shared.items()}
    own_tables = [] if own is None else find_tables(own, "words") if own.is_dir() else [own]
    for table in (*find_tables(folder, "words"), *own_tables):
        _lay_over(words, table, language)
    if own is not None and not own_tables:
        _add_named_photos(words, own)
    return words


def load_pairs(words: Mapping[str, Word]) -> list[Pair]:
    pairs = []
    for row in read_table(DATA / "analogies.tsv", ["relation"]):
        first, second = words[row.text("first")], words[row.text("second")]
        if first.shared and second.shared:
            pairs.append(Pair(row.text("relation"), first, second, _labels(row.text("also"), ",")))
    return pairs


def _read(table: Path, language: Language) -> dict[str, Word]:
    """One table's words. A concept may have many rows, in any order."""
    words: dict[str, Word] = {}

    def take(cells: Mapping[str, str], wording: Text) -> None:
        row = _row_word(cells, wording, table.parent)
        row = replace(row, homographs=_homographs(cells["homograph"], wording, language))
        if earlier := words.get(row.concept):
            if _contradicts(earlier, row):
                raise CellError(
                    f"{quoted(row.concept)} already has another wording or picture. Keep one, or "
                    "name this one under form, as in plural"
                )
            row = _merged(earlier, row)
        words[row.concept] = row

    read_rows(table, WORD_COLUMNS, language, take)
    return words


def _row_word(cells: Mapping[str, str], wording: Text, folder: Path) -> Word:
    name = " ".join(cells["concept"].split())
    if not name:
        raise CellError("the concept is empty")
    roles = _labels(cells["roles"])
    if unknown := sorted(roles.difference(ROLES.values())):
        raise CellError(f"no role {quotes(unknown)}; the roles are {', '.join(ROLES.values())}")
    picture = cells["picture"].replace("\\", "/")
    is_path = picture and (regex.search(r"[./]", picture) or (folder / picture).is_dir())
    return Word(
        concept=name.casefold(),
        name=name,
        forms={PLAIN: {}, column_name(cells["form"]) or PLAIN: wording},
        gender=column_name(cells["gender"]),
        class_=column_name(cells["class"]),
        family=column_name(cells["family"]),
        picture="" if is_path else picture,
        photos=_photos(folder / picture) if is_path else (),
        like=_labels(cells["like"]),
        roles=roles,
    )


def _homographs(cell: str, wording: Text, language: Language) -> frozenset[tuple[str, str]]:
    """A mark holds its spelling, so it lapses when another table spells the word anew."""
    marks = set()
    # Brackets may name the other word, for whoever checks the mark.
    for name in names_in(regex.sub(r"\([^()]*\)", ",", cell)):
        if (script := find_script(language.scripts, name, language)) is None:
            scripts = ", ".join(language.scripts)
            raise CellError(f"homograph names {quoted(name)}, but the scripts are {scripts}")
        if wording.keys() <= {ENGLISH_COLUMN}:
            raise CellError("a homograph is marked on the row that spells the word")
        marks.add((script, wording.get(script, "")))
    return frozenset(marks)


def _lay_over(words: dict[str, Word], table: Path, language: Language) -> None:
    faults = []
    for concept, word in _read(table, language).items():
        if under := words.get(concept):
            word = _laid_over(under, word)
        words[concept] = word
        if fault := _fault(word, language):
            faults.append(f"{quoted(word.name)}: {fault}")
    refuse(table, faults)


def _laid_over(under: Word, word: Word) -> Word:
    if _is_same_wording(under.text, word.text):
        # A form that is spelt anew must not keep the old spelling in the scripts left blank.
        forms = {
            form: text if _is_same_wording(text, word.forms.get(form, {})) else _english(text)
            for form, text in under.forms.items()
        }
        return _merged(replace(under, forms=forms), word)
    if word.photos or word.picture:
        # With its own word and its own picture, this "bat" need not be the animal.
        return word
    # Another word does not inflect, or agree, as the one that it replaces.
    return _merged(under.unworded(), word)


def _is_same_wording(under: Text, over: Text) -> bool:
    """Whether `over` gives no spelling, or agrees with `under` in the scripts that both have."""
    typed = over.keys() - {ENGLISH_COLUMN}
    agreeing = {under[script] == over[script] for script in typed & under.keys()}
    return not typed or agreeing == {True}


def _english(wording: Text) -> Text:
    return {name: text for name, text in wording.items() if name == ENGLISH_COLUMN}


def _merged(under: Word, over: Word) -> Word:
    return replace(
        under,
        forms={
            form: {**under.forms.get(form, {}), **over.forms.get(form, {})}
            for form in (*under.forms, *over.forms)
        },
        gender=over.gender or under.gender,
        class_=over.class_ or under.class_,
        family=over.family or under.family,
        picture=over.picture or under.picture,
        photos=under.photos + over.photos,
        like=under.like | over.like,
        roles=under.roles | over.roles,
        homographs=under.homographs | over.homographs,
    )


def _contradicts(one: Word, other: Word) -> bool:
    return len({one.picture, other.picture} - {""}) > 1 or any(
        one.forms.get(form, {}).get(script, text) != text
        for form, wording in other.forms.items()
        for script, text in wording.items()
    )


def _fault(word: Word, language: Language) -> str | None:
    if not word.is_worded:
        # A row that is left blank is not used, but a photograph would go unused by mistake.
        scripts = " or ".join(language.scripts)
        return f"no word for it; fill the column {scripts}" if word.photos else None
    if not word.picture:
        return None if word.photos or word.class_ == SIGN else "its column picture is empty"
    if word.class_ == COLOUR:
        pattern, wanted = r"#\p{AHex}{6}", "a hex code such as #1557e8"
    elif word.class_ == NUMBER:
        pattern, wanted = r"[1-9]", "a digit from 1 to 9"
    else:
        emoji = r"(?=\p{Extended_Pictographic}|\p{Regional_Indicator})\X"
        pattern = rf"(?:{emoji} *){{1,{_MOST_EMOJI}}}"
        wanted = f"a file, a folder, or up to {_MOST_EMOJI} emoji"
    if regex.fullmatch(pattern, word.picture):
        return None
    return f"the picture {quoted(word.picture)} is not {wanted}"


def _photos(path: Path) -> tuple[Path, ...]:
    photos = _photos_in(path) if path.is_dir() else (path,)
    if not photos or not path.exists():
        raise CellError(f"no picture at {path}")
    return photos


def _photos_in(folder: Path) -> tuple[Path, ...]:
    # Sorted as text, since paths compare differently on Windows.
    files = sorted((p for p in folder.iterdir() if not (p.name[0] == "." or p.is_dir())), key=str)
    if skipped := [path.name for path in files if path.suffix.lower() not in _PHOTO_SUFFIXES]:
        log.warning(
            "%s: skipped %s. Save any photograph among them as JPEG or PNG.",
            folder,
            quotes(skipped, 5),
        )
    return tuple(path for path in files if path.suffix.lower() in _PHOTO_SUFFIXES)


def _add_named_photos(words: dict[str, Word], folder: Path) -> None:
    """Take `dog.jpg`, `dog_2.jpg` and `dog/any.jpg` for photographs of the concept dog."""
    named = [(path.stem, path) for path in _photos_in(folder)]
    for name in sorted(path.name for path in folder.iterdir() if path.is_dir()):
        named += [(name, path) for path in _photos_in(folder / name) if not name.startswith(".")]
    if not named:
        raise InputError(f"{folder} holds neither a table named words nor any photograph.")
    concepts = {column_name(key): key for key, word in words.items() if word.is_worded}
    unknown = []
    for name, path in named:
        concept = concepts.get(column_name(regex.sub(r"[\s_(-]*\d+\)?$", "", name).casefold()))
        if concept is None:
            unknown.append(name)
        else:
            words[concept] = replace(words[concept], photos=(*words[concept].photos, path))
    if unknown:
        raise InputError(
            f"{folder}: the language has no word for {quotes(dict.fromkeys(unknown))}. "
            "Name each photograph after its concept, or add a table words.csv."
        )


def _labels(cell: str, separators: str = r"\s,;.") -> frozenset[str]:
    return frozenset(
        label for part in regex.split(f"[{separators}]", cell.casefold()) if (label := part.strip())
    )
