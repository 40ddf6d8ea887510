"""Exact draws of infinitely many classifiers.

Given the number of hard rows, the bad classifiers' counts of mistakes on them are independent
binomials. No prior favours a later index, so a rule needs only the first classifier with each
count. Those first ordinals are drawn from their exact joint law: the order in which counts are
discovered, then a geometric wait for each discovery.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from occamkit.lab.problems import Problem
from occamkit.lab.simulator.family import EXACT_BITS, Family
from occamkit.lab.simulator.running import running_log_sum
from occamkit.numerics.arrays import Bools, Floats, Ints, floats
from occamkit.numerics.special import LN2, log_likelihood
from occamkit.theory.rules import Profile

HEAD = 256
_RARE = -30.0  # Below this log chance, a geometric wait is exponential to 13 digits.


class Counts(NamedTuple):
    """The fields of ``Trials`` that add up over the rows."""

    hard: Ints
    shared: Ints
    good_mistakes: Ints
    head: Ints


@dataclass(frozen=True)
class Trials:
    """Independent samples, one per row of each array.

    ``hard``, ``shared`` (the bad classifiers' mistakes on easy rows) and ``good_mistakes`` have one
    column. ``head`` holds the counts of the first few bad classifiers. The others have a column per
    count: its log probability, its first ordinal, and its first ordinal after the head.
    """

    family: Family
    rows: int
    block: int
    hard: Ints
    shared: Ints
    good_mistakes: Ints
    head: Ints
    log_chance: Floats
    first: Floats
    after_head: Floats

    def only(self, kept: Bools) -> "Trials":
        arrays = (*Counts._fields, "log_chance", "first", "after_head")
        return replace(self, **{name: getattr(self, name)[kept] for name in arrays})

    def mistakes(self, counts: Ints) -> Floats:
        return floats(self.shared + np.minimum(counts, self.hard))

    def profile(self, counts: Ints, log2_ordinal: Floats) -> Profile:
        """The good classifier, then some bad ones. An absent one becomes a copy of the good."""
        ordinal = np.pad(log2_ordinal, ((0, 0), (1, 0)), constant_values=np.inf)
        present = np.isfinite(ordinal)
        mistakes = np.pad(self.mistakes(counts), ((0, 0), (1, 0)))
        return Profile(
            np.where(present, mistakes, self.good_mistakes),
            np.where(present, self.family.bad_bits(ordinal), self.family.good_bits),
            self.rows,
        )

    def in_blocks(self, by_count: Floats) -> Floats:
        """A view with an axis for the blocks of adjacent counts, and one for the counts in each."""
        return by_count.reshape(len(by_count), -1, self.block)

    @property
    def block_starts(self) -> Ints:
        return np.arange(0, self.first.shape[1], self.block)[None, :]

    def shortlist(self, best_case: Floats, to_beat: Floats) -> Ints:
        """The counts of every block whose best case is within reach, and as few others as fit."""
        keep = max(int((best_case <= to_beat).sum(axis=1).max()), 1)
        blocks = np.sort(np.argsort(best_case, axis=1, kind="stable")[:, :keep], axis=1)
        return (blocks[:, :, None] * self.block + np.arange(self.block)).reshape(len(blocks), -1)


def draw_trials(
    problem: Problem,
    family: Family,
    rows: int,
    count: int,
    rng: np.random.Generator,
    head: int = HEAD,
) -> Trials:
    counts = draw_counts(problem, family, rows, count, rng, head)
    return with_far_classifiers(problem, family, rows, counts, rng)


def draw_counts(
    problem: Problem,
    family: Family,
    rows: int,
    count: int,
    rng: np.random.Generator,
    head: int = HEAD,
) -> Counts:
    hard = rng.binomial(rows, problem.p_hard, (count, 1))
    shared = rng.binomial(rows - hard, problem.eta)
    good = rng.binomial(hard, problem.a_hard) + rng.binomial(rows - hard, problem.a_easy)
    head = head if family.size is None else min(head, family.size - 1)
    return Counts(hard, shared, good, rng.binomial(hard, problem.q, (count, head)))


def with_far_classifiers(
    problem: Problem, family: Family, rows: int, counts: Counts, rng: np.random.Generator
) -> Trials:
    """Completes the trials by drawing the classifiers after the head."""
    hard, shared, good, head_counts = counts
    count, head = head_counts.shape
    block = math.isqrt(int(hard.max()) + 1)
    log_chance = _log_chances(hard, problem.q, (int(hard.max()) // block + 1) * block)
    after_head = family.within(_discoveries(log_chance, math.log2(head), rng))
    first = after_head.copy()
    np.minimum.at(first, (np.arange(count)[:, None], head_counts), np.log2(np.arange(head) + 1))
    return Trials(
        family, rows, block, hard, shared, good, head_counts, log_chance, first, after_head
    )


def _log_chances(hard: Ints, q: float, width: int) -> Floats:
    """``ln Pr[Bin(hard, q) = count]``. A table of factorials is good to 1e-7 here, and quick."""
    count = np.arange(width)
    log_factorial = gammaln(count + 1.0)
    wrong = log_likelihood(count, count, q) - log_factorial
    right = log_likelihood(0, count, q) - log_factorial
    chances = log_factorial[hard] + wrong + right[np.maximum(hard - count, 0)]
    return np.where(count <= hard, chances, -np.inf)


def _discoveries(log_chance: Floats, log2_start: float, rng: np.random.Generator) -> Floats:
    # Racing exponentials put the counts in their order of discovery.
    order = np.argsort(np.log(rng.standard_exponential(log_chance.shape)) - log_chance, axis=1)
    backwards = np.take_along_axis(log_chance, order[:, ::-1], axis=1)
    # Summed from the rare end: one less the discovered mass would cancel to nothing.
    undiscovered = running_log_sum(backwards)[:, ::-1]
    ordinals = np.empty_like(log_chance)
    np.put_along_axis(ordinals, order, arrivals(undiscovered, floats(log2_start), rng), axis=1)
    return ordinals


def arrivals(log_chance: Floats, log2_start: Floats, rng: np.random.Generator) -> Floats:
    """The ordinals reached by geometric waits, one after another along the last axis."""
    draws = rng.standard_exponential(log_chance.shape)
    log_wait = np.log(draws) - log_chance
    common = log_chance > _RARE
    with np.errstate(divide="ignore"):
        rate = -np.log1p(-np.exp(np.minimum(log_chance[common], 0)))
    log_wait[common] = np.log(np.maximum(np.ceil(draws[common] / rate), 1))
    log_wait[..., 0] = np.logaddexp(log_wait[..., 0], log2_start * LN2)
    ordinals = running_log_sum(log_wait) / LN2
    small = ordinals < EXACT_BITS
    ordinals[small] = np.log2(np.rint(np.exp2(ordinals[small])))
    return floats(ordinals)
