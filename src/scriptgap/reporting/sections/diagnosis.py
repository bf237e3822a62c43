"""Whether a model fails to see, to read or to understand, as far as its experiments can tell.

Only an effect that the analysis shows is stated; the rest is worded as not shown.
"""

from collections.abc import Iterator

from scriptgap.analysis.records import Evaluation
from scriptgap.display.text import percent, points
from scriptgap.experiments.experiment import Clue, Stage
from scriptgap.experiments.figures import is_shown
from scriptgap.experiments.registry import EXPERIMENTS

_NO_OPTION = ("unparsed", "empty", "refused")
_QUESTIONS: dict[Stage, str] = {
    "seeing": "Does it see?",
    "reading": "Does it read?",
    "understanding": "Does it understand?",
}


def diagnose(run: Evaluation, weakest: str, strongest: str) -> list[tuple[str, str]]:
    clues = list(_plain_clues(run, weakest, strongest))
    for name in run.experiments:
        clues += EXPERIMENTS[name].clues(run, weakest, strongest)
    clues.sort(key=lambda clue: not clue.direct)
    silent = "The experiments that were run cannot tell."
    return [
        (question, " ".join(clue.sentence for clue in clues if clue.stage == stage) or silent)
        for stage, question in _QUESTIONS.items()
        if not (stage == "seeing" and run.text_only)
    ]


def next_steps(run: Evaluation) -> list[tuple[str, str]]:
    """What would tell more, the most telling first."""
    steps = []
    chats = run.settings.answer_by != "similarity"
    if any(row.value for row in run.rows("gap", "share_truncated")):
        more_room = "A higher --max-tokens" if chats else "A shorter --caption"
        steps.append((more_room, "Cut-off replies do not score, whatever they hold."))
    if run.finding.name in ("no_gap", "too_few"):
        unseen = f"This run does not exclude a gap of {points(run.finding.largest_gap)}."
        steps.append(("More concepts" if run.concepts else "More items", unseen))
    for name, experiment in EXPERIMENTS.items():
        possible = run.settings.answer_by not in experiment.cannot_answer_by
        if name not in run.experiments and possible and experiment.suits(run):
            steps.append((f"--experiments {name}", experiment.purpose))
    return steps


def _plain_clues(run: Evaluation, weakest: str, strongest: str) -> Iterator[Clue]:
    """What the plain questions tell, with no further experiment."""
    weak, strong = run.label(weakest), run.label(strongest)
    if control := run.get("gap", "control_accuracy"):
        level = "above" if is_shown(control) else "not shown to be above"
        items = "the same" if control.n == run.scored_count else f"{control.n:,} of the"
        asked = f"Asked {items} items in English, it gets {percent(control.value)} right"
        stage: Stage = "understanding" if run.text_only else "seeing"
        yield Clue(stage, f"{asked}, which is {level} chance.", direct=run.text_only)
    accuracy = run.get("gap", "accuracy", weakest)
    at_chance = accuracy and not (accuracy.shown or accuracy.doubt)
    if at_chance and run.finding.name == "gap" and is_shown(run.get("gap", "accuracy", strongest)):
        unread = f"There is no sign that it reads {weak} at all"
        yield Clue("reading", f"{unread}: it is not shown above chance there.")
    silent = [
        sum(run.value("gap", f"share_{outcome}", script) or 0 for outcome in _NO_OPTION)
        for script in (weakest, strongest)
    ]
    if silent[0] > silent[1] and (run.finding.is_gap or run.finding.is_spoilt):
        share = f"It names no option in {percent(silent[0])} of its {weak} replies"
        yield Clue("reading", f"{share}, against {percent(silent[1])} in {strong}.")
