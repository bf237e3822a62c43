"""The one picture loader: any common file in, the same upright RGB bytes out for every script."""

import hashlib
import threading
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from io import BytesIO
from operator import attrgetter
from pathlib import Path

from cachetools import LRUCache, cached
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError, WebPImagePlugin

from scriptgap.errors import InputError
from scriptgap.files import limits

# Enters every request's key. Raise it whenever a source file would be prepared differently.
PREPARATION = 1

# Every provider takes a picture within these. Base64 makes 3.7 MB just under 5 MB.
LONG_EDGE = 1568
PREPARED_BYTES = 3_700_000

_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "TIFF", "BMP", "AVIF")
_PNG_SIGNATURE = b"\x89PNG"
_PNG_BIT_DEPTH_OFFSET = 24
_PREVIEW_EDGE = 256

# Larger pictures are decoded one at a time, so that threads do not multiply their memory.
_LARGE_PIXELS = 8_000_000
_one_large_picture = threading.Lock()

_previews: LRUCache[str, bytes] = LRUCache(8 * limits.MEGABYTE, getsizeof=len)
_previews_lock = threading.Lock()


@dataclass(frozen=True, slots=True)
class Picture:
    """A picture known by the SHA-256 of its file. `size` is its width and height as sent."""

    digest: str
    size: tuple[int, int] = field(compare=False)
    # The file, or the prepared bytes once the picture has left this process.
    _source: Path | bytes = field(compare=False, repr=False)

    @property
    def data(self) -> bytes:
        """What a model is sent: upright RGB on white, as PNG or JPEG, within providers' limits."""
        return self._source if isinstance(self._source, bytes) else self._prepared()

    @property
    def media_type(self) -> str:
        return "image/png" if self.data.startswith(_PNG_SIGNATURE) else "image/jpeg"

    def image(self) -> Image.Image:
        return _open(self.data).convert("RGB")

    @cached(_previews, key=attrgetter("digest"), lock=_previews_lock)
    def preview(self) -> bytes:
        """A WebP of a few kilobytes, for reports."""
        return _encode_preview(_shrunk(_open(self._read())))

    def __reduce__(self) -> tuple[type["Picture"], tuple[str, tuple[int, int], bytes]]:
        return Picture, (self.digest, self.size, self.data)

    # Requests for one picture come together: one thread prepares it while the others wait.
    @cached(
        LRUCache(24 * limits.MEGABYTE, getsizeof=len),
        key=attrgetter("digest"),
        condition=threading.Condition(),
    )
    def _prepared(self) -> bytes:
        return _prepare(self._read())

    def _read(self) -> bytes:
        if isinstance(self._source, bytes):
            return self._source
        source = limits.read_bytes(self._source, limits.PICTURE_BYTES)
        if hashlib.sha256(source).hexdigest() == self.digest:
            return source
        raise InputError(f"{self._source}: the picture changed during the run. Repeat the command.")


def load_picture(path: Path) -> Picture:
    """Decode a file to its last pixel, so that a broken one is found before anything is asked."""
    source = limits.read_bytes(path, limits.PICTURE_BYTES)
    try:
        image = _open(source)
        width, height = image.size
        if width * height > limits.PICTURE_PIXELS:
            amount = f"the picture has {width} x {height} pixels"
            raise limits.past_limit(path, amount, limits.PICTURE_PIXELS)
        # Decoding alone does not look at a PNG's checksums or its end.
        _open(source).verify()
        size = _fit(_upright_size(image), LONG_EDGE)
        small = _shrunk(image)
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        amount = "the picture has too many pixels"
        raise limits.past_limit(path, amount, limits.PICTURE_PIXELS) from error
    except UnidentifiedImageError as error:
        if source.startswith(b"version https://git-lfs"):
            cause = "a Git LFS pointer, not the picture. Run `git lfs pull`"
        else:
            cause = "not a PNG, JPEG, WebP, GIF, TIFF, BMP or AVIF picture"
        raise InputError(f"{path}: {cause}.") from error
    except Exception as error:  # Pillow's decoders raise many unrelated types for bad data.
        raise InputError(f"{path}: the picture is damaged ({error}).") from error

    digest = hashlib.sha256(source).hexdigest()
    # The pixels are at hand, which saves a second decoding for as many previews as fit.
    if _previews.currsize + _PREVIEW_EDGE**2 <= _previews.maxsize:
        preview = _encode_preview(small)
        with _previews_lock:
            _previews[digest] = preview
    return Picture(digest=digest, size=size, _source=path.absolute())


