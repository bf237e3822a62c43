"""What a remedy's file declares."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from scriptgap.experiments.records import Shown
from scriptgap.experiments.templates import PromptTemplate
from scriptgap.options import AnswerBy


class Answer(NamedTuple):
    """A reply, read. `choice` and `scores` go by the benchmark's own order of the options."""

    choice: int | None
    scores: tuple[float, ...] | None


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """What the lines of Python that apply a remedy must know of the run."""

    pivot: str
    # For each script of the questions, the others that it was turned into.
    targets: Mapping[str, Sequence[str]]
    answer_by: AnswerBy
    # Further arguments of `transliterate`.
    converting: Mapping[str, object]
    # The remedy's prompt, with only {question} and {options} left to fill.
    prompt: str

    @property
    def sources(self) -> list[str]:
        """The scripts that were turned into the pivot."""
        return [script for script, targets in self.targets.items() if self.pivot in targets]

    @property
    def respell(self) -> str:
        """Lines that define `respell(text, script, target)`."""
        more = ", ".join(f"{name}={value!r}" for name, value in self.converting.items())
        return (
            "from scriptgap import transliterate\n\n"
            f"def respell(text, script, target={self.pivot!r}):\n"
            f"    return transliterate(text, script, target, {more})\n"
        )


def by_precedence(script: str, targets: Sequence[str], pivot: str) -> list[str]:
    """The scripts in which one question was asked: the pivot, its own, and then the others."""
    return sorted([script, *targets], key=lambda each: (each != pivot, each != script))


# From the answers to one question, by precedence, to an option. None stands for a tie.
Combine = Callable[[Sequence[Answer]], int | None]


@dataclass(frozen=True, kw_only=True)
class Remedy:
    name: str
    # What it does, for the methods paragraph: it follows the remedy's name.
    does: str
    # What the model gets in place of a question, given the pivot and a converter into it. A remedy
    # gets no more of an item than a product has when its user asks.
    show: Callable[[Shown, str, Callable[[str], str], AnswerBy], Shown]
    # Lines of Python that define `choose(question, options, script, ask)`.
    code: Callable[[Recipe], str]
    converts: bool = True
    # Whether it asks in every script, and not in the pivot alone.
    asks_everywhere: bool = False
    # For the ways of answering in which it makes one answer of several.
    combine: Mapping[AnswerBy, Combine] = field(default_factory=dict)
    # Its own prompt, whose replies must mark their answer. By default it has that of `gap`.
    template: PromptTemplate | None = None
    cannot_answer_by: Mapping[AnswerBy, str] = field(default_factory=dict)
