"""Files laid out as the study's scripts write them, with made-up items and replies."""

import csv
import json
import random

import pytest
from support.builders import SCRIPTS, item_records, write_benchmark_file
from support.cli import cli, metric

from scriptgap.benchmarks.loading import load_benchmark
from scriptgap.errors import InputError
from scriptgap.importers.authors import read_authors_results
from scriptgap.importers.authors_files import result_files

RECORDS = item_records(4)


def result(experiment, record, script, failure=None, options=True):
    wording = record["scripts"][script]
    row = {"id": record["id"], "category": record["category"]}
    if experiment == 3:
        row |= {"source_mode": "mixed", "target_script": script}
    else:
        row |= {"script": script, "question": wording["question"]}
    reply = wording["options"][0]
    row |= {
        "ground_truth": wording["answer"],
        "model_prediction": "[[ERROR]]" if failure else reply,
        "model_raw_response": "[[ERROR: 429, slow down]]" if failure else f"{reply}\n",
        "is_correct": not failure and reply == wording["answer"],
    }
    row |= {2: {"condition": "text_only_blind"}, 3: {"k_shots": 3, "condition": "x"}}.get(
        experiment, {}
    )
    if options:
        row["all_options"] = " | ".join(wording["options"])
    left_out = ("question", "ground_truth", "all_options") if failure == "short" else ()
    return {name: value for name, value in row.items() if name not in left_out}


