"""The matching rules of the PuMVR authors' scripts, quirks included.

They normalise no Unicode and favour the first option. They are here so that a figure can stand
beside a published one.
"""

from collections.abc import Sequence
from typing import Literal

from scriptgap.matching.records import Match

# The number of the experiment whose script is followed.
PaperRule = Literal[1, 2, 3]

_PREFIXES = ("Answer:", "answer:", "The answer is:", "The correct answer is:")


def paper_match(experiment: PaperRule, reply: str, options: Sequence[str], answer: str) -> Match:
    """Read a reply as the script of that experiment does. `options` are in the file's order."""
    text = reply.strip()
    if experiment > 1:
        text = _without_prefixes(text)
    # The scripts for GPT-4o delete asterisks in 1 and 2 only.
    if experiment < 3:
        text = text.replace("*", "")

    choice, rule = _first_option(text.lower(), options, either_way=experiment > 1)
    prediction = text if choice is None else options[choice]
    if experiment == 3 and prediction != answer and answer.strip() in prediction:
        choice, rule = options.index(answer), "paper_holds_answer"
    if choice is None:
        return Match(None, "unparsed" if reply.strip() else "empty", rule)
    return Match(choice, "chosen", rule)


def _without_prefixes(text: str) -> str:
    for prefix in _PREFIXES:
        text = text.removeprefix(prefix).strip()
    if text[:1].isalpha() and text[1:2] in (".", ")"):
        return text[2:].strip()
    return text


def _first_option(text: str, options: Sequence[str], *, either_way: bool) -> tuple[int | None, str]:
    lowered = [option.lower() for option in options]
    if text in lowered:
        return lowered.index(text), "paper_equal"
    for choice, option in enumerate(lowered):
        if option in text or (either_way and text in option):
            return choice, "paper_substring"
    return None, "no_option"
