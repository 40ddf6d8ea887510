"""A race's journal: an SQLite file, to which each mark is committed as it arrives."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import filelock
import msgspec
import numpy as np

from occamkit.errors import OccamError, quoted
from occamkit.notes import Note
from occamkit.racing.course import Course, Plan, Row
from occamkit.racing.standing import Marks
from occamkit.records import to_json
from occamkit.storage import check_writable

FORMAT = "occamkit.journal/1"
_TABLES = (
    "race (format TEXT NOT NULL, plan TEXT NOT NULL, warnings TEXT NOT NULL)",
    "rows (place INTEGER PRIMARY KEY, name TEXT NOT NULL, digest TEXT NOT NULL, lot INT NOT NULL)",
    "marks (row INT, candidate INT, mark REAL, PRIMARY KEY (row, candidate)) WITHOUT ROWID",
)
_SYNC_SECONDS = 1.0
_AT_ONCE = 2**16


class Journal:
    """Nothing is written before the first new mark, so a run that is refused leaves no trace.

    A commit outlives a kill at once, and a power cut after the next sync. Syncing each of many
    quick calls would take longer than they do.
    """

    def __init__(self, path: Path) -> None:
        self.path, self._synced = path, 0.0
        self._writer: sqlite3.Connection | None = None

    def read(self) -> tuple[Course, Marks] | None:
        """None if the file is absent, or was begun and holds nothing."""
        if not self.path.exists():
            return None
        with self._faults("read"), closing(self._connect("rw")) as file:
            file.execute("BEGIN")  # One view, although a race may be writing.
            if not file.execute("SELECT name FROM sqlite_master").fetchall():
                return None
            course = self._course(file)
            return course, self._marks(file, course)

    def record(self, course: Course, candidate: int, row: int, mark: float) -> None:
        with self._faults("write"):
            if self._writer is None:
                self._writer = self._connect("rwc")
                self._writer.execute("PRAGMA journal_mode = WAL")
                self._writer.execute("PRAGMA synchronous = NORMAL")
                self._begin(self._writer, course)
            self._writer.execute("INSERT INTO marks VALUES (?, ?, ?)", (row, candidate, mark))
            if self._writer.in_transaction:
                self._writer.execute("COMMIT")
            if time.monotonic() > self._synced + _SYNC_SECONDS:
                self._writer.execute("PRAGMA wal_checkpoint")
                self._synced = time.monotonic()

    def close(self) -> None:
        if self._writer is not None:
            with closing(self._writer), suppress(sqlite3.Error):
                self._writer.execute("PRAGMA journal_mode = DELETE")  # One file again.

    def _connect(self, mode: str) -> sqlite3.Connection:
        address = f"{self.path.absolute().as_uri()}?mode={mode}"
        return sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)

    def _begin(self, file: sqlite3.Connection, course: Course) -> None:
        """The course is committed together with the first mark."""
        file.execute("BEGIN IMMEDIATE")
        for table in _TABLES:
            file.execute(f"CREATE TABLE IF NOT EXISTS {table}")
        file.execute("DELETE FROM race")
        texts = (json.dumps(to_json(each)) for each in (course.plan, course.notes))
        file.execute("INSERT INTO race VALUES (?, ?, ?)", (FORMAT, *texts))
        rows = ((place, *row) for place, row in enumerate(course.rows))
        file.executemany("INSERT OR IGNORE INTO rows VALUES (?, ?, ?, ?)", rows)

    def _course(self, file: sqlite3.Connection) -> Course:
        if not file.execute("SELECT 1 FROM sqlite_master WHERE name = 'race'").fetchall():
            raise OccamError(f"{self.path} is a database, but no journal of a race.")
        ((version,),) = file.execute("SELECT format FROM race").fetchall()
        if version != FORMAT:
            raise OccamError(
                f"{self.path} has the format {quoted(version)}, and this occamkit reads {FORMAT}. "
                "Upgrade occamkit."
            )
        if file.execute("PRAGMA quick_check").fetchall() != [("ok",)]:
            raise ValueError("its pages do not fit together")
        plan, notes = file.execute("SELECT plan, warnings FROM race").fetchone()
        stored = file.execute("SELECT place, name, digest, lot FROM rows ORDER BY place").fetchall()
        if not stored or [row[0] for row in stored] != list(range(len(stored))):
            raise ValueError("rows are missing")
        return Course(
            msgspec.json.decode(plan, type=Plan),
            msgspec.convert([row[1:] for row in stored], list[Row]),
            msgspec.json.decode(notes, type=tuple[Note, ...]),
        )

    def _marks(self, file: sqlite3.Connection, course: Course) -> Marks:
        marks, found = Marks(course), file.execute("SELECT candidate, row, mark FROM marks")
        while some := found.fetchmany(_AT_ONCE):
            table = np.array(some, float)
            whole = table[:, : 2 if course.plan.graded else 3]
            fits = (table >= 0) & (table <= [*np.subtract(marks.known.shape, 1), 1])
            if not fits.all() or (whole % 1).any():
                raise ValueError("a mark is out of range")
            marks.add(table[:, 0].astype(np.intp), table[:, 1].astype(np.intp), table[:, 2])
        return marks

    @contextmanager
    def _faults(self, verb: str) -> Iterator[None]:
        try:
            yield
        except OccamError:
            raise
        except (sqlite3.Error, ValueError, TypeError) as error:
            outside = ("SQLITE_CANTOPEN", "SQLITE_IOERR", "SQLITE_BUSY", "SQLITE_READONLY")
            if verb == "write" or getattr(error, "sqlite_errorname", "").startswith(outside):
                raise OccamError(f"Cannot {verb} the journal {self.path}: {error}.") from None
            raise OccamError(f"{self.path} is damaged, or is no journal: {error}.") from None


@contextmanager
def sole_writer(path: Path) -> Iterator[Journal]:
    """The lock is on a file beside the journal, so that the journal can still be read."""
    check_writable(path)
    real = Path(os.path.realpath(path))
    lock = filelock.FileLock(real.with_name(f".{real.name}.lock"), timeout=0)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise OccamError(f"Another race is writing to {path}. Wait for it, or stop it.") from None
    except OSError as error:
        raise OccamError(f"Cannot write the journal {path}: {error.strerror}.") from None
    try:
        with closing(Journal(path)) as journal:
            yield journal
    finally:
        lock.release()
