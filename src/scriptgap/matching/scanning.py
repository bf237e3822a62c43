"""Cut a reply into pieces: options, labels, cue words and punctuation.

The patterns here are over the pieces' kinds (see `Kind`).
"""

import re

from scriptgap.matching.folding import Phrase
from scriptgap.matching.letters import may_be_word, names_a_thing
from scriptgap.matching.options import Options
from scriptgap.matching.records import (
    Kind,
    Naming,
    Piece,
    kinds_after,
    kinds_before,
    kinds_of,
)
from scriptgap.matching.senses import OPENS_ANSWER, settle
from scriptgap.matching.vocabulary import Vocabulary, plain_kind

_BRACKETED_MARKER = re.compile(r"\({1,2}[fVw]{0,3}M[fcV]{0,3}:?\){1,2}")  # "[Final answer]"
_ENDS_CLAUSE = re.compile(r"\)?c?(?:$|[\n.,(R])")
_LINE_OPENING = re.compile(r"(?:^|\n)[-(n]*$")
_ENUMERATED = re.compile(r"(?=[Owfc&][.):,-]O)")  # "B) cat"
_OPENING_SENTENCE = re.compile(r"(?m)^O\.(?=[^\n])")
_GLOSS = re.compile(r"(?<=[OM])\([wf]{1,6}\)")  # "billi (a pet)"
_TWICE = re.compile(r"O(?=\)?(\(O\)|,O,(?=[fc]{0,3}[ABN])|[-,]?O))")  # "ਬਿੱਲੀ (billi)"
# Another spelling of a word with no more sounds than this is often another word: "am", "aam".
_SHORT_WORD = 3


def scan(tokens: list[str], keys: Phrase, spelt: Phrase, options: Options) -> list[Piece]:
    """The pieces of a reply, from its tokens, their folded forms, and those `as_spelt_here`."""
    # A fold that is withheld for the options' sake still serves the cue words.
    for_cues = options.vocabulary.spelling.for_cues
    plain = keys if options.folding is for_cues else tuple(for_cues[token] for token in tokens)

    pieces = _without_line_numbers(_pieces(tokens, keys, spelt, plain, options), keys)
    _open_bracketed_markers(pieces)
    for index, piece in enumerate(pieces):
        if piece.label is not None and names_a_thing(pieces, index, plain, options):
            piece.label, piece.names_a_thing = None, True
        if piece.choices or piece.label is not None:
            settle(pieces, index, options.labels)
    return _merge_names(_drop_enumerators(pieces))


def _pieces(
    tokens: list[str], keys: Phrase, spelt: Phrase, plain: Phrase, options: Options
) -> list[Piece]:
    """Take the longest phrase at each place, so that an option inside another is not seen."""
    vocabulary, names, labels = options.vocabulary, options.names, options.labels
    cues = vocabulary.cues
    pieces: list[Piece] = []
    cued: list[tuple[Piece, Phrase]] = []
    end = 0
    for at, token in enumerate(tokens):
        if at < end:
            continue
        name = names.longest(spelt, at) if spelt[at] in names.starts else ()
        cue = cues.longest(plain, at) if plain[at] in cues.starts else ()
        label = None
        if labels:
            label = labels.get(token, labels.get(keys[at], labels.get(token.upper())))
        if not name and not cue and label is None:
            if kind := plain_kind(token):
                pieces.append(Piece(kind, token, at))
            continue

        length = max(len(name), len(cue), 1)
        end = at + length
        if length == 1:
            piece = Piece(plain_kind(token) or Kind.WORD, token, at, label=label)
        else:
            piece = Piece(Kind.WORD, "".join(tokens[at:end]), at)
        pieces.append(piece)
        if len(name) == length:
            piece.choices, piece.source, piece.guarded = names.entries[name]
            if name != keys[at:end]:
                piece.source |= Naming.OTHER_FORM
                is_short = len(vocabulary.sounds[name[0]]) <= _SHORT_WORD
                piece.guarded = length == 1 and (bool(cue) or is_short)
        if len(cue) == length and (piece.label is None or may_be_word(tokens, at, options)):
            cued.append((piece, cue))
            if cue in vocabulary.linking_markers:
                pieces.append(Piece(Kind.COPULA, "", at))
    if cued:
        roles = vocabulary.roles(frozenset([cue for _, cue in cued]))
        for piece, cue in cued:
            piece.kind = roles[cue]
    if vocabulary.like_english:
        _tell_from_english(pieces, vocabulary, {cue for _, cue in cued})
    return pieces


