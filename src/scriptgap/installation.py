"""The command that adds an extra to this copy of scriptgap, however it was installed.

The package is on no registry, so asking for it by name alone could fetch a stranger's.
"""

import json
import os
import re
import shlex
import sys
from importlib.metadata import Distribution, distributions
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

_PACKAGE = Path(__file__).parent


def install_command(extra: str) -> str | None:
    """None if this copy was neither installed nor is in a checkout."""
    # The metadata beside the package is this copy's. Another copy may be installed elsewhere.
    installed = next(iter(distributions(name="scriptgap", path=[str(_PACKAGE.parent)])), None)
    checkout = _PACKAGE.parents[1]
    if installed is not None:
        source = _source(installed)
        wanted = [f"scriptgap[{extra}] @ {source}"] if source else _requirements(installed, extra)
    elif _PACKAGE.parent.name == "src" and (checkout / "pyproject.toml").is_file():
        wanted = ["--editable", f"{checkout}[{extra}]"]
    else:
        return None
    # An environment that uv made has no pip.
    installer = (
        [sys.executable, "-m", "pip", "install"]
        if find_spec("pip")
        else ["uv", "pip", "install", "--python", sys.executable]
    )
    return " ".join(map(_quoted, [*installer, *wanted]))


def _source(installed: Distribution) -> str | None:
    """The URL that gives this very code again: a wheel, or a repository at its commit."""
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    url = urlsplit(origin.get("url", ""))
    # A user's name or a query may be a token, and errors get pasted into reports.
    may_be_secret = url.query or url.password or url.username not in (None, "git")
    is_gone = url.scheme == "file" and not Path(url2pathname(url.path)).exists()
    if may_be_secret or is_gone or "subdirectory" in origin:
        return None
    if vcs := origin.get("vcs_info"):
        # Older pips refuse such a URL unless it names a host.
        address = origin["url"].replace("file:///", "file://localhost/")
        return f"{vcs['vcs']}+{address}@{vcs['commit_id']}"
    # A folder, or a branch's archive, may hold another version by now.
    return str(origin["url"]) if url.path.endswith(".whl") else None


def _requirements(installed: Distribution, extra: str) -> list[str]:
    marker = re.compile(rf"""\s*(?:;|\band)\s*extra == ['"]{re.escape(extra)}['"]$""")
    return [marker.sub("", each) for each in installed.requires or () if marker.search(each)]


def _quoted(word: str) -> str:
    if os.name == "nt":
        return word if re.fullmatch(r"[\w.:\\-]+", word) else f'"{word}"'
    return shlex.quote(word)
