"""Recompute a model's certificate from the model and its data."""

import math
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from occamkit.tables.features import Frame, typed
from occamkit.tables.lexicon import Lexicon
from occamkit.tables.options import ReadOptions
from occamkit.trees.data import Data, column_digest, columns_by_name, labelled
from occamkit.trees.methods import method_of
from occamkit.trees.methods.searched import NotOffered
from occamkit.trees.model import Model
from occamkit.trees.prior import make_prior
from occamkit.trees.search.parallel import Stop, effort
from occamkit.workers import Jobs

_EXACT = ("tree", "rows", "mistakes", "leaves", "majority_error", "paid_by", "vote")
_ROUNDED = ("bits", "code_bits")


def data_of(model: Model, frame: Frame, options: ReadOptions) -> Data:
    label, *places = columns_by_name(frame, [model.label, *model.columns])
    columns = [
        replace(typed(frame, j, kind, model.decimal(name, options.decimal)), name=name)
        for j, (name, kind) in zip(places, model.columns.items(), strict=True)
    ]
    data = labelled(frame, label, columns, replace(options, exact_labels=model.exact_labels))
    # Older models do not state the words, and the sentences that all state come first.
    data = replace(data, skipped=data.skipped._replace(words=()))
    keys = Lexicon.of(
        pl.Series([str(name) for name in (*data.classes, *model.classes)])
    ).key.tolist()
    if keys[: len(data.classes)] == keys[len(data.classes) :]:
        data = replace(data, classes=model.classes)  # A file cannot tell 1 from 1.0 or "1".
    others = zip(model.left_out, columns_by_name(frame, list(model.left_out)), strict=True)
    data = replace(data, left_out={name: column_digest(frame, j) for name, j in others})
    return replace(data, offered=max(model.offered, len(columns) + len(model.left_out)))


def faults(model: Model, data: Data, jobs: Jobs) -> Iterator[str]:
    """Each way in which the model is not what these rows certify."""
    if (data.digest(), data.left_out) != (model.data_sha256, model.left_out):
        yield "the table is not the one that the model was fitted on"
        return
    prior = make_prior(data, model.options, patient=True)
    try:
        with effort(jobs, None, Stop()) as work:
            found = method_of(model.options).recompute(prior, model, work)
    except NotOffered as fault:
        yield str(fault)
    else:
        yield from _misstatements(model, found)


def _misstatements(model: Model, found: Model) -> Iterator[str]:
    ours, stated = found.certificate, model.certificate
    if not math.isclose(ours.upper, stated.upper, rel_tol=1e-12):
        yield f"its certificate says {stated.upper:.6g}, but the data give {ours.upper:.6g}"
    wrong = [key for key in _EXACT if getattr(found, key) != getattr(model, key)]
    wrong += [key for key in _ROUNDED if not math.isclose(getattr(found, key), getattr(model, key))]
    assumes = stated.assumes[: len(ours.assumes)]
    if replace(stated, upper=ours.upper, assumes=assumes) != ours:
        wrong.append("certificate's terms")
    if wrong:
        yield f"it misstates its {', '.join(wrong)}"
