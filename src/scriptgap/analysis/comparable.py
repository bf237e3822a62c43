"""Whether two runs may be compared item by item."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from scriptgap.analysis.records import Evaluation
from scriptgap.display.text import counted
from scriptgap.experiments.grid import Cell, Grid
from scriptgap.stats.units import Units, effective_units


def why_incomparable(run: Evaluation, other: Evaluation) -> str | None:
    """Why `run` cannot be paired with `other`, as a phrase about `run`."""
    for what, one, two in (
        ("protocol", run.settings.protocol, other.settings.protocol),
        ("matcher", run.matcher, other.matcher),
        ("way of answering", run.settings.answer_by, other.settings.answer_by),
        ("set of scripts", ", ".join(sorted(run.scripts)), ", ".join(sorted(other.scripts))),
    ):
        if one != two:
            return f"its {what} is “{one}”, not “{two}”"
    common = [id for id in run.items if id in other.items]
    if not common:
        return "it has none of the same items"
    if changed := _changed_items(run, other, common):
        return (
            f"its benchmark differs in the wording, answer or picture of "
            f"{counted(len(changed), 'item')}, such as {changed[0]}"
        )
    return None


def common_ids(runs: Sequence[Evaluation]) -> list[str]:
    """The items that every run scored."""
    shared = set(runs[0].scored_ids).intersection(*(run.scored_ids for run in runs))
    return [id for id in runs[0].scored_ids if id in shared]


def side_by_side(runs: Sequence[Evaluation]) -> list[Grid]:
    """Each run's `gap` outcomes on the common items, in the first's order of items and scripts."""
    ids, first = common_ids(runs), runs[0]
    benchmark = replace(first.benchmark, items=tuple(first.items[id] for id in ids))
    rows = []
    for run in runs:
        position = {item.id: at for at, item in enumerate(run.benchmark.items)}
        rows.append([position[id] for id in ids])
    # A run that knows of groups or concepts must not be tested as if the items were independent.
    units = min(
        (run.grid.units[at] for run, at in zip(runs, rows, strict=True)), key=effective_units
    )
    return [
        replace(
            run.grid,
            benchmark=benchmark,
            units=units,
            signs=run.grid.signs[at],
            chances=run.grid.chances[at],
            codes={cell: run.grid.codes[cell][at] for cell in first.grid.cells("gap")},
            outcomes={cell: run.grid.outcomes[cell][at] for cell in first.grid.cells("gap")},
            chosen=run.grid.chosen[at],
            subsets={name: members[at] for name, members in run.grid.subsets.items()},
        )
        for run, at in zip(runs, rows, strict=True)
    ]


def right_answers(
    one: Grid, other: Grid, cells: Sequence[Cell]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_], Units]:
    """The right answers in two grids that are side by side, on the items that both have."""
    theirs = other.within(one.paired(cells).items).paired(cells)
    return one.within(theirs.items).paired(cells).correct, theirs.correct, theirs.units


def differing_settings(runs: list[Evaluation]) -> list[str]:
    """Settings that leave runs comparable, but that a reader should know were not alike."""
    if len({run.imported for run in runs}) > 1:
        return ["how they were asked (imported replies have unknown prompts and settings)"]
    names = {
        "seed": "seed",
        "temperature": "temperature",
        "max_tokens": "token cap",
        "prompts": "prompts",
        "caption": "caption",
        "system": "system prompt",
        "labels": "option labels",
    }
    first, *others = (run.settings for run in runs)
    return [
        name
        for field, name in names.items()
        if any(getattr(other, field) != getattr(first, field) for other in others)
    ]


def _changed_items(run: Evaluation, other: Evaluation, ids: Sequence[str]) -> list[str]:
    if run.contents == other.contents:
        return []
    changed = []
    for id in ids:
        (one, picture), (two, other_picture) = run.contents[id], other.contents[id]
        # Replies made elsewhere may come without their pictures' hashes.
        if one != two or len({picture, other_picture} - {None}) > 1:
            changed.append(id)
    return changed
