"""A table file of any format as a grid. The content tells the format, whatever the name says."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from occamkit.errors import TableError
from occamkit.reading import meanings, names
from occamkit.reading.formats.csv import parse_delimited
from occamkit.reading.formats.excel import read_spreadsheet
from occamkit.reading.formats.parquet import parquet_grid, read_parquet
from occamkit.reading.formats.source import MOST_CELL_BYTES, Source, cell_too_long
from occamkit.reading.grid import Grid
from occamkit.reading.options import ReadOptions

_SUFFIXES = {".csv", ".tsv", ".tab", ".psv", ".jsonl", ".ndjson", ".json", ".parquet", ".xlsx"}


def is_table_name(path: Path) -> bool:
    """Whether a file that was found in a folder is meant as a table."""
    return Path(path.name.lower().removesuffix(".gz").removesuffix(".zip")).suffix in _SUFFIXES


def is_structured(source: Source) -> bool:
    """Whether a file may be Parquet, JSON or XML."""
    return source.head().startswith(b"PAR1") or source.head_text.startswith(("{", "[", "<"))


def format_of(source: Source) -> str:
    head = source.head()
    if head.startswith(b"PAR1") and b"\0" in head:
        return "parquet"
    if head.startswith(b"PK\x03\x04"):
        return "workbook"
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        raise TableError(f"{source.name} is an old or encrypted workbook. Save it as xlsx or CSV.")
    text = source.head_text
    # A stray first line is then reported as broken JSON, and not as broken CSV.
    if re.match(r'(?:(?:#|//|```).*\s+)?\{\s*["}]', text):
        return "json objects"
    return "json array" if re.match(r"\[\s*[\[{\]]", text) else "delimited"


def read_grid(source: Source, options: ReadOptions, keep_all_rows: bool = False) -> Grid:
    """The table in a file.

    ``keep_all_rows`` is for output that must line up with the rows of a table without ids.
    """
    match format_of(source):
        case "parquet":
            table = read_parquet(source, nested=False)
            return within_limits(parquet_grid(table, source.name, source.path))
        case "workbook":
            grid = within_limits(read_spreadsheet(source, options))
            return _tidied(grid, options, keep_all_rows)
        case "json objects":
            from occamkit.reading.formats.json import parse_json_objects

            grid = within_limits(parse_json_objects(source, options, one_row=keep_all_rows))
        case "json array":
            from occamkit.reading.formats.json import parse_json_array

            grid = within_limits(parse_json_array(source.name, source.text()))
        case _:
            grid = _tidied(
                parse_delimited(source.name, source.text(), options), options, keep_all_rows
            )
    return replace(grid, remarks=(*source.remarks, *grid.remarks))


def _tidied(grid: Grid, options: ReadOptions, keep_all_rows: bool) -> Grid:
    if keep_all_rows and not any(names.is_role(name, names.IDS[:2]) for name in grid.names):
        return grid
    return grid.without_empty_rows(options.gaps is not None and only_results(grid.names, options))


def only_results(header: Sequence[str], options: ReadOptions) -> bool:
    """Whether nothing names or describes the rows, so that an empty one may be an example."""
    if options.id or options.label or not all(header):
        return False
    plain_names = (names.folded(name) for name in header if not name[-2:].isdigit())
    return not any(
        names.is_role(f, names.IDS, names.LABELS) or meanings.is_description(f) for f in plain_names
    )


def within_limits(grid: Grid) -> Grid:
    too_long = (grid.words.str.len_bytes() > MOST_CELL_BYTES).to_numpy()
    if too_long.any():
        raise cell_too_long(grid.place(*grid.first_cell(too_long, grid.all_columns)))
    return grid
