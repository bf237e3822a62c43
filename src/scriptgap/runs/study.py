"""Carrying out a study: each provider in a lane of its own, and local models one after another."""

import gc
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from itertools import groupby

from scriptgap.errors import ScriptgapError, log
from scriptgap.files.paths import real_path
from scriptgap.models.hosted.dispatch import POLL_SECONDS
from scriptgap.models.protocol import identity_of
from scriptgap.models.registry import is_local
from scriptgap.models.secrets import redact
from scriptgap.options import ModelOptions
from scriptgap.runs import run_folder
from scriptgap.runs.budget import Budget, spent_in
from scriptgap.runs.job import opened_model
from scriptgap.runs.runner import carry_out
from scriptgap.runs.study_plan import RUNS, Study, StudyRun

# How long Ctrl-C waits for the lanes to store the replies in hand.
_GRACE_SECONDS = 2.0
_INTERRUPTED = "The study was interrupted."


@dataclass
class StudyEnd:
    """How a study went. A run that stopped in good order is no failure: its folder says why."""

    failures: dict[StudyRun, str]
    interrupted: threading.Event = field(default_factory=threading.Event)

    def reportable(self, run: StudyRun) -> bool:
        """A run that failed may have left the figures of other settings in its folder."""
        if run not in self.failures:
            return True
        with suppress(ScriptgapError):
            if run_folder.holds_run(run.folder):
                found = run.estimate()
                return found.stored > 0 and not found.outdated
        return False


def carry_out_study(study: Study) -> StudyEnd:
    # Planning reads every picture, so a faulty one is found before any money is spent.
    one_a_benchmark = {run.benchmark: run for run in study.runs}.values()
    checked = one_a_benchmark if study.max_cost is None else study.runs
    costs = {run: run.estimate().cost_usd or 0.0 for run in checked}
    ending = StudyEnd(dict.fromkeys(study.runs, _INTERRUPTED))
    if study.max_cost is None:
        _side_by_side(dict.fromkeys(study.runs, ()), ending)
        return ending

    # Each run first gets a share of the money, so that the fastest provider does not take it all
    # and every model answers about as many items. What they leave is then open to all.
    whole, shares = _budgets(study, study.max_cost, costs)
    # The share is tested first, so that a run which both would stop still gets its second turn.
    _side_by_side({run: (shares[run], whole) for run in study.runs}, ending)
    if not ending.interrupted.is_set():
        _side_by_side({run: (whole,) for run in study.runs if shares[run].reached}, ending)
    return ending


def _budgets(
    study: Study, cap: float, costs: Mapping[StudyRun, float]
) -> tuple[Budget, dict[StudyRun, Budget]]:
    tariffs = {real_path(run.folder): run.tariff for run in study.runs}
    spent = 0.0
    # The money of a model that has since left the file is spent all the same.
    for folder in {*tariffs, *map(real_path, (study.folder / RUNS).glob("*/"))}:
        if run_folder.holds_run(folder):
            with run_folder.reading(folder) as stored:
                spent += spent_in(stored, tariffs.get(folder))
    whole = Budget(cap=cap, spent=spent, name="the study's --max-cost")
    part = max(0.0, cap - whole.spent) / (sum(costs.values()) or 1.0)
    name = "this run's share of what is left"
    return whole, {run: Budget(cap=part * costs[run], spent=0.0, name=name) for run in study.runs}


def _side_by_side(budgets: Mapping[StudyRun, Sequence[Budget]], ending: StudyEnd) -> None:
    lanes: dict[object, list[StudyRun]] = {}
    for run in budgets:
        lanes.setdefault(_lane(run), []).append(run)
    here = lanes.pop(None, [])
    # Daemons, so that a call that hangs cannot hold up Ctrl-C.
    threads = [
        threading.Thread(target=_in_turn, args=(lane, budgets, ending), daemon=True)
        for lane in lanes.values()
    ]
    try:
        for thread in threads:
            thread.start()
        _in_turn(here, budgets, ending)
        while not ending.interrupted.is_set() and (busy := [t for t in threads if t.is_alive()]):
            busy[0].join(POLL_SECONDS)
    except KeyboardInterrupt:
        ending.interrupted.set()
    deadline = time.monotonic() + _GRACE_SECONDS
    for thread in (thread for thread in threads if thread.is_alive()):
        thread.join(max(0.0, deadline - time.monotonic()))


def _lane(run: StudyRun) -> object:
    """Models at one provider share its rate limit. None is this machine, and its one Ray."""
    name = run.described.name
    if is_local(name) or run.options.get("ray"):
        return None
    if run.job.batch:
        # A batch can take a day, which no other run should wait for.
        return run
    return name.partition("/")[0], identity_of(run.described).get("endpoint")


def _in_turn(
    runs: Sequence[StudyRun], budgets: Mapping[StudyRun, Sequence[Budget]], ending: StudyEnd
) -> None:
    for same_model in _sharing_weights(runs):
        with ExitStack() as stack:
            model = None
            for run in same_model:
                if ending.interrupted.is_set():
                    return
                try:
                    model = model or stack.enter_context(
                        opened_model(run.described.name, run.options, dry_run=False)
                    )
                    with run_folder.writing(run.folder) as stored:
                        if carry_out(run.job, model, stored, budgets[run], ending.interrupted):
                            ending.failures.pop(run, None)
                        else:
                            ending.interrupted.set()
                except KeyboardInterrupt:
                    ending.interrupted.set()
                except Exception as error:
                    # Whatever one model does, such as running out of memory, the others go on.
                    known = isinstance(error, ScriptgapError)
                    ending.failures[run] = redact(str(error) if known else repr(error))
                    log.error("%s: %s", run.job.label, ending.failures[run])
        if is_local(same_model[0].described.name):
            # The next model needs this one's memory.
            del model
            gc.collect()


def _sharing_weights(runs: Sequence[StudyRun]) -> Iterator[list[StudyRun]]:
    """A local model is loaded once for all benchmarks. A hosted one learns its settings anew."""

    def weights(run: StudyRun) -> object:
        if not is_local(run.described.name):
            return run
        shaping = (*ModelOptions.__annotations__, "ray", "ray_workers", "ray_gpus")
        return run.model, [run.options.get(name) for name in shaping]

    return (list(group) for _, group in groupby(runs, weights))
