"""The remedies that `names.py` lists, loaded, and the names of their conditions."""

from importlib import import_module

from scriptgap.experiments.names import REMEDY_NAMES
from scriptgap.experiments.remedies.remedy import Remedy

REMEDIES: dict[str, Remedy] = {
    name: import_module(f"{__package__}.{name}").REMEDY for name in REMEDY_NAMES
}
# Where one request is not yet a remedy's answer, its condition also names the script that it is
# turned into, as in "vote:roman".
_SEPARATOR = ":"


def part_name(remedy: str, script: str) -> str:
    return f"{remedy}{_SEPARATOR}{script}"


def remedy_of(condition: str | None) -> str:
    return (condition or "").partition(_SEPARATOR)[0]
