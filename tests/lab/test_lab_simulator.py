"""The simulator against exact probabilities, brute force and its own slower settings."""

import json
import math
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pytest
from scipy import stats
from support import FORMULAS, ROOT, close_to, reference

from occamkit import lab
from occamkit.lab.claims.failure import draw_dyadic_index
from occamkit.lab.simulator.bayes import full_bayes
from occamkit.lab.simulator.family import Family, make_family
from occamkit.lab.simulator.limits import g_sharp, worst_error
from occamkit.lab.simulator.masses import log2_tail
from occamkit.lab.simulator.picks import OncePerCount, picks_of
from occamkit.lab.simulator.running import running_log_sum
from occamkit.lab.simulator.samples import draw_sample
from occamkit.lab.simulator.trials import HEAD, draw_trials
from occamkit.theory import g
from occamkit.theory.bayes import normalised
from occamkit.theory.noise import parse_noise
from occamkit.theory.priors import Dyadic, Power, Rissanen, first_bits, parse_prior
from occamkit.theory.rules import RULES, Profile, Settings, least, pick

SCENARIOS = {
    "talk": lab.problem("talk"),
    "thm2a_0.35": lab.problem("theorem-2a"),
    "thm2a_0.37": lab.problem("theorem-2a", bad_error=0.37),
    "thm2b_0.255": lab.problem("theorem-2b"),
}
EXACT = json.loads((ROOT / "tests" / "reference" / "lab.json").read_text())


def agree(mean, se, others):
    other_se = np.std(others) / math.sqrt(len(others))
    return abs(mean - np.mean(others)) <= 4 * math.hypot(se, other_se) + 1e-9


@lru_cache(maxsize=4)
def shared_trials(problem, rows, count):
    """What is drawn does not depend on the prior."""
    return draw_trials(problem, Family(Dyadic()), rows, count, np.random.default_rng(0))


def controlled_mean(values, surprises):
    """A mean and its standard error, less the noise that columns of true mean zero explain."""
    columns = np.c_[np.ones(len(values)), surprises]
    fit = np.linalg.lstsq(columns, values)[0]
    return fit[0], stats.sem(values - columns @ fit)


def on_new_rows(problem, says, rng, hard=30):
    """The chance of each kind of new row, and what each trial's vote gives its true label.

    Only the coins of the bad classifiers on some hard rows are drawn. The rest is summed exactly.
    """
    good, bad, easy = says[:, :1], says[:, 1:], 1 - problem.p_hard
    astray = np.array([(rng.random((hard, len(row))) < problem.q) @ row for row in bad])
    together = bad.sum(axis=1, keepdims=True)
    leads = np.hstack([together - 2 * astray, together, -together])
    kinds = np.r_[[problem.p_hard / hard] * hard, easy * (1 - problem.eta), easy * problem.eta]
    good_errs = np.r_[[problem.a_hard] * hard, problem.a_easy, problem.a_easy]
    chances = np.r_[kinds * (1 - good_errs), kinds * good_errs]
    return chances, (1 + np.hstack([leads + good, leads - good])) / 2


@pytest.mark.slow
@pytest.mark.parametrize("case", EXACT, ids=lambda c: f"{c['scenario']}-{c['prior']}-{c['rows']}")
def test_exact_probabilities_are_matched(case):
    problem, rows, count = SCENARIOS[case["scenario"]], case["rows"], 3000
    family, rng = make_family(case["prior"], None, None), np.random.default_rng(1)
    trials = replace(shared_trials(problem, rows, count), family=family)
    settings = Settings(OncePerCount(parse_noise(problem.noise)))
    literal = Settings(
        OncePerCount(parse_noise("uniform"))
    )  # The reference's mdl is the literal one.
    surprises = []
    for rule, exact in case["exact"].items():
        good = picks_of(rule, trials, literal if rule == "mdl" else settings).good
        assert abs(good.mean() - exact) <= 4 * math.sqrt(exact * (1 - exact) / count) + 1e-5, rule
        if 0.02 < exact < 0.98:
            surprises.append(good - exact)

    for drawn, chance in (
        (trials.good_mistakes, problem.good_error),
        (trials.hard, problem.p_hard),
        (trials.shared, (1 - problem.p_hard) * problem.eta),
    ):
        surprises.append(drawn[:, 0] - rows * chance)
        surprises.append(surprises[-1] ** 2 - rows * chance * (1 - chance))
    # The surprises explain most of a vote's noise, so a third of the trials is enough for it.
    voting = np.arange(count) < count // 3
    vote = full_bayes(problem, trials.only(voting), settings, rng)
    for measure, (mean, se) in case["bayes"].items():
        values = getattr(vote, measure)
        ours, our_se = controlled_mean(values, np.transpose(surprises)[voting])
        our_se = min(our_se, values.std() / math.sqrt(count))  # No looser than if all had voted.
        assert abs(ours - mean) <= 4 * math.hypot(se, our_se), measure


