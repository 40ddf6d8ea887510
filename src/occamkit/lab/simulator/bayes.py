"""Full Bayes (equation 6) over the whole family. This is approximate.

A classifier votes with its posterior times ``1 - 2 E[theta]``, and the true label gets the
probability ``(1 + votes for it - votes against it) / 2``. The first classifiers, and the next few
with each count, are drawn one by one. Those after them are so many and so light that their vote is
taken as Gaussian. The error of that step is not proved; the tests compare it with brute force.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from occamkit.lab.problems import Problem
from occamkit.lab.simulator.masses import log2_tail
from occamkit.lab.simulator.trials import Trials, arrivals
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.numerics.special import LN2
from occamkit.theory.rules import Settings, smp_score

HITS = 16
_HEAVIEST = 64  # Voters whose vote on a new row is drawn; the lighter ones join the Gaussian.
_NEGLIGIBLE_BITS = 40.0


class VoteError(NamedTuple):
    """How well the Bayesian vote predicts, and how much weight the good classifier has."""

    error: Floats
    good_posterior: Floats
    log_loss: Floats


class _Voters(NamedTuple):
    """Signed weights: the good classifier's, single bad ones', and sums over the dense rest."""

    good: Floats
    singles: Floats
    dense: Floats
    dense_squares: Floats
    reach: Floats
    good_posterior: Floats


def full_bayes(
    problem: Problem,
    trials: Trials,
    settings: Settings,
    rng: np.random.Generator,
    hits: int = HITS,
) -> VoteError:
    voters = _voters(trials, settings, rng, hits)
    together = voters.singles.sum(axis=1, keepdims=True) + voters.dense
    centre, spread = _hard_rows(voters, problem.q, int(np.clip(trials.rows, 64, 2048)), rng)
    noise = spread * rng.standard_normal(centre.shape)
    easy = 1 - problem.p_hard
    still = np.zeros_like(spread)
    error = log_loss = np.zeros(len(together))
    for chance, good_wrong, bad, deviation, drawn in (
        (problem.p_hard, problem.a_hard, centre, spread, noise),
        (easy * (1 - problem.eta), problem.a_easy, together, still, still),
        (easy * problem.eta, problem.a_easy, -together, still, still),
    ):
        for share, good in (1 - good_wrong, voters.good), (good_wrong, -voters.good):
            # A lead lost in rounding is a tie, which a fair coin settles.
            lead = np.where(np.abs(good + bad) > 1e-13 * voters.reach, good + bad, 0.0)
            wrong = ndtr(-lead / np.maximum(deviation, 1e-300))
            truth = (1 + np.clip(lead + drawn, -voters.reach, voters.reach)) / 2
            error = error + chance * share * wrong.mean(axis=1)
            log_loss = log_loss - chance * share * np.log2(np.maximum(truth, 1e-16)).mean(axis=1)
    return VoteError(error, voters.good_posterior, log_loss)


def _hard_rows(
    voters: _Voters, q: float, rows: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The bad classifiers' lead for the truth on new hard rows: its mean and its deviation."""
    singles = voters.singles
    if singles.shape[1] > _HEAVIEST:
        singles = np.take_along_axis(singles, np.argpartition(-np.abs(singles), _HEAVIEST), axis=1)
    heavy, light = singles[:, :_HEAVIEST], singles[:, _HEAVIEST:]
    wrong = rng.random((len(heavy), rows, heavy.shape[1]), dtype=np.float32) < q
    drawn = heavy.sum(axis=1, keepdims=True) - 2 * np.einsum("trv,tv->tr", wrong, heavy)
    mean = (1 - 2 * q) * (light.sum(axis=1, keepdims=True) + voters.dense)
    squares = (light**2).sum(axis=1, keepdims=True) + voters.dense_squares
    return drawn + mean, np.sqrt(4 * q * (1 - q) * squares)


def _voters(trials: Trials, settings: Settings, rng: np.random.Generator, hits: int) -> _Voters:
    family = trials.family
    noise = settings.noise
    power = settings.penalty
    counts = _weighty_counts(trials, settings)
    log_chance = np.take_along_axis(trials.log_chance, counts, axis=1)
    first = np.take_along_axis(trials.after_head, counts, axis=1)
    more = max(min(hits, hits * 4096 // counts.shape[1]) - 1, 1)
    later = arrivals(np.repeat(log_chance[:, :, None], more, axis=2), first, rng)
    ordinals = family.within(np.concatenate([first[:, :, None], later], axis=2))

    head = np.broadcast_to(np.log2(np.arange(trials.head.shape[1]) + 1), trials.head.shape)
    every = np.hstack([head, ordinals.reshape(len(head), -1)])
    profile = trials.profile(np.hstack([trials.head, np.repeat(counts, more + 1, axis=1)]), every)
    singles = -smp_score(profile, settings)
    singles[:, 1:][np.isinf(every)] = -np.inf

    marginal = noise.log2_marginal(trials.mistakes(counts), trials.rows)
    dense, squares = (
        log_chance / LN2 + n * marginal + log2_tail(family, n * power, ordinals[:, :, -1])
        for n in (1, 2)
    )
    total = np.logaddexp2.reduce(np.c_[singles.max(axis=1), dense], axis=1, keepdims=True)
    singles = np.exp2(singles - total)
    dense = np.exp2(dense - total)
    squares = squares - 2 * total
    scale = 1 / (singles.sum(axis=1, keepdims=True) + dense.sum(axis=1, keepdims=True))

    votes = scale * singles * (1 - 2 * noise.posterior_mean(profile.mistakes, trials.rows))
    gain = scale * (1 - 2 * noise.posterior_mean(trials.mistakes(counts), trials.rows))
    return _Voters(
        good=votes[:, :1],
        singles=votes[:, 1:],
        dense=(gain * dense).sum(axis=1, keepdims=True),
        dense_squares=(gain**2 * np.exp2(squares)).sum(axis=1, keepdims=True),
        reach=np.abs(np.hstack([votes, gain * dense])).sum(axis=1, keepdims=True),
        good_posterior=floats(singles[:, 0] * scale[:, 0]),
    )


def _weighty_counts(trials: Trials, settings: Settings) -> Ints:
    """The counts whose classifiers after the head may together carry weight."""
    family = trials.family
    power = settings.penalty
    starts = trials.block_starts
    blocks = trials.in_blocks(trials.after_head)
    earliest = blocks.min(axis=2)
    likeliest = trials.in_blocks(trials.log_chance).max(axis=2) / LN2
    mass = np.logaddexp2(
        -power * family.bad_bits(earliest), likeliest + log2_tail(family, power, earliest)
    )
    # A marginal is log-convex in the mistakes, so it is greatest at one end of a block.
    ends = [
        settings.noise.log2_marginal(trials.mistakes(starts + end), trials.rows)
        for end in (0, trials.block - 1)
    ]
    best_case = np.where(np.isfinite(earliest), -mass - np.maximum(*ends), np.inf)
    heaviest = smp_score(trials.profile(starts, blocks[:, :, 0]), settings).min(axis=1)
    return trials.shortlist(best_case, heaviest[:, None] + _NEGLIGIBLE_BITS)
