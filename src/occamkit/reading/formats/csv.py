"""CSV, TSV and their relatives as grids."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import polars as pl

from occamkit.errors import TableError, counted
from occamkit.reading import names
from occamkit.reading.formats.csv_dialect import (
    DELIMITERS,
    BadQuote,
    CsvRecord,
    records,
    sample,
    sniff_delimiter,
    with_literal_quotes,
)
from occamkit.reading.formats.csv_fast import SplitRows, split_rows
from occamkit.reading.formats.header import TopRow, end_of_header, find_header, is_comment
from occamkit.reading.formats.repeated import RepeatedColumns
from occamkit.reading.formats.source import MOST_CELL_BYTES, cell_too_long, check_line
from occamkit.reading.grid import Grid, Piece, check_density, check_width, encode
from occamkit.reading.names import as_written
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option

_SPARE_COLUMNS = 100


def parse_delimited(source: str, blocks: Iterator[str], options: ReadOptions) -> Grid:
    header, pieces, remarks, written = split_delimited(source, blocks, options)
    return replace(Grid.of(source, header, pieces), remarks=remarks, written=written)


def split_delimited(
    source: str, blocks: Iterator[str], options: ReadOptions
) -> tuple[list[str], Iterator[Piece], tuple[str, ...], dict[str, str]]:
    """The header, the rows as they are read, any remark on the header, and its untidy names."""
    chunks = _whole_lines(source, blocks, options.separator or DELIMITERS)
    least = options.header_line or 0
    head = ""
    final = True
    for chunk in chunks:
        head += chunk
        if max(head.count("\n"), head.count("\r")) > least + 5:
            final = False
            break
    delimiter = options.separator or sniff_delimiter(source, head, final)
    if delimiter == "\t":
        chunks = with_literal_quotes(chain([head], chunks), head)
        head = next(chunks, "")
    first = sample(source, head, delimiter, final, least)
    if first and re.match(r'"?sep=.\W*[\r\n]', head):
        del first[0]
    rows = [TopRow(row.line, row.cells) for row in first]
    at, header = find_header(source, rows, least or None)
    check_width(source, len(header))
    if first[at].next_line > first[at].line + 1:  # Read leniently, a stray quote swallows rows.
        start = first[at - 1].end if at else 0
        next(records(source, head[start:], delimiter, first[at].line, final=True))

    end = end_of_header(rows, at)
    header = _as_wide_as(first[end + 1 :], header)
    body = chain([head[first[end].end :]], chunks)
    pieces = _pieces(source, body, delimiter, header, first[end].next_line)
    titled = any(any(row.cells) for row in first[:at])
    remarks: tuple[str, ...] = (f"The header is on line {first[at].line}.",) if titled else ()
    if end > at:
        remarks += (f"Line {first[end].line} holds units, and is no example.",)
    if (repeated := RepeatedColumns.among(header, options)) is not None:
        header = repeated.names
        pieces = map(partial(repeated.dropped, source=source), pieces)
        remarks += (repeated.remark,)
    return header, pieces, remarks, as_written(first[at].cells)


def _as_wide_as(rows: Sequence[CsvRecord], header: list[str]) -> list[str]:
    """The header, with as many unnamed columns at its end as the first rows call for.

    Some programs end every row with a delimiter. In only some rows, a surplus empty cell may show
    that a delimiter inside a cell has shifted the others.
    """
    tails = [row.cells[len(header) :] for row in rows if len(row.cells) >= len(header) > 0]
    if tails and not any(cell.strip() for tail in tails for cell in tail):
        return header + [""] * min(map(len, tails))
    named = max((j + 1 for j, name in enumerate(header) if name), default=0)
    return header[: max([named, *(len(row.cells) for row in rows)]) + _SPARE_COLUMNS]


def _whole_lines(source: str, blocks: Iterator[str], delimiters: str) -> Iterator[str]:
    """The text in chunks that end with a line. A line that outgrows the limits stops it early."""
    pending: list[str] = []
    lines, cell, cells = 1, 0, 0
    for block in blocks:
        # A carriage return at the very end waits, since its line feed may open the next block.
        cut = max(block.rfind("\n"), block.rfind("\r", 0, -1)) + 1
        if cut:
            chunk = "".join([*pending, block[:cut]])
            block = block[cut:]
            pending = []
            cell = 0
            cells = 0
            lines += chunk.count("\n") or chunk.count("\r")
            yield chunk
        pending.append(block)
        last = max(map(block.rfind, delimiters))
        cell = len(block) - last + (cell if last < 0 else 0)
        cells += max(map(block.count, delimiters))
        place = f"{source}, line {lines}"
        if cell > MOST_CELL_BYTES + 3 + len(pending):
            raise cell_too_long(place)
        check_width(place, cells)
        check_line(place, sum(map(len, pending)))
    if any(pending):
        yield "".join(pending) + "\n"


def _pieces(
    source: str,
    chunks: Iterator[str],
    delimiter: str,
    header: Sequence[str],
    line: int,
) -> Iterator[Piece]:
    pending = b""
    for chunk in chain(chunks, [None]):
        pending += (chunk or "").encode()
        if not pending:
            continue
        split = split_rows(pending, delimiter, len(header), line)
        if split is None or (chunk is None and split.end < len(pending)):
            text = pending.decode()
            try:
                split = _split_slowly(source, text, delimiter, header, line, chunk is None)
            except BadQuote:  # Perhaps only spaces follow the closing quotes.
                text = re.sub(f'" +(?=[{re.escape(delimiter)}\r\n])', '"', text)
                pending = text.encode()
                split = _split_slowly(source, text, delimiter, header, line, chunk is None)
        yield split.piece
        pending = pending[split.end :]
        line = split.next_line


def _split_slowly(
    source: str,
    text: str,
    delimiter: str,
    header: Sequence[str],
    line: int,
    final: bool,
) -> SplitRows:
    cells: list[str] = []
    lines: list[int] = []
    end = given = 0
    for record in records(source, text, delimiter, line, final=final):
        line, end = record.next_line, record.end
        row = record.cells
        if len(row) != len(header):
            row = _fitted(source, record, header)
        if row:
            given += len(record.cells)
            check_density(source, len(lines), len(header), given)
            cells += row
            lines.append(record.line)
    piece = encode(pl.Series(cells, dtype=pl.String), np.array(lines, int))
    return SplitRows(piece, line, len(text[:end].encode()))


def _fitted(source: str, record: CsvRecord, header: Sequence[str]) -> list[str]:
    """A row of another width than the header's, where the difference cannot hide a shift."""
    cells = record.cells
    width = len(header)
    if is_comment(cells) and not (len(cells) > 1 and re.match(r"#\d", cells[0])):
        return []
    blank = not any(cell.strip() for cell in cells)
    if blank and width > 1:
        return []
    # A row may stop short of unnamed columns, unless it ends as the longer ones do before them.
    short = len(cells) < width and not any(header[len(cells) :])
    if (
        blank
        or (short and (cells[-1].strip() or not header[len(cells) - 1]))
        or names.folded(cells[0]) in names.TOTALS
    ):
        return (cells + [""] * width)[:width]
    raise TableError(
        f"{source}, line {record.line}: this row has {counted(len(cells), 'cell')}, but the header "
        f"has {width:,}. Correct it, with quotes around any cell that holds the delimiter, or pass "
        f"{option('delimiter')} or {option('header_line')} if those were misread."
    )
