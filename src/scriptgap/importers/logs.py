"""The logs that `score` knows, and how the files that it is given are found and read."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from scriptgap.benchmarks.items import CONTROL
from scriptgap.errors import InputError, log
from scriptgap.files import limits
from scriptgap.files.paths import paths_under
from scriptgap.files.rows import quotes
from scriptgap.files.tables import SUFFIXES
from scriptgap.importers import inspect_ai, lm_eval, lmms_eval, scores, vlmevalkit
from scriptgap.importers.samples import LogFormat, Sample
from scriptgap.importers.sources import Given, has_columns, no_script, tag_in
from scriptgap.languages.folders import split_tag
from scriptgap.languages.registry import canonical_script_name, language_code

# The first that recognises a file reads it.
FORMATS = (inspect_ai.FORMAT, lm_eval.FORMAT, lmms_eval.FORMAT, scores.FORMAT, vlmevalkit.FORMAT)
_DEEPEST_FOLDER = 4


class Log(NamedTuple):
    path: Path
    # As the user gave it.
    script: str | None
    # None for a table of replies.
    format: LogFormat | None


def find_logs(given: Sequence[Given], *, with_benchmark: bool, metric: str | None) -> list[Log]:
    logs = []
    for each in given:
        if not each.path.is_dir():
            limits.check_file(each.path, limits.LOG_BYTES)
            format = _format(each.path, with_benchmark, metric)
            if not (format or with_benchmark or has_columns(each.path, ["id", "reply"])):
                # The nearest format says what the file lacks.
                format = scores.FORMAT
            logs.append(Log(path=each.path, script=each.script, format=format))
            continue
        visible = paths_under(each.path, _DEEPEST_FOLDER, hidden=(".", "~"))
        files = [path for path in visible if path.suffix.lower() in (*SUFFIXES, ".eval")]
        found = [
            Log(path=path, script=each.script, format=format)
            for path in files
            if not vlmevalkit.is_superseded(path, files)
            if (format := _format(path, with_benchmark, None)) or has_columns(path, ["id", "reply"])
        ]
        if not found:
            raise InputError(
                f"{each.path}: the folder holds none of the study's result files (res_*.csv), and "
                "no log of Inspect, lm-evaluation-harness, lmms-eval or VLMEvalKit. Name a table "
                "with the columns id, script and reply, or id, script and correct."
            )
        # Harnesses keep their summaries as JSON beside their logs, which needs no word.
        used = {one.path for one in found}
        if unread := [p.name for p in files if p not in used and p.suffix.lower() != ".json"]:
            log.info("Not read, in %s: %s.", each.path, quotes(unread, 5))
        logs += found
    return logs


def _format(path: Path, with_benchmark: bool, metric: str | None) -> LogFormat | None:
    format = next((each for each in FORMATS if each.recognises(path)), None)
    if metric is not None:
        return format or scores.FORMAT
    # With a benchmark, a table's replies are read, whatever else it holds.
    if (
        format in (scores.FORMAT, vlmevalkit.FORMAT)
        and with_benchmark
        and has_columns(path, ["id", "reply"])
    ):
        return None
    return format


def read_samples(logs: Iterable[Log], metric: str | None, language: str | None) -> Iterator[Sample]:
    """Each sample, with its script. `language` leaves out the logs that are tagged as another."""
    count = 0
    tagged: dict[str, str] = {}
    for each in logs:
        samples = each.format.read(each.path, metric) if each.format else ()
        in_name = tag_in(each.path.stem, each.path.absolute().parent.name)
        for sample in samples:
            if (count := count + 1) > limits.ROWS:
                raise limits.past_limit(sample.place, "there are too many samples", limits.ROWS)
            if sample.script == "" and not each.script:
                raise InputError(f"{sample.place}: the script is empty.")
            if (name := each.script or sample.script or in_name) is None:
                raise no_script(each.path)
            if not each.script and name not in tagged:
                spoken = (split_tag(name) or (None,))[0]
                tagged[name] = language_code(spoken) if spoken else ""
            spoken = "" if each.script else tagged[name]
            if spoken and language and spoken not in (language, "en"):
                continue
            sample.script = CONTROL if spoken == "en" != language else canonical_script_name(name)
            yield sample
    if language is None and len(spoken_here := set(tagged.values()) - {"", "en"}) > 1:
        raise InputError(
            f"These logs are in several languages ({quotes(tagged)}), and a gap between languages "
            f"is no gap between scripts. Choose one, as in --language {min(spoken_here)}, or name "
            "each file's script with SCRIPT=FILE."
        )
