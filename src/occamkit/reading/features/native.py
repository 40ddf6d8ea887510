"""Columns with the types that pandas, Polars, Arrow and NumPy give them.

Each becomes numbers, durations, booleans, an ``Enum`` if its categories have an order, a
``Categorical`` if they have none, or text. Dates and times become ISO text, which loses nothing.
"""

from collections.abc import Callable, Mapping
from importlib.util import find_spec
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from occamkit.reading.formats.in_memory import plain, series_of


def typed_series(values: Any, what: str) -> pl.Series:
    kind = getattr(values, "dtype", None)
    if type(values) is np.ndarray and values.ndim == 1 and values.dtype.kind in "biuf":
        return pl.Series(values, nan_to_null=True)
    if hasattr(values, "combine_chunks"):
        return _of_arrow(values.combine_chunks(), what)
    if str(kind) == "category":  # Of pandas.
        levels = typed_series(np.asarray(kind.categories), what)  # type: ignore[union-attr]
        return _categories(levels, values.array.codes, values.array.ordered)
    if getattr(kind, "kind", "") in ("M", "m") and isinstance(kind, np.dtype):
        values = pl.Series(np.ma.filled(values, "NaT").astype(f"{kind.kind}8[us]"))
    elif not isinstance(values, pl.Series) and getattr(kind, "kind", "O") in "Obiuf":
        values = _of_numbers(values) if _may_hide_numbers(values) else values
    cells = series_of(values, what)
    if isinstance(cells.dtype, pl.Enum | pl.Categorical | pl.Duration):
        return cells
    if cells.dtype.is_decimal():  # By way of text, each becomes its nearest double.
        return cells.cast(pl.String).cast(pl.Float64)
    return plain(cells)


def _may_hide_numbers(values: Any) -> bool:
    kind = getattr(values, "dtype", None)
    return np.ma.is_masked(values) or not isinstance(kind, np.dtype) or kind.kind == "O"


def _of_numbers(values: Any) -> Any:
    """Python objects as a column of numbers, if that is what they all are."""
    items = values.tolist() if hasattr(values, "tolist") else list(values)
    kinds = {kind for kind in set(map(type, items)) if kind.__name__ not in ("NoneType", "NAType")}
    if not kinds or bool in kinds or not all(issubclass(kind, Real) for kind in kinds):
        return values
    whole = kinds == {int} and all(type(x) is not int or abs(x) < 2**63 for x in items)
    given = [x if type(x) in kinds else None for x in items]
    return pl.Series(given, dtype=pl.Int64 if whole else pl.Float64, strict=False)


def _of_arrow(array: Any, what: str) -> pl.Series:
    if not hasattr(array, "dictionary"):
        return typed_series(pl.Series(array), what)
    levels = typed_series(pl.Series(array.dictionary), what)
    return _categories(
        levels, pl.Series(array.indices).fill_null(-1).to_numpy(), array.type.ordered
    )


def _categories(levels: pl.Series, codes: Any, ordered: bool) -> pl.Series:
    texts = levels.cast(pl.String)
    cells = texts.append(pl.Series([None], dtype=pl.String)).gather(np.asarray(codes, np.int64))
    declared = texts.drop_nulls().unique(maintain_order=True)
    return cells.cast(pl.Enum(declared) if ordered else pl.Categorical)


def saved_categories(
    table: pl.DataFrame, path: Path, saved: Mapping[str, Any]
) -> Callable[[int], pl.Series]:
    """A Parquet file's typed columns. Only pyarrow can read the order of pandas' categories."""
    declared = {
        each.get("field_name"): bool((each.get("metadata") or {}).get("ordered"))
        for each in saved.get("columns", [])
        if isinstance(each, dict) and each.get("pandas_type") == "categorical"
    }
    ordered: Any = {}
    if any(declared.values()) and find_spec("pyarrow"):
        from pyarrow import parquet

        ordered = parquet.read_table(path, columns=[name for name in declared if declared[name]])

    def typed(j: int) -> pl.Series:
        name = table.columns[j]
        own = name in getattr(ordered, "column_names", ())
        cells = typed_series(ordered[name] if own else table[name], name)
        if name in declared and not own and cells.dtype != pl.Categorical:
            return cells.cast(pl.String).cast(pl.Categorical)
        return cells

    return typed
