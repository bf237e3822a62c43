"""`scriptgap import`, on items of our own in other benchmarks' layouts."""

import random
import shlex
from base64 import b64encode
from io import BytesIO
from pathlib import Path

import polars as pl
import pytest
from PIL import Image
from support.builders import item_records, write_benchmark_file
from support.cli import cli
from support.scripted import Scripted

import scriptgap
from scriptgap import InputError, import_benchmark
from scriptgap.benchmarks.loading import load_benchmark, read_benchmark
from scriptgap.languages.registry import find_script

BELEBELE = sorted((Path(__file__).with_name("logs") / "belebele").iterdir())


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")
    return name


def png(shade):
    Image.new("L", (8, 8), shade).save(buffer := BytesIO(), "PNG")
    return buffer.getvalue()


def answers(path="out.json"):
    items = read_benchmark(path)[0].items
    return {item.id: [wording.answer for wording in item.scripts.values()] for item in items}


def test_belebele_is_joined_by_its_key_and_grouped_by_passage():
    done = cli("import", *BELEBELE, "--out", "out.json", "--json").json
    assert (done["layout"], done["items"], done["notes"]) == ("Belebele", 6, [])
    benchmark = load_benchmark("out.json")
    assert answers()["https://example.org/0#2"] == ["овца", "ovca"]
    assert (benchmark.language.code, len(benchmark.units)) == ("sr", 3)
    assert all(item.scripts["srp_Latn"].context.startswith("U dvor") for item in benchmark.items)


def test_one_script_is_enough_for_convert():
    assert "convert" in import_benchmark(BELEBELE[0], "one.json").notes[0]
    scriptgap.convert("one.json", "srp_Latn", "two.json")
    import_benchmark(BELEBELE, "out.json")
    converted, real = (load_benchmark(name).items for name in ("two.json", "out.json"))
    assert converted == real


def test_a_faulty_item_is_refused_or_left_out_of_every_script():
    text = BELEBELE[1].read_text(encoding="utf-8").replace('2": "mačka"', '2": "pas"', 1)
    files = [BELEBELE[0], write("broken.jsonl", text)]
    refused = cli("import", *files, "--out", "out.json")
    assert "broken.jsonl, line 1" in refused.stderr
    assert "--drop-faulty" in refused.stderr
    assert (refused.exit_code, Path("out.json").exists()) == (2, False)
    done = cli("import", *files, "--out", "out.json", "--drop-faulty", "--json").json
    assert [fault["items"] for fault in done["left_out"]] == [["https://example.org/0#1"]]
    assert len(load_benchmark("out.json").items) == 5


def test_run_drops_a_faulty_item_and_names_it(tmp_path):
    records = item_records(4)
    records[1]["scripts"]["roman"]["answer"] = "none of them"
    path = write_benchmark_file(tmp_path, records, pictures=False)
    result = scriptgap.run(path, Scripted(path), drop_faulty=True, out="run")
    assert {row.id for row in result.outcomes} == {"q0", "q2", "q3"}
    assert "'q1' (answer_not_an_option)" in scriptgap.report("run").notes[0]


@pytest.mark.parametrize("translated", [False, True])
def test_sib200_and_whether_its_scripts_are_translations(translated):
    lengths = random.Random(0)
    for tag, word in (("tat_Cyrl", "сөз "), ("tat_Latn", "söz ")):
        more = [lengths.randrange(8) * translated for _ in range(30)]
        rows = [f"{n}\ttravel\t{word * (15 + n % 5 + more[n])}\n" for n in range(30)]
        write(f"{tag}/test.tsv", "index_id\tcategory\ttext\n" + "".join(rows))
        write(f"{tag}/train.tsv", "index_id\tcategory\ttext\n99\thealth\tx\n")
    done = import_benchmark(["tat_Cyrl", "tat_Latn"], "out.json")
    assert (done.items, answers()["3"]) == (30, ["travel", "travel"])
    assert any("translations" in note for note in done.notes) == translated
    assert find_script(done.scripts, "tt-Cyrl") == "tat_Cyrl"


def test_the_two_mmlus_and_a_letter_that_is_also_an_option():
    header = "sample_id,subject,question,option_a,option_b,option_c,option_d,answer\n"
    write("a.csv", header + "law/test/1,law,Ко?,B,A,C,D,A\n")
    write("b.csv", header + "law/test/1,law,Ko?,B,A,C,D,A\n")
    assert (
        import_benchmark({"cyrillic": "a.csv", "latin": "b.csv"}, "1.json").layout == "Global-MMLU"
    )
    assert answers("1.json") == {"law/test/1": ["B", "B"]}
    header = ",Question,A,B,C,D,Answer,Subject\n"
    write("a.csv", header + "0,甲?,一,二,三,四,B,law\n0,乙?,马,牛,羊,狗,A,art\n")
    write("b.csv", header + "0,乙?,馬,牛,羊,狗,A,art\n0,甲?,一,二,三,四,B,law\n")
    assert import_benchmark(["zh-Hans=a.csv", "zh-Hant=b.csv"], "2.json").layout == "MMMLU"
    assert answers("2.json") == {"law#0": ["二", "二"], "art#0": ["马", "馬"]}


