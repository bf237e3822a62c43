"""Tell from a text which script, of which language, it is to be converted from."""

from dataclasses import dataclass
from pathlib import Path

from scriptgap.errors import InputError
from scriptgap.languages.belonging import foreign_letters
from scriptgap.languages.folders import bundled_languages, presumed_languages, split_tag
from scriptgap.languages.neutral import words
from scriptgap.languages.records import Language
from scriptgap.languages.registry import (
    described,
    language_advice,
    likely_languages,
    load_language,
    resolve_language,
    ruled_out,
    script_called,
    with_bridge,
)
from scriptgap.languages.text import dominant_script, spellings

# So many characters are enough to tell.
_SAMPLE = 20_000


@dataclass(frozen=True, slots=True)
class Detected:
    code: str
    script: str


def detect_script(text: str, target: str, language: str | Path | None) -> Detected | None:
    """The text's script, or None if it has no letters or is in the target script already."""
    known = bundled_languages() if language is None else [load_language(language)]
    candidates = [each for each in known if script_called(with_bridge(each), target)]
    if not candidates:
        raise InputError(f"'{target}' is not a script of {' or '.join(map(described, known))}.")
    if not any(map(str.isalpha, text)):
        return None
    sample = text[next(n for n, each in enumerate(text) if each.isalpha()) :][:_SAMPLE]
    ranked, causes = [], []
    # The presumed languages come first, and so do their reasons.
    for each in sorted(candidates, key=lambda each: each not in presumed_languages()):
        if (script := _script_of(sample, with_bridge(each), target)) is None:
            continue
        if script_called(with_bridge(each), target) == with_bridge(each).scripts[script]:
            return None
        if language is None and (cause := _doubt(sample.split("\n"), each, script, target)):
            causes.append(cause)
        else:
            ranked.append((_likelihood(sample, each, target), each, script))
    if not ranked:
        scripts = " or ".join(map(described, candidates))
        raise InputError(causes[0] if causes else f"The text is in no script of {scripts}.")
    top = max(likelihood for likelihood, _, _ in ranked)
    best = [(each, script) for likelihood, each, script in ranked if likelihood == top]
    if len(best) > 1:
        ways = " or ".join(f"{script} (--language {each.code})" for each, script in best)
        raise InputError(f"The text may be in {ways}. Say which.")
    return Detected(code=best[0][0].code, script=best[0][1])


def _doubt(lines: list[str], language: Language, name: str, target: str) -> str | None:
    """Why text in one of a language's scripts is not taken to be in that language."""
    script = with_bridge(language).scripts[name]
    likely = likely_languages([(script, lines)])
    if language in presumed_languages():
        # With no alphabet to rule it out, a language yields to one whose letters the text shows.
        is_told = bool(script.alphabet) or not likely
    else:
        # The letters show a writing system, such as Arab, and not the language's name for it.
        system = (split_tag(script.tag) or (None, name))[1]
        is_told = resolve_language(None, [system, target]).code == language.code
    if is_told:
        return ruled_out(language, {name: lines})
    return f"The scripts do not tell which language the text is in. {language_advice(likely)}"


def _script_of(text: str, language: Language, target: str) -> str | None:
    name = dominant_script(text, language)
    if name in language.scripts or name == "other":
        return None if name == "other" else name
    # The text looks English, or fits two scripts alike. If one is the target, the other is meant.
    letters = "".join(filter(str.isalpha, text))
    strays = {
        name: (len(foreign_letters(letters, script)), script == script_called(language, target))
        for name, script in language.scripts.items()
    }
    nearest = min(strays, key=strays.__getitem__)
    return nearest if strays[nearest][0] < len(letters) else None


def _likelihood(text: str, language: Language, target: str) -> tuple[int, bool, bool]:
    """How many of the language's small words the text has, and then how well the target fits."""
    cues = spellings(entry for _, entries in language.cues for entry in entries)
    own = set(words(" ".join(cues))) & set(words(text))
    return len(own), script_called(language, target) is not None, target.lower() in language.scripts
