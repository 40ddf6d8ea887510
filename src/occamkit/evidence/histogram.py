"""Terms sorted into cells, so that a theorem's work does not grow with the number of units."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from occamkit.evidence.terms import Terms
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.theory.betting import GRID, WeightedCounts
from occamkit.theory.dirichlet import dirichlet_bound

_CELLS_AT_ONCE = 2**21


class Histogram(NamedTuple):
    """By entry, stratum and cell: how many terms there are, their total, and the most that one is.

    The cells' upper edges are evenly spaced from 0 to 1, so the first cell holds only zeros. The
    histograms of a stream's blocks add up to that of the whole table.
    """

    counts: Floats
    totals: Floats
    most: Floats

    @classmethod
    def _of(cls, terms: Terms, steps: int) -> "Histogram":
        """In one pass, however many entries are the same candidates in different slices."""
        pooled, place = terms.without_repeats()
        strata = np.arange(terms.depth)[:, None] if terms.strata is None else terms.strata
        wanted, slot_of_entry = np.unique((strata * len(pooled) + place).T, return_inverse=True)
        slots = np.full((pooled.depth, len(pooled)), -1, np.int32)
        slots.flat[wanted] = np.arange(len(wanted))
        counts, totals, most = np.zeros((3, len(wanted) * (steps + 1)))
        for values, stratum in pooled.blocks():
            slot = np.broadcast_to(slots[0 if stratum is None else stratum], values.shape)
            kept = (slot >= 0) & ~np.isnan(values)
            values = np.clip(values[kept], 0, 1)
            cell = slot[kept].astype(np.intp) * (steps + 1) + np.ceil(values * steps).astype(
                np.intp
            )
            counts += np.bincount(cell, minlength=len(counts))
            totals += np.bincount(cell, values, len(counts))
            np.maximum.at(most, cell, values)
        at = slot_of_entry.reshape(len(terms), terms.depth)
        return cls(*(each.reshape(-1, steps + 1)[at] for each in (counts, totals, most)))

    @classmethod
    def in_batches(cls, terms: Terms, steps: int = GRID) -> Iterator["Histogram"]:
        """For runs of the entries, each of which fits in memory."""
        if terms.losses.binary:
            steps = 2  # Such terms are 0, 1/2 or 1.
        step = max(_CELLS_AT_ONCE // (terms.depth * (steps + 1)), 1)
        for start in range(0, len(terms), step):
            yield cls._of(terms.at(slice(start, start + step)), steps)


def dirichlet_limits(terms: Terms, nats: Floats, steps: int = GRID) -> Floats:
    """For entries of one stratum each. One without units could have any mean."""
    upper, done = np.ones(len(terms)), 0
    for histogram in Histogram.in_batches(terms, steps):
        filled = np.flatnonzero(histogram.counts.any(axis=(1, 2)))
        if len(filled):
            counts, totals, most = (each[filled, 0] for each in histogram)
            upper[done + filled] = dirichlet_bound(counts, totals, most, nats[done + filled])
        done += len(histogram.counts)
    return upper


def for_bettors(terms: Terms) -> Iterator[WeightedCounts]:
    """For each entry: one less each term, weighted so that the strata count equally."""
    for histogram in Histogram.in_batches(terms):
        for counts, totals in zip(histogram.counts, histogram.totals, strict=True):
            yield _on_edges(counts, totals)


def _on_edges(counts: Floats, totals: Floats) -> WeightedCounts:
    """Each term is shared between the edges of its cell, so that its mean is kept."""
    steps = counts.shape[1] - 1
    at_lower_edge = np.clip(counts * np.arange(steps + 1) - totals * steps, 0, counts)
    on_edges = counts - at_lower_edge
    on_edges[:, :-1] += at_lower_edge[:, 1:]
    weights, level = np.unique(equal_weights(counts.sum(axis=1)), return_inverse=True)
    by_weight = np.zeros((len(weights), steps + 1))
    np.add.at(by_weight, level, on_edges)
    level, edge = np.nonzero(by_weight)
    return WeightedCounts(1 - edge / steps, by_weight[level, edge], weights[level])


def equal_weights(sizes: Floats | Ints) -> Floats:
    """The weight of a unit in each stratum, at most 1, that makes the strata count equally."""
    return floats(sizes[sizes > 0].min(initial=sizes.max()) / np.maximum(sizes, 1))
