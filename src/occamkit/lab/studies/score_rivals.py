"""Whether any of infinitely many classifiers with real scores beats a given score.

A score is a sign times a size. The bad classifiers share each row's size and guess the sign on
hard rows. With ``z = 2 beta``, a wrong sign adds ``z size`` nats to a row's logistic loss. So a
classifier's likelihood depends only on the *weight* of its mistakes: the sum of their sizes.

Winners are drawn by thinning. Chernoff's inequality bounds the chance that a classifier's mistakes
are light enough. Each classifier is marked with that chance, by geometric waits. A marked one draws
its mistakes from the tilted law of the inequality, and is kept with the ratio of the true chance of
those mistakes to the chance of having drawn them. The method is ours and unrefereed.

Thinning is exact, and cuts no classifier off. The one approximation is the grid for ``z``: the
tests find it within 0.01 bits of ``theory/logistic.py``.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import Chebyshev
from numpy.typing import ArrayLike
from scipy.special import expit

from occamkit.lab.simulator.family import EXACT_BITS, Family
from occamkit.lab.simulator.trials import arrivals
from occamkit.numerics.arrays import Floats, floats
from occamkit.numerics.special import LN2, log_sum_exp

_SURE_NATS = 40.0  # Past this margin, a row's loss is nothing.
_KNOT_STRIDE = 12
_TIE_BITS = 1e-4  # A rival has more bits, so one that ties has lighter mistakes, and wins.


@dataclass(frozen=True)
class LogisticFits:
    """The logistic fits of all classifiers with the same sizes, on a grid of ``z``.

    ``hard_nats`` and ``nats`` are the loss without a mistake, on the hard rows and on all rows.
    ``log_mass`` is the noise prior ``half``, carried over to ``z`` as in ``theory/logistic.py``.
    """

    hard_sizes: Floats
    z: Floats
    hard_nats: Floats
    nats: Floats
    log_mass: Floats

    def bits(self, rule: str, weight: ArrayLike) -> Floats:
        """What map or smp charges for the labels. It is concave and rising in the weight."""
        nats = self.nats + floats(weight)[..., None] * self.z
        if rule == "map":
            return floats(nats.min(axis=-1) / LN2 - 1)  # The prior's density in theta is 2.
        return -log_sum_exp(self.log_mass - nats) / LN2


def fits_of(hard_sizes: Floats, easy_sizes: Floats) -> LogisticFits:
    """The grid is even in ``v``, with ``z = sinh(v)/largest``, and finer than any posterior."""
    sizes = np.concatenate([hard_sizes, easy_sizes])
    largest = sizes.max(initial=1.0)
    top = math.asinh(_SURE_NATS * largest / sizes.min(initial=1.0))
    v = np.linspace(0, top, math.ceil(top * math.sqrt(len(sizes) + 100) / 0.3))
    z = np.sinh(v) / largest

    def loss(at: Floats, scaled: Floats) -> Floats:
        return floats(np.log1p(np.exp(-np.outer(np.sinh(at), scaled))).sum(axis=1))

    # The loss is analytic within pi/2 of the real line, so five nodes a unit give seven digits.
    hard_nats, easy_nats = (
        Chebyshev.interpolate(loss, math.ceil(5 * top), [0, top], args=(part / largest,))(v)
        for part in (hard_sizes, easy_sizes)
    )
    step = np.cosh(v) / largest * v[1]
    step[0] /= 2
    log_mass = np.log(2 * step) - z - 2 * np.log1p(np.exp(-z))
    return LogisticFits(hard_sizes, z, hard_nats, hard_nats + easy_nats, log_mass)


def is_beaten(
    rule: str, to_beat: float, fits: LogisticFits, family: Family, rng: np.random.Generator
) -> bool:
    """Whether some bad classifier's own bits, plus those for the labels, are below ``to_beat``."""
    to_beat += _TIE_BITS
    # Block a holds the ordinals from 2^a to 2^(a+1) - 1. None has fewer than a bits.
    blocks = np.arange(math.ceil(to_beat) + 1.0)
    heaviest = _heaviest(rule, to_beat - family.bad_bits(blocks), fits)
    blocks = blocks[heaviest >= 0]
    heaviest = heaviest[heaviest >= 0]
    tilts, log_bounds = _chernoff(heaviest, fits)
    with np.errstate(divide="ignore"):
        before = np.log2(np.exp2(np.minimum(blocks, EXACT_BITS)) - 1)
    before = np.where(blocks < EXACT_BITS, before, blocks)
    marked = family.within(arrivals(log_bounds[:, None], before, rng)[:, 0])

    # One winner settles the question, so start where the marks are thickest.
    thickest = np.argsort(-blocks * LN2 - log_bounds)
    for block in thickest[(marked < blocks + 1)[thickest]]:
        ordinal = floats(marked[block])
        tilt = tilts[block]
        wrong = expit(-tilt * fits.hard_sizes)
        while ordinal < blocks[block] + 1:
            weight = fits.hard_sizes[rng.random(len(wrong)) < wrong].sum()
            kept = 0 <= tilt * (heaviest[block] - weight) <= rng.standard_exponential()
            if kept and family.bad_bits(ordinal) + fits.bits(rule, weight) < to_beat:
                return True
            ordinal = family.within(arrivals(log_bounds[[block]], ordinal, rng)[0])
    return False


def _heaviest(rule: str, spare_bits: Floats, fits: LogisticFits) -> Floats:
    """A weight that no classifier within each budget exceeds, or -1 if none is within it.

    The bits are concave in the weight, so their chords err on the heavy side. Each bit of that
    error doubles the marks drawn in vain. Knots at the weights whose best ``z`` are evenly spaced
    on the grid keep it near two bits at most, however unequal the sizes are.
    """
    weights = (-np.diff(fits.nats) / np.diff(fits.z))[::_KNOT_STRIDE]
    knots = np.unique(np.clip(np.r_[0, weights, np.inf], 0, fits.hard_sizes.sum()))
    bits = np.maximum.accumulate(fits.bits(rule, knots))
    return floats(np.interp(spare_bits, bits, knots, left=-1.0))


def _chernoff(heaviest: Floats, fits: LogisticFits) -> tuple[Floats, Floats]:
    """For each weight, a tilt and its bound on ``ln Pr[guesses weigh no more]``.

    Every tilt gives a true bound. The best is that whose mistakes have this weight on average.
    """
    mean_weight = np.minimum.accumulate(-np.diff(fits.hard_nats) / np.diff(fits.z))
    best = np.searchsorted(-mean_weight, -heaviest)
    log_bounds = fits.z[best] * heaviest + fits.hard_nats[best] - len(fits.hard_sizes) * LN2
    return fits.z[best], np.minimum(log_bounds, 0.0)
