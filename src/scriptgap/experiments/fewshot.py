"""Experiment 3: solved examples in one script, the question in another."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, cycle, islice
from typing import TypeVar

from scriptgap.benchmarks.items import Item
from scriptgap.display.blocks import Block, Heatmap, Table, TableCell
from scriptgap.display.text import listed, percent, points
from scriptgap.experiments.draws import Examples
from scriptgap.experiments.experiment import Experiment, Headline
from scriptgap.experiments.figures import Figures, cannot_tell, size
from scriptgap.experiments.gap import cut_off_shares
from scriptgap.experiments.grid import Cell, Grid
from scriptgap.experiments.prompter import Prompter, picture_of
from scriptgap.experiments.records import Ask, Measurement, Turn
from scriptgap.experiments.tables import changes_chart, effect_of
from scriptgap.experiments.templates import PromptTemplate
from scriptgap.stats.intervals import proportion
from scriptgap.stats.paired import paired_ratio

MIXED = "mixed"
# A single set of examples could be a lucky one. With many sets, no prompt prefix would be cached.
EXAMPLE_SETS = 3

_TEMPLATES = {
    "fewshot": PromptTemplate(
        falls_back_on="gap",
        study_text="Question: {question}\nOptions:\n{options}\n\n"
        "Give the wording of the right option alone.",
    ),
    "fewshot_example": PromptTemplate(
        falls_back_on="fewshot", study_text="Question: {question}\nOptions:\n{options}"
    ),
    "fewshot_system": PromptTemplate(
        needs=frozenset(),
        study_text="Each question comes with a picture and a list of options. Reply with the "
        "wording of the right option alone, in {script} script, with no label and no comment.",
    ),
}

T = TypeVar("T")


def obstacle(prompter: Prompter, items: Sequence[Item]) -> str | None:
    if MIXED in prompter.benchmark.scripts:
        return f"a script is called '{MIXED}', which is the name of one of its conditions"
    shots = prompter.settings.shots
    for item in items:
        if len(_fit(prompter, item, prompter.benchmark.items)) < shots:
            return (
                f"too few items: {item.id} needs {shots} examples from outside its own group, "
                "with other pictures. Add items, or lower --shots"
            )
    return None


def _fit(prompter: Prompter, item: Item, candidates: Iterable[Item]) -> list[Item]:
    """The first candidates, as many as there are shots, that cannot give the answer away."""
    fitting = (
        other
        for other in candidates
        if prompter.unit_of[other.id] != prompter.unit_of[item.id]
        and (item.image_path is None or other.image_path != item.image_path)
    )
    return list(islice(fitting, prompter.settings.shots))


def _candidates(prompter: Prompter) -> list[Item]:
    """All items in a seeded order, in which the first come from different units."""
    ranked: list[tuple[int, Item]] = []
    for unit in prompter.shuffled(prompter.units, "examples"):
        members = {item.id: item for item in prompter.units[unit]}
        ranked += enumerate(members[id] for id in prompter.shuffled(members, "examples"))
    # Text in an example's picture would bring a second script into its condition.
    ranked.sort(key=lambda entry: (entry[1].image_script is not None, entry[0]))
    return [item for _, item in ranked]


def asks(prompter: Prompter, items: Sequence[Item]) -> Iterator[Ask]:
    scripts, shots = prompter.benchmark.scripts, prompter.settings.shots
    candidates = _candidates(prompter)
    sets = [candidates[number * shots : (number + 1) * shots] for number in range(EXAMPLE_SETS)]
    turn_of = {
        unit: turn for turn, unit in enumerate(prompter.shuffled(prompter.units, "rotation"))
    }
    fixed = prompter.settings.rules.fixes_examples
    by_id = prompter.benchmark.by_id

    @cache
    def kept_for(unit: str) -> list[Examples]:
        """A unit's items share their examples, so those that most of them had come first."""
        had = Counter(
            prompter.kept.examples.get(each.id, {}).get("") for each in prompter.units[unit]
        )
        return [examples for examples, _ in had.most_common() if examples]

    def for_all_cells(item: Item) -> Examples:
        unit = prompter.unit_of[item.id]
        for kept in kept_for(unit):
            if len(_fit(prompter, item, (by_id[id] for id, _ in kept.shown))) == shots:
                return kept
        usable = (_fit(prompter, item, each) for each in _rotated(sets, turn_of[unit]))
        whole = (examples for examples in usable if len(examples) == shots)
        chosen = next(whole, None) or _fit(prompter, item, candidates)
        return _as_shown(prompter, chosen, turn_of[unit])

    def for_one_cell(item: Item, source: str, target: str) -> Examples:
        kept = prompter.kept.examples.get(item.id, {}).get(f"{source}/{target}")
        return kept or _as_shown(prompter, _redrawn(prompter, item, source, target), 0)

    for item in items:
        drawn = prompter.drawn.examples[item.id] = {"": for_all_cells(item)} if fixed else {}
        for source in (*scripts, MIXED):
            for target in scripts:
                cell = "" if fixed else f"{source}/{target}"
                examples = drawn[cell] = drawn.get(cell) or for_one_cell(item, source, target)
                written = _rotated(scripts, examples.turn) if source == MIXED else [source]
                before = _example_turns(prompter, examples, written)
                if prompter.templates.get("fewshot_system"):
                    system = prompter.render("fewshot_system", item, target, ())
                    before = chain([Turn("system", system)], before)
                yield prompter.ask("fewshot", item, target, condition=source, before=list(before))


