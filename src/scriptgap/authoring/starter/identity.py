"""A language's name and likely scripts, from its code and the registries that libraries hold."""

from collections.abc import Sequence
from functools import cache

import regex
from fontTools.unicodedata import script_code, script_horizontal_direction, script_name
from langcodes.data_dicts import LIKELY_SUBTAGS
from langcodes.registry_parser import parse_registry

from scriptgap.authoring.starter.sheets import RESERVED_NAMES, WORDING
from scriptgap.errors import InputError
from scriptgap.files.rows import column_name, quoted
from scriptgap.languages.folders import GENERAL, script_defaults, split_tag
from scriptgap.languages.records import Script
from scriptgap.languages.registry import UNDETERMINED, short_code

# Stands for a script that the code does not tell.
UNKNOWN_SCRIPT = "other"
_LATIN = "Latn"


def code_of(given: str) -> str:
    """The shortest code of a language that is given by a code, a tag or its English name."""
    if found := regex.fullmatch(r"([a-z]{2,3})(?:[-_](?:[a-z]{4}|[a-z]{2}))*", given.lower()):
        return short_code(found[1])
    codes = [code for code, names in _names().items() if given.lower() in map(str.lower, names)]
    if len(codes) == 1:
        return codes[0]
    raise InputError(
        f"{quoted(given)} is not a language's code. Give its two or three letters from ISO 639, "
        "or qaa for a language that has none."
    )


def name_of(code: str) -> str | None:
    return next(iter(_names().get(code, ())), None)


def likely_scripts(code: str, given: str) -> tuple[list[str], list[str]]:
    """Two scripts to start with, the usual one first, and others that the language is known in."""
    tags = [LIKELY_SUBTAGS.get(code, ""), *LIKELY_SUBTAGS.values()]
    known = [tag.split("-")[1] for tag in tags if tag.startswith(f"{code}-")]
    tagged = [tag[1]] if "-" in given.replace("_", "-") and (tag := split_tag(given)) else []
    first = [*tagged, *known[:1]]
    second = [*filter(None, [WORDING["second_scripts"].get(code)]), _LATIN]
    ranked = [each for each in dict.fromkeys([*first, *second, *known]) if split_tag(each)]
    return [*ranked, UNKNOWN_SCRIPT][:2], [each for each in ranked[2:] if each in known]


def scripts_of(code: str, wanted: Sequence[str]) -> list[Script]:
    """Each is a name, an ISO 15924 code or a tag, or NAME=one of those."""
    scripts = [_script(code, each) for each in wanted]
    names = [script.name for script in scripts]
    if len(names) < 2:
        raise InputError("A gap lies between two scripts or more, as in --scripts cyrillic,latin.")
    if twice := next((each for each in scripts if names.count(each.name) > 1), None):
        iso = twice.tag.split("-")[-1]
        raise InputError(
            f"Two scripts are called {twice.name}. Name them apart, as in old={iso},new={iso}."
        )
    return scripts


def _script(code: str, wanted: str) -> Script:
    own_name, _, which = (part.strip() for part in wanted.rpartition("="))
    if which == UNKNOWN_SCRIPT:
        return Script(**script_defaults(which, None, code))
    by_name = GENERAL.iso15924.names.get(which.lower()) or script_code(which, default=None)
    spoken, iso = (None, by_name) if by_name else split_tag(which) or (None, None)
    if iso is None or not split_tag(iso):
        raise InputError(
            f"No script is known as {quoted(which)}. Give its English name or its ISO 15924 "
            "code, such as cyrillic or Cyrl. For a name of your own, write NAME=CODE."
        )
    name = column_name(own_name or (which if by_name else _script_name(iso)))
    if name in RESERVED_NAMES or not regex.fullmatch(r"[\p{Ll}\p{Lo}\p{M}\d_]+", name):
        raise InputError(f"A script cannot be called {quoted(name)}. Choose another word.")
    fields = script_defaults(name, f"{spoken or code}-{iso}", code)
    if script_horizontal_direction(iso, "LTR") == "RTL":
        fields["direction"] = "rtl"
    return Script(**fields)


def _script_name(iso: str) -> str:
    ours = (name for name, code in GENERAL.iso15924.names.items() if code == iso)
    return str(next(ours, None) or script_name(iso, default=iso))


@cache
def _names() -> dict[str, list[str]]:
    """Each language's English names, without remarks such as "(macrolanguage)"."""
    return {
        entry["Subtag"]: [regex.sub(r" \(.*", "", name) for name in entry["Description"]]
        for entry in parse_registry()  # type: ignore[no-untyped-call]
        if entry["Type"] == "language" and "Deprecated" not in entry
        if entry["Subtag"] != UNDETERMINED
    }
