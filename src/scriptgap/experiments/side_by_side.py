"""A few items' reasoning in every script, for the `cot` experiment's section."""

from itertools import compress

from scriptgap.display.blocks import Block, SideBySide
from scriptgap.display.text import shortened
from scriptgap.experiments.divergence import Paths, compare_reasoning
from scriptgap.experiments.figures import Figures
from scriptgap.experiments.records import Outcome
from scriptgap.experiments.steps import Chain, read_chain
from scriptgap.experiments.tables import OUTCOME_LABELS
from scriptgap.stats.units import ways

STEP_NAMES = (
    "What is in the picture",
    "The question, restated",
    "The relation tested",
    "How the picture bears on it",
    "The deduction",
)
_CANDIDATES = 30
_EXAMPLES = 3
_LONGEST_STEP = 600


def examples_side_by_side(figures: Figures) -> list[Block]:
    """The items that differ the most, of a few: comparing all of them again would be slow."""
    table = figures.grid.paired(figures.grid.cells("cot"))
    replies = {row[0].id: row for row in table.outcomes.tolist()}
    unit_of = dict(zip(replies, ways(table.units)[0].tolist(), strict=True))
    split = {
        id: len({row.outcome == "correct" for row in rows}) > 1 for id, rows in replies.items()
    }
    whole = compress(replies, (not row.any() for row in table.has("truncated")))
    ids = sorted(whole, key=lambda id: not split[id])
    one_a_unit: dict[int, str] = {}
    for id in ids:
        one_a_unit.setdefault(unit_of[id], id)
    candidates = list(one_a_unit.values())[:_CANDIDATES]
    benchmark = figures.benchmark
    chains = {
        id: [read_chain(row.reply or "", benchmark.language) for row in replies[id]]
        for id in candidates
    }
    paths: dict[str, list[Paths]] = {id: [] for id in candidates}
    for pair in compare_reasoning(benchmark, chains):
        paths[pair.id].append(pair)
    candidates.sort(
        key=lambda id: (not split[id], -max((pair.divergence for pair in paths[id]), default=0))
    )
    examples: list[Block] = [
        _side_by_side(figures, replies[id], chains[id], paths[id], opened=not place)
        for place, id in enumerate(candidates[:_EXAMPLES])
    ]
    lead = "Some items side by side, chosen for how much they differ. They are not typical ones."
    return [lead, *examples] if examples else []


def _side_by_side(
    figures: Figures,
    replies: list[Outcome],
    chains: list[Chain],
    paths: list[Paths],
    *,
    opened: bool,
) -> SideBySide:
    steps = [
        (f"{step + 1}. {name}", [shortened(chain.steps[step], _LONGEST_STEP) for chain in chains])
        for step, name in enumerate(STEP_NAMES)
    ]
    parting = min(filter(None, (pair.parts_at for pair in paths)), default=None)
    numbered = [any(chain.steps) for chain in chains]
    if not all(numbered):
        whole = [shortened(chain.text, _LONGEST_STEP) for chain in chains]
        steps = [*(steps if any(numbered) else []), ("The whole reply", whole)]
    where = f": the paths part at step {parting}" if parting else ""
    return SideBySide(
        title=f"Item {replies[0].id}{where}",
        scripts=[figures.benchmark.script(script) for script in figures.scripts],
        steps=steps,
        outcomes=[OUTCOME_LABELS[row.outcome] for row in replies],
        parting=parting and parting - 1,
        opened=opened,
    )
