"""The one policy for batches: what is submitted when, and how none is lost or paid for twice.

A batch is recorded before it is submitted, again with its id, and forgotten only once its results
are stored. A record without an id is looked for at the provider before its requests go out again.
"""

import threading
import time
import uuid
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from scriptgap.errors import RunStopped, log
from scriptgap.models.batches import Batch, Ledger, Line, Wasted
from scriptgap.models.hosted.batch_api import BatchState, Encoded, NotFound
from scriptgap.models.hosted.caller import Caller
from scriptgap.models.hosted.dispatch import LONGEST_REQUESTED_WAIT, POLL_SECONDS, RETRY_COST
from scriptgap.models.hosted.failures import CallFailed, FailureKind
from scriptgap.models.hosted.tuning import split_cap
from scriptgap.models.prices import most_input_tokens
from scriptgap.models.protocol import Failure, Reply, Request, by_item

FIRST_POLL = 1.0
LONGEST_POLL = 60.0
# Looks in a row that may fail before the command gives up waiting.
MOST_FAILED_LOOKS = 10
# A batch that was still arriving may not be listed yet, and a large one takes longer.
LISTING_SECONDS = 10.0
LISTING_BYTES_A_SECOND = 2_000_000
# Providers delete results after this.
KEPT_SECONDS = 29 * 86_400
STATUS_SECONDS = 60.0

# A study's runs take turns, so that only one file is in memory.
_uploading = threading.Lock()

_Results = Iterator[Reply | Failure]


@dataclass(kw_only=True)
class _Open:
    batch: Batch
    # When this command first knew of it.
    since: float
    state: BatchState | None = None
    failed_looks: int = 0


