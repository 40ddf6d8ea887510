"""Arrays, dicts of columns and data frames as grids."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from occamkit.errors import TableError, quoted
from occamkit.numerics.arrays import Ints
from occamkit.reading.formats.frames import is_pandas, native
from occamkit.reading.grid import PIECE_CELLS, Grid, Piece, check_width, encodable, encode, narrowed
from occamkit.reading.names import cleaned

_SMALL_RANGE = 2**16
_CACHED_CELLS = 2**16


def grid_of(table: Any, source: str = "the table") -> Grid:
    """A 2-D array (whose columns are named by position), a dict of columns, or a frame."""
    table = native(table)
    if isinstance(table, pl.DataFrame):
        return grid_of_columns(source, table.columns, table.get_columns())
    if is_pandas(table) and table.ndim == 2:
        return _pandas_grid(source, table)
    if isinstance(table, Mapping):
        names = [str(name) for name in table]
        columns = [series_of(values, f"column {quoted(name)}") for name, values in table.items()]
        return grid_of_columns(source, names, columns)
    try:
        array = table if isinstance(table, np.ndarray) else np.array(table, dtype=object)
    except ValueError:
        array = np.empty(0)
    if array.ndim != 2:
        raise TableError(
            "The table must be a path, a 2-D array with a row per example and a column per "
            "candidate, a dict of columns, or a data frame."
        )
    check_width(source, array.shape[1])
    return _array_grid(source, [str(j) for j in range(array.shape[1])], array)


def series_of(values: Any, what: str) -> pl.Series:
    """One column of any kind. Python objects become text, and None and NaN become null."""
    values = native(values)
    if isinstance(values, pl.DataFrame) and values.width == 1:
        return values.to_series()
    if isinstance(values, pl.Series):
        return values
    if is_pandas(values) and values.shape[1:] == (1,):
        values = values.iloc[:, 0]
    if hasattr(values, "isna") and not isinstance(getattr(values, "dtype", None), np.dtype | None):
        values = [None if gap else each for each, gap in zip(values, values.isna(), strict=True)]
    if isinstance(values, np.ndarray) and values.shape[1:] == (1,):
        values = values[:, 0]
    if isinstance(values, list | tuple):  # Its items may be lists, of any lengths.
        values = np.fromiter(values, object, len(values))
    if np.ma.is_masked(values):
        values = values.tolist()
    array = np.asarray(values) if hasattr(values, "dtype") else np.array(values, dtype=object)
    if array.ndim != 1:
        raise TableError(f"Expected one value per row in {what}, but its shape is {array.shape}.")
    if array.dtype.kind in "biuf":
        return pl.Series(array, nan_to_null=True)
    return pl.Series([_text(value) for value in array.tolist()], dtype=pl.String)


def _text(value: object) -> str | None:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    text = str(value.tolist() if isinstance(value, np.ndarray) else value)
    if not isinstance(value, str) and text in ("None", "nan", "<NA>", "NaT"):
        return None
    return encodable(text)


def _pandas_grid(source: str, frame: Any) -> Grid:
    levels = frame.index.names
    index = []
    if len(levels) > 1 or levels[0] is not None:
        index = [f"(index {n})" if name is None else str(name) for n, name in enumerate(levels, 1)]
    elif frame.index.has_duplicates or frame.index.dtype.kind == "M":  # As its CSV would be read.
        index = [""]
    # An index that was also kept as a column says nothing more.
    names = [str(name) for name in frame.columns]
    kept = {name: n for n, name in enumerate(index) if name not in names}
    if not kept and len(kinds := set(frame.dtypes)) == 1 and isinstance(kinds.pop(), np.dtype):
        return _array_grid(source, [*map(cleaned, names)], frame.to_numpy())
    every = [
        *((name, frame.index.get_level_values(n).array) for name, n in kept.items()),
        *frame.items(),
    ]
    columns = [series_of(values, f"column {quoted(name)}") for name, values in every]
    grid = grid_of_columns(source, [*kept, *names], columns)
    return replace(grid, index=frozenset(map(cleaned, kept)))


def _row_ranges(source: str, rows: int, columns: int) -> Iterator[range]:
    if not columns:
        raise TableError(f"{source} has no columns, so no candidates.")
    step = max(PIECE_CELLS // columns, 1)
    return (range(start, min(start + step, rows)) for start in range(0, rows, step))


def _lines(rows: range) -> NDArray[np.int64]:
    return np.arange(rows.start + 1, rows.stop + 1)


def _array_grid(source: str, names: Sequence[str], array: NDArray[Any]) -> Grid:
    ranges = _row_ranges(source, *array.shape)
    if array.dtype.kind in "iu" and array.itemsize > 1 and not np.ma.is_masked(array):
        array = _as_bytes(np.asarray(array))
    return Grid.of(
        source, names, (_piece(array[r.start : r.stop], _lines(r)) for r in ranges), "row"
    )


def _as_bytes(array: NDArray[Any]) -> NDArray[Any]:
    """The same numbers as bytes, if they all fit. Each part is copied while it is in cache."""
    narrow = np.empty_like(array, np.uint8)
    source, target = (array.T, narrow.T) if array.flags.f_contiguous else (array, narrow)
    step = max(_CACHED_CELLS // max(source.shape[1], 1), 1)
    for start in range(0, len(source), step):
        part = source[start : start + step]
        if not 0 <= np.bitwise_or.reduce(part, axis=None) < 256:
            return array
        target[start : start + step] = part
    return narrow


def _piece(block: NDArray[Any], lines: Ints) -> Piece:
    if block.dtype.kind == "b" and not np.ma.is_masked(block):
        return Piece(np.asarray(block, np.uint8), pl.Series(["false", "true"]), lines)
    if block.dtype.kind in "iu" and not np.ma.is_masked(block):
        high = int(np.bitwise_or.reduce(block, axis=None))  # Negative if any cell is.
        if 0 <= high < _SMALL_RANGE:  # Class numbers are their own codes.
            words = pl.Series([str(number) for number in range(high + 1)])
            return Piece(narrowed(np.asarray(block), high + 1), words, lines)
    return encode(series_of(block.ravel(), "the table"), lines)


def grid_of_columns(source: str, names: Sequence[str], columns: Sequence[pl.Series]) -> Grid:
    check_width(source, len(names))
    height = len(columns[0]) if columns else 0
    for name, column in zip(names, columns, strict=True):
        if len(column) != height:
            raise TableError(
                f"{source}: column {quoted(name)} has {len(column):,} rows, but "
                f"{quoted(names[0])} has {height:,}."
            )
    by_type: dict[pl.DataType, list[int]] = {}
    columns = [plain(column) for column in columns]
    for index, column in enumerate(columns):
        by_type.setdefault(column.dtype, []).append(index)
    frames = [(js, pl.DataFrame({str(j): columns[j] for j in js})) for js in by_type.values()]
    ranges = _row_ranges(source, height, len(names))
    return Grid.of(
        source,
        [cleaned(name) for name in names],
        (_mixed_piece(frames, len(names), r) for r in ranges),
        "row",
    )


def fits_numpy(kind: pl.DataType) -> bool:
    """Whether it is an integer of at most 64 bits."""
    return kind.is_integer() and not str(kind).endswith("128")


def plain(column: pl.Series) -> pl.Series:
    if hasattr(column.dtype, "ext_storage"):  # Such as pandas' periods, in Parquet.
        column = column.to_physical()
    kind = column.dtype
    if kind.is_float():
        has_nan = np.count_nonzero(np.isnan(column.to_numpy())) > column.null_count()
        return column.fill_nan(None) if has_nan else column
    if kind.is_integer() or kind in (pl.String, pl.Boolean):
        return column
    if kind.is_nested() or kind in (pl.Object, pl.Binary, pl.Duration):
        return pl.Series([_text(value) for value in column.to_list()], dtype=pl.String)
    return column.cast(pl.String)


def _mixed_piece(frames: list[tuple[list[int], pl.DataFrame]], width: int, rows: range) -> Piece:
    """Encode the columns of each type together, then give the types one list of words."""
    parts = []
    for _, frame in frames:
        block = frame.slice(rows.start, len(rows))
        stacked = pl.concat(block.get_columns(), rechunk=True)
        if fits_numpy(stacked.dtype) and not stacked.has_nulls():
            parts.append(
                _piece(stacked.to_numpy().reshape(block.width, -1), np.arange(block.width))
            )
        else:
            parts.append(encode(stacked, np.arange(block.width)))
    words = pl.concat([part.words for part in parts])
    codes = np.empty((width, len(rows)), np.min_scalar_type(len(words)))
    first = 0
    for (columns, _), part in zip(frames, parts, strict=True):
        codes[columns] = part.codes.astype(codes.dtype) + first
        first += len(part.words)
    return Piece(codes.T, words, _lines(rows))
