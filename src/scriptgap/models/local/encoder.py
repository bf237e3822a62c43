"""Dual encoders: the option whose caption lies nearest to the picture is the answer."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import lru_cache
from itertools import chain, islice
from threading import Lock
from typing import Any, TypeVar

import torch

from scriptgap.errors import InputError
from scriptgap.files.pictures import Picture
from scriptgap.models.local.checkpoint import DUAL_ENCODERS
from scriptgap.models.local.hardware import inference
from scriptgap.models.protocol import Reply, Request, Setting

# Embeddings kept of pictures, and of texts: about 50 MB each at a width of 768.
MOST_KEPT = 16_384
# Requests taken at a time. Replies are stored after each round.
_ROUND = 256

Tokens = tuple[int, ...]
Key = TypeVar("Key", bound=Hashable)


class Encoder:
    """Encodes each distinct picture and each distinct run of tokens once."""

    def __init__(self, model: Any, processor: Any, settings: Mapping[str, Setting]) -> None:
        self._model = model
        self._processor = processor
        self._settings = settings
        self._padding = DUAL_ENCODERS[model.config.model_type]
        self._window: int = min(
            model.config.text_config.max_position_embeddings, processor.tokenizer.model_max_length
        )
        on_cpu = model.device.type == "cpu"
        # A CPU is fastest while a batch's activations stay in its cache.
        self._picture_batch, self._text_batch = (4, 12) if on_cpu else (32, 256)
        # A GPU takes one batch at a time, while the other lane prepares the next pictures.
        self._turn = nullcontext() if on_cpu else Lock()
        if self._padding == "max_length":
            # Only the last position is read, so the last layer need not work on the others.
            last_layer = model.text_model.encoder.layers[-1]
            last_layer.mlp.register_forward_pre_hook(lambda _, inputs: inputs[0][:, -1:])
        self._pictures: OrderedDict[Picture, torch.Tensor] = OrderedDict()
        self._texts: OrderedDict[Tokens, torch.Tensor] = OrderedDict()
        self._tokens = lru_cache(MOST_KEPT)(self._tokenize)

    def answer(self, requests: Iterator[Request]) -> Iterator[Reply]:
        while batch := list(islice(requests, _ROUND)):
            pictures = list(map(_picture, batch))
            texts = [self._tokens(caption)[0] for each in batch for caption in each.captions]
            fitting = [tokens for tokens in texts if len(tokens) <= self._window]
            new_pictures = _batches(self._pictures, pictures, self._picture_batch)
            new_texts = _batches(self._texts, fitting, self._text_batch)
            with self._lanes() as lanes:
                seen = lanes.map(self._embed_pictures, new_pictures)
                read = lanes.map(self._embed_texts, list(map(self._padded, new_texts)))
                self._pictures.update(zip(chain(*new_pictures), chain(*seen), strict=True))
                self._texts.update(zip(chain(*new_texts), chain(*read), strict=True))
            yield from map(self._reply, batch, pictures)

    @contextmanager
    def _lanes(self) -> Iterator[ThreadPoolExecutor]:
        """Two batches at a time, each on half of the cores, which is faster than one on all."""
        threads = torch.get_num_threads()
        lanes = ThreadPoolExecutor(
            min(2, threads), initializer=torch.set_num_threads, initargs=(max(1, threads // 2),)
        )
        with inference():
            try:
                yield lanes
            finally:
                lanes.shutdown(cancel_futures=True)
                torch.set_num_threads(threads)

    def _tokenize(self, caption: str) -> tuple[Tokens, Tokens]:
        """A caption's tokens as the model takes them, and without its opening and closing marks."""
        # Every family was trained on lower case, but SigLIP 2's published tokenizer keeps capitals.
        encoded = self._processor.tokenizer(
            caption.lower(),
            split_special_tokens=True,
            return_special_tokens_mask=True,
            truncation=False,
            verbose=False,
        )
        tokens, added = encoded["input_ids"], encoded["special_tokens_mask"]
        return tuple(tokens), tuple(t for t, mark in zip(tokens, added, strict=True) if not mark)

    def _padded(self, texts: Sequence[Tokens]) -> Any:
        return self._processor.tokenizer.pad(
            {"input_ids": list(map(list, texts))},
            padding=self._padding,
            max_length=self._window if self._padding == "max_length" else None,
            return_tensors="pt",
        )

    def _embed_texts(self, padded: Any) -> torch.Tensor:
        return self._embed(self._model.get_text_features, padded)

    def _embed_pictures(self, pictures: Sequence[Picture]) -> torch.Tensor:
        images = [picture.image() for picture in pictures]
        pixels = self._processor.image_processor(images=images, return_tensors="pt")
        return self._embed(self._model.get_image_features, pixels.to(self._model.dtype))

    def _embed(self, tower: Callable[..., Any], inputs: Any) -> torch.Tensor:
        with self._turn, torch.inference_mode():
            output = tower(**inputs.to(self._model.device), return_dict=True)
            # In bfloat16, two different similarities would often round to a tie.
            return torch.nn.functional.normalize(output.pooler_output.float()).cpu()

    def _reply(self, request: Request, picture: Picture) -> Reply:
        texts, own_tokens = zip(*map(self._tokens, request.captions), strict=True)
        unknown = self._processor.tokenizer.unk_token_id
        counts: dict[str, Any] = {
            "input_tokens": sum(map(len, own_tokens)),
            "unknown_tokens": sum(tokens.count(unknown) for tokens in own_tokens),
            "sent": self._settings,
        }
        for caption, tokens in zip(request.captions, texts, strict=True):
            if len(tokens) > self._window:
                ending = f"{len(tokens)} tokens, where the model takes {self._window}"
                return Reply(request.key, caption, stop="length", ending=ending, **counts)
        # One product for each text, so that captions with the same tokens tie exactly.
        similarity = {text: float(self._texts[text] @ self._pictures[picture]) for text in texts}
        scores = tuple(similarity[text] for text in texts)
        best = [o for o, score in zip(request.options, scores, strict=True) if score == max(scores)]
        return Reply(request.key, "\n".join(best), scores=scores, **counts)


def _picture(request: Request) -> Picture:
    if (picture := request.messages[-1].picture) is None:
        raise InputError(f"A dual encoder needs a picture, and item {request.item} has none.")
    return picture


def _batches(
    kept: OrderedDict[Key, torch.Tensor], wanted: Sequence[Key], size: int
) -> list[list[Key]]:
    """What is still to be encoded, in batches. The embeddings unused for longest make room."""
    while len(kept) > MOST_KEPT:
        kept.popitem(last=False)
    new = []
    for key in dict.fromkeys(wanted):
        if key in kept:
            kept.move_to_end(key)
        else:
            new.append(key)
    return [new[start : start + size] for start in range(0, len(new), size)]
