"""The driver's side of the workers: hand out tasks, and collect each answer once."""

import logging
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import ray
from ray.core.generated.gcs_pb2 import ActorTableData  # type: ignore[attr-defined]
from ray.exceptions import ActorUnavailableError, RayError, RayTaskError

from scriptgap.errors import InputError, RunStopped, ScriptgapError, log
from scriptgap.models.protocol import Failure, Reply, Request
from scriptgap.models.ray.placement import Placement
from scriptgap.models.ray.tasks import Backlog, pack
from scriptgap.models.ray.worker import Delivery, Identity, Replica
from scriptgap.models.secrets import redact
from scriptgap.options import AnswerBy
from scriptgap.version import __version__

_RESTARTS = 20
_TASK_RETRIES = 2
_POLL_SECONDS = 0.5
# Ray holds a lost worker's tasks until there is room to restart it, which may be never.
_RESTART_SECONDS = 10.0
# How long to wait while Ray runs no worker at all.
_PLACEMENT_SECONDS = 120.0


@dataclass(eq=False, slots=True)
class _Worker:
    actor: Any
    # A call that returns once the worker is up. It gets no task until then.
    startup_check: Any = None
    # Each task's stream of deliveries, with its unanswered requests by key.
    tasks: dict[Any, dict[str, Request]] = field(default_factory=dict)
    down_since: float | None = None

    def seconds_down(self) -> float:
        """How long it has been seen waiting for Ray to start or restart it."""
        # The public way to ask goes through the dashboard, which a cluster need not have.
        if self.actor._get_local_state() == ActorTableData.ALIVE:
            self.down_since = None
            return 0.0
        self.down_since = self.down_since or time.monotonic()
        return time.monotonic() - self.down_since

    def check_startup(self) -> None:
        if self.startup_check is None:
            # The number of restarts bounds these retries.
            self.startup_check = self.actor.identify.options(max_task_retries=-1).remote()


