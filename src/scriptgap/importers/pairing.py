"""From samples to items and replies: which sample in one script answers to which in another."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from scriptgap.benchmarks.items import CONTROL, Benchmark, Item, Wording
from scriptgap.errors import InputError
from scriptgap.files import limits
from scriptgap.files.rows import known_id, label, quoted, quotes
from scriptgap.files.text import with_names_decoded
from scriptgap.importers.replies import ImportedReply, ReplyCollector, order_shown
from scriptgap.importers.samples import Sample, key_among
from scriptgap.languages.folders import split_tag
from scriptgap.languages.registry import find_script, in_usual_order, resolve_language, short_code

# An item's samples in each script.
_ByScript = Mapping[str, Sequence[Sample]]
_LABELS = ("group", "concept", "category")


@dataclass
class Pairing:
    benchmark: Benchmark
    replies: list[ImportedReply] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Whether the wrong options, too, are known to stand in the same order in every script.
    aligned: bool = True


def pair(
    samples: Sequence[Sample],
    name: str,
    benchmark: Benchmark | None,
    language: Path | str | None,
) -> Pairing:
    _name_scripts(samples, benchmark)
    _name_items(samples, by_task=benchmark is None)
    _require_one_metric(samples)
    if benchmark:
        _find_items(samples, benchmark)
    pairing = Pairing(benchmark) if benchmark else _from_samples(samples, name, language)
    collector, models = ReplyCollector(Path(name)), dict[str, str]()
    for sample in samples:
        model = models.setdefault(sample.model.casefold(), with_names_decoded(sample.model))
        collector.add(partial(_reply, sample, model, pairing.benchmark.by_id), sample.place)
    pairing.replies = collector.replies()
    return pairing


def _name_scripts(samples: Sequence[Sample], benchmark: Benchmark | None) -> None:
    """Give one name to all spellings of a script: the benchmark's, or else the first."""
    scripts = list(benchmark.scripts) if benchmark else []

    @cache
    def known(name: str) -> str | None:
        if name == CONTROL:
            return name
        if benchmark:
            return find_script(scripts, name, benchmark.language)
        # Hindi and Urdu are one language to us, but hin_Latn and urd_Latn are different texts.
        alike = [each for each in scripts if len({_spoken(each), _spoken(name)} - {None}) < 2]
        return find_script(alike, name) or name

    for sample in samples:
        if (script := known(sample.script or "")) is None:
            cause = f"unknown script {quoted(sample.script or '')}"
            raise InputError(f"{sample.place}: {cause}. Use one of {quotes(scripts)}.")
        if script not in (*scripts, CONTROL):
            scripts.append(script)
            if len(scripts) > limits.SCRIPTS:
                raise limits.past_limit(sample.place, "there are too many scripts", limits.SCRIPTS)
        sample.script = script
    if len(scripts) < 2:
        raise InputError(
            f"A gap needs two scripts or more, and these files hold {quotes(scripts) or 'none'}. "
            "Give the other script's file too."
        )


def _spoken(script: str) -> str | None:
    code = (split_tag(script) or (None,))[0]
    return code and short_code(code)


def _require_one_metric(samples: Sequence[Sample]) -> None:
    """Each log's first score is taken, and a gap between two kinds of score is not the scripts'."""
    firsts: dict[tuple[str, str | None], Sample] = {}
    for sample in samples:
        if sample.metric is None:
            continue
        first = firsts.setdefault((sample.model, sample.id), sample)
        if sample.metric != first.metric:
            raise InputError(
                f"{sample.place}: the score is {quoted(sample.metric)} here, but "
                f"{quoted(first.metric or '')} at {first.place}. Name one that both have, with "
                "--metric."
            )


def _name_items(samples: Sequence[Sample], *, by_task: bool) -> None:
    """Go by a data set's own ids if they tell its rows apart and recur in another script."""
    if len({(each.task, each.script) for each in samples}) == len({each.task for each in samples}):
        # No task comes in two scripts, so their names differ in some other way than by a tag.
        for sample in samples:
            sample.task = ""
    ids = {sample.id or "" for sample in samples}
    wholes = {id: id.removesuffix(".0") for id in ids if id.removesuffix(".0") in ids}
    rows, scripts = defaultdict(set), defaultdict(set)
    for sample in samples:
        # A data frame writes 3 as 3.0 in a column that has had a gap.
        sample.id = wholes.get(sample.id or "", sample.id)
        rows[sample.task, sample.model, sample.script, sample.id].add(sample.row)
        scripts[sample.task, sample.id].add(sample.script)
    keyed = {task for (task, _), each in scripts.items() if len(each) > 1}
    keyed -= {task for (task, _, _, id), each in rows.items() if not id or len(each) > 1}
    pooled = by_task and len({sample.task for sample in samples}) > 1
    for sample in samples:
        if sample.task not in keyed and sample.row is not None:
            sample.id = sample.row
        if pooled:
            sample.id = f"{sample.task}/{sample.id}"
            sample.group = sample.group and f"{sample.task}/{sample.group}"
            sample.category = sample.category or sample.task


