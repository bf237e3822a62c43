"""Storing replies that were made elsewhere."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path
from string import ascii_uppercase
from sys import intern

from scriptgap.benchmarks.items import CONTROL, Benchmark, Item
from scriptgap.benchmarks.pumvr import as_in_the_study
from scriptgap.display.text import listed
from scriptgap.errors import InputError
from scriptgap.experiments.records import UNRECORDED, Settings
from scriptgap.experiments.registry import EXPERIMENTS
from scriptgap.files import limits
from scriptgap.files.paths import real_path
from scriptgap.files.rows import quoted
from scriptgap.files.text import with_names_decoded
from scriptgap.importers.authors import read_authors_results
from scriptgap.importers.authors_files import result_files
from scriptgap.importers.logs import Log, find_logs, read_samples
from scriptgap.importers.pairing import pair
from scriptgap.importers.replies import ImportedReply, read_reply_tables
from scriptgap.importers.sources import Given, split_name
from scriptgap.importers.tries import with_tries
from scriptgap.languages.registry import language_code, resolve_language
from scriptgap.models.protocol import Failure, Reply
from scriptgap.runs.plan import ABSENT, Entry, Plan, require_matcher
from scriptgap.runs.store import Store

# A model, an experiment, a condition, an item's id and a script.
_Asked = tuple[str, str, str | None, str, str]


@dataclass(frozen=True)
class Import:
    benchmark: Benchmark
    replies: Sequence[ImportedReply]
    settings: Settings
    notes: Sequence[str] = ()


def read_import(
    given: Sequence[Given],
    benchmark: Benchmark | None,
    settings: Settings,
    *,
    metric: str | None = None,
    language: Path | str | None = None,
) -> Import:
    if settings.chance is not None and not 0 <= settings.chance < 1:
        raise InputError(f"--chance is a fraction below 1, such as 0.25, not {settings.chance:g}.")
    if any(result_files(each.path) for each in given):
        if len(given) > 1:
            raise InputError("Name the study's result files by their folder, or by one of them.")
        source = _from_authors(given[0].path, benchmark, settings)
    else:
        logs = find_logs(given, with_benchmark=benchmark is not None, metric=metric)
        if tables := [(log.path, log.script) for log in logs if log.format is None]:
            if benchmark is None:
                raise InputError(
                    f"{tables[0][0]}: name the items that these replies answer, with --benchmark."
                )
            if len(tables) < len(logs):
                raise InputError(
                    f"{tables[0][0]} holds replies, but others hold scores. Score them apart."
                )
            source = Import(benchmark, read_reply_tables(tables, benchmark), settings)
        else:
            source = _from_logs(logs, name_of(given), benchmark, settings, metric, language)
        if len(logs) > 1:
            _require_shared_model(source.replies)
    if settings.matcher is not None and source.settings.source is None:
        require_matcher(settings.matcher, source.settings, readable=True)
    benchmark, replies = with_tries(source.benchmark, source.replies)
    return _with_labels(replace(source, benchmark=benchmark, replies=replies))


def _require_shared_model(replies: Sequence[ImportedReply]) -> None:
    asked = dict.fromkeys((each.model, each.script) for each in replies if each.script != CONTROL)
    if len(asked) == len({model for model, _ in asked}) > 1:
        found = listed(f"{quoted(model)} in {script}" for model, script in asked)
        raise InputError(
            f"No model comes in two scripts: there is {found}. If they are one model, name it in "
            "a column called model, or give its files one name that differs by the script's tag."
        )


def name_of(given: Sequence[Given]) -> str:
    """A name for what these files hold together: the first's, without its script."""
    name = real_path(given[0].path).stem
    return (split_name(name)[0] if len(given) > 1 else name) or "scores"


def _from_authors(path: Path, benchmark: Benchmark | None, settings: Settings) -> Import:
    found = read_authors_results(path, benchmark)
    notes = list(found.notes)
    if not settings.rules.follows_study:
        notes.append(
            "These replies were read by scriptgap's matcher. "
            "For the authors' own figures, add --protocol paper."
        )
    return Import(benchmark=found.benchmark, replies=found.replies, settings=settings, notes=notes)


def _from_logs(
    logs: Sequence[Log],
    name: str,
    benchmark: Benchmark | None,
    settings: Settings,
    metric: str | None,
    language: Path | str | None,
) -> Import:
    spoken = language_code(resolve_language(language, []).code) if language else None
    samples = list(read_samples(logs, metric, spoken))
    if len(tasks := {sample.task for sample in samples}) == 1:
        name = tasks.pop() or name
    pairing = pair(samples, with_names_decoded(name), benchmark, language)
    items = pairing.benchmark.by_id
    answered = [sample for sample in samples if sample.stop is not None]
    unjudged = [sample for sample in answered if sample.correct is None]
    for sample in unjudged:
        if sample.reply is None or not items[sample.id or ""].option_count:
            raise InputError(
                f"{sample.place}: there is no verdict, nor a reply with options to read. Have its "
                "tool judge the replies first, or name the items with --benchmark."
            )
    tools = listed(dict.fromkeys(log.format.name for log in logs if log.format))
    most = max(item.option_count for item in items.values())
    readable = most > 0 and all(sample.reply is not None for sample in answered)
    settings = replace(settings, source=None if unjudged else tools, aligned=pairing.aligned)
    matcher = settings.matcher or (settings.protocol if unjudged else "source")
    require_matcher(matcher, settings, readable=readable)
    labels = settings.labels
    if readable and not settings.rules.follows_study and any(each.lettered for each in samples):
        labels = labels or ascii_uppercase[:most] if most <= len(ascii_uppercase) else labels
    settings = replace(settings, matcher=matcher, labels=labels)

    notes = list(pairing.notes)
    if unjudged:
        notes.append(f"Not all replies were judged by {tools}, so scriptgap's matcher read them.")
    elif matcher == "source":
        scores = "; ".join(dict.fromkeys(sample.metric for sample in answered if sample.metric))
        notes.append(
            f"Right and wrong are taken from {tools}{f' ({scores})' if scores else ''}. What needs "
            "the options or the replies is left out: agreement, unreadable replies and other forms."
        )
    return Import(pairing.benchmark, pairing.replies, settings, notes)


