"""The two protocols: ours, and the PuMVR study's own. docs/reproducing.md compares them."""

from dataclasses import dataclass

from scriptgap.options import ProtocolName


@dataclass(frozen=True, kw_only=True)
class RunProtocol:
    """The defaults are those of our own protocol."""

    seed: int = 0
    temperature: float = 0.0
    # One cap on every reply's tokens, or None for a cap that fits the item's longest option.
    answer_cap: int | None = None
    shuffles_options: bool = True
    # Whether an item has the same few-shot examples in every cell.
    fixes_examples: bool = True
    # Whether a failed call takes its item out of every script, and not just its own.
    pairs_failures: bool = True
    # Whether the tests allow for items that share a concept.
    ties_concepts: bool = True
    # Whether it uses the study's prompts, matchers and reading of its data, quirks included.
    follows_study: bool = False


PROTOCOLS: dict[ProtocolName, RunProtocol] = {
    "controlled": RunProtocol(),
    "paper": RunProtocol(
        seed=42,
        temperature=0.1,
        answer_cap=128,
        shuffles_options=False,
        fixes_examples=False,
        pairs_failures=False,
        ties_concepts=False,
        follows_study=True,
    ),
}
