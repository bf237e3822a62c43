"""Where things stand in a picture.

A `Arrangement` is drawn by lot once for a group, so that its pictures differ in nothing but what
the question asks about.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import regex

from scriptgap.languages.templates import SIDES

# Small models see one tile of this size.
EDGE = 512
ARROW, QUESTION_MARK = "arrow", "\N{BLACK QUESTION MARK ORNAMENT}"

_MIDDLE = EDGE // 2
_SLACK = 6


@dataclass(frozen=True, slots=True)
class Sprite:
    picture: str
    x: int
    y: int
    size: int
    # Paints the whole shape in one colour.
    colour: str | None = None


@dataclass(frozen=True, slots=True)
class Sign:
    text: str
    script: str
    y: int
    radius: int
    hue: int
    dark: bool


@dataclass(frozen=True, slots=True)
class Scene:
    background: str
    sprites: tuple[Sprite, ...] = ()
    sign: Sign | None = None


def emoji_in(picture: str) -> list[str]:
    return list(regex.findall(r"\X", picture.replace(" ", "")))


class Arrangement:
    def __init__(self, rng: Random) -> None:
        self._background = "#" + bytes(rng.randint(245, 255) for _ in "rgb").hex()
        self._shift = rng.randint(-_SLACK, _SLACK), rng.randint(-_SLACK, _SLACK)
        self._scale = rng.uniform(0.9, 1.0)
        self._cell_order = rng.sample(range(9), 9)
        self._board = rng.randint(190, 250), rng.randint(0, 48), rng.randrange(360)
        self._dark = rng.random() < 0.5

    def alone(self, picture: str, colour: str | None = None) -> Scene:
        """One thing, or the few that stand for one festival."""
        emoji = emoji_in(picture)
        if len(emoji) == 1:
            return self._scene([Sprite(emoji[0], _MIDDLE, _MIDDLE, 470, colour)])
        places = {
            2: [(134, 200), (378, 312)],
            3: [(134, 378), (378, 378), (_MIDDLE, 134)],
        }.get(len(emoji), _grid(2))
        return self._scene(
            [Sprite(each, *place, 236) for each, place in zip(emoji, places, strict=True)]
        )

    def copies(self, picture: str, count: int) -> Scene:
        cells = _grid(3)
        return self._scene([Sprite(picture, *cells[at], 150) for at in self._cell_order[:count]])

    def around(self, middle: str, neighbours: Sequence[str]) -> Scene:
        """The neighbours in the order of SIDES."""
        cells = _grid(3)
        at = {"left": cells[3], "right": cells[5], "above": cells[1], "below": cells[7]}
        sprites = [
            Sprite(each, *at[side], 152) for each, side in zip(neighbours, SIDES, strict=True)
        ]
        return self._scene([Sprite(middle, *cells[4], 152), *sprites])

    def four(self, pictures: Sequence[str]) -> Scene:
        return self._scene(
            [Sprite(each, *cell, 226) for each, cell in zip(pictures, _grid(2), strict=True)]
        )

    def analogy(self, first: str, second: str, third: str) -> Scene:
        sprites = []
        for y, left, right in ((134, first, second), (378, third, QUESTION_MARK)):
            sprites += [Sprite(left, 112, y, 196), Sprite(right, 400, y, 196)]
            sprites.append(Sprite(ARROW, _MIDDLE, y, 76))
        return self._scene(sprites)

    def sign(self, text: str, script: str) -> Scene:
        return Scene(self._background, sign=Sign(text, script, *self._board, self._dark))

    def _scene(self, sprites: Sequence[Sprite]) -> Scene:
        right, down = self._shift
        placed = (
            Sprite(it.picture, it.x + right, it.y + down, round(it.size * self._scale), it.colour)
            for it in sprites
        )
        return Scene(self._background, tuple(placed))


def _grid(side: int) -> list[tuple[int, int]]:
    step = (EDGE - 4 * _SLACK) // side
    centres = [_MIDDLE + step * (2 * index + 1 - side) // 2 for index in range(side)]
    return [(x, y) for y in centres for x in centres]
