"""Asking a model for the replies that a plan lacks."""

import math
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import Any, get_args

from scriptgap.errors import InputError, RunStopped, log
from scriptgap.files import limits
from scriptgap.models.batches import batching
from scriptgap.models.protocol import TOKEN_COUNTS, Failure, Model, Reply, Request, Setting, Stop
from scriptgap.models.secrets import redact
from scriptgap.models.served import change_of_model, main_model, stand_in
from scriptgap.runs.batches import collect, must_collect_first, still_out
from scriptgap.runs.budget import Budget, Spending, Tariff, spent_in
from scriptgap.runs.decoding import StoredDecoding
from scriptgap.runs.job import Job
from scriptgap.runs.outdated import outdated_note
from scriptgap.runs.planner import Work, plan_work
from scriptgap.runs.progress import progress_bar
from scriptgap.runs.store import Store

_LONGEST_NAME = 200

_Answer = Callable[[Iterable[Request]], Iterator[Reply | Failure]]


def carry_out(
    job: Job,
    model: Model,
    store: Store,
    budgets: Sequence[Budget] = (),
    interrupted: threading.Event | None = None,
    meanwhile: Callable[[], None] | None = None,
) -> bool:
    """Plan the job and ask what is missing; False if the user interrupted the asking.

    A run that has to stop keeps its cause in the store. A study adds its own `budgets`, and
    passes Ctrl-C on through `interrupted`, since only the main thread hears it. `meanwhile` is
    called in a thread while replies are awaited.
    """
    who = f"{job.label}: " if job.label else ""
    interrupted, tariff = interrupted or threading.Event(), Tariff.of(model, job.price)
    work = plan_work(job, model, store)
    if must_collect_first(
        job, work, model, store, capped=bool(budgets) or job.max_cost is not None
    ):
        try:
            collect(model, store, tariff, budgets, interrupted)
        except (RunStopped, KeyboardInterrupt) as stop:
            # The stored figures are reported only if they are of this command's plan.
            if (stored := store.plan()) is None or list(stored.entries) != list(work.plan.entries):
                raise
            return _ended_early(stop, store, who)
        work = plan_work(job, model, store)
    if work.outdated:
        log.warning("%s%s", who, outdated_note(work.outdated, len(work.missing)))
    # A plan that would replace finished figures is saved only once the model has replied. So a
    # mistyped model or setting leaves the folder as it was.
    plan_saved = not work.outdated or not work.missing
    if plan_saved:
        _save_plan(work, store)
    if not work.missing:
        log.info(
            "%sEvery reply is stored already, so the model was not asked. "
            "For a new model under the same name, choose another --out.",
            who,
        )
        return True
    decoding = StoredDecoding(work.plan.entries, store.settings_sent(work.requests))
    requests = {each.key: replace(each, sent_before=decoding.first) for each in work.missing}
    served = store.served(work.requests)
    main = main_model(served)
    if job.max_cost is not None:
        budgets = [*budgets, Budget(cap=job.max_cost, spent=spent_in(store, tariff))]
    spending = None
    if budgets and not tariff.is_free:
        spending = Spending(work, store, tariff, budgets, batch=job.batch)
    answer: _Answer = model.answer
    if job.batch and (able := batching(model)):
        answer = partial(able.answer_in_batches, ledger=store, interrupted=interrupted)
    try:
        with (
            ThreadPoolExecutor(1) as helper,
            progress_bar(
                len(work.requests), len(work.missing), shown=job.progress, who=who
            ) as advance,
            # Closed at once, or the adapter's threads would run on until garbage collection.
            closing(_answers(answer, list(requests.values()), spending)) as results,
        ):
            for number, given in enumerate(results):
                result = _checked(given, requests, model.name)
                if spending:
                    spending.note(result)
                decoding.require_same(result)
                if not plan_saved and isinstance(result, Reply):
                    _save_plan(work, store)
                    plan_saved = True
                if isinstance(result, Reply) and result.key in served:
                    store.set_aside(result.key)
                store.save(result)
                if meanwhile and number == 0:
                    helper.submit(meanwhile)
                advance(isinstance(result, Failure))
                main = _require_same_model(result, main, model.name)
                if interrupted.is_set():
                    raise KeyboardInterrupt
        if not plan_saved:
            _save_plan(work, store)
    except (RunStopped, KeyboardInterrupt) as stop:
        if plan_saved:
            return _ended_early(stop, store, who)
        if isinstance(stop, KeyboardInterrupt):
            raise
        raise RunStopped(f"{redact(str(stop))} The folder's earlier run is as it was.") from None
    return True


