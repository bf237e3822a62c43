"""The data behind the page's item browser, held within a budget of bytes."""

from base64 import b64encode
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest

import numpy as np

from scriptgap.analysis.causes import cause_of
from scriptgap.analysis.records import Evaluation
from scriptgap.benchmarks.items import CONTROL, Item
from scriptgap.display.text import counted, listed
from scriptgap.experiments.grid import Cell
from scriptgap.experiments.records import Outcome, Shown
from scriptgap.experiments.registry import EXPERIMENTS
from scriptgap.languages.text import search_folds
from scriptgap.reporting.readings import KINDS, shown_reading
from scriptgap.runs.store import to_json

MOST_ITEMS = 3_000
# Long replies are shortened to the first of these lengths at which all of them fit.
_REPLY_LENGTHS = (20_000, 4_000, 2_000, 1_200, 800, 500)
# An upper bound on a reply's own row, which holds five or six small numbers.
_ROW_BYTES = 32
# About the length of the mark that stands where a reply was shortened.
_CUT_MARK = 30


@dataclass(frozen=True)
class BrowserData:
    # JSON that is safe inside a script element. It stays in pieces, since one string would take
    # up to four bytes for each character of the pictures too.
    pieces: list[str]
    # Those of the pieces that a reader may see, and so need fonts.
    texts: list[str]
    # What had to be left out, a sentence each.
    omissions: list[str]


