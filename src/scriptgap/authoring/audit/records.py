"""What an audit finds."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from scriptgap.benchmarks.items import Fault


@dataclass(frozen=True, slots=True)
class Probe:
    """A way to answer without the picture or the meaning, and how well it does.

    `script` is None where the wording plays no part. `p` is one-sided, and `p_holm` is
    adjusted for all the probes of the audit.
    """

    name: str
    script: str | None
    accuracy: float
    chance: float
    p: float
    p_holm: float
    n: int


@dataclass(frozen=True, slots=True)
class Length:
    """The mean size of an item's question and options in one script."""

    script: str
    characters: float
    words: float
    bytes: float
    # By the name of the tokenizer.
    tokens: Mapping[str, float]
    # By the name of a run's model. These count the whole request, picture included.
    request_tokens: Mapping[str, float]


@dataclass(frozen=True, slots=True)
class Audit:
    name: str
    items: int
    findings: tuple[Fault, ...]
    probes: tuple[Probe, ...]
    lengths: tuple[Length, ...]

    @property
    def passed(self) -> bool:
        """Whether no finding is an error."""
        return all(finding.severity != "error" for finding in self.findings)

    def to_dict(self) -> dict[str, Any]:
        return {
            "findings": [asdict(each) | {"items": list(each.items)} for each in self.findings],
            "probes": [asdict(probe) for probe in self.probes],
            "lengths": [asdict(length) for length in self.lengths],
        }
