"""Diagnose a reply that is almost an option. This explains a loss and never scores."""

from collections.abc import Sequence
from typing import Literal

from scriptgap.languages.lookalikes import as_latin
from scriptgap.languages.records import Language
from scriptgap.languages.text import script_shares
from scriptgap.matching.records import Kind
from scriptgap.matching.thinking import visible_text
from scriptgap.matching.vocabulary import plain_kind, vocabulary_of


def near_copy(
    reply: str, options: Sequence[str], language: Language
) -> Literal["mixed_script", "misspelt"] | None:
    """Whether the reply's answer is an option with foreign letters in it, or with a slip."""
    spelling = vocabulary_of(language).spelling

    def letters(text: str) -> str:
        keys = spelling.full.phrase(spelling.tokens(text))
        return "".join(key for key in keys if plain_kind(key) == Kind.WORD)

    lines = visible_text(reply).strip().replace("：", ":").splitlines()
    answers = {letters(line.rpartition(":")[2]) for line in lines[:1] + lines[-1:]} - {""}
    wanted = [letters(option) for option in options]
    if answers & set(wanted):
        return None
    pairs = [
        (a, b) for a in answers for b in wanted if len(a) <= 2 * len(b) + 2 and script_shares(b)
    ]
    if any(_is_mixed(answer, option) for answer, option in pairs):
        return "mixed_script"
    if any(_is_misspelt(answer, option) for answer, option in pairs):
        return "misspelt"
    return None


def _is_mixed(answer: str, option: str) -> bool:
    """Letters of a script that the option lacks stand for some of it, and the rest is copied."""
    scripts = script_shares(option).keys()
    native = "".join(letter for letter in answer if script_shares(letter).keys() <= scripts)
    if native == answer:
        return False
    if as_latin(answer) == as_latin(option):
        return True
    remaining = iter(option)
    return len(option) <= 3 * len(native) < 3 * len(option) and all(c in remaining for c in native)


def _is_misspelt(answer: str, option: str) -> bool:
    """One slip in a short word, and one more for every four letters."""
    from rapidfuzz.distance import OSA

    longer = max(len(answer), len(option))
    return longer >= 3 and OSA.distance(answer, option) <= max(1, longer // 4)
