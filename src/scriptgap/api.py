"""The public functions, one for each command."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, Unpack, get_args, overload

from scriptgap.analysis.evaluation import as_remedied, evaluate
from scriptgap.analysis.export import export_outcomes
from scriptgap.analysis.gate import judge_release, require_fraction
from scriptgap.analysis.overview import Place
from scriptgap.authoring.audit import Audit, audit
from scriptgap.authoring.convert import Converted, convert
from scriptgap.authoring.demo import demo_benchmark
from scriptgap.authoring.generate import Generated, generate
from scriptgap.authoring.generate.folder import BENCHMARK
from scriptgap.authoring.importing import Imported, import_benchmark
from scriptgap.authoring.review import (
    Agreement,
    Merged,
    review_agreement,
    review_merge,
    review_sheet,
)
from scriptgap.authoring.starter import LanguageCheck, NewLanguage, language_check, language_new
from scriptgap.benchmarks.loading import load_benchmark
from scriptgap.benchmarks.sampling import sample
from scriptgap.errors import InputError, RunStopped, ScriptgapError, log
from scriptgap.experiments.records import Metric, Outcome, Settings
from scriptgap.files.paths import user_path
from scriptgap.files.pictures import Picture
from scriptgap.importers.sources import Files, given_files
from scriptgap.languages.folders import GENERAL
from scriptgap.languages.registry import load_language
from scriptgap.languages.transliterate.directions import transliterate
from scriptgap.models.protocol import Failure, Message, Model, Reply, Request, answers_by
from scriptgap.models.registry import is_local
from scriptgap.options import MatcherName, ProtocolName, RunOptions, flag_name
from scriptgap.reporting.browser import MOST_ITEMS, items_wanted
from scriptgap.reporting.page import BROWSER_BYTES, write_page
from scriptgap.reporting.page_file import PAGE, page_of, require_own_page
from scriptgap.reporting.paper import write_paper_files
from scriptgap.reporting.result import CheckResult, Result
from scriptgap.reporting.study import StudyResult
from scriptgap.running import Interrupted, conclude, run
from scriptgap.runs import run_folder
from scriptgap.runs.chats import write_chats
from scriptgap.runs.estimate import Estimate
from scriptgap.runs.job import check_choice, default_folder, make_job, opened_model
from scriptgap.runs.study import carry_out_study
from scriptgap.runs.study_file import read_study
from scriptgap.runs.study_plan import StudyEstimate, estimate_study, plan_study

__all__ = [
    "Agreement",
    "Audit",
    "CheckResult",
    "Converted",
    "Estimate",
    "Failure",
    "Generated",
    "Imported",
    "InputError",
    "Interrupted",
    "LanguageCheck",
    "Merged",
    "Message",
    "Metric",
    "Model",
    "NewLanguage",
    "Outcome",
    "Picture",
    "Reply",
    "Request",
    "Result",
    "RunOptions",
    "RunStopped",
    "ScriptgapError",
    "StudyEstimate",
    "StudyResult",
    "audit",
    "check",
    "convert",
    "demo",
    "export",
    "generate",
    "import_benchmark",
    "language_check",
    "language_new",
    "report",
    "review_agreement",
    "review_merge",
    "review_sheet",
    "run",
    "score",
    "study",
    "transliterate",
]

DEMO_MODEL = "hf/google/siglip2-base-patch16-224"


@overload
def study(
    file: Path | str, *, dry_run: Literal[False] = False, **options: Unpack[RunOptions]
) -> StudyResult: ...
@overload
def study(
    file: Path | str, *, dry_run: Literal[True], **options: Unpack[RunOptions]
) -> StudyEstimate: ...
def study(
    file: Path | str, *, dry_run: bool = False, **options: Unpack[RunOptions]
) -> StudyResult | StudyEstimate:
    """Run every model of a study file on every benchmark, and write one report on them all.

    The options, such as `out` and `max_cost`, take the place of those at the top of the file.
    Repeating a call resumes the study. Where a model failed or the cap was reached, the others'
    figures are returned, and the result is not `complete`.
    """
    given = {name: value for name, value in options.items() if value is not None}
    listed = read_study(user_path(file))
    if dry_run:
        # A dry run leaves nothing behind.
        with TemporaryDirectory() as scratch:
            return estimate_study(plan_study(listed, given, partial(_draw_once, scratch=scratch)))
    planned = plan_study(listed, given, _draw_once)
    for folder in (planned.folder, *(each.folder for each in planned.runs)):
        require_own_page(page_of(folder))
    with run_folder.locked(planned.folder / ".lock", planned.folder):
        ending = carry_out_study(planned)
        failures = {Place(*place): cause for place, cause in planned.unavailable.items()}
        runs = {}
        for each in planned.runs:
            place = Place(each.model, each.benchmark)
            if cause := ending.failures.get(each):
                failures[place] = cause
            if ending.reportable(each):
                [runs[place]] = conclude(each.folder).evaluations
        if not runs:
            if ending.interrupted.is_set():
                raise KeyboardInterrupt
            causes = (f"{model} on {name}: {why}" for (model, name), why in failures.items())
            raise RunStopped("\n".join(["No run of the study has any figures.", *causes]))
        result = StudyResult(runs, failures=failures, notes=planned.notes)
        write_paper_files(result, planned.folder)
        result.report = write_page(result, planned.folder / PAGE)
    if ending.interrupted.is_set():
        raise Interrupted(result)
    return result


def _draw_once(arguments: Mapping[str, Any], out: Path, scratch: str | None = None) -> Path:
    """A benchmark that is drawn already is kept: newer wording would ask its replies again."""
    if (out / BENCHMARK).is_file():
        if isinstance(arguments["language"], Path):
            log.warning("%s is kept as it was drawn. To use later edits, delete that folder.", out)
        return out
    out = Path(scratch, out.name) if scratch else out
    log.info("Drawing %s.", out.name)
    for note in generate(out=out, **arguments).notes:
        log.warning("%s: %s", out.name, note)
    return out


def score(
    replies: Files,
    benchmark: Path | str | None = None,
    *,
    labels: str | None = None,
    chance: float | None = None,
    matcher: MatcherName | None = None,
    metric: str | None = None,
    protocol: ProtocolName = "controlled",
    language: Path | str | None = None,
    out: Path | str | None = None,
) -> Result:
    """Score results that were made elsewhere, and write the report.

    `replies` is a file or a folder, a list of them (each alone or as "SCRIPT=FILE"), or a mapping
    from script to file. A table with `id`, `script` and `reply` needs its `benchmark`, and the
    `labels` that the prompt showed, such as "ABCD". A table with `correct`, a harness's logs and
    the study's own files need none. A source's verdicts are kept unless `matcher` says otherwise;
    `metric` chooses among its scores, and `chance` is the accuracy of a guess.
    """
    from scriptgap.importers.importing import import_replies, name_of, read_import
    from scriptgap.importers.previews import previewing

    check_choice("--protocol", protocol, get_args(ProtocolName))
    check_choice("--matcher", matcher or protocol, get_args(MatcherName))
    loaded = None
    if benchmark is not None:
        try:
            loaded = load_benchmark(benchmark, language=language)
        except InputError as error:
            # Scoring needs no picture, so a faulty path to one is no reason to refuse.
            loaded = load_benchmark(benchmark, language=language, with_pictures=False)
            log.warning("The page will show no pictures: %s", error)
    given = given_files(replies)
    settings = Settings(protocol=protocol, labels=labels, chance=chance, matcher=matcher)
    source = read_import(given, loaded, settings, metric=metric, language=language)
    folder = run_folder.place_of(out or default_folder(name_of(given), settings=source.settings))
    require_own_page(page_of(folder))
    with run_folder.writing(folder) as stored:
        import_replies(stored, source)
        # The figures come from the store, and need the memory.
        del source
        with previewing(stored.plan(), MOST_ITEMS) as previews:
            result = Result(evaluate(folder, opened=stored))
            stored.save_previews(previews(items_wanted(result.evaluations), BROWSER_BYTES))
        return conclude(folder, stored, result)


def report(
    runs: str | Path | Sequence[str | Path],
    *,
    out: str | Path | None = None,
    matcher: MatcherName | None = None,
) -> Result:
    """Report on run folders, comparing their models. No model is asked.

    Writes `report.html`, `figures/`, `tables/` and a methods paragraph into `out`, which by
    default is the run's own folder, or `report` for several. `matcher` reads the stored replies
    by another protocol's rules.
    """
    given = [runs] if isinstance(runs, str | Path) else runs
    folders = list(
        {folder.resolve(): folder for folder in map(run_folder.place_of, given)}.values()
    )
    if not folders:
        raise InputError("Name at least one run folder.")
    evaluations = [each for folder in folders for each in evaluate(folder, matcher=matcher)]
    usual = page_of(folders[0]).parent if len(folders) == 1 else "report"
    page = user_path(usual if out is None else out) / PAGE
    require_own_page(page)
    result = Result(evaluations, page)
    write_paper_files(result, page.parent)
    write_page(result, page)
    return result


def check(
    run: str | Path,
    *,
    max_gap: float | None = None,
    min_scr: float | None = None,
    strict: bool = False,
    baseline: str | Path | None = None,
    remedy: str | None = None,
) -> CheckResult:
    """Hold a run folder to thresholds, given as fractions, and to an earlier run.

    The check fails when the gap exceeds `max_gap` and is beyond chance, when SCR's interval lies
    below `min_scr`, or when a script is worse than in `baseline`. With `strict`, the gap's whole
    interval must lie within `max_gap`. `max_gap` is 0.05 where nothing else is asked for.
    An incomplete run, or a model above chance in no script, never passes. With `remedy`, the
    figures under that remedy are judged. It must not be shown to harm a script, and where the gap
    fails without it, it must be shown to lift the weakest.
    """
    require_fraction("--max-gap", max_gap)
    require_fraction("--min-scr", min_scr)
    runs = evaluate(run)
    result = Result(
        runs if remedy is None else [as_remedied(each, remedy.strip().lower()) for each in runs]
    )
    earlier = [] if baseline is None else evaluate(baseline)
    criteria = judge_release(
        result.evaluations,
        earlier,
        max_gap=max_gap,
        min_scr=min_scr,
        strict=strict,
        unremedied=() if remedy is None else runs,
    )
    gaps = [each.finding.largest_gap for each in result.evaluations]
    largest = None if None in gaps else max(gap or 0.0 for gap in gaps)
    return CheckResult(criteria=criteria, largest_gap=largest, result=result)


def export(
    run: Path | str,
    to: Path | str,
    *,
    matcher: MatcherName | None = None,
    system: str | None = None,
    prompts: Path | str | None = None,
    language: Path | str | None = None,
    picture_root: Path | str | None = None,
) -> Path:
    """Write a run's replies as a table, or a benchmark as solved chats for a trainer.

    A run gives a row for each request, as .csv, .tsv, .xlsx, .jsonl or .parquet, read by
    `matcher`. A benchmark in the place of `run` gives chat JSON Lines, which the other options
    shape as they do for `run`.
    """
    to, place = user_path(to), run_folder.place_of(run)
    options = RunOptions(
        system=system, prompts=prompts, language=language, picture_root=picture_root
    )
    if run_folder.is_run(place) or to.suffix.lower() != ".jsonl":
        if given := [name for name, value in options.items() if value is not None]:
            raise InputError(
                f"{flag_name(given[0])} is for exporting a benchmark, to a .jsonl file."
            )
        export_outcomes(place, to, matcher)
    elif matcher is not None:
        raise InputError(f"--matcher is for exporting a run, and {run} is none.")
    else:
        write_chats(make_job(run, options), to)
    return to


def demo(
    *,
    model: str | Model | None = None,
    language: Path | str | None = None,
    limit: int | None = None,
    out: Path | str | None = None,
    base_url: str | None = None,
    progress: bool = True,
) -> Result:
    """Draw a small benchmark, and run a model on it.

    A dual encoder, as the default model is, gets each picture word once, and then the remedies.
    A chat model gets questions of several kinds, and signs to read. Repeating a call resumes
    its run, on the benchmark that is in its folder.
    """
    model, language = model or DEMO_MODEL, language or GENERAL.demo_language
    code = load_language(language).code
    usual = "runs/demo" if code == GENERAL.demo_language else f"runs/demo-{code}"
    folder = user_path(out or usual)
    options = RunOptions(limit=limit, out=folder, base_url=base_url, progress=progress)
    with opened_model(model, options, dry_run=True) as opened:
        is_encoder = answers_by(opened)[0] == "similarity"
    benchmark = demo_benchmark(language, folder, for_encoder=is_encoder)
    if is_encoder:
        options["remedies"] = "all"
        return run(benchmark, model, **options)

    items = sample(load_benchmark(benchmark).items, limit, Settings().seed)
    # A small sample may hold no sign.
    options["experiments"] = "ocr" if any(item.image_script for item in items) else "gap"
    if isinstance(model, str) and is_local(model):
        # Tiling would make 17 tiles of each picture.
        options["tiling"] = False
    return run(benchmark, model, **options)
