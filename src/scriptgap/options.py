"""The options of `run`. Each is declared once, here, and the command's flags are made from it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, TypedDict

ProtocolName = Literal["controlled", "paper"]
# How replies are judged: by a protocol's matcher, or by the verdicts that came with them.
MatcherName = Literal["controlled", "paper", "source"]
# How a model chooses: it writes a reply, scores each option as its reply, or scores how near
# each option's caption lies to the picture.
AnswerBy = Literal["text", "likelihood", "similarity"]


class Flag(NamedTuple):
    # The command line fills in {experiments} and {remedies}.
    help: str
    metavar: str | None = None


def flag_name(option: str) -> str:
    return "--" + option.replace("_", "-")


_Place = str | Path | None


class HostedOptions(TypedDict, total=False):
    base_url: Annotated[str | None, Flag("A compatible server's address.", "URL")]
    timeout: Annotated[float | None, Flag("Seconds that a whole hosted call may take.", "S")]
    retries: Annotated[int | None, Flag("Further tries of a failed call.", "N")]
    reasoning_effort: Annotated[str | None, Flag("As the provider names it.", "LEVEL")]


class LocalOptions(TypedDict, total=False):
    plain: Annotated[bool, Flag("One request at a time through Transformers' generate.")]
    tiling: Annotated[bool | None, Flag("Split pictures into tiles, or not (hf/ only).")]
    dtype: Annotated[str | None, Flag("float32, bfloat16 or float16.", "NAME")]
    device: Annotated[str | None, Flag("cpu, cuda, cuda:1 or mps.", "NAME")]
    revision: Annotated[str | None, Flag("The model's branch, tag or commit.", "REV")]
    trust_remote_code: Annotated[bool, Flag("Run code that comes with the model.")]


class ModelOptions(HostedOptions, LocalOptions, total=False):
    concurrency: Annotated[int | None, Flag("Requests in flight at most.", "N")]


class RunOptions(ModelOptions, total=False):
    """The keyword arguments of `run`, each named as its flag. None stands for the default."""

    out: Annotated[_Place, Flag("The run's folder; by default under runs/.", "DIR")]
    progress: bool
    experiments: Annotated[
        str | Sequence[str] | None,
        Flag("Any of {experiments}, or all. gap always runs.", "NAMES"),
    ]
    remedies: Annotated[
        str | Sequence[str] | None,
        Flag("Try any of {remedies}, or all, and measure what they gain.", "NAMES"),
    ]
    pivot: Annotated[
        str | None,
        Flag("The script that remedies convert into; by default each is tried.", "SCRIPT"),
    ]
    corpus: Annotated[_Place, Flag("Your own text, whose words are favoured in guessing.", "FILE")]
    limit: Annotated[int | None, Flag("Ask a seeded sample of whole groups.", "N")]
    language: Annotated[_Place, Flag("The language: its code, or a language folder.", "CODE|DIR")]
    picture_root: Annotated[
        _Place, Flag("A folder outside the benchmark's that may hold its pictures.", "DIR")
    ]
    drop_faulty: Annotated[bool, Flag("Leave faulty items out of every script, and name them.")]
    protocol: Annotated[
        ProtocolName, Flag("Our controlled protocol (default), or the study's own.")
    ]
    answer_by: Annotated[
        AnswerBy | None,
        Flag("By default text, or similarity for a dual encoder. hf/ models can use likelihood."),
    ]
    caption: Annotated[
        str | None,
        Flag(
            "A dual encoder's text: {{option}} by default, and {{question}} may be used.",
            "TEMPLATE",
        ),
    ]
    seed: Annotated[
        int | None, Flag("For the sample, option order and examples: 0, or 42 under paper.", "N")
    ]
    shots: Annotated[int | None, Flag("Solved examples in fewshot; by default 3.", "K")]
    temperature: Annotated[float | None, Flag("By default 0, or 0.1 under paper.", "T")]
    max_tokens: Annotated[int | None, Flag("One cap on every reply.", "N")]
    system: Annotated[str | None, Flag("A system prompt, the same in every script.", "TEXT")]
    prompts: Annotated[_Place, Flag("A folder of your own prompt templates.", "DIR")]
    max_cost: Annotated[
        float | None, Flag("Stop before the folder's replies would cost more than this.", "USD")
    ]
    price: Annotated[
        str | Sequence[float] | None,
        Flag("Dollars for a million tokens, in place of the list price.", "IN,OUT"),
    ]
    batch: Annotated[bool, Flag("Use the provider's batch API: half the price, within a day.")]
    # In Python, True stands for this machine.
    ray: Annotated[
        str | bool | None, Flag("Spread the run over this machine, or a Ray cluster.", "[ADDRESS]")
    ]
    ray_workers: Annotated[int | None, Flag("Model replicas under --ray.", "N")]
    ray_gpus: Annotated[float | None, Flag("GPUs for each replica.", "G")]
