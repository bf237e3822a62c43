"""Find a language by its code, its folder or the names of its scripts."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

import regex

from scriptgap.errors import InputError
from scriptgap.files.paths import user_path
from scriptgap.files.rows import quotes
from scriptgap.languages.belonging import telling_letters, words_of_another_language
from scriptgap.languages.folders import (
    DATA,
    GENERAL,
    LANGUAGE_FILE,
    bundled_language,
    bundled_names,
    later_languages,
    presumed_languages,
    read_language,
    script_defaults,
    split_tag,
)
from scriptgap.languages.records import Language, Script

ENGLISH: Script = GENERAL.english
# BCP 47's code for a language that has not been determined.
UNDETERMINED = "und"
UNKNOWN_LANGUAGE = "Unknown language"


def bundled_code(code_or_path: str | Path, beside: Path = Path()) -> str | None:
    """The code of the bundled language that is meant, or None if a user's folder may be.

    A folder so named wins, so that bundling a language takes no user's folder out of use.
    """
    code = code_if_bundled(code_or_path) if isinstance(code_or_path, str) else None
    is_shadowed = code not in GENERAL.guesses.presumed and _holds_language(beside / code_or_path)
    return None if is_shadowed else code


def language_folder(code_or_path: str | Path) -> Path:
    """The folder of a bundled language, or a user's own."""
    if code := bundled_code(code_or_path):
        return DATA / code
    path = user_path(code_or_path)
    folder = path.parent if path.name == LANGUAGE_FILE else path
    if _holds_language(folder):
        return folder
    codes = ", ".join(bundled_names())
    raise InputError(
        f"'{code_or_path}' is neither a bundled language ({codes}) "
        f"nor a folder that holds a {LANGUAGE_FILE}."
    )


def has_folder(code_or_path: str | Path) -> bool:
    """Whether this names a language folder, and not just a language that none describes."""
    try:
        language_folder(code_or_path)
    except InputError:
        return False
    return True


def load_language(code_or_path: str | Path) -> Language:
    if code := bundled_code(code_or_path):
        return bundled_language(code)
    return read_language(language_folder(code_or_path))


def with_bridge(language: Language) -> Language:
    """The language with every script that it can be converted into."""
    bridge = {language.bridge.name: language.bridge} if language.bridge else {}
    return language.model_copy(update={"scripts": language.scripts | bridge})


def described(language: Language) -> str:
    return f"{language.name} ({language.code}: {', '.join(with_bridge(language).scripts)})"


def resolve_language(declared: str | Path | None, script_names: Iterable[str]) -> Language:
    """The language of a benchmark, with its scripts keyed by exactly the names given.

    Unknown codes and scripts fall under general Unicode rules. Only a folder that is missing or
    faulty is refused.
    """
    names = list(script_names)
    language = _declared(declared) if declared and str(declared).strip() else _inferred(names)
    return with_scripts(language, names)


def with_scripts(language: Language, names: Iterable[str]) -> Language:
    """The language with these scripts, under these names."""
    scripts = {}
    for name in names:
        if script := script_called(language, name):
            scripts[name] = script
        else:
            scripts[name] = Script(**script_defaults(name, None, language.code))
    # Two columns in one script, such as two romanisations, must stay apart in a report.
    labels = [script.label for script in scripts.values()]
    for name, script in scripts.items():
        label = script.label if labels.count(script.label) == 1 else name
        scripts[name] = script.model_copy(update={"name": name, "label": label})
    return language.model_copy(update={"scripts": scripts})


def is_bundled(language: Language) -> bool:
    """Whether a benchmark's language is a bundled one, and not a user's with the same code."""
    pack = _bundled(language.code)
    return pack is not None and with_scripts(pack, language.scripts) == language


