"""Planted gains, harms and null effects come back right, and a remedy gets no unfair help."""

import csv
import json
import random
import sqlite3
import sys
from pathlib import Path

import pytest
from support.builders import item_records, write_benchmark_file
from support.cli import cli, metric
from support.scripted import Scripted

import scriptgap
from scriptgap import Failure, InputError, Reply, transliterate

# Model-labelled. Serbian converts exactly, and needs no word list.
LATIN = ["pas", "konj", "mačka", "krava", "lav", "riba", "koza", "žaba"]


def cyrillic(text):
    return transliterate(text, "latin", "cyrillic", language="sr")


def serbian(items=40):
    records = []
    for number in range(items):
        options = random.Random(number).sample(LATIN, 4)
        # The two questions are worded differently, so a conversion is never the parallel text.
        scripts = {
            "latin": (f"Šta je na slici {number}?", options),
            "cyrillic": (cyrillic(f"Šta prikazuje slika {number}?"), list(map(cyrillic, options))),
        }
        wordings = {
            script: {"question": question, "options": shown, "answer": shown[number % 4]}
            for script, (question, shown) in scripts.items()
        }
        records.append({"id": f"q{number}", "scripts": wordings})
    return write_benchmark_file(Path("serbian"), records)


class Reader:
    """Right where `knows(request)`. It tells the key by any spelling of it within an option."""

    name = "openai/gpt-4o"

    def __init__(self, benchmark, knows):
        self.knows, self.requests = knows, []
        records = json.loads(benchmark.read_text(encoding="utf-8"))
        self.keys = {r["id"]: {w["answer"] for w in r["scripts"].values()} for r in records}

    def answer(self, requests):
        for request in requests:
            self.requests.append(request)
            keys, known = self.keys[request.item], self.knows(request)
            if isinstance(known, str | Failure):
                said = known
            else:
                said = next(o for o in request.options if (o.split()[0] in keys) == known)
            if isinstance(said, Failure):
                yield Failure(request.key, said.cause)
                continue
            prompt = request.messages[-1].text
            text = "\n".join([*request.options, f"Answer: {said}"]) if "rewrite" in prompt else said
            yield Reply(request.key, text, input_tokens=len(prompt), output_tokens=len(text))


def reads_latin(request):
    return request.script == "latin" or "in Latin script" in request.messages[-1].text


def run(benchmark, model, **options):
    return scriptgap.run(benchmark, model, **{"out": "run", "progress": False} | options)


def gain(result, remedy, script):
    return metric(result, "remedy_gain", "remedy", script=script, condition=remedy)


def trials(result):
    return {row["remedy"]: row for row in result.to_dict()["remedies"]}


@pytest.mark.parametrize("pivot", ["Latn", None])
def test_a_planted_gain_comes_back_with_its_pivot_and_its_cost(pivot):
    benchmark = serbian()
    result = run(benchmark, Reader(benchmark, reads_latin), remedies="all", pivot=pivot)

    found = trials(result)
    for remedy in ("pivot", "both", "vote", "rewrite"):
        lifted, untouched = gain(result, remedy, "cyrillic"), gain(result, remedy, "latin")
        assert (lifted["value"], lifted["shown"], untouched["value"]) == (1, True, 0)
        assert metric(result, "gap", "remedy", condition=remedy)["value"] == 0
        assert metric(result, "gap_closed", "remedy", condition=remedy)["value"] == 1
        assert found[remedy]["pivot"] == "latin"
    assert [name for name, row in found.items() if row["recommended"]] == ["pivot"]
    assert [row["extra_calls"] for row in found.values()] == [0, 0, 1, 0]
    assert abs(found["pivot"]["extra_input_tokens"]) < 1 < found["both"]["extra_input_tokens"]
    assert found["vote"]["extra_cost_usd"] > found["both"]["extra_cost_usd"] > 0
    assert "Recommended remedy: pivot (into Latin)" in result.verdict
    assert result.findings[0]["finding"] == "gap"


