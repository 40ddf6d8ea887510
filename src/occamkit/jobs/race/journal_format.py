"""The tables of a journal, and the checksums by which damage to them is noticed.

SQLite checks how its pages fit together, but not what they hold. Format 1 had no checksums, and
kept the marks in no order.
"""

import json
import struct
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

FORMAT = "occamkit.journal/2"
FIRST_FORMAT = "occamkit.journal/1"
TABLES = (
    "race (format TEXT NOT NULL, plan TEXT NOT NULL, warnings TEXT NOT NULL, checksum INT)",
    "rows (place INTEGER PRIMARY KEY, name TEXT NOT NULL, digest TEXT NOT NULL, lot INT NOT NULL)",
    "marks (call INTEGER PRIMARY KEY, row INT, candidate INT, mark REAL, checksum INT)",
)
_MARK = struct.Struct("<4d")


def course_checksum(plan: str, warnings: str, rows: Iterable[Sequence[Any]]) -> int:
    return zlib.crc32(json.dumps([plan, warnings, list(rows)]).encode())


def mark_checksum(call: int, row: int, candidate: int, mark: float, before: int) -> int:
    """It goes on from that of the mark before, so the last one vouches for them all.

    Adding zero turns -0.0 into 0.0, as SQLite does.
    """
    return zlib.crc32(_MARK.pack(call, row, candidate, mark + 0.0), before)
