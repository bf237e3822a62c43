"""What an adapter supplies for its provider's batch API."""

import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Literal

from scriptgap.models.hosted.failures import CallFailed
from scriptgap.models.hosted.tuning import Sent
from scriptgap.models.protocol import Request

# One request as JSON, in pieces.
Encoded = list[bytes]
# A request's key, with the body that a live call would have had, or with its failure.
LineResult = tuple[str, str | CallFailed]
# "ran" covers a batch that expired, and "dropped" one that failed as a whole or was cancelled.
# "too_large" is one that the provider's queue had no room for.
Ending = Literal["ran", "dropped", "too_large"]


class NotFound(Enum):
    ABSENT = auto()
    # There is a batch that may be the one, and only its results will tell.
    UNDECIDED = auto()


@dataclass(frozen=True, kw_only=True)
class BatchState:
    # The provider's own word.
    word: str
    # None while it runs.
    ending: Ending | None
    done: int = 0
    cause: str = ""
    # Where its results are.
    files: tuple[str, ...] = ()


class BatchApi(ABC):
    most_lines: int
    # OpenAI's limit is 200 MB and Anthropic's 256. Gemini's is 2 GB, but a file is held in memory.
    most_bytes = 190_000_000

    @abstractmethod
    def encode(self, request: Request, sent: Sent) -> Encoded: ...

    @abstractmethod
    def prepare(self, lines: Sequence[Encoded]) -> str:
        """Do all that costs nothing, and return a mark by which the batch can be found."""

    @abstractmethod
    def submit(self, mark: str, lines: Sequence[Encoded]) -> str:
        """Create the batch, and return its id."""

    @abstractmethod
    def find(self, mark: str, keys: Collection[str]) -> str | NotFound: ...

    @abstractmethod
    def state(self, id: str) -> BatchState: ...

    @abstractmethod
    def results(self, file: str) -> Iterator[LineResult]: ...

    @abstractmethod
    def discard(self, mark: str) -> None:
        """Delete what `prepare` left with the provider."""


def id_of(value: object) -> str:
    if not value or not isinstance(value, str):
        raise ValueError("it has no id")
    return value


def joined_lines(lines: Sequence[Encoded]) -> bytes:
    return b"".join(piece for line in lines for piece in (*line, b"\n"))


def records(content: bytes) -> Iterator[Any]:
    return (json.loads(line) for line in content.splitlines() if line.strip())
