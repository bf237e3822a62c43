"""Anthropic's Messages API, through the `anthropic` SDK."""

import json
from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile
from typing import Any

import httpx2

from scriptgap.errors import import_extra
from scriptgap.models.hosted.batch_api import (
    BatchState,
    Encoded,
    LineResult,
    NotFound,
    id_of,
    records,
)
from scriptgap.models.hosted.bodies import PICTURE, encode_body
from scriptgap.models.hosted.endpoint import Endpoint
from scriptgap.models.hosted.failures import CallFailed, FailureKind, http_failure
from scriptgap.models.hosted.provider import (
    Completion,
    Connection,
    Provider,
    model_named,
    token_count,
    total,
)
from scriptgap.models.hosted.transport import SdkConnection
from scriptgap.models.hosted.tuning import Sent, Tuning
from scriptgap.models.protocol import Message, Request, Setting, Stop

_STOPS: dict[str, Stop] = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "stop",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refused",
}


def _settings(request: Request, tuning: Tuning, endpoint: Endpoint) -> Sent:
    cap = tuning.cap(request)
    optional: dict[str, Setting] = {"temperature": request.temperature}
    if tuning.effort == "none":
        optional["thinking"] = "disabled"
    elif tuning.effort and tuning.refused.isdisjoint({"thinking", "effort"}):
        effort = "low" if tuning.effort == "minimal" else tuning.effort
        optional |= {"thinking": "adaptive", "effort": effort}
    elif tuning.effort:
        # Older models, such as Sonnet 4, know only a budget.
        optional["budget_tokens"] = tuning.budget
    return {"max_tokens": cap, **tuning.allowed(optional)}


def _connect(model: str, endpoint: Endpoint, http: httpx2.Client) -> Connection:
    key = endpoint.key()
    sdk = import_extra("anthropic", "anthropic")
    client = sdk.Anthropic(api_key=key, base_url=endpoint.base, max_retries=0, http_client=http)
    return _Messages(model, sdk, client)


def _body(model: str, request: Request, sent: Sent) -> dict[str, object]:
    turns = [
        {"role": message.role, "content": _blocks(message)}
        for message in request.messages
        if message.role != "system"
    ]
    body: dict[str, Any] = {
        name: sent[name] for name in ("max_tokens", "temperature") if name in sent
    }
    body["messages"] = turns
    if len(turns) > 1:
        # All before the last turn is examples, which other items share.
        body["messages"][-2]["content"][-1]["cache_control"] = {"type": "ephemeral"}
    if system := [message.text for message in request.messages if message.role == "system"]:
        body["system"] = "\n\n".join(system)
    if "thinking" in sent:
        body["thinking"] = {"type": sent["thinking"]}
    if "budget_tokens" in sent:
        body["thinking"] = {"type": "enabled", "budget_tokens": sent["budget_tokens"]}
    if "effort" in sent:
        body["output_config"] = {"effort": sent["effort"]}
    return {"model": model, **body}


def _blocks(message: Message) -> list[dict[str, object]]:
    text: dict[str, object] = {"type": "text", "text": message.text}
    if message.picture is None:
        return [text]
    source = {"type": "base64", "media_type": message.picture.media_type, "data": PICTURE}
    return [{"type": "image", "source": source}, text]


def _read(data: dict[str, Any]) -> Completion:
    blocks, ending = data.get("content") or [], str(data.get("stop_reason") or "")
    if not isinstance(blocks, list):
        raise ValueError("content is not a list")
    if ending and ending not in _STOPS:
        raise CallFailed(FailureKind.TRANSIENT, f"the server broke off its reply: {ending}")
    text, thought = "", False
    for block in blocks:
        match block:
            case {"type": "text", "text": str(part)}:
                text += part
            case {"type": str(kind)} if kind != "text":
                thought |= "thinking" in kind
            case _:
                raise ValueError("a malformed block")
    usage = data.get("usage")
    cached = token_count(usage, "cache_read_input_tokens")
    written = token_count(usage, "cache_creation_input_tokens")
    return Completion(
        text=text,
        stop=_STOPS.get(ending, "stop"),
        ending=ending or None,
        input_tokens=total(token_count(usage, "input_tokens"), cached, written),
        output_tokens=token_count(usage, "output_tokens"),
        cached_tokens=cached,
        cache_write_tokens=written,
        reasoning_tokens=token_count(usage, "output_tokens_details", "thinking_tokens"),
        served_model=model_named(data.get("model")),
        thought=thought,
    )


class _Messages(SdkConnection):
    """A batch has no name of ours, so its mark is the id of the newest batch before it."""

    most_lines = 100_000
    _PATH = "/v1/messages/batches"

    def send(self, request: Request, sent: Sent) -> str:
        # Not `messages.create`, which has no temperature, though older models take one.
        body = _body(self.model, request, sent)
        return self.post("/v1/messages", encode_body(body, request.messages))

    def encode(self, request: Request, sent: Sent) -> Encoded:
        line = {"custom_id": request.key, "params": _body(self.model, request, sent)}
        return encode_body(line, request.messages)

    def prepare(self, lines: Sequence[Encoded]) -> str:
        newest = self.client.messages.batches.list(limit=1).data
        return next((id_of(batch.id) for batch in newest), "")

    def submit(self, mark: str, lines: Sequence[Encoded]) -> str:
        pieces = [piece for line in lines for piece in (b",", *line)]
        content = [b'{"requests":[', *pieces[1:], b"]}"]
        return id_of(json.loads(self.post(self._PATH, content))["id"])

    def find(self, mark: str, keys: Collection[str]) -> str | NotFound:
        """Of the later batches of the same size, only the results tell which is ours."""
        found = NotFound.ABSENT
        listed = self.client.messages.batches.list(limit=100)
        for batch in takewhile(lambda each: each.id != mark, listed):
            if batch.request_counts.processing + _done(batch) != len(keys):
                continue
            if batch.processing_status != "ended":
                found = NotFound.UNDECIDED
            elif all(key in keys for key, _ in self.results(batch.id)):
                return id_of(batch.id)
        return found

    def state(self, id: str) -> BatchState:
        batch = self.client.messages.batches.retrieve(id)
        word = batch.processing_status.replace("_", " ")
        if word != "ended":
            return BatchState(word=word, ending=None, done=_done(batch))
        cancelled = batch.request_counts.canceled
        return BatchState(word=word, ending="dropped" if cancelled else "ran", files=(id,))

    def results(self, file: str) -> Iterator[LineResult]:
        # Not the batch's `results_url`, which would take a gateway's key to another server.
        response = self.client.get(f"{self._PATH}/{file}/results", cast_to=httpx2.Response)
        for line in records(response.content):
            key, result = line["custom_id"], line["result"]
            if result["type"] == "succeeded":
                yield key, json.dumps(result["message"])
            elif result["type"] == "errored":
                error = json.dumps(result["error"])
                yield key, http_failure(400 if "invalid_request_error" in error else 500, {}, error)
            else:
                yield key, CallFailed(FailureKind.TRANSIENT, f"{result['type']} in its batch")

    def discard(self, mark: str) -> None:
        """Nothing is uploaded ahead of the batch."""


def _done(batch: Any) -> int:
    counts = batch.request_counts
    return int(counts.succeeded + counts.errored + counts.canceled + counts.expired)


ANTHROPIC = Provider(
    url="https://api.anthropic.com",
    url_variable="ANTHROPIC_BASE_URL",
    key_variables=("ANTHROPIC_API_KEY",),
    added_path="/v1(/messages)?",
    settings=_settings,
    connect=_connect,
    read=_read,
)
