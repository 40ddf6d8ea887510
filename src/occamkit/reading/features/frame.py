"""A table of data from a file or from memory, before its columns have types."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from occamkit.errors import TableError, nearest, quoted
from occamkit.numerics.arrays import Ints
from occamkit.reading import names
from occamkit.reading.features.native import saved_categories, typed_series
from occamkit.reading.features.numbers import shows_a_point
from occamkit.reading.formats.detect import format_of, read_grid
from occamkit.reading.formats.encodings import is_unicode
from occamkit.reading.formats.excel import check_calculated
from occamkit.reading.formats.frames import native
from occamkit.reading.formats.in_memory import plain, series_of
from occamkit.reading.formats.parquet import read_parquet, saved_by_pandas, saved_index
from occamkit.reading.formats.source import opened
from occamkit.reading.grid import Grid
from occamkit.reading.layout.roles import name_columns
from occamkit.reading.layout.totals import without_totals
from occamkit.reading.options import ReadOptions

INDEX = "(index)"
_CELLS_AT_ONCE = 2**17
# The other captions of totals, such as Max and All, could be names in a table of data.
_TOTALS = {"total", "totals", "sum", "summe", "gesamt", "average", "mean", "mittelwert", "moyenne"}


@dataclass(frozen=True)
class Frame:
    """Columns that are made only when they are asked for. ``place`` names a row.

    ``series`` gives a column as numbers or text, and ``typed`` with the type that its source has.
    ``index`` names those that are no data, and ``written`` has the names that were tidied.
    ``totals`` are the places, among the source's rows, of those that were dropped as totals. With
    ``own_numbers``, the source's numbers were not typed by a person, so a dot marks decimals. Where
    the caller has no flag for that, one cannot ask about it either. ``encoding`` is that of a text
    file, unless it is Unicode.
    """

    source: str
    names: Sequence[str]
    rows: int
    series: Callable[[int], pl.Series]
    typed: Callable[[int], pl.Series]
    place: Callable[[int], str]
    remarks: tuple[str, ...] = ()
    index: Collection[str] = (INDEX,)
    written: Mapping[str, str] = field(default_factory=dict)
    totals: Sequence[int] = ()
    own_numbers: bool = False
    can_ask: bool = True
    encoding: str | None = None

    def places_of(self, wanted: Sequence[str]) -> list[int]:
        """Where the columns that a model needs are."""
        counts = Counter(self.names)
        exact = {name: j for j, name in enumerate(self.names) if counts[name] == 1}
        places = [exact.get(names.cleaned(name)) for name in wanted]
        for name, place in zip(wanted, places, strict=True):
            if place is None and not names.matches(name, self.names):
                raise TableError(
                    f"{self.source} lacks the column {quoted(name)}, which the model needs. "
                    f"{nearest(name, self.names)}"
                )
        return [
            names.find(name, self.names, self.source) if place is None else place
            for name, place in zip(wanted, places, strict=True)
        ]

    @cached_property
    def shows_a_point(self) -> bool:
        """Whether some column has a dot that can only mark decimals."""
        return any(shows_a_point(self.series(j)) for j in range(len(self.names)))

    def needed(self, name: str) -> pl.Series:
        """The cells of a column that a model needs."""
        return self.series(self.places_of([name])[0]).rename(name)

    def column(self, name: str) -> pl.Series:
        """The cells of a column that the user named."""
        index = names.find(name, self.names, self.source)
        return self.series(index).rename(self.names[index])

    def with_index(self, columns: Sequence[pl.Series]) -> "Frame":
        """With further columns that describe its rows, and are no data."""
        width = len(self.names)
        added = [cells.name for cells in columns]
        return replace(
            self,
            names=[*self.names, *added],
            series=lambda j: self.series(j) if j < width else columns[j - width],
            typed=lambda j: self.typed(j) if j < width else columns[j - width],
            index=(*self.index, *added),
        )

    def at(self, rows: Ints) -> "Frame":
        """Only these rows, which keep their places in the source."""
        return replace(
            self,
            rows=len(rows),
            series=lambda j: self.series(j).gather(rows),
            typed=lambda j: self.typed(j).gather(rows),
            place=lambda row: self.place(int(rows[row])),
        )

    def find_id(self) -> int | None:
        return next((j for j, n in enumerate(self.names) if names.is_role(n, names.IDS[:2])), None)


def read_frame(
    path: Path,
    options: ReadOptions,
    *,
    keep_all_rows: bool = False,
    known: Collection[str] | None = None,
    expected_encoding: str | None = None,
) -> Frame:
    """``keep_all_rows`` is for output that must line up with the rows.

    Totals are then dropped only given the ``known`` categories, none of which is a total's caption.
    """
    with opened(path, options) as given:
        source = replace(given, expected_encoding=expected_encoding)
        kind = format_of(source)
        if kind == "parquet":
            table = read_parquet(source)
            saved = saved_by_pandas(source.name, source.path)
            frame = frame_of(table, source.name)
            typed = saved_categories(table, source.path, saved)
            index = [frame.names[table.columns.index(n)] for n in saved_index(table, saved)]
            return replace(frame, typed=typed, index=(INDEX, *index))
        whole, columns, _ = name_columns(read_grid(source, options, keep_all_rows))
        encoding = None if kind == "workbook" or is_unicode(source.encoding) else source.encoding
    grid = whole
    remarks = whole.remarks
    if not keep_all_rows or known is not None:
        label = names.matches(options.label or "", grid.names)
        place = label[0] if label else None
        grid, notes = without_totals(grid, columns, None, place, True, words=_TOTALS)
        if known and any(_holds(whole, row, known) for row in _dropped(whole, grid)):
            grid = whole
            notes = ()
        remarks += tuple(note.message for note in notes if not keep_all_rows)
    if kind == "workbook":
        check_calculated(grid, options.ignore)

    at_once = max(_CELLS_AT_ONCE // max(grid.rows, 1), 1)

    @lru_cache(maxsize=1)
    def block(start: int) -> pl.Series:
        return _end_to_end(grid, columns[start : start + at_once])

    def cells(j: int) -> pl.Series:
        return block(j - j % at_once).slice(j % at_once * grid.rows, grid.rows)

    return Frame(
        grid.source,
        [grid.names[j] for j in columns.tolist()],
        grid.rows,
        cells,
        cells,
        grid.place,
        remarks,
        written=grid.written,
        totals=_dropped(whole, grid),
        own_numbers=kind != "delimited",
        encoding=encoding,
    )


def _end_to_end(grid: Grid, columns: Ints) -> pl.Series:
    """The cells of some columns, one column after another.

    A wide table comes in many pieces, and asking each piece for each column would take minutes.
    """
    if len(columns) == 1:
        return grid.cells(int(columns[0]))
    parts = [piece.words.gather(piece.codes[:, columns].ravel()) for piece in grid.pieces]
    by_row = pl.concat(parts, rechunk=True)
    return by_row.gather(np.arange(len(by_row)).reshape(-1, len(columns)).T.ravel())


def _dropped(whole: Grid, kept: Grid) -> list[int]:
    if kept.rows == whole.rows:
        return []
    return np.flatnonzero(~np.isin(whole.lines, kept.lines)).tolist()


def _holds(grid: Grid, row: int, categories: Collection[str]) -> bool:
    texts = (text.strip().casefold() for text in grid.texts(row))
    return any(text in categories for text in texts if not names.TOTALS.isdisjoint(text.split()))


def _length(values: Any) -> int:
    """0 for a single value. NumPy would copy a Polars column just to count its dimensions."""
    return len(values) if isinstance(values, pl.Series) or np.ndim(values) else 0


def frame_of(table: Any, source: str = "X") -> Frame:
    """Anyone's frame, or a dict of columns."""
    given = table
    table = native(table)
    pairs = list(table.to_dict().items() if isinstance(table, pl.DataFrame) else table.items())
    header = [
        names.cleaned(str(name)) or (f"(column {j + 1})" if j else INDEX)
        for j, (name, _) in enumerate(pairs)
    ]
    if len(set(header)) < len(header):
        raise TableError(f"{source} repeats a column name. Rename one.")
    sizes = {_length(values) for _, values in pairs}
    if len(sizes) != 1 or not (rows := sizes.pop()):
        raise TableError(f"{source} needs at least one row, and columns of equal length.")

    @cache
    def series(j: int) -> pl.Series:
        return plain(series_of(pairs[j][1], f"column {quoted(pairs[j][0])}"))

    @lru_cache(maxsize=1)
    def typed(j: int) -> pl.Series:
        name, values = pairs[j]
        values = given[name] if hasattr(given, "column_names") else values  # Arrow knows more.
        return typed_series(values, f"column {quoted(name)}")

    written = {name: str(raw) for name, (raw, _) in zip(header, pairs, strict=True) if name != raw}
    return Frame(
        source, header, rows, series, typed, lambda row: f"{source}, row {row + 1}", written=written
    )
