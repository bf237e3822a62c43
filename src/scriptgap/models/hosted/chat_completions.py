"""OpenAI, xAI and every server that speaks chat completions."""

import json
import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from types import ModuleType
from typing import Any

import httpx2

from scriptgap.models.hosted.batch_api import (
    BatchState,
    Encoded,
    Ending,
    LineResult,
    NotFound,
    id_of,
    joined_lines,
    records,
)
from scriptgap.models.hosted.bodies import PICTURE, encode_body
from scriptgap.models.hosted.endpoint import Endpoint
from scriptgap.models.hosted.failures import CallFailed, FailureKind, embedded_failure, http_failure
from scriptgap.models.hosted.provider import (
    Completion,
    Provider,
    model_named,
    token_count,
    total,
)
from scriptgap.models.hosted.transport import SdkConnection, length_of
from scriptgap.models.hosted.tuning import NO_PENALTY, Sent, Tuning
from scriptgap.models.protocol import REASONING_ONLY, Message, Request, Stop
from scriptgap.version import __version__

# Servers have many words for a natural end ("eos", "end_turn"), so any other word is one.
_STOPS: dict[str, Stop] = {
    "length": "length",
    "max_tokens": "length",
    "model_length": "length",
    "content_filter": "refused",
    "refusal": "refused",
}
_ACCOUNT_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
_BROKEN_OFF = ("error", "abort", "cancel", "time", "insufficient_system_resource")


def _is_openai(endpoint: Endpoint) -> bool:
    return not endpoint.custom and "api.openai.com" in endpoint.public


def _settings(request: Request, tuning: Tuning, endpoint: Endpoint) -> Sent:
    # OpenAI's reasoning models refuse the old name of the cap; Ollama silently ignores the new.
    usual, other = "max_tokens", "max_completion_tokens"
    if _is_openai(endpoint):
        usual, other = other, usual
    optional = {
        "temperature": request.temperature,
        "seed": request.seed % 2**31,
        "reasoning_effort": tuning.effort,
        **(NO_PENALTY if endpoint.custom else {}),
    }
    cap_name = other if usual in tuning.refused else usual
    return {cap_name: tuning.cap(request), **tuning.allowed(optional)}


