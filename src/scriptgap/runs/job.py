"""From the options of `run` to a job and a model."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, get_args, get_type_hints

import regex

from scriptgap.benchmarks.items import Benchmark, Fault, Item
from scriptgap.benchmarks.loading import language_source, read_benchmark, usable_benchmark
from scriptgap.benchmarks.pumvr import as_in_the_study
from scriptgap.benchmarks.sampling import sample
from scriptgap.errors import InputError
from scriptgap.experiments.names import ALL, EXPERIMENT_NAMES, REMEDY_NAMES, parse_names
from scriptgap.experiments.records import REMEDY_SETTINGS, Settings
from scriptgap.experiments.registry import TEMPLATES
from scriptgap.experiments.remedies.asking import find_pivot
from scriptgap.experiments.templates import DEFAULT_CAPTION, check_caption, read_templates
from scriptgap.files import limits
from scriptgap.files.paths import user_path
from scriptgap.files.rows import first_few, quoted
from scriptgap.languages.folders import DATA
from scriptgap.languages.registry import has_folder, language_folder
from scriptgap.models.batches import batching
from scriptgap.models.prices import Price
from scriptgap.models.protocol import Model, ModelSpec, answers_by, require_answer_by
from scriptgap.models.registry import build_model
from scriptgap.options import AnswerBy, ModelOptions, ProtocolName, RunOptions, flag_name

MOST_SHOTS = 32
_OFF_BY_DEFAULT = {name for name, kind in get_type_hints(RunOptions).items() if kind is bool}


@dataclass(frozen=True, kw_only=True)
class Job:
    """What one `run` command asks for."""

    benchmark: Benchmark
    # The sample to ask. Examples may come from the whole benchmark.
    items: Sequence[Item]
    experiments: Collection[str]
    settings: Settings
    notes: Sequence[str] = ()
    progress: bool = False
    # What a study calls this run, since its runs speak at once.
    label: str | None = None
    # Whether to skip a named experiment that cannot run, and not refuse the job.
    skips: bool = False
    max_cost: float | None = None
    price: Price | None = None
    batch: bool = False


def _given(options: RunOptions, names: Iterable[str]) -> dict[str, Any]:
    """Those of these options that were set. A flag that is off counts as not set."""
    values: dict[str, Any] = dict(options)
    return {
        name: value
        for name in names
        if (value := values.get(name)) is not None and (value or name not in _OFF_BY_DEFAULT)
    }


def check_choice(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(f"{name} is {' or '.join(choices)}, not '{value}'.")


def _settings(options: RunOptions) -> Settings:
    given = _given(options, (f.name for f in fields(Settings) if f.name not in REMEDY_SETTINGS))
    if "prompts" in given:
        given["prompts"] = read_templates(user_path(given["prompts"]), TEMPLATES)
    settings = Settings(**given)
    check_choice("--protocol", settings.protocol, get_args(ProtocolName))
    settings = replace(settings, seed=given.get("seed", settings.rules.seed))
    check_choice("--answer-by", settings.answer_by, get_args(AnswerBy))
    if settings.caption is not None:
        check_caption(settings.caption)
    if settings.system is not None and not settings.system.strip():
        raise InputError("--system is empty. Give its text, or leave the flag out.")
    if not 1 <= settings.shots <= MOST_SHOTS:
        raise InputError(f"--shots must be between 1 and {MOST_SHOTS}.")
    if not 0 <= settings.seed < 2**31:
        raise InputError(f"--seed must be between 0 and {2**31 - 1}.")
    if settings.max_tokens is not None and settings.max_tokens < 1:
        raise InputError("--max-tokens must be at least 1.")
    if not 0 <= (settings.temperature or 0) < math.inf:
        raise InputError("--temperature must be 0 or more.")
    return settings


def checked_cap(dollars: float | None) -> float | None:
    if not 0 <= (dollars or 0) < math.inf:
        raise InputError("--max-cost must be 0 or more.")
    return dollars


def _price(given: str | Sequence[float] | None) -> Price | None:
    if given is None:
        return None
    with suppress(TypeError, ValueError):
        parts = given.replace("$", "").split(",") if isinstance(given, str) else given
        price = Price(*map(float, parts))
        if all(0 <= dollars < math.inf for dollars in price):
            return price
    raise InputError(
        "--price is two numbers, such as 2.50,10: dollars for a million input tokens, and for a "
        f"million output tokens. It cannot be '{given}'."
    )


def _with_remedies(
    settings: Settings, options: RunOptions, source: Path | str, benchmark: Benchmark
) -> Settings:
    wanted, pivot, corpus = options.get("remedies"), options.get("pivot"), options.get("corpus")
    language = language_source(source, benchmark, options.get("language"))
    # Later commands and the printed lines of Python may run in another directory.
    if language is not None and has_folder(language):
        folder = language_folder(language)
        language = folder.name if folder.parent == DATA else folder.absolute()
    if corpus is not None:
        corpus = user_path(corpus).absolute()
        limits.check_file(corpus, limits.FILE_BYTES)
    return replace(
        settings,
        remedies=parse_names(ALL if wanted is None else wanted, "remedy", REMEDY_NAMES),
        pivot=None if pivot is None else find_pivot(benchmark, pivot),
        language=None if language is None else str(language),
        corpus=None if corpus is None else str(corpus),
    )


def make_job(source: Path | str, options: RunOptions) -> Job:
    if unknown := options.keys() - RunOptions.__annotations__.keys():
        raise TypeError(f"run() got an unexpected keyword argument '{min(unknown)}'")
    wanted = options.get("experiments")
    experiments = set(
        parse_names("gap" if wanted is None else wanted, "experiment", EXPERIMENT_NAMES)
    )
    settings = _settings(options)
    max_cost, price = checked_cap(options.get("max_cost")), _price(options.get("price"))
    read = read_benchmark(
        source, language=options.get("language"), picture_root=options.get("picture_root")
    )
    benchmark, errors = usable_benchmark(
        source, *read, drop_faulty=bool(options.get("drop_faulty"))
    )
    if settings.rules.follows_study:
        benchmark = as_in_the_study(benchmark)
    if "remedy" in experiments or options.get("remedies") is not None:
        experiments.add("remedy")
        settings = _with_remedies(settings, options, source, benchmark)
    elif unused := _given(options, ("pivot", "corpus")):
        raise InputError(f"{flag_name(min(unused))} needs --remedies, as in --remedies pivot.")
    return Job(
        benchmark=benchmark,
        items=sample(benchmark.items, options.get("limit"), settings.seed),
        experiments=experiments,
        settings=settings,
        notes=[_left_out(errors)] if errors else [],
        progress=options.get("progress", True),
        max_cost=max_cost,
        price=price,
        batch=bool(options.get("batch")),
    )


def refused_options(way: AnswerBy) -> tuple[str, ...]:
    """The options that would do nothing for a model that answers in this way."""
    if way == "similarity":
        return ("prompts", "system", "temperature", "max_tokens")
    return ("caption",)


def _left_out(errors: Sequence[Fault]) -> str:
    faults = dict.fromkeys(f"{quoted(id)} ({each.check})" for each in errors for id in each.items)
    return f"These faulty items were left out of every script: {first_few(list(faults), 200)}."


def fitted_to(model: Model, job: Job, options: RunOptions) -> Job:
    """The job in the way that the model answers. A setting that it would ignore is refused."""
    way = options.get("answer_by") or answers_by(model)[0]
    require_answer_by(model, way)
    if job.batch and options.get("ray"):
        raise InputError("--batch and --ray exclude each other: the provider spreads a batch.")
    if job.batch and not batching(model):
        raise InputError(f"--batch is for openai/, anthropic/ and google/, not for {model.name}.")
    caption = job.settings.caption
    if way == "similarity":
        caption = caption or DEFAULT_CAPTION
        if job.settings.rules.follows_study:
            raise InputError(
                f"{model.name} is a dual encoder, but --protocol paper needs written replies."
            )
        for name in refused_options(way):
            if options.get(name) is not None:
                raise InputError(
                    f"{model.name} is a dual encoder, so {flag_name(name)} would do "
                    "nothing. Its text is set by --caption."
                )
    elif caption is not None:
        raise InputError(f"--caption is for dual encoders. For {model.name}, use --prompts.")
    return replace(job, settings=replace(job.settings, answer_by=way, caption=caption))


@contextmanager
def opened_model(model: str | Model, options: RunOptions, *, dry_run: bool) -> Iterator[Model]:
    given, ray = _given(options, ModelOptions.__annotations__), options.get("ray")
    workers, gpus = options.get("ray_workers"), options.get("ray_gpus")
    if not ray and (workers, gpus) != (None, None):
        raise InputError("--ray-workers and --ray-gpus need --ray.")
    if not isinstance(model, str):
        if given or ray:
            unusable = min(given, default="ray")
            raise InputError(f"'{unusable}' is for a model given by name, not for a model object.")
        if not isinstance(getattr(model, "name", None), str) or not hasattr(model, "answer"):
            raise InputError("A model object needs a `name` and a method `answer(requests)`.")
        yield model
    elif ray and not dry_run:
        from scriptgap.models.ray.model import RayModel

        address = None if ray is True else ray
        spec = ModelSpec(model, **given)
        with RayModel(spec, address, workers=workers, gpus_per_worker=gpus) as spread:
            yield spread
    else:
        yield build_model(ModelSpec(model, **given))


def default_folder(*names: str, settings: Settings) -> Path:
    """A folder under runs/ that the same command finds again."""
    unusual: list[str] = []
    if settings.rules.follows_study:
        unusual.append(settings.protocol)
    if settings.answer_by == "likelihood":
        unusual.append("likelihood")
    slugs = (regex.sub(r"[^\w.]+", "-", name).strip("-.")[-60:] for name in (*names, *unusual))
    return Path("runs") / "_".join(slugs)
