"""The script-neutral form, and the comparison of words. The spellings are model-labelled."""

import pytest

from scriptgap.languages.likeness import compare
from scriptgap.languages.neutral import neutral_form
from scriptgap.languages.registry import load_language

SENTENCES = {
    "pa": [
        "ਤਸਵੀਰ ਵਿੱਚ ੩ ਕੁੜੀਆਂ ਕਿਤਾਬ ਪੜ੍ਹ ਰਹੀਆਂ ਹਨ।",
        "تصویر وچ ۳ کڑیاں کتاب پڑھ رہیاں ہن۔",
        "Tasveer vich 3 kudiyan kitaab parh rahiyan han.",
    ],
    "hi": ["यह लड़का ज़मीन पर बैठा है", "یہ لڑکا زمین پر بیٹھا ہے", "yeh ladka zameen par baitha hai"],
    "sr": ["Љубав и ЏЕП", "ljubav i Džep"],
    "ku": ["Ez dixwazim biçim malê", "ئەز دخوازم بچم مالێ"],
    "ms": ["Kanak-kanak itu membaca maklumat", "کانق٢ ايت ممباچ معلومت"],
    "ug": ["بۇ يىل تۆت كىتاب سائەت", "Bu yil töt kitab sa'et", "Бу жил төрт китап саәт"],
    "bn": ["ছেলেটি মাঠে ৩ দিন খেলা করে", "cheleti mathe 3 din khela kore"],
    "zh": ["这里有什么颜色？", "這裡有什麼顏色？"],
}


@pytest.mark.parametrize("code", SENTENCES)
def test_one_sentence_is_alike_in_every_script(code):
    language = load_language(code)
    first, *others = SENTENCES[code]
    form = neutral_form(first, language)
    assert len(set(form.split())) >= 3
    for other in others:
        assert neutral_form(other, language) == form
        assert not compare(first, other, language).differences


def test_mixed_and_unknown_scripts():
    assert neutral_form("ਕਿਤਾਬ kitaab کتاب") == "ktb ktb ktb"
    assert neutral_form("Ελλάδα, தமிழ் 100!") == "ελλάδα தமிழ் 100"


def test_an_alphabet_keeps_its_vowels():
    serbian = load_language("sr")
    assert neutral_form("пас", serbian) != neutral_form("pes", serbian)


@pytest.mark.parametrize(
    ("one", "other", "differences"),
    [
        ("ਉਹ ਘਰ ਜਾਵੇਗਾ", "اوہ گھر جاوے گا", []),
        ("ਪਲੇਟ ਡਾਕਟਰ ਸਟੇਸ਼ਨ", "plate doctor station", []),
        ("ਉਲਟ ਦਿਸ਼ਾ ਕਿਹੜੀ ਹੈ", "الٹ سمت کیہڑی ہے", [("ਦਿਸ਼ਾ", "سمت")]),
        ("ਲਾਲ ਰੰਗ ਦਾ ਫੁੱਲ", "laal rang da vadda phull", [("", "vadda")]),
        ("ਕਾਲਾ", "keela", [("ਕਾਲਾ", "keela")]),
        ("੧੨ ਸੇਬ", "13 seb", [("੧੨", "13")]),
        ("+", "÷", [("+", "÷")]),
    ],
)
def test_differences_name_the_words(one, other, differences):
    found = compare(one, other).differences
    assert [tuple(map(" ".join, pair)) for pair in found] == differences
