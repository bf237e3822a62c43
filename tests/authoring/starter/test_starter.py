"""`language new` and `language check`, and `generate` on a folder that a speaker has filled in."""

import shlex
import shutil
import zipfile
from pathlib import Path

import openpyxl
import pytest
from PIL import Image
from support.cli import cli
from support.generated import contents, generated, refusal, run_generate

import scriptgap
from scriptgap.authoring.generate.stock import load_stock
from scriptgap.languages.folders import DATA, bundled_names
from scriptgap.languages.registry import load_language

WORDS = {"dog": "эт", "cat": "мәче", "fish": "балык", "apple": "алма", "tree": "агач"}
NUMBERS = {"one": "бер", "two": "ике", "three": "өч", "five": "биш"}
NAMING = {"naming": "Рәсемдә нәрсә бар?"}
LETTERS = list(zip("аәбгдеиклмнөрстчшыэ", "aäbgdeiklmnörstçşıe", strict=True))


@pytest.fixture(scope="module")
def blank(tmp_path_factory):
    return scriptgap.language_new("tt", tmp_path_factory.mktemp("blank")).path


@pytest.fixture(scope="module")
def light(blank, tmp_path_factory):
    """The spreadsheet without its pictures, which are slow to load."""
    book, path = openpyxl.load_workbook(blank / "language.xlsx"), tmp_path_factory.mktemp("light")
    book["Words"]._images.clear()
    book.save(path / "language.xlsx")
    shutil.copy(blank / "language.toml", path)
    return path


@pytest.fixture
def tatar(light):
    """Fills in a copy of the spreadsheet, as a speaker would. A pair is both scripts."""

    def fill(words=WORDS, sentences=NAMING, letters=LETTERS):
        shutil.copytree(light, "tt", dirs_exist_ok=True)
        book = openpyxl.load_workbook("tt/language.xlsx")
        for title, given, keys in (("Words", words, (2, 3)), ("Sentences", sentences, (0, 1))):
            heading, *rows = book[title].iter_rows()
            first = [cell.value for cell in heading].index("cyrillic")
            for row in rows:
                typed = given.get(" ".join(filter(None, (row[at].value for at in keys))), ())
                for at, text in enumerate([typed] if isinstance(typed, str) else typed, first):
                    row[at].value = text
        for number, row in enumerate(letters, 2):
            for column, text in enumerate(row, 1):
                book["Letters"].cell(number, column).value = text
        book.save("tt/language.xlsx")
        return "tt"

    return fill


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


def by_hand(words="", templates="", rules="", second="Latn", **tables):
    """A folder of text files, in the scripts `one` and `two`."""
    scripts = f'scripts.one.tag = "tt-Cyrl"\nscripts.two.tag = "tt-{second}"\n'
    write("own/language.toml", f'code = "tt"\nname = "Tatar"\n{scripts}{rules}')
    files = {"words.csv": words, "templates.csv": templates}
    files |= {f"transliterate/{name.replace('_', '.')}": text for name, text in tables.items()}
    for name, text in files.items():
        if text:
            write(f"own/{name}", text)
    return "own"


def missing(found, what):
    return [name for each in found.missing if each.what == what for name in each.names]


def test_the_spreadsheet_shows_each_concept_in_cells_of_text(blank):
    book = openpyxl.load_workbook(blank / "language.xlsx")
    rows = [[cell.value for cell in row[1:5]] for row in book["Words"].iter_rows(min_row=2)]
    assert rows[:2] == [["🐕", "dog", None, "dog"], [None, "dog", "plural", "dogs"]]
    pictures = {each.anchor._from.row: each for each in book["Words"]._images}
    red = Image.open(pictures[rows.index([None, "red", None, "red"]) + 1].ref)
    assert red.getpixel((9, 9)) == (0xE0, 0x1B, 0x1B)
    assert {n for n, row in enumerate(rows, 1) if row[0]} <= pictures.keys()
    assert {cell.number_format for cell in book["Words"]["F"]} == {"@"}
    with zipfile.ZipFile(blank / "language.xlsx") as archive:
        assert b"readingOrder" not in archive.read("xl/styles.xml")