def in_usual_order(language: Language) -> Language:
    """Order scripts as their language does, so that the order of columns changes no figure."""
    if language.code not in GENERAL.guesses.presumed and not is_bundled(language):
        return language
    tags = [script.tag for script in bundled_language(language.code).scripts.values()]
    scripts = sorted(
        language.scripts.values(), key=lambda s: tags.index(s.tag) if s.tag in tags else len(tags)
    )
    return language.model_copy(update={"scripts": {script.name: script for script in scripts}})


def ruled_out(language: Language, texts: Mapping[str, Sequence[str]]) -> str | None:
    """Why texts, by their scripts' names, are not in the language that those names suggest."""
    # A tag such as sr-Cyrl states the language, which is then no guess.
    if _tagged(texts):
        return None
    known = [(name, script) for name in texts if (script := script_called(language, name))]
    for name, script in known:
        if words := words_of_another_language(texts[name], script):
            likely = likely_languages([(script, texts[name]) for name, script in known])
            return (
                f"The {name} text is not {language.name}, which lacks letters of {quotes(words)}. "
                f"{language_advice(likely)}"
            )
    return None


def likely_languages(texts: Sequence[tuple[Script, Sequence[str]]]) -> list[Language]:
    """The bundled languages that are never presumed, but whose own letters some texts show.

    Neighbours share most letters, so this is enough to suggest a language, and not to choose it.
    """

    def is_shown(language: Language) -> bool:
        own = {_script_code(each.tag): each for each in language.scripts.values()}
        shown = False
        for guessed, some in texts:
            script = own.get(_script_code(guessed.tag))
            if script is None or words_of_another_language(some, script):
                return False
            shown = shown or not telling_letters(script).isdisjoint("".join(some).lower())
        return shown

    return list(filter(is_shown, later_languages()))


def language_advice(likely: Sequence[Language]) -> str:
    fitting = " or ".join(f"{each.name} (--language {each.code})" for each in likely)
    hint = f" Its letters fit {fitting}." if likely else ""
    return f"Give its language, or its language folder, with --language.{hint}"


def canonical_script_name(name: str) -> str:
    """A script's name as a benchmark keys it: in lower case, unless it is a tag."""
    name = " ".join(name.split())
    language, code = split_tag(name) or (None, "")
    if language is None:
        return name.lower()
    end = len(language) + 1 + len(code)
    return f"{language}{name[len(language)]}{code}{name[end:].upper()}"


def find_script(names: Iterable[str], wanted: str, language: Language | None = None) -> str | None:
    """The one of `names` that `wanted` stands for: in any case, or by an alias or a tag."""
    names = list(names)
    if wanted in names:
        return wanted
    found = [name for name in names if _key(name) == _key(wanted)]
    if not found:
        language = language or _inferred(names)
        # A resolved language has lost its scripts' first names, which its pack still has.
        for known in (language, _bundled(language.code)):
            if known and not found and (script := script_called(known, wanted)):
                found = [name for name in names if script_called(known, name) is script]
    if not found and (code := _script_code(wanted)):
        spoken = (split_tag(wanted) or (None,))[0]
        found = [
            name
            for name in names
            if _script_code(name) == code
            and (spoken is None or same_language(spoken, (split_tag(name) or (None,))[0] or ""))
            and (split_tag(name) or split_tag(wanted))
        ]
    return found[0] if len(found) == 1 else None


@cache
def language_code(code: str) -> str:
    """One code for all of a language's: kk for kaz, and hi for the bundled Hindi-Urdu's urd."""
    return code_if_bundled(code) or short_code(code)


def short_code(code: str) -> str:
    """A language's two-letter code, where it has one. FLORES and the harnesses use three."""
    if len(code) != 3:
        return code.lower()
    from langcodes.data_dicts import LANGUAGE_REPLACEMENTS

    return str(LANGUAGE_REPLACEMENTS.get(code.lower(), code.lower()))


def same_language(code: str, other: str) -> bool:
    return code.casefold() == other.casefold() or language_code(code) == language_code(other)


def _key(name: str) -> str:
    return regex.sub(r"[\s_()-]+", "", name).casefold()


