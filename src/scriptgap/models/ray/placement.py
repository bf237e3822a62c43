"""How many workers a cluster gets, and what each reserves."""

from collections.abc import Sequence
from dataclasses import dataclass

from scriptgap.errors import InputError, log
from scriptgap.models.protocol import ModelSpec

# Beside a GPU, cores only prepare pictures.
_CPUS_BESIDE_A_GPU = 4
# A worker that calls a hosted model mostly waits.
_CPUS_TO_WAIT = 0.1
# Enough for the engine to batch, and few enough that little is repeated after a crash.
_REPLICA_TASK_REQUESTS = 64
# A worker's slots run empty at the end of each task, so a hosted model's tasks are longer.
_HOSTED_TASK_REQUESTS = 192


@dataclass(frozen=True, slots=True)
class Machine:
    """A node of the cluster."""

    cpus: float
    gpus: float
    free_cpus: float


@dataclass(frozen=True, slots=True)
class Placement:
    """One spec a worker. Ray gives a worker as many threads as it has `cpus`."""

    specs: tuple[ModelSpec, ...]
    cpus: float
    gpus: float
    task_requests: int


def place_hosted(
    spec: ModelSpec, machines: Sequence[Machine], workers: int | None, concurrency: int
) -> Placement:
    """Share out the calls in flight, so that the provider sees no more than in a local run."""
    usable = _with_room(machines, gpus=0)
    room = sum(_times(machine.cpus, _CPUS_TO_WAIT) for machine in usable)
    count = min(workers or len(usable), concurrency, room)
    shares = [len(range(index, concurrency, count)) for index in range(count)]
    specs = tuple(spec.with_options(concurrency=share) for share in shares)
    task_requests = max(_HOSTED_TASK_REQUESTS, 4 * shares[0])
    return Placement(specs=specs, cpus=_CPUS_TO_WAIT, gpus=0, task_requests=task_requests)


def place_replicas(
    spec: ModelSpec, machines: Sequence[Machine], workers: int | None, gpus: float | None
) -> Placement:
    """By default a replica on each GPU or, where there is none, one on each node."""
    device = (spec.options.get("device") or "auto").lower()
    if gpus is None:
        on_gpu = device == "cuda" or (device != "cpu" and any(each.gpus for each in machines))
        gpus = 1 if on_gpu else 0
    if not gpus and device == "auto":
        # Ray does not hide the GPUs that a worker has not reserved.
        spec = spec.with_options(device="cpu")

    usable = _with_room(machines, gpus)
    room = sum(_slots(machine, gpus) for machine in usable)
    count = workers or (room if gpus else len(usable))
    if count > room:
        log.warning("Ray has room for %d of %d workers. The rest wait for more nodes.", room, count)

    def fitting(cpus: int) -> int:
        return sum(min(_slots(each, gpus), _times(each.free_cpus, cpus)) for each in usable)

    most = _CPUS_BESIDE_A_GPU if gpus else int(max(machine.cpus for machine in usable))
    least = 0 if gpus else 1
    cpus = next((n for n in range(most, 0, -1) if fitting(n) >= min(count, room)), least)
    specs = (spec,) * count
    return Placement(specs=specs, cpus=cpus, gpus=gpus, task_requests=_REPLICA_TASK_REQUESTS)


def _with_room(machines: Sequence[Machine], gpus: float) -> list[Machine]:
    if usable := [machine for machine in machines if _slots(machine, gpus)]:
        return usable
    if not gpus:
        raise InputError("Ray can never place a worker: none of its nodes offers a CPU.")
    most = max((machine.gpus for machine in machines), default=0)
    raise InputError(
        f"Ray can never place a worker: each needs {gpus:g} GPU on one node, and no node has "
        f"more than {most:g}. Add such a node, or change --ray-gpus or --device."
    )


def _slots(machine: Machine, gpus: float) -> int:
    if not gpus:
        return int(machine.cpus)
    # A fraction cannot straddle two GPUs.
    return int(machine.gpus) * _times(1, gpus) if gpus < 1 else _times(machine.gpus, gpus)


def _times(whole: float, part: float) -> int:
    # Ray counts in ten-thousandths. In floating point, 1 // 0.1 is 9.
    return int(whole * 10_000) // max(1, int(part * 10_000))
