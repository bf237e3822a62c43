"""Why each weak script is behind, and what would tell more."""

from collections import Counter
from collections.abc import Sequence

from scriptgap.analysis.causes import CAUSES, Loss
from scriptgap.analysis.records import Evaluation
from scriptgap.display.blocks import Block, Chart, Point, Remarks, Section, Table, in_columns
from scriptgap.display.links import Link, View
from scriptgap.display.text import Number, counted, points, shortened
from scriptgap.experiments.figures import is_shown
from scriptgap.experiments.grid import Cell
from scriptgap.matching import visible_text
from scriptgap.reporting.sections.diagnosis import diagnose, next_steps

_MOST_QUOTES = 3
_LONGEST_QUOTE = 240


def why_section(run: Evaluation, found: Sequence[Loss]) -> Section | None:
    if not run.scored_ids:
        return None
    weakest, strongest = run.extremes or run.scripts[:2]
    blocks: list[Block] = ["Every script has the same accuracy, so there is no loss to explain."]
    if found:
        blocks = []
        for script in dict.fromkeys(loss.script for loss in found):
            blocks += _loss(run, [loss for loss in found if loss.script == script])
            blocks += _unreadable(run, script)
    elif run.finding.name == "category_gap":
        blocks = ["The gap lies within some categories, and does not show over all items."]
    elif run.finding.name == "at_chance":
        blocks = ["The model is at chance in every script, so there is no loss to explain."]
    elif run.finding.name == "unreadable":
        blocks += _unreadable(run, weakest)
    if run.rows("gap", "tokens_per_word"):
        blocks.append(_tokenizer(run))
    blocks.append(Remarks("Seeing, reading, understanding", diagnose(run, weakest, strongest)))
    if steps := next_steps(run):
        blocks.append(Remarks("What would tell more", steps))
    return Section("why", "Why", blocks=blocks)


def main_cause(run: Evaluation, found: Sequence[Loss]) -> Link | None:
    """The way from the verdict to the replies behind most of the weakest script's loss."""
    weakest = [loss for loss in found if loss.script == run.finding.weakest]
    if not weakest or not (run.finding.is_gap or run.finding.is_spoilt):
        return None
    main = max(weakest, key=lambda loss: loss.value or 0)
    return Link.to(
        _lost_to(main.cause, main.script),
        f"See the main cause in {run.label(main.script)}: {_named(run, main).lower()}, "
        f"on {run.tally(main.items)}",
    )


def _named(run: Evaluation, loss: Loss) -> str:
    # Another tool's verdict does not tell a wrong choice from an unreadable reply.
    if loss.cause == "wrong" and run.settings.keeps_verdicts:
        return "Replies that the source judged wrong"
    return CAUSES[loss.cause]


def _lost_to(cause: str, script: str) -> View:
    return View(replies={script: cause}, counted=True)


def _tokenizer(run: Evaluation) -> Table:
    return Table(
        name="tokenizer",
        title="How the tokenizer reads each script",
        explanation="A word that is cut into many tokens was rare in the tokenizer's training "
        "text, and the model may not know it. An unknown token stands for letters that the model "
        "cannot see.",
        **in_columns(
            ("Script", map(run.label, run.scripts)),
            ("Tokens a word", run.in_each_script("gap", "tokens_per_word", "mean")),
            ("Unknown tokens", run.in_each_script("gap", "share_unknown_tokens")),
        ),
    )


def _unreadable(run: Evaluation, script: str) -> list[Block]:
    """What the model says in place of an answer often tells more than any count."""
    rows = filter(None, run.grid.outcomes[Cell("gap", script)])
    said = Counter(
        visible_text(row.reply or "").strip() for row in rows if row.outcome == "unparsed"
    )
    entries = [
        (counted(count, "time"), shortened(text, _LONGEST_QUOTE))
        for text, count in said.most_common(_MOST_QUOTES)
    ]
    title = f"Its commonest unreadable replies in {run.label(script)}"
    return [Remarks(title, entries, language=run.benchmark.script(script).tag)] if entries else []


def _loss(run: Evaluation, found: Sequence[Loss]) -> list[Block]:
    """One script's losses against the strongest."""
    script, gap = found[0].script, run.get("gap", "gap")
    weak, strong = run.label(script), run.label(found[0].versus)
    main = max(found, key=lambda loss: loss.value or 0)
    total = sum(loss.value or 0 for loss in found)
    lead = (
        f"On {run.counted(run.scored_ids)}, {weak} is {points(total)} behind {strong}. "
        f"The main cause is {_named(run, main).lower()}, at {points(main.value)}."
    )
    if (regained := round((main.value or 0) - total, 9)) > 0:
        lead += f" The other causes cost {strong} more than {weak}, by {points(regained)}."
    if run.finding.is_spoilt:
        lead += " The gap is not shown to be the model's, so this only describes these replies."
    elif not is_shown(gap):
        lead += " The gap is not beyond chance, so this describes these replies and may be noise."
    explanation = f"How much more each cause cost {weak} than {strong}; together they make the gap."
    if any(loss.cause in ("mixed_script", "misspelt") for loss in found):
        explanation += " A mixed-script or misspelt copy is near an option, but does not score."
    chart = Chart(
        name="loss" if script == run.finding.weakest else f"loss-{run.scripts.index(script) + 1}",
        title=f"Where the loss in {weak} comes from",
        explanation=f"{explanation} No item was lost to any other cause.",
        subject="Cause",
        axis="Part of the gap",
        points=[
            Point(
                _named(run, loss),
                Number(loss.value, "change", low=loss.low, high=loss.high),
                remark=(
                    Link.to(_lost_to(loss.cause, script), run.tally(loss.items)),
                    ", against ",
                    Link.to(_lost_to(loss.cause, loss.versus), f"{loss.items_versus:,}"),
                ),
            )
            for loss in found
        ],
        bars=True,
    )
    return [lead, chart]
