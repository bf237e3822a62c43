"""Converting from a script that does not show all of a word. The spellings are model-labelled."""

import csv
import subprocess
import sys
import tomllib

import pytest
import regex
from support.builders import write_benchmark_file
from support.cli import cli

from scriptgap import InputError, convert, transliterate
from scriptgap.benchmarks.loading import load_benchmark
from scriptgap.languages.folders import DATA
from scriptgap.languages.registry import load_language
from scriptgap.languages.transliterate.directions import find_direction

SPELLINGS = {
    ("hi", "urdu", "devanagari"): {
        "یہ لڑکی کتاب پڑھ رہی ہے۔ کون سا جانور؟": "यह लड़की किताब पढ़ रही है। कौन सा जानवर?",
        "میں بازار میں جاؤں گا، ۱۲ TV": "मैं बाज़ार में जाऊँगा, 12 TV",
        # Vowel marks are heeded, and Arabic code points pass for Urdu ones.
        "اُس اِس كتاب": "उस इस किताब",
        # No list has these.
        "چمکیلاپن گھبراہٹوں": "चमकीलापन घबराहटों",
    },
    ("hi", "roman", "devanagari"): {
        "Yeh ladki kitaab padh rahi hai.": "यह लड़की किताब पढ़ रही है।",
        "pani paani, CO2 aur TV": "पानी पानी, CO2 और TV",
    },
    ("hi", "roman", "urdu"): {"sahi jawab kya hai?": "صحیح جواب کیا ہے؟"},
    ("hi", "urdu", "roman"): {"لڑکی کتاب": "ladki kitaab"},
    ("pa", "shahmukhi", "gurmukhi"): {"کڑیاں اتے منڈے کتھے ہن؟": "ਕੁੜੀਆਂ ਅਤੇ ਮੁੰਡੇ ਕਿੱਥੇ ਹਨ?"},
    ("pa", "roman", "gurmukhi"): {"eh kutta ki karda hai.": "ਇਹ ਕੁੱਤਾ ਕੀ ਕਰਦਾ ਹੈ।"},
    ("pa", "shahmukhi", "devanagari"): {"کیہڑا جانور": "किहड़ा जानवर"},
    ("pa", "gurmukhi", "pa-Deva"): {"ਕਿੰਨੇ ਕੁੱਤੇ ਸ਼ੇਰ ਅੱਖ ਪੜ੍ਹਦੇ": "किन्ने कुत्ते शेर अक्ख पढ़दे"},
    ("pa", "devanagari", "gurmukhi"): {"किन्ने कुत्ते शेर अक्ख पढ़दे": "ਕਿੰਨੇ ਕੁੱਤੇ ਸ਼ੇਰ ਅੱਖ ਪੜ੍ਹਦੇ"},
}


def find_converter(language, source, target):
    return find_direction(source, target, language).converter()


@pytest.mark.parametrize("way", SPELLINGS, ids="-".join)
def test_spellings(way):
    converter = find_converter(*way)
    assert list(map(converter.convert, SPELLINGS[way])) == list(SPELLINGS[way].values())
    assert not converter.exact


def test_odd_words_come_out_whole_and_in_the_target_script():
    convert = find_converter("hi", "urdu", "devanagari").convert
    for word in ("ں", "ھھ", "ےے", "ئ", "اااا", "ںںب", "بّ", "ب" * 60):
        assert all("\u0900" <= letter <= "\u097f" for letter in convert(word) or "?"), word
    assert convert("ب" * 5000) == "ب" * 5000


@pytest.mark.parametrize(
    ("text", "target", "wanted"),
    [
        ("Шта је Wi-Fi?\n\n1", "latin", "Šta je Wi-Fi?\n\n1"),
        ("Šta je to", "cyrillic", "Шта је то"),
        ("ئەز دچم مالێ", "latin", "ez diçim malê"),
        ("这是", "traditional", "這是"),
        ("ਇਹ Windows ਹੈ", "devanagari", "इह Windows है"),
        ("یہ کتاب ہے", "devanagari", "यह किताब है"),
        ("ایہہ کیہڑا جانور اے", "devanagari", "इह किहड़ा जानवर ए"),
        ("यह TV है", "devanagari", "यह TV है"),
        ("12", "roman", "12"),
    ],
)
def test_the_text_tells_its_script(text, target, wanted):
    assert cli("transliterate", "--to", target, input=text).stdout == f"{wanted}\n"
    assert transliterate(text, target=target) == wanted


@pytest.mark.parametrize(
    ("text", "target", "cause"),
    [
        ("کتاب", "roman", "urdu (--language hi) or shahmukhi (--language pa)"),
        ("мысық", "latin", "not Serbian"),
        ("Ελλάδα", "latin", "in no script of"),
        ("x", "klingon", "not a script of"),
    ],
)
def test_text_that_does_not_tell_is_refused(text, target, cause):
    done = cli("transliterate", "--to", target, input=text)
    assert (done.exit_code, cause in done.stderr) == (2, True)


def test_a_corpus_wins_and_is_read_again_when_it_changes(tmp_path):
    corpus = tmp_path / "mine.txt"
    assert transliterate("میل", "urdu", "devanagari") == "मेल"
    corpus.write_text("दस मील दूर।", encoding="utf-8")
    assert transliterate("میل", "urdu", "devanagari", corpus=corpus) == "मील"
    corpus.write_text("\ufeffword,count\r\nमील,2\r\nमैल,90\r\n", encoding="utf-8")
    assert transliterate("میل", "urdu", "devanagari", corpus=corpus) == "मैल"


