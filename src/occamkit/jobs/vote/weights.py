"""How each rule weighs the voters: on all rows, and on the rows before each checkpoint."""

import math
from typing import NamedTuple

import numpy as np

from occamkit.evidence.budget import Budget
from occamkit.numerics.arrays import Bools, Floats, Ints, floats
from occamkit.numerics.special import LN2
from occamkit.theory.likelihood import chance_error, wrong_class_bits
from occamkit.theory.noise import Half, Noise
from occamkit.theory.pac_bayes import best_gibbs_rate, gibbs_weights
from occamkit.theory.rational import Rational
from occamkit.theory.rules import Settings
from occamkit.theory.safe import checkpoints, expected_losses, learning_rates

PAC_BAYES_BOUNDS = 3
_NEGLIGIBLE = 1e-13


class History(NamedTuple):
    """Each voter's mistakes on the first ``rows`` rows, at every checkpoint from none to all."""

    rows: Ints
    mistakes: Floats

    @classmethod
    def of(cls, wrong: Bools) -> "History":
        rows = checkpoints(len(wrong))
        steps = np.add.reduceat(wrong, rows[:-1], axis=0, dtype=np.int64)
        return cls(rows, floats(np.pad(steps.cumsum(axis=0), ((1, 0), (0, 0)))))


class Weights(NamedTuple):
    """The posterior and each voter's noise rate, with a row per checkpoint."""

    posterior: Floats
    theta: Floats
    eta: float | None


def weigh(rule: str, history: History, bits: Floats, classes: int, settings: Settings) -> Weights:
    if rule == "gibbs":
        share = Budget(settings.delta).shared(PAC_BAYES_BOUNDS)  # As it will be certified.
        return _gibbs(history, bits, classes, share.delta)
    # Voters with equally many mistakes at a checkpoint share all the costly work.
    states, place = np.unique(history.rows[:, None] + 1j * history.mistakes, return_inverse=True)
    place = place.reshape(history.mistakes.shape)
    noise = settings.noise
    seen, wrong = states.real, states.imag

    def posterior(eta: float) -> Floats:
        marginal = _by_state(noise, "log2_marginal", eta * wrong, eta * seen)
        logs = (marginal - eta * wrong_class_bits(wrong, classes))[place] - settings.penalty * bits
        weights = np.exp2(logs - logs.max(axis=1, keepdims=True))
        return floats(weights / weights.sum(axis=1, keepdims=True))

    def cumulative_loss(eta: float) -> float:
        weights = posterior(eta)[:-1]
        needed = np.unique(place[:-1][weights > _NEGLIGIBLE])
        on_wrong, on_right = np.zeros((2, len(states)))
        on_wrong[needed], on_right[needed] = expected_losses(
            noise, eta * wrong[needed], eta * (seen - wrong)[needed]
        )
        errs = np.diff(history.mistakes, axis=0)
        steps = np.diff(history.rows)[:, None]
        on_wrong += math.log2(classes - 1) * LN2
        losses = errs * on_wrong[place[:-1]] + (steps - errs) * on_right[place[:-1]]
        return float((weights * losses).sum())

    eta = 1.0
    if rule == "safe":  # A tie goes to the larger rate.
        expected_losses(noise, [0.0], [0.0])  # Refuses a noise prior before any long work.
        eta = float(min(learning_rates(int(history.rows[-1])), key=cumulative_loss))
    theta = _by_state(noise, "posterior_mean", eta * wrong, eta * seen)[place]
    return Weights(posterior(eta), theta, eta)


def _by_state(noise: Noise, what: str, wrong: Floats, seen: Floats) -> Floats:
    """The closed forms take all states at once; the sums over fractions, one number of rows."""
    function = getattr(noise, what)
    if not isinstance(noise, Rational):
        return floats(function(wrong, seen))
    parts = np.split(np.arange(len(seen)), np.flatnonzero(np.diff(seen)) + 1)
    start = getattr(Half(noise.ceiling), what)  # Before any row, all voters are alike.
    return np.concatenate(
        [(function if seen[part[0]] else start)(wrong[part], int(seen[part[0]])) for part in parts]
    )


def _gibbs(history: History, bits: Floats, classes: int, delta: float) -> Weights:
    """One noise rate for all voters turns shares of the vote into probabilities, in order."""
    rows = history.rows
    rate = best_gibbs_rate(history.mistakes[-1], bits, int(rows[-1]), delta)
    posterior = np.array([gibbs_weights(mistakes, bits, rate) for mistakes in history.mistakes])
    error = ((posterior * history.mistakes).sum(axis=1) + 1) / (rows + 2)
    theta = np.minimum(error, 0.98 * chance_error(classes))[:, None]
    return Weights(posterior, np.broadcast_to(theta, posterior.shape), None)
