"""The default method: the tree that a rule picks among all trees."""

import math

import numpy as np

from occamkit.models.tree import Tree
from occamkit.models.trees.methods.searched import (
    CODE_BITS,
    Searched,
    paid,
    priced,
    rule_score,
    shares,
)
from occamkit.models.trees.methods.solvers import AmongAll, AmongListed
from occamkit.models.trees.methods.to_model import Priced
from occamkit.models.trees.prior import TreePrior
from occamkit.models.trees.search import hull
from occamkit.models.trees.search.bitrows import BitRows
from occamkit.models.trees.search.costs import Prices
from occamkit.models.trees.search.hull import Point, Score, best_of
from occamkit.models.trees.search.parallel import Effort
from occamkit.numerics.arrays import Floats, Ints, floats

_LOOK_AHEAD_RATES = (1.0, 2.0, 0.6, 0.35)


class SingleTree(Searched):
    """One tree with one noise rate, picked by a rule from its mistakes and its bits."""

    def choose(self, prior: TreePrior, work: Effort) -> tuple[Priced, list[Tree]]:
        options = prior.options
        favoured, met = favourites(prior, work)
        if options.way == "holdout" and favoured:
            return priced(prior, next(iter(favoured)), favoured), [point.tree for point in met]
        if met and (work.stop or options.picks_by != "erm"):
            return _choose_by_learned_bits(prior, favoured, met, work)
        rows: Ints = np.arange(len(prior.data.labels))
        if options.picks_by == "bound":  # It asks for the best certificate.
            rows = prior.certifying
        score = rule_score(prior, options.picks_by, rows)
        points = candidates(prior, rows, score, work)
        best = best_of([point for point in points if prior.allows(point.tree)], score)
        return priced(prior, best.tree, favoured), [point.tree for point in points]

    def reprice(self, prior: TreePrior, tree: Tree, work: Effort | None) -> Priced:
        return priced(prior, tree, favourites(prior, work)[0] if work else {})

    def prices(self, rows: BitRows, split_bits: Floats, rate: float) -> Prices:
        return Prices.of(rows, split_bits, rate)


def _choose_by_learned_bits(
    prior: TreePrior, favoured: dict[Tree, float], met: list[Point], work: Effort
) -> tuple[Priced, list[Tree]]:
    """The reserved rows speak through the bits, so mistakes are counted on the others alone."""
    rule, rows = prior.options.picks_by, prior.certifying
    score = rule_score(prior, rule, rows)

    def best(met: list[Point]) -> Point:
        trees = dict.fromkeys(point.tree for point in met if prior.allows(point.tree))
        return best_of([paid(prior, tree, favoured) for tree in trees], score)

    if prior.options.exact and not work.stop:
        so_far = best(met)
        to_beat = float(score(floats(so_far.mistakes), floats(so_far.bits)))
        by_code = rule_score(prior, rule, rows, CODE_BITS)
        met = met + candidates(prior, prior.certifying, by_code, work, to_beat)
    return priced(prior, best(met).tree, favoured), [point.tree for point in met]


def candidates(
    prior: TreePrior, rows: Ints, score: Score, effort: Effort, to_beat: float = math.inf
) -> list[Point]:
    """If the search is exact and is not stopped, the best of these is the best of all trees."""
    search = (AmongAll if prior.options.every_threshold else AmongListed)(prior, rows, effort)
    total, unit = prior.size(rows)
    per_split = search.most_bits + math.log2(len(prior.weights)) + 2
    least_rate = 1 / (2**prior.options.depth * per_split)

    def point(tree: Tree) -> Point:
        return Point(search.mistakes(tree), prior.bits(tree), tree)

    def solve(rate: float) -> Point:
        return point(search.solve(rate))

    # A greedy tree is there at once, should the search be stopped, and says where to look first.
    leaf = guess = point(int((prior.counts(rows) * prior.weights).argmax()))
    tried = set()
    for _ in range(2):
        rate = max(hull.going_rate(guess, score, total), least_rate)
        if (rate := min(rate, 0.4 * unit) if guess == leaf else rate) not in tried:
            tried.add(rate)
            guess = point(search.greedy(rate))
    if prior.options.exact:
        return hull.corners(solve, leaf, guess, score, total, least_rate, effort.stop, to_beat)
    rate = hull.going_rate(guess, score, total)
    rates = dict.fromkeys(max(rate * factor, least_rate) for factor in _LOOK_AHEAD_RATES)
    return [guess, leaf, *(solve(rate) for rate in rates if not effort.stop)]


def favourites(prior: TreePrior, effort: Effort) -> tuple[dict[Tree, float], list[Point]]:
    """The trees that the reserved rows favour with their bits, and all that the search met."""
    way = prior.options.way
    if way == "code":
        return {}, []
    score = rule_score(prior, "mdl" if way == "learned" else prior.options.picks_by, prior.reserved)
    points = candidates(prior, prior.reserved, score, effort)
    if effort.stop:  # An unfinished search could not be repeated by anyone who checks it.
        return {}, points
    best = best_of(points, score).tree
    if way == "holdout":
        return {best: 0.0}, points
    return shares(best, [point.tree for point in points]), points
