"""The rate, the logistic form and the consistency claims: their oracles, and that each can fail."""

import json
import math
from itertools import product

import numpy as np
import pytest
from scipy import special, stats
from support import ROOT

from occamkit import lab, theory
from occamkit.lab.claims import consistency, logistic, rate
from occamkit.lab.evidence import Bench
from occamkit.lab.simulator import linear
from occamkit.lab.simulator.batches import Setup, run_batch
from occamkit.lab.simulator.escapes import escape_exponent, log_escape_chance
from occamkit.lab.simulator.family import Family
from occamkit.theory.likelihood import beta_of_theta
from occamkit.theory.noise import Beta
from occamkit.theory.priors import Rissanen

BENCH = Bench(quick=True, seed=0, jobs=1)
TALK = lab.problem("talk")


def verdicts(checks):
    return [check.verdict for check in checks]


@pytest.mark.parametrize("bad_error", [0.35, 0.37])
def test_the_summed_chance_of_an_escape_is_the_exact_one(bad_error):
    cases = json.loads((ROOT / "tests" / "reference" / "lab.json").read_text())
    wanted = f"thm2a_{bad_error}", "rissanen", 300
    (case,) = (each for each in cases if (each["scenario"], each["prior"], each["rows"]) == wanted)
    problem = lab.problem("theorem-2a", bad_error=bad_error)
    for rule in "mdl", "map", "smp":
        found = math.exp(log_escape_chance(rule, problem, 300))
        assert found == pytest.approx(case["exact"][rule], abs=0.001), rule


def test_a_tiny_chance_of_an_escape_lies_between_plain_bounds():
    """An escape needs that no perfect classifier wins. It is likely if few winners are expected."""
    rows, problem = 3000, lab.problem("theorem-2a", bad_error=0.25)
    mistakes, hard = np.arange(300, 700)[:, None], np.arange(1400, 2100)
    chance = stats.binom.pmf(mistakes, rows, 0.2) * stats.binom.pmf(hard, rows, 0.5)
    to_beat = theory.score("mdl", mistakes, rows, theory.prior_bits(0))
    naming = Rissanen().bits(to_beat) - to_beat  # No winner pays more than this beyond its digits.
    most = (chance * np.exp(-np.exp2(np.minimum(to_beat - naming - hard, 50)))).sum()
    # By Markov's and Kraft's inequalities, at most so many winners are expected.
    winners = np.exp2(np.minimum(to_beat - hard, 50)) * (rows + 1) / (rows + 1 - hard)
    least = (chance * np.maximum(1 - winners, 0)).sum()
    assert 0 < least < math.exp(log_escape_chance("mdl", problem, rows)) < most < 1e-25


def test_the_chance_of_an_escape_falls_at_the_derived_rate():
    problem, rows = lab.problem("theorem-2a", bad_error=0.3), 10**7
    found = -log_escape_chance("mdl", problem, rows) / rows
    assert found == pytest.approx(escape_exponent(problem), rel=1e-3)


@pytest.mark.parametrize("bad_error", [0.355, 0.37], ids=["sets in later", "past the edge"])
def test_the_rate_fails_where_the_good_classifier_escapes_more_often(bad_error):
    checks = rate.rate_checks(lab.problem("theorem-2a", bad_error=bad_error))
    assert verdicts(checks) == ["disagrees"] * 3


def test_the_logistic_form_fails_with_another_slope(monkeypatch):
    monkeypatch.setattr(logistic, "beta_of_theta", lambda theta: 2 * beta_of_theta(theta))
    assert verdicts(logistic.logistic(BENCH).checks)[:2] == ["disagrees"] * 2


def test_the_logistic_fit_fails_with_another_link(monkeypatch):
    def probit(label, score, beta):
        return special.ndtr(beta * label * score)

    monkeypatch.setattr(logistic, "logistic_probability", probit)
    assert verdicts(logistic.logistic(BENCH).checks)[3] == "disagrees"


