"""The Dirichlet bound against the binomial one, against exact fractions, and summed exactly."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from occamkit import select
from occamkit.evidence.budget import Budget
from occamkit.evidence.limits import upper_limits
from occamkit.evidence.measures import ACCURACY
from occamkit.evidence.table import Table
from occamkit.evidence.terms import terms
from occamkit.numerics.dirichlet import invert_dirichlet
from occamkit.numerics.inversion import invert_binomial, invert_kl
from occamkit.theory.betting import WeightedCounts, mean_at_least


def bound(values, alpha):
    """With no cells: each distinct value as it is."""
    distinct, counts = np.unique(values, return_counts=True)
    return invert_dirichlet(distinct[None], counts[None] * 1.0, np.array([-math.log(alpha)]))[0]


def tail(values, level, number=Fraction):
    """The chance that the average of the values and a 1 reaches a level, with no integral.

    With exponential weights, those above the level race those below it. An exponential has no
    memory, so at each step one of the two that are being matched runs out, at known odds.
    """
    excess = [number(float(value)) - number(level) for value in [*values, 1]]
    above, below = [x for x in excess if x > 0], [-x for x in excess if x < 0]
    wins = [number(0)] * len(below) + [number(1)]
    for a in above:
        for j in reversed(range(len(below))):
            wins[j] = (a * wins[j + 1] + below[j] * wins[j]) / (a + below[j])
    return wins[0]


@pytest.mark.parametrize("rows", [1, 2, 5, 30, 1000, 10**6, 10**9])
def test_on_zeros_and_ones_it_is_the_binomial_bound(rows):
    nats = -np.log([0.5, 0.05, 1e-5, 1e-40, 1e-200])
    for mistakes in {0, 1, rows // 10, rows // 2, rows - 1, rows}:
        counts = np.tile([rows - mistakes, mistakes], (len(nats), 1)).astype(float)
        ours = invert_dirichlet(np.tile([0.0, 1.0], (len(nats), 1)), counts, nats)
        exact = invert_binomial(mistakes, rows, nats)
        assert ours == pytest.approx(exact, rel=5e-10)
        assert (ours >= exact * (1 - 2e-12)).all()


SAMPLES = {
    "one value": lambda rng: [0.3],
    "ratings": lambda rng: rng.integers(5, size=25) / 4,
    "all alike": lambda rng: [0.5] * 30,
    "nearly all ties": lambda rng: [0.5] * 28 + [0, 0.75],
    "tiny": lambda rng: rng.integers(9, size=20) / 2**24,
    "near the top": lambda rng: 1 - rng.integers(9, size=20) / 2**12,
    "all different": lambda rng: rng.integers(1024, size=16) / 1024,
}


@pytest.mark.parametrize("alpha", [0.4, 0.05, 1e-6, 1e-30])
@pytest.mark.parametrize("name", SAMPLES)
def test_it_matches_exact_fractions_and_errs_on_the_safe_side(name, alpha):
    values = SAMPLES[name](np.random.default_rng(0))
    level = bound(values, alpha)
    assert tail(values, level) <= Fraction(alpha)
    assert tail(values, level * (1 - 1e-9)) > Fraction(alpha)


@pytest.mark.parametrize("rows", [3, 6, 12, 25])
@pytest.mark.parametrize("points", [(0, 0.5, 1), (0, 0.1, 1), (0.2, 0.9, 1), (0, 0.25, 0.6)])
def test_summed_exactly_it_never_fails_more_than_delta(points, rows):
    """Over 1,326 distributions on three points. The control is the normal approximation."""
    delta, points = 0.05, np.array(points, float)
    counts = np.array([(a, b, rows - a - b) for a in range(rows + 1) for b in range(rows + 1 - a)])
    losses = np.column_stack([np.repeat(points, each) for each in counts])
    ours = upper_limits(terms(Table.of_losses(losses), ACCURACY), Budget(delta))
    normal = losses.mean(axis=0) + stats.t.isf(delta, rows - 1) * stats.sem(losses)
    chances = np.array([(a, b, 50 - a - b) for a in range(51) for b in range(51 - a)]) / 50
    ways = [math.comb(rows, a) * math.comb(rows - a, b) for a, b, _ in counts]
    of_samples = (chances[:, None] ** counts).prod(axis=2) * ways
    assert of_samples.sum(axis=1) == pytest.approx(1)
    worst, naive = (
        (of_samples * (upper < (chances @ points)[:, None])).sum(axis=1).max()
        for upper in (ours, normal)
    )
    assert worst <= delta < naive / 2
    assert worst > 0.7 * delta or points[-1] < 1


@pytest.mark.parametrize("rows", [20, 300, 5000])
@pytest.mark.parametrize(("together", "slack"), [(1, 0.01), (3, 0.06)])
def test_cells_cost_little_and_never_help(rows, together, slack):
    """A mean on its own gets finer cells than one among several does."""
    losses = np.random.default_rng(rows).beta(2, 5, (rows, together))
    ours = upper_limits(terms(Table.of_losses(losses), ACCURACY), Budget(0.05))[0]
    exact, mean = bound(losses[:, 0], 0.05), losses[:, 0].mean()
    assert exact <= ours <= exact + slack * (exact - mean)
    if rows <= 300:
        assert tail(losses[:, 0], exact, float) == pytest.approx(0.05, rel=1e-7)


@pytest.mark.parametrize("seed", range(20))
def test_it_is_never_looser_than_kl_or_a_bettor(seed):
    rng = np.random.default_rng(seed)
    values = rng.beta(*rng.uniform(0.1, 5, 2), rng.integers(1, 400)).round(2)
    nats = rng.uniform(1, 30)
    ours = bound(values, math.exp(-nats))
    assert ours <= invert_kl(values.sum() * (1 + 1e-11), len(values), nats)
    assert ours <= 1 - mean_at_least(WeightedCounts.of(1 - values), nats)


def test_the_example_of_the_gaffke_package():
    """Its README, at github.com/louisabraham/gaffke, gives a two-sided interval at 95%."""
    found = select({"a": [1] * 3 + [2] * 5 + [3] * 2}, scale="1:3", delta=0.025).measure
    assert (found.at_least, found.at_most) == pytest.approx((1.4276, 2.4186), abs=5e-5)
