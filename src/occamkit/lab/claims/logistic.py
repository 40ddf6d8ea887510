"""The noise model is logistic regression (section 5.2, equations 44 to 46)."""

import math

import numpy as np
from scipy import optimize

from occamkit.lab.evidence import Bench, Check, Claim, Evidence
from occamkit.lab.problems import problem
from occamkit.lab.simulator.samples import draw_sample
from occamkit.numerics.arrays import Floats, floats
from occamkit.theory import entropy
from occamkit.theory.likelihood import beta_of_theta, label_probability, logistic_probability
from occamkit.theory.logistic import evidence
from occamkit.theory.noise import Half

_ROWS = 200
_CLASSIFIERS = 8
_THETAS = floats(np.arange(1, 100) / 100)[:, None]


def equation_45(label: Floats, answer: Floats, beta: Floats) -> Floats:
    """``p(y|x)`` for a label of 0 or 1."""
    return floats(np.exp(-beta * np.abs(label - answer)) / (1 + np.exp(-beta)))


def _gap(what: str, found: Floats, expected: Floats) -> Check:
    gap = float(np.abs(found - expected).max())
    return Check(f"Largest gap between {what}", 0, gap, tolerance=1e-6, rival=0.1)


def logistic(bench: Bench) -> Evidence:
    sample = draw_sample(problem("talk"), _ROWS, _CLASSIFIERS, bench.rng())
    labels = floats(sample.labels)
    signs = 2 * labels - 1
    answers = floats(sample.predictions)
    good = answers[:, 0]
    flipped = label_probability(good == labels, _THETAS)
    betas = beta_of_theta(_THETAS)

    def bits_per_row(beta: float) -> float:
        return float(-np.log2(logistic_probability(signs, 2 * good - 1, beta)).mean())

    fit = optimize.minimize_scalar(bits_per_row, bounds=(-5, 5), options={"xatol": 1e-9})
    error = float(sample.wrong[:, 0].mean())
    log_odds = math.log((1 - error) / error)
    checks = [
        _gap(
            "(3) and (45), over rows and noise rates", equation_45(labels, good, 2 * betas), flipped
        ),
        _gap("(3) and (46) with c′", logistic_probability(signs, 2 * good - 1, betas), flipped),
        _gap(
            "the bits that smp and Bayesian logistic regression give a classifier",
            evidence(signs[:, None] * (2 * answers - 1), Half()).log2_marginal,
            Half().log2_marginal(sample.wrong.sum(axis=0), _ROWS),
        ),
        Check(
            "Slope of a fitted logistic regression, against ½ ln((1−e)/e)",
            log_odds / 2,
            float(fit.x),
            tolerance=1e-6,
            rival=-log_odds,
        ),
        Check("Its bits per row, against H(e)", entropy(error), fit.fun, tolerance=1e-6, rival=1),
    ]
    total = equation_45(floats([0, 1]), floats(0.5), 2 * beta_of_theta(0.2)).sum()
    as_printed = [
        _gap("(3) and (46) with c", logistic_probability(signs, good, betas), flipped),
        Check("Sum of (45) over both labels, for c(x) = ½ and θ = 0.2", 1, float(total), rival=0),
    ]
    return Evidence(checks, as_printed=as_printed)


CLAIMS = (
    Claim(
        "logistic",
        "Section 5.2",
        "The model is logistic regression",
        "Flipping labels at one rate θ is no odd choice. Write a classifier's answer as ±1, and "
        "make it the only input of a logistic regression with the slope β = ½ ln((1−θ)/θ). Every "
        "label then gets the same probability under both. So the fits agree, the posteriors agree, "
        "and the failure is one of a standard Bayesian tool.",
        logistic,
    ),
)
