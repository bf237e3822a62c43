"""Many more questions than there is time to draw."""

from functools import cache
from itertools import combinations, islice
from math import comb
from random import Random

import cyrtranslit
import opencc
import pytest

from scriptgap.authoring.generate.kinds import KINDS
from scriptgap.authoring.generate.options import distinct, option_sets
from scriptgap.authoring.generate.stock import load_stock
from scriptgap.languages.registry import language_folder, load_language
from scriptgap.matching import match

LANGUAGES = ["pa", "hi", "sr", "ku", "ms", "ug", "bn", "uz", "kk", "zh"]


@cache
def words(code):
    in_pairs = [word for pair in stock(code).pairs for word in (pair.first, pair.second)]
    return {word.concept: word for word in (*in_pairs, *stock(code).words)}


@cache
def stock(code):
    return load_stock(language_folder(code), load_language(code))


@cache
def puzzles(code, kind):
    return list(islice(KINDS[kind](stock(code), Random(1)), 60))


def keyed_scenes(kind):
    """Each picture of the Serbian puzzles, with its English question and key."""
    for puzzle in puzzles("sr", kind):
        for option, scene in zip(puzzle.options, puzzle.groups[0], strict=True):
            yield puzzle.question["english"], option["english"], scene.sprites


def shown(sprite):
    return next(word for word in words("sr").values() if word.picture == sprite.picture)


def texts(code):
    forms = [text for word in stock(code).words for text in word.forms.values() if len(text) > 1]
    return forms + [template.text for template in stock(code).templates]


@pytest.mark.parametrize("code", LANGUAGES)
def test_a_language_has_its_concepts_and_every_form_that_their_roles_need(code):
    assert len(stock(code).things()) >= 150
    assert len(stock(code).signs()) >= 20
    assert [word for kind in KINDS for word in stock(code).unaskable(kind)] == []
    for template in stock(code).asking("culture"):
        assert any(puzzle.question == template.text for puzzle in puzzles(code, "culture"))


@pytest.mark.parametrize("code", LANGUAGES)
def test_no_question_comes_twice_with_the_same_options(code):
    for kind in KINDS.keys() - {"photo"}:
        for script in stock(code).scripts:
            asked = [
                (puzzle.question[script], frozenset(option[script] for option in puzzle.options))
                for puzzle in puzzles(code, kind)
            ]
            assert len(set(asked)) == len(asked) >= 20


@pytest.mark.parametrize("code", LANGUAGES)
def test_an_option_given_in_any_script_is_read_as_itself(code):
    language, scripts = load_language(code), stock(code).scripts
    for kind in KINDS:
        for puzzle in puzzles(code, kind)[:5]:
            own, *others = ([option[name] for option in puzzle.options] for name in scripts)
            for options in (own, *others):
                for index, reply in enumerate(options):
                    found = match(f"{reply}.", own, language=language, other_scripts=others)
                    assert found.choice == index


def test_both_serbian_and_both_chinese_scripts_carry_the_same_words():
    for text in texts("sr"):
        assert cyrtranslit.to_latin(text["cyrillic"], "sr") == text["latin"]
    simplify = opencc.OpenCC("tw2s").convert
    for text in texts("zh"):
        assert simplify(text["traditional"]) == text["simplified"]


@pytest.mark.parametrize(
    ("code", "script", "thing", "question", "two"),
    [
        ("pa", "gurmukhi", "dogs", "ਤਸਵੀਰ ਵਿੱਚ ਕੁੱਤੇ ਗਿਣ ਕੇ ਦੱਸੋ।", "ਦੋ"),
        ("hi", "urdu", "dogs", "تصویر میں کتنے کتے ہیں؟", "دو"),
        ("hi", "roman", "books", "Tasvir mein kitni kitaben hain?", "do"),
        ("sr", "latin", "dogs", "Koliko pasa ima na slici?", "dva"),
        ("sr", "cyrillic", "cats", "Колико мачака има на слици?", "две"),
        ("zh", "traditional", "books", "圖中有幾本書？", "兩本"),
    ],
)
def test_gender_case_and_measure_words_agree(code, script, thing, question, two):
    found = next(
        (puzzle.question[script], option[script])
        for puzzle in KINDS["counting"](stock(code), Random(1))
        for option in puzzle.options
        if option["english"] == "two" and f" {thing} " in puzzle.question["english"]
    )
    assert found == (question, two)


def test_the_key_is_what_the_scene_shows():
    for _, key, [sprite] in keyed_scenes("naming"):
        assert shown(sprite).concept == key
    numbers = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
    for _, key, sprites in keyed_scenes("counting"):
        assert numbers[len({(sprite.x, sprite.y) for sprite in sprites}) - 1] == key
    for question, key, (middle, *around) in keyed_scenes("position"):
        at = {
            "left of": min(around, key=lambda sprite: sprite.x),
            "right of": max(around, key=lambda sprite: sprite.x),
            "above": min(around, key=lambda sprite: sprite.y),
            "below": max(around, key=lambda sprite: sprite.y),
        }
        anchor = shown(middle).concept
        assert [shown(at[side]).concept for side in at if f"{side} the {anchor} " in question] == [
            key
        ]
    for _, key, sprites in keyed_scenes("odd-one-out"):
        families = [shown(sprite).family for sprite in sprites]
        odd = [shown(it).concept for it in sprites if families.count(shown(it).family) == 1]
        assert odd == [key]


def test_exactly_one_option_completes_an_analogy():
    by_name = words("sr")
    links = {
        (pair.relation, pair.first, other)
        for pair in stock("sr").pairs
        for other in (pair.second, *(by_name[name] for name in pair.also))
    }
    links |= {(f"{relation} backwards", second, first) for relation, first, second in links}
    for puzzle in puzzles("sr", "analogy"):
        options = [by_name[option["english"]] for option in puzzle.options]
        for key, scene in zip(options, puzzle.groups[0], strict=True):
            first, second, _, third, _, _ = scene.sprites
            [relation] = [name for name, *ends in links if ends == [shown(first), shown(second)]]
            assert [word for word in options if (relation, shown(third), word) in links] == [key]


@pytest.mark.parametrize(
    ("code", "one", "other"),
    [
        ("pa", "onion", "garlic"),  # They look alike.
        ("pa", "dog", "book"),  # One lies inside the other, in Shahmukhi alone.
        ("zh", "cat", "owl"),
        ("ku", "milk", "garlic"),  # şîr and sîr differ by a mark.
        ("ku", "green", "blue"),  # In some dialects şîn is both.
    ],
)
def test_words_that_could_be_taken_for_one_another_never_meet(code, one, other):
    assert not distinct(words(code)[one], words(code)[other])


def test_option_sets_are_exhausted_without_a_repeat():
    def fit(one, other):
        return {one, other} != {0, 1}

    sets = [frozenset(chosen) for chosen in option_sets(range(9), fit, Random(0))]
    assert len(sets) == len(set(sets)) == comb(9, 4) - comb(7, 2)
    assert all(fit(*pair) for chosen in sets for pair in combinations(chosen, 2))
