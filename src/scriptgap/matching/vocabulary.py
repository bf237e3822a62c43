"""The cue words that a language's replies are read with."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache

import regex

from scriptgap.languages.folders import GENERAL, neighbours
from scriptgap.languages.memo import WordMemo
from scriptgap.languages.records import Cues, Language
from scriptgap.languages.text import spellings, unaccented
from scriptgap.matching.folding import Phrase, Phrasebook, Spelling
from scriptgap.matching.forms import Numbers, has_romanised_script, sounds_of
from scriptgap.matching.records import Kind

# Where a language lists a word twice, the later role holds.
_ROLES = {
    "plain_words": Kind.WORD,
    "fillers": Kind.FILLER,
    "copulas": Kind.COPULA,
    "numbering": Kind.NUMBERING,
    "conditions": Kind.CONDITION,
    "corrections": Kind.CORRECTION,
    "conclusions": Kind.CONCLUSION,
    "reasons": Kind.REASON,
    "hedges": Kind.HEDGE,
    "contrasts": Kind.CONTRAST,
    "conjunctions": Kind.CONJUNCTION,
    "doubts": Kind.DOUBT,
    "negations_after": Kind.NEGATES_PREVIOUS,
    "negations_before": Kind.NEGATES_NEXT,
    "verdicts": Kind.VERDICT,
    "markers": Kind.MARKER,
}
_SYMBOLS = [
    (regex.compile(pattern), kind)
    for pattern, kind in (
        (r"[\p{L}\p{N}]", Kind.WORD),
        (r"\n", Kind.LINE),
        (r"[?؟]", Kind.QUESTION),
        (r"[\p{Sentence_Terminal}…]", Kind.STOP),
        (r"[:=→⇒]", Kind.COLON),
        (r"[\p{Terminal_Punctuation}/|]", Kind.COMMA),
        (r"[\p{Dash}•]", Kind.DASH),
        (r"[(\[【〖〔]", Kind.OPEN),
        (r"[)\]】〗〕]", Kind.CLOSE),
    )
]
_OWN, _ENGLISH = "own", "english"


@lru_cache(65_536)
def _kind_of_opening(opening: str) -> Kind:
    return next((kind for pattern, kind in _SYMBOLS if pattern.search(opening)), Kind.NOTHING)


# The kind of a token that is neither an option nor a cue.
plain_kind = WordMemo(lambda token: _kind_of_opening(token[:2])).__getitem__


class Vocabulary:
    """The cues of one language, of English and of its neighbours.

    Models drift into English and into neighbouring languages, and a benchmark may not name its
    own. But `ne` is "not" in one language and "are" in another, so a word's role is taken from
    the language that the reply's other words point to.
    """

    def __init__(self, language: Language) -> None:
        self.spelling = Spelling(language)
        self.endings = [self._phrase(ending)[0] for ending in spellings(language.cues.endings)]
        asked = [each.reasoning.marker for each in language.scripts.values() if each.reasoning]
        markers = (*language.cues.markers, *(marker.strip(" :：") for marker in asked))
        sources = {_OWN: language.cues.model_copy(update={"markers": markers})}
        sources[_ENGLISH] = GENERAL.cues
        sources |= {pack.name: pack.cues for pack in neighbours(language)}
        roles: dict[Phrase, dict[str, Kind]] = {}
        for source, cues in sources.items():
            for phrase, kind in self._kinds(cues).items():
                roles.setdefault(phrase, {})[source] = kind
        self.cues = Phrasebook(roles)
        self.roles = lru_cache(4096)(self._roles)

        def in_any(role: str) -> set[Phrase]:
            return self._phrases(each for cues in sources.values() for each in getattr(cues, role))

        self.linking_markers = in_any("linking_markers")
        self.particles = in_any("particles")
        self.like_english = self._like_english(language.cues.particles)
        self.things = Phrasebook(dict.fromkeys(in_any("things")))
        self.numbers = Numbers(language, self.spelling)
        self.romanised = has_romanised_script(language)
        self.sounds = sounds_of(language)

    def has_role(self, phrase: Phrase) -> bool:
        """Whether some language has the phrase as a cue, and not just as a plain word."""
        return any(kind != Kind.WORD for kind in self.cues.entries.get(phrase, {}).values())

    def has_more_own_cues(self, phrases: Iterable[Phrase]) -> bool:
        """Whether more of a reply's cues are the language's own than are English."""
        known = [self.cues.entries[each] for each in phrases if each not in self.like_english]
        # A word of both counts as the language's own, as it does in the other scripts.
        english = sum(_ENGLISH in each and _OWN not in each for each in known)
        return sum(_OWN in each for each in known) > english

    def _like_english(self, particles: Iterable[str]) -> dict[Phrase, Kind]:
        """The particles that one script spells like an English cue, with that cue's role.

        All their spellings get the role, so that the scripts are read alike.
        """
        found: dict[Phrase, Kind] = {}
        for entry in particles:
            phrases = self._phrases([entry])
            for sources in (self.cues.entries.get(phrase, {}) for phrase in phrases):
                if _ENGLISH in sources and sources.get(_OWN, Kind.WORD) == Kind.WORD:
                    found |= dict.fromkeys(phrases, sources[_ENGLISH])
        return found

    def _roles(self, phrases: frozenset[Phrase]) -> dict[Phrase, Kind]:
        """The role of each cue, given all the cues of one reply."""
        known = {phrase: self.cues.entries[phrase] for phrase in phrases}
        votes = Counter(source for sources in known.values() for source in sources)
        most = max((count for source, count in votes.items() if source != _ENGLISH), default=0)
        heard = {_OWN, _ENGLISH}
        if votes[_OWN] < most:
            heard.update(source for source, count in votes.items() if count == most)

        def role(sources: Mapping[str, Kind]) -> Kind:
            kinds = [
                # On a tie, a negation that must stand right before an option is the safest
                # reading, and one that looks back is the least safe.
                (votes[source], source == _OWN, kind in "NB", kind != "A", source == _ENGLISH, kind)
                for source, kind in sources.items()
                if source in heard or kind == Kind.MARKER
            ]
            return max(kinds)[-1] if kinds else Kind.WORD

        return {phrase: role(sources) for phrase, sources in known.items()}

    def _phrase(self, text: str) -> Phrase:
        return self.spelling.for_cues.phrase(self.spelling.tokens(text))

    def _phrases(self, entries: Iterable[str]) -> set[Phrase]:
        return set(map(self._phrase, spellings(entries))) - {()}

    def _kinds(self, cues: Cues) -> dict[Phrase, Kind]:
        phrases = {kind: self._phrases(getattr(cues, role)) for role, kind in _ROLES.items()}
        phrases[Kind.MARKER] |= self._phrases(cues.linking_markers)
        phrases[Kind.NEGATES_EITHER] = phrases[Kind.NEGATES_NEXT] & phrases[Kind.NEGATES_PREVIOUS]
        kinds = {phrase: kind for kind, found in phrases.items() for phrase in found}
        bare = {tuple(map(unaccented, phrase)): kind for phrase, kind in kinds.items()}
        # A very short word without its accent is too often another word.
        return {phrase: kind for phrase, kind in bare.items() if len("".join(phrase)) > 2} | kinds


# A Language cannot be hashed. Each is kept with its vocabulary, so that its id is not reused.
_RECENT: dict[int, tuple[Language, Vocabulary]] = {}


def vocabulary_of(language: Language) -> Vocabulary:
    known = _RECENT.get(id(language))
    if known is None:
        if len(_RECENT) >= 64:
            _RECENT.clear()
        known = _RECENT[id(language)] = language, _vocabulary(language.model_dump_json())
    return known[1]


@lru_cache(32)
def _vocabulary(language_json: str) -> Vocabulary:
    return Vocabulary(Language.model_validate_json(language_json))
