"""A list of options that was saved into one cell."""

import ast
import json
import re
import warnings

from scriptgap.files.rows import CellError, quoted

_ELEMENT = re.compile(
    r"""\s*("(?>(?:[^"\\]|\\.)*)"|'(?>(?:[^'\\]|\\.)*)'|-?\d+(?:\.\d+)?)\s*,?\s*"""
)


def split_options(text: str) -> list[str]:
    """Read a JSON, Python or NumPy list, or options separated by "|" or by line breaks."""
    if text.startswith("[") and text.endswith("]") and (options := _literal(text)) is not None:
        return options
    for separator in "|\n":
        if separator in text:
            return text.split(separator)
    if text:
        raise CellError(
            f"the options {quoted(text)} are not a list. "
            'Write ["one", "two"] or one | two; a comma may be part of an option.'
        )
    return []


def _literal(text: str) -> list[str] | None:
    # NumPy writes no commas, so that Python would join its strings into one.
    options, at = [], 1
    while match := _ELEMENT.match(text, at):
        element, at = match[1], match.end()
        try:
            options.append(_unquote(element))
        except (ValueError, SyntaxError):
            return None
    return options if text[at:].strip() == "]" else None


def _unquote(element: str) -> str:
    if element.startswith("'"):
        with warnings.catch_warnings(action="error"):
            text = str(ast.literal_eval(element))
    else:
        text = str(json.loads(element, strict=False, parse_int=str, parse_float=str))
    # Half of an escaped character raises a ValueError here, and not when the run is stored.
    text.encode("utf-8")
    return text
