"""Count how often the certificate fails, where the true errors are known."""

import numpy as np
import pytest
from support import most_failures
from trials import select_losses

from occamkit import upper_bound

pytestmark = pytest.mark.slow

TRIALS, DELTA = 300, 0.1
# Many candidates of nearly equal error are the worst case for selection.
TRUTH = np.linspace(0.31, 0.30, 40)


@pytest.mark.parametrize(
    "options", [{}, {"prior": "dyadic", "rule": "erm"}, {"prior": "rissanen", "rule": "mdl"}]
)
def test_ours_holds_where_the_bound_that_ignores_selection_fails(options):
    rng = np.random.default_rng(0)
    ours = naive = 0
    for _ in range(TRIALS):
        found = select_losses(rng.random((150, 40)) < TRUTH, delta=DELTA, **options)
        truth = TRUTH[int(found.winner.name)]
        ours += found.certificate.upper < truth
        naive += upper_bound(found.winner.mistakes, 150, 0, DELTA) < truth
    assert 0 < ours <= most_failures(TRIALS, DELTA)
    assert naive > 2 * most_failures(TRIALS, DELTA)


def test_tried_restores_a_certificate_for_the_best_few_of_many():
    rng = np.random.default_rng(1)
    paid = unpaid = 0
    for _ in range(TRIALS):
        losses = rng.random((100, 200)) < 0.3
        kept = losses[:, np.argsort(losses.sum(axis=0))[:3]]
        paid += select_losses(kept, delta=DELTA, tried=200).certificate.upper < 0.3
        unpaid += select_losses(kept, delta=DELTA).certificate.upper < 0.3
    assert paid <= most_failures(TRIALS, DELTA) < unpaid
