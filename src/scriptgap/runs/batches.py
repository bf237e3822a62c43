"""Batches that outlast a command. Their requests are paid for, so none may be asked again."""

import threading
from collections.abc import Sequence
from contextlib import closing

from scriptgap.display.text import counted
from scriptgap.errors import InputError, log
from scriptgap.models.batches import batching
from scriptgap.models.protocol import Model
from scriptgap.runs.budget import Budget, Tariff, spent_in
from scriptgap.runs.job import Job
from scriptgap.runs.planner import Work
from scriptgap.runs.store import Store


def must_collect_first(job: Job, work: Work, model: Model, store: Store, *, capped: bool) -> bool:
    """Whether the model's batches must end before more is asked, and not while it is asked."""
    if not (batches := store.batches()):
        return False
    able, missing = batching(model), {request.key for request in work.missing}
    own: set[str] = set()
    for batch in batches:
        if able and able.owns(batch):
            own.update(batch.lines)
        elif missing.isdisjoint(batch.lines):
            log.warning("A batch for %s is still out. Its own command collects it.", batch.model)
        else:
            raise InputError("Some of these requests are in a batch. Collect it with --batch.")
    # Under a cap, only the results tell how much money is left.
    return bool(own) and (capped or not job.batch or not own <= missing)


def collect(
    model: Model,
    store: Store,
    tariff: Tariff,
    budgets: Sequence[Budget],
    interrupted: threading.Event,
) -> None:
    """Store the results of the model's batches. The budgets have counted them at their most."""
    able = batching(model)
    assert able
    log.info("Collecting the batches that an earlier command submitted, before more is asked.")
    before = spent_in(store, tariff) if budgets else 0.0
    try:
        with closing(able.answer_in_batches((), store, interrupted)) as results:
            for result in results:
                store.save(result)
    finally:
        for budget in budgets:
            budget.add(spent=spent_in(store, tariff) - before)


def still_out(store: Store) -> str:
    if not (count := len(store.batches())):
        return ""
    out = counted(count, "batch is", "batches are")
    return f"{out} still with the provider, and the same command collects the results."
