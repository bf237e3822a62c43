import sys

import pytest
from support.builders import item_records, write_benchmark_file
from support.report_runs import asked, losing, page_data, page_text, scored

from scriptgap import api
from scriptgap.reporting import browser
from scriptgap.runs.run_folder import read_previews


@pytest.fixture
def pictured(tmp_path):
    """Six items whose pictures are in place."""
    records = item_records(6)
    write_benchmark_file(tmp_path, records)
    return records


def pictures(result):
    data = page_data(result)
    items = (data["pool"][item] for item, _ in data["runs"][0]["rows"])
    return {id: picture and data["pool"][picture] for id, _, picture, *_ in items}


def test_score_shows_the_pictures_that_run_shows(tmp_path, pictured):
    interval = sys.getswitchinterval()
    imported = scored(tmp_path, losing(2), pictured)
    ran = asked(tmp_path / "other", lambda seen: seen.right, 6)
    assert all(pictures(imported).values())
    assert pictures(imported) == pictures(ran)
    assert imported.signature.split("@")[1][:8] == ran.signature.split("@")[1][:8]
    assert "No picture" not in page_text(imported)
    assert sys.getswitchinterval() == interval


def test_a_missing_or_broken_picture_is_a_note(tmp_path, pictured):
    (tmp_path / "images/1.png").unlink()
    (tmp_path / "images/4.png").write_bytes(b"not a picture")
    result = scored(tmp_path, losing(2), pictured)
    assert result.complete
    assert [id for id, picture in pictures(result).items() if not picture] == ["q1", "q4"]
    assert "No picture is shown for 2 items, such as q1" in page_text(result, "items")


def test_only_the_items_on_the_page_get_a_preview(tmp_path, pictured, monkeypatch):
    for module in (api, browser):
        monkeypatch.setattr(module, "MOST_ITEMS", 2)
    result = scored(tmp_path, lambda number, script: script != "roman" or number < 4, pictured)
    assert [id for id, picture in pictures(result).items() if picture] == ["q4", "q5"]
    assert len(read_previews(tmp_path / "run")) == 2