@pytest.mark.parametrize("case", [c for c in EXACT if (c["scenario"], c["rows"]) == ("talk", 10)])
def test_a_run_uses_the_prior_that_it_is_given(case):
    found = lab.run("talk", 10, 3000, prior=case["prior"], rules="smp", jobs=1).results[0]
    assert abs(found.p_good - case["exact"]["smp"]) <= 4 * found.p_good_se


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "size", "options"),
    [
        ("talk", 2000, {"prior": "rissanen", "noise": "uniform"}),
        ("theorem-2b", 1500, {"prior": "dyadic", "noise": "half", "penalty": 0.5}),
        ("tilted", 1000, {"prior": "uniform", "noise": "beta:2,3"}),
        ("theorem-2a", 700, {"prior": "power:1.1", "noise": "fixed:0.1", "good_prior": 0.001}),
        ("well-specified", 5, {"prior": "dyadic", "noise": "rational", "penalty": 2.0}),
    ],
)
def test_a_finite_family_matches_brute_force(name, size, options):
    problem, rows, trials, rng = lab.problem(name), 16, 1500, np.random.default_rng(1)
    settings = Settings(parse_noise(options["noise"]), options.get("penalty", 1.0))
    mass = np.exp2(-first_bits(parse_prior(options["prior"], size), size))
    if good := options.get("good_prior"):
        mass = np.r_[good, mass[1:] * (1 - good) / (1 - mass[0])]
    mistakes = np.array([draw_sample(problem, rows, size, rng).wrong.sum(0) for _ in range(trials)])
    profile = Profile(mistakes.astype(float), np.tile(-np.log2(mass), (trials, 1)), rows)
    curves = lab.run(
        problem, rows, 4000, rules=[*RULES, "bayes"], classifiers=size, jobs=1, **options
    )

    # Each classifier is scored once with each number of mistakes, and the trials look that up.
    counts = np.arange(rows + 1.0)
    every = Profile(*np.broadcast_arrays(counts[:, None], profile.bits[0]), rows)
    scores = {rule: score(every, settings) for rule, score in RULES.items()}
    for rule, table in scores.items():
        found, picks = curves.at(rule, rows), least(np.take_along_axis(table, mistakes, 0), profile)
        assert agree(found.p_good, found.p_good_se, picks == 0), rule

    weights = normalised(np.take_along_axis(scores["smp"], mistakes, 0))
    theta = settings.noise.posterior_mean(counts, rows)[mistakes]
    chances, truth = on_new_rows(problem, weights * (1 - 2 * theta), rng)
    vote = curves.at("bayes", rows)
    assert agree(vote.good_posterior, vote.good_posterior_se, weights[:, 0])
    assert agree(vote.error, vote.error_se, (truth < 0.5) @ chances)
    assert agree(vote.log_loss, vote.log_loss_se, -np.log2(truth) @ chances)


@pytest.mark.parametrize("noise", ["half", "rational", "beta:0.5,3"])
def test_a_noise_prior_that_remembers_gives_the_same_values(noise):
    plain, rng = parse_noise(noise), np.random.default_rng(0)
    remembering = OncePerCount(plain)
    for rows in 20, 30, 20:
        for name in "log2_marginal", "log2_peak", "log2_stated", "posterior_mean":
            mistakes = rng.integers(rows + 1, size=(2, 9))
            found, expected = (getattr(n, name)(mistakes, rows) for n in (remembering, plain))
            np.testing.assert_allclose(found, expected, rtol=1e-12)


