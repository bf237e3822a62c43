import random

import pytest
from support.builders import SCRIPTS, item_records, write_benchmark_file
from support.cli import metric
from support.scripted import Scripted

import scriptgap
from scriptgap.experiments.ocr import transcript
from scriptgap.experiments.steps import split_steps

# The same words in Gurmukhi, Shahmukhi and Roman (model-labelled), none of them an option.
PARALLEL = [
    line.split()
    for line in [
        "\n    ਦਰਵਾਜ਼ਾ دروازہ darwaza",
        "ਕਿਤਾਬ کتاب kitaab",
        "ਦਰਖ਼ਤ درخت darakht",
        "ਪਾਣੀ پانی paani",
        "ਸੜਕ سڑک sarak\n    ",
        "ਅਸਮਾਨ اسمان asmaan",
        "ਕੁਰਸੀ کرسی kursi",
        "ਬਾਜ਼ਾਰ بازار bazaar",
        "ਚਾਦਰ چادر chadar",
        "ਮਕਾਨ مکان makaan\n    ",
        "ਸੂਰਜ سورج sooraj",
        "ਬੱਦਲ بدل baddal",
        "ਕਮਰਾ کمرا kamra",
        "ਜੰਗਲ جنگل jangal",
        "ਦੁਕਾਨ دکان dukaan\n    ",
        "ਪਹਾੜ پہاڑ pahaar",
        "ਕਲਮ قلم kalam",
        "ਰੋਟੀ روٹی roti",
        "ਨਹਿਰ نہر nehar",
        "ਸਬਜ਼ੀ سبزی sabzi\n    ",
        "ਕੱਪੜਾ کپڑا kappra",
        "ਗਰਮੀ گرمی garmi",
        "ਸਵੇਰ سویر saver",
        "ਮੌਸਮ موسم mausam",
        "ਚਾਬੀ چابی chaabi\n    ",
        "ਦੋਸਤ دوست dost",
        "ਕਿਸਾਨ کسان kisaan",
        "ਲੱਕੜ لکڑ lakkar",
        "ਪੱਥਰ پتھر patthar",
        "ਬਿਜਲੀ بجلی bijli\n    ",
        "ਸ਼ਹਿਰ شہر shehar",
        "ਫ਼ਸਲ فصل fasal",
        "ਗੁਲਾਬ گلاب gulaab",
        "ਨਮਕ نمک namak",
        "ਚਮਚਾ چمچا chamcha\n    ",
        "ਖਿੜਕੀ کھڑکی khirki",
        "ਦਰਿਆ دریا darya",
        "ਮਿੱਟੀ مٹی mitti",
        "ਰੁਮਾਲ رومال rumaal",
        "ਜਹਾਜ਼ جہاز jahaaz\n    ",
    ]
]


def run(benchmark, experiments, behave, **options):
    model = Scripted(benchmark, behave)
    result = scriptgap.run(benchmark, model, experiments=experiments, progress=False, **options)
    return result, model.seen


def reads_signs(writes, right):
    def behave(seen):
        if not seen.wants_transcript:
            return seen.right
        return f"**Text:** {writes(seen)}\n**Answer:** {seen.right_if(right(seen))}"

    return behave


def test_ocr_tells_could_not_read_from_read_and_answered_wrongly(tmp_path):
    def writes(seen):
        return "????" if seen.record["image_script"] == "shahmukhi" else seen.record["image_text"]

    def right(seen):
        drawn = seen.record["image_script"]
        return drawn == "roman" or (drawn == "gurmukhi" and seen.script == "gurmukhi")

    benchmark = write_benchmark_file(tmp_path, 60, signs=True)
    result, _ = run(benchmark, "ocr", reads_signs(writes, right))

    def values(name):
        return [metric(result, name, "ocr", condition=script)["value"] for script in SCRIPTS]

    assert values("sdi") == [1, 0, 0]
    assert values("cer") == [0, 1, 0]
    assert values("share_misread") == [0, 1, 0]
    assert values("share_read_but_wrong") == pytest.approx([2 / 3, 0, 0])
    assert metric(result, "accuracy", "ocr", script="roman", condition="gurmukhi")["n"] == 20
    assert "With Gurmukhi text in the picture" in result.verdict


