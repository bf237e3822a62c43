"""Reading a benchmark: leniently for an audit, strictly for a run."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from scriptgap.benchmarks import pumvr
from scriptgap.benchmarks.checks import checked_wordings, shared_scripts
from scriptgap.benchmarks.entries import RawItem, item_fault
from scriptgap.benchmarks.items import CONTROL, Benchmark, Fault, Item, warning
from scriptgap.benchmarks.layouts import read_entries
from scriptgap.benchmarks.picture_paths import PictureFolders
from scriptgap.benchmarks.sources import downloaded_split, find_source
from scriptgap.errors import InputError, log
from scriptgap.files.rows import CellError, quoted, quotes, refusal
from scriptgap.files.tables import read_table
from scriptgap.files.text import with_names_decoded
from scriptgap.files.workbook import pasted_pictures
from scriptgap.languages.folders import LANGUAGE_FILE
from scriptgap.languages.records import Language
from scriptgap.languages.registry import (
    UNDETERMINED,
    UNKNOWN_LANGUAGE,
    canonical_script_name,
    find_script,
    in_usual_order,
    load_language,
    resolve_language,
    ruled_out,
    same_language,
)

_DROP_ADVICE = "\nWith --drop-faulty, `run` and `import` leave faulty items out of every script."


def load_benchmark(
    source: str | Path,
    *,
    language: str | Path | None = None,
    picture_root: str | Path | None = None,
    with_pictures: bool = True,
) -> Benchmark:
    """Read a benchmark, or raise one InputError that lists its faults. No picture is opened.

    `source` is a file, a folder, `hub:ORG/NAME`, `pumvr`, `pumvr:heldout` or `pumvr:all`.
    `language` is a code or a language folder. `picture_root` names one more folder that may hold
    pictures. Without `with_pictures`, items have no picture and their paths are not looked at.
    A faulty item of the downloaded PuMVR is left out instead, with a warning and in the name.
    """
    read = read_benchmark(
        source, language=language, picture_root=picture_root, with_pictures=with_pictures
    )
    return usable_benchmark(source, *read, drop_faulty=False)[0]


def usable_benchmark(
    source: str | Path, benchmark: Benchmark, faults: Sequence[Fault], *, drop_faulty: bool
) -> tuple[Benchmark, list[Fault]]:
    """What may be asked of a benchmark that has been read, and the errors that were left out."""
    # The download is pinned, so its user could not mend a fault, and would be locked out.
    split = downloaded_split(source)
    sound, errors = without_faulty(benchmark, faults, drop=drop_faulty or split is not None)
    for fault in faults:
        log.warning(
            "%s%s", "Left out of every script: " * (fault.severity == "error"), fault.message
        )
    if errors and (split := split or pumvr.split_named(benchmark.name)):
        sound = pumvr.take_split(sound, [], split)[0]
    return sound, errors


def read_benchmark(
    source: str | Path,
    *,
    language: str | Path | None = None,
    picture_root: str | Path | None = None,
    with_pictures: bool = True,
) -> tuple[Benchmark, list[Fault]]:
    """Like `load_benchmark`, but return the faults, and keep faulty items as far as they go.

    A faulty item may lack a script, or have an answer that is no option, so that its `key`
    raises. It has at least one wording, and no other item has its id. Only a file that cannot
    be read at all raises InputError.
    """
    found = find_source(source)
    file = found.files[0]
    folders = PictureFolders(file.parent, picture_root)
    rows = (row for path in found.files for row in read_table(path, ["id"]))
    entries, faults = read_entries(rows, with_pictures=with_pictures)
    language = language or _own_language(file.parent, _declared_language(entries, faults))
    benchmark = build_benchmark(entries, faults, language, folders)
    benchmark, scripts = replace(benchmark, name=with_names_decoded(found.name)), benchmark.scripts
    if len(scripts) == 1:
        cause = f"there is one script, {quoted(scripts[0])}, and two or more are needed."
        message = f"{file}: {cause} `scriptgap convert` can add one."
        faults.append(Fault(check="one_script", items=(), message=message))
    if with_pictures:
        _note_absent_pictures(file, entries, faults)

    split = found.pumvr_split or ("paper" if pumvr.is_clone(file, benchmark) else None)
    if split is not None:
        if not pumvr.is_pumvr([item.id for item in benchmark.items], scripts):
            raise InputError(
                f"{file}: only PuMVR has the split {quoted(split)}, and this is not it."
            )
        benchmark, faults = pumvr.take_split(benchmark, faults, split)
    elif pumvr.split_named(found.name.lower()):
        # Only the paper's own items may stand beside its published figures.
        benchmark = replace(benchmark, name=file.name)
    position = {entry.id: number for number, entry in enumerate(entries)} if faults else {}
    faults.sort(key=lambda fault: position[fault.items[0]] if fault.items else -1)
    return benchmark, faults


def build_benchmark(
    entries: Sequence[RawItem],
    faults: list[Fault],
    language: str | Path | None,
    folders: PictureFolders,
) -> Benchmark:
    """The entries as a benchmark with no name yet. What is wrong with them is added to `faults`."""
    resolved = in_usual_order(_language(language, shared_scripts(entries, faults), entries, faults))
    scripts = tuple(resolved.scripts)
    items = _items(entries, scripts, resolved, folders, faults)
    return Benchmark(name="", language=resolved, scripts=scripts, items=items)


def without_faulty(
    benchmark: Benchmark, faults: Sequence[Fault], *, drop: bool
) -> tuple[Benchmark, list[Fault]]:
    """The sound items and the others' errors, if they may be dropped; or else one InputError."""
    errors = [fault for fault in faults if fault.severity == "error"]
    faulty = {item_id for fault in errors for item_id in fault.items}
    # A sign favours the script that it is drawn in, so its variants stay or go together.
    signs = {item.sign for item in benchmark.items if item.id in faulty}
    sound = tuple(item for item in benchmark.items if item.sign not in signs)
    droppable = bool(sound) and all(fault.items for fault in errors)
    if errors and not (drop and droppable):
        refused = refusal("The benchmark", [fault.message for fault in errors])
        raise InputError(f"{refused}{_DROP_ADVICE * droppable}")
    return replace(benchmark, items=sound), errors


