"""The winner's true error without the bias of selection, by the out-of-bag bootstrap.

Pick a winner on a resample of the units, and score it on those that the resample missed. The
mean of many such rounds errs a little on the gloomy side.

There is no estimate outside the sizes below; for a stream, slices, folds or few labels; for a pick
by a class measure, a requirement or a threshold, or at a prevalence; or if some candidates that
were tried are not in the table. If fresh rows certify, their error is the estimate.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from occamkit.evidence.sample import InMemory
from occamkit.numerics.arrays import floats
from occamkit.theory.rules import RULES, Profile, Settings, pick

FEWEST_UNITS = 10
MOST_UNITS = 10**6
_MOST_CELLS = 5 * 10**7
_SHORTLIST = 30
_AT_ONCE = 2**19  # Of resamples times rivals.
_FEW_TERMS = 2**23


def estimate_error(
    units: InMemory, profile: Profile, winner: int, rule: str, settings: Settings, seed: int
) -> float | None:
    count = len(units)
    totals = profile.mistakes
    by_mistakes = rule == "erm" or (np.ptp(profile.bits) == 0 and totals[winner] == totals.min())
    if by_mistakes:  # A resample moves a gap by less than the root of the two totals.
        rivals = np.flatnonzero(totals - totals[winner] <= 4 * np.sqrt(totals + totals[winner]) + 1)
    else:
        rivals = np.union1d(np.argsort(RULES[rule](profile, settings))[:_SHORTLIST], [winner])
    if not FEWEST_UNITS <= count <= MOST_UNITS or count * len(rivals) > _MOST_CELLS:
        return None
    observed = float(totals[winner] / count)
    if len(rivals) == 1:
        return observed

    losses = units.losses.take(rivals, axis=1)[units.ordered()].astype(
        np.float32 if units.binary else float
    )
    rng = np.random.default_rng(seed)
    repeats = int(np.clip(400_000 // count // (1 + len(rivals) // 4000), 30, 400))
    drawn = np.empty((repeats, count), losses.dtype)
    for weights in drawn:
        weights[:] = np.bincount(rng.integers(count, size=count), minlength=count)
    drawn = drawn[(drawn == 0).any(axis=1)]
    excess = []
    for some in np.array_split(drawn, min(len(drawn) * len(rivals) // _AT_ONCE + 1, len(drawn))):
        missed = (some == 0).astype(losses.dtype)
        inside = floats(_product(some, losses))
        outside = floats(_product(missed, losses)) / missed.sum(axis=1)[:, None]
        if by_mistakes:
            tied = inside <= inside.min(axis=1, keepdims=True) * (1 + 1e-12)
            picked = (outside * tied).sum(axis=1) / tied.sum(axis=1)
        else:
            again = Profile(np.minimum(inside, count), profile.bits[rivals], count, profile.classes)
            picked = outside[np.arange(len(some)), pick(rule, again, settings)]
        # A fixed candidate's out-of-bag error averages to its observed one, which cancels noise.
        excess.append(picked - outside[:, rivals.searchsorted(winner)])
    return float(np.clip(observed + np.concatenate(excess).mean(), 0, 1))


def _product(weights: NDArray[Any], losses: NDArray[Any]) -> Any:
    """``weights @ losses``. A small one is done sooner than the threads of BLAS can be woken."""
    if weights.size * losses.shape[1] > _FEW_TERMS:
        return weights @ losses
    return np.einsum("ru,cu->rc", weights, np.ascontiguousarray(losses.T))
