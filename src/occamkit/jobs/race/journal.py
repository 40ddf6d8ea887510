"""Writing a race's journal: an SQLite file, to which each mark is committed as it arrives.

It needs file locks, but no shared memory, and one that cannot be locked or written is refused
before any call. That was run on a FUSE mount without shared memory. The command never resumes a
journal unasked, since ``evaluate`` may have changed.
"""

import json
import os
import sqlite3
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path
from time import monotonic

from occamkit.errors import OccamError
from occamkit.jobs.race.course import Course
from occamkit.jobs.race.journal_format import (
    FIRST_FORMAT,
    FORMAT,
    TABLES,
    course_checksum,
    mark_checksum,
)
from occamkit.jobs.race.journal_reading import Stored
from occamkit.locking import locked
from occamkit.records import to_json
from occamkit.storage import check_writable

_SYNC_SECONDS = 1.0
_SETTINGS = (
    "locking_mode = EXCLUSIVE",  # The log then needs no shared memory, which network drives lack.
    "page_size = 1024",  # Each commit writes a whole page.
    "journal_mode = WAL",
    "synchronous = NORMAL",
    "wal_autocheckpoint = 10000",  # Seldom enough for a reader to copy the log in between.
)


class Journal:
    """A journal that is open for writing. Opening it shows that it can be written.

    A commit outlives a kill at once, and a power cut after the next sync. Syncing each of many
    quick calls would take longer than they do.
    """

    def __init__(self, path: Path, course: Course, stored: Stored | None) -> None:
        self._path = path
        self._synced = 0.0
        self._calls = self._checksum = 0
        self._real = Path(os.path.realpath(path))  # A call may change the current folder.
        self._made_file = not path.exists()
        try:
            # A plain path, since SQLite refuses the URI of a network share on Windows.
            self._file = sqlite3.connect(self._real, isolation_level=None)
        except sqlite3.Error as error:
            raise self._unwritable(error) from None
        try:
            self._begin(course, stored)
        except sqlite3.Error as error:
            self.close()
            raise self._unwritable(error) from None

    def record(self, row: int, candidate: int, mark: float) -> None:
        """After an error, nothing more may be recorded."""
        try:
            self._append(row, candidate, mark)
            self._file.commit()
            if monotonic() > self._synced + _SYNC_SECONDS:
                self._file.execute("PRAGMA wal_checkpoint")
                self._synced = monotonic()
        except sqlite3.Error as error:
            raise self._unwritable(error) from None

    def take_back(self, count: int) -> None:
        """Delete the latest marks. Nothing may be recorded after this."""
        try:
            self._file.execute("DELETE FROM marks WHERE call > ?", (self._calls - count,))
        except sqlite3.Error as error:
            raise self._unwritable(error) from None
        self._calls -= count

    def close(self) -> None:
        """Leave one whole file, or none if a new journal got no mark."""
        with closing(self._file), suppress(sqlite3.Error):
            self._file.rollback()
            self._file.execute("PRAGMA journal_mode = DELETE")
        if self._made_file and not self._calls:
            self._real.unlink(missing_ok=True)

    def _begin(self, course: Course, stored: Stored | None) -> None:
        """Changes to a stored race are committed with its next mark, so a bad run makes none."""
        for setting in _SETTINGS:
            self._file.execute(f"PRAGMA {setting}")
        self._file.execute("BEGIN IMMEDIATE")
        if stored is None:
            self._make_tables()
        elif stored.format == FIRST_FORMAT:
            self._migrate()
        else:
            last = "SELECT call, checksum FROM marks ORDER BY call DESC LIMIT 1"
            self._calls, self._checksum = self._file.execute(last).fetchone()
        self._write_course(course)
        if stored is None:
            self._file.commit()

    def _make_tables(self) -> None:
        for table in TABLES:
            self._file.execute(f"DROP TABLE IF EXISTS {table.split()[0]}")
            self._file.execute(f"CREATE TABLE {table}")

    def _migrate(self) -> None:
        self._file.execute("ALTER TABLE marks RENAME TO old_marks")
        self._make_tables()
        for mark in self._file.execute("SELECT row, candidate, mark FROM old_marks"):
            self._append(*mark)
        self._file.execute("DROP TABLE old_marks")

    def _write_course(self, course: Course) -> None:
        plan, notes = (json.dumps(to_json(each)) for each in (course.plan, course.notes))
        rows = [(place, *row) for place, row in enumerate(course.rows)]
        self._file.execute("DELETE FROM race")
        self._file.execute(
            "INSERT INTO race VALUES (?, ?, ?, ?)",
            (FORMAT, plan, notes, course_checksum(plan, notes, rows)),
        )
        self._file.executemany("INSERT OR IGNORE INTO rows VALUES (?, ?, ?, ?)", rows)

    def _append(self, row: int, candidate: int, mark: float) -> None:
        call = self._calls + 1
        checksum = mark_checksum(call, row, candidate, mark, self._checksum)
        self._file.execute(
            "INSERT INTO marks VALUES (?, ?, ?, ?, ?)", (call, row, candidate, mark, checksum)
        )
        self._calls = call
        self._checksum = checksum

    def _unwritable(self, error: sqlite3.Error) -> OccamError:
        return OccamError(f"Cannot write the journal {self._path}: {error}.")


def sole_writer(path: Path) -> AbstractContextManager[None]:
    """SQLite's own lock will not do, since copying the journal would undo it."""
    check_writable(path)
    if path.exists() and not path.is_file():
        raise OccamError(f"{path} cannot be a journal, since it is no ordinary file.")
    busy = f"Another race is writing to {path}. Wait for it, or stop it."
    return locked(path, seconds=0, if_busy=busy)
