"""Experiment 5: reasoning in five steps, with instructions in the question's own script."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations

import numpy as np

from scriptgap.benchmarks.items import Item, Wording
from scriptgap.display.blocks import Block, Heatmap, Table, TableCell, in_columns
from scriptgap.display.text import UNKNOWN, p_value, percent, points
from scriptgap.experiments.divergence import compare_reasoning
from scriptgap.experiments.experiment import Clue, Experiment, Headline, Stage
from scriptgap.experiments.figures import Figures, as_number, cannot_tell, is_shown, size, tested
from scriptgap.experiments.gap import compare_scripts, consistency, outcome_shares
from scriptgap.experiments.grid import Cell, Grid, Paired
from scriptgap.experiments.prompter import Prompter
from scriptgap.experiments.records import Ask, Measurement, Metric
from scriptgap.experiments.side_by_side import STEP_NAMES, examples_side_by_side
from scriptgap.experiments.steps import STEPS, Chain, read_chain
from scriptgap.experiments.tables import effect_of, outcomes_table
from scriptgap.experiments.templates import PromptTemplate
from scriptgap.languages.records import Language, Reasoning
from scriptgap.languages.registry import ENGLISH
from scriptgap.stats.intervals import mean, proportion

# Five steps in a script that costs three times the tokens.
REASONING_CAP = 2048
NO_LETTERS = "none"
_LONGEST_BARE_ANSWER = 60
# The stage that a step belongs to. The later steps are of understanding.
_STAGES: dict[str | None, Stage] = {"1": "seeing", "2": "reading"}
_TEMPLATE = PromptTemplate(
    text="{opening}\n\n{question}\n{options}\n\n{steps}\n\n{closing}",
    may_have=frozenset({"opening", "steps", "closing", "marker"}),
)


def _own_instructions(language: Language) -> dict[str, Reasoning]:
    """Each script's, or none: English for one script alone would make a gap of its own."""
    found = {name: each.reasoning for name, each in language.scripts.items() if each.reasoning}
    return found if len(found) == len(language.scripts) else {}


def asks(prompter: Prompter, items: Sequence[Item]) -> Iterator[Ask]:
    own = _own_instructions(prompter.benchmark.language)
    for item in items:
        for script in prompter.benchmark.scripts:
            words = own.get(script, ENGLISH.reasoning)
            assert words is not None
            yield prompter.ask(
                "cot",
                item,
                script,
                cap=REASONING_CAP,
                opening=words.opening,
                steps="\n".join(f"{number}. {step}" for number, step in enumerate(words.steps, 1)),
                closing=words.closing,
                marker=words.marker,
            )


def metrics(grid: Grid) -> Iterator[Measurement]:
    table = grid.paired(grid.cells())
    yield from compare_scripts(grid)
    yield from consistency(grid)
    yield from outcome_shares(grid)
    if grid.has(grid.cells("gap")):
        both = grid.paired(grid.cells() + grid.cells("gap"))
        for script in grid.scripts:
            gain = grid.difference(both, Cell("cot", script), Cell("gap", script))
            yield Measurement("reasoning_gain", gain, script=script)
    chains = {
        row[0].id: [read_chain(outcome.reply, grid.benchmark.language) for outcome in row]
        for row in table.outcomes
    }
    yield from _manner(grid, table, chains)
    yield from _divergence(grid, table, chains)


def _manner(grid: Grid, table: Paired, chains: dict[str, list[Chain]]) -> Iterator[Measurement]:
    """How much of the task the model carried out, at what length, and in which script."""
    units, tokens = table.units, table.field("output_tokens")
    for column, script in enumerate(grid.scripts):
        own = [row[column] for row in chains.values()]
        done = np.array([sum(map(bool, chain.steps)) / STEPS for chain in own])
        yield Measurement("steps_completed", proportion(done, units), script=script)
        lengths = np.array([len(chain.text) for chain in own])
        yield Measurement("length_characters", mean(lengths, units, least=0), script=script)
        if not np.isnan(tokens).any():
            length = mean(tokens[:, column], units, least=0)
            yield Measurement("length_tokens", length, script=script)
        used = [chain.written_in or NO_LETTERS for chain in own]
        for name in dict.fromkeys([script, *sorted(set(used))]):
            share = proportion(np.array([each == name for each in used]), units)
            yield Measurement("reasoned_in", share, script=script, condition=name)


