"""Signs in the inputs of a learner, where a column that foretells the label may be a feature."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from occamkit.errors import TableError, counted
from occamkit.notes import Note
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.tables import names
from occamkit.tables.dependence import Dependence
from occamkit.tables.features.frame import frame_of
from occamkit.tables.signs.patterns import SMALL_GROUP, Advice, clustered_by, has_small_groups
from occamkit.tables.signs.people import names_people
from occamkit.tables.signs.questions import COPIED_ROWS
from occamkit.tables.signs.statistics import are_copies
from occamkit.tables.signs.values import Values

ROW_NUMBER, ROW_TIME = "row-number", "row-time"
_TELLING_ROWS = 20
_MOST_COLUMNS = 200
_COINCIDENCES = (
    7.0  # Measurements would have so many equal pairs, and have none once in a thousand.
)
_ALIKE = 0.3
_COMMONEST = 3


def input_columns(given: Any, rows: int) -> list[pl.Series]:
    """The columns of a frame, an array or a list. Inputs of any other form show nothing."""
    table: Any = None
    if isinstance(given, Mapping) or hasattr(given, "columns"):
        table = given
    elif isinstance(given, np.ndarray) and given.ndim > 1:
        every = given.reshape(len(given), -1).T
        table = {
            f"x{j}": every[j] for j in range(0, len(every), -(-len(every) // _MOST_COLUMNS) or 1)
        }
    elif isinstance(given, list | tuple) or len(getattr(given, "shape", ())) == 1:
        table = {str(getattr(given, "name", None) or "x0"): given}
    with suppress(TableError, ValueError):
        if table is not None and (frame := frame_of(table)).rows == rows:
            wanted = [
                j
                for j, name in enumerate(frame.names)
                if j < _MOST_COLUMNS or names.fewest_people(names.folded(name))
            ]
            return [frame.series(j).rename(frame.names[j]) for j in wanted]
    return []


def may_name_people(name: str) -> bool:
    return bool(names.fewest_people(names.folded(name))) or names.is_role(name, names.IDS[:2])


def people_among(columns: Iterable[pl.Series]) -> list[Values]:
    """An id that recurs is one example with its repeats, and so is grouped in the same way."""
    named = (Values.of(cells.name, cells) for cells in columns if may_name_people(cells.name))
    return [each for each in named if names_people(each) or names.is_role(each.name, names.IDS[:2])]


def may_cluster(name: str, cells: pl.Series) -> bool:
    """A category that predicts is a feature, unless it is named like a site or is very fine."""
    if names.is_cluster(names.folded(name)):
        return True
    count = cells.n_unique()
    return SMALL_GROUP <= count <= 0.9 * len(cells) <= 2 * SMALL_GROUP * count


def clustered_labels(
    column: Values, labels: Ints, groups: Ints | None, advice: Advice
) -> Iterator[Note]:
    """With ``groups``, only a column that holds whole groups can add to them."""
    commonest = np.argsort(-np.bincount(labels), kind="stable")[:_COMMONEST]
    shares = [floats(labels == label) for label in commonest[: max(labels.max(), 1)]]
    if groups is not None:
        if not column.follows(groups):
            return
        shares = [floats(np.bincount(groups, each) / np.bincount(groups)) for each in shares]
        column = column.at(np.unique(groups, return_index=True)[1])
    named = names.is_cluster(column.fold)
    for share in shares if named or has_small_groups(column) else ():
        if found := [*clustered_by(column, {"the label": share}, advice, 0.0 if named else _ALIKE)]:
            yield from found
            return


def counts_rows(numbers: Floats) -> bool:
    """Whether whole numbers never coincide, although they lie so close that measurements would."""
    if len(numbers) < _TELLING_ROWS or not (np.abs(numbers) < 2**53).all() or (numbers % 1).any():
        return False
    steps = np.diff(np.sort(numbers)).astype(np.int64)
    if not steps.all():
        return False
    places = steps.sum() / np.gcd.reduce(steps) + 1
    return bool(len(numbers) * (len(numbers) - 1) / 2 / places >= _COINCIDENCES)


def tells_row_time(name: str, values: Floats, is_date: bool) -> bool:
    """Every row to come is later than these, so no rule about their time can carry over."""
    fold, steps = names.folded(name), np.diff(values[~np.isnan(values)])
    in_order = len(steps) >= _TELLING_ROWS and bool((steps >= 0).all() or (steps <= 0).all())
    if is_date:
        return in_order or names.is_row_time(fold)
    return names.is_row_time(fold) and (in_order or names.is_period(fold))


def row_numbers(columns: Sequence[pl.Series]) -> Ints:
    """A number for each row, in order of appearance, which is the same for equal rows."""
    rows = pl.DataFrame({str(j): cells for j, cells in enumerate(columns)}).hash_rows().to_numpy()
    _, first, kind = np.unique(rows, return_index=True, return_inverse=True)
    return np.asarray(np.argsort(np.argsort(first))[kind])


def copies_in(columns: Sequence[pl.Series], labels: Ints) -> tuple[Dependence, Ints | None] | None:
    """Any evidence of copied rows; and which rows are one example, where that can be told.

    Rows of a few codes may well be equal. Rows of several fine measurements, or of prose, are not.
    """
    if not columns or (len(columns) == 1 and columns[0].dtype.is_numeric()):
        return None  # One number is too little to know an example by.
    example = row_numbers([*columns, pl.Series(labels)])
    first = np.unique(example, return_index=True)[1]
    if len(first) == len(example):
        return None
    telling = sum(_fineness(cells.gather(first)) for cells in columns) > 1
    recur = telling and _TELLING_ROWS <= len(first) <= 0.75 * len(example)
    if not (recur or are_copies(example)):
        return None
    evidence = "Many rows are copies of others, far more than chance explains."
    if telling:
        evidence = (
            f"{counted(len(example) - len(first), 'row')} of {len(example):,} are copies of others."
        )
    return Dependence(
        COPIED_ROWS, evidence, "Keep each example once."
    ), example if telling else None


def _fineness(cells: pl.Series) -> int:
    if cells.n_unique() <= 0.8 * len(cells):
        return 0
    if cells.dtype.is_float():
        return int((cells != cells.floor()).any())
    return 2 * (cells.dtype == pl.String and Values.of("", cells.head(_MOST_COLUMNS)).is_prose)
