"""Recompute a model's certificate from the model and its data."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from occamkit.models import first_format
from occamkit.models.applying import columns_for
from occamkit.models.assessment import Met, Range
from occamkit.models.data import COPIES, Data
from occamkit.models.gathering import labelled, on_rows
from occamkit.models.kinds import kind_of
from occamkit.models.model import Model
from occamkit.models.ordering import in_one_order
from occamkit.models.roles import broken_down, groups_in, pattern_digest, timed
from occamkit.models.signs import series_of
from occamkit.models.splits import NotOffered
from occamkit.models.trees.search.parallel import Stop, effort
from occamkit.numerics.arrays import Bools
from occamkit.reading.features.column import Column
from occamkit.reading.features.frame import Frame
from occamkit.reading.features.labels import labels_as_stored
from occamkit.reading.options import DataOptions
from occamkit.reading.signs.inputs import row_numbers
from occamkit.records import to_json
from occamkit.workers import Jobs

_EXACT = ("rows", "mistakes", "majority_error", "paid_by", "period")
_EXACT_BY_KIND = {"tree": ("tree", "leaves", "vote"), "scorecard": ("scorecard",)}
_ROUNDED_BY_KIND = {"tree": ("bits", "code_bits"), "scorecard": ("bits",)}
_SINCE_FORMAT_2 = ("positive", "confusion")
_ROUNDING = 1e-9
_IMPROVED = ("betting", "dirichlet")  # The method that groups had, and the one that they have.
_OTHER_TABLE = "the table is not the one that the model was fitted on"
_READ_OTHERWISE = (
    ", or it is read otherwise than it was for this model of format 1, as a workbook's long "
    "decimals and merged cells are. In that case, fit it again"
)


def stored_reading(model: Model, options: DataOptions) -> DataOptions:
    return replace(options, exact_labels=model.exact_labels, missing=model.missing)


def data_of(model: Model, frame: Frame, options: DataOptions) -> tuple[Data, Bools]:
    """The rows as the fit had them, and which of the table's those are."""
    options = stored_reading(model, options)
    label = frame.places_of([model.label])[0]
    labels = labels_as_stored(frame, label, model.classes, options)
    data, kept = labelled(frame, label, labels, options)
    columns = columns_for(model, frame, options, list(model.columns)).values()
    if model.reader >= 4:
        columns = {each.name: _spelled_as_stored(each) for each in columns}.values()
    data = replace(data, columns=[on_rows(column, kept) for column in columns], reader=model.reader)
    if model.group == COPIES:
        data = replace(data, groups=row_numbers([*series_of(data), pl.Series(data.labels)]))
    elif model.group is not None:
        data = replace(data, groups=groups_in(frame.needed(model.group).filter(kept), data))
    if model.time is not None:
        data = timed(data, frame, model.time, kept, options)
    if model.by is not None:
        data = broken_down(data, model.by.column, frame.needed(model.by.column).filter(kept))
    others = zip(model.left_out.items(), frame.places_of(list(model.left_out)), strict=True)
    data = replace(
        data,
        group=model.group,
        offered=max(model.offered, len(columns) + len(model.left_out)),
        left_out={
            name: was if was == "constant" else _digest_of_ids(model, frame, j)
            for (name, was), j in others
        },
        # Older models do not state the words.
        skipped=data.skipped._replace(words=()),
    )
    return data, kept


def _spelled_as_stored(column: Column) -> Column:
    """The fit took each category's commonest spelling."""
    stored = {column.place_of(level): level for level in column.reading.levels}
    return replace(column, levels=[stored.get(n, level) for n, level in enumerate(column.levels)])


def _digest_of_ids(model: Model, frame: Frame, index: int) -> str:
    if model.reader == 1:
        return first_format.ids_digest(frame, index)
    return pattern_digest(frame, index, model.reader)


def faults(model: Model, frame: Frame, options: DataOptions, jobs: Jobs) -> Iterator[str]:
    """Each way in which the model is not what this table certifies."""
    data, kept = data_of(model, frame, options)
    data, _ = in_one_order(data)
    digest = first_format.data_digest(data, frame, kept) if model.reader == 1 else data.digest()
    if (digest, data.left_out) != (model.data_sha256, model.left_out):
        yield _OTHER_TABLE + (_READ_OTHERWISE if model.reader == 1 else "")
    else:
        yield from recomputed_faults(model, data, jobs)


