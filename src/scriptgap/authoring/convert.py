"""Add a script to a benchmark, so that any test becomes a script-swap test."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scriptgap.authoring.saving import save_benchmark
from scriptgap.benchmarks.caveats import romanised_warnings, slip_warnings
from scriptgap.benchmarks.items import Benchmark, Fault, Item, Wording
from scriptgap.benchmarks.loading import language_source, read_benchmark
from scriptgap.benchmarks.sources import find_source
from scriptgap.errors import InputError, log
from scriptgap.files.paths import user_path
from scriptgap.files.rows import quoted, quotes, refusal
from scriptgap.languages.belonging import foreign_letters
from scriptgap.languages.folders import split_tag
from scriptgap.languages.records import Language, Script
from scriptgap.languages.registry import (
    UNKNOWN_LANGUAGE,
    canonical_script_name,
    find_script,
    has_folder,
    load_language,
    resolve_language,
    with_bridge,
)
from scriptgap.languages.transliterate.directions import Direction, find_direction
from scriptgap.languages.transliterate.romaniser import main_script, may_have_table, romaniser
from scriptgap.languages.transliterate.tables import Converter


@dataclass(frozen=True, slots=True)
class Converted:
    path: Path
    # The name of the language whose rules were used, which the scripts alone may have told.
    language: str
    source: str
    target: str
    # The ids of the items that were given a new wording, and of those in which it is a draft.
    converted: tuple[str, ...]
    drafts: tuple[str, ...]
    # The items that are not in the new file, as two of their options became the same.
    left_out: tuple[Fault, ...]
    # The general romaniser that was used for want of a table, or "", and what that means.
    romaniser: str = ""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class _Way:
    """From one script to another, by the names that the benchmark gives them."""

    language: Language
    source: str
    target: str
    script: Script
    converter: Converter


def convert(
    benchmark: Path | str,
    to: str,
    out: Path | str,
    *,
    source: str | None = None,
    language: Path | str | None = None,
    picture_root: Path | str | None = None,
    corpus: Path | str | None = None,
) -> Converted:
    """Write a copy of a benchmark in which every item is also worded in another script.

    Wordings that exist are kept. New ones are marked as drafts unless the conversion is exact.
    A script with no table goes into Latin letters by a general romaniser (the `romanise` extra).

    Args:
        benchmark: A file or a folder, in one script or more.
        to: The script to add, by name or tag.
        out: The new file. Pictures outside its folder are brought into it.
        source: The script to convert from; by default the first that needs no guessing.
        language: A code or a language folder, where the scripts' names do not tell it.
        picture_root: A folder outside the benchmark's that may hold its pictures.
        corpus: A text file of your own, whose words are favoured where spellings are guessed.

    Raises:
        InputError: If the benchmark is faulty, or the direction cannot be done soundly.
    """
    out = user_path(out)
    if out.is_dir():
        raise InputError(f"{out} is a folder. Name the file to write, such as benchmark.json.")
    if out.exists() and any(map(out.samefile, find_source(benchmark).files)):
        raise InputError(f"{out} is the benchmark itself. Write the conversion to a new file.")
    read, faults = read_benchmark(benchmark, language=language, picture_root=picture_root)
    if not read.scripts:
        raise refusal("The benchmark", [fault.message for fault in faults])
    rules = language_source(benchmark, read, language)
    source = source and _script_named(read, source)
    way = _by_romaniser(read, source, to, rules) or _by_table(read, source, to, rules, corpus)
    if way.converter.romaniser and corpus is not None:
        log.warning("The corpus is not used: a general romaniser goes by rules alone.")
    source, target = way.source, way.target
    _refuse_faults(read, faults, target)

    items, added, left_out = [], {}, []
    for item in read.items:
        if target not in item.scripts:
            wording = _convert_wording(item.scripts[source], way.converter, way.script)
            if same := _collapsed(wording.options):
                left_out.append(_collapse_fault(item, source, wording, same))
                continue
            added[item.id] = wording
            item = replace(item, scripts={**item.scripts, target: wording})
        items.append(item)
    if not added:
        if left_out:
            raise refusal("The conversion", [fault.message for fault in left_out])
        raise InputError(f"Every item is already worded in {target}: nothing to convert.")

    _protect_reviewed(out, items, target)
    scripts = tuple(dict.fromkeys((*read.scripts, target)))
    save_benchmark(Benchmark(read.name, way.language, scripts, tuple(items)), out)
    for warning in slip_warnings(items):
        log.warning("%s", warning)
    return Converted(
        path=out,
        language=way.language.name,
        source=source,
        target=target,
        converted=tuple(added),
        drafts=tuple(item_id for item_id, wording in added.items() if wording.draft),
        left_out=tuple(left_out),
        romaniser=way.converter.romaniser,
        notes=(*romanised_warnings(items), *_left_letters(added.values(), way)),
    )


def _script_named(benchmark: Benchmark, name: str) -> str:
    if named := find_script(benchmark.scripts, name, benchmark.language):
        return named
    raise InputError(
        f"The benchmark has no script {quoted(name)}; it has {quotes(benchmark.scripts)}."
    )


def _texts(benchmark: Benchmark, script: str) -> list[str]:
    worded = (item.scripts[script] for item in benchmark.items if script in item.scripts)
    return [" ".join((each.asked, *each.options)) for each in worded]


def _by_table(
    read: Benchmark,
    source: str | None,
    to: str,
    rules: Path | str | None,
    corpus: Path | str | None,
) -> _Way:
    source, direction = _choose_direction(read, source, to, rules)
    direction.check_language(_texts(read, source))
    script = direction.language.scripts[direction.target]
    # A benchmark that names its scripts by their tags goes on doing so.
    by_tag = source == direction.language.scripts[direction.source].tag
    present = find_script(read.scripts, script.name, direction.language)
    target = present or (script.tag if by_tag else script.name)
    if not present and all((split_tag(name) or (None,))[0] for name in (source, to)) and not by_tag:
        target = canonical_script_name(to)
    return _Way(direction.language, source, target, script, direction.converter(corpus))


def _by_romaniser(
    read: Benchmark, source: str | None, to: str, rules: Path | str | None
) -> _Way | None:
    """The way into Latin letters, only where no table exists or might be meant."""
    # A tag such as ta-Latn tells the language too.
    rules = rules or (split_tag(to) or (None,))[0]
    language = resolve_language(rules or UNKNOWN_LANGUAGE, [*read.scripts, to])
    script = language.scripts[to]
    present = find_script(read.scripts, to, read.language)
    texts = {
        name: " ".join(_texts(read, name))
        for name in ([source] if source else read.scripts)
        if name != present
    }
    codes = {name: code for name, text in texts.items() if (code := main_script(text))}
    if not (script.is_latin and codes):
        return None
    target = present or canonical_script_name(to)
    if rules is None:
        if any(may_have_table(code, texts[name]) for name, code in codes.items()):
            return None
    elif has_folder(rules):
        known = with_bridge(load_language(rules))
        latin = [name for name, each in known.scripts.items() if each.is_latin]
        if not all(find_script(known.scripts, name, known) for name in texts) or any(
            find_direction(name, end, rules).is_provided_for
            for name in texts
            for end in latin
            if find_script(known.scripts, name, known) != end
        ):
            return None
        if not (present or split_tag(to)):
            target = find_script(latin, to, known) or target
    source, code = next(iter(codes.items()))
    return _Way(language, source, target, script, romaniser(language.code, code))


def _left_letters(wordings: Iterable[Wording], way: _Way) -> Iterator[str]:
    text = "".join(" ".join((each.asked, *each.options)) for each in wordings)
    # Latin words are quoted in every script.
    if left := sorted(filter(main_script, set(foreign_letters(text, way.script)))):
        yield f"These letters were not converted, and stay as they were: {quotes(left)}."


def _choose_direction(
    benchmark: Benchmark, source: str | None, target: str, language: Path | str | None
) -> tuple[str, Direction]:
    """The benchmark's own name for the script to convert from, and the way from there."""
    if language is not None and not has_folder(language):
        raise InputError(
            f"There are no rules for {benchmark.language.name}. Give a language folder that "
            "has a rule table with --language."
        )
    if source is not None:
        return source, find_direction(source, target, language)
    present = find_script(benchmark.scripts, target, benchmark.language)
    sources = [name for name in benchmark.scripts if name != present]
    if not sources:
        raise InputError(f"The benchmark has no script to convert into {target} from.")
    ways, refusals = [], []
    for name in sources:
        try:
            ways.append((name, find_direction(name, target, language)))
        except InputError as error:
            refusals.append(error)
    if not ways:
        raise refusals[0]
    # If no script will do, the first one's direction gives the reason.
    return min(ways, key=lambda way: (not way[1].steps, way[1].needs_guessing, len(way[1].steps)))


