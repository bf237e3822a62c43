"""Replies made elsewhere, as a table of id, script and reply."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from scriptgap.benchmarks.items import CONTROL, Benchmark, Item, Wording
from scriptgap.benchmarks.option_lists import split_options
from scriptgap.errors import InputError
from scriptgap.experiments.registry import EXPERIMENTS
from scriptgap.files.rows import (
    CellError,
    Row,
    as_text,
    column_name,
    known_id,
    label,
    quoted,
    quotes,
    refusal,
)
from scriptgap.files.tables import read_table
from scriptgap.files.text import SAVE_AS_UTF8, is_garbled, with_names_decoded
from scriptgap.importers.sources import has_columns, split_name, tag_in
from scriptgap.languages.registry import find_script
from scriptgap.models.protocol import Stop

# Providers' words for the end of a reply, by what they mean. None is a call that failed.
_ENDINGS: dict[Stop | None, str] = {
    "stop": "stop stop_sequence end_turn eos eos_token end complete completed tool_calls tool_use "
    "none null nan na n/a unknown unspecified",
    "length": "length max_tokens max_length max_new_tokens max_output_tokens model_length "
    "max_completion_tokens model_context_window_exceeded truncated incomplete",
    "refused": "refused refusal content_filter content_filtered blocked safety image_safety "
    "recitation blocklist prohibited_content spii language guardrail_intervened",
    None: "error failed timeout abort",
}
_STOPS = {word: stop for stop, words in _ENDINGS.items() for word in words.split()}
_ASKING_COLUMNS = ("id", "script", "experiment", "condition")
_STOP_COLUMNS = ("stop", "stop_reason", "finish_reason")
# An exported outcome that the reply's text alone does not show.
_OUTCOMES = ("error", "truncated", "refused")
# Question marks that open a word. They come first in the pattern, which makes the search fast.
_LOST_WORD = re.compile(r"\?\?(?<![\w?]..)")
_MOST_FAULTS = 10_000


class ImportedReply(NamedTuple):
    """One reply. `text` is None where the call failed."""

    model: str
    experiment: str
    condition: str | None
    id: str
    script: str
    text: str | None
    stop: Stop = "stop"
    # Whether it was right by the tool that made it.
    verdict: bool | None = None
    # The options' indices in the order shown, if not in the benchmark's.
    order: tuple[int, ...] | None = None
    # Which of several tries it is.
    repeat: str = ""
    # False for a verdict that came without its reply.
    recorded: bool = True
    tokens: tuple[int | None, int | None] = (None, None)

    @property
    def request(self) -> tuple[str, str, str | None, str, str]:
        return self[:5]


class ReplyCollector:
    """Gathers replies, one for each request, and the faults of the rows that gave none."""

    def __init__(self, source: Path) -> None:
        self._source = source
        self._found: dict[tuple[str | None, ...], tuple[ImportedReply, str]] = {}
        self._faults: list[str] = []

    def add(self, read: Callable[[], ImportedReply], place: str) -> None:
        """Keep the reply that `read` gives, or else the fault that it finds."""
        try:
            reply = read()
        except InputError as error:
            self.fault(str(error))
            return
        request = (*reply[:5], reply.repeat)
        earlier, earlier_place = self._found.setdefault(request, (reply, place))
        # A failed call that was asked again leaves two rows, and the reply counts.
        if earlier.text is None:
            self._found[request] = reply, place
        elif reply is not earlier and reply.text is not None and reply != earlier:
            self.fault(
                f"{place}: item {quoted(reply.id)} in {quoted(reply.script)} has a duplicate with "
                f"a different reply at {earlier_place}. Keep one, or give them different models, "
                "or number them in a column named repeat."
            )

    def fault(self, message: str) -> None:
        self._faults.append(message)
        if len(self._faults) > _MOST_FAULTS:
            raise refusal(f"Read only in part, {self._source}", self._faults)

    def replies(self) -> list[ImportedReply]:
        if self._faults:
            raise refusal(str(self._source), self._faults)
        return [reply for reply, _ in self._found.values()]

    def refuse_lost_letters(self, benchmark: Benchmark) -> None:
        """A wrong encoding spoils one script and spares another, which would pass for a gap."""
        said, spoilt = Counter[str](), Counter[str]()
        intact: set[str] = set()
        first: dict[str, str] = {}
        for reply, place in self._found.values():
            if not reply.text or reply.script in intact:
                continue
            said[reply.script] += 1
            if is_garbled(reply.text) or (reply.text.isascii() and _LOST_WORD.search(reply.text)):
                spoilt[reply.script] += 1
                first.setdefault(reply.script, f"{place}: the reply {quoted(reply.text)}")
            elif not reply.text.isascii():
                intact.add(reply.script)
        for script in benchmark.scripts:
            # A model may write "???" now and then, but not often in a script that never shows.
            if spoilt[script] * 4 > said[script] and script not in intact:
                options = (o for item in benchmark.items for o in item.scripts[script].options)
                if not all(map(str.isascii, options)):
                    raise InputError(
                        f"{first[script]} is garbled or was saved as question marks, as are "
                        f"{spoilt[script]:,} of the {said[script]:,} replies in {quoted(script)}. "
                        f"Go back to a copy that still has the letters. {SAVE_AS_UTF8}"
                    )


def read_reply_tables(
    tables: Sequence[tuple[Path, str | None]], benchmark: Benchmark
) -> list[ImportedReply]:
    """Read replies tables, or raise one InputError that lists their faults.

    Each table comes with the script that the user gave it, if any.
    """
    collector, models = ReplyCollector(tables[0][0]), dict[str, str]()
    for path, script in tables:
        if not script and (tag := tag_in(path.stem)) and not has_columns(path, ["id", "script"]):
            script = tag
        is_whole = not script and (len(tables) == 1 or not tag_in(path.stem))
        reader = _ReplyRows(benchmark, model_named_by(path, is_whole), script, models)
        for row in read_table(path, ["id", "reply"] if script else ["id", "script", "reply"]):
            collector.add(partial(reader.reply, row), row.place)
        if reader.unnamed_at and reader.names_models:
            collector.fault(f"{reader.unnamed_at}: the model is empty, though other rows name one.")
    replies = collector.replies()
    collector.refuse_lost_letters(benchmark)
    return replies


def model_named_by(path: Path, holds_all_scripts: bool) -> str:
    """A file of one script shares its model with the files that differ from it by a tag alone."""
    name, tag = split_name(path.stem)
    return with_names_decoded(path.stem if holds_all_scripts else (tag and name) or "model")


def order_shown(options: Sequence[str], wording: Wording, place: str) -> tuple[int, ...]:
    """The index in the wording of each option that was shown."""
    own, shown = ([label(option) for option in each] for each in (wording.options, options))
    if sorted(own) != sorted(shown):
        raise InputError(
            f"{place}: the options {quotes(options)} are not the item's, {quotes(wording.options)}."
        )
    return tuple(range(len(own)) if own == shown else map(own.index, shown))


def repeat_of(row: Row) -> str:
    written = row.text("repeat").strip().removesuffix(".0")
    if written and not written.isdecimal():
        raise InputError(f"{row.place}: repeat is a try's number, not {quoted(written)}.")
    return written


class _ReplyRows:
    def __init__(
        self, benchmark: Benchmark, default_model: str, script: str | None, models: dict[str, str]
    ) -> None:
        self._items = benchmark.by_id
        self._scripts = benchmark.scripts
        self._default_model = default_model
        self._find = cache(lambda name: find_script(benchmark.scripts, name, benchmark.language))
        # `models` holds each model's first spelling, by its name in lower case.
        self._model_called = cache(lambda n: models.setdefault(label(n).casefold(), label(n)))
        self._given_script = script
        self._asked: dict[tuple[str, ...], tuple[Item, str, str, str | None]] = {}
        self.names_models = False
        self.unnamed_at: str | None = None

    def reply(self, row: Row) -> ImportedReply:
        # Each model's rows ask the same things, so those cells are read only once.
        cells = tuple(map(repr, map(row.cells.get, _ASKING_COLUMNS)))
        if (asked := self._asked.get(cells)) is None:
            asked = self._asked[cells] = self._what_was_asked(row)
        item, script, experiment, condition = asked
        stop = stop_of(row)
        if stop is not None and "reply" not in row.headings:
            raise InputError(f'{row.place}: there is no "reply". Write null for an empty one.')
        return ImportedReply(
            model=self._model(row),
            experiment=experiment,
            condition=condition,
            id=item.id,
            script=script,
            text=None if stop is None else row.text("reply"),
            stop=stop or "stop",
            order=_order(row, item.wording(script)) if "options" in row.headings else None,
            repeat=repeat_of(row) if "repeat" in row.headings else "",
        )

    def _what_was_asked(self, row: Row) -> tuple[Item, str, str, str | None]:
        item = self._item(row)
        script = self._script(row, item)
        experiment = row.text("experiment").strip().lower() or "gap"
        if experiment not in EXPERIMENTS:
            raise _unknown(row, "experiment", EXPERIMENTS)
        if experiment == "remedy":
            raise InputError(
                f"{row.place}: a remedy's replies can be read only in their own run, which holds "
                "the text that it showed. Leave out the rows of the experiment remedy."
            )
        if script == CONTROL and experiment != "gap":
            raise InputError(f"{row.place}: only the gap experiment asks the control.")
        return item, script, experiment, self._condition(row, experiment, item)

    def _item(self, row: Row) -> Item:
        item_id = known_id(label(row.text("id")), self._items)
        if item_id not in self._items:
            cause = f"the benchmark has no item {quoted(item_id)}" if item_id else "the id is empty"
            example = quoted(next(iter(self._items)))
            raise InputError(f"{row.place}: {cause}. Its ids look like {example}.")
        return self._items[item_id]

    def _script(self, row: Row, item: Item) -> str:
        name = self._given_script or label(row.text("script"))
        if name.lower() == CONTROL:
            if item.control is None:
                raise InputError(f"{row.place}: item {quoted(item.id)} has no control wording.")
            return CONTROL
        if script := name and self._find(name):
            return script
        if self._given_script:
            raise InputError(
                f"{row.file}: unknown script {quoted(name)}. Use one of {quotes(self._scripts)}."
            )
        raise _unknown(row, "script", self._scripts)

    def _model(self, row: Row) -> str:
        if name := self._model_called(row.text("model")):
            self.names_models = True
            return name
        self.unnamed_at = self.unnamed_at or row.place
        return self._default_model

    def _condition(self, row: Row, experiment: str, item: Item) -> str | None:
        known: Sequence[str | None] = EXPERIMENTS[experiment].conditions(self._scripts, item)
        if not known:
            raise InputError(f"{row.place}: item {quoted(item.id)} has no image_script.")
        if len(known) == 1:
            return known[0]
        written = row.text("condition").strip().removesuffix(".0")
        condition: str = (written and self._find(written)) or written.lower()
        if condition not in known:
            raise _unknown(row, "condition", map(str, known))
        return condition


def _order(row: Row, wording: Wording) -> tuple[int, ...] | None:
    cell = row.cells.get("options")
    # A count of the options says nothing of their order.
    if str(cell).strip().isdecimal():
        return None
    try:
        cells = cell if isinstance(cell, list) else split_options(as_text(cell, "options").strip())
        options = [as_text(each, "an option") for each in cells]
        return order_shown(options, wording, row.place) if options else None
    except InputError as error:
        # A cell such as "A. dog, B. cat" is no list, but it shows that nothing was shuffled.
        if _holds_in_order(str(cell), wording.options):
            return None
        if isinstance(error, CellError):
            raise InputError(f"{row.place}: {error}") from None
        raise


def _holds_in_order(text: str, options: Sequence[str]) -> bool:
    for option in options:
        _, found, text = text.partition(option)
        if not found:
            return False
    return True


def stop_of(row: Row) -> Stop | None:
    if "outcome" not in row.headings and row.headings.keys().isdisjoint(_STOP_COLUMNS):
        return "stop"
    outcome = row.cells.get("outcome")
    outcome = outcome.strip().lower() if isinstance(outcome, str) else ""
    column = next((name for name in _STOP_COLUMNS if name in row.headings), "stop")
    written = row.text(column).strip()
    if outcome in _OUTCOMES and (outcome == "error" or not written):
        return _STOPS[outcome]
    if not written:
        return "stop"
    # Google's SDK prints "FinishReason.MAX_TOKENS".
    word = column_name(written).removeprefix("finish_reason_") or "stop"
    if word not in _STOPS:
        raise _unknown(row, column, (stop or "error" for stop in _ENDINGS))
    return _STOPS[word]


def _unknown(row: Row, column: str, known: Iterable[str]) -> InputError:
    written = row.text(column).strip()
    cause = f"unknown {column} {quoted(written)}" if written else f"the {column} is empty"
    return InputError(f"{row.place}: {cause}. Use one of {quotes(known)}.")
