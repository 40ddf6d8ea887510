"""Parquet files, with the index that pandas may have saved in them."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from occamkit.errors import TableError, quoted
from occamkit.reading.formats.in_memory import grid_of
from occamkit.reading.formats.source import MOST_EXPANSION, Source
from occamkit.reading.grid import Grid
from occamkit.reading.names import LABELS, cleaned, is_role

_FEW_CELLS = 2**25


def scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path, glob=False, hive_partitioning=False)


def flat(table: pl.LazyFrame) -> pl.LazyFrame:
    """A column for each field of a struct, named like ``metric.acc``, as for an object in JSON.

    Where the labels are a struct, it is one answer with several parts, and so are the others.
    """
    schema = table.collect_schema()
    structs = [name for name, kind in schema.items() if isinstance(kind, pl.Struct)]
    if not structs or any(is_role(name, LABELS) for name in structs):
        return table
    columns: dict[str, pl.Expr] = {}
    for place, (name, kind) in enumerate(schema.items()):
        for path, column in _fields(name, pl.nth(place), kind):
            if columns.setdefault(path, column) is not column:
                raise TableError(f"The table repeats the column name {quoted(path)}. Rename one.")
    return table.select(column.alias(path) for path, column in columns.items())


def _fields(name: str, column: pl.Expr, kind: object) -> Iterator[tuple[str, pl.Expr]]:
    if not isinstance(kind, pl.Struct):
        yield name, column
        return
    for place, field in enumerate(kind.fields):
        yield from _fields(f"{name}.{field.name}", column.struct[place], field.dtype)


def read_parquet(
    source: Source, nested: bool = True, only: Collection[str] | None = None
) -> pl.DataFrame:
    """Unless the table stays ``nested``, it is made flat. ``only`` names the columns to read."""
    with parquet_faults(source.name):
        table = scan(source.path.absolute())
        table = table if nested else flat(table)
        if only is not None:
            table = table.select(
                pl.nth([j for j, name in enumerate(table.collect_schema()) if name in only])
            )
        rows = table.select(pl.len()).collect().item()
        cells = rows * len(table.collect_schema())
        if cells > max(_FEW_CELLS, MOST_EXPANSION * source.path.stat().st_size):
            raise TableError(
                f"{source.name} holds {cells:,} cells, which is more than {MOST_EXPANSION:,} for "
                "each of its bytes. That is the limit."
            )
        return table.collect()


def parquet_grid(table: pl.DataFrame, name: str, path: Path) -> Grid:
    """A grid of a file's columns, which knows those that are an index."""
    index = {
        column: cleaned(column) or f"(index {table.columns.index(column) + 1})"
        for column in saved_index(table, saved_by_pandas(name, path))
    }
    return replace(grid_of(table.rename(index), name), index=frozenset(index.values()))


def saved_by_pandas(name: str, path: Path) -> dict[str, Any]:
    with parquet_faults(name), path.open("rb") as file, suppress(KeyError, TypeError, ValueError):
        saved = json.loads(pl.read_parquet_metadata(file)["pandas"])
        return {key: [*saved.get(key, [])] for key in ("index_columns", "columns") if key in saved}
    return {}


def saved_index(table: pl.DataFrame, saved: dict[str, Any]) -> list[str]:
    named = saved.get("index_columns", [])
    return [name for name in table.columns if name in named or name.startswith("__index_level_")]


@contextmanager
def parquet_faults(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise TableError(
            f"Cannot find {name}. Every worker must see it at the same path."
        ) from None
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = quoted(str(error).partition("\n")[0], 120)
        raise TableError(f"{name} is a truncated or damaged Parquet file: {cause}.") from None