@pytest.fixture
def own(tmp_path):
    """A user's language, with a bridge, whose Latin script is typed without accents."""
    scripts = "".join(f'scripts.{name}.tag = "xx-Latn"\n' for name in ("plain", "full"))
    head = f'code = "xx"\nname = "X"\n{scripts}bridge.name = "cyrillic"\n'
    (tmp_path / "language.toml").write_text(head, "utf-8")
    (tmp_path / "transliterate").mkdir()
    tables = {
        "plain-full": "guess.letters.s = { s = 0, 'š' = 1 }\nguess.letters.u = { u = 0 }",
        "full-cyrillic": "exact = true\nletters = { 'š' = 'ш', s = 'с', u = 'у', m = 'м' }",
    }
    for name, text in tables.items():
        (tmp_path / "transliterate" / f"{name}.toml").write_text(text, "utf-8")
    return tmp_path


def test_a_users_language_guesses_from_a_corpus_and_chains_to_its_bridge(own):
    command = ("transliterate", "--from", "plain", "--to", "cyrillic", "--language", own)
    assert "give --corpus" in cli(*command).stderr
    for content, cause in (("123 घर".encode(), "no word in full"), (b"\xff\xfe", "not UTF-8")):
        (own / "c.txt").write_bytes(content)
        assert cause in cli(*command, "--corpus", "c.txt").stderr
    assert "no such file" in cli(*command, "--corpus", "absent.txt").stderr
    (own / "c.txt").write_text("Šum", "utf-8")
    assert cli(*command, "--corpus", "c.txt", input="Sum").stdout == "Шум\n"
    assert list(load_language(own).scripts) == ["plain", "full"]
    with pytest.raises(InputError, match="converts from plain to full, plain to cyrillic"):
        find_converter(own, "cyrillic", "full")


@pytest.mark.parametrize(
    ("source", "cause"),
    [("wordfreq = 'hi'", r"pip install .*\[words\]"), ("vocabulary = 'a/b'", "a/b.*downloaded")],
)
def test_a_missing_list_is_named_even_beside_a_corpus(own, monkeypatch, source, cause):
    (own / "transliterate" / "frequencies.toml").write_text(f"[[lists]]\n{source}", "utf-8")
    (own / "c.txt").write_text("šum", "utf-8")
    monkeypatch.setitem(sys.modules, "wordfreq", None)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match=cause):
        transliterate("sum", "plain", "full", language=own, corpus="c.txt")


def test_a_benchmark_is_converted_by_rule_where_it_can_be_and_guesses_are_drafts(tmp_path):
    def added(name, scripts, to):
        source = write_benchmark_file(tmp_path / name, 2, scripts=scripts, pictures=False)
        done = convert(source, to, tmp_path / name / "out.json")
        assert len(done.drafts) == 2
        return done.source, load_benchmark(done.path).language.scripts[to].tag

    assert added("a", ["shahmukhi"], "gurmukhi") == ("shahmukhi", "pa-Guru")
    assert added("b", ["roman", "gurmukhi"], "devanagari") == ("gurmukhi", "pa-Deva")
    assert list(load_language("pa").scripts) == ["gurmukhi", "shahmukhi", "roman"]


def test_conversion_opens_none_of_the_generators_files():
    program = """
import sys, scriptgap
sys.addaudithook(lambda event, what: event == "open" and print(what[0]))
for script in ("urdu", "shahmukhi"):
    scriptgap.transliterate("کتاب", script, "roman")
scriptgap.transliterate("ਕਿਤਾਬ", "gurmukhi", "shahmukhi")
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    opened = done.stdout.splitlines()
    assert any(path.endswith("frequencies.toml") for path in opened)
    assert [path for path in opened if path.endswith(".tsv")] == []


@pytest.mark.parametrize("code", ["hi", "pa"])
def test_no_table_lists_the_generators_words(code):
    with (DATA / code / "words.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    generated = {row[script] for row in rows for script in load_language(code).scripts}
    for path in (DATA / code / "transliterate").glob("*.toml"):
        table = tomllib.loads(path.read_text("utf-8"))
        listed = {word for each in table.get("lists", ()) for word in each.get("words", "").split()}
        listed |= {*table.get("words", {}), *table.get("words", {}).values()}
        # Any list of irregular Urdu spellings has a few everyday words, such as "six" and "fort".
        assert len(listed & generated) <= (4 if "lexicon" in table else 0), path.name


@pytest.mark.parametrize(
    ("code", "script", "shared"), [("hi", "urdu", 51), ("pa", "shahmukhi", 43)]
)
def test_the_lexicon_of_loans_takes_no_word_from_the_generator(code, script, shared):
    """So many entries were in the lexicon before the generator had them. None may follow."""
    with (DATA / code / "words.tsv").open(encoding="utf-8") as file:
        generated = {w for row in csv.DictReader(file, delimiter="\t") for w in row[script].split()}
    lexicon = tomllib.loads((DATA.parent / "transliterate/perso_arabic.toml").read_text("utf-8"))
    entries = " ".join([lexicon["loans"], lexicon["native"], *lexicon["irregular"].values()])

    assert len(generated & set(regex.sub(r"\p{M}", "", entries).split())) <= shared
