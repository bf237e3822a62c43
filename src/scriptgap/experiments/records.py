"""The records that pass through an experiment: settings, asks, outcomes and metrics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from scriptgap.display.text import Doubt
from scriptgap.experiments.protocols import PROTOCOLS, RunProtocol
from scriptgap.options import AnswerBy, MatcherName, ProtocolName
from scriptgap.stats.intervals import ALPHA, Statistic

OutcomeName = Literal[
    "correct", "wrong", "unparsed", "ambiguous", "empty", "refused", "truncated", "error"
]
# The level of a test that looks for a gap where the main one has found none.
SECOND_LOOK = 0.01
# The two rules behind the outcome "error".
FAILED = "failed"
NOT_ASKED = "not_asked"
# The rule for a caption that is longer than an encoder takes.
TOO_LONG = "caption_too_long"
# The `ending` of a stored reply that stands for a verdict which came without its text.
UNRECORDED = "unrecorded"
# The settings that shape only the remedies' requests.
REMEDY_SETTINGS = ("remedies", "pivot", "language", "corpus")


@dataclass(frozen=True, slots=True)
class Settings:
    """What shapes a run's requests, apart from the model and the items."""

    protocol: ProtocolName = "controlled"
    answer_by: AnswerBy = "text"
    seed: int = 0
    shots: int = 3
    # None stands for the protocol's own value.
    temperature: float | None = None
    max_tokens: int | None = None
    # The text of each template that the user replaced, by name.
    prompts: Mapping[str, str] = field(default_factory=dict)
    # The option labels that the prompt showed, for replies made elsewhere.
    labels: str | None = None
    # The template of each option's text, for a model that answers by similarity.
    caption: str | None = None
    # A system prompt for every request.
    system: str | None = None
    remedies: Sequence[str] = ()
    # None tries every script as the pivot.
    pivot: str | None = None
    # What the remedies convert by: a language's code or folder, and a file of the user's words.
    language: str | None = None
    corpus: str | None = None
    # The rest is for results made elsewhere. How they are judged, if not by the protocol's matcher:
    matcher: MatcherName | None = None
    # The tool whose verdicts came with them.
    source: str | None = None
    # The accuracy of a guess, if the user gave it.
    chance: float | None = None
    # Whether the wrong options, too, answer to each other from script to script.
    aligned: bool = True

    @property
    def keeps_verdicts(self) -> bool:
        return self.matcher == "source"

    def __post_init__(self) -> None:
        # Stored as JSON, it comes back as a list, which equals no tuple.
        object.__setattr__(self, "remedies", tuple(self.remedies))

    @property
    def rules(self) -> RunProtocol:
        return PROTOCOLS[self.protocol]

    @property
    def temperature_asked(self) -> float:
        return float(self.rules.temperature if self.temperature is None else self.temperature)


@dataclass(frozen=True, slots=True)
class Turn:
    """A message before its picture is loaded. `picture_of` is an item's id."""

    role: Literal["system", "user", "assistant"]
    text: str
    picture_of: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Shown:
    """What a remedy shows in place of an item's wording, with the options in the item's order."""

    # The script that it turns the question into.
    script: str
    question: str
    options: tuple[str, ...]
    # Other spellings of the options that the model saw, and so may give.
    spellings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Ask:
    """One cell of an experiment for one item. `order` lists the options' indices as shown."""

    experiment: str
    condition: str | None
    id: str
    script: str
    order: tuple[int, ...]
    turns: tuple[Turn, ...]
    max_tokens: int
    captions: tuple[str, ...] = ()
    shown: Shown | None = None


# Never changed once made, but not frozen: that would take three times as long for every reply.
@dataclass(slots=True, unsafe_hash=True)
class Outcome:
    """One reply, read. `choice` is an index in the benchmark's own option order."""

    model: str
    experiment: str
    condition: str | None
    id: str
    script: str
    reply: str | None
    choice: int | None
    outcome: OutcomeName
    # The matching rule that fired, or why none did.
    rule: str
    other_script: bool = False
    order: tuple[int, ...] = ()
    input_tokens: int | None = None
    output_tokens: int | None = None
    unknown_tokens: int | None = None
    # Whether the option came as a digit for a number word, in English, or in another spelling.
    other_form: bool = False


class Measurement(NamedTuple):
    """One figure as an experiment computes it. The analysis makes a `Metric` of it."""

    metric: str
    statistic: Statistic
    script: str | None = None
    versus: str | None = None
    condition: str | None = None
    category: str | None = None
    # A metric whose test, over all items, must reject before this one's can.
    after: str | None = None


@dataclass(frozen=True, slots=True)
class Metric:
    """One figure, as a fraction, with its 95% interval. `n` counts items."""

    model: str
    experiment: str
    metric: str
    script: str | None = None
    versus: str | None = None
    condition: str | None = None
    category: str | None = None
    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int | None = None
    p: float | None = None
    p_holm: float | None = None
    # For a test: whether the effect is shown, or the accuracy above chance. All outputs go by it.
    shown: bool | None = None
    # What may account for the figure, or keeps its test from telling anything.
    doubt: Doubt | None = None

    @property
    def undermined(self) -> bool:
        """Whether the test rejects, but the doubt can explain that."""
        return not self.shown and self.p_holm is not None and self.p_holm < level(self.category)


@dataclass(frozen=True, slots=True, kw_only=True)
class Trial:
    """What the analysis decided about one remedy. None stands for unknown."""

    remedy: str
    pivot: str
    recommended: bool = False
    # The scripts in which a gain is shown, and those in which harm is.
    helped: tuple[str, ...]
    harmed: tuple[str, ...]
    # The accuracy over all scripts with each pivot that was tried.
    tried: Mapping[str, float]
    # For one question, beyond what it takes without the remedy.
    extra_calls: float | None = None
    extra_input_tokens: float | None = None
    extra_output_tokens: float | None = None
    extra_cost_usd: float | None = None
    # Lines of Python that apply it.
    code: str


def level(category: str | None) -> float:
    """The level of a test. Categories are a second chance at a false alarm, so theirs is lower."""
    return ALPHA if category is None else SECOND_LOOK
