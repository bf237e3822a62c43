"""The language of a resumed run. An upgrade may have bundled it, or changed its instructions."""

from dataclasses import replace

from scriptgap.languages.folders import GENERAL
from scriptgap.languages.records import Cues, Language
from scriptgap.languages.registry import (
    UNKNOWN_LANGUAGE,
    is_bundled,
    language_code,
    resolve_language,
    with_scripts,
)
from scriptgap.runs.job import Job


def as_before_bundling(job: Job, stored: Language) -> Job:
    """The job under general rules, if its run began before its language had a folder."""
    language = job.benchmark.language
    if stored.name == UNKNOWN_LANGUAGE:
        # A presumed language was on offer then too, so now it must have been asked for.
        is_later = language.code not in GENERAL.guesses.presumed
        was_meant = is_later and resolve_language(None, stored.scripts).code == language.code
    else:
        # With no folder, a language has no cues, and is named as the user or the tags called it.
        was_meant = stored.cues == Cues() and language_code(stored.name) == language.code
    if not (was_meant and is_bundled(language)):
        return job
    names = [name for name in (stored.scripts | language.scripts) if name in language.scripts]
    return _in_language(
        job,
        with_scripts(stored, names),
        f"This run began without the bundled folder for {language.name}, and goes on without its "
        "instructions and cue words, so that stored replies still apply. Another --out uses them.",
    )


def with_earlier_instructions(job: Job, stored: Language) -> Job | None:
    """The job with the bundled wording that its run was asked in, if that was another.

    A user's own folder gets none, since its edits are meant.
    """
    language = job.benchmark.language
    if stored.code != language.code or not is_bundled(language):
        return None
    scripts = language.scripts | {
        name: now.model_copy(update={"reasoning": then.reasoning, "own_name": then.own_name})
        for name, now in language.scripts.items()
        if (then := stored.scripts.get(name))
    }
    if scripts == language.scripts:
        return None
    return _in_language(
        job,
        language.model_copy(update={"scripts": scripts}),
        f"This run keeps the {language.name} instructions that it began with, so that stored "
        "replies still apply. Another --out uses today's.",
    )


def _in_language(job: Job, language: Language, note: str) -> Job:
    benchmark = replace(job.benchmark, language=language, scripts=tuple(language.scripts))
    return replace(job, benchmark=benchmark, notes=[*job.notes, note])
