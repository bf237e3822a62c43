"""`run`, from its options to its page.

It stands apart from `api.py` so that the first request need not wait for the report's modules.
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Unpack, overload

from scriptgap.errors import InputError, log
from scriptgap.models.protocol import Model
from scriptgap.options import RunOptions
from scriptgap.reporting.page_file import page_of, require_own_page
from scriptgap.runs import run_folder
from scriptgap.runs.budget import Tariff
from scriptgap.runs.estimate import Estimate, estimate
from scriptgap.runs.job import default_folder, fitted_to, make_job, opened_model
from scriptgap.runs.planner import choose_experiments
from scriptgap.runs.runner import carry_out
from scriptgap.runs.store import Store

if TYPE_CHECKING:
    from scriptgap.reporting.result import Result


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended a run. `result` covers the items that were finished."""

    def __init__(self, result: "Result") -> None:
        super().__init__()
        self.result = result


@overload
def run(
    benchmark: Path | str,
    model: str | Model,
    *,
    dry_run: Literal[False] = False,
    **options: Unpack[RunOptions],
) -> "Result": ...
@overload
def run(
    benchmark: Path | str,
    model: str | Model,
    *,
    dry_run: Literal[True],
    **options: Unpack[RunOptions],
) -> Estimate: ...
def run(
    benchmark: Path | str,
    model: str | Model,
    *,
    dry_run: bool = False,
    **options: Unpack[RunOptions],
) -> "Result | Estimate":
    """Ask a model a benchmark's items in every script, score the replies and write the report.

    `model` is a spec such as "openai/gpt-4o", or an object that follows `Model`. The options are
    the command's flags: see `RunOptions`. Repeating a call resumes its run. Where calls failed
    or the run had to stop, the result is not `complete`, and its verdict says why.
    """
    job = make_job(benchmark, options)
    # An experiment that cannot run is refused before a folder is made or a cluster started.
    choose_experiments(job)
    with opened_model(model, options, dry_run=dry_run) as opened:
        job = fitted_to(opened, job, options)
        choose_experiments(job)
        usual = default_folder(job.benchmark.name, opened.name, settings=job.settings)
        folder = run_folder.place_of(options.get("out") or usual)
        if dry_run:
            return estimate(job, opened, folder)
        if job.max_cost is not None:
            Tariff.of(opened, job.price).require_known()
        require_own_page(page_of(folder))
        with run_folder.writing(folder) as stored:
            if not carry_out(job, opened, stored, meanwhile=_load_reporting):
                raise Interrupted(conclude(folder, stored))
            return conclude(folder, stored)


def _load_reporting() -> None:
    """What `conclude` and the terminal are slow to load."""
    from scriptgap.reporting.page import compile_templates

    for module in ("scriptgap.reporting.paper", "scriptgap.reporting.terminal", "scipy.special"):
        import_module(module)
    compile_templates()


def conclude(folder: Path, stored: Store | None = None, result: "Result | None" = None) -> "Result":
    """Score a run folder, unless its `result` is at hand, and write its page."""
    from scriptgap.analysis.evaluation import evaluate
    from scriptgap.reporting.page import write_page
    from scriptgap.reporting.paper import has_paper_files, write_paper_files
    from scriptgap.reporting.result import Result

    result = result or Result(evaluate(folder, opened=stored))
    try:
        result.report = page = write_page(result, page_of(folder))
        # What `report` once wrote here must not keep the old numbers beside the new page.
        if has_paper_files(page.parent):
            write_paper_files(result, page.parent)
    except InputError as error:
        if result.complete:
            raise
        # The full disk that stopped the run must not hide its result too.
        log.error("%s", error)
    return result
