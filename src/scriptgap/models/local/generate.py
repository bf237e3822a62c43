"""Answering through the library's own `generate`: one request at a time, or in batches.

One at a time is `--plain`, the reference for the engine. Batches serve the models that the
engine cannot.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby, islice
from typing import Any

import torch

from scriptgap.errors import log
from scriptgap.models.local import decoding
from scriptgap.models.local.hardware import inference, is_out_of_memory, release_memory
from scriptgap.models.local.loading import Loaded
from scriptgap.models.protocol import Failure, Reply, Request

# Requests are sorted within this many batches, so that a batch holds little padding.
_BATCHES_SORTED = 4


@dataclass(slots=True)
class _Sequence:
    """One line of a batch: a reply to write, or an option's tokens to score."""

    request: Request
    forced: Sequence[int] | None = None
    prompt_length: int = 0
    room: int = 0
    tokens: list[int] = field(default_factory=list)
    score: float = 0.0
    done: bool = False
    error: Exception | None = None


class Generator:
    def __init__(self, loaded: Loaded, batch_size: int) -> None:
        self._loaded = loaded
        self._batch_size = batch_size

    def answer(self, requests: Iterator[Request]) -> Iterator[Reply | Failure]:
        while window := list(islice(requests, self._window_size())):
            window.sort(key=lambda r: (_kind(r), sum(len(m.text.encode()) for m in r.messages)))
            for _, alike in groupby(window, _kind):
                while batch := list(islice(alike, self._batch_size)):
                    if batch[0].answer_by == "likelihood":
                        yield from map(self._score, batch)
                    else:
                        yield from self._write(batch)

    def _window_size(self) -> int:
        return 1 if self._batch_size == 1 else self._batch_size * _BATCHES_SORTED

    def _write(self, requests: Sequence[Request]) -> Iterator[Reply | Failure]:
        for row in self._complete([_Sequence(request) for request in requests]):
            if row.error:
                yield decoding.failure(row.request, row.error)
            else:
                yield decoding.text_reply(self._loaded, row.request, row.tokens, row.prompt_length)

    def _score(self, request: Request) -> Reply | Failure:
        """Make `generate` say each option: only it knows how every architecture goes on."""
        options = map(self._loaded.chat.reply_tokens, request.options)
        rows = list(self._complete([_Sequence(request, tokens) for tokens in options]))
        if error := next((row.error for row in rows if row.error), None):
            return decoding.failure(request, error)
        scores = [row.score for row in rows]
        return decoding.likelihood_reply(self._loaded, request, scores, rows[0].prompt_length)

    def _complete(self, rows: list[_Sequence]) -> Iterable[_Sequence]:
        """Run the rows, splitting a batch that fails until the row at fault is alone."""
        if len(rows) <= self._batch_size:
            try:
                self._generate(rows)
            except Exception as error:  # One request's fault must not end the run.
                if len(rows) == 1:
                    rows[0].error = error.with_traceback(None)
                    return rows
                if is_out_of_memory(error):
                    self._batch_size = len(rows) // 2
                    log.warning("Out of memory: going on with batches of %d.", self._batch_size)
            else:
                return rows
            release_memory(self._loaded.model.device)
        fresh = [_Sequence(row.request, row.forced) for row in rows]
        halves = fresh[: len(rows) // 2], fresh[len(rows) // 2 :]
        return chain.from_iterable(map(self._complete, halves))

    @inference()
    def _generate(self, rows: Sequence[_Sequence]) -> None:
        loaded = self._loaded
        inputs = self._inputs([row.request for row in rows])
        for row, length in zip(rows, inputs["attention_mask"].sum(-1).tolist(), strict=True):
            row.prompt_length = length
            row.room = decoding.reply_room(loaded, row.request, length)

        def steer(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            for row, row_logits in zip(rows, logits, strict=True):
                if not row.done and (token := _next_token(row, row_logits)) is not None:
                    row_logits[token] = torch.inf
            return logits

        def record(tokens: torch.Tensor, _: torch.Tensor, **__: object) -> torch.Tensor:
            for row, token in zip(rows, tokens[:, -1].tolist(), strict=True):
                if not row.done:
                    row.tokens.append(token)
                    if row.forced:
                        row.done = len(row.tokens) == len(row.forced)
                    else:
                        row.done = len(row.tokens) == row.room or loaded.chat.has_ended(row.tokens)
            return torch.tensor([row.done for row in rows], device=tokens.device)

        loaded.model.generate(
            **inputs.to(loaded.model.device, dtype=loaded.model.dtype),
            max_new_tokens=max(row.room for row in rows),
            logits_processor=[steer],
            stopping_criteria=[record],
        )

    def _inputs(self, requests: Sequence[Request]) -> Any:
        loaded = self._loaded
        prompts = [loaded.chat.prompt(request.messages) for request in requests]
        pictures = [[m.picture.image() for m in r.messages if m.picture] for r in requests]
        return loaded.processor(
            text=prompts,
            **({"images": pictures, **loaded.picture_settings} if any(pictures) else {}),
            add_special_tokens=loaded.chat.needs_special_tokens(prompts[0]),
            padding=True,
            padding_side="left",
            truncation=False,
            return_tensors="pt",
        )


def _kind(request: Request) -> tuple[str, int, int]:
    """What a batch has in common. Some processors cannot mix prompts with and without pictures."""
    pictures = sum(message.picture is not None for message in request.messages)
    return request.answer_by, pictures, request.max_tokens


def _next_token(row: _Sequence, logits: torch.Tensor) -> int | None:
    """The token that `generate` must take, or None to leave it its own greedy choice."""
    if not logits.max().isfinite():
        raise decoding.Overflow
    step = len(row.tokens)
    if row.forced:
        row.score += decoding.log_likelihood(logits[None], [row.forced[step]])
        return row.forced[step]
    return decoding.sample(logits, row.request, step) if row.request.temperature else None
