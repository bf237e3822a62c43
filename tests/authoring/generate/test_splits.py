"""A model that is tuned on one split meets none of its words in the other."""

import json
from pathlib import Path
from random import Random

import pytest
from support.cli import cli

from scriptgap.authoring.generate.kinds import KINDS
from scriptgap.authoring.generate.splits import half_of
from scriptgap.authoring.generate.stock import load_stock
from scriptgap.languages.registry import language_folder, load_language


@pytest.mark.parametrize("code", ["pa", "hi", "sr", "ku", "ms", "ug", "bn", "uz", "kk", "zh"])
def test_the_halves_share_no_word_and_each_makes_the_main_kinds(code):
    stock = load_stock(language_folder(code), load_language(code))
    train, test = (half_of(stock, split) for split in ("train", "test"))

    assert len(train.words) + len(test.words) == len(stock.words)
    assert {word.concept for word in train.words}.isdisjoint(word.concept for word in test.words)
    for half in (train, test):
        kinds = {kind for kind, puzzles in KINDS.items() if next(puzzles(half, Random(0)), None)}
        # Counting takes all four numbers of a half, and Kurmanji leaves one of them out.
        assert kinds >= {"naming", "vocabulary", "colour", "sign", *["counting"] * (code != "ku")}


def test_generated_splits_share_no_concept_and_no_option_whatever_their_seeds():
    found = []
    for seed, split in enumerate(("train", "test")):
        flags = ("--language", "sr", "--items", 16, "--kinds", "counting,colour", "--seed", seed)
        path = cli("generate", *flags, "--split", split, "--out", split, "--json").json["path"]
        items = json.loads(Path(path).read_bytes())
        found.append({x for i in items for x in (i["concept"], *i["scripts"]["latin"]["options"])})

    assert len(found[0]) >= 8
    assert found[0].isdisjoint(found[1])
