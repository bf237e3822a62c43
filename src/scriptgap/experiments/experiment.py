"""What an experiment's file declares."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from scriptgap.benchmarks.items import Item
from scriptgap.display.blocks import Block
from scriptgap.display.text import NumberUnit
from scriptgap.experiments.figures import Figures
from scriptgap.experiments.grid import Grid
from scriptgap.experiments.prompter import Prompter
from scriptgap.experiments.records import Ask, Measurement, Settings
from scriptgap.experiments.templates import PromptTemplate
from scriptgap.matching.paper import PaperRule

Stage = Literal["seeing", "reading", "understanding"]


class Headline(NamedTuple):
    """The metric that stands for an experiment in the terminal's summary."""

    metric: str
    label: str
    unit: NumberUnit


class Clue(NamedTuple):
    """A sentence on where a model fails, for the report's "Why"."""

    stage: Stage
    sentence: str
    # Whether it tests that stage itself. Such clues stand first.
    direct: bool = True


@dataclass(frozen=True, kw_only=True)
class Experiment:
    # Asking.
    templates: Mapping[str, PromptTemplate] = field(default_factory=dict)
    # Whether `--experiments all` includes it.
    is_in_all: bool = True
    # Why it cannot run with a way of answering, or on these items.
    cannot_answer_by: Mapping[str, str] = field(default_factory=dict)
    obstacle: Callable[[Prompter, Sequence[Item]], str | None] = lambda *_: None
    # What it leaves out of a run that it can otherwise do.
    notes: Callable[[Prompter], Iterable[str]] = lambda _: ()
    asks: Callable[[Prompter, Sequence[Item]], Iterator[Ask]]
    # The conditions under which an item is asked, given the scripts; none if it is not asked.
    conditions: Callable[[Sequence[str], Item], Sequence[str | None]] = lambda *_: [None]
    # For an experiment whose parts are asked for and measured apart, a condition's part.
    branch: Callable[[str | None], str | None] = lambda _: None
    # Whether replies made elsewhere are complete with only some of its cells.
    may_be_partial: bool = False
    # Its part of the signature, given a digest of its requests' keys.
    signature: Callable[[Settings, str], Mapping[str, str | int | None]] = lambda *_: {}

    # Measuring.
    # Which of the authors' matchers reads it under their protocol. None is for replies that
    # describe before they answer: only their marked answer counts, under either protocol.
    paper_rule: PaperRule | None
    metrics: Callable[[Grid], Iterator[Measurement]]
    # Each metric that also rests on another experiment's replies, with that experiment.
    rests_on: Mapping[str, str] = field(default_factory=dict)

    # Telling. `gap` leaves these out, since the verdict and the rest of the report are about it.
    headline: Headline | None = None
    sentences: Callable[[Figures], Iterable[str]] = lambda _: ()
    # What the terminal adds after the verdict, and the fields that it adds to the JSON.
    footnotes: Callable[[Figures], Iterable[str]] = lambda _: ()
    json: Mapping[str, Callable[[Figures], object]] = field(default_factory=dict)
    # What it tells of the weakest script against the strongest.
    clues: Callable[[Figures, str, str], Iterable[Clue]] = lambda *_: ()
    # Its section of the report, which opens with its sentences.
    title: str = ""
    section: Callable[[Figures], Iterable[Block]] = lambda _: ()
    # Its sentence in the methods paragraph.
    method: Callable[[Figures], str] = lambda _: ""
    # What it would add to a run that lacks it, and whether that run's items suit it.
    purpose: str = ""
    suits: Callable[[Figures], bool] = lambda _: True
    # What the item browser puts ahead of a condition's name. None hides the condition.
    condition_label: str | None = None

    def why_not(self, prompter: Prompter, items: Sequence[Item]) -> str | None:
        reason = self.cannot_answer_by.get(prompter.settings.answer_by)
        return reason or self.obstacle(prompter, items)
