"""From a stored reply to its outcome: the option that it chose, or why there is none."""

from scriptgap.benchmarks.items import CONTROL, Item, Wording
from scriptgap.experiments.protocols import PROTOCOLS
from scriptgap.experiments.records import (
    FAILED,
    NOT_ASKED,
    TOO_LONG,
    UNRECORDED,
    Outcome,
    OutcomeName,
)
from scriptgap.experiments.registry import EXPERIMENTS
from scriptgap.experiments.remedies.registry import REMEDIES, remedy_of
from scriptgap.matching import Match, match
from scriptgap.matching.paper import PaperRule, paper_match
from scriptgap.models.protocol import Reply
from scriptgap.options import MatcherName
from scriptgap.runs.plan import Entry
from scriptgap.runs.store import Contents

AUTHORS_VERDICT = "authors_verdict"
SOURCE_VERDICT = "source_verdict"


class Reader:
    def __init__(self, contents: Contents, matcher: MatcherName) -> None:
        self._contents = contents
        self._items = contents.plan.benchmark.by_id
        self._keys = {id: item.key for id, item in self._items.items()}
        self._language = contents.plan.benchmark.language
        self._settings = contents.plan.settings
        self._keeps_verdicts = matcher == "source"
        self._as_study = matcher != "source" and PROTOCOLS[matcher].follows_study
        # Models and experiments often give the same reply to the same question.
        self._matches: dict[tuple[object, ...], Match] = {}

    def outcome(self, entry: Entry) -> Outcome:
        model, experiment, condition, id, script, key, order, given_correct, shown = entry
        item, reply = self._items[id], self._contents.replies.get(key)
        outcome: OutcomeName
        if reply is None:
            found, choice, outcome = None, None, "error"
            rule = FAILED if key in self._contents.failures else NOT_ASKED
        elif given_correct is not None and (self._keeps_verdicts or not item.option_count):
            found, choice, rule = None, None, SOURCE_VERDICT
            outcome = "correct" if given_correct else _miss(reply)
        else:
            rules = None if _is_rewritten(entry) else EXPERIMENTS[experiment].paper_rule
            question = (key, id, script, order, rules, shown)
            if (found := self._matches.get(question)) is None:
                found = _untied(self._match(entry, item, reply, rules), entry)
                self._matches[question] = found
            choice, rule = None if found.choice is None else order[found.choice], found.rule
            right = choice == self._keys[id]
            # The authors' scripts differ a little from model to model, so under their rules their
            # own verdict decides. Under ours it counts only where no file gave the options.
            if (
                given_correct is not None
                and not self._settings.source
                and (item.option_count == 1 or (self._as_study and given_correct != right))
            ):
                found, choice, rule, right = None, None, AUTHORS_VERDICT, given_correct
            if found is None or found.outcome == "chosen":
                outcome = "correct" if right else "wrong"
            else:
                outcome = found.outcome
        return Outcome(
            model=model,
            experiment=experiment,
            condition=condition,
            id=id,
            script=script,
            reply=reply.text if reply else None,
            choice=choice,
            outcome=outcome,
            rule=rule,
            other_script=found is not None and found.other_script,
            other_form=found is not None and found.other_form,
            order=order,
            input_tokens=reply.input_tokens if reply else None,
            output_tokens=reply.output_tokens if reply else None,
            unknown_tokens=reply.unknown_tokens if reply else None,
        )

    def _match(self, entry: Entry, item: Item, reply: Reply, rule: PaperRule | None) -> Match:
        """The match, whose choice is a position in the order shown."""
        by_similarity = self._settings.answer_by == "similarity"
        if reply.scores is not None:
            return _best_scored(reply.scores, "similarity" if by_similarity else "likelihood")
        if by_similarity and reply.stop == "length":
            # The reply's text is the caption that did not fit, and no answer.
            return Match(None, "truncated", TOO_LONG)
        script, order = entry.script, entry.order
        wording = item.wording(script)
        # The English control is no script: a translation is not a copy in another script.
        others = [w.options for s, w in item.scripts.items() if script not in (s, CONTROL)]
        control = item.control
        if _is_rewritten(entry):
            # The model has just written the options in the pivot script. A product has no parallel
            # wording by which to map an answer in that script back, so none is used here.
            others, control = [], None
        elif remedied := entry.shown:
            others = [*filter(None, [remedied.spellings]), wording.options, *others]
            wording = Wording(remedied.question, remedied.options, remedied.options[item.key])
        shown = tuple(map(wording.options.__getitem__, order))
        if self._as_study and rule is not None and reply.stop != "refused":
            found = paper_match(rule, reply.text, shown, wording.answer)
            if found.choice is None and reply.stop == "length":
                return Match(None, "truncated", "cut_off")
            return found
        return match(
            reply.text,
            shown,
            language=self._language,
            # These are put in order only if they are needed, which an exact copy does not.
            other_scripts=(map(other.__getitem__, order) for other in others),
            control=map(control.options.__getitem__, order) if control else (),
            question=wording.question,
            labels=self._settings.labels,
            stop=reply.stop,
            require_marker=rule is None,
        )


def _miss(reply: Reply) -> OutcomeName:
    """What can be told of a reply that its source marked wrong, without reading it."""
    if reply.stop != "stop":
        return "truncated" if reply.stop == "length" else "refused"
    return "wrong" if reply.text.strip() or reply.ending == UNRECORDED else "empty"


def _is_rewritten(entry: Entry) -> bool:
    return entry.shown is not None and not REMEDIES[remedy_of(entry.condition)].converts


def _untied(found: Match, entry: Entry) -> Match:
    """Where a remedy made two options equal, a product could not tell which of them was meant."""
    if entry.shown and found.choice is not None:
        options = entry.shown.options
        if options.count(options[entry.order[found.choice]]) > 1:
            return Match(None, "ambiguous", "equal_options")
    return found


def _best_scored(scores: tuple[float, ...], rule: str) -> Match:
    best = max(scores)
    if scores.count(best) > 1:
        return Match(None, "ambiguous", f"{rule}_tie")
    return Match(scores.index(best), "chosen", rule)
