"""How often a fair model is called biased, and how often 95% intervals hold the truth.

Simulated outcomes go through the same code as a run's: the experiments' metrics and the finding.

    python measurements/calibration.py [RUNS] [DESIGN'S NUMBER ...]
"""

import sys
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache
from tempfile import TemporaryDirectory

import numpy as np
from scipy.special import ndtri

from scriptgap.analysis.findings import find
from scriptgap.analysis.metrics import measure
from scriptgap.authoring.generate import generate
from scriptgap.benchmarks.items import Benchmark, Item, Wording
from scriptgap.benchmarks.loading import load_benchmark
from scriptgap.experiments.figures import Figures
from scriptgap.experiments.grid import CODES, Cell, build_grid
from scriptgap.experiments.records import Outcome, Settings
from scriptgap.languages.registry import resolve_language

SCRIPTS = ("a", "b", "c")
WORDING = Wording("?", ("right", "wrong", "other", "another"), "right")


@dataclass(frozen=True)
class Design:
    name: str
    unit_sizes: tuple[int, ...] = ()
    accuracy: float = 0.6
    # The shares of the latent variance that an item has in all scripts, and that a unit has
    # in one script: a word misread there spoils all its items.
    of_item: float = 0.3
    of_unit_in_script: float | tuple[float, ...] = 0.0
    # Whether the benchmark names its units, and into how many categories they fall.
    declared: bool = True
    categories: int = 0
    # In place of units: so many generated items, each word known or not by luck in each script.
    generated: int = 0


DESIGNS = (
    Design("375 items, independent errors", (1,) * 375, 0.53, of_item=0),
    Design("375 items, 90% right", (1,) * 375, 0.9),
    Design("375 items in 6 categories", (1,) * 375, categories=6),
    Design("60 items", (1,) * 60),
    Design("100 groups of 4", (4,) * 100, of_unit_in_script=0.5),
    Design("24 groups of 4", (4,) * 24, of_unit_in_script=0.5),
    Design("30 groups of 4 and 5 of 12", (4,) * 30 + (12,) * 5, of_unit_in_script=0.5),
    Design("20 groups of 4, one script failing by whole groups", (4,) * 20, 0.9, 0, (1, 0, 0)),
    *(
        Design(f"{n:,} generated items, luck with words", accuracy=0.85, generated=n)
        for n in (80, 400, 600, 1000)
    ),
    Design(
        "100 pictures of 4 items, with no `group`",
        (4,) * 100,
        of_unit_in_script=0.5,
        declared=False,
    ),
)


@cache
def items_of(design: Design) -> tuple[Item, ...]:
    wordings = dict.fromkeys(SCRIPTS, WORDING)
    if design.generated:
        with TemporaryDirectory() as folder:
            drawn = load_benchmark(generate("pa", design.generated, folder).path).items
        return tuple(replace(item, scripts=wordings, control=None) for item in drawn)
    units = np.repeat(range(len(design.unit_sizes)), design.unit_sizes)
    return tuple(
        Item(
            str(number),
            wordings,
            group=str(unit) if design.declared else None,
            category=str(unit % design.categories) if design.categories else None,
        )
        for number, unit in enumerate(units)
    )


def draw(design: Design, accuracies, random):
    """Right answers, as items by scripts."""
    count = len(items_of(design))
    if design.generated:
        words = np.unique([item.concept for item in items_of(design)], return_inverse=True)[1]
        # A word that is not known is guessed right one time in four.
        known = random.random((words.max() + 1, len(SCRIPTS))) < (accuracies - 0.25) / 0.75
        return known[words] | (random.random((count, len(SCRIPTS))) < 0.25)
    sizes, of_unit = design.unit_sizes, np.array(design.of_unit_in_script)
    shared = random.normal(size=(len(sizes), len(SCRIPTS))).repeat(sizes, axis=0)
    latent = (
        design.of_item**0.5 * random.normal(size=(count, 1))
        + of_unit**0.5 * shared
        + (1 - design.of_item - of_unit) ** 0.5 * random.normal(size=(count, len(SCRIPTS)))
    )
    return latent < ndtri(accuracies)


def scorer(items):
    benchmark = Benchmark("simulated", resolve_language(None, SCRIPTS), SCRIPTS, items)
    outcomes = (
        Outcome("m", "gap", None, i.id, s, "", 0, "correct", "") for i in items for s in SCRIPTS
    )
    all_right = build_grid(benchmark, Settings(), outcomes)

    def score(correct):
        codes = np.where(correct, CODES["correct"], CODES["wrong"]).astype(np.int8).T
        grid = replace(all_right, codes={Cell("gap", s): codes[at] for at, s in enumerate(SCRIPTS)})
        metrics = measure("m", grid, ["gap"])
        return Figures(benchmark=benchmark, settings=Settings(), grid=grid, metrics=metrics)

    return score


def simulate(design: Design, runs: int, seed: int = 0) -> dict[str, float]:
    """The false alarms for a fair model, and the intervals' coverage and power for biased ones."""
    random, items = np.random.default_rng(seed), items_of(design)
    score = scorer(items)
    # Only the false alarms need the categories, which take most of the time.
    score_overall = scorer(tuple(replace(item, category=None) for item in items))
    fair, biased = (design.accuracy - np.array(losses) for losses in ([0, 0, 0], [0, 0.07, 0.2]))
    scr = np.mean([draw(design, biased, random).all(axis=1).mean() for _ in range(3000)])
    counts = Counter()
    for _ in range(runs):
        figures = score(draw(design, fair, random))
        counts["called biased"] += find(figures).is_gap
        counts["fair gap"] += figures.value("gap", "gap")
        figures = score_overall(draw(design, biased, random))
        counts["found"] += find(figures).is_gap
        for row, truth in (
            (figures.get("gap", "accuracy", "a"), biased[0]),
            (figures.get("gap", "scr"), scr),
            (figures.get("gap", "difference", "a", versus="c"), 0.2),
            (figures.get("gap", "gap"), 0.2),
        ):
            counts[row.metric] += row.low <= truth <= row.high
    return {name: count / runs for name, count in counts.items()}


def main() -> None:
    runs, *chosen = list(map(int, sys.argv[1:])) or [1000]
    columns = "Fair model called biased | Its mean gap | 20-point gap found"
    print(f"| Design | {columns} | Accuracy | SCR | Difference | Gap |\n" + "|---" * 8 + "|")
    for design in [DESIGNS[number - 1] for number in chosen] or DESIGNS:
        shares = (f"{share:.1%}" for share in simulate(design, runs).values())
        print(f"| {design.name} | {' | '.join(shares)} |", flush=True)


if __name__ == "__main__":
    main()