def _tell_from_english(pieces: list[Piece], vocabulary: Vocabulary, cues: set[Phrase]) -> None:
    """A word such as "it" is the language's own only in a reply whose cues mostly are."""
    is_own, for_cues = vocabulary.has_more_own_cues(cues), vocabulary.spelling.for_cues
    for piece in pieces:
        role = vocabulary.like_english.get((for_cues[piece.text],)) if piece.choices else None
        if role and is_own:
            piece.kind, piece.guarded = Kind.WORD, False
        elif role:
            piece.kind, piece.guarded, piece.may_be_english = role, True, True


def _open_bracketed_markers(pieces: list[Piece]) -> None:
    """Read "[Answer] cat" as "Answer: cat". In "cat (correct answer)" the marker looks back."""
    kinds = kinds_of(pieces)
    for found in _BRACKETED_MARKER.finditer(kinds):
        start, end = found.span()
        opens = not start or kinds[start - 1] in "\n.?"
        goes_on = kinds.startswith((":", "f", "w"), end)
        leads = any(map(_may_name_option, pieces[end : end + 1]))
        if opens or leads or (goes_on and not _may_name_option(pieces[start - 1])):
            for piece in pieces[start:end]:
                piece.choices = ()
                if piece.kind != Kind.MARKER:
                    piece.kind = Kind.FILLER
            pieces[start].kind, pieces[end - 1].kind = Kind.LINE, Kind.COLON


def _may_name_option(piece: Piece) -> bool:
    return bool(piece.choices) or piece.label is not None


def _without_line_numbers(pieces: list[Piece], keys: Phrase) -> list[Piece]:
    """Drop the numbers of numbered lines, lest step 2 pass for the option 2."""
    numbered = {
        index: int(keys[piece.at])
        for index, piece in enumerate(pieces)
        if piece.text.isdecimal()
        and len(piece.text) <= 2
        and _LINE_OPENING.search(kinds_before(pieces, index))
        and re.match(r"[.):,-][^\n]|[.):]\n[^\n]", kinds_after(pieces, index))
    }
    numbers = set(numbered.values())
    for index, number in numbered.items():
        if number - 1 in numbers or number + 1 in numbers:
            pieces[index].kind = pieces[index + 1].kind = Kind.NOTHING
    return [piece for piece in pieces if piece.kind] if numbered else pieces


def _drop_enumerators(pieces: list[Piece]) -> list[Piece]:
    """Read the "B)" of "B) cat": a shown label must agree with the text, any other is noise."""
    kinds = kinds_of(pieces)
    for found in _ENUMERATED.finditer(kinds):
        index = found.start()
        first, mark, option = pieces[index : index + 3]
        if len(first.text) > (2 if first.text.isdecimal() else 1) or not first.kind:
            continue
        opens_line = _LINE_OPENING.search(kinds_before(pieces, index))
        opens_answer = OPENS_ANSWER.search(kinds_before(pieces, index))
        closes = _ENDS_CLAUSE.match(kinds, index + 3)
        if not (mark.kind == Kind.CLOSE or opens_line or closes):
            continue
        is_shown = first.label is not None and (first.kind == Kind.OPTION or opens_line)
        if first.label in option.choices and mark.kind != Kind.COMMA:
            first.kind = mark.kind = Kind.NOTHING
        elif is_shown and first.label is not None and mark.kind != Kind.COMMA:
            first.kind, first.choices, mark.kind = Kind.OPTION, (first.label,), Kind.CONJUNCTION
        elif first.kind != Kind.OPTION:
            if opens_line or mark.kind == Kind.CLOSE or (mark.kind == Kind.STOP and opens_answer):
                first.kind = mark.kind = Kind.NOTHING
        elif mark.kind in (Kind.STOP, Kind.CLOSE) and first.text.isascii() and opens_answer:
            first.kind = mark.kind = Kind.NOTHING
    # In "5. There are 2 rows" the 5 may be a step's number, so it is no sentence of its own.
    for found in _OPENING_SENTENCE.finditer(kinds):
        if pieces[found.start()].text.isdecimal() and pieces[found.start()].kind:
            pieces[found.start() + 1].kind = Kind.CONJUNCTION
    return [piece for piece in pieces if piece.kind]


def _merge_names(pieces: list[Piece]) -> list[Piece]:
    """Make one piece of an option and its gloss: "billi (cat)", "ਬਿੱਲੀ / billi"."""
    kinds = kinds_of(pieces)
    spans = [found.span() for found in _GLOSS.finditer(kinds)]
    for found in reversed(list(_TWICE.finditer(kinds))):
        first, second = pieces[found.start()], pieces[kinds.index("O", found.end())]
        # An answer that the list of options follows is a piece of its own.
        if first.choices == second.choices and first.source != second.source:
            spans.append(found.span(1))
            first.source = min(first.source, second.source)
    for start, end in spans:
        for piece in pieces[start:end]:
            piece.kind = Kind.NOTHING
    return [piece for piece in pieces if piece.kind] if spans else pieces
