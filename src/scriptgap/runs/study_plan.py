"""From a study's file to its runs, each checked and given a folder before anything is asked."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, cast

from scriptgap.display.text import listed
from scriptgap.errors import InputError, ScriptgapError, log
from scriptgap.experiments.records import Settings
from scriptgap.files.paths import real_path, user_path
from scriptgap.models.batches import batching
from scriptgap.models.protocol import Model, Setting, answers_by, identity_of
from scriptgap.models.registry import is_local
from scriptgap.options import HostedOptions, LocalOptions, RunOptions
from scriptgap.runs import run_folder
from scriptgap.runs.budget import Tariff
from scriptgap.runs.estimate import Estimate, estimate
from scriptgap.runs.job import (
    Job,
    checked_cap,
    default_folder,
    fitted_to,
    make_job,
    opened_model,
    refused_options,
)
from scriptgap.runs.planner import choose_experiments
from scriptgap.runs.store import to_json
from scriptgap.runs.study_file import Listed, StudyFile

RUNS = "runs"
# Draws a benchmark from the arguments of `generate` and a folder, and gives its place.
Draw = Callable[[Mapping[str, Any], Path], Path]


@dataclass(frozen=True, kw_only=True, eq=False)
class StudyRun:
    """One model on one benchmark, under the names that the tables give them."""

    model: str
    benchmark: str
    options: RunOptions
    job: Job
    folder: Path
    # Built only to describe the model. It loads no weights and calls nothing.
    described: Model

    @property
    def tariff(self) -> Tariff:
        return Tariff.of(self.described, self.job.price)

    def estimate(self) -> Estimate:
        with _naming(f"{self.model} on {self.benchmark}"):
            return estimate(self.job, self.described, self.folder)


@dataclass(frozen=True, kw_only=True)
class Study:
    folder: Path
    max_cost: float | None
    runs: Sequence[StudyRun]
    # Why a local model's files could not be had, by model and benchmark.
    unavailable: Mapping[tuple[str, str], str]
    notes: Sequence[str]


@dataclass(frozen=True)
class StudyEstimate:
    """What a study has still to ask. `runs` has an `Estimate` for each model and benchmark."""

    runs: Mapping[tuple[str, str], Estimate]
    # The price of the runs that have one, and the models that have none.
    known_cost_usd: float
    unpriced: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def requests(self) -> int:
        return sum(run.requests for run in self.runs.values())

    @property
    def cost_usd(self) -> float | None:
        return None if self.unpriced else self.known_cost_usd

    def to_dict(self) -> dict[str, Any]:
        counts = ("requests", "stored", "input_tokens", "output_tokens")
        return {
            **{name: sum(getattr(run, name) for run in self.runs.values()) for name in counts},
            "cost_usd": self.cost_usd,
            "known_cost_usd": self.known_cost_usd,
            "unpriced": list(self.unpriced),
            "notes": list(self.notes),
            "runs": [
                run.to_dict() | {"model": model, "benchmark": benchmark}
                for (model, benchmark), run in self.runs.items()
            ],
        }


def estimate_study(study: Study) -> StudyEstimate:
    estimates = {run: run.estimate() for run in study.runs}
    costs = {run: 0.0 if run.tariff.is_free else each.cost_usd for run, each in estimates.items()}
    lacking = {model: cause for (model, _), cause in study.unavailable.items()}
    return StudyEstimate(
        runs={(r.model, r.benchmark): replace(e, cost_usd=costs[r]) for r, e in estimates.items()},
        known_cost_usd=sum(filter(None, costs.values())),
        unpriced=tuple(dict.fromkeys(run.model for run, cost in costs.items() if cost is None)),
        notes=(*(f"{model} cannot run: {why}" for model, why in lacking.items()), *study.notes),
    )


def plan_study(file: StudyFile, flags: Mapping[str, Any], draw: Draw) -> Study:
    """A model's options beat a benchmark's, and those the file's, which `flags` replace."""
    shared = {**file.options, **flags}
    usual = file.path.with_name(f"{file.path.stem}_results")
    folder = user_path(shared.pop("out", usual))
    max_cost = checked_cap(shared.pop("max_cost", None))
    file = replace(file, benchmarks=[_drawn(each, folder, draw, file) for each in file.benchmarks])
    benchmarks = _benchmark_names(file, shared)
    runs, unavailable = [], {}
    # For each of the file's options, the models that it does not apply to.
    spared: dict[str, list[str]] = {}
    for model, model_name in zip(file.models, _told_apart(file.models), strict=True):
        for benchmark, benchmark_name in zip(file.benchmarks, benchmarks, strict=True):
            own = {**benchmark.options, **model.options}
            with _naming(f"{file.path}: {model_name} on {benchmark_name}"):
                try:
                    options, described = _options_for(str(model.source), shared, own)
                except _Unavailable as error:
                    unavailable[model_name, benchmark_name] = str(error)
                    continue
                job = fitted_to(described, make_job(benchmark.source, options), options)
                # What is asked of all is left out, with a note, where it cannot run.
                job = replace(job, skips="experiments" not in own)
                choose_experiments(job)
                tariff = Tariff.of(described, job.price)
                if (max_cost, job.max_cost) != (None, None):
                    tariff.require_known()
            for name in shared.keys() - options.keys():
                spared.setdefault(name, []).append(model_name)
            names = (each.name or os.path.normpath(each.written) for each in (benchmark, model))
            run = StudyRun(
                model=model_name,
                benchmark=benchmark_name,
                options=options,
                job=replace(job, label=f"{model_name} on {benchmark_name}"),
                folder=folder / RUNS / default_folder(*names, settings=job.settings).name,
                described=described,
            )
            runs.append(run)
    _require_every_option_used(file.path, runs, spared)
    uncapped = [run.model for run in runs if run.job.max_cost is None and not run.tariff.is_free]
    # In TOML, a line at the end of the file belongs to its last table.
    if max_cost is None and uncapped and any(run.job.max_cost is not None for run in runs):
        log.warning(
            "max_cost caps only its own entry, and not every run of %s. For one cap on the whole "
            "study, write it above any [table].",
            listed(dict.fromkeys(uncapped)),
        )
    return Study(
        folder=folder,
        max_cost=max_cost,
        runs=_in_earlier_folders(_in_own_folders(runs), folder / RUNS),
        unavailable=unavailable,
        notes=[
            f"The study's {name} does not apply to {listed(dict.fromkeys(models))}."
            for name, models in sorted(spared.items())
        ],
    )


