"""Choosing a tree whose every leaf has its own noise rate, and the prior that certifies it.

The search finds a *shape*: the questions. Its leaves then take the commonest class of the rows that
give their probabilities. The certificate is the Occam bound on the shape with those classes.

- ``code``: the code for trees already covers every shape with every choice of classes.
- ``holdout``: the reserved rows fix the classes as well, so the prior is on that one tree.
- ``learned``: the reserved rows favour a few shapes, but all rows give the classes. So the reserved
  rows also spread each shape's mass over its choices of classes, and the tree pays for its own.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from occamkit.models.tree import Fork, Tree, leaves
from occamkit.models.trees.methods.searched import CODE_BITS, Searched, priced, shares
from occamkit.models.trees.methods.to_model import Priced
from occamkit.models.trees.prior import TreePrior
from occamkit.models.trees.search import exact, lookahead
from occamkit.models.trees.search.bitrows import BitRows
from occamkit.models.trees.search.costs import LeafPrices
from occamkit.models.trees.search.parallel import Effort, Stop
from occamkit.numerics.arrays import Floats, Ints
from occamkit.numerics.special import LN2, log_sum_exp
from occamkit.theory.leaf_codes import LeafCode

# All rows can afford a larger tree than half of them, so a rival has its bits at half the price.
_RIVAL_WEIGHT = 0.5


@dataclass(frozen=True)
class LeafNoise(Searched):
    """The shape with the shortest code, where ``code`` describes the labels in each leaf."""

    code: LeafCode

    def choose(self, prior: TreePrior, work: Effort) -> tuple[Priced, list[Tree]]:
        way, rows = prior.options.way, prior.fitting
        shapes, met = favourite_shapes(prior, work)
        if way == "holdout":
            best = met[0]
        elif way == "code":
            met = shortest_trees(prior, rows, work)
            best = met[0]
        else:
            # The reserved rows speak through the bits, so only the others' labels are coded.
            def length(tree: Tree) -> float:
                favoured = shapes.get(relabelled(prior, tree, prior.reserved), math.inf)
                own = min(favoured, CODE_BITS + shape_bits(prior, tree))
                return round(own + label_bits(prior, tree, prior.certifying), 6)

            met += shortest_trees(prior, prior.certifying, work)
            best = min(met, key=length)
        best = relabelled(prior, best, rows)
        return priced(prior, best, favour(prior, best, shapes)), met

    def reprice(self, prior: TreePrior, tree: Tree, work: Effort | None) -> Priced:
        tree = relabelled(prior, tree, prior.fitting)  # The classes follow the probabilities.
        shapes = favourite_shapes(prior, work)[0] if work else {}
        return priced(prior, tree, favour(prior, tree, shapes))

    def prices(self, rows: BitRows, split_bits: Floats, rate: float) -> LeafPrices:
        return LeafPrices.of(rows, split_bits, self.code)


def shortest_trees(prior: TreePrior, rows: Ints, effort: Effort, weight: float = 1.0) -> list[Tree]:
    """The search's tree and a greedy one, the shorter first. Only a search cut short can lose."""
    packed = prior.bit_rows(rows, prior.options.min_leaf)
    depth = prior.options.depth
    prices = LeafPrices.of(packed, prior.split_bits, prior.options.labels_code, weight)
    search = exact.solve if prior.options.exact else lookahead.look_ahead
    found = [] if effort.stop else [search(packed, depth, prices, effort)]
    # The prices depend on the depth that is left, so the greedy tree has the same depth.
    found.append(lookahead.greedy(packed, depth, prices, Stop()))
    return [tree for _, tree in sorted(found, key=lambda each: each[0])]


def favourite_shapes(prior: TreePrior, effort: Effort) -> tuple[dict[Tree, float], list[Tree]]:
    """The shapes that the reserved rows favour with their bits, and all that the search met.

    A shape is given as the tree with the reserved rows' classes.
    """
    way = prior.options.way
    if way == "code":
        return {}, []
    met = shortest_trees(prior, prior.reserved, effort)
    if way == "learned":
        met += shortest_trees(prior, prior.reserved, effort, _RIVAL_WEIGHT)
    if effort.stop:  # An unfinished search could not be repeated by anyone who checks it.
        return {}, met
    return ({met[0]: 0.0} if way == "holdout" else shares(met[0], met)), met


def favour(prior: TreePrior, tree: Tree, shapes: dict[Tree, float]) -> dict[Tree, float]:
    """The part of the prior that the reserved rows fixed, as far as it concerns this tree."""
    if prior.options.way == "holdout":
        return shapes
    shape = relabelled(prior, tree, prior.reserved)
    if shape not in shapes:
        return {}
    reached = _counts(prior, tree, prior.reserved)
    return {tree: shapes[shape] + sum(_class_bits(counts, said) for said, counts in reached)}


def _class_bits(counts: Ints, said: int) -> float:
    """A prior on a leaf's class: about the odds that as many rows again put it in the lead."""
    nats = (counts.max() - counts) ** 2 / (counts.max() + counts + 1)
    return float(nats[said] + log_sum_exp(-nats)) / LN2


def shape_bits(prior: TreePrior, tree: Tree) -> float:
    """The code for trees without the leaves' classes, which a leaf code deals with."""
    count = sum(1 for _ in leaves(tree, np.arange(0), prior.passes))
    return prior.bits(tree) - count * math.log2(len(prior.data.classes))


def label_bits(prior: TreePrior, tree: Tree, rows: Ints) -> float:
    code = prior.options.labels_code
    return sum(code.bits(counts) for _, counts in _counts(prior, tree, rows))


def relabelled(prior: TreePrior, tree: Tree, rows: Ints) -> Tree:
    """Each leaf takes the commonest class of these rows, or the earlier one in a tie."""
    if isinstance(tree, int):
        return int(prior.counts(rows).argmax())
    yes = prior.passes(tree.split, rows)
    sides = relabelled(prior, tree.yes, rows[yes]), relabelled(prior, tree.no, rows[~yes])
    return Fork(tree.split, *sides)


def _counts(prior: TreePrior, tree: Tree, rows: Ints) -> Iterator[tuple[int, Ints]]:
    return ((said, prior.counts(some)) for said, some, _ in leaves(tree, rows, prior.passes))
