"""From solving ``mistakes + rate * bits`` to the tree that a rule picks among all trees.

Each rule's score rises with both mistakes and bits, and the points that score worse than a given
one form a convex set. So the best tree is a corner of the lower convex hull of all trees, and each
corner solves some rate. A solved rate also rules out everything below its line, which leaves
triangles between known corners; only those that could hold a better score are searched.
"""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from occamkit.models.tree import Tree
from occamkit.models.trees.search.parallel import Stop
from occamkit.numerics.arrays import Floats, floats

Score: TypeAlias = Callable[[Floats, Floats], Floats]


class Point(NamedTuple):
    """A tree, with the two numbers by which a rule judges it."""

    mistakes: int
    bits: float
    tree: Tree


class _Corner(NamedTuple):
    rate: float
    point: Point


def best_of(points: list[Point], score: Score) -> Point:
    """Ties go to fewer mistakes, then fewer bits."""
    scores = score(floats([p.mistakes for p in points]), floats([p.bits for p in points]))
    tied = scores <= scores.min() + 1e-12 * abs(scores.min())
    return min((p for p, is_best in zip(points, tied, strict=True) if is_best), key=lambda p: p[:2])


def going_rate(point: Point, score: Score, rows: int) -> float:
    """The mistakes that the rule would give for one bit, near a point."""
    k = min(max(point.mistakes, 1), rows // 2 - 1) if rows > 3 else 0
    here, worse, longer = score(floats([k, k + 1, k]), point.bits + floats([0, 0, 1]))
    return (
        min(float((longer - here) / (worse - here)), rows)
        if worse > here and math.isfinite(worse)
        else 1.0
    )


def corners(
    solve: Callable[[float], Point],
    leaf: Point,
    guess: Point,
    score: Score,
    rows: int,
    least_rate: float,
    stop: Stop,
    to_beat: float = math.inf,
) -> list[Point]:
    """Trees among which is the rule's pick, unless none scores below ``to_beat``.

    At ``least_rate``, all the bits of any tree are worth less than one mistake.
    """
    found = [_Corner(math.inf, leaf)]
    closed: set[tuple[float, float]] = set()
    rate: float | None = max(going_rate(guess, score, rows), least_rate)
    while rate is not None and not stop:
        found = sorted([*found, _Corner(rate, solve(rate))], key=lambda corner: corner.rate)
        points = [guess, *(corner.point for corner in found)]
        best = min(
            to_beat,
            float(score(*(floats(each) for each in list(zip(*points, strict=True))[:2])).min()),
        )
        gaps = [_gap(low, high, score) for low, high in pairwise(found)]
        if found[0].rate > least_rate and found[0].point.mistakes > 0:
            gaps.append(_first_gap(found[0], leaf, score, least_rate))
        hopes = [gap for gap in gaps if gap[0] <= best + 1e-12 * abs(best) and gap[2] not in closed]
        rate = None
        if hopes:
            _, rate, ends = min(hopes)
            closed.add(ends)
    return [guess, *(corner.point for corner in found)]


def _gap(low: _Corner, high: _Corner, score: Score) -> tuple[float, float, tuple[float, float]]:
    """The best score between two corners, the rate of their chord, and a name for the gap."""
    (k1, b1, _), (k2, b2, _) = low.point, high.point
    if k2 - k1 < 2 or b1 <= b2:
        return math.inf, 0.0, (0.0, 0.0)
    chord = (k2 - k1) / (b1 - b2)
    if not low.rate < chord < high.rate:
        return math.inf, 0.0, (0.0, 0.0)
    apex = (b1 - b2 + k1 / low.rate - k2 / high.rate) / (1 / low.rate - 1 / high.rate)
    k = np.clip([k1 + 1, math.floor(apex), math.ceil(apex), k2 - 1], k1 + 1, k2 - 1).astype(float)
    bits = np.maximum(b1 - (k - k1) / low.rate, b2 + (k2 - k) / high.rate)
    return float(score(k, bits).min()), chord, (k1, k2)


def _first_gap(
    corner: _Corner, leaf: Point, score: Score, least_rate: float
) -> tuple[float, float, tuple[float, float]]:
    """The same for the trees with fewer mistakes than any corner so far."""
    mistakes, bits, _ = corner.point
    k = floats([0, mistakes - 1])
    hope = float(score(k, np.maximum(bits + (mistakes - k) / corner.rate, leaf.bits)).min())
    return hope, max(corner.rate / 4, least_rate), (-1.0, corner.rate)
