"""Request bodies. Pictures are nearly all of their bytes, so they skip the JSON encoder."""

import json
import secrets
import threading
from base64 import b64encode
from collections.abc import Iterable, Mapping

from cachetools import LRUCache, cached

from scriptgap.files import limits
from scriptgap.files.pictures import Picture
from scriptgap.models.protocol import Message

# Stands in a body for a picture's base64. It is random, so no question can contain it.
PICTURE = secrets.token_hex(16)


def encode_body(body: Mapping[str, object], messages: Iterable[Message]) -> list[bytes]:
    """The body as JSON, with each `PICTURE` replaced by the next picture of the messages.

    It stays in pieces, so that the requests in flight share one copy of each picture.
    """
    text = json.dumps(body, ensure_ascii=False, separators=(",", ":"))
    first, *rest = text.encode().split(PICTURE.encode())
    pictures = [message.picture for message in messages if message.picture]
    pieces = [first]
    for picture, after in zip(pictures, rest, strict=True):
        pieces += (_base64(picture), after)
    return pieces


# An item's other scripts need its picture next, and other items may share it or its examples'.
@cached(LRUCache(24 * limits.MEGABYTE, getsizeof=len), condition=threading.Condition())
def _base64(picture: Picture) -> bytes:
    return b64encode(picture.data)