def _drawn(entry: Listed, folder: Path, draw: Draw, file: StudyFile) -> Listed:
    if entry.drawing is None:
        return entry
    with _naming(f"{file.path}: {entry.written}"):
        return replace(entry, source=draw(entry.drawing, folder / "items" / entry.written))


class _Unavailable(ScriptgapError):
    """A local model's files cannot be had, which is no reason to hold up the other models."""


@contextmanager
def _naming(where: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from error


def _options_for(
    spec: str, shared: Mapping[str, Any], own: Mapping[str, Any]
) -> tuple[RunOptions, Model]:
    """A run's options, without those of the file's that its kind of model cannot take."""
    other_kind = HostedOptions if is_local(spec) else LocalOptions
    shared = {key: value for key, value in shared.items() if key not in other_kind.__annotations__}
    with opened_model(spec, cast(RunOptions, {**shared, **own}), dry_run=True) as model:
        try:
            usual_way, _ = answers_by(model)[0], identity_of(model)
        except InputError as error:
            raise _Unavailable(str(error)) from error
    refused = refused_options(usual_way)
    if not batching(model) or {**shared, **own}.get("ray"):
        refused += ("batch",)
    options = {key: value for key, value in shared.items() if key not in refused} | dict(own)
    return cast(RunOptions, options), model


def _require_every_option_used(
    path: Path, runs: Sequence[StudyRun], spared: Mapping[str, Sequence[str]]
) -> None:
    for name, models in spared.items():
        if len(models) == len(runs):
            raise InputError(f"{path}: {name} applies to none of the study's models.")
    able = {name for run in runs for name in choose_experiments(run.job)[0]}
    for run in runs:
        with _naming(f"{path}: {run.job.label}"):
            nowhere = set(run.job.experiments) - able
            choose_experiments(replace(run.job, experiments=nowhere, skips=False))


def _benchmark_names(file: StudyFile, shared: Mapping[str, Any]) -> list[str]:
    """Each benchmark's own name, or what the file calls it if another has the same."""
    names = []
    for each in file.benchmarks:
        with _naming(f"{file.path}: {each.written}"):
            job = make_job(each.source, cast(RunOptions, {**shared, **each.options}))
        names.append(each.name or job.benchmark.name)
    written = _told_apart(file.benchmarks)
    return [
        own if names.count(own) == 1 else long for own, long in zip(names, written, strict=True)
    ]


def _told_apart(entries: Sequence[Listed]) -> list[str]:
    """Each entry's name. One that is listed twice gains the options in which it differs."""
    names = []
    for entry in entries:
        name = entry.name or entry.written
        twins = [each.options for each in entries if (each.name or each.written) == name]
        # An address may hold a password.
        differing = ", ".join(
            f"server {twins.index(entry.options) + 1}" if key == "base_url" else f"{key}={value}"
            for key, value in entry.options.items()
            if any(twin.get(key) != value for twin in twins)
        )
        names.append(f"{name} [{differing}]" if differing else name)
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"The study lists {twice[0]} twice.")
    return names