@pytest.mark.parametrize("length", [1, 15, 32, 33, 500])
@pytest.mark.parametrize("scale", [1, 30, 10_000])
def test_running_sums_of_logarithms_match_numpy(length, scale):
    logs = scale * np.random.default_rng(0).standard_normal((2, 4, length))
    logs[0] = np.sort(logs[0])
    logs[:, 1, : length // 3] = logs[:, 2, length // 2 :] = -np.inf
    logs[:, 3, length // 2 :] = np.inf
    expected = np.logaddexp.accumulate(logs, axis=-1)
    np.testing.assert_allclose(running_log_sum(logs), expected, rtol=1e-14, atol=1e-13)
    assert running_log_sum(logs[:0]).shape == (0, 4, length)


def test_first_ordinals_are_distinct_integers_with_geometric_laws():
    coins = lab.Problem(1.0, 0.5, 0.0, 0.2, 0.2)
    trials = draw_trials(coins, Family(Dyadic()), 6, 20_000, np.random.default_rng(0), head=1)
    first = np.exp2(trials.first[:, :7])
    np.testing.assert_allclose(first, np.rint(first))
    assert (np.diff(np.sort(np.rint(first)), axis=1) >= 1).all()
    np.testing.assert_allclose(first.mean(axis=0), 1 / stats.binom.pmf(range(7), 6, 0.5), rtol=0.03)


@pytest.mark.slow
@pytest.mark.parametrize("noise", ["half", "uniform", "beta:0.5,3", "fixed:0.7"])
@pytest.mark.parametrize("name", ["theorem-2a", "theorem-2b", "well-specified"])
def test_skipping_blocks_changes_no_pick(name, noise):
    rng, noise = np.random.default_rng(0), OncePerCount(parse_noise(noise))
    for prior, size in ("dyadic", None), ("power:1.3", None), ("uniform", 2**40):
        # One trial at a time, since a batch shortlists as many blocks as its neediest trial.
        for penalty in 0.0, 0.7, 1.0, 1.0, 3.0:
            trial = draw_trials(lab.problem(name), make_family(prior, size, None), 90, 1, rng)
            settings = Settings(noise, penalty)
            whole = trial.profile(np.arange(trial.first.shape[1])[None, :], trial.first)
            for rule in RULES:
                best, found = pick(rule, whole, settings)[0], picks_of(rule, trial, settings)
                assert (found.good[0], found.mistakes[0]) == (best == 0, whole.mistakes[0, best])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["talk", "tilted"])
def test_the_vote_does_not_depend_on_where_the_gaussian_starts(name):
    problem, rng, count = lab.problem(name), np.random.default_rng(0), 300
    settings = Settings(OncePerCount(parse_noise(problem.noise)))
    long = draw_trials(problem, Family(Rissanen()), 60, count, rng, head=4096)
    # The same samples with the usual head, so that the two votes differ by little else.
    after_head, later = long.after_head.copy(), long.head[:, HEAD:]
    np.minimum.at(
        after_head, (np.arange(count)[:, None], later), np.log2(np.arange(HEAD, 4096) + 1)
    )
    short = replace(long, head=long.head[:, :HEAD], after_head=after_head)
    votes = full_bayes(problem, short, settings, rng), full_bayes(problem, long, settings, rng, 128)
    for usual, finer in zip(*votes, strict=True):
        assert agree(0, 0, usual - finer)


@pytest.mark.parametrize("prior", [Dyadic(), Rissanen(), Power(1.5)])
@pytest.mark.parametrize("power", [0.5, 1, 2.6])
def test_tail_sums_match_direct_sums(prior, power):
    size, ordinals = 300_000, np.array([256, 510, 511, 70_000, 299_000])
    masses = np.exp2(-power * first_bits(prior, size))
    found = np.exp2(log2_tail(Family(prior, size), power, np.log2(ordinals)))
    np.testing.assert_allclose(found, [masses[n + 1 :].sum() for n in ordinals], rtol=0.01)


@pytest.mark.parametrize("prior", [Dyadic(), Rissanen(), Power(1.001)])
def test_infinite_tails_hold_all_the_remaining_mass(prior):
    tail = np.exp2(log2_tail(Family(prior), 1, np.log2([65_535])))[0]
    assert tail == pytest.approx(1 - np.exp2(-first_bits(prior, 65_536)).sum(), rel=1e-3)
    if prior == Rissanen():
        assert tail == pytest.approx(float(FORMULAS["rissanen_constant"]["mass_beyond"]), rel=1e-3)


def test_a_moved_good_classifier_trades_places_with_the_bad_ones():
    family, bits = Family(Rissanen(), log2_good_index=math.log2(3)), first_bits(Rissanen(), 5)
    assert family.good_bits == close_to(bits[2])
    np.testing.assert_allclose(family.bad_bits(np.log2([1, 2, 3, 4])), np.delete(bits, 2))


def test_the_good_index_is_drawn_from_the_prior():
    rng = np.random.default_rng(0)
    drawn = np.array([draw_dyadic_index(rng) for _ in range(20_000)])
    shares = [np.isclose(drawn, math.log2(n)).mean() for n in range(1, 8)]
    np.testing.assert_allclose(shares, np.exp2(-first_bits(Dyadic(), 7)), rtol=0.15)


def test_theory_curves_match_the_reference():
    for mu, plain, sharp in reference("g_curve"):
        assert (g(mu), g_sharp(mu)) == (close_to(plain), close_to(sharp)), mu
    for mu, penalty, value in reference("lambda_mdl_limit"):
        assert worst_error(mu, penalty) == close_to(value)