def test_a_right_to_left_script_has_such_columns_and_names_stay_text():
    flags = ("--scripts", "Latn, az-Arab,old=cyrillic", "--name", 'A "b"\\', "--json")
    made = cli("language", "new", "aze", *flags).json
    assert made["scripts"] == {"latin": "az-Latn", "arabic": "az-Arab", "old": "az-Cyrl"}
    assert load_language(made["path"]).name == 'A "b"\\'
    sheet = openpyxl.load_workbook(made["spreadsheet"], read_only=True)["Sentences"]
    assert [cell.alignment.readingOrder for cell in sheet[2][3:6]] == [0, 2, 0]


@pytest.mark.parametrize(
    ("code", "name", "scripts"),
    [
        ("Mongolian", "Mongolian", {"cyrillic": "mn-Cyrl", "mongolian": "mn-Mong"}),
        ("ell", "Modern Greek", {"greek": "el-Grek", "latin": "el-Latn"}),
        ("ha_Arab", "Hausa", {"arabic": "ha-Arab", "latin": "ha-Latn"}),
        ("fi", "Finnish", {"latin": "fi-Latn", "other": "fi"}),
        ("qaa", "qaa", {"latin": "qaa-Latn", "other": "qaa"}),
    ],
)
def test_the_bare_command_works_and_says_what_to_edit(code, name, scripts, monkeypatch):
    monkeypatch.setattr("scriptgap.authoring.starter.new.word_rows", lambda _: [])
    made = scriptgap.language_new(code)
    assert (made.name, made.scripts) == (name, scripts)
    assert "--scripts" in made.notes[0]
    assert list(load_language(made.path).scripts) == list(scripts)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["../up"], "not a language's code"),
        (["tt", "--scripts", "latin"], "two scripts or more"),
        (["tt", "--scripts", "latin,Latn"], "old=Latn,new=Latn"),
        (["tt", "--scripts", "latin,elvish"], "No script is known as 'elvish'"),
        (["tt", "--scripts", "latin,english=Cyrl"], "cannot be called 'english'"),
    ],
)
def test_bad_input_writes_nothing(arguments, cause):
    done = cli("language", "new", *arguments)
    assert (done.exit_code, cause in done.stderr, contents(".")) == (2, True, {})


def test_no_work_is_overwritten(tatar):
    before = contents(tatar())
    assert cli("language", "new", "tt").exit_code == 2
    assert contents("tt") == before

    rules = contents(by_hand("concept,one,two\ndog,эт,et\n"))
    assert cli("language", "new", "mn", "--out", "own").exit_code == 2
    assert list(scriptgap.language_new("tt", "own").scripts) == ["one", "two"]
    assert rules.items() < contents("own").items()
    assert scriptgap.language_check("own").words == 1


def test_a_bundled_code_gives_a_copy_with_the_same_stock():
    made = scriptgap.language_new("pan")
    assert (made.path, "is bundled" in made.notes[0]) == (Path("my-pa"), True)
    copy, bundled = (load_stock(each, load_language(each)) for each in (made.path, DATA / "pa"))
    assert copy.templates == bundled.templates
    for one, other in zip(copy.words, bundled.words, strict=True):
        assert (one.text, one.picture, one.like) == (other.text, other.picture, other.like)
        assert (one.gender, one.homographs) == (other.gender, other.homographs)
    assert scriptgap.transliterate("ਘਰ", "gurmukhi", "roman", language=made.path) == "ghar"


