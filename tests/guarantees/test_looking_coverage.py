"""With planned rows, a statement seldom fails at any look. Without them, looking falsifies it."""

import numpy as np
import pytest
from support import most_failures
from trials import select_answers, select_losses

from occamkit.evidence.budget import Budget
from occamkit.evidence.limits import leads, upper_limits
from occamkit.evidence.measures import ACCURACY
from occamkit.evidence.table import Table
from occamkit.evidence.terms import terms

pytestmark = pytest.mark.slow

DELTA, PLANNED = 0.2, 100
LOOKS = (10, 16, 25, 40, 64, 100, 160, 250, 400, 640)


def check(fails, trials):
    """``fails(rng, planned)`` gives a truth value for each look at one growing table."""
    ours, naive = (
        sum(any(fails(np.random.default_rng(seed), planned)) for seed in range(trials))
        for planned in (PLANNED, None)
    )
    assert ours <= most_failures(trials, DELTA) < naive


def looks(losses, planned, numbers=LOOKS):
    for rows in numbers:
        yield Table.of_losses(losses[:rows], planned), Budget(DELTA)


def test_the_certificate_among_exact_ties():
    def fails(rng, planned):
        for table, budget in looks(rng.random((640, 5)) < 0.3, planned):
            yield upper_limits(terms(table, ACCURACY), budget.among(5)).min() < 0.3

    check(fails, 150)


def test_a_gain_and_the_contenders():
    def gain(rng, planned):
        for table, budget in looks(rng.random((640, 2)) < 0.3, planned):
            yield upper_limits(terms(table, ACCURACY, 0, against=1), budget)[0] < 0

    def dropped(rng, planned):
        for table, budget in looks(rng.random((640, 2)) < 0.3, planned):
            yield leads(terms(table, ACCURACY, 0, against=1), budget)[0]

    check(gain, 70)
    check(dropped, 150)


def test_graded_scores():
    def fails(rng, planned):
        losses = rng.choice([0.1, 0.3, 0.8], (640, 1), p=[0.5, 0.3, 0.2])
        for table, budget in looks(losses, planned):
            yield upper_limits(terms(table, ACCURACY), budget)[0] < 0.3

    check(fails, 100)


def test_select_spends_the_plan_on_every_statement():
    """At the plan it is the usual result at 0.8 delta, and elsewhere each limit is wider."""
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=600)
    said = labels[:, None] ^ (rng.random((600, 4)) < [0.1, 0.15, 0.2, 0.3])
    for measure in "accuracy", "recall", "precision", "f1":
        options = {"measure": measure, "baseline": "3", "all": True, "require": "npv>=0.7"}
        usual = select_answers(labels, said, delta=0.04, **options)
        at, before = (select_answers(labels, said, planned_rows=m, **options) for m in (600, 900))
        limits = [
            np.array(
                [
                    1 - found.certificate.upper,
                    found.measure.at_least,
                    1 - found.measure.at_most,
                    found.baseline.gain_at_least,
                    found.requirements.checks[0].bound,
                ]
            )
            for found in (usual, at, before)
        ]
        assert limits[1] == pytest.approx(limits[0])
        assert (limits[2] < limits[0] - 0.003).all()
        assert (at.certificate.delta, before.certificate.method) == (0.05, "sequential")


def test_the_margin_grows_little_at_the_plan():
    losses = np.random.default_rng(0).random((1000, 100)) < 0.2
    usual, at, before = (
        (found := select_losses(losses, planned_rows=planned)).certificate.upper
        - found.winner.error
        for planned in (None, 1000, 2000)
    )
    assert 1.01 < at / usual < 1.03
    assert 1.3 < before / usual < 1.5