def _find_items(samples: Sequence[Sample], benchmark: Benchmark) -> None:
    """A log's ids may be its own numbers, so a sample whose text fits one item is that item."""
    by_options = defaultdict(list)
    for item in benchmark.items:
        for script, wording in item.scripts.items():
            by_options[script, frozenset(map(label, wording.options))].append((item.id, wording))
    ids = {item.id for item in benchmark.items}
    for sample in samples:
        sample.id = known_id(sample.id or "", ids)
        asked = label(sample.question)
        fitting = [
            id
            for id, wording in by_options.get(
                (sample.script or "", frozenset(map(label, sample.options))), ()
            )
            if label(wording.question) in asked and label(wording.context) in asked
        ]
        if len(fitting) == 1:
            [sample.id] = fitting


def _from_samples(samples: Sequence[Sample], name: str, language: Path | str | None) -> Pairing:
    by_id: dict[str, dict[str, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    for sample in samples:
        by_id[sample.id or ""][sample.script or ""].append(sample)
    if len(by_id) > limits.ITEMS:
        raise limits.past_limit(name, "there are too many items", limits.ITEMS)
    names = dict.fromkeys(sample.script or "" for sample in samples if sample.script != CONTROL)
    resolved = in_usual_order(resolve_language(language, names))
    scripts = tuple(resolved.scripts)
    counts = Counter(script for each in by_id.values() for script in each)
    if len(scripts) > 2 and counts[rare := min(scripts, key=counts.__getitem__)] * 4 <= len(by_id):
        place = next(sample.place for sample in samples if sample.script == rare)
        raise InputError(
            f"{place}: only {counts[rare]:,} of {len(by_id):,} items have the script "
            f"{quoted(rare)}. Is it misspelt?"
        )
    if not any(each.keys() >= set(scripts) for each in by_id.values()):
        first = {sample.script: sample.id or "" for sample in reversed(samples)}
        ids = ", ".join(f"{quoted(first[script])} in {quoted(script)}" for script in scripts)
        raise InputError(f"No id comes in every script, so nothing can be paired: {ids}.")

    notes = list(_checked_keys(by_id, scripts))
    if len(tasks := list(dict.fromkeys(sample.task for sample in samples))) > 1:
        notes.append(f"These tasks are pooled, item by item: {quotes(tasks)}.")
    items = tuple(_item(id, each, scripts) for id, each in by_id.items())
    moved = sum(len({one[0].key for one in each.values()} - {None}) > 1 for each in by_id.values())
    if moved:
        notes.append(
            f"In {moved:,} items the right option has another place in another script. A model "
            "that favours a place is then luckier in one script than in another."
        )
    return Pairing(Benchmark(name, resolved, scripts, items), notes=notes, aligned=not moved)


def _checked_keys(by_id: Mapping[str, _ByScript], scripts: Sequence[str]) -> Iterator[str]:
    """An id that is a number may be a mere row number, so the right answers must bear it out."""
    numbered = {
        id: [each[script][0] for script in (*scripts, CONTROL) if script in each]
        for id, each in by_id.items()
        if id.rpartition("/")[2].isdecimal()
    }
    targets: dict[str | None, set[str]] = defaultdict(set)
    for sample in (sample for each in numbered.values() for sample in each):
        targets[sample.script].add(sample.target)
    if not any(map(any, targets.values())):
        return
    # An answer in words can be compared only where the scripts share them, as English labels.
    common = set.intersection(*(targets[script] for script in scripts))

    def key(sample: Sample) -> str | None:
        if (at := key_among((), sample.target) if sample.key is None else sample.key) is not None:
            return f"option {at + 1}"
        is_label = len(sample.target) == 1 or not any(map(str.isalpha, sample.target))
        is_shared = sample.target in common or (is_label and sample.target.isascii())
        return quoted(sample.target) if is_shared else None

    faults, checked = [], Counter[str]()
    for id, each in numbered.items():
        keys = {sample.script: found for sample in each if (found := key(sample))}
        answers = {one.options[one.key] if one.key is not None else one.place for one in each}
        if len(set(keys.values())) > 1 and len(answers) > 1:
            where = ", ".join(f"{found} in {script}" for script, found in keys.items())
            faults.append(f"{each[-1].place}: the answer to item {quoted(id)} is {where}.")
        elif len(keys) > 1:
            checked.update(set(keys.values()))
    if faults:
        raise InputError(
            f"These logs cannot be paired by number: the right answer differs between scripts for "
            f"{len(faults):,} of {len(numbered):,} items. Their rows or their options are in "
            "different orders. Give the samples ids that are no numbers, or name the items with "
            "--benchmark.\n  " + "\n  ".join(faults[:5])
        )
    if len(checked) < 2 or checked.total() * 2 < len(numbered):
        if any(not by_id[id].keys() >= set(scripts) for id in numbered):
            raise InputError(
                "These logs cannot be paired by number: their scripts have different rows, and "
                "their answers cannot be compared. Give the samples ids that are no numbers."
            )
        yield (
            "Items were paired by their numbers, which their answers could not confirm. If the "
            "scripts' rows are in different orders, SCR and the intervals are wrong."
        )


def _item(id: str, samples: _ByScript, scripts: Sequence[str]) -> Item:
    firsts = {script: each[0] for script, each in samples.items()}
    lead = next(iter(firsts.values()))
    with_options = all(len(one.options) == len(lead.options) for one in firsts.values())

    def wording(sample: Sample) -> Wording:
        if not with_options or sample.key is None or lead.key is None:
            return Wording(question=sample.question, options=(), answer=sample.target)
        # The right option has one index in every script, wherever each was shown.
        options = list(sample.options)
        options.insert(lead.key, options.pop(sample.key))
        return Wording(question=sample.question, options=tuple(options), answer=options[lead.key])

    absent = Wording(question="", options=wording(lead).options, answer=wording(lead).answer)
    wordings = {script: wording(sample) for script, sample in firsts.items()}
    every = [sample for each in samples.values() for sample in each]
    group, concept, category = (_label(id, name, every) for name in _LABELS)
    return Item(
        id=id,
        scripts={script: wordings.get(script, absent) for script in scripts},
        control=wordings.get(CONTROL),
        group=group,
        concept=concept,
        category=category,
    )


def _label(id: str, name: str, samples: Sequence[Sample]) -> str | None:
    """An item's group, concept or category, which any of its rows may give."""
    first = None
    for sample in samples:
        value: str | None = getattr(sample, name)
        first = first or value
        # Only a table of scores, which has no targets, must agree with itself: a harness may
        # name a category in each script's own words.
        if first and value and value.casefold() != first.casefold() and not sample.target:
            raise InputError(
                f"{sample.place}: the {name} of item {quoted(id)} is {quoted(value)} here, "
                f"but {quoted(first)} before."
            )
    return first


def _reply(sample: Sample, model: str, items: Mapping[str, Item]) -> ImportedReply:
    id, script = sample.id or "", sample.script or ""
    if (item := items.get(id)) is None:
        cause = f"the benchmark has no item {quoted(id)}"
        raise InputError(f"{sample.place}: {cause}. Its ids look like {quoted(next(iter(items)))}.")
    if script == CONTROL and item.control is None:
        raise InputError(f"{sample.place}: item {quoted(id)} has no control wording.")
    wording, order = item.wording(script), None
    # Under likelihood, a log's options may be their letters alone.
    are_letters = set(sample.options) != set(wording.options) and all(
        len(option) == 1 and option.isascii() for option in sample.options
    )
    key, answer = sample.key, sample.target
    if key is not None:
        answer = sample.options[key]
        if wording.options and not are_letters:
            order = order_shown(sample.options, wording, sample.place)
    elif answer != wording.answer:
        # Even without the options, the answer's letter can tell that this is another item.
        key = key_among((), answer)
    if wording.options and key is not None and (order[key] if order else key) != item.key:
        raise InputError(
            f"{sample.place}: the answer is {quoted(answer)} here, "
            f"but {quoted(wording.answer)} in item {quoted(id)} elsewhere."
        )
    if order and sample.order:
        order = tuple(order[at] for at in sample.order)
    return ImportedReply(
        model=model,
        experiment="gap",
        condition=None,
        id=id,
        script=script,
        text=None if sample.stop is None else sample.reply or "",
        stop=sample.stop or "stop",
        verdict=sample.correct,
        order=order,
        repeat=sample.repeat,
        recorded=sample.reply is not None,
        tokens=(sample.input_tokens, sample.output_tokens),
    )
