"""Attention for a pass in which many sequences lie end to end, with no padding between them.

All other layers treat each token by itself, so the model's own code runs them. A layer stores
the whole pass's keys before any token attends, so a span may build on another of the same pass.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from scriptgap.models.local.engine.prefixes import PrefixCache
from scriptgap.models.local.engine.prompts import Ints

# Long spans attend in pieces, each to the keys that it can see: about half of them.
_PIECE = 192
# Shorter pieces are padded and attend together, if their contexts are about as long.
_SHORT = 32
_CONTEXT_STEP = 128


@dataclass(frozen=True, slots=True)
class Span:
    """Consecutive tokens of one sequence, from its index `start`, to be read in a pass."""

    start: int
    tokens: Sequence[int]
    positions: Ints
    reach: Ints
    # The sequence's slots, from its first token on.
    slots: Ints
    features: Sequence[torch.Tensor] = ()
    # How many of the last tokens need logits.
    outputs: int = 0


@dataclass(frozen=True, slots=True)
class _Queries:
    """For each query: its row in the pass, its index in its sequence, and its reach."""

    rows: Ints
    indices: Ints
    reach: Ints
    context: Ints


@dataclass(frozen=True, slots=True)
class _PaddedQueries:
    rows: torch.Tensor
    context: torch.Tensor
    mask: torch.Tensor


class Packing:
    """Which tokens of a pass attend to which slots."""

    def __init__(self, spans: Sequence[Span], cache: PrefixCache) -> None:
        self._cache = cache
        self._written = np.concatenate([s.slots[s.start :][: len(s.tokens)] for s in spans])
        groups: defaultdict[tuple[int, int], list[_Queries]] = defaultdict(list)
        row = 0
        for span in spans:
            size = len(span.tokens)
            for part in np.array_split(np.arange(size), -(-size // _PIECE)):
                reach = span.reach[part]
                context = span.slots[: reach[-1] + 1]
                group = (len(part) - 1).bit_length(), len(context) // _CONTEXT_STEP
                piece = _Queries(
                    rows=row + part, indices=span.start + part, reach=reach, context=context
                )
                groups[group if len(part) <= _SHORT else (-1, row + part[0])].append(piece)
            row += size
        self._groups = list(groups.values())
        self._plans: dict[object, tuple[torch.Tensor, list[_PaddedQueries], torch.Tensor]] = {}

    def attend(
        self,
        layer: int,
        query: torch.Tensor,
        states: torch.Tensor,
        scale: float,
        window: int | None,
    ) -> torch.Tensor:
        """`query` is [token, head, width], and `states` [token, key or value, key head, width]."""
        if (query.device, window) not in self._plans:
            self._plans[query.device, window] = self._plan(query, states.shape[2], window)
        written, batches, unpadded = self._plans[query.device, window]
        pool = self._cache.store(layer, written, states[: len(written)])
        _, _, key_heads, width = states.shape
        results = []
        for batch in batches:
            count, _, _, length = batch.mask.shape
            context = pool.index_select(0, batch.context).view(count, length, 2, key_heads, width)
            keys, values = context.permute(2, 0, 3, 1, 4)
            # The heads that share a key head become further rows of it, which saves copying keys.
            queries = query.index_select(0, batch.rows)
            queries = queries.view(count, -1, key_heads, query.shape[1] // key_heads, width)
            result = scaled_dot_product_attention(
                queries.transpose(1, 2).flatten(2, 3), keys, values, batch.mask, scale=scale
            )
            result = result.reshape(count, key_heads, queries.shape[1], -1).transpose(1, 2)
            results.append(result.reshape(-1, *query.shape[1:]))
        return torch.cat(results).index_select(0, unpadded)

    def _plan(
        self, query: torch.Tensor, key_heads: int, window: int | None
    ) -> tuple[torch.Tensor, list[_PaddedQueries], torch.Tensor]:
        """The slots to write, the batches, and where each token's result lies among theirs."""

        def padded(arrays: Sequence[Ints]) -> torch.Tensor:
            # Repeating the last entry reads only written slots; others may hold NaN.
            longest = np.arange(max(map(len, arrays)))
            stacked = np.stack([array.take(longest, mode="clip") for array in arrays])
            return torch.from_numpy(stacked).to(query.device)

        batches = []
        for pieces in self._groups:
            context = padded([piece.context for piece in pieces])
            key_index = torch.arange(context.shape[1], device=query.device)
            hidden = key_index > padded([piece.reach for piece in pieces])[..., None]
            if window:
                indices = padded([piece.indices for piece in pieces])
                hidden |= key_index <= indices[..., None] - window
            mask = query.new_zeros(hidden.shape).masked_fill_(hidden, -torch.inf)
            mask = mask.repeat_interleave(query.shape[1] // key_heads, dim=1)[:, None]
            rows = padded([piece.rows for piece in pieces])
            batches.append(
                _PaddedQueries(rows=rows.flatten(), context=context.flatten(), mask=mask)
            )
        rows = torch.cat([batch.rows for batch in batches])
        _, unpadded = np.unique(rows.cpu().numpy(), return_index=True)
        # The pass may end in filler, which is stored nowhere and may take any result.
        unpadded = np.pad(unpadded, (0, len(query) - len(unpadded)))
        return padded([self._written])[0], batches, padded([unpadded])[0]


def _packed_attention(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    packing: Packing,
    scaling: float,
    sliding_window: int | None = None,
    **_: object,
) -> tuple[torch.Tensor, None]:
    states = torch.stack([key[0].transpose(0, 1), value[0].transpose(0, 1)], dim=1)
    queries = query[0].transpose(0, 1)
    return packing.attend(module.layer_idx, queries, states, scaling, sliding_window)[None], None


def install(model: Any) -> None:
    """From now on the language model takes a `packing`. The vision tower is left as it is."""
    AttentionInterface.register("scriptgap_packed", _packed_attention)
    model.set_attn_implementation({"text_config": "scriptgap_packed"})
