"""Splitting regular delimited text quickly, with array operations.

A table of results is mostly cells of one character, and those never become strings here. That makes
it several times quicker than Polars. This declines anything irregular, which the ``csv`` module
then reads or reports.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from occamkit.numerics.arrays import Ints, runs
from occamkit.reading.formats.source import MOST_CELL_BYTES
from occamkit.reading.grid import Piece, encode

_LF, _CR, _QUOTE = b'\n\r"'


class SplitRows(NamedTuple):
    """The rows at the start of some text, and the line and byte at which the rest begins."""

    piece: Piece
    next_line: int
    end: int


def split_rows(data: bytes, delimiter: str, width: int, line: int) -> SplitRows | None:
    """The complete rows at the start of UTF-8 text that ends with a line end, and has no NUL."""
    text = np.frombuffer(data, np.uint8)
    breaks = text == _LF
    drop = None
    if _CR in data:
        returns = text == _CR
        drop = returns & np.append(breaks[1:], False)
        breaks |= returns & ~drop
    line_ends = np.flatnonzero(breaks)
    closing = np.arange(len(line_ends))
    breaks |= text == ord(delimiter)
    if _QUOTE in data:
        outside = ~np.logical_xor.accumulate(text == _QUOTE)
        closing = closing[outside[line_ends]]
        breaks = breaks & outside
        drop = None if drop is None else drop & outside
    if not len(closing):
        return None
    row_ends = line_ends[closing]
    end = int(row_ends[-1]) + 1
    text, breaks = text[:end], breaks[:end]
    if drop is not None:
        row_ends = row_ends - np.flatnonzero(drop).searchsorted(row_ends)
        text, breaks = text[~drop[:end]], breaks[~drop[:end]]

    ends = np.flatnonzero(breaks)
    if len(ends) != len(row_ends) * width or (ends[width - 1 :: width] != row_ends).any():
        return None
    piece = _encode_cells(text, ends, line + np.append(0, closing[:-1] + 1))
    if piece is None:
        return None
    return SplitRows(piece, line + int(closing[-1]) + 1, end)


def _encode_cells(text: Ints, ends: Ints, lines: Ints) -> Piece | None:
    """Cells of one byte are their own codes. Only the others are made into strings."""
    sizes = np.empty(len(ends), np.int32)  # Each with its delimiter.
    sizes[0] = ends[0] + 1
    np.subtract(ends[1:], ends[:-1], out=sizes[1:], casting="unsafe")
    others = np.flatnonzero(sizes != 2)
    if sizes[others].max(initial=0) > MOST_CELL_BYTES:
        return None
    if len(others) * 4 > len(ends):
        joined = text.copy()
        joined[ends] = 0
        return _encode_joined(joined, lines)

    letters = np.roll(text, 1).take(ends)
    letters[others] = letters[(sizes == 2).argmax()]
    low = int(letters.min())
    high = int(letters.max())
    words = pl.Series([chr(letter) for letter in range(low, high + 1)])
    codes: Ints = letters - np.uint8(low)
    if len(others):
        cell, offset = runs(sizes[others])
        joined = text[(ends[others] - sizes[others] + 1)[cell] + offset]
        joined[np.cumsum(sizes[others]) - 1] = 0
        rest = _encode_joined(joined, others)
        if rest is None:
            return None
        codes = codes.astype(np.min_scalar_type(len(words) + len(rest.words)))
        codes[others] = rest.codes[:, 0].astype(codes.dtype) + len(words)
        words = pl.concat([words, rest.words])
    return Piece(codes.reshape(len(lines), -1), words, lines)


def _encode_joined(joined: Ints, lines: Ints) -> Piece | None:
    """Cells that each end with a NUL, unquoted. None if a quote is out of place."""
    cells = pl.Series([joined[:-1].tobytes().decode()]).str.split("\0")[0]
    codes, words, _ = encode(cells, lines)
    if _QUOTE in joined:
        if not words.str.contains(r'\A(?:"(?:[^"]|"")*"|[^"]*)\z').all():
            return None
        words = words.str.strip_prefix('"').str.strip_suffix('"').str.replace_all('""', '"')
    return Piece(codes, words, lines)
