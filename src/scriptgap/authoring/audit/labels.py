"""Options that carry their own labels, such as "(A) dog"."""

import unicodedata
from collections.abc import Iterator, Sequence

import regex

from scriptgap.benchmarks.items import Fault, Item, warning
from scriptgap.files.rows import quotes

_LABEL = r"(?<label>\p{L}\p{M}?|الف|\d{1,2}|[ivx]{2,4})"
_LABELLED = regex.compile(
    rf"""(?:
      [(\[【〔]?\s*{_LABEL}\s*(?<bracket>[)\]】〕])[.:]?
    | {_LABEL}(?:[.:۔](?!(?<=\d.)\d)|、|\s[-–]\s(?!\d))
    )\s*(?<rest>\S.*)""",
    regex.VERBOSE | regex.DOTALL | regex.IGNORECASE,
)
_CIRCLED = regex.compile(r"^[①-⑳Ⓐ-ⓩ]")
# How lists are lettered where that is not the order of Unicode.
_SEQUENCES = (
    "i ii iii iv v vi",
    "a b v g d đ",
    "ੳ ਅ ੲ ਸ ਹ ਕ",
    "अ ब स द",
    "الف ب ج د ہ و",
    "ا ب ج د ہ و",
    "أ ب ج د ه و",
    "甲 乙 丙 丁 戊 己",
    "一 二 三 四 五 六",
)


def labels_in_options(item: Item) -> Iterator[Fault]:
    found = {name: text for name, text in item.scripts.items() if _are_labelled(text.options)}
    if found:
        where = "every script" if len(found) == len(item.scripts) else " and ".join(found)
        message = (
            f"Options carry their own labels, in {where}: "
            f"{quotes(next(iter(found.values())).options)}. Take the labels out: they no longer "
            "match the options' places once a run reorders them."
        )
        yield warning("label_in_option", [item.id], message)


def _are_labelled(options: Sequence[str]) -> bool:
    plain = (unicodedata.normalize("NFKC", _CIRCLED.sub(r"(\g<0>)", each)) for each in options)
    found = {n: match for n, each in enumerate(plain) if (match := _LABELLED.fullmatch(each))}
    bracketed = {n: match["label"].lower() for n, match in found.items() if match["bracket"]}
    if len(set(bracketed.values())) > 1 or any(_place(each) == n for n, each in bracketed.items()):
        return True
    # Initials and dates start alike, but seldom count up through options that differ otherwise.
    if len(found) < len(options) or len({match["rest"] for match in found.values()}) < 2:
        return False
    labels = {match["label"].lower() for match in found.values()}
    return set(map(_place, labels)) == set(range(len(options))) or any(
        labels == set(sequence.split()[: len(options)]) for sequence in _SEQUENCES
    )


def _place(label: str) -> int | None:
    """The index for which a number, or a letter of an alphabet in Unicode's order, stands."""
    if label.isdecimal():
        return int(label) - 1
    places = (ord(label[0]) - ord(first) for first in "aаαकਕ")
    return next((place for place in places if len(label) == 1 and 0 <= place < 26), None)
