"""Experiment 1: the same picture question in every script."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from scriptgap.benchmarks.items import CONTROL, Item
from scriptgap.experiments.experiment import Experiment
from scriptgap.experiments.grid import CODES, OUTCOMES, Cell, Grid
from scriptgap.experiments.prompter import Prompter
from scriptgap.experiments.records import Ask, Measurement
from scriptgap.experiments.templates import PromptTemplate, captions
from scriptgap.languages.casing import Casing
from scriptgap.stats.gap import gap
from scriptgap.stats.intervals import mean, product_of_shares, proportion

_TEMPLATE = PromptTemplate(
    text="{question}\nOptions:\n{options}\nReply with only the text of the correct option.",
    study_text="Question: {question}\nOptions:\n{options}\n\n"
    "Pick the option that the picture supports. Reply in {script} script, as the question is "
    "written. Reproduce that one option letter for letter, and add no label, translation or "
    "comment.",
)


def obstacle(prompter: Prompter, items: Sequence[Item]) -> str | None:
    bare = [item.id for item in items if item.image_path is None]
    if prompter.settings.answer_by != "similarity" or not bare:
        return None
    lacking = "the items have none" if len(bare) == len(items) else f"item {bare[0]} has none"
    return f"a dual encoder compares each option with a picture, and {lacking}. Use a chat model"


def asks(prompter: Prompter, items: Sequence[Item]) -> Iterator[Ask]:
    for item in items:
        for script in prompter.benchmark.scripts:
            yield prompter.ask("gap", item, script)
        if item.control is not None:
            yield prompter.ask("gap", item, CONTROL)


def metrics(grid: Grid) -> Iterator[Measurement]:
    yield from _rows(grid)
    yield from _on_subsets(grid)
    yield from _tokenization(grid)
    categories: dict[str | None, list[int]] = {}
    for position in grid.planned(grid.cells()).items:
        categories.setdefault(grid.benchmark.items[position].category, []).append(position)
    for category in sorted(filter(None, categories)):
        rows = _rows(grid.within(np.array(categories[category])))
        yield from (row._replace(category=category) for row in rows)


def _rows(grid: Grid) -> Iterator[Measurement]:
    cells = grid.cells()
    table = grid.paired(cells)
    yield from compare_scripts(grid)
    yield from consistency(grid)

    control = Cell("gap", CONTROL)
    if grid.has([control]):
        english = grid.within(table.items).paired([control])
        accuracy = proportion(english.correct[:, 0], english.units, chance=english.chance)
        yield Measurement("control_accuracy", accuracy)

    # No choice is NaN, which equals nothing: two unreadable replies do not agree.
    if grid.settings.aligned and not (
        grid.settings.keeps_verdicts or np.isnan(table.chances).any()
    ):
        choices = table.field("choice")
        same = (choices == choices[:, :1]).all(axis=1)
        yield Measurement("agreement", proportion(same, table.units))
    answered = grid.answered().paired(cells)
    yield Measurement("gap_answered", gap(answered.correct, answered.units).observed)
    yield from outcome_shares(grid)


def _on_subsets(grid: Grid) -> Iterator[Measurement]:
    """The gap again, on each subset that holds some of the items but not all.

    A subset may split a group. A model that only guesses, and likes other options in each script,
    then has a gap on it that the rest of the group cancels. So that gap is tested after the whole
    one, and its accuracies are not tested against chance.
    """
    for name, members in grid.subsets.items():
        kept = members[grid.planned(grid.cells()).items]
        if kept.all() or not kept.any():
            continue
        for row in compare_scripts(grid.on_subset(name)):
            if row.metric == "accuracy":
                untested = replace(row.statistic, p=None)
                yield Measurement("subset_accuracy", untested, script=row.script, condition=name)
            elif row.metric != "difference":
                yield row._replace(metric=f"subset_{row.metric}", condition=name, after="gap")


def _tokenization(grid: Grid) -> Iterator[Measurement]:
    """How finely an encoder's tokenizer cuts each script, and how much of it is unknown to it."""
    if (template := grid.settings.caption) is None:
        return
    table = grid.paired(grid.cells())
    tokens, unknown = table.field("input_tokens"), table.field("unknown_tokens")
    if np.isnan(tokens).any() or np.isnan(unknown).any():
        return
    items = [grid.benchmark.items[position] for position in table.items]
    for column, script in enumerate(grid.scripts):
        texts = (captions(template, item.scripts[script], Casing()) for item in items)
        words = [len(" ".join(each).split()) for each in texts]
        per_word = mean(tokens[:, column] / words, table.units, least=0)
        yield Measurement("tokens_per_word", per_word, script=script)
        shares = unknown[:, column] / np.maximum(tokens[:, column], 1)
        yield Measurement("share_unknown_tokens", proportion(shares, table.units), script=script)


