"""Count how often each certified statement fails, and show the guard against each known misuse.

delta is large here, so that a few hundred trials can tell a valid method from an invalid one.
"""

import numpy as np
import pytest
from support import most_failures, serious
from trials import select_losses

from occamkit import OccamError, upper_bound

pytestmark = pytest.mark.slow

TRIALS, DELTA = 200, 0.2
MOST = most_failures(TRIALS, DELTA)


def run(table, **options):
    return select_losses(table, delta=DELTA, **options)


def exact_ties(rng, rows):
    return rng.random((rows, 12)) < 0.3, np.full(12, 0.3)


def near_duplicates(rng, rows):
    """Copies of one classifier, each redrawn on a few rows; the first is the best by a hair."""
    rates = np.r_[0.3, np.full(11, 0.31)]
    shared, own = rng.random((rows, 1)) < 0.3, rng.random((rows, 12)) < rates
    return np.where(rng.random((rows, 12)) < 0.1, own, shared), 0.27 + 0.1 * rates


def skewed_scores(rng, rows):
    """The others win most rows by a little and lose a few by a lot, which fools a sign test."""
    return np.c_[np.full(rows, 0.1), rng.random((rows, 11)) < 0.1], np.full(12, 0.1)


@pytest.mark.parametrize("prior", ["uniform", "learned"])
@pytest.mark.parametrize("draw", [exact_ties, near_duplicates, skewed_scores])
@pytest.mark.parametrize("grouped", [False, True])
def test_every_statement_fails_at_most_delta(draw, prior, grouped):
    rng, failures, naive = np.random.default_rng(0), np.zeros(4), 0
    for _ in range(TRIALS):
        table, truth = draw(rng, 120)
        columns, options = table, {}
        if grouped:  # Each row becomes a group of up to twelve copies of itself.
            group = np.repeat(np.arange(120), rng.integers(1, 13, 120))
            columns, options = {"g": group, **dict(enumerate(table[group].T))}, {"group": "g"}
            naive += "0" not in run(table[group]).contenders if draw is exact_ties else 0
        found = run(columns, prior=prior, baseline="0", **options)
        error = truth[int(found.winner.name)]
        failures += [
            found.certificate.upper < error,
            "0" not in found.contenders,
            found.baseline.better,
            found.baseline.gain_at_least > truth[0] - error,
        ]
    assert (failures <= MOST).all(), failures
    assert naive > MOST or not (grouped and draw is exact_ties)


@pytest.mark.parametrize("prior", ["uniform", "dyadic"])
def test_a_real_gain_is_bounded_from_below(prior):
    rng, failures, wins = np.random.default_rng(0), 0, 0
    for _ in range(TRIALS):
        found = run(rng.random((300, 12)) < np.r_[0.4, [0.25] * 11], baseline="0", prior=prior)
        failures, wins = (
            failures + (found.baseline.gain_at_least > 0.15),
            wins + found.baseline.better,
        )
    assert failures <= MOST
    assert wins > 0.9 * TRIALS


def test_missing_cells_of_the_baseline_give_no_false_wins():
    rng, ours, naive = np.random.default_rng(0), 0, 0
    for _ in range(TRIALS):
        table = (rng.random((200, 2)) < 0.3).astype(float)
        table[rng.random(200) < 0.25, 0] = np.nan
        found = run(table, baseline="0", accept="missing-decides")
        ours += found.baseline.better or "0" not in found.contenders
        naive += run(np.nan_to_num(table, nan=1) == 1, baseline="0").baseline.better
    assert ours <= MOST < naive


def test_an_order_prior_on_sorted_columns_fails_and_is_always_refused():
    rng, failures = np.random.default_rng(0), 0
    for _ in range(TRIALS):
        table = rng.random((100, 100)) < 0.3
        table = table[:, np.argsort(table.sum(axis=0))]
        assert serious(run, table, prior="dyadic") == "sorted"
        failures += run(table, prior="dyadic", accept="sorted").certificate.upper < 0.3
    assert failures > MOST


def test_the_best_few_of_many_need_tried_in_every_statement():
    rng, paid, unpaid = np.random.default_rng(0), np.zeros(3), np.zeros(3)
    for _ in range(TRIALS):
        table = rng.random((100, 300)) < 0.3
        kept = table[:, [0, *1 + np.argsort(table[:, 1:].sum(axis=0))[:2]]]
        for failures, options in (paid, {"tried": 300}), (unpaid, {"prior": "learned"}):
            found = run(kept, baseline="0", **options)
            failures += [
                found.certificate.upper < 0.3,
                found.baseline.better,
                "0" not in found.contenders,
            ]
    assert paid.max() <= MOST < unpaid.min()
    with pytest.raises(OccamError, match="only with the uniform prior"):
        run(kept, prior="learned", tried=300)


def test_a_hill_climb_that_logs_only_its_improvements():
    rng, failures = np.random.default_rng(0), np.zeros(3)
    for _ in range(TRIALS):
        table = rng.random((100, 400)) < 0.3
        best = np.minimum.accumulate(table.sum(axis=0))
        logged = table[:, np.diff(best, prepend=101) < 0]
        assert logged.shape[1] < 5 or serious(run, logged) == "hill-climb"
        plain = run(logged, accept="hill-climb")
        fresh = run(logged, certify_on=rng.random(logged.shape) < 0.3)
        failures += [
            found.certificate.upper < 0.3 for found in (plain, run(logged, tried=400), fresh)
        ]
    assert failures[1:].max() <= MOST < failures[0]


def test_a_split_by_the_cells_would_fail_where_ours_holds():
    rng, ours, hashed = np.random.default_rng(0), 0, 0
    for _ in range(TRIALS):
        table = rng.random((100, 3)) < 0.3
        ours += run(table, prior="learned").certificate.upper < 0.3
        rest = table[table @ [1, 2, 4] % 5 != 1]  # Equal rows land on the same side.
        hashed += upper_bound(rest.sum(axis=0).min(), len(rest), np.log2(3), DELTA) < 0.3
    assert ours <= MOST < hashed
