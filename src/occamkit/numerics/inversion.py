"""The largest error rate that a count of mistakes leaves plausible.

Both inversions solve ``f(t) = -nats`` in ``t = -ln(1-p)``, where ``f`` is concave and decreasing.
Each of Newton's steps then lands above the root: stopping early errs on the safe side.

SciPy 1.17's ``betainccinv`` will not do: far in the tail it is silently too low, and a bound that
is too low is a false certificate.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from occamkit.numerics.arrays import Floats, flat_floats, floats
from occamkit.numerics.special import deviance
from occamkit.numerics.tails import beta_tail

# Rounding moves a root by about 1e-15 of itself. Every result is raised by a thousand times that.
SAFETY = 1 + 1e-12
_T_OF_ONE = 40.0  # From here on, 1 - exp(-t) rounds to 1.
_MOST_STEPS = 100

_Guess: TypeAlias = Callable[[Floats, Floats, Floats], Floats]
_Curve: TypeAlias = Callable[[Floats, Floats, Floats], tuple[Floats, Floats]]


def invert_binomial(k: ArrayLike, m: ArrayLike, nats: ArrayLike) -> Floats:
    """The largest ``p`` with ``Pr[Bin(m,p) <= k] >= exp(-nats)``, rounded upward."""
    return _descend(_binomial_curve, k, m, nats, _binomial_guess)


def invert_kl(k: ArrayLike, m: ArrayLike, nats: ArrayLike) -> Floats:
    """The largest ``p`` with ``m kl(k/m, p) <= nats``, rounded upward. ``k`` may be fractional."""
    # Raising either argument only loosens the bound, and keeps it clear of rounding trouble.
    k = np.where(np.equal(k, 0), 0.0, np.maximum(floats(k), 1e-100))
    return _descend(_kl_curve, k, m, np.maximum(floats(nats), 1e-6))


def _binomial_curve(k: Floats, m: Floats, t: Floats) -> tuple[Floats, Floats]:
    p = -np.expm1(-t)
    tail = beta_tail(m - k, k + 1, np.exp(-t), p)
    return tail.log_mass, -tail.slope / p


def _binomial_guess(k: Floats, m: Floats, nats: Floats) -> Floats:
    """The Wilson-Hilferty approximation to the quantile of an F ratio, as Paulson gave it."""
    root = np.sqrt(2 * np.clip(nats, 1, 50))
    z = root - (2.30753 + 0.27061 * root) / (1 + root * (0.99229 + 0.04481 * root))
    u, v = 1 / (9 * (k + 1)), 1 / (9 * np.maximum(m - k, 1))
    room = np.maximum((1 - v) ** 2 - z * z * v, 1e-3)
    ratio = (((1 - u) * (1 - v) + z * np.sqrt(u * room + v * (1 - u) ** 2)) / room) ** 3
    return np.where((nats > 1) & (nats < 50), ratio * v / (u + ratio * v), 1.0)


def _kl_curve(k: Floats, m: Floats, t: Floats) -> tuple[Floats, Floats]:
    p = -np.expm1(-t)
    return -deviance(k, m * p) - deviance(m - k, m * np.exp(-t)), k / p - m


def _descend(
    curve: _Curve, k: ArrayLike, m: ArrayLike, nats: ArrayLike, guess: _Guess | None = None
) -> Floats:
    shape, (k, m, nats) = flat_floats(k, m, nats)
    nats = np.minimum(nats, 1e100)  # Infinite bits certify nothing; so do these.
    rate, room = k / m, nats / m
    # Above both roots: the tail is at most exp(-m kl), and kl(q,p) >= (p-q)^2 / 2p and 2 (p-q)^2.
    start = rate + np.minimum(room + np.sqrt(room * (room + 2 * rate)), np.sqrt(room / 2))
    live = np.flatnonzero((k < m) & (start > rate))
    if guess is not None:  # From above the mean, the curve has a slope, so a step will follow.
        start[live] = np.clip(guess(k, m, nats), rate, start)[live]
    with np.errstate(divide="ignore"):
        t = np.minimum(-np.log1p(-np.minimum(start, 1)), _T_OF_ONE)
    for steps in range(_MOST_STEPS):
        if not len(live):
            break
        value, slope = curve(k[live], m[live], t[live])
        excess = value + nats[live]
        step = np.divide(excess, slope, out=np.zeros_like(slope), where=slope < 0)
        # A long step can overshoot by its own rounding; the next one then comes back up.
        t[live] = np.clip(t[live] - step, t[live] / 1024, _T_OF_ONE)
        # Convergence is quadratic: what remains after a step this small is lost in rounding.
        live = live[(np.abs(step) > 1e-9 * t[live]) & ((t[live] < _T_OF_ONE) | (steps == 0))]
    return np.minimum(-np.expm1(-t) * SAFETY, 1.0).reshape(shape)
