"""Start Ray on this machine, or join a cluster."""

import logging
import os
import signal
import socket
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any
from urllib.parse import urlsplit

import ray
from ray._private import ray_constants, utils, worker
from ray._private.node import Node
from ray._private.state import available_resources_per_node

from scriptgap.errors import InputError, log
from scriptgap.models.ray.placement import Machine
from scriptgap.models.secrets import redact

_CONNECT_SECONDS = 10


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """Be Ray's driver. A Ray that this process already uses is left running."""
    with guarded(), ExitStack() as stack:
        if not ray.is_initialized():
            stack.callback(ray.shutdown, wait_for_processes=True)
            if address is None:
                _start()
            else:
                _join(address)
        yield


@contextmanager
def guarded() -> Iterator[None]:
    """Keep Ray on loopback, away from cloud metadata services, and off standard output.

    Ray has no setting for these, or reads it only on import, so its private names are replaced
    for a while. If one of them is gone, this raises: Ray never starts unguarded.
    """
    replacements = (
        # Otherwise Ray swaps 127.0.0.1 for this machine's address on the network.
        (ray_constants, "ENABLE_RAY_CLUSTER", False),
        # Under `uv run`, Ray would upload the working folder and install it anew on each worker.
        (ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False),
        # Even with the dashboard and usage statistics off, this asks cloud metadata services.
        (Node, "start_api_server", lambda *_, **__: None),
        # The autoscaler, which opens a port for its metrics.
        (Node, "start_monitor", lambda *_: None),
        # Ray records the command line in the cluster's logs, and --base-url may hold a password.
        (utils, "get_entrypoint_name", lambda: "scriptgap"),
        # Reports of lost workers would break --json, whatever `log_to_driver` says.
        (worker, "print_to_stdstream", _log_report),
    )
    # The processes that Ray starts take these from the environment.
    settings = {"RAY_USAGE_STATS_ENABLED": "0", ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0"}
    with _environment(settings), ExitStack() as undo:
        for owner, name, replacement in replacements:
            undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, replacement)
        yield


def private_node_options() -> dict[str, Any]:
    """Ray's own settings for a node that stays off the network. Start it under `guarded`."""
    return {
        "include_dashboard": False,
        # A TPU that Ray finds is looked up in Google's metadata service.
        "resources": {"TPU": 0},
        "_system_config": {"enable_metrics_collection": False},
    }


def machines() -> list[Machine]:
    free = available_resources_per_node()  # type: ignore[no-untyped-call]
    return [
        Machine(
            cpus=node["Resources"].get("CPU", 0),
            gpus=node["Resources"].get("GPU", 0),
            free_cpus=free.get(node["NodeID"], node["Resources"]).get("CPU", 0),
        )
        for node in ray.nodes()  # type: ignore[no-untyped-call]
        if node["Alive"]
    ]


def _start() -> None:
    try:
        # Without "local", Ray joins whichever cluster it finds first.
        _init("local", **private_node_options())
    except Exception as error:  # Ray raises many types, a bare Exception among them.
        raise InputError(f"Ray did not start on this machine: {error}") from error


def _join(address: str) -> None:
    if address != "auto":
        _check_address(address)
    try:
        # One try: Ray's usual twenty keep a user with a wrong port waiting for minutes.
        with _environment({"RAY_gcs_server_port_wait_time_s": "1"}):
            _init(address)
    except Exception as error:
        cause = str(error.__cause__ or error).partition(" Last connection error: Traceback")[0]
        raise InputError(
            f"Cannot join the Ray cluster at {address}. Run scriptgap on one of its nodes, "
            f"with the same Ray and Python, and give the address that `ray start` printed. "
            f"Ray says: {cause}"
        ) from error


def _check_address(address: str) -> None:
    """Refuse at once an address at which nothing listens."""
    if "://" in address:
        raise InputError(
            "--ray takes the head node's HOST:PORT (often 6379), not a URL: Ray Client cannot "
            "stream replies. Run scriptgap on one of the cluster's nodes, with --ray auto."
        )
    try:
        parts = urlsplit(f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or not port:
        raise InputError(f"--ray takes HOST:PORT, auto or nothing, not {address!r}.")
    try:
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise InputError(f"No Ray cluster answers at {address}: {error}") from error


def _init(address: str, **options: Any) -> None:
    handler = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR, **options)
    finally:
        # Ray takes over the signal, which belongs to the user's program.
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)


@contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
        os.environ.update(before)


def _log_report(report: Mapping[str, Any], ignore_prefix: bool) -> None:
    log.debug("Ray: %s", redact("\n".join(report["lines"])))
