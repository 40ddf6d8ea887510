"""The columns that describe the rows to the certificate: their groups, times and slices."""

import hashlib
from dataclasses import replace

import numpy as np
import polars as pl

from occamkit.errors import TableError, quoted
from occamkit.models.data import Data
from occamkit.numerics.arrays import Bools, Ints
from occamkit.reading import names
from occamkit.reading.features.categories import shown
from occamkit.reading.features.frame import Frame
from occamkit.reading.features.moments import written
from occamkit.reading.features.reading import first_reading
from occamkit.reading.grid import distinct
from occamkit.reading.lexicon import spelled_once
from occamkit.reading.options import DataOptions
from occamkit.reading.signs.inputs import may_name_people, people_among
from occamkit.reading.signs.people import grouping, repeats
from occamkit.reading.signs.values import Values
from occamkit.spelling import option

_MOST_SLICES = 60
_NAMELESS = "(missing)"


def grouped(data: Data, name: str, cells: pl.Series, kept: Bools, frame: Frame) -> Data:
    """By a column that the user named."""
    groups, words = _numbered(cells.filter(kept))
    if (nameless := (words == "").to_numpy()[groups]).any():
        raise TableError(f"{frame.place(int(np.flatnonzero(kept)[nameless][0]))}: it has no group.")
    if not (groups := groups_in(cells.filter(kept), data)).any():
        raise TableError(
            f"{frame.source}: all the rows are in one group, {quoted(words[0])}. Some groups must "
            "fit the model, and others certify it."
        )
    return replace(data, groups=groups, group=name)


def groups_in(cells: pl.Series, data: Data) -> Ints:
    """Each row's group. Two spellings are one group, and a row without a name is its own."""
    groups, words = _numbered(cells)
    if data.reader < 3:
        return groups
    spelling, _ = distinct(spelled_once(words, data.exact_labels))
    place = np.where((words == "").to_numpy(), -1, spelling.astype(np.intp))[groups]
    return Values("", place, words).as_groups()


def timed(data: Data, frame: Frame, name: str, kept: Bools, options: DataOptions) -> Data:
    """With the times by which the latest rows are known, read as any column of the table is."""
    index = names.find(name, frame.names, frame.source)
    column = first_reading(frame, index, options)
    said = f"{quoted(column.name)} must be a date or a number in every row."
    if column.type not in ("date", "number"):
        why = [note.wording for note in column.notes if note.code == "as-categories"]
        raise TableError(" ".join([f"{frame.source}: {said}", *why]))
    if (unknown := np.isnan(column.values) & kept).any():
        raise TableError(f"{frame.place(int(unknown.argmax()))}: {said}")
    moments, place = np.unique(column.values[kept], return_inverse=True)
    words = pl.Series(moments).cast(pl.String).str.strip_suffix(".0")
    if column.type == "date":
        words = pl.Series([written(each, "date") for each in moments.tolist()])
    return replace(data, times=Values(column.name, place, words, is_time=True))


def grouped_by_people(
    data: Data, frame: Frame, kept: Bools, options: DataOptions
) -> tuple[Data, list[str]]:
    """With it come the columns that name people, which are no features unless that is accepted."""
    cells = {
        name: frame.series(j).filter(kept).rename(name)
        for j, name in enumerate(frame.names)
        if may_name_people(name) and name not in (data.label, data.group)
    }
    people = [each for each in people_among(cells.values()) if repeats(each)]
    column, dependence, notes = grouping(people, data.groups, options.accept, keyword="groups")
    data = replace(data, notes=(*data.notes, *notes))
    if column is None:
        return data, []
    groups = groups_in(cells[column.name], data)
    data = replace(data, groups=groups, group=column.name, dependence=dependence)
    return data, [each.name for each in people]


def broken_down(data: Data, name: str, cells: pl.Series) -> Data:
    """With the column ``by`` which the measures are also given. Its values are sorted."""
    word_of, words = _numbered(cells)
    in_order = words.arg_sort().to_numpy()  # So that a tie of two spellings has one outcome.
    rows = np.argsort(np.argsort(in_order)[word_of], kind="stable")
    spelled = spelled_once(words.gather(word_of[rows]), data.exact_labels).replace("", _NAMELESS)
    values = spelled.unique().to_frame("word")
    by_size = pl.col("word").cast(pl.Float64, strict=False)
    words = values.sort(pl.col("word") == _NAMELESS, by_size, "word").to_series()
    place = np.empty(len(rows), np.intp)
    place[rows] = spelled.cast(pl.Enum(words)).to_physical().to_numpy()
    if name == data.label:
        raise TableError(f"{option('by')} names the label. Recall and specificity are by class.")
    if not 2 <= len(words) <= _MOST_SLICES:
        advice = "Cut it into a few ranges first." if len(words) > 1 else "Name another."
        raise TableError(
            f"{option('by')} needs a column of 2 to {_MOST_SLICES} values, but {quoted(name)} has "
            f"{len(words):,}. {advice}"
        )
    return replace(data, by=Values(name, place, words))


def pattern_digest(frame: Frame, index: int, reader: int) -> str:
    """Of how a column's cells repeat, in any file format, and for reader 4 in any order."""
    pattern = _numbered(frame.series(index))[0]
    if reader >= 4:
        pattern = np.sort(np.bincount(pattern))
    return hashlib.sha256(pattern.astype("<i8").data).hexdigest()


def _numbered(cells: pl.Series) -> tuple[Ints, pl.Series]:
    word_of, words = distinct(cells.cast(pl.String).fill_null(""))
    places, words = distinct(pl.Series(shown(words), dtype=pl.String))
    return places[word_of].astype(np.intp), words
