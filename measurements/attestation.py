"""How much of the bundled wording stands in outside word lists.

    python measurements/attestation.py LIST.tsv... [--missing]

A list has a column for each script, headed by an ISO 15924 code (`Guru`) if the file's name
holds the language's (`punjabi_...`), or else by a locale (`pa`, `pa-Arab`, `ur`). A list with
a column `count` says how often people spelt its first column's word as in its second.
"""

import argparse
import csv
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path

import regex

from scriptgap.languages.folders import bundled_languages
from scriptgap.languages.lexicon import load_words
from scriptgap.languages.records import Language
from scriptgap.languages.registry import language_folder
from scriptgap.languages.templates import load_templates
from scriptgap.languages.wording_tables import Text

# The tag that a heading stands for when it is none itself.
LOCALES = {
    "pa": "pa-Guru",
    "hi": "hi-Deva",
    "ur": "ur-Arab",
    "sr": "sr-Cyrl",
    "ku": "ku-Latn",
    "uz": "uz-Latn",
    "kk": "kk-Cyrl",
    "zh": "zh-Hans",
    "rumi": "ms-Latn",
    "jawi": "ms-Arab",
}
# Marks that writers leave out: Arabic vowel signs and the nukta. A chandrabindu is a bindu.
OPTIONAL_MARKS = r"[\u064b-\u0652\u0658\u0670\u093c\u0a3c]"


def tokens(text: str) -> list[str]:
    plain = regex.sub(OPTIONAL_MARKS, "", unicodedata.normalize("NFD", text.casefold()))
    plain = regex.sub(r"\{.*?\}", " ", plain.replace("\u0901", "\u0902"))
    # Lists type the signs of Uzbek's oʻ, gʻ and tutuq belgisi in several ways.
    plain = regex.sub(r"(?<=\p{Latin})[‘’ʼ]", "ʻ", plain)
    return regex.findall(r"[\p{L}\p{M}]+", unicodedata.normalize("NFC", plain))


def script_of(heading: str, path: Path, language: Language) -> str | None:
    names = set(regex.findall(r"\w+", " ".join([language.name, *language.aliases]).casefold()))
    is_named = names & set(path.stem.casefold().split("_"))
    for name, script in language.scripts.items():
        if script.tag == LOCALES.get(heading, heading):
            return name
        if is_named and script.tag.endswith(f"-{heading}"):
            return name
    return None


def listed_words(paths: list[Path], language: Language) -> dict[str, set[str]]:
    listed = defaultdict(set)
    for path in paths:
        with path.open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
        for heading in rows[0]:
            if script := script_of(heading, path, language):
                listed[script].update(word for row in rows for word in tokens(row[heading] or ""))
    return listed


def unattested(texts: list[str], listed: set[str], spaced: bool) -> list[str]:
    # Where no spaces part the words, a word counts if it stands inside a listed name.
    haystack = listed if spaced else " ".join(listed)
    return [text for text in texts if not all(word in haystack for word in tokens(text))]


def rarer_spellings(path: Path, language: Language, texts: list[Text]) -> dict[str, bool]:
    """For each spelling whose word the list counts, whether people write another one more."""
    with path.open(encoding="utf-8", newline="") as file:
        headings, *rows = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
    if headings[2:] != ["count"]:
        return {}
    native, typed = (script_of(heading, path, language) for heading in headings[:2])
    if not (native and typed):
        return {}
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for word, spelling, count in rows:
        counts[" ".join(tokens(word))][spelling] += int(count)
    return {
        spelling: counts[word][spelling] < max(counts[word].values())
        for text in texts
        if len(tokens(text[native])) == len(tokens(text[typed]))
        for word, spelling in zip(tokens(text[native]), tokens(text[typed]), strict=True)
        if word in counts
    }


def print_commonest(paths: list[Path], missing: bool) -> None:
    print("\n| Language | Counted spellings that are the commonest |\n|---|---|")
    for language in bundled_languages():
        folder = language_folder(language.code)
        words = load_words(folder, language).values()
        texts = [text for word in words for text in word.forms.values() if len(text) > 1]
        texts += [template.text for template in load_templates(folder, language)]
        for path in paths:
            if is_rarer := rarer_spellings(path, language, texts):
                rarer = [spelling for spelling in is_rarer if is_rarer[spelling]]
                print(f"| `{language.code}` | {share(list(is_rarer), rarer)} |")
                if missing:
                    print(", ".join(rarer))


def share(texts: list[str], missing: list[str]) -> str:
    found = len(texts) - len(missing)
    return f"{found} of {len(texts)} ({found / len(texts):.0%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lists", nargs="+", type=Path)
    parser.add_argument("--missing", action="store_true", help="list what no list holds")
    arguments = parser.parse_args()
    print(
        "| Language | Script | Words in the lists | Concepts attested | Question words attested |"
    )
    print("|---|---|---|---|---|")
    for language in bundled_languages():
        folder = language_folder(language.code)
        words = [word for word in load_words(folder, language).values() if word.is_worded]
        templates = load_templates(folder, language)
        lists = listed_words(arguments.lists, language)
        for name, script in language.scripts.items():
            concepts = [word.text[name] for word in words]
            missing = unattested(concepts, lists[name], script.spaced)
            asking = sorted({word for each in templates for word in tokens(each.text[name])})
            in_questions = share(asking, unattested(asking, lists[name], True))
            print(
                f"| `{language.code}` | {name} | {len(lists[name]):,} | {share(concepts, missing)} "
                f"| {in_questions if script.spaced else 'no word breaks'} |"
            )
            if arguments.missing:
                print(", ".join(missing))
    print_commonest(arguments.lists, arguments.missing)


if __name__ == "__main__":
    main()
