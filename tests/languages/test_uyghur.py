"""Uyghur's three alphabets, converted and read. The spellings are model-labelled."""

from itertools import permutations

import pytest

from scriptgap import transliterate
from scriptgap.languages.likeness import compare
from scriptgap.languages.registry import load_language
from scriptgap.matching import match

UYGHUR = load_language("ug")
SCRIPTS = ("arabic", "latin", "cyrillic")
OPTIONS = [
    ["ئىت", "ئات", "مۈشۈك", "ئېيىق"],
    ["it", "at", "müshük", "ëyiq"],
    ["ит", "ат", "мүшүк", "ейиқ"],
]


@pytest.mark.parametrize(
    "spellings",
    [
        ("ئۇيغۇر ئېلىپبەسى، ئانا؟", "uyghur ëlipbesi, ana?", "уйғур елипбәси, ана?"),
        ("تەبىئەت جامائەت سۈرئەت", "tebi'et jama'et sür'et", "тәбиәт җамаәт сүръәт"),
        ("ئىنگلىز ئىسھاق باشلانغان", "in'gliz is'haq bashlan'ghan", "инглиз исһақ башланған"),
        (
            "ئۇنىڭغا ياخشى يۇرت يەر ژۇرنال",
            "uninggha yaxshi yurt yer zhurnal",
            "униңға яхши юрт йәр журнал",
        ),
        ("'يىغىن' CO2", "'yighin' CO2", "'жиғин' CO2"),
    ],
)
def test_each_alphabet_converts_into_the_others(spellings):
    for (source, text), (target, want) in permutations(zip(SCRIPTS, spellings, strict=True), 2):
        assert transliterate(text, source, target, language="ug") == want


def test_latin_is_converted_however_it_is_typed():
    typed = "Béliq, sa’et saet bashlanghan, Microsoft"
    assert transliterate(typed, "ug-Latn", "ug-Arab") == "بېلىق، سائەت سائەت باشلانغان، Microsoft"


@pytest.mark.parametrize(
    ("want", "replies"),
    [
        (2, ("ئىت چوڭ. جاۋاب: مۈشۈك", "It chong. Jawab: müshük", "Ит чоң. Җавап: мүшүк")),
        (2, ("ئىت ئەمەس، بەلكى مۈشۈك.", "It emes, belki müshük.", "Ит әмәс, бәлки мүшүк.")),
        (0, ("رەسىمدە بىر ئىت بار.", "Resimde bir it bar.", "Рәсимдә бир ит бар.")),
        (1, ("مۈشۈك ئەمەس، ئات.", "Müshük emes, at.", "Мүшүк әмәс, ат.")),
        (2, ("بۇ مۈشۈكتۇر.", "Bu müshüktur.", "Бу мүшүктур.")),
        (3, ("ئېيىق", "Éyiq", "ЕЙИҚ")),
        (2, ("It has whiskers, so it is a مۈشۈك.", "It is a müshük.", "I think it is a мүшүк.")),
        ("unparsed", ("رەسىمدە مۈشۈك يوق.", "Resimde müshük yoq.", "Рәсимдә мүшүк йоқ.")),
        ("ambiguous", ("ئىت ياكى مۈشۈك", "It yaki müshük", "Ит яки мүшүк")),
    ],
)
def test_replies_read_alike_in_every_script(want, replies):
    for options, reply in zip(OPTIONS, replies, strict=True):
        others = [each for each in OPTIONS if each is not options]
        found = match(reply, options, language=UYGHUR, other_scripts=others)
        assert (found.choice if found.outcome == "chosen" else found.outcome) == want, reply


@pytest.mark.parametrize("pair", ["تۆت توت", "كۈل كۆل", "قول قۇل", "بىر بېر", "ئات يات", "ئاي ئاى"])
def test_no_fold_joins_two_letters(pair):
    option, other = pair.split()
    assert match(other, [option, "نان"], language=UYGHUR).outcome == "unparsed"
    assert compare(option, other, UYGHUR).differences


@pytest.mark.parametrize(
    ("reply", "option"),
    [
        ("ئۆردهك", "ئۆردەك"),
        ("ئۆردەک", "ئۆردەك"),
        ("هەسەل", "ھەسەل"),
        ("өрдəк", "өрдәк"),
        ("saet", "sa'et"),
    ],
)
def test_another_keyboard_types_the_same_word(reply, option):
    assert match(reply, ["نان", option], language=UYGHUR).choice == 1