def test_a_fair_models_sdi_is_large_on_twenty_items_and_not_called_a_finding(tmp_path):
    behave = reads_signs(lambda seen: seen.record["image_text"], lambda seen: seen.luck() < 0.6)
    result, _ = run(write_benchmark_file(tmp_path, 60, signs=True), "ocr", behave)
    for script in SCRIPTS:
        assert metric(result, "sdi", "ocr", condition=script)["p_holm"] > 0.05
        assert 0.13 < metric(result, "sdi_if_fair", "ocr", condition=script)["value"] < 0.23
    assert "no script disparity index (SDI) is beyond chance" in result.verdict


def test_a_transcript_is_not_an_answer_and_its_errors_are_counted_by_character(tmp_path):
    records = item_records(3, signs=True)
    records[2]["image_text"] = "Lal Qila!"
    result, _ = run(
        write_benchmark_file(tmp_path, records),
        "ocr",
        lambda seen: f"Text: {'lal kila' if seen.id == 'q2' else seen.right}",
    )
    assert {row.outcome for row in result.outcomes if row.experiment == "ocr"} == {"unparsed"}
    assert metric(result, "cer", "ocr", condition="roman")["value"] == pytest.approx(1 / 7)


def test_an_apostrophe_inside_a_word_is_spelling_and_a_quote_is_not(tmp_path):
    records = item_records(3, signs=True)
    records[2]["image_text"] = "qal'a o't"
    benchmark = write_benchmark_file(tmp_path, records)
    result, _ = run(benchmark, "ocr", lambda seen: "Text: 'qal’a ot'")
    assert metric(result, "cer", "ocr", condition="roman")["value"] == pytest.approx(1 / 8)


def test_one_sign_in_every_script_pairs_the_pictures(tmp_path):
    records = [
        record
        | {"id": f"{record['id']}{script}", "image_script": script, "variant_of": record["id"]}
        for record in item_records(10)
        for script in SCRIPTS
    ]
    behave = reads_signs(lambda seen: "", lambda seen: seen.record["image_script"] != "roman")
    result, _ = run(write_benchmark_file(tmp_path, records), "ocr", behave)
    paired = metric(result, "picture_difference", "ocr", script="gurmukhi", versus="roman")
    assert (paired["value"], paired["n"], paired["p"]) == (1, 10, 2**-9)
    assert "cer" not in {row.metric for row in result.metrics}


def test_by_likelihood_ocr_asks_nothing_new_and_has_no_error_rate(tmp_path):
    def scores(seen):
        tied = seen.id == "q0"
        scored = tuple(float(tied or option == seen.right) for option in seen.request.options)
        return scriptgap.Reply("", seen.right, scores=scored)

    benchmark = write_benchmark_file(tmp_path, 6, signs=True)
    result, seen = run(benchmark, "ocr", scores, answer_by="likelihood")
    assert len(seen) == 18
    assert "cer" not in {row.metric for row in result.metrics}
    assert {row.outcome for row in result.outcomes if row.id == "q0"} == {"ambiguous"}
    assert metric(result, "sdi", "ocr", condition="roman")["n"] == 2
    assert "answer_by:likelihood" in result.signature


@pytest.mark.parametrize(
    "reply",
    [
        "Text: ਬੱਸ ਅੱਡਾ\nAnswer: x",
        "Sure.\n1. **Transcription**: ਬੱਸ ਅੱਡਾ\n\n2. **Answer**: x",
        "TEXT: ਬੱਸ ਅੱਡਾ Answer: x",
        "Text:\nਬੱਸ ਅੱਡਾ\nਜਵਾਬ: x",
        "<think>Text: no</think>ਬੱਸ ਅੱਡਾ\nx",
    ],
)
def test_the_transcript_is_found(reply):
    assert "".join(c for c in transcript(reply) if c not in "*2.").strip() == "ਬੱਸ ਅੱਡਾ"


def reasons(seed_of_step):
    def behave(seen):
        if not seen.wants_steps:
            return seen.right
        lines = []
        for step in range(1, 6):
            words = random.Random(repr((step, seed_of_step(seen, step)))).sample(PARALLEL, 7)
            lines.append(f"{step}. " + " ".join(w[SCRIPTS.index(seen.script)] for w in words))
        return "\n".join([*lines, f"Answer: {seen.right}"])

    return behave


def divergences(result):
    return [row.value for row in result.metrics if row.metric == "divergence"]