class _Values:
    """Every text, picture and item once, however many replies and models share it."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.size = 0
        self._numbers: dict[Hashable, int] = {}

    def add(self, value: Hashable) -> int:
        if value not in self._numbers:
            self._numbers[value] = len(self.pieces)
            self.pieces.append(("," if self.pieces else "") + _encode(value))
            self.size += _bytes(self.pieces[-1])
        return self._numbers[value]


@dataclass
class _Share:
    run: Evaluation
    # The items to show, with their positions, in the order in which they claim space.
    wanted: dict[str, int]
    # The pool's number for the tables by which search ignores spelling.
    folds: int
    items: dict[str, int] = field(default_factory=dict)
    replies: dict[str, list[list[int | None]]] = field(default_factory=dict)
    # The items whose replies in every experiment are in.
    whole: int = 0

    @cached_property
    def columns(self) -> dict[bool, dict[int, list[Outcome | None]]]:
        """The outcomes of each cell by its number: under True for `gap`, and False for the rest."""
        found: dict[bool, dict[int, list[Outcome | None]]] = {True: {}, False: {}}
        for number, (cell, outcomes) in enumerate(self.run.grid.outcomes.items()):
            found[cell.experiment == "gap"][number] = outcomes.tolist()
        return found


def browser_data(
    runs: Sequence[Evaluation], previews: Mapping[str, bytes], budget: int
) -> BrowserData:
    """First every item with its `gap` replies, then the other experiments, while there is room."""
    pool = _Values()
    shares = [_Share(run, _telling_first(run), pool.add(_folds(run))) for run in runs]
    unseen = len(pool.pieces)
    shortened = 0
    readings: dict[Hashable, int] = {}

    def reading(run: Evaluation, row: Outcome) -> int:
        # Only an unreadable reply's cause depends on its text, and that is slow to find.
        is_unread = row.outcome == "unparsed"
        text = is_unread and (run.folder, row.id, row.script, row.reply, run.asked_as(row))
        key = (row.outcome, row.rule, row.other_script, row.other_form, text)
        if key not in readings:
            readings[key] = pool.add(shown_reading(row, cause_of(run, row)))
        return readings[key]

    def add_replies(share: _Share, id: str, length: int, *, of_gap: bool) -> None:
        nonlocal shortened
        for number, outcomes in share.columns[of_gap].items():
            if row := outcomes[share.wanted[id]]:
                shortened += len(row.reply or "") > length
                text = pool.add(_shortened(row.reply, length))
                packed = [number, text, reading(share.run, row), row.choice, pool.add(row.order)]
                if asked := share.run.asked_as(row):
                    packed.append(pool.add(tuple(_as_text(each, row.order) for each in asked)))
                share.replies.setdefault(id, []).append(packed)
                pool.size += _ROW_BYTES

    pictures = sum(map(len, previews.values())) * 4 // 3
    length = _reply_length(shares, budget - pool.size - pictures, of_gap=True)
    for share, id in _in_turn(shares):
        if pool.size > budget:
            break
        share.items[id] = _add_item(share.run, share.run.items[id], previews, pool)
        add_replies(share, id, length, of_gap=True)

    length = _reply_length(shares, budget - pool.size, of_gap=False)
    for share, id in _in_turn(shares):
        if id in share.items and (pool.size <= budget or share.run.experiments == ("gap",)):
            add_replies(share, id, length, of_gap=False)
            share.whole += 1

    described = _encode([_describe(share) for share in shares])
    labels = _encode(list(KINDS.items()))
    pieces = [f'{{"kinds":{labels},"runs":', described, ',"pool":[', *pool.pieces, "]}"]
    omissions = [*_missing_pictures(shares, previews), *_omissions(shares, shortened)]
    return BrowserData(pieces=pieces, texts=[described, *pool.pieces[unseen:]], omissions=omissions)


def items_wanted(runs: Sequence[Evaluation]) -> list[str]:
    """The ids of the items that the page would hold, in the order in which they claim space."""
    turns = zip_longest(*map(_telling_first, runs))
    return list(dict.fromkeys(id for ids in turns for id in ids if id is not None))


def _encode(value: object) -> str:
    # With no "<" left, nothing can close the script element or open a comment in it.
    return to_json(value).replace("<", "\\u003c")


def _bytes(encoded: str) -> int:
    return len(encoded.encode("utf-8", "backslashreplace"))


def _folds(run: Evaluation) -> Hashable:
    return tuple(tuple(table.items()) for table in search_folds(run.benchmark.language))


def _telling_first(run: Evaluation) -> dict[str, int]:
    """Items right in one script and wrong in another, then the rest."""
    scored = run.scored
    split = set(scored.items[scored.correct.any(axis=1) & ~scored.all_correct].tolist())
    positions = sorted(np.flatnonzero(run.grid.asked).tolist(), key=lambda at: at not in split)
    return {run.benchmark.items[at].id: at for at in positions[:MOST_ITEMS]}


def _in_turn(shares: list[_Share]) -> Iterator[tuple[_Share, str]]:
    """An item of each share in turn, so that no model is crowded out."""
    for ids in zip_longest(*(share.wanted for share in shares)):
        yield from ((share, id) for share, id in zip(shares, ids, strict=True) if id is not None)


def _reply_length(shares: list[_Share], room: int, *, of_gap: bool) -> int:
    texts = [
        row.reply or ""
        for share in shares
        for outcomes in share.columns[of_gap].values()
        for row in map(outcomes.__getitem__, share.wanted.values())
        if row
    ]
    room -= len(texts) * _ROW_BYTES
    distinct = set(texts) - {""}
    characters = np.array(list(map(len, distinct)))
    sizes = np.array([_bytes(_encode(text)) for text in distinct])
    for length in _REPLY_LENGTHS:
        if np.sum(sizes * np.minimum(1, (length + _CUT_MARK) / characters)) <= room:
            break
    return length


def _shortened(text: str | None, length: int) -> str | None:
    if text is None or len(text) <= length:
        return text
    # The answer tends to stand at the end.
    tail = length // 3
    return f"{text[: length - tail]}\n[… {len(text) - length:,} characters …]\n{text[-tail:]}"


def _as_text(shown: Shown, order: Sequence[int]) -> str:
    return f"{shown.question}\n{' · '.join(shown.options[at] for at in order)}"


def _add_item(run: Evaluation, item: Item, previews: Mapping[str, bytes], pool: _Values) -> int:
    picture = None
    if preview := previews.get(run.pictures.get(item.id, "")):
        kind = "webp" if preview.startswith(b"RIFF") else "jpeg"
        picture = pool.add(f"data:image/{kind};base64,{b64encode(preview).decode()}")
    wordings = tuple(
        wording and (wording.asked, wording.options, wording.draft)
        for wording in (*(item.scripts[script] for script in run.scripts), item.control)
    )
    sign = None
    if drawn_in := item.image_script:
        tag = run.benchmark.script(drawn_in).tag if drawn_in in run.scripts else ""
        sign = (run.label(drawn_in), item.image_text, tag)
    pool.size += _ROW_BYTES
    homograph = f"Homograph in {listed(map(run.label, item.homograph))}" if item.homograph else None
    return pool.add((item.id, item.category, picture, item.key, sign, wordings, homograph))


def _describe(share: _Share) -> dict[str, object]:
    run = share.run
    names = (*run.scripts, CONTROL)
    return {
        "model": run.model,
        "partial": share.whole < len(run.items),
        "noun": "tries" if run.has_tries else "items",
        "folds": share.folds,
        # The study's protocol keeps items with a failed call in its figures, but not in the tests.
        "counting": "the figures" if run.grid.pairs_failures else "the tests",
        "leftOut": {
            name: [share.items[id] for id in _left_out(run, name) if id in share.items]
            for name in run.experiments
        },
        "scripts": [
            {
                "name": name,
                "control": name == CONTROL,
                "label": run.label(name),
                "tag": run.benchmark.script(name).tag,
                "rtl": run.benchmark.script(name).direction == "rtl",
            }
            for name in names
        ],
        "cells": [
            (experiment, _condition_label(run, experiment, condition), names.index(script))
            for experiment, script, condition in run.grid.outcomes
        ],
        "rows": [
            (share.items[id], share.replies.get(id, [])) for id in run.items if id in share.items
        ],
    }


def _left_out(run: Evaluation, experiment: str) -> list[str]:
    """The items that were asked in an experiment, and are paired under none of its conditions."""
    conditions: dict[str | None, list[Cell]] = {}
    asked = np.zeros_like(run.grid.chosen)
    for cell in run.grid.outcomes:
        if cell.experiment == experiment and cell.script != CONTROL:
            conditions.setdefault(cell.condition, []).append(cell)
            asked[run.grid.planned([cell]).items] = True
    for paired in (
        [run.scored] if experiment == "gap" else map(run.grid.paired, conditions.values())
    ):
        asked[paired.items] = False
    return [run.benchmark.items[at].id for at in np.flatnonzero(asked)]


def _condition_label(run: Evaluation, experiment: str, condition: str | None) -> str:
    label = EXPERIMENTS[experiment].condition_label
    return f"{label} {run.label(condition)}" if label else ""


def _missing_pictures(shares: list[_Share], previews: Mapping[str, bytes]) -> Iterator[str]:
    digests = ((id, share.run.pictures.get(id)) for share in shares for id in share.items)
    if lacking := sorted({id for id, digest in digests if digest and digest not in previews}):
        yield (
            f"No picture is shown for {counted(len(lacking), 'item')}, such as {lacking[0]}: "
            "“scriptgap score” did not find the file, could not read it, or kept no preview. "
            "No figure depends on that."
        )


def _omissions(shares: list[_Share], shortened: int) -> list[str]:
    sentences = []
    shown = [len(share.items) for share in shares if len(share.items) < len(share.run.items)]
    if shown:
        total = max(len(share.run.items) for share in shares)
        sentences.append(
            f"To keep this page small, it holds {min(shown):,} of up to {total:,} items a model, "
            "taking first those right in one script and wrong in another. The figures above are "
            "from all items."
        )
    if whole := [share.whole for share in shares if share.whole < len(share.items)]:
        sentences.append(
            "To keep this page small, replies in experiments other than gap are included for "
            f"{counted(min(whole), 'item')} a model."
        )
    if shortened:
        sentences.append(
            f"The middle is cut from {counted(shortened, 'long reply', 'long replies')}."
        )
    if sentences:
        sentences.append("“scriptgap export” writes every reply in full.")
    return sentences
