"""JSON Lines, or a JSON array of objects, as a grid."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, TypeAlias

import msgspec
import numpy as np
import polars as pl

from occamkit.errors import TableError
from occamkit.numerics.arrays import runs
from occamkit.tables import names
from occamkit.tables.formats.json_text import numbered_lines, parse_json
from occamkit.tables.grid import Grid, Piece, check_density, check_width, encodable, encode

_Row: TypeAlias = dict[str, str | int | float | bool | None]
# Polars is as quick, but its time grows with the square of the number of keys.
_ROWS = msgspec.json.Decoder(_Row)
_CELLS = msgspec.json.Encoder()
# Text with an escape, and the numbers that Python would write in another way.
_NEEDS_PYTHON = r"\\|^-?0\.0000|^-?[0-9.]+e"


def parse_json_lines(source: str, blocks: Iterator[str]) -> Grid:
    rows = ((line, _line(text, source, line)) for line, text in numbered_lines(blocks, source))
    return _grid(source, rows, "line")


def parse_json_array(source: str, blocks: Iterator[str]) -> Grid:
    items = enumerate(parse_json("".join(blocks), source), 1)
    return _grid(source, ((n, _row(item, f"{source}, item {n}")) for n, item in items), "item")


def _line(text: str, source: str, line: int) -> _Row:
    try:
        return _ROWS.decode(text)
    except msgspec.DecodeError:  # It is nested, or holds the bare NaN that Python writes.
        return _row(parse_json(text, source, line), f"{source}, line {line}")


def _row(value: Any, place: str) -> _Row:
    if not isinstance(value, dict):
        raise TableError(f"{place}: expected a JSON object, with a key per column.")
    return dict(_flattened(value))


def _grid(source: str, rows: Iterable[tuple[int, _Row]], unit: str) -> Grid:
    """A column for every key. The cells pass as JSON text, so that Python touches none of them."""
    shapes: dict[tuple[str, ...], int] = {}
    lines, shape_of, cells = [], [], bytearray(b"null\n")
    for line, row in rows:
        lines.append(line)
        shape_of.append(shapes.setdefault(tuple(row), len(shapes)))
        cells += _CELLS.encode_lines(row.values())
    header = {key: j for j, key in enumerate(dict.fromkeys(chain(*shapes)))}
    if not header:
        raise TableError(f"{source} is empty.")
    sizes = np.array([len(shape) for shape in shapes])
    check_width(source, len(header))
    check_density(source, len(lines), len(header), int(sizes[shape_of].sum()))

    texts = pl.Series([cells[:-1].decode()]).str.split("\n")[0]
    codes, words, _ = encode(texts, np.arange(len(texts)))
    row_of, place = runs(sizes[shape_of])
    columns = np.array([header[key] for key in chain(*shapes)])
    table = np.zeros((len(lines), len(header)), codes.dtype)
    table[row_of, columns[(sizes.cumsum() - sizes)[shape_of][row_of] + place]] = codes[1:, 0]
    piece = Piece(table, _unquoted(words), np.array(lines))
    return Grid.of(source, [names.cleaned(encodable(key)) for key in header], [piece], unit)


def _unquoted(words: pl.Series) -> pl.Series:
    """What ``_text`` makes of each of some JSON values."""
    odd = words.str.contains(_NEEDS_PYTHON).arg_true()
    plain = words.replace("null", "").str.strip_chars('"')
    texts = [_text(value) for value in json.loads(f"[{','.join(words.gather(odd))}]")]
    return plain.scatter(odd, texts) if texts else plain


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