@pytest.mark.parametrize("seed", [lambda seen, step: seen.id, lambda seen, step: "always the same"])
def test_one_reasoning_in_three_scripts_does_not_diverge(tmp_path, seed):
    result, _ = run(write_benchmark_file(tmp_path, 30), "cot", reasons(seed))
    assert divergences(result) == pytest.approx([0, 0, 0], abs=0.1)
    for script in SCRIPTS:
        assert metric(result, "steps_completed", "cot", script=script)["value"] == 1
        assert metric(result, "reasoned_in", "cot", script=script, condition=script)["value"] == 1
    assert (metric(result, "scr", "cot")["value"], metric(result, "gap", "cot")["p"]) == (1, 1)


def test_unrelated_reasoning_diverges_fully(tmp_path):
    behave = reasons(lambda seen, step: (seen.id, seen.script))
    result, _ = run(write_benchmark_file(tmp_path, 30), "cot", behave)
    assert divergences(result) == pytest.approx([1, 1, 1], abs=0.1)


def test_the_step_at_which_paths_part_is_named(tmp_path):
    behave = reasons(lambda seen, step: (seen.id, step >= 3 and seen.script == "roman"))
    result, _ = run(write_benchmark_file(tmp_path, 30), "cot", behave)
    assert divergences(result) == pytest.approx([0, 0.6, 0.6], abs=0.12)
    parted = metric(result, "parted_at", "cot", script="gurmukhi", versus="roman", condition="3")
    assert parted["value"] > 0.85
    assert "paths most often part at step 3" in result.verdict


def test_cot_reports_the_script_really_used_and_reads_only_the_marked_answer(tmp_path):
    def behave(seen):
        steps = f"1. There is a {seen.right} in the picture.\n2. The question is what it is."
        return steps if seen.script == "roman" else f"{steps}\nAnswer: {seen.right}"

    result, seen = run(write_benchmark_file(tmp_path, 8), "cot", behave)
    assert (
        metric(result, "reasoned_in", "cot", script="shahmukhi", condition="english")["value"] == 1
    )
    assert metric(result, "steps_completed", "cot", script="roman")["value"] == pytest.approx(0.4)
    assert [metric(result, "accuracy", "cot", script=s)["value"] for s in SCRIPTS] == [1, 1, 0]
    own = next(each.prompt for each in seen if each.wants_steps and each.script == "gurmukhi")
    assert not any(letter.isascii() and letter.isalpha() for letter in own)


def test_a_language_with_no_instructions_reasons_in_english_and_says_so(tmp_path):
    records = item_records(4)
    for record in records:
        record["scripts"] = {
            "one": record["scripts"]["gurmukhi"],
            "two": record["scripts"]["roman"],
        }
    result, seen = run(write_benchmark_file(tmp_path, records), "cot", lambda seen: seen.right)
    assert all("picture" in each.prompt for each in seen if each.wants_steps)
    assert "English ones stand in" in result.verdict
    assert "English ones stand in" in result.report.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "reply",
    [
        "1. aa\n2. bb\n3. cc\n4. dd\n5. ee\nAnswer: x",
        "So.\n**Step 1:** aa\n\n**Step 2:** bb\n**Step 3:** cc\n**Step 4:** dd\n**Step 5:** ee",
        "੧) aa\n੨) bb\n੩) cc\n੪) dd\n੫) ee\nਜਵਾਬ: x",
        "۱۔ aa\n۲۔ bb\n۳۔ cc\n۴۔ dd\n۵۔ ee",
        "第1步：aa\n第2步：bb\n第3步：cc\n第4步：dd\n第5步：ee\n答案：x",
        "1. aa 2. bb 3. cc 4. dd 5. ee",
        "1. aa\n   1. x\n   2. y\n   3. z\n2. bb\n3. cc\n4. dd\n5. ee",
        "1. aa\n1. x\n2. y\n3. z\n2. bb\n3. cc\n4. dd 3.5 kg\n5. ee\n1. again\n2. and again",
    ],
)
def test_steps_are_found_however_they_are_numbered(reply):
    assert [step.split()[0] for step in split_steps(reply)] == ["aa", "bb", "cc", "dd", "ee"]


def test_a_missing_step_stays_empty():
    assert split_steps("1. aa\n3. cc\n4.\nAnswer: x") == ("aa", "", "cc", "", "")
    assert split_steps("billi") == ("",) * 5
