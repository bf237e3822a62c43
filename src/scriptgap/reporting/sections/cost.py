"""Tokens and price in each script: a script that costs more is part of the bias."""

from scriptgap.analysis.records import Evaluation, Usage
from scriptgap.benchmarks.items import CONTROL
from scriptgap.display.blocks import Section, Table
from scriptgap.display.text import Number


def cost_section(run: Evaluation) -> Section | None:
    usage = [row for row in run.usage if row.input_tokens or row.output_tokens]
    if not usage:
        return None
    priced = any(row.cost_usd is not None for row in usage)
    explanation = "Over all experiments, as the model reported them."
    if not (run.text_only or run.settings.caption):
        explanation += " Input includes the picture, which is the same in every script."
    if len(run.experiments) > 1 and any(row.script == CONTROL for row in usage):
        explanation += " The control is asked in the gap experiment alone, so it does not compare."
    title = "Tokens and cost" if priced else "Tokens"
    columns = ["Script", "Requests", "Input per request", "Output per request", "All tokens"]
    table = Table(
        name="tokens",
        title=f"{title} in each script",
        explanation=explanation,
        columns=columns + ["Cost"] * priced,
        rows=[
            [
                run.label(row.script),
                Number(row.requests, "count"),
                Number(_each(row, row.input_tokens), "mean"),
                Number(_each(row, row.output_tokens), "mean"),
                Number((row.input_tokens or 0) + (row.output_tokens or 0), "count"),
                *[Number(row.cost_usd, "usd")] * priced,
            ]
            for row in usage
        ],
    )
    dearest = _dearest(run, [row for row in usage if row.script in run.scripts])
    return Section("cost", title, blocks=[dearest, table])


def _each(row: Usage, total: float | None) -> float | None:
    return None if total is None or not row.requests else total / row.requests


def _dearest(run: Evaluation, usage: list[Usage]) -> str:
    sentences = []
    for what, field in (
        ("takes {:.2f} times the input tokens", "input_tokens"),
        ("takes {:.2f} times the output tokens", "output_tokens"),
        ("costs {:.2f} times the price", "cost_usd"),
    ):
        amounts = sorted((_each(row, getattr(row, field)) or 0, row.script) for row in usage)
        if amounts and amounts[0][0] and (ratio := amounts[-1][0] / amounts[0][0]) >= 1.005:
            cheapest, dearest = run.label(amounts[0][1]), run.label(amounts[-1][1])
            sentences.append(f"{dearest} {what.format(ratio)} of {cheapest}.")
    return " ".join(sentences)