def _ended_early(stop: RunStopped | KeyboardInterrupt, store: Store, who: str) -> bool:
    by_itself = isinstance(stop, RunStopped)
    if cause := f"{redact(str(stop)) * by_itself} {still_out(store)}".strip():
        log.error("%sStopped: %s", who, cause)
        # On a full disk this fails too, and the line above has said why.
        with suppress(RunStopped):
            store.save_stop(cause)
    return by_itself


def _save_plan(work: Work, store: Store) -> None:
    bodies = ((key, body) for key, (_, body) in work.requests.items())
    store.save_plan(work.plan, draws=work.draws, requests=bodies, pictures=work.pictures)


def _answers(
    answer: _Answer, requests: Sequence[Request], spending: Spending | None
) -> Generator[Reply | Failure, None, None]:
    if spending is None:
        yield from answer(iter(requests))
        return
    with closing(spending.rounds(requests)) as rounds:
        for affordable in rounds:
            yield from answer(affordable)


def _require_same_model(result: Reply | Failure, main: str | None, spec: str) -> str | None:
    """Stop if another model answers than `main`, which gave the first reply. Returns `main`."""
    # A batch is paid for, so all of it is stored. The analysis then keeps to one model.
    if isinstance(result, Failure) or result.batched or result.served_model in (None, main):
        return main
    if main is not None:
        raise RunStopped(
            f"The model has changed: {change_of_model(str(result.served_model), main)}. "
            "Name the exact model in --model, and use a new --out."
        )
    if other := stand_in(spec, result.served_model):
        log.warning("%s answers in place of %s.", other, spec)
    return result.served_model


def _checked(result: object, requests: Mapping[str, Request], model: str) -> Reply | Failure:
    """Users bring their own models, and a faulty reply would be stored for ever."""
    if not isinstance(result, Reply | Failure) or result.key not in requests:
        raise InputError(f"{model} must yield a Reply or a Failure with its request's key.")
    if isinstance(result, Failure):
        return replace(result, cause=redact(str(result.cause)))
    if not isinstance(result.text, str) or result.stop not in get_args(Stop):
        raise InputError(
            f"{model} must give a Reply a text, and a stop out of {', '.join(get_args(Stop))}."
        )
    if len(result.text) > limits.REPLY_CHARACTERS:
        amount = f"the reply has {len(result.text):,} characters"
        return Failure(result.key, f"{amount}; the limit is {limits.REPLY_CHARACTERS:,}")
    if not all(isinstance(value, Setting) for value in result.sent.values()):
        raise InputError(f"{model} may put only text, numbers and truth values in `sent`.")
    served = "".join(filter(str.isprintable, str(result.served_model or "")[:_LONGEST_NAME]))
    # NumPy's and torch's numbers become Python's.
    given = {name: getattr(result, name) for name in TOKEN_COUNTS}
    counts: dict[str, Any] = {name: int(n) for name, n in given.items() if n is not None}
    scores = None if result.scores is None else tuple(map(float, result.scores))
    if scores is not None and len(scores) != len(requests[result.key].options):
        raise InputError(f"{model} must give one score for each option.")
    if scores is not None and any(map(math.isnan, scores)):
        return Failure(result.key, "an option's score was not a number")
    return replace(result, scores=scores, served_model=served or None, **counts)
