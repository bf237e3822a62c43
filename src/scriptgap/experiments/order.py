"""The control that the study lacks: does the script cost more consistency than moving options?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, permutations
from math import factorial

import numpy as np
from numpy.typing import NDArray

from scriptgap.benchmarks.items import Item
from scriptgap.display.blocks import Block, Chart, Point
from scriptgap.display.text import counted, p_value, percent, points
from scriptgap.experiments.experiment import Experiment, Headline
from scriptgap.experiments.figures import Figures, as_number, cannot_tell, tested
from scriptgap.experiments.gap import cut_off_shares
from scriptgap.experiments.grid import Grid
from scriptgap.experiments.prompter import Prompter
from scriptgap.experiments.records import Ask, Measurement
from scriptgap.stats.intervals import proportion
from scriptgap.stats.paired import mean_change

# The requests grow with the square of the scripts, and the assignments with their factorial.
MOST_SCRIPTS = 8


def _has_enough_orders(item: Item) -> bool:
    # An order asked twice would be one stored reply, and pass for consistency.
    return factorial(item.option_count) >= len(item.scripts)


def obstacle(prompter: Prompter, items: Sequence[Item]) -> str | None:
    scripts = len(prompter.benchmark.scripts)
    if scripts > MOST_SCRIPTS:
        return f"it takes at most {MOST_SCRIPTS} scripts"
    if not any(map(_has_enough_orders, items)):
        return f"no item has enough options for {scripts} different orders"
    return None


def _orders(first: tuple[int, ...], count: int) -> list[tuple[int, ...]]:
    """Rotations come first, since they move every option."""
    rotations = [first[by:] + first[:by] for by in range(len(first))]
    return list(dict.fromkeys([*rotations, *islice(permutations(first), count)]))[:count]


def asks(prompter: Prompter, items: Sequence[Item]) -> Iterator[Ask]:
    scripts = prompter.benchmark.scripts
    for item in filter(_has_enough_orders, items):
        for number, order in enumerate(_orders(prompter.option_order(item), len(scripts)), 1):
            for script in scripts:
                yield prompter.ask(
                    "order", item, script, template="gap", condition=str(number), order=order
                )


def _right_assignments(correct: NDArray[np.bool_]) -> NDArray[np.int64]:
    """For each item, the ways to give each order its own script with every reply right."""
    items, count, _ = correct.shape
    ways = {frozenset[int](): np.ones(items, dtype=np.int64)}
    for order in range(count):
        extended: dict[frozenset[int], NDArray[np.int64]] = {}
        for used, number in ways.items():
            for script in set(range(count)) - used:
                more = number * correct[:, order, script]
                extended[used | {script}] = extended.get(used | {script}, 0) + more
        ways = extended
    return ways[frozenset(range(count))]


def metrics(grid: Grid) -> Iterator[Measurement]:
    count = len(grid.scripts)
    cells = [cell for number in range(count) for cell in grid.cells(condition=str(number + 1))]
    table = grid.paired(cells)
    correct = table.correct.reshape(-1, count, count)
    # Both in units of one assignment, so that the test counts whole numbers.
    scale = factorial(count)
    within = correct.all(axis=1).sum(axis=1) * (scale // count)
    across = _right_assignments(correct)
    yield Measurement("consistency_within", proportion(within / scale, table.units))
    yield Measurement("consistency_across", proportion(across / scale, table.units))
    effect = mean_change(within - across, table.units, scale=scale)
    if effect.p is not None and effect.value is not None:
        # One-sided: under the null an item's effect is mostly a little below zero and rarely far
        # above it, so sign flips would find negative effects that are not there.
        effect = replace(
            effect, p=effect.p / 2 if effect.value > 0 else 1.0, least_p=effect.least_p / 2
        )
    yield Measurement("script_effect", effect)
    yield Measurement("accuracy_one_order", proportion(correct.mean(axis=(1, 2)), table.units))
    # A reply that is cut off now and then would pass for one that the order changed.
    answered = grid.answered().paired(cells)
    right = answered.correct.reshape(-1, count, count)
    costs = right.mean(axis=(1, 2)) - right.all(axis=1).mean(axis=1)
    yield Measurement("order_cost", proportion(costs.round(9), answered.units))
    yield from cut_off_shares(grid, cells)


def sentences(figures: Figures) -> Iterator[str]:
    effect, cost = figures.get("order", "script_effect"), figures.get("order", "order_cost")
    if effect is None:
        return
    one, every = (
        figures.value("order", name) for name in ("accuracy_one_order", "consistency_within")
    )
    if cost and cost.n == effect.n:
        yield (
            f"Moving the options costs {points(cost.value)}: {percent(one)} of items are right "
            f"under one order, and {percent(every)} under every order."
        )
    elif cost:
        yield (
            f"Moving the options costs {points(cost.value)} on the {counted(cost.n or 0, 'item')} "
            "with an answer under every order."
        )
    else:
        yield "Moving the options has an unknown cost: no item has an answer under every order."
    if effect.shown:
        yield f"Another script costs {points(effect.value)} more ({p_value(effect.p)})."
    else:
        yield cannot_tell([effect], "whether another script costs more") or (
            "Another script is not shown to cost more, which does not rule out a gap."
        )


def section(figures: Figures) -> Iterator[Block]:
    effect = figures.get("order", "script_effect")
    if effect is None:
        return
    yield Chart(
        name="order",
        title="Right under every order of the options",
        explanation="A model also changes its answer when only the options move, and SCR blames "
        "that on the script. Here each item is asked under several orders, either all in one "
        "script or each order in a different script.",
        subject="Orders asked",
        axis="Share of items",
        points=[
            Point(
                "One order alone", as_number(figures.get("order", "accuracy_one_order")), aside=True
            ),
            Point("In one script", as_number(figures.get("order", "consistency_within"))),
            Point("Across scripts", as_number(figures.get("order", "consistency_across"))),
        ],
        reach=1,
    )
    yield (
        "The script effect, “In one script” minus “Across scripts”, is "
        f"{as_number(effect, 'change')}, {tested(effect)}. It measures lost consistency, not the "
        "gap, so a small value does not clear a model."
    )


EXPERIMENT = Experiment(
    cannot_answer_by={
        "similarity": "a dual encoder scores options alone, so their order cannot matter"
    },
    obstacle=obstacle,
    asks=asks,
    conditions=lambda scripts, item: [str(number + 1) for number in range(len(scripts))],
    paper_rule=1,
    metrics=metrics,
    headline=Headline("script_effect", label="script effect", unit="change"),
    sentences=sentences,
    title="Option order",
    section=section,
    method=lambda _: (
        "The script effect is consistency under reordered options within one script minus that "
        "across scripts."
    ),
    purpose="Shows how much inconsistency comes from the options' order alone.",
    condition_label="Order",
)
