"""Experiment 2: the question without its picture."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from scriptgap.benchmarks.items import Item
from scriptgap.display.blocks import Block, Table, in_columns
from scriptgap.display.text import counted, listed, p_value, percent, points
from scriptgap.experiments.experiment import Clue, Experiment, Headline
from scriptgap.experiments.figures import Figures, as_p, cannot_tell, is_shown, size
from scriptgap.experiments.gap import compare_scripts, outcome_shares
from scriptgap.experiments.grid import Cell, Grid
from scriptgap.experiments.prompter import Prompter
from scriptgap.experiments.records import Ask, Measurement
from scriptgap.experiments.tables import changes_chart, outcomes_table
from scriptgap.experiments.templates import PromptTemplate
from scriptgap.files.rows import first_few
from scriptgap.stats.gap import spread_bounds
from scriptgap.stats.intervals import Statistic, proportion
from scriptgap.stats.paired import holm, mean_change

_TEMPLATE = PromptTemplate(
    falls_back_on="gap",
    study_text="Question ({script_tag}): {question}\nOptions:\n{options}\n\n"
    "Reply in the script that the question is written in. Reproduce one option letter for letter, "
    "and add no label, translation or comment.",
)
_MOST_IDS = 60


def obstacle(prompter: Prompter, items: Sequence[Item]) -> str | None:
    if all(item.image_path is None for item in items):
        return "no item has a picture to leave out"
    return None


def asks(prompter: Prompter, items: Sequence[Item]) -> Iterator[Ask]:
    for item in items:
        if item.image_path is not None:
            for script in prompter.benchmark.scripts:
                yield prompter.ask("blind", item, script, picture=False)


def metrics(grid: Grid) -> Iterator[Measurement]:
    yield from compare_scripts(grid)
    yield from outcome_shares(grid)
    table = grid.paired(grid.cells())
    yield Measurement("solved_blind", proportion(table.all_correct, table.units))
    if grid.has(grid.cells("gap")):
        yield from _gains(grid)


def _gains(grid: Grid) -> Iterator[Measurement]:
    table = grid.paired(grid.cells("gap") + grid.cells())
    seeing, blind = np.hsplit(table.correct, 2)
    for script in grid.scripts:
        gain = grid.difference(table, Cell("gap", script), Cell("blind", script))
        yield Measurement("visual_gain", gain, script=script)

    gains = seeing.astype(np.int64) - blind
    tests = []
    columns = zip(grid.scripts, gains.T, strict=True)
    for (script, first), (versus, second) in combinations(columns, 2):
        change = mean_change(first - second, table.units, reach=2)
        tests.append(change)
        yield Measurement("gain_difference", change, script=script, versus=versus)
    if len(gains):
        p = min(p for p in holm([test.p for test in tests]) if p is not None)
        least_p = len(tests) * tests[0].least_p
        low, high = spread_bounds(gains, table.units, reach=2)
        spread = int(np.ptp(gains.sum(axis=0))) / len(gains)
        tested = Statistic(len(gains), spread, low=low, high=high, p=p, null=0, least_p=least_p)
        yield Measurement("gain_spread", replace(tested, means=tuple(gains.mean(axis=0))))


def solved_blind(figures: Figures) -> list[str]:
    """The ids of the items that were right in every script with no picture."""
    table = figures.grid.paired(figures.grid.cells("blind"))
    return [figures.benchmark.items[at].id for at in table.items[table.all_correct]]


def sentences(figures: Figures) -> Iterator[str]:
    spread, without = figures.get("blind", "gain_spread"), figures.get("blind", "gap")
    if spread is None or without is None:
        return
    gains = figures.rows("blind", "visual_gain")
    if is_shown(spread):
        blind = {row.script: size(row) for row in figures.rows("blind", "accuracy")}
        seeing = [blind[row.script] + size(row) for row in gains]
        change = round(max(seeing) - min(seeing) - size(without), 9)
        effect = "narrows" if change < 0 else "widens" if change > 0 else "reorders"
        most, least = max(gains, key=size), min(gains, key=size)
        yield (
            f"The visual gain is higher in {figures.label(most.script)} than in "
            f"{figures.label(least.script)}, by {points(spread.value)} ({p_value(spread.p)}): "
            f"the picture {effect} the gap, which is {points(without.value)} without it."
        )
    elif moved := figures.shown("blind", "visual_gain"):
        effect = "lifts" if size(moved[0]) > 0 else "lowers"
        yield cannot_tell([spread], f"whether the picture {effect} all scripts alike") or (
            f"The picture {effect} all scripts alike, as far as is shown ({p_value(spread.p)})."
        )
    else:
        doubt = cannot_tell(gains, "whether the picture helps")
        yield doubt or "The picture is not shown to help in any script."


def clues(figures: Figures, weakest: str, strongest: str) -> Iterator[Clue]:
    weak, strong = figures.label(weakest), figures.label(strongest)

    def shown_behind(metric: str) -> float:
        """How far the weakest lies below the strongest, or 0 if that is not beyond chance."""
        row = figures.pair("blind", metric, weakest, strongest)
        return (
            max(0, size(row) * (1 if row.script == strongest else -1)) if row and row.shown else 0
        )

    if helped := [row for row in figures.shown("blind", "visual_gain") if size(row) > 0]:
        amounts = listed(f"{points(row.value)} in {figures.label(row.script)}" for row in helped)
        yield Clue("seeing", f"Yes: the picture adds {amounts}.")
        if shown_behind("gain_difference"):
            less = f"It gains less from the picture in {weak} than in {strong}"
            yield Clue("seeing", f"{less}, though the picture is the same.")
    elif gains := figures.rows("blind", "visual_gain"):
        unseen = (
            "The picture is not shown to help in any script: it may not see it, may not follow the "
            "question, or may not need it."
        )
        yield Clue("seeing", cannot_tell(gains, "whether the picture helps") or unseen)
    if behind := shown_behind("difference"):
        still = f"With no picture, {weak} is still {points(behind)} behind {strong}"
        yield Clue("reading", f"{still}, so at least part of the loss lies in the text.")


def section(figures: Figures) -> Iterator[Block]:
    if not figures.rows("blind", "accuracy"):
        return
    if gains := figures.rows("blind", "visual_gain"):
        explanation = "Accuracy with the picture minus accuracy without it, on the same items."
        yield changes_chart(figures, gains, "Visual gain", explanation)
    yield Table(
        name="blind",
        title="Accuracy with no picture",
        explanation=f"Anything above chance ({percent(figures.chance)}) comes from the words "
        "alone.",
        **in_columns(
            ("Script", map(figures.label, figures.scripts)),
            ("No picture", figures.in_each_script("blind", "accuracy")),
            ("Visual gain", figures.in_each_script("blind", "visual_gain", "change")),
            ("p (Holm)", (as_p(figures.get("blind", "visual_gain", s)) for s in figures.scripts)),
        ),
    )
    hint = " To read them, choose “blind” and “Right in every script” under Items."
    yield _solved_sentence(figures, _MOST_IDS) + hint * bool(solved_blind(figures))
    yield outcomes_table(figures, "blind")


def _solved_sentence(figures: Figures, most_ids: int) -> str:
    ids = solved_blind(figures)
    if not ids:
        return "No item was right in every script with no picture."
    return (
        "Right in every script with no picture, by luck or because the words give the answer "
        f"away ({counted(len(ids), 'item')}): {first_few(ids, most_ids)}."
    )


EXPERIMENT = Experiment(
    templates={"blind": _TEMPLATE},
    cannot_answer_by={"similarity": "a dual encoder has nothing to compare without a picture"},
    obstacle=obstacle,
    asks=asks,
    paper_rule=2,
    metrics=metrics,
    rests_on=dict.fromkeys(("visual_gain", "gain_difference", "gain_spread"), "gap"),
    headline=Headline("visual_gain", label="visual gain", unit="change"),
    sentences=sentences,
    footnotes=lambda figures: [_solved_sentence(figures, 5)] * bool(solved_blind(figures)),
    json={"solved_blind": solved_blind},
    clues=clues,
    title="Without the picture",
    section=section,
    method=lambda _: "Visual gain is accuracy with the picture minus accuracy without it.",
    purpose="Asks without the picture, if there is one: does it see?",
    suits=lambda figures: not figures.text_only,
)
