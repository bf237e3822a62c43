"""What a run of this size can find."""

from scriptgap.analysis.reach import reach
from scriptgap.analysis.records import Evaluation
from scriptgap.display.blocks import Section, Table
from scriptgap.display.text import Number, counted, points


def power_section(run: Evaluation) -> Section | None:
    if not run.scored_ids:
        return None
    found, title = reach(run), "What this run could find"
    if not found.items_needed:
        said = f"{why_unmeasurable(run)}, so this run says nothing of a gap."
        return Section("power", title, blocks=[said])
    if found.smallest_gap is None:
        said = f"With {run_size(run)}, this run could not be relied on to find a gap of any size."
    else:
        said = (
            f"With {run_size(run)}, this run would find a true gap of about "
            f"{points(found.smallest_gap)} four times in five. It could easily miss a smaller one."
        )
    explanation = (
        "For the gap's test to reach p < 0.05 in four runs of five, when one script is lower than "
        "the rest. An estimate, from how much this model's answers differ between scripts and how "
        "these items are grouped."
    )
    columns = ["True gap", "Items"]
    if run.concepts:
        explanation += " More items on the same concepts add little: it takes new concepts too."
        columns.append("Concepts")
    table = Table(
        name="items-needed",
        title="Items needed to find a gap",
        explanation=explanation,
        columns=columns,
        rows=[
            [
                f"{needed.gap * 100:.0f} points",
                *(Number(count, "count") for count in (needed.items, needed.concepts) if count),
            ]
            for needed in found.items_needed
        ],
    )
    return Section("power", title, blocks=[said, table])


def run_size(run: Evaluation) -> str:
    concepts = f" on {counted(run.concepts, 'concept')}" if run.concepts else ""
    return run.counted(run.scored_ids) + concepts


def why_unmeasurable(run: Evaluation) -> str:
    if run.finding.is_spoilt:
        return "Too many replies hold no answer"
    return "A model at chance has little accuracy to lose"