def test_the_gate_the_page_and_the_files_follow_the_remedy():
    benchmark = serbian()
    result = run(benchmark, Reader(benchmark, reads_latin), remedies="vote", pivot="latin")

    assert cli("check", "run").exit_code == 1
    passed = cli("check", "run", "--remedy", "vote", "--min-scr", 0.9, "--max-gap", 0.05)
    assert (passed.exit_code, "vote (into Latin)" in passed.stdout) == (0, True)
    assert (
        "Cyrillic is better" in cli("check", "run", "--remedy", "vote", "--baseline", "run").stdout
    )
    assert "no figures for the remedy 'both'" in cli("check", "run", "--remedy", "both").stderr
    assert "def choose(" in result.report.read_text(encoding="utf-8")

    assert trials(result)["vote"]["code"] in cli("report", "run").stdout
    assert Path("run/figures/remedies.pdf").is_file()
    assert "Cyrillic,100" in Path("run/tables/remedies.md").read_text("utf-8").replace(" | ", ",")
    with scriptgap.export("run", "rows.csv").open(encoding="utf-8") as file:
        votes = [row["outcome"] for row in csv.DictReader(file) if row["condition"] == "vote"]
    assert votes == ["correct"] * 80
    assert "only in their own run" in cli("score", "rows.csv", "--benchmark", benchmark).stderr


def test_making_all_scripts_equally_bad_closes_nothing_and_fails_the_gate():
    benchmark = serbian()
    model = Reader(benchmark, lambda r: reads_latin(r) or int(r.item[1:]) % 2 == 0)
    result = run(benchmark, model, remedies="pivot", pivot="cyrillic")

    assert metric(result, "gap", "remedy", condition="pivot")["value"] == 0
    assert metric(result, "gap_closed", "remedy", condition="pivot")["value"] == 0
    assert (trials(result)["pivot"]["harmed"], gain(result, "pivot", "latin")["value"]) == (
        ["latin"],
        -0.5,
    )
    assert "No remedy is recommended" in result.verdict
    harm, no_lift = scriptgap.check("run", remedy="pivot").reasons
    assert "does harm: it changes Latin by -50.0 points" in harm
    assert "is not shown to lift it" in no_lift


def test_a_gain_is_not_recommended_where_another_script_loses_in_unreadable_replies():
    benchmark = write_benchmark_file(Path("punjabi"), 40)
    records = {record["id"]: record for record in item_records(40)}

    def knows(request):
        if request.script != "devanagari":
            return request.script != "gurmukhi"
        own = records[request.item]["scripts"]["gurmukhi"]
        turned = [transliterate(text, "gurmukhi", "devanagari") for text in own["options"]]
        is_from_gurmukhi = request.question == transliterate(
            own["question"], "gurmukhi", "devanagari"
        )
        return turned[own["options"].index(own["answer"])] if is_from_gurmukhi else "Sorry."

    result = run(benchmark, Reader(benchmark, knows), remedies="pivot", pivot="devanagari")

    found = trials(result)["pivot"]
    assert (found["helped"], found["recommended"]) == (["gurmukhi"], False)
    assert "roman" in found["harmed"]


def test_a_fair_model_gains_nothing_and_the_choice_of_pivot_is_paid_for():
    benchmark = serbian(60)
    model = Reader(benchmark, lambda request: random.Random(request.key).random() < 0.6)
    chosen = run(benchmark, model, remedies="pivot")
    pivot = trials(chosen)["pivot"]["pivot"]
    asked = len(model.requests)
    named = run(benchmark, model, remedies="pivot", pivot=pivot)

    assert len(model.requests) == asked
    assert "None is shown to help any script" in chosen.verdict
    [other] = {"latin", "cyrillic"} - {pivot}
    picked, given = gain(chosen, "pivot", other), gain(named, "pivot", other)
    assert picked["value"] == given["value"] > 0
    assert picked["p"] == min(1, 2 * given["p"])
    assert picked["low"] < given["low"]


def test_a_remedy_sees_no_parallel_wording_no_english_and_no_key():
    def sent(folder, change):
        records = item_records(4, control=True)
        for record in records:
            change(record)
        benchmark = write_benchmark_file(Path(folder), records)
        run(benchmark, Reader(benchmark, lambda r: r.options[0]), remedies="all", out=f"{folder}/r")
        with sqlite3.connect(f"{folder}/r/run.sqlite") as sql:
            query = "SELECT body FROM plan JOIN requests USING (key) WHERE script = 'shahmukhi'"
            return sql.execute(f"{query} ORDER BY id, condition").fetchall()

    def change_all_else(record):
        for script, wording in (*record["scripts"].items(), ("control", record["control"])):
            if script != "shahmukhi":
                wording["question"] += " 7"
                wording["options"] = wording["options"][::-1]
            wording["answer"] = wording["options"][1]

    first = sent("one", lambda record: None)
    assert len(first) == 4 * (1 + 4 * 4)
    assert sent("other", change_all_else) == first