def _holds_reasoning(chain: Chain, wording: Wording) -> bool:
    """Without two numbered steps, a reply must at least be longer than its question and options."""
    asked = len(wording.question) + sum(map(len, wording.options))
    return sum(map(bool, chain.steps)) > 1 or len(chain.text) > max(asked, _LONGEST_BARE_ANSWER)


def _divergence(grid: Grid, table: Paired, chains: dict[str, list[Chain]]) -> Iterator[Measurement]:
    row_of = {id: row for row, id in enumerate(chains)}
    # Reasoning that the token cap cut short would look like divergence, and so would bare answers.
    reasoned = {
        id: row
        for (id, row), at, cut_off in zip(
            chains.items(), table.items, table.has("truncated"), strict=True
        )
        if not cut_off.any()
        and all(map(_holds_reasoning, row, map(grid.benchmark.items[at].wording, grid.scripts)))
    }
    compared = list(compare_reasoning(grid.benchmark, reasoned))
    for script, versus in combinations(grid.scripts, 2):
        of_pair = partial(Measurement, script=script, versus=versus)
        paths = [each for each in compared if (each.script, each.versus) == (script, versus)]
        units = table.units[[row_of[each.id] for each in paths]]
        overall = np.array([each.divergence for each in paths])
        yield of_pair("divergence", mean(overall, units, least=0, most=1))
        steps = np.array([each.steps for each in paths], dtype=np.float64).reshape(-1, STEPS)
        partings = np.array([each.parts_at or 0 for each in paths])
        for step, values in enumerate(steps.T, 1):
            known = ~np.isnan(values)
            estimate = mean(values[known], units[known], least=0, most=1)
            yield of_pair("step_divergence", estimate, condition=str(step))
            yield of_pair("parted_at", proportion(partings == step, units), condition=str(step))


def _usual_parting(figures: Figures, *scripts: str | None) -> Metric | None:
    """The step at which the paths of two scripts most often part, if they ever do."""
    rows = (r for r in figures.rows("cot", "parted_at") if {r.script, r.versus} == set(scripts))
    return max(filter(size, rows), key=size, default=None)


def sentences(figures: Figures) -> Iterator[str]:
    if gap := figures.get("cot", "gap"):
        standing = "beyond" if is_shown(gap) else "within"
        found = f"{points(gap.value)}, {standing} chance"
        doubt = cannot_tell([gap], "whether there is a gap with reasoning")
        yield doubt or f"With reasoning the gap is {found} ({p_value(gap.p)})."
    if widest := max(figures.rows("cot", "divergence"), key=size, default=None):
        pair = (widest.script, widest.versus)
        usual = _usual_parting(figures, *pair)
        where = f"; paths most often part at step {usual.condition}" if usual else ""
        yield (
            f"By our own measure, reasoning diverges by up to {size(widest):.2f} on a scale of "
            f"0 to 1 ({' and '.join(map(figures.label, pair))}){where}."
        )
    elif figures.rows("cot", "accuracy"):
        yield "No item has reasoning that can be compared between scripts."
    own = [row for row in figures.rows("cot", "reasoned_in") if row.condition == row.script]
    if widest and size(least := min(own, key=size)) < 0.9:
        yield (
            f"Only {percent(least.value)} of the {figures.label(least.script)} questions were "
            "reasoned in that script; a change of language counts as divergence."
        )
    if not _own_instructions(figures.benchmark.language):
        yield (
            "The language has no reasoning instructions for every script, "
            "so the English ones stand in for all."
        )


def clues(figures: Figures, weakest: str, strongest: str) -> Iterator[Clue]:
    yield from effect_of("reasoning", figures, figures.get("cot", "reasoning_gain", weakest))
    if usual := _usual_parting(figures, weakest, strongest):
        stage = _STAGES.get(usual.condition, "understanding")
        sentence = (
            f"By our own measure, its reasoning in {figures.label(weakest)} and "
            f"{figures.label(strongest)} most often parts at step {usual.condition}, a step of "
            f"{stage} ({percent(usual.value)} of items)."
        )
        yield Clue(stage, sentence, direct=False)


