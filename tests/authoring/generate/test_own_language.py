"""Users' own language folders, words and photographs."""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image
from support.generated import contents, generated, grouped, refusal, run_generate

from scriptgap.benchmarks.loading import load_benchmark

RULES = """
code = "uz"
name = "Uzbek"
[scripts.latin]
tag = "uz-Latn"
[scripts.cyrillic]
tag = "uz-Cyrl"
[cues]
markers = ["javob|жавоб"]
"""
WORDS = """concept,latin,cyrillic
apple,olma,олма
book,kitob,китоб
fish,baliq,балиқ
tree,daraxt,дарахт
star,yulduz,юлдуз
"""
TEMPLATES = """kind,about,english,latin,cyrillic
naming,,What is in the picture?,Rasmda nima bor?,Расмда нима бор?
"""
SIGN_TEMPLATE = "sign,,What is written?,Nima yozilgan?,Нима ёзилган?\n"


def write(path, text):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


def uzbek(words=WORDS, templates=TEMPLATES):
    write("uzbek/language.toml", RULES)
    write("uzbek/words.csv", words)
    write("uzbek/templates.csv", templates)
    return "uzbek"


def photographs(*names):
    for number, name in enumerate(names):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (40 + number, 30), "teal").save(name)


def widths_by_answer(items):
    return sorted(
        (item["control"]["answer"], Image.open(Path("out", item["image_path"])).width)
        for item in items
    )


def test_a_language_folders_rules_travel_with_the_benchmark():
    generated(language=uzbek())
    shutil.rmtree("uzbek")
    Path("out").rename("moved")
    language = load_benchmark("moved").language
    assert (language.name, language.cues.markers) == ("Uzbek", ("javob|жавоб",))


def test_a_language_folder_can_be_the_output_and_keeps_its_rules():
    generated(language=uzbek(), out="uzbek")
    generated(language="pa", out="uzbek")
    assert Path("uzbek/language.toml").read_text(encoding="utf-8") == RULES


def test_questions_are_repeated_only_when_none_is_fresh():
    summary, items = generated(language=uzbek(), items=28)
    sets = [frozenset(group[0]["control"]["options"]) for group in grouped(items, "group")]
    assert len(set(sets[:5])) == 5
    assert "2 are asked again" in summary["notes"][0]
    assert len({contents("out")[item["image_path"]] for item in items}) == 28


def test_a_table_as_a_spreadsheet_saves_it_gives_the_same_benchmark():
    generated(language=uzbek(), out="clean")
    saved = "\ufeffMy words;;\r\n\r\nConcept ;uz-Latn;CYRILLIC\r\n" + "".join(
        f" {row.replace(',', ' ; ')}\r\n;;\r\n" for row in WORDS.splitlines()[1:]
    )
    generated(language=uzbek(saved))
    assert contents("out") == contents("clean")


def test_a_signs_text_is_never_markup_and_signs_that_look_alike_are_left_out():
    signs = [
        "#panic() $,#паника()",
        "*bozor*,*бозор*",
        "<yo'l>,<йўл>",
        "\\maktab,\\мактаб",
        "oca,оса",
    ]
    words = "concept,latin,cyrillic,class\n" + "".join(
        f"sign {letter},{sign},sign\n" for letter, sign in zip("bdfhk", signs, strict=True)
    )
    _, items = generated(language=uzbek(words, TEMPLATES + SIGN_TEMPLATE), items=16)
    assert {item["image_text"] for item in items} == set(",".join(signs[:4]).split(","))


@pytest.mark.parametrize(
    ("rows", "causes"),
    [
        ("apple,nok,нок\n", ["row 7: 'apple' already has another wording"]),
        ("pilaf,osh,ош\n", ["'pilaf': its column picture is empty"]),
        ("pilaf,osh,ош,osh.jpg\n", ["row 7: no picture at"]),
        ("pilaf,osh,ош,rice\n", ["the picture 'rice' is not"]),
        (",osh,ош\n", ["row 7: the concept is empty"]),
    ],
)
def test_faulty_words_are_refused_with_their_place(rows, causes):
    message = refusal(language=uzbek(WORDS.replace("cyrillic", "cyrillic,picture") + rows))
    assert all(cause in message for cause in causes)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("riddle,,a,b,в", "no kind 'riddle'"),
        ("sign,,,b,в", "no wording in english"),
        ("position,behind,{word},{word},{word}", "about must be one of left"),
        ("position,left,a,b,в", "the thing in the middle"),
        ("naming,,Is it a {word}?,{word}?,{word}?", "holds no word"),
        ("counting,,{plural},{word},{plural}", "different forms"),
        ("counting,,{plural},{word,{word}", "brace"),
    ],
)
def test_faulty_templates_are_refused_with_their_place(row, cause):
    message = refusal(language=uzbek(templates=f"{TEMPLATES}{row}\n"))
    assert "row 3" in message
    assert cause in message


