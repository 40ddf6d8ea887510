"""JSON and JSON Lines as grids."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from types import NoneType
from typing import Any, NamedTuple, TypeAlias

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from occamkit.errors import TableError
from occamkit.numerics.arrays import Ints
from occamkit.reading import names
from occamkit.reading.formats.json_shapes import no_table, rows_in
from occamkit.reading.formats.json_text import numbered_lines, parse_json
from occamkit.reading.formats.source import Source
from occamkit.reading.grid import Grid, Piece, check_density, check_width, encodable, encode
from occamkit.reading.options import ReadOptions

_Cell: TypeAlias = str | int | float | bool | None
_Row: TypeAlias = dict[str, _Cell]
_Record: TypeAlias = tuple[int, tuple[str, ...], Iterable[_Cell]]  # Its line, keys and cells.
_MOST_FIELDS = 2000
# Polars is as quick, but its time grows with the square of the number of keys.
_ROWS = msgspec.json.Decoder(_Row)
_CELLS = msgspec.json.Encoder()
# Text with an escape, and the numbers that Python would write in another way.
_NEEDS_PYTHON = r"\\|^-?0\.0000|^-?[0-9.]+e"
_PLAIN = {str, int, bool, NoneType}
_BATCH_BYTES = 2**21
MOST_PREFIX = 200


class _Batch(NamedTuple):
    """Some rows' cells as codes into ``words``, one after another. Code 0 is the empty word."""

    lines: Ints
    codes: Ints
    words: pl.Series
    columns: list[NDArray[np.int32]]

    @classmethod
    def of(cls, lines: list[int], columns: list[NDArray[np.int32]], cells: bytearray) -> "_Batch":
        texts = pl.Series([cells[:-1].decode()]).str.split("\n")[0]
        codes, words, _ = encode(texts, np.arange(1))
        return cls(np.array(lines, int), codes[0, 1:], _unquoted(words), columns)

    def piece(self, width: int) -> Piece:
        table = np.zeros((len(self.lines), width), self.codes.dtype)
        start = 0
        for row, places in zip(table, self.columns, strict=True):
            row[places] = self.codes[start : (start := start + len(places))]
        return Piece(table, self.words, self.lines)


def parse_json_lines(source: str, blocks: Iterator[str]) -> Grid:
    return _grid(source, _lines(numbered_lines(blocks, source), source), "line")


def _lines(lines: Iterator[tuple[int, str]], source: str) -> Iterator[_Record]:
    """Most lines have the first one's keys. As a struct of those, they need no dict each."""
    keys: tuple[str, ...] = ()
    usual = None
    for line, text in lines:
        try:
            if usual:
                yield line, keys, msgspec.structs.astuple(usual.decode(text))
                continue
        except msgspec.DecodeError:
            pass
        row = _line(text, source, line)
        if not keys:
            keys = tuple(row)
            usual = _decoder_of(list(row))
        yield _record(line, row)


def _decoder_of(keys: list[str]) -> "msgspec.json.Decoder[Any] | None":
    if not 0 < len(keys) <= _MOST_FIELDS or re.search(r'["\\\0-\x1f\ud800-\udfff]', "".join(keys)):
        return None
    fields = {f"_{n}": key for n, key in enumerate(keys)}
    row = msgspec.defstruct(
        "Row",
        [(name, _Cell) for name in fields],
        rename=fields,
        forbid_unknown_fields=True,
        gc=False,
    )
    return msgspec.json.Decoder(row)


def _record(line: int, row: _Row) -> _Record:
    return line, tuple(row), row.values()


def parse_json_array(source: str, blocks: Iterator[str]) -> Grid:
    return _items(source, parse_json("".join(blocks), source))


