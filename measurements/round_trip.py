"""How many words of an outside list come back unchanged from their language's other script.

    python measurements/round_trip.py LIST.tsv COLUMN SOURCE TARGET

It serves where no list has the same words in both scripts. SOURCE and TARGET are tags, and the
column is in SOURCE. A mistake that the way back undoes is not seen.
"""

import argparse
import csv
from pathlib import Path

import regex

from scriptgap import transliterate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list", type=Path)
    for name in ("column", "source", "target"):
        parser.add_argument(name)
    parser.add_argument("--lost", action="store_true", help="list the words that change")
    arguments = parser.parse_args()
    with arguments.list.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        text = " ".join(row[arguments.column] or "" for row in rows)
    # Words with a capital are mostly foreign names.
    words = sorted({word for word in regex.findall(r"\p{L}+", text) if word.islower()})
    there = transliterate("\n".join(words), arguments.source, arguments.target)
    back = transliterate(there, arguments.target, arguments.source).split("\n")
    lost = [f"{word} {again}" for word, again in zip(words, back, strict=True) if word != again]
    print(f"{1 - len(lost) / len(words):.1%} of {len(words):,} words come back unchanged.")
    if arguments.lost:
        print("\n".join(lost))


if __name__ == "__main__":
    main()