def compare_scripts(
    grid: Grid, condition: str | None = None, *, name: str = "gap"
) -> Iterator[Measurement]:
    """Each script's accuracy, their gap against its null, and each pair's difference."""
    cells = grid.cells(condition=condition)
    table = grid.paired(cells)
    # The study leaves a failed call out of its own script alone. Its tests stay paired.
    unpaired = not grid.pairs_failures
    counted = grid.within(grid.attempted(cells).items if unpaired else table.items)
    accuracies = []
    for cell in cells:
        own = counted.paired([cell])
        accuracy = proportion(own.correct[:, 0], own.units, chance=own.chance)
        accuracies.append(accuracy.value or 0.0)
        yield Measurement("accuracy", accuracy, script=cell.script, condition=condition)

    tested = gap(table.correct, table.units)
    observed = tested.observed
    if unpaired and observed.low is not None and observed.high is not None:
        value = max(accuracies) - min(accuracies)
        low, high = min(observed.low, value), max(observed.high, value)
        observed = replace(observed, value=value, low=low, high=high)
    yield Measurement(name, observed, condition=condition)
    yield Measurement(f"{name}_if_fair", tested.if_fair, condition=condition)

    for first, second in combinations(cells, 2):
        change = grid.difference(table, first, second)
        yield Measurement(
            "difference", change, script=first.script, versus=second.script, condition=condition
        )


def consistency(grid: Grid) -> Iterator[Measurement]:
    table = grid.with_failures_wrong(grid.cells()).paired(grid.cells())
    yield Measurement("scr", proportion(table.all_correct, table.units))
    yield Measurement("scr_if_independent", product_of_shares(table.correct, table.units))


def outcome_shares(grid: Grid, condition: str | None = None) -> Iterator[Measurement]:
    cells = grid.cells(condition=condition)
    replied, planned = grid.paired(cells), grid.planned(cells)
    outcomes, names = OUTCOMES, ["other_script", "other_form"]
    if grid.settings.keeps_verdicts:
        # Only reading a reply would tell these.
        outcomes, names = tuple(o for o in OUTCOMES if o not in ("unparsed", "ambiguous")), []
    tables = {name: planned if name == "error" else replied for name in (*outcomes, *names)}
    flags = {name: replied.field(name) == 1 for name in names}
    flags |= {name: tables[name].codes == CODES[name] for name in outcomes}
    # Most outcomes never occur, and all such shares have one interval.
    never = proportion(np.zeros(len(replied.items)), replied.units)
    for column, script in enumerate(grid.scripts):
        for name, table in tables.items():
            hits = flags[name][:, column]
            share = never if table is replied and not hits.any() else proportion(hits, table.units)
            yield Measurement(f"share_{name}", share, script=script, condition=condition)


def cut_off_shares(grid: Grid, cells: Sequence[Cell]) -> Iterator[Measurement]:
    """Of `outcome_shares`, the one that an experiment with many cells cannot do without."""
    table = grid.paired(cells)
    for cell, codes in zip(cells, table.codes.T, strict=True):
        share = proportion(codes == CODES["truncated"], table.units)
        yield Measurement("share_truncated", share, script=cell.script, condition=cell.condition)


EXPERIMENT = Experiment(
    templates={"gap": _TEMPLATE},
    obstacle=obstacle,
    asks=asks,
    paper_rule=1,
    metrics=metrics,
)
