"""From a benchmark and a choice of experiments to a plan and its requests."""

import hashlib
import random
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from scriptgap.benchmarks.items import Item
from scriptgap.benchmarks.pictures import load_pictures
from scriptgap.errors import InputError
from scriptgap.experiments.draws import Draws, current_ids, marks
from scriptgap.experiments.names import ALL
from scriptgap.experiments.prompter import Prompter
from scriptgap.experiments.records import REMEDY_SETTINGS, Ask, Settings
from scriptgap.experiments.registry import EXPERIMENTS, TEMPLATES
from scriptgap.files.pictures import PREPARATION, Picture
from scriptgap.models.protocol import Message, Model, Request, Setting, identity_of
from scriptgap.models.served import from_other_models
from scriptgap.runs.earlier_language import as_before_bundling, with_earlier_instructions
from scriptgap.runs.job import Job
from scriptgap.runs.outdated import outdated
from scriptgap.runs.plan import KEPT_DRAWS, Entry, Plan
from scriptgap.runs.store import Store, to_json

# An experiment's name and, for `remedy`, the remedy's. A command asks for whole branches.
_Branch = tuple[str, str | None]


@dataclass(frozen=True, kw_only=True)
class Work:
    plan: Plan
    # Each distinct request, in the order of asking, with the text that its key is the hash of.
    requests: Mapping[str, tuple[Request, str]]
    missing: Sequence[Request]
    # Each item's unit, by its id.
    unit_of: Mapping[str, str]
    pictures: Collection[Picture]
    draws: Draws
    # The replies that the folder's present figures rest on and this plan leaves out, by cause.
    outdated: Counter[str]

    @property
    def stored(self) -> int:
        return len(self.requests) - len(self.missing)


def choose_experiments(job: Job) -> tuple[list[str], list[str]]:
    """The experiments to run, and a note for each that `all` had to skip."""
    prompter = Prompter(job.benchmark, job.settings, TEMPLATES)
    chosen, notes = [], list(job.notes)
    for name, experiment in EXPERIMENTS.items():
        # The verdict rests on `gap`, and the other experiments are compared with it.
        is_named = name in job.experiments or (experiment.is_in_all and ALL in job.experiments)
        if name != "gap" and not is_named:
            continue
        if (obstacle := experiment.why_not(prompter, job.items)) is None:
            chosen.append(name)
            notes += experiment.notes(prompter)
        elif name == "gap" or (name in job.experiments and not job.skips):
            raise InputError(f"The {name} experiment cannot run: {obstacle}.")
        else:
            notes.append(f"The {name} experiment was skipped: {obstacle}.")
    return chosen, notes


def plan_work(job: Job, model: Model, store: Store | None) -> Work:
    """Plan the job, and keep what earlier commands asked with the very same requests."""
    earlier = store.plan() if store else None
    if earlier is not None:
        job = as_before_bundling(job, earlier.benchmark.language)
    work = _plan_with_best_draws(job, model, store, earlier)
    if (
        earlier is not None
        and (work.missing or work.outdated)
        and (kept := with_earlier_instructions(job, earlier.benchmark.language))
    ):
        other = _plan_with_best_draws(kept, model, store, earlier)
        work = max(work, other, key=lambda each: each.stored)
    if store is None or not (others := from_other_models(store.served(work.requests))):
        return work
    again = [request for key, (request, _) in work.requests.items() if key in others]
    return replace(work, missing=[*again, *work.missing])


def _plan_with_best_draws(
    job: Job, model: Model, store: Store | None, earlier: Plan | None
) -> Work:
    replied = store.replied() if store else set()
    if earlier is not None and earlier.identity is None:
        raise InputError("That folder holds replies imported by `score`. Choose another --out.")
    failed = store.failed() if store else set()
    plan_with = partial(_plan, job, model, earlier, replied, failed)
    seeded = plan_with(None)
    if store is None or earlier is None or not (seeded.missing or seeded.outdated):
        return seeded
    # An edit to one item moves the seeded draws of others. The earlier draws are as fair, so they
    # are kept if that saves requests.
    draws = store.draws(seeded.plan) or store.draws(earlier) or _drawn_again(earlier)
    kept = draws.carried_to(job.benchmark.items, job.settings)
    if seeded.draws.agree_with(kept):
        return seeded
    return max(seeded, plan_with(kept), key=lambda work: work.stored)


