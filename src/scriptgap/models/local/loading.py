"""Loading a model and its processor, set up alike for every path that serves them."""

import logging
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers

from scriptgap.errors import InputError, ScriptgapError, log
from scriptgap.models.local.chat import Chat
from scriptgap.models.local.checkpoint import DUAL_ENCODERS, Checkpoint
from scriptgap.models.local.hardware import choose_device, is_out_of_memory
from scriptgap.models.local.lora import with_adapter
from scriptgap.models.protocol import ModelSpec, Setting

_TILING_SWITCHES = ("do_image_splitting", "do_split_image", "crop_to_patches", "do_pan_and_scan")


@dataclass(frozen=True, slots=True)
class Loaded:
    """A model ready to be asked. Transformers builds both parts dynamically, hence `Any`."""

    model: Any
    processor: Any
    chat: Chat
    # Keyword arguments for every call of the processor that has a picture.
    picture_settings: Mapping[str, bool]
    # The most tokens that a prompt and its reply may have together.
    window: int
    # Recorded with every reply.
    settings: Mapping[str, Setting]


def load_parts(
    spec: ModelSpec, checkpoint: Checkpoint, dtype: str
) -> tuple[Any, Any, dict[str, Setting]]:
    """The model, its processor, and the settings to record with every reply."""
    device = choose_device(spec.options.get("device"))
    source = _source(spec, checkpoint.base or checkpoint)
    with _loading(spec):
        model_class = _model_class(spec, _configuration(source))
        processor_class: Any = transformers.AutoProcessor
        # A trainer saves the processor beside an adapter, with the chat template that it used.
        is_own = checkpoint.base and any(Path(checkpoint.source).glob("*processor_config.json"))
        processor = processor_class.from_pretrained(
            **(_source(spec, checkpoint) if is_own else source)
        )
        if not hasattr(processor, "image_processor") or not hasattr(processor, "tokenizer"):
            raise InputError(f"{spec.name} has no processor for pictures and text together.")
        # Only a chat model is large enough to be spread over several GPUs.
        spread = device == torch.device("cuda") and not checkpoint.is_dual_encoder
        model, report = model_class.from_pretrained(
            **source,
            dtype=getattr(torch, dtype),
            device_map="auto" if spread else device,
            output_loading_info=True,
        )
    if missing := sorted(report["missing_keys"]):
        raise InputError(
            f"The files of {spec.name} lack {len(missing)} of its weights, such as "
            f"{missing[0]}. They would be random, and so would the replies."
        )
    if checkpoint.base:
        with _loading(spec):
            model = with_adapter(model, checkpoint.source)
    version = transformers.__version__
    return model.eval(), processor, {"dtype": dtype, "device": device.type, "transformers": version}


def load(spec: ModelSpec, checkpoint: Checkpoint, dtype: str) -> Loaded:
    """Load a chat model."""
    model, processor, settings = load_parts(spec, checkpoint, dtype)
    with _loading(spec):
        chat = Chat(processor, model.generation_config.eos_token_id)
    model.generation_config = _neutral_decoding(model.generation_config, chat)
    return Loaded(
        model=model,
        processor=processor,
        chat=chat,
        picture_settings=_tiling_settings(spec, processor),
        window=getattr(model.config.get_text_config(), "max_position_embeddings", sys.maxsize),
        settings=settings,
    )


def _source(spec: ModelSpec, checkpoint: Checkpoint) -> dict[str, Any]:
    return {
        "pretrained_model_name_or_path": checkpoint.source,
        "revision": checkpoint.revision if checkpoint.on_hub else None,
        "trust_remote_code": spec.options.get("trust_remote_code", False),
    }


def _configuration(source: Mapping[str, Any]) -> Any:
    """Read it without Transformers' warnings about SigLIP's default token ids, which are unused."""
    logger = logging.getLogger("transformers.configuration_utils")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        return transformers.AutoConfig.from_pretrained(**source)
    finally:
        logger.disabled = was_disabled


def _model_class(spec: ModelSpec, config: Any) -> Any:
    if config.model_type in DUAL_ENCODERS:
        return transformers.AutoModel
    own_classes = getattr(config, "auto_map", {}) if spec.options.get("trust_remote_code") else {}
    if (
        type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
        or "AutoModelForImageTextToText" in own_classes
    ):
        return transformers.AutoModelForImageTextToText
    # Models that bring their own code mostly register as language models.
    if "AutoModelForCausalLM" in own_classes:
        return transformers.AutoModelForCausalLM
    raise InputError(
        f"{spec.name} is a {config.model_type} model, not an image-text-to-text one, nor one of "
        f"the dual encoders {', '.join(DUAL_ENCODERS)}."
    )


def _neutral_decoding(published: Any, chat: Chat) -> Any:
    """Keep the publisher's special tokens, and none of their sampling, beams or penalties.

    A repetition penalty punishes copying from the prompt, and most of all in a script that is
    spelt with a few dozen byte tokens: it would be a gap of our own making.
    """
    config_class: Any = transformers.GenerationConfig
    return config_class(
        bos_token_id=published.bos_token_id,
        decoder_start_token_id=published.decoder_start_token_id,
        forced_bos_token_id=published.forced_bos_token_id,
        eos_token_id=sorted(chat.stop_tokens),
        pad_token_id=chat.tokenizer.pad_token_id,
        do_sample=False,
        use_cache=True,
    )


def _tiling_settings(spec: ModelSpec, processor: Any) -> dict[str, bool]:
    if (tiling := spec.options.get("tiling")) is None:
        return {}
    switches = [name for name in _TILING_SWITCHES if hasattr(processor.image_processor, name)]
    if not switches:
        log.warning("%s has no switch for tiling, so it sees pictures as published.", spec.name)
    return dict.fromkeys(switches, tiling)


@contextmanager
def _loading(spec: ModelSpec) -> Iterator[None]:
    """Keep Transformers off standard output, show bars only in a terminal, explain a failure."""
    bars: Any = transformers.utils.logging
    hide_bars = bars.is_progress_bar_enabled() and not sys.stderr.isatty()
    if hide_bars:
        bars.disable_progress_bar()
    try:
        with redirect_stdout(sys.stderr):
            yield
    except ScriptgapError:
        raise
    except Exception as error:  # A model's files, and its own code, can fail in any way.
        cause = str(error).strip()
        if is_out_of_memory(error):
            cause = "it does not fit in memory."
        elif "trust_remote_code" in cause and not spec.options.get("trust_remote_code"):
            cause = "it brings its own code. Read that code, then pass --trust-remote-code."
        raise InputError(f"Cannot load {spec.name}: {cause}") from error
    finally:
        if hide_bars:
            bars.enable_progress_bar()