def test_one_script_is_enough_and_a_typed_cell_wins(tatar):
    words = WORDS | NUMBERS | {"fish": ("балык", "balıq"), "dog": (None, "et")}
    folder = tatar(words, {"counting": "Ничә {word} бар?"})
    _, items = generated("--kinds", "counting", language=folder, items=20)
    questions = {tuple(each["question"] for each in item["scripts"].values()) for item in items}
    assert {
        ("Ничә балык бар?", "Niçä balıq bar?"),
        ("Ничә мәче бар?", "Niçä mäçe bar?"),
    } < questions
    for item in items:
        from_latin = item["scripts"]["latin"]["question"] == "Niçä et bar?"
        assert item["scripts"]["latin"]["draft"]
        assert item["scripts"]["cyrillic"].get("draft", False) == from_latin


def test_drafts_are_named_and_the_letters_travel_with_the_benchmark(tatar):
    summary, _ = generated(language=tatar(letters=[*LETTERS, ("ь", "-")]))
    assert "drafts (4 in latin)" in summary["notes"][-1]
    shutil.rmtree("tt")
    assert [finding.check for finding in scriptgap.audit("out").findings] == ["draft"]
    assert scriptgap.transliterate("мәче аль", "cyrillic", "latin", language="out") == "mäçe al"


def test_only_an_inexact_conversion_makes_a_draft():
    write("mine.csv", "concept,cyrillic,class,picture\nrakija,ракија,dish,🥃\n")
    write("more.csv", "concept,latin,class,picture\nrakija,rakija,dish,🥃\n")
    for table, drafts in (("mine.csv", set()), ("more.csv", {"cyrillic"})):
        stock = load_stock(DATA / "sr", load_language("sr"), Path(table))
        [text] = [word.text for word in stock.words if word.concept == "rakija"]
        assert (text["cyrillic"], text["latin"]) == ("ракија", "rakija")
        assert {script for script in text if type(text[script]) is not str} == drafts


def test_a_users_row_keeps_the_spellings_that_the_folder_has_for_the_same_word():
    write("mine.csv", "concept,gurmukhi\ncow,ਗਾਂ\ndog,ਕੂਕਰ\n")
    stock = load_stock(DATA / "pa", load_language("pa"), Path("mine.csv"))
    words = {word.concept: word for word in stock.words}
    assert {type(text) for text in words["cow"].text.values()} == {str}
    assert words["dog"].text["shahmukhi"] == "کوکر"
    assert "gurmukhi" not in words["dog"].forms["plural"]


@pytest.mark.parametrize(
    ("second", "letters", "typed", "lacking"),
    [
        ("Latn", "one,two\nа,a\nт,t\n", "one\ndog,Җатң", ["җ", "ң"]),
        ("Arab", "one,two\nа,ا\nт,ت\n", "two\ndog,اَت؟", ["؟", "َ"]),
        ("Latn", "one,two\nа,a\nт,t\n", "two\ndog,aʻt", ["ʻ"]),
    ],
)
def test_letters_that_the_table_lacks_are_named(second, letters, typed, lacking):
    folder = by_hand(f"concept,{typed}\n", second=second, letters_csv=letters)
    assert missing(scriptgap.language_check(folder), "letters") == lacking
    assert f"U+{ord(lacking[0]):04X}" in refusal(language=folder)


@pytest.mark.parametrize(
    ("way", "text", "wanted"),
    [
        (("one", "two"), "Ел, кеше ШАК. Каель", "Yel، keshe SHAQ. Qayel"),
        # A neighbour that is named in one script counts in the other too.
        (("two", "one"), "Yel qal keshe aye eye", "Ел кал кеше ае ее"),
    ],
)
def test_a_letter_may_depend_on_its_neighbours(way, text, wanted):
    letters = (
        'One;Two;Only after;only before\nа;a\nе;e\nЛ л;Ll\nШ, ш;sh\nк;k\nь;-\n",";،\n'
        "е;ye;start а\nк;q;;а\nк;q;а;end\n"
    )
    assert scriptgap.transliterate(text, *way, language=by_hand(letters_csv=letters)) == wanted


