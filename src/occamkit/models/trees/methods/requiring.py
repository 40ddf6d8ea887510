"""The best tree that is certified to meet a requirement, such as a recall of 90%.

The reserved rows grow trees along a ladder of class weights, at several depths. Each tree flags its
leaves in the order of their share of the positive class, and may stop at any of them. The best few
of those trees share the learned prior, and the certifying rows pick among them.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from occamkit.evidence.budget import Budget
from occamkit.evidence.measures import FOUND
from occamkit.models.measuring import Measured, goal_of, limits_misses
from occamkit.models.tree import Fork, Tree, classify, leaves
from occamkit.models.trees.methods.searched import CODE_BITS, priced, rule_score
from occamkit.models.trees.methods.single import SingleTree, candidates
from occamkit.models.trees.methods.to_model import Priced
from occamkit.models.trees.prior import TreePrior
from occamkit.models.trees.search.hull import best_of
from occamkit.models.trees.search.parallel import Effort
from occamkit.models.weights import whole_weights
from occamkit.numerics.arrays import Ints

_LADDER = (0.5, 1.0, 2.0, 4.0, 8.0)  # Times the weight that balances the classes.
_SHALLOWER = (1, 2, 3)  # Depths to grow as well, where they are below the one asked for.
_MOST_PROPOSALS = 32
_SAME_BITS = 1e-9  # Equal sums can differ by rounding, and not alike on every machine.


class _Scored(NamedTuple):
    """A tree's loss on the goal, and how far it falls short of the requirements, as observed."""

    loss: float
    short: float
    bits: float
    tree: Tree


class Requiring(SingleTree):
    """It seeks the fewest false alarms if the misses are limited, and else the fewest misses."""

    optimal = False

    def choose(self, prior: TreePrior, work: Effort) -> tuple[Priced, list[Tree]]:
        trees = _proposals(prior, work)
        favoured = _favoured(prior, trees, work)
        each = [priced(prior, tree, favoured) for tree in trees]
        return min(each, key=lambda one: _standing(prior, one)), trees

    def reprice(self, prior: TreePrior, tree: Tree, work: Effort | None) -> Priced:
        return priced(prior, tree, _favoured(prior, _proposals(prior, work), work) if work else {})


def _measured(prior: TreePrior, tree: Tree, bits: float) -> Measured:
    budget = Budget(prior.options.delta, bits).among(prior.options.tried)
    said = classify(tree, len(prior.data.labels), prior.passes)
    rows = prior.certifying_for(tree)
    return Measured(prior.data, prior.options, said, budget, prior.settled_positive(), rows)


def _standing(prior: TreePrior, chosen: Priced) -> tuple[bool, float, float, float]:
    """Those that qualify come first, the best of them in front; and then the nearest."""
    measured = _measured(prior, chosen.tree, chosen.bits)
    return not prior.allows(chosen.tree), *measured.standing(), prior.bits(chosen.tree)


def _favoured(prior: TreePrior, trees: list[Tree], work: Effort) -> dict[Tree, float]:
    if prior.options.way == "code" or work.stop:
        return {}
    return dict.fromkeys(trees, math.log2(len(trees) / (1 - 2**-CODE_BITS)))


def _proposals(prior: TreePrior, work: Effort) -> list[Tree]:
    """Under the code any tree may be picked, so all rows propose, and every proposal is kept."""
    by_code = prior.options.way == "code"
    positive = prior.settled_positive()
    rows = np.arange(len(prior.data.labels)) if by_code else prior.reserved
    priors = [*(_to_depth(prior, less) for less in _SHALLOWER if less < prior.options.depth), prior]
    grown = dict.fromkeys(shape for each in priors for shape in _grown(each, rows, positive, work))
    trees = list(
        dict.fromkeys(t for shape in grown for t in _flaggings(prior, shape, rows, positive))
    )
    if by_code:
        return trees
    hopeful = _front([_scored(prior, tree, rows) for tree in trees])
    places = np.linspace(0, len(hopeful) - 1, _MOST_PROPOSALS).round().astype(int).tolist()
    # The last resort is a single leaf, which any least size of a leaf allows.
    return list(dict.fromkeys([*(hopeful[n] for n in places), _last_resort(prior, rows, positive)]))


