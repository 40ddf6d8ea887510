import math

import numpy as np
import pytest
from scipy import integrate, special, stats
from support import close_to, reference

from occamkit.errors import OccamError
from occamkit.theory.likelihood import (
    beta_of_theta,
    entropy_bits,
    label_probability,
    logistic_probability,
)
from occamkit.theory.noise import Beta, Fixed, Half, parse_noise
from occamkit.theory.rational import Rational


def test_marginals_match_the_reference():
    for m, k, value in reference("log2_marginal_uniform"):
        assert Beta().log2_marginal(k, m) == close_to(value), (m, k)
    for m, k, value, mean in reference("log2_marginal_uniform_half"):
        assert Half().log2_marginal(k, m) == close_to(value), (m, k)
        assert Half().posterior_mean(k, m) == close_to(mean), (m, k)
    for m, k, a, b, value in reference("log2_marginal_beta"):
        assert Beta(a, b).log2_marginal(k, m) == close_to(value), (m, k, a, b)
    for m, k, theta, value in reference("log2_likelihood_fixed_theta"):
        assert Fixed(theta).log2_marginal(k, m) == close_to(value), (m, k, theta)


def test_entropy_matches_the_reference():
    for mu, value in reference("entropy"):
        assert entropy_bits(mu) == close_to(value)


@pytest.mark.parametrize("k", [0, 3, 11, 12])
@pytest.mark.parametrize(
    ("noise", "density"), [(Half(0.75), lambda t: 4 / 3), (Beta(2, 5), stats.beta(2, 5).pdf)]
)
def test_densities_match_numerical_integration(noise, density, k):
    def weighted(t):
        return density(t) * t**k * (1 - t) ** (12 - k)

    mass = integrate.quad(weighted, 0, noise.ceiling)[0]
    moment = integrate.quad(lambda t: t * weighted(t), 0, noise.ceiling)[0]
    peak = weighted(np.linspace(0, noise.ceiling, 100_001)).max()
    assert noise.log2_marginal(k, 12) == pytest.approx(math.log2(mass))
    assert noise.posterior_mean(k, 12) == pytest.approx(moment / mass)
    assert noise.log2_peak(k, 12) == pytest.approx(math.log2(peak))


def test_a_density_with_a_pole_has_no_finite_peak():
    assert np.isinf(Beta(0.5, 0.5).log2_peak([0, 1, 5], 5)).tolist() == [True, False, True]


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("m", [1, 20, 400])
def test_rational_prior_matches_a_long_direct_sum(classes, m):
    last = 1600
    tops = [a * (classes - 1) // classes for a in range(1, last + 1)]
    theta = np.concatenate([np.arange(top + 1) / a for a, top in enumerate(tops, 1)])
    masses = [1 / (a * (a + 1) * (top + 1)) for a, top in enumerate(tops, 1)]
    mass = np.repeat(masses, np.add(tops, 1))
    with_rest = mass.copy()
    with_rest[-tops[-1] - 1 :] += 1 / (last + 1) / (tops[-1] + 1)
    noise = Rational(classes)
    for k in {0, 1, m // 7, m // 2, m * 4 // 5, m}:
        likelihood = np.exp(special.xlogy(k, theta) + special.xlog1py(m - k, -theta))
        total = with_rest @ likelihood
        assert noise.log2_marginal(k, m) == pytest.approx(math.log2(total), abs=0.01), k
        mean = with_rest @ (theta * likelihood) / total
        assert noise.posterior_mean(k, m) == pytest.approx(mean, rel=0.01), k
        assert noise.log2_peak(k, m) == close_to(math.log2((mass * likelihood).max())), k


@pytest.mark.parametrize("theta", [0.01, 0.3, 0.5, 0.8])
def test_logistic_form_equals_theta_form(theta):
    label, score = np.array([1, 1, -1, -1]), np.array([1, -1, 1, -1])
    np.testing.assert_allclose(
        logistic_probability(label, score, beta_of_theta(theta)),
        label_probability(label == score, theta),
    )


@pytest.mark.parametrize(
    "text", ["beta", "beta:1", "beta:0,1", "fixed:1", "fixed:x", "half:1", "x"]
)
def test_bad_noise_priors_are_refused(text):
    with pytest.raises(OccamError, match=f"'{text}'"):
        parse_noise(text)
