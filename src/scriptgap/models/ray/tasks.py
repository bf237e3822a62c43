"""Cut a stream of requests into the tasks that travel to workers."""

import pickle
from collections import deque
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from math import ceil

from scriptgap.files.pictures import Picture
from scriptgap.models.protocol import Request, by_item

_FEWEST_ITEMS = 4


class Backlog:
    """Whole items, read no further ahead than one task for each worker."""

    def __init__(self, requests: Iterable[Request], workers: int, task_requests: int) -> None:
        self._unread = by_item(requests)
        self._items: deque[list[Request]] = deque()
        self._returned: set[str] = set()
        self._workers = workers
        self._task_requests = task_requests

    def __bool__(self) -> bool:
        return self.fill() or bool(self._items)

    def fill(self) -> bool:
        """Read ahead, and say whether there is still a whole task for every worker."""
        while (
            len(self._items) < self._workers * _FEWEST_ITEMS
            or sum(map(len, self._items)) < self._workers * self._task_requests
        ):
            if (item := next(self._unread, None)) is None:
                return False
            self._items.append(item)
        return True

    def take(self) -> list[Request]:
        """The next task. Tasks shrink towards the end, so that the workers finish together."""
        self.fill()
        count = ceil(len(self._items) / self._workers)
        return [request for _ in range(count) for request in self._items.popleft()]

    def put_back(self, requests: Iterable[Request]) -> None:
        self._items.extend(by_item(requests))

    def put_back_once(self, requests: Collection[Request]) -> list[Request]:
        """Give requests a second turn, and return those that have had it."""
        self.put_back(each for each in requests if each.key not in self._returned)
        spent = [each for each in requests if each.key in self._returned]
        self._returned.update(each.key for each in requests)
        return spent


def pack(requests: Sequence[Request]) -> bytes:
    """Pickle a task with the bytes of each of its pictures, once."""
    # Pickle writes an object once, but equal objects each time.
    pictures: dict[Picture | None, Picture | None] = {}

    def sharing_pictures(request: Request) -> Request:
        messages = (
            replace(message, picture=pictures.setdefault(message.picture, message.picture))
            for message in request.messages
        )
        return replace(request, messages=tuple(messages))

    return pickle.dumps([sharing_pictures(request) for request in requests])
