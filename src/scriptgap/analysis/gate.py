"""A release gate that fails on evidence, not on noise."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from scriptgap.analysis.comparable import (
    common_ids,
    differing_settings,
    right_answers,
    side_by_side,
    why_incomparable,
)
from scriptgap.analysis.metrics import Lens, Shares, decide, doubtful_shares
from scriptgap.analysis.records import Evaluation
from scriptgap.analysis.verdict import cut_off_remedy, unsettled_categories
from scriptgap.display.text import UNANSWERED, counted, listed, p_value, percent, points
from scriptgap.errors import InputError
from scriptgap.experiments.figures import as_number, is_shown, size, tested
from scriptgap.experiments.records import Measurement
from scriptgap.experiments.remedy import changes, gain_of, named, possible_losses
from scriptgap.files.rows import first_few
from scriptgap.stats.paired import difference

DEFAULT_MAX_GAP = 0.05
# 13/20 - 12/20 is a hair over 0.05 in floating point, and must not exceed it.
_ROUNDING = 1e-9


@dataclass(frozen=True, slots=True)
class Criterion:
    """One thing that was required of a model, and what was found."""

    model: str
    name: str
    passed: bool
    message: str


def judge_release(
    runs: Sequence[Evaluation],
    earlier: Sequence[Evaluation],
    *,
    max_gap: float | None,
    min_scr: float | None,
    strict: bool,
    unremedied: Sequence[Evaluation] = (),
) -> tuple[Criterion, ...]:
    """Hold each run to the limits, and to its counterpart among the `earlier` runs, if any.

    Where the `runs` hold the figures with a remedy, `unremedied` are the same runs without it.
    """
    if max_gap is None and (strict or (min_scr is None and not earlier)):
        max_gap = DEFAULT_MAX_GAP
    criteria: list[Criterion] = []
    for run, plain in zip_longest(runs, unremedied):
        found = [("complete", *_complete(run)), ("above_chance", *_above_chance(run))]
        if run.finding.name == "unreadable":
            found.append(("readable", False, run.verdict.headline))
        if plain is not None:
            found.append(("no_harm", *_does_no_harm(run)))
            if max_gap is not None and not _gap_within(plain, max_gap, strict=False)[0]:
                found += [("lifts_weakest", *each) for each in _lifts_weakest(run, plain)]
        if max_gap is not None:
            found.append(("max_gap", *_gap_within(run, max_gap, strict)))
        if min_scr is not None:
            found.append(("min_scr", *_scr_reached(run, min_scr)))
        if earlier:
            found += [("baseline", *each) for each in _no_worse(run, _counterpart(run, earlier))]
        criteria += [Criterion(model=run.model, name=n, passed=ok, message=m) for n, ok, m in found]
    return tuple(criteria)


def require_fraction(flag: str, value: float | None) -> None:
    if value is not None and not 0 <= value <= 1:
        hint = f" For {value:g}%, write {value / 100:g}." if 1 < value <= 100 else ""
        raise InputError(f"{flag} is a fraction between 0 and 1, not {value:g}.{hint}")


def _complete(run: Evaluation) -> tuple[bool, str]:
    doubts = "".join(f" {each}" for each in run.benchmark_doubts)
    if run.complete:
        return True, f"Every request has a reply.{doubts}"
    missing = counted(run.missing, "request has", "requests have")
    return False, f"The run is incomplete: {missing} no reply.{doubts}"


def _above_chance(run: Evaluation) -> tuple[bool, str]:
    if run.chance is None:
        return True, "Chance is unknown, so this is not checked. `score --chance` gives it."
    accuracies = run.rows("gap", "accuracy")
    chance = percent(run.chance)
    if above := sum(map(is_shown, accuracies)):
        return True, f"Accuracy is above chance ({chance}) in {above} of {len(accuracies)} scripts."
    return False, (
        f"The model is not shown to be above chance ({chance}) in any script, "
        "so a small gap would mean nothing."
    )


def _does_no_harm(run: Evaluation) -> tuple[bool, str]:
    [trial] = run.trials
    subject = f"These figures are with the remedy {named(run, trial)}"
    if trial.harmed:
        return False, f"{subject}, which does harm: it changes {changes(run, trial, trial.harmed)}."
    caveat = "".join(f" {each}" for each in possible_losses(run, trial))
    return True, f"{subject}, which is not shown to harm any script.{caveat}"


def _lifts_weakest(run: Evaluation, plain: Evaluation) -> Iterator[tuple[bool, str]]:
    """A gap also fades where the other scripts sink too little to show, or the items are fewer."""
    [trial], weakest = run.trials, plain.finding.weakest
    if weakest is None or (gain := gain_of(run, trial, weakest)) is None:
        return
    # Answers in the place of cut-off or unreadable replies are a gain to the release too.
    lifted = bool(gain.shown or gain.undermined) and size(gain) > 0
    yield (
        lifted,
        f"Without the remedy the gap fails, and {run.label(weakest)} is the weakest script. "
        f"The remedy {'lifts' if lifted else 'is not shown to lift'} it: "
        f"{as_number(gain, 'change')}, {p_value(gain.p_holm)} after Holm's correction.",
    )


def _gap_within(run: Evaluation, limit: float, strict: bool) -> tuple[bool, str]:
    gap, finding = run.get("gap", "gap"), run.finding
    if gap is None or finding.largest_gap is None:
        return False, "The run has no gap to check: no item has a reply in every script."
    found, allowed = f"The gap of {points(gap.value)}", f"the limit of {points(limit)}"
    exceeds = size(gap) > limit + _ROUNDING
    remedy = f" {cut_off_remedy(run)}" * (finding.name == "cut_off")
    if exceeds and finding.name == "gap":
        behind = listed(map(run.label, finding.behind))
        are = "is the weakest script" if len(finding.behind) == 1 else "are behind"
        return (
            False,
            f"{found} exceeds {allowed} and is beyond chance ({p_value(gap.p)}). {behind} {are}.",
        )
    if wide := [row for row in finding.category_gaps if size(row) > limit + _ROUNDING]:
        named = first_few([f"{row.category} ({points(row.value)})" for row in wide], 5)
        return False, f"The gap exceeds {allowed}, beyond chance, in these categories: {named}."
    if exceeds and gap.undermined:
        return False, f"{found} exceeds {allowed} ({tested(gap)}).{remedy}"
    caveat = " Cut-off replies may hide a gap." * (finding.name == "cut_off") + remedy
    if strict and not (finding.is_gap or finding.name == "no_gap"):
        return False, f"The run cannot rule out a gap. {run.verdict.headline}{remedy}"
    if strict and any(size(row) > limit + _ROUNDING for row in finding.unsettled):
        return False, f"The run cannot rule out these gaps: {unsettled_categories(finding)}."
    if strict:
        within = finding.largest_gap <= limit + _ROUNDING
        largest = f"The largest gap that the run does not exclude, {points(finding.largest_gap)},"
        if not within and run.scored.has("truncated").any():
            caveat = f" Cut-off replies could have been right. {cut_off_remedy(run)}"
        return within, f"{largest} {'is within' if within else 'exceeds'} {allowed}.{caveat}"
    if exceeds:
        return True, f"{found} is over {allowed}, but not beyond chance ({tested(gap)}).{caveat}"
    return True, f"{found} is within {allowed}.{caveat}"


def _scr_reached(run: Evaluation, limit: float) -> tuple[bool, str]:
    scr = run.get("gap", "scr")
    if scr is None or scr.high is None:
        return False, "The run has no SCR to check: no item has a reply in every script."
    below = scr.high < limit - _ROUNDING
    position = "lies below" if below else "does not lie below"
    return not below, f"SCR is {as_number(scr)}: its interval {position} {percent(limit)}."


def _counterpart(run: Evaluation, earlier: Sequence[Evaluation]) -> Evaluation:
    """The baseline's model, which among several is the one of the same name."""
    named = [each for each in earlier if len(earlier) == 1 or each.model == run.model]
    if not named:
        raise InputError(f"The baseline holds several models, and none is called {run.model}.")
    before = named[0]
    reason = why_incomparable(before, run)
    if not reason and run.items.keys() - before.items and before.items.keys() - run.items:
        reason = "each run has items that the other lacks"
    if reason:
        raise InputError(f"{before.folder} cannot be the baseline: {reason}.")
    return before


