"""Scoring a run folder. All here is a pure function of the store."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import fields, replace
from pathlib import Path
from typing import get_args

from scriptgap.analysis.findings import find
from scriptgap.analysis.metrics import measure
from scriptgap.analysis.reading import Reader
from scriptgap.analysis.records import Evaluation
from scriptgap.analysis.remedies import (
    attempts,
    judge_remedies,
    pivot_choices,
    rewordings,
    with_answers,
)
from scriptgap.analysis.second_reading import second_reading
from scriptgap.analysis.serving import of_one_model, served_by, serving_caveats, serving_notes
from scriptgap.analysis.signature import identity_as_sent, items_digest, signature
from scriptgap.analysis.usage import usage_by_script
from scriptgap.analysis.verdict import word_verdict
from scriptgap.benchmarks.caveats import benchmark_doubts, conceptless_notes
from scriptgap.display.text import listed
from scriptgap.errors import InputError
from scriptgap.experiments.figures import Figures
from scriptgap.experiments.grid import build_grid
from scriptgap.experiments.records import TOO_LONG, UNRECORDED, Outcome
from scriptgap.experiments.registry import EXPERIMENTS
from scriptgap.experiments.remedies.registry import REMEDIES
from scriptgap.files.rows import first_few, quoted
from scriptgap.models.protocol import Setting, is_cap
from scriptgap.models.served import main_model
from scriptgap.options import MatcherName
from scriptgap.runs import run_folder, store
from scriptgap.runs.plan import Entry, require_matcher


def read_run(
    folder: Path, matcher: MatcherName | None, opened: store.Store | None = None
) -> tuple[store.Contents, MatcherName]:
    """The folder's contents, and the matcher to read them by: its protocol's unless given."""
    if matcher is not None and matcher not in get_args(MatcherName):
        raise InputError(f"The matcher is 'controlled', 'paper' or 'source', not '{matcher}'.")
    with nullcontext(opened) if opened else run_folder.reading(folder) as stored:
        contents = stored.contents()
    if contents is None:
        raise InputError(f"{folder} holds no run yet: its command ended before anything was asked.")
    settings = contents.plan.settings
    matcher = matcher or settings.matcher or settings.protocol
    require_matcher(matcher, settings, readable=_is_readable(contents))
    return of_one_model(contents), matcher


def _is_readable(contents: store.Contents) -> bool:
    return any(item.option_count for item in contents.plan.benchmark.items) and all(
        reply.ending != UNRECORDED for reply in contents.replies.values()
    )


def evaluate(
    folder: Path | str, *, matcher: MatcherName | None = None, opened: store.Store | None = None
) -> list[Evaluation]:
    """One evaluation for each model in the run. `opened` is its store, if that is open."""
    folder = run_folder.place_of(folder)
    contents, matcher = read_run(folder, matcher, opened)
    plan, digest = contents.plan, items_digest(contents.plan)
    by_model: dict[str, list[Entry]] = {}
    for entry in plan.entries:
        by_model.setdefault(entry.model, []).append(entry)

    reader, served = Reader(contents, matcher), main_model(served_by(contents))
    settings = replace(plan.settings, matcher=matcher)
    rereads = settings.keeps_verdicts and _is_readable(contents)
    second = Reader(contents, "controlled") if rereads else None
    doubts = tuple(benchmark_doubts(plan.benchmark, plan.pictures, settings.caption))
    notes = [*plan.notes, *conceptless_notes(plan.benchmark.items)]
    evaluations = []
    for model, entries in by_model.items():
        outcomes = tuple(map(reader.outcome, entries))
        remedies = attempts(contents, entries, outcomes)
        outcomes = tuple(with_answers(outcomes, remedies))
        present = {entry.experiment for entry in entries}
        experiments = tuple(name for name in EXPERIMENTS if name in present)
        grid = build_grid(plan.benchmark, settings, outcomes)
        grid = replace(grid, choices=pivot_choices(remedies))
        figures = Figures(
            benchmark=plan.benchmark,
            settings=settings,
            grid=grid,
            metrics=measure(model, grid, experiments),
            imported=plan.identity is None,
            pictures=plan.pictures,
        )
        reread: list[str] = []
        if second:
            more, reread = second_reading(model, figures, list(map(second.outcome, entries)))
            figures = replace(figures, metrics=(*figures.metrics, *more))
        paired = figures = replace(figures, trials=judge_remedies(figures, model, remedies))
        if not grid.pairs_failures and any(row.outcome == "error" for row in outcomes):
            # The study's handling of failed calls can even reverse a gap, so it must not decide.
            fair = replace(grid, pairs_failures=True)
            paired = replace(figures, grid=fair, metrics=measure(model, fair, experiments))
        finding = find(paired)
        keys = {entry.key for entry in entries}
        missing = keys.difference(contents.replies)
        sent = _distinct_settings(contents, keys - missing)
        caveats = [*_incomplete(contents, entries, missing), *reread, *doubts, *_too_long(outcomes)]
        caveats += serving_caveats(contents, entries, served)
        evaluations.append(
            Evaluation(
                **{field.name: getattr(figures, field.name) for field in fields(Figures)},
                finding=finding,
                paired=paired,
                folder=folder,
                model=model,
                served_model=served,
                identity=identity_as_sent(plan, sent),
                matcher=matcher,
                experiments=experiments,
                outcomes=outcomes,
                reworded=rewordings(remedies),
                verdict=word_verdict(paired, finding, caveats),
                benchmark_doubts=doubts,
                signature=signature(plan, digest, entries, matcher, sent, served),
                usage=tuple(usage_by_script(contents, model, entries)),
                sent=sent,
                notes=(*notes, *_unequal_settings(sent), *serving_notes(contents, model, served)),
                missing=len(missing),
                stopped=contents.stopped or _commonest_cause(contents, missing),
            )
        )
    return evaluations


def _too_long(outcomes: Sequence[Outcome]) -> Iterator[str]:
    if rows := [row for row in outcomes if row.rule == TOO_LONG]:
        named = [f"{quoted(row.reply or '')} (item {row.id}, {row.script})" for row in rows]
        yield f"Captions too long for the encoder count as cut off: {first_few(named, 3)}."


def _distinct_settings(
    contents: store.Contents, keys: set[str]
) -> tuple[Mapping[str, Setting], ...]:
    replies = map(contents.replies.__getitem__, keys)
    distinct = {tuple(sorted(reply.sent.items())) for reply in replies if reply.sent}
    return tuple(map(dict, sorted(distinct, key=repr)))


def _unequal_settings(sent: Sequence[Mapping[str, Setting]]) -> Iterator[str]:
    """A provider can change its mind, or a machine its library, between two sittings of a run."""
    # The token cap differs between experiments by design.
    names = sorted({name for each in sent for name in each if not is_cap(name)})
    if unequal := [name for name in names if len({each.get(name) for each in sent}) > 1]:
        yield f"Not all requests were sent with the same {listed(unequal)}."


def _incomplete(
    contents: store.Contents, entries: Sequence[Entry], missing: set[str]
) -> Iterator[str]:
    if not missing:
        return
    plan = contents.plan
    scripts = Counter(
        script for script, key in {(e.script, e.key) for e in entries} if key in missing
    )
    where = ", ".join(f"{count:,} in {script}" for script, count in sorted(scripts.items()))
    effect = (
        "As in the study, a failed call leaves its own script's accuracy, and is wrong in SCR "
        "and in fewshot; this verdict rests on the items with a reply in every script."
        if not plan.settings.rules.pairs_failures
        else "Their items are left out of every script alike."
    )
    finish = "Add them and score again" if plan.identity is None else "Repeat the same command"
    lacking = f"{len(missing):,} requests have" if len(missing) > 1 else "1 request has"
    yield f"The run is incomplete: {lacking} no reply ({where}). {effect} {finish} to finish it."
    if contents.stopped:
        yield f"It stopped early: {contents.stopped.rstrip('.')}."
    elif cause := _commonest_cause(contents, missing):
        yield f"The commonest cause: {cause.rstrip('.')}."


def _commonest_cause(contents: store.Contents, missing: set[str]) -> str | None:
    causes = Counter(contents.failures[key] for key in sorted(missing & contents.failures.keys()))
    return causes.most_common(1)[0][0] if causes else None


def named_apart(evaluations: Sequence[Evaluation]) -> tuple[Evaluation, ...]:
    """Tell runs of one model name apart by their folders, in every row that they hold."""
    names = [evaluation.model for evaluation in evaluations]
    folders = [evaluation.folder for evaluation in evaluations]
    for places in (
        [each.resolve().name for each in folders],
        [each.as_posix() for each in folders],
    ):
        uses = Counter(names)
        names = [
            f"{run.model} ({place})" if uses[name] > 1 else name
            for run, name, place in zip(evaluations, names, places, strict=True)
        ]
    return tuple(renamed(run, name) for run, name in zip(evaluations, names, strict=True))


def renamed(evaluation: Evaluation, name: str) -> Evaluation:
    if name == evaluation.model:
        return evaluation
    return replace(
        evaluation,
        model=name,
        metrics=tuple(replace(row, model=name) for row in evaluation.metrics),
        outcomes=tuple(replace(row, model=name) for row in evaluation.outcomes),
    )


def as_remedied(run: Evaluation, remedy: str) -> Evaluation:
    """The run as if its `gap` questions had been asked with the remedy, for the gate to judge."""
    if (trial := next((each for each in run.trials if each.remedy == remedy), None)) is None:
        raise InputError(
            f"{run.folder} has no figures for the remedy '{remedy}'. "
            f"Add one of {listed(REMEDIES)} with: run --remedies NAME."
        )
    outcomes = tuple(
        replace(row, experiment="gap", condition=None)
        for row in run.outcomes
        if (row.experiment, row.condition) == ("remedy", remedy)
    )
    grid = replace(build_grid(run.benchmark, run.settings, outcomes), pairs_failures=True)
    gains = [row for row in run.rows("remedy", "remedy_gain") if row.condition == remedy]
    remedied = replace(
        run,
        grid=grid,
        outcomes=outcomes,
        experiments=("gap",),
        metrics=measure(run.model, grid, ["gap"]),
        trials=(trial,),
        notes=(*run.notes, f"The figures of gap are those with the remedy {remedy}."),
    )
    finding = find(remedied)
    verdict = word_verdict(remedied, finding, [])
    metrics = (*remedied.metrics, *gains)
    return replace(remedied, finding=finding, paired=remedied, verdict=verdict, metrics=metrics)
