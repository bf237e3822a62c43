"""--batch through the real SDKs: nothing is paid for twice, and no result is lost."""

import itertools
import subprocess
import threading
import time
from collections import Counter

import pytest
from support.batch_servers import Batches
from support.builders import write_benchmark_file
from support.cli import COMMAND, cli
from support.servers import HANG_UP, Http, Say, error

import scriptgap
from scriptgap.models.hosted import batching
from scriptgap.models.hosted.batch_api import BatchApi
from scriptgap.runs.store import Store

MODELS = ("openai/any", "anthropic/claude-haiku-4-5", "google/gemini-any")
ITEMS, REQUESTS = 4, 12
each_provider = pytest.mark.parametrize("model", MODELS)


class Killed(BaseException):
    """Nothing catches it, so the folder is left as by `kill -9`."""


def echo(call):
    """A reply that tells which request it belongs to."""
    return f"{call.text} {hash(tuple(call.pictures))}"


@pytest.fixture
def provider(server, monkeypatch):
    for name in ("FIRST_POLL", "LONGEST_POLL", "LISTING_SECONDS"):
        monkeypatch.setattr(batching, name, 0.001)
    # The page and the figures are slow to draw, and no part of these tests.
    monkeypatch.setattr("scriptgap.api.write_paper_files", lambda result, folder: None)
    for module in ("scriptgap.api", "scriptgap.reporting.page"):
        monkeypatch.setattr(f"{module}.write_page", lambda result, path: path)
    server.reply = echo
    return Batches(server)


@pytest.fixture
def benchmark(tmp_path):
    return write_benchmark_file(tmp_path / "benchmark", ITEMS)


@pytest.fixture
def run(benchmark, server, provider):
    def finished(model, **options):
        usual = {"base_url": server.url, "out": "run", "batch": True, "progress": False}
        return scriptgap.run(benchmark, model, **usual | options)

    return finished


def replies(result):
    return {
        (row.experiment, row.condition, row.id, row.script): row.reply for row in result.outcomes
    }


def assert_paid_once(result, server, provider):
    assert result.complete
    paid = [echo(call) for call in (*server.calls, *provider.billed)]
    assert Counter(paid) == Counter(row.reply for row in result.outcomes)


@each_provider
def test_a_batch_asks_what_live_calls_would_and_shares_their_keys(run, server, provider, model):
    options = {"experiments": "fewshot", "shots": 1, "limit": 1, "protocol": "paper"}
    options["reasoning_effort"] = "low"
    batched = run(model, **options)
    assert (len(server.calls), len(provider.all), provider.files) == (1, 1, {})
    asked = [*server.calls, *provider.billed]

    assert replies(run(model, batch=False, **options)) == replies(batched)
    assert len(server.calls) == 1
    assert replies(run(model, batch=False, out="live", **options)) == replies(batched)

    def content(call):
        settings = {k: v for k, v in call.settings.items() if k not in ("messages", "system")}
        return str(call.turns), str(sorted(settings.items())).lower().replace("_", "")

    assert sorted(map(content, asked)) == sorted(map(content, server.calls[1:]))


def test_a_live_call_settles_the_settings_first(run, server, provider):
    server.reply = lambda c: error(400, "No temperature.") if "temperature" in c.body else "yes"
    assert run("openai/any").complete
    assert (len(server.calls), len(provider.all), len(provider.billed)) == (2, 1, REQUESTS - 1)


@each_provider
def test_files_are_split_by_bytes_at_whole_items(run, server, provider, monkeypatch, model):
    monkeypatch.setattr(BatchApi, "most_bytes", 4500)
    assert_paid_once(run(model), server, provider)
    pictures = [{call.pictures[0] for call in batch.calls.values()} for batch in provider.all]
    assert (len(pictures) > 1, sum(map(len, pictures))) == (True, ITEMS)
    assert all(batch.size <= 4500 for batch in provider.all)


def test_an_item_that_is_too_large_for_one_file_is_split(run, server, provider, monkeypatch):
    monkeypatch.setattr(BatchApi, "most_bytes", 100)
    assert_paid_once(run("openai/any", limit=2), server, provider)
    assert len(provider.all) == 5


