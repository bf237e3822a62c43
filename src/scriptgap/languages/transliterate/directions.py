"""Find the tables that lead from one script to another, or say why there are none."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import pairwise
from pathlib import Path

from pydantic import RootModel

from scriptgap.errors import InputError, log
from scriptgap.files import limits
from scriptgap.files.paths import user_path
from scriptgap.languages.casing import casing_of
from scriptgap.languages.folders import (
    DATA,
    bundled_languages,
    bundled_names,
    presumed_languages,
    split_tag,
)
from scriptgap.languages.records import Language
from scriptgap.languages.registry import (
    bundled_code,
    described,
    find_script,
    language_folder,
    load_language,
    resolve_language,
    ruled_out,
    script_called,
    with_bridge,
)
from scriptgap.languages.transliterate.detection import detect_script
from scriptgap.languages.transliterate.frequencies import (
    FREQUENCIES_FILE,
    Sources,
    WordList,
    corpus_counts,
    words_in,
)
from scriptgap.languages.transliterate.letters import TABLES, Letter, read_letters, table_between
from scriptgap.languages.transliterate.rules import Respell, read_toml
from scriptgap.languages.transliterate.tables import (
    Converter,
    SpellingTable,
    chained,
    load_converter,
)

# The script that a table reads, and the one that it writes.
_Step = tuple[str, str]

# Our tables, once loaded. Several directions share a step, and one that guesses is slow to load.
_BUNDLED: dict[Path, Converter] = {}


@dataclass(frozen=True)
class Direction:
    """From one script of a language to another, by the names that its folder gives them."""

    # Its bridge stands among its scripts.
    language: Language
    folder: Path
    source: str
    target: str
    # The source script as the user named it, if only the scripts' names told the language.
    guessed_from: str | None = None

    @property
    def steps(self) -> list[_Step]:
        """The fewest tables that lead to the target, one after another. Empty if none do."""
        return self._steps(self.source, self.target)

    @property
    def needs_guessing(self) -> bool:
        """Whether a table on the way guesses words, and so needs their frequencies."""
        return self._guesses(self.steps)

    @property
    def is_provided_for(self) -> bool:
        """Whether the folder has tables for it, or says why it must not be done."""
        return bool(self.steps) or self.source in self._reasons()

    def check_language(self, texts: Sequence[str]) -> None:
        """Refuse texts whose letters show that the language was guessed wrongly."""
        if self.guessed_from and (cause := ruled_out(self.language, {self.guessed_from: texts})):
            raise InputError(cause)

    def converter(self, corpus: str | Path | None = None) -> Converter:
        if not self.steps:
            raise InputError(self._refusal())
        if corpus is not None and not self.needs_guessing:
            log.warning(
                "The corpus is not used: %s to %s goes by rules alone.", self.source, self.target
            )
        return self._converter(self.steps, None if corpus is None else user_path(corpus))

    def _table(self, step: _Step) -> Path:
        return self.folder / TABLES / f"{step[0]}-{step[1]}.toml"

    @cached_property
    def _letters(self) -> list[Letter]:
        return read_letters(self.folder, self.language)

    def _has_table(self, step: _Step) -> bool:
        return self._table(step).is_file() or bool(table_between(self._letters, *step))

    def _read(self, step: _Step) -> SpellingTable:
        """A file of rules for this very step wins over the letter table."""
        path = self._table(step)
        by_letters = None if path.is_file() else table_between(self._letters, *step)
        return by_letters or read_toml(path, SpellingTable)

    def _steps(self, source: str, target: str) -> list[_Step]:
        routes, reached = [[source]], {source}
        for route in routes:
            if route[-1] == target:
                return list(pairwise(route))
            for name in self.language.scripts:
                if name not in reached and self._has_table((route[-1], name)):
                    reached.add(name)
                    routes.append([*route, name])
        return []

    def _guesses(self, steps: Sequence[_Step]) -> bool:
        return any(self._read(step).guess for step in steps)

    def _converter(self, steps: Sequence[_Step], corpus: Path | None = None) -> Converter:
        return chained([self._step_converter(step, corpus) for step in steps])

    def _step_converter(self, step: _Step, corpus: Path | None) -> Converter:
        path = self._table(step)
        if corpus is None and path in _BUNDLED:
            return _BUNDLED[path]
        converter = load_converter(
            self._read(step),
            path,
            casing_of(self.language),
            word_lists=partial(self._word_lists, step[1], corpus),
            opposite=partial(self._opposite, step),
        )
        if corpus is None and self.folder.parent == DATA:
            _BUNDLED[path] = converter
        return converter

    def _opposite(self, step: _Step) -> Respell:
        source, target = step
        if not (steps := self._spelt_by_rule(source).get(target)):
            raise InputError(
                f"{self._table(step)}: not_spelt_back needs a table from {target} to {source} "
                "that does not guess."
            )
        return self._converter(steps).convert

    def _word_lists(self, script: str, corpus: Path | None) -> list[WordList]:
        """The lists that the folder names and the user's corpus, all written in `script`."""
        path = self.folder / TABLES / FREQUENCIES_FILE
        ways = self._spelt_by_rule(script)
        lists = []
        for source in read_toml(path, Sources).lists if path.is_file() else ():
            own = {name: way for name, way in ways.items() if name == (source.script or script)}
            if not (counts := self._counted(source.counts(), own, source.respell.compile())):
                raise InputError(f"{path}: one of its lists has no word in {' or '.join(ways)}.")
            lists.append(WordList(counts=counts, weight=source.weight))
        if corpus is not None:
            if not (counts := self._counted(corpus_counts(corpus), ways)):
                raise InputError(f"The corpus {corpus} has no word in {' or '.join(ways)}.")
            lists.append(WordList(counts=counts))
        if not lists:
            raise InputError(f"Guessing {script} needs words: give --corpus, or write {path}.")
        return lists

    def _spelt_by_rule(self, script: str) -> dict[str, list[_Step]]:
        """The scripts whose words can be brought into `script` with no guess, and the way."""
        ways = {name: self._steps(name, script) for name in self.language.scripts}
        return {
            name: steps
            for name, steps in ways.items()
            if name == script or (steps and not self._guesses(steps))
        }

    def _counted(
        self, counts: Mapping[str, float], ways: Mapping[str, list[_Step]], respell: Respell = str
    ) -> dict[str, float]:
        """The words that are in one of some scripts, each converted along that script's way."""
        found: defaultdict[str, float] = defaultdict(float)
        for name, steps in ways.items():
            convert = self._converter(steps).convert
            for word, count in words_in(counts, self.language.scripts[name]):
                found[convert(respell(word))] += count
        return found

    def _reasons(self) -> dict[str, str]:
        listed = self.folder / TABLES / "refused.toml"
        return read_toml(listed, RootModel[dict[str, str]]).root if listed.is_file() else {}

    def _refusal(self) -> str:
        table = self._table((self.source, self.target))
        reason = self._reasons().get(
            self.source, f"there is no rule table {table}, nor a letter table"
        )
        possible = ", ".join(
            f"{source} to {target}"
            for source in self.language.scripts
            for target in self.language.scripts
            if self._steps(source, target)
        )
        return f"Cannot convert from {self.source} to {self.target}: {reason}." + (
            f" {self.language.name} converts from {possible}." if possible else ""
        )


