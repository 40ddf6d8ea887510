"""From a certified tree over numbered splits to a model that stands on its own."""

import numpy as np

from occamkit.certificate import Certificate
from occamkit.numerics.arrays import Ints
from occamkit.trees.methods.single import Certified
from occamkit.trees.model import Leaf, Model, Question
from occamkit.trees.prior import TreePrior
from occamkit.trees.tree import Tree, leaves


def model_of(prior: TreePrior, chosen: Certified, also_assumes: tuple[str, ...] = ()) -> Model:
    """Everything about a model that follows from its tree, without a search."""
    data, options = prior.data, prior.options
    rows, certifying = len(data.labels), len(prior.certifying)
    assumes = (*_assumptions(prior), *also_assumes)
    error = chosen.mistakes / certifying
    fresh = chosen.part == "holdout"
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
        bits=chosen.bits,
        paid_by=chosen.part,
        certificate=Certificate(
            chosen.upper, float(options.delta), "binomial", certifying, "row", error, fresh, assumes
        ),
        tree=described(prior, chosen.tree, np.arange(rows)),
        curve=(),
        warnings=(),
        data_sha256=data.digest(),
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


def _assumptions(prior: TreePrior) -> tuple[str, ...]:
    options = prior.options
    skipped = any(note.code == "unlabelled" for note in prior.data.notes)
    tries = "no other depth, seed or option was tried"
    if options.tried > 1:
        tries = f"this is one of at most {options.tried:.10g} settings that were listed beforehand"
    return (
        "the rows are independent draws from the data that you will meet",
        "the columns were not chosen or built by looking at the labels",
        "the classes and the columns' types were known beforehand",
        tries,
        *(["you will meet only rows like those that have a label"] if skipped else []),
    )
