"""Results that the study's own scripts wrote for experiments 1 to 3."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from scriptgap.benchmarks import pumvr
from scriptgap.benchmarks.answers import in_nfc
from scriptgap.benchmarks.items import Benchmark, Item, Wording
from scriptgap.errors import InputError
from scriptgap.experiments.fewshot import MIXED
from scriptgap.files.rows import Row, label, quoted, quotes
from scriptgap.files.text import with_names_decoded
from scriptgap.importers.authors_files import is_failure, model_names, result_files, result_rows
from scriptgap.importers.pairing import Pairing
from scriptgap.importers.replies import ImportedReply, ReplyCollector
from scriptgap.languages.registry import canonical_script_name, find_script, resolve_language

_VERDICTS = {"true": True, "1": True, "1.0": True, "false": False, "0": False, "0.0": False}
_PARTS = ("question", "ground_truth", "all_options")


# For each script, an item's question, answer and options, as far as any row gives them.
_Texts = dict[str, dict[str, str]]


def read_authors_results(path: Path, benchmark: Benchmark | None) -> Pairing:
    """Read a folder of result files, or one file with those of the other scripts beside it.

    An item whose options are unknown has its answer as its only option, in every script.
    """
    files = result_files(path.absolute())
    names = model_names(files)
    reader = _ResultRows(benchmark)
    collector = ReplyCollector(path)
    for file in files:
        for row in result_rows(file):
            collector.add(partial(reader.reply, row, with_names_decoded(names[file])), row.place)
    replies = collector.replies()
    if not replies:
        raise InputError(f"{path}: the result files have no rows.")

    notes = []
    if path.is_file() and len(files) > 1:
        together = with_names_decoded(quotes(file.name for file in files))
        notes.append(f"These files were read together: {together}.")
    if benchmark is None:
        benchmark = _benchmark(path, reader.texts, reader.categories)
        if bare := [item.id for item in benchmark.items if item.option_count == 1]:
            answered = {reply.id for reply in replies if reply.text is not None}
            if kept := [item_id for item_id in bare if item_id in answered]:
                notes.append(
                    f"No file gives usable options in every script for {len(kept):,} of the items "
                    f"({quotes(kept, 5)}), so the authors' verdict is kept for them. "
                    "With --benchmark, their replies can be read again."
                )
    collector.refuse_lost_letters(benchmark)
    return Pairing(benchmark, replies=replies, notes=notes)


class _ResultRows:
    def __init__(self, benchmark: Benchmark | None) -> None:
        self._benchmark = benchmark
        self._items = benchmark.by_id if benchmark else {}
        self._scripts: dict[str, str] = {}
        self.texts: dict[str, _Texts] = {}
        self.categories: dict[str, str] = {}

    def reply(self, row: Row, model: str) -> ImportedReply:
        item_id = label(row.text("id"))
        if not item_id:
            raise InputError(f"{row.place}: the id is empty.")
        condition = None
        if "target_script" in row.headings:
            experiment, script = "fewshot", self._script(row, "target_script")
            mixed = row.text("source_mode").strip().lower() == MIXED
            condition = MIXED if mixed else self._script(row, "source_mode")
        else:
            experiment = "blind" if "condition" in row.headings else "gap"
            script = self._script(row, "script")

        text = row.text("model_raw_response")
        failed = is_failure(text) or is_failure(row.text("model_prediction"))
        verdict = None if failed else _VERDICTS.get(row.text("is_correct").strip().lower())
        if verdict is None and not failed:
            raise InputError(f"{row.place}: is_correct is not True or False. Is the row cut short?")
        if self._benchmark is None:
            self._remember(row, item_id, script)
        else:
            self._compare(row, item_id, script)
        return ImportedReply(
            model=model,
            experiment=experiment,
            condition=condition,
            id=item_id,
            script=script,
            text=None if failed else text,
            verdict=verdict,
        )

    def _script(self, row: Row, column: str) -> str:
        written = row.text(column).strip()
        if not written:
            raise InputError(f"{row.place}: the {column} is empty.")
        if written not in self._scripts:
            if self._benchmark is None:
                self._scripts[written] = canonical_script_name(written)
            elif name := find_script(self._benchmark.scripts, written, self._benchmark.language):
                self._scripts[written] = name
            else:
                raise InputError(f"{row.place}: the benchmark has no script {quoted(written)}.")
        return self._scripts[written]

    def _remember(self, row: Row, item_id: str, script: str) -> None:
        if category := row.text("category").strip():
            self.categories.setdefault(item_id, category)
        known = self.texts.setdefault(item_id, {}).setdefault(script, {})
        for part in _PARTS:
            text = row.text(part).strip()
            if text and known.setdefault(part, text) != text and part != "question":
                raise InputError(
                    f"{row.place}: item {quoted(item_id)} has {part} {quoted(text)} here, but "
                    f"{quoted(known[part])} on an earlier row or in another file. Results on "
                    "different versions of the data must be scored apart."
                )

    def _compare(self, row: Row, item_id: str, script: str) -> None:
        if item_id not in self._items:
            raise InputError(f"{row.place}: the benchmark has no item {quoted(item_id)}.")
        theirs, ours = row.text("ground_truth").strip(), self._items[item_id].scripts[script].answer
        if theirs and in_nfc(theirs) != in_nfc(ours):
            raise InputError(
                f"{row.place}: the answer to item {quoted(item_id)} is {quoted(theirs)} here, but "
                f"{quoted(ours)} in the benchmark. Leave out --benchmark to use the files' items."
            )


def _benchmark(path: Path, seen: dict[str, _Texts], categories: dict[str, str]) -> Benchmark:
    found = list(dict.fromkeys(script for each in seen.values() for script in each))
    if len(found) < 2:
        raise InputError(
            f"{path}: these results are all in {quoted(found[0])}, and a gap needs two scripts. "
            "Give the folder that holds the other scripts' files too."
        )
    order = pumvr.SCRIPTS
    scripts = (*(s for s in order if s in found), *(s for s in found if s not in order))
    items = tuple(
        Item(item_id, _wordings(each, scripts), category=categories.get(item_id))
        for item_id, each in seen.items()
    )
    folder = with_names_decoded((path if path.is_dir() else path.parent).resolve().name)
    benchmark = Benchmark(f"items of {folder}", resolve_language(None, scripts), scripts, items)
    if pumvr.is_pumvr(seen, scripts) and (split := pumvr.split_of(seen)):
        return pumvr.take_split(benchmark, [], split)[0]
    return benchmark


def _wordings(seen: _Texts, scripts: Sequence[str]) -> dict[str, Wording]:
    given = {
        script: Wording(
            question=parts.get("question", ""),
            options=tuple(option.strip() for option in parts.get("all_options", "").split(" | ")),
            answer=parts["ground_truth"],
        )
        for script, parts in seen.items()
        if "ground_truth" in parts
    }
    shapes = {_shape(wording) for wording in given.values()}
    shape = shapes.pop() if len(shapes) == 1 else None
    if shape is None:
        # Use the authors' verdict in every script: judging them differently could make a gap.
        given = {script: replace(each, options=(each.answer,)) for script, each in given.items()}
    count, key = shape or (1, 0)
    # A script in which every call failed still needs a wording, though no reply meets it.
    unknown = tuple(f"(option {number + 1} is not in the files)" for number in range(count))
    absent = Wording(question="", options=unknown, answer=unknown[key])
    return {script: given.get(script, absent) for script in scripts}


def _shape(wording: Wording) -> tuple[int, int] | None:
    """The number of options and the answer's index, if a matcher can work with them."""
    options = wording.options
    usable = wording.answer in options and "" not in options and len(set(options)) == len(options)
    return (len(options), options.index(wording.answer)) if usable else None
