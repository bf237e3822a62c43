"""Rumi and Jawi, converted and read. The spellings are model-labelled."""

import csv
import tomllib

import pytest

from scriptgap import InputError, transliterate
from scriptgap.languages.folders import DATA
from scriptgap.languages.likeness import compare
from scriptgap.languages.registry import load_language
from scriptgap.matching import match

MALAY = load_language("ms")
OPTIONS = [["anjing", "kura-kura", "kucing", "gajah"], ["انجيڠ", "کورا٢", "کوچيڠ", "ݢاجه"]]
SPELLINGS = {
    "open and closed syllables": ("makan pintu sampan", "ماکن ڤينتو سمڤن"),
    "a last a": ("nama bawa suka peta guna cuaca", "نام باوا سوک ڤتا ݢونا چواچا"),
    "schwa and é": ("emas besar boleh ekor meja", "امس بسر بوليه ايکور ميجا"),
    "hamzah": ("laut kain kuih pulau sungai", "لاءوت کاءين کوءيه ڤولاو سوڠاي"),
    "a last k": ("budak rakan plastik", "بودق راکن ڤلستيک"),
    "prefixes": ("ditulis diambil seorang berubah", "دتوليس دأمبيل سأورڠ براوبه"),
    "suffixes": ("minuman bacaan namanya menyukai", "مينومن باچاءن ناماڽ مڽوکاءي"),
    "Arabic stems": ("hukum dihukum keselamatan", "حکوم دحکوم کسلامتن"),
    "doubling": ("kanak-kanak gunung-ganang", "کانق٢ ݢونوڠ-ݢانڠ"),
    "letters": ("pilihan D atau TV", "ڤيليهن D اتاو TV"),
    "a sentence": ("apa itu, di atas 12 kotak CO2?", "اڤ ايت، دأتس 12 کوتق CO2؟"),
}


@pytest.mark.parametrize(("rumi", "jawi"), SPELLINGS.values(), ids=SPELLINGS)
def test_each_rule_holds_both_ways(rumi, jawi):
    assert transliterate(rumi, "rumi", "jawi") == jawi
    assert transliterate(jawi, "jawi", "rumi") == rumi
    assert not compare(rumi, jawi, MALAY).differences


def test_jawi_is_converted_however_it_is_typed():
    assert transliterate("گاجه ڬاجه كوچیڠ باپق لاٴوت", "jawi", "rumi") == (
        "gajah gajah kucing banyak laut"
    )


def test_what_is_too_long_to_guess_stays_as_it_is():
    assert transliterate("ب" * 40, "jawi", "rumi") == "ب" * 40


def test_another_word_is_a_difference():
    assert compare("ini kucing", "اين انجيڠ", MALAY).differences == ((("kucing",), ("انجيڠ",)),)


@pytest.mark.parametrize(
    ("want", "replies"),
    [
        (2, ("Anjing lebih besar. Jawapan: kucing", "انجيڠ لبيه بسر. جواڤن: کوچيڠ")),
        (2, ("Anjing besar. Jawapannya ialah kucing.", "انجيڠ بسر. جواڤنڽ اياله کوچيڠ.")),
        (3, ("Jawapan yang betul ialah gajah.", "جواڤن يڠ بتول اياله ݢاجه.")),
        (2, ("Bukan anjing, tetapi kucing.", "بوکن انجيڠ، تتاڤي کوچيڠ.")),
        (2, ("Ini kucing, bukan seekor anjing.", "اين کوچيڠ، بوکن سأيکور انجيڠ.")),
        (3, ("Gajahlah.", "گاجهله.")),
        (1, ("Ini kura-kura.", "اين کورا-کورا.")),
        (1, ("Bukan gajah. Kura-kura.", "بوکن ڬاجه. كورا٢.")),
        ("unparsed", ("Tiada kucing dalam gambar ini.", "تياد کوچيڠ دالم ݢمبر اين.")),
        ("unparsed", ("Kucing tidak betul.", "کوچيڠ تيدق بتول.")),
        ("ambiguous", ("Anjing atau kucing", "انجيڠ اتاو کوچيڠ")),
    ],
)
def test_replies_read_alike_in_both_scripts(want, replies):
    for options, reply in zip(OPTIONS, replies, strict=True):
        others = [each for each in OPTIONS if each is not options]
        found = match(reply, options, language=MALAY, other_scripts=others)
        assert (found.choice if found.outcome == "chosen" else found.outcome) == want, reply


@pytest.mark.parametrize("reply", ["dua belas", "دوا بلس"])
def test_a_number_of_two_words_is_not_its_first(reply):
    assert match(reply, ["2", "12"], language=MALAY).choice == 1


def test_the_hamzah_tells_two_words_apart_however_it_is_typed():
    laut_and_lawat = ["لاءوت", "لاوت"]
    replies = ["لاءوت", "لا\u0674وت", "لاوت"]
    assert [match(each, laut_and_lawat, language=MALAY).choice for each in replies] == [0, 0, 1]


def test_the_exceptions_take_no_word_from_the_generator():
    """So many common words were listed before the generator had any. None may follow."""
    with (DATA / "ms/words.tsv").open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t")
        generated = {word for row in rows for word in row["rumi"].lower().split()}
    table = tomllib.loads((DATA / "ms/transliterate/rumi-jawi.toml").read_text("utf-8"))
    listed = {*table["words"], *table["stems"], *map(str.strip, table["sets"]["with_e"].split("|"))}
    assert len(generated & listed) <= 12


def test_spelling_back_overrules_frequency_and_needs_the_opposite_table(tmp_path):
    tables = tmp_path / "transliterate"
    tables.mkdir()
    (tmp_path / "language.toml").write_text(
        'code = "xx"\nname = "X"\nscripts.latin.tag = "xx-Latn"\nscripts.greek.tag = "xx-Grek"'
    )
    (tables / "frequencies.toml").write_text('[[lists]]\nwords = "ba"')
    guess = (
        '[guess]\nnot_spelt_back = {}\nletters = {{ "β" = {{ b = 0, v = 0 }}, "α" = {{ a = 0 }} }}'
    )

    def guessed(cost):
        (tables / "greek-latin.toml").write_text(guess.format(cost), encoding="utf-8")
        return transliterate("βα", "greek", "latin", language=tmp_path)

    with pytest.raises(InputError, match="needs a table from latin to greek"):
        guessed(20)
    (tables / "latin-greek.toml").write_text('letters = { a = "α", b = "μπ", v = "β" }', "utf-8")
    assert (guessed(0), guessed(20)) == ("ba", "va")
