"""The command that a missing extra's message gives, for each way of installing."""

import json
import shlex
import sys

import pytest

from scriptgap import InputError, installation
from scriptgap.errors import import_extra

METADATA = """Name: scriptgap
Requires-Dist: numpy>=2
Requires-Dist: wordfreq>=3.1,<4; extra == 'words'
Requires-Dist: old; (python_version < '3.12') and extra == 'words'
Requires-Dist: torch; extra == 'local'
"""
REQUIREMENTS = ["wordfreq>=3.1,<4", "old; (python_version < '3.12')"]
GIT = {"vcs_info": {"vcs": "git", "commit_id": "abc123", "requested_revision": "main"}}


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setattr(installation, "_PACKAGE", tmp_path / "site" / "scriptgap")
    info = tmp_path / "site" / "scriptgap-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(METADATA, "utf-8")
    return info


def command():
    with pytest.raises(InputError, match="needs no_such_module") as refused:
        import_extra("no_such_module", "words")
    return shlex.split(str(refused.value).partition("run: ")[2])


@pytest.mark.parametrize(
    ("url", "more", "source"),
    [
        ("{here}/it%27s%20a.whl", {}, "{here}/it%27s%20a.whl"),
        ("file:///", GIT, "git+file://localhost/@abc123"),
        ("ssh://git@example.org/a.git", GIT, "git+ssh://git@example.org/a.git@abc123"),
        ("{here}/gone.whl", {}, None),
        ("{here}/gone", GIT, None),
        ("{here}", {"dir_info": {}}, None),
        ("https://git:secret@example.org/a.git", GIT, None),
        ("https://secret@example.org/a.git", GIT, None),
        ("https://example.org/a.whl?token=secret", {}, None),
        (None, {}, None),
    ],
)
def test_the_command_names_this_copys_source_or_else_the_requirements(
    tmp_path, site, url, more, source
):
    (tmp_path / "it's a.whl").touch()
    here = tmp_path.as_uri()
    if url:
        origin = json.dumps({"url": url.format(here=here), **more})
        (site / "direct_url.json").write_text(origin, "utf-8")
    wanted = [f"scriptgap[words] @ {source.format(here=here)}"] if source else REQUIREMENTS
    assert command() == [sys.executable, "-m", "pip", "install", *wanted]


@pytest.mark.usefixtures("site")
def test_an_environment_without_pip_gets_uvs_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pip", None)
    assert command() == ["uv", "pip", "install", "--python", sys.executable, *REQUIREMENTS]


def test_a_bare_copy_of_the_package_gets_no_command(tmp_path, monkeypatch):
    monkeypatch.setattr(installation, "_PACKAGE", tmp_path / "vendor" / "scriptgap")
    assert command() == []
