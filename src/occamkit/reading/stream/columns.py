"""Scoring Parquet cells as they are stored, which is many times quicker than by their words."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from occamkit.numerics.arrays import Bools
from occamkit.reading.classes import lexicon_of
from occamkit.reading.losses.gaps import nearly_labels
from occamkit.reading.stream.parquet import CELLS_AT_ONCE, RowRange, is_whole
from occamkit.reading.stream.plan import StreamPlan
from occamkit.reading.stream.tallies import MOST_LABELS, Block, Tally, id_keys, packed, skipping

_LONGEST_WORD = 1000


def tally_columns(rows: RowRange, plan: StreamPlan) -> Tally | None:
    """None where their words could give another result, or where a cell is at fault."""
    kinds = rows.schema.dtypes()
    columns = plan.columns.tolist()
    kept = np.ones(len(rows), bool)
    truth = None
    if plan.options.missing or plan.options.units or plan.answers:
        return None
    if plan.label is not None:
        families = {_family(kinds[j]) for j in [plan.label, *columns]}
        if len(families) > 1 or None in families:
            return None
        labels = _plain(rows.read([plan.label]).to_series())
        kept = labels.is_not_null().to_numpy()
        truth = _Truth(labels.drop_nulls())
        if len(truth.words) > MOST_LABELS:
            return None
    elif plan.options.cells is None or not all(
        is_whole(kinds[j]) or kinds[j] == pl.Float64 for j in columns
    ):
        return None

    count = int(np.count_nonzero(kept))
    losses: list[NDArray[Any]] = []
    unknown: dict[int, NDArray[np.uint64]] = {}
    for column in _columns(rows, columns, None if truth is None else truth.enum):
        column = column if count == len(rows) else column.filter(kept)
        loss = _marks(column, plan.cells) if truth is None else truth.wrong(column)
        if loss is None:
            return None
        if column.has_nulls():
            unknown[len(losses)] = packed(column.is_null().to_numpy())
        losses.append(packed(loss) if loss.dtype == bool else loss)
    if truth is not None and not truth.is_spelled_once(plan):
        return None
    ids = rows.ids(plan)
    keys = None if ids is None else id_keys(ids, kept, plan, rows.place)
    block = Block.of_columns(count, losses, unknown)
    classes = () if truth is None else truth.classes
    return Tally(block, keys, classes, *skipping(kept, rows.place), kept=kept)


def _family(kind: pl.DataType) -> str | None:
    """Cells of one family that are stored alike mean the same."""
    if is_whole(kind):
        return "flag" if kind == pl.Boolean else "whole"
    return "text" if kind in (pl.String, pl.Categorical, pl.Enum) else None


def _plain(column: pl.Series) -> pl.Series:
    column = column.alias("")  # Polars takes some names for patterns.
    if column.dtype.is_float():
        return column.fill_nan(None)
    return column.cast(pl.String) if _family(column.dtype) == "text" else column


def _columns(rows: RowRange, columns: Sequence[int], enum: pl.Enum | None) -> Iterator[pl.Series]:
    """Text that holds only labels comes as their numbers, which Polars decodes far quicker."""
    kinds = rows.schema.dtypes()
    narrow = all(kinds[j] in (pl.Int8, pl.UInt8, pl.Boolean) for j in columns)
    step = max(CELLS_AT_ONCE * (4 if narrow else 1) // len(rows), 1)
    for start in range(0, len(columns), step):
        some = columns[start : start + step]
        if enum is None or any(kinds[j] != pl.String for j in some):
            yield from map(_plain, rows.read(some))
            continue
        for j, column in zip(some, rows.read(some, enum), strict=True):
            numbers = column.alias("").to_physical()
            yield _plain(rows.read([j]).to_series()) if numbers.has_nulls() else numbers


class _Truth:
    """The labels. ``words`` gathers the wrong answers too, since one may respell its label."""

    def __init__(self, labels: pl.Series) -> None:
        self.labels = labels
        self.classes = labels.unique().sort().cast(pl.String).to_list()
        self.words = set(self.classes)
        self.enum = pl.Enum(self.classes) if labels.dtype == pl.String else None
        self.numbers = labels if self.enum is None else labels.cast(self.enum).to_physical()
        self.numbers = self.numbers.rechunk()
        self._flags = np.empty(len(labels), bool)

    def wrong(self, column: pl.Series) -> Bools | None:
        """The result lasts until the next call."""
        if (
            column.dtype == self.numbers.dtype
            and column.dtype.is_integer()
            and not column.has_nulls()
        ):
            flags = self._flags
            numbers = self.numbers.to_numpy()
            start = 0
            for chunk in column.get_chunks():  # Each is a view, where the whole would be a copy.
                rows = slice(start, start := start + len(chunk))
                np.not_equal(chunk.to_numpy(), numbers[rows], out=flags[rows])
            return flags
        wrong = column.ne_missing(self.labels)
        if column.dtype == pl.String:
            self.words.update(column.filter(wrong).unique().drop_nulls().head(MOST_LABELS + 1))
        return wrong.to_numpy() if len(self.words) <= MOST_LABELS else None

    def is_spelled_once(self, plan: StreamPlan) -> bool:
        if self.enum is None:
            return True
        texts = pl.Series(sorted(self.words), dtype=pl.String)
        if texts.is_empty() or texts.str.len_bytes().gt(_LONGEST_WORD).any():
            return False
        lexicon = lexicon_of(texts, plan.options)
        if len(np.unique(lexicon.key)) < len(texts) or lexicon.missing.any():
            return False
        classes = pl.Series(self.classes, dtype=pl.String)
        others = texts.filter(~texts.is_in(classes.implode()))
        return not nearly_labels(others, classes, len(self.labels), plan.options).any()


def _marks(column: pl.Series, cells: str) -> NDArray[Any] | None:
    worst = 0 if cells == "marks" else 1
    values = (column.cast(pl.UInt8) if column.dtype == pl.Boolean else column).fill_null(worst)
    marks = values.to_numpy()
    if marks.min() < 0 or marks.max() > 1:
        return None
    if column.dtype.is_float() and ((marks > 0) & (marks < 1)).any():
        return marks if worst else 1 - marks
    return np.asarray(marks == worst)
