"""The one retry policy: what is sent when, and when to give up on a request or on the server.

Worker threads make single attempts. Every decision is taken in the consumer's thread, between
two replies, so no state is shared and no event loop is needed.
"""

import random
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from queue import Empty, SimpleQueue

from scriptgap.errors import RunStopped, ScriptgapError, log
from scriptgap.models.hosted.caller import Caller
from scriptgap.models.hosted.failures import CallFailed, FailureKind
from scriptgap.models.hosted.pacing import CircuitBreaker, Throttle
from scriptgap.models.hosted.provider import Completion
from scriptgap.models.hosted.tuning import Sent
from scriptgap.models.protocol import Failure, Reply, Request

FIRST_WAIT = 0.5
LONGEST_BACKOFF = 16.0
LONGEST_REQUESTED_WAIT = 120.0
# How many retries a failure uses up: a rate limit needs more tries, and a timeout is slow to try.
RETRY_COST = {FailureKind.TRANSIENT: 1.0, FailureKind.THROTTLED: 0.5, FailureKind.TIMEOUT: 2.0}
# Requests that may wait for a retry while later ones go ahead.
BACKLOG = 128
# How long a stopping run waits for replies that are already being paid for.
GRACE_SECONDS = 2.0
# On Windows, Ctrl-C does not interrupt a wait.
POLL_SECONDS = 0.2


@dataclass(slots=True, kw_only=True)
class _Pending:
    """A request that has no answer yet, and how its calls have gone."""

    request: Request
    # How many replies had come when it was first sent.
    replies_before: int
    sent_at: float = 0.0
    failure: CallFailed | None = None
    failures: int = 0
    retries_used: float = 0.0
    retry_at: float = 0.0

    @property
    def throttled(self) -> bool:
        return self.failure is not None and self.failure.kind is FailureKind.THROTTLED


_Result = tuple[_Pending, Sent, Completion | Exception]


