"""Write the sheet that raters fill in: a row for each item in each script."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from scriptgap.authoring.review.ratings import CORRECTED, CRITERIA, read_sheet
from scriptgap.benchmarks.caveats import NOT_WHAT_PEOPLE_WRITE
from scriptgap.benchmarks.items import Item, Wording
from scriptgap.benchmarks.loading import load_benchmark
from scriptgap.benchmarks.pictures import load_pictures
from scriptgap.benchmarks.sampling import sample
from scriptgap.benchmarks.writing import item_record
from scriptgap.errors import InputError, log
from scriptgap.files.paths import user_path
from scriptgap.files.writing import write_table


def review_sheet(
    benchmark: Path | str,
    out: Path | str,
    *,
    limit: int | None = None,
    seed: int = 0,
    language: Path | str | None = None,
    picture_root: Path | str | None = None,
) -> Path:
    """Write a spreadsheet in which a speaker rates and corrects a benchmark's wordings.

    Args:
        benchmark: A file, a folder or a name such as `pumvr`.
        out: The new sheet. An .xlsx has instructions, drop-downs and pictures; a .csv has none.
        limit: Review only a seeded sample of about this many items, in whole groups.
        seed: The sample's seed.
        language: A code or a language folder, where the scripts' names do not tell it.
        picture_root: A folder outside the benchmark's that may hold its pictures.

    Raises:
        InputError: If the benchmark is faulty, or `out` holds anything but an empty sheet.
    """
    out = user_path(out)
    if out.suffix.lower() not in (".xlsx", ".csv", ".tsv"):
        raise InputError(f"{out}: a review sheet's name must end in .xlsx, .csv or .tsv.")
    if out.exists() and not _is_empty_sheet(out):
        raise InputError(f"{out} exists and is not an empty review sheet. Write to another file.")
    loaded = load_benchmark(benchmark, language=language, picture_root=picture_root)
    items = sample(loaded.items, limit, seed)
    rows = list(_rows(items, loaded.scripts, out.parent))

    options = [f"option_{n}" for n in range(1, max(item.option_count for item in items) + 1)]
    texts = ["context", "question", *options, "answer"]
    layout = ["picture", "id", "script", *texts, *CRITERIA, "english", "draft"]
    layout += [*(CORRECTED + name for name in texts), "comment"]
    unused = {"picture", "english", "draft"}.difference(*rows)
    if not any("context" in row for row in rows):
        unused |= {"context", CORRECTED + "context"}
    columns = [name for name in layout if name not in unused]
    if out.suffix.lower() != ".xlsx":
        write_table(out, columns, ([row.get(name) for name in columns] for row in rows), bom=True)
        return out

    from scriptgap.authoring.review.workbook import write_workbook

    pictures, faults = load_pictures(items, progress=True)
    for fault in faults:
        log.warning(fault.message)
    write_workbook(out, columns, rows, loaded.language, pictures)
    return out


def texts_of(wording: Wording) -> dict[str, str]:
    """A wording's texts by their columns in a sheet."""
    options = {f"option_{n}": text for n, text in enumerate(wording.options, 1)}
    context = {"context": wording.context} if wording.context else {}
    return {**context, "question": wording.question, **options, "answer": wording.answer}


def _rows(items: Sequence[Item], scripts: Sequence[str], folder: Path) -> Iterator[dict[str, str]]:
    for item in items:
        shared = {"id": item.id}
        if item.image_path:
            shared["picture"] = item_record(item, folder)["image_path"]
        if item.control:
            shared["english"] = f"{item.control.asked} ({' / '.join(item.control.options)})"
        for script in scripts:
            wording = item.scripts[script]
            draft = {"draft": "draft"} if wording.draft else {}
            if wording.romaniser:
                draft = {"draft": f"draft. {NOT_WHAT_PEOPLE_WRITE}: respell it as they do."}
            yield {**shared, "script": script, **texts_of(wording), **draft}


def _is_empty_sheet(path: Path) -> bool:
    try:
        return read_sheet(path, path.stem) == ([], [])
    except InputError:
        return False
