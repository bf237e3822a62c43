"""A language's words and templates, sorted by the use that puzzles can make of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from scriptgap.authoring.generate.english import leans_on_english
from scriptgap.languages.filling import Filler, Unfilled
from scriptgap.languages.lexicon import (
    COLOUR,
    NUMBER,
    ROLES,
    SHAPE,
    SIGN,
    Pair,
    Word,
    load_pairs,
    load_words,
)
from scriptgap.languages.lookalikes import as_latin
from scriptgap.languages.records import Language
from scriptgap.languages.templates import Template, load_templates
from scriptgap.languages.wording_tables import Text


@dataclass(frozen=True, slots=True)
class Stock:
    scripts: Sequence[str]
    words: Sequence[Word]
    templates: Sequence[Template]
    pairs: Sequence[Pair]
    # Words that English gives away in some scripts. The shared concepts among them are left out.
    english_loans: Sequence[Word]
    # The concepts that nobody typed, the templates with no wording, and what could not be filled.
    blank_words: Sequence[Word]
    blank_templates: Sequence[Template]
    unfilled: Sequence[Unfilled]

    def asking(self, kind: str) -> list[Template]:
        return [template for template in self.templates if template.kind == kind]

    def of_class(self, name: str) -> list[Word]:
        return [word for word in self.words if word.class_ == name and word.picture]

    def things(self) -> list[Word]:
        """The drawn words that any kind may use."""
        # A birthday's tokens are no thing, even while its question is left blank.
        templates = (*self.templates, *self.blank_templates)
        apart = {
            COLOUR,
            NUMBER,
            SIGN,
            *(each.about for each in templates if each.kind == "culture"),
        }
        return [word for word in self.words if word.picture and word.class_ not in apart]

    def objects(self) -> list[Word]:
        """The things that may be mixed. Shapes may not: a ball is a circle too."""
        return [word for word in self.things() if word.class_ != SHAPE]

    def signs(self) -> list[Word]:
        """The sign words, except those that look alike in two scripts: 中, or Serbian "јаје"."""

        def looks(word: Word) -> set[str]:
            return {as_latin(word.text[script]) for script in self.scripts}

        return [
            word
            for word in self.words
            if word.class_ == SIGN and len(looks(word)) == len(self.scripts)
        ]

    def questions(self, kind: str) -> Iterator[tuple[Template, Word, Text]]:
        for word in self.subjects(kind):
            for template in self.asking(kind):
                if question := template.fill(word):
                    yield template, word, question

    def unaskable(self, kind: str) -> list[Word]:
        """The words that are meant for this kind, but fit none of its templates."""
        asked = {word for _, word, _ in self.questions(kind)}
        return [word for word in self.subjects(kind) if word not in asked]

    def subjects(self, kind: str) -> list[Word]:
        return [word for word in self.things() if ROLES.get(kind) in word.roles]


def load_stock(folder: Path, language: Language, own: Path | None = None) -> Stock:
    """The stock of a language folder, with a user's table or folder of words laid over it."""
    filler = Filler(folder, language)
    typed = load_words(folder, language, own)
    words = {concept: filler.word(word) for concept, word in typed.items()}
    templates = list(map(filler.template, load_templates(folder, language)))
    loans = [word for word in words.values() if leans_on_english(word)]
    # A user's own thing, such as Diwali, may have no other name in English, and is theirs to drop.
    words |= {word.concept: word.unworded() for word in loans if word.shared}
    return Stock(
        scripts=list(language.scripts),
        words=[word for word in words.values() if word.is_worded],
        templates=[template for template in templates if template.is_worded],
        pairs=load_pairs(words),
        english_loans=loans,
        blank_words=[word for word in typed.values() if not word.is_worded],
        blank_templates=[template for template in templates if not template.is_worded],
        unfilled=filler.unfilled,
    )
