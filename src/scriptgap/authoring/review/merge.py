"""Merge raters' corrections back into a benchmark, and settle no disagreement silently."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from scriptgap.authoring.audit.equivalence import equivalence
from scriptgap.authoring.audit.tables import Tables, read_tables
from scriptgap.authoring.review.ratings import CRITERIA, KEY, Rating, read_ratings
from scriptgap.authoring.review.sheet import texts_of
from scriptgap.authoring.saving import Saved, save_benchmark
from scriptgap.benchmarks.answers import readings
from scriptgap.benchmarks.checks import damage_in
from scriptgap.benchmarks.entries import Written
from scriptgap.benchmarks.items import Benchmark, Fault, Item, Wording, by_unit
from scriptgap.benchmarks.loading import language_source, load_benchmark
from scriptgap.benchmarks.sources import find_source
from scriptgap.errors import InputError
from scriptgap.files.paths import user_path
from scriptgap.files.rows import quoted, quotes, refusal
from scriptgap.languages.registry import find_script
from scriptgap.languages.text import tidy

Status = Literal["approved", "corrected", "rejected", "conflict", "incomplete"]


@dataclass(frozen=True, slots=True)
class Reviewed:
    """What became of one wording that a rater said anything about."""

    id: str
    script: str
    status: Status
    message: str = ""


@dataclass(frozen=True, slots=True)
class Merged(Saved):
    wordings: tuple[Reviewed, ...]
    drafts_left: int
    # Items that were not corrected, although one with the same text in their group was.
    left_behind: tuple[str, ...]
    # The audit's findings on corrected items whose scripts are now not the same words.
    unequal: tuple[Fault, ...]

    @property
    def conflicts(self) -> tuple[Reviewed, ...]:
        return tuple(wording for wording in self.wordings if wording.status == "conflict")


class _Conflict(Exception):
    """The raters must settle this; the text stays as it is."""


def review_merge(
    benchmark: Path | str,
    sheets: Sequence[Path | str],
    out: Path | str,
    *,
    language: Path | str | None = None,
    picture_root: Path | str | None = None,
) -> Merged:
    """Write a copy of a benchmark with the corrections from filled review sheets.

    A wording stops being a draft only if it was approved or corrected, and becomes one if a
    rater's objection stands. One in conflict keeps its text.

    Args:
        benchmark: The benchmark from which the sheets were made.
        sheets: One or more filled sheets.
        out: The new file. Pictures outside its folder are brought into it.
        language: A code or a language folder, where the scripts' names do not tell it.
        picture_root: A folder outside the benchmark's that may hold its pictures.

    Raises:
        InputError: If the benchmark or a sheet is faulty, or they do not belong together.
    """
    out = user_path(out)
    loaded = load_benchmark(benchmark, language=language, picture_root=picture_root)
    ratings = _by_wording(read_ratings(sheets, loaded.by_id), loaded)
    sources = [*find_source(benchmark).files, *(user_path(sheet) for sheet in sheets)]
    if out.exists() and any(map(out.samefile, sources)):
        raise InputError(f"{out} is one of the files being merged. Write to a new file.")
    tables = read_tables(loaded, language_source(benchmark, loaded, language))

    items, reviewed = [], []
    for item in loaded.items:
        merged, outcomes = _merge_item(item, ratings.get(item.id, {}))
        items.append(merged)
        reviewed += outcomes
    save_benchmark(replace(loaded, items=tuple(items)), out)
    drafts = sum(wording.draft for item in items for wording in item.scripts.values())
    left_behind = _left_behind(loaded.items, items)
    return Merged(
        path=out,
        wordings=tuple(reviewed),
        drafts_left=drafts,
        left_behind=left_behind,
        unequal=_unequal(loaded, items, tables),
    )


def _by_wording(
    ratings: Sequence[Rating], benchmark: Benchmark
) -> dict[str, dict[str, list[Rating]]]:
    scripts = {
        name: find_script(benchmark.scripts, name, benchmark.language)
        for name in {rating.script for rating in ratings}
    }
    found: dict[str, dict[str, list[Rating]]] = {}
    faults = []
    for rating in ratings:
        item, script = benchmark.by_id.get(rating.id), scripts[rating.script]
        if item is None:
            cause = f"the benchmark has no item {quoted(rating.id)}"
        elif script is None:
            cause = f"the script {quoted(rating.script)} is none of {quotes(benchmark.scripts)}"
        elif damage := _damage(rating):
            cause = damage.removesuffix(".")
        elif extra := sorted(rating.corrections.keys() - texts_of(item.scripts[script]).keys()):
            cause = f"item {quoted(item.id)} has no {extra[0]} to correct"
        elif "answer" in rating.corrections and len(_keys_named(rating, item.scripts[script])) != 1:
            answer = quoted(rating.corrections["answer"])
            cause = (
                f"corrected_answer {answer} does not name one option; write the likes of option_2"
            )
        else:
            found.setdefault(item.id, {}).setdefault(script, []).append(rating)
            continue
        faults.append(f"{rating.row.place}: {cause}.")
    if faults:
        raise refusal("The review", faults)
    return found


def _damage(rating: Rating) -> str | None:
    texts = rating.shown() | dict(rating.corrections)
    options = [text for name, text in texts.items() if name.startswith("option")]
    return damage_in(texts.get("question", ""), options) or damage_in(texts.get("context", ""), ())


def _keys_named(rating: Rating, wording: Wording) -> set[int]:
    """The options that a corrected answer may mean: by their text, old or new, or their place."""
    named = _plain(rating.corrections["answer"])
    old = tuple(map(_plain, wording.options))
    new = tuple(_plain(rating.corrections.get(f"option_{n}", o)) for n, o in enumerate(old, 1))
    written = (Written(options=each, answer=named, numbered_from=1) for each in (old, new))
    return {key for each in written for key in readings(each)}


def _merge_item(item: Item, ratings: Mapping[str, list[Rating]]) -> tuple[Item, list[Reviewed]]:
    wordings, outcomes = dict(item.scripts), []
    try:
        _require_current(item, ratings)
        key = _merged_key(item, ratings)
    except _Conflict as conflict:
        return item, [
            Reviewed(item.id, script, status="conflict", message=str(conflict))
            for script in ratings
        ]
    for script, each in ratings.items():
        try:
            corrected = _corrected(item.scripts[script], each)
            status, message = _status(each, corrected != item.scripts[script], key != item.key)
        except _Conflict as conflict:
            if any(False in rating.verdicts.values() for rating in each):
                wordings[script] = replace(wordings[script], draft=True)
            outcomes.append(Reviewed(item.id, script, status="conflict", message=str(conflict)))
            continue
        draft = corrected.draft if status == "incomplete" else status == "rejected"
        # Once speakers vouch for its spelling, it is no longer just a machine's.
        romaniser = "" if status in ("approved", "corrected") else corrected.romaniser
        wordings[script] = replace(corrected, draft=draft, romaniser=romaniser)
        outcomes.append(Reviewed(item.id, script, status=status, message=message))
    wordings = {name: replace(each, answer=each.options[key]) for name, each in wordings.items()}
    control = item.control and replace(item.control, answer=item.control.options[key])
    # A mark is about one spelling, and says nothing of the one that replaces it.
    marks = tuple(s for s in item.homograph if wordings[s].answer == item.scripts[s].answer)
    return replace(item, scripts=wordings, control=control, homograph=marks), outcomes


def _require_current(item: Item, ratings: Mapping[str, list[Rating]]) -> None:
    """The raters must have seen the text that the benchmark has now."""
    for script, each in ratings.items():
        texts = texts_of(item.scripts[script])
        for rating in each:
            for name, shown in rating.shown().items():
                if _plain(shown) != _plain(texts.get(name, "")):
                    raise _Conflict(
                        f"{rating.row.place} shows {name} as {quoted(shown)}, but the benchmark "
                        f"has {quoted(texts.get(name, ''))}. Either the sheet is out of date, or a "
                        f"correction was typed there and belongs under corrected_{name}."
                    )


def _merged_key(item: Item, ratings: Mapping[str, list[Rating]]) -> int:
    """An item has one key for all scripts, so the raters of every script must agree on it."""
    raters: dict[int, list[str]] = {}
    for script, each in ratings.items():
        for rating in each:
            if "answer" in rating.corrections:
                [key] = _keys_named(rating, item.scripts[script])
                raters.setdefault(key, []).append(f"{rating.rater} ({script})")
            elif rating.verdicts.get(KEY):
                raters.setdefault(item.key, []).append(f"{rating.rater} ({script})")
    if len(raters) > 1:
        views = (f"option {key + 1} for {', '.join(names)}" for key, names in raters.items())
        raise _Conflict(f"The answer is {' but '.join(views)}.")
    return next(iter(raters), item.key)


def _corrected(wording: Wording, ratings: Sequence[Rating]) -> Wording:
    texts = texts_of(wording)
    del texts["answer"]
    for name, old in texts.items():
        proposed = {
            rating.rater: text
            for rating in ratings
            if (text := rating.corrections.get(name)) and text != old
        }
        if len(set(map(_plain, proposed.values()))) > 1:
            views = (f"{quoted(text)} for {rater}" for rater, text in proposed.items())
            raise _Conflict(f"The corrected {name} is {' but '.join(views)}.")
        texts[name] = next(iter(proposed.values()), old)
    context = texts.pop("context", "")
    question, *options = texts.values()
    if len(set(map(_plain, options))) < len(set(map(_plain, wording.options))):
        raise _Conflict(f"The corrections make two options the same: {quotes(options)}.")
    return replace(wording, context=context, question=question, options=tuple(options))


def _status(ratings: Sequence[Rating], new_text: bool, new_key: bool) -> tuple[Status, str]:
    def raters(criterion: str, verdict: bool) -> list[str]:
        return [each.rater for each in ratings if each.verdicts.get(criterion) is verdict]

    # A correction answers an objection, but new text does not mend a wrong key.
    unmended = [c for c in CRITERIA if raters(c, False) and not (new_key if c == KEY else new_text)]
    for criterion in unmended:
        if approving := raters(criterion, True):
            views = (
                f"yes for {', '.join(approving)} but no for {', '.join(raters(criterion, False))}"
            )
            raise _Conflict(f"{criterion} is {views}, and nobody corrected it.")
    if unmended:
        return "rejected", f"Rated no for {', '.join(unmended)}, and nobody corrected that."
    if new_text:
        content = [
            each.rater
            for each in ratings
            if not each.corrections and list(each.verdicts.values()) == [True] * len(CRITERIA)
        ]
        return "corrected", f"{', '.join(content)} had approved the old text." if content else ""
    if unrated := [c for c in CRITERIA if not raters(c, True) and not (c == KEY and new_key)]:
        return "incomplete", f"Not rated for {', '.join(unrated)}."
    return ("corrected", "The answer has changed.") if new_key else ("approved", "")


def _left_behind(before: Sequence[Item], after: Sequence[Item]) -> tuple[str, ...]:
    def texts(item: Item) -> set[tuple[object, ...]]:
        return {(script, each.asked, each.options) for script, each in item.scripts.items()}

    now = {item.id: texts(item) for item in after}
    behind = []
    for unit in by_unit(before).values():
        replaced = {text for item in unit for text in texts(item) - now[item.id]}
        behind += [item.id for item in unit if now[item.id] & replaced]
    return tuple(behind)


def _unequal(before: Benchmark, after: Sequence[Item], tables: Tables) -> tuple[Fault, ...]:
    """Audit the corrected items: a word replaced in one script alone would pass for a gap."""
    reworded = tuple(
        new
        for old, new in zip(before.items, after, strict=True)
        if any(texts_of(old.scripts[name]) != texts_of(new.scripts[name]) for name in old.scripts)
    )
    findings = equivalence(replace(before, items=reworded), tables)
    return tuple(each for each in findings if each.items)


def _plain(text: str) -> str:
    return " ".join(tidy(text).split())
