"""A run's settings and summaries, which lie in its folder beside the table of its results."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from occamkit.errors import TableError
from occamkit.reading import meanings
from occamkit.reading.formats.detect import format_of
from occamkit.reading.formats.json_text import parse_json
from occamkit.reading.formats.source import Source

_MOST_BYTES = 2**20


def settings_among(rows: Mapping[Source, int]) -> list[Source]:
    """The files that are too small to hold a result for half the rows of a table beside them.

    ``rows`` counts those of each file, and is 0 for one that is no table.
    """
    folders: dict[Path, list[Source]] = {}
    for source in rows:
        folders.setdefault(Path(source.name).parent, []).append(source)
    found = []
    for sources in folders.values():
        half = max(rows[source] for source in sources) / 2
        small = [source for source in sources if rows[source] < half]
        is_one_run = len(sources) - len(small) == 1  # Else an odd file may be a run that failed.
        for source in small:
            is_named = meanings.is_settings(Path(source.name).name)
            if is_named or (is_one_run and _values_in(source) < half):
                found.append(source)
    return found


def _values_in(source: Source) -> float:
    """How many values a file of one JSON object holds. Any other file may hold any number."""
    try:
        if source.path.stat().st_size > _MOST_BYTES or format_of(source) != "json objects":
            return float("inf")
        is_lines = source.name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson"))
        return float("inf") if is_lines else _count(parse_json("".join(source.text()), source.name))
    except (OSError, TableError):
        return float("inf")


def _count(value: Any) -> float:
    """An array of records counts as any number, since it may be a run that stopped early."""
    if isinstance(value, dict):
        return sum(map(_count, value.values()))
    if isinstance(value, list):
        return float("inf") if any(isinstance(each, dict) for each in value) else len(value)
    return 1
