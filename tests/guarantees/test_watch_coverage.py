"""Alarms at the boundary of their statement, and each division of their delta."""

import numpy as np
import pytest
from scipy.stats import binom
from support import most_failures

from occamkit import watch
from occamkit.evidence.budget import Budget
from occamkit.evidence.watching import Units, Watcher
from occamkit.theory import alarm
from occamkit.theory.alarm import Bettors

DELTA, LEVEL, TRIALS, ROWS = 0.1, 0.12, 150, 3000
STAKES = np.array([0.01, 0.02, 0.04, 0.08, 0.16, 0.32, 0.64])


def slow_wealth(losses, limit):
    """Every start's bettor, one row at a time."""
    later = np.log(100) / np.log(100 + np.arange(len(losses) + 1))
    wealth = np.repeat(-np.diff(later)[:, None], len(STAKES), axis=1)
    totals = []
    for row, loss in enumerate(losses):
        wealth[: row + 1] *= 1 if np.isnan(loss) else 1 + STAKES * (loss / limit - 1)
        totals.append(wealth.mean(axis=1).sum() + later[-1])
    return np.array(totals)


def test_the_wealth_is_that_of_all_the_bettors(monkeypatch):
    monkeypatch.setattr(alarm, "_AT_ONCE", 37)
    losses = np.random.default_rng(0).choice([0, 0.4, 1, np.nan], 300, p=[0.6, 0.1, 0.2, 0.1])
    rows = np.arange(300) + 1
    found = Bettors(LEVEL, 3.0).bet(losses, rows, rows)
    assert found == pytest.approx(np.log(slow_wealth(losses, LEVEL)))


def test_at_the_level_the_wealth_has_an_exact_mean_of_one():
    rows = np.arange(8) + 1
    mean = 0.0
    for outcome in range(2**8):
        losses = (outcome >> np.arange(8) & 1) * 1.0
        chance = np.where(losses, LEVEL, 1 - LEVEL).prod()
        mean += chance * np.exp(Bettors(LEVEL, 3.0).bet(losses, rows, rows)[-1])
    assert mean == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize("kind", ["rows", "ratings", "recall", "slices"])
def test_it_seldom_rings_at_the_level_where_a_test_on_every_window_does(kind):
    rng = np.random.default_rng(0)
    rows = np.arange(ROWS) + 1
    rang = naive = 0
    for _ in range(TRIALS):
        wrong = rng.random(ROWS) < LEVEL
        losses, slices = wrong * 1.0, None
        if kind == "ratings":
            losses = np.where(rng.random(ROWS) < 0.1, LEVEL, losses)
        if kind == "recall":
            losses = np.where(rng.random(ROWS) < 0.3, np.nan, losses)
        if kind == "slices":
            slices = rng.integers(1 + rows // 500)
        watcher = Watcher(LEVEL, Budget(DELTA))
        watcher.add(Units(losses, rows, rows, slices))
        rang += watcher.first_alarm() is not None
        naive += wrong.reshape(-1, 100).sum(axis=1).max() > binom.isf(DELTA, 100, LEVEL)
    assert rang <= most_failures(TRIALS, DELTA) < naive


WRONG = np.random.default_rng(1).random(600) < 0.2
WEALTH = slow_wealth(WRONG * 1.0, LEVEL)


def first_row(share):
    assert WEALTH.max() >= 1 / (DELTA * share)
    return int((1 / (DELTA * share) <= WEALTH).argmax()) + 1


@pytest.mark.parametrize("count", [1, 3])
def test_requirements_share_delta(count):
    require = [f"error<={LEVEL}", "error<=0.8", "error<=0.9"][:count]
    assert len({first_row(1), first_row(1 / 3)}) == 2
    assert watch(
        {"correct": ~WRONG}, require=require, cells="marks", delta=DELTA
    ).alarm.row == first_row(1 / count)


@pytest.mark.parametrize(("earlier", "share"), [(0, 1 / 5), (6, 4 / 110)])
def test_slices_share_delta_in_the_order_in_which_they_appear(earlier, share):
    log = {"correct": [True] * earlier + [*~WRONG], "region": [*"uvwxyz"[:earlier]] + ["a"] * 600}
    found = watch(log, require=f"error<={LEVEL}", by="region", cells="marks", delta=DELTA)
    assert (found.alarm.slice, found.alarm.row) == ("a", earlier + first_row(share))
    assert 0.99 < sum(2 ** -Budget(1).in_turn(place).bits for place in range(1000)) < 1