def language_source(
    source: str | Path, benchmark: Benchmark, language: str | Path | None
) -> str | Path | None:
    """The code or folder from which a benchmark that has been read took its language, if any."""
    if language or benchmark.language.code == UNDETERMINED:
        return language
    return _own_language(find_source(source).files[0].parent, benchmark.language.code)


def _items(
    entries: Sequence[RawItem],
    scripts: Sequence[str],
    language: Language,
    folders: PictureFolders,
    faults: list[Fault],
) -> tuple[Item, ...]:
    @cache
    def script_named(name: str) -> str:
        return find_script(scripts, name, language) or canonical_script_name(name)

    # "Food" and "food " are one category.
    categories: dict[str, str] = {}
    items = []
    strays: dict[str, list[str]] = {}
    for entry in entries:
        wordings = checked_wordings(entry, scripts, faults)
        control = wordings.pop(CONTROL, None)
        picture = _picture(entry, folders, faults)
        if not wordings:
            continue
        fields = entry.fields
        category, image_script = fields.get("category"), fields.get("image_script")
        marked = dict.fromkeys(map(script_named, entry.homograph))
        for name in (name for name in marked if name not in scripts):
            strays.setdefault(entry.id, []).append(name)
        items.append(
            Item(
                id=entry.id,
                scripts=wordings,
                image_path=picture,
                category=category and categories.setdefault(category.casefold(), category),
                group=fields.get("group"),
                image_script=image_script and script_named(image_script),
                image_text=fields.get("image_text"),
                concept=fields.get("concept"),
                variant_of=fields.get("variant_of"),
                control=control,
                homograph=tuple(filter(marked.__contains__, scripts)) if marked else (),
            )
        )
    if strays:
        names = dict.fromkeys(name for each in strays.values() for name in each)
        message = (
            f"A homograph mark must name one of the scripts {quotes(scripts)}. These do not, and "
            f"are ignored: {quotes(names, 3)} (items {quotes(strays, 3)})."
        )
        faults.append(warning("stray_homograph", strays, message))
    return tuple(items)


def _picture(entry: RawItem, folders: PictureFolders, faults: list[Fault]) -> Path | None:
    if "image_path" not in entry.fields:
        return None
    try:
        return folders.locate(entry.fields["image_path"])
    except CellError as error:
        faults.append(item_fault("picture_path", entry.place, entry.id, str(error)))
        return None


def _note_absent_pictures(file: Path, entries: Sequence[RawItem], faults: list[Fault]) -> None:
    absent = tuple(entry.id for entry in entries if "image_path" not in entry.fields)
    if 0 < len(absent) < len(entries):
        message = f"{file}: unlike the other items, {quotes(absent)} name no picture."
        faults.append(warning("no_picture", absent, message))
    # The model would be asked without them. A single picture among many items is taken for a logo.
    elif absent and pasted_pictures(file) >= min(2, len(absent)):
        message = (
            f"{file}: pictures that are pasted into a workbook are not read. Save them as files "
            "in its folder and type each one's path under image_path, or delete them."
        )
        faults.append(Fault(check="pasted_pictures", items=absent, message=message))


def _language(
    declared: str | Path | None,
    scripts: Sequence[str],
    entries: Sequence[RawItem],
    faults: list[Fault],
) -> Language:
    """The declared language, or the one that the scripts suggest unless the letters deny it."""
    language = resolve_language(declared, scripts)
    if declared:
        return language
    texts = {
        name: [" ".join((w.question, *w.options)) for e in entries if (w := e.wordings.get(name))]
        for name in scripts
    }
    if cause := ruled_out(language, texts):
        faults.append(warning("unknown_language", (), cause))
        return resolve_language(UNKNOWN_LANGUAGE, scripts)
    return language


def _own_language(folder: Path, declared: str | None) -> str | Path | None:
    """A benchmark brings its language along as a file of a fixed name in its folder."""
    file = folder / LANGUAGE_FILE
    if not file.is_file() or file.is_symlink():
        return declared
    applies = declared is None or same_language(declared, load_language(folder).code)
    return folder if applies else declared


def _declared_language(entries: Sequence[RawItem], faults: list[Fault]) -> str | None:
    declared = None
    for entry in entries:
        language = entry.fields.get("language")
        if language is None or (declared and language.casefold() == declared.casefold()):
            continue
        # A stranger's file must not choose a folder to be read.
        if not re.fullmatch(r"[^/\\.~:\x00-\x1f]{1,60}", language):
            cause = f"the language {quoted(language)} is not a code. Give a folder with --language."
        elif declared is not None:
            cause = f"the language is {quoted(language)} here, but {quoted(declared)} before."
        else:
            declared = language
            continue
        faults.append(item_fault("language", entry.place, entry.id, cause))
    return declared
