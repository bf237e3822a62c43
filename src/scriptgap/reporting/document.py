"""All that a report says, in order, before any of it is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass

from scriptgap.analysis.causes import losses
from scriptgap.analysis.leaderboard import Ranking
from scriptgap.analysis.reach import reach
from scriptgap.analysis.records import Evaluation
from scriptgap.analysis.verdict import experiment_sentences
from scriptgap.display.blocks import Section
from scriptgap.display.links import Link
from scriptgap.display.text import counted, percent, points
from scriptgap.experiments.figures import as_number, tested
from scriptgap.experiments.registry import EXPERIMENTS
from scriptgap.reporting.sections.accuracy import (
    accuracy_section,
    category_section,
    consistency_section,
)
from scriptgap.reporting.sections.cost import cost_section
from scriptgap.reporting.sections.leaderboard import (
    leaderboard_section,
    most_consistent,
    published_section,
)
from scriptgap.reporting.sections.methods import methods_section
from scriptgap.reporting.sections.overview import gaps_headline, overview_headline, overview_section
from scriptgap.reporting.sections.power import power_section, run_size, why_unmeasurable
from scriptgap.reporting.sections.why import main_cause, why_section


@dataclass(frozen=True)
class Part:
    """One model's share of a report."""

    run: Evaluation
    subject: str
    # By label, each figure with the words that go under it.
    key_figures: dict[str, tuple[str, str]]
    evidence: Link | None
    notes: Sequence[str]
    sections: list[Section]


@dataclass(frozen=True)
class Document:
    title: str
    # For several models; one model's report opens with its own verdict.
    headline: str
    # For each leaderboard, which model is the most consistent.
    leaders: list[str]
    notes: Sequence[str]
    parts: list[Part]
    shared: list[Section]


def compose(runs: Sequence[Evaluation], ranking: Ranking) -> Document:
    shared = [
        overview_section(ranking.overview),
        leaderboard_section(ranking),
        published_section(runs),
    ]
    about = (
        runs[0].model
        if len(runs) == 1
        else counted(len(runs), "run" if ranking.overview else "model")
    )
    each_alone = gaps_headline({run: run.finding.is_gap for run in runs}, "model", "beyond chance")
    return Document(
        title=f"scriptgap: {about}",
        headline=overview_headline(ranking.overview) if ranking.overview else each_alone,
        leaders=list(map(most_consistent, ranking.leaderboards)),
        notes=ranking.notes,
        parts=[_part(run) for run in runs],
        shared=[section for section in shared if section],
    )


def subject(run: Evaluation) -> str:
    items = run.counted(run.items)
    # Our protocol did not control replies that were made elsewhere.
    how = f"{run.settings.protocol} protocol"
    if run.imported:
        kept = run.settings.keeps_verdicts
        how = f"verdicts of {run.settings.source}" if kept else f"imported, {run.matcher} matcher"
    return f"{run.model} on {run.benchmark.name}, {items}, {how}"


def counting_note(run: Evaluation) -> str | None:
    """Why the gap and SCR shown are not the verdict's, where they are not."""
    if not run.counts_failures:
        return None
    return (
        "Accuracy, gap and SCR treat failed calls the study's way, so they can differ from "
        f"the verdict, which uses the {run.counted(run.scored_ids)} with a reply "
        "in every script."
    )


def _part(run: Evaluation) -> Part:
    lost = list(losses(run))
    sections = [
        accuracy_section(run),
        consistency_section(run),
        why_section(run, lost),
        cost_section(run),
        category_section(run),
        *(_experiment_section(run, name) for name in run.experiments),
        power_section(run),
        methods_section(run),
    ]
    return Part(
        run=run,
        subject=subject(run),
        key_figures=_key_figures(run),
        evidence=main_cause(run, lost),
        notes=[*filter(None, [counting_note(run)]), *run.notes],
        sections=list(filter(None, sections)),
    )


def _experiment_section(run: Evaluation, name: str) -> Section | None:
    experiment = EXPERIMENTS[name]
    if not (blocks := list(experiment.section(run))):
        return None
    return Section(name, experiment.title, [" ".join(experiment_sentences(run, [name])), *blocks])


def _key_figures(run: Evaluation) -> dict[str, tuple[str, str]]:
    gap, scr = run.get("gap", "gap"), run.get("gap", "scr")
    if gap is None or scr is None:
        return {}
    fair = points(run.value("gap", "gap_if_fair"))
    independent = percent(run.value("gap", "scr_if_independent"))
    counting = " (the study's way)" if run.counts_failures else ""
    return {
        f"Gap, best script minus worst{counting}": (
            points(gap.value),
            f"95% interval {as_number(gap, 'points').interval}, {tested(gap)}. "
            f"A fair model would show {fair}.",
        ),
        f"SCR, right in every script{counting}": (
            percent(scr.value),
            f"95% interval {as_number(scr).interval}. Independent errors would give {independent}.",
        ),
        "Smallest gap it could find": _reach(run),
    }


def _reach(run: Evaluation) -> tuple[str, str]:
    found = reach(run)
    if found.smallest_gap is not None:
        return points(found.smallest_gap), f"With {run_size(run)}, in four runs of five."
    if not found.items_needed:
        return "Not measurable", f"{why_unmeasurable(run)}."
    return "Too few items", f"With {run_size(run)}, it could miss a gap of any size."
