"""Knowing English must help in no script."""

from pathlib import Path

import pytest
from support.english_only import (
    KIND_SETS,
    above_chance,
    gains,
    likeness,
    option_sets,
    recognition,
)
from support.generated import generated

from scriptgap.authoring.generate.english import leans_on_english
from scriptgap.authoring.generate.stock import load_stock
from scriptgap.languages.folders import bundled_languages
from scriptgap.languages.lexicon import PLAIN, Word
from scriptgap.languages.registry import language_folder, load_language

every_language = pytest.mark.parametrize(
    "language", bundled_languages(), ids=lambda language: language.code
)


def leans(concept, latin, other="слово"):
    forms = {PLAIN: {"latin": latin, "other": other}}
    return leans_on_english(Word(concept=concept, name=concept, forms=forms))


@pytest.mark.parametrize(
    ("concept", "latin"),
    [
        ("giraffe", "žirafa"),
        ("car", "kaar"),
        ("cake", "kek"),
        ("rocket", "raketa"),
        ("telephone", "telefon"),
        ("tomato", "tamatar"),
        ("bus", "avtobus"),
        ("post office", "pošta"),
        ("car", "automobil"),
        ("tea", "çay"),
        ("chilli", "ljuta paprika"),
    ],
)
def test_a_loan_is_found_by_its_sound_unless_every_script_shows_it(concept, latin):
    assert leans(concept, latin)
    assert not leans(concept, latin, other=latin)


@pytest.mark.parametrize(
    ("concept", "latin"), [("horse", "ghora"), ("car", "gaddi"), ("cat", "mačka"), ("one", "1")]
)
def test_a_native_word_is_no_loan(concept, latin):
    assert not leans(concept, latin)


def test_a_loan_with_a_picture_of_ones_own_is_kept_and_named():
    Path("mine.csv").write_text(
        "concept,class,picture,gurmukhi,shahmukhi,roman\nDiwali,festival,🪔,ਦੀਵਾਲੀ,دیوالی,diwali\n",
        encoding="utf-8",
    )
    summary, _ = generated("--words", "mine.csv")
    assert summary["notes"][0].startswith("Kept, but better left out: 'Diwali' (")
    stock = load_stock(language_folder("pa"), load_language("pa"), Path("mine.csv"))
    assert "Diwali" in {word.name for word in stock.of_class("festival")}


@every_language
def test_a_bundled_list_has_200_concepts_and_none_that_leans_on_english(language):
    stock = load_stock(language_folder(language.code), language)
    assert [word.name for word in stock.english_loans] == []
    assert len(stock.words) >= 200


@every_language
@pytest.mark.parametrize("kinds", KIND_SETS)
def test_a_reader_of_english_alone_is_at_chance_in_every_script(language, kinds):
    sets = option_sets(language, kinds, seeds=[0, 1])
    for script in language.scripts:
        recognised = gains(sets, script, recognition)
        helped = [concept for concept, gain in recognised.items() if sum(gain) > 0]
        assert above_chance(recognised)[0] <= 1, f"{script}: replace some of {helped}"
        # Faint likenesses are mostly luck, so this reader is judged by its standard error.
        gain, error = above_chance(gains(sets, script, likeness))
        assert abs(gain) <= 3 * error, script
