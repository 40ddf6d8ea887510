"""Real-valued classifiers through the logistic transformation (equation 46), beta integrated out.

With ``z = 2 beta``, a row whose label times score is ``u`` has the probability ``sigmoid(z u)``.
The prior on ``z`` is the noise prior carried over by ``theta = sigmoid(-z)``, so scores of +1 and
-1 give just what the theta form gives.

Probabilities are first turned into log odds. A table that mixes them with other scores is refused.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from occamkit.errors import OccamError
from occamkit.numerics.arrays import Bools, Floats, floats
from occamkit.numerics.special import LN2, log_beta, log_sum_exp
from occamkit.theory.likelihood import beta_of_theta, logistic_probability
from occamkit.theory.noise import Beta, Fixed, Half, Noise

_NODES = 48
_NEGLIGIBLE_NATS = 40.0


class LogisticPosterior(NamedTuple):
    """The logistic noise model, fitted to real-valued scores.

    For each classifier: as in ``Noise``, and its posterior over beta as weighted nodes.
    """

    log2_marginal: Floats
    log2_peak: Floats
    betas: Floats
    weights: Floats

    def positive(self, scores: Floats) -> Floats:
        """Each classifier's probability of the positive class on new rows."""
        nodes = zip(self.betas.T, self.weights.T, strict=True)
        return floats(sum(weight * logistic_probability(1, scores, beta) for beta, weight in nodes))

    def of(self, kept: Bools) -> "LogisticPosterior":
        return LogisticPosterior(*(part[kept] for part in self))


def evidence(margins: Floats, noise: Noise, eta: float = 1.0) -> LogisticPosterior:
    """Fit the logistic noise model to each classifier's margins.

    ``margins`` has a column per classifier. ``eta`` tempers the likelihood.
    """
    count = margins.shape[1]

    def log_weight(z: Floats, a: float, b: float) -> Floats:
        likelihood = -eta * np.logaddexp(0, -z * margins).sum(axis=0)
        return floats(likelihood - a * np.logaddexp(0, z) - b * np.logaddexp(0, -z))

    def rises(z: Floats, a: float, b: float) -> Bools:
        slope = eta * (margins * (1 - np.tanh(z * margins / 2))).sum(axis=0)
        return np.asarray(slope - a * (1 + np.tanh(z / 2)) + b * (1 - np.tanh(z / 2)) > 0)

    if isinstance(noise, Fixed):
        betas = np.full((count, 1), beta_of_theta(noise.theta))
        only = log_weight(2 * betas[:, 0], 0, 0) / LN2
        return LogisticPosterior(only, only, betas, np.ones_like(betas))
    if isinstance(noise, Half):
        a, b, constant = 1.0, 1.0, LN2
    elif isinstance(noise, Beta) and min(noise.a, noise.b) >= 1:
        a = noise.a
        b = noise.b
        constant = -float(log_beta(noise.a, noise.b))
    else:
        raise OccamError(
            "Scores need the noise prior half, uniform, fixed, or beta with A, B >= 1."
        )

    # The integrand is log-concave in z, but may have two scales. Work in v, with z = sinh(v)/size.
    size = np.maximum(np.abs(margins).max(axis=0), 1)
    top = np.arcsinh(size * (len(margins) + 100))
    bottom = np.zeros(count) if isinstance(noise, Half) else -top
    mode = _bisect(lambda v: rises(np.sinh(v) / size, a, b), bottom, top, 24)
    floor = log_weight(np.sinh(mode) / size, a, b) - _NEGLIGIBLE_NATS

    def matters(v: Floats) -> Bools:
        return np.asarray(log_weight(np.sinh(v) / size, a, b) > floor)

    unit, weight = np.polynomial.legendre.leggauss(_NODES)
    halves = [(_bisect(matters, mode, end, 14) - mode)[:, None] / 2 for end in (bottom, top)]
    v = np.hstack([mode[:, None] + half * (unit + 1) for half in halves])
    step = np.hstack([np.abs(half) * weight for half in halves]) * np.cosh(v) / size[:, None]
    z = np.sinh(v) / size[:, None]
    logs = np.column_stack([log_weight(column, a, b) for column in z.T]) + np.log(step + 1e-300)
    total = log_sum_exp(logs)

    # The peak is of the density in theta, which lacks the change of variable's theta (1 - theta).
    peak = _bisect(
        lambda v: rises(np.sinh(v) / size, a - 1, b - 1), bottom, top + math.log(1e6), 32
    )
    log_peak = log_weight(np.sinh(peak) / size, a - 1, b - 1)
    return LogisticPosterior(
        (total + constant) / LN2, (log_peak + constant) / LN2, z / 2, np.exp(logs - total[:, None])
    )


def _bisect(inside: Callable[[Floats], Bools], near: Floats, far: Floats, steps: int) -> Floats:
    """The first point from ``near`` to ``far`` that is not inside."""
    for _ in range(steps):
        middle = (near + far) / 2
        going = inside(middle)
        near, far = np.where(going, middle, near), np.where(going, far, middle)
    return far
