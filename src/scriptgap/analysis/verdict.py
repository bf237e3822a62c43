"""A finding in plain words. Nothing is decided here."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from scriptgap.analysis.findings import Finding
from scriptgap.analysis.metrics import DOUBTFUL
from scriptgap.analysis.records import Verdict
from scriptgap.display.text import UNANSWERED, counted, listed, p_value, percent, points, shortened
from scriptgap.experiments.figures import Figures, is_shown, size, tested
from scriptgap.experiments.records import Metric, OutcomeName
from scriptgap.experiments.registry import EXPERIMENTS
from scriptgap.experiments.subsets import SUBSETS
from scriptgap.files.rows import first_few
from scriptgap.matching.thinking import visible_text

_UNREADABLE, _ = DOUBTFUL["unreadable"]
_MOST_QUOTES = 3
_LONGEST_QUOTE = 50
_MOST_CATEGORIES = 5


def word_verdict(figures: Figures, finding: Finding, caveats: Sequence[str]) -> Verdict:
    """`caveats` come straight after the headline, since they qualify all of it."""
    experiments = list(dict.fromkeys(row.experiment for row in figures.metrics))
    others = list(experiment_sentences(figures, experiments))
    if (gap := figures.get("gap", "gap")) is None:
        headline = (
            "No gap can be measured: no item has a reply to the gap question in every script."
        )
        return Verdict(headline, (*caveats, *others))
    words = _Words(figures=figures, finding=finding, row=gap)
    headline, *details = getattr(words, finding.name)()
    details += [*words.clean_differences(), *words.subsets(), *words.categories()]
    return Verdict(headline, (*caveats, *details, *words.unscored(), *words.tokens(), *others))


def experiment_sentences(figures: Figures, experiments: Sequence[str]) -> Iterator[str]:
    """What these experiments say, after a warning for those whose figures are in doubt."""
    doubts = {(row.doubt, row.experiment) for row in figures.metrics if row.experiment != "gap"}
    for doubt, (replies, _) in UNANSWERED.items():
        if names := [name for name in experiments if (doubt, name) in doubts]:
            advice = f" {cut_off_remedy(figures)}" * (doubt == "cut_off")
            yield (
                f"Figures of the experiment{'s' * (len(names) > 1)} {listed(names)} rest on "
                f"{replies}. An effect that those can explain is not counted as shown.{advice}"
            )
    for name in experiments:
        yield from EXPERIMENTS[name].sentences(figures)


def unsettled_categories(finding: Finding) -> str:
    named = [f"{points(row.value)} in {row.category} ({tested(row)})" for row in finding.unsettled]
    return first_few(named, _MOST_CATEGORIES)


def cut_off_remedy(figures: Figures) -> str:
    if figures.settings.answer_by == "similarity":
        return "Shorten --caption or the options, and run again."
    if figures.settings.source:
        return "Raise the cap where the replies were made, and score them again."
    return "Raise --max-tokens or, for a hosted model, lower --reasoning-effort, and run again."


@dataclass(frozen=True)
class _Words:
    """A method for each finding, which yields its headline and then its details."""

    figures: Figures
    finding: Finding
    row: Metric

    @property
    def _limit(self) -> str:
        return "encoder's token limit" if self.figures.settings.caption else "token cap"

    def gap(self) -> Iterator[str]:
        gap, figures = self.row, self.figures
        weakest = figures.accuracy(self.finding.weakest)
        also = [
            f"{figures.label(script)} ({percent(figures.accuracy(script))})"
            for script in self.finding.behind
            if figures.accuracy(script) != weakest
        ]
        too = f"; {listed(also)} {'is' if len(also) == 1 else 'are'} behind too" if also else ""
        yield (
            f"A script gap of {points(gap.value)}, beyond chance ({p_value(gap.p)}): "
            f"{self._standing()}{too}."
        )
        yield (
            f"{self._luck()}; the 95% interval of this gap is "
            f"{(gap.low or 0) * 100:.1f} to {points(gap.high)}."
        )
        yield from self._on_answered_items()
        if figures.chance is not None and not figures.shown("gap", "accuracy"):
            yield (
                f"No script is shown to be above chance ({percent(figures.chance)}), so this need "
                "not be a gap in understanding."
            )

    def category_gap(self) -> Iterator[str]:
        rows = self.finding.category_gaps
        yield (
            f"A script gap of {points(rows[0].value)} in the category {rows[0].category}, beyond "
            f"chance ({p_value(rows[0].p_holm)} after Holm's correction): "
            f"{self._standing(rows[0].category)}."
        )
        yield f"Over all items the gap is {points(self.row.value)} ({tested(self.row)})."

    def no_gap(self) -> Iterator[str]:
        gap = self.row
        yield f"No gap beyond chance ({points(gap.value)}, {p_value(gap.p)}): {self._standing()}."
        unseen = (
            f"{gap.n:,} items do not rule out a gap of up to {points(self.finding.largest_gap)}."
        )
        yield f"{self._luck()}, and {unseen}" if gap.value else f"These {unseen}"
        if self.figures.chance is None:
            yield "Chance is unknown (see --chance), and a model that guesses has no gap either."

    def cut_off(self) -> Iterator[str]:
        if self.row.undermined:
            yield (
                f"Cut-off replies can explain the gap of {points(self.row.value)}, so it is not "
                f"shown to be the model's: {self._standing()}."
            )
        else:
            yield "Too many replies were cut off for a gap to be measured: they may hide one."
        remedy = cut_off_remedy(self.figures)
        yield f"The {self._limit} truncated {self._each('truncated')}. {remedy}"

    def unreadable(self) -> Iterator[str]:
        table = self.figures.scored
        worst = table.has(*_UNREADABLE).sum(axis=0).argmax()
        rows = table.outcomes[table.has(*_UNREADABLE)[:, worst], worst]
        if sum(row.rule == "similarity_tie" for row in rows) > len(rows) / 2:
            what = "options that the encoder cannot tell apart"
            causes = "The encoder's tokenizer gives such options the same tokens."
        elif sum(row.outcome == "refused" for row in rows) > len(rows) / 2:
            what = "replies that were refused, and so could not be read"
            causes = "The provider withheld them, as a filter on content or on language does."
        else:
            texts = (" ".join(visible_text(row.reply or "").split()) for row in rows)
            said = Counter(shortened(text, _LONGEST_QUOTE) for text in texts)
            quotes = [
                f"“{text}”" if text else "a blank" for text, _ in said.most_common(_MOST_QUOTES)
            ]
            what = "replies that could not be read" + (
                f", such as {listed(quotes)}" if quotes else ""
            )
            causes = (
                "Likely causes: letters for options without --labels, a file or a server that "
                "garbled the text, an error's text stored as a reply, or the answer in a reasoning "
                "field. If these really are what the model said, its users meet the same."
            )
        if self.row.undermined:
            yield f"The gap of {points(self.row.value)} lies in {what}."
            yield causes
            yield f"{self._standing()}."
            yield from self._on_answered_items()
        else:
            yield f"No gap can be measured: there are too many {what}."
            yield causes

    def at_chance(self) -> Iterator[str]:
        figures = self.figures
        chance = figures.chance or 0
        below = any((row.high or 0) < chance for row in figures.rows("gap", "accuracy"))
        though = ""
        if is_shown(figures.get("gap", "control_accuracy")):
            though = ", though it " + ("sees the picture" if figures.pictures else "knows English")
        level = "at or below chance" if below else "at chance"
        yield f"The model is {level} in every script{though}: no gap can be measured."
        yield f"{self._baselines()}."

    def too_few(self) -> Iterator[str]:
        if self.row.doubt == "too_few":
            cause = "no gap of any size could be told from chance"
        else:
            cause = "no script is shown to be above chance, and not all are shown to be near it"
        items = self.row.n or 0
        tied = f" in {listed(ties)}" if (ties := self.figures.ties) else ""
        yield f"The items are too few to measure a gap: with {items:,}{tied}, {cause}."
        yield f"{self._baselines()}; {self._standing()}."

    def clean_differences(self) -> Iterator[str]:
        """One script's missing answers need not spoil the comparison of two others."""
        for row in self.figures.shown("gap", "difference") if self.finding.is_spoilt else ():
            lower, higher = (row.script, row.versus)[:: 1 if size(row) < 0 else -1]
            yield (
                f"Those replies do not explain why {self.figures.label(lower)} is "
                f"{points(abs(size(row)))} behind {self.figures.label(higher)} "
                f"({p_value(row.p_holm)})."
            )

    def subsets(self) -> Iterator[str]:
        """Where the whole gap cannot be measured, a part of it says nothing either."""
        rows = self.figures.subset_gaps
        if rows and (self.finding.is_gap or self.finding.name == "no_gap"):
            yield f"The gap is {listed(map(self._on_subset, rows))}."

    def _on_subset(self, row: Metric) -> str:
        if row in self.finding.unsettled_subsets:
            test = f"{p_value(row.p)} alone, but unsettled, as the whole gap is not shown"
        elif row.shown:
            test = p_value(row.p_holm)
        else:
            test = f"not shown: {tested(replace(row, p=row.p_holm))}"
        # A gap has no sign, so two that look alike may point opposite ways.
        accuracies = {s: size(each) for s, each in self.figures.subset_accuracies(row).items()}
        weakest = min(accuracies, key=accuracies.__getitem__)
        if row.value and accuracies.get(self.finding.weakest or "") != accuracies[weakest]:
            test = f"{self.figures.label(weakest)} weakest; {test}"
        whose = SUBSETS[str(row.condition)].whose
        return f"{points(row.value)} on the {counted(row.n or 0, 'item')} {whose} ({test})"

    def categories(self) -> Iterator[str]:
        """The categories' gaps that the headline does not cover."""
        finding = self.finding
        rows = finding.category_gaps[finding.name == "category_gap" :]
        rows = tuple(
            row for row in rows if self.figures.weakest(row.category) not in finding.behind
        )
        for row in rows[:_MOST_CATEGORIES]:
            standing = self._standing(row.category)
            yield f"In {row.category} the gap is {points(row.value)}: {standing}."
        if more := len(rows[_MOST_CATEGORIES:]):
            yield f"{counted(more, 'more category has', 'more categories have')} a gap."
        if finding.name == "no_gap" and finding.unsettled:
            yield f"Gaps that this run cannot settle: {unsettled_categories(finding)}."

    def unscored(self) -> Iterator[str]:
        table = self.figures.scored
        if table.has(*_UNREADABLE).any():
            each = self._each(*_UNREADABLE)
            yield f"Refused, empty or unreadable replies count as wrong: {each}."
        if self.finding.name != "cut_off" and table.has("truncated").any():
            part = ""
            if self.finding.name == "gap":
                shares = dict(
                    zip(self.figures.scripts, table.has("truncated").mean(axis=0), strict=True)
                )
                excess = shares[self.finding.weakest or ""] - shares[self.finding.strongest or ""]
                part = f", which could be {points(excess)} of the gap" if excess > 0 else ""
            yield (
                f"Replies were cut off at the {self._limit}: {self._each('truncated')}{part}. "
                f"{cut_off_remedy(self.figures)}"
            )

    def tokens(self) -> Iterator[str]:
        figures = self.figures
        if self.finding.is_gap and (rows := figures.rows("gap", "tokens_per_word")):
            each = listed(f"{size(row):.1f} in {figures.label(row.script)}" for row in rows)
            yield f"Tokens a word, a possible cause: {each}."
        if unknown := [row for row in figures.rows("gap", "share_unknown_tokens") if row.value]:
            each = listed(f"{percent(row.value)} in {figures.label(row.script)}" for row in unknown)
            yield f"Tokens unknown to the tokenizer: {each}. Options that it cannot tell apart tie."

    def _on_answered_items(self) -> Iterator[str]:
        if (answered := self.figures.get("gap", "gap_answered")) is None:
            yield "No item was answered in every script."
        elif answered.n != self.row.n:
            yield (
                f"On the {counted(answered.n or 0, 'item')} answered in every script it is "
                f"{points(answered.value)} ({tested(answered)})."
            )

    def _each(self, *outcomes: OutcomeName) -> str:
        shares = zip(
            self.figures.scripts, self.figures.scored.has(*outcomes).mean(axis=0), strict=True
        )
        return listed(
            f"{percent(share)} in {self.figures.label(script)}" for script, share in shares
        )

    def _standing(self, category: str | None = None) -> str:
        accuracies = {
            self.figures.label(s): self.figures.accuracy(s, category) for s in self.figures.scripts
        }
        low, high = min(accuracies.values()), max(accuracies.values())
        if low == high:
            return f"every script scores {percent(low)}"
        weakest, strongest = ([s for s, a in accuracies.items() if a == end] for end in (low, high))
        are = "is the weakest script" if len(weakest) == 1 else "are the weakest scripts"
        return (
            f"{listed(weakest)} {are}, at {percent(low)} against {percent(high)} for "
            f"{listed(strongest)}"
        )

    def _luck(self) -> str:
        return (
            f"A fair model would show {points(self.figures.value('gap', 'gap_if_fair'))} on average"
        )

    def _baselines(self) -> str:
        control = self.figures.get("gap", "control_accuracy")
        english = f", and in English it scores {percent(control.value)}" if control else ""
        chance = self.figures.chance
        return f"Chance is {'unknown' if chance is None else percent(chance)}{english}"