def section(figures: Figures) -> Iterator[Block]:
    if not figures.rows("cot", "accuracy"):
        return
    yield _manner_table(figures)
    if (gap := figures.get("cot", "gap")) and (scr := figures.get("cot", "scr")):
        fair = points(figures.value("cot", "gap_if_fair"))
        independent = percent(figures.value("cot", "scr_if_independent"))
        yield (
            f"With reasoning the gap is {as_number(gap, 'points')}, {tested(gap)}, where a fair "
            f"model would show {fair}. SCR is {as_number(scr)}, where independent errors would "
            f"give {independent}."
        )
    if figures.rows("cot", "divergence"):
        yield _divergence_map(figures)
        yield from examples_side_by_side(figures)
    yield outcomes_table(figures, "cot")


def _manner_table(figures: Figures) -> Table:
    scripts = figures.scripts
    own = (figures.get("cot", "reasoned_in", script, condition=script) for script in scripts)
    return Table(
        name="reasoning",
        title="Reasoning in five steps",
        explanation="The gain is accuracy with reasoning minus accuracy without, in points. The "
        "last two columns say in which script the model really reasoned.",
        **in_columns(
            ("Script", map(figures.label, scripts)),
            ("Accuracy", figures.in_each_script("cot", "accuracy")),
            ("Gain", figures.in_each_script("cot", "reasoning_gain", "change")),
            ("Steps completed", figures.in_each_script("cot", "steps_completed")),
            ("Characters", figures.in_each_script("cot", "length_characters", "count")),
            ("In that script", map(as_number, own)),
            ("Else in", (_otherwise_in(figures, script) for script in scripts)),
        ),
    )


def _otherwise_in(figures: Figures, script: str) -> str:
    others = [
        row
        for row in figures.rows("cot", "reasoned_in")
        if row.script == script and row.condition != script and row.value
    ]
    commonest = sorted(others, key=lambda row: -(row.value or 0))[:2]
    return (
        ", ".join(f"{figures.label(row.condition)} {percent(row.value)}" for row in commonest)
        or UNKNOWN
    )


def _divergence_map(figures: Figures) -> Heatmap:
    steps = [str(number) for number in range(1, len(STEP_NAMES) + 1)]
    rows: list[list[TableCell]] = []
    for pair in figures.rows("cot", "divergence"):
        at_step = partial(figures.get, "cot", "step_divergence", pair.script, versus=pair.versus)
        usual = _usual_parting(figures, pair.script, pair.versus)
        rows.append(
            [
                f"{figures.label(pair.script)} and {figures.label(pair.versus)}",
                *(as_number(at_step(condition=step), "index") for step in steps),
                as_number(pair, "index"),
                f"Step {usual.condition} ({usual.value:.0%})" if usual else "No step",
            ]
        )
    table = Table(
        name="divergence",
        title="Divergence of the reasoning (scriptgap's own measure)",
        explanation="The study does not define its measure, so this one is ours. Each step is "
        "compared across scripts in a script-neutral form: 0 is as alike as parallel text, and 1 "
        "as unlike as reasoning about another item. Paths part at the first step past 0.5; the "
        "last column gives the commonest such step, and its share of items.",
        columns=["Scripts", *(f"Step {step}" for step in steps), "Overall", "Usually part at"],
        rows=rows,
    )
    return Heatmap(
        grid=table,
        column_title="Divergence at",
        shaded=len(steps),
        centre=0,
        worst=1,
        orange_means="more divergent",
    )


EXPERIMENT = Experiment(
    templates={"cot": _TEMPLATE},
    cannot_answer_by={
        way: f"it needs a written reply, and this model answers by {way}"
        for way in ("likelihood", "similarity")
    },
    asks=asks,
    paper_rule=None,
    metrics=metrics,
    rests_on={"reasoning_gain": "gap"},
    headline=Headline("accuracy", label="accuracy", unit="percent"),
    sentences=sentences,
    clues=clues,
    title="Reasoning",
    section=section,
    method=lambda _: (
        "Reasoning was asked for in five steps; its divergence between scripts is scriptgap's own "
        "measure, not the study's."
    ),
    purpose="Shows at which step its reasoning parts.",
)