class Dispatch:
    """One pass over a stream of requests."""

    def __init__(
        self, caller: Caller, breaker: CircuitBreaker, concurrency: int, retries: int
    ) -> None:
        self._caller = caller
        self._breaker = breaker
        self._concurrency = concurrency
        self._retries = retries
        self._throttle = Throttle(concurrency)
        self._waiting: list[_Pending] = []
        # Calls whose result the consumer has not taken yet. A kill can lose only these.
        self._in_flight = 0
        self._workers = 0
        # A 403 that came before any reply, and so may be the key's.
        self._forbidden: CallFailed | None = None
        self._announced: set[FailureKind] = set()
        self._calls: SimpleQueue[tuple[_Pending, Sent] | None] = SimpleQueue()
        self._results: SimpleQueue[_Result] = SimpleQueue()
        # Its own generator, so that a user's seeded one is left alone.
        self._jitter = random.Random()

    def run(self, requests: Iterator[Request]) -> Iterator[Reply | Failure]:
        try:
            while self._send_what_is_due(requests):
                if result := self._receive(self._until_next_due()):
                    yield from self._handle(*result)
        except ScriptgapError:
            yield from self._last_replies()
            raise
        finally:
            for _ in range(self._workers):
                self._calls.put(None)

    def _send_what_is_due(self, requests: Iterator[Request]) -> bool:
        """Returns whether any work is left."""
        if self._forbidden and not self._breaker.replies:
            # The calls in flight will tell whether the server refuses every request.
            if self._in_flight:
                return True
            raise RunStopped(f"{self._caller.reason_to_stop(FailureKind.KEY)} {self._forbidden}")
        if time.monotonic() < self._throttle.paused_until:
            return True
        while self._in_flight < int(self._throttle.limit) and (pending := self._next(requests)):
            pending.sent_at = time.monotonic()
            self._calls.put((pending, self._caller.settings(pending.request)))
            self._in_flight += 1
            if self._workers < self._in_flight:
                # Daemons, so that a call that hangs cannot hold up Ctrl-C.
                threading.Thread(target=self._work, name="scriptgap-call", daemon=True).start()
                self._workers += 1
        return bool(self._in_flight or self._waiting)

    def _next(self, requests: Iterator[Request]) -> _Pending | None:
        """A retry that is due, or else a new request if there is room for one."""
        now = time.monotonic()
        for index, pending in enumerate(self._waiting):
            if pending.retry_at <= now:
                return self._waiting.pop(index)
        # A throttled request keeps its slot: a new one would only be refused in its place.
        throttled = sum(pending.throttled for pending in self._waiting)
        if self._in_flight + throttled >= self._concurrency or len(self._waiting) >= BACKLOG:
            return None
        if (request := next(requests, None)) is None:
            return None
        return _Pending(request=request, replies_before=self._breaker.replies)

    def _until_next_due(self) -> float:
        now = time.monotonic()
        moments = [self._throttle.paused_until, *(each.retry_at for each in self._waiting)]
        return min([POLL_SECONDS, *(moment - now for moment in moments if moment > now)])

    def _work(self) -> None:
        while call := self._calls.get():
            pending, sent = call
            try:
                self._results.put((pending, sent, self._caller.call(pending.request, sent)))
            except Exception as error:
                self._results.put((pending, sent, error))

    def _receive(self, seconds: float) -> _Result | None:
        try:
            result = self._results.get(timeout=seconds)
        except Empty:
            return None
        self._in_flight -= 1
        return result

    def _handle(
        self, pending: _Pending, sent: Sent, result: Completion | Exception
    ) -> Iterator[Reply | Failure]:
        if not isinstance(result, Completion | CallFailed):
            raise result
        match self._caller.interpret(pending.request, sent, result):
            case Reply() as reply:
                self._breaker.note_reply()
                self._throttle.recover()
                yield reply
            case CallFailed() as failure:
                yield from self._retry_or_fail(pending, failure)
            case None:
                self._waiting.append(pending)

    def _retry_or_fail(self, pending: _Pending, failure: CallFailed) -> Iterator[Failure]:
        has_replied = self._breaker.replies or pending.request.sent_before
        if advice := self._caller.reason_to_stop(failure.kind):
            if has_replied and failure.kind is not FailureKind.KEY:
                # The cause may be this request's alone, so the next command asks it last.
                yield Failure(key=pending.request.key, cause=str(failure))
            raise RunStopped(f"{advice} {failure}")
        if failure.kind is FailureKind.FORBIDDEN and not has_replied:
            self._forbidden = failure
        last_try = failure.kind not in RETRY_COST or pending.retries_used >= self._retries
        wait = failure.wait if failure.kind in RETRY_COST else None
        if wait and wait > LONGEST_REQUESTED_WAIT:
            raise RunStopped(f"The server asks for a wait of {wait:.0f} seconds. {failure}")
        pending.failure = failure
        if pending.throttled:
            self._throttle.back_off(pending.sent_at, wait)
        # A request that keeps failing while later ones are answered says nothing of the server.
        if pending.replies_before == self._breaker.replies and self._breaker.trips_on(
            pending.request.item, throttled=pending.throttled, last_try=last_try
        ):
            # These are stored as failed, so that the next command begins with other requests.
            for each in (pending, *self._waiting):
                yield Failure(key=each.request.key, cause=str(each.failure or failure))
            raise RunStopped(f"The last calls all failed: {failure}")
        if last_try:
            yield Failure(key=pending.request.key, cause=str(failure))
            return
        if failure.kind not in self._announced:
            self._announced.add(failure.kind)
            log.warning("Retrying, as for every such fault: %s", failure)
        backoff = min(FIRST_WAIT * 2 ** min(pending.failures, 16), LONGEST_BACKOFF)
        delay = max(backoff / 2, wait or 0.0) + self._jitter.uniform(0, backoff / 2)
        pending.failures += 1
        pending.retries_used += RETRY_COST[failure.kind]
        pending.retry_at = time.monotonic() + delay
        self._waiting.append(pending)

    def _last_replies(self) -> Iterator[Reply]:
        deadline = time.monotonic() + GRACE_SECONDS
        while self._in_flight and (got := self._receive(max(0.0, deadline - time.monotonic()))):
            pending, sent, result = got
            if isinstance(result, Completion):
                reply = self._caller.interpret(pending.request, sent, result)
                if isinstance(reply, Reply):
                    yield reply
