"""Small words that one script shares with another language. The replies are model-labelled."""

import pytest

from scriptgap import transliterate
from scriptgap.languages.registry import load_language
from scriptgap.matching import match

CATS = {"uz": "mushuk", "kk": "mysyq", "ug": "müshük"}


def readings(code, replies, wordings):
    language = load_language(code)
    found = (
        match(reply, own, language=language, other_scripts=[w for w in wordings if w is not own])
        for reply, own in zip(replies, wordings, strict=True)
    )
    return {each.outcome if each.choice is None else each.choice for each in found}


def in_every_script(code, latin):
    others = [name for name in load_language(code).scripts if name != "latin"]
    return [latin, *(transliterate(latin, "latin", name, language=code) for name in others)]


def dog_cat_apple(code):
    return [each.split() for each in in_every_script(code, f"it {CATS[code]} alma")]


@pytest.mark.parametrize("code", CATS)
@pytest.mark.parametrize(
    ("frame", "want"),
    [
        ("It: {cat}", 1),
        ("Here it is: {cat}", 1),
        ("I can see it: a {cat}.", 1),
        ("It looks like a {cat}.", 1),
        ("It is a {cat}. I can see it.", 1),
        ("It seems unclear.", "unparsed"),
        ("It is {dog}.", 0),
        ("It is {dog}, not {cat}.", 0),
        ("Answer: {dog}. A {cat} is smaller.", 0),
        ("{dog} or {cat}", "ambiguous"),
        ("{cat}, {dog}", "ambiguous"),
    ],
)
def test_an_english_it_is_no_dog(code, frame, want):
    wordings = dog_cat_apple(code)
    replies = [frame.format(dog=dog, cat=cat) for dog, cat, _ in wordings]
    assert readings(code, replies, wordings) == {want}


@pytest.mark.parametrize(
    ("code", "reply", "want"),
    [
        ("uz", "It koʻrinib turibdi.", 0),
        ("uz", "Men rasmda katta it koʻryapman.", 0),
        ("uz", "Bu it. Bu mushuk.", "ambiguous"),
        ("uz", "Bu mushukning rasmi.", 1),
        ("uz", '"Mushuk"ni tanlayman.', 1),
        ("kk", "İt jügırıp tūr.", 0),
        ("kk", "On jaqta it tūr.", 0),
        ("ug", "Chong it we müshük", "ambiguous"),
        ("kk", "Men mysyqty körıp tūrmyn.", 1),
        ("ug", "It yügürüwatidu, u resimde bar.", 0),
        ("ug", "«Müshük»ni tallaymen.", 1),
    ],
)
def test_a_sentence_reads_alike_in_every_script(code, reply, want):
    assert readings(code, in_every_script(code, reply), dog_cat_apple(code)) == {want}


@pytest.mark.parametrize(
    ("code", "replies", "wordings"),
    [
        ("bn", ("বিড়াল নিয়ে প্রশ্ন।", "Biral niye proshno."), ("কুকুর বিড়াল", "kukur biral")),
        ("ms", ("Ni kucing.", "ني کوچيڠ."), ("anjing kucing", "انجيڠ کوچيڠ")),
    ],
)
def test_another_languages_cue_has_no_role(code, replies, wordings):
    assert readings(code, replies, [each.split() for each in wordings]) == {1}
