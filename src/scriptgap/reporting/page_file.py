"""Where a run's page goes, and which file it may replace."""

from pathlib import Path

from scriptgap.files.paths import require_replaceable

PAGE = "report.html"
# Every release's page has this in its head, which is how one is known again.
POLICY = "default-src 'none'; img-src data:; font-src data:; base-uri 'none'; form-action 'none';"


def require_own_page(path: Path) -> None:
    def is_page(path: Path) -> bool:
        with path.open("rb") as file:
            return POLICY.encode() in file.read(1000)

    require_replaceable(path, "a scriptgap report", is_page)


def page_of(run: Path) -> Path:
    """A renamed run file may lie beside others, so its report gets a folder of its own."""
    return (run.with_name(f"{run.stem}_report") if run.is_file() else run) / PAGE
