"""What runs on a worker: one replica of the model."""

import logging
import pickle
import socket
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from logging.handlers import BufferingHandler

from scriptgap.errors import InputError, ScriptgapError, log
from scriptgap.models.protocol import (
    Failure,
    Model,
    ModelSpec,
    Reply,
    Request,
    Setting,
    answers_by,
    identity_of,
)
from scriptgap.models.registry import build_model
from scriptgap.models.secrets import redact
from scriptgap.options import AnswerBy
from scriptgap.version import __version__

Identity = Mapping[str, Setting]


@dataclass(frozen=True, slots=True)
class Delivery:
    """Answers, with the level and text of what the model has logged since the last ones."""

    answers: tuple[Reply | Failure, ...]
    notices: tuple[tuple[int, str], ...]


class Replica:
    """The body of a Ray actor. Ray builds it anew after a crash, perhaps on another node."""

    def __init__(self, spec: ModelSpec, version: str) -> None:
        self._spec = spec
        self._version = version
        self._notices = BufferingHandler(capacity=sys.maxsize)
        log.setLevel(logging.INFO)
        log.addHandler(self._notices)

    def identify(self) -> tuple[Identity, tuple[AnswerBy, ...]]:
        return identity_of(self._model), answers_by(self._model)

    def answer(self, task: bytes, identity: Identity) -> Iterator[Delivery]:
        """Yield each answer as it comes, then all of them together.

        When Ray retries a task, it drops as many yields as the lost attempt had made. Answers come
        in any order, so the dropped ones may be other answers: the last yield makes up for them.
        """
        self._require(identity)
        answers = []
        for answer in self._answer_each(pickle.loads(task)):
            answers.append(answer)
            yield self._delivery(answer)
        yield self._delivery(*answers)

    def _delivery(self, *answers: Reply | Failure) -> Delivery:
        logged, self._notices.buffer = self._notices.buffer, []
        notices = tuple((record.levelno, redact(record.getMessage())) for record in logged)
        return Delivery(answers=answers, notices=notices)

    @cached_property
    def _model(self) -> Model:
        if self._version != __version__:
            raise InputError(
                f"The Ray worker on {socket.gethostname()} has scriptgap {__version__}, and this "
                f"machine has {self._version}. Install the same version on every node."
            )
        return build_model(self._spec)

    def _require(self, wanted: Identity) -> None:
        """Refuse to answer under the key of a model that this replica is not."""
        own = identity_of(self._model)
        differences = [
            f"{name} {own.get(name)} where the run has {wanted.get(name)}"
            for name in sorted(own.keys() | wanted.keys())
            if own.get(name) != wanted.get(name)
        ]
        if differences:
            raise InputError(
                f"The Ray worker on {socket.gethostname()} has {', and '.join(differences)}. "
                "Replicas must be alike: give that setting in the command, or make the nodes agree."
            )

    def _answer_each(self, requests: list[Request]) -> Iterator[Reply | Failure]:
        """Exactly one answer a request, as Ray wants a retry to yield as often as the first try."""
        unanswered = dict.fromkeys(request.key for request in requests)
        cause = "the model gave no reply"
        try:
            for answer in self._model.answer(requests):
                if answer.key in unanswered:
                    del unanswered[answer.key]
                    yield answer
        except ScriptgapError:
            raise
        except Exception as error:
            cause = redact(f"{type(error).__name__} on a Ray worker: {error}")
        for key in unanswered:
            yield Failure(key=key, cause=cause)