TAMIL = "two,one\nக,ка\nட,да\nம,ма\nர,ра\nஆ,аа\nி,и\nு,у\nை,ай\n்,-\n"


@pytest.mark.parametrize(
    ("letters", "cyrillic"),
    [(TAMIL, "каради марам ааду кадай"), (TAMIL.replace("а\n", "\n"), "крди мрм аду кдай")],
)
def test_a_vowel_sign_replaces_the_vowel_that_a_consonant_is_spelt_with(letters, cyrillic):
    tamil, folder = "கரடி மரம் ஆடு கடை", by_hand(second="Taml", letters_csv=letters)
    assert scriptgap.transliterate(tamil, "two", "one", language=folder) == cyrillic
    if letters == TAMIL:
        assert scriptgap.transliterate(cyrillic, "one", "two", language=folder) == tamil


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"letters_csv": "one,two,after\nа,a,\nе,ye,start\n"}, "no column is called 'after'"),
        ({"letters_csv": "one,two\nа,а\n"}, "row 2: 'а' (U+0430) under two is of another"),
        ({"letters_csv": "one,two,only_before\nк,q,аоу\n"}, "no row spells 'аоу'"),
        ({"words": "concept,one\ndog,et\n"}, "row 2: 'et' is not in one"),
    ],
)
def test_a_misspelt_heading_or_text_in_the_wrong_column_is_refused(files, cause):
    done = cli("language", "check", by_hand(**files))
    assert (done.exit_code, cause in done.stderr) == (2, True)


def test_sheets_are_found_by_their_columns(tatar):
    book = openpyxl.load_workbook(path := f"{tatar()}/language.xlsx")
    for number, sheet in enumerate(book):
        sheet.title = f"Лист{number}"
    book.save(path)
    assert scriptgap.language_check("tt").words == len(WORDS)
    book["Лист1"].delete_rows(1)
    book.save(path)
    assert "no column 'concept' on any of its sheets" in refusal(language="tt")


def test_a_dash_for_no_word_is_never_an_option(tatar):
    folder = tatar(WORDS | {"cow": "?", "dog": ("эт", "—")})
    words = load_stock(Path(folder), load_language(folder)).words
    assert [word.text["latin"] for word in words] == ["et", "mäçe", "balık", "alma", "agaç"]


def test_generate_names_the_slips_that_the_check_names(tatar):
    words = WORDS | {"cat": "мәче / эт", "tree": ("agaç", "агач"), "tea": ("чәй", "çäy")}
    folder = tatar(words | {"bear": ("аю", "ayu")}, NAMING | {"counting": "Ничә алма бар?"})
    write("tt/language (1).xlsx", "")
    summary, _ = generated(language=folder)
    said = [each.message for each in scriptgap.language_check(folder).missing]
    for slip in ("(1).xlsx is not", "'çäy' is like 'chai'", "'agaç'", "'мәче / эт'", "'Ничә алма"):
        [note] = [each for each in summary["notes"] if slip in each]
        assert note in said


def test_the_check_does_not_call_a_row_blank_that_only_lacks_letters(tatar):
    sentences = NAMING | {"counting": "Ничә {сүз}?"}
    found = scriptgap.language_check(
        tatar(WORDS | {"one": "бүз"}, sentences, [each for each in LETTERS if each[0] != "р"])
    )
    assert "complete the letters" in found.locked["naming"]
    assert "naming" not in missing(found, "templates")
    assert "'one'" not in found.locked["counting"]
    assert any("is {word} meant?" in each.message for each in found.missing)


def test_a_file_of_rules_wins_over_the_letter_table():
    folder = by_hand(letters_csv="one,two\nа,a\n", **{"one-two_toml": '[letters]\n"а" = "o"'})
    assert scriptgap.transliterate("а", "one", "two", language=folder) == "o"