def _drawn_again(plan: Plan) -> Draws:
    """Draw again, from its seed, for a plan that was stored without its draws."""
    items = tuple(
        replace(item, image_path=Path(plan.pictures[item.id])) if item.id in plan.pictures else item
        for item in plan.benchmark.items
    )
    settings = replace(plan.settings, prompts={}, caption=None, remedies=())
    prompter = Prompter(replace(plan.benchmark, items=items), settings, TEMPLATES)
    for _ in _asks_for(prompter, {(_branch(entry), entry.id) for entry in plan.entries}):
        pass
    return prompter.drawn.of(items)


def _plan(
    job: Job,
    model: Model,
    earlier: Plan | None,
    replied: set[str],
    failed: set[str],
    kept: Draws | None,
) -> Work:
    prompter = Prompter(job.benchmark, job.settings, TEMPLATES, kept)
    names, notes = choose_experiments(job)
    if kept is not None:
        notes.append(KEPT_DRAWS)
    asks = [ask for name in names for ask in EXPERIMENTS[name].asks(prompter, job.items)]
    wanted = {(_branch(ask), ask.id) for ask in asks}
    now = current_ids(marks(earlier.benchmark.items), job.benchmark.items) if earlier else {}
    before = {(_branch(e), now[e.id]) for e in (earlier.entries if earlier else ()) if e.id in now}
    prompter.settings = settings = _with_earlier_remedies(job.settings, earlier)
    asks += _asks_for(prompter, before - wanted)

    items = job.benchmark.by_id
    pictures = _pictures(items, asks, job.progress)
    identity = identity_of(model)
    made = [
        (ask, *_request(ask, items[ask.id], job.settings, pictures, model.name, identity))
        for ask in _item_by_item(prompter, asks)
    ]
    # Of what earlier commands added, drop the units that they did not finish asking. Keep items
    # whose calls failed: dropping them would leave only the easy ones.
    asked = replied | failed
    unfinished = {
        (_branch(ask), prompter.unit_of[ask.id])
        for ask, request, _ in made
        if request.key not in asked
    }
    made = [
        (ask, request, body)
        for ask, request, body in made
        if (_branch(ask), ask.id) in wanted
        or (_branch(ask), prompter.unit_of[ask.id]) not in unfinished
    ]

    entries = [
        Entry(
            model=model.name,
            experiment=ask.experiment,
            condition=ask.condition,
            id=ask.id,
            script=ask.script,
            key=request.key,
            order=ask.order,
            shown=ask.shown,
        )
        for ask, request, _ in made
    ]
    requests: dict[str, tuple[Request, str]] = {}
    for _, request, body in made:
        requests.setdefault(request.key, (request, body))
    if len(planned := {(_branch(entry), entry.id) for entry in entries}) > len(wanted):
        added = {name for (name, _), _ in planned - wanted}
        more = ", ".join(name for name in EXPERIMENTS if name in added)
        notes.append(f"The figures include what earlier commands added to this run ({more}).")
    if unused := len(replied - requests.keys()):
        notes.append(
            f"{unused:,} stored replies are not in these figures: they belong to other items, "
            "pictures, prompts, settings or models. Their own command brings them back."
        )

    ids = {entry.id for entry in entries}
    benchmark = replace(job.benchmark, items=tuple(i for i in items.values() if i.id in ids))
    digests = {id: picture.digest for id, picture in pictures.items() if id in ids}
    plan = Plan(
        benchmark=benchmark,
        settings=settings,
        entries=entries,
        pictures=digests,
        identity=identity,
        notes=notes,
        price=job.price,
    )
    missing = [request for request, _ in requests.values() if request.key not in replied]
    missing = _failed_last(missing, failed)
    return Work(
        plan=plan,
        requests=requests,
        missing=missing,
        unit_of=prompter.unit_of,
        pictures=pictures.values(),
        draws=prompter.drawn.of(job.benchmark.items),
        outdated=outdated(earlier, plan, replied, now) if earlier else Counter(),
    )