def write(folder, start, experiment, failures=(), records=RECORDS, **kinds):
    folder.mkdir(parents=True, exist_ok=True)
    for script in SCRIPTS:
        rows = [
            result(experiment, record, script, dict(failures).get((record["id"], script)), **kinds)
            for record in records
        ]
        with (folder / f"{start}_{script}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])


def experiments_by_model(folder):
    found = {}
    for reply in read_authors_results(folder, None).replies:
        found.setdefault(reply.model, set()).add(reply.experiment)
    return found


def test_the_three_experiments_meet_under_one_model_and_give_the_benchmark(tmp_path):
    write(tmp_path / "one", "res_internvl", 1)
    write(tmp_path / "two", "res_exp3_internvl_blind_Org_Intern2_5", 2)
    write(tmp_path / "three", "res_exp3_internvl_Org_Intern2_5_mixed_to", 3)
    (tmp_path / "notes.csv").write_text("a,b\n1,2\n", encoding="utf-8")
    found = read_authors_results(tmp_path, None)
    assert {(r.model, r.experiment, r.condition) for r in found.replies} == {
        ("Org_Intern2_5", "gap", None),
        ("Org_Intern2_5", "blind", None),
        ("Org_Intern2_5", "fewshot", "mixed"),
    }
    expected = load_benchmark(write_benchmark_file(tmp_path, 4, pictures=False))
    assert (found.benchmark.items, found.benchmark.scripts) == (expected.items, SCRIPTS)
    assert (len(found.replies), found.notes) == (36, [])
    assert read_authors_results(tmp_path, expected).replies == found.replies
    assert not result_files(tmp_path / "notes.csv")


@pytest.mark.parametrize("experiment", [1, 2, 3])
def test_failed_calls_are_no_replies_even_in_a_short_first_row(tmp_path, experiment):
    failures = {("q0", "roman"): "short", ("q1", "gurmukhi"): "short", ("q2", "roman"): "full"}
    write(tmp_path, "res_x", experiment, failures)
    found = read_authors_results(tmp_path, None)
    assert {(r.id, r.script) for r in found.replies if r.text is None} == set(failures)
    for reply in found.replies:
        if reply.text is not None:
            wording = RECORDS[int(reply.id[1])]["scripts"][reply.script]
            assert reply.text == wording["options"][0] + "\n"
            assert reply.verdict == (reply.id == "q0")
    assert [(item.key, item.option_count) for item in found.benchmark.items] == [
        (key, 4) for key in range(4)
    ]


def test_columns_in_another_order_change_nothing(tmp_path):
    write(tmp_path, "res_x", 1, {("q1", "roman"): "full"})
    path = tmp_path / "res_x_roman.csv"
    expected = read_authors_results(path, None)
    with path.open(encoding="utf-8", newline="") as file:
        rows = [row[::-1] for row in csv.reader(file)]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    assert read_authors_results(path, None) == expected


def test_models_of_one_family_stay_apart(tmp_path):
    for size in ("7B", "72B"):
        write(tmp_path / f"first-{size}", "res_qwen", 1)
        write(tmp_path / "blind", f"res_exp2_qwen_blind_Qwen_VL-{size}", 2)
    write(tmp_path, "res_openai", 1)
    assert experiments_by_model(tmp_path) == {
        "Qwen_VL-7B": {"blind"},
        "Qwen_VL-72B": {"blind"},
        "qwen (first-7B)": {"gap"},
        "qwen (first-72B)": {"gap"},
        "openai": {"gap"},
    }
    for size in ("7B", "72B"):
        summary = json.dumps({"model": f"Qwen/VL-{size}"})
        (tmp_path / f"first-{size}" / "summary.json").write_text(summary, encoding="utf-8")
    assert experiments_by_model(tmp_path) == {
        "Qwen_VL-7B": {"gap", "blind"},
        "Qwen_VL-72B": {"gap", "blind"},
        "openai": {"gap"},
    }


def test_a_folder_for_each_model_keeps_its_experiments_together(tmp_path):
    for size in ("7B", "72B"):
        write(tmp_path / size / "one", "res_qwen", 1)
        write(tmp_path / size / "two", f"res_exp2_qwen_blind_VL-{size}", 2)
    assert experiments_by_model(tmp_path) == {"VL-7B": {"gap", "blind"}, "VL-72B": {"gap", "blind"}}


def test_options_come_from_siblings_or_else_the_verdict_is_kept(tmp_path):
    write(tmp_path / "results", "res_x", 1, options=False)
    write(tmp_path / "results", "res_exp2_x_blind_m", 2, records=RECORDS[1:])
    found = read_authors_results(tmp_path / "results", None)
    assert [item.option_count for item in found.benchmark.items] == [4, 4, 4, 1]
    assert "'q0'), so the authors' verdict is kept" in found.notes[0]
    scored = cli("score", tmp_path / "results", "--out", tmp_path / "run", "--json")
    rows = [r for r in scored.json["metrics"] if r["experiment"] == "gap" and not r["category"]]
    assert [(r["value"], r["n"]) for r in rows if r["metric"] == "accuracy"] == [(0.25, 4)] * 3


def test_one_file_is_read_with_its_partners_in_the_other_scripts(tmp_path):
    write(tmp_path, "res_x", 1)
    write(tmp_path, "res_y", 1)
    found = read_authors_results(tmp_path / "res_x_roman.csv", None)
    assert {(r.model, r.script) for r in found.replies} == {("x", script) for script in SCRIPTS}
    (tmp_path / "res_x_roman.csv").rename(tmp_path / "alone.csv")
    with pytest.raises(InputError, match="all in 'roman'"):
        read_authors_results(tmp_path / "alone.csv", None)


def test_results_on_other_items_under_the_same_ids_are_refused(tmp_path):
    write(tmp_path, "res_x", 1)
    others = [record | {"id": f"q{n}"} for n, record in enumerate(item_records(8)[4:])]
    benchmark = load_benchmark(write_benchmark_file(tmp_path, others, pictures=False))
    with pytest.raises(InputError, match="in the benchmark"):
        read_authors_results(tmp_path, benchmark)
    write(tmp_path, "res_y", 1, records=others)
    with pytest.raises(InputError, match="different versions of the data"):
        read_authors_results(tmp_path, None)


def test_a_row_cut_short_by_a_crash_is_no_wrong_answer(tmp_path):
    write(tmp_path, "res_x", 1)
    with (tmp_path / "res_x_roman.csv").open("a", encoding="utf-8") as file:
        file.write("q9,kind0,roman,Ki hai?,sher,sh")
    with pytest.raises(InputError, match=r"res_x_roman.csv, row 6: .*cut short"):
        read_authors_results(tmp_path, None)


def rewrite(path, change):
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([rows[0], *((row | change(row)).values() for row in rows)])


def outcomes(run, script, *flags):
    assert cli("export", run, "--to", run / "rows.jsonl", *flags).exit_code == 0
    rows = map(json.loads, (run / "rows.jsonl").read_text(encoding="utf-8").splitlines())
    return [(row["outcome"], row["choice"]) for row in rows if row["script"] == script]


@pytest.mark.parametrize(("protocol", "other"), [("controlled", "paper"), ("paper", "controlled")])
def test_replies_are_read_again_by_the_matcher_that_is_asked_for(tmp_path, protocol, other):
    write(tmp_path / "results", "res_x", 2)
    # For the authors, an empty reply picks the first option.
    rewrite(tmp_path / "results" / "res_x_roman.csv", lambda row: {"model_raw_response": ""})
    cli("score", tmp_path / "results", "--protocol", protocol, "--out", tmp_path / "run")
    expected = {"paper": [("correct", 0), *[("wrong", 0)] * 3], "controlled": [("empty", None)] * 4}
    assert outcomes(tmp_path / "run", "roman") == expected[protocol]
    assert outcomes(tmp_path / "run", "roman", "--matcher", other) == expected[other]
    assert outcomes(tmp_path / "run", "gurmukhi") == expected["paper"]


@pytest.mark.parametrize("options", [True, False])
def test_the_papers_protocol_gives_the_figures_of_the_authors_formulas(tmp_path, options):
    records, draw = item_records(60), random.Random(0).random
    failures = {("q3", "roman"): "full", ("q4", "shahmukhi"): "full", ("q9", "roman"): "full"}
    write(tmp_path / "results", "res_x", 1, failures, records, options=options)
    verdicts = {script: {} for script in SCRIPTS}
    for script, skill in zip(SCRIPTS, (0.95, 0.55, 0.8), strict=True):

        def answer(row, script=script, skill=skill):
            if (row["id"], script) in failures:
                return {}
            right = verdicts[script][row["id"]] = draw() < skill
            # One model's script accepts a reply that the common rule cannot read.
            reply = f"**{row['ground_truth']}**" if right and row["id"] != "q7" else "Sorry,\nno"
            return {"model_raw_response": reply, "is_correct": right}

        rewrite(tmp_path / "results" / f"res_x_{script}.csv", answer)
    flags = ("--protocol", "paper", "--out", tmp_path / "run", "--json")
    scored = cli("score", tmp_path / "results", *flags).json
    for script, own in verdicts.items():
        assert metric(scored, "accuracy", script=script)["value"] == sum(own.values()) / len(own)
    consistent = [all(own.get(record["id"]) for own in verdicts.values()) for record in records]
    assert metric(scored, "scr")["value"] == sum(consistent) / 60
    # With no options to read them by, the replies have only their authors' verdicts.
    assert scored["verdict"].startswith("The gap of" if options else "A script gap of")
    assert (metric(scored, "agreement")["value"] > 0) == options
