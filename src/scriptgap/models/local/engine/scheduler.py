"""The engine's loop: admit requests while there is room, run one pass, hand back what is done."""

from collections import deque
from collections.abc import Generator, Iterator
from itertools import islice

import torch

from scriptgap.errors import log
from scriptgap.models.local import decoding
from scriptgap.models.local.engine import attention
from scriptgap.models.local.engine.active import ActiveRequest, Scoring, Writing
from scriptgap.models.local.engine.attention import Span
from scriptgap.models.local.engine.families import Family
from scriptgap.models.local.engine.forward import run_pass
from scriptgap.models.local.engine.pictures import PictureCache
from scriptgap.models.local.engine.prefixes import PrefixCache
from scriptgap.models.local.engine.prompts import PromptBuilder
from scriptgap.models.local.hardware import inference, is_out_of_memory, release_memory, spare_bytes
from scriptgap.models.local.loading import Loaded
from scriptgap.models.protocol import Failure, Reply, Request

MOST_CACHED_TOKENS = 2**17
_LOOKAHEAD = 32
# A pass takes no further prompt once it has this many new tokens for each place in the batch.
_TOKENS_PER_PLACE = 32


class Engine:
    def __init__(self, loaded: Loaded, family: Family, batch_size: int) -> None:
        attention.install(loaded.model)
        self._loaded = loaded
        self._full_batch = batch_size
        self._full_pool = _affordable_tokens(loaded)
        self._halvings = 0
        self._pictures = PictureCache(loaded, family)
        self._prompts = PromptBuilder(loaded, family)
        self._prefixes = PrefixCache(self._full_pool)
        self._waiting: deque[Request] = deque()
        self._active: list[ActiveRequest] = []
        self._finished: deque[Reply | Failure] = deque()
        self._item: str | None = None
        self._stream: Generator[Reply | Failure] | None = None

    def answer(self, requests: Iterator[Request]) -> Iterator[Reply | Failure]:
        """One stream at a time. In a notebook, an interrupted one may never have been closed."""
        if self._stream:
            self._stream.close()
        self._stream = self._run(requests)
        return self._stream

    def _run(self, requests: Iterator[Request]) -> Generator[Reply | Failure]:
        try:
            while True:
                room = self._full_batch + _LOOKAHEAD - len(self._waiting) - len(self._active)
                self._waiting += islice(requests, room)
                if not self._waiting and not self._active:
                    return
                self._step()
                while self._finished:
                    yield self._finished.popleft()
        finally:
            self._pictures.forget_prepared()
            self._waiting.clear()
            self._finished.clear()
            if self._active:
                self._start_afresh()

    @property
    def _batch_size(self) -> int:
        return self._full_batch >> self._halvings

    @inference()
    def _step(self) -> None:
        try:
            spans = self._admit()
            if self._active:
                self._advance(spans)
        except Exception as error:
            if not is_out_of_memory(error):
                raise
            self._shrink(error)
        else:
            return
        # Only outside the handler has the traceback let go of the pass's tensors.
        release_memory(self._loaded.model.device)

    def _admit(self) -> list[Span]:
        """Start waiting requests, and return the parts of their prompts that must be read."""
        spans: list[Span] = []
        while (
            self._waiting
            and len(self._active) < self._batch_size
            and sum(len(span.tokens) for span in spans) < self._batch_size * _TOKENS_PER_PLACE
        ):
            all(map(self._pictures.prepare, self._waiting))
            request = self._waiting[0]
            if request.item != self._item:
                self._item = request.item
                self._prefixes.drop_last_turns()
            try:
                active = self._activate(request)
            except Exception as error:  # One request's fault must not end the run.
                if is_out_of_memory(error):
                    raise
                self._finished.append(decoding.failure(self._waiting.popleft(), error))
                break
            lease = self._prefixes.lease(active.prompt.segments, active.own_slots)
            if lease:
                self._active.append(active)
                self._waiting.popleft()
                spans += active.begin(lease)
            elif self._active:
                break
            else:
                # The pool is a budget, not a reason to refuse: only real memory is that.
                self._start_afresh(active.prompt.shared_length + active.own_slots)
        return spans

    def _activate(self, request: Request) -> ActiveRequest:
        prompt = self._prompts.build(request, self._pictures.encode(request))
        kind = Scoring if request.answer_by == "likelihood" else Writing
        return kind(self._loaded, request, prompt)

    def _advance(self, prompt_spans: list[Span]) -> None:
        by_request = [active.spans() for active in self._active]
        spans = prompt_spans + [span for own in by_request for span in own]
        logits = run_pass(self._loaded.model, spans, self._prefixes)
        parts = torch.split(logits, [sum(span.outputs for span in own) for own in by_request])
        for active, rows in zip(list(self._active), parts, strict=True):
            if result := active.advance(rows):
                self._finished.append(result)
                self._active.remove(active)
                self._prefixes.release(active.lease)

    def _shrink(self, error: Exception) -> None:
        """Out of memory: begin the unfinished requests again with half the batch and pool."""
        self._waiting.extendleft(active.request for active in reversed(self._active))
        if self._batch_size > 1:
            self._halvings += 1
            log.warning("Out of memory: going on with batches of %d.", self._batch_size)
        else:
            # The fault lay with this request, so the others need not go slowly.
            self._finished.append(decoding.failure(self._waiting.popleft(), error))
            self._halvings = 0
        self._start_afresh()

    def _start_afresh(self, least_tokens: int = 0) -> None:
        """A pass that was cut short leaves prefixes half written, so none is kept."""
        self._active.clear()
        self._prefixes = PrefixCache(max(least_tokens, self._full_pool >> self._halvings))


def _affordable_tokens(loaded: Loaded) -> int:
    """The size of the pool: on each device, its layers' share must fit in the spare memory."""
    model, text = loaded.model, loaded.model.config.get_text_config()
    head = getattr(text, "head_dim", None) or text.hidden_size // text.num_attention_heads
    width = text.num_key_value_heads * head
    per_token: dict[torch.device, int] = {}
    for layer in model.get_decoder().layers:
        # A quantised projection may have no `weight`. An offloaded layer's is on no device.
        weight = layer.input_layernorm.weight
        device = model.device if weight.is_meta else weight.device
        per_token[device] = per_token.get(device, 0) + 2 * width * model.dtype.itemsize
    return min(MOST_CACHED_TOKENS, *(spare_bytes(d) // size for d, size in per_token.items()))
