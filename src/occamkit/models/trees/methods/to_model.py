"""From a certified tree over numbered splits to a model that stands on its own."""

from typing import NamedTuple

import numpy as np

from occamkit.evidence.budget import Budget
from occamkit.models.assessing import Sorting
from occamkit.models.measuring import Measured
from occamkit.models.origin import shared_fields
from occamkit.models.tree import Tree, classify, leaf_places, leaves
from occamkit.models.tree_model import Leaf, Question, TreeModel, TreeVote, questions_of
from occamkit.models.trees.prior import TreePrior
from occamkit.numerics.arrays import Ints


class Priced(NamedTuple):
    """A tree, and its bits under the prior.

    ``part`` is the part of the prior that gave those bits: code, learned or holdout.
    """

    tree: Tree
    bits: float
    part: str


def model_of(
    prior: TreePrior, chosen: Priced, vote: TreeVote | None = None, said: Ints | None = None
) -> TreeModel:
    """Certify a tree, or a vote that ``said`` these classes, and add all that follows from it."""
    data, options = prior.data, prior.options
    rows = len(data.labels)
    budget = Budget(options.delta, chosen.bits).among(options.tried)
    said = classify(chosen.tree, rows, prior.passes) if said is None else said
    certifying = prior.certifying_for(chosen.tree)
    measured = Measured(data, options, said, budget, prior.positive(), certifying)
    tree = described(prior, chosen.tree, np.arange(rows))
    count = sum(1 for _ in leaves(chosen.tree, np.arange(0), prior.passes))
    sorting = None if vote else Sorting(leaf_places(chosen.tree, rows, prior.passes), count, budget)
    asked = {each.column for each in questions_of(tree, vote)}
    return TreeModel(
        **shared_fields(measured, sorting, chosen.part, asked),
        tree=tree,
        leaves=count,
        optimal=False,
        code_bits=prior.bits(chosen.tree),
        curve=(),
        vote=vote,
    )


def described(prior: TreePrior, tree: Tree, rows: Ints) -> Question | Leaf:
    data = prior.data
    if isinstance(tree, int):
        return Leaf(data.classes[tree], tuple(prior.counts(rows).tolist()), _shares(prior, rows))
    yes = prior.passes(tree.split, rows)
    sides = described(prior, tree.yes, rows[yes]), described(prior, tree.no, rows[~yes])
    return Question(*prior.split(tree.split), *sides)


def _shares(prior: TreePrior, rows: Ints) -> tuple[float, ...] | None:
    if not prior.options.leaf_noise:
        return None
    counts = prior.counts(rows[np.isin(rows, prior.fitting, kind="table")])
    return tuple(prior.options.labels_code.probabilities(counts).tolist())
