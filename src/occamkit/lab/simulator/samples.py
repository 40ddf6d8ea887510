"""Samples written out row by row, as opposed to the counts that the simulator draws."""

from typing import NamedTuple

import numpy as np

from occamkit.lab.problems import Problem
from occamkit.lab.simulator.trials import Trials
from occamkit.numerics.arrays import Bools, Floats, Ints


class FullSample(NamedTuple):
    """One trial with every cell drawn, and not only the counts of mistakes.

    ``wrong`` has a row per example and a column per classifier, the good one first.
    """

    labels: Bools
    hard: Bools
    wrong: Bools

    @property
    def predictions(self) -> Bools:
        return self.wrong ^ self.labels[:, None]


def draw_sample(
    problem: Problem, rows: int, classifiers: int, rng: np.random.Generator
) -> FullSample:
    """A finite family, exactly as section 4.1.1 describes it."""
    hard = rng.random(rows) < problem.p_hard
    together = rng.random((rows, 1)) < problem.eta
    wrong = np.where(hard[:, None], rng.random((rows, classifiers)) < problem.q, together)
    wrong[:, 0] = rng.random(rows) < np.where(hard, problem.a_hard, problem.a_easy)
    return FullSample(rng.random(rows) < 0.5, hard, wrong)


def record_holders(trial: Trials) -> Ints:
    """The counts, by ordinal, of the bad classifiers that some rule could pick in the first trial.

    Those have fewer mistakes than every earlier one; or more, where that is over half the rows,
    since the literal rules credit a classifier for being mostly wrong.
    """
    first: Floats = trial.first[0]
    counts = np.argsort(first, kind="stable")[: np.isfinite(first).sum()]
    fewest = counts == np.minimum.accumulate(counts)
    most = (counts == np.maximum.accumulate(counts)) & (trial.mistakes(counts)[0] > trial.rows / 2)
    return np.asarray(counts[fewest | most])


def fill_in(problem: Problem, trial: Trials, counts: Ints, rng: np.random.Generator) -> FullSample:
    """Rows for the first trial: the good classifier, and a bad one with each count."""
    rows = trial.rows
    hard_rows = int(trial.hard[0, 0])
    hard = rng.permutation(rows) < hard_rows
    wrong = np.empty((rows, 1 + len(counts)), bool)
    wrong[hard, 1:] = rng.permuted(np.arange(hard_rows)[:, None] < counts, axis=0)
    wrong[~hard, 1:] = (rng.permutation(rows - hard_rows) < trial.shared[0, 0])[:, None]
    # The good classifier is independent of the others given the hard rows, so it is drawn anew.
    wrong[:, 0] = rng.random(rows) < np.where(hard, problem.a_hard, problem.a_easy)
    return FullSample(rng.random(rows) < 0.5, hard, wrong)