def _in_own_folders(runs: Sequence[StudyRun]) -> list[StudyRun]:
    """Runs of one name get a folder for each setting, wherever they stand in the file."""
    uses, placed = Counter(run.folder for run in runs), []
    for run in runs:
        setting = _setting(run.job.settings, identity_of(run.described))
        apart = run.folder.with_name(f"{run.folder.name}_{setting}")
        if out := run.options.get("out"):
            run = replace(run, folder=run_folder.place_of(out))
        elif apart.exists() or (uses[run.folder] > 1 and _stored_setting(run.folder) != setting):
            run = replace(run, folder=apart)
        placed.append(run)
    owners: dict[str, StudyRun] = {}
    for run in placed:
        if (other := owners.setdefault(str(real_path(run.folder)).casefold(), run)) is not run:
            raise InputError(
                f"{other.job.label} and {run.job.label} would share the folder {run.folder}. "
                'Give one of the entries a name = "...".'
            )
    return placed


def _in_earlier_folders(runs: Sequence[StudyRun], parent: Path) -> list[StudyRun]:
    """An entry that is renamed keeps the folder with its replies, so as not to pay again."""
    taken = {real_path(run.folder) for run in runs}
    spare = [folder for folder in sorted(parent.glob("*/")) if real_path(folder) not in taken]
    placed = []
    for run in runs:
        if not (run.options.get("out") or run.folder.exists()):
            moved = (replace(run, folder=folder) for folder in spare)
            run = next(filter(_resumes, moved), run)
            spare = [folder for folder in spare if folder != run.folder]
        placed.append(run)
    return placed


def _resumes(run: StudyRun) -> bool:
    """Whether most of the replies behind the folder's figures are to this run's requests."""
    with suppress(ScriptgapError):
        with run_folder.reading(run.folder) as stored:
            plan = stored.plan()
        # Planning is slow, so first pass over the folders of other models.
        if plan and plan.entries[0].model == run.described.name:
            found = run.estimate()
            return found.stored > found.outdated
    return False


def _setting(settings: Settings, identity: Mapping[str, Setting] | None) -> str:
    return hashlib.sha256(to_json([asdict(settings), identity]).encode()).hexdigest()[:8]


def _stored_setting(folder: Path) -> str | None:
    if not run_folder.holds_run(folder):
        return None
    with run_folder.reading(folder) as stored:
        plan = stored.plan()
    return _setting(plan.settings, plan.identity) if plan else None