def recomputed_faults(model: Model, data: Data, jobs: Jobs) -> Iterator[str]:
    """Those that show when the model's figures are worked out again from its sorted rows."""
    try:
        with effort(jobs, None, Stop()) as work:
            found = kind_of(model.options).recompute(data, model, work)
    except NotOffered as fault:
        yield str(fault)
    else:
        yield from _misstatements(model, found)


def _misstatements(model: Model, found: Model) -> Iterator[str]:
    """A limit holds if it is no tighter than today's, which a later theorem may have improved."""
    ours, stated = found.certificate, model.certificate
    if not ours.upper * (1 - _ROUNDING) <= stated.upper <= 1:
        yield f"its certificate says {stated.upper:.6g}, but the data give {ours.upper:.6g}"
    kind = model.options.model
    wrong = [
        key
        for key in (*_EXACT_BY_KIND[kind], *_EXACT)
        if getattr(found, key) != getattr(model, key)
    ]
    for key in (*_ROUNDED_BY_KIND[kind], *(_SINCE_FORMAT_2 if model.reader > 1 else ())):
        if not _alike(to_json(getattr(found, key)), to_json(getattr(model, key))):
            wrong.append(key)
    if model.reader > 1 and not _measures_hold(model, found):
        wrong.append("measures")
    if model.reader > 1 and not _requirements_hold(model, found):
        wrong.append("requirements")
    has_risks = model.reader >= 4 or model.risks is not None  # Earlier formats stated none.
    if has_risks and not _ranges_hold(model.risks or (), found.risks or ()):
        wrong.append("risks")
    if not _groups_hold(model, found):
        wrong.append("groups")
    assumes = tuple(clause for clause in stated.assumes if clause in ours.assumes)
    method = ours.method if (stated.method, ours.method) == _IMPROVED else stated.method
    if not _alike(
        to_json(replace(stated, upper=ours.upper, method=method, assumes=assumes)), to_json(ours)
    ):
        wrong.append("certificate's terms")
    if wrong:
        yield f"it misstates its {', '.join(wrong)}"


def _measures_hold(model: Model, found: Model) -> bool:
    stated = model.measures or {}
    ours = found.measures or {}
    return stated.keys() == ours.keys() and all(
        _alike(ours[name].observed, each.observed)
        and each.at_least <= ours[name].at_least + _ROUNDING
        for name, each in stated.items()
    )


def _ranges_hold(stated: Sequence[Range], ours: Sequence[Range]) -> bool:
    return len(stated) == len(ours) and all(
        each.at_least <= own.at_least + _ROUNDING
        and each.at_most >= own.at_most - _ROUNDING
        and _alike(to_json(own), to_json(replace(each, at_least=own.at_least, at_most=own.at_most)))
        for each, own in zip(stated, ours, strict=True)
    )


def _groups_hold(model: Model, found: Model) -> bool:
    if model.by is None or found.by is None:
        return model.by is found.by
    stated, ours = (
        {("", 0, name): gap for name, gap in by.gaps.items()}
        | {(g.name, g.rows, name): each for g in by.groups for name, each in g.measures.items()}
        for by in (model.by, found.by)
    )
    return stated.keys() == ours.keys() and _ranges_hold(
        [stated[key] for key in ours], [*ours.values()]
    )


def _requirements_hold(model: Model, found: Model) -> bool:
    stated, ours = model.requirements, found.requirements
    if stated is None or ours is None:
        return stated is ours
    if len(stated.checks) != len(ours.checks) or stated.met != all(c.met for c in stated.checks):
        return False
    return all(map(_check_holds, stated.checks, ours.checks))


def _check_holds(stated: Met, ours: Met) -> bool:
    overstated = stated.bound - ours.bound if ">" in ours.requirement else ours.bound - stated.bound
    is_same = stated.requirement == ours.requirement and _alike(ours.observed, stated.observed)
    return is_same and overstated <= _ROUNDING and (ours.met or not stated.met)


def _alike(ours: Any, stated: Any) -> bool:
    """Equal JSON, but for the last digits of a number."""
    if isinstance(ours, dict) and isinstance(stated, dict):
        return ours.keys() == stated.keys() and all(_alike(ours[key], stated[key]) for key in ours)
    if isinstance(ours, list) and isinstance(stated, list):
        return len(ours) == len(stated) and all(map(_alike, ours, stated))
    if isinstance(ours, float) and isinstance(stated, float):
        return math.isclose(ours, stated)
    return bool(ours == stated)