def _headers(endpoint: Endpoint) -> httpx2.Headers:
    """What OpenAI's SDK would send, given the same environment."""
    headers = httpx2.Headers({"Accept": "application/json", "Content-Type": "application/json"})
    headers["User-Agent"] = f"scriptgap/{__version__}"
    headers["Authorization"] = f"Bearer {endpoint.key()}"
    for name, variable in _ACCOUNT_HEADERS.items():
        if _is_openai(endpoint) and variable in os.environ:
            headers[name] = os.environ[variable]
    own = [line.partition(":") for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")]
    headers.update({name.strip(): value.strip() for name, colon, value in own if colon})
    return headers


def _body(model: str, request: Request, sent: Sent) -> dict[str, object]:
    return {"model": model, "messages": [_turn(m) for m in request.messages], **sent}


def _turn(message: Message) -> dict[str, object]:
    if message.picture is None:
        return {"role": message.role, "content": message.text}
    url = f"data:{message.picture.media_type};base64,{PICTURE}"
    parts = [
        {"type": "image_url", "image_url": {"url": url}},
        {"type": "text", "text": message.text},
    ]
    return {"role": message.role, "content": parts}


def _read(data: dict[str, Any]) -> Completion:
    match data:
        case {"choices": [{"error": error}, *_]} if error:
            raise embedded_failure(error)
        case {"choices": [{"message": dict(message)} as choice, *_]}:
            ending = str(choice.get("finish_reason") or "")
        case {"choices": [{"finish_reason": "content_filter" as ending}, *_]}:
            message = {}
        case _:
            raise ValueError("no choice")
    text = _text(message.get("content"))
    stop = _STOPS.get(ending.lower(), "stop")
    if refusal := message.get("refusal"):
        text, stop, ending = str(refusal), "refused", "refusal"
    if ending.lower().startswith(_BROKEN_OFF):
        raise CallFailed(FailureKind.TRANSIENT, f"the server broke off its reply: {ending}")
    reasoned = bool(message.get("reasoning") or message.get("reasoning_content"))
    if reasoned and stop == "stop" and ending and not text.strip():
        ending = REASONING_ONLY

    usage = data.get("usage")
    prompt, output = token_count(usage, "prompt_tokens"), token_count(usage, "completion_tokens")
    reasoning = token_count(usage, "completion_tokens_details", "reasoning_tokens")
    # xAI counts reasoning beside the completion, OpenAI within it; the total tells which.
    if reasoning and total(prompt, output, reasoning) == token_count(usage, "total_tokens"):
        output = total(output, reasoning)
    return Completion(
        text=text,
        stop=stop,
        ending=ending or None,
        input_tokens=prompt,
        output_tokens=output,
        cached_tokens=token_count(usage, "prompt_tokens_details", "cached_tokens"),
        cache_write_tokens=token_count(usage, "prompt_tokens_details", "cache_write_tokens"),
        reasoning_tokens=reasoning,
        served_model=model_named(data.get("model")),
        thought=reasoned or _has_thinking_chunk(message.get("content")),
    )


def _has_thinking_chunk(content: object) -> bool:
    """Mistral sends its thinking as a chunk of the content."""
    chunks = content if isinstance(content, list) else [content]
    return any(isinstance(chunk, dict) and chunk.get("type") == "thinking" for chunk in chunks)


def _text(content: object) -> str:
    match content:
        case None:
            return ""
        case str():
            return content
        case list():
            return "".join(map(_text, content))
        case {"type": "text", "text": str(text)}:
            return text
        case {"type": str(kind)} if kind != "text":
            return ""
    raise ValueError("content is not text")


class _ChatCompletions(SdkConnection):
    """A batch is made from an uploaded file, whose id marks it.

    Only batches use the SDK. A live call is one POST, not worth its half second of loading.
    """

    most_lines = 50_000
    _PATH = "/v1/chat/completions"

    def __init__(self, model: str, endpoint: Endpoint, http: httpx2.Client) -> None:
        self.model, self._endpoint, self._http = model, endpoint, http
        self._headers = _headers(endpoint)

    @cached_property
    def client(self) -> Any:
        key, base = self._endpoint.key(), self._endpoint.base
        client = self.sdk.OpenAI(api_key=key, base_url=base, max_retries=0, http_client=self._http)
        if not _is_openai(self._endpoint):
            client.organization = client.project = None
        return client

    @property
    def sdk(self) -> ModuleType:  # type: ignore[override]
        return import_module("openai")

    def send(self, request: Request, sent: Sent) -> str:
        content = encode_body(_body(self.model, request, sent), request.messages)
        url, headers = f"{self._endpoint.base}/chat/completions", self._headers.copy()
        headers.update(length_of(content))
        response = self._http.post(url, content=content, headers=headers)
        if not response.is_success:
            raise http_failure(response.status_code, response.headers, response.text)
        return response.text

    def encode(self, request: Request, sent: Sent) -> Encoded:
        line = {"custom_id": request.key, "method": "POST", "url": self._PATH}
        return encode_body({**line, "body": _body(self.model, request, sent)}, request.messages)

    def prepare(self, lines: Sequence[Encoded]) -> str:
        file = ("scriptgap.jsonl", joined_lines(lines))
        return id_of(self.client.files.create(file=file, purpose="batch").id)

    def submit(self, mark: str, lines: Sequence[Encoded]) -> str:
        batch = self.client.batches.create(
            input_file_id=mark, endpoint=self._PATH, completion_window="24h"
        )
        return id_of(batch.id)

    def find(self, mark: str, keys: Collection[str]) -> str | NotFound:
        listed = self.client.batches.list(limit=100)
        return next((each.id for each in listed if each.input_file_id == mark), NotFound.ABSENT)

    def state(self, id: str) -> BatchState:
        batch = self.client.batches.retrieve(id)
        errors, counts = (batch.errors and batch.errors.data) or [], batch.request_counts
        full = any(error.code == "token_limit_exceeded" for error in errors)
        endings: dict[str, Ending] = {
            "completed": "ran",
            "expired": "ran",
            "cancelled": "dropped",
            "failed": "too_large" if full else "dropped",
        }
        # To take its lines for lost would pay for them twice.
        if batch.status in endings and counts and counts.completed and not batch.output_file_id:
            raise ValueError("the batch names no file of results")
        return BatchState(
            word=batch.status.replace("_", " "),
            ending=endings.get(batch.status),
            done=counts.completed + counts.failed if counts else 0,
            cause=str(errors[0].message) if errors else "",
            files=tuple(filter(None, (batch.error_file_id, batch.output_file_id))),
        )

    def results(self, file: str) -> Iterator[LineResult]:
        content = self.client.files.content(file).content
        for line in records(content):
            if not (response := line.get("response")):
                yield line["custom_id"], embedded_failure(line["error"])
                continue
            status, body = response["status_code"], json.dumps(response["body"])
            yield line["custom_id"], body if status == 200 else http_failure(status, {}, body)

    def discard(self, mark: str) -> None:
        self.client.files.delete(mark)


OPENAI = Provider(
    url="https://api.openai.com/v1",
    url_variable="OPENAI_BASE_URL",
    key_variables=("OPENAI_API_KEY",),
    added_path="/chat/completions",
    settings=_settings,
    connect=_ChatCompletions,
    read=_read,
)
XAI = replace(
    OPENAI,
    url="https://api.x.ai/v1",
    url_variable="XAI_BASE_URL",
    key_variables=("XAI_API_KEY",),
    can_batch=False,
)