def _refuse_faults(benchmark: Benchmark, faults: Sequence[Fault], target: str) -> None:
    """Refuse all errors but the lack of the script that is about to be added."""
    others = set(benchmark.scripts) - {target}
    mended = {item.id for item in benchmark.items if others <= item.scripts.keys()}
    errors = [
        fault.message
        for fault in faults
        if fault.severity == "error" and fault.check != "one_script"
        if not (fault.check == "missing_script" and mended.issuperset(fault.items))
    ]
    if errors:
        raise refusal("The benchmark", errors)


def _convert_wording(wording: Wording, converter: Converter, script: Script) -> Wording:
    context, question = converter.convert(wording.context), converter.convert(wording.question)
    options = [converter.convert(option) for option in wording.options]
    for index in _collapsed(options):
        options[index] = converter.convert_fully(wording.options[index])
    # Letters that the table did not know are still in the old script.
    exact = converter.exact and not foreign_letters("".join((context, question, *options)), script)
    answer = options[wording.options.index(wording.answer)]
    return Wording(
        question=question,
        options=tuple(options),
        answer=answer,
        draft=wording.draft or not exact,
        context=context,
        romaniser=converter.romaniser or wording.romaniser,
    )


def _collapsed(options: Sequence[str]) -> list[int]:
    """The places of the options that are the same as another, or have become empty."""
    forms = [unicodedata.normalize("NFC", option).strip() for option in options]
    counts = Counter(forms)
    return [index for index, form in enumerate(forms) if counts[form] > 1 or not form]


def _collapse_fault(item: Item, source: str, wording: Wording, same: Sequence[int]) -> Fault:
    before = quotes(item.scripts[source].options[index] for index in same)
    after = quotes(dict.fromkeys(wording.options[index] for index in same))
    message = f"item {quoted(item.id)}: the options {before} collapse into {after}."
    return Fault(check="collapsed_options", items=(item.id,), message=message, severity="warning")


def _protect_reviewed(out: Path, items: Sequence[Item], target: str) -> None:
    """Refuse to replace a file in which someone has since corrected or approved a wording."""
    if not out.exists():
        return
    try:
        earlier, _ = read_benchmark(out, with_pictures=False)
    except InputError:
        return
    new = {item.id: item.scripts[target] for item in items}
    old = {item.id: item.scripts[target] for item in earlier.items if target in item.scripts}
    if changed := [key for key, text in old.items() if not text.draft and text != new.get(key)]:
        raise InputError(
            f"{out} already has other {target} wordings that are no drafts, for "
            f"{quotes(changed)}. Write to another file, or delete that one."
        )
