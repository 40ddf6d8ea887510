"""Excel workbooks as grids."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from occamkit.errors import TableError, listed, quoted
from occamkit.numerics.arrays import Ints
from occamkit.reading import names
from occamkit.reading.formats.header import SAMPLE_ROWS, TopRow, end_of_header, find_header
from occamkit.reading.formats.repeated import without_repeated_columns
from occamkit.reading.formats.source import Source
from occamkit.reading.grid import Grid, Piece, encode
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option

if TYPE_CHECKING:
    from fastexcel import ExcelReader, ExcelSheet

    from occamkit.reading.formats.excel_survey import Part

_UNCALCULATED = "=(never calculated)"


def read_spreadsheet(source: Source, options: ReadOptions) -> Grid:
    """One sheet."""
    import fastexcel

    from occamkit.reading.formats.excel_survey import Part, survey

    source.zipped_table()  # Refuses a plain zip archive, with the reason why it was not read.
    surveyed = survey(source)
    try:
        book = fastexcel.read_excel(source.path.read_bytes())
        sheet = _only_sheet(book, source.name, options.sheet)
        cells = pl.concat(sheet.to_polars().get_columns())
        numbers = book.load_sheet(sheet.name, header_row=None, skip_rows=0, dtypes="float")
        cells = _in_full(cells, pl.concat(numbers.to_polars().get_columns()))
    except fastexcel.FastExcelError as error:
        cause = quoted(str(error).partition("\n")[0], 120)
        raise TableError(f"{source.name} is not a readable xlsx workbook: {cause}.") from None
    codes, words, _ = encode(cells, np.arange(sheet.width))
    part = surveyed.get(sheet.name, Part())
    table = codes.T
    left = sheet.available_columns()[0].absolute_index
    if part.formulas:
        table, words = _with_formulas(table, words, left, part)
        left = 0
    first = table[: (options.header_line or 0) + SAMPLE_ROWS]
    rows = [TopRow(line, words.gather(row).to_list()) for line, row in enumerate(first, 1)]
    at, header = find_header(source.name, rows, options.header_line)
    table = table.copy()
    for (top, start), (bottom, end) in part.merged:
        if at < top < len(table) and 0 <= start - left < table.shape[1]:  # A title stays one cell.
            table[top : bottom + 1, start - left : end - left + 1] = table[top, start - left]
    last = end_of_header(rows, at)
    piece = Piece(table[last + 1 :], words, np.arange(last + 1, len(table)) + 1)
    grid = Grid.of(source.name, header, [piece], "row")
    grid = replace(grid, written=names.as_written(rows[at].cells))
    grid = grid.remarked(f"The header is in row {at + 1}.") if at else grid
    if last > at:
        grid = grid.remarked(f"Row {last + 1} holds units, and is no example.")
    return without_repeated_columns(grid, options)


def _only_sheet(book: "ExcelReader", source: str, wanted: str | None) -> "ExcelSheet":
    titles = book.sheet_names
    if wanted is not None:
        titles = [titles[names.find(wanted, titles, source, "sheet")]]
    sheets = [book.load_sheet(t, header_row=None, skip_rows=0, dtypes="string") for t in titles]
    sheets = [sheet for sheet in sheets if sheet.height and sheet.width]
    sheets = [sheet for sheet in sheets if sheet.visible == "visible"] or sheets
    if len(sheets) > 1:
        found = listed([sheet.name for sheet in sheets], most=20)
        raise TableError(f"{source} has the sheets {found}. Choose one with {option('sheet')}.")
    if not sheets:
        raise TableError(f"{source} is empty.")
    return sheets[0]


def _in_full(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """The reader writes nine decimals of a number. Where that lost some, this writes them all."""
    lost = (texts.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(lost, texts) if lost.any() else texts


def _with_formulas(
    table: Ints, words: pl.Series, left: int, part: "Part"
) -> tuple[Ints, pl.Series]:
    """The sheet from its first column, with a word of ours for each formula without a value."""
    rows, columns = np.array(list(part.formulas)).T
    height, width = max(rows.max() + 1, len(table)), max(columns.max() + 1, left + table.shape[1])
    whole = np.full((height, width), len(words), np.uint32)
    whole[: len(table), left : left + table.shape[1]] = table
    whole[rows, columns] = len(words) + 1
    return whole, pl.concat([words, pl.Series(["", _UNCALCULATED])])


def check_calculated(grid: Grid, ignore: Sequence[str]) -> None:
    """Refuse formulas without a value, unless they were only in the totals or are ignored."""
    if not (flagged := (grid.words == _UNCALCULATED).to_numpy()).any():
        return
    columns = np.setdiff1d(grid.all_columns, names.places(ignore, grid.names))
    if grid.count(flagged, columns).any():
        raise TableError(
            f"{grid.place(*grid.first_cell(flagged, columns))}: this formula was never calculated. "
            "Open the workbook in a spreadsheet, have it recalculate, and save it."
        )
