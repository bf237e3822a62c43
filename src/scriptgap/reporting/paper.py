"""What a paper needs: figures, tables and a methods paragraph."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from hashlib import sha256
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory

from scriptgap.display.blocks import Chart, Heatmap, Pairwise, Section, Table
from scriptgap.display.names import told_apart
from scriptgap.errors import InputError, log
from scriptgap.experiments.records import Metric
from scriptgap.files.limits import read_bytes
from scriptgap.files.paths import require_replaceable
from scriptgap.files.tables import read_table
from scriptgap.files.writing import write_bytes, write_table, write_text
from scriptgap.reporting.document import compose
from scriptgap.reporting.figures import write_figure
from scriptgap.reporting.latex import latex_table, latex_text
from scriptgap.reporting.result import Result
from scriptgap.reporting.sections.methods import methods_paragraph
from scriptgap.reporting.tables import (
    flat_table,
    markdown_table,
    markdown_text,
    one_line,
)

# A figure with more lines than this would not fit a page; its table has them all.
_MOST_LINES = 60
_FOLDER_LETTERS = 60
# The digest of each file that the last report wrote.
_RECORD = "report-files.json"
_SIGNATURE = re.compile(rb"Signature:\s+(\\texttt\{)?model:")


def has_paper_files(folder: Path) -> bool:
    if _recorded(folder / _RECORD):
        return True
    with suppress(InputError):
        first = next(read_table(folder / "tables" / "metrics.csv"))
        return {"model", "experiment", "metric", "versus"} <= first.headings.keys()
    return False


def write_paper_files(result: Result, folder: Path) -> None:
    """Write them all anew. Those of an earlier report go, but what the user has edited is kept."""
    with TemporaryDirectory() as scratch:
        _write_all(result, Path(scratch))
        files = filter(Path.is_file, Path(scratch).rglob("*"))
        new = {path.relative_to(scratch).as_posix(): path.read_bytes() for path in files}
    record = folder / _RECORD
    earlier = _recorded(record)
    # The first release kept no record.
    unrecorded = not earlier and has_paper_files(folder)

    def is_own(path: Path) -> bool:
        # A paper's own methods may since have taken the place of ours.
        if path.parent == folder:
            return _SIGNATURE.search(read_bytes(path)) is not None
        return unrecorded or path.relative_to(folder).as_posix() in earlier

    # Before anything is written, since the folder may be a paper's, with its own methods.tex.
    require_replaceable(record, "from an earlier report", lambda _: bool(earlier))
    for name in new:
        require_replaceable(folder / name, "from an earlier report", is_own)
    with suppress(OSError):
        for path in (path for part in ("figures", "tables") for path in (folder / part).rglob("*")):
            digest = earlier.get(path.relative_to(folder).as_posix())
            if digest and path.is_file() and digest == sha256(path.read_bytes()).hexdigest():
                path.unlink()
    # The record goes first, so that after a kill the files are still known to be ours.
    write_text(record, json.dumps({name: sha256(new[name]).hexdigest() for name in sorted(new)}))
    for name, content in new.items():
        _keep_if_edited(folder / name, earlier.get(name))
        write_bytes(folder / name, content)


def _keep_if_edited(path: Path, written: str | None) -> None:
    if written and path.is_file():
        content = read_bytes(path)
        if (digest := sha256(content).hexdigest()) != written:
            copy = path.with_stem(f"{path.stem}.edited-{digest[:8]}")
            write_bytes(copy, content)
            log.warning("%s was edited. It is written anew, and the edited file is %s.", path, copy)


def _recorded(record: Path) -> dict[str, str]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(record.read_bytes()))
    return {}


def _write_all(result: Result, folder: Path) -> None:
    runs = result.evaluations
    document = compose(runs, result.ranking)
    _write_sections(document.shared, folder, "")
    models = told_apart([run.model for run in runs], _FOLDER_LETTERS - len("1-"))
    for number, (part, model) in enumerate(zip(document.parts, models, strict=True), 1):
        # A model's name may hold anything, so only its plain characters reach a path.
        name = re.sub(r"[^A-Za-z0-9]+", "-", f"{number}-{model}")[:_FOLDER_LETTERS].strip("-")
        _write_sections(part.sections, folder, name if len(runs) > 1 else "")

    columns = [field.name for field in fields(Metric)]
    rows = map(attrgetter(*columns), result.metrics)
    write_table(folder / "tables" / "metrics.csv", columns, rows)
    markdown, latex = [], []
    for run in runs:
        paragraph, signature = methods_paragraph(run), run.signature
        markdown.append(f"{markdown_text(paragraph)} Signature:\n\n    {one_line(signature)}\n")
        breakable = latex_text(signature).replace(r"\textbar{}", r"\textbar\allowbreak{}")
        latex.append(f"{latex_text(paragraph)} Signature: \\texttt{{{breakable}}}.\n")
    write_text(folder / "methods.md", "\n".join(markdown))
    write_text(folder / "methods.tex", "\n".join(latex))


def _write_sections(sections: Sequence[Section], folder: Path, model: str) -> None:
    tables = folder / "tables" / model
    for block in (block for section in sections for block in section.blocks):
        if not isinstance(block, Table | Chart | Heatmap | Pairwise):
            continue
        table = block if isinstance(block, Table) else block.table()
        label = f"{model}-{table.name}".lstrip("-")
        write_text(tables / f"{table.name}.md", markdown_table(table))
        write_text(tables / f"{table.name}.tex", latex_table(table, label))
        write_table(tables / f"{table.name}.csv", *flat_table(table))
        if not isinstance(block, Table) and len(table.rows) <= _MOST_LINES:
            write_figure(block, folder / "figures" / model / table.name)
