"""How long the wordings are in each script. A script that costs more tokens is cut off sooner."""

from collections.abc import Callable, Sequence
from statistics import fmean

from scriptgap.analysis.records import Evaluation
from scriptgap.authoring.audit.records import Length
from scriptgap.benchmarks.items import Benchmark
from scriptgap.errors import InputError
from scriptgap.files.paths import user_path
from scriptgap.languages.neutral import words

_BATCH = 1000

# The number of tokens in some texts, all together.
CountTokens = Callable[[Sequence[str]], int]


def token_counter(name: str) -> CountTokens:
    """From a `tokenizer.json`, a model's folder that holds one, or a model's name on the Hub."""
    from tokenizers import Tokenizer

    path = user_path(name)
    try:
        if path.exists():
            tokenizer = Tokenizer.from_file(str(path / "tokenizer.json" if path.is_dir() else path))
        else:
            tokenizer = Tokenizer.from_pretrained(name.removeprefix("hf/"))
    except Exception as error:  # The library raises no narrower kind.
        raise InputError(f"Cannot load the tokenizer '{name}': {error}") from error
    tokenizer.no_truncation()
    tokenizer.no_padding()

    def count(texts: Sequence[str]) -> int:
        batches = (texts[at : at + _BATCH] for at in range(0, len(texts), _BATCH))
        encoded = (tokenizer.encode_batch_fast(each, add_special_tokens=False) for each in batches)
        return sum(len(tokens) for batch in encoded for tokens in batch)

    return count


def lengths(
    benchmark: Benchmark, counters: dict[str, CountTokens], runs: dict[str, Evaluation]
) -> list[Length]:
    """Means over the items that have every script, so that they can be compared."""
    items = [item for item in benchmark.items if len(item.scripts) == len(benchmark.scripts)]
    rows = []
    for script in benchmark.scripts if items else ():
        wordings = (item.scripts[script] for item in items)
        texts = ["\n".join((each.asked, *each.options)) for each in wordings]
        requests = {name: _input_tokens(run, script) for name, run in runs.items()}
        rows.append(
            Length(
                script=script,
                characters=fmean(map(len, texts)),
                words=fmean(len(words(text)) for text in texts),
                bytes=fmean(len(text.encode()) for text in texts),
                tokens={name: count(texts) / len(texts) for name, count in counters.items()},
                request_tokens={name: fmean(each) for name, each in requests.items() if each},
            )
        )
    return rows


def _input_tokens(run: Evaluation, script: str) -> list[int]:
    return [
        each.input_tokens
        for each in run.outcomes
        if (each.experiment, each.script) == ("gap", script) and each.input_tokens is not None
    ]
