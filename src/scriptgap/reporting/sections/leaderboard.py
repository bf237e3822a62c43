"""Models beside each other, and beside the study's published results."""

from collections.abc import Sequence

from scriptgap.analysis.leaderboard import Leaderboard, Ranking
from scriptgap.analysis.records import Evaluation
from scriptgap.benchmarks.published import published_results
from scriptgap.display.blocks import (
    Block,
    Chart,
    Pairwise,
    Point,
    Section,
    Table,
    TableCell,
    in_columns,
)
from scriptgap.display.text import UNANSWERED, Number, counted, listed, p_value, percent
from scriptgap.experiments.figures import as_number, as_p
from scriptgap.reporting.sections.methods import departures_from_study

# Past this many models, names are counted and not listed, and a matrix shows which gaps differ.
_MOST_NAMED = 3


def leaderboard_section(ranking: Ranking) -> Section | None:
    blocks: list[Block] = []
    for number, board in enumerate(ranking.leaderboards, 1):
        suffix = f"-{number}" if len(ranking.leaderboards) > 1 else ""
        blocks += [
            standings_table(board, suffix, ranking.left_out),
            most_consistent(board),
            _consistency(board, suffix),
            _gaps(board, suffix),
            " ".join(differing_gaps(board)),
            *[_gap_matrix(board, suffix)] * (len(board.standings) > _MOST_NAMED),
            _comparisons(board, suffix),
        ]
    return Section(name="leaderboard", title="Leaderboard", blocks=blocks) if blocks else None


def most_consistent(board: Leaderboard) -> str:
    found, scr = board.most_consistent, board.first.value("gap", "scr")
    if not scr:
        return "No model has an item right in every script, so none is the most consistent."
    right = f"{percent(scr)} of items right in every script"
    if found.shown:
        return (
            f"{found.model} is the most consistent across scripts, with {right} (SCR): "
            "more than any other model, beyond chance."
        )
    level = [
        f"{model} ({percent(board.standings[model].value('gap', 'scr'))})"
        for model in found.level_with[:_MOST_NAMED]
    ]
    if more := len(found.level_with) - len(level):
        level.append(counted(more, "more model"))
    doubts = {row.doubt for row in board.leads if row.undermined}
    why = "Their SCRs overlap within chance."
    if replies := [name for doubt, (name, _) in UNANSWERED.items() if doubt in doubts]:
        why = f"Chance or {listed(replies)} can explain the difference."
    return (
        f"{found.model} has the highest SCR, with {right}, but is not shown to be more "
        f"consistent than {listed(level)}. {why}"
    )


def differing_gaps(board: Leaderboard) -> list[str]:
    """Which gaps really differ, a sentence for each model that has a larger one."""
    smaller: dict[str, list[str]] = {}
    for row in board.differences:
        if row.shown:
            larger, other = (row.model, row.versus or "")[:: 1 if (row.value or 0) > 0 else -1]
            smaller.setdefault(larger, []).append(f"{other} ({p_value(row.p_holm)})")
    sentences = [
        f"{model} has a larger gap than {listed(rest)}." for model, rest in smaller.items()
    ]
    if not sentences:
        sentences.append("No two of these gaps are shown to differ.")
    elif len(board.standings) > _MOST_NAMED:
        shown, pairs = sum(map(len, smaller.values())), len(board.differences)
        sentences = [f"Gaps are shown to differ in {shown:,} of the {pairs:,} pairs of models."]
    elif sum(map(len, smaller.values())) < len(board.differences):
        sentences.append("No other two gaps are shown to differ.")
    if guessing := [
        model
        for model, each in board.standings.items()
        if each.chance is not None and not each.shown("gap", "accuracy")
    ]:
        sentences.append(
            f"Not shown to be above chance in any script, so the size of a gap says little: "
            f"{listed(guessing)}."
        )
    return sentences


def standings_table(board: Leaderboard, suffix: str = "", left_out: Sequence[str] = ()) -> Table:
    first = board.first
    explanation = (
        "Ranked by SCR, the share of items right in every script. The gap is the highest accuracy "
        "minus the lowest, in points; its p is the chance of one as large in a fair model. "
        f"{first.guessing}"
    )
    return Table(
        name=f"leaderboard{suffix}",
        title=f"Accuracy on {first.counted(first.scored_ids, 'common item')}",
        explanation=" ".join([explanation, *left_out]),
        columns=["Model", *map(first.label, first.scripts), "SCR", "Gap", "p"],
        rows=[
            [
                model,
                *(as_number(each.get("gap", "accuracy", script)) for script in first.scripts),
                as_number(each.get("gap", "scr")),
                as_number(each.get("gap", "gap"), "points"),
                as_p(each.get("gap", "gap")),
            ]
            for model, each in board.standings.items()
        ],
    )


