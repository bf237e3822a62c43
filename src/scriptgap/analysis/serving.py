"""What the replies and their token counts tell of a provider or server, apart from the model."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean, median

from scriptgap.display.text import counted, listed
from scriptgap.models.prices import text_tokens
from scriptgap.models.protocol import REASONING_ONLY
from scriptgap.models.served import (
    answering_model,
    from_other_models,
    ignores_temperature,
    stand_in,
)
from scriptgap.runs.plan import Entry, Plan
from scriptgap.runs.store import Contents

# A server that ignores a picture may still leave a placeholder of fewer tokens than this.
_PLACEHOLDER = 6
# The tokens of a chat template and an instruction, around a question and its options.
_FRAME = 64
# Or of the study's prompt, or of the user's own.
_LONG_FRAME = 256
_SHORTEST_EXAMPLE = 8

# Input tokens by item and script.
_Counts = Mapping[tuple[str, str], int]


def of_one_model(contents: Contents) -> Contents:
    """Replies from any but the run's main model count as failed calls."""
    if not (others := from_other_models(served_by(contents))):
        return contents
    replies = {key: reply for key, reply in contents.replies.items() if key not in others}
    return replace(contents, replies=replies, failures={**contents.failures, **others})


def served_by(contents: Contents) -> dict[str, str]:
    return {key: r.served_model for key, r in contents.replies.items() if r.served_model}


def serving_notes(contents: Contents, model: str, served: str | None) -> Iterator[str]:
    if contents.plan.identity is None:
        return
    if served and (
        unrecorded := sum(
            not reply.served_model and reply.input_tokens is not None
            for reply in contents.replies.values()
        )
    ):
        yield (
            f"For {counted(unrecorded, 'reply', 'replies')} the model that answered is not "
            f"recorded. The figures assume that it was {served}, as for the rest."
        )
    if ignores_temperature(answering := answering_model(model, served)):
        yield (
            f"{answering} is reported to ignore the temperature, so its replies are sampled, and "
            "another run would give others."
        )


def serving_caveats(contents: Contents, entries: Sequence[Entry], served: str | None) -> list[str]:
    """Faults that look like the model's own. Only other servers than a provider's have most."""
    plan, model = contents.plan, entries[0].model
    if plan.identity is None:
        return []
    caveats = list(_answers_in_reasoning(contents, entries))
    if other := stand_in(model, served):
        caveats.append(f"These replies are from {other}, which answered in place of {model}.")
    if plan.at_custom_endpoint:
        cells: dict[tuple[str, str | None], dict[tuple[str, str], int]] = defaultdict(dict)
        for entry in entries:
            if (reply := contents.replies.get(entry.key)) and reply.input_tokens:
                cells[entry.experiment, entry.condition][entry.id, entry.script] = (
                    reply.input_tokens
                )
        plain = cells["gap", None]
        # A server that reports one number for every prompt does not count.
        if len(set(plain.values())) > 1:
            caveats += _ignored_pictures(plan, plain, cells["blind", None])
            examples = {c or "": each for (name, c), each in cells.items() if name == "fewshot"}
            caveats += _dropped_examples(plan, plain, examples)
    return caveats


def _answers_in_reasoning(contents: Contents, entries: Sequence[Entry]) -> Iterator[str]:
    keys = {key for key, reply in contents.replies.items() if reply.ending == REASONING_ONLY}
    if keys and (scripts := {e.key: e.script for e in entries if e.key in keys}):
        yield (
            "The server left `content` empty and wrote only in `reasoning_content` "
            f"({_by_script(Counter(scripts.values()))}). Those replies count as empty, though the "
            "answer may be there. Check the server's reasoning parser, and use a new --out."
        )


def _ignored_pictures(plan: Plan, plain: _Counts, blind: _Counts) -> Iterator[str]:
    seeing = {place: tokens for place, tokens in plain.items() if place[0] in plan.pictures}
    if added := [seeing[place] - blind[place] for place in seeing if place in blind]:
        ignored, sign = median(added) < _PLACEHOLDER, "as many tokens with its picture as without"
    else:
        beyond_text = defaultdict(list)
        for (id, script), tokens in seeing.items():
            wording = plan.benchmark.by_id[id].wording(script)
            text = "\n".join((wording.question, *wording.options))
            beyond_text[script].append(tokens - text_tokens(text))
        # Text is estimated too low in a script that is split finely, so go by the cheapest.
        ignored = any(median(each) < _FRAME for each in beyond_text.values())
        sign = "too few tokens to hold a picture"
    if ignored:
        yield (
            f"The server seems to ignore the pictures, or not to count them: a prompt has {sign}. "
            "Check that it serves a vision model, with its projector."
        )


def _dropped_examples(plan: Plan, plain: _Counts, cells: Mapping[str, _Counts]) -> Iterator[str]:
    """Examples add a known number of tokens to a prompt. If they add fewer, some were dropped."""
    if not cells:
        return
    settings, scripts = plan.settings, plan.benchmark.scripts
    by_script = [[n for (_, s), n in plain.items() if s == script] for script in scripts]
    if not all(by_script):
        return
    cost = dict(zip(scripts, map(fmean, by_script), strict=True))
    mixed = fmean(cost.values())
    # An example is a prompt without its frame. It may be of an item outside the sample, and so
    # smaller than any here: allow for as much again as they differ.
    least = min(2 * min(each) - max(each) for each in by_script)
    alike = settings.rules.fixes_examples and not settings.prompts
    least = max(least - _FRAME, _SHORTEST_EXAMPLE) if alike else least - _LONG_FRAME

    short: Counter[str] = Counter()
    for place, alone in plain.items():
        added = {source: each[place] - alone for source, each in cells.items() if place in each}
        for source, tokens in added.items():
            too_few = least > 0 and tokens < (settings.shots - 0.5) * least
            # The same examples cannot take fewer tokens in a costlier script.
            own = cost.get(source, mixed)
            cheaper = [n for other, n in added.items() if other in cost and cost[other] < own]
            falls = alike and tokens < max(cheaper, default=0) * (1 - 0.5 / max(settings.shots, 3))
            short[source] += too_few or falls
    # One odd count may be an odd item, while a context that is too small fails again and again.
    if (short := +short).total() > max(1, 0.01 * sum(map(len, cells.values()))):
        yield (
            "The server seems to drop the oldest examples when its context overflows, as Ollama "
            "does: some fewshot prompts have too few tokens to hold them all (by the examples' "
            f"script, {_by_script(short)}). Do not trust the fewshot figures. Raise the server's "
            "context length (OLLAMA_CONTEXT_LENGTH), and use a new --out."
        )


def _by_script(counts: Counter[str]) -> str:
    return listed(f"{count:,} in {script}" for script, count in counts.most_common())