def find_direction(source: str, target: str, language: str | Path | None = None) -> Direction:
    """The direction between two scripts. Without a language, the pair must tell which it is."""
    is_guess = language is None and not (split_tag(target) or (None,))[0]
    if language is None:
        language = _language_of(source, target)
    spoken = with_bridge(load_language(language))
    start, end = (_script(spoken, name) for name in (source, target))
    if start == end:
        raise InputError(f"'{source}' and '{target}' are the same script: nothing to convert.")
    return Direction(
        language=spoken,
        folder=language_folder(language),
        source=start,
        target=end,
        guessed_from=source if is_guess else None,
    )


def transliterate(
    text: str,
    source: str | None = None,
    target: str | None = None,
    *,
    language: str | Path | None = None,
    corpus: str | Path | None = None,
) -> str:
    """Write `text` in another script of its language.

    Args:
        text: Any number of lines. What is not in the source script stays as it is.
        source: The script of `text`, by name or tag, such as "gurmukhi" or "pa-Guru". By
            default the text tells it.
        target: The script to write. It must be given.
        language: A code or a language folder, where the two scripts do not tell it.
        corpus: A text file of your own, whose words are favoured where spellings are guessed.

    Raises:
        InputError: If a script is unknown, or the direction cannot be done soundly.
    """
    if target is None:
        raise InputError('Name the script to write, as in transliterate(text, target="latin").')
    if source is None:
        if (detected := detect_script(text, target, language)) is None:
            return text
        language, source = language or detected.code, detected.script
    direction, converter = _way(source, target, language, corpus)
    lines = text.split("\n")
    direction.check_language(lines)
    return "\n".join(map(converter.convert, lines))


def _way(
    source: str, target: str, language: str | Path | None, corpus: str | Path | None
) -> tuple[Direction, Converter]:
    # A user's table may be edited between two calls, so only ours are kept.
    if language is not None and not bundled_code(language):
        return _kept_way.__wrapped__(source, target, language, corpus, None)
    if corpus is None:
        return _kept_way(source, target, language, None, None)
    path = user_path(corpus).absolute()
    limits.check_file(path, limits.FILE_BYTES)
    return _kept_way(source, target, language, path, (path.stat().st_mtime_ns, path.stat().st_size))


@lru_cache(32)
def _kept_way(
    source: str,
    target: str,
    language: str | Path | None,
    corpus: str | Path | None,
    _edition: object,
) -> tuple[Direction, Converter]:
    """`_edition` tells the states of a corpus apart, so that an edited one is read again."""
    direction = find_direction(source, target, language)
    return direction, direction.converter(corpus)


def _language_of(source: str, target: str) -> str:
    """The code of the one bundled language that has both scripts, if need be as its bridge."""
    if (code := resolve_language(None, [source, target]).code) in bundled_names():
        return code
    bridged = [with_bridge(each) for each in presumed_languages() if each.bridge]
    fitting = [
        each.code for each in bridged if all(script_called(each, name) for name in (source, target))
    ]
    if len(fitting) == 1:
        return fitting[0]
    raise InputError(
        f"No one language is known by the scripts '{source}' and '{target}'. Name it, or its "
        f"folder, with --language. Bundled: {'; '.join(map(described, bundled_languages()))}."
    )


def _script(language: Language, wanted: str) -> str:
    if name := find_script(language.scripts, wanted, language):
        return name
    raise InputError(f"'{wanted}' is not a script of {described(language)}.")
