"""The trees that a rule could pick on some rows."""

import math
from collections.abc import Callable

import numpy as np
from numba.core import event

from occamkit.certify.budget import Budget
from occamkit.numerics.arrays import Floats, Ints
from occamkit.theory.leaf_codes import LeafCode
from occamkit.theory.likelihood import chance_error
from occamkit.theory.noise import Half
from occamkit.theory.rules import RULES, Profile, Settings
from occamkit.trees.methods.to_model import Priced
from occamkit.trees.prior import TreePrior
from occamkit.trees.search import exact, hull, lookahead
from occamkit.trees.search.bitrows import BitRows
from occamkit.trees.search.costs import LeafPrices, Prices
from occamkit.trees.search.hull import Point, Score, best_of
from occamkit.trees.search.parallel import Effort, Stop
from occamkit.trees.tree import Tree

_LOOK_AHEAD_RATES = (1.0, 2.0, 0.6, 0.35)


def rule_score(prior: TreePrior, rule: str, rows: int, extra_bits: float = 0.0) -> Score:
    classes = len(prior.data.classes)
    settings = Settings(Half(chance_error(classes)), delta=prior.options.delta)
    if rule == "bound":
        extra_bits = float(Budget(settings.delta, extra_bits).among(prior.options.tried).bits)

    def score(mistakes: Floats, bits: Floats) -> Floats:
        return RULES[rule](Profile(mistakes, bits + extra_bits, rows, classes), settings)

    return score


def candidates(
    prior: TreePrior, rows: Ints, score: Score, effort: Effort, to_beat: float = math.inf
) -> list[Point]:
    """If the search is exact and is not stopped, the best of these is the best of all trees."""
    packed, depth = prior.bit_rows(rows), prior.options.depth
    per_split = (
        float(prior.split_bits[packed.splits].max(initial=0)) + math.log2(len(packed.sizes)) + 2
    )
    least_rate = 1 / (2**depth * per_split)

    def point(tree: Tree) -> Point:
        return Point(packed.mistakes(tree), prior.bits(tree), tree)

    def solve(rate: float) -> Point:
        prices = Prices.of(packed, prior.split_bits, rate)
        search = exact.solve if prior.options.exact else lookahead.look_ahead
        return point(search(packed, depth, prices, effort)[1])

    # A greedy tree is there at once, should the search be stopped, and says where to look first.
    leaf, guess = point(packed.commonest), point(packed.commonest)
    for _ in range(2):
        rate = max(
            hull.going_rate(guess, score, len(rows)) / (2 if guess is leaf else 1), least_rate
        )
        prices = Prices.of(packed, prior.split_bits, min(rate, 0.4) if guess == leaf else rate)
        guess = point(lookahead.greedy(packed, min(depth, 5), prices, Stop())[1])
    if prior.options.exact:
        return hull.corners(solve, leaf, guess, score, len(rows), least_rate, effort.stop, to_beat)
    rate = hull.going_rate(guess, score, len(rows))
    rates = dict.fromkeys(max(rate * factor, least_rate) for factor in _LOOK_AHEAD_RATES)
    return [guess, leaf, *(solve(rate) for rate in rates if not effort.stop)]


def load_kernels(on_compile: Callable[[], None], leaf_noise: bool = False) -> None:
    """Load the compiled search from its cache, or else say so once and compile it."""

    class Announcer(event.Listener):
        said = False

        def on_start(self, _: object) -> None:
            if not self.said:
                self.said = True
                on_compile()

        def on_end(self, _: object) -> None:
            pass

    labels, bits = np.array([0, 1]), np.ones(1)
    rows = BitRows.of([labels == 0], labels, 2, bits)
    code = LeafCode(1.0, names_class=False)
    prices = LeafPrices.of(rows, bits, code, 0.0) if leaf_noise else Prices.of(rows, bits, 0.0)
    with event.install_listener("numba:compile", Announcer()):
        exact.solve(rows, 2, prices, Effort(Stop()))


CODE_BITS = 3.0
_FAVOURITE_MASS = 5 / 8
_RIVALS_MASS = 2 / 8


def favourites(prior: TreePrior, effort: Effort) -> tuple[dict[Tree, float], list[Point]]:
    """The trees that the reserved rows favour with their bits, and all that the search met."""
    way = prior.options.way
    if way == "code":
        return {}, []
    score = rule_score(
        prior, "mdl" if way == "learned" else prior.options.rule, len(prior.reserved)
    )
    points = candidates(prior, prior.reserved, score, effort)
    if effort.stop:  # An unfinished search could not be repeated by anyone who checks it.
        return {}, points
    best = best_of(points, score).tree
    if way == "holdout":
        return {best: 0.0}, points
    return shares(best, [point.tree for point in points]), points


def shares(best: Tree, met: list[Tree]) -> dict[Tree, float]:
    """The bits of the learned prior's trees. They leave an eighth of the mass to the code."""
    rivals = list(dict.fromkeys(tree for tree in met if tree != best))
    bits = {tree: math.log2(len(rivals) / _RIVALS_MASS) for tree in rivals}
    return {best: -math.log2(_FAVOURITE_MASS + (0 if rivals else _RIVALS_MASS)), **bits}


def paid(prior: TreePrior, tree: Tree, favoured: dict[Tree, float]) -> Point:
    """A tree's mistakes on the certifying rows, and its bits under the prior."""
    code = prior.bits(tree) + (CODE_BITS if prior.options.way == "learned" else 0.0)
    # A mixture gives a tree at least the mass that either of its parts does.
    bits = min(code, favoured.get(tree, math.inf))
    return Point(int(prior.wrong(tree)[prior.certifying].sum()), bits, tree)


def priced(prior: TreePrior, tree: Tree, favoured: dict[Tree, float]) -> Priced:
    mistakes, bits, _ = paid(prior, tree, favoured)
    return Priced(tree, mistakes, bits, prior.options.way if bits == favoured.get(tree) else "code")
