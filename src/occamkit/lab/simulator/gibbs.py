"""The majority vote under the posterior that minimises the PAC-Bayes-kl bound.

That posterior is the prior times ``exp(-rate * mistakes)``. It treats classifiers with equal
mistakes alike, so pooling them changes neither its error nor its divergence from the prior.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import rel_entr

from occamkit.lab.problems import Problem
from occamkit.lab.simulator.bayes import full_bayes
from occamkit.lab.simulator.masses import head_bits, head_mistakes, log2_pooled
from occamkit.lab.simulator.trials import Trials
from occamkit.numerics.arrays import Floats, floats
from occamkit.numerics.special import LN2
from occamkit.theory.pac_bayes import best_gibbs_rate, gibbs_bound
from occamkit.theory.rules import Settings

_NEGLIGIBLE_NATS = 40.0


@dataclass(frozen=True)
class _Exponential:
    """Stands in for a noise prior, with a rate for each trial, so that equation 6 is this vote."""

    rates: Floats
    ceiling = 1.0

    def log2_marginal(self, mistakes: ArrayLike, rows: int) -> Floats:
        return -self.rates[:, None] * floats(mistakes) / LN2

    def log2_peak(self, mistakes: ArrayLike, rows: int) -> Floats:
        return self.log2_marginal(mistakes, rows)

    def log2_stated(self, mistakes: ArrayLike, rows: int) -> Floats:
        return self.log2_marginal(mistakes, rows)

    def posterior_mean(self, mistakes: ArrayLike, rows: int) -> Floats:
        return np.zeros(np.shape(mistakes))  # Every voter is taken at its word.


def gibbs_vote(
    problem: Problem, trials: Trials, delta: float, rng: np.random.Generator
) -> dict[str, Floats]:
    """There is no log loss, because this posterior has no model of the noise."""
    rates = gibbs_rates(trials, delta)
    vote = full_bayes(problem, trials, Settings(_Exponential(rates)), rng)
    return {"error": vote.error, "good_posterior": vote.good_posterior}


def gibbs_rates(trials: Trials, delta: float) -> Floats:
    """For each trial, the nats per mistake at which the bound is least."""
    rows = trials.rows
    pooled = log2_pooled(trials, 1.0)
    mistakes = np.hstack([head_mistakes(trials), trials.mistakes(np.arange(pooled.shape[1]))])
    bits = np.hstack([np.tile(head_bits(trials), (len(pooled), 1)), -pooled])
    # The good classifier alone attains this bound. A pool that misses it by many nats, even with
    # the bound's constant left out, has no weight at the best rate, and would only cost memory.
    reached = gibbs_bound(mistakes[:, :1] / rows, rows, bits[:, :1] * LN2, delta)
    error = np.minimum(mistakes / rows, reached)
    allowed = rows * (rel_entr(error, reached) + rel_entr(1 - error, 1 - reached))
    kept = np.isfinite(bits) & (bits * LN2 <= allowed + _NEGLIGIBLE_NATS)
    kept[:, 0] = True
    return floats(
        [
            best_gibbs_rate(*_merged(k[keep], b[keep]), rows, delta)
            for k, b, keep in zip(mistakes, bits, kept, strict=True)
        ]
    )


def _merged(mistakes: Floats, bits: Floats) -> tuple[Floats, Floats]:
    """Each distinct number of mistakes, and the bits of all the mass that has it."""
    distinct, which = np.unique(mistakes, return_inverse=True)
    mass = np.full(len(distinct), -np.inf)
    np.logaddexp2.at(mass, which, -bits)
    return distinct, -mass
