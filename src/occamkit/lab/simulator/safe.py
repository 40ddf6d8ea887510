"""SafeBayes over the whole family. Approximate: the tests compare it with brute force.

Each trial is one growing sample, and chooses its own rate by its own cumulative loss. Between two
sizes of the grid, the rows that arrive are charged to the posterior at the earlier size; what the
posterior would have learned meanwhile is added by interpolating its expected loss. With every row
on the grid and no classifier after the head, that is SafeBayes's loss exactly.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from occamkit.lab.problems import Problem
from occamkit.lab.simulator.bayes import VoteError, full_bayes
from occamkit.lab.simulator.family import Family
from occamkit.lab.simulator.growth import GROWTH, grid, growing_trials
from occamkit.lab.simulator.masses import head_bits, head_mistakes, log2_pooled
from occamkit.lab.simulator.picks import OncePerCount
from occamkit.lab.simulator.trials import Trials
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.theory.noise import Noise
from occamkit.theory.rules import Settings
from occamkit.theory.safe import expected_losses, learning_rates

_NEGLIGIBLE_BITS = 30.0


@dataclass(frozen=True)
class _Tempered:
    """A noise prior that sees ``rate`` times the mistakes on ``rate`` times the rows."""

    noise: Noise
    rate: float | Floats

    @property
    def ceiling(self) -> float:
        return self.noise.ceiling

    def log2_marginal(self, mistakes: ArrayLike, rows: int) -> Floats:
        return self.noise.log2_marginal(*self._seen(mistakes, rows))

    def log2_peak(self, mistakes: ArrayLike, rows: int) -> Floats:
        return self.noise.log2_peak(*self._seen(mistakes, rows))

    def log2_stated(self, mistakes: ArrayLike, rows: int) -> Floats:
        return self.noise.log2_stated(*self._seen(mistakes, rows))

    def posterior_mean(self, mistakes: ArrayLike, rows: int) -> Floats:
        return self.noise.posterior_mean(*self._seen(mistakes, rows))

    def _seen(self, mistakes: ArrayLike, rows: int) -> tuple[Floats, int]:
        # The noise priors that safe accepts never need the rows to be whole.
        return self.rate * floats(mistakes), cast(int, self.rate * rows)


class _Prices(NamedTuple):
    """The nats that a posterior pays, by rate and trial: for any row, and more for each mistake.

    ``head`` has a last axis for the good classifier and the head. ``far`` is for all the others.
    """

    row: Floats
    head: Floats
    far: Floats

    def of(self, rows: int, head_wrong: Floats, far_wrong: ArrayLike) -> Floats:
        return floats(
            rows * self.row + (self.head * head_wrong).sum(axis=2) + self.far * floats(far_wrong)
        )


def safe_vote(
    problem: Problem,
    family: Family,
    noise: Noise,
    penalty: float,
    rows: int,
    count: int,
    rng: np.random.Generator,
    growth: float = GROWTH,
) -> dict[str, Floats]:
    rates = learning_rates(rows)
    stages = growing_trials(problem, family, grid(rows, growth), count, rng)
    losses, trials = cumulative_losses(problem, stages, noise, penalty, rates)
    # Losses that differ only by rounding are tied, and a tie goes to the larger rate.
    chosen = rates[(losses <= losses.min(axis=0) * (1 + 1e-12)).argmax(axis=0)]
    measures = np.empty((len(VoteError._fields), count))
    for rate in np.unique(chosen):
        settings = Settings(OncePerCount(_Tempered(noise, rate)), penalty)
        measures[:, chosen == rate] = full_bayes(
            problem, trials.only(chosen == rate), settings, rng
        )
    return {**dict(zip(VoteError._fields, measures, strict=True)), "rate": chosen}


def cumulative_losses(
    problem: Problem, stages: Iterable[Trials], noise: Noise, penalty: float, rates: Floats
) -> tuple[Floats, Trials]:
    """The loss in nats by rate and trial, from the first stage to the last; and the last stage."""
    later = iter(stages)
    before = next(later)
    errors = floats([problem.good_error] + [problem.bad_error] * before.head.shape[1])
    old = _prices(before, noise, penalty, rates)
    total = np.zeros_like(old.row)
    for after in later:
        new = _prices(after, noise, penalty, rates)
        rows = after.rows - before.rows
        far_wrong = after.shared - before.shared + problem.q * (after.hard - before.hard)
        total += old.of(rows, head_mistakes(after) - head_mistakes(before), far_wrong[:, 0])
        drift = new.of(1, errors, problem.bad_error) - old.of(1, errors, problem.bad_error)
        total += (rows - 1) / 2 * drift
        before = after
        old = new
    return total, before


def _prices(trials: Trials, noise: Noise, penalty: float, rates: Floats) -> _Prices:
    column = rates[:, None]
    pooled = log2_pooled(trials, penalty)
    tempered = _Tempered(noise, column)
    head = -penalty * head_bits(trials)
    counts = _weighty_counts(trials, pooled, tempered)
    mistakes = np.hstack([head_mistakes(trials), trials.mistakes(counts)])
    mass = np.hstack([np.tile(head, (len(counts), 1)), np.take_along_axis(pooled, counts, axis=1)])

    distinct, which = _distinct(mistakes)
    logs = mass + tempered.log2_marginal(distinct, trials.rows)[:, which]
    weights = np.exp2(logs - logs.max(axis=2, keepdims=True))
    weights /= weights.sum(axis=2, keepdims=True)
    wrong, right = expected_losses(noise, column * distinct, column * (trials.rows - distinct))
    extra = weights * (wrong - right)[:, which]
    return _Prices(
        row=(weights * right[:, which]).sum(axis=2),
        head=extra[:, :, : len(head)],
        far=extra[:, :, len(head) :].sum(axis=2),
    )


def _weighty_counts(trials: Trials, pooled: Floats, tempered: _Tempered) -> Ints:
    """The counts whose pools may carry weight at some rate."""
    blocks = trials.in_blocks(pooled)
    starts = trials.block_starts
    distinct, which = _distinct(
        np.stack([trials.mistakes(starts + end) for end in (0, trials.block - 1)])
    )
    ends = tempered.log2_marginal(distinct, trials.rows)[:, which]
    # A marginal is log-convex in the mistakes, so it is greatest at one end of a block.
    best_case = blocks.max(axis=2) + ends.max(axis=1)
    heaviest = np.maximum((blocks[:, :, 0] + ends[:, 0]).max(axis=2, keepdims=True), -1e300)
    return trials.shortlist((heaviest - best_case).min(axis=0), floats(_NEGLIGIBLE_BITS))


def _distinct(mistakes: Floats) -> tuple[Floats, Ints]:
    """The values that occur, and where each entry is among them. Trials share most values."""
    whole = mistakes.astype(np.intp)
    occurs = np.bincount(whole.ravel()) > 0
    return floats(np.flatnonzero(occurs)), (np.cumsum(occurs) - 1)[whole]
