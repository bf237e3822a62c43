"""An audit in the terminal."""

from collections.abc import Iterator, Sequence
from textwrap import indent

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from scriptgap.authoring.audit.records import Audit, Length, Probe
from scriptgap.benchmarks.items import Fault
from scriptgap.display.text import counted
from scriptgap.files.rows import first_few
from scriptgap.reporting.console import out, printable

_FINDINGS_SHOWN = 5
_IDS_SHOWN = 20
_LINES_SHOWN = 4
_STYLES = {"error": "bold red", "warning": "bold yellow"}


def print_audit(audit: Audit) -> None:
    by_check: dict[str, list[Fault]] = {}
    for finding in audit.findings:
        by_check.setdefault(finding.check, []).append(finding)
    parts = [part for findings in by_check.values() for part in _check(findings)]
    if audit.probes:
        parts += [_probes(audit.probes), ""]
    if audit.lengths:
        parts += [_lengths(audit.lengths), ""]
    errors = sum(finding.severity == "error" for finding in audit.findings)
    counts = (audit.items, "item"), (errors, "error"), (len(audit.findings) - errors, "warning")
    summary = f"{audit.name}: {', '.join(counted(*count) for count in counts)}."
    if audit.findings:
        summary += " --json lists every finding in full."
    console = out()
    for part in (*parts, Text(printable(summary), "bold")):
        console.print(part, soft_wrap=not isinstance(part, Table))


def _check(findings: Sequence[Fault]) -> Iterator[RenderableType]:
    first = findings[0]
    affected = len({each for finding in findings for each in finding.items})
    scope = f" ({counted(affected, 'item')})" if affected else ""
    yield Text.assemble((first.severity, _STYLES[first.severity]), f" {first.check}{scope}")
    for finding in findings[:_FINDINGS_SHOWN]:
        lines = finding.message.split("\n")
        message = "\n".join(lines[:_LINES_SHOWN] + ["  ..."] * (len(lines) > _LINES_SHOWN))
        # A reader's errors name their own file, row and item.
        if finding.items and finding.severity != "error":
            message = f"{first_few(finding.items, _IDS_SHOWN)}: {message}"
        yield _indented(message)
    if rest := findings[_FINDINGS_SHOWN:]:
        ids = list(dict.fromkeys(each for finding in rest for each in finding.items))
        yield _indented(f"and {len(rest):,} more: {first_few(ids, _IDS_SHOWN)}")
    yield ""


def _probes(probes: Sequence[Probe]) -> Table:
    title = f"Shortcut probes, on {counted(probes[0].n, 'item')}"
    table = _table(title, ["probe", "script"], ["accuracy", "chance", "p", "Holm"])
    for probe in probes:
        shares = f"{probe.accuracy:.1%}", f"{probe.chance:.1%}"
        p_values = (f"{p:.3f}" if p >= 0.001 else "<0.001" for p in (probe.p, probe.p_holm))
        table.add_row(probe.name, printable(probe.script or "any"), *shares, *p_values)
    return table


def _lengths(lengths: Sequence[Length]) -> Table:
    columns = [
        {"characters": each.characters, "words": each.words, "UTF-8 bytes": each.bytes}
        | {f"tokens, {name}": count for name, count in each.tokens.items()}
        | {f"request tokens, {name}": count for name, count in each.request_tokens.items()}
        for each in lengths
    ]
    table = _table("Mean length of an item", ["measure"], [each.script for each in lengths])
    for measure in dict.fromkeys(name for column in columns for name in column):
        cells = (f"{column[measure]:,.1f}" if measure in column else "" for column in columns)
        table.add_row(printable(measure), *cells)
    return table


def _table(title: str, names: Sequence[str], numbers: Sequence[str]) -> Table:
    table = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, show_edge=False)
    for name in names:
        table.add_column(name, overflow="fold")
    for name in numbers:
        table.add_column(printable(name), justify="right")
    return table


def _indented(text: str) -> Text:
    return Text(indent(printable(text), "  "))
