"""Excel workbooks as grids."""

import re
import zipfile
import zlib

import numpy as np
import polars as pl

from occamkit.errors import TableError, listed, quoted
from occamkit.spelling import option
from occamkit.tables import names
from occamkit.tables.formats.header import SAMPLE_ROWS, Row, find_header
from occamkit.tables.formats.source import BLOCK, MOST_EXPANSION, Source, check_expansion
from occamkit.tables.grid import Grid, Piece, encode
from occamkit.tables.options import ReadOptions

_CELL = re.compile(rb' r="([A-Z]{1,3})(\d+)"[^>/]*>')


def read_spreadsheet(source: Source, options: ReadOptions) -> Grid:
    import fastexcel

    _check_archive(source)
    try:
        book = fastexcel.read_excel(source.path.read_bytes())
        titles = book.sheet_names
        if options.sheet is not None:
            titles = [titles[names.find(options.sheet, titles, source.name, "sheet")]]
        sheets = [book.load_sheet(t, header_row=None, skip_rows=0, dtypes="string") for t in titles]
        sheets = [sheet for sheet in sheets if sheet.height and sheet.width]
        if len(sheets) > 1:
            sheets = [sheet for sheet in sheets if sheet.visible == "visible"] or sheets
        if len(sheets) > 1:
            found = listed([sheet.name for sheet in sheets], most=20)
            raise TableError(
                f"{source.name} has the sheets {found}. Choose one with {option('sheet')}."
            )
        if not sheets:
            raise TableError(f"{source.name} is empty.")
        frame = sheets[0].to_polars()
    except fastexcel.FastExcelError as error:
        cause = quoted(str(error).partition("\n")[0], 120)
        raise TableError(f"{source.name} is not a readable xlsx workbook: {cause}.") from None

    first = frame.head((options.header_line or 0) + SAMPLE_ROWS).fill_null("").rows()
    rows = [Row(line, cells) for line, cells in enumerate(first, 1)]
    at, header = find_header(source.name, rows, options.header_line)
    body = frame.slice(at + 1)
    codes, words, _ = encode(pl.concat(body.get_columns()), np.arange(body.width))
    piece = Piece(codes.T, words, np.arange(body.height) + at + 2)
    grid = Grid.of(source.name, header, [piece], "row")
    return grid.remarked(f"The header is in row {at + 1}.") if at else grid


def _check_archive(source: Source) -> None:
    """Refuse what would exhaust memory inside the workbook's reader, where it cannot be stopped."""
    try:
        with zipfile.ZipFile(source.path) as archive:
            members = archive.infolist()
            unpacked = sum(member.file_size for member in members)
            check_expansion(source.name, unpacked, source.path.stat().st_size)
            for member in members:
                _check_member(source.name, archive, member)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UnicodeError):
        raise TableError(f"{source.name} is a truncated or damaged archive.") from None


def _check_member(name: str, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
    """Reading a member checks its stated size. A sheet takes the memory of its whole rectangle."""
    cells = height = width = 0
    with archive.open(member) as file:
        while block := file.read(BLOCK):
            if "worksheets/" in member.filename and (found := _CELL.findall(block)):
                letters, rows = zip(*found, strict=True)
                cells, height = (
                    cells + len(found),
                    max(height, *(int(row[:9]) for row in set(rows))),
                )
                width = max(width, *map(_column_number, set(letters)))
    if height * width > max(10**7, MOST_EXPANSION * cells // 10):
        raise TableError(
            f"{name}: {cells:,} cells are scattered over {height:,} rows and {width:,} columns. "
            "Delete the stray ones far from the table."
        )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
