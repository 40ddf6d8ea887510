"""What a model of any kind keeps about its table and its fit."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from occamkit.evidence.basis import Fitted
from occamkit.models.assessing import Sorting, assess
from occamkit.models.measuring import Measured
from occamkit.reading.features.column import Column, ColumnReading


def shared_fields(
    measured: Measured, sorting: Sorting | None, paid_by: str, asked: Collection[str]
) -> dict[str, Any]:
    """The fields of ``Model``, for one that asks about the ``asked`` columns."""
    data, options = measured.data, measured.options
    assessment, notes = assess(measured, Fitted(options.tried), sorting, fresh=paid_by == "holdout")
    return vars(assessment) | {
        "reading": data.reading,
        "label": data.label,
        "classes": tuple(data.classes),
        "columns": {column.name: column.type for column in data.columns},
        "decimal_commas": tuple(each.name for each in data.columns if each.reading.decimal == ","),
        "left_out": dict(data.left_out),
        "set_aside": dict(data.set_aside),
        "exact_labels": data.exact_labels,
        "offered": data.offered,
        "options": options,
        "bits": float(measured.budget.bits),
        "paid_by": paid_by,
        "warnings": notes,
        "data_sha256": data.digest(),
        "reader": data.reader,
        "inputs": data.inputs,
        "readings": {each.name: _kept(each, each.name in asked) for each in data.columns},
        "group": data.group,
        "missing": data.missing,
        "encoding": data.encoding,
        "time": None if data.times is None else data.times.name,
    }


def _kept(column: Column, asked: bool) -> ColumnReading:
    """The categories of a column that no question asks about are nobody's business."""
    if asked or column.type == "ordered":
        return column.reading
    return replace(column.reading, levels=(), spellings=(), formatted=None)