def _rotated(things: Sequence[T], by: int) -> list[T]:
    by %= len(things)
    return [*things[by:], *things[:by]]


def _redrawn(prompter: Prompter, item: Item, source: str, target: str) -> list[Item]:
    """The study's examples: any other items, drawn anew for each cell."""
    # `random()` is the one method whose sequence Python promises to keep.
    draw = random.Random(f"{prompter.settings.seed}/{item.id}/{source}/{target}").random
    pool, drawn = prompter.benchmark.items, {item.id: item}
    while len(drawn) <= prompter.settings.shots:
        other = pool[int(draw() * len(pool))]
        drawn.setdefault(other.id, other)
    return list(drawn.values())[1:]


def _as_shown(prompter: Prompter, chosen: Sequence[Item], turn: int) -> Examples:
    shown = tuple((item.id, prompter.option_order(item)) for item in chosen)
    return Examples(shown=shown, turn=turn % len(prompter.benchmark.scripts))


def _example_turns(
    prompter: Prompter, examples: Examples, scripts: Sequence[str]
) -> Iterator[Turn]:
    for (id, order), script in zip(examples.shown, cycle(scripts)):
        example = prompter.benchmark.by_id[id]
        text = prompter.render("fewshot_example", example, script, order)
        yield Turn("user", text, picture_of=picture_of(example))
        yield Turn("assistant", example.scripts[script].answer)


def metrics(grid: Grid) -> Iterator[Measurement]:
    matrix = chain.from_iterable(grid.cells(condition=each) for each in (*grid.scripts, MIXED))
    # Replies made elsewhere may cover only a part of the matrix.
    cells = [cell for cell in matrix if grid.has([cell])]
    grid = grid.with_failures_wrong(cells)
    table = grid.paired(cells)
    correct = dict(zip(cells, table.correct.T, strict=True))
    yield from cut_off_shares(grid, cells)
    for cell in cells:
        accuracy = proportion(correct[cell], table.units, chance=table.chance)
        yield Measurement("accuracy", accuracy, script=cell.script, condition=cell.condition)
        own = cell._replace(condition=cell.script)
        if own in correct:
            transfer = paired_ratio(correct[cell], correct[own], table.units)
            if cell == own:
                one = transfer.value
                transfer = replace(transfer, low=one, high=one, p=None)
            yield Measurement(
                "transfer_efficiency", transfer, script=cell.script, condition=cell.condition
            )

    if grid.has(grid.cells("gap")):
        table = grid.paired(cells + grid.cells("gap"))
        for script in grid.scripts:
            if (own := Cell("fewshot", script, condition=script)) in correct:
                yield Measurement(
                    "lift", grid.difference(table, own, Cell("gap", script)), script=script
                )