def _with_labels(source: Import) -> Import:
    settings = source.settings
    if settings.rules.follows_study:
        source = replace(source, benchmark=as_in_the_study(source.benchmark))
    if settings.labels is None:
        return source
    if settings.rules.follows_study:
        raise InputError("The study's matchers know no labels: leave out --labels or --protocol.")
    labels = "".join(settings.labels.replace(",", " ").split())
    most = max(item.option_count for item in source.benchmark.items)
    if len(labels) < most or len(set(labels.casefold())) < len(labels):
        raise InputError(
            f"--labels needs a different character for each of {most} options, such as ABCD."
        )
    return replace(source, settings=replace(settings, labels=labels))


def import_replies(store: Store, source: Import) -> None:
    """Make these replies the plan for their models and experiments, beside any others."""
    benchmark, settings, notes = source.benchmark, source.settings, list(source.notes)
    earlier = store.plan()
    if earlier is not None and earlier.identity is not None:
        raise InputError("That folder holds a run that `run` made. Choose another --out.")
    given = {reply[:5]: reply for reply in source.replies}
    items = benchmark.by_id
    orders = {id: tuple(range(item.option_count)) for id, item in items.items()}
    entries, results = [], dict[object, Reply | Failure]()
    for place in _expected(benchmark, given):
        reply = given.get(place)
        # A reply's key is made of its text. So equal replies are stored once, and a corrected
        # file never meets a stale reply.
        if reply is not None and reply.text is not None:
            said = reply.text, reply.stop, reply.recorded, reply.tokens
            key = (results.get(said) or results.setdefault(said, _stored(reply))).key
        elif reply is not None:
            key = _key(f"failed {place}")
            results[place] = Failure(key, "the file records a failed call")
        else:
            key = _key(f"absent {place}")
        verdict, order = (reply.verdict, reply.order) if reply else (None, None)
        model, experiment, condition, id, script = place
        entry = Entry(
            model=model,
            experiment=experiment,
            condition=condition,
            id=id,
            script=script,
            key=key,
            order=order or orders[id],
            given_correct=verdict,
        )
        entries.append(entry)

    if earlier is not None:
        scored = {(entry.model, entry.experiment) for entry in entries}
        others = [e for e in earlier.entries if (e.model, e.experiment) not in scored]
        same_items = all(
            item.id in items and item == replace(items[item.id], image_path=None)
            for item in earlier.benchmark.items
        )
        if others and not (same_items and earlier.settings == settings):
            raise InputError(
                "That folder holds other replies, scored on other items or with other settings. "
                "Choose another --out."
            )
        entries = others + entries
    ids = {entry.id for entry in entries}
    if absent := len(items) - len(ids):
        notes.append(
            f"{absent:,} of the benchmark's {len(items):,} items have no reply in any script, "
            "and are not part of this run."
        )
    covered = replace(benchmark, items=tuple(item for item in benchmark.items if item.id in ids))
    store.save_plan(
        Plan(
            benchmark=covered,
            settings=settings,
            entries=entries,
            pictures=_picture_digests(covered.items),
            identity=None,
            notes=notes,
        ),
        results=results.values(),
    )


def _stored(reply: ImportedReply) -> Reply:
    ending = None if reply.recorded else UNRECORDED
    more = f"{ending} {reply.tokens} " if ending or reply.tokens != (None, None) else ""
    return Reply(
        key=_key(f"{more}{reply.stop} {reply.text}"),
        text=reply.text or "",
        stop=reply.stop,
        ending=ending,
        input_tokens=reply.tokens[0],
        output_tokens=reply.tokens[1],
    )


def _picture_digests(items: Sequence[Item]) -> dict[str, str]:
    """The hash of each item's picture, as `run` would store it. An absent one goes by its path."""

    @cache
    def digest(path: Path) -> str:
        try:
            return hashlib.sha256(limits.read_bytes(path, limits.PICTURE_BYTES)).hexdigest()
        except InputError:
            return ABSENT + _key(str(path))

    return {item.id: digest(item.image_path) for item in items if item.image_path}


def _key(text: str) -> str:
    return intern(hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest())


def _expected(benchmark: Benchmark, given: Collection[_Asked]) -> Iterator[_Asked]:
    """The given places, and those whose absence leaves an item or a sign without a partner."""
    found: dict[tuple[str, ...], list[_Asked]] = defaultdict(list)
    for place in given:
        found[place[:2]].append(place)
    scripts = benchmark.scripts
    for (model, name), places in found.items():
        _, _, conditions, ids, in_scripts = zip(*places, strict=True)
        experiment, anywhere = EXPERIMENTS[name], set(zip(conditions, in_scripts, strict=True))
        signs = {benchmark.by_id[id].sign for id in set(ids)}
        for item in (item for item in benchmark.items if item.sign in signs):
            for condition, script in product(experiment.conditions(scripts, item), scripts):
                if not experiment.may_be_partial or (condition, script) in anywhere:
                    yield model, name, condition, item.id, script
            if (control := (model, name, None, item.id, CONTROL)) in given:
                yield control