def _open(source: bytes) -> Image.Image:
    return Image.open(BytesIO(source), formats=_FORMATS)


def _orientation(image: Image.Image) -> int:
    with _turn_to_decode(image):
        # A PNG may keep its EXIF after the pixels, and then this decodes them.
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))


def _upright_size(image: Image.Image) -> tuple[int, int]:
    # Pillow turns a TIFF by itself.
    on_its_side = image.format != "TIFF" and 5 <= _orientation(image) <= 8
    return (image.height, image.width) if on_its_side else image.size


def _turn_to_decode(image: Image.Image) -> AbstractContextManager[object]:
    return _one_large_picture if image.width * image.height > _LARGE_PIXELS else nullcontext()


def _fit(size: tuple[int, int], edge: int) -> tuple[int, int]:
    scale = min(1.0, edge / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _shrunk(image: Image.Image) -> Image.Image:
    # No model sees a preview, so it may be shrunk in a coarser way that is many times as fast.
    return _decode(image, _PREVIEW_EDGE, Image.Resampling.HAMMING, reducing_gap=1.0)


def _decode(
    image: Image.Image,
    edge: int,
    resample: int = Image.Resampling.LANCZOS,
    reducing_gap: float = 2.0,
) -> Image.Image:
    """The first frame, upright, as RGB on white, with no side longer than `edge`."""
    size = _fit(_upright_size(image), edge)
    with _turn_to_decode(image):
        # A JPEG decodes several times faster at a half or a quarter of its size.
        image.draft(None, _fit(image.size, 2 * edge))
        ImageOps.exif_transpose(image, in_place=True)
        small = _eight_bit(image).resize(size, resample, reducing_gap=reducing_gap)
        image.close()
    # A new image also leaves behind the source's colour profile and other metadata.
    canvas = Image.new("RGB", size, "white")
    canvas.paste(small, mask=small if small.mode == "RGBA" else None)
    return canvas


def _eight_bit(image: Image.Image) -> Image.Image:
    if image.mode == "F" or image.mode.startswith("I"):
        image = _narrow_grey(image)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _narrow_grey(image: Image.Image) -> Image.Image:
    """Scale deep grey to 8 bits. Pillow's own conversion clips it, which gives a white page."""
    import numpy as np

    values = np.asarray(image)
    if image.mode.startswith("I;16"):
        white = 65535.0
    else:
        # 32-bit files do not say what white is: take the least usual value that holds them.
        brightest = float(np.nanmax(values))
        white = next((top for top in (1.0, 255.0, 65535.0) if brightest <= top), brightest)
    scaled = np.nan_to_num(np.multiply(values, 255 / white, dtype=np.float32), copy=False)
    grey = np.rint(scaled.clip(0, 255, out=scaled), out=scaled).astype(np.uint8)
    if "transparency" in image.info:
        grey[values == image.info["transparency"]] = 255
    return Image.fromarray(grey)


def _prepare(source: bytes) -> bytes:
    image = _open(source)
    if _is_ready(image, source):
        return source
    photograph = image.format in ("JPEG", "MPO")
    upright = _decode(image, LONG_EDGE)
    if not photograph:
        lossless = encode(upright, "PNG", compress_level=3)
        if len(lossless) <= PREPARED_BYTES:
            return lossless
    sharp = encode(upright, "JPEG", quality=95, subsampling=0)
    # Even pure noise fits at the lower quality.
    return sharp if len(sharp) <= PREPARED_BYTES else encode(upright, "JPEG", quality=85)


def _is_ready(image: Image.Image, source: bytes) -> bool:
    return (
        (image.format == "JPEG" or (image.format == "PNG" and source[_PNG_BIT_DEPTH_OFFSET] == 8))
        and image.mode == "RGB"
        and not image.has_transparency_data
        and not getattr(image, "is_animated", False)
        and max(image.size) <= LONG_EDGE
        and len(source) <= PREPARED_BYTES
        # Asking a PNG for its EXIF decodes it, so first look whether it can hold any.
        and (not _may_be_turned(image, source) or _orientation(image) == 1)
    )


def _may_be_turned(image: Image.Image, source: bytes) -> bool:
    marks = (b"eXIf", b"Raw profile type exif", b"XML:com.adobe.xmp")
    return image.format != "PNG" or any(mark in source for mark in marks)


def _encode_preview(image: Image.Image) -> bytes:
    # The plugin is imported by name: Pillow would otherwise load all its formats to find it.
    return encode(image, WebPImagePlugin.WebPImageFile.format, quality=55, method=0)


def encode(image: Image.Image, kind: str, **options: int) -> bytes:
    buffer = BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()
