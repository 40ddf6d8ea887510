"""From a certified tree over numbered splits to a model that stands on its own."""

from typing import NamedTuple

import numpy as np

from occamkit.certify.basis import Basis, Fitted
from occamkit.certify.budget import Budget
from occamkit.certify.issue import BINOMIAL, issue
from occamkit.numerics.arrays import Ints
from occamkit.trees.model import Leaf, Model, Question
from occamkit.trees.prior import TreePrior
from occamkit.trees.tree import Tree, leaves


class Priced(NamedTuple):
    """A tree, its mistakes on the certifying rows, and its bits under the prior.

    ``part`` is the part of the prior that gave those bits: code, learned or holdout.
    """

    tree: Tree
    mistakes: int
    bits: float
    part: str


def model_of(prior: TreePrior, chosen: Priced) -> Model:
    """Certify a tree, and add everything about a model that follows from it without a search."""
    data, options, rows = prior.data, prior.options, len(prior.data.labels)
    budget = Budget(options.delta, chosen.bits).among(options.tried)
    basis = Basis(
        Fitted(options.tried),
        fresh=chosen.part == "holdout",
        skipped=data.skipped,
        in_pipeline=data.in_pipeline,
    )
    certificate = issue(chosen.mistakes, len(prior.certifying), budget, bound=BINOMIAL, basis=basis)
    return Model(
        reading=data.reading,
        label=data.label,
        classes=tuple(data.classes),
        columns={column.name: column.type for column in data.columns},
        decimal_commas=tuple(column.name for column in data.columns if column.decimal_comma),
        left_out=dict(data.left_out),
        exact_labels=data.exact_labels,
        offered=data.offered,
        options=prior.options,
        rows=rows,
        mistakes=int(prior.wrong(chosen.tree).sum()),
        leaves=sum(1 for _ in leaves(chosen.tree, np.arange(0), prior.passes)),
        optimal=False,
        majority_error=1 - int(np.bincount(data.labels).max()) / rows,
        code_bits=prior.bits(chosen.tree),
        bits=float(budget.bits),
        paid_by=chosen.part,
        certificate=certificate,
        tree=described(prior, chosen.tree, np.arange(rows)),
        curve=(),
        warnings=(),
        data_sha256=data.digest(),
        reader=2,
    )


def described(prior: TreePrior, tree: Tree, rows: Ints) -> Question | Leaf:
    data = prior.data
    if isinstance(tree, int):
        return Leaf(data.classes[tree], tuple(prior.counts(rows).tolist()), _shares(prior, rows))
    yes = prior.passes(tree.split, rows)
    sides = described(prior, tree.yes, rows[yes]), described(prior, tree.no, rows[~yes])
    return Question(*prior.splits[tree.split], *sides)


def _shares(prior: TreePrior, rows: Ints) -> tuple[float, ...] | None:
    if not prior.options.leaf_noise:
        return None
    counts = prior.counts(rows[np.isin(rows, prior.fitting, kind="table")])
    return tuple(prior.options.labels_code.probabilities(counts).tolist())