@each_provider
@pytest.mark.parametrize(
    ("method", "call", "after"),
    [
        pytest.param("save_batch", 1, False, id="before the record"),
        pytest.param("save_batch", 1, True, id="between record and submit"),
        pytest.param("save_batch", 2, False, id="between submit and record"),
        pytest.param("save", 6, True, id="while collecting"),
        pytest.param("drop_batch", 1, False, id="after collecting"),
    ],
)
def test_a_kill_at_any_step(run, server, provider, monkeypatch, model, method, call, after):
    real, calls = getattr(Store, method), itertools.count(1)

    def dying(*arguments):
        dies = next(calls) == call
        if after or not dies:
            real(*arguments)
        if dies:
            raise Killed

    monkeypatch.setattr(Store, method, dying)
    with pytest.raises(Killed):
        run(model)
    # Somebody else's batches of the same size, which fill the list's first page.
    wire = model.partition("/")[0]
    for _ in range(2):
        others = [(f"other{n}", {}) for n in range(REQUESTS - 1)]
        provider.add(wire, others).fate = "cancelled"

    assert_paid_once(run(model), server, provider)
    assert len(provider.all) == 3


def test_a_real_kill_while_the_provider_accepts_a_batch(run, benchmark, server, provider):
    model, accepted = MODELS[0], threading.Event()
    flags = ["--model", model, "--base-url", server.url, "--out", "run", "--batch"]
    with subprocess.Popen([*COMMAND, "run", benchmark, *flags]) as process:
        provider.at = lambda step: (
            step == "created" and (process.kill(), accepted.set(), HANG_UP)[2]
        )
        try:
            assert accepted.wait(120)
        finally:
            process.kill()
    assert_paid_once(run(model), server, provider)
    assert len(provider.all) == 1


@each_provider
def test_faults_on_the_way_pay_nothing_twice(run, server, provider, model):
    faults = {
        "creating": iter([error(500)]),
        "created": iter([HANG_UP]),
        "state": iter([error(503), Http(200, b"<html>")]),
        "results": iter([HANG_UP, Http(200, b"<html>")]),
    }
    provider.at = lambda step: next(faults[step], None)
    assert_paid_once(run(model), server, provider)
    assert len(provider.all) == 1


@each_provider
def test_expired_and_failed_lines_go_into_the_next_batch(run, server, provider, model):
    provider.fates, calls = iter(["expired"]), itertools.count()
    server.reply = lambda call: error(500) if next(calls) == 2 else echo(call)
    assert_paid_once(run(model), server, provider)
    assert len(server.calls) == 1 < len(provider.all)


@each_provider
def test_a_rejected_line_is_a_failed_call_and_a_filtered_one_a_refusal(
    run, server, provider, model
):
    odd = {2: error(400, "The picture is bad."), 3: error(400, "Against the content policy.")}
    calls = itertools.count()
    server.reply = lambda call: odd.get(next(calls)) or echo(call)
    result = run(model)
    outcomes = Counter(row.outcome for row in result.outcomes)
    assert (outcomes["error"], outcomes["refused"], len(provider.all)) == (1, 1, 1)
    assert "The picture is bad" in result.verdict


@each_provider
def test_a_cancelled_batch_is_not_submitted_again_unasked(run, provider, model):
    provider.fates = iter(["cancelled"])
    assert (run(model).complete, len(provider.all)) == (False, 1)


@each_provider
def test_a_full_queue_gets_smaller_batches_in_turn(run, server, provider, model):
    provider.room = 5
    assert_paid_once(run(model), server, provider)


@pytest.mark.parametrize("again", [{}, {"batch": False}, {"limit": 1}])
def test_ctrl_c_leaves_the_batch_for_the_next_command(run, server, provider, monkeypatch, again):
    def interrupt(self, seconds):
        if seconds:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(batching.Batching, "_pause", interrupt)
        with pytest.raises(scriptgap.Interrupted) as ended:
            run("openai/any")
    assert "1 batch is still with the provider" in ended.value.result.verdict
    assert run("openai/any", dry_run=True).requests == 0
    assert_paid_once(run("openai/any", **again), server, provider)


def test_a_batch_that_is_not_found_is_kept_and_not_asked_again(run, server, provider):
    provider.at = lambda step: step == "state" and error(404, "No such batch.")
    for options in ({}, {"batch": False}):
        assert "Use the key that submitted it" in run("openai/any", **options).verdict
    provider.at = lambda step: None
    assert_paid_once(run("openai/any"), server, provider)


def test_a_server_with_no_batch_api_stops_the_run(run, server, provider):
    provider.at = lambda step: error(404, "Not found.")
    assert "Run without --batch" in run("openai/any").verdict
    assert_paid_once(run("openai/any", batch=False), server, provider)


