"""`language new`: a language folder for a speaker to fill in."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import regex
from jinja2 import Environment

from scriptgap.authoring.starter.sheets import sentence_rows, word_rows
from scriptgap.errors import InputError
from scriptgap.files.paths import user_path
from scriptgap.files.rows import label, quotes
from scriptgap.files.writing import write_bytes
from scriptgap.languages.folders import DATA, LANGUAGE_FILE, bundled_language, read_language
from scriptgap.languages.records import Script
from scriptgap.languages.registry import ENGLISH, code_if_bundled, same_language
from scriptgap.languages.transliterate.letters import TABLES
from scriptgap.languages.wording_tables import WORKBOOK, find_tables

_TEMPLATE = Path(__file__).with_name("language.toml.jinja")


@dataclass(frozen=True, slots=True)
class NewLanguage:
    """What `language_new` wrote. `path` is the folder, and `scripts` gives each script's tag."""

    path: Path
    spreadsheet: Path
    language: str
    name: str
    scripts: dict[str, str]
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        paths = {"path": str(self.path), "spreadsheet": str(self.spreadsheet)}
        return asdict(self) | paths | {"notes": list(self.notes)}


def language_new(
    code: str,
    out: str | Path | None = None,
    *,
    scripts: str | Sequence[str] | None = None,
    name: str | None = None,
) -> NewLanguage:
    """Write a language folder: `language.toml`, and a spreadsheet for a speaker to fill in.

    Args:
        code: The language's ISO 639 code. A bundled language gives a copy of it to edit.
        out: The folder; by default named after the code. A `language.toml` in it is kept.
        scripts: Names, ISO 15924 codes or tags, as a list or separated by commas. Write
            `NAME=CODE` for a name of your own. By default two that the code suggests.
        name: The language's name in reports; by default its English name.

    Raises:
        InputError: If a script is unknown, or the folder holds a spreadsheet already.
    """
    from scriptgap.authoring.starter import identity
    from scriptgap.authoring.starter.workbook import workbook_bytes

    given, name = code.strip(), label(name or "")
    bundled = code_if_bundled(given)
    code = bundled if bundled and scripts is None else identity.code_of(given)
    # Were it named after a bundled code, --language could not tell the two apart.
    folder = user_path(out or (f"my-{code}" if bundled else code))
    _refuse_work(folder)
    files: dict[str, bytes] = {}
    copied = None
    if (folder / LANGUAGE_FILE).exists():
        kept = read_language(folder)
        if scripts is not None or name or not same_language(code, kept.code):
            raise InputError(
                f"{folder / LANGUAGE_FILE} exists, for {kept.name}. Edit that file, or choose "
                "another folder with --out."
            )
        name, chosen = kept.name, list(kept.scripts.values())
        notes = [
            f"The spreadsheet has the scripts of the {LANGUAGE_FILE} that was there. Every file "
            "is kept, and a table of words or templates still counts."
        ]
    elif bundled and scripts is None:
        copied, known = DATA / bundled, bundled_language(bundled)
        files, chosen = _copy_of(copied, name), list(known.scripts.values())
        name = name or known.name
        notes = [
            f"{known.name} is bundled, and `generate --language {code}` works as it is. This is a "
            "copy of it, with its model-labelled wording filled in, to correct or to add to. Where "
            "you change a word or a sentence, change or empty its other scripts too."
        ]
    else:
        likely, others = identity.likely_scripts(code, given)
        listed = scripts.split(",") if isinstance(scripts, str) else scripts
        wanted = None if listed is None else list(filter(str.strip, listed))
        chosen = identity.scripts_of(code, likely if wanted is None else wanted)
        notes = [] if wanted else [_guessed_note(chosen, others, identity.UNKNOWN_SCRIPT)]
        if bundled:
            notes.append(f"{bundled} is bundled. Without --scripts you would get a copy of it.")
        if not (name := name or identity.name_of(code) or ""):
            notes.append(f"No language is registered as {code}. Put its name in {LANGUAGE_FILE}.")
        name = name or code
        files[LANGUAGE_FILE] = _language_file(code, name, chosen)
    files[WORKBOOK] = workbook_bytes(chosen, word_rows(copied), sentence_rows(copied))
    if taken := [each for each in files if (folder / each).exists()]:
        raise InputError(f"{folder} already holds {quotes(taken)}. Choose another with --out.")
    for each, data in files.items():
        write_bytes(folder / each, data)
    return NewLanguage(
        path=folder,
        spreadsheet=folder / WORKBOOK,
        language=code,
        name=name,
        scripts={script.name: script.tag for script in chosen},
        notes=tuple(notes),
    )


def _refuse_work(folder: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder with --out.")
    tables = {path.name for each in ("words", "templates") for path in find_tables(folder, each)}
    # Beside a language.toml, the spreadsheet is blank and lies under the files that are there.
    if WORKBOOK in tables or (tables and not (folder / LANGUAGE_FILE).exists()):
        raise InputError(
            f"{folder} already holds {quotes(sorted(tables))}, and nothing was changed. "
            "`scriptgap language check` says what it lacks. To start anew, choose another "
            "folder with --out."
        )


def _guessed_note(scripts: Sequence[Script], others: Sequence[str], unknown: str) -> str:
    cause = "The scripts are a guess from the code"
    if any(script.name == unknown for script in scripts):
        cause = f"The code tells no second script, so it is called '{unknown}' for now"
    also = f" (it is also written in {', '.join(others)})" if others else ""
    return f"{cause}{also}. To choose others, delete the folder and run this again with --scripts."


def _copy_of(source: Path, name: str) -> dict[str, bytes]:
    """A bundled folder's files, but for the tables that go into the spreadsheet."""
    rules = (source / LANGUAGE_FILE).read_text(encoding="utf-8")
    if name:
        rules = regex.sub(r"(?m)^name = .*", lambda _: f"name = {_toml(name)}", rules, count=1)
    tables = {f"{TABLES}/{path.name}": path.read_bytes() for path in source.glob(f"{TABLES}/*")}
    return {LANGUAGE_FILE: rules.encode(), **tables}


def _language_file(code: str, name: str, scripts: Sequence[Script]) -> bytes:
    environment = Environment(trim_blocks=True, keep_trailing_newline=True)
    environment.filters["toml"] = _toml
    template = environment.from_string(_TEMPLATE.read_text(encoding="utf-8"))
    text = template.render(code=code, name=name, scripts=scripts, reasoning=ENGLISH.reasoning)
    return text.encode()


def _toml(text: str) -> str:
    """JSON escapes a string as TOML does."""
    return json.dumps(text, ensure_ascii=False)
