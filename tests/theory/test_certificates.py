import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import close_to, reference

from occamkit.errors import OccamError
from occamkit.numerics.tails import log_binomial_cdf
from occamkit.theory.certificates import binomial_bound, hoeffding_bound, kl_bound, upper_bound

BOUNDS = {"binomial": binomial_bound, "kl": kl_bound, "hoeffding": hoeffding_bound}


def exact_cdf(k, m, p):
    top, bottom = Fraction(p).as_integer_ratio()
    head = sum(math.comb(m, i) * top**i * (bottom - top) ** (k - i) for i in range(k + 1))
    return Fraction(head * (bottom - top) ** (m - k), bottom**m)


@pytest.mark.parametrize("method", BOUNDS)
def test_bounds_match_the_reference_and_never_lie_below_it(method):
    for m, k, bits, delta, value in reference(f"occam_{method}"):
        bound = float(BOUNDS[method](k, m, bits, delta))
        assert bound == pytest.approx(float(value), rel=1e-9, abs=0), (m, k, bits, delta)
        assert Fraction(bound) >= Fraction(value), (m, k, bits, delta)


@pytest.mark.parametrize("bits", [5, 900, 2000])
def test_deep_tails_err_on_the_safe_side(bits):
    limit = upper_bound(38, 3000, bits, delta=0.5)
    assert exact_cdf(38, 3000, limit) <= Fraction(1, 2 ** (bits + 1))
    assert exact_cdf(38, 3000, limit * (1 - 1e-10)) > Fraction(1, 2 ** (bits + 1))


deltas = st.sampled_from([1e-300, 1e-9, 0.05, 0.5, 0.9, 1 - 1e-12])


@given(st.integers(1, 200), st.floats(0, 1), st.integers(0, 400), deltas)
def test_binomial_bound_is_safe_and_tight_in_exact_arithmetic(m, share, bits, delta):
    k = min(int(share * m), m - 1)
    limit, target = upper_bound(k, m, bits, delta), Fraction(delta) / 2**bits
    assert exact_cdf(k, m, limit) <= target < exact_cdf(k, m, limit * (1 - 1e-9))


@given(st.integers(1, 10**9), st.floats(1e-9, 0.999), st.floats(0, 1e4), deltas)
def test_kl_bound_is_safe_for_fractional_mistakes(m, share, bits, delta):
    limit = float(kl_bound(share * m, m, bits, delta))
    with mpmath.workdps(60):
        q, p = mpmath.mpf(share * m) / m, mpmath.mpf(limit)
        spent = m * (q * mpmath.log(q / p) + (1 - q) * (mpmath.log(1 - q) - mpmath.log(1 - p)))
        assert p > q
        assert spent >= bits * mpmath.log(2) - mpmath.log(delta)


@pytest.mark.parametrize("p", [0.0, 0.01, 0.5, 0.97, 1.0])
def test_binomial_probabilities_match_scipy_where_it_does_not_underflow(p):
    k = np.arange(61)
    np.testing.assert_allclose(np.exp(log_binomial_cdf(k, 60, p)), stats.binom.cdf(k, 60, p))


@pytest.mark.parametrize("method", BOUNDS)
@pytest.mark.parametrize("m", [1, 7, 200])
def test_exact_failure_probability_is_within_its_share_of_delta(method, m):
    k = np.arange(m + 1)
    upper = BOUNDS[method](k, m, 2.0, 0.2)
    # Failure is likeliest when the truth lies just above one of the bounds.
    truths = np.nextafter(upper[upper < 1], 1)
    failure = [stats.binom.pmf(k[upper < truth], m, truth).sum() for truth in truths]
    assert max(failure, default=0) <= 0.05
    if method == "binomial":
        assert max(failure) == close_to(0.05)


def test_each_bound_is_tighter_than_the_next():
    k = np.arange(301)
    binomial, kl, hoeffding = (bound(k, 300, 7.0, 0.05) for bound in BOUNDS.values())
    assert (binomial <= kl * (1 + 1e-14)).all()
    assert (kl <= hoeffding).all()


def test_extreme_arguments_stay_finite_and_safe():
    assert 0 < kl_bound(1e-300, 10**15, 6.5e8, 0.999) < 1e-6
    assert hoeffding_bound(10, np.int32(2 * 10**9), 3, 0.05) == hoeffding_bound(10, 2e9, 3, 0.05)


def test_infinite_bits_certify_nothing():
    assert upper_bound(0, 10, math.inf) == 1 == kl_bound(0, 10, math.inf, 0.05)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((1, 0), "rows"),
        ((11, 10), "mistakes"),
        ((0.5, 10), "mistakes"),
        ((1, 10, -1), "bits"),
        ((1, 10, math.nan), "bits"),
        ((1, 10, 0, 1), "delta"),
        ((1, 10, 0, 1 - Fraction(1, 10**30)), "delta"),
        ((1, 10, 0, math.nan), "delta"),
    ],
)
def test_upper_bound_refuses_impossible_arguments(arguments, cause):
    with pytest.raises(OccamError, match=cause):
        upper_bound(*arguments)
