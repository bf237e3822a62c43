"""Messages as a model's prompt, and its tokens as a reply."""

import re
from collections.abc import Sequence
from typing import Any

from jinja2 import TemplateError

from scriptgap.errors import log
from scriptgap.matching import opened_thought, shows_thinking
from scriptgap.models.protocol import Message

_PROBE = "PROBE7"
_WORD_JOINER = "\u2060"
# Llama's templates print the date. Unfixed, a run resumed tomorrow would have other prompts.
_TODAY = "01 Jan 2025"
# In the plain transcript that a base model is shown, a blank line ends an answer.
_BLANK_LINE = "\n\n"


class Chat:
    """One model's conventions, found by trying its chat template."""

    def __init__(self, processor: Any, published_stops: int | list[int] | None) -> None:
        self._processor = processor
        self.tokenizer = processor.tokenizer
        self.placeholder = str(getattr(processor, "image_token", None) or "")
        self._is_base = not (processor.chat_template or self.tokenizer.chat_template)
        if self._is_base:
            log.warning("This model has no chat template, so it is shown a plain transcript.")
        if self.tokenizer.pad_token is None:
            self.tokenizer.pad_token = self.tokenizer.eos_token

        added = self.tokenizer.added_tokens_decoder
        special = {number: token.content for number, token in added.items() if token.special}
        marks = {*special.values(), *getattr(processor, "all_special_multimodal_tokens", ())}
        self._marks = re.compile("|".join(re.escape(str(mark)) for mark in marks) or "(?!)")

        self._has_system_role = self._shows_system_turn()
        question = [("user", "?", False)]
        self._opening = self._render(question, open_reply=True)
        before, _, after = self._render([*question, ("assistant", _PROBE, False)]).partition(_PROBE)
        # What the template puts between the prompt and a reply: often a space.
        self._lead = before.removeprefix(self._opening) if before.startswith(self._opening) else ""
        self._opened_thought = opened_thought(self._opening)
        self.thinks = bool(self._opened_thought)

        stops = published_stops if isinstance(published_stops, list) else [published_stops]
        closers = [token for token in self._encode(after) if token in special]
        ends = [t for t in (*closers[:1], self.tokenizer.eos_token_id, *stops) if t is not None]
        self.stop_tokens = frozenset(ends)
        self._end_of_turn = self._continuation(_PROBE, "\n") if self._is_base else ends[:1]

    def prompt(self, messages: Sequence[Message]) -> str:
        """The text for the processor, with one placeholder for each picture."""
        turns = [(m.role, self.defuse(m.text), m.picture is not None) for m in messages]
        if turns[0][0] == "system" and not self._has_system_role:
            (_, rules, _), (role, text, has_picture), *rest = turns
            turns = [(role, f"{rules}\n\n{text}", has_picture), *rest]
        return self._render(turns, open_reply=True)

    def needs_special_tokens(self, prompt: str) -> bool:
        """Whether the tokenizer should add its opening token, or the template already has."""
        return not (self.tokenizer.bos_token and prompt.startswith(self.tokenizer.bos_token))

    def defuse(self, text: str) -> str:
        """Break up what reads as a control token, such as `<image>`, with an invisible joiner."""
        return self._marks.sub(lambda mark: mark[0][0] + _WORD_JOINER + mark[0][1:], text)

    def reply_tokens(self, text: str) -> list[int]:
        """The tokens by which the model would say `text` and end its turn."""
        return self._continuation(self._opening, self._lead + self.defuse(text)) + self._end_of_turn

    def has_ended(self, reply: Sequence[int]) -> bool:
        if reply[-1] in self.stop_tokens:
            return True
        return self._is_base and _BLANK_LINE in self._decode(reply).lstrip()

    def reply_text(self, reply: Sequence[int]) -> str:
        tokens = [token for token in reply if token not in self.stop_tokens]
        text = self._decode(tokens, keep_special=True).strip()
        # Thinking tags may be special tokens, and without them a thought would pass for an answer.
        if not shows_thinking(text):
            text = self._decode(tokens).strip()
        if self._is_base:
            return text.partition(_BLANK_LINE)[0]
        # The prompt opened the thought. Unmarked, one that is cut off would pass for an answer.
        return self._opened_thought + text

    def _shows_system_turn(self) -> bool:
        try:
            shown = self._render([("system", _PROBE, False), ("user", "?", True)])
        except (TemplateError, TypeError):
            return False
        # A template that expects a string there prints the list of parts as Python would.
        return _PROBE in shown and repr(_PROBE) not in shown

    def _render(self, turns: Sequence[tuple[str, str, bool]], open_reply: bool = False) -> str:
        """Turns are (role, text, whether it has a picture)."""
        if self._processor.chat_template:
            owner = self._processor
            contents: list[Any] = [
                [{"type": "image"}] * pictured + [{"type": "text", "text": text}]
                for _, text, pictured in turns
            ]
        else:
            owner = self.tokenizer
            contents = [self.placeholder * pictured + text for _, text, pictured in turns]
        chat = [{"role": turn[0], "content": c} for turn, c in zip(turns, contents, strict=True)]
        if self._is_base:
            forms = {"system": "{}\n\n", "user": "{}\nAnswer:", "assistant": " {}\n\n"}
            return "".join(forms[turn["role"]].format(turn["content"]) for turn in chat)
        settings: dict[str, Any] = {"add_generation_prompt": open_reply, "tokenize": False}
        if "date_string" in str(owner.chat_template):
            settings["date_string"] = _TODAY
        return str(owner.apply_chat_template(chat, **settings))

    def _continuation(self, context: str, text: str) -> list[int]:
        """Some tokenizers spell the start of a text differently, so encode it in its context."""
        before, both = self._encode(context), self._encode(context + text)
        return both[len(before) :] if both[: len(before)] == before else self._encode(text)

    def _encode(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False))

    def _decode(self, tokens: Sequence[int], keep_special: bool = False) -> str:
        settings = {"skip_special_tokens": not keep_special, "clean_up_tokenization_spaces": False}
        return str(self.tokenizer.decode(list(tokens), **settings))
