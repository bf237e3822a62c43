"""The Gemini API, through the `google-genai` SDK."""

import io
import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import httpx2
from pydantic.alias_generators import to_camel

from scriptgap.errors import import_extra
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
from scriptgap.models.hosted.failures import (
    CallFailed,
    FailureKind,
    connection_failure,
    http_failure,
)
from scriptgap.models.hosted.provider import (
    Completion,
    Connection,
    Provider,
    model_named,
    token_count,
    total,
)
from scriptgap.models.hosted.tuning import Sent, Tuning
from scriptgap.models.protocol import Message, Request, Setting, Stop

_WITHHELD = re.compile(
    r"SAFETY|RECITATION|LANGUAGE|BLOCKLIST|PROHIBITED_CONTENT|SPII|ESCALATION|MODEL_ARMOR|OTHER"
)
_STOPS: dict[str, Stop] = {"STOP": "stop", "MAX_TOKENS": "length", "CONTINUATION": "length"}
_THINKING = ("thinking_level", "thinking_budget")
_BATCH_ENDINGS: dict[str, Ending] = {
    "succeeded": "ran",
    "partially succeeded": "ran",
    "expired": "ran",
    "failed": "dropped",
    "cancelled": "dropped",
}


def _settings(request: Request, tuning: Tuning, endpoint: Endpoint) -> Sent:
    optional: dict[str, Setting] = {
        "temperature": request.temperature,
        "seed": request.seed % 2**31,
    }
    if tuning.budget and "thinking_level" not in tuning.refused:
        optional["thinking_level"] = "high" if tuning.effort in ("xhigh", "max") else tuning.effort
    elif tuning.effort:
        # Gemini 2.5 knows only a budget, and a budget of zero is the one way to say "none".
        optional["thinking_budget"] = tuning.budget
    return {"max_output_tokens": tuning.cap(request), **tuning.allowed(optional)}


def _config(request: Request, sent: Sent) -> dict[str, object]:
    config: dict[str, object] = {k: v for k, v in sent.items() if k not in _THINKING}
    if thinking := {name: sent[name] for name in _THINKING if name in sent}:
        config["thinking_config"] = thinking
    if system := _system(request):
        config["system_instruction"] = system
    # The SDK's own reading would turn an error body with status 200 into an empty reply.
    config["should_return_http_response"] = True
    config["automatic_function_calling"] = {"disable": True}
    return config


def _system(request: Request) -> str:
    return "\n\n".join(message.text for message in request.messages if message.role == "system")


def _turn(message: Message, *, for_file: bool = False) -> dict[str, object]:
    parts: list[dict[str, object]] = [{"text": message.text}]
    if picture := message.picture:
        data = PICTURE if for_file else picture.data
        parts.insert(0, {"inlineData": {"mimeType": picture.media_type, "data": data}})
    return {"role": "model" if message.role == "assistant" else "user", "parts": parts}


def _read(data: dict[str, Any]) -> Completion:
    stop: Stop
    match data:
        case {"promptFeedback": {"blockReason": str(ending)}}:
            text, stop = "", "refused"
        case {"candidates": [dict(candidate), *_]}:
            ending = str(candidate.get("finishReason") or "")
            text, stop = _text(candidate.get("content") or {}), _stop(ending or "STOP")
        case _:
            raise ValueError("no candidate")
    usage = data.get("usageMetadata")
    prompt = token_count(usage, "promptTokenCount")
    thoughts = token_count(usage, "thoughtsTokenCount")
    answer = token_count(usage, "candidatesTokenCount")
    return Completion(
        text=text,
        stop=stop,
        ending=ending or None,
        input_tokens=prompt,
        output_tokens=None if prompt is None else total(0, answer, thoughts),
        cached_tokens=token_count(usage, "cachedContentTokenCount"),
        reasoning_tokens=thoughts,
        served_model=model_named(data.get("modelVersion")),
    )


def _stop(ending: str) -> Stop:
    if ending in _STOPS:
        return _STOPS[ending]
    if _WITHHELD.search(ending):
        return "refused"
    if ending == "PUP_LIMITED_DISABLED":
        raise CallFailed(FailureKind.KEY, f"The account is limited or disabled: {ending}")
    raise CallFailed(FailureKind.TRANSIENT, f"the server broke off its reply: {ending}")


