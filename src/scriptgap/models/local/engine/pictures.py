"""Each picture through the processor and the vision tower once."""

import copy
from collections import OrderedDict
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import torch

from scriptgap.files.pictures import Picture
from scriptgap.models.local.engine.families import Family
from scriptgap.models.local.engine.tower import Tower
from scriptgap.models.local.loading import Loaded
from scriptgap.models.protocol import Request

MOST_BYTES = 512 * 2**20
# An example's picture will come again; an item's own seldom does, so only the latest stay.
MOST_OWN_PICTURES = 64
# Pixels are far larger than features: 17 tiles are 90 MB.
_MOST_AHEAD = 4

# A picture's digest, and how many copies of it the processor is shown.
PictureKey = tuple[str, int]


@dataclass(frozen=True, slots=True)
class Embedded:
    key: PictureKey
    # What stands in the prompt in place of the placeholder.
    text: str
    # [depth, token, width]. Depth 0 replaces the tokens' embeddings; Qwen3-VL adds the others
    # to its first layers.
    features: torch.Tensor
    grid: torch.Tensor | None


class PictureCache:
    """Features by content. The picture unused for longest leaves first."""

    def __init__(self, loaded: Loaded, family: Family) -> None:
        self._loaded = loaded
        self._family = family
        self._tower = Tower(loaded.model, family)
        # A tokenizer cannot be shared between threads.
        self._processor = copy.deepcopy(loaded.processor)
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="scriptgap-pictures")
        self._ahead: dict[PictureKey, Future[Any]] = {}
        self._encoded: OrderedDict[PictureKey, Embedded] = OrderedDict()
        self._examples: set[str] = set()

    def prepare(self, request: Request) -> bool:
        """Start on a coming request's pixels in the background. False when far enough ahead."""
        for key, picture in self._keyed(request):
            if key not in self._encoded and key not in self._ahead:
                if len(self._ahead) >= _MOST_AHEAD:
                    return False
                self._ahead[key] = self._thread.submit(self._pixels, picture, key[1])
        return True

    def forget_prepared(self) -> None:
        self._ahead.clear()

    def encode(self, request: Request) -> list[Embedded]:
        self._examples.update(m.picture.digest for m in request.messages[:-1] if m.picture)
        return [self._get(key, picture) for key, picture in self._keyed(request)]

    def _keyed(self, request: Request) -> list[tuple[PictureKey, Picture]]:
        pictures = [message.picture for message in request.messages if message.picture]
        # Shown twice, a picture is treated as it would be in the company of others.
        copies = 2 if self._family.tiles_only_alone and len(pictures) > 1 else 1
        return [((picture.digest, copies), picture) for picture in pictures]

    def _get(self, key: PictureKey, picture: Picture) -> Embedded:
        if key in self._encoded:
            self._encoded.move_to_end(key)
            return self._encoded[key]
        pixels = self._ahead.pop(key, None) or self._thread.submit(self._pixels, picture, key[1])
        encoded = self._encoded[key] = self._features(key, pixels.result())
        self._trim()
        return encoded

    def _trim(self) -> None:
        own = [key for key in self._encoded if key[0] not in self._examples]
        for key in own[:-MOST_OWN_PICTURES]:
            del self._encoded[key]
        excess = sum(encoded.features.nbytes for encoded in self._encoded.values()) - MOST_BYTES
        while excess > 0:
            excess -= self._encoded.popitem(last=False)[1].features.nbytes

    def _pixels(self, picture: Picture, copies: int) -> Any:
        return self._processor(
            text=[self._loaded.chat.placeholder * copies],
            images=[[picture.image()] * copies],
            **self._loaded.picture_settings,
            return_text_replacement_offsets=True,
            return_tensors="pt",
        )

    def _features(self, key: PictureKey, inputs: Any) -> Embedded:
        text = inputs.pop("text_replacement_offsets")[0][0]["replacement"]
        grid = inputs.get("image_grid_thw")
        features = self._tower.features(inputs)
        one_copy = features[:, : features.shape[1] // key[1]].contiguous()
        return Embedded(key=key, text=text, features=one_copy, grid=grid)
