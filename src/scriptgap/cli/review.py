"""`scriptgap review`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from scriptgap.cli.common import (
    Command,
    JsonFlag,
    LanguageOption,
    PictureRootOption,
    print_lines,
    show,
)

app = typer.Typer(
    help="Have speakers rate and correct a benchmark.", rich_markup_mode=None, no_args_is_help=True
)

BenchmarkArgument = Annotated[str, typer.Argument(help="A file, a folder or a name such as pumvr.")]
SheetsArgument = Annotated[list[Path], typer.Argument(help="Filled sheets, one for each rater.")]


@app.command(cls=Command)
def sheet(
    benchmark: BenchmarkArgument,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The sheet: .xlsx, .csv or .tsv.")],
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Take a sample, in whole groups.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The sample's seed.")] = 0,
    language: LanguageOption = None,
    picture_root: PictureRootOption = None,
) -> None:
    """Write a spreadsheet in which a speaker rates and corrects each wording."""
    from scriptgap.authoring.review import review_sheet

    path = review_sheet(
        benchmark, out, limit=limit, seed=seed, language=language, picture_root=picture_root
    )
    print_lines([f"Wrote {path}. Give each rater a copy of their own."])


@app.command(cls=Command)
def agreement(sheets: SheetsArgument, as_json: JsonFlag = False) -> None:
    """Measure how well the raters agree, and list the disputed items."""
    from scriptgap.authoring.review import review_agreement

    result = review_agreement(sheets)
    line = "{:<17}{:>7}{:>8}{:>11}{:>8}{:>8}{:>8}".format
    lines = [f"Raters: {', '.join(result.raters)}", ""]
    lines.append(line("Criterion", "n", "Yes", "Agreement", "PABAK", "Kappa", "Alpha"))
    for row in result.criteria:
        shares = (_figure(share, ".1%") for share in (row.share_yes, row.percent_agreement))
        indices = (_figure(x, ".3f") for x in (row.pabak, row.cohen_kappa, row.krippendorff_alpha))
        lines.append(line(row.criterion, row.n, *shares, *indices))
    lines += ["", "Kappa is Cohen's, averaged over pairs of raters; alpha is Krippendorff's."]
    lines += ["Both are undefined (-) where all ratings are the same.", ""]
    lines.append(f"Disputed: {len(result.disputed):,}")
    for dispute in result.disputed:
        views = f"yes for {', '.join(dispute.yes)}, no for {', '.join(dispute.no)}"
        lines.append(f"  {dispute.id} ({dispute.script}), {dispute.criterion}: {views}")
        lines += [f"    {rater}: {comment}" for rater, comment in dispute.comments.items()]
    show(result, as_json, lines)


@app.command(cls=Command)
def merge(
    benchmark: BenchmarkArgument,
    sheets: SheetsArgument,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The new benchmark file.")],
    language: LanguageOption = None,
    picture_root: PictureRootOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Merge the raters' corrections into a copy of the benchmark.

    Wordings in conflict are listed and stay as they were; the exit status is then 1.
    """
    from scriptgap.authoring.review import review_merge

    done = review_merge(benchmark, sheets, out, language=language, picture_root=picture_root)
    counts = Counter(wording.status for wording in done.wordings)
    summary = ", ".join(f"{status} {count:,}" for status, count in counts.most_common())
    lines = [f"Wrote {done.path}. Wordings: {summary}. Drafts left: {done.drafts_left:,}."]
    lines += [
        f"  {wording.id} ({wording.script}), {wording.status}: {wording.message}"
        for wording in done.wordings
        if wording.message and wording.status != "incomplete"
    ]
    if done.left_behind:
        cause = "These items still have a text that was corrected elsewhere in their group"
        lines.append(f"{cause}: {', '.join(done.left_behind)}")
    if done.unequal:
        lines.append("These corrected items differ between scripts. Check all their wordings:")
        lines += [f"  {each.items[0]}: {each.message}" for each in done.unequal]
    show(done, as_json, lines)
    if done.conflicts:
        raise typer.Exit(1)


def _figure(value: float | None, style: str) -> str:
    return "-" if value is None else format(value, style)