def test_options_that_become_equal_are_a_tie_whatever_the_reply_says():
    records = item_records(2, scripts=("gurmukhi", "shahmukhi"), control=True)
    for record in records:
        for wording, options in zip(
            (*record["scripts"].values(), record["control"]),
            (["ਕਲ", "ਕੁਲ", "ਗਾਂ"], ["کَل", "کُل", "گاں"], ["tomorrow", "total", "cow"]),
            strict=True,
        ):
            wording.update(options=options, answer=options[0])
    benchmark = write_benchmark_file(Path("ties"), records)
    model = Reader(benchmark, lambda request: {"q0": "کل", "q1": "tomorrow"}[request.item])
    result = run(benchmark, model, remedies="pivot", pivot="shahmukhi")

    rows = [o for o in result.outcomes if (o.experiment, o.script) == ("remedy", "gurmukhi")]
    assert [row.outcome for row in rows] == ["ambiguous", "ambiguous"]


@pytest.mark.parametrize("form", ["{0}", "{1}", "{0} ({1})", "It is {1}.", "**{1}** ({0})"])
def test_with_both_either_spelling_names_the_option(form):
    benchmark = write_benchmark_file(Path("punjabi"), 4, scripts=("gurmukhi", "roman"))
    keys = {r["id"]: r["scripts"]["gurmukhi"]["answer"] for r in item_records(4)}

    def says(request):
        key = keys[request.item]
        return form.format(key, transliterate(key, "gurmukhi", "devanagari"))

    result = run(benchmark, Reader(benchmark, says), remedies="both", pivot="devanagari")

    assert metric(result, "accuracy", "remedy", script="gurmukhi", condition="both")["value"] == 1


class Hasher:
    """Its scores depend on the picture and on every character that it is shown."""

    name = "hasher"

    def __init__(self, way):
        self.answers_by = (way,)

    def scores(self, id, question, options):
        return [random.Random(f"{id} {question} {option}").random() for option in options]

    def chat(self, id, prompt):
        options = sorted(prompt.split("Options:\n")[1].split("\n")[:4])
        return f"Answer: {random.Random(id + prompt).choice(options)}"

    def answer(self, requests):
        for request in requests:
            scores = self.scores(request.item, request.question, request.options)
            if request.answer_by != "text":
                yield Reply(request.key, "", scores=scores)
            elif "rewrite" in (prompt := request.messages[-1].text):
                yield Reply(request.key, self.chat(request.item, prompt))
            else:
                yield Reply(request.key, request.options[scores.index(max(scores))])


@pytest.mark.parametrize("way", ["text", "similarity"])
def test_the_printed_lines_give_the_answers_that_were_measured(way):
    records = item_records(8)
    for wording in records[0]["scripts"].values():
        wording["context"] = f"{wording['options'][0]}\n{wording['options'][1]}"
    benchmark = write_benchmark_file(Path("punjabi"), records)
    model = Hasher(way)
    caption = "{question} {option}" if way == "similarity" else None
    result = run(benchmark, model, remedies="all", caption=caption)

    assert len(result.remedies) == (4 if way == "text" else 3)
    for trial in result.remedies:
        exec(trial["code"], defined := {})
        rows = [row for row in result.outcomes if row.condition == trial["remedy"]]
        assert len(rows) == 24
        for row in rows:
            own = records[int(row.id[1:])]["scripts"][row.script]
            question = "\n\n".join(own[part] for part in ("context", "question") if part in own)

            def ask(question, options, id=row.id, averaged=trial["remedy"] == "both" and caption):
                scores = model.scores(id, question, options)
                return scores if averaged else scores.index(max(scores))

            chat = [lambda prompt, id=row.id: model.chat(id, prompt)] * (row.condition == "rewrite")
            options = [own["options"][index] for index in row.order]
            index = defined["choose"](question, options, row.script, ask, *chat)
            assert row.choice == (None if index is None else row.order[index])


def test_the_majority_wins_and_the_pivot_breaks_a_tie():
    benchmark = write_benchmark_file(Path("punjabi"), 3)
    # The position that is chosen in each script, for each item. None is an unreadable reply.
    votes = {
        "q0": {"gurmukhi": 0, "shahmukhi": 0, "roman": 1, "devanagari": 2},
        "q1": {"gurmukhi": 0, "shahmukhi": 0, "roman": 1, "devanagari": 1},
        "q2": {"gurmukhi": 0, "shahmukhi": 1, "roman": None, "devanagari": 2},
    }

    def says(request):
        position = votes[request.item][request.script]
        return "Sorry." if position is None else request.options[position]

    result = run(benchmark, Reader(benchmark, says), remedies="vote", pivot="roman")

    rows = [row for row in result.outcomes if (row.condition, row.script) == ("vote", "gurmukhi")]
    assert {row.id: row.order.index(row.choice) for row in rows} == {"q0": 0, "q1": 1, "q2": 0}


