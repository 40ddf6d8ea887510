"""What the methods share that search for one tree: its prior, and the way from it to a model.

Each way to certify is the Occam bound, under a prior that comes from the reserved rows.

- ``code``: the prior is the code for trees.
- ``holdout``: all of it lies on the one tree that was fitted to the reserved rows.
- ``learned``: most of it lies on a few trees that were fitted to them, and an eighth on the code.

If the search of the reserved rows is cut short, only the code is used.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from occamkit.evidence.budget import Budget
from occamkit.models.options import MOST_LEVELS, FitOptions
from occamkit.models.splits import NotOffered
from occamkit.models.tree import Tree, leaves, renumbered
from occamkit.models.tree_model import TreeModel
from occamkit.models.trees.methods.to_model import Priced, model_of
from occamkit.models.trees.prior import TreePrior
from occamkit.models.trees.search import exact, lookahead
from occamkit.models.trees.search.bitrows import BitRows
from occamkit.models.trees.search.compiling import announcing
from occamkit.models.trees.search.costs import AnyPrices, Prices
from occamkit.models.trees.search.every import SortedRows, ThresholdSearch
from occamkit.models.trees.search.hull import Point, Score, going_rate
from occamkit.models.trees.search.parallel import Effort, Stop
from occamkit.notes import Note
from occamkit.numerics.arrays import Floats, Ints
from occamkit.spelling import option
from occamkit.theory.likelihood import chance_error
from occamkit.theory.noise import Half
from occamkit.theory.rules import RULES, Profile, Settings

CODE_BITS = 3.0
_FAVOURITE_MASS = 5 / 8
_RIVALS_MASS = 2 / 8
_HINT_ROWS, _HINT_LEAVES = 50_000, 2
_loaded: set[object] = set()  # The kinds of search that this process has compiled.


class Searched(ABC):
    """A method that searches for one tree, and so can be stopped early."""

    can_stop = True
    optimal = True  # Whether a finished, exact search gives the best tree of all.

    @abstractmethod
    def choose(self, prior: TreePrior, work: Effort) -> tuple[Priced, list[Tree]]:
        """The tree to certify, and those that were met on the way."""

    @abstractmethod
    def reprice(self, prior: TreePrior, tree: Tree, work: Effort | None) -> Priced:
        """What a given tree pays. Without ``work``, no search is repeated, and it pays the code."""

    @abstractmethod
    def prices(self, rows: BitRows, split_bits: Floats, rate: float) -> AnyPrices:
        """What leaves and splits cost, where a bit is worth ``rate`` mistakes."""

    def load(self, options: FitOptions, classes: int, on_compile: Callable[[], None]) -> None:
        """Each kind of search is compiled apart, so a tiny one of the same kind is run."""
        kind = type(self), options.every_threshold, min(classes, 3), min(options.min_leaf, 2)
        if kind in _loaded:
            return
        labels = np.arange(8) % 2
        bits = np.ones(1)
        weights = np.ones(min(classes, 3), np.int64)
        with announcing(on_compile):
            if options.every_threshold:
                ranked = SortedRows.of([np.arange(8)], np.zeros(1, np.intp), labels, weights)
                ThresholdSearch(ranked, Prices.of(ranked, bits, 0.0), Effort(Stop())).solve(3)
            else:
                rows = BitRows.of([labels == 0], labels, weights, bits, min(options.min_leaf, 2))
                exact.solve(rows, 2, self.prices(rows, bits, 0.0), Effort(Stop()))
        _loaded.add(kind)

    def fit(self, prior: TreePrior, work: Effort) -> TreeModel:
        chosen, met = self.choose(prior, work)
        stopped = bool(work.stop)
        notes = list(prior.data.notes)
        if stopped:
            message = "The search was cut short, so a better tree may exist. The certificate holds."
            notes.append(Note("stopped", message))
        elif self.optimal and not prior.options.every_threshold:
            notes += _depth_hint(self, prior, chosen.tree)
        curve = {(prior.bits(tree), int(prior.wrong(tree).sum())) for tree in {chosen.tree, *met}}
        model = model_of(prior, chosen)
        return replace(
            model,
            optimal=self.optimal and prior.options.exact and not stopped,
            curve=tuple(sorted(curve)),
            warnings=(*notes, *model.warnings),
        )

    def recompute(self, prior: TreePrior, model: TreeModel, work: Effort) -> TreeModel:
        tree, splits = model.numbered()
        numbers = [number for split in splits if (number := prior.number_of(split)) is not None]
        if len(numbers) < len(splits):
            raise NotOffered("the tree asks a question that its prior does not offer")
        tree = renumbered(tree, numbers.__getitem__)
        return model_of(prior, self.reprice(prior, tree, None if model.paid_by == "code" else work))


def rule_score(prior: TreePrior, rule: str, rows: Ints, extra_bits: float = 0.0) -> Score:
    """A rule's score on some rows. Weighted or grouped rows count as fewer ordinary ones."""
    classes = len(prior.data.classes)
    (total, unit) = prior.size(rows)
    settings = Settings(Half(chance_error(classes)), delta=prior.options.delta)
    if rule == "bound":
        extra_bits = float(Budget(settings.delta, extra_bits).among(prior.options.tried).bits)
    count = max(round(total / unit), 1)

    def score(mistakes: Floats, bits: Floats) -> Floats:
        scaled = mistakes if unit == 1 else np.minimum(mistakes * (count / total), count)
        return RULES[rule](Profile(scaled, bits + extra_bits, count, classes), settings)

    return score


