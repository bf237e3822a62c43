"""From the remedies' requests to their answers, and the one decision of which to recommend."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

from scriptgap.experiments.figures import Figures, size
from scriptgap.experiments.grid import Cell
from scriptgap.experiments.records import Outcome, OutcomeName, Shown, Trial
from scriptgap.experiments.registry import TEMPLATES
from scriptgap.experiments.remedies.registry import REMEDIES, remedy_of
from scriptgap.experiments.remedies.remedy import Answer, Recipe, Remedy, by_precedence
from scriptgap.experiments.templates import templates_for
from scriptgap.models.protocol import Reply
from scriptgap.runs.budget import Tariff
from scriptgap.runs.plan import Entry
from scriptgap.runs.store import Contents

# One request with its outcome; and a question, as an item's id and a script.
_Asked = tuple[Entry, Outcome]
_Question = tuple[str, str]


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """One remedy's requests for one model."""

    remedy: Remedy
    contents: Contents
    # Each question as `gap` asked it, or as it stands in the remedy's cell if it was left alone.
    plain: Mapping[_Question, _Asked]
    # Each question's other requests, by the script that it was turned into.
    turned: Mapping[_Question, Mapping[str, _Asked]]

    @cached_property
    def accuracies(self) -> dict[str, float]:
        """For each pivot that was tried, the accuracy over the questions that all have answered."""
        answers = self._answers
        whole = [
            rows
            for rows in zip(*answers.values(), strict=True)
            if all(row.outcome != "error" for row in rows)
        ]
        return {
            pivot: sum(rows[at].outcome == "correct" for rows in whole) / max(len(whole), 1)
            for at, pivot in enumerate(answers)
        }

    @cached_property
    def pivot(self) -> str:
        return max(self.accuracies, key=self.accuracies.__getitem__)

    @property
    def outcomes(self) -> list[Outcome]:
        """The remedy's answer to each question, with its best pivot."""
        return self._answers[self.pivot]

    @cached_property
    def targets(self) -> dict[str, list[str]]:
        return {script: list(each) for (_, script), each in self.turned.items()}

    @cached_property
    def _answers(self) -> dict[str, list[Outcome]]:
        plan = self.contents.plan
        tried = dict.fromkeys(target for each in self.targets.values() for target in each)
        return {
            pivot: [self._answer(question, pivot) for question in self.turned]
            for pivot in ([plan.settings.pivot] if plan.settings.pivot else tried)
        }

    def needed(self, question: _Question, pivot: str) -> list[_Asked]:
        """The requests that a product would make for a question, by precedence."""
        script, turned = question[1], self.turned[question]
        if self.contents.plan.settings.answer_by not in self.remedy.combine:
            return [turned.get(pivot) or self.plain[question]]
        targets = [each for each in turned if each == pivot or self.remedy.asks_everywhere]
        asked = {script: self.plain[question], **turned}
        return [asked[each] for each in by_precedence(script, targets, pivot)]

    def _answer(self, question: _Question, pivot: str) -> Outcome:
        asked = self.needed(question, pivot)
        # An answer that rested on some of its requests would not be the remedy's.
        first = next((row for _, row in asked if row.outcome == "error"), asked[0][1])
        first = replace(first, experiment="remedy", condition=self.remedy.name)
        if len(asked) == 1 or first.outcome == "error":
            return first
        combine = self.remedy.combine[self.contents.plan.settings.answer_by]
        choice = combine([Answer(row.choice, self._scores(entry)) for entry, row in asked])
        if choice is None:
            lacking = next((row for _, row in asked if row.choice is None), None)
            outcome: OutcomeName = lacking.outcome if lacking else "ambiguous"
            rule = lacking.rule if lacking else "similarity_tie"
        else:
            key = self.contents.plan.benchmark.by_id[first.id].key
            outcome, rule = "correct" if choice == key else "wrong", self.remedy.name
        return replace(
            first,
            reply="\n".join(row.reply or "" for _, row in asked),
            choice=choice,
            outcome=outcome,
            rule=rule,
            other_script=False,
            other_form=False,
            input_tokens=None,
            output_tokens=None,
            unknown_tokens=None,
        )

    def _scores(self, entry: Entry) -> tuple[float, ...] | None:
        scores = self.contents.replies[entry.key].scores
        return scores and tuple(score for _, score in sorted(zip(entry.order, scores, strict=True)))


def attempts(
    contents: Contents, entries: Sequence[Entry], outcomes: Sequence[Outcome]
) -> dict[str, Attempt]:
    """Each remedy that one model was asked with, by name."""
    if all(e.experiment != "remedy" for e in entries):
        return {}
    plain: dict[_Question, _Asked] = {}
    turned: dict[str, dict[_Question, dict[str, _Asked]]] = defaultdict(lambda: defaultdict(dict))
    for entry, outcome in zip(entries, outcomes, strict=True):
        question = entry.id, entry.script
        if entry.experiment == "remedy":
            own = turned[remedy_of(entry.condition)][question]
            if entry.shown:
                own[entry.shown.script] = entry, outcome
        if entry.experiment in ("gap", "remedy") and not entry.shown:
            plain.setdefault(question, (entry, outcome))
    return {
        name: Attempt(remedy=remedy, contents=contents, plain=plain, turned=turned[name])
        for name, remedy in REMEDIES.items()
        if name in turned
    }


