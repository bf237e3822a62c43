"""Options that a reader or a matcher may confuse, and wordings that give the key away."""

import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import permutations

import regex

from scriptgap.benchmarks.items import Fault, Item, Wording, warning
from scriptgap.files.rows import quoted
from scriptgap.languages.neutral import words

_CACHED = 1 << 16
_MARKS = regex.compile(r"\p{M}+")
_LETTER = regex.compile(r"\p{L}")

_MESSAGES = {
    "options_differ_by_marks": "Two options differ only by marks",
    "option_inside_another": "One option lies inside another",
    "option_inside_another_unmarked": "Once marks are dropped, one option lies inside another",
    "answer_in_question": "The answer stands in the question",
    "distractor_in_question": "A wrong option stands in the question",
    "capital_on_key": "Only the answer has a capital",
}
# A check's name, and the options at fault.
_Hit = tuple[str, str]


def option_findings(item: Item) -> Iterator[Fault]:
    """One finding a check, which says so where it affects some of the scripts only."""
    checks: tuple[Callable[[Wording], Iterator[_Hit]], ...] = (_confusable, _in_question, _capital)
    hits: dict[str, dict[str, str]] = {}
    for name, wording in item.scripts.items():
        for check in checks:
            for found, options in check(wording):
                hits.setdefault(found, {}).setdefault(name, options)
    for found, by_script in hits.items():
        is_partial = len(by_script) < len(item.scripts)
        where = f"{' and '.join(by_script)} only" if is_partial else "every script"
        message = f"{_MESSAGES[found]}, in {where}: {next(iter(by_script.values()))}."
        # This handicaps one script, and so can pass for a gap.
        is_unfair = is_partial and found == "option_inside_another"
        yield warning(found + "_in_some_scripts" * is_unfair, [item.id], message)


def _confusable(wording: Wording) -> Iterator[_Hit]:
    forms = [(option, *_forms(option)) for option in wording.options]
    for (one, folded, bare), (other, other_folded, other_bare) in permutations(forms, 2):
        if folded == other_folded or not bare:
            continue
        if bare == other_bare:
            yield "options_differ_by_marks", f"{quoted(one)} and {quoted(other)}"
        if folded in other_folded:
            yield "option_inside_another", f"{quoted(one)} in {quoted(other)}"
        elif len(bare) > 1 and bare != other_bare and bare in other_bare:
            yield "option_inside_another_unmarked", f"{quoted(one)} in {quoted(other)}"


def _in_question(wording: Wording) -> Iterator[_Hit]:
    question = _phrase(wording.question)
    named = [
        each for each in wording.options if _phrase(each).strip() and _phrase(each) in question
    ]
    # A question that lists all its options gives none of them away.
    if len(named) < len(wording.options):
        for option in named:
            is_key = option == wording.answer
            yield "answer_in_question" if is_key else "distractor_in_question", quoted(option)


def _capital(wording: Wording) -> Iterator[_Hit]:
    initials = {each: first[0] for each in wording.options if (first := _LETTER.search(each))}
    capitalised = [option for option, initial in initials.items() if initial.isupper()]
    if capitalised == [wording.answer] and any(map(str.islower, initials.values())):
        yield "capital_on_key", quoted(wording.answer)


@lru_cache(_CACHED)
def _forms(option: str) -> tuple[str, str]:
    """An option in lower case, with its marks and without."""
    folded = unicodedata.normalize("NFC", option.casefold().strip())
    return folded, _MARKS.sub("", unicodedata.normalize("NFD", folded))


@lru_cache(_CACHED)
def _phrase(text: str) -> str:
    return f" {' '.join(words(text))} "
