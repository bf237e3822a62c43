"""The HTTP client that every SDK is given, so that all of them behave alike on the wire."""

import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import httpx2

from scriptgap.files import limits
from scriptgap.models.hosted.endpoint import Endpoint
from scriptgap.models.hosted.failures import (
    CallFailed,
    FailureKind,
    connection_failure,
    http_failure,
)
from scriptgap.models.hosted.provider import Connection

CONNECT_SECONDS = 10.0


def open_client(endpoint: Endpoint, timeout: float, *, for_batches: bool = False) -> httpx2.Client:
    """A client that follows no redirect, since the key and the pictures would follow it too.

    One `for_batches` takes large files, and follows a download's redirect within the same server.
    """
    most_bytes = limits.BATCH_RESULT_BYTES if for_batches else limits.RESPONSE_BYTES
    timeouts = httpx2.Timeout(timeout, connect=min(timeout, CONNECT_SECONDS))
    # A connection serves many calls, each in the thread that made it.
    call = threading.local()

    def trace(event: str, details: dict[str, Any]) -> None:
        if event.endswith((".connect_tcp.complete", ".start_tls.complete")):
            _hold_to_deadline(details["return_value"], call)

    def before(request: httpx2.Request) -> None:
        if for_batches and _origin(request.url) != _origin(httpx2.URL(endpoint.base)):
            raise CallFailed(FailureKind.REJECTED, "a redirect to another server is not followed")
        request.extensions["timeout"] = timeouts.as_dict()
        request.extensions["trace"] = trace
        call.deadline = time.monotonic() + timeout
        if endpoint.query:
            query = b"&".join(filter(None, (endpoint.query.encode(), request.url.query)))
            request.url = request.url.copy_with(query=query)
        if endpoint.basic_auth:
            request.headers["Authorization"] = f"Basic {endpoint.basic_auth}"

    def after(response: httpx2.Response) -> None:
        assert isinstance(response.stream, httpx2.SyncByteStream)
        response.stream = _LimitedStream(response.stream, most_bytes)
        # Once more, since it may have come compressed.
        _check_size(len(response.read()), most_bytes)
        # JSON is UTF-8, whatever charset its header names.
        response.encoding = "utf-8-sig"

    plain = endpoint.base.startswith("http:")
    return httpx2.Client(
        # Loading the trusted certificates is slow, and plain HTTP needs none. This trusts nobody.
        verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if plain else True,
        timeout=timeouts,
        follow_redirects=for_batches,
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
        event_hooks={"request": [before], "response": [after]},
        # A cluster's HTTP_PROXY cannot reach a server on this machine.
        trust_env=not (endpoint.on_this_machine and plain),
    )


@dataclass
class SdkConnection(Connection):
    """Through OpenAI's or Anthropic's SDK, whose clients are built alike."""

    model: str
    sdk: ModuleType
    client: Any

    @contextmanager
    def failures(self) -> Iterator[None]:
        try:
            yield
        except CallFailed:
            # Ours already, and the clauses below would load the SDK just to be compared.
            raise
        except httpx2.RequestError as error:
            raise connection_failure(error) from None
        except self.sdk.APIStatusError as error:
            response = error.response
            raise http_failure(response.status_code, response.headers, response.text) from None
        except self.sdk.APIConnectionError as error:
            raise connection_failure(error.__cause__ or error) from None

    def post(self, path: str, content: list[bytes]) -> str:
        options = {"headers": length_of(content)}
        response = self.client.post(path, content=content, cast_to=httpx2.Response, options=options)
        return str(response.text)


def length_of(content: list[bytes]) -> dict[str, str]:
    """Without this header the pieces would go chunked, which not every server reads."""
    return {"Content-Length": str(sum(map(len, content)))}


def _hold_to_deadline(connection: Any, call: threading.local) -> None:
    """The client's own timeout restarts with every byte, and with every `102 Processing`."""

    def bounded(step: Callable[..., Any]) -> Callable[..., Any]:
        def in_time(data: object, timeout: float | None = None) -> Any:
            if (left := call.deadline - time.monotonic()) <= 0:
                raise httpx2.ReadTimeout("The response did not end in time.")
            return step(data, left)

        return in_time

    connection.read, connection.write = bounded(connection.read), bounded(connection.write)


def _origin(url: httpx2.URL) -> tuple[str, bytes]:
    return url.scheme, url.netloc


def _check_size(size: int, most: int) -> None:
    if size > most:
        cause = f"the response is past the limit of {most:,} bytes"
        raise CallFailed(FailureKind.REJECTED, cause)


class _LimitedStream(httpx2.SyncByteStream):
    """A response that is dropped as soon as it is too large."""

    def __init__(self, stream: httpx2.SyncByteStream, most: int) -> None:
        self._stream = stream
        self._most = most

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for chunk in self._stream:
            size += len(chunk)
            _check_size(size, self._most)
            yield chunk

    def close(self) -> None:
        self._stream.close()
        # A response and its stream refer to each other. Parting them frees the request's
        # megabytes now, not at the next full garbage collection.
        self._stream = httpx2.ByteStream(b"")
