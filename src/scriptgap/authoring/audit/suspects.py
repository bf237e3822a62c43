"""Items that several models fail in one script only, which points at the wording."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from scriptgap.analysis.evaluation import evaluate
from scriptgap.analysis.records import Evaluation
from scriptgap.benchmarks.items import Benchmark, Fault, Item, warning
from scriptgap.errors import InputError
from scriptgap.files.paths import user_path
from scriptgap.languages.registry import find_script

# Fewer than half of the models are enough, if chance would so seldom bring them together.
_RARE = 0.01

# For each item that a model answered in every script, the one script that it failed, if any.
_Lone = Mapping[str, str | None]


def read_runs(folders: Iterable[Path | str]) -> dict[str, Evaluation]:
    """An evaluation for each model. One that was run twice is no second witness."""
    runs: dict[str, Evaluation] = {}
    for folder in dict.fromkeys(user_path(each).resolve() for each in folders):
        for run in evaluate(folder):
            # Imported replies need not name their model, so only their folder tells them apart.
            name = f"{run.model} ({folder})" if run.imported and run.model in runs else run.model
            runs.setdefault(name, run)
    return runs


def suspects(benchmark: Benchmark, runs: Mapping[str, Evaluation]) -> Iterator[Fault]:
    lone = {name: _lone_failures(benchmark, run) for name, run in runs.items()}
    if len(runs) == 1:
        message = "To tell a wording's fault from a model's takes runs of two or more models."
        yield warning("runs_unchecked", [], message)
        return
    for script in benchmark.scripts:
        rates = {
            name: Counter(failures.values())[script] / len(failures)
            for name, failures in lone.items()
            if failures
        }
        for item in benchmark.items:
            asked = [name for name, failures in lone.items() if item.id in failures]
            failed = [name for name in asked if lone[name][item.id] == script]
            if len(failed) < 2:
                continue
            chance = _at_least(len(failed), tuple(rates[name] for name in asked))
            if 2 * len(failed) >= len(asked) or chance < _RARE:
                message = (
                    f"{len(failed)} of {len(asked)} models fail in {script} and in no other "
                    f"script: {', '.join(failed)}. At their usual rates, that befalls "
                    f"{chance:.1%} of items by chance."
                )
                yield warning("fails_in_one_script", [item.id], message)


def _lone_failures(benchmark: Benchmark, run: Evaluation) -> _Lone:
    own = {name: name for name in benchmark.scripts}
    # The run may know a script by its tag and the benchmark by its name.
    names = {name: find_script(own, name, benchmark.language) for name in run.benchmark.scripts}
    # What a model made of a wording says nothing of the one that has replaced it.
    asked = {item.id: _texts(item, names) for item in run.benchmark.items}
    unchanged = {item.id for item in benchmark.items if asked.get(item.id) == _texts(item, own)}
    if not unchanged:
        raise InputError(f"{run.folder} is a run of other items: none is worded as it is here.")
    lone: dict[str, str | None] = {}
    for item_id, row in zip(run.scored_ids, run.scored.correct.tolist(), strict=True):
        if item_id in unchanged:
            failed = [
                names[name] for name, right in zip(run.scripts, row, strict=True) if not right
            ]
            lone[item_id] = failed[0] if len(failed) == 1 else None
    return lone


def _texts(item: Item, names: Mapping[str, str | None]) -> dict[str | None, tuple[str, ...]]:
    return {
        names[name]: (text.asked, *text.options, text.answer) for name, text in item.scripts.items()
    }


@cache
def _at_least(count: int, rates: Sequence[float]) -> float:
    """The probability that so many of some independent events happen."""
    odds = np.ones(1)
    for rate in rates:
        odds = np.convolve(odds, [1 - rate, rate])
    return float(odds[count:].sum())
