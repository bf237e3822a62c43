"""What a language folder says about its scripts.

A run stores these records whole, so that it can be scored where the folder is absent.
"""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Reasoning(_Record):
    """The step-by-step instructions, in one script."""

    opening: str
    steps: tuple[str, ...] = Field(min_length=5, max_length=5)
    closing: str
    marker: str


class Script(_Record):
    name: str
    label: str
    tag: str
    direction: Literal["ltr", "rtl"] = "ltr"
    own_name: str | None = None
    reasoning: Reasoning | None = None
    aliases: tuple[str, ...] = ()
    # Values of Unicode's Script_Extensions property; empty where the script is unknown.
    unicode_scripts: tuple[str, ...] = ()
    # Letters and marks that are at home here although Unicode files them elsewhere.
    extra_characters: str = ""
    # All its letters, in lower case. Text with many others is in another language.
    alphabet: str = ""
    # Characters that writers use interchangeably, each with its stand-in ("" drops it).
    folds: dict[str, str] = {}
    # Whether spaces separate the words.
    spaced: bool = True
    # Whether a word has one right spelling. None leaves it to the language's tags.
    fixed_spelling: bool | None = None
    # Where it has not, letters that writers put for one another, each with its stand-in.
    spelt_alike: dict[str, str] = {}

    @property
    def is_latin(self) -> bool:
        return "Latn" in self.tag.title().split("-")


class Cues(_Record):
    """The words by which a reply is read.

    An entry is one word or phrase in all its spellings, separated by `|`. Cues belong to the
    language and not to a script, so that every script is read by the same rules.
    """

    markers: tuple[str, ...] = ()
    linking_markers: tuple[str, ...] = ()
    verdicts: tuple[str, ...] = ()
    negations_before: tuple[str, ...] = ()
    negations_after: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    conjunctions: tuple[str, ...] = ()
    contrasts: tuple[str, ...] = ()
    hedges: tuple[str, ...] = ()
    reasons: tuple[str, ...] = ()
    conclusions: tuple[str, ...] = ()
    corrections: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()
    numbering: tuple[str, ...] = ()
    copulas: tuple[str, ...] = ()
    fillers: tuple[str, ...] = ()
    particles: tuple[str, ...] = ()
    things: tuple[str, ...] = ()
    endings: tuple[str, ...] = ()
    plain_words: tuple[str, ...] = ()


class Language(_Record):
    code: str
    name: str
    scripts: dict[str, Script]
    # Other codes and names of the language, such as "pan" and "panjabi".
    aliases: tuple[str, ...] = ()
    cues: Cues = Cues()
    # The words for each number, spelt like an entry of `Cues`.
    numbers: dict[int, str] = {}
    # A script that the language is seldom written in but models know well. Text may be
    # converted into it, but it is none of the scripts in which items are generated.
    bridge: Script | None = None