def sentences(figures: Figures) -> Iterator[str]:
    if moved := figures.shown("fewshot", "lift"):
        effects = [
            f"{'lift' if size(row) > 0 else 'lower'} {figures.label(row.script)} "
            f"by {points(row.value)}"
            for row in moved
        ]
        yield f"Examples in the question's own script {listed(effects)}."
    elif lifts := figures.rows("fewshot", "lift"):
        yield cannot_tell(lifts, "whether examples help") or (
            "Examples in the question's own script change no accuracy beyond chance."
        )
    if losses := [row for row in figures.shown("fewshot", "transfer_efficiency") if size(row) < 1]:
        worst = min(losses, key=size)
        yield (
            f"Transfer is weakest from {figures.label(worst.condition)} examples to "
            f"{figures.label(worst.script)} questions, at {percent(worst.value)}."
        )
    elif doubt := cannot_tell(
        figures.rows("fewshot", "transfer_efficiency"), "whether the examples' script matters"
    ):
        yield doubt


def section(figures: Figures) -> Iterator[Block]:
    sources = list(dict.fromkeys(row.condition for row in figures.rows("fewshot", "accuracy")))
    if not sources:
        return

    def matrix(metric: str) -> list[list[TableCell]]:
        return [
            [
                figures.label(source) if source in figures.scripts else "One in each script",
                *figures.in_each_script("fewshot", metric, condition=source),
            ]
            for source in sources
        ]

    columns = ["Examples in", *map(figures.label, figures.scripts)]
    transfer = Table(
        name="transfer-efficiency",
        title="Transfer efficiency",
        explanation="Accuracy with examples in the row's script, as a share of the accuracy with "
        "examples in the question's own, the column's. At 100%, the examples' script makes no "
        "difference.",
        columns=columns,
        rows=matrix("transfer_efficiency"),
    )
    yield Heatmap(
        grid=transfer,
        column_title="Question in",
        shaded=len(figures.scripts),
        centre=1,
        worst=0.75,
        orange_means="below 100%",
        blue_means="above 100%",
    )
    if lifts := figures.rows("fewshot", "lift"):
        explanation = "Accuracy with examples in the question's script, minus accuracy with none."
        yield changes_chart(figures, lifts, "Lift", explanation)
    yield Table(
        name="fewshot-accuracy",
        title="Accuracy with examples",
        explanation="A row for the examples' script, and a column for the question's.",
        columns=columns,
        rows=matrix("accuracy"),
        folded=True,
    )


def method(figures: Figures) -> str:
    examples = "" if figures.imported else f"{figures.settings.shots} "
    return (
        f"With {examples}solved examples, transfer efficiency is accuracy with examples in another "
        "script divided by accuracy with examples in the question's own."
    )


EXPERIMENT = Experiment(
    templates=_TEMPLATES,
    cannot_answer_by={"similarity": "a dual encoder cannot be shown solved examples"},
    obstacle=obstacle,
    asks=asks,
    conditions=lambda scripts, item: [*scripts, MIXED],
    may_be_partial=True,
    # Examples may come from items outside the sample, which only the requests' keys cover.
    signature=lambda settings, keys: {"shots": settings.shots, "examples": keys},
    paper_rule=3,
    metrics=metrics,
    rests_on={"lift": "gap"},
    headline=Headline("lift", label="lift", unit="change"),
    sentences=sentences,
    clues=lambda figures, weak, _: effect_of(
        "examples", figures, figures.get("fewshot", "lift", weak)
    ),
    title="With examples",
    section=section,
    method=method,
    purpose="Shows whether a few solved examples close the gap.",
    condition_label="Examples:",
)
