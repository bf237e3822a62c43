"""Items as a file gives them, before they are checked."""

from dataclasses import dataclass, field

from scriptgap.benchmarks.items import Fault, Wording
from scriptgap.files.rows import quoted


@dataclass(frozen=True, slots=True, kw_only=True)
class Written(Wording):
    """A wording as it was read, whose answer may still be a letter or a position."""

    place: str = ""
    question: str = ""
    # The first option column's number, if the options stand in columns.
    numbered_from: int | None


@dataclass(slots=True)
class RawItem:
    id: str
    place: str
    # The picture's path, the language and the optional keys, where they are not blank.
    fields: dict[str, str] = field(default_factory=dict)
    # The scripts that its rows list under "homograph", as they spell them.
    homograph: list[str] = field(default_factory=list)
    # None stands for a wording that was there but could not be read.
    wordings: dict[str, Written | None] = field(default_factory=dict)


def item_fault(
    check: str, place: str, item_id: str, cause: str, script: str | None = None
) -> Fault:
    subject = f"item {quoted(item_id)}" + (f" in {quoted(script)}" if script else "")
    return Fault(check=check, items=(item_id,), message=f"{place}, {subject}: {cause}")
