"""Read the TOML files that describe languages, bundled or a user's own."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import regex
from pydantic import BaseModel, ValidationError

from scriptgap.errors import InputError
from scriptgap.languages.records import Cues, Language, Script

DATA = Path(__file__).parent / "data"
LANGUAGE_FILE = "language.toml"

_TAG = regex.compile(
    r"(?:(?<language>[a-z]{2,3})[-_])?(?<script>[a-z]{4})(?:[-_](?:[a-z]{2}|\d{3}))?", regex.I
)


class _Iso15924(BaseModel):
    right_to_left: list[str]
    unspaced: list[str]
    unicode_scripts: dict[str, tuple[str, ...]]
    encodings: dict[str, str]
    names: dict[str, str]


class _Subtags(BaseModel):
    turkic: list[str]
    romanised: list[str]


class _Guesses(BaseModel):
    presumed: list[str]
    widespread_letters: str


class GeneralRules(BaseModel):
    """What holds whatever the language."""

    demo_language: str
    english: Script
    folds: dict[str, str]
    unaccented: dict[str, str]
    lookalikes: dict[str, str]
    iso15924: _Iso15924
    subtags: _Subtags
    guesses: _Guesses
    romanised: list[tuple[str, str]]
    no_article: frozenset[str]
    cues: Cues
    numbers: dict[int, str]


GENERAL = GeneralRules(**tomllib.loads((DATA / "general.toml").read_text(encoding="utf-8")))


@cache
def bundled_names() -> dict[str, list[str]]:
    """Each bundled language's code, with all that it is called. Only the files' heads are read."""
    names = {}
    for path in sorted(DATA.glob(f"*/{LANGUAGE_FILE}")):
        head = tomllib.loads(path.read_text(encoding="utf-8").partition("\n[")[0])
        names[head["code"]] = [head["code"], head["name"], *head.get("aliases", ())]
    return names


@cache
def bundled_language(code: str) -> Language:
    return read_language(DATA / code)


def bundled_languages() -> tuple[Language, ...]:
    return tuple(map(bundled_language, bundled_names()))


def presumed_languages() -> tuple[Language, ...]:
    """The bundled languages that count where nothing names them. `general.toml` says how."""
    return tuple(map(bundled_language, GENERAL.guesses.presumed))


def later_languages() -> tuple[Language, ...]:
    """The other bundled languages, which count only where something names them."""
    codes = (code for code in bundled_names() if code not in GENERAL.guesses.presumed)
    return tuple(map(bundled_language, codes))


def neighbours(language: Language) -> list[Language]:
    """The bundled languages whose cue and number words help to read a language's replies.

    A language with no cues of its own takes only those that are written in all of its writing
    systems or in none. Any other would make one of its scripts read better than the rest.
    """
    if language.cues != Cues():
        return list(presumed_languages())
    systems = [
        each.unicode_scripts[0] for each in language.scripts.values() if each.unicode_scripts
    ]

    def is_even(other: Language) -> bool:
        markers = " ".join(other.cues.markers)
        return len({bool(regex.search(rf"\p{{sc={name}}}", markers)) for name in systems}) < 2

    return list(filter(is_even, presumed_languages()))


def split_tag(name: str) -> tuple[str | None, str] | None:
    """The language and the ISO 15924 code in the likes of `pa-Guru`, `kas_Arab` or `Deva`."""
    found = _TAG.fullmatch(name.strip())
    if found is None:
        return None
    code = found["script"].title()
    if code not in GENERAL.iso15924.unicode_scripts and not _is_unicode_script(code):
        return None
    return found["language"] and found["language"].lower(), code


def script_defaults(name: str, tag: str | None, language_code: str) -> dict[str, Any]:
    """All that a script's tag, or else its name, tells about it."""
    iso = GENERAL.iso15924
    language, code = split_tag(tag or name) or (None, iso.names.get(name.lower()))
    fields = {"name": name, "label": name.capitalize() if name.isalpha() else name}
    if code is None:
        known = (name,) if _is_unicode_script(name) else ()
        return {**fields, "tag": language_code, "unicode_scripts": known}
    return {
        **fields,
        "tag": f"{language or language_code}-{code}",
        "direction": "rtl" if code in iso.right_to_left else "ltr",
        "unicode_scripts": iso.unicode_scripts.get(code, (code,)),
        "spaced": code not in iso.unspaced,
    }


def read_language(folder: Path) -> Language:
    """Read a folder's `language.toml`, or refuse it with all its faults."""
    path = folder / LANGUAGE_FILE
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"Cannot read {path} as UTF-8 TOML: {error}") from error
    if isinstance(scripts := table.get("scripts"), dict):
        table["scripts"] = {
            name: script_defaults(name, str(keys.get("tag", "")), str(table.get("code"))) | keys
            if isinstance(keys, dict)
            else keys
            for name, keys in scripts.items()
        }
    if isinstance(keys := table.get("bridge"), dict) and isinstance(keys.get("name"), str):
        defaults = script_defaults(keys["name"], str(keys.get("tag", "")), str(table.get("code")))
        table["bridge"] = defaults | keys
    try:
        language = Language.model_validate(table)
    except ValidationError as error:
        faults = [
            f"{'.'.join(map(str, fault['loc']))}: "
            + ("unknown key" if fault["type"] == "extra_forbidden" else fault["msg"])
            for fault in error.errors()
        ]
    else:
        faults = _faults(language)
        if not faults:
            return language
    raise InputError("\n  ".join([f"{path} cannot be used:", *faults]))


def _faults(language: Language) -> list[str]:
    faults = []
    if len(language.scripts) < 2:
        faults.append("scripts: a language needs two or more [scripts.NAME] tables")
    owners: dict[str, str] = {}
    places = [(f"scripts.{name}", name, script) for name, script in language.scripts.items()]
    if bridge := language.bridge:
        places.append(("bridge", bridge.name, bridge))
        if bridge.name in language.scripts:
            faults.append(f"bridge.name: {bridge.name!r} is one of the language's own scripts")
    for where, name, script in places:
        if name != script.name or not regex.fullmatch(r"[\p{Ll}\p{Lo}\p{M}\d_-]+", name):
            faults.append(f"{where}: the table's name is the script's, one word in lower case")
        if name == "control":
            faults.append(f"{where}: this name is kept for an item's English wording")
        faults += [
            f"{where}.aliases: {alias!r} also names {owners[alias.casefold()]}"
            for alias in (name, *script.aliases)
            if owners.setdefault(alias.casefold(), name) != name
        ]
        if not regex.fullmatch(r"[A-Za-z]{2,8}(-[A-Za-z0-9]{1,8})*", script.tag):
            faults.append(f"{where}.tag: {script.tag!r} is not a BCP 47 tag, as in LANGUAGE-Cyrl")
        faults += [
            f"{where}.unicode_scripts: Unicode has no script {value!r}"
            for value in script.unicode_scripts
            if not _is_unicode_script(value)
        ]
        faults += [
            f"{where}.folds: {key!r} is not one character" for key in script.folds if len(key) != 1
        ]
        if script.reasoning and not script.reasoning.marker.strip(" :："):
            faults.append(f"{where}.reasoning.marker: it is empty")
    faults += [
        f"cues.{role}: {entry!r} has an empty spelling"
        for role, entries in language.cues
        for entry in entries
        if not all(spelling.strip() for spelling in entry.split("|"))
    ]
    return faults


def _is_unicode_script(value: str) -> bool:
    if not regex.fullmatch(r"[A-Za-z_ ]+", value):
        return False
    try:
        regex.compile(rf"\p{{scx={value}}}")
    except regex.error:
        return False
    return True
