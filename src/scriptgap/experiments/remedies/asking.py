"""The remedies' requests: which can apply to a run, into which scripts, and with what text."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import product
from pathlib import Path

from scriptgap.benchmarks.items import Benchmark, Item
from scriptgap.display.text import listed
from scriptgap.errors import InputError
from scriptgap.experiments.names import ALL
from scriptgap.experiments.prompter import SLACK, Prompter
from scriptgap.experiments.records import Ask, Settings, Shown
from scriptgap.experiments.remedies.registry import REMEDIES, part_name
from scriptgap.experiments.remedies.remedy import Remedy
from scriptgap.languages.registry import (
    find_script,
    has_folder,
    language_folder,
    script_called,
    with_bridge,
)
from scriptgap.languages.transliterate.rules import Respell

# A rewriting may take this many times the bytes of its original, as Gurmukhi does of Roman.
_GROWTH = 3


def pivots(benchmark: Benchmark) -> list[str]:
    """The scripts that can be the pivot: the benchmark's, and its language's bridge."""
    language, bridge = benchmark.language, benchmark.language.bridge
    is_new = bridge and not any(script_called(language, n) for n in (bridge.name, bridge.tag))
    return [*benchmark.scripts, *([bridge.name] if bridge and is_new else [])]


def find_pivot(benchmark: Benchmark, wanted: str) -> str:
    names = pivots(benchmark)
    if (found := find_script(names, wanted, with_bridge(benchmark.language))) is None:
        raise InputError(f"--pivot is one of {', '.join(names)}, not '{wanted}'.")
    return found


def _targets(prompter: Prompter, remedy: Remedy) -> dict[str, dict[str, Respell]]:
    """For each script that the remedy asks in, the scripts that it can bring there, and how."""
    benchmark, settings, found = prompter.benchmark, prompter.settings, {}
    is_fixed = settings.pivot and not remedy.asks_everywhere
    for target in [str(settings.pivot)] if is_fixed else pivots(benchmark):
        ways = {
            script: _converter(settings, script, target) if remedy.converts else str
            for script in benchmark.scripts
            if script != target
        }
        if usable := {script: way for script, way in ways.items() if way}:
            found[target] = usable
    return found


def _why_not(prompter: Prompter, remedy: Remedy) -> str | None:
    settings, language = prompter.settings, prompter.benchmark.language
    if reason := remedy.cannot_answer_by.get(settings.answer_by):
        return reason
    if remedy.converts and not (settings.language and has_folder(settings.language)):
        return "no rules convert this language. Give its code or its folder with --language"
    try:
        targets = _targets(prompter, remedy)
    except InputError as error:
        return str(error).rstrip(".")
    if not targets or settings.pivot not in (None, *targets):
        into = f"into {settings.pivot}" if settings.pivot else "between these scripts"
        return f"{language.name} has no rule table that leads {into}"
    return None


def _converter(settings: Settings, source: str, target: str) -> Respell | None:
    """None where the language has no rules that lead there."""
    files = list(language_folder(str(settings.language)).rglob("*.toml"))
    files += [Path(settings.corpus)] if settings.corpus else []
    edition = tuple((path, path.stat().st_mtime_ns) for path in files if path.exists())
    return _kept_converter(str(settings.language), source, target, settings.corpus, edition)


@lru_cache(32)
def _kept_converter(
    language: str, source: str, target: str, corpus: str | None, _edition: object
) -> Respell | None:
    """A run is planned several times, and tables are slow to load. An edited one is read again."""
    # Only here, so that a run with no remedy does not wait for the converters to load.
    from scriptgap.languages.transliterate.directions import find_direction

    direction = find_direction(source, target, language)
    if not direction.steps:
        return None
    convert = direction.converter(corpus if direction.needs_guessing else None).convert
    return lambda text: "\n".join(map(convert, text.split("\n")))


def _wanted(settings: Settings) -> list[Remedy]:
    return [each for name, each in REMEDIES.items() if {name, ALL} & set(settings.remedies)]


def _obstacles(prompter: Prompter) -> dict[str, str | None]:
    return {remedy.name: _why_not(prompter, remedy) for remedy in _wanted(prompter.settings)}


def obstacle(prompter: Prompter, items: Sequence[Item]) -> str | None:
    """A remedy that was named must apply. Of `all`, those that do not are skipped."""
    reasons = (
        f"{name} does not apply, since {why}"
        for name, why in _obstacles(prompter).items()
        if why and name in prompter.settings.remedies
    )
    return next(reasons, None)


def notes(prompter: Prompter) -> Iterator[str]:
    skipped: dict[str, list[str]] = {}
    for name, why in _obstacles(prompter).items():
        if why:
            skipped.setdefault(why, []).append(name)
    for why, names in skipped.items():
        yield f"Of the remedies, {listed(names)} did not apply: {why}."


def asks(prompter: Prompter, items: Sequence[Item]) -> Iterator[Ask]:
    way = prompter.settings.answer_by
    for remedy in _wanted(prompter.settings):
        targets = {} if _why_not(prompter, remedy) else _targets(prompter, remedy)
        is_whole = len(targets) == 1 and way not in remedy.combine
        for item, target, script in product(items, targets, prompter.benchmark.scripts):
            condition = remedy.name if is_whole else part_name(remedy.name, target)
            ask = partial(prompter.ask, "remedy", item, script, condition=condition)
            if respell := targets[target].get(script):
                own = item.scripts[script]
                plain = Shown(script=script, question=own.asked, options=own.options)
                shown = remedy.show(plain, target, respell, way)
                template = remedy.name if remedy.template else "gap"
                yield ask(template=template, shown=shown, cap=_cap(prompter, remedy, item, shown))
            else:
                # The same request as in `gap`, so it is not asked twice.
                yield ask(template="gap")


def _cap(prompter: Prompter, remedy: Remedy, item: Item, shown: Shown) -> int:
    """Room for the longest option as it is shown, and for a rewriting where one is asked for."""
    sizes = [len(text.encode()) for text in shown.options]
    cap = prompter.settings.rules.answer_cap or max(prompter.answer_cap(item), SLACK + max(sizes))
    return cap + _GROWTH * (len(shown.question.encode()) + sum(sizes)) * bool(remedy.template)
