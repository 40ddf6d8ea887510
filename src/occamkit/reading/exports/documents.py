"""JSON files that may be a tool's export."""

import re
from typing import Any

from occamkit.errors import TableError
from occamkit.reading.formats.json_text import parse_json
from occamkit.reading.formats.source import Source

_LINES = re.compile(r"\{.*\}\s*\n\{")


def document_like(source: Source, start: re.Pattern[str]) -> Any:
    """The one JSON value in a file whose text begins like ``start``, or else None.

    Broken JSON is no export. The reader of tables then says what is wrong with it.
    """
    if source.head().startswith((b"PAR1", b"PK")) or not start.match(source.head_text):
        return None
    if _LINES.match(source.head_text):  # Such a file may be very large.
        return None
    try:
        return parse_json("".join(source.text()), source.name)
    except TableError:
        return None


def are_records(value: Any, keys: set[str]) -> bool:
    """Whether it is an array of objects, the first of which has these keys."""
    if not (isinstance(value, list) and value and isinstance(value[0], dict)):
        return False
    return keys <= value[0].keys()