def test_a_line_cut_off_by_unforeseen_thinking_is_asked_again_with_room(run, server, provider):
    def reply(call):
        if not provider.all:
            return "yes"
        return Say(None, "length", thinking="hm") if call.cap < 1000 else Say("yes", thinking="hm")

    server.reply = reply
    assert not run("openai/any").complete
    assert {row.reply for row in run("openai/any").outcomes} == {"yes"}


def test_lines_cut_off_by_thinking_count_towards_the_cap(run, server, provider):
    def reply(call):
        if not provider.all:
            return Say("yes", tokens=(1000, 1))
        return Say(None, "length", thinking="hm", tokens=(1000, 64))

    server.reply = reply
    # A live call costs $1, and a line half of that.
    for _ in range(2):
        assert not run("openai/any", max_cost=5, price=(1000, 0)).complete
        assert provider.billed
        assert len(server.calls) + len(provider.billed) / 2 <= 5


def test_a_finished_batch_that_names_no_results_yet_is_not_paid_twice(run, server, provider):
    counts = {"total": 11, "completed": 11, "failed": 0}
    early = iter([Http(200, {"id": "b2", "status": "completed", "request_counts": counts})])
    provider.at = lambda step: step == "state" and next(early, None)
    assert_paid_once(run("openai/any"), server, provider)
    assert len(provider.all) == 1


def test_a_batch_from_another_model_is_kept_and_never_mixed(run, server, provider):
    server.reply = lambda call: Say("yes", model="new" if provider.all else "old")
    assert "old answered in place of new" in run("openai/any").verdict
    assert run("openai/any").complete
    assert (len(server.calls), len(provider.billed)) == (2, REQUESTS - 1)


def test_the_cap_holds_at_batch_prices_for_the_served_model(run, server, provider):
    server.reply = lambda call: Say("yes", model="claude-opus-4-1", tokens=(1000, 10))
    live, model = 0.015 + 0.00075, MODELS[1]
    for cap in (0.08, 0.13):
        result = run(model, max_cost=cap)
        spent = live * (len(server.calls) + len(provider.billed) / 2)
        assert sum(row["cost_usd"] for row in result.to_dict()["usage"]) == pytest.approx(spent)
        assert spent <= cap
    # Twelve live calls would have cost 0.19.
    assert result.complete


def test_the_command_prices_a_batch_and_says_how_it_stands(benchmark, server, provider):
    command = ["run", benchmark, "--model", MODELS[1], "--base-url", server.url]
    live, batch = (cli(*command, "--dry-run", "--json", *f).json for f in ([], ["--batch"]))
    assert batch["cost_usd"] == pytest.approx(live["cost_usd"] / 2)
    refused = cli("run", benchmark, "--model", "xai/grok-any", "--batch")
    assert (refused.exit_code, "--batch is for" in refused.stderr) == (2, True)
    done = cli("run", benchmark, "--model", MODELS[0], "--base-url", server.url, "--batch")
    assert done.exit_code == 0
    assert "(1 in progress): 0 of 11 requests are done" in done.stderr


def test_a_study_batches_the_models_that_can(benchmark, server, provider, tmp_path):
    (tmp_path / "study.toml").write_text(
        f'benchmarks = ["benchmark/benchmark.json"]\nbase_url = "{server.url}"\nprice = [1, 1]\n'
        'models = ["openai/one", "openai/two", "xai/grok-any"]\n'
    )
    # No batch ends before both are there, so neither run may wait for the other.
    provider.held = True
    provider.at = lambda step: setattr(provider, "held", len(provider.all) < 2)
    done = cli("study", "study.toml", "--batch", "--max-cost", 1, "--json")
    assert done.exit_code == 0, done.stderr
    assert (len(server.calls), len(provider.billed)) == (REQUESTS + 2, 2 * (REQUESTS - 1))
    assert "The study's batch does not apply to xai/grok-any." in done.json["notes"]


def test_a_study_spends_what_a_collected_batch_leaves_over(benchmark, server, provider, tmp_path):
    def study(*models):
        (tmp_path / "s.toml").write_text(
            f'benchmarks = "benchmark"\nbase_url = "{server.url}"\nprice = [0, 1000]\n'
            f"models = {list(models)}"
        )
        return scriptgap.study("s.toml", batch=True, max_cost=cap)

    server.reply = lambda call: Say("yes", tokens=(10, 1))
    provider.at, cap = (lambda step: step == "state" and error(404, "No such batch.")), 100
    assert not study("openai/one").complete
    # The batch may cost over $0.30, and will cost less than a cent.
    provider.at, cap = (lambda step: time.sleep(0.2 * (step == "results"))), 0.3
    assert study("openai/one", "xai/grok-any").complete
