"""Take a model's formatting out of its reply."""

import html
import json
import re

_MAY_HOLD_MARKUP = re.compile(r"[\\<&*~]")
_JSON_ESCAPES = re.compile(r'(?>(?:\\u[0-9a-fA-F]{4}|\\["/]|\\[nr](?![a-z])|\\n(?=\w+:))+)')
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"\\d?frac\{(\w{1,20})\}\{(\w{1,20})\}", r"\1/\2"),
        # A box or an answer tag is a marker like any other.
        (r"\\(?:boxed|fbox)\b|<(?:final_)?answer>|<\|begin_of_box\|>", " answer: "),
        (r"</(?:final_)?answer>|<\|end_of_box\|>|<br ?/?>|</(?:p|li|div)>|<eo[ae]>", "\n"),
        (r"~~([^~\n]{1,200})~~", r"✗ \1"),
        (r"\\(?:text|math)[a-z]{0,4}(?=\{)|\\[\[\](),;! ]|\*\*", " "),
        (r"<\|[^<>\n]{1,40}\|>|<(?:end_of_\w{1,12}|eos|pad)>", " "),
        (r"</?(?:b|i|u|s|p|em|strong|span|code|div|li|ul|ol)>", " "),
        # Any other tag may be a marker in another language.
        (r"<(\w{1,20})>([^<]{1,200})</\1>", r" [\1] \2\n"),
    )
]


def without_markup(text: str) -> str:
    """Plain text for LaTeX, HTML, JSON's escapes and a tokenizer's special tokens."""
    if not _MAY_HOLD_MARKUP.search(text):
        return text
    if "{" in text and '"' in text:
        text = _JSON_ESCAPES.sub(lambda found: json.loads(f'"{found[0]}"'), text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return re.sub(r"&#?\w{2,8};", lambda found: html.unescape(found[0]), text)
