"""The bounds on a paired gain, on a graded mean and on a mean over strata, against slow oracles."""

import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from occamkit import compare
from occamkit.theory import exact_gain
from occamkit.theory.betting import WeightedCounts, mean_at_least, stakes
from occamkit.theory.certificates import kl_bound
from occamkit.theory.exact_gain import least_gain, least_wins
from occamkit.theory.strata import strata_bound

NATS = -math.log(0.05)


@pytest.mark.parametrize(
    ("rows", "wins", "defeats", "points"),
    [
        (200, 10, 10, 4.02),
        (872, 22, 22, 1.31),
        (872, 61, 26, 1.78),
        (872, 0, 0, 0.35),
        (3000, 75, 75, 0.69),
    ],
)
def test_the_margins_are_those_of_an_independent_prototype(rows, wins, defeats, points):
    margin = (wins - defeats) / rows - least_gain(wins, defeats, rows, NATS)
    assert 100 * margin == pytest.approx(points, rel=0.03)


def outcomes(rows):
    return np.array([(w, d, rows - w - d) for w in range(rows + 1) for d in range(rows + 1 - w)])


def worst_failure(bounds, rows):
    """Over a grid of distributions, and over those whose gain lies just below some bound."""
    gains = np.unique(np.r_[np.linspace(-1, 1, 41), np.clip(bounds - 1e-9, -1, 1)])
    differ = np.abs(gains) + np.linspace(0, 1, 21)[:, None] * (1 - np.abs(gains))
    chances = np.stack([(differ + gains) / 2, (differ - gains) / 2, 1 - differ], axis=-1).clip(0, 1)
    every = outcomes(rows)
    ways = np.array([math.comb(rows, w) * math.comb(rows - w, d) for w, d, _ in every], float)
    mass = ways * (chances[..., None, :] ** every).prod(axis=-1)
    return (mass * (bounds > gains[:, None])).sum(axis=-1).max()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "delta"), [(1, 0.05), (2, 0.6), (7, 0.3), (12, 0.001), (24, 0.05)]
)
def test_summed_over_all_outcomes_no_distribution_fails_more_than_delta(rows, delta):
    wins, defeats, _ = outcomes(rows).T
    exact = np.array(
        [least_gain(w, d, rows, -math.log(delta)) for w, d in zip(wins, defeats, strict=True)]
    )
    assert 0.5 * delta < worst_failure(exact, rows) <= delta
    spread = np.sqrt(wins + defeats - (wins - defeats) ** 2 / rows)
    assert worst_failure((wins - defeats - stats.norm.isf(delta) * spread) / rows, rows) > delta


@given(st.integers(1, 60), st.floats(0, 1), st.floats(0, 1), st.floats(0.1, 14))
def test_the_good_outcomes_hold_the_observed_one_and_are_monotone(rows, a, b, nats):
    wins = round(a * rows)
    defeats = round(b * (rows - wins))
    need = least_wins(wins, defeats, rows, nats)
    assert need[wins + defeats] <= wins
    assert set(np.diff(need)) <= {0, 1}


@pytest.mark.parametrize(
    ("rows", "wins", "defeats"),
    [
        (900, 200, 170),
        (5000, 30, 55),
        (400, 390, 4),
        (1000, 250, 0),
        (14_000, 750, 750),
        (20_000, 8000, 1000),
    ],
)
def test_the_quick_sums_reject_only_what_direct_sums_reject(rows, wins, defeats):
    gain, need = least_gain(wins, defeats, rows, NATS), least_wins(wins, defeats, rows, NATS)
    interval = stats.binomtest(wins + defeats, rows).proportion_ci(1 - 0.04 * 0.05)
    differ = np.linspace(max(interval.low, abs(gain)), interval.high, 30)[:, None]
    d = np.arange(rows + 1)
    tails = stats.binom.sf(need - 1, d, (differ + gain) / 2 / differ)
    assert 0.75 * 0.048 < (stats.binom.pmf(d, rows, differ) * tails).sum(axis=1).max() <= 0.048


def test_the_least_of_several_gains_has_all_of_delta():
    counts = [(5, 9, 100), (0, 0, 40), (30, 41, 500), (5, 9, 100)]
    alone = min(least_gain(*each, NATS) for each in counts)
    assert least_gain(*zip(*counts, strict=True), NATS) == pytest.approx(alone, rel=0.01)


@pytest.mark.parametrize(("rows", "delta"), [(exact_gain.MOST_ROWS + 1, 0.05), (900, 1e-200)])
def test_many_rows_or_a_tiny_level_get_the_dirichlet_bound(rows, delta):
    marks = {"old": np.arange(rows) >= 40, "new": np.arange(rows)[::-1] >= 30}
    as_words, as_numbers = (
        compare(table, old="old", new="new", cells="marks", delta=delta).gain_at_least
        for table in (marks, {name: cells.astype(int) for name, cells in marks.items()})
    )
    assert as_words == pytest.approx(as_numbers)
    assert as_words == pytest.approx(least_gain(40, 30, rows, -math.log(delta)))


