"""Tokens and cost by script: a script that costs three times more is part of the bias."""

from collections.abc import Iterable, Iterator, Sequence

from scriptgap.analysis.records import Usage
from scriptgap.benchmarks.items import CONTROL
from scriptgap.runs.budget import Tariff
from scriptgap.runs.plan import Entry
from scriptgap.runs.store import Contents


def usage_by_script(contents: Contents, model: str, entries: Sequence[Entry]) -> Iterator[Usage]:
    plan = contents.plan
    tariff = Tariff(model, plan.at_custom_endpoint, plan.price)
    for script in (*plan.benchmark.scripts, CONTROL):
        keys = [entry.key for entry in entries if entry.script == script]
        # A request that experiments share was paid for once. Imported replies share no request.
        requests = keys if plan.identity is None else dict.fromkeys(keys)
        if replies := list(filter(None, map(contents.replies.get, requests))):
            inputs = _total([reply.input_tokens for reply in replies])
            outputs = _total([reply.output_tokens for reply in replies])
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
