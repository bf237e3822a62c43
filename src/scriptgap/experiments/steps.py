"""Finding the numbered steps in a chain of reasoning."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate

import regex

from scriptgap.languages.records import Language
from scriptgap.languages.text import dominant_script
from scriptgap.matching import visible_text

STEPS = 5

# A number in any digits, perhaps after a word such as "Step", with its dress of Markdown.
_NUMBER = r"(?P<number>\d)(?:[ \t]?\p{Han})?[*_ ]{0,3}(?:[.۔।-](?!\d)|[):：、）–—])"
_AT_LINE_START = regex.compile(
    rf"(?m)^(?P<dress>[^\p{{L}}\p{{N}}\n]{{0,12}}(?:[\p{{L}}\p{{M}}]{{1,12}}[ \t]?)?){_NUMBER}"
)
_IN_LINE = regex.compile(rf"(?P<dress>)(?<![^\s。]){_NUMBER}")
_MARKED_LINE = regex.compile(r"\n[^\n:：]{1,40}[:：][^\n]*$")

# A step's number, and where it stands.
_Mark = tuple[int, "regex.Match[str]"]


@dataclass(frozen=True, slots=True)
class Chain:
    """One reply's reasoning, read once for all that is measured on it."""

    # Without hidden thinking.
    text: str
    steps: tuple[str, ...]
    written_in: str | None


def read_chain(reply: str, language: Language) -> Chain:
    text = visible_text(reply)
    return Chain(text, split_steps(text), dominant_script(text, language))


def split_steps(text: str) -> tuple[str, ...]:
    """The text of each of the five steps; empty for a step that the reply lacks."""
    text = text.strip()
    # Trying each line's start is several times faster than searching the whole text.
    starts = accumulate((len(line) + 1 for line in text.split("\n")[:-1]), initial=0)
    marks = _marks(filter(None, (_AT_LINE_START.match(text, start) for start in starts)))
    if len(marks) < STEPS:
        marks = max(marks, _marks(_IN_LINE.finditer(text)), key=len)
    steps = [""] * STEPS
    ends = [mark.start() for _, mark in marks[1:]] + [len(text)]
    for (number, mark), end in zip(marks, ends, strict=False):
        body = text[mark.end() : end]
        if end == len(text):
            body = _MARKED_LINE.sub("", body)
        steps[number - 1] = body.strip("* \t\n") if any(map(str.isalpha, body)) else ""
    return tuple(steps)


def _marks(candidates: Iterable["regex.Match[str]"]) -> list[_Mark]:
    """The marks that open steps, leaving out those of a list within a step."""
    by_dress: dict[str, list[_Mark]] = {}
    for mark in candidates:
        dress, digit = mark.groups()
        if 1 <= (number := int(digit)) <= STEPS:
            by_dress.setdefault(dress, []).append((number, mark))
    if not by_dress:
        return []
    first, *later = next(iter(by_dress.values()))
    # A model that starts over, or loops, is read up to its first last step.
    numbers = [number for number, _ in later]
    later = later[: numbers.index(max(numbers)) + 1] if later else []
    # Step 1 lists three things, often as 1, 2, 3 again, so count down from the end.
    chosen, ceiling = [], STEPS + 1
    for number, mark in reversed(later):
        if first[0] < number < ceiling:
            chosen.append((number, mark))
            ceiling = number
    return [first, *reversed(chosen)]