def _branch(each: Ask | Entry) -> _Branch:
    return each.experiment, EXPERIMENTS[each.experiment].branch(each.condition)


def _with_earlier_remedies(settings: Settings, earlier: Plan | None) -> Settings:
    """The settings under which the remedies that earlier commands added stay in the run."""
    kept = {name for _, name in map(_branch, earlier.entries) if name} if earlier else None
    if earlier is None or not kept:
        return settings
    if not settings.remedies:
        settings = replace(settings, **{n: getattr(earlier.settings, n) for n in REMEDY_SETTINGS})
    return replace(settings, remedies=sorted({*settings.remedies, *kept}))


def _asks_for(prompter: Prompter, parts: Collection[tuple[_Branch, str]]) -> Iterator[Ask]:
    asked = {(name, id) for (name, _), id in parts}
    for name, experiment in EXPERIMENTS.items():
        items = [item for item in prompter.benchmark.items if (name, item.id) in asked]
        if items and experiment.why_not(prompter, items) is None:
            asks = experiment.asks(prompter, items)
            yield from (ask for ask in asks if (_branch(ask), ask.id) in parts)


def _item_by_item(prompter: Prompter, asks: Iterable[Ask]) -> list[Ask]:
    """Whole units in a seeded order, so that an interrupted run is a fair sample."""
    units = prompter.shuffled(prompter.units, "work")
    turns = {item.id: n for n, item in enumerate(i for u in units for i in prompter.units[u])}
    names = {name: number for number, name in enumerate(EXPERIMENTS)}
    return sorted(asks, key=lambda ask: (turns[ask.id], names[ask.experiment]))


def _failed_last(requests: Sequence[Request], failed: Collection[str]) -> list[Request]:
    """Ask the items with earlier failures last, in a new order each time.

    Otherwise requests that always fail would stop every resumed run at the same place.
    """
    lot = random.Random().random
    turns = {request.item: lot() for request in requests if request.key in failed}
    return sorted(requests, key=lambda r: (turns.get(r.item, -1), r.key in failed))


def _pictures(items: Mapping[str, Item], asks: Iterable[Ask], progress: bool) -> dict[str, Picture]:
    shown = {turn.picture_of for ask in asks for turn in ask.turns}
    pictures, faults = load_pictures(
        [i for i in items.values() if i.id in shown], progress=progress
    )
    if faults:
        raise InputError("\n".join(fault.message for fault in faults))
    return pictures


def _request(
    ask: Ask,
    item: Item,
    settings: Settings,
    pictures: Mapping[str, Picture],
    model: str,
    identity: Mapping[str, Setting],
) -> tuple[Request, str]:
    shown, own = ask.shown, item.wording(ask.script)
    options = (shown or own).options
    request = Request(
        key="",
        messages=tuple(
            Message(turn.role, turn.text, pictures[turn.picture_of] if turn.picture_of else None)
            for turn in ask.turns
        ),
        options=tuple(options[index] for index in ask.order),
        item=item.id,
        max_tokens=ask.max_tokens,
        exact_cap=settings.max_tokens is not None or settings.rules.answer_cap is not None,
        temperature=settings.temperature_asked,
        seed=settings.seed,
        answer_by=settings.answer_by,
        question=shown.question if shown else own.asked,
        script=shown.script if shown and options != own.options else ask.script,
        captions=ask.captions,
    )
    # The key is this text's hash, so a change to its layout would ask stored runs all over again.
    body = to_json(
        {
            "model": model,
            "identity": identity,
            "messages": [
                {"role": m.role, "text": m.text, "picture": m.picture and m.picture.digest}
                for m in request.messages
            ],
            "preparation": PREPARATION,
            "options": request.options,
            "max_tokens": request.max_tokens,
            "exact_cap": request.exact_cap,
            "temperature": request.temperature,
            "seed": request.seed,
            "answer_by": request.answer_by,
        }
        # An encoder's message holds its captions, and not the question.
        | ({"caption": settings.caption, "question": request.question} if ask.captions else {})
    )
    return replace(request, key=hashlib.sha256(body.encode()).hexdigest()), body
