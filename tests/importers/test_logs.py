"""Logs that the real harnesses wrote (see logs/README.md), and VLMEvalKit's tables."""

import json
import shutil
import tracemalloc
import zipfile
from pathlib import Path

import polars as pl
import pytest
from support.cli import cli, metric

import scriptgap
from scriptgap import InputError
from scriptgap.files import limits, streams
from scriptgap.files.streams import json_archive, json_members
from scriptgap.importers.sources import split_name

LOGS = Path(__file__).with_name("logs")
SCRIPTS = ("srp_Cyrl", "srp_Latn")


def accuracies(result, name="accuracy"):
    return [metric(result, name, script=script)["value"] for script in SCRIPTS]


def inspects_own(folder):
    found = {}
    for path in folder.iterdir():
        if path.suffix == ".json":
            header = json.loads(path.read_text(encoding="utf-8"))
        else:
            with json_archive(path) as archive:
                header = archive["header.json"]()
        [scores] = header["results"]["scores"]
        found[header["eval"]["task"][-8:]] = scores["metrics"]["accuracy"]["value"]
    return pytest.approx([found[script] for script in SCRIPTS])


def harness_own(folder, task, score):
    [results] = folder.rglob("*results*.json")
    tasks = json.loads(results.read_text(encoding="utf-8"))["results"]
    return pytest.approx([tasks[f"{task}_{script}"][score] for script in SCRIPTS])


def samples(task):
    return sorted((LOGS / "lm-eval").glob(f"*/samples_{task}_*"))


def rewritten(path, to, change):
    records = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    Path(to).write_text("\n".join(map(json.dumps, change(records))), encoding="utf-8")
    return Path(to)


def test_inspects_verdicts_are_kept_and_our_matcher_is_heard():
    folder = LOGS / "inspect" / "parser"
    result = cli("score", folder, "--out", "run", "--json").json
    assert accuracies(result) == inspects_own(folder) == [1 / 3, 1]
    assert accuracies(result, "accuracy_by_matcher") == [5 / 6, 1]
    assert "differs from Inspect on 3 replies" in result["verdict"]
    assert accuracies(scriptgap.report("run", matcher="controlled")) == [5 / 6, 1]
    scriptgap.score(folder, matcher="controlled", out="ours")
    assert accuracies(scriptgap.check("ours").result) == [5 / 6, 1]


def test_replies_are_read_in_the_order_that_inspect_showed():
    folder = LOGS / "inspect" / "shuffled"
    result = scriptgap.score(folder)
    assert accuracies(result) == inspects_own(folder) == accuracies(result, "accuracy_by_matcher")
    assert any(row.order != (0, 1, 2, 3) for row in result.outcomes)


def test_options_shuffled_apart_need_the_benchmark_to_be_paired():
    folder = LOGS / "inspect" / "reshuffled"
    with pytest.raises(InputError, match="differs between scripts for 3 of 6 items"):
        scriptgap.score(folder)
    scriptgap.import_benchmark(sorted((LOGS / "belebele").iterdir()), "items.json")
    result = scriptgap.score(folder, "items.json", matcher="controlled")
    assert accuracies(result) == inspects_own(folder) == [1, 1]


def test_an_error_is_a_failed_call_and_the_token_cap_a_cut_off():
    done = cli("score", LOGS / "inspect" / "rough", "--json")
    counts = done.json["outcome_counts"][0]
    assert (done.exit_code, counts["error"], counts["truncated"], counts["wrong"]) == (3, 1, 1, 0)
    assert accuracies(done.json) == inspects_own(LOGS / "inspect" / "rough")


def test_epochs_are_tries_of_one_item():
    folder = LOGS / "inspect" / "epochs"
    result = scriptgap.score(folder)
    assert accuracies(result) == inspects_own(folder)
    assert {row.n for row in result.metrics} == {6}
    assert len(result.outcomes) == 36
    assert "could not confirm" in " ".join(result.notes)


@pytest.mark.parametrize(
    ("task", "wanted", "score"),
    [
        ("yard", None, "acc,none"),
        ("say", None, "exact_match,strict"),
        ("say", "exact_match,loose", "exact_match,loose"),
    ],
)
def test_accuracies_equal_those_of_lm_eval(task, wanted, score):
    result = scriptgap.score(samples(task), metric=wanted)
    assert accuracies(result) == harness_own(LOGS / "lm-eval", task, score)
    assert result.findings[0]["model"] == "tiny/dummy"
    if task == "yard":
        # The two files list their rows in opposite orders.
        assert {row.id for row in result.outcomes} >= {"https://example.org/0#1"}
        assert result.evaluations[0].ties == ["3 groups"]
    else:
        assert accuracies(result, "accuracy_by_matcher") == [5 / 6, 5 / 6]


