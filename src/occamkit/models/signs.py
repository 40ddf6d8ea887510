"""Evidence against a model's certificate, in its rows and in its results."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import polars as pl

from occamkit.errors import quoted
from occamkit.models.data import COPIES, Data
from occamkit.notes import Mend, Note
from occamkit.numerics.arrays import Bools, Ints, floats
from occamkit.reading import meanings, names
from occamkit.reading.features.column import CATEGORIES, Column
from occamkit.reading.features.frame import Frame
from occamkit.reading.signs import inputs
from occamkit.reading.signs.labels import chosen_labels, merged_note, told_apart
from occamkit.reading.signs.patterns import (
    Advice,
    group_or_accept,
    patterns_in,
    ranges_of,
    times_of,
)
from occamkit.reading.signs.statistics import turning_point
from occamkit.reading.signs.values import Values
from occamkit.spelling import option

_WITNESSES = 30
_MOST_WITNESSES = 500
_FIRST_ROWS = 200


def misleading(column: Column, kept: Bools, offered: int, accept: Collection[str]) -> Note | None:
    """A mend for a column that holds only for these very rows, or the fault if that is accepted.

    A number that is the only column on offer must have been meant as a feature.
    """
    name = quoted(column.name)
    is_date = column.type == "date"
    if column.type not in ("number", "date") or (offered == 1 and not is_date):
        return None
    if inputs.tells_row_time(column.name, column.values, is_date):
        code = inputs.ROW_TIME
        said = f"{name} is the row's own time, and new rows will be later."
    elif not is_date and inputs.counts_rows(column.values[kept]):
        code = inputs.ROW_NUMBER
        said = f"{name} only counts the rows."
    else:
        return None
    if code in accept:
        return Note(code, said, serious=True)
    return Mend(code, f"{said} It is left out. If it is a feature, pass {option('accept', code)}.")


def with_signs(
    data: Data, frame: Frame, whole: Sequence[Column], kept: Bools, accept: Collection[str]
) -> Data:
    """``whole`` are the columns that may describe a row, on the rows without a label too."""
    notes = [*_merged_labels(data, frame, kept)]
    series = series_of(data)
    if data.groups is None and (copies := inputs.copies_in(series, data.labels)):
        groups, note = copies.grouped(accept)
        notes.append(note)
        if groups is not None:
            data = replace(data, groups=groups, group=COPIES, dependence=copies.dependence)
    taken = {*data.by_name, data.label, data.group}
    if data.times is not None:
        taken.add(data.times.name)
    others = {name: j for j, name in enumerate(frame.names) if name not in taken}
    fine_features = (  # One at a time, since each takes several times its column's memory.
        _values(column)
        for column, cells in zip(data.columns, series, strict=True)
        if inputs.may_cluster(column.name, cells)
    )
    times, suspects = [], []
    for name, j in others.items():
        if _is_time(name, frame.series(j)):
            times.append(Values.of(name, frame.series(j)))
        elif inputs.may_cluster(name, cells := frame.series(j).filter(kept)):
            suspects.append(Values.of(name, cells))
    if not kept.all():
        other_columns = chain(
            map(_values, whole[:_MOST_WITNESSES]), (each for each in times if each.known.all())
        )
        notes += chosen_labels(
            ~kept, ((quoted(each.name), ranges_of(each)) for each in other_columns)
        )
    for column in chain(fine_features, suspects):
        if data.by is not None and column.name == data.by.name:
            continue  # The user says that these are all its values.
        advice = group_or_accept(column.name, keyword="groups")
        notes += inputs.clustered_labels(column, series, data.labels, data.groups, advice)
    return replace(data, notes=(*data.notes, *notes), context=[each.at(kept) for each in times])


def series_of(data: Data) -> list[pl.Series]:
    return [pl.Series(column.name, column.values) for column in data.columns]


def _values(column: Column) -> Values:
    if column.type not in CATEGORIES:
        return Values.of_numbers(column.name, column.values)
    words = "=" + pl.Series(list(column.levels), dtype=pl.String)  # No category is a number.
    return Values(column.name, np.nan_to_num(column.values, nan=-1).astype(np.intp), words)


def _is_time(name: str, cells: pl.Series) -> bool:
    first = cells.head(_FIRST_ROWS)
    plain_name = names.in_words(name)
    is_named = meanings.is_period(plain_name) or meanings.is_row_time(plain_name)
    if not (is_named or any(map(str.isnumeric, set(str(first.cast(pl.String).to_list()))))):
        return False  # No date is without figures.
    return times_of(Values.of(name, first)) is not None


def _merged_labels(data: Data, frame: Frame, kept: Bools) -> Iterator[Note]:
    """Spellings of a label that some column tells apart."""

    def features(rows: Bools) -> Iterator[tuple[str, Ints]]:
        return ((each.name, _values(each).kinds[rows]) for each in data.columns[:_WITNESSES])

    if any(note.code == "merged-labels" for note in data.notes):
        cells = frame.series(list(frame.names).index(data.label)).filter(kept).cast(pl.String)
        if found := told_apart(cells, data.labels, features):
            yield merged_note("merged-labels", "The labels", *found)


def merged_categories(column: Column, cells: pl.Series, data: Data, kept: Bools) -> Iterator[Note]:
    """Spellings of a category that the labels tell apart, such as the genotypes AA and Aa."""
    if any(note.code == "merged-categories" for note in column.notes):
        known = ~np.isnan(column.values)
        labels = data.labels[known[kept]]
        rows = kept & known
        spelled = cells.filter(rows).cast(pl.String)
        merged = column.values[rows].astype(np.intp)
        if found := told_apart(spelled, merged, lambda some: [(data.label, labels[some])]):
            yield merged_note("merged-categories", f"In {quoted(column.name)},", *found)


def in_mistakes(data: Data, wrong: Bools, certifying: Ints) -> Iterator[Note]:
    """Whether a model's mistakes drift with the rows' time, or cluster by the day."""
    is_fresh = len(certifying) == len(wrong)
    later = "Keep only the rows from then on."
    if data.times is not None:
        if not is_fresh:
            later = (
                f"{later[:-1]}, or let fewer of the latest certify, as with "
                f"{option('certify', 'holdout:0.1')}."
            )
        yield from _in_period(data.times.at(certifying), wrong[certifying], later, is_fresh)
        return
    for column in data.context:
        if not is_fresh:
            later = f"To certify on the latest rows, pass {option('time', column.name)}."
        advice = group_or_accept(column.name, keyword="groups")
        results = {"the error": floats(wrong)}
        yield from patterns_in(column, results, data.groups, None, advice, later)


def _in_period(times: Values, wrong: Bools, later: str, is_fresh: bool) -> Iterator[Note]:
    """A mean over a period in which the error rose says little of what comes after it."""
    turn = turning_point(floats(wrong), times.moments) if len(wrong) else None
    if turn is not None and wrong[times.moments >= turn].mean() < wrong.mean():
        return
    by_day = option("group", times.name, keyword="groups")
    advice = Advice(f"pass {by_day}" if is_fresh else f"pass {by_day} in place of {option('time')}")
    yield from patterns_in(times, {"the error": floats(wrong)}, None, None, advice, later)
