"""Which rows to label next, so as to tell the leading candidates apart.

Each candidate weighs ``exp(-mistakes)``. A row is drawn in proportion to the chance that two
candidates, drawn by weight, differ on it. The last weights are a prior for other rows.

Rows on which all the answers are the same tend to have the same label too. So the draw is
stratified: each such *pattern* gets its share of the labels, and a second only when that is due.

The random rows are set aside first, and steering uses only the other rows and their labels. So
``0.9 softmax(-mistakes) + 0.1/N`` on the steered rows is a prior that is independent of the random
ones. The Occam bound then holds on those for all candidates at once, and so for the winner, which
has the fewest mistakes on both.
"""

import numpy as np

from occamkit.numerics.arrays import Floats, Ints, floats


def first_alike(answers: Ints) -> Ints:
    """For each cell, the first column that gives the same answer in its row.

    >>> first_alike(np.array([[7, 3, 7, 3], [1, 1, 1, 2]])).tolist()
    [[0, 1, 0, 1], [0, 0, 0, 3]]
    """
    order = np.argsort(answers, axis=1, kind="stable")
    in_order = np.take_along_axis(answers, order, axis=1)
    is_new = np.ones(answers.shape, bool)
    is_new[:, 1:] = in_order[:, 1:] != in_order[:, :-1]
    start = np.maximum.accumulate(np.where(is_new, np.arange(answers.shape[1]), 0), axis=1)
    first = np.empty(answers.shape, np.intp)
    np.put_along_axis(first, order, np.take_along_axis(order, start, axis=1), axis=1)
    return first


def chances_to_differ(first: Ints, mistakes: Floats) -> Floats:
    """On each row. ``first`` is from ``first_alike``."""
    weights = np.exp(np.maximum(mistakes.min() - mistakes, -30))
    weights /= weights.sum()
    place = np.arange(len(first))[:, None] * first.shape[1] + first
    by_answer = np.bincount(place.ravel(), np.tile(weights, len(first)), first.size)
    agreeing = (by_answer.reshape(first.shape) ** 2).sum(axis=1)
    return floats(np.where(first.any(axis=1), np.maximum(1 - agreeing, 1e-15), 0))


def next_rows(
    chances: Floats, pattern: Ints, earlier: Ints, count: int, rng: np.random.Generator
) -> Ints:
    """So many rows, or all that have a chance. ``earlier`` are the patterns drawn so far."""
    useful = np.flatnonzero(chances)
    if len(useful) <= count:
        return useful
    chances, pattern = chances[useful], pattern[useful]
    patterns = max(pattern.max(), earlier.max(initial=0)) + 1
    mass = np.bincount(pattern, chances, patterns)
    share = (len(earlier) + count) * mass / mass.sum()
    due = np.maximum(share - np.bincount(earlier, minlength=patterns), 1e-6 * share)
    waits = rng.exponential(size=len(useful)) / (due[pattern] * chances / mass[pattern])
    return np.asarray(useful[np.argsort(waits)[:count]])
