"""The public formulas, and a user's own noise density, against independent values."""

import math

import numpy as np
import pytest
from scipy import stats

from occamkit import OccamError, theory, upper_bound
from occamkit.theory.density import Density
from occamkit.theory.noise import Beta, Half


def test_the_scores_are_the_papers():
    k, m, bits = 7, 40, 3.5
    likelihood = (k / m) ** k * (1 - k / m) ** (m - k)
    expected = {
        "erm": k,
        "mdl": bits + math.log2(math.comb(m, k)),
        "smp": bits + math.log2((m + 1) * math.comb(m, k)),
        "map": bits - math.log2(likelihood),
        "orb": k / m + math.sqrt((bits * math.log(2) + math.log(m)) / (2 * m)),
        "bound": stats.beta.isf(0.05 * 2**-bits, k + 1, m - k),
    }
    for rule, value in expected.items():
        found = theory.score(rule, k, m, bits, noise="uniform")
        assert (type(found), found) == (float, pytest.approx(value))
        assert theory.score(rule, [[1, k]], m, bits, noise="uniform")[0, 1] == pytest.approx(value)


def test_the_bounds_go_from_tight_to_loose():
    bounds = theory.binomial_bound, theory.kl_bound, theory.hoeffding_bound
    exact, kl, hoeffding = (bound(20, 100, 3, 0.1) for bound in bounds)
    assert upper_bound(20, 100, 3, 0.1) == exact < kl < hoeffding
    assert 100 * stats.entropy([0.2, 0.8], [kl, 1 - kl]) == pytest.approx(math.log(80))
    assert hoeffding == pytest.approx(0.2 + math.sqrt(math.log(80) / 200))


def test_entropy_and_g_take_their_whole_range():
    assert theory.entropy([0, 0.5, 1]).tolist() == [0, 1, 0]
    assert theory.g([0, 0.5]).tolist() == [0, 0.5]
    mu = np.linspace(0.01, 0.49, 9)
    assert theory.entropy(theory.g(mu) - mu) == pytest.approx(theory.entropy(mu) - 2 * mu)


def test_a_prior_takes_any_index():
    steps = theory.prior_bits([2**70 - 2, 2**70 - 1, 2**5000], "dyadic")
    assert steps == pytest.approx([a + math.log2((a + 1) * (a + 2)) for a in (69, 70, 5000)])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.entropy(1.5), "p must lie from 0 to 1, but is 1.5"),
        (lambda: theory.g([0.1, math.nan]), "mu must lie from 0 to 0.5"),
        (lambda: theory.entropy("much"), "must be a number"),
        (lambda: theory.score("bayes", 1, 2), "Unknown rule"),
        (lambda: theory.score("mdl", 0.2, 100), "whole number"),
        (lambda: theory.score("mdl", [1, 2], 9, [1, 2, 3]), "must match"),
        (lambda: theory.kl_bound(11, 10), "mistakes must lie from 0 to 10"),
        (lambda: theory.binomial_bound(1, 10, -1), "bits must lie"),
        (lambda: theory.prior_bits(-1), "at least 0"),
        (lambda: theory.prior_bits(3, "uniform"), "log2"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(OccamError, match=message):
        call()


@pytest.mark.parametrize(
    ("density", "named"),
    [
        (lambda theta: 7, Beta()),
        (lambda theta: theta < 0.5, Half()),
        (lambda theta: 1e-200 * theta * (1 - theta) ** 7, Beta(2, 8)),
        (lambda theta: 1 / math.sqrt(theta * (1 - theta)), Beta(0.5, 0.5)),
        (lambda theta: theta**19 * (1 - theta) ** 179, Beta(20, 180)),
    ],
)
def test_a_density_matches_its_closed_form(density, named):
    own = Density.of(density, 2)
    assert own.ceiling == named.ceiling
    for rows in 10, 1000, 10**6:
        mistakes = np.array([0.1, 0.2, 0.4]) * rows
        for what in "log2_marginal", "log2_peak", "log2_stated", "posterior_mean":
            ours, exact = (getattr(each, what)(mistakes, rows) for each in (own, named))
            assert ours == pytest.approx(exact, abs=0.01 if what[0] == "l" else 1e-6), what
        assert own.log2_marginal(0, rows) == pytest.approx(named.log2_marginal(0, rows), abs=0.01)


def test_steps_and_narrow_bumps_are_densities_too():
    bump = Density.of(lambda theta: math.exp(-(((theta - 0.137) / 0.001) ** 2)), 2)
    assert bump.posterior_mean(3, 10) == pytest.approx(0.137, abs=1e-4)
    stairs = Density.of(lambda theta: int(theta * 50) % 2, 2)
    assert stairs.posterior_mean(0, 0) == pytest.approx(0.51, abs=1e-3)


@pytest.mark.parametrize(
    ("density", "message"),
    [
        (lambda theta: 1 / theta, "integral is infinite"),
        (lambda theta: 1 / (1 - theta), "integral is infinite.* near 1.0000"),
        (lambda theta: theta**-2, "integral is infinite"),
        (lambda theta: 1 / abs(theta - 0.3), "integral is infinite.* near 0.3000"),
        (lambda theta: 0, "0 everywhere"),
        (lambda theta: 0.5 - theta, "at 0.500048 it is -"),
        (lambda theta: math.nan, "it is nan"),
        (lambda theta: [1, 2], "raised TypeError"),
    ],
)
def test_a_density_that_cannot_be_normalised_is_refused(density, message):
    with pytest.raises(OccamError, match=message):
        theory.score("smp", 1, 10, noise=density)