def test_a_blank_folder_draws_nothing_and_a_faulty_one_is_bad_input(blank, tatar):
    done = cli("language", "check", blank, "--json")
    assert (done.exit_code, done.json["kinds"], done.json["command"]) == (1, [], None)
    assert done.json["locked"]["naming"].startswith("translate the sentence for naming; fill four")
    assert "language check" in refusal(language=blank)
    assert cli("language", "check", "nowhere").exit_code == 2
    faulty = tatar(sentences={"position left": "Нәрсә?"})
    checked = cli("language", "check", faulty)
    assert (checked.exit_code, checked.stderr) == (2, refusal(language=faulty))


def test_the_check_agrees_with_generate_on_every_kind(tatar):
    sentences = NAMING | {"counting": "Ничә {plural}?", "colour": "{word} нинди?", "sign": "Нәрсә?"}
    found = scriptgap.language_check(tatar(WORDS | NUMBERS | {"tea": "шай"}, sentences))
    assert found.kinds == ("naming", "vocabulary")
    assert missing(found, "forms") == ["dog", "cat", "fish", "apple", "tree"]
    assert found.locked["counting"].startswith("fill the form")
    assert found.locked["position"] == "translate the sentence for position"
    assert "'red'" in found.locked["colour"]
    for kind in (*found.kinds, *found.locked):
        assert (run_generate("--kinds", kind, language="tt").exit_code == 0) == (
            kind in found.kinds
        )


def test_the_command_that_the_check_gives_leaves_out_signs_that_lack_a_font():
    rows = zip(
        ("dog", "cat", "fish", "tree", "road", "shop", "zoo", "river"), "бвгдклмн", strict=True
    )
    found = scriptgap.language_check(
        by_hand(
            "concept,one\n" + "".join(f"{concept},а{letter}\n" for concept, letter in rows),
            "kind,english,one\nnaming,What?,ба?\nsign,Read?,ва?\n",
            second="Mong",
            letters_csv="one,two\nа,ᠠ\nб,ᠪ\nв,ᠸ\nг,ᠭ\nд,ᠳ\nк,ᠺ\nл,ᠯ\nм,ᠮ\nн,ᠨ\n",
        )
    )
    assert (missing(found, "fonts"), found.locked["sign"]) == (["two"], "give a font for two")
    assert "--font two=PATH" in refusal(language="own")
    assert cli(*shlex.split(found.command)[1:]).exit_code == 0


def test_the_check_names_what_would_tilt_a_gap():
    rules = 'cues.markers = ["җавап | cavap", "дөрес"]\nnumbers.1 = "ber"\n'
    found = scriptgap.language_check(
        by_hand("concept,one,two\ndog,et,et\ncat,мәче,\n", rules=rules)
    )
    assert missing(found, "cues") == ["negations", "conjunctions", "ber", "дөрес"]
    assert missing(found, "spellings") == ["et"]
    assert missing(found, "tables") == ["cat", "two to one"]
    assert missing(found, "reasoning") == ["one", "two"]


@pytest.mark.parametrize("code", bundled_names())
def test_a_bundled_language_lacks_nothing_but_photographs_and_some_words(code):
    found = scriptgap.language_check(code)
    assert list(found.locked) == ["photo"]
    assert [each.message for each in found.missing if each.what != "words"] == []


def test_a_benchmark_that_is_saved_away_from_its_cues_says_so():
    folder = by_hand(rules='cues.negations_after = ["түгел | tügel"]', letters_csv="one,two\nа,a")
    write("b.csv", "id,script,question,option_1,option_2,answer\n1,one,а?,а,аа,а\n")
    for out, is_lost in (("own/b.json", False), ("b.json", True)):
        done = cli("convert", "b.csv", "--to", "two", "--language", folder, "--out", out)
        assert (done.exit_code, "without its cues" in done.stderr) == (0, is_lost)
