"""Remedies for a gap, measured on the same items, pictures and option orders as the gap."""

from collections.abc import Iterator
from dataclasses import replace

from scriptgap.display.blocks import Block, Chart, Code, Point, Table
from scriptgap.display.links import Link, View
from scriptgap.display.text import Number, counted, listed, p_value, percent, points
from scriptgap.experiments.experiment import Experiment, Headline
from scriptgap.experiments.figures import Figures, as_number, as_p, cannot_tell, is_shown, size
from scriptgap.experiments.gap import compare_scripts, outcome_shares
from scriptgap.experiments.grid import Grid
from scriptgap.experiments.records import Measurement, Metric, Trial
from scriptgap.experiments.remedies import asking
from scriptgap.experiments.remedies.registry import REMEDIES, remedy_of
from scriptgap.stats.remedies import best_of, gap_closed


def metrics(grid: Grid) -> Iterator[Measurement]:
    # Before and after must be the same items, under the study's protocol too.
    grid = replace(grid, pairs_failures=True)
    tried = [name for name in REMEDIES if grid.has(grid.cells(condition=name))]
    # The gains come first, since they are what is measured again where replies hold no answer.
    for name in tried:
        yield from _gains(grid, name)
    for name in tried:
        alike = grid.within(grid.paired(grid.cells("gap") + grid.cells(condition=name)).items)
        yield from compare_scripts(alike, name)
        yield from outcome_shares(grid, name)


def _gains(grid: Grid, name: str) -> Iterator[Measurement]:
    table, count = grid.paired(grid.cells("gap") + grid.cells(condition=name)), len(grid.scripts)
    for plain, cell in zip(grid.cells("gap"), grid.cells(condition=name), strict=True):
        choices = grid.choices.get(cell, 1)
        gain = best_of(max(choices, 1), *grid.columns(table, cell, plain))
        if not choices and gain.n:
            # The very same requests, so the change is zero for certain.
            gain = replace(gain, low=0.0, high=0.0)
        yield Measurement("remedy_gain", gain, script=cell.script, condition=name)
    before, after = table.correct[:, :count], table.correct[:, count:]
    yield Measurement("gap_closed", gap_closed(before, after, table.units), condition=name)


def named(figures: Figures, trial: Trial) -> str:
    return f"{trial.remedy} (into {figures.label(trial.pivot)})"


def changes(figures: Figures, trial: Trial, scripts: tuple[str, ...]) -> str:
    rows = (gain_of(figures, trial, script) for script in scripts)
    return listed(
        f"{figures.label(row.script)} by {as_number(row, 'change')}" for row in rows if row
    )


def gain_of(figures: Figures, trial: Trial, script: str) -> Metric | None:
    return figures.get("remedy", "remedy_gain", script, condition=trial.remedy)


def _extra(trial: Trial) -> str:
    parts = []
    if trial.extra_calls:
        parts.append(f"{trial.extra_calls:.1f} more calls")
    if tokens := round((trial.extra_input_tokens or 0) + (trial.extra_output_tokens or 0)):
        parts.append(counted(abs(tokens), "more token" if tokens > 0 else "fewer token"))
    return f" A question takes {listed(parts)}." if parts else ""


def sentences(figures: Figures) -> Iterator[str]:
    if not (rows := figures.rows("remedy", "remedy_gain")):
        return
    for trial in (each for each in figures.trials if each.recommended):
        yield (
            f"Recommended remedy: {named(figures, trial)}. It changes "
            f"{changes(figures, trial, trial.helped)}, and no harm is shown.{_extra(trial)}"
        )
        yield from _what_is_left(figures, trial)
        yield from possible_losses(figures, trial)
    if not any(trial.recommended for trial in figures.trials):
        if any(trial.helped for trial in figures.trials):
            yield "No remedy is recommended: each that helps one script costs another."
        else:
            doubt = cannot_tell(rows, "whether a remedy helps")
            yield f"No remedy is recommended. {doubt or 'None is shown to help any script.'}"
    for trial in figures.trials:
        if trial.harmed:
            helps = f", and {changes(figures, trial, trial.helped)}" if trial.helped else ""
            yield (
                f"The remedy {named(figures, trial)} does harm: it changes "
                f"{changes(figures, trial, trial.harmed)}{helps}."
            )
    for name, count in {row.condition: row.n or 0 for row in rows}.items():
        if count < (scored := len(figures.scored_ids)):
            yield f"The figures of {name} are on only {count:,} of the {scored:,} items."
    if most := max((len(trial.tried) for trial in figures.trials), default=0) - 1:
        yield (
            f"Each remedy's pivot is the best of {most + 1} on these items. The tests and "
            "intervals of the gains allow for that choice."
        )


def _what_is_left(figures: Figures, trial: Trial) -> Iterator[str]:
    left = figures.get("remedy", "gap", condition=trial.remedy)
    closed = figures.get("remedy", "gap_closed", condition=trial.remedy)
    if left is None:
        return
    rest = f"a gap of {as_number(left, 'points')}"
    rest += f", still beyond chance ({p_value(left.p_holm)})" * is_shown(left)
    has_gap = is_shown(figures.get("gap", "gap"))
    weakest = figures.weakest()
    if has_gap and weakest not in trial.helped:
        yield (
            f"It is not shown to help {figures.label(weakest)}, the weakest script, "
            f"and leaves {rest}."
        )
    elif has_gap and closed and size(closed) > 0:
        yield f"It closes {percent(closed.value)} of the gap, and leaves {rest}."
    else:
        yield f"It leaves {rest}."