def _no_worse(run: Evaluation, before: Evaluation) -> Iterator[tuple[bool, str]]:
    if not before.complete:
        yield False, "The baseline run is incomplete, so a loss could go unseen."
    if not (ids := common_ids([run, before])):
        yield False, "No item has a reply in every script in both this run and the baseline."
        return
    now, then = side_by_side([run, before])
    cells = {cell.script: cell for cell in now.cells("gap")}

    def measured(lens: Lens) -> Iterator[Measurement]:
        for script, cell in cells.items():
            new, old, units = right_answers(lens(now), lens(then), [cell])
            yield Measurement("change", difference(new[:, 0], old[:, 0], units), script=script)

    def behind(row: Measurement) -> list[Shares]:
        return [doubtful_shares(grid, cells[row.script or ""]) for grid in (now, then)]

    # A baseline that was asked in another way can hide a loss as well as cause one.
    unlike = differing_settings([run, before])
    caveat = f" The runs differ in {listed(unlike)}." if unlike else ""
    for change in decide(run.model, "gap", measured, behind):
        # A loss in replies that hold no answer is a loss to the release all the same.
        worse = bool(change.shown or change.undermined) and size(change) < 0
        standing = "worse" if worse else "better" if change.shown else "not shown to be worse"
        doubt = ""
        if change.undermined and change.doubt:
            doubt = f" The change lies in {UNANSWERED[change.doubt][0]}."
        yield (
            not worse,
            f"{run.label(change.script)} is {standing} than in the baseline: "
            f"{as_number(change, 'change')} on {run.counted(ids)}, "
            f"{p_value(change.p_holm)} after Holm's correction.{doubt}{caveat}",
        )
