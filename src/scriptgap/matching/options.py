"""All the ways in which a reply can name one item's options."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from scriptgap.matching.folding import Phrase, Phrasebook
from scriptgap.matching.forms import is_count
from scriptgap.matching.labels import label_spellings, split_labels
from scriptgap.matching.records import Naming
from scriptgap.matching.respelling import respellings
from scriptgap.matching.vocabulary import Vocabulary

# Phrases, each with the index of the option that it spells.
Spelt = Iterable[tuple[int, Phrase]]


class Name(NamedTuple):
    """What a phrase stands for. The fields are those of `Piece`."""

    choices: tuple[int, ...]
    source: Naming
    guarded: bool


# Most names are alike, so all items share them.
_shared_name = lru_cache(4096)(Name)


class Options:
    """An item as one request showed it, prepared for reading any number of replies."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        wordings: Sequence[Sequence[str]],
        control: Sequence[str],
        question: str,
        labels: Sequence[str],
        accents_optional: bool,
    ) -> None:
        """`wordings` holds the options in the script that was asked, then in the others."""
        self.vocabulary = vocabulary
        self.count = len(wordings[0])
        self._accents_optional = accents_optional
        spelling = vocabulary.spelling
        carried, texts = zip(*map(split_labels, wordings), strict=True)
        self.labels = label_spellings((labels or carried[0])[: self.count])
        tokens = [list(map(self._tokens, each)) for each in texts]
        self.folding = spelling.folding_for(tokens)
        self._written = [list(map(self.folding.phrase, each)) for each in tokens]
        english = list(map(self._tokens, split_labels(control)[1]))
        self._english = list(map(self.folding.phrase, english))

        # An option as written outranks another script's, both outrank a respelling, and all
        # outrank another form.
        self._names: dict[Phrase, Name] = {}
        self._add(Naming.OWN, enumerate(self._written[0]))
        if carried[0]:
            whole = (self.folding.phrase(spelling.tokens(option)) for option in wordings[0])
            self._add(Naming.OWN, enumerate(whole))
        self._add(Naming.OTHER_SCRIPT, (pair for w in self._written[1:] for pair in enumerate(w)))
        self._add(Naming.OWN, self._respelt(tokens[:1]))
        self._add(Naming.OTHER_SCRIPT, self._respelt(tokens[1:]))
        self._add_other_forms(english)
        if accents_optional and spelling.casing.turkic:
            self._add_dotless_capitals()
        self.names = Phrasebook(self._names)

        asked = spelling.item_tokens(question)
        self.question = self.folding.phrase(asked)
        # Letters by which the question names things. Its first may be an article.
        self.letters_in_question = set(filter(str.isupper, self.labels.keys() & asked[1:]))
        found = (self.names.longest(self.question, at) for at in range(len(self.question)))
        self.in_question = {
            name.choices
            for phrase in filter(None, found)
            if not (name := self._names[phrase]).guarded
        }

    def as_spelt_here(self, keys: Phrase) -> Phrase:
        """A reply's words, with the option's own spelling for any other romanised spelling."""
        by_sound = self._by_sound
        if not by_sound:
            return keys
        return tuple(map(by_sound.get, map(self.vocabulary.sounds.__getitem__, keys), keys))

    @cached_property
    def _by_sound(self) -> dict[str, str]:
        """The words of romanised options by their sound, where no other word shares it."""
        if not self.vocabulary.romanised:
            return {}
        own, *others = self._written
        # Options that every wording shares are English or the like, whose spelling is fixed.
        if own == self._english or (others and all(own == each for each in others)):
            return {}
        words = {word for each in self._written for phrase in each for word in phrase}
        taken = words.union(*(phrase for phrase, name in self._names.items() if not name.guarded))
        sounds, endings = self.vocabulary.sounds, self.vocabulary.endings
        # A word with an ending is no rival to the word itself.
        taken -= {word + ending for word in words for ending in endings} - words
        alike = Counter(map(sounds.__getitem__, taken))
        unique = sorted(word for word in words if sounds[word] and alike[sounds[word]] == 1)
        ended = (word + ending for word in unique for ending in endings)
        forms = [*(form for form in ended if sounds[form] and sounds[form] not in alike), *unique]
        return {sounds[form]: form for form in forms}

    def _tokens(self, option: str) -> Phrase:
        tokens = self.vocabulary.spelling.item_tokens(option.strip())
        # The brackets of an option "(c)" would hide the label in a reply "(C)".
        if len(tokens) == 3 and tokens[::2] == ("(", ")") and tokens[1].upper() in self.labels:
            return tokens[1:2]
        return tokens

    def _add(self, source: Naming, spelt: Spelt, guarded: bool = False) -> None:
        """Add the phrases that name nothing yet."""
        names, particles = self._names, self.vocabulary.particles
        earlier = set(names)
        for choice, phrase in spelt:
            if phrase and phrase not in earlier:
                choices: tuple[int, ...] = (choice,)
                if phrase in names:
                    choices = tuple(sorted({choice, *names[phrase].choices}))
                names[phrase] = _shared_name(choices, source, guarded or phrase in particles)

    def _add_other_forms(self, english: Sequence[Phrase]) -> None:
        """The English control's options, and numbers in digits and in words."""
        numbers, has_role = self.vocabulary.numbers, self.vocabulary.has_role
        wordings = (*self._written, self._english)
        digits = [pair for each in wordings for pair in numbers.in_digits(each).items()]
        if not english and not digits:
            return
        counts = [(choice, each[:1]) for choice, each in digits if is_count(each)]
        forms = [*enumerate(self._english), *self._respelt([english]), *digits]
        # Digits take a word's endings too: "3ti".
        endings = self.vocabulary.endings
        forms += [(at, (*each[:-1], each[-1] + end)) for at, each in digits for end in endings]
        forms = [(choice, form) for choice, form in forms if "".join(form) not in self.labels]
        self._add(Naming.OTHER_FORM, (pair for pair in forms if not has_role(pair[1])))
        # Many sentences hold "no" or "one", and many number words are other words too.
        forms += [(choice, word) for choice, each in digits for word in numbers.words_for(each)]
        # A number without the thing that it counts: "4" for "四个".
        forms += [(choice, count) for choice, count in counts if count[0] not in self.labels]
        self._add(Naming.OTHER_FORM, forms, guarded=True)

    def _add_dotless_capitals(self) -> None:
        """A reply that leaves out its accents writes I for İ, and that I is folded to ı."""
        for phrase, name in list(self._names.items()):
            capitalised = tuple("ı" + key[1:] if key[0] == "i" else key for key in phrase)
            in_capitals = tuple(key.replace("i", "ı") for key in phrase)
            guarded = name.guarded or self.vocabulary.has_role(phrase)
            for typed in (capitalised, in_capitals):
                self._names.setdefault(typed, name._replace(guarded=guarded))

    def _respelt(self, wordings: Sequence[Sequence[Phrase]]) -> Spelt:
        rules = self.vocabulary, self.folding.withheld, self._accents_optional
        return [
            (choice, phrase)
            for options in wordings
            for choice, tokens in enumerate(options)
            for phrase in respellings(tokens, *rules)
        ]