def test_remedies_add_to_a_run_and_nothing_is_asked_twice():
    benchmark = serbian(12)
    model = Reader(benchmark, reads_latin)

    def asked(**options):
        before = len(model.requests)
        result = run(benchmark, model, **options)
        counts = {name: gain(result, name, "latin")["n"] for name in trials(result)}
        return len(model.requests) - before, counts

    assert asked(limit=4) == (8, {})
    assert asked(limit=4, remedies="rewrite", pivot="latin") == (4, {"rewrite": 4})
    assert asked(remedies="pivot", pivot="latin") == (16 + 12, {"pivot": 12, "rewrite": 4})
    assert asked() == (0, {"pivot": 12, "rewrite": 4})
    assert "rewrite are on only 4 of the 12 items" in run(benchmark, model).verdict
    assert asked(remedies="vote", pivot="latin") == (12, {"pivot": 12, "vote": 12, "rewrite": 4})
    assert (
        "remedy"
        not in run(benchmark, model, experiments="all", out="all").evaluations[0].experiments
    )


def test_a_failed_call_takes_its_item_out_of_the_vote():
    benchmark = serbian(8)
    model = Reader(benchmark, lambda r: Failure("", "down") if "je slika 3" in r.question else True)
    result = run(benchmark, model, remedies="vote", pivot="cyrillic", protocol="paper")

    assert not result.complete
    assert gain(result, "vote", "latin")["n"] == 7


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--remedies", "pivto"], "There is no remedy 'pivto'"),
        (["--pivot", "latin"], "--pivot needs --remedies"),
        (["--remedies", "pivot", "--pivot", "greek"], "--pivot is one of cyrillic, latin"),
        (["--remedies", "pivot", "--corpus", "absent.txt"], "absent.txt"),
        (["--remedies", "pivot", "--language", "xx"], "no rules convert this language"),
        (["--system", " "], "--system is empty"),
    ],
)
def test_what_cannot_work_is_refused(flags, message):
    done = cli("run", serbian(2), "--model", "openai/any", "--dry-run", *flags)

    assert (done.exit_code, message in done.stderr) == (2, True)


def hindi():
    """One item, and a corpus in own.txt that has its key."""
    scripts = {
        "devanagari": {"question": "क्या", "options": ["मील", "घर"], "answer": "मील"},
        "urdu": {"question": "کیا", "options": ["میل", "گھر"], "answer": "میل"},
    }
    Path("own.txt").write_text("मील मील", encoding="utf-8")
    return write_benchmark_file(Path("hindi"), [{"id": "q0", "scripts": scripts}])


def test_without_the_word_lists_all_says_what_it_skipped(monkeypatch):
    benchmark = hindi()
    monkeypatch.setitem(sys.modules, "wordfreq", None)
    options = {"corpus": "own.txt", "pivot": "devanagari", "dry_run": True}

    [note] = run(benchmark, "openai/any", remedies="all", **options).notes
    assert note.startswith(
        "Of the remedies, pivot, both and vote did not apply: This needs wordfreq"
    )
    with pytest.raises(InputError, match=r"pip install .*\[words\]"):
        run(benchmark, "openai/any", remedies="pivot", **options)


def test_a_corpus_changes_the_guess_and_is_in_the_printed_lines():
    benchmark = hindi()
    model = Reader(benchmark, lambda request: request.options[0])
    run(benchmark, model, remedies="pivot", pivot="devanagari")
    assert "मेल" in model.requests[-1].options

    result = run(benchmark, model, remedies="pivot", pivot="devanagari", corpus="own.txt")
    exec(result.remedies[0]["code"], defined := {})
    assert defined["respell"]("میل", "urdu") == "मील"
    # Spelt so, the request is the Devanagari one, whose reply is stored.
    assert len(model.requests) == 3


def test_a_system_prompt_opens_every_request_in_every_script():
    benchmark = write_benchmark_file(Path("punjabi"), 4)
    plain = run(benchmark, Scripted(benchmark), out="plain", protocol="paper")
    model = Scripted(benchmark)
    options = {"experiments": "fewshot", "shots": 1, "protocol": "paper"}
    result = run(benchmark, model, system="Be {brief}.", **options)

    for seen in model.seen:
        [opening] = [turn for turn in seen.request.messages if turn.role == "system"]
        assert opening == seen.request.messages[0]
        assert opening.text.split("\n\n")[0] == "Be {brief}."
        assert ("wording of the right option" in opening.text) == bool(seen.examples)
    assert ("system:" in result.signature, "system:" in plain.signature) == (True, False)
    assert "differ in system prompt" in cli("check", "run", "--baseline", "plain").stdout
    with pytest.raises(InputError, match="--system would do nothing"):
        run(benchmark, Hasher("similarity"), system="Be brief.")


