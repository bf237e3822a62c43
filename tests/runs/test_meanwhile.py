"""The report's modules load in a thread while replies are awaited, at no cost to the run."""

import pytest
from support.builders import write_benchmark_file
from support.scripted import Scripted

import scriptgap
from scriptgap import Reply
from scriptgap.runs import run_folder


def run(folder):
    benchmark = write_benchmark_file(folder, 4, pictures=False)
    model = Scripted(benchmark, lambda seen: Reply("", seen.right))
    return scriptgap.run(benchmark, model, out=folder / "run")


def test_ctrl_c_while_the_thread_starts_keeps_the_first_reply(tmp_path, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("scriptgap.runs.runner.ThreadPoolExecutor.submit", interrupted)
    with pytest.raises(scriptgap.Interrupted):
        run(tmp_path)
    with run_folder.reading(tmp_path / "run") as stored:
        assert len(stored.replied()) == 1


def test_an_error_in_the_thread_does_not_end_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr("scriptgap.running._load_reporting", lambda: 1 / 0)
    assert run(tmp_path).complete
