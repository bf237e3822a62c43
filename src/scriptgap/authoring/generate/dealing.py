"""Share a number of items among the kinds, in whole units, and draw them."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from heapq import heappop, heappush
from itertools import count, islice
from pathlib import Path
from random import Random

from scriptgap.authoring.generate.kinds import KINDS, VOCABULARY, Puzzle
from scriptgap.authoring.generate.options import OPTIONS
from scriptgap.authoring.generate.scenes import Scene
from scriptgap.authoring.generate.stock import Stock
from scriptgap.files.pictures import load_picture
from scriptgap.languages.lexicon import Word

# Words are spread evenly by choosing among puzzles: this many new ones each time, and those left.
_CHOICE = 6
_MOST_WAITING = 500
# Up to this many items, few words repeat, and puzzles are taken as they come.
_FEW_ITEMS = 100


@dataclass(frozen=True, slots=True)
class DrawnPuzzle:
    """A puzzle with the files of its pictures, group by group."""

    kind: str
    puzzle: Puzzle
    files: Sequence[Sequence[bytes]]
    # Its question and options have been asked before, about other pictures.
    repeated: bool


class _Supply:
    """One kind's puzzles, and how far they have been used."""

    def __init__(self, kind: str, stock: Stock, seed: int) -> None:
        self.kind = kind
        self.unit_size = OPTIONS * (len(stock.scripts) if kind == "sign" else 1)
        self.items = 0
        self.spent = False
        self._items_at_start = 0
        # Seeded by text, which no hash seed changes; and apart from the other kinds.
        self._all_puzzles = partial(KINDS[kind], stock, Random(f"{seed} {kind}"))
        self._puzzles = self._all_puzzles()
        # Puzzles that were looked at and not yet taken: how used their words were, and their turn.
        self._waiting: list[tuple[int, int, Puzzle]] = []
        self._turns = count()

    def take(self, uses: Counter[Word], choice: int) -> Puzzle | None:
        """Of the next few puzzles and those passed over, the one whose words were least used."""

        def use(puzzle: Puzzle) -> int:
            return sum(uses[word] for word in puzzle.words)

        for puzzle in islice(self._puzzles, choice if len(self._waiting) < _MOST_WAITING else 1):
            heappush(self._waiting, (use(puzzle), next(self._turns), puzzle))
        while self._waiting:
            then, turn, puzzle = heappop(self._waiting)
            if use(puzzle) == then:
                return puzzle
            heappush(self._waiting, (use(puzzle), turn, puzzle))
        return None

    @property
    def repeating(self) -> bool:
        return self._items_at_start > 0

    def start_again(self) -> bool:
        """Begin another round, unless it would bring no new pictures."""
        if self.kind in ("photo", VOCABULARY) or self.items == self._items_at_start:
            return False
        self._puzzles, self.spent, self._items_at_start = self._all_puzzles(), False, self.items
        return True


def deal(
    stock: Stock, kinds: Sequence[str], items: int, seed: int, draw: Callable[[Scene], bytes]
) -> Iterator[DrawnPuzzle]:
    """Yield units until there are `items`, or the next number above that whole units make.

    The kind with the fewest items goes next. One that runs out of fresh questions gives way to
    the others, and questions are repeated only when all have run out. Photographs and the
    vocabulary never are, so with them alone the units may end early.
    """
    sources = [_Supply(kind, stock, seed) for kind in kinds]
    drawn: set[bytes] = set()
    uses = Counter[Word]()
    wanted = -(-items // OPTIONS) * OPTIONS
    while sources and wanted > 0:
        fitting = [source for source in sources if source.unit_size <= wanted] or sources
        fresh = [source for source in fitting if not source.spent]
        if not fresh:
            sources = [each for each in sources if each not in fitting or each.start_again()]
            continue
        source = min(fresh, key=lambda source: source.items)
        puzzle = source.take(uses, _CHOICE if items > _FEW_ITEMS else 1)
        if puzzle is None:
            source.spent = True
            continue
        files = [[_file(picture, draw) for picture in group] for group in puzzle.groups]
        digests = {hashlib.sha256(file).digest() for group in files for file in group}
        # Two layouts can come out the same by chance.
        if len(digests - drawn) == source.unit_size:
            drawn |= digests
            uses.update(word for _ in puzzle.groups for word in puzzle.words)
            source.items += source.unit_size
            wanted -= source.unit_size
            yield DrawnPuzzle(source.kind, puzzle, files, source.repeating)


def _file(picture: Scene | Path, draw: Callable[[Scene], bytes]) -> bytes:
    return load_picture(picture).data if isinstance(picture, Path) else draw(picture)
