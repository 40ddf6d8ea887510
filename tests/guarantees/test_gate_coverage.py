"""At a true regression that equals the margin, the gate passes at most delta of the time.

Each control is the same gate, used without the flag that says what the rows are.
"""

import numpy as np
import pytest
from scipy import stats
from support import most_failures

from occamkit import compare, select

pytestmark = pytest.mark.slow

TRIALS, DELTA, MARGIN = 150, 0.1, 0.05
MOST = most_failures(TRIALS, DELTA)


def passes(table, **options):
    """Without the serious warnings, which would fail the control too."""
    found = compare(table, old="old", new="new", delta=DELTA, **{"margin": MARGIN, **options})
    return found.verdict in ("better", "not-worse")


def paired(rng, rows, gain, differ=0.2):
    kind = rng.random(rows)
    wins, defeats = kind < (differ + gain) / 2, kind > 1 - (differ - gain) / 2
    both = rng.random(rows) < 0.7
    return {"old": defeats | (both & ~wins), "new": wins | (both & ~defeats)}


@pytest.mark.parametrize("differ", [0.05, 0.3])
def test_marks(differ):
    rng, ours, naive = np.random.default_rng(0), 0, 0
    for _ in range(TRIALS):
        table = paired(rng, 150, -MARGIN, differ)
        ours += passes(table, cells="marks")
        naive += table["new"].mean() - table["old"].mean() > -MARGIN
    assert ours <= MOST < naive


def test_ratings_that_are_mostly_a_little_better_and_seldom_far_worse():
    rng, ours, naive = np.random.default_rng(0), 0, 0
    for _ in range(TRIALS):
        new = rng.choice([1, 4.55], 15, p=[0.55 / 3.55, 3 / 3.55])  # Its mean is 4.
        ours += passes({"old": np.full(15, 4.2), "new": new}, scale="1:5", margin=0.2)
        naive += new.mean() > 4
    assert ours <= MOST < naive


def test_groups():
    rng, ours, naive = np.random.default_rng(0), 0, 0
    for _ in range(TRIALS):
        group = np.repeat(np.arange(40), rng.integers(5, 30, 40))
        table = {name: cells[group] for name, cells in paired(rng, 40, -MARGIN).items()}
        ours += passes(table | {"g": group}, cells="marks", group="g")
        naive += passes(table, cells="marks")
    assert ours <= MOST < naive


def tasks(rng, sizes, gains):
    parts = [paired(rng, rows, gain, 0.3) for rows, gain in zip(sizes, gains, strict=True)]
    table = {name: np.concatenate([part[name] for part in parts]) for name in ("old", "new")}
    return table | {"task": np.repeat([f"t{n}" for n in range(len(sizes))], sizes)}


def test_a_mean_over_tasks():
    rng, ours, naive = np.random.default_rng(0), 0, 0
    for _ in range(TRIALS):
        table = tasks(rng, [600, 40, 80], [0.1, -0.15, -0.1])
        ours += passes(table, cells="marks", by="task")
        naive += passes(table, cells="marks")
    assert ours <= MOST < naive


def test_every_slice():
    rng, ours, naive = np.random.default_rng(0), 0, 0
    for _ in range(TRIALS):
        table = tasks(rng, [300, 300, 300], [0.2, -MARGIN, 0.2])
        ours += passes(table, cells="marks", by="task", each=True)
        naive += passes(table, cells="marks", by="task")
    assert 0 < ours <= MOST < naive


def test_equal_candidates_are_seldom_called_worse_in_any_of_many_slices():
    rng, ours, naive = np.random.default_rng(0), 0, 0
    for _ in range(TRIALS // 2):
        table = tasks(rng, [100] * 12, [0] * 12)
        found = compare(
            table, old="old", new="new", cells="marks", by="task", each=True, delta=DELTA
        )
        ours += found.verdict == "worse"
        naive += any(each.gain < -1.28 * (0.3 / 100) ** 0.5 for each in found.slices)
    assert ours <= most_failures(TRIALS // 2, DELTA) < naive


@pytest.mark.parametrize("graded", [False, True])
def test_the_winners_mean_over_slices_and_each_of_its_slices(graded):
    rng, failures, naive = np.random.default_rng(0), np.zeros(3), 0
    sizes, truth = [200, 10, 30], np.array([0.9, 0.3, 0.6])
    chance = np.repeat(truth, sizes)[:, None] + np.zeros(10)
    for _ in range(TRIALS):
        cells = (
            rng.beta(2 * chance, 2 - 2 * chance) if graded else rng.random(chance.shape) < chance
        )
        table = {"task": np.repeat(list("abc"), sizes), **dict(enumerate(cells.T))}
        found = select(table, cells="marks", by="task", delta=DELTA)
        limits = np.array([each.at_least for each in found.slices])
        measure = found.measure
        failures += [measure.at_least > 0.6, measure.at_most < 0.6, (limits > truth).any()]
        naive += 1 - found.certificate.upper > 0.6
    assert failures.max() <= MOST < naive


@pytest.mark.parametrize("kind", [bool, int])
@pytest.mark.parametrize("rows", [30, 100, 300])
def test_the_default_gate_at_a_true_loss_of_just_its_margin(rows, kind):
    """Summed over the outcomes. The control passes what is observed to be within that margin."""

    def run(fixed, broken):
        old, new = np.arange(rows) >= fixed, np.arange(rows) < rows - broken
        return compare({"old": old.astype(kind), "new": new.astype(kind)}, **names)

    names = {"old": "old", "new": "new", "cells": "marks"}
    margin, least_fixed, fixed = run(0, 0).margin, [], 0
    for broken in range(30):
        while fixed + broken <= rows and not run(fixed, broken).passed:
            fixed += 1
        least_fixed.append(fixed)
    broken, ours, naive = np.arange(30), [], []
    for share_fixed in np.linspace(0, 0.04, 21):
        chances = stats.binom.pmf(broken, rows, share_fixed + margin)
        assert chances.sum() > 0.999
        among_the_rest = stats.binom(rows - broken, share_fixed / (1 - share_fixed - margin))
        ours.append(1 - chances @ among_the_rest.cdf(np.array(least_fixed) - 1))
        naive.append(chances @ among_the_rest.sf(broken - margin * rows))
    assert 0.03 < max(ours) <= 0.05 < min(naive)
