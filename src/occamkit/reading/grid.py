"""A table of text, whatever it came from.

Cells are stored as small codes into a list of words. A table of a hundred million cells has few
distinct ones, so everything that interprets a cell works on the words and costs little.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from occamkit.errors import TableError, counted, quoted
from occamkit.numerics.arrays import Bools, Ints, column_counts

PIECE_CELLS = 2**20
MOST_COLUMNS = 1_000_000
_SAMPLE = 4000

_T = TypeVar("_T", bound=np.generic)


class NoRows(TableError):
    """A table without examples, which is no fault in one part of a larger table."""

    @classmethod
    def at(cls, source: str) -> "NoRows":
        return cls(f"{source} has a header but no rows.")


class Piece(NamedTuple):
    """Some whole rows. The cell ``[i, j]`` is ``words[codes[i, j]]``, from line ``lines[i]``."""

    codes: Ints
    words: pl.Series
    lines: Ints


def encode(cells: pl.Series, lines: Ints) -> Piece:
    """The piece for cells of any type, given row after row. A null becomes the empty word."""
    codes: Ints
    if cells.dtype == pl.String and cells.head(_SAMPLE).n_unique() * 2 > _SAMPLE:
        # Measurements hardly repeat, so looking for their repeats would be time lost.
        codes = np.arange(len(cells))
        words = cells.fill_null("").rename("")
    elif cells.dtype == pl.String:
        codes, words = distinct(cells.fill_null(""))
    elif cells.dtype == pl.Int64 and not cells.has_nulls():
        numbers, codes = np.unique(cells.to_numpy(), return_inverse=True)
        words = pl.Series(numbers).cast(pl.String)
    else:
        values = cells.unique(maintain_order=True)
        codes = cells.replace_strict(values, np.arange(len(values), dtype=np.uint32)).to_numpy()
        words = values.cast(pl.String).fill_null("").rename("")
    shape = (len(lines), len(cells) // max(len(lines), 1))
    return Piece(narrowed(codes, len(words)).reshape(shape), words, lines)


def encodable(text: str) -> str:
    """Python and JSON can spell half a character, which UTF-8 cannot hold. It is written out."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def distinct(texts: pl.Series) -> tuple[Ints, pl.Series]:
    """Each text's number among the distinct ones, and those in order of first appearance."""
    words = texts.unique(maintain_order=True).rename("")
    return texts.cast(pl.Enum(words)).to_physical().to_numpy(), words


def narrowed(codes: NDArray[Any], count: int) -> Ints:
    """Codes below ``count`` in the smallest type that holds them."""
    return codes.astype(np.min_scalar_type(max(count - 1, 0)), copy=False)


