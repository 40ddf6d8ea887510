import math

import numpy as np
import pytest
from support import close_to, reference

from occamkit.errors import OccamError
from occamkit.theory.priors import (
    Dyadic,
    Power,
    Rissanen,
    checked_bits,
    first_bits,
    parse_prior,
)


def log2_of_index(index):
    """Of an integer of any size, never rounded up into the next dyadic block."""
    return min(math.log2(index), math.nextafter(index.bit_length(), 0))


@pytest.mark.parametrize(("prior", "family"), [(Rissanen(), "rissanen"), (Dyadic(), "dyadic")])
def test_bits_match_the_reference(prior, family):
    for index, value in reference(f"{family}_bits"):
        assert prior.bits(log2_of_index(index)) == close_to(value), index


def test_huge_indices_work_as_logarithms():
    for exponent, rissanen, dyadic in reference("huge_index_bits"):
        assert Rissanen().bits(exponent) == close_to(rissanen)
        assert Dyadic().bits(exponent) == close_to(dyadic)


def test_polynomial_bits_match_the_reference():
    for index, degree, value in reference("polynomial_bits"):
        assert Power(degree).bits(log2_of_index(index)) == close_to(value)


@pytest.mark.parametrize("name", ["uniform", "rissanen", "dyadic", "power:1.5", "power:4"])
def test_priors_satisfy_kraft_and_never_shorten(name):
    bits = first_bits(parse_prior(name, 2**18), 2**18)
    assert math.fsum(np.exp2(-bits)) <= 1 + 1e-14
    assert (np.diff(bits) >= 0).all()


def test_bits_that_break_kraft_are_refused_with_a_fix_that_works():
    with pytest.raises(OccamError, match=r"Kraft.*sums to 1\.5\. Add 0\.585 "):
        checked_bits([1, 1, 1])
    assert checked_bits([1.585] * 3).tolist() == [1.585] * 3


def test_bits_that_break_kraft_by_rounding_are_lengthened():
    assert (checked_bits([1 - 1e-11, 1 - 1e-11]) >= 1 - 1e-15).all()


@pytest.mark.parametrize("text", ["power", "power:1", "power:x", "power:inf", "dyadic:2", "flat"])
def test_bad_priors_are_refused(text):
    with pytest.raises(OccamError, match=text):
        parse_prior(text, 3)