def _script_code(name: str) -> str | None:
    tag = split_tag(name)
    return tag[1] if tag else GENERAL.iso15924.names.get(name.strip().lower())


def _codes(language: Language) -> set[str]:
    return {_key(code) for code in (language.code, language.name, *language.aliases)}


def code_if_bundled(called: str) -> str | None:
    tagged = regex.fullmatch(r"([A-Za-z]{2,3})(?:[-_](?:[A-Z][a-z]{3}|[A-Z]{2}))+", called)
    return _codes_by_name().get(_key(tagged[1] if tagged else called))


@cache
def _codes_by_name() -> dict[str, str]:
    return {_key(name): code for code, names in bundled_names().items() for name in names}


def _bundled(called: str) -> Language | None:
    code = code_if_bundled(called)
    return bundled_language(code) if code else None


def _tagged(names: Iterable[str]) -> set[str]:
    """The languages that the tags among some scripts' names state."""
    return {tag[0] for name in names if (tag := split_tag(name)) and tag[0]}


def _holds_language(folder: Path) -> bool:
    return os.path.isfile(folder / LANGUAGE_FILE)  # noqa: PTH113 (pathlib raises for a long name)


def _declared(declared: str | Path) -> Language:
    if isinstance(declared, str):
        declared = declared.strip()
        is_path = regex.search(r"[/\\.~]", declared) or _holds_language(Path(declared))
        if not is_path and not code_if_bundled(declared):
            is_code = regex.fullmatch(r"[A-Za-z]{2,3}", declared)
            code = declared.lower() if is_code else UNDETERMINED
            return Language(code=code, name=declared, scripts={})
    return load_language(declared)


def _inferred(names: Sequence[str]) -> Language:
    """The language that scripts' names tell: by a tag, or as the one that has those scripts."""
    if tagged := _tagged(names):
        if len(set(map(language_code, tagged))) == 1:
            stated = min(tagged)
            return _bundled(stated) or Language(code=stated, name=stated, scripts={})
    elif found := _best_fitting(presumed_languages(), names) or _told_by_own_name(names):
        return found
    return Language(code=UNDETERMINED, name=UNKNOWN_LANGUAGE, scripts={})


def _told_by_own_name(names: Sequence[str]) -> Language | None:
    """A language that is not presumed takes a name that no presumed one has for a script."""
    own = [n for n in names if not any(script_called(each, n) for each in presumed_languages())]
    if not own:
        return None
    called = [each for each in later_languages() if any(script_called(each, n) for n in own)]
    return _best_fitting(called, names)


def _best_fitting(candidates: Sequence[Language], names: Sequence[str]) -> Language | None:
    """The one language that has all these scripts, or at least two and the most."""
    by_name = [sum(_key(name) in each.scripts for name in names) for each in candidates]
    by_alias = [sum(bool(script_called(each, name)) for name in names) for each in candidates]
    for counts, needed in ((by_name, len(names)), (by_alias, len(names)), (by_name, 2)):
        best = max(counts, default=0)
        if best >= max(needed, 1) and counts.count(best) == 1:
            return candidates[counts.index(best)]
    return None


def script_called(language: Language, name: str) -> Script | None:
    """The language's script that has this name, alias or tag."""
    scripts = language.scripts.values()
    key = _key(name)
    for script in scripts:
        if key == _key(script.name):
            return script
    for script in scripts:
        called = (script.label, script.own_name or script.label, *script.aliases)
        # A name may carry the language's as well: "Serbian (Latin)".
        spoken = ("", *_codes(language))
        if key == _key(script.tag) or any(
            key in (code + _key(alias), _key(alias) + code) for alias in called for code in spoken
        ):
            return script
    tag = split_tag(name)
    if tag and (tag[0] in (None, *_codes(language)) or same_language(tag[0] or "", language.code)):
        return next((script for script in scripts if _script_code(script.tag) == tag[1]), None)
    return None
