"""Check a benchmark for faults, unequal wordings and shortcuts, without a model."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from scriptgap.authoring.audit.characters import detached_marks, invisible_characters, wrong_script
from scriptgap.authoring.audit.duplicates import duplicates
from scriptgap.authoring.audit.equivalence import equivalence
from scriptgap.authoring.audit.labels import labels_in_options
from scriptgap.authoring.audit.lengths import lengths, token_counter
from scriptgap.authoring.audit.options import option_findings
from scriptgap.authoring.audit.probes import run_probes
from scriptgap.authoring.audit.records import Audit
from scriptgap.authoring.audit.suspects import read_runs, suspects
from scriptgap.authoring.audit.tables import read_tables, split_letters
from scriptgap.benchmarks.caveats import romanised_warnings
from scriptgap.benchmarks.items import Benchmark, Fault, Item, warning
from scriptgap.benchmarks.loading import language_source, read_benchmark
from scriptgap.benchmarks.pictures import load_pictures
from scriptgap.files.paths import cache_folder

__all__ = ["Audit", "audit"]


def audit(
    benchmark: Path | str,
    *,
    runs: Sequence[Path | str] | Path | str = (),
    tokenizer: Path | str | None = None,
    download_pictures: bool = False,
    language: Path | str | None = None,
    picture_root: Path | str | None = None,
) -> Audit:
    """Audit a benchmark. Its faults are findings; only an unreadable file raises InputError.

    Args:
        benchmark: A file, a folder, or a name such as "pumvr".
        runs: Run folders of several models, to find the items that they fail in one script only.
        tokenizer: A `tokenizer.json`, its folder, or a model's name on the Hub, to count tokens.
        download_pictures: Fetch a named benchmark's pictures, so as to check them too.
        language: A code or a language folder, where the scripts' names do not tell it.
        picture_root: A folder outside the benchmark's that may hold its pictures.
    """
    read, faults = read_benchmark(benchmark, language=language, picture_root=picture_root)
    evaluations = read_runs([runs] if isinstance(runs, Path | str) else runs)
    counters = {} if tokenizer is None else {str(tokenizer): token_counter(str(tokenizer))}
    digests, picture_faults = _check_pictures(read.items, download_pictures)
    tables = read_tables(read, language_source(benchmark, read, language))
    probes, shortcuts = run_probes(read)
    findings = [
        *faults,
        *picture_faults,
        *_drafts(read),
        *shortcuts,
        *_merged(equivalence(read, tables)),
        *_merged(split_letters(read, tables)),
        *_merged(suspects(read, evaluations)),
        *duplicates(read, digests),
        *_merged(_wording_findings(read)),
    ]
    findings.sort(key=lambda finding: finding.severity != "error")
    sizes = lengths(read, counters, evaluations)
    return Audit(read.name, len(read.items), tuple(findings), tuple(probes), tuple(sizes))


def _check_pictures(items: Sequence[Item], download: bool) -> tuple[dict[str, str], list[Fault]]:
    """The digest of each picture that is whole, by item id, and the findings on the others."""
    cache = cache_folder()
    remote = dict.fromkeys(
        item.id
        for item in (() if download else items)
        if item.image_path and item.image_path.is_relative_to(cache)
        if not item.image_path.is_file()
    )
    pictures, faults = load_pictures(
        [each for each in items if each.id not in remote], progress=True
    )
    if remote:
        message = (
            f"{len(remote):,} pictures have not been downloaded, and so were not checked. "
            "Add --download-pictures to fetch them."
        )
        faults.append(warning("pictures_unchecked", remote, message))
    return {item_id: picture.digest for item_id, picture in pictures.items()}, faults


def _drafts(benchmark: Benchmark) -> Iterator[Fault]:
    for message in romanised_warnings(benchmark.items):
        marked = (i.id for i in benchmark.items if any(w.romaniser for w in i.scripts.values()))
        yield warning("romanised", list(marked), message)
    for script in benchmark.scripts:
        worded = (item for item in benchmark.items if script in item.scripts)
        if ids := [item.id for item in worded if item.scripts[script].draft]:
            message = (
                f"In {script}, {len(ids):,} of {len(benchmark.items):,} wordings are drafts, whose "
                "mistakes would pass for a gap. Have speakers check them with `scriptgap review`."
            )
            yield warning("draft", ids, message)


def _wording_findings(benchmark: Benchmark) -> Iterator[Fault]:
    for item in benchmark.items:
        yield from wrong_script(item, benchmark.language)
        yield from invisible_characters(item)
        yield from detached_marks(item)
        yield from labels_in_options(item)
        yield from option_findings(item)


def _merged(findings: Iterable[Fault]) -> list[Fault]:
    """One finding for all the items of which the same is said, as it is of a group's."""
    ids: dict[tuple[str, str], list[str]] = {}
    for finding in findings:
        ids.setdefault((finding.check, finding.message), []).extend(finding.items)
    return [warning(check, items, message) for (check, message), items in ids.items()]
