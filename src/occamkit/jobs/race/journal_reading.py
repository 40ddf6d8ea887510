"""Reading a journal, which may be damaged, or be written to by a race on another machine.

SQLite's own readers share memory with the writer, which a network drive cannot offer. So we read a
copy. That also leaves a journal that is refused exactly as it was.
"""

import os
import shutil
import sqlite3
import zlib
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import msgspec
import numpy as np

from occamkit.errors import OccamError, quoted
from occamkit.jobs.race.course import Course, CourseRow, RacePlan
from occamkit.jobs.race.journal_format import FIRST_FORMAT, FORMAT, course_checksum
from occamkit.jobs.race.standing import Marks
from occamkit.notes import Note
from occamkit.storage import SIDE_FILES

_AT_ONCE = 2**16
_LOG_HEADER = 32  # Bytes. They change whenever SQLite starts its write-ahead log afresh.
_TRIES = 50


class Stored(NamedTuple):
    format: str
    course: Course
    marks: Marks


def read_journal(path: Path) -> Stored | None:
    """None if the file is absent, or was begun and holds no mark."""
    if not path.exists():
        return None
    try:
        with TemporaryDirectory() as folder:
            copy = Path(folder) / "journal"
            if not any(_copy(os.path.realpath(path), copy) for _ in range(_TRIES)):
                raise OccamError(f"{path} is changing too quickly to be read. Try again.")
            with closing(sqlite3.connect(copy)) as file:
                return _stored(file, path)
    except OccamError:
        raise
    except OSError as error:
        raise OccamError(f"Cannot read the journal {path}: {error.strerror or error}.") from None
    except (sqlite3.Error, ValueError, TypeError) as error:
        raise OccamError(f"{path} is damaged, or is no journal: {error}.") from None


def _copy(source: str, copy: Path) -> bool:
    """Whether the files fit together. They do if the log is copied last, and was only added to."""
    header = _log_header(source)
    shutil.copyfile(source, copy)
    for ending in SIDE_FILES:
        Path(f"{copy}{ending}").unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            shutil.copyfile(source + ending, f"{copy}{ending}")
    return header == _log_header(source)


def _log_header(source: str) -> bytes | None:
    with suppress(FileNotFoundError), Path(f"{source}-wal").open("rb") as log:
        return log.read(_LOG_HEADER)
    return None


def _stored(file: sqlite3.Connection, path: Path) -> Stored | None:
    if file.execute("PRAGMA quick_check").fetchall() != [("ok",)]:
        raise ValueError("its pages do not fit together")
    tables = [name for (name,) in file.execute("SELECT name FROM sqlite_master")]
    if not tables:
        return None
    if "race" not in tables:
        raise OccamError(f"{path} is a database, but no journal of a race.")
    ((version,),) = file.execute("SELECT format FROM race").fetchall()
    if version not in (FORMAT, FIRST_FORMAT):
        raise OccamError(
            f"{path} has the format {quoted(version)}, and this occamkit reads up to {FORMAT}. "
            "Upgrade occamkit."
        )
    course = _course(file, checked=version == FORMAT)
    marks = _marks(file, course, checked=version == FORMAT)
    return Stored(version, course, marks) if marks.calls else None


def _course(file: sqlite3.Connection, checked: bool) -> Course:
    plan, notes = file.execute("SELECT plan, warnings FROM race").fetchone()
    rows = file.execute("SELECT place, name, digest, lot FROM rows ORDER BY place").fetchall()
    if not rows or [row[0] for row in rows] != list(range(len(rows))):
        raise ValueError("rows are missing")
    if checked:
        (checksum,) = file.execute("SELECT checksum FROM race").fetchone()
        if checksum != course_checksum(plan, notes, rows):
            raise ValueError("its plan or its rows have been altered")
    return Course(
        msgspec.json.decode(plan, type=RacePlan),
        msgspec.convert([row[1:] for row in rows], list[CourseRow]),
        msgspec.json.decode(notes, type=tuple[Note, ...]),
    )


def _marks(file: sqlite3.Connection, course: Course, checked: bool) -> Marks:
    query = "SELECT 0, row, candidate, mark, 0 FROM marks"
    if checked:
        query = "SELECT call, row, candidate, mark, checksum FROM marks ORDER BY call"
    marks = Marks(course)
    found = file.execute(query)
    checksum = 0
    highest = [course.length - 1, len(course.plan.names) - 1, 1]
    while some := found.fetchmany(_AT_ONCE):
        table = np.array(some, "<f8")
        checksum = zlib.crc32(table[:, :4].tobytes(), checksum)  # Many of mark_checksum at once.
        if checked and checksum != table[-1, 4]:
            raise ValueError("its marks have been altered")
        cells = table[:, 1:4]
        whole = cells[:, :2] if course.plan.graded else cells
        if not ((cells >= 0) & (cells <= highest)).all() or (whole % 1).any():
            raise ValueError("a mark is out of range")
        marks.add(cells[:, 1].astype(np.intp), cells[:, 0].astype(np.intp), cells[:, 2])
    if marks.calls != np.count_nonzero(marks.known):
        raise ValueError("a call has two marks")
    return marks
