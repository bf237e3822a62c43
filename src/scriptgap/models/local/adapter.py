"""The `hf/...` adapter: what identifies a local model, and which path serves it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from importlib.util import find_spec
from itertools import chain

from scriptgap.errors import InputError, import_extra, log
from scriptgap.models.local.checkpoint import Checkpoint, locate
from scriptgap.models.local.room import ThinkingRoom
from scriptgap.models.protocol import Failure, ModelSpec, Reply, Request, Setting, require_answer_by
from scriptgap.options import AnswerBy

DTYPES = ("bfloat16", "float16", "float32")


class LocalModel:
    """A chat model or a dual encoder. Its weights load at the first request, and then stay."""

    def __init__(self, spec: ModelSpec) -> None:
        if (dtype := spec.options.get("dtype")) not in (None, "auto", *DTYPES):
            raise InputError(f"--dtype must be one of {', '.join(DTYPES)}, not {dtype!r}.")
        self.name = spec.name
        self._spec = spec

    @property
    def answers_by(self) -> tuple[AnswerBy, ...]:
        return ("similarity",) if self._checkpoint.is_dual_encoder else ("text", "likelihood")

    @cached_property
    def identity(self) -> Mapping[str, Setting]:
        """All that shapes a reply beside the request. Finding it loads no weights."""
        base = self._checkpoint.base
        return {
            **({"base_revision": base.revision} if base else {}),
            "dtype": self._dtype,
            "revision": self._checkpoint.revision,
            "tiling": self._spec.options.get("tiling"),
            "plain": self._spec.options.get("plain", False),
            "trust_remote_code": self._spec.options.get("trust_remote_code", False),
        }

    def answer(self, requests: Iterable[Request]) -> Iterator[Reply | Failure]:
        pending = iter(requests)
        if (first := next(pending, None)) is not None:
            require_answer_by(self, first.answer_by)
            yield from self._serve(chain([first], pending))

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        # Name a missing extra before the Hub is asked, but spare a finished run the import.
        if find_spec("torch") is None:
            import_extra("torch", "local")
        checkpoint = locate(self.name.removeprefix("hf/"), self._spec.options.get("revision"))
        if checkpoint.is_dual_encoder and (
            self._spec.options.get("plain", False) or self._spec.options.get("tiling") is not None
        ):
            raise InputError(f"{self.name} is a dual encoder, which has no --plain and no tiling.")
        return checkpoint

    @cached_property
    def _dtype(self) -> str:
        if (dtype := self._spec.options.get("dtype")) in DTYPES:
            return dtype
        import_extra("torch", "local")
        from scriptgap.models.local.hardware import choose_device, fastest_dtype

        return fastest_dtype(choose_device(self._spec.options.get("device")))

    @cached_property
    def _serve(self) -> Callable[[Iterator[Request]], Iterator[Reply | Failure]]:
        for module in ("torch", "torchvision", "accelerate", "transformers"):
            import_extra(module, "local")
        if self._checkpoint.is_dual_encoder:
            from scriptgap.models.local.encoder import Encoder
            from scriptgap.models.local.loading import load_parts

            return Encoder(*load_parts(self._spec, self._checkpoint, self._dtype)).answer
        from scriptgap.models.local.engine.families import family_of
        from scriptgap.models.local.engine.scheduler import Engine
        from scriptgap.models.local.generate import Generator
        from scriptgap.models.local.loading import load

        loaded = load(self._spec, self._checkpoint, self._dtype)
        on_cpu = loaded.model.device.type == "cpu"
        if self._spec.options.get("plain", False):
            serve = Generator(loaded, batch_size=1).answer
        elif family := family_of(loaded.model):
            serve = Engine(loaded, family, batch_size=24 if on_cpu else 128).answer
        else:
            log.warning(
                "%s (%s) gets batched generate: the engine cannot reuse its prefixes exactly.",
                self.name,
                loaded.model.config.model_type,
            )
            serve = Generator(loaded, batch_size=4 if on_cpu else 16).answer
        return ThinkingRoom(serve, thinks=loaded.chat.thinks).answer
