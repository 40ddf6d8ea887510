"""The model behind the rules: Propositions 1 and 2, and Example 1, by computation."""

import math
from itertools import product

import numpy as np
from scipy import integrate, optimize

from occamkit.lab.evidence import Bench, Check, Claim, Evidence
from occamkit.lab.problems import Problem, problem
from occamkit.numerics.arrays import Bools, Floats, floats
from occamkit.theory import entropy
from occamkit.theory.likelihood import label_probability, log2_likelihood
from occamkit.theory.noise import Beta
from occamkit.theory.rules import Profile, Settings, mdl_score


def _patterns(chosen: Problem, size: int) -> tuple[Bools, Floats]:
    """Every pattern of mistakes of the first classifiers on one row, with its probability."""
    wrong = np.array(list(product([False, True], repeat=size)))
    good, bad = wrong[:, 0], wrong[:, 1:]
    hard = np.where(good, chosen.a_hard, 1 - chosen.a_hard)
    hard = hard * np.where(bad, chosen.q, 1 - chosen.q).prod(axis=1)
    easy = np.where(good, chosen.a_easy, 1 - chosen.a_easy)
    easy = easy * (bad.all(axis=1) * chosen.eta + ~bad.any(axis=1) * (1 - chosen.eta))
    return wrong, chosen.p_hard * hard + (1 - chosen.p_hard) * easy


def _closest_model(chosen: Problem) -> tuple[float, int, float]:
    """The least KL divergence from the truth, with the classifier and noise rate that reach it."""
    wrong, chance = _patterns(chosen, 6)
    # The same features with the other label give the opposite pattern, which is listed in reverse.
    truth = chance / (chance + chance[::-1])

    def divergence(theta: float, classifier: int) -> float:
        return float(chance @ np.log2(truth / label_probability(~wrong[:, classifier], theta)))

    fits = [
        optimize.minimize_scalar(
            divergence, args=(j,), bounds=(1e-6, 1 - 1e-6), options={"xatol": 1e-9}
        )
        for j in range(wrong.shape[1])
    ]
    return min((float(fit.fun), j, float(fit.x)) for j, fit in enumerate(fits))


def proposition_1(bench: Bench) -> Evidence:
    gap, classifier, theta = _closest_model(problem("theorem-2a"))
    true_gap = _closest_model(problem("well-specified"))[0]
    return Evidence(
        [
            Check(
                "Number of the closest of six classifiers in theorem-2a (0 is good)", 0, classifier
            ),
            Check("Its closest noise rate", 0.2, theta, tolerance=1e-6),
            Check("Its KL divergence in bits, where the model is wrong", 0.01, gap, 0, "at least"),
            Check("The least KL divergence in well-specified", 0, true_gap, tolerance=1e-9),
        ]
    )


def proposition_2(bench: Bench) -> Evidence:
    rows = 200
    mistakes = floats(np.arange(rows + 1))
    fitted = -log2_likelihood(mistakes, rows, mistakes / rows)

    def relative(theta: float) -> Floats:
        return floats(np.exp2(log2_likelihood(mistakes, rows, theta) + fitted))

    regret = -np.log2(integrate.quad_vec(relative, 0, 1, epsabs=1e-12, epsrel=1e-12)[0])
    code = mdl_score(Profile(mistakes, np.zeros(rows + 1), rows), Settings(Beta()))
    gap = float(np.abs(fitted + regret - code - math.log2(rows + 1)).max())
    over = f"over every count of mistakes on {rows} rows"
    most = math.log2(rows + 1)
    return Evidence(
        [
            Check(f"Largest gap in (53), by numerical integration, {over}", 0, gap, tolerance=1e-8),
            Check(
                "Least cost of integrating over θ instead of fitting it",
                0,
                regret.min(),
                0,
                "at least",
            ),
            Check("Greatest such cost, against log2(m+1)", most, regret.max(), 0, "at most", 1e-8),
        ]
    )


def example_1(bench: Bench) -> Evidence:
    # Six equally likely cases: one classifier is sure to be right, and the others share a coin.
    right = np.vstack([np.eye(3, dtype=bool), np.ones((3, 3), bool)])

    def truth(parameters: Floats) -> Floats:
        weights = np.exp(parameters[:3])
        return floats(label_probability(right, parameters[3:]) @ weights / weights.sum())

    def loss(parameters: Floats) -> float:
        return float(-np.log2(truth(parameters)).mean())

    bounds = [(-5, 5)] * 3 + [(1e-12, 1 - 1e-12)] * 3
    starts = bench.rng().uniform(0.05, 0.95, (8, 6))
    best = min((optimize.minimize(loss, x, bounds=bounds) for x in starts), key=lambda fit: fit.fun)
    error = float((~right[:, 0]).mean())
    single = optimize.minimize_scalar(
        lambda theta: -np.log2(label_probability(right[:, 0], theta)).mean(), bounds=(1e-6, 0.5)
    )
    return Evidence(
        [
            Check("Log loss of the best single model", entropy(1 / 3), single.fun, tolerance=1e-6),
            Check("Log loss of the best mixture", math.log2(3) / 2, best.fun, tolerance=1e-6),
            Check("Error of a single classifier", 1 / 3, error),
            Check("Error of the best mixture", 0.5, (truth(best.x) < 0.5).mean()),
        ]
    )


CLAIMS = (
    Claim(
        "proposition-1",
        "Proposition 1",
        "The model is a reasonable one",
        "Of all pairs of a classifier and a noise rate, the one closest to the truth is the good "
        "classifier with its own error rate. Its distance is zero only when the model is right.",
        proposition_1,
    ),
    Claim(
        "proposition-2",
        "Proposition 2",
        "MDL is Bayes in disguise",
        "With a uniform prior on the noise rate, the scores of mdl and smp differ by the constant "
        "log2(m+1), so they pick alike. The score of map is within that much of smp.",
        proposition_2,
    ),
    Claim(
        "example-1",
        "Example 1",
        "Allowing mixtures is no cure",
        "Three classifiers each err a third of the time. Search all their mixtures for the least "
        "log loss: the winner predicts better than any one of them, and classifies no better than "
        "a coin.",
        example_1,
    ),
)