@dataclass(frozen=True)
class Grid:
    """Named columns of text. A word's number is its place in ``words``; words may repeat.

    ``remarks`` tell the user what was done to get here. A grid that was rearranged has ``locate``,
    which gives the original place of a line and column. ``index`` names the columns that the source
    kept apart from its data, such as a frame's index. They are never candidates. ``written`` has
    the names that were tidied, as the header has them. ``empty_rows`` counts those that were
    dropped from among the others.
    """

    source: str
    names: Sequence[str]
    pieces: Sequence[Piece]
    unit: str = "line"
    remarks: tuple[str, ...] = ()
    locate: Callable[[int, int | None], str] | None = None
    empty_rows: int = 0
    index: frozenset[str] = frozenset()
    written: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls, source: str, names: Sequence[str], pieces: Iterable[Piece], unit: str = "line"
    ) -> "Grid":
        check_width(source, len(names))
        kept = [piece for piece in pieces if len(piece.lines)]
        if not kept:
            raise NoRows.at(source)
        return cls(source, names, kept, unit)

    @cached_property
    def words(self) -> pl.Series:
        return pl.concat([piece.words for piece in self.pieces], rechunk=True)

    @cached_property
    def lines(self) -> Ints:
        return np.concatenate([piece.lines for piece in self.pieces])

    @property
    def rows(self) -> int:
        return len(self.lines)

    @property
    def all_columns(self) -> Ints:
        return np.arange(len(self.names))

    def blocks(self) -> Iterator[tuple[slice, slice, Ints]]:
        """For each piece: its rows, its words, and its codes, which count from its first word."""
        row = word = 0
        for codes, words, _ in self.pieces:
            if len(codes):
                yield slice(row, row + len(codes)), slice(word, word + len(words)), codes
            row = row + len(codes)
            word = word + len(words)

    def column(self, index: int) -> Ints:
        """The word number of each cell in a column."""
        return np.concatenate(
            [codes[:, index].astype(np.int64) + words.start for _, words, codes in self.blocks()]
        )

    def row(self, index: int) -> Ints:
        """The word number of each cell in a row."""
        rows, words, codes = next(block for block in self.blocks() if index < block[0].stop)
        return np.asarray(codes[index - rows.start].astype(np.int64) + words.start)

    def texts(self, row: int) -> pl.Series:
        """The cells of a row."""
        for codes, words, _ in self.pieces:
            if row < len(codes):
                return words.gather(codes[row])
            row -= len(codes)
        raise IndexError(row)

    def lookup(self, by_word: NDArray[_T], columns: Ints) -> NDArray[_T]:
        """A value for each cell in some columns, from a value for each word."""
        values = np.zeros((self.rows, len(columns)), by_word.dtype)
        for rows, words, codes in self.blocks():
            if by_word[words].any():
                by_word[words].take(of_columns(codes, columns), out=values[rows], mode="clip")
        return values

    def count(self, flagged: Bools, columns: Ints) -> NDArray[np.int64]:
        """How many cells of each of some columns hold a flagged word."""
        counts = np.zeros(len(columns), np.int64)
        for _, words, codes in self.blocks():
            if flagged[words].any():
                counts += column_counts(flagged[words].take(of_columns(codes, columns)))
        return counts

    def first_cell(self, flagged: Bools, columns: Ints) -> tuple[int, int]:
        """The row and column of the first flagged word in some columns, where there is one."""
        row, place = divmod(int(self.lookup(flagged, columns).argmax()), len(columns))
        return row, int(columns[place])

    def text(self, row: int, column: int) -> str:
        return str(self.words[int(self.row(row)[column])])

    def place(self, row: int, column: int | None = None) -> str:
        """Where a row or cell is, for a message."""
        if self.locate:
            return self.locate(int(self.lines[row]), column)
        line = f"{self.source}, {self.unit} {self.lines[row]}"
        return line if column is None else f"{line}, column {quoted(self.names[column])}"

    def cells(self, column: int) -> pl.Series:
        if "words" in self.__dict__:
            return self.words.gather(self.column(column))
        # Joining all the words first would double the memory that a table of numbers takes.
        return pl.concat([piece.words.gather(piece.codes[:, column]) for piece in self.pieces])

    def with_constant(self, name: str, word: str) -> "Grid":
        """A grid with one more column, which is no candidate, and holds one word."""
        pieces = [
            Piece(
                np.column_stack(
                    [codes, np.full(len(codes), len(words), np.min_scalar_type(len(words)))]
                ),
                pl.concat([words, pl.Series([word])]),
                lines,
            )
            for codes, words, lines in self.pieces
        ]
        return replace(self, names=[*self.names, name], pieces=pieces, index=self.index | {name})

    def with_column(self, index: int, cells: pl.Series) -> "Grid":
        """A grid with other cells in one column."""
        grid, numbers = self.with_words(cells)
        (whole,) = grid.reordered(np.arange(self.rows)).pieces
        whole.codes[:, index] = numbers
        return replace(grid, pieces=[whole])

    def remarked(self, remark: str) -> "Grid":
        return replace(self, remarks=(*self.remarks, remark))

    def with_words(self, extra: pl.Series) -> tuple["Grid", Ints]:
        """A grid that also knows some words from elsewhere, and their numbers."""
        codes, words, _ = encode(extra, np.arange(len(extra)))
        spare = Piece(np.empty((0, len(self.names)), np.uint8), words, np.empty(0, int))
        numbers = codes.ravel().astype(np.int64) + len(self.words)
        return replace(self, pieces=[*self.pieces, spare]), numbers

    def keep_rows(self, keep: Bools) -> "Grid":
        """A grid of fewer rows, whose words keep their numbers."""
        if not keep.any():
            raise NoRows.at(self.source)
        parts = np.split(keep, np.cumsum([len(piece.lines) for piece in self.pieces])[:-1])
        pieces = [
            piece if part.all() else Piece(piece.codes[part], piece.words, piece.lines[part])
            for piece, part in zip(self.pieces, parts, strict=True)
        ]
        return replace(self, pieces=pieces)

    def compacted(self) -> "Grid":
        """The same grid, without the words that no cell holds."""
        pieces = []
        for codes, words, lines in self.pieces:
            used, places = np.unique(codes, return_inverse=True)
            pieces.append(Piece(places.reshape(codes.shape), words.gather(used), lines))
        return replace(self, pieces=pieces)

    def reordered(self, order: Ints) -> "Grid":
        numbers = narrowed(np.arange(len(self.words)), len(self.words))
        codes = self.lookup(numbers, self.all_columns)[order]
        return replace(self, pieces=[Piece(codes, self.words, self.lines[order])])

    def filler(self) -> Bools:
        """Two flags for each row: that it is empty, and that it says the header again."""
        empty, again = np.zeros((2, self.rows), bool)
        for (codes, words, _), (rows, *_) in zip(
            (p for p in self.pieces if len(p.lines)), self.blocks(), strict=True
        ):
            first, last = (words.gather(codes[:, j]).str.strip_chars() for j in (0, -1))
            if len(maybe := np.flatnonzero(((first == "") & (last == "")).to_numpy())):
                empty[rows][maybe] = (
                    (words.str.strip_chars() == "").to_numpy()[codes[maybe]].all(axis=1)
                )
            echoes = ((first == self.names[0]) & (last == self.names[-1])).to_numpy()
            for row in np.flatnonzero(echoes & ~empty[rows] & (len(self.names) > 1))[
                :10_000
            ].tolist():
                texts = words.gather(codes[row]).str.strip_chars()
                again[rows][row] = texts.to_list() == list(self.names)
        return np.array([empty, again])

    def without_empty_rows(self, keep_inner: bool = False) -> "Grid":
        """Drop the rows that people leave in a sheet. Inner ones come before the last full row."""
        empty, again = self.filler()
        last = int(np.flatnonzero(~empty).max(initial=0))
        if keep_inner:
            empty[:last] = False
        inner = int(empty[:last].sum())
        if not (empty | again).any():
            return self
        grid = replace(self.keep_rows(~(empty | again)), empty_rows=inner)
        if inner:
            grid = grid.remarked(f"Skipped {counted(inner, 'empty row')}.")
        return grid.remarked("Skipped repeats of the header.") if again.any() else grid


def of_columns(codes: NDArray[_T], columns: Ints) -> NDArray[_T]:
    """Some columns, given in rising order: a view where they are adjacent."""
    if len(columns) and columns[-1] - columns[0] == len(columns) - 1:
        return codes[:, columns[0] : columns[-1] + 1]
    return codes.take(columns, axis=1)


def check_width(source: str, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise TableError(f"{source} has more than {MOST_COLUMNS:,} columns, which is the limit.")


def check_density(source: str, rows: int, columns: int, cells: int) -> None:
    """Refuse to lay a few cells out as a vast, empty table."""
    if rows * columns > max(10**7, 100 * cells):
        raise TableError(
            f"{source} would make {rows:,} rows by {columns:,} columns, over 99% of it empty. "
            "Every candidate must be run on the same examples."
        )
