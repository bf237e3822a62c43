"""A hosted model: one provider's wire format under the shared policy."""

import threading
from collections.abc import Generator, Iterable, Iterator
from itertools import chain

import httpx2

from scriptgap.errors import InputError
from scriptgap.models.batches import Batch, Ledger, Wasted
from scriptgap.models.hosted.batching import Batching
from scriptgap.models.hosted.caller import Caller
from scriptgap.models.hosted.dispatch import Dispatch
from scriptgap.models.hosted.endpoint import find_endpoint
from scriptgap.models.hosted.pacing import CircuitBreaker
from scriptgap.models.hosted.provider import Provider
from scriptgap.models.hosted.transport import open_client
from scriptgap.models.hosted.tuning import Tuning
from scriptgap.models.protocol import Failure, ModelSpec, Reply, Request, Setting, require_answer_by
from scriptgap.options import AnswerBy

CONCURRENCY = 8
MOST_CONCURRENCY = 1024
TIMEOUT_SECONDS = 300.0
# A batch's file can be large.
BATCH_TIMEOUT_SECONDS = 1800.0
LONGEST_TIMEOUT = 86_400.0
RETRIES = 5


class HostedModel:
    """A model behind a provider's API, or behind a server that speaks it."""

    answers_by: tuple[AnswerBy, ...] = ("text",)

    def __init__(self, spec: ModelSpec, provider: Provider) -> None:
        self.name = spec.name
        self._provider = provider
        self._model = spec.name.partition("/")[2]
        self._endpoint = find_endpoint(provider, spec.options.get("base_url"))
        self._tuning = Tuning(self._model, spec.options.get("reasoning_effort"))
        self._concurrency = spec.options.get("concurrency", CONCURRENCY) or 0
        self._timeout = spec.options.get("timeout", TIMEOUT_SECONDS) or 0
        self._batch_timeout = spec.options.get("timeout") or BATCH_TIMEOUT_SECONDS
        self.can_batch = provider.can_batch
        # Whether a live call has shown which settings the model takes.
        self._settled = False
        self._retries = spec.options.get("retries", RETRIES) or 0
        # One for all calls of `answer`, since a Ray worker gets only a few items in each.
        self._breaker = CircuitBreaker()
        if not 1 <= self._concurrency <= MOST_CONCURRENCY:
            raise InputError(f"--concurrency must be from 1 to {MOST_CONCURRENCY}.")
        if not 0 < self._timeout <= LONGEST_TIMEOUT:
            raise InputError(
                f"--timeout must be above 0 and at most {LONGEST_TIMEOUT:.0f} seconds."
            )
        if self._retries < 0:
            raise InputError("--retries must be 0 or more.")

    @property
    def identity(self) -> dict[str, Setting]:
        """What shapes the replies. It has an `endpoint` only if that is not the provider's own."""
        identity: dict[str, Setting] = {}
        if self._endpoint.custom:
            identity["endpoint"] = self._endpoint.public
        if self._tuning.effort:
            identity["reasoning_effort"] = self._tuning.effort
        return identity

    def _resume(self, request: Request) -> None:
        """Send the settings that the run's stored replies had, and no others."""
        tuning, sent = self._tuning, request.sent_before
        # Refusing one setting can bring in its stand-in, which may have been refused too.
        while dropped := (
            self._provider.settings(request, tuning, self._endpoint).keys()
            - sent.keys()
            - tuning.refused
        ):
            tuning.refused |= dropped
        tuning.hold(sent)

    def answer(self, requests: Iterable[Request]) -> Iterator[Reply | Failure]:
        """Yield replies as they come. A new call waits until an earlier reply has been taken."""
        pending = iter(requests)
        if (first := next(pending, None)) is None:
            return
        require_answer_by(self, first.answer_by)
        if first.sent_before:
            self._resume(first)
        with open_client(self._endpoint, self._timeout) as client:
            dispatch = Dispatch(
                self._caller(client), self._breaker, self._concurrency, self._retries
            )
            yield from dispatch.run(chain([first], pending))

    def owns(self, batch: Batch) -> bool:
        return (batch.model, batch.endpoint) == (self.name, self.identity.get("endpoint"))

    def answer_in_batches(
        self, requests: Iterable[Request], ledger: Ledger, interrupted: threading.Event
    ) -> Generator[Reply | Failure, None, None]:
        """The first new request goes live: a batch would report a refused setting a day later."""
        earlier = list(filter(self.owns, ledger.batches()))
        submitted = {key for batch in earlier for key in batch.lines}
        batched = []
        for request in requests:
            if self._settled or request.key in submitted:
                batched.append(request)
                continue
            for result in self.answer([request]):
                # A filter may refuse a prompt before the settings are looked at.
                if isinstance(result, Reply):
                    self._settled = result.stop != "refused" or bool(result.input_tokens)
                yield result
        if not (batched or earlier):
            return
        if batched and batched[0].sent_before:
            self._resume(batched[0])
        with open_client(self._endpoint, self._batch_timeout, for_batches=True) as client:
            batching = Batching(
                self._caller(client), ledger, retries=self._retries, interrupted=interrupted
            )
            lacked_room = False
            for result in batching.run(batched, earlier):
                lacked_room |= isinstance(result, Wasted)
                yield result
        # Only now, since --max-cost allowed for these requests as they were.
        self._tuning.thinks |= lacked_room

    def _caller(self, client: httpx2.Client) -> Caller:
        return Caller(
            name=self.name,
            provider=self._provider,
            endpoint=self._endpoint,
            tuning=self._tuning,
            connection=self._provider.connect(self._model, self._endpoint, client),
        )