def test_accuracies_equal_those_of_lmms_eval():
    result = scriptgap.score(LOGS / "lmms-eval")
    assert accuracies(result) == harness_own(LOGS / "lmms-eval", "say", "exact_match,none")
    assert result.evaluations[0].chance == 0.25


def test_rows_in_another_order_are_not_paired_by_number():
    cyrillic, latin = samples("say")
    turned = rewritten(latin, latin.name, lambda rs: [r | {"doc_id": 5 - r["doc_id"]} for r in rs])
    with pytest.raises(InputError, match=r"cannot be paired by number(.|\n)*line \d"):
        scriptgap.score([shutil.copy(cyrillic, "."), turned])


def test_a_script_may_be_given_and_two_languages_are_no_two_scripts():
    Path("logs").mkdir()
    for path in samples("say"):
        for language in ("srp", "tat"):
            shutil.copy(path, Path("logs") / path.name.replace("srp", language))
    with pytest.raises(InputError, match="several languages"):
        scriptgap.score("logs")
    assert scriptgap.score("logs", language="tt").evaluations[0].scripts == ("tat_Cyrl", "tat_Latn")
    one, two = (shutil.copy(path, f"{n}.jsonl") for n, path in enumerate(samples("say")))
    assert "nothing names its script" in cli("score", one, two).stderr
    result = cli("score", f"cyrillic={one}", f"latin={two}", "--json").json
    assert metric(result, "accuracy", script="latin")["value"] == 4 / 6


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda r: r | {"acc": 0.4}, "line 1: the score 'acc'.* is '0.4', which is neither"),
        (lambda r: r | {"arguments": None}, "line 1: this is not a record as lm-evaluation"),
    ],
)
def test_a_faulty_record_is_refused_by_its_line(change, message):
    cyrillic, latin = samples("yard")
    with pytest.raises(InputError, match=message):
        scriptgap.score([cyrillic, rewritten(latin, latin.name, lambda rs: map(change, rs))])


def test_a_matcher_needs_replies():
    with pytest.raises(InputError, match="needs the raw replies"):
        scriptgap.score(samples("yard"), matcher="controlled")


def test_a_log_that_is_cut_short_is_refused():
    for path in [*(LOGS / "inspect" / "parser").iterdir(), samples("say")[0]]:
        Path(path.name).write_bytes(path.read_bytes()[:-40])
        with pytest.raises(InputError, match="cut short"):
            scriptgap.score(path.name)


def test_an_archive_is_held_to_the_limits_as_unpacked(monkeypatch):
    with zipfile.ZipFile("a_srp_Cyrl.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.json", " " * 100_000)
    for limit in ("RECORD_BYTES", "LOG_BYTES"):
        monkeypatch.setattr(limits, limit, 50_000)
        with pytest.raises(InputError, match="unpacks to 100,000 bytes; the limit is 50,000"):
            scriptgap.score("a_srp_Cyrl.eval")


def test_a_large_object_is_read_a_part_at_a_time(monkeypatch):
    monkeypatch.setattr(streams, "_CHUNK", 7)
    record = {"version": 1234567890, "samples": [{"text": "ж" * 1000}] * 2000, "none": []}
    Path("log.json").write_text(json.dumps(record, indent=1, ensure_ascii=False), encoding="utf-8")
    tracemalloc.start()
    sizes = [len(str(value)) for _, value in json_members(Path("log.json"), "samples")]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sizes == [10, *[1012] * 2000, 2]
    assert peak < Path("log.json").stat().st_size / 10


