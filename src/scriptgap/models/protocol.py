"""What a model is to scriptgap: requests in, replies out."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from itertools import groupby
from typing import Literal, Protocol, Unpack, get_args

from scriptgap.errors import InputError
from scriptgap.files.pictures import Picture
from scriptgap.options import AnswerBy, ModelOptions

# Why a reply ended: by itself, at the token cap, or because the provider withheld it.
Stop = Literal["stop", "length", "refused"]
Setting = str | int | float | bool | None
# The `ending` of a reply that ended by itself with thinking and no text.
REASONING_ONLY = "reasoning_only"
# Whether a name in a reply's `sent` is its token cap, such as `max_output_tokens`.
is_cap = re.compile("max.*tokens", re.I).match


@dataclass(frozen=True, slots=True)
class Message:
    """One turn of a chat. The picture goes ahead of the text."""

    role: Literal["system", "user", "assistant"]
    text: str
    picture: Picture | None = None


@dataclass(frozen=True, slots=True)
class Request:
    """One question. `key` comes back in its reply; `options` are in the order shown."""

    key: str
    messages: tuple[Message, ...]
    options: tuple[str, ...]
    # The requests of one item arrive one after another.
    item: str
    max_tokens: int
    # Unless the user set the cap, an adapter may add room for a model's hidden thinking.
    exact_cap: bool = False
    temperature: float = 0.0
    seed: int = 0
    answer_by: AnswerBy = "text"
    # The question after its passage, if any, without the prompt around them; and their script.
    question: str = ""
    script: str = ""
    # With `answer_by="similarity"`, the text to compare with the picture for each option.
    captions: tuple[str, ...] = ()
    # When a run resumes, the `sent` of a reply that it has already. New replies must match it.
    sent_before: Mapping[str, Setting] = field(default_factory=dict, compare=False)


@dataclass(frozen=True, slots=True)
class Reply:
    """What a model said. `sent` holds the settings that really reached it.

    Tokens read from a cache or written to it are part of the input tokens, and reasoning tokens of
    the output tokens.
    """

    key: str
    text: str
    stop: Stop = "stop"
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    reasoning_tokens: int | None = None
    sent: Mapping[str, Setting] = field(default_factory=dict)
    # The provider's own word for the ending, such as "content_filter" or "LANGUAGE".
    ending: str | None = None
    # Each option's score, unless the model answers by text. `text` is then the best option.
    scores: tuple[float, ...] | None = None
    # How many of the input tokens stand for text that the tokenizer does not know.
    unknown_tokens: int | None = None
    cache_write_tokens: int | None = None
    # The model that answered, as the response names it.
    served_model: str | None = None
    # Whether it came through a batch API, and so at a batch's price.
    batched: bool = False


TOKEN_COUNTS = [each.name for each in fields(Reply) if each.name.endswith("_tokens")]


@dataclass(frozen=True, slots=True)
class Failure:
    """A call that gave no reply. It is never stored as one, and the next run asks again."""

    key: str
    cause: str


class Model(Protocol):
    """Anything with a name that answers a stream of requests, in any order.

    A model may also have `identity`, a mapping of all else that shapes its replies (revision,
    endpoint, dtype). It becomes part of each reply's key, and must hold no secret. And it may
    have `answers_by`, the ways in which it can answer, its usual one first.
    """

    @property
    def name(self) -> str: ...

    def answer(self, requests: Iterable[Request]) -> Iterator[Reply | Failure]: ...


def by_item(requests: Iterable[Request]) -> Iterator[list[Request]]:
    return (list(item) for _, item in groupby(requests, lambda request: request.item))


def answers_by(model: Model) -> tuple[AnswerBy, ...]:
    """A model that declares nothing may be asked in any way, and by default writes its reply."""
    return tuple(getattr(model, "answers_by", get_args(AnswerBy)))


def identity_of(model: Model) -> dict[str, Setting]:
    return dict(sorted(getattr(model, "identity", {}).items()))


def require_answer_by(model: Model, way: AnswerBy) -> None:
    able = {
        "text": "chat model",
        "likelihood": "local (hf/) chat model",
        "similarity": "dual encoder",
    }
    if way not in (ways := answers_by(model)):
        raise InputError(
            f"--answer-by {way} needs a {able[way]}: {model.name} answers by {ways[0]}."
        )


class ModelSpec:
    """All that is needed to build an adapter, here or on a remote worker."""

    def __init__(self, name: str, **options: Unpack[ModelOptions]) -> None:
        self.name = name
        self.options = options

    def with_options(self, **changes: Unpack[ModelOptions]) -> "ModelSpec":
        return ModelSpec(self.name, **self.options | changes)
