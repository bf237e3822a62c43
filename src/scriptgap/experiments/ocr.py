"""Experiment 4: transcribe the text in the picture, then answer."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

import numpy as np
import regex

from scriptgap.benchmarks.items import Item, Wording
from scriptgap.display.blocks import Block, Heatmap, Table, in_columns
from scriptgap.display.text import Number, listed, p_value, percent, points
from scriptgap.experiments.experiment import Clue, Experiment, Headline
from scriptgap.experiments.figures import Figures, as_number, as_p, cannot_tell, size
from scriptgap.experiments.gap import compare_scripts, outcome_shares
from scriptgap.experiments.grid import Grid
from scriptgap.experiments.prompter import Prompter
from scriptgap.experiments.records import Ask, Measurement, Outcome
from scriptgap.experiments.tables import difference_rows, outcomes_table
from scriptgap.experiments.templates import PromptTemplate
from scriptgap.languages.casing import casing_of
from scriptgap.languages.records import Language
from scriptgap.languages.text import language_folds, tidy, written_out
from scriptgap.matching import visible_text
from scriptgap.stats.intervals import proportion
from scriptgap.stats.paired import mean_change

# A text counts as read when at most this share of its characters is wrong.
READ_CER = 0.25
_SDI = "script disparity index (SDI)"

_TEMPLATE = PromptTemplate(
    text='{question}\nOptions:\n{options}\nFirst write "Text:" and the exact text in the picture. '
    'Then, on a new line, write "Answer:" and the correct option.'
)
_TEXT_MARK = regex.compile(r"(?im)^[\W\d]{0,8}(?:text|transcript(?:ion)?)\W{0,4}?[:：]")
_ANSWER_MARK = regex.compile(r"(?i)\banswer\W{0,4}?[:：]")
# An apostrophe inside a word is spelling: some alphabets make letters with it.
_NOT_SPELLING = regex.compile(r"(?!(?<=\p{L})'\p{L})[^\p{L}\p{M}\p{N}]+")


def obstacle(prompter: Prompter, items: Sequence[Item]) -> str | None:
    if not any(map(_shows_text, items)):
        return "no chosen item has a picture with an image_script, so there is no text to read"
    return None


def _shows_text(item: Item) -> bool:
    return item.image_script is not None and item.image_path is not None


def asks(prompter: Prompter, items: Sequence[Item]) -> Iterator[Ask]:
    # Scoring options leaves no room for a transcript, so that request is the `gap` one.
    writes = prompter.settings.answer_by == "text"
    for item in filter(_shows_text, items):
        cap = 2 * prompter.answer_cap(item) + len((item.image_text or "").encode())
        for script in prompter.benchmark.scripts:
            yield prompter.ask(
                "ocr",
                item,
                script,
                template="ocr" if writes else "gap",
                condition=item.image_script,
                cap=cap if writes else None,
            )


def transcript(reply: str) -> str:
    """What follows the text mark, up to the answer; with no mark, the first line."""
    text = visible_text(reply).strip()
    mark = _TEXT_MARK.search(text)
    text = text[mark.end() :] if mark else text.partition("\n")[0]
    if answer := _ANSWER_MARK.search(text):
        return text[: answer.start()]
    lines = text.strip().splitlines()
    # An answer line that is marked in the model's own language is still the last one.
    return "\n".join(lines[:-1] or lines)


def _speller(language: Language) -> Callable[[str], str]:
    casing, folds = casing_of(language), str.maketrans(language_folds(language))
    return lambda text: _NOT_SPELLING.sub("", casing.fold(written_out(tidy(text))).translate(folds))


def _error_rate(outcome: Outcome, truth: str, spelling: Callable[[str], str]) -> float:
    """Capped at 1, so that one rambling reply cannot outweigh many exact ones."""
    written = spelling(transcript(outcome.reply or ""))
    from rapidfuzz.distance import Levenshtein

    distance: int = Levenshtein.distance(truth, written, score_cutoff=len(truth))
    return min(1.0, distance / len(truth))


def metrics(grid: Grid) -> Iterator[Measurement]:
    present = {cell.condition for cell in grid.codes if cell.experiment == "ocr"}
    drawn_in = [script for script in grid.scripts if script in present]
    drawn_in += sorted(filter(None, present.difference(grid.scripts)))
    for condition in drawn_in:
        yield from compare_scripts(grid, condition, name="sdi")
        yield from outcome_shares(grid, condition)
        if grid.settings.answer_by == "text":
            yield from _reading(grid, condition)
    yield from _picture_differences(grid, drawn_in)


def _reading(grid: Grid, condition: str) -> Iterator[Measurement]:
    spelling = _speller(grid.benchmark.language)
    truths = [spelling(item.image_text or "") for item in grid.benchmark.items]
    table = grid.within(np.flatnonzero(list(map(bool, truths)))).paired(grid.cells(None, condition))
    if not len(table.items):
        return
    rates = np.array(
        [
            [_error_rate(outcome, truths[item], spelling) for outcome in outcomes]
            for item, outcomes in zip(table.items, table.outcomes, strict=True)
        ]
    )
    # Cut-off and withheld replies say nothing of how well the model reads. Nor do those, such as
    # an error's text, that hold neither an answer nor half of a transcript.
    written = table.has("correct", "wrong") | (~table.has("truncated", "refused") & (rates <= 0.5))
    if not (kept := written.any(axis=1)).any():
        return
    read, failed = rates <= READ_CER, ~table.correct
    for name, values in (
        ("cer", rates),
        ("share_misread", failed & ~read),
        ("share_read_but_wrong", failed & read),
    ):
        means = values[kept].mean(axis=1, where=written[kept])
        yield Measurement(name, proportion(means, table.units[kept]), condition=condition)


def _picture_differences(grid: Grid, drawn_in: Sequence[str]) -> Iterator[Measurement]:
    """Compare the scripts of the picture, on questions whose sign was drawn in both."""
    signs: dict[str, dict[tuple[str, Wording], tuple[int, int]]] = {}
    for condition in drawn_in:
        table = grid.paired(grid.cells(None, condition))
        items = (grid.benchmark.items[position] for position in table.items)
        names = ((item.sign, item.wording(grid.scripts[0])) for item in items)
        results = zip(table.correct.sum(axis=1).tolist(), table.items.tolist(), strict=True)
        signs[condition] = dict(zip(names, results, strict=True))
    for (script, first), (versus, second) in combinations(signs.items(), 2):
        if shared := [name for name in first if name in second]:
            steps = np.array([first[name][0] - second[name][0] for name in shared])
            units = grid.units[[first[name][1] for name in shared]]
            change = mean_change(steps, units, scale=len(grid.scripts))
            yield Measurement("picture_difference", change, script=script, versus=versus)


def sentences(figures: Figures) -> Iterator[str]:
    for number, sdi in enumerate(figures.shown("ocr", "sdi")):
        name = "SDI" if number else "script disparity index, SDI"
        yield (
            f"With {figures.label(sdi.condition)} text in the picture, the question's script "
            f"moves accuracy by {points(sdi.value)} ({name}, {p_value(sdi.p_holm)})."
        )
    indices = figures.rows("ocr", "sdi")
    if doubt := cannot_tell(indices, "whether the question's script matters for every sign"):
        yield doubt
    elif indices and not figures.shown("ocr", "sdi"):
        yield f"With text in the picture, no {_SDI} is beyond chance."
    rates = figures.rows("ocr", "cer")
    if any(size(rate) > READ_CER for rate in rates):
        each = listed(f"{percent(r.value)} for {figures.label(r.condition)}" for r in rates)
        yield f"In transcripts of the pictures' text, the share of wrong characters is {each}."


def clues(figures: Figures, weakest: str, strongest: str) -> Iterator[Clue]:
    if rates := figures.rows("ocr", "cer"):
        amounts = listed(f"{percent(row.value)} in {figures.label(row.condition)}" for row in rates)
        yield Clue("reading", f"Of the characters in a picture, it gets wrong {amounts}.")
    misread = figures.get("ocr", "share_misread", condition=weakest)
    mistaken = figures.get("ocr", "share_read_but_wrong", condition=weakest)
    if misread and mistaken:
        yield Clue(
            "understanding",
            f"On pictures with {figures.label(weakest)} text, it read the text and still missed "
            f"the answer in {as_number(mistaken)} of replies, and missed it after misreading in "
            f"{as_number(misread)}.",
        )


def section(figures: Figures) -> Iterator[Block]:
    indices = figures.rows("ocr", "sdi")
    if not indices:
        return
    matrix = Table(
        name="picture-by-question",
        title="Accuracy by the picture's script and the question's",
        explanation="A row for the script of the text in the picture, and a column for the "
        f"question's. A row's {_SDI} is its highest accuracy minus its lowest, in points. Few "
        "items give a large SDI by chance, so read it against the one that a fair model would "
        "show.",
        columns=[
            "Picture in",
            *map(figures.label, figures.scripts),
            "SDI",
            "SDI if fair",
            "p (Holm)",
            "Items",
        ],
        rows=[
            [
                figures.label(sdi.condition),
                *figures.in_each_script("ocr", "accuracy", condition=sdi.condition),
                as_number(sdi, "points"),
                Number(figures.value("ocr", "sdi_if_fair", condition=sdi.condition), "points"),
                as_p(sdi),
                Number(sdi.n, "count"),
            ]
            for sdi in indices
        ],
    )
    # Centred on the matrix's own mean, the tint shows which cells stand out.
    cells = [row.value or 0.0 for row in figures.rows("ocr", "accuracy")]
    mean = sum(cells) / len(cells)
    yield Heatmap(
        grid=matrix,
        column_title="Question in",
        shaded=len(figures.scripts),
        centre=mean,
        worst=mean - 0.4,
        orange_means=f"below the mean of the cells ({percent(mean)})",
        blue_means="above it",
    )
    if figures.rows("ocr", "cer"):
        yield _reading_table(figures)
    if figures.rows("ocr", "picture_difference"):
        yield _same_sign(figures)
    yield outcomes_table(figures, "ocr")


def _reading_table(figures: Figures) -> Table:
    drawn_in = [row.condition for row in figures.rows("ocr", "cer")]

    def column(metric: str) -> list[Number]:
        return [as_number(figures.get("ocr", metric, condition=each)) for each in drawn_in]

    return Table(
        name="reading",
        title="Could it read the picture?",
        explanation="The model first wrote out the text in the picture. The character error rate "
        f"is the share of that text that it got wrong; up to {READ_CER:.0%} counts as read. The "
        "last two columns split the replies that did not score, as shares of all replies.",
        **in_columns(
            ("Picture in", map(figures.label, drawn_in)),
            ("Character error rate", column("cer")),
            ("Could not read", column("share_misread")),
            ("Read it, answered wrongly", column("share_read_but_wrong")),
        ),
    )


def _same_sign(figures: Figures) -> Table:
    return Table(
        name="picture-differences",
        title="The same sign in two scripts",
        explanation="The difference in accuracy, in points, when only the script inside the "
        "picture changes.",
        columns=["Picture in", "Difference", "p", "p (Holm)"],
        rows=difference_rows(figures, "ocr", "picture_difference"),
    )


EXPERIMENT = Experiment(
    templates={"ocr": _TEMPLATE},
    obstacle=obstacle,
    asks=asks,
    conditions=lambda scripts, item: [item.image_script] if item.image_script else [],
    paper_rule=None,
    metrics=metrics,
    headline=Headline("sdi", label="SDI, sign in", unit="points"),
    sentences=sentences,
    clues=clues,
    title="Text in the picture",
    section=section,
    method=lambda _: (
        f"For pictures that show text, the {_SDI} is the highest minus the "
        "lowest accuracy over the "
        "question's scripts."
    ),
    purpose="Has it write out the text in the picture: does it read?",
    suits=lambda figures: any(item.image_script for item in figures.items.values()),
)
