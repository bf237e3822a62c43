"""How many words the transliterators get right, against lists of attested spellings.

python measurements/transliteration.py --shahmukhi A.tsv --roman B.tsv --urdu C.tsv ...

Each list is a TSV with a header, a word in its first column and a spelling in its second.
"""

import argparse
import unicodedata
from pathlib import Path

import regex
from word_lists import SPLIT_BYTES, Spellings, halves, read_words

from scriptgap.languages.transliterate.directions import transliterate

DIRECTIONS = {
    "shahmukhi": ("gurmukhi", "shahmukhi"),
    "roman": ("gurmukhi", "roman"),
    "urdu": ("devanagari", "urdu"),
    "kurmanji": ("latin", "arabic"),
    "uyghur": ("ug-Arab", "ug-Latn"),
}
# Arabic and Persian code points for one letter: yeh, kaf and heh.
SAME_LETTER = str.maketrans("يىكهۃۂ", "ییکہہہ")
# Letters that writers put for one another, such as the retroflex noon and lam for plain ones.
VARIANTS = str.maketrans("ݨࣇںےھآؤئەڕڵँੰ", "نلنیہاویہرلंਂ")
# The vowel signs of Devanagari and Gurmukhi are spelling, unlike the marks of other scripts.
OPTIONAL_MARKS = regex.compile(r"(?V1)[[\p{Mn}\p{Cf}ـ]--[\p{Devanagari}\p{Gurmukhi}]]")


def unmarked(word: str) -> str:
    return OPTIONAL_MARKS.sub("", unicodedata.normalize("NFC", word))


def strict(word: str) -> str:
    return unmarked(word).lower().translate(SAME_LETTER)


def as_written(word: str) -> str:
    """For Uyghur, whose two yehs are two letters, and whose é is also written ë."""
    return unmarked(word).lower().replace("é", "ë")


def loose(word: str) -> str:
    word = regex.sub("[ङञणन]्(?=[क-घच-झट-ढत-ध])|म्(?=[प-भ])", "ं", strict(word))
    return regex.sub("(?<![डढਸ])[़਼]", "", word).translate(VARIANTS)


def row(source: str, target: str, part: str, words: Spellings) -> str:
    written = transliterate("\n".join(words), source, target).split("\n")
    cells = [f"{source} to {target}", part, str(len(words))]
    for fold in (as_written,) if source.startswith("ug-") else (strict, loose):
        pairs = zip(written, words.values(), strict=True)
        right = sum(fold(ours) in map(fold, attested) for ours, attested in pairs)
        cells.append(f"{right / len(words):.1%}")
    return f"| {' | '.join(cells)} |"


def reversed_list(words: Spellings) -> Spellings:
    """Each spelling with its words. It loses its vowel marks, which running text seldom has."""
    found: Spellings = {}
    for word, spellings in words.items():
        for spelling in spellings:
            found.setdefault(unmarked(spelling), []).append(word)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in DIRECTIONS:
        parser.add_argument(f"--{name}", type=Path)
    print("| Direction | Part | Words | Right, strict fold | Right, variants folded |")
    print("|---|---|---|---|---|")
    for name, path in vars(parser.parse_args()).items():
        if path is None:
            continue
        source, target = DIRECTIONS[name]
        words = read_words(path)
        whole = {"whole": words}
        if name == "uyghur":
            # Nothing was tuned on this list.
            print(row(source, target, "whole", words))
            print(row(target, source, "whole", reversed_list(words)))
            continue
        tuning, held_out = halves(words, byte=SPLIT_BYTES[name])
        split = {"tuning": tuning, "held out": held_out}
        # A direction that was tuned on the whole list has no half that is held out.
        for part, some in (whole if name in ("shahmukhi", "urdu") else split).items():
            print(row(source, target, part, some))
        for part, some in (whole if name == "kurmanji" else split).items():
            print(row(target, source, part, reversed_list(some)))


if __name__ == "__main__":
    main()
