"""How the figures were made: a paragraph for a paper, and the settings behind it."""

from collections.abc import Iterator, Mapping

from scriptgap.analysis.records import Evaluation
from scriptgap.display.blocks import Remarks, Section
from scriptgap.display.text import UNANSWERED, counted, listed
from scriptgap.experiments.protocols import PROTOCOLS
from scriptgap.experiments.registry import EXPERIMENTS
from scriptgap.experiments.subsets import SUBSETS
from scriptgap.models.protocol import Setting
from scriptgap.models.served import answering_model, ignores_temperature
from scriptgap.stats.gap import PERMUTATIONS
from scriptgap.stats.paired import EXACT_DISCORDANT

_MOST_SETTINGS = 8


def methods_section(run: Evaluation) -> Section:
    entries = [("Signature", run.signature), ("Experiments", ", ".join(run.experiments))]
    if run.served_model:
        entries.append(("Answered by", run.served_model))
    if identity := _settings(run.identity):
        entries.append(("Model", identity))
    if run.settings.system:
        entries.append(("System prompt", run.settings.system))
    sent = [text for text in map(_settings, run.sent) if text]
    entries += [("Really sent", text) for text in sent[:_MOST_SETTINGS]]
    if len(sent) > _MOST_SETTINGS:
        entries.append(
            ("Also sent", f"{counted(len(sent) - _MOST_SETTINGS, 'other set')} of settings")
        )
    if not sent:
        entries.append(("Really sent", "Not recorded with these replies"))
    return Section(
        "methods", "Methods", blocks=[methods_paragraph(run), Remarks("Settings", entries)]
    )


def methods_paragraph(run: Evaluation) -> str:
    experiments = filter(None, (EXPERIMENTS[name].method(run) for name in run.experiments))
    return " ".join([*_design(run), *_statistics(run), *experiments, *_doubts(run)])


def _doubts(run: Evaluation) -> Iterator[str]:
    """A paragraph that is pasted into a paper must carry what qualifies its figures."""
    if run.finding.is_spoilt:
        yield run.verdict.headline
    yield from run.benchmark_doubts
    for doubt, (replies, mark) in UNANSWERED.items():
        if names := list(
            dict.fromkeys(row.experiment for row in run.metrics if row.doubt == doubt)
        ):
            yield (
                f"Some figures of {listed(names)} rest on {replies} (marked {mark}); an effect "
                "that those can explain was not counted as shown."
            )


def departures_from_study(run: Evaluation) -> list[str]:
    """The settings of a paper-protocol run that change how replies are decoded."""
    settings = run.settings
    departures = []
    if settings.temperature not in (None, settings.rules.temperature):
        departures.append(f"a temperature of {settings.temperature:g}")
    if settings.max_tokens not in (None, settings.rules.answer_cap):
        departures.append(f"a cap of {counted(settings.max_tokens or 0, 'token')}")
    return departures


def _settings(settings: Mapping[str, Setting]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in settings.items() if value is not None)


def _design(run: Evaluation) -> Iterator[str]:
    scripts = listed([run.label(script) for script in run.scripts])
    yield (
        f"We evaluated {run.model} with scriptgap on {run.counted(run.items)} of "
        f"{run.benchmark.name}, each in {scripts}."
    )
    if run.served_model:
        yield f"The replies named {run.served_model} as the model that answered."
    if not run.imported and ignores_temperature(answering_model(run.model, run.served_model)):
        yield "The model is reported to ignore the temperature, so it sampled."
    if run.imported:
        yield "The replies were made elsewhere, so scriptgap did not control the prompts."
    elif run.settings.rules.follows_study:
        departures = departures_from_study(run)
        yield (
            "Conditions, decoding and option order followed the PuMVR study (the paper protocol)"
            + (f", except for {listed(departures)}." if departures else ".")
        )
        if "gap" not in run.settings.prompts:
            yield "The prompts follow the study's structure, in scriptgap's own words."
    else:
        picture = "" if run.text_only else ", picture"
        yield (
            f"Options were shuffled with seed {run.settings.seed}, and the prompt, option order"
            f"{picture} and settings were the same in every script (the controlled protocol)."
        )
    if run.settings.prompts:
        yield f"We replaced these prompt templates: {listed(list(run.settings.prompts))}."
    if run.settings.system:
        yield "Every request opened with our system prompt, the same in all scripts."
    if run.settings.caption:
        yield (
            f"Each option was encoded as the caption “{run.settings.caption}”, and the model's "
            "answer was the one nearest to the picture by cosine similarity; a tie did not score."
        )
    elif run.settings.answer_by == "likelihood":
        yield "The model's answer was the option with the highest likelihood."
    elif run.matcher == "source":
        yield f"Whether a reply was right was taken from {run.settings.source}."
    elif PROTOCOLS[run.matcher].follows_study:
        yield "Replies were read by the matching rules of the PuMVR study."
    else:
        yield (
            "One matcher read the replies in all scripts; a reply that named no single option "
            "did not score."
        )
    if not run.complete:
        handling = (
            "were handled as in the study"
            if not run.settings.rules.pairs_failures
            else "took their items out of every script alike"
        )
        yield f"The run is incomplete: requests with no reply ({run.missing:,}) {handling}."


def _statistics(run: Evaluation) -> list[str]:
    if not run.scored_ids:
        return []
    if (ties := run.ties) or run.has_tries:
        unit, units = "item", "An item with all its tries is"
        if ties:
            unit = "group or concept" if run.concepts else "group"
            units = f"The items fall into {listed(ties)}, which are"
        within = f"once in each {unit}"
        tests = (
            f"{units} the unit of every test: accuracies have 95% Wilson intervals on the "
            f"effective sample size, and pairs of scripts were compared by flipping signs by {unit}"
        )
    else:
        within = "within items"
        tests = (
            "Accuracies have 95% Wilson intervals, and pairs of scripts were compared by McNemar's "
            f"test (exact up to {EXACT_DISCORDANT} discordant items)"
        )
    widened = (
        "Null distributions were widened for what no shuffle keeps: ties in both ways, and a "
        "script that fails by whole groups."
        if run.concepts
        else "Null distributions were widened for a script that may fail by whole groups."
    )
    return [
        "The gap is the highest minus the lowest accuracy over scripts, and SCR is the share of "
        "items right in all of them.",
        *["Both are over single tries, and a try is paired with the same one in each script."]
        * run.has_tries,
        f"{tests}, with Holm's correction.",
        f"The gap was tested by permuting script labels {within} {PERMUTATIONS:,} times, and its "
        "interval comes from simultaneous pairwise intervals.",
        *[widened] * bool(ties),
        *_subsets(run),
    ]


def _subsets(run: Evaluation) -> Iterator[str]:
    if rows := run.subset_gaps:
        kept = (f"the {counted(r.n or 0, 'item')} {SUBSETS[str(r.condition)].whose}" for r in rows)
        yield (
            f"The gap was measured again on {listed(kept)}, chosen from the benchmark alone; such "
            "a gap counted as shown only if the whole gap's test rejected too"
            + (", and after Holm's correction over the subsets." if len(rows) > 1 else ".")
        )
