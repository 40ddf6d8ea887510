"""CSV that a spreadsheet can open without running anything in it."""

import polars as pl

_FORMULA = r"^\s*[=+\-@\t\r]"
_NUMBER = r"^[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?$"


def csv_text(table: pl.DataFrame) -> str:
    """Names and cells that would be taken for formulas get the apostrophe that marks text.

    >>> print(csv_text(pl.DataFrame({"=a": ["=1+1", "-1"]})), end="")
    '=a
    '=1+1
    -1
    """
    columns = [_as_text(c) if c.dtype == pl.String else c for c in table.get_columns()]
    header = pl.DataFrame([_as_text(pl.Series(table.columns)).to_list()], orient="row")
    # Quotes keep a line from starting with ::, which is a command to GitHub Actions.
    texts = (*header.get_columns(), *(c for c in columns if c.dtype == pl.String))
    is_command = any(each.str.contains(r"^\s*::").any() for each in texts)
    return "".join(
        part.write_csv(include_header=False, quote_style="non_numeric" if is_command else None)
        for part in (header, pl.DataFrame(columns))
    )


def _as_text(cells: pl.Series) -> pl.Series:
    risky = cells.str.contains(_FORMULA) & ~cells.str.contains(_NUMBER)
    marked = ("'" + cells).zip_with(risky.fill_null(False), cells)
    return marked.str.replace_all(r"([\r\n]\s*)::", "$1'::").rename(cells.name)
