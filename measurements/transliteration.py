"""How many words the transliterators get right, against lists of attested spellings.

python measurements/transliteration.py --shahmukhi A.tsv --roman B.tsv --urdu C.tsv ...

Each list is a TSV with a header, a word in its first column and a spelling in its second.
"""

import argparse
import shutil
import tempfile
import unicodedata
from pathlib import Path

import regex
from word_lists import SPLIT_BYTES, Spellings, halves, read_words, sample
from wordfreq import get_frequency_dict

from scriptgap.languages.registry import language_folder
from scriptgap.languages.transliterate.directions import transliterate

DIRECTIONS = {
    "shahmukhi": ("gurmukhi", "shahmukhi"),
    "roman": ("gurmukhi", "roman"),
    "urdu": ("devanagari", "urdu"),
    "kurmanji": ("latin", "arabic"),
    "bengali": ("bengali", "roman"),
    "uyghur": ("ug-Arab", "ug-Latn"),
}
# Arabic and Persian code points for one letter: yeh, kaf and heh.
SAME_LETTER = str.maketrans("يىكهۃۂ", "ییکہہہ")
# Letters that writers put for one another, such as the retroflex noon and lam for plain ones.
VARIANTS = str.maketrans("ݨࣇںےھآؤئەڕڵँੰ", "نلنیہاویہرلंਂ")
# The vowel signs of Indic scripts are spelling, unlike the marks of other scripts.
OPTIONAL_MARKS = regex.compile(r"(?V1)[[\p{Mn}\p{Cf}ـ]--[\p{Devanagari}\p{Gurmukhi}\p{Bengali}]]")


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


def row(source: str, target: str, part: str, words: Spellings, folder: Path | None = None) -> str:
    written = transliterate("\n".join(words), source, target, language=folder).split("\n")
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


def malay_without_exceptions(folder: Path) -> Path:
    """A copy of the Malay folder whose table into Jawi lists no word, stem or root."""
    shutil.copytree(language_folder("ms"), folder)
    table = folder / "transliterate" / "rumi-jawi.toml"
    rules, rest = table.read_text(encoding="utf-8").split("# Exceptions:")
    roots, letters = rest.split("[words]")[0].split("[letters]")
    names = regex.findall(r"(?m)^(\w+) = ", roots)
    emptied = "".join(f"{name} = '(?!)'\n" for name in names)
    table.write_text(f"{rules}{emptied}[letters]{letters}", encoding="utf-8")
    return folder


def malay_rows(read: Spellings, dictionary: Spellings) -> list[str]:
    """The first list was read whole, so the words that are held out come from a second."""
    known = {word.lower() for word in read}
    unread = {word: each for word, each in dictionary.items() if word.lower() not in known}
    tuning, held_out = halves(sample(unread, one_in=16), byte=SPLIT_BYTES["malay"])
    listed = get_frequency_dict("ms")
    common = {word: each for word, each in held_out.items() if word in listed}
    parts = {"whole": read, "tuning": tuning, "held out": held_out, "held out, in wordfreq": common}
    rows = [row("rumi", "jawi", part, some) for part, some in parts.items()]
    with tempfile.TemporaryDirectory() as scratch:
        bare = malay_without_exceptions(Path(scratch) / "bare")
        rows.append(row("rumi", "jawi", "held out, no exceptions", held_out, bare))
    return rows + [row("jawi", "rumi", part, reversed_list(some)) for part, some in parts.items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in DIRECTIONS:
        parser.add_argument(f"--{name}", type=Path)
    parser.add_argument("--malay", type=Path, nargs=2, metavar=("WIKTIONARY", "DICTIONARY"))
    print("| Direction | Part | Words | Right, strict fold | Right, variants folded |")
    print("|---|---|---|---|---|")
    for name, path in vars(parser.parse_args()).items():
        if path is None:
            continue
        if name == "malay":
            print(*malay_rows(*map(read_words, path)), sep="\n")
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