def _text(content: object) -> str:
    parts = (content.get("parts") or []) if isinstance(content, dict) else None
    if not isinstance(parts, list) or not all(isinstance(part, dict) for part in parts):
        raise ValueError("malformed parts")
    return "".join(str(part.get("text") or "") for part in parts if not part.get("thought"))


class _Gemini(Connection):
    """A batch is made from an uploaded file, and is marked by that file's name."""

    most_lines = 50_000

    def __init__(self, model: str, endpoint: Endpoint, http: httpx2.Client) -> None:
        self._model = model
        key = endpoint.key()
        sdk = import_extra("google.genai", "google")
        base, _, last = endpoint.base.rpartition("/")
        if re.fullmatch(r"v\d(alpha|beta)?", last):
            address = {"base_url": base, "api_version": last}
        else:
            address = {"base_url": endpoint.base}
        options = {**address, "httpx_client": http, "retry_options": {"attempts": 1}}
        self._client = sdk.Client(vertexai=False, api_key=key, http_options=options)

    @contextmanager
    def failures(self) -> Iterator[None]:
        errors = import_extra("google.genai.errors", "google")
        try:
            yield
        except errors.APIError as error:
            response = error.response
            raise http_failure(response.status_code, response.headers, response.text) from None
        except (httpx2.RequestError, UnicodeDecodeError) as error:
            raise connection_failure(error) from None

    def send(self, request: Request, sent: Sent) -> str:
        contents = [_turn(message) for message in request.messages if message.role != "system"]
        result = self._client.models.generate_content(
            model=self._model, contents=contents, config=_config(request, sent)
        )
        return str(result.sdk_http_response.body)

    def encode(self, request: Request, sent: Sent) -> Encoded:
        """A file holds the API's own JSON, which the SDK writes only for a live call."""
        config: dict[str, Any] = {to_camel(k): v for k, v in sent.items() if k not in _THINKING}
        if "thinking_level" in sent:
            config["thinkingConfig"] = {"thinkingLevel": str(sent["thinking_level"]).upper()}
        if "thinking_budget" in sent:
            config["thinkingConfig"] = {"thinkingBudget": sent["thinking_budget"]}
        turns = [_turn(each, for_file=True) for each in request.messages if each.role != "system"]
        body: dict[str, object] = {"contents": turns, "generationConfig": config}
        if system := _system(request):
            body["systemInstruction"] = {"parts": [{"text": system}]}
        return encode_body({"key": request.key, "request": body}, request.messages)

    def prepare(self, lines: Sequence[Encoded]) -> str:
        config = {"mime_type": "jsonl", "display_name": "scriptgap"}
        file = self._client.files.upload(file=io.BytesIO(joined_lines(lines)), config=config)
        return id_of(file.name)

    def submit(self, mark: str, lines: Sequence[Encoded]) -> str:
        config = {"display_name": f"scriptgap {mark}"}
        batch = self._client.batches.create(model=self._model, src=mark, config=config)
        return id_of(batch.name)

    def find(self, mark: str, keys: Collection[str]) -> str | NotFound:
        listed = self._client.batches.list(config={"page_size": 100})
        ours = (each.name for each in listed if each.display_name == f"scriptgap {mark}")
        return next(ours, NotFound.ABSENT)

    def state(self, id: str) -> BatchState:
        batch = self._client.batches.get(name=id)
        word = batch.state.value.partition("_STATE_")[2].lower().replace("_", " ")
        file = batch.dest and batch.dest.file_name
        if word.endswith("succeeded") and not file:
            raise ValueError("the batch names no file of results")
        return BatchState(word=word, ending=_BATCH_ENDINGS.get(word), files=(file,) if file else ())

    def results(self, file: str) -> Iterator[LineResult]:
        content = self._client.files.download(file=file)
        for line in records(content):
            if response := line.get("response"):
                yield line["key"], json.dumps(response)
                continue
            error = line.get("error") or line.get("status") or {}
            # The code is gRPC's, in which 3 is an invalid argument, or else HTTP's.
            status = 400 if error.get("code") in (3, 400) else 500
            yield line["key"], http_failure(status, {}, json.dumps(error))

    def discard(self, mark: str) -> None:
        self._client.files.delete(name=mark)


GOOGLE = Provider(
    url="https://generativelanguage.googleapis.com",
    url_variable="GOOGLE_GEMINI_BASE_URL",
    key_variables=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    added_path="/models",
    settings=_settings,
    connect=_Gemini,
    read=_read,
)