def test_the_convinced_prior_is_a_sum_over_fractions():
    fractions = [
        (b / a, 1 / (a * (a + 1) * (a // 2 + 1))) for a in range(1, 700) for b in range(a // 2 + 1)
    ]
    theta, mass = np.array([(0.2, 9), *fractions]).T
    mistakes = np.array([[0], [2], [7]])
    joint = 0.1 * mass * theta**mistakes * (1 - theta) ** (10 - mistakes)
    prior = consistency.Convinced(0.2, doubt=0.1)
    assert 2 ** prior.log2_marginal(mistakes[:, 0], 10) == pytest.approx(joint.sum(1), rel=0.005)
    assert 2 ** prior.log2_peak(mistakes[:, 0], 10) == pytest.approx(joint.max(axis=1))
    means = joint @ theta / joint.sum(axis=1)
    assert prior.posterior_mean(mistakes[:, 0], 10) == pytest.approx(means, rel=0.005)


def test_the_contrast_fails_if_the_right_and_the_wrong_model_trade_places(monkeypatch):
    other = {"talk": lab.problem("well-specified"), "well-specified": TALK}
    monkeypatch.setattr(consistency, "problem", other.get)
    monkeypatch.setattr(Bench, "count", lambda *_: 2)
    assert verdicts(consistency.diaconis_freedman(BENCH).checks) == ["disagrees"] * 3


def lines_say(points, count):
    """What the first lines through the origin say of points on the circle."""
    angles = 2 * np.pi * (np.arange(1, count + 1) * (math.sqrt(5) - 1) / 2 + 0.25)
    return np.cos(2 * np.pi * points[:, None] - angles) > 0


def test_the_linear_family_has_vc_dimension_two():
    for points in np.random.default_rng(0).random((20, 3)):
        said = lines_say(points, 5000)
        assert set(map(tuple, said[:2].T)) == set(product([False, True], repeat=2))
        assert len(set(map(tuple, said.T))) == 6


@pytest.mark.parametrize(
    ("rows", "hard", "good_mistakes"), [(10, 6, 2), (10, 0, 0), (40, 25, 11), (40, 22, 13)]
)
def test_bayes_on_the_linear_family_matches_lines_that_are_written_out(rows, hard, good_mistakes):
    rng, count = np.random.default_rng(good_mistakes), 20_000
    points, labels = rng.random(hard), rng.random(hard) < 0.5
    prior = np.exp2(-theory.prior_bits(np.arange(count + 1)))
    prior[count // 2 :] += (1 - prior.sum()) / (count // 2 + 1)  # They stand for all later ones.
    mistakes = np.r_[good_mistakes, (lines_say(points, count) != labels[:, None]).sum(axis=0)]
    weights = prior * special.beta(mistakes + 1, rows - mistakes + 1)
    says = weights * (1 - 2 * (mistakes + 1) / (rows + 2))
    lead = (1 - 2 * lines_say(np.arange(200) / 200, count)) @ says[1:]  # For a new label of 0.
    error = 0.6 * np.mean([lead + says[0] < 0, lead + says[0] < 0, lead - says[0] < 0])
    error += 0.4 * (says.sum() < 0)

    found = linear.linear_bayes(TALK, rows, good_mistakes, (points + labels / 2) % 1)
    assert found["luckiest"] == mistakes[1:].min() / rows
    assert found["good_posterior"] == pytest.approx(weights[0] / weights.sum(), rel=0.01)
    assert found["error"] == pytest.approx(error, abs=0.005)


def test_the_claim_on_vc_dimension_fails_on_the_papers_family(monkeypatch):
    def independent(problem, rows, rng):
        setup = Setup(problem, Family(Rissanen()), Beta(), rules=["bayes"])
        found = run_batch(setup, rows, 1, rng.integers(2**32, size=1))["bayes"]
        return {"bayes": {name: values[0] for name, values in found.items()} | {"luckiest": 0}}

    monkeypatch.setattr(linear, "trial", independent)
    monkeypatch.setattr(Bench, "count", lambda *_: 8)
    assert verdicts(consistency.finite_vc(BENCH).checks) == [*["disagrees"] * 3, "agrees"]
