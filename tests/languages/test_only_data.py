"""What is known of a language is data. Comments and docstrings may give examples."""

import ast
import re
from pathlib import Path

import pytest

import scriptgap
from scriptgap.languages.folders import GENERAL, bundled_languages, bundled_names

SOURCE = Path(scriptgap.__file__).parent
# The study's own data is in one language, and `ms` is also milliseconds.
EXEMPT = {"benchmarks/pumvr.py": None, "models/hosted/failures.py": {"ms"}}
# The engine knows these as writing systems, whatever the language.
SYSTEMS = {"latin", "roman", "cyrillic", "arabic"}

CALLED = {name.lower() for names in bundled_names().values() for name in names}
CALLED |= set(GENERAL.subtags.turkic)
SCRIPTS = {name for language in bundled_languages() for name in language.scripts}
CODES = "|".join(name for name in CALLED if len(name) < 4)
NAMES = "|".join(name for name in (CALLED | SCRIPTS) - SYSTEMS if len(name) > 3)
# A short code may be an English word, so it counts alone, in a tag or in a list of codes.
NAMING = re.compile(
    rf"(?<![a-z])(?i:{NAMES})(?![a-z])|^(?:{CODES})$"
    rf"|\b(?:{CODES})(?=[-_][A-Z][a-z]{{3}}\b|, (?:{CODES})\b)"
)


def languages_named(code):
    nodes = list(ast.walk(ast.parse(code)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = (n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings)
    names = (getattr(node, key, None) for node in nodes for key in ("id", "attr", "name", "arg"))
    texts = {text for text in constants if isinstance(text, str)}
    texts |= {name for name in names if isinstance(name, str) and len(name) > 3}
    return {found for text in texts for found in NAMING.findall(text)}


@pytest.mark.parametrize(
    "code",
    [
        'f(lang_code="sr")',
        'x = "as srp_Cyrl"',
        'x = "pa, hi"',
        "def is_urdu(): 1",
        'f"{x} Gurmukhi"',
    ],
)
def test_a_named_language_is_found(code):
    assert languages_named(code)


def test_no_code_names_a_language():
    found = {}
    for path in SOURCE.rglob("*.py"):
        name = path.relative_to(SOURCE).as_posix()
        if (allowed := EXEMPT.get(name, set())) is not None:
            found[name] = languages_named(path.read_text("utf-8")) - allowed
    assert {name: named for name, named in found.items() if named} == {}