def possible_losses(figures: Figures, trial: Trial) -> Iterator[str]:
    others = (gain_of(figures, trial, s) for s in figures.scripts if s not in trial.helped)
    if losses := [row for row in others if row and (row.low or 0) < 0]:
        each = listed(f"{points(row.low)} in {figures.label(row.script)}" for row in losses)
        yield f"The run does not rule out a loss of {each}."


def section(figures: Figures) -> Iterator[Block]:
    if not figures.rows("remedy", "remedy_gain"):
        return
    lines = [
        (trial, script, accuracy, gain)
        for trial in figures.trials
        for script in figures.scripts
        if (accuracy := figures.get("remedy", "accuracy", script, condition=trial.remedy))
        and (gain := gain_of(figures, trial, script))
    ]
    yield Chart(
        name="remedies",
        title="Accuracy before and after each remedy",
        explanation="The accuracy with each remedy and without it, on the same items.",
        subject="Remedy and script",
        axis="Accuracy with the remedy",
        points=[
            Point(
                f"{trial.remedy}: {figures.label(script)}",
                as_number(accuracy),
                baseline=size(accuracy) - size(gain),
            )
            for trial, script, accuracy, gain in lines
        ],
        baseline_label="Without it",
        reach=1,
    )
    yield Table(
        name="remedy-gains",
        title="What each remedy does to each script",
        explanation="Paired changes in accuracy. Holm's correction is over all of these rows.",
        columns=["Remedy", "Script", "Gain", "p (Holm)", "Shown"],
        rows=[
            [
                Link.to(_replies_with(trial), named(figures, trial)),
                figures.label(script),
                as_number(gain, "change"),
                as_p(gain),
                "gain" if script in trial.helped else "harm" if script in trial.harmed else "",
            ]
            for trial, script, _, gain in lines
        ],
    )
    yield _balance(figures)
    if any(len(trial.tried) > 1 for trial in figures.trials):
        yield _pivots(figures)
    for trial in figures.trials:
        if trial.recommended:
            yield Code(f"To apply {trial.remedy} in your product", trial.code)


def _replies_with(trial: Trial) -> View:
    return View(experiment="remedy", condition=f"{EXPERIMENT.condition_label} {trial.remedy}")


def _balance(figures: Figures) -> Table:
    """A share of a gap that is not shown would be a share of noise."""
    has_gap = is_shown(figures.get("gap", "gap"))
    priced = any(trial.extra_cost_usd is not None for trial in figures.trials)
    extras = ["Extra calls", "Extra tokens in", "Extra tokens out", *["Per 1,000"] * priced]
    return Table(
        name="remedy-balance",
        title="The gap that is left, and the cost",
        explanation="A gap closes only as far as the weakest script rises. The extras are what "
        "one question takes in a product that applies the remedy, averaged over the scripts.",
        columns=["Remedy", "Gap left", *["Gap closed"] * has_gap, *extras],
        rows=[
            [
                named(figures, trial),
                as_number(figures.get("remedy", "gap", condition=trial.remedy), "points"),
                *[as_number(figures.get("remedy", "gap_closed", condition=trial.remedy))] * has_gap,
                Number(trial.extra_calls, "mean"),
                Number(trial.extra_input_tokens, "mean"),
                Number(trial.extra_output_tokens, "mean"),
                *[Number(trial.extra_cost_usd and trial.extra_cost_usd * 1000, "usd")] * priced,
            ]
            for trial in figures.trials
        ],
    )


def _pivots(figures: Figures) -> Table:
    names = list(dict.fromkeys(pivot for trial in figures.trials for pivot in trial.tried))
    return Table(
        name="remedy-pivots",
        title="The pivots that were tried",
        explanation="Accuracy over all scripts. Each remedy is reported with its highest.",
        columns=["Remedy", *map(figures.label, names)],
        rows=[
            [trial.remedy, *(Number(trial.tried.get(name), "percent") for name in names)]
            for trial in figures.trials
        ],
        folded=True,
    )


def method(figures: Figures) -> str:
    if not figures.trials:
        return ""
    each = "; ".join(f"{named(figures, t)} {REMEDIES[t.remedy].does}" for t in figures.trials)
    chosen = (
        " Each pivot was the most accurate of those tried on these items, and the tests and "
        "intervals of the gains have Bonferroni's correction for that."
    )
    return (
        f"Remedies had only the question's own script to work from: {each}. Gains are paired, "
        "with Holm's correction over remedies and scripts."
    ) + chosen * any(len(trial.tried) > 1 for trial in figures.trials)


EXPERIMENT = Experiment(
    templates={name: each.template for name, each in REMEDIES.items() if each.template},
    is_in_all=False,
    obstacle=asking.obstacle,
    notes=asking.notes,
    asks=asking.asks,
    conditions=lambda *_: list(REMEDIES),
    branch=remedy_of,
    # A remedy's text also depends on word lists and a corpus, which only the requests' keys cover.
    signature=lambda settings, keys: {"pivot": settings.pivot, "remedies": keys},
    paper_rule=1,
    metrics=metrics,
    rests_on=dict.fromkeys(("remedy_gain", "gap_closed"), "gap"),
    headline=Headline("remedy_gain", label="gain", unit="change"),
    sentences=sentences,
    title="Closing the gap",
    section=section,
    method=method,
    purpose="Tries remedies, and tells whether one closes the gap.",
    suits=lambda figures: not figures.imported and is_shown(figures.get("gap", "gap")),
    condition_label="With",
)
