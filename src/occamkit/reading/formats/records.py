"""A file's rows as they are, to be handed to a user's own program."""

import re
from typing import Any

from occamkit.errors import TableError
from occamkit.reading.formats.detect import format_of, read_grid
from occamkit.reading.formats.json_text import json_lines, numbered_lines, parse_json
from occamkit.reading.formats.parquet import read_parquet
from occamkit.reading.formats.source import Source
from occamkit.reading.options import ReadOptions


def read_records(source: Source, options: ReadOptions) -> Any:
    """JSON and Parquet keep their types. Other cells are text, as is each line of a ``.txt``."""
    name = source.name.lower().removesuffix(".gz")
    if name.endswith(".txt"):
        return [line for _, line in numbered_lines(source.text(), source.name)]
    kind = format_of(source)
    if kind == "parquet":
        return read_parquet(source).to_dicts()
    by_line = re.match(r"\{.*\}\s*\n\s*\{", source.head_text)
    if by_line or name.endswith((".jsonl", ".ndjson")):
        return [value for _, value in json_lines(source.text(), source.name)]
    if name.endswith(".json") or kind.startswith("json"):
        return parse_json("".join(source.text()), source.name, unique=True)
    grid = read_grid(source, options)
    if len({*grid.names}) < len(grid.names):
        raise TableError(f"{source.name} repeats a column name. Rename one.")
    columns = [grid.cells(j).to_list() for j in range(len(grid.names))]
    return [dict(zip(grid.names, row, strict=True)) for row in zip(*columns, strict=True)]
