"""The model behind the rules: Propositions 1 and 2, by computation."""

import math

import numpy as np
from scipy import integrate

from occamkit.lab.evidence import Bench, Check, Claim, Evidence
from occamkit.lab.problems import Problem, problem
from occamkit.lab.simulator.patterns import closest_model
from occamkit.numerics.arrays import Floats, floats
from occamkit.theory.likelihood import log2_likelihood
from occamkit.theory.noise import Beta
from occamkit.theory.rules import Profile, Settings, mdl_score


def proposition_1(bench: Bench) -> Evidence:
    wrong = closest_model(problem("theorem-2a"), 6)
    right = closest_model(problem("well-specified"), 6)
    contrary = Problem(p_hard=1.0, q=0.9, eta=0.0, a_hard=0.2, a_easy=0.2)
    below_half, any_rate = (closest_model(contrary, 6, ceiling).error for ceiling in (0.5, 1.0))
    closest = "Error of the closest of six classifiers"
    return Evidence(
        [
            Check(f"{closest}, in theorem-2a", 0.2, wrong.error, rival=0.35),
            Check("Its closest noise rate", 0.2, wrong.theta, tolerance=1e-6, rival=0.35),
            Check("Its KL divergence in bits", 0.01, wrong.divergence, 0, "at least", rival=0),
            Check("The same in well-specified", 0, right.divergence, tolerance=1e-9, rival=0.01),
            Check(f"{closest}, if the bad ones err 0.9 and θ ≤ ½", 0.2, below_half, rival=0.9),
        ],
        as_printed=[
            Check(f"{closest}, if the bad ones err 0.9, with any θ", 0.2, any_rate, rival=0.9)
        ],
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
            Check(
                f"Largest gap in (53), by numerical integration, {over}",
                0,
                gap,
                tolerance=1e-8,
                rival=1,
            ),
            Check(
                "Least cost of integrating over θ instead of fitting it",
                0,
                regret.min(),
                0,
                "at least",
                rival=-1,
            ),
            Check(
                "Greatest such cost, against log2(m+1)",
                most,
                regret.max(),
                0,
                "at most",
                1e-8,
                rival=most + 1,
            ),
        ]
    )


CLAIMS = (
    Claim(
        "proposition-1",
        "Proposition 1",
        "The model is a reasonable one",
        "Of all pairs of a classifier and a noise rate θ ≤ ½, the one closest to the truth is the "
        "good classifier with its own error rate. Its distance is zero only when the model is "
        "right.",
        proposition_1,
        revision=3,
    ),
    Claim(
        "proposition-2",
        "Proposition 2",
        "MDL is Bayes in disguise",
        "With a uniform prior on the noise rate, the scores of mdl and smp differ by the constant "
        "log2(m+1), so they pick alike. The score of map is within that much of smp.",
        proposition_2,
    ),
)