def _to_depth(prior: TreePrior, depth: int) -> TreePrior:
    """The splits on offer may be too many for an exact search, unless the deeper one is exact."""
    options = replace(prior.options, depth=depth, look_ahead=not prior.options.exact)
    return replace(prior, options=options)


def _scored(prior: TreePrior, tree: Tree, rows: Ints) -> _Scored:
    measured = _measured(prior, tree, 0.0)
    losses = ((measured.loss(e.measure, rows), e.limit) for e in prior.options.requirements)
    short = max((1.0 if loss is None else loss) - limit for loss, limit in losses)
    return _Scored(
        measured.loss(goal_of(prior.options), rows) or 0.0, short, prior.bits(tree), tree
    )


def _front(scored: list[_Scored]) -> list[Tree]:
    """Of the trees that meet the requirements, or else come nearest, those that no other beats.

    A large tree can look perfect on the rows that grew it, and then fail on the others. So it
    should not rule out the simpler trees, whose figures are likelier to last.
    """
    enough = max(min(each.short for each in scored), 0)
    front: list[_Scored] = []
    for each in sorted(scored, key=lambda each: each[:3]):
        most_bits = each.bits + _SAME_BITS
        beaten = any(kept.short <= each.short and kept.bits <= most_bits for kept in front)
        if each.short <= enough and not beaten:
            front.append(each)
    return [each.tree for each in front]


def _last_resort(prior: TreePrior, rows: Ints, positive: int) -> int:
    return positive if limits_misses(prior.options) else _other(prior.counts(rows), positive)


def _grown(prior: TreePrior, rows: Ints, positive: int, work: Effort) -> Iterator[Tree]:
    counts = prior.counts(rows)
    balanced = max(counts.sum() - counts[positive], 1) / max(counts[positive], 1)
    measures = [each.measure for each in prior.options.requirements]
    seeks = any(each.is_monotone and FOUND in each.hits for each in measures)
    for step in _LADDER:
        wanted = np.ones(len(counts))
        wanted[positive] = (
            balanced * step if seeks else min(balanced / step, balanced**0.5 * 4 / step)
        )
        weighted = replace(prior, weights=whole_weights(wanted, len(prior.data.labels)))
        score = rule_score(weighted, "mdl", rows)
        points = candidates(weighted, rows, score, work)
        yield best_of(points, score).tree
        # With fewer mistakes come more leaves, and so more places to stop.
        yield best_of(points, lambda mistakes, bits, score=score: score(mistakes, bits / 3)).tree  # type: ignore[misc]


def _flaggings(prior: TreePrior, shape: Tree, rows: Ints, positive: int) -> Iterator[Tree]:
    counts = np.array([prior.counts(some) for _, some, _ in leaves(shape, rows, prior.passes)])
    shares = counts[:, positive] / np.maximum(counts.sum(axis=1), 1)
    others = [_other(each, positive) for each in counts]
    for least in (*np.unique(shares).tolist(), math.inf):
        yield _with_classes(shape, iter(np.where(shares >= least, positive, others).tolist()))


def _other(counts: Ints, positive: int) -> int:
    return int(np.where(np.arange(len(counts)) == positive, -1, counts).argmax())


def _with_classes(shape: Tree, classes: Iterator[int]) -> Tree:
    """A question whose two sides then agree is dropped."""
    if isinstance(shape, int):
        return next(classes)
    yes, no = _with_classes(shape.yes, classes), _with_classes(shape.no, classes)
    return yes if yes == no else Fork(shape.split, yes, no)
