"""The matcher's entry point: exact copies, cut-off replies, and the steps for all others."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import compress

import regex

from scriptgap.languages.records import Language
from scriptgap.matching.asides import decide_with_asides, take_asides
from scriptgap.matching.folding import Phrase
from scriptgap.matching.grammar import english_words, mark_lists, mark_negations, quotations
from scriptgap.matching.options import Options
from scriptgap.matching.records import Kind, Match, Naming, chosen
from scriptgap.matching.scanning import scan
from scriptgap.matching.thinking import visible_text
from scriptgap.matching.vocabulary import plain_kind, vocabulary_of

_REFUSED = Match(None, "refused", "provider")
_TRUNCATED = Match(None, "truncated", "cut_off")
_NO_OPTION = Match(None, "unparsed", "no_option")
_BLANK = regex.compile(r"[\s\p{Default_Ignorable_Code_Point}\p{Cc}]*")
_ACCENTED = re.compile("[À-ÖØ-öø-ɏ\u0300-\u036fΆ-ΐά-ΰϊ-ώḀ-῿]")
_FIRST_STEP = regex.compile(r"(?m)^[ *#]{0,6}(?:\w{1,10} )?\p{nv=1}[.):۔、]")
_LEAD_IN = regex.compile(r"^(?:.*[:：)]|\s*\w\.)")
# Longer replies seldom recur, and remembering them would hold on to their text.
_LONGEST_REMEMBERED = 200

_options = lru_cache(16_384)(Options)


def match(
    reply: str,
    options: Sequence[str],
    *,
    language: Language,
    other_scripts: Iterable[Iterable[str]] = (),
    control: Iterable[str] = (),
    question: str = "",
    labels: Sequence[str] | None = None,
    stop: str = "stop",
    require_marker: bool = False,
) -> Match:
    """Read a reply as one of `options`, or say why it is none. It never guesses.

    `options` are in the order shown, and `other_scripts` are the same options in the item's
    other scripts and `control` in English. `labels` are those that the prompt showed, if any.
    `require_marker` is for replies that first describe or transcribe: there only a marked answer
    counts, or a last line that is nothing but an option.
    """
    if stop == "refused":
        return _REFUSED
    if stop != "length" and (copy := reply.strip()) and options.count(copy) == 1:
        # A shown label outranks an option that is the same letter.
        is_label = labels and (letter := copy.strip("()")).isalpha() and letter in tuple(labels)
        if not is_label:
            return chosen(options.index(copy), "exact")
    prepared = _options(
        vocabulary_of(language),
        (tuple(options), *map(tuple, other_scripts)),
        tuple(control),
        question,
        tuple(labels or ()),
        # A reply that writes accents is held to them: its "ser" is not the option "şêr".
        reply.isascii() or not _ACCENTED.search(reply),
    )
    read = _read_short if len(reply) <= _LONGEST_REMEMBERED else _read_reply
    return read(reply, prepared, stop == "length", require_marker)


def _read_reply(reply: str, options: Options, cut_off: bool, require_marker: bool) -> Match:
    text = visible_text(reply)
    if cut_off:
        return _read_cut_off(text, options, require_marker)
    # The last mark stands, so long reasoning need not be read if its last line has one.
    earlier, _, last_line = text.rstrip().rpartition("\n")
    if require_marker and earlier and len(last_line) <= _LONGEST_REMEMBERED:
        found = _read_short(last_line, options, False, True)
        if found.rule == "marked" and not (found.other_script or found.other_form):
            return found
    found = _read(text, options, require_marker)
    if found.rule == "no_option" and _BLANK.fullmatch(text):
        return Match(None, "empty", "blank" if text == reply else "only_thinking")
    return found


_read_short = lru_cache(65_536)(_read_reply)


def _read(text: str, options: Options, require_marker: bool) -> Match:
    tokens = options.vocabulary.spelling.tokens(text)
    folded = list(map(options.folding.__getitem__, tokens))
    keys = tuple(filter(None, folded))
    if found := _copied(keys, options):
        return found
    spelt = options.as_spelt_here(keys)
    # No word can name an option, so the steps below would find none.
    if not options.labels and options.names.starts.keys().isdisjoint(spelt):
        return _NO_OPTION
    pieces = scan(list(compress(tokens, folded)), keys, spelt, options)
    whole, partial = quotations(pieces, keys, options)
    for piece in whole:
        piece.kind = Kind.REPEATED
    asides = take_asides(pieces, require_marker)
    mark_negations(pieces)
    mark_lists(pieces, options.count)
    found = decide_with_asides(pieces, asides, require_marker)
    if found.outcome == "ambiguous" and (doubtful := partial + english_words(pieces)):
        for piece in doubtful:
            piece.kind = Kind.REPEATED
        without = decide_with_asides(pieces, asides, require_marker)
        return found if without.choice is None else without
    return found


def _copied(keys: Phrase, options: Options) -> Match | None:
    """Most replies are one option, in quotes or bold or with a full stop."""
    names = options.names.entries
    if keys and keys not in names and plain_kind(keys[-1]) == Kind.STOP:
        keys = keys[:-1]
    name = names.get(keys)
    if name is None or len(name.choices) > 1:
        return None
    if len(keys) == 1 and not options.labels.keys().isdisjoint((keys[0], keys[0].upper())):
        return None  # Only the whole reading can tell the option from the label.
    return chosen(name.choices[0], "alone", name.source)


def _read_cut_off(text: str, options: Options, require_marker: bool) -> Match:
    """A finished line must hold the answer, and the unfinished one must not be taking it back."""
    finished, _, unfinished = text.rpartition("\n")
    found = _read(finished, options, require_marker)
    if found.choice is None or found.choice != _read(text, options, require_marker).choice:
        return _TRUNCATED
    # Neither is an answer: a line that was not to be the last, and a mention in an early step.
    if (require_marker and found.rule == "alone") or (
        found.rule == "mention" and _FIRST_STEP.search(finished)
    ):
        return _TRUNCATED
    last_words = _LEAD_IN.sub("", unfinished)
    tokens = options.folding.phrase(options.vocabulary.spelling.tokens(last_words))
    begun = "".join(token for token in tokens if plain_kind(token) == Kind.WORD)
    for phrase, name in options.names.entries.items():
        # Other forms are left out: too many lines begin like one, as "Th" does like "three".
        rival = found.choice not in name.choices and Naming.OTHER_FORM not in name.source
        if begun and rival and "".join(phrase).startswith(begun):
            return _TRUNCATED
    return found
