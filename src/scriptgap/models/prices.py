"""List prices from `genai-prices`, offline, and token estimates for a run not yet made."""

import math
import re
import tomllib
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from scriptgap.models.hosted.tuning import Tuning, thinks_by_default
from scriptgap.models.protocol import Reply, Request
from scriptgap.models.served import answering_model, is_same_model

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice

_PRICED_AS = {"openai": "openai", "anthropic": "anthropic", "google": "google", "xai": "x-ai"}
# What OpenAI, Anthropic and Google each charge in a batch, as a share of the list price.
BATCH_SHARE = 0.5

TOKENS_PER_TURN = 4
# A guess: thinking varies a hundredfold with the model and the question.
THINKING_TOKENS = 500
# A cap this far above an option's length is there for reasoning in the reply.
_REASONED_CAP = 512
TOKENS_PER_OTHER_LETTER = 0.6
_ASCII_WORD = re.compile(r"[A-Za-z]+")
_OTHER_LETTER = re.compile(r"[\x80-\u2e7f]")
# Digits, punctuation, line ends, and the characters of Chinese, Japanese and Korean.
_WHOLE_TOKEN = re.compile(r"[^A-Za-z \x80-\u2e7f]")


class Price(NamedTuple):
    """Dollars for a million tokens, as the user gave them."""

    input: float
    output: float


def cost_usd(
    model_name: str,
    replies: Iterable[Reply],
    *,
    custom_endpoint: bool = False,
    price: Price | None = None,
) -> float | None:
    """The list price of these replies, or None if the model's price or their tokens are unknown.

    `openai/` at a custom endpoint is any model at all, whatever its name. The other prefixes
    still name their provider's model there, behind a gateway.
    """
    prefix = model_name.partition("/")[0]
    if not price and (prefix not in _PRICED_AS or (custom_endpoint and prefix == "openai")):
        return None
    usages: Counter[_Billed] = Counter()
    for reply in replies:
        if reply.input_tokens is not None and reply.output_tokens is not None:
            usages[_usage(reply)] += 1
        elif reply.stop == "stop" or (reply.text and reply.stop != "refused"):
            # A refusal or a cut-off that came as an error has no counts, and no known charge.
            return None
    if price:
        each = (
            n * u.share * (u.inputs * price.input + u.outputs * price.output)
            for u, n in usages.items()
        )
        return sum(each) / 1e6
    if not usages:
        return None if _list_price(model_name, None) is None else 0.0

    from genai_prices import Usage

    # One request at a time, since some prices rise with the length of a single prompt.
    dollars = 0.0
    for usage, count in usages.items():
        if (rates := _list_price(model_name, usage.served_model)) is None:
            return None
        tokens = Usage(
            input_tokens=usage.inputs,
            output_tokens=usage.outputs,
            cache_read_tokens=usage.read,
            cache_write_tokens=usage.written,
        )
        dollars += count * usage.share * float(rates.calc_price(tokens)["total_price"])
    return dollars


class _Billed(NamedTuple):
    """All of a reply that its price depends on."""

    served_model: str | None
    # Of the list price.
    share: float
    inputs: int
    outputs: int
    read: int
    written: int


def _usage(reply: Reply) -> _Billed:
    inputs = reply.input_tokens or 0
    read = min(reply.cached_tokens or 0, inputs)
    return _Billed(
        served_model=reply.served_model,
        share=BATCH_SHARE if reply.batched else 1.0,
        inputs=inputs,
        outputs=reply.output_tokens or 0,
        read=read,
        written=min(reply.cache_write_tokens or 0, inputs - read),
    )


@cache
def _list_price(model_name: str, served: str | None) -> "ModelPrice | None":
    """That of the model that answered. An unlisted version is priced as the name asked for."""
    from genai_prices import Usage, calc_price

    prefix, _, asked = model_name.partition("/")
    answering = answering_model(model_name, served)
    # A gateway may put its own words around the name.
    is_version = is_same_model(answering, asked) or f".{asked}" in answering
    for name in (answering.rpartition("/")[2], *[asked] * is_version):
        with suppress(LookupError):
            return calc_price(Usage(), name, provider_id=_PRICED_AS[prefix]).model_price
    return None


def estimate_tokens(model_name: str, request: Request) -> tuple[int, int]:
    """Roughly the input and output tokens of a request, with no tokenizer and no network."""
    if request.captions:
        return sum(map(text_tokens, request.captions)), 0
    inputs = 0
    for message in request.messages:
        inputs += TOKENS_PER_TURN + text_tokens(message.text)
        if message.picture:
            inputs += _picture_rule(model_name).tokens(message.picture.size)
    if request.answer_by == "likelihood":
        return inputs + sum(map(text_tokens, request.options)), 0
    outputs = 1 + max(map(text_tokens, request.options), default=0)
    if request.max_tokens >= _REASONED_CAP and not request.exact_cap:
        outputs = request.max_tokens // 3
    if thinks_by_default(model_name):
        outputs += THINKING_TOKENS
    return inputs, min(outputs, request.max_tokens) if request.exact_cap else outputs


def most_tokens(
    model_name: str, request: Request, effort: str | None, seen_thinking: bool
) -> tuple[int, int]:
    """The most tokens that a request should take: one for each byte of text, and its whole cap."""
    tuning = Tuning(model_name, effort)
    tuning.thinks |= seen_thinking
    return most_input_tokens(model_name, request), tuning.cap(request)


def most_input_tokens(model_name: str, request: Request) -> int:
    text = sum(len(message.text.encode(errors="replace")) for message in request.messages)
    return estimate_tokens(model_name, request)[0] + text


def text_tokens(text: str) -> int:
    """Fitted to GPT-4o's tokenizer. Smaller vocabularies take far more outside Latin script."""
    words = sum(max(1, len(word) / 4) for word in _ASCII_WORD.findall(text))
    letters = len(_OTHER_LETTER.findall(text)) * TOKENS_PER_OTHER_LETTER
    return math.ceil(words + letters + len(_WHOLE_TOKEN.findall(text)))


@dataclass(frozen=True, slots=True)
class _PictureRule:
    models: str
    base: int = 0
    per_tile: float = 1
    tile: int = 1
    most_tiles: float = math.inf
    short_edge: float = math.inf

    def tokens(self, size: tuple[int, int]) -> int:
        scale = min(1.0, self.short_edge / min(size))
        tiles = math.prod(math.ceil(round(edge * scale) / self.tile) for edge in size)
        return math.ceil(self.base + self.per_tile * min(tiles, self.most_tiles))


@cache
def _picture_rule(model_name: str) -> _PictureRule:
    text = Path(__file__).with_name("picture_tokens.toml").read_text(encoding="utf-8")
    rules = (_PictureRule(**rule) for rule in tomllib.loads(text)["rule"])
    return next(rule for rule in rules if re.search(rule.models, model_name))
