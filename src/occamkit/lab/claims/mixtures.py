"""Example 1: what happens if the model may mix its classifiers (section 6.3.5).

A row has one of four patterns: only the first, second or third classifier is right, or all are. A
noise rate mixes a classifier with its opposite, so the model's convex hull has six corners.
"""

import math

import numpy as np
from scipy import optimize

from occamkit.lab.chart import Chart, Series
from occamkit.lab.evidence import Bench, Check, Claim, Evidence, mean_check
from occamkit.lab.study import Runs
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.theory import entropy
from occamkit.theory.bayes import posterior
from occamkit.theory.likelihood import label_probability
from occamkit.theory.noise import Beta
from occamkit.theory.rules import Profile, Settings

RIGHT = np.vstack([np.eye(3, dtype=bool), np.ones(3, bool)])
CHANCE = floats([1 / 6, 1 / 6, 1 / 6, 1 / 2])
CORNERS = floats(np.hstack([RIGHT, ~RIGHT]))
_HULL = "bayes over all mixtures"
_PLAIN = "bayes over the three"


def hull_truth(counts: Ints, steps: int, rng: np.random.Generator) -> Floats:
    """What Bayes over the hull gives the true label of each pattern, for each sample of counts.

    The prior on the corners' weights is uniform. A Gibbs sampler gives each row to a corner that is
    right on it, then draws the weights anew; the first half of its steps are dropped.
    """
    weights = np.ones((len(counts), 6))
    total = np.zeros((len(counts), 6))
    for step in range(steps):
        shares = CORNERS * weights[:, None, :]
        given = rng.multinomial(counts, shares / shares.sum(axis=2, keepdims=True)).sum(axis=1)
        weights = rng.standard_gamma(1 + given)
        if step >= steps // 2:
            total += 1 + given
    return floats(total / total.sum(axis=1, keepdims=True) @ CORNERS.T)


def plain_truth(counts: Ints) -> Floats:
    """The same for Bayes over the three classifiers, with a uniform prior on the noise rate."""
    rows = int(counts[0].sum())
    settings = Settings(Beta())
    mistakes = floats(counts @ ~RIGHT)
    weights = posterior(Profile(mistakes, np.zeros_like(mistakes), rows), settings)
    theta = settings.noise.posterior_mean(mistakes, rows)
    return floats((label_probability(RIGHT, theta[:, None]) * weights[:, None]).sum(axis=2))


def _measured(truth: Floats) -> dict[str, Floats]:
    return {
        "error": floats((1 - np.sign(truth - 0.5)) / 2 @ CHANCE),
        "log_loss": floats(-np.log2(truth) @ CHANCE),
    }


def convex_hull(bench: Bench) -> Evidence:
    rng = bench.rng()
    values = {}
    trials = bench.count(100, 400)
    steps = 400 if bench.quick else 2000
    for rows in 3, 10, 30, 100, 300, 1000:
        counts = rng.multinomial(rows, CHANCE, trials)
        values[rows] = {
            _HULL: _measured(hull_truth(counts, steps, rng)),
            _PLAIN: _measured(plain_truth(counts)),
        }
    runs = Runs(values)
    limits = {"error": (1 / 2, 1 / 3), "log_loss": (math.log2(3) / 2, entropy(1 / 3))}
    checks = []
    for measure, name in ("error", "True error"), ("log_loss", "Log loss in bits"):
        for rule, (predicted, rival) in (_HULL, limits[measure]), (_PLAIN, limits[measure][::-1]):
            what = f"{name} of {rule}, at {rows:,} rows"
            mean = runs.mean(rule, rows, measure)
            checks.append(mean_check(what, predicted, mean, tolerance=0.02, rival=rival))
    series = [*runs.series(), Series("each classifier", [3, rows], [1 / 3] * 2, style="theory")]
    title = "Over all mixtures, Bayes converges to a coin"
    return Evidence(checks, Chart(title, "Rows in the sample", "True error", series, log_x=True))


def example_1(bench: Bench) -> Evidence:
    def truth(parameters: Floats) -> Floats:
        weights = np.exp(parameters[:3])
        return floats(label_probability(RIGHT, parameters[3:]) @ weights / weights.sum())

    def loss(parameters: Floats) -> float:
        return float(-np.log2(truth(parameters)) @ CHANCE)

    bounds = [(-5, 5)] * 3 + [(1e-12, 1 - 1e-12)] * 3
    starts = bench.rng().uniform(0.05, 0.95, (8, 6))
    best = min((optimize.minimize(loss, x, bounds=bounds) for x in starts), key=lambda fit: fit.fun)
    single = optimize.minimize_scalar(
        lambda theta: float(-np.log2(label_probability(RIGHT[:, 0], theta)) @ CHANCE),
        bounds=(1e-6, 0.5),
    )
    alone = entropy(1 / 3)
    mixed = math.log2(3) / 2
    error = _measured(truth(best.x))["error"]
    return Evidence(
        [
            Check(
                "Log loss of the best single model", alone, single.fun, tolerance=1e-6, rival=mixed
            ),
            Check("Log loss of the best mixture", mixed, best.fun, tolerance=1e-6, rival=alone),
            Check("Error of the best mixture", 0.5, float(error), rival=1 / 3),
        ]
    )


CLAIMS = (
    Claim(
        "example-1",
        "Example 1",
        "The best mixture can be a worse classifier",
        "Three classifiers each err a third of the time. On half of the rows all are right, and on "
        "the others only one is. Search all their mixtures for the least log loss. The winner "
        "gives better probabilities than any one of them, but it follows the majority, and so "
        "classifies no better than a coin.",
        example_1,
    ),
    Claim(
        "convex-hull",
        "Section 6.3.5",
        "So allowing mixtures is no cure",
        "A model that holds all mixtures of its members is called convex, and there Bayes does "
        "converge. Put a uniform prior on all mixtures in Example 1. The posterior converges to "
        "the best mixture, which errs half of the time. Bayes over the three classifiers alone "
        "errs a third of the time.",
        convex_hull,
    ),
)
