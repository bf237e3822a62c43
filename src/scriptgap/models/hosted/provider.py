"""What an adapter supplies: where its provider is, how to ask it and how to read the answer."""

from abc import abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import httpx2

from scriptgap.matching import shows_thinking
from scriptgap.models.hosted.batch_api import BatchApi
from scriptgap.models.hosted.endpoint import Endpoint, Service
from scriptgap.models.hosted.tuning import Sent, Tuning
from scriptgap.models.protocol import Reply, Request


class Connection(BatchApi):
    """One model, reached through its provider's SDK."""

    @abstractmethod
    def failures(self) -> AbstractContextManager[None]:
        """Turns the SDK's errors into CallFailed. All calls are made within it."""

    @abstractmethod
    def send(self, request: Request, sent: Sent) -> str:
        """Make one live call, and return the body of its response."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Completion(Reply):
    """What a response says, before it is given its request's key."""

    key: str = ""
    # Whether the response holds thinking apart from its text.
    thought: bool = False

    @property
    def shows_thinking(self) -> bool:
        return bool(self.thought or self.reasoning_tokens or shows_thinking(self.text))


@dataclass(frozen=True, slots=True)
class Provider(Service):
    """One API. Only connecting imports the SDK; `read` raises ValueError for a malformed body."""

    settings: Callable[[Request, Tuning, Endpoint], Sent]
    connect: Callable[[str, Endpoint, httpx2.Client], Connection]
    read: Callable[[dict[str, Any]], Completion]
    can_batch: bool = True


def token_count(usage: object, *path: str) -> int | None:
    """A counter from a usage report. A malformed one is None, so that the reply is kept."""
    for name in path:
        usage = usage.get(name) if isinstance(usage, dict) else None
    return usage if type(usage) is int and 0 <= usage < 2**31 else None


def model_named(name: object) -> str | None:
    return (name.removeprefix("models/").strip() or None) if isinstance(name, str) else None


def total(first: int | None, *others: int | None) -> int | None:
    """Add counters, of which all but the first are left out by providers when they are zero."""
    return None if first is None else first + sum(count or 0 for count in others)
