"""From a certified tree over numbered splits to a model that stands on its own."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from occamkit.errors import counted, listed
from occamkit.evidence.basis import Basis, Fitted
from occamkit.evidence.budget import Budget
from occamkit.evidence.measures import MEASURES
from occamkit.evidence.prevalence import are_equal, prevalence_clause
from occamkit.models.model import (
    Leaf,
    MeasureLimit,
    Model,
    Question,
    Required,
    TreeVote,
    columns_asked,
)
from occamkit.models.tree import Tree, classify, leaves
from occamkit.models.trees.methods.measuring import Measured, positive_of
from occamkit.models.trees.prior import TreePrior
from occamkit.notes import Note
from occamkit.numerics.arrays import Ints
from occamkit.reading.features.column import Column, ColumnReading
from occamkit.spelling import option

_NEARLY_ALL = 0.9  # Of the rows that should not be flagged, so that it suits any mix of classes.


class Priced(NamedTuple):
    """A tree, and its bits under the prior.

    ``part`` is the part of the prior that gave those bits: code, learned or holdout.
    """

    tree: Tree
    bits: float
    part: str


def model_of(
    prior: TreePrior, chosen: Priced, vote: TreeVote | None = None, said: Ints | None = None
) -> Model:
    """Certify a tree, or a vote that ``said`` these classes, and add all that follows from it."""
    data = prior.data
    options = prior.options
    rows = len(prior.data.labels)
    budget = Budget(options.delta, chosen.bits).among(options.tried)
    basis = Basis(
        Fitted(options.tried),
        unit="row" if data.groups is None else "group",
        fresh=chosen.part == "holdout",
        skipped=bool(data.skipped.rows),
        skipped_labels=tuple(data.skipped.words),
        in_pipeline=data.in_pipeline,
    )
    said = classify(chosen.tree, rows, prior.passes) if said is None else said
    positive = positive_of(prior)
    count = len(data.classes)
    measured = Measured(prior, said, budget, positive, prior.certifying_for(chosen.tree))
    tree = described(prior, chosen.tree, np.arange(rows))
    checks = tuple(map(measured.check, options.requirements))
    confusion = np.bincount(data.labels * count + said, minlength=count**2).reshape(count, count)
    period = _period(prior)
    majority_error = 1 - int(np.bincount(data.labels).max()) / rows
    assumes = [*prevalence_clause(options.prevalence)]
    if period is not None:
        assumes.append(f"you will meet rows like those from {period[0]} to {period[1]}")
    if options.prevalence is not None:
        majority_error = min(options.prevalence, 1 - options.prevalence)
    asked = set(columns_asked(tree, vote))
    return Model(
        reading=data.reading,
        label=data.label,
        classes=tuple(data.classes),
        columns={column.name: column.type for column in data.columns},
        decimal_commas=tuple(
            column.name for column in data.columns if column.reading.decimal == ","
        ),
        left_out=dict(data.left_out),
        exact_labels=data.exact_labels,
        offered=data.offered,
        options=prior.options,
        rows=rows,
        mistakes=int((said != data.labels).sum()),
        leaves=sum(1 for _ in leaves(chosen.tree, np.arange(0), prior.passes)),
        optimal=False,
        majority_error=majority_error,
        code_bits=prior.bits(chosen.tree),
        bits=float(budget.bits),
        paid_by=chosen.part,
        certificate=measured.certificate(replace(basis, reading=tuple(assumes))),
        tree=tree,
        curve=(),
        warnings=(
            *_flags_nearly_all(prior, confusion, positive),
            *_never_predicted(prior, confusion),
            *_no_precision(prior, positive),
        ),
        data_sha256=data.digest(),
        vote=vote,
        reader=data.reader,
        inputs=data.inputs,
        readings={each.name: _kept(each, each.name in asked) for each in data.columns},
        group=data.group,
        missing=data.missing,
        encoding=data.encoding,
        time=None if data.times is None else data.times.name,
        period=period,
        positive=None if positive is None else data.classes[positive],
        measures=None if positive is None else _measures(measured),
        confusion=tuple(map(tuple, confusion.tolist())),
        requirements=Required(all(check.met for check in checks), checks) if checks else None,
    )


def _kept(column: Column, asked: bool) -> ColumnReading:
    """The categories of a column that no question asks about are nobody's business."""
    if asked or column.type == "ordered":
        return column.reading
    return replace(column.reading, levels=(), spellings=(), formatted=None)


def _measures(measured: Measured) -> dict[str, MeasureLimit]:
    found = {}
    for name in "recall", "specificity", "precision":
        loss = measured.loss(MEASURES[name], measured.rows)
        found[name] = MeasureLimit(
            None if loss is None else 1 - loss, 1 - measured.upper(MEASURES[name])
        )
    if _has_equal_classes(measured.prior):
        found["precision"] = MeasureLimit(found["precision"].observed, 0.0)
    return found


def _has_equal_classes(prior: TreePrior) -> bool:
    """Unless something is required of precision, which is refused or accepted beforehand."""
    options = prior.options
    rows = np.bincount(prior.data.labels)
    required = any(not each.measure.is_mean for each in options.requirements)
    return prior.data.reader >= 3 and are_equal(rows) and not (options.prevalence or required)


def _no_precision(prior: TreePrior, positive: int | None) -> Iterator[Note]:
    if positive is not None and _has_equal_classes(prior):
        yield Note(
            "equal-classes",
            "No precision is certified, since the classes are exactly equal, and so were probably "
            f"chosen. For one, pass {option('prevalence')} and {option('positive')}.",
        )


def _period(prior: TreePrior) -> tuple[str, str] | None:
    """The first and the last time of the certifying rows, as they are written."""
    if prior.data.times is None or not len(prior.certifying):
        return None
    times, rows = prior.data.times, prior.certifying
    in_time = rows[np.argsort(times.moments[rows])]
    first, last = times.place[in_time[[0, -1]]].tolist()
    return times.words[first], times.words[last]


def _flags_nearly_all(prior: TreePrior, confusion: Ints, positive: int | None) -> Iterator[Note]:
    """Any recall can be certified that way, so a tree may pass and yet be of no use."""
    if positive is None or not prior.options.require:
        return
    others = np.delete(confusion, positive, axis=0)
    if others[:, positive].sum() >= _NEARLY_ALL * others.sum():
        yield Note(
            "flags-nearly-all",
            f"It predicts {listed([prior.data.classes[positive]])} for "
            f"{confusion[:, positive].sum():,} of {counted(int(confusion.sum()), 'row')}, so it "
            "hardly tells the classes apart. The search found no better tree that is certified to "
            "meet what you require. Lower the requirement, or bring more rows or better columns.",
        )


def _never_predicted(prior: TreePrior, confusion: Ints) -> Iterator[Note]:
    if len(ignored := np.flatnonzero(confusion.sum(axis=0) == 0)):
        classes = listed([prior.data.classes[k] for k in ignored.tolist()], most=3)
        remedy = (
            f"If those rows matter, use {option('class_weight', 'balanced')} or "
            f"{option('require', 'recall>=0.9')}."
        )
        if prior.options.class_weight or prior.options.require:
            remedy = "Ask for less, or bring more rows or better columns."
        yield Note(
            "never-predicts",
            f"It never predicts {classes}, the true class of "
            f"{counted(int(confusion[ignored].sum()), 'row')}. {remedy}",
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