def _consistency(board: Leaderboard, suffix: str) -> Chart:
    level = board.most_consistent.level_with
    return Chart(
        name=f"scr{suffix}",
        title="Each model's consistency",
        explanation="The script consistency rate (SCR) is the share of items right in every "
        "script. Each model is tested against the first on the same items, so two intervals may "
        "overlap where the difference is still beyond chance.",
        subject="Model",
        axis="SCR",
        points=[
            Point(
                model,
                as_number(each.get("gap", "scr")),
                remark="not shown below the first" * (model in level),
            )
            for model, each in board.standings.items()
        ],
        remark_title="Test",
        reach=1,
    )


def _gap_matrix(board: Leaderboard, suffix: str) -> Pairwise:
    gaps = {model: each.value("gap", "gap") or 0 for model, each in board.standings.items()}
    place = {model: at for at, model in enumerate(sorted(gaps, key=lambda model: -gaps[model]))}
    signs, doubts = {}, {}
    for row in board.differences:
        pair = place[row.model], place[row.versus or ""]
        if row.shown:
            signs[pair] = 1 if (row.value or 0) > 0 else -1
            signs[pair[::-1]] = -signs[pair]
        elif row.undermined and row.doubt in UNANSWERED:
            doubts[pair] = doubts[pair[::-1]] = row.doubt
    return Pairwise(
        name=f"gap-matrix{suffix}",
        title="Which gaps differ?",
        explanation="Models are numbered from the largest gap down. Only differences beyond "
        "chance count, after Holm's correction for the number of pairs.",
        subject="Model",
        relation="Has a larger gap than",
        labels=list(place),
        signs=signs,
        doubts=doubts,
    )


def _gaps(board: Leaderboard, suffix: str) -> Chart:
    return Chart(
        name=f"gaps{suffix}",
        title="Each model's gap",
        explanation="The gap if fair is the one that chance alone would give that model on "
        "average.",
        subject="Model",
        axis="Gap",
        points=[
            Point(
                model, as_number(each.get("gap", "gap"), "points"), each.value("gap", "gap_if_fair")
            )
            for model, each in board.standings.items()
        ],
        baseline_label="Gap if fair",
    )


def _comparisons(board: Leaderboard, suffix: str) -> Table:
    rows = board.differences
    return Table(
        name=f"gap-comparisons{suffix}",
        title="Do two gaps differ?",
        explanation="The first model's gap minus the second's, in points, on the same items. "
        "Holm's correction allows for the number of pairs of models. Gaps that are not shown to "
        "differ are not thereby shown to be equal.",
        **in_columns(
            ("Model", (row.model for row in rows)),
            ("Versus", (row.versus or "" for row in rows)),
            ("Difference", (as_number(row, "change") for row in rows)),
            ("p", (Number(row.p, "p") for row in rows)),
            ("p (Holm)", map(as_p, rows)),
        ),
        folded=len(rows) > 6,
    )


def published_section(runs: Sequence[Evaluation]) -> Section | None:
    """The results that a benchmark's authors published, where there are any."""
    found = [(run, published_results(run.benchmark.name)) for run in runs]
    published = next((results for _, results in found if results), None)
    if published is None:
        return None
    ours = [run for run, results in found if results and run.scored_ids]
    rows: list[list[TableCell]] = [
        [
            run.model,
            _comparability(run, published.items),
            *(as_number(run.get("gap", "accuracy", script)) for script in published.scripts),
            as_number(run.get("gap", "scr")),
            as_number(run.get("gap", "gap"), "points"),
        ]
        for run in ours
    ]
    rows += [
        [
            result.model,
            "Published",
            *(Number(accuracy, "percent") for accuracy in result.accuracies),
            Number(result.scr, "percent"),
            Number(result.gap, "points"),
        ]
        for result in published.results
    ]
    label = next(run for run, results in found if results).label
    table = Table(
        name="published",
        title="Beside the published results",
        explanation="Accuracy in each script, the share of items right in all (SCR), and the gap "
        f"in points. Published figures are from {published.credit} They are not paired with this "
        "run, so no test compares them. Only the paper protocol and matcher, on all "
        f"{published.items} items, give figures that are comparable.",
        columns=["Model", "Source", *map(label, published.scripts), "SCR", "Gap"],
        rows=rows,
    )
    return Section("published", "Published results", blocks=[table])


def _comparability(run: Evaluation, items: int) -> str:
    as_study = run.settings.rules.follows_study
    reasons = [
        reason
        for reason, applies in (
            (f"{run.settings.protocol} protocol", not as_study),
            (f"{run.matcher} matcher", as_study and run.matcher != run.settings.protocol),
            (f"answers by {run.settings.answer_by}", run.settings.answer_by != "text"),
            (f"{len(run.items)} of {items} items", len(run.items) != items),
            ("incomplete", not run.complete),
        )
        if applies
    ]
    if as_study:
        reasons += departures_from_study(run)
    return f"This run, not comparable: {listed(reasons)}" if reasons else "This run, paper protocol"