def test_of_two_sound_remedies_the_one_that_does_more_for_the_weakest_script_is_recommended():
    benchmark = serbian(80)

    def knows(request):
        # `both` lifts the strong script most, and `pivot` the weak one.
        number, is_both = int(request.item[1:]), "(" in request.options[0]
        from_latin = request.question.startswith(("Šta je", cyrillic("Šta je")))
        if request.script == "latin":
            return number < 40
        if from_latin:
            return number < (80 if is_both else 40)
        return number < 10

    result = run(benchmark, Reader(benchmark, knows), remedies="pivot,both")

    found = trials(result)
    assert (found["both"]["pivot"], found["both"]["helped"]) == ("cyrillic", ["latin"])
    assert gain(result, "both", "latin")["value"] > gain(result, "pivot", "cyrillic")["value"]
    assert [name for name, row in found.items() if row["recommended"]] == ["pivot"]


def test_a_gap_that_fades_with_no_gain_fails_the_gate_though_no_harm_is_shown():
    benchmark = serbian()
    model = Reader(benchmark, lambda r: reads_latin(r) or int(r.item[1:]) >= 6)
    result = run(benchmark, model, remedies="pivot", pivot="cyrillic")

    assert (result.findings[0]["finding"], trials(result)["pivot"]["harmed"]) == ("gap", [])
    checked = scriptgap.check("run", remedy="pivot")
    assert [each.name for each in checked.criteria if not each.passed] == ["lifts_weakest"]
    assert any("does not rule out a loss of" in each.message for each in checked.criteria)
    assert scriptgap.check("run", remedy="pivot", max_gap=0.2).passed


def test_a_remedy_that_turns_refusals_into_answers_passes_the_gate():
    benchmark = serbian(20)
    model = Reader(benchmark, lambda request: reads_latin(request) or "Sorry.")
    run(benchmark, model, remedies="pivot", pivot="latin")

    assert not scriptgap.check("run").passed
    assert scriptgap.check("run", remedy="pivot").passed


def test_a_gain_in_the_strong_script_alone_is_not_said_to_close_the_gap():
    benchmark = serbian(60)

    def knows(request):
        number = int(request.item[1:])
        if request.question.startswith(cyrillic("Šta je")):
            return True
        return number < (40 if request.script == "latin" else 20)

    result = run(benchmark, Reader(benchmark, knows), remedies="pivot", pivot="cyrillic")

    assert "not shown to help Cyrillic, the weakest script, and leaves a gap of 66.7" in (
        result.verdict
    )


def test_a_rewritten_answer_is_not_mapped_back_by_the_parallel_wording():
    benchmark = serbian(20)

    def knows(request):
        if "rewrite" in request.messages[-1].text:
            return next(key for key in model.keys[request.item] if key in LATIN)
        return reads_latin(request)

    model = Reader(benchmark, knows)
    result = run(benchmark, model, remedies="rewrite", pivot="latin")

    assert gain(result, "rewrite", "cyrillic")["value"] == 0
    assert not trials(result)["rewrite"]["recommended"]


def test_a_gain_is_not_voided_by_the_refusals_in_another_script():
    benchmark = serbian(20)

    def knows(request):
        if request.question.startswith("Šta je") or request.item == "q0":
            return "Sorry."
        return reads_latin(request)

    result = run(benchmark, Reader(benchmark, knows), remedies="pivot", pivot="latin")

    assert trials(result)["pivot"]["helped"] == ["cyrillic"]


def test_a_report_on_several_benchmarks_names_each_runs_remedy():
    benchmark = serbian()
    run(benchmark, Reader(benchmark, reads_latin), remedies="pivot", out="biased")
    other = benchmark.rename(benchmark.with_name("other.json"))
    run(other, Reader(other, lambda request: True), remedies="pivot", out="fair")

    assert "pivot (into Latin)" in cli("report", "biased", "fair", "--out", "both").stdout
    with Path("both/tables/remedies-by-language.csv").open(encoding="utf-8-sig") as file:
        _, biased, fair = csv.reader(file)
    assert (biased[2], float(biased[3]), float(biased[6])) == ("pivot (into Latin)", 100, 0)
    assert fair[2] == "none"
