"""Guesses at a reply's next tokens. The model checks each, so they change only the speed."""

from collections.abc import Sequence
from itertools import takewhile

_LONGEST = 64
_SHORTEST = 2
# The lengths of context by which an earlier passage is looked up, best first.
_CONTEXTS = (8, 4, 2)


class Drafter:
    """Replies mostly copy an option, or the prompt, or (in a loop) themselves."""

    def __init__(self, prompt: Sequence[int], options: Sequence[Sequence[int]]) -> None:
        self._options = options
        self._prompt_length = len(prompt)
        self._text = list(prompt)
        self._followers: dict[tuple[int, ...], int] = {}
        self._indexed = 0
        self._length = _SHORTEST

    def extend(self, tokens: Sequence[int], drafted: int) -> None:
        """Take a pass's tokens: those of the `drafted` that held, and then the model's own."""
        self._text += tokens
        if len(tokens) <= drafted:
            self._length = max(_SHORTEST, len(tokens))
        elif drafted:
            self._length = min(_LONGEST, 2 * self._length + 2)

    def draft(self) -> list[int]:
        return self._from_options() or self._from_text()

    def _from_options(self) -> list[int]:
        """As far as the options that begin like the reply agree with one another."""
        reply = self._text[self._prompt_length :]
        rests = [o[len(reply) :] for o in self._options if list(o[: len(reply)]) == reply]
        agreed = takewhile(lambda tokens: len(set(tokens)) == 1, zip(*rests, strict=False))
        return [tokens[0] for tokens in agreed][:_LONGEST]

    def _from_text(self) -> list[int]:
        """What followed when the last few tokens were last seen."""
        text = self._text
        if len(text) == self._prompt_length:
            return []
        for end in range(self._indexed, len(text)):
            for size in _CONTEXTS:
                self._followers[tuple(text[max(0, end - size) : end])] = end
        self._indexed = len(text)
        for size in _CONTEXTS:
            if (start := self._followers.get(tuple(text[-size:]))) is not None:
                # A loop shorter than the draft is guessed to go round again.
                return [text[start + n % (len(text) - start)] for n in range(self._length)]
        return []
