"""Uzbek's apostrophes and Kazakh's two i's, wherever they are read. All is model-labelled."""

import pytest

from scriptgap import transliterate
from scriptgap.languages.lexicon import load_words
from scriptgap.languages.likeness import compare
from scriptgap.languages.neutral import neutral_form
from scriptgap.languages.registry import language_folder, load_language, resolve_language
from scriptgap.matching import match

UZBEK, KAZAKH = load_language("uz"), load_language("kk")
APOSTROPHES = "ʻʼ'‘’`´"


def reading(reply, options, language):
    found = match(reply, options.split(), language=language)
    return found.choice if found.outcome == "chosen" else found.outcome


@pytest.mark.parametrize(
    ("code", "cyrillic", "latin"),
    [
        ("uz", "Ўзбекистон ЎҒИЛ Ғалаба йўл ёз", "Oʻzbekiston OʻGʻIL Gʻalaba yoʻl yoz"),
        ("uz", "Ер ЕР Шаҳар ШАҲАР Ш. Чўлпон", "Yer YER Shahar SHAHAR Sh. Choʻlpon"),
        ("uz", "экран поэзия бекат океан", "ekran poeziya bekat okean"),
        ("uz", "маъно меъёр мўъжиза Исҳоқ", "maʼno meʼyor moʻjiza Isʼhoq"),
        ("uz", "объект премьера милиция станция", "obyekt premyera militsiya stansiya"),
        ("uz", "айтса кетсин, 5-январь", "aytsa ketsin, 5-yanvar"),
        ("uz", "Windows, iPhone, XIV аср", "Windows, iPhone, XIV asr"),
        ("kk", "Ит Іні ИНЕ ІНІ иық", "İt Inı İNE INI iyq"),
        ("kk", "Әже өңір ұл үй ғылым қыс", "Äje öñır ūl üi ğylym qys"),
        ("kk", "Азия саяси аю қию сый ащы", "Azia saiasi aiu qiu syi aşşy"),
    ],
)
def test_spellings_go_both_ways(code, cyrillic, latin):
    assert transliterate(cyrillic, "cyrillic", "latin", language=code) == latin
    assert transliterate(latin, "latin", "cyrillic", language=code) == cyrillic
    assert not compare(cyrillic, latin, load_language(code)).differences


@pytest.mark.parametrize(
    ("source", "target", "text", "want"),
    [
        ("uz-Cyrl", "uz-Latn", "цирк концерт шприц батальон", "sirk konsert shpris batalyon"),
        ("uz-Latn", "uz-Cyrl", "SHahar AQSHda AQSh YOzuv", "Шаҳар АҚШда АҚШ Ёзув"),
        ("kk-Cyrl", "kk-Latn", "кiтап айдаһар фильм", "kıtap aidahar film"),
    ],
)
def test_spellings_that_go_one_way(source, target, text, want):
    assert transliterate(text, source, target) == want


@pytest.mark.parametrize("sign", APOSTROPHES)
def test_any_apostrophe_makes_uzbek_letters(sign):
    typed = "O'g'il TO'G'RI tog' tog'da ma'no".replace("'", sign)
    cyrillic = "Ўғил ТЎҒРИ тоғ тоғда маъно"

    assert transliterate(typed, "uz-Latn", "uz-Cyrl") == cyrillic
    assert not compare(cyrillic, typed, UZBEK).differences
    for reply, want in [
        ("qo'y.", 0),
        ("To'g'ri javob: TOG'", 1),
        ("Bu qo'y emas, 'tog''.", 1),
        ("Javob: tog'dir", 1),
        ("'ot'", 2),
        ("Bu o't.", "unparsed"),
        ("Qal'a, chunki qo'y yo'q.", 3),
    ]:
        for options in ("qoʻy togʻ ot qalʼa", "qo'y tog' ot qal'a"):
            assert reading(reply.replace("'", sign), options, UZBEK) == want, reply


def test_quotes_around_an_uzbek_word_are_no_letters():
    latin = "'olma' ‘barg’ 'daryo' 'tog'' `dialog` 'olma'ni 'daryo'ga 'barg'ni"
    cyrillic = "'олма' ‘барг’ 'дарё' 'тоғ' `диалог` 'олма'ни 'дарё'га 'барг'ни"
    assert transliterate(latin, "uz-Latn", "uz-Cyrl") == cyrillic
    assert not compare(cyrillic, latin, UZBEK).differences


def test_the_audit_sees_a_missing_apostrophe_or_another_vowel():
    assert compare("ўт", "ot", UZBEK).differences
    assert compare("тұр", "tür", KAZAKH).differences


def test_kazakh_capitals_keep_their_dots():
    options = "ırımşık ine alma"
    replies = ["Irımşık.", "IRIMŞIK", "İne.", "JAUAP: İNE", "Ine", "irimsik"]
    assert [reading(reply, options, KAZAKH) for reply in replies] == [0, 0, 1, 1, 1, 0]


def test_kazakh_cyrillic_may_be_typed_with_latin_look_alikes():
    replies = ["Жауап: кiтап", "Бұл кiтап емес, дəрiхана.", "Айдаhар.", "китап"]
    found = [reading(reply, "кітап дәріхана айдаһар", KAZAKH) for reply in replies]
    assert found == [0, 1, 2, "unparsed"]


def test_a_further_script_of_kazakh_is_read_by_sound():
    language = resolve_language("kk", ["kk-Cyrl", "kk-Arab"])
    assert neutral_form("бала", language) == neutral_form("بالا", language)


FRAMES = {
    "uz": [
        (0, "Жавоб: {0}.", "Javob: {0}."),
        (0, "Бу {1} эмас, балки {0}дир.", "Bu {1} emas, balki {0}dir."),
        (0, "Расмда {0} бор, чунки {1} катта.", "Rasmda {0} bor, chunki {1} katta."),
        ("unparsed", "Бу {0} эмас.", "Bu {0} emas."),
        ("ambiguous", "{0} ёки {1}", "{0} yoki {1}"),
    ],
    "kk": [
        (0, "Дұрыс жауап — {0}.", "Dūrys jauap — {0}."),
        (0, "Бұл {1} емес, {0}.", "Būl {1} emes, {0}."),
        (0, "Суретте {0} бар, өйткені {1} үлкен.", "Surette {0} bar, öitkenı {1} ülken."),
        ("unparsed", "Бұл {0} емес.", "Būl {0} emes."),
        ("ambiguous", "{0} немесе {1}", "{0} nemese {1}"),
    ],
}


@pytest.mark.parametrize("code", FRAMES)
def test_short_words_are_read_alike_in_both_scripts(code):
    """Short words are the ones that another language may have as cues."""
    language = load_language(code)
    words = load_words(language_folder(code), language)
    short = [w.text for w in words.values() if w.is_worded and len(w.text["latin"]) <= 4]
    assert len(short) > 40
    for text in short:
        in_english = set()
        for place, script in enumerate(("cyrillic", "latin")):
            pair = text[script], words["butterfly"].text[script]
            options = " ".join(pair)
            for want, *frames in FRAMES[code]:
                reply = frames[place].format(*pair)
                assert reading(reply, options, language) == want, reply
            reply = f"The picture shows a small {pair[0]} on a white ground."
            in_english.add(reading(reply, options, language))
        assert len(in_english) == 1, text