class Pool:
    """One Ray actor a replica. Ray places them, restarts them and retries their tasks."""

    def __init__(self, placement: Placement) -> None:
        self._placement = placement
        actor: Any = ray.remote(
            num_cpus=placement.cpus,
            num_gpus=placement.gpus,
            max_restarts=_RESTARTS,
            max_task_retries=_TASK_RETRIES,
            scheduling_strategy="SPREAD",
        )(Replica)
        self._workers = [_Worker(actor.remote(spec, __version__)) for spec in placement.specs]
        for worker in self._workers:
            worker.check_startup()
        self._first_identity: tuple[Identity, tuple[AnswerBy, ...]] | None = None
        self._said: set[str] = set()

    def identify(self) -> tuple[Identity, tuple[AnswerBy, ...]]:
        """The first replica's identity, to which all others are held, and its ways to answer."""
        while self._first_identity is None:
            for worker, _ in self._wait():
                self._admit(worker)
        return self._first_identity

    def answer(self, requests: Iterable[Request], identity: Identity) -> Iterator[Reply | Failure]:
        backlog = Backlog(requests, len(self._workers), self._placement.task_requests)
        try:
            while backlog or any(worker.tasks for worker in self._workers):
                self._hand_out(backlog, identity)
                for worker, ready in self._wait():
                    if worker.tasks:
                        yield from self._collect(worker, ready, backlog)
                    else:
                        self._admit(worker)
                self._take_back_stranded(backlog)
        except ScriptgapError:
            yield from self._already_delivered(backlog)
            raise

    def close(self) -> None:
        for worker in self._workers:
            ray.kill(worker.actor)

    def _hand_out(self, backlog: Backlog, identity: Identity) -> None:
        """Give each idle worker a task, and queue a second while there is plenty of work."""
        present = [worker for worker in self._workers if worker.startup_check is None]
        for worker in sorted(present, key=lambda worker: len(worker.tasks)):
            most_tasks = 2 if backlog.fill() else 1
            if len(worker.tasks) < most_tasks and (requests := backlog.take()):
                stream = worker.actor.answer.remote(pack(requests), identity)
                worker.tasks[stream] = {request.key: request for request in requests}

    def _wait(self) -> list[tuple[_Worker, Any]]:
        """The streams and startup checks that have something to read."""
        self._require_a_running_worker()
        # A worker is admitted, or dropped, only after its tasks have been read to their ends.
        awaited = {
            each: worker
            for worker in self._workers
            for each in worker.tasks or [worker.startup_check]
            if each is not None
        }
        ray.wait(list(awaited), timeout=_POLL_SECONDS)
        ready, _ = ray.wait(list(awaited), num_returns=len(awaited), timeout=0)
        return [(awaited[each], each) for each in ready]

    def _admit(self, worker: _Worker) -> None:
        try:
            identity = ray.get(worker.startup_check)
        except RayError as error:
            _raise_if_ours(error)
            self._workers.remove(worker)
            ray.kill(worker.actor)
            if self._workers:
                self._say(logging.WARNING, f"A Ray worker is lost for good: {_cause(error)}")
            elif self._first_identity is None:
                raise InputError(
                    "No Ray worker could start. Every node needs scriptgap, with the model's "
                    f"extra. Ray says: {_cause(error)}"
                ) from None
            else:
                raise RunStopped(f"Every Ray worker is lost. Ray says: {_cause(error)}") from None
        else:
            worker.startup_check = None
            if self._first_identity is None:
                self._first_identity = identity

    def _collect(self, worker: _Worker, stream: Any, backlog: Backlog) -> Iterator[Reply | Failure]:
        unanswered = worker.tasks[stream]
        try:
            delivery: Delivery = ray.get(next(stream))
        except StopIteration:
            del worker.tasks[stream]
        except RayError as error:
            del worker.tasks[stream]
            _raise_if_ours(error)
            worker.check_startup()
            failed: Collection[Request] = unanswered.values()
            # Until Ray notices that a node is gone, it spends a task's retries on the dead address.
            if isinstance(error, ActorUnavailableError):
                failed = backlog.put_back_once(failed)
            cause = f"Ray gave up: {_cause(error)}"
            yield from (Failure(key=each.key, cause=cause) for each in failed)
        else:
            for level, text in delivery.notices:
                self._say(level, text)
            yield from (each for each in delivery.answers if unanswered.pop(each.key, None))

    def _already_delivered(self, backlog: Backlog) -> Iterator[Reply | Failure]:
        """When one worker stops the run, keep the replies that the others have sent."""
        for worker in self._workers:
            for stream in list(worker.tasks):
                with suppress(ScriptgapError):
                    while stream in worker.tasks and ray.wait([stream], timeout=0)[0]:
                        yield from self._collect(worker, stream, backlog)

    def _take_back_stranded(self, backlog: Backlog) -> None:
        for worker in self._workers:
            if worker.tasks and worker.seconds_down() > _RESTART_SECONDS:
                self._say(logging.WARNING, "Ray cannot yet restart a worker. Others take its work.")
                for stream, unanswered in worker.tasks.items():
                    ray.cancel(stream)
                    backlog.put_back(unanswered.values())
                worker.tasks.clear()
                worker.check_startup()

    def _require_a_running_worker(self) -> None:
        waited = min(worker.seconds_down() for worker in self._workers)
        needs = f"{self._placement.cpus:g} CPU and {self._placement.gpus:g} GPU free on one node"
        if waited > _PLACEMENT_SECONDS:
            raise RunStopped(
                f"Ray placed no worker in {_PLACEMENT_SECONDS:g} seconds. Each needs {needs}. "
                "`ray status` shows what is in use."
            )
        if waited > _RESTART_SECONDS:
            self._say(logging.INFO, f"Waiting for Ray to place a worker, which needs {needs}.")

    def _say(self, level: int, text: str) -> None:
        """Log each text once, since all replicas give the same notices."""
        if text not in self._said:
            self._said.add(text)
            log.log(level, "%s", text)


def _raise_if_ours(error: RayError) -> None:
    """Raise a worker's InputError or RunStopped as it was, without Ray's wrapping."""
    if isinstance(error, RayTaskError) and isinstance(error.cause, ScriptgapError):
        if isinstance(error.cause, InputError):
            log.info("A Ray worker, which has its own node's files and environment, cannot go on.")
        raise error.cause from None


def _cause(error: RayError) -> str:
    if isinstance(error, ActorUnavailableError):
        # Ray's own words for this are ids, ports and RPC codes.
        return "the worker crashed or could not be reached, at each try"
    # The lines before the last hold a traceback or the actor's ids.
    return redact(str(error).strip().rpartition("\n")[2])
