"""A request as tokens, positions and picture features, cut into segments that can be shared."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray

from scriptgap.models.local.decoding import Unservable
from scriptgap.models.local.engine.families import Family
from scriptgap.models.local.engine.pictures import Embedded
from scriptgap.models.local.loading import Loaded
from scriptgap.models.protocol import Request

Ints = NDArray[np.int64]


@dataclass(frozen=True, slots=True)
class Segment:
    """A picture or a line of text. After the same prefix, the same key gives the same states."""

    start: int
    stop: int
    key: Hashable
    picture: Embedded | None
    # Whether it comes before the last turn, as examples do, so that other items will want it.
    recurs: bool


@dataclass(frozen=True, slots=True)
class Prompt:
    tokens: list[int]
    # [axis, token]: one axis, or three for a family with grid positions.
    positions: Ints
    # For each token, the index of the last token that it may attend to.
    reach: Ints
    # They end short of the last token, which each reply reads anew for the sake of its logits.
    segments: list[Segment]

    @property
    def shared_length(self) -> int:
        return self.segments[-1].stop if self.segments else 0


class PromptBuilder:
    """Where a prompt is cut depends on that prompt alone, never on which script came first."""

    def __init__(self, loaded: Loaded, family: Family) -> None:
        self._loaded = loaded
        self._family = family
        self._ends_line = cache(lambda token: "\n" in loaded.chat.tokenizer.decode([token]))

    def build(self, request: Request, pictures: Sequence[Embedded]) -> Prompt:
        chat = self._loaded.chat
        first, *pieces = chat.prompt(request.messages).split(chat.placeholder)
        if len(pieces) != len(pictures):
            raise Unservable(f"the chat template shows {len(pieces)} of {len(pictures)} pictures")
        text = first + "".join(p.text + piece for p, piece in zip(pictures, pieces, strict=True))
        encoding = chat.tokenizer(text, add_special_tokens=chat.needs_special_tokens(text))
        tokens = list(encoding["input_ids"])
        is_picture = np.array(tokens) == self._loaded.model.config.image_token_id
        placed = _place(pictures, is_picture)

        last = request.messages[-1]
        if last.picture:
            last_turn = max(placed)[0]
        else:
            offset = text.rfind(chat.defuse(last.text).strip())
            last_turn = encoding.char_to_token(max(offset, 0)) or 0
        return Prompt(
            tokens=tokens,
            positions=self._positions(tokens, is_picture, pictures),
            reach=self._reach(is_picture),
            segments=self._segments(tokens, placed, last_turn),
        )

    def _segments(
        self, tokens: list[int], placed: dict[tuple[int, int], Embedded], last_turn: int
    ) -> list[Segment]:
        cuts = {n + 1 for n, token in enumerate(tokens[:-1]) if self._ends_line(token)}
        for start, stop in placed:
            cuts = cuts.difference(range(start, stop)) | {start, stop}
        segments = []
        for start, stop in pairwise(sorted({0, *cuts})):
            picture = placed.get((start, stop))
            key = (tuple(tokens[start:stop]), picture.key if picture else None)
            segments.append(
                Segment(start=start, stop=stop, key=key, picture=picture, recurs=stop <= last_turn)
            )
        return segments

    def _positions(self, tokens: list[int], is_picture: Ints, pictures: Sequence[Embedded]) -> Ints:
        if not self._family.grid_positions:
            return np.arange(len(tokens))[None]
        grids = [picture.grid for picture in pictures if picture.grid is not None]
        positions, _ = self._loaded.model.base_model.get_rope_index(
            torch.tensor([tokens]),
            mm_token_type_ids=torch.tensor(is_picture[None], dtype=torch.long),
            image_grid_thw=torch.cat(grids) if grids else None,
        )
        return np.array(positions[:, 0].tolist())

    def _reach(self, is_picture: Ints) -> Ints:
        reach = np.arange(len(is_picture))
        if self._family.two_way_pictures:
            edges = np.flatnonzero(np.diff(is_picture, prepend=False, append=False))
            for start, stop in edges.reshape(-1, 2):
                reach[start:stop] = stop - 1
        return reach


def _place(pictures: Sequence[Embedded], is_picture: Ints) -> dict[tuple[int, int], Embedded]:
    """Each picture by the range of tokens from its first feature to its last."""
    slots = np.flatnonzero(is_picture).tolist()
    ends = np.cumsum([0, *(picture.features.shape[1] for picture in pictures)]).tolist()
    if ends[-1] != len(slots):
        raise Unservable(f"the prompt has room for {len(slots)} picture features, not {ends[-1]}")
    return {
        (slots[start], slots[stop - 1] + 1): picture
        for (start, stop), picture in zip(pairwise(ends), pictures, strict=True)
    }
