"""A model spread over Ray's workers. To the runner it is one model, so the store has one writer."""

import math
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

from scriptgap.errors import InputError, import_extra
from scriptgap.models.hosted.model import CONCURRENCY
from scriptgap.models.protocol import Failure, ModelSpec, Reply, Request, answers_by, identity_of
from scriptgap.models.ray.placement import place_hosted, place_replicas
from scriptgap.models.ray.worker import Identity
from scriptgap.models.registry import build_model, is_local
from scriptgap.options import AnswerBy

if TYPE_CHECKING:
    from scriptgap.models.ray.pool import Pool

_MOST_WORKERS = 1024
_SMALLEST_GPU_SHARE = 0.01


class RayModel(AbstractContextManager["RayModel"]):
    """The adapter that `spec` names, with one replica on each worker.

    With no `address`, Ray starts on this machine. It starts when it is first needed, and `close`,
    or the end of a `with` block, ends the workers and whatever else this object started.
    """

    def __init__(
        self,
        spec: ModelSpec,
        address: str | None,
        *,
        workers: int | None = None,
        gpus_per_worker: float | None = None,
    ) -> None:
        self._adapter = build_model(spec)
        self.name = self._adapter.name
        self._hosted = not is_local(spec.name)
        if workers is not None and not 1 <= workers <= _MOST_WORKERS:
            raise InputError(f"--ray-workers must be from 1 to {_MOST_WORKERS}, not {workers}.")
        if self._hosted and gpus_per_worker:
            raise InputError(f"--ray-gpus is for local (hf/) models, and {spec.name} is hosted.")
        _check_gpus(gpus_per_worker, (spec.options.get("device") or "auto").lower())
        import_extra("ray", "ray")
        self._spec = spec
        self._address = None if address is None or address.strip() == "local" else address.strip()
        self._workers = workers
        self._gpus = gpus_per_worker
        self._started = ExitStack()
        self._pool: Pool | None = None

    @property
    def identity(self) -> Identity:
        return self._description[0]

    @property
    def answers_by(self) -> tuple[AnswerBy, ...]:
        return self._description[1]

    @cached_property
    def _description(self) -> tuple[Identity, tuple[AnswerBy, ...]]:
        """A local model is described by a worker, which has its files and sets its dtype."""
        if self._hosted:
            return identity_of(self._adapter), answers_by(self._adapter)
        with ExitStack() as on_error:
            on_error.callback(self.close)
            description = self._running_pool().identify()
            on_error.pop_all()
        return description

    def answer(self, requests: Iterable[Request]) -> Iterator[Reply | Failure]:
        """Yield each request's answer once, as it comes. Stopping early stops the workers."""
        pending = iter(requests)
        if (first := next(pending, None)) is None:
            return
        with ExitStack() as on_error:
            on_error.callback(self.close)
            yield from self._running_pool().answer(chain([first], pending), self.identity)
            on_error.pop_all()

    def close(self) -> None:
        self._pool = None
        self._started.close()

    def __exit__(self, *_: object) -> None:
        self.close()

    def _running_pool(self) -> "Pool":
        if self._pool is None:
            from scriptgap.models.ray.cluster import connected, machines
            from scriptgap.models.ray.pool import Pool

            self._started.enter_context(connected(self._address))
            if self._hosted:
                concurrency = self._spec.options.get("concurrency") or CONCURRENCY
                placement = place_hosted(self._spec, machines(), self._workers, concurrency)
            else:
                placement = place_replicas(self._spec, machines(), self._workers, self._gpus)
            self._pool = Pool(placement)
            self._started.callback(self._pool.close)
        return self._pool


def _check_gpus(gpus: float | None, device: str) -> None:
    if ":" in device:
        raise InputError(
            f"Ray chooses each worker's GPU, so --device cannot be {device}. "
            "To keep Ray to certain GPUs, set CUDA_VISIBLE_DEVICES before it starts."
        )
    if gpus is None:
        return
    whole = math.isfinite(gpus) and gpus >= 0 and gpus == int(gpus)
    if not (whole or _SMALLEST_GPU_SHARE <= gpus < 1):
        raise InputError(
            f"--ray-gpus must be a whole number, or a fraction from {_SMALLEST_GPU_SHARE} to 1, "
            f"not {gpus:g}."
        )
    if device == ("cpu" if gpus else "cuda"):
        raise InputError(f"--device {device} and --ray-gpus {gpus:g} contradict each other.")