@pytest.mark.parametrize(
    ("right", "wrong", "method"),
    [(True, False, "exact"), ("pass", "fail", "exact"), (1, 0, "dirichlet")],
)
def test_only_marks_that_cannot_be_partial_get_the_exact_gain(right, wrong, method):
    table = {
        "old": [right] * 180 + [wrong] * 20,
        "new": [wrong] * 10 + [right] * 180 + [wrong] * 10,
    }
    found = compare(table, old="old", new="new", cells="marks")
    assert (found.method, found.fixed, found.broken) == (method, 10, 10)
    assert found.gain_at_least == pytest.approx(-0.0406 if method == "exact" else -0.0424, abs=1e-4)
    assert not any("partial credit" in clause for clause in found.assumes)
    repeated = {name: cells * 2 for name, cells in table.items()} | {"id": [*range(200)] * 2}
    assert compare(repeated, old="old", new="new", cells="marks").method == "dirichlet"


@given(st.integers(0, 1000), st.booleans())
def test_the_grid_never_raises_the_betting_bound_and_hardly_lowers_it(seed, weighted):
    rng = np.random.default_rng(seed)
    values, weights = rng.beta(4, 2, 80), rng.choice([0.3, 1.0] if weighted else [1.0], 80)
    shares = stakes(round(weights @ weights, 3), NATS)

    def excess(mean):
        return np.mean([np.prod(1 + s * weights * (values / mean - 1)) for s in shares]) - 20

    direct = optimize.brentq(excess, 0.05, 1)
    assert direct - 2e-4 < mean_at_least(WeightedCounts.of(values, weights), NATS) <= direct


def test_spreads_add_up():
    values = np.random.default_rng(0).random(500)
    parts, whole = (
        WeightedCounts.of(values[:123]).plus(WeightedCounts.of(values[123:])),
        WeightedCounts.of(values),
    )
    assert mean_at_least(parts, NATS) == pytest.approx(mean_at_least(whole, NATS), abs=1e-7)
    assert (whole.mean, whole.size) == (pytest.approx(values.mean()), 500)


@pytest.mark.parametrize(
    ("low", "high", "chance"), [(0, 1, 0.5), (0, 0.52, 0.9), (0.45, 1, 0.05), (0, 0.9, 0.98)]
)
def test_the_exact_size_of_the_betting_bound_is_within_its_level(low, high, chance):
    rows, mean = 100, low + (high - low) * chance
    samples = [np.where(np.arange(rows) < k, high, low) for k in range(rows + 1)]
    mass = stats.binom.pmf(np.arange(rows + 1), rows, chance)
    assert mass @ [
        mean_at_least(WeightedCounts.of(each), 2.0) > mean for each in samples
    ] <= math.exp(-2)
    assert mass @ [each.mean() > mean for each in samples] > math.exp(-2)


@pytest.mark.parametrize(("mistakes", "rows"), [(0, 10), (3, 10), (10, 10), (100, 10**6)])
def test_strata_of_one_size_get_the_kl_bound(mistakes, rows):
    found = strata_bound(mistakes / rows, np.array([rows // 2] * 2), NATS)
    assert 0 <= found - kl_bound(mistakes, rows, 0, 0.05) < 1e-6 * found


@pytest.mark.parametrize("sizes", [(1, 9), (3, 4, 12), (2, 40)])
def test_summed_over_all_outcomes_the_strata_bound_holds(sizes):
    every = np.array(list(product(*(range(n + 1) for n in sizes))))
    means, place = np.unique((every / sizes).mean(axis=1), return_inverse=True)
    upper = np.array([strata_bound(mean, np.array(sizes), 1.5) for mean in means])[place]
    pooled = kl_bound((every / sizes).mean(axis=1) * sum(sizes), sum(sizes), 0, math.exp(-1.5))
    ours = naive = 0
    for truth in product(np.linspace(0, 1, 11), repeat=len(sizes)):
        mass = stats.binom.pmf(every, sizes, truth).prod(axis=1)
        ours, naive = (
            max(ours, mass @ (upper < np.mean(truth))),
            max(naive, mass @ (pooled < np.mean(truth))),
        )
    assert 0 < ours <= math.exp(-1.5)
    assert naive > math.exp(-1.5) or len(sizes) == 3


def test_strata_of_very_different_sizes():
    assert strata_bound(0.0, np.array([1, 10**6]), NATS) == pytest.approx(0.475, abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("delta", [0.05, 0.001])
def test_at_a_thousand_rows_a_true_gain_is_rejected_at_most_delta(delta):
    """Only large counts reach the windows of the sums."""
    rows, differ, gain, wins, chance = 1000, 0.4, -0.01, 150, 0.0
    for d in range(345, 456):
        while least_gain(wins, d - wins, rows, -math.log(delta)) <= gain:
            wins += 1
        chance += stats.binom.pmf(d, rows, differ) * stats.binom.sf(wins - 1, d, 0.5 + gain / 0.8)
    assert 0.75 * delta < chance <= delta
