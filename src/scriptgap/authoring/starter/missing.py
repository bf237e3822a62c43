"""What a language folder lacks: words, forms, templates, tables, fonts and rules."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from pathlib import Path
from tempfile import TemporaryDirectory

from scriptgap.authoring.generate.flaws import SHOWN, Missing, flaws
from scriptgap.authoring.generate.readiness import check_signs, own_fonts
from scriptgap.authoring.generate.stock import Stock
from scriptgap.authoring.starter.sheets import WORDING
from scriptgap.errors import InputError
from scriptgap.files.rows import quotes
from scriptgap.languages.belonging import foreign_letters
from scriptgap.languages.folders import LANGUAGE_FILE
from scriptgap.languages.lexicon import PLAIN, ROLES, Word
from scriptgap.languages.records import Language
from scriptgap.languages.registry import with_bridge
from scriptgap.languages.templates import AMOUNT, Template
from scriptgap.languages.transliterate.directions import Direction
from scriptgap.languages.wording_tables import ENGLISH_COLUMN


def named(words: Sequence[Word]) -> str:
    return quotes(dict.fromkeys(word.name for word in words), SHOWN)


def unfilled_templates(stock: Stock) -> list[Template]:
    """The sentences that were typed, but that no table could bring into every script."""
    rows = {each.row for each in stock.unfilled}
    return [each for each in stock.blank_templates if each.text.get(ENGLISH_COLUMN) in rows]


def missing_fonts(
    stock: Stock, rules: Language, fonts: Mapping[str, str | Path]
) -> Iterator[Missing]:
    from scriptgap.authoring.generate.drawing import Painter

    with TemporaryDirectory() as scratch:
        painter = Painter(rules, own_fonts(fonts, rules), Path(scratch))
        for script in stock.scripts:
            try:
                # Even with no sign yet, so that a missing font is known early.
                painter.check_glyphs(" ", script)
                check_signs(painter, stock, [script])
            except InputError as error:
                yield Missing(what="fonts", names=(script,), message=str(error))


def missing_wording(folder: Path, rules: Language, stock: Stock) -> Iterator[Missing]:
    yield from flaws(folder, rules, stock)
    yield from _tables(folder, rules, stock)
    yield from _wording(stock)


def _tables(folder: Path, rules: Language, stock: Stock) -> Iterator[Missing]:
    blocking = {(each.source, each.target) for each in stock.unfilled}
    lacking = []
    for pair in (pair for pair in permutations(rules.scripts, 2) if pair not in blocking):
        direction, name = Direction(with_bridge(rules), folder, *pair), " to ".join(pair)
        try:
            if not direction.steps:
                lacking.append(name)
            elif not direction.needs_guessing:
                direction.converter()
        except InputError as error:
            yield Missing(what="tables", names=(name,), message=str(error))
    if lacking:
        message = f"No table leads from {', '.join(lacking)}, so such cells must be typed."
        yield Missing(what="tables", names=tuple(lacking), message=message)


def _wording(stock: Stock) -> Iterator[Missing]:
    if blank := stock.blank_words:
        message = f"{len(blank):,} are blank, and so not used: {named(blank)}."
        yield Missing(what="words", names=tuple(word.name for word in blank), message=message)
    yield from _forms(stock)
    usual = {(kind, about) for kind, about, *_ in WORDING["sentences"] if kind != AMOUNT}
    # Any class may stand under `about` in these two kinds.
    wanted = {(kind, "" if kind in ("naming", "culture") else about) for kind, about in usual}
    present = {
        (each.kind, "" if each.kind == "culture" else each.about)
        for each in (*stock.templates, *unfilled_templates(stock))
    }
    if absent := tuple(sorted(" ".join(each).strip() for each in wanted - present)):
        message = f"There is no sentence for {', '.join(absent)}."
        yield Missing(what="templates", names=absent, message=message)


def _forms(stock: Stock) -> Iterator[Missing]:
    lacking: dict[str, dict[str, None]] = defaultdict(dict)
    known = {form for word in (*stock.words, *stock.blank_words) for form in word.forms}
    for kind in ROLES:
        templates = stock.asking(kind)
        for word in stock.subjects(kind) if templates else ():
            fitting = [each for each in templates if each.gender in ("", word.gender)]
            if not fitting:
                lacking[f"the gender that {kind} asks for"][word.name] = None
            for form in sorted({form for each in fitting for form in each.lacking_forms(word)}):
                hint = "" if form in known else f" (is {{{PLAIN}}} meant? It is not translated)"
                lacking[f"the form {{{form}}}{hint}"][word.name] = None
    for what, names in lacking.items():
        message = f"These lack {what}, so its sentences skip them: {quotes(names, SHOWN)}."
        yield Missing(what="forms", names=tuple(names), message=message)


def missing_rules(rules: Language) -> Iterator[Missing]:
    """What `language.toml` lacks. Items can be drawn without it, but replies are read by it."""
    scripts = rules.scripts
    if untagged := tuple(name for name, script in scripts.items() if not script.unicode_scripts):
        message = f"Give {', '.join(untagged)} a tag in {LANGUAGE_FILE}: its letters are unknown."
        yield Missing(what="scripts", names=untagged, message=message)
    cues = rules.cues
    main = {
        "markers": cues.markers,
        "negations": cues.negations_before + cues.negations_after,
        "conjunctions": cues.conjunctions,
        "numbers": rules.numbers,
    }
    if empty := tuple(role for role, entries in main.items() if not entries):
        message = (
            f"{LANGUAGE_FILE} lists no {', '.join(empty)}. A reply that is more than an option "
            "may be misread without them."
        )
        yield Missing(what="cues", names=empty, message=message)
    entries = [*(entry for _, listed in cues for entry in listed), *rules.numbers.values()]
    for name, script in scripts.items():
        unspelt = tuple(
            entry
            for entry in entries
            if all(foreign_letters(spelling, script) for spelling in entry.split("|"))
        )
        if unspelt:
            message = (
                f"These have no spelling in {name}, which can invent a gap: "
                f"{quotes(unspelt, SHOWN)}."
            )
            yield Missing(what="cues", names=unspelt, message=message)
    if silent := tuple(name for name, script in scripts.items() if not script.reasoning):
        message = (
            f"{LANGUAGE_FILE} has no instructions for {', '.join(silent)}, so the experiment "
            "`cot` instructs in English."
        )
        yield Missing(what="reasoning", names=silent, message=message)
