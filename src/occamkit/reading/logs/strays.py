"""Files of no known kind among the logs, such as a job's output."""

import csv
import re
from collections.abc import Sequence

from occamkit.errors import counted, listed
from occamkit.notes import Note
from occamkit.reading.formats.source import Source

# Parquet, Arrow, SQLite, bzip2, xz and Zstandard.
_PACKED = (b"PAR1", b"ARROW1", b"SQLite format", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
_TAR = b"ustar"
_TAR_OFFSET = 257
_JSON_ROWS = re.compile(r"\[\s*\{")
_MARK = re.compile(r"\s*(\d*\.?\d+|true|false|yes|no|pass|fail)?\s*", re.IGNORECASE)
_LINES = 20


def skipped(sources: Sequence[Source]) -> list[Note]:
    """A fault if some file may hold a candidate, which could be the best, and else a remark."""
    if suspects := [source.path.name for source in sources if _may_hold_results(source)]:
        message = (
            f"Besides the logs, there may be a candidate's results in {listed(suspects)}. If so, "
            "unpack any archive of logs, or put all the results in one table. Else give only the "
            "logs."
        )
        return [Note("log-files-skipped", message, serious=True)]
    if names := [source.path.name for source in sources]:
        message = f"Skipped {counted(len(names), 'file')} besides the logs: {listed(names)}."
        return [Note("log-files-skipped", message)]
    return []


def _may_hold_results(source: Source) -> bool:
    head = source.head()
    if head.startswith(_PACKED) or head.startswith(_TAR, _TAR_OFFSET):
        return True
    if _JSON_ROWS.match(source.head_text):
        return True
    lines = [line for line in source.head_text.splitlines()[:_LINES] if line.strip()]
    return any(_has_column_of_marks(lines, separator) for separator in ",;\t|")


def _has_column_of_marks(lines: Sequence[str], separator: str) -> bool:
    rows = list(csv.reader(lines, delimiter=separator))
    if len(rows) < 2 or len({len(row) for row in rows}) > 1:
        return False
    columns = zip(*rows[1:], strict=True)
    return any(any(column) and all(map(_MARK.fullmatch, column)) for column in columns)