def parse_json_objects(source: Source, options: ReadOptions, one_row: bool) -> Grid:
    """JSON Lines, or one object that holds a table. ``one_row`` lets a lone object be a row."""
    name = source.name
    named_as_lines = re.search(r"\.(jsonl|ndjson)(\.gz)?$", name.lower())
    start = [
        text for _, text in islice(numbered_lines(replace(source, progress=None).text(), name), 2)
    ]
    # The first line of a longer object leaves it open, and the next opens no object of its own.
    if (
        len(start) > 1
        and (start[0].rstrip().endswith("}") or start[1].startswith("{"))
        and not start[0].rstrip().endswith("[")
    ):
        return parse_json_lines(name, source.text())
    document = parse_json("".join(source.text()), name)
    if not isinstance(document, dict):
        raise no_table(name)
    rows = None if one_row and named_as_lines else rows_in(document, name, options)
    if rows is not None:
        return _items(name, rows)
    if one_row or named_as_lines:
        return _grid(name, [_record(1, _row(document, name))], "line")
    raise no_table(name)


def _items(source: str, items: Iterable[Any]) -> Grid:
    rows = (_record(n, _row(item, f"{source}, item {n}")) for n, item in enumerate(items, 1))
    return _grid(source, rows, "item")


def _line(text: str, source: str, line: int) -> _Row:
    try:
        return _ROWS.decode(text)
    except msgspec.DecodeError:  # It is nested, or holds the bare NaN that Python writes.
        return _row(parse_json(text, source, line), f"{source}, line {line}")


def _row(value: Any, place: str) -> _Row:
    if not isinstance(value, dict):
        raise TableError(f"{place}: expected a JSON object, with a key per column.")
    if _PLAIN.issuperset(map(type, value.values())) and all(
        cell.isascii() for cell in value.values() if type(cell) is str
    ):
        return value
    return dict(_flattened(value, place))


def _grid(source: str, rows: Iterable[_Record], unit: str) -> Grid:
    """A column for every key, in the order in which they first appear."""
    header: dict[str, int] = {}
    batches = list(_batches(rows, header))
    if not header:
        raise TableError(f"{source} is empty.")
    check_width(source, len(header))
    given = sum(len(batch.codes) for batch in batches)
    check_density(source, sum(len(batch.lines) for batch in batches), len(header), given)
    pieces = (batch.piece(len(header)) for batch in batches)
    return Grid.of(source, [names.cleaned(encodable(key)) for key in header], pieces, unit)


def _batches(rows: Iterable[_Record], header: dict[str, int]) -> Iterator[_Batch]:
    """Adds each key to the header. Cells pass as JSON text, so that Python touches none of them."""
    keys: tuple[str, ...] = ()
    places = np.empty(0, np.int32)
    lines = []
    columns = []
    cells = bytearray(b"null\n")
    for line, own_keys, values in rows:
        if own_keys is not keys and own_keys != keys:
            places = np.array([header.setdefault(key, len(header)) for key in own_keys], np.int32)
        keys = own_keys
        lines.append(line)
        columns.append(places)
        cells += _CELLS.encode_lines(values)
        if len(cells) > _BATCH_BYTES:
            yield _Batch.of(lines, columns, cells)
            lines = []
            columns = []
            cells = bytearray(b"null\n")
    yield _Batch.of(lines, columns, cells)


def _unquoted(words: pl.Series) -> pl.Series:
    """What ``_text`` makes of each of some JSON values."""
    odd = words.str.contains(_NEEDS_PYTHON).arg_true()
    plain = words.replace("null", "").str.strip_chars('"')
    texts = [_text(value) for value in json.loads(f"[{','.join(words.gather(odd))}]")]
    return plain.scatter(odd, texts) if texts else plain


def _flattened(value: dict[str, Any], place: str, prefix: str = "") -> Iterator[tuple[str, str]]:
    """An object's cells. Those of an object inside it are named like ``scores.model_a``."""
    for key, cell in value.items():
        if isinstance(cell, dict):
            if len(prefix) + len(key) > MOST_PREFIX:  # Each key inside would repeat it.
                raise TableError(
                    f"{place}: the keys that lead to an inner object have more than "
                    f"{MOST_PREFIX} characters, which is the limit."
                )
            yield from _flattened(cell, place, f"{prefix}{key}.")
        else:
            yield prefix + key, _text(cell)


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return encodable(cell)
    return "" if cell is None or cell != cell else json.dumps(cell)