def with_answers(outcomes: Sequence[Outcome], made: Mapping[str, Attempt]) -> list[Outcome]:
    """The outcomes, with each remedy's answers in the place of its requests."""
    others = [row for row in outcomes if row.experiment != "remedy"]
    return others + [row for attempt in made.values() for row in attempt.outcomes]


def rewordings(made: Mapping[str, Attempt]) -> dict[tuple[str | None, str, str], tuple[Shown, ...]]:
    """See `Evaluation.reworded`."""
    found: dict[tuple[str | None, str, str], tuple[Shown, ...]] = {}
    for name, attempt in made.items():
        for id, script in attempt.turned:
            wording = attempt.contents.plan.benchmark.by_id[id].wording(script)
            own = Shown(script=script, question=wording.asked, options=wording.options)
            needed = attempt.needed((id, script), attempt.pivot)
            shown = tuple(entry.shown or own for entry, _ in needed)
            if any((each.question, each.options) != (own.question, own.options) for each in shown):
                found[name, id, script] = shown
    return found


def pivot_choices(made: Mapping[str, Attempt]) -> dict[Cell, int]:
    """See `Grid.choices`."""
    return {
        Cell("remedy", script, condition=name): len(attempt.accuracies)
        * (attempt.pivot in targets or bool(targets and attempt.remedy.asks_everywhere))
        for name, attempt in made.items()
        for script, targets in attempt.targets.items()
    }


def judge_remedies(figures: Figures, model: str, made: Mapping[str, Attempt]) -> tuple[Trial, ...]:
    """Of the remedies with a gain shown and no harm, recommend the best for the weakest script."""
    trials, merits = [], {}
    for name, attempt in made.items():
        if not (gains := [r for r in figures.rows("remedy", "remedy_gain") if r.condition == name]):
            continue
        trial = Trial(
            remedy=name,
            pivot=attempt.pivot,
            tried=attempt.accuracies,
            code=attempt.remedy.code(_recipe(attempt)),
            helped=tuple(str(row.script) for row in gains if row.shown and size(row) > 0),
            # A loss that lies in ties or unreadable replies is a loss to the product all the same.
            harmed=tuple(
                str(row.script) for row in gains if (row.shown or row.undermined) and size(row) < 0
            ),
        )
        trials.append(_with_extras(trial, attempt, model))
        total = round(sum(map(size, gains)), 9)
        if trial.helped and not trial.harmed and total > 0:
            accuracies = (
                figures.value("remedy", "accuracy", r.script, condition=name) for r in gains
            )
            merits[name] = min(round(each or 0.0, 9) for each in accuracies), total
    best = max(merits, key=merits.__getitem__, default=None)
    return tuple(replace(trial, recommended=trial.remedy == best) for trial in trials)


def _with_extras(trial: Trial, attempt: Attempt, model: str) -> Trial:
    """What a question takes with the remedy, less what it takes without."""
    pairs = list(_replies(attempt))
    if not pairs:
        return trial
    before, after = [one for one, _ in pairs], [reply for _, some in pairs for reply in some]

    def extra(name: str) -> float | None:
        counts = [[getattr(reply, name) for reply in replies] for replies in (after, before)]
        if all(count is None for count in counts[1]):
            return None
        more, less = (sum(filter(None, each)) for each in counts)
        return float(more - less) / len(pairs)

    plan = attempt.contents.plan
    tariff = Tariff(model, plan.at_custom_endpoint, plan.price)
    paid, saved = tariff.cost(*after), tariff.cost(*before)
    return replace(
        trial,
        extra_calls=fmean(len(some) - 1 for _, some in pairs),
        extra_input_tokens=extra("input_tokens"),
        extra_output_tokens=extra("output_tokens"),
        extra_cost_usd=None if paid is None or saved is None else (paid - saved) / len(pairs),
    )


def _replies(attempt: Attempt) -> Iterator[tuple[Reply, list[Reply]]]:
    """For each question that has them all: its plain reply, and those that the remedy needs."""
    replies = attempt.contents.replies
    for question in attempt.turned:
        asked = [attempt.plain[question], *attempt.needed(question, attempt.pivot)]
        if all(entry.key in replies for entry, _ in asked):
            plain, *needed = (replies[entry.key] for entry, _ in asked)
            yield plain, needed


def _recipe(attempt: Attempt) -> Recipe:
    plan = attempt.contents.plan
    settings, pivot = plan.settings, plan.benchmark.script(attempt.pivot)
    template = templates_for(settings, TEMPLATES).get(attempt.remedy.name, "")
    for name, value in (("script", pivot.label), ("script_tag", pivot.own_name or pivot.label)):
        template = template.replace(f"{{{name}}}", value)
    converting: dict[str, object] = {"language": settings.language}
    return Recipe(
        pivot=attempt.pivot,
        targets=attempt.targets,
        answer_by=settings.answer_by,
        converting=converting | ({"corpus": settings.corpus} if settings.corpus else {}),
        prompt=template,
    )
