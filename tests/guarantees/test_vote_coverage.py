"""Count how often a vote's certificates fail on a known distribution."""

import math

import numpy as np
import pytest
from support import most_failures

from occamkit import vote
from occamkit.theory import pac_bayes

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("rule", ["bayes", "gibbs", "safe"])
def test_every_certificate_holds(rule):
    """Voters err together on some rows, so that their vote is no better than they are."""
    rng, trials, delta, failures = np.random.default_rng(0), 40, 0.3, np.zeros(2)

    def draw(rows):
        labels = rng.integers(2, size=rows)
        wrong = (rng.random((rows, 1)) < 0.08) | (rng.random((rows, 20)) < 0.03)
        return labels[:, None] ^ wrong, labels

    population, truth = draw(4000)
    for _ in range(trials):
        table, labels = draw(120)
        found = vote(table, labels, rule=rule, delta=delta, on=population)
        errors = {
            "vote": (np.array(found.prediction, int) != truth).mean(),
            "randomised": 0.08 + 0.92 * 0.03,
        }
        assert len(found.certificates) == 3
        assert sum(each.delta for each in found.certificates) == pytest.approx(delta)
        new, answers = draw(120)
        (fresh,) = vote(
            table, labels, rule=rule, delta=delta, certify_on=new, certify_labels=answers
        ).certificates
        failures += [
            any(each.upper < errors[each.covers] for each in found.certificates),
            fresh.upper < errors["vote"],
        ]
    assert failures.max() <= most_failures(trials, delta)


def test_the_divergence_pays_for_a_posterior_that_fits_noise():
    rng, bits, paid, unpaid = np.random.default_rng(0), np.full(2000, math.log2(2000)), 0, 0
    for _ in range(200):
        mistakes = rng.binomial(50, 0.4, 2000).astype(float)
        weights = pac_bayes.gibbs_weights(mistakes, bits, 5.0)
        error = weights @ mistakes / 50
        paid += (
            pac_bayes.gibbs_bound(error, 50, pac_bayes.divergence_nats(weights, bits), 0.1) < 0.4
        )
        unpaid += pac_bayes.gibbs_bound(error, 50, 0, 0.1) < 0.4
    assert paid <= most_failures(200, 0.1) < unpaid