def test_vlmevalkits_judged_table_supersedes_its_predictions():
    folder = Path("Some_VLM") / "T20260101"
    folder.mkdir(parents=True)
    said = {
        "srp_Cyrl": ["пас", "A", "Failed to obtain answer via API."],
        "srp_Latn": ["A", "B", "A"],
    }
    tables = {}
    for script, options in (("srp_Cyrl", ("пас", "коњ")), ("srp_Latn", ("pas", "konj"))):
        columns = {"index": [1, 2, 3], "question": "?", "A": options[0], "B": options[1]}
        tables[script] = pl.DataFrame(columns | {"answer": [*"ABA"], "prediction": said[script]})
        tables[script].write_excel(folder / f"Some_VLM_Yard_{script}.xlsx")
    result = scriptgap.score("Some_VLM", out="read")
    assert (accuracies(result), result.complete) == ([0.5, 1], False)
    assert result.findings[0]["model"] == "Some_VLM"
    for script, hits in (("srp_Cyrl", [0, 0, 1]), ("srp_Latn", [1, 1, 1])):
        judged = tables[script].with_columns(hit=pl.Series(hits))
        judged.write_excel(folder / f"Some_VLM_Yard_{script}_exact_matching_result.xlsx")
    result = scriptgap.score("Some_VLM", out="kept")
    assert (accuracies(result), accuracies(result, "accuracy_by_matcher")) == ([0, 1], [0.5, 1])


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("belebele_ace_Arab", ("belebele", "ace_Arab")),
        ("sib-zho-Hant-v2", ("sib-v2", "zho_Hant")),
        ("qa_thai_tat_Cyrl_dev", ("qa_thai_dev", "tat_Cyrl")),
        ("tat_cyrl", ("", "tat_Cyrl")),
        ("my_test_file", ("my_test_file", None)),
    ],
)
def test_a_name_tells_its_script(name, parts):
    assert split_name(name) == parts


def both(task, change):
    """The task's two logs, with each record changed. `change` is told the script too."""
    return [
        rewritten(path, path.name, lambda rs, script=script: [change(r, script) for r in rs])
        for path, script in zip(samples(task), SCRIPTS, strict=True)
    ]


def test_lm_eval_through_a_chat_api():
    def as_chat(record, _):
        request = record["arguments"]["gen_args_0"]
        lines = map("{}. {}".format, "ABCD", record["doc"].pop("choices"))
        request["arg_0"] = [json.dumps([{"role": "user", "content": "\n".join(["?", *lines])}])]
        return record

    result = scriptgap.score(both("say", as_chat))
    assert accuracies(result) == harness_own(LOGS / "lm-eval", "say", "exact_match,strict")
    assert accuracies(result, "accuracy_by_matcher") == [5 / 6, 5 / 6]


def test_two_kinds_of_score_are_not_compared():
    first = {"srp_Cyrl": ["acc", "acc_norm"], "srp_Latn": ["acc_norm", "acc"]}
    logs = both("yard", lambda r, script: r | {"metrics": first[script], "acc": 1, "acc_norm": 0})
    with pytest.raises(InputError, match=r"'acc_norm' here, but 'acc' at .* --metric"):
        scriptgap.score(logs)
    assert accuracies(scriptgap.score(logs, metric="acc")) == [1, 1]


def test_open_answers_may_be_numbers_here_and_words_there():
    def opened(record, script):
        word = {"srp_Cyrl": "пас", "srp_Latn": "pas"}[script]
        return record | {"doc": {}, "target": str(record["doc_id"] or word)}

    assert metric(scriptgap.score(both("say", opened)), "gap")["n"] == 6


def test_a_benchmark_checks_row_numbers_by_the_answers_letters():
    rows = [f"{n},{script},?,x|y|z|w,w" for n in range(6) for script in SCRIPTS]
    Path("items.csv").write_text("\n".join(["id,script,question,options,answer", *rows]), "utf-8")
    with pytest.raises(InputError, match="the answer is 'A' here, but 'w' in item '0'"):
        scriptgap.score(both("say", lambda r, _: r | {"doc": {}}), "items.csv")


def test_inspects_first_scorer_holds_and_its_token_limit_is_a_cut_off():
    [path] = (LOGS / "inspect" / "parser").glob("*.json")
    log = json.loads(path.read_text(encoding="utf-8"))
    for sample in log["samples"]:
        sample["scores"] = {"one": {"value": {"ok": "I"}}, "two": {"value": {"ok": "C"}}}
        sample["limit"] = {"type": "token", "limit": 9}
    for name in ("a.json", "b.json"):
        Path(name).write_text(json.dumps(log), encoding="utf-8")
    result = scriptgap.score({"cyrillic": "a.json", "latin": "b.json"})
    assert {row.outcome for row in result.outcomes} == {"truncated"}


def test_vlmevalkits_links_to_its_latest_run_are_not_read_again():
    (run := Path("VLM/T1")).mkdir(parents=True)
    for script in SCRIPTS:
        name, table = f"VLM_Yard_{script}", "index\tanswer\tprediction{}\n1\tA\tA{}"
        (run / f"{name}.tsv").write_text(table.format("", ""), encoding="utf-8")
        (run / f"{name}_gpt4_result.tsv").write_text(table.format("\thit", "\t1"), encoding="utf-8")
        Path(f"VLM/{name}.tsv").symlink_to(f"T1/{name}.tsv")
    assert accuracies(scriptgap.score("VLM")) == [1, 1]