@dataclass
class Batching:
    """One pass over some requests, and over the batches that earlier commands left."""

    caller: Caller
    ledger: Ledger
    retries: int
    interrupted: threading.Event

    def __post_init__(self) -> None:
        self._api = self.caller.connection
        self._requests: dict[str, Request] = {}
        # Each entry is one item's requests.
        self._queue: deque[list[Request]] = deque()
        self._open: dict[str, _Open] = {}
        self._tries: Counter[str] = Counter()
        # Both fall when the provider's queue is full.
        self._most_open = float("inf")
        self._most_lines = self._api.most_lines
        self._refused_alone = False
        self._wait = FIRST_POLL
        # Why no more may be submitted.
        self._halt: str | None = None
        self._status, self._status_at = "", -float("inf")

    def run(self, requests: Sequence[Request], earlier: Iterable[Batch]) -> _Results:
        self._requests = {request.key: request for request in requests}
        self._open = {each.name: _Open(batch=each, since=time.monotonic()) for each in earlier}
        out = {key for each in self._open.values() for key in each.batch.lines}
        self._queue.extend(by_item(request for request in requests if request.key not in out))
        while True:
            while self._queue and not self._halt and len(self._open) < self._most_open:
                self._pause(0)
                waiting = len(self._open)
                yield from self._submit_next()
                if len(self._open) == waiting:
                    break
            for each in list(self._open.values()):
                yield from self._look_at(each)
            if not self._open and (self._halt or not self._queue):
                break
            self._say_status()
            self._pause(self._wait)
            self._wait = min(self._wait * 1.5, LONGEST_POLL)
        if self._halt:
            raise RunStopped(self._halt)

    def _submit_next(self) -> _Results:
        batch = None
        try:
            with _uploading:
                requests, lines = self._pack()
                with _well_formed(), self._api.failures():
                    batch = self._record(requests, lines, self._api.prepare(lines))
                    batch = replace(batch, id=self._api.submit(batch.mark, lines))
        except CallFailed as failure:
            # Only a refusal shows that no batch was made. After any other fault it is looked for.
            if batch is None or failure.kind not in (FailureKind.TRANSIENT, FailureKind.TIMEOUT):
                if batch is not None:
                    self._forget(batch)
                yield from self._refused([request.key for request in requests], failure)
                return
        else:
            self.ledger.save_batch(batch)
            log.info("Submitted batch %s, with %s requests.", batch.id, f"{len(requests):,}")
        self._open[batch.name] = _Open(batch=batch, since=time.monotonic())
        self._wait = FIRST_POLL

    def _pack(self) -> tuple[list[Request], list[Encoded]]:
        """As many whole items as fit. Only an item that is too large by itself is split."""
        requests: list[Request] = []
        lines: list[Encoded] = []
        size = 0
        while self._queue:
            item = self._queue[0]
            encoded = [self._api.encode(each, self.caller.settings(each)) for each in item]
            size += _size(encoded)
            if lines and (size > self._api.most_bytes or len(lines) + len(item) > self._most_lines):
                break
            self._queue.popleft()
            if size > self._api.most_bytes and len(item) > 1:
                self._queue.extendleft((item[len(item) // 2 :], item[: len(item) // 2]))
                size = 0
                continue
            requests += item
            lines += encoded
        return requests, lines

    def _record(self, requests: Sequence[Request], lines: Sequence[Encoded], mark: str) -> Batch:
        endpoint = self.caller.endpoint
        batch = Batch(
            name=uuid.uuid4().hex,
            model=self.caller.name,
            endpoint=endpoint.public if endpoint.custom else None,
            mark=mark,
            lines={request.key: self._line(request) for request in requests},
            size=_size(lines),
            recorded=time.time(),
        )
        self.ledger.save_batch(batch)
        return batch

    def _line(self, request: Request) -> Line:
        sent = self.caller.settings(request)
        cap, _ = split_cap(sent)
        return Line(
            sent=sent,
            lacks_room=not request.exact_cap and cap == request.max_tokens,
            most_tokens=(most_input_tokens(self.caller.name, request), cap),
        )

    def _refused(self, keys: Sequence[str], failure: CallFailed) -> _Results:
        if failure.kind is FailureKind.THROTTLED:
            self._wait = max(self._wait, min(failure.wait or 0, LONGEST_REQUESTED_WAIT))
            # One refusal may be a passing rate limit, while a second is taken for a full queue.
            yield from self._make_room(keys, str(failure), shrink=self._refused_alone)
            self._refused_alone = not self._open
        elif str(failure).startswith("HTTP 413"):
            yield from self._make_room(keys, str(failure), shrink=True)
        elif failure.kind in RETRY_COST:
            yield from self._again(dict.fromkeys(keys, str(failure)))
        elif failure.kind is FailureKind.ADDRESS:
            where = self.caller.endpoint.public
            self._halt = (
                f"{where} takes no batch for this model ({failure}). Run without --batch, or in a "
                "study give its entry batch = false."
            )
        else:
            advice = self.caller.reason_to_stop(failure.kind) or "The batch was refused."
            self._halt = f"{advice} {failure}"

    def _make_room(self, keys: Sequence[str], cause: str, *, shrink: bool) -> _Results:
        """Wait for the other batches, or if there are none, try a smaller one."""
        self._most_open = max(1, len(self._open))
        items = list(by_item(self._requests[key] for key in keys if key in self._requests))
        if not self._open and (len(items) < 2 or not shrink):
            yield from self._again(dict.fromkeys(keys, cause))
            return
        if not self._open:
            self._most_lines = len(keys) // 2
        self._queue.extendleft(reversed(items))

    def _again(self, causes: Mapping[str, str]) -> _Results:
        """Put these into the next batch, or fail them if they have had their tries."""
        self._tries.update(causes.keys())
        again = {k for k in causes if k in self._requests and self._tries[k] <= self.retries}
        self._queue.extend(by_item(each for key, each in self._requests.items() if key in again))
        yield from (Failure(key, cause) for key, cause in causes.items() if key not in again)

    def _look_at(self, each: _Open) -> _Results:
        try:
            with _well_formed(), self._api.failures():
                results = self._results_if_ended(each)
        except CallFailed as failure:
            each.failed_looks += 1
            if failure.kind in RETRY_COST and each.failed_looks < MOST_FAILED_LOOKS:
                return
            is_old = time.time() - each.batch.recorded > KEPT_SECONDS
            if not (is_old and failure.kind is FailureKind.ADDRESS):
                # Its record stays, and the other batches are still collected.
                del self._open[each.batch.name]
                self._halt = _not_collected(each.batch, failure)
                return
            each.state, results = BatchState(word="deleted with its results", ending="ran"), {}
        each.failed_looks = 0
        if results is not None and each.state is not None:
            del self._open[each.batch.name]
            yield from self._collect(each.batch, each.state, results)
            self._forget(each.batch)

    def _results_if_ended(self, each: _Open) -> dict[str, str | CallFailed] | None:
        batch = each.batch
        if (id := batch.id) is None:
            waited = time.monotonic() - each.since
            found = self._api.find(batch.mark, batch.lines.keys())
            patience = LISTING_SECONDS + batch.size / LISTING_BYTES_A_SECOND
            if found is NotFound.ABSENT and waited >= patience:
                each.state = BatchState(word="never created", ending="ran")
                return {}
            if isinstance(found, NotFound):
                return None
            id, each.batch = found, replace(batch, id=found)
            self.ledger.save_batch(each.batch)
        each.state = self._api.state(id)
        if each.state.ending is None:
            return None
        return dict(line for file in each.state.files for line in self._api.results(file))

    def _collect(
        self, batch: Batch, state: BatchState, results: Mapping[str, str | CallFailed]
    ) -> _Results:
        # An earlier command may have been killed while it stored these.
        replied = self.ledger.replied()
        keys = [key for key in batch.lines if key not in replied]
        cause = f"its batch ended without it ({state.word}). {state.cause}"
        lacking = CallFailed(FailureKind.TRANSIENT, cause)
        if state.ending == "too_large":
            yield from self._make_room(keys, str(lacking), shrink=True)
            return
        self._most_open += 1
        self._refused_alone = False
        again = {}
        for key in keys:
            line = batch.lines[key]
            result = self.caller.read(results.get(key, lacking))
            if isinstance(result, CallFailed):
                if result.kind in RETRY_COST and state.ending == "ran":
                    again[key] = str(result)
                else:
                    yield Failure(key, str(result))
                continue
            reply = replace(self.caller.as_reply(key, line.sent, result), batched=True)
            if result.stop == "length" and line.lacks_room and result.shows_thinking:
                # Not into the next batch: --max-cost has not allowed for a larger token cap.
                why = "it was cut off while thinking, and needs to be given room"
                yield Wasted(key, why, reply=replace(reply, key=f"{key}@{batch.name}"))
            else:
                yield reply
        yield from self._again(again)

    def _forget(self, batch: Batch) -> None:
        self.ledger.drop_batch(batch)
        # The file expires by itself, if this fails.
        with suppress(CallFailed), _well_formed(), self._api.failures():
            self._api.discard(batch.mark)

    def _say_status(self) -> None:
        batches = self._open.values()
        words = Counter(each.state.word if each.state else "being looked for" for each in batches)
        done = sum(each.state.done for each in batches if each.state)
        status = (
            f"Waiting for {self.caller.name}'s batches "
            f"({', '.join(f'{count} {word}' for word, count in words.items())}): "
            f"{done:,} of {sum(len(each.batch.lines) for each in batches):,} requests are done."
        )
        now = time.monotonic()
        if batches and status != self._status and now - self._status_at >= STATUS_SECONDS:
            hint = " It can take a day. Ctrl-C leaves them running." * (not self._status)
            log.info("%s%s", status, hint)
            self._status, self._status_at = status, now

    def _pause(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not self.interrupted.is_set():
            if (left := deadline - time.monotonic()) <= 0:
                return
            time.sleep(min(left, POLL_SECONDS))
        raise KeyboardInterrupt


def _not_collected(batch: Batch, failure: CallFailed) -> str:
    advice = ""
    if failure.kind is FailureKind.ADDRESS:
        advice = (
            " Use the key that submitted it. If it was deleted, delete its row from the table "
            "`batches` in run.sqlite, and its requests are asked again."
        )
    return f"The batch {batch.id or batch.name} could not be collected ({failure}).{advice}"


@contextmanager
def _well_formed() -> Iterator[None]:
    """The SDKs do not check a response, so a proxy's page in its place fails in any way."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise CallFailed(FailureKind.TRANSIENT, f"a malformed response: {error}") from None


def _size(lines: Iterable[Encoded]) -> int:
    return sum(sum(map(len, line)) + 1 for line in lines)
