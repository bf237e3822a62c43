"""The fonts that travel inside the page, since a reader's machine may lack the scripts."""

import sys
from base64 import b64encode
from collections.abc import Iterable
from itertools import filterfalse

import numpy as np
import uharfbuzz

from scriptgap.languages.fonts import Font, fonts_for

# Latin letters, punctuation and symbols are on every machine, and stay in the page's own face.
_RANGES = ((0x0370, 0x1DFF), (0x1F00, 0x1FFF), (0x200C, 0x200D), (0x2C00, 0x3FFFF))
# The records of a font's name table that hold its licence.
_LICENCE_NAMES = (13, 14)


def characters_in(texts: Iterable[str]) -> set[str]:
    """The characters of the texts that are not plain ASCII, and so may need a font."""
    # A page has millions, and a set would take several times as long.
    seen = np.zeros(sys.maxunicode + 1, dtype=np.bool_)
    for text in filterfalse(str.isascii, texts):
        seen[np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)] = True
    return set(map(chr, np.flatnonzero(seen)))


def needed_fonts(characters: Iterable[str]) -> list[Font]:
    """Each file once. The text decides, since a model may reply in any script."""
    return list({font.path: font for font in fonts_for(characters)}.values())


def font_rules(fonts: Iterable[Font], characters: set[str]) -> str:
    """Style rules that set `--scripts` to fonts cut down to these characters."""
    wanted = [c for c in map(ord, characters) if any(low <= c <= high for low, high in _RANGES)]
    ranges = ",".join(f"U+{low:X}-{high:X}" for low, high in _RANGES)
    rules, families = [], []
    for number, font in enumerate(fonts):
        families.append(f"script{number}")
        rules.append(
            f"@font-face{{font-family:{families[-1]};font-weight:400 700;unicode-range:{ranges};"
            f"src:url(data:font/ttf;base64,{b64encode(_subset(font, wanted)).decode()})}}\n"
        )
    return "".join(rules) + f":root{{--scripts:{','.join([*families, 'var(--latin)'])}}}\n"


def _subset(font: Font, characters: list[int]) -> bytes:
    request = uharfbuzz.SubsetInput()
    # With no glyph at all, a browser would refuse the font.
    request.unicode_set.update([ord(" "), *characters])
    request.name_id_set.update(_LICENCE_NAMES)
    # A collection's first face serves for all: the text's language tag picks the regional forms.
    face = uharfbuzz.Face(uharfbuzz.Blob.from_file_path(font.path))
    return bytes(uharfbuzz.subset(face, request).blob.data)
