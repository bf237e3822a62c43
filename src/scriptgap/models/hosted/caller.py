"""Single calls to a hosted model, and what each result means for the rest of the run."""

import json
from dataclasses import dataclass, fields, replace

from scriptgap.models.hosted.endpoint import Endpoint
from scriptgap.models.hosted.failures import CallFailed, FailureKind, embedded_failure
from scriptgap.models.hosted.provider import Completion, Connection, Provider
from scriptgap.models.hosted.tuning import Sent, Tuning, is_superseded
from scriptgap.models.protocol import Reply, Request
from scriptgap.models.secrets import redact_reply


@dataclass(frozen=True, slots=True)
class Caller:
    """Only `call` runs in worker threads. The other methods read and change the tuning."""

    name: str
    provider: Provider
    endpoint: Endpoint
    tuning: Tuning
    connection: Connection

    def settings(self, request: Request) -> Sent:
        return self.provider.settings(request, self.tuning, self.endpoint)

    def call(self, request: Request, sent: Sent) -> Completion | CallFailed:
        try:
            with self.connection.failures():
                return self.read(self.connection.send(request, sent))
        except CallFailed as failure:
            return self.read(failure)

    def read(self, response: str | CallFailed) -> Completion | CallFailed:
        """What a response's body says. Some failures are replies too."""
        if isinstance(response, str):
            try:
                return self._read(response)
            except CallFailed as failure:
                return self.read(failure)
        if response.kind is FailureKind.POLICY:
            return Completion(text="", stop="refused", ending="content_policy")
        if response.kind is FailureKind.CUT_OFF:
            return Completion(text="", stop="length", ending="output_limit", thought=True)
        # A copy without the traceback, which holds the request's pictures and the API key.
        return CallFailed(response.kind, str(response), response.wait)

    def _read(self, body: str) -> Completion:
        try:
            data = json.loads(body)
            if not isinstance(data, dict):
                raise ValueError("not an object")
            if data.get("error"):
                raise embedded_failure(data["error"])
            completion = self.provider.read(data)
            # Small servers leave the ending out, but then only text shows that the model answered.
            if not (completion.ending or completion.text):
                raise ValueError("neither text nor an ending")
            return completion
        except (ValueError, RecursionError):
            raise CallFailed(
                FailureKind.TRANSIENT, f"the response is no reply: {body or 'empty'}"
            ) from None

    def interpret(
        self, request: Request, sent: Sent, result: Completion | CallFailed
    ) -> Reply | CallFailed | None:
        """The reply, the failure, or None if the settings have changed and it must be resent."""
        if isinstance(result, Completion):
            return self._reply(request, sent, result)
        if result.kind is not FailureKind.REJECTED:
            return result
        # Calls in flight are all rejected for the same setting, so only the first changes it.
        if sent == self.settings(request):
            self.tuning.adapt(request, sent, str(result))
        return result if sent == self.settings(request) else None

    def _reply(self, request: Request, sent: Sent, completion: Completion) -> Reply | None:
        self.tuning.thinks |= completion.shows_thinking
        if is_superseded(sent, self.settings(request), cut_off=completion.stop == "length"):
            return None
        if completion.stop != "refused":
            self.tuning.note_accepted(request, sent)
        return self.as_reply(request.key, sent, completion)

    def as_reply(self, key: str, sent: Sent, completion: Completion) -> Reply:
        said = {each.name: getattr(completion, each.name) for each in fields(Reply)}
        for name in ("text", "served_model", "ending"):
            said[name] = said[name] and _redacted(said[name])
        return replace(Reply(**said), key=key, sent=sent)

    def reason_to_stop(self, kind: FailureKind) -> str | None:
        where = self.endpoint.public
        match kind:
            case FailureKind.KEY if variable := self.endpoint.key_variable():
                return f"{where} refused access with the key in {variable}."
            case FailureKind.KEY:
                return f"{where} refused access: put its key in {self.endpoint.key_variables[0]}."
            case FailureKind.ADDRESS:
                url = ", and --base-url, which for openai/ usually ends in /v1"
                check = f"Check its name{url * self.endpoint.custom}."
                return f"The model {self.name} was not found at {where}. {check}"
            case FailureKind.QUOTA:
                return f"The quota or credit at {where} is spent."
        return None


def _redacted(text: str) -> str:
    """JSON can carry half a surrogate pair, as when the cap falls inside one; UTF-8 cannot."""
    return redact_reply(text.encode(errors="replace").decode())
