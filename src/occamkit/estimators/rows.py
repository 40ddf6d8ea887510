"""The rows that a search is fitted on: what they show, and how their groups are passed on."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from occamkit.errors import OccamError, quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Ints, floats
from occamkit.reading.dependence import Dependence
from occamkit.reading.features.frame import frame_of
from occamkit.reading.signs import inputs
from occamkit.reading.signs.patterns import group_or_accept
from occamkit.reading.signs.people import grouping
from occamkit.reading.signs.statistics import is_related
from occamkit.reading.signs.values import Values


class InspectedRows(NamedTuple):
    """The ``groups`` to split by, which may have been found in the inputs for some ``dependence``.

    ``times`` are the columns that tell the rows' own time. ``assumes`` are clauses for the
    certificate.
    """

    groups: NDArray[Any] | None
    dependence: Dependence | None
    notes: tuple[Note, ...]
    times: list[pl.Series]
    assumes: tuple[str, ...]


def column_named(X: Any, name: str) -> pl.Series:
    """A column of ``X``, or a level of its index."""
    if not hasattr(X, "columns"):
        raise OccamError(f"groups names the column {quoted(name)}, but X is no frame.")
    frame = frame_of(X).with_index(inputs.index_columns(X))
    return frame.column(name)


def inspected(
    X: Any, labels: Ints, groups: NDArray[Any] | None, accept: Collection[str]
) -> InspectedRows:
    """The checks of ``fit``. Where that leaves a column out, this can only refuse."""
    columns = inputs.input_columns(X, len(labels))
    index = inputs.index_columns(X)
    given: Ints | None = None if groups is None else np.unique(groups, return_inverse=True)[1]
    people = inputs.people_among([*columns, *index])
    person, dependence, found = grouping(people, given, accept, "groups")
    notes = [*found]
    if person is not None:
        groups = given = person.as_groups()
    times = [cells for cells in columns if _is_row_time(cells)]
    counters = [cells for cells in columns if len(columns) > 1 and _counts_rows(cells)]
    features = [
        cells for cells in columns if all(cells is not each for each in (*times, *counters))
    ]
    if given is None and (copies := inputs.copies_in(features or inputs.sparse_halves(X), labels)):
        given, note = copies.grouped(accept)
        notes.append(note)
        if given is not None:
            groups = given
            dependence = copies.dependence
    dates = {cells.name: cells for cells in index if _is_row_time(cells)}
    for cells in *features, *(cells for cells in index if cells.name not in dates):
        if inputs.may_cluster(cells.name, cells):
            advice = group_or_accept(cells.name, keyword="groups")
            notes += inputs.clustered_labels(
                Values.of(cells.name, cells), features, labels, given, advice
            )
    notes += _telling(times, labels, inputs.ROW_TIME, "is the row's own time")
    notes += _telling(counters, labels, inputs.ROW_NUMBER, "only counts the rows")
    assumes = []
    if len(features) > 1 and (name := inputs.deciding_column(features, labels)) is not None:
        question, clause = inputs.known_in_advance(name, "", accept)
        notes.append(question)
        assumes.append(clause)
    return InspectedRows(
        groups, dependence, tuple(notes), [*times, *dates.values()], tuple(assumes)
    )


def _counts_rows(cells: pl.Series) -> bool:
    return cells.dtype.is_numeric() and inputs.counts_rows(floats(cells.to_numpy()))


def _is_row_time(cells: pl.Series) -> bool:
    if cells.dtype.is_numeric():
        return inputs.tells_row_time(cells.name, floats(cells.to_numpy()), is_date=False)
    if Values.of(cells.name, cells.head(100)).seconds is None:
        return False
    return inputs.tells_row_time(cells.name, Values.of(cells.name, cells).moments, is_date=True)


def _telling(columns: list[pl.Series], labels: Ints, code: str, what: str) -> Iterator[Note]:
    """Such a column does no harm unless the labels follow it."""
    for cells in columns:
        ranges = Values.of_numbers(cells.name, Values.of(cells.name, cells).moments).kinds
        commonest = np.argsort(-np.bincount(labels), kind="stable")[:3]
        if any(is_related(labels == label, ranges) for label in commonest):
            yield Note(
                code,
                f"{quoted(cells.name)} {what}, yet the labels follow it. What a model learns from "
                "that would not hold for new rows. Drop it from X.",
                serious=True,
            )


def group_keywords(model: Any) -> list[str]:
    """The keywords of ``fit`` through which an estimator, or its steps, take groups."""
    if get_config()["enable_metadata_routing"]:
        return sorted(get_routing_for_object(model).consumes("fit", ["groups"])) or (
            ["groups"] if has_fit_parameter(model, "groups") else []
        )
    if isinstance(model, Pipeline):
        steps = [(name, step) for name, step in model.steps if hasattr(step, "fit")]
        return [f"{name}__{keyword}" for name, step in steps for keyword in group_keywords(step)]
    splitter = getattr(model, "cv", None)
    by_groups = hasattr(splitter, "split") and get_routing_for_object(splitter).consumes(
        "split", ["groups"]
    )
    return ["groups"] if by_groups or has_fit_parameter(model, "groups") else []
