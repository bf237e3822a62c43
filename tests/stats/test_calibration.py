"""A short run of measurements/calibration.py. 300 runs give a standard error of 1.3 points."""

import runpy
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from scriptgap.stats.remedies import best_of

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "measurements" / "calibration.py"))
DESIGNS = {design.name: design for design in SCRIPT["DESIGNS"]}


@pytest.mark.parametrize("name", ["375 items, independent errors", "24 groups of 4"])
def test_a_fair_model_is_seldom_called_biased_and_intervals_cover(name):
    shares = SCRIPT["simulate"](DESIGNS[name], runs=300)
    assert 0.015 <= shares["called biased"] <= 0.08
    for interval in ("accuracy", "scr", "difference"):
        assert 0.915 <= shares[interval] <= 0.985
    assert shares["gap"] >= 0.93


def test_luck_with_words_is_seldom_a_gap_and_a_real_one_is_still_found():
    design = replace(DESIGNS["400 generated items, luck with words"], generated=320)
    shares = SCRIPT["simulate"](design, runs=120)
    assert shares["called biased"] <= 0.1
    assert shares["found"] >= 0.75


def test_the_best_of_many_pivots_shows_a_fair_model_no_gain():
    random, units, shown = np.random.default_rng(0), np.arange(120), Counter()
    for _ in range(400):
        before, *tried = random.random((9, 120)) < 0.6
        for choices in (len(tried), 1):
            gain = best_of(choices, max(tried, key=np.sum), before, units)
            shown[choices] += gain.value > 0 and gain.p < 0.05

    # Without the correction, the same runs pass the promised 5%.
    assert shown[8] <= 0.05 * 400 < shown[1]
