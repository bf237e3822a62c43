"""What a run learns about its model: the settings that it refuses, and whether it thinks."""

import logging
import re
from collections.abc import Mapping

from scriptgap.errors import InputError, log
from scriptgap.models.protocol import Request, Setting, is_cap

# Decoding settings, under the provider's own names.
Sent = Mapping[str, Setting]

# The thinking tokens that each effort stands for, where a model takes a budget instead.
THINKING_BUDGETS = {
    "none": 0,
    "minimal": 1024,
    "low": 2048,
    "medium": 8192,
    "high": 16384,
    "xhigh": 24576,
    "max": 24576,
}
# The room is what a model that thinks gets on top of a request's token cap.
THINKING_ROOM = 16384
LEAST_ROOM = 512
# Servers apply a model's own repetition penalty, which hurts most in a script that is spelt with
# few tokens. vLLM turns it off by the first name, and `transformers serve` by the second.
NO_PENALTY = {"repetition_penalty": 1.0, "frequency_penalty": 0.0}

# Room is not given to every model: rate limits are charged by the cap, small servers refuse a
# large one, and a small model that loops would fill it. Other models get it once seen to think.
_THINKS_BY_DEFAULT = re.compile(
    r"(^|/)(o\d|gpt-[5-9]|gemini-(2\.5|[3-9])|claude-[a-z]+-[5-9]|grok-[3-9](?!.*non-reasoning))"
)
_NO_SUCH_NAME = "support|unknown|unrecog|unexpected|extra|instead|deprecated|not (allowed|permit)"
_CAP_TOO_LARGE = re.compile(
    r"too large|at most|maximum|less than|<=|exceed|supported range|context (length|size)", re.I
)
_MENTIONS_CAP = re.compile(
    r"max_?(\w+_?)?tokens|(completion|output) tokens|in the completion", re.I
)
# How errors name each setting that can be done without, the likeliest culprit first.
_OPTIONAL = {
    "repetition_penalty": r"repetition[_ ]?penalty",
    "frequency_penalty": r"frequency[_ ]?penalty",
    "temperature": r"\btemperature\b",
    "seed": r"\bseed\b",
    "reasoning_effort": r"reasoning[_ .]?effort|support thinking",
    "effort": r"effort|output_config",
    "thinking_level": r"thinking",
    "thinking_budget": r"thinking|budget",
    "budget_tokens": r"thinking|budget",
    "thinking": r"thinking",
}
# An error that names no setting, but may be about the penalties, which not every server knows.
_UNWANTED_FIELD = re.compile(
    r"penalt|\b(unknown|unrecog\w+|unexpected|unsupported|extra|additional)\W+(\w+ )?"
    r"(field|param|argument|propert|input|key)",
    re.I,
)


def thinks_by_default(model: str) -> bool:
    return _THINKS_BY_DEFAULT.search(model.lower()) is not None


class Tuning:
    """One model's adaptations. Only the thread that hands out requests touches them."""

    def __init__(self, model: str, effort: str | None) -> None:
        self.effort = None if effort is None else effort.strip().lower()
        if self.effort is not None and self.effort not in THINKING_BUDGETS:
            raise InputError(
                f"--reasoning-effort is one of {', '.join(THINKING_BUDGETS)}, not '{effort}'."
            )
        self.budget = THINKING_BUDGETS[self.effort or "none"]
        # Settings that the model rejected, which no request carries any more.
        self.refused: set[str] = set()
        # Settings that a kept reply had, which may no longer be dropped.
        self.held: set[str] = set()
        self._model = model
        self._warned: set[str] = set()
        self._room = THINKING_ROOM + self.budget
        self._room_accepted = False
        self.thinks = self.budget > 0 or thinks_by_default(model)

    def cap(self, request: Request) -> int:
        has_room = self.thinks and not request.exact_cap
        return request.max_tokens + (self._room if has_room else 0)

    def allowed(self, settings: Sent) -> Sent:
        return {k: v for k, v in settings.items() if v is not None and k not in self.refused}

    def hold(self, sent: Sent) -> None:
        """Fix the settings of a kept reply, so that all scripts are asked in the same way."""
        self.held.update(name for name in sent if not is_cap(name))

    def note_accepted(self, request: Request, sent: Sent) -> None:
        self.hold(sent)
        self._room_accepted |= split_cap(sent)[0] > request.max_tokens

    def adapt(self, request: Request, sent: Sent, error: str) -> None:
        """Drop or lower the setting that this error names, unless a kept reply had it."""
        if _MENTIONS_CAP.search(error) and _CAP_TOO_LARGE.search(error):
            has_room = self.cap(request) > request.max_tokens
            if has_room and not self._room_accepted and self._room >= 2 * LEAST_ROOM:
                self._room //= 2
            return
        name = _blamed(sent, error)
        if name is None or name in self._warned:
            return
        self._warned.add(name)
        if name in self.held:
            outcome = "which the stored replies had. To do without it, use a new --out"
        else:
            outcome = "so no request has it"
            self.refused.add(name)
        # A server knows one name of the penalty at most, so to refuse the other is no news.
        usual = name in self.refused and len(NO_PENALTY.keys() - self.refused) == 1
        level = logging.DEBUG if usual and name in NO_PENALTY else logging.WARNING
        log.log(level, "%s refused %s, %s. %s", self._model, name, outcome, error)


def _blamed(sent: Sent, error: str) -> str | None:
    """The setting that an error names. Only names are matched, as servers' wordings vary."""
    caps = {name: rf"(?=.*{name})(?=.*({_NO_SUCH_NAME}))" for name in filter(is_cap, sent)}
    for name, pattern in (_OPTIONAL | caps).items():
        if name in sent and re.search(pattern, error, re.I | re.ASCII):
            return name
    if _UNWANTED_FIELD.search(error):
        return next((name for name in NO_PENALTY if name in sent), None)
    return None


def effort_sent(sent: Sent) -> str:
    """The effort that these settings ask for, under whichever name the provider has for it."""
    for name in ("reasoning_effort", "effort", "thinking_level"):
        if name in sent:
            return str(sent[name])
    budget = sent.get("budget_tokens", sent.get("thinking_budget"))
    if budget == 0 or sent.get("thinking") == "disabled":
        return "none"
    return "default" if budget is None else f"budget-{budget}"


def is_superseded(sent: Sent, current: Sent, *, cut_off: bool) -> bool:
    """Whether the current settings could have given a different reply than `sent` did.

    A higher cap matters only to a reply that was cut off.
    """
    (old_cap, old), (new_cap, new) = split_cap(sent), split_cap(current)
    return old != new or (cut_off and old_cap < new_cap)


def split_cap(settings: Sent) -> tuple[int, Sent]:
    others = dict(settings)
    return int(others.pop(next(filter(is_cap, settings))) or 0), others
