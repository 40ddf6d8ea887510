"""How often the certificates of ``learn`` fail, on families whose true errors are known."""

import numpy as np
import pytest
from support import most_failures

from occamkit import learn, upper_bound

DELTA, TRIALS, ROWS, PLACES = 0.1, 150, 30, 400


def reads(j):
    return lambda x: x[j]


def populations(name):
    """Which of 200 classifiers are wrong at each of many equally likely places."""
    rng = np.random.default_rng(0)
    wrong = rng.random((200, PLACES)) < {"tied": 0.3, "perverse": 0.6}.get(name, 0.55)
    if name == "tilted":  # The vote errs on the hard rows more often than any voter does.
        wrong[:, : PLACES // 2] = False
    return wrong


def count_failures(name, **options):
    rng, labels = np.random.default_rng(1), np.arange(PLACES) % 2 == 0
    said, ours, naive, methods = populations(name) ^ labels, 0, 0, set()
    for _ in range(TRIALS):
        drawn = rng.integers(PLACES, size=ROWS)
        found = learn(reads, said[:, drawn], labels[drawn], most=200, delta=DELTA, **options)
        wrong = found.predict(said) != labels
        ours += wrong.mean() > found.certificate.upper
        naive += wrong.mean() > upper_bound(int(wrong[drawn].sum()), ROWS, delta=DELTA)
        methods.add(found.certificate.method)
    return ours, naive, methods


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("tied", {"rule": "bound", "prior": "uniform"}),
        ("tied", {"rule": "erm"}),
        ("tied", {"rule": "mdl", "prior": lambda j: 7.5 + j / 200}),
        ("tilted", {"rule": "bayes", "prior": "uniform"}),
        ("perverse", {"rule": "bayes", "prior": "uniform", "noise": "fixed:0.01"}),
        ("tilted", {"rule": "bayes", "prior": "uniform", "noise": "uniform"}),
    ],
)
def test_the_certificate_holds_where_ignoring_the_search_does_not(name, options):
    ours, naive, methods = count_failures(name, **options)
    assert ours <= most_failures(TRIALS, DELTA) < naive
    assert "first-order" in methods or options["rule"] != "bayes"


def test_a_vote_that_is_twice_as_wrong_as_its_voters_is_covered():
    """Two of three voters err together on 30% of the rows, so each errs on only 20%."""
    x = np.arange(30_000) % 10
    family = [lambda x, j=j: (x < 3) & (x != j) for j in range(3)]
    found = learn(family, x, np.zeros(len(x), bool), rule="bayes", prior="uniform")
    assert found.certificate.error == pytest.approx(0.2)
    assert found.predict(x).mean() == 0.3 < found.certificate.upper < 0.43


def test_a_voter_that_is_trusted_to_be_wrong_voids_no_certificate():
    """The two are equally likely, and tie wherever they agree."""
    x = np.arange(20_000) % 10
    family = [lambda x: x == 0, lambda x: x != 1]
    found = learn(family, x, x < 0, rule="bayes", prior="uniform", noise="uniform")
    assert 0.08 < found.predict(x).mean() <= found.certificate.upper
