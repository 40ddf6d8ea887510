import itertools
import math

import numpy as np
import pytest
from direct_bayes import predictive
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats
from support import close_to, reference

from occamkit.theory.bayes import likeliest_class, posterior
from occamkit.theory.noise import Beta, Fixed, Half
from occamkit.theory.rules import RULES, Profile, Settings, pick

UNIFORM = Settings(Beta())


def profile(mistakes, bits, rows, classes=2):
    return Profile(np.array(mistakes, float), np.array(bits, float), rows, classes)


def test_scores_match_the_reference():
    for m, k, bits, value in reference("mdl_two_part_bits"):
        assert RULES["mdl"](profile(k, bits, m), UNIFORM) == close_to(value), (m, k)
    for m, k, bits, uniform, half in reference("map_score_bits"):
        assert RULES["map"](profile(k, bits, m), UNIFORM) == close_to(uniform), (m, k)
        assert RULES["map"](profile(k, bits, m), Settings()) == close_to(half), (m, k)
    for m, k, bits, value in reference("orb_score"):
        assert RULES["orb"](profile(k, bits, m), UNIFORM) == close_to(value), (m, k)


families = st.lists(st.tuples(st.integers(0, 8), st.integers(0, 6)), min_size=1, max_size=9)


@given(families, st.integers(2, 4), st.integers(0, 3))
def test_mdl_and_smp_pick_as_integer_arithmetic_does_ties_included(family, classes, penalty):
    def exact(j):
        k, bits = family[j]
        return 2 ** (penalty * bits) * math.comb(8, k) * (classes - 1) ** k, k, bits, j

    expected = min(range(len(family)), key=exact)
    table = profile(*zip(*family, strict=True), 8, classes)
    assert pick("mdl", table, Settings(Beta(), penalty)) == expected
    assert pick("smp", table, Settings(Beta(), penalty)) == expected


@pytest.mark.parametrize("rule", ["mdl", "map", "smp"])
def test_half_gives_no_credit_for_being_mostly_wrong(rule):
    table = profile([128, 455], [1, 1], 500)
    assert pick(rule, table, UNIFORM) == 1
    assert pick(rule, table, Settings(Half())) == 0


@pytest.mark.parametrize("rule", ["mdl", "map", "smp"])
def test_a_penalty_cures_the_fooled_rules(rule):
    table = profile([200, 0], [1, 620], 1000)
    assert pick(rule, table, Settings()) == 1
    assert pick(rule, table, Settings(penalty=2)) == 0


@pytest.mark.parametrize("rule", RULES)
def test_rules_pick_along_the_last_axis(rule):
    rng = np.random.default_rng(0)
    mistakes, bits = rng.integers(0, 20, (30, 6)), rng.integers(1, 30, (30, 6))
    each = [pick(rule, profile(*row, 30), Settings()) for row in zip(mistakes, bits, strict=True)]
    assert pick(rule, profile(mistakes, bits, 30), Settings()).tolist() == each


@pytest.mark.parametrize("classes", [2, 3])
def test_full_bayes_matches_direct_integration(classes):
    mistakes, bits, rows, chance = [1, 3, 6], [3, 1, 2], 7, 1 - 1 / classes
    new = np.random.default_rng(1).integers(0, classes, (4, 3))

    def evidence(j, wrong=0, right=0):
        k, rest = mistakes[j] + wrong, rows - mistakes[j] + right
        area = integrate.quad(lambda t: (t / (classes - 1)) ** k * (1 - t) ** rest, 0, chance)
        return 2.0 ** -bits[j] * area[0]

    total = sum(evidence(j) for j in range(3))
    expected = [
        [sum(evidence(j, c != y, c == y) for j, c in enumerate(row)) for y in range(classes)]
        for row in new
    ]
    table, settings = profile(mistakes, bits, rows, classes), Settings(Half(chance))
    np.testing.assert_allclose(posterior(table, settings), [evidence(j) / total for j in range(3)])
    np.testing.assert_allclose(predictive(new, table, settings), np.array(expected) / total)


def test_a_tied_vote_is_a_fair_coin():
    picks = likeliest_class(np.tile([0.4, 0.2, 0.4], (4000, 1)), np.random.default_rng(0))
    assert np.bincount(picks).tolist() == pytest.approx([2000, 0, 2000], rel=0.06)


@pytest.mark.parametrize(("classes", "ceiling"), [(2, 1), (2, 0.5), (3, 2 / 3)])
def test_nml_is_the_normalised_likelihood_up_to_one_constant(classes, ceiling):
    rows, theta = 4, np.linspace(0, ceiling, 6001)

    def best_fit(mistakes):
        return ((theta / (classes - 1)) ** mistakes * (1 - theta) ** (rows - mistakes)).max()

    labellings = np.array(list(itertools.product(range(classes), repeat=rows)))
    rng, gaps = np.random.default_rng(0), []
    settings = Settings(Beta(3, 2) if ceiling == 1 else Half(ceiling))
    for answers in rng.integers(0, classes, (12, rows)):
        total = sum(best_fit(k) for k in (labellings != answers).sum(axis=1))
        mistakes, bits = np.count_nonzero(answers), rng.integers(9)
        code = bits - np.log2(best_fit(mistakes) / total)
        gaps.append(code - RULES["nml"](profile(mistakes, bits, rows, classes), settings))
    assert np.ptp(gaps) < 1e-6


@pytest.mark.parametrize(
    ("noise", "density"), [(Beta(2, 5), stats.beta(2, 5)), (Half(), stats.uniform(0, 0.5))]
)
def test_mml_is_the_shortest_message_of_wallace_and_freeman(noise, density):
    rows, theta = 30, np.linspace(0, 1, 200_001)[1:-1]
    fisher = rows / (theta * (1 - theta))
    for k in 0, 1, 9, 22, 30:
        data = -k * np.log(theta) - (rows - k) * np.log1p(-theta) + 0.5
        nats = (data - density.logpdf(theta) + np.log(fisher / 12) / 2).min()
        found = RULES["mml"](profile(k, 3, rows), Settings(noise))
        assert found == pytest.approx(3 + nats / np.log(2), abs=1e-3)


def test_mml_stays_within_half_a_bit_of_smp():
    for rows in 1, 10, 1000, 100_000:
        table = profile(np.arange(rows + 1), 0, rows)
        gap = RULES["mml"](table, UNIFORM) - RULES["smp"](table, UNIFORM)
        assert np.abs(gap).max() < 0.5


def test_yamanishi_picks_as_map_does_at_one_fixed_noise_rate():
    rng, rows = np.random.default_rng(0), 200
    table = profile(rng.integers(0, 60, (300, 8)), 40 * rng.random((300, 8)), rows)
    theta = 1 / (1 + np.exp(np.sqrt(8 * np.log(rows) / rows)))
    picks = pick("yamanishi", table, Settings())
    assert (picks == pick("map", table, Settings(Fixed(theta)))).all()
    assert (picks != pick("map", table, Settings())).any()


def test_barron_charges_the_root_of_the_nats_per_row():
    assert RULES["barron"](profile(10, 4 / np.log(2), 100), Settings()) == pytest.approx(0.1 + 0.2)
