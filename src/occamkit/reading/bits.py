"""A user's own code lengths, from a file, a mapping or a sequence."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from occamkit.errors import TableError, counted, listed, quoted
from occamkit.numerics.arrays import Floats
from occamkit.reading.formats.detect import read_grid
from occamkit.reading.formats.source import opened
from occamkit.reading.lexicon import Lexicon
from occamkit.reading.names import cleaned, folded
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option


def read_bits(given: Any, names: Sequence[str], table: ReadOptions) -> Floats:
    """The bits of the candidates in order, then those of any other names that were given.

    A file of bits has the encoding and the decimal mark of its ``table``, where those were given.
    """
    if isinstance(given, str | os.PathLike):
        source = str(given)
        by_name = _read_file(Path(given), table)
    elif isinstance(given, Mapping) or hasattr(given, "items"):
        source = "bits"
        by_name = {cleaned(str(name)): value for name, value in given.items()}
    elif isinstance(given, Sequence | np.ndarray | pl.Series) and len(given) == len(names):
        source = "bits"
        by_name = dict(zip(names, given, strict=True))
    else:
        raise TableError(
            f"bits must hold one number for each of {counted(len(names), 'candidate')}."
        )
    if absent := [name for name in names if name not in by_name]:
        raise TableError(f"{source} gives no bits for the candidate {listed(absent)}.")
    order = [*names, *(by_name.keys() - set(names))]
    return np.array([_number(by_name[name], f"{source}, {quoted(name)}") for name in order])


def _number(value: Any, place: str, written: object = None) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not 0 <= number < 1e100:
        shown = quoted(value if written is None else written)
        raise TableError(f"{place}: bits must be a finite number, at least 0, but are {shown}.")
    return number


def _read_file(path: Path, table: ReadOptions) -> dict[str, float]:
    with opened(path, replace(table, progress=None)) as source:
        grid = read_grid(source, ReadOptions())
    header = [folded(name) for name in grid.names]
    if "name" not in header or "bits" not in header:
        raise TableError(
            f"{path} needs the columns 'name' and 'bits', but has {listed(grid.names)}."
        )
    names = map(cleaned, grid.words.gather(grid.column(header.index("name"))))
    words = grid.column(header.index("bits"))
    lexicon = Lexicon.of(grid.words.gather(words), table.decimal)
    values = np.where(lexicon.number, lexicon.value, np.nan)
    by_name: dict[str, float] = {}
    for row, (name, text) in enumerate(zip(names, grid.words.gather(words), strict=True)):
        if name in by_name:
            raise TableError(f"{grid.place(row)}: {quoted(name)} is listed twice.")
        if lexicon.ambiguous[row]:
            raise TableError(
                f"{grid.place(row)}: the comma in {quoted(text)} could mark decimals or thousands. "
                f"Give the decimal mark with {option('decimal')}."
            )
        by_name[name] = _number(values[row], grid.place(row), text)
    return by_name