def shares(best: Tree, met: list[Tree]) -> dict[Tree, float]:
    """The bits of the learned prior's trees. They leave an eighth of the mass to the code."""
    rivals = list(dict.fromkeys(tree for tree in met if tree != best))
    bits = {tree: math.log2(len(rivals) / _RIVALS_MASS) for tree in rivals}
    return {best: -math.log2(_FAVOURITE_MASS + (0 if rivals else _RIVALS_MASS)), **bits}


def paid(prior: TreePrior, tree: Tree, favoured: dict[Tree, float]) -> Point:
    """A tree's weighted mistakes on the certifying rows, and its bits under the prior."""
    code = prior.bits(tree) + (CODE_BITS if prior.options.way == "learned" else 0.0)
    # A mixture gives a tree at least the mass that either of its parts does.
    bits = min(code, favoured.get(tree, math.inf))
    return Point(prior.cost(tree, prior.certifying), bits, tree)


def priced(prior: TreePrior, tree: Tree, favoured: dict[Tree, float]) -> Priced:
    bits = paid(prior, tree, favoured).bits
    return Priced(tree, bits, prior.options.way if bits == favoured.get(tree) else "code")


def _depth_hint(method: Searched, prior: TreePrior, tree: Tree) -> Iterator[Note]:
    """Whether splitting one of the worst leaves at the last level would pay for its bits."""
    options = prior.options
    rows = min(len(prior.data.labels), _HINT_ROWS)
    sample = np.linspace(0, len(prior.data.labels) - 1, rows).astype(np.intp)
    cost = 0
    last = []
    for said, reached, level in leaves(tree, sample, prior.passes):
        wrong = prior.counts(reached)
        wrong[said] = 0
        cost += int(wrong @ prior.weights)
        if level == options.depth < MOST_LEVELS and wrong.any():
            last.append((int(wrong.sum()), reached))
    if not last:
        return
    here = Point(cost, prior.bits(tree), tree)
    rate = going_rate(here, rule_score(prior, "mdl", sample), prior.size(sample)[0])
    for _, reached in sorted(last, key=lambda each: -each[0])[:_HINT_LEAVES]:
        packed = prior.bit_rows(reached, options.min_leaf)
        prices = method.prices(packed, prior.split_bits, rate)
        if prices.leaf(packed) > lookahead.greedy(packed, 2, prices, Stop())[0]:
            yield Note(
                "depth",
                "A deeper tree may do better. To choose between this and "
                f"{option('depth', options.depth + 1, keyword='max_depth')}, run both with "
                f"{option('tried', options.tried + 1)}, which pays for the extra look.",
            )
            return
