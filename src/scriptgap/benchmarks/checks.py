"""From entries to items, with a fault for all that would make a figure wrong."""

import re
from collections import Counter
from collections.abc import Sequence

from scriptgap.benchmarks import answers
from scriptgap.benchmarks.entries import RawItem, Written, item_fault
from scriptgap.benchmarks.items import CONTROL, Fault, Wording
from scriptgap.files.rows import quoted, quotes
from scriptgap.files.text import SAVE_AS_UTF8, is_garbled

# A program that cannot save a letter writes "?": for a whole word, or inside one.
_LOST_WORD = re.compile(r"(?<![^\s(\"'])\?{2,}")
_LOST_LETTER = re.compile(r"(?:^|[a-z])\?[a-z]+(?![\w=])")
_REMEDY = (
    "as when a file is not saved as UTF-8. Go back to a copy that still has the letters. "
    + SAVE_AS_UTF8
)


def shared_scripts(entries: Sequence[RawItem], faults: list[Fault]) -> tuple[str, ...]:
    """The benchmark's scripts. If few items have a script, blame those items and not the rest."""
    counts = Counter(name for entry in entries for name in entry.wordings if name != CONTROL)
    scripts = [name for name, count in counts.items() if count * 4 > len(entries)]
    if len(scripts) < 2:
        scripts = list(counts)
    for entry in entries:
        if missing := [name for name in scripts if name not in entry.wordings]:
            cause = f"the wording in {quotes(missing)} is missing."
            faults.append(item_fault("missing_script", entry.place, entry.id, cause))
        elif not scripts:
            cause = 'there is no wording: "scripts" is missing or empty.'
            faults.append(item_fault("missing_script", entry.place, entry.id, cause))
        for name, written in entry.wordings.items():
            if name != CONTROL and name not in scripts:
                cause = (
                    f"only {counts[name]:,} of {len(entries):,} items have the script "
                    f"{quoted(name)}, which is missing from the rest. Is it misspelt?"
                )
                place = written.place if written else entry.place
                faults.append(item_fault("stray_script", place, entry.id, cause))
    return tuple(scripts)


def checked_wordings(
    entry: RawItem, scripts: Sequence[str], faults: list[Fault]
) -> dict[str, Wording]:
    """The entry's wordings that have options, the control among them, with answers as text."""
    usable: dict[str, Written] = {}
    for script in (*scripts, CONTROL):
        if (written := entry.wordings.get(script)) is not None:
            for check, cause in _wording_faults(written):
                faults.append(item_fault(check, written.place, entry.id, cause, script))
            if written.options:
                usable[script] = written

    keys = _keys(entry, usable, faults)
    bare = [name for name, written in usable.items() if not written.context]
    if 0 < len(bare) < len(usable):
        cause = f"the context is missing in {quotes(bare)}. Give it in every script, or in none."
        faults.append(item_fault("missing_context", entry.place, entry.id, cause))
    if len({len(written.options) for written in usable.values()}) > 1:
        counts = ", ".join(f"{len(w.options)} in {quoted(name)}" for name, w in usable.items())
        cause = f"the number of options differs: {counts}."
        faults.append(item_fault("option_count", entry.place, entry.id, cause))
    if len(set(keys.values())) > 1:
        places = ", ".join(f"option {key + 1} in {quoted(name)}" for name, key in keys.items())
        cause = f"the answer is {places}. Options must be in the same order in every script."
        faults.append(item_fault("answer_index", entry.place, entry.id, cause))
    return {
        script: Wording(
            question=written.question,
            options=written.options,
            answer=written.options[keys[script]] if script in keys else written.answer,
            draft=written.draft,
            romaniser=written.romaniser,
            context=written.context,
        )
        for script, written in usable.items()
    }


def _keys(entry: RawItem, usable: dict[str, Written], faults: list[Fault]) -> dict[str, int]:
    readings = {script: answers.readings(written) for script, written in usable.items()}
    certain = {indices[0] for indices in readings.values() if len(indices) == 1}
    keys = {}
    for script, indices in readings.items():
        written = usable[script]
        if len(indices) > 1 and len(certain) == 1 and certain <= set(indices):
            # The index is the same in every script, so another script settles it.
            indices = tuple(certain)
        if len(indices) == 1:
            keys[script] = indices[0]
        elif indices:
            cause = answers.ambiguous(written, indices)
            faults.append(item_fault("ambiguous_answer", written.place, entry.id, cause, script))
        else:
            cause = answers.not_an_option(written)
            check = "answer_not_an_option"
            faults.append(item_fault(check, written.place, entry.id, cause, script))
    return keys


def _wording_faults(written: Written) -> list[tuple[str, str]]:
    options = written.options
    if damage := damage_in(written.question, options) or damage_in(written.context, ()):
        # Report only the damage: it also makes options look like duplicates, which would mislead.
        return [("damaged_text", damage)]
    found = []
    if not written.question:
        found.append(("empty_question", "the question is empty."))
    if len(options) < 2:
        found.append(("too_few_options", f"two options or more are needed, not {len(options)}."))
    if "" in options:
        found.append(("empty_option", f"option {options.index('') + 1} is empty."))
    if len(set(map(answers.in_nfc, options))) < len(options):
        counts = Counter(answers.in_nfc(option) for option in options if option)
        if doubled := [option for option, count in counts.items() if count > 1]:
            found.append(("duplicate_options", f"duplicate options: {quotes(doubled)}."))
    return found


def damage_in(question: str, options: Sequence[str]) -> str | None:
    """The cause and the remedy, if a wording has lost its letters to a wrong encoding."""
    texts = (question, *options)
    whole = "\n".join(texts)
    if "\ufffd" in whole or is_garbled(whole):
        garbled = next(text for text in texts if "\ufffd" in text or is_garbled(text))
        return f"the text {quoted(garbled)} is garbled, {_REMEDY}"
    if "?" not in whole.replace("?\n", "\n", 1):
        return None
    # One blank to fill in, such as "2 + ?? = 5", or one option of "??", is not damage.
    words = len(_LOST_WORD.findall(whole)) + options.count("?")
    for text in texts:
        # In a question, a single "hai?dasso" is a space left out.
        allowed = 1 if text is question else 0
        letters = 0 if "://" in text else len(_LOST_LETTER.findall(text))
        if letters > allowed or (words > 1 and _lacks_letters(text)):
            return f"letters were saved as question marks in {quoted(text)}, {_REMEDY}"
    return None


def _lacks_letters(text: str) -> bool:
    return text.count("?") > sum(map(str.isalpha, text))