def test_cvqa_counts_labels_from_zero_and_keeps_its_english():
    rows = [
        {"image": {"bytes": png(n // 2), "path": None}, "ID": f"{n // 2}_{n % 2}", "Subset": subset}
        | {"Question": "Ко?", "Options": ["пас", "коњ"], "Label": n % 2, "Category": "Animals"}
        | {"Translated Question": "Who?", "Translated Options": ["dog", "horse"]}
        for n, subset in enumerate(["('Serbian', 'Serbia')"] * 2 + ["('Irish', 'Ireland')"])
    ]
    pl.DataFrame(rows).write_parquet("cvqa.parquet")
    with pytest.raises(InputError, match=r"row 3: the subset .* --where"):
        import_benchmark("cyrillic=cvqa.parquet", "out.json")
    import_benchmark("cyrillic=cvqa.parquet", "out.json", where={"Subset": "serbian"})
    first, second = read_benchmark("out.json")[0].items
    assert (first.key, second.key, second.control.answer) == (0, 1, "horse")
    assert first.group == second.group == "0"
    assert first.image_path.read_bytes() == png(0)


def test_vlmevalkit_with_shared_pictures_hints_and_rotations():
    picture = b64encode(png(7)).decode()
    for tag, (dog, horse) in (("srp_Cyrl", ("пас", "коњ")), ("srp_Latn", ("pas", "konj"))):
        rows = [
            "index\tquestion\thint\tA\tB\tC\tanswer\timage",
            f"1\t{dog}?\t{horse}.\t{dog}\t{horse}\t\tA\t{picture}",
            f"2\t{horse}?\t\t{dog}\t{horse}\t\tB\t1",
            f"1000001\t{dog}?\t{horse}.\t{horse}\t{dog}\t\tB\t1",
            f"3\t{dog}!\t\t{dog}\t{horse}\t\tA\t{'!' * 80}",
        ]
        write(f"Yard_{tag}.tsv", "\n".join(rows))
    done = import_benchmark(sorted(Path().glob("Yard*")), "out.json", drop_faulty=True)
    assert "row 5, item '3': the image is neither base64" in done.left_out[0].message
    first, second = load_benchmark("out.json").items
    assert (first.scripts["srp_Latn"].context, second.key, second.option_count) == ("konj.", 1, 2)
    assert second.image_path.read_bytes() == png(7)


def test_a_refusal_prints_a_map_that_works():
    write("quiz.csv", "qid,query,ans1,ans2,label\n7,Ko?,1,0,0\n8,Šta?,pas,konj,1\n")
    refused = cli("import", "latin=quiz.csv", "--out", "out.json")
    guess = shlex.split(refused.stderr.splitlines()[-1])
    assert (refused.exit_code, guess[-1]) == (2, "index0=label")
    assert cli("import", "latin=quiz.csv", "--out", "out.json", *guess).exit_code == 0
    assert answers() == {"7": ["1"], "8": ["konj"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,q,o,a\n1,Ko?,x|y,2", "row 2, item '1': the answer '2' .* --map index0=a"),
        ("id,q,o,a\n1,Ko?,x|y,x\n1,Šta?,x|y,y", "row 3, item '1': the id is a duplicate"),
        ("id,q,o,a,file\n1,Ko?,x|y,x,a.png", "row 2: 'file' holds a picture"),
        ("id,q,o\n1,Ko?,x|y", "no column 'a'"),
    ],
)
def test_bad_input_names_the_file_the_row_and_the_cause(text, message):
    mapped = {"id": "id", "question": "q", "options": "o", "answer": "a"}
    with pytest.raises(InputError, match=f"quiz.csv.*{message}"):
        import_benchmark({"latin": write("quiz.csv", text)}, "out.json", map=mapped)


@pytest.mark.parametrize(("field", "labels"), [("index1", "01"), ("index0", "21")])
def test_counting_from_the_wrong_end_is_not_mended_by_dropping_rows(field, labels):
    rows = [f"{n},latin,Ko {n}?,x|y,{label}" for n, label in enumerate(labels)]
    quiz = write("quiz.csv", "\n".join(["id,script,q,o,a", *rows]))
    mapped = {"id": "id", "question": "q", "options": "o", field: "a"}
    with pytest.raises(InputError, match=r"row 2: the answer \d is no position"):
        import_benchmark(quiz, "out.json", map=mapped, drop_faulty=True)
