"""The experiments and the remedies, each by the name of its file.

`--help` lists them, so nothing that is slow to load is imported here.
"""

from collections.abc import Collection, Iterable

from scriptgap.errors import InputError

EXPERIMENT_NAMES = ("gap", "blind", "fewshot", "ocr", "cot", "order", "remedy")
# The cheapest first, which wins where two do equally well.
REMEDY_NAMES = ("pivot", "both", "vote", "rewrite")
ALL = "all"


def parse_names(wanted: str | Iterable[str], kind: str, known: Collection[str]) -> list[str]:
    """Names from a list, or from a text with commas. `all` may be among them."""
    text = wanted if isinstance(wanted, str) else ",".join(wanted)
    names = set(text.replace(",", " ").lower().split())
    if unknown := names - {*known, ALL} or (not names and {text}):
        raise InputError(
            f"There is no {kind} '{min(unknown)}'. Choose from {', '.join(known)} or all."
        )
    return [name for name in (*known, ALL) if name in names]
