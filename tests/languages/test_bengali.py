"""Bengali and its everyday Roman spelling, converted and read. The spellings are model-labelled."""

import shutil

import pytest

from scriptgap import InputError, audit, transliterate
from scriptgap.languages.likeness import compare
from scriptgap.languages.registry import language_folder, load_language
from scriptgap.matching import match

BENGALI = load_language("bn")
ANIMALS = [["কুকুর", "ভালুক", "বিড়াল", "ইঁদুর"], ["kukur", "bhaluk", "biral", "indur"]]
COUNTS = [["একটি", "দুটি", "তিনটি", "চারটি"], ["ekti", "duti", "tinti", "charti"]]
# One word as two keyboards type it: the flap, ya, o, khanda-ta, and ra before ya-phala.
RETYPED = [
    ("প\u09dcা", "প\u09a1\u09bcা", "pora"),
    ("সম\u09df", "সম\u09af\u09bc", "somoy"),
    ("ল\u09cbক", "ল\u09c7\u09beক", "lok"),
    ("হঠাৎ", "হঠাত\u09cd\u200d", "hothat"),
    ("র\u200d\u09cdযাব", "র\u200c\u09cdযাব", "rab"),
]


def read(reply, options, others=()):
    found = match(reply, options, language=BENGALI, other_scripts=others)
    return found.choice if found.outcome == "chosen" else found.outcome


@pytest.mark.parametrize(
    ("bengali", "roman"),
    [
        ("আমি তোমাকে চিনি না।", "ami tomake chini na."),
        ("মন গরম শব্দ করবে সময়ের", "mon gorom shobdo korbe somoyer"),
        ("জন্য সত্য ব্যক্তি মধ্যে", "jonno sotto bekti moddhe"),
        ("স্বাধীন দ্বীপ শিক্ষা ক্ষমা সঙ্গে", "swadhin dip shikkha khoma songe"),
        ("২০২৪ সালের খবর, TV", "2024 saler khobor, TV"),
    ],
)
def test_rules_write_roman(bengali, roman):
    assert transliterate(bengali, target="roman") == roman


def test_roman_is_guessed_however_it_is_spelt(tmp_path):
    # The whole list takes seconds to read, so only words with these first letters are taken.
    folder = shutil.copytree(language_folder("bn"), tmp_path / "mine")
    with (folder / "transliterate/frequencies.toml").open("a", encoding="utf-8") as file:
        file.write("only = '^(?:আম|তো|জ[না]|ভা)'")
    for typed in ("Ami tomar jonno bhabchi.", "ami tomar janya vabchhi."):
        assert transliterate(typed, "roman", "bengali", language=folder) == "আমি তোমার জন্য ভাবছি।"


def test_a_faulty_pattern_of_a_guess_is_refused(tmp_path):
    folder = shutil.copytree(language_folder("bn"), tmp_path / "mine")
    table = "[guess]\nnever = ['(']\nletters.k = { 'ক' = 0 }"
    (folder / "transliterate/roman-bengali.toml").write_text(table, "utf-8")
    with pytest.raises(InputError, match=r"the pattern '\(' is faulty"):
        transliterate("k", "roman", "bengali", language=folder)


@pytest.mark.parametrize(("one", "other", "roman"), RETYPED)
def test_keyboards_make_no_difference(one, other, roman):
    assert {transliterate(each, "bengali", "roman") for each in (one, other)} == {roman}
    assert (read(one, ["কলম", other]), read(other, ["কলম", one])) == (1, 1)
    assert not compare(other, roman, BENGALI).differences


def test_the_audit_takes_joiners_and_dotted_letters_for_spelling(tmp_path):
    rows = ["id,script,question,option_1,option_2,answer"]
    for n, (*typed, roman) in enumerate(RETYPED):
        rows += [f"{n},bengali,{n} কী?,কলম,{typed[n % 2]},A", f"{n},roman,{n} ki?,kolom,{roman},A"]
    (tmp_path / "items.csv").write_text("\n".join(rows), "utf-8")
    assert not audit(tmp_path / "items.csv").findings


@pytest.mark.parametrize(
    ("wordings", "want", "replies"),
    [
        (ANIMALS, 2, ("কুকুর বড়। সঠিক উত্তর হলো বিড়াল।", "Kukur boro. Sothik uttor holo biral.")),
        (ANIMALS, 2, ("কুকুর বড়। উত্তরঃ বিড়াল", "Kukur boro. Uttor: biral")),
        (ANIMALS, 2, ("এটি কুকুর নয়, বরং বিড়াল।", "Eti kukur noy, borong biral.")),
        (ANIMALS, 2, ("বিড়াল, কুকুর না", "biral, kukur na")),
        (ANIMALS, 2, ("এটি একটি বিড়ালের ছবি।", "Eti ekti biraler chobi.")),
        (ANIMALS, 1, ("ছবিতে ভালূক আছে।", "Chobite valuk ache.")),
        (ANIMALS, 1, ("এটি ভালূকের ছবি।", "Eti valuker chobi.")),
        (ANIMALS, 3, ("ছবিতে ইদুর আছে।", "Chobite idur ache.")),
        (ANIMALS, "unparsed", ("ছবিতে বিড়াল নেই।", "Chobite biral nei.")),
        (ANIMALS, "unparsed", ("বিডাল", "bimal")),
        (ANIMALS, "ambiguous", ("কুকুর অথবা বিড়াল", "kukur othoba biral")),
        (COUNTS, 2, ("ছবিতে ৩টি বিড়াল আছে।", "Chobite 3ti biral ache.")),
        (COUNTS, 1, ("উত্তর: দুই", "Uttor: dui")),
        (COUNTS, 3, ("৪", "4")),
    ],
)
def test_replies_read_alike_in_both_scripts(wordings, want, replies):
    for options, other, reply in zip(wordings, wordings[::-1], replies, strict=True):
        assert read(reply, options, [other]) == want, reply
