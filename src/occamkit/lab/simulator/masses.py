"""Sums of ``P(c)^power`` over all the classifiers beyond some index.

The sum is taken octave by octave. Within an octave, and from one far octave to another nearby,
every prior here is very nearly a power law, which sums in closed form.
"""

import math
from functools import lru_cache

import numpy as np

from occamkit.lab.simulator.family import Family, advanced
from occamkit.lab.simulator.trials import Trials
from occamkit.numerics.arrays import Floats, floats
from occamkit.numerics.special import LN2
from occamkit.theory.priors import RISSANEN_CONSTANT, Power, Rissanen

_LAST_OCTAVE = 2.0**36
_OCTAVES = np.unique(np.r_[np.arange(512), np.rint(np.geomspace(512, _LAST_OCTAVE, 1024))])


def converges(family: Family, power: float) -> bool:
    if family.size is not None:
        return True
    return power * family.degree > 1 or (power == 1 and not isinstance(family.prior, Power))


def log2_tail(family: Family, power: float, log2_ordinal: Floats) -> Floats:
    """``log2`` of the sum over the bad classifiers after each ordinal, from 256 on."""
    end, nodes, from_node = _tails_at_nodes(family, power)
    whole = math.floor(end)
    start = np.minimum(advanced(family.log2_index(log2_ordinal), 1), end)
    edge = np.minimum(np.floor(start) + 1, whole)
    node = nodes.searchsorted(edge)
    later = np.logaddexp2(_octaves(family, power, edge, nodes[node]), from_node[node])
    first = _within_octave(family, power, start, np.minimum(np.floor(start) + 1, end))
    total = np.logaddexp2(first, np.where(start < whole, later, -np.inf))
    return floats(total - power * family.extra_bits)


@lru_cache(maxsize=16)
def _tails_at_nodes(family: Family, power: float) -> tuple[float, Floats, Floats]:
    """``log2`` of the family's end, some whole octaves before it, and the sum from each of them."""
    end = _LAST_OCTAVE if family.size is None else math.log2(family.size + 1)
    whole = math.floor(end)
    nodes = np.r_[_OCTAVES[whole > _OCTAVES], whole]
    rest = np.logaddexp2(
        _within_octave(family, power, floats(whole), floats(end)), _far(family, power)
    )
    spans = np.r_[_octaves(family, power, nodes[:-1], nodes[1:]), rest]
    return end, nodes, np.logaddexp2.accumulate(spans[::-1])[::-1]


def _far(family: Family, power: float) -> float:
    """The sum beyond the last octave. Only Rissanen's prior has mass left there: a seventh."""
    if family.size is not None or power != 1 or not isinstance(family.prior, Rissanen):
        return -math.inf
    # Where r iterated logarithms are positive, the mass is (ln 2)^r times the growth of the last.
    last, depth = _LAST_OCTAVE, 1
    while last > 1:
        last, depth = math.log2(last), depth + 1
    return math.log2(LN2**depth * (1 / (1 - LN2) - last) / RISSANEN_CONSTANT)


def _log2_mean(start: Floats, stop: Floats) -> Floats:
    """``log2`` of the mean of ``2^y`` as ``y`` runs evenly from start to stop."""
    drop = np.maximum(np.abs(start - stop) * LN2, 1e-300)
    return floats(np.maximum(start, stop) + np.log2(-np.expm1(-drop) / drop))


def _within_octave(family: Family, power: float, start: Floats, stop: Floats) -> Floats:
    inside = np.maximum(np.nextafter(stop, 0), start)
    low, high = (u - power * family.prior.bits(u) for u in (start, inside))
    with np.errstate(divide="ignore"):
        return floats(_log2_mean(low, high) + np.log2((stop - start) * LN2))


def _octaves(family: Family, power: float, first: Floats, stop: Floats) -> Floats:
    """The whole octaves from ``first`` up to ``stop``, as a geometric series."""
    low, high = (_within_octave(family, power, a, a + 1) for a in (first, stop))
    step = (high - low) / np.maximum(stop - first, 1)
    with np.errstate(divide="ignore"):
        series = _log2_mean(low, high) - _log2_mean(np.zeros_like(step), step)
        return floats(series + np.log2(stop - first))


def log2_pooled(trials: Trials, power: float) -> Floats:
    """``log2`` of the sum of ``P(c)^power`` for each count.

    The first classifier with the count is the drawn one. Those after it enter by their mean.
    """
    family = trials.family
    first = trials.after_head
    later = trials.log_chance / LN2 + log2_tail(family, power, first)
    pooled = np.logaddexp2(-power * family.bad_bits(first), later)
    return floats(np.where(np.isfinite(first), pooled, -np.inf))


def head_bits(trials: Trials) -> Floats:
    """The bits of the good classifier, then of each bad one in the head."""
    ordinals = np.log2(np.arange(trials.head.shape[1]) + 1)
    return floats(np.r_[trials.family.good_bits, trials.family.bad_bits(ordinals)])


def head_mistakes(trials: Trials) -> Floats:
    """The mistakes of the good classifier, then of each bad one in the head."""
    return floats(np.hstack([trials.good_mistakes, trials.mistakes(trials.head)]))
