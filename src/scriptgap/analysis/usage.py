"""Tokens and cost by script: a script that costs three times more is part of the bias."""

from collections.abc import Iterable, Iterator

from scriptgap.analysis.records import Usage
from scriptgap.benchmarks.items import CONTROL
from scriptgap.models.protocol import Reply
from scriptgap.runs.budget import Tariff
from scriptgap.runs.plan import Entry
from scriptgap.runs.store import Contents


def usage_by_script(contents: Contents, model: str, entries: Iterable[Entry]) -> Iterator[Usage]:
    plan = contents.plan
    tariff = Tariff(model, plan.at_custom_endpoint, plan.price)
    asked: dict[str, dict[object, Reply]] = {
        name: {} for name in (*plan.benchmark.scripts, CONTROL)
    }
    for number, entry in enumerate(entries):
        if reply := contents.replies.get(entry.key):
            # A request that experiments share was paid for once. Imported replies share no request.
            asked[entry.script][number if plan.identity is None else entry.key] = reply
    for script, by_request in asked.items():
        if replies := by_request.values():
            inputs = _total(reply.input_tokens for reply in replies)
            outputs = _total(reply.output_tokens for reply in replies)
            yield Usage(
                script=script,
                requests=len(replies),
                input_tokens=inputs,
                output_tokens=outputs,
                cost_usd=None if inputs is None else tariff.cost(*replies),
            )


def _total(counts: Iterable[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known else None
