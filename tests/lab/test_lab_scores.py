import math
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest
from joblib import parallel_config
from scipy import optimize, special, stats

from occamkit import lab
from occamkit.lab.simulator.family import Family
from occamkit.lab.simulator.samples import draw_sample
from occamkit.lab.studies import scores
from occamkit.lab.studies.score_problem import score_problem
from occamkit.lab.studies.score_rivals import fits_of, is_beaten
from occamkit.lab.studies.score_trials import trial
from occamkit.lab.study import repeat
from occamkit.theory.logistic import evidence
from occamkit.theory.noise import Half
from occamkit.theory.priors import Rissanen, Uniform

UNIVERSAL = Family(Rissanen())


def label_bits(margins):
    """By the logistic fit that ``vote`` uses on real tables."""
    fit = evidence(margins, Half())
    return {"map": -fit.log2_peak, "smp": -fit.log2_marginal}


def assert_chance(happened, chance):
    assert 0.1 < chance < 0.9  # Otherwise the comparison would say little.
    assert stats.binomtest(int(np.sum(happened)), len(happened), chance).pvalue > 1e-3


@pytest.mark.parametrize(("spread", "contrast", "hard"), [(0, 1, 1), (0.5, 10, 30), (2, 100, 600)])
def test_the_grid_agrees_with_the_logistic_fit(spread, contrast, hard):
    on_hard, on_easy = score_problem(spread, contrast).sizes(
        hard, hard // 2, np.random.default_rng(0)
    )
    wrong = np.arange(hard)[:, None] < [0, 1, hard // 3, hard]
    margins = np.vstack([on_hard[:, None] * (1 - 2 * wrong), np.tile(on_easy[:, None], 4)])
    for rule, bits in label_bits(margins).items():
        assert fits_of(on_hard, on_easy).bits(rule, on_hard @ wrong) == pytest.approx(
            bits, abs=0.01
        )


@pytest.mark.parametrize(("rule", "to_beat"), [("map", 11.5), ("smp", 14)])
def test_thinning_agrees_with_every_pattern_of_mistakes(rule, to_beat):
    rng = np.random.default_rng(1)
    on_hard, on_easy = score_problem(1, 2).sizes(9, 4, rng)
    wrong = (np.arange(2**9) >> np.arange(9)[:, None]) & 1
    margins = np.vstack([on_hard[:, None] * (1 - 2 * wrong), np.tile(on_easy[:, None], 2**9)])
    spare = to_beat - Rissanen().bits(np.log2(np.arange(2, 2**15)))
    wins = np.searchsorted(np.sort(label_bits(margins)[rule]), spare) / 2**9
    fits = fits_of(on_hard, on_easy)
    beaten = [is_beaten(rule, to_beat, fits, UNIVERSAL, rng) for _ in range(500)]
    assert_chance(beaten, 1 - np.prod(1 - wins))


def test_thinning_agrees_with_the_binomial_among_astronomically_many():
    """Two sizes. The winners have dozens of mistakes, and the family has 2^150 classifiers."""
    rng, sizes, to_beat = np.random.default_rng(2), np.repeat([1.0, 2.5], 150), 335
    fits, count = fits_of(sizes, np.ones(100)), np.arange(151)
    heaviest = optimize.brentq(lambda weight: 150 + fits.bits("map", weight) - to_beat, 0, 200)
    light = np.add.outer(count, 2.5 * count) < heaviest
    each = stats.binom.pmf(count, 150, 0.5)
    family = Family(Uniform(2**150), 2**150)
    beaten = [is_beaten("map", to_beat, fits, family, rng) for _ in range(200)]
    assert_chance(beaten, -math.expm1(-(2.0**150) * (each @ light @ each)))


def test_very_unequal_sizes_waste_few_marks():
    """A loose bound would draw marks without end, and this stream runs dry."""
    rng = Mock(wraps=np.random.default_rng(0))
    fits = fits_of(*score_problem(2).sizes(600, 400, rng))
    rng.random.side_effect = list(rng.random((300, 600)))
    assert is_beaten("map", 950, fits, UNIVERSAL, rng)
    assert is_beaten("smp", 950, fits, UNIVERSAL, rng)


def brute_force(problem, rows, size, trials, own_sizes, rng):
    """Whether each rule picks the good classifier, from a family written out score by score."""
    margins = []
    for _ in range(trials):
        sample = draw_sample(problem.signs, rows, size, rng)
        noise = rng.lognormal(0, problem.spread, (rows, size))
        if not own_sizes:
            noise[:, 1:] = noise[:, [1]]
        contrast = np.where(sample.hard, 1, problem.contrast)[:, None]
        margins.append(np.where(sample.wrong, -1, 1) * noise * contrast)
    return {
        rule: bits.reshape(trials, size).round(6).argmin(axis=1) == 0
        for rule, bits in label_bits(np.hstack(margins)).items()
    }


def test_the_simulator_agrees_with_brute_force():
    problem, rows, size, rng = score_problem(1, 3), 12, 8, np.random.default_rng(3)
    family = Family(Uniform(size), size)
    runs = repeat(partial(trial, problem, family), rows, 80, most_rows=rows, seed=0, jobs=1)
    for rule, good in brute_force(problem, rows, size, 300, False, rng).items():
        mean = runs.mean(f"{rule}-informed", rows, "p_good")
        assert abs(mean.value - good.mean()) < 3 * math.hypot(mean.se, stats.sem(good))
    own = brute_force(problem, rows, size, 150, True, rng)
    assert 0 < runs.mean("map-informed", rows, "fooled_at_least").value < 1 - own["map"].mean()
    assert 1 > runs.mean("smp-informed", rows, "fooled_at_most").value > 1 - own["smp"].mean()


def test_without_noise_it_is_the_talks_problem():
    runs = scores.run(100, 60, spread=0, contrast=1, jobs=1).runs
    talk = lab.run("talk", 100, 4000, rules=["map", "smp", "orb"], noise="half", jobs=1)
    for rule in runs.rules:
        mean, expected = runs.mean(rule, 100, "p_good"), talk.at(rule[:3], 100)
        assert abs(mean.value - expected.p_good) < 3 * math.hypot(mean.se, expected.p_good_se)


def test_the_limiting_loss():
    calibrated = 0.6 * stats.entropy([1, 2], base=2)
    assert score_problem(0, 100).good_loss_bits() == pytest.approx(calibrated)
    saving = score_problem(0.5).saving_contrast()
    # At that contrast, a direct fit to evenly spaced quantiles of the noise loses p_hard.
    noise = np.exp(0.5 * special.ndtri((np.arange(2000) + 0.5) / 2000))
    margins = np.outer([-1, 1, 1, saving, saving], noise)
    fit = optimize.minimize_scalar(lambda z: np.logaddexp(0, -z * margins).mean(), (0, 1))
    assert fit.fun / math.log(2) == pytest.approx(0.6, abs=1e-4)
    assert (
        score_problem(0, bad_error=0.4).saving_contrast(),
        score_problem(2).saving_contrast(),
    ) == (
        1,
        math.inf,
    )


def test_the_command_is_the_same_for_any_jobs(cli):
    flags = "lab", "scores", "--rows", 1000, "--trials", 11, "--json"
    with parallel_config("threading"):
        printed, again = (cli(*flags, "--jobs", jobs).json for jobs in (1, 2))
    assert printed == again
    assert (printed["study"], printed["options"]["contrast"]) == ("scores", 10)
    errors = {each["rule"]: each["error"] for each in printed["results"]}
    fooled = {rule for rule, error in errors.items() if error > 0.25}
    assert (len(errors), fooled) == (6, {"map-blind", "smp-blind", "map-signs"})


@pytest.mark.parametrize(
    ("flags", "opening", "informed", "prediction"),
    [
        ("--contrast 2", "The failure extends", "do not save it", "below 4.74"),
        ("--bad-error 0.5", "The failure is not", "keep it safe", "at no contrast"),
        ("--trials 1 --spread 2", "These trials give no", "is unclear", "every contrast"),
    ],
)
def test_the_verdict_comes_first_and_follows_the_trials(cli, flags, opening, informed, prediction):
    text = cli("lab", "scores", "--rows", 500, "--trials", 6, *flags.split()).text
    assert text.startswith(opening)
    assert informed in text
    assert prediction in text


@pytest.mark.parametrize(
    "flags",
    [
        "spread -1",
        "spread nan",
        "contrast 0.5",
        "contrast inf",
        "good-error 0",
        "bad-error 0.2",
        "bad-error 0.6",
        "rows 1e9",
        "trials 0",
    ],
)
def test_bad_input_is_refused(cli, flags):
    name, value = flags.split()
    assert cli("lab", "scores", f"--{name}", value).refused(name, "must")
