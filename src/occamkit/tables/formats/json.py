"""JSON Lines, or a JSON array of objects, as a grid."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import polars as pl

from occamkit.errors import TableError
from occamkit.tables import names
from occamkit.tables.formats.json_text import json_lines, parse_json
from occamkit.tables.formats.source import MOST_CELL_BYTES, cell_too_long
from occamkit.tables.grid import Grid, Piece, check_density, check_width, encodable, encode


def parse_json_lines(source: str, blocks: Iterator[str]) -> Grid:
    return _grid(source, json_lines(blocks, source), "line")


def parse_json_array(source: str, blocks: Iterator[str]) -> Grid:
    return _grid(source, enumerate(parse_json("".join(blocks), source), 1), "item")


def _grid(source: str, objects: Iterable[tuple[int, Any]], unit: str) -> Grid:
    header: dict[str, int] = {}
    cells, rows, columns = [""], [], []
    lines: list[int] = []
    for line, value in objects:
        if not isinstance(value, dict):
            raise TableError(
                f"{source}, {unit} {line}: expected a JSON object, with a key per column."
            )
        for key, cell in _flattened(value):
            if len(cell) > MOST_CELL_BYTES:
                raise cell_too_long(f"{source}, {unit} {line}")
            cells.append(cell)
            rows.append(len(lines))
            columns.append(header.setdefault(key, len(header)))
        lines.append(line)
        check_width(source, len(header))
    if not header:
        raise TableError(f"{source} is empty.")
    check_density(source, len(lines), len(header), len(cells))
    codes, words, _ = encode(pl.Series(cells), np.arange(len(cells)))
    table = np.zeros((len(lines), len(header)), codes.dtype)
    table[rows, columns] = codes[1:, 0]
    piece = Piece(table, words, np.array(lines))
    return Grid.of(source, [names.cleaned(_text(key)) for key in header], [piece], unit)


def _flattened(value: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """An object's cells. Those of an object inside it are named like ``scores.model_a``."""
    for key, cell in value.items():
        if isinstance(cell, dict):
            yield from _flattened(cell, f"{prefix}{key}.")
        else:
            yield prefix + key, _text(cell)


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return encodable(cell)
    return "" if cell is None or cell != cell else json.dumps(cell)
