"""The terminal. Results go to standard output, and all else to standard error."""

import re

from rich.console import Console

from scriptgap.files.text import with_names_decoded

# Escape codes could redraw the screen, and direction overrides could reorder a whole line.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def out() -> Console:
    return Console(markup=False, emoji=False, highlight=False)


def printable(text: str) -> str:
    """Escape the control characters in a user's or a model's text: a terminal would obey them."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], with_names_decoded(text))
