"""The result files of the study's own scripts: finding them, their rows, and whose they are."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from scriptgap.errors import InputError
from scriptgap.files.delimited import delimited_rows
from scriptgap.files.paths import paths_under
from scriptgap.files.rows import Row
from scriptgap.files.text import read_text

_REQUIRED = ("id", "model_prediction", "model_raw_response", "is_correct")
_VERDICT = ("ground_truth", "model_prediction", "model_raw_response", "is_correct")
_GAP = ("id", "category", "script", "question", *_VERDICT)
_FEWSHOT = ("id", "category", "source_mode", "target_script", *_VERDICT, "k_shots")
# The columns of experiments 1, 2 and 3.
_LAYOUTS = (
    (*_GAP, "all_options"),
    (*_GAP, "condition", "all_options"),
    (*_FEWSHOT, "condition", "all_options"),
)
# The columns that a short error row leaves out.
_LEFT_OUT = ("question", "ground_truth", "all_options")
_SEARCHED_DEPTH = 3

# One model's blind files are named "exp3".
_BLIND_NAME = re.compile(r"res_exp[23]_(?P<tag>.+?)_blind(?:_(?P<model>.+))?_[^_]+")
_FEWSHOT_NAME = re.compile(r"res_exp3_(?P<both>.+)_[^_]+_to_[^_]+")


@dataclass(frozen=True, slots=True)
class _Owner:
    """A tag such as "qwen" stands for a family; only experiments 2 and 3 name the model too."""

    tag: str
    model: str | None


def result_files(path: Path) -> list[Path]:
    """The result files in and below a folder, or one file with its partners in other scripts."""
    if path.is_dir():
        visible = paths_under(path, _SEARCHED_DEPTH, hidden=(".",))
        return [file for file in visible if _is_result_file(file, lenient=True)]
    if not _is_result_file(path, lenient=False):
        return []
    start = path.stem.rpartition("_")[0]
    if not start.startswith("res_"):
        return [path]
    partners = (file for file in path.parent.iterdir() if file.stem.rpartition("_")[0] == start)
    return sorted(file for file in partners if _is_result_file(file, lenient=True))


def _is_result_file(path: Path, *, lenient: bool) -> bool:
    """`lenient` goes by the name too, so that a damaged file is reported and not left out."""
    if path.suffix.lower() != ".csv" or not path.is_file():
        return False
    if lenient and path.name.startswith("res_"):
        return True
    try:
        with path.open("rb") as file:
            top = file.read(4096).lower()
    except OSError:
        return False
    return all(re.search(name, top) for name in (rb"model.?prediction", rb"model.?raw.?response"))


def result_rows(path: Path) -> Iterator[Row]:
    """Rows with their cells under the right names.

    The scripts append rows without regard to the header. An error row may be three cells short,
    and if it comes first, so is the header.
    """
    for row in delimited_rows(path, _REQUIRED, spare_columns=len(_LEFT_OUT)):
        cells = list(row.cells.values())
        names = _names_of(cells, tuple(row.headings)[: -len(_LEFT_OUT)])
        yield Row(row.file, row.number, dict(zip(names, cells, strict=False)), row.headings)


def _names_of(cells: Sequence[str], header: tuple[str, ...]) -> tuple[str, ...]:
    short = _shortened(header)
    full = next((layout for layout in _LAYOUTS if _shortened(layout) == short), None)
    if full is None:
        return header
    at = short.index("model_prediction")
    if at < len(cells) and is_failure(cells[at]):
        return short
    return full if header == short and len(cells) > len(short) else header


def _shortened(layout: Sequence[str]) -> tuple[str, ...]:
    return tuple(name for name in layout if name not in _LEFT_OUT)


def is_failure(text: str) -> bool:
    return text.lstrip().startswith(("[[ERROR", "[[BLOCKED"))


def model_names(files: Sequence[Path]) -> dict[Path, str]:
    """One name for all of a model's files, and another for each other model's."""
    owners = _owners(files)
    names = {}
    for file, owner in owners.items():
        model = owner.model or _nearest_model(file, owners)
        if model is not None:
            tags = {other.tag for other in owners.values() if other.model == model}
            names[file] = f"{owner.tag}_{model}" if len(tags) > 1 else model
        else:
            folders = {other.parent for other in owners if owners[other] == owner}
            names[file] = (
                f"{owner.tag} ({_apart(file.parent, folders)})" if len(folders) > 1 else owner.tag
            )
    return names


def _owners(files: Sequence[Path]) -> dict[Path, _Owner]:
    owners = {}
    fewshot = {file: match for file in files if (match := _FEWSHOT_NAME.fullmatch(file.stem))}
    for file in files:
        if file in fewshot:
            continue
        if match := _BLIND_NAME.fullmatch(file.stem):
            owners[file] = _Owner(match["tag"], match["model"])
        else:
            owners[file] = _Owner(_tag(file), _summary_model(file, files))
    tags = sorted({owner.tag for owner in owners.values()}, key=len, reverse=True)
    for file, match in fewshot.items():
        both = match["both"]
        tag = next((t for t in tags if f"{both}_".startswith(f"{t}_")), both.partition("_")[0])
        owners[file] = _Owner(tag, both[len(tag) + 1 :] or None)
    return owners


def _tag(file: Path) -> str:
    name = file.stem.removeprefix("res_")
    return name.rpartition("_")[0] or name


def _summary_model(file: Path, files: Sequence[Path]) -> str | None:
    """Experiment 1 names its model only in the summary that it leaves beside its files."""
    beside = {
        _tag(f) for f in files if f.parent == file.parent and not f.stem.startswith("res_exp")
    }
    if len(beside) == 1:
        with suppress(InputError, ValueError, LookupError, TypeError, RecursionError):
            return re.sub(
                "[:/@]", "_", json.loads(read_text(file.parent / "summary.json"))["model"]
            )
    return None


def _nearest_model(file: Path, owners: dict[Path, _Owner]) -> str | None:
    """The model of a file that has only a tag: the one that its folders leave no doubt about."""
    tag = owners[file].tag
    family = {other: owner.model for other, owner in owners.items() if owner.tag == tag}
    # A model whose own files of this kind are elsewhere is not the one.
    taken = {model for other, model in family.items() if other.name == file.name}
    named = {model for model in family.values() if model and file.parent.name.endswith(model)}
    if named - taken:
        return max(filter(None, named - taken), key=len)
    for folder in file.parents:
        below = {other: model for other, model in family.items() if other.is_relative_to(folder)}
        if models := set(below.values()) - taken:
            rivals = [other for other in below if other.name == file.name and not below[other]]
            return models.pop() if len(models) == len(rivals) == 1 else None
    return None


def _apart(folder: Path, folders: set[Path]) -> str:
    """The end of a folder's path, as long as it takes to tell it from the others."""
    length = 1
    while sum(other.parts[-length:] == folder.parts[-length:] for other in folders) > 1:
        length += 1
    return "/".join(folder.parts[-length:])
