"""Other libraries' frames and series, and the index that pandas gives to their rows."""

import sys
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from typing import Any

import numpy as np
import polars as pl

from occamkit.errors import TableError, listed, quoted
from occamkit.notes import Note


def is_pandas(thing: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(thing, pandas.DataFrame | pandas.Series)


def native(thing: Any) -> Any:
    """Any frame or series as Polars', except one of pandas. Anything else stays as it is."""
    if isinstance(thing, pl.LazyFrame):
        return thing.collect()
    if is_pandas(thing) or isinstance(
        thing, np.ndarray | Mapping | list | tuple | pl.DataFrame | pl.Series
    ):
        return thing
    if _came_from_pandas(thing):
        return thing.to_pandas()
    import narwhals as nw

    found = nw.from_native(thing, pass_through=True, allow_series=True)
    if isinstance(found, nw.LazyFrame):
        found = found.collect()
    if isinstance(found, nw.DataFrame | nw.Series) and is_pandas(found.to_native()):
        return found.to_native()
    if isinstance(found, nw.DataFrame):
        return found.to_polars()
    if isinstance(found, nw.Series):
        return _series(thing, found.to_polars)
    if hasattr(thing, "__arrow_c_array__"):  # Arrow's record batches and plain arrays.
        is_batch = hasattr(thing, "schema")
        return pl.DataFrame(thing) if is_batch else _series(thing, lambda: pl.Series(thing))
    return thing


def _series(column: Any, convert: Callable[[], pl.Series]) -> pl.Series:
    """Polars lacks some of Arrow's encodings, so such a column is read value by value."""
    try:
        return convert()
    except (pl.exceptions.ComputeError, pl.exceptions.PanicException):
        return pl.Series(column.to_pylist())


def _came_from_pandas(thing: Any) -> bool:
    """Whether it is an Arrow table that remembers an index, which only pandas can restore."""
    arrow = sys.modules.get("pyarrow")
    if arrow is None or not isinstance(thing, arrow.Table | arrow.RecordBatch):
        return False
    saved = (thing.schema.pandas_metadata or {}).get("index_columns", [])
    return any(isinstance(name, str) for name in saved) and find_spec("pandas") is not None


def aligned(table: Any, labels: Any) -> tuple[Any, Any, list[Note]]:
    """The table and its labels, with pandas' objects in the order of the first one's index."""
    columns = table if isinstance(table, Mapping) else {"the table": table}
    things = [
        *((quoted(k) if columns is table else k, v) for k, v in columns.items()),
        ("the labels", labels),
    ]
    indexed = [(name, thing) for name, thing in things if is_pandas(thing)]
    if len(indexed) < 2:
        return table, labels, []
    moved: dict[int, Any] = {}
    notes: dict[str, Note] = {}
    for name, thing in indexed[1:]:
        moved[id(thing)], note = in_order(thing, name, indexed[0][1].index, indexed[0][0])
        notes |= {note.code: note} if note else {}
    if columns is table and any(moved.get(id(c), c) is not c for c in columns.values()):
        table = {name: moved.get(id(column), column) for name, column in table.items()}
    return table, moved.get(id(labels), labels), list(notes.values())


def in_order(thing: Any, name: str, index: Any, first: str) -> tuple[Any, Note | None]:
    """A pandas object, called ``name``, in the order of the ``index`` of ``first``.

    Indexes with the same values in another order are matched, but that is a fault if one is the
    default. Other indexes are matched by position if one is the default and the other is no small
    shift of it. Otherwise they are refused.
    """
    if thing.index.equals(index) or len(thing) != len(index):  # Unequal lengths are refused later.
        return thing, None
    if is_reordered(thing.index, index):
        message = (
            f"The rows of {name} were put in the order of {first}, by their index. If that is "
            "right, call .sort_index() on both. To match them by position, .reset_index(drop=True)."
        )
        # The default index may name the rows, or may only count rows that were already shuffled.
        unsure = is_default(index) or is_default(thing.index)
        return thing.reindex(index), Note("by-index", message, serious=unsure)
    # What was made from arrays has only the default index, which names no row.
    for plain, other in (index, thing.index), (thing.index, index):
        if is_default(plain) and not _is_shifted(other):
            message = f"Rows of {first} and {name} were matched by position, as one has no index."
            return thing, Note("by-position", message)
    unknown = list(_unknown(thing.index, index)[:3])
    example = f", such as in {listed(unknown)}" if unknown else ""
    raise TableError(
        f"The indexes of {first} and {name} disagree{example}. If their rows match by position, "
        "call .reset_index(drop=True) on both."
    )


def is_reordered(own: Any, index: Any) -> bool:
    """Whether two indexes name the same rows, each once."""
    unique = own.is_unique and index.is_unique
    return bool(unique and len(own) == len(index) and _unknown(own, index).empty)


def _unknown(own: Any, index: Any) -> Any:
    return own[~own.isin(index)] if own.nlevels == index.nlevels else own


def is_default(index: Any) -> bool:
    """Whether an index only counts the rows, from 0."""
    return index.nlevels == 1 and list(index) == list(range(len(index)))


def _is_shifted(index: Any) -> bool:
    """Whether it counts up in step with the default index, and nearly covers it."""
    return (
        index.dtype == np.int64
        and abs(index[0]) <= max(len(index) / 10, 1)
        and bool((np.diff(index) == 1).all())
    )