def test_a_word_that_one_script_spells_like_english_is_left_out_and_named():
    loans = "radio,radio,радио\ntractor,Traktor,Трактор\n"
    summary, items = generated(language=uzbek(WORDS + loans), items=20)
    options = {option for item in items for option in item["control"]["options"]}
    assert options == {"apple", "book", "fish", "tree", "star"}
    assert summary["notes"][0].startswith(
        "Left out: 'tractor' ('Traktor' is like 'tractor'), 'radio'"
    )


def test_a_blank_row_is_not_used_and_one_that_lacks_a_script_is_named():
    generated(language=uzbek(), out="clean")
    summary, _ = generated(language=uzbek(WORDS + "dog,it,\ncat,,мушук\ncow,,\n"))
    assert contents("out") == contents("clean")
    assert "'dog'. They have no wording in cyrillic" in summary["notes"][0]
    assert "'cat'. They have no wording in latin" in summary["notes"][1]


def test_a_photograph_of_a_concept_with_no_word_is_refused():
    photographs("mine/dog.jpg")
    write("mine/words.csv", "concept,picture\ndog,dog.jpg\n")
    assert "'dog': no word for it" in refusal("--words", "mine", language=uzbek())


def test_a_word_that_fits_no_template_is_named():
    write("mine.csv", "concept,roles\ncamel,Count.\n")
    summary, _ = generated("--words", "mine.csv", "--kinds", "counting")
    assert summary["notes"][0].startswith("No counting question is about 'camel':")


def test_too_few_words_are_refused():
    assert "4 words" in refusal(language=uzbek("\n".join(WORDS.splitlines()[:4])))


def test_a_column_that_is_not_read_is_named():
    write("mine.csv", "concept,photo\ndog,dog.jpg\n")
    assert "not read: 'photo'" in run_generate("--words", "mine.csv").stderr


def test_photographs_named_after_concepts_are_each_used_once():
    photographs(
        "p/Cow.JPG", "p/camel_1.png", "p/camel (2).png", "p/sweet-potato.jpg", "p/goat/a.jpg"
    )
    summary, items = generated("--words", "p", "--kinds", "photo", items=8)
    widths = dict(widths_by_answer(items))
    assert widths.pop("camel") in (41, 42)
    assert widths == {"cow": 40, "sweet potato": 43, "goat": 44}
    assert summary["notes"] == [
        "The pictures make only 4 of the 8 items.",
        "4 of the 5 photographs are used.",
    ]


def test_a_table_adds_words_with_their_photographs():
    photographs("mine/j.jpg", "mine/s.png", "mine/bats/1.jpg", "mine/cow.jpg")
    write(
        "mine/words.csv",
        "concept,picture,gurmukhi,shahmukhi,roman\n"
        "jalebi,j.jpg,ਜਲੇਬੀ,جلیبی,jalebi\nsamosa,s.png,ਸਮੋਸਾ,سموسہ,samosa\n"
        "bat,bats,ਬੱਲਾ,بلا,balla\ncow,.\\cow.jpg,,,\n",
    )
    _, items = generated("--words", "mine")
    assert widths_by_answer(items) == [("bat", 42), ("cow", 43), ("jalebi", 40), ("samosa", 41)]
    assert sorted(items[0]["scripts"]["roman"]["options"]) == ["balla", "gaan", "jalebi", "samosa"]


def test_a_word_with_its_own_photograph_loses_the_shared_drawing():
    photographs("mine/star.jpg")
    write("mine/words.csv", "concept,picture,latin,cyrillic\nstar,star.jpg,aktyor,актёр\n")
    _, items = generated("--words", "mine", "--kinds", "naming", language=uzbek(), items=12)
    assert "aktyor" not in json.dumps(items)


def test_faulty_photographs_are_refused():
    photographs("p/cow.png", "p/unicorn.png")
    assert "no word for 'unicorn'" in refusal("--words", "p")
    Path("p/unicorn.png").unlink()
    shutil.copy("p/cow.png", "p/goat.png")
    assert "are the same picture" in refusal("--words", "p")
    Path("p/goat.png").write_bytes(Path("p/cow.png").read_bytes()[:60])
    assert "goat.png" in refusal("--words", "p")
    Path("p/goat.png").rename("p/goat.HEIC")
    refused = refusal("--words", "p")
    assert "kind 'photo'" in refused
    assert "skipped 'goat.HEIC'" in refused
