"""The mark of a homograph, in each layout and through each command that writes a benchmark."""

import json

import pytest
from support.builders import item_records, write_benchmark_file

import scriptgap
from scriptgap.benchmarks.loading import load_benchmark
from scriptgap.benchmarks.writing import write_benchmark
from scriptgap.languages.folders import DATA
from scriptgap.languages.lexicon import load_words
from scriptgap.languages.registry import load_language

ROWS = """id,script,question,option_1,option_2,answer,Homograph
1,gurmukhi,ਇਹ ਕੀ ਹੈ?,ਪੱਤਾ,ਘੋੜਾ,A,{}
1,shahmukhi,ایہ کی اے؟,پتا,گھوڑا,A,{}
2,gurmukhi,ਉਹ ਕੀ ਹੈ?,ਪੱਤਾ,ਘੋੜਾ,B,
2,shahmukhi,اوہ کی اے؟,پتا,گھوڑا,B,
"""


def marks(path):
    return [item.homograph for item in load_benchmark(path).items]


def typed(folder, first, second):
    path = folder / "typed.csv"
    path.write_text(ROWS.format(first, second), encoding="utf-8")
    return path


@pytest.mark.parametrize(
    "cells",
    [
        ("Shahmukhi ", ""),
        ("pa-Arab", "shahmukhi"),
        ("['shahmukhi']", "[]"),
        ("no", "yes"),
        ("FALSE", "TRUE"),
    ],
)
def test_a_table_names_the_script_or_ticks_its_row(tmp_path, caplog, cells):
    assert marks(typed(tmp_path, *cells)) == [("shahmukhi",), ()]
    assert not caplog.text


def test_a_mark_that_names_no_script_is_a_warning(tmp_path, caplog):
    assert marks(typed(tmp_path, "", "shamukhi")) == [(), ()]
    assert "shamukhi" in caplog.text


@pytest.mark.parametrize("suffix", ["json", "jsonl", "csv", "xlsx"])
def test_marks_are_written_and_read_back(tmp_path, suffix):
    records = item_records(2, control=True)
    records[1]["homograph"] = ["roman", "shahmukhi"]
    read = load_benchmark(write_benchmark_file(tmp_path, records))
    write_benchmark(read, tmp_path / f"copy.{suffix}")
    assert marks(tmp_path / f"copy.{suffix}") == [(), ("shahmukhi", "roman")]


def test_convert_and_import_keep_marks(tmp_path):
    file = typed(tmp_path, "", "x")
    fields = {name: name for name in ("id", "script", "question", "answer")}
    scriptgap.convert(file, "roman", tmp_path / "converted.json")
    scriptgap.import_benchmark(
        [file], tmp_path / "imported.json", map=fields | {"options": "option_1,option_2"}
    )
    for name in ("converted.json", "imported.json"):
        assert marks(tmp_path / name) == [("shahmukhi",), ()]


@pytest.mark.parametrize(
    ("column", "kept"), [("corrected_option_2", ("shahmukhi",)), ("corrected_option_1", ())]
)
def test_a_review_keeps_a_mark_until_the_key_is_respelt(tmp_path, column, kept):
    sheet = tmp_path / "sheet.csv"
    heading = f"id,script,equivalent,key_correct,spelling_correct,{column}"
    sheet.write_text(f"{heading}\n1,shahmukhi,yes,yes,no,پتّا\n", encoding="utf-8")
    scriptgap.review_merge(typed(tmp_path, "", "x"), [sheet], tmp_path / "merged.json")
    assert marks(tmp_path / "merged.json") == [kept, ()]


def test_a_bundled_mark_holds_until_a_user_respells_the_word(tmp_path):
    def marked(own=None):
        leaf = load_words(DATA / "pa", load_language("pa"), own)["leaf"]
        return {script for script, _ in leaf.homographs & leaf.text.items()}

    own = tmp_path / "words.csv"
    own.write_text("concept,gurmukhi,shahmukhi,roman\nleaf,ਪੱਤਾ,پتّا,patta\n", encoding="utf-8")
    assert (marked(), marked(own)) == ({"shahmukhi", "roman"}, {"roman"})


def generated(folder, *rows):
    """The marks on four words of a user's table, whose last rows are these."""
    lines = [
        "concept,picture,class,gurmukhi,shahmukhi,roman,homograph",
        "first,🐕,own,ਕੁੱਤਾ,کتا,kutta,",
        "second,🐎,own,ਘੋੜਾ,گھوڑا,ghora,",
        "third,🐐,own,ਬੱਕਰੀ,بکری,bakri,",
        *rows,
    ]
    (folder / "words.csv").write_text("\n".join(lines), encoding="utf-8")
    for name in ("language.toml", "templates.tsv"):
        (folder / name).write_bytes((DATA / "pa" / name).read_bytes())
    path = scriptgap.generate(folder, 4, folder / "out", kinds="naming").path
    records = json.loads(path.read_text("utf-8"))
    return {record["concept"]: record["homograph"] for record in records if "homograph" in record}


def test_generate_marks_the_items_whose_key_is_marked(tmp_path):
    row = "fourth,🍃,own,ਪੱਤਾ,پتا,patta,Roman (ਪੱਟਾ; a strap); shahmukhi"
    assert generated(tmp_path, row) == {"fourth": ["shahmukhi", "roman"]}
    with pytest.raises(scriptgap.ScriptgapError, match=r"row 5: homograph names .urdu."):
        generated(tmp_path, row.replace("Roman", "urdu"))
