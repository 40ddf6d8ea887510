"""The times of a log's rows. They never order the rows: a late one would then rewrite the past."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from occamkit.errors import TableError, listed, quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Floats, floats
from occamkit.reading.losses.outcomes import TableInfo
from occamkit.reading.signs.patterns import times_of
from occamkit.reading.signs.values import Values
from occamkit.spelling import option

OUT_OF_ORDER = "out-of-order"
_ADVICE = (
    "Put the oldest rows first, and from then on add rows only at the end. If the log already "
    f"grows only at its end, pass {option('accept', OUT_OF_ORDER)}: rows count as they arrived."
)
_TELLING_STEPS = 10


class Clock:
    """Checks that the column of this ``name`` never goes back. A row may have no time."""

    def __init__(self, name: str, source: str) -> None:
        self.name, self.source = name, source
        self.notes: list[Note] = []
        self._latest = -np.inf

    def check(self, cells: pl.Series, before: int) -> None:
        moments = np.append(self._latest, self._moments(cells))
        latest = np.fmax.accumulate(moments)
        self._latest = latest[-1]
        if not self.notes and (back := moments[1:] < latest[:-1]).any():
            row = int(back.argmax())
            said = (
                f"{quoted(self.name)} goes back in time at row {before + row + 1:,}, to "
                f"{quoted(str(cells[row]))}. {_ADVICE}"
            )
            self.notes.append(Note(OUT_OF_ORDER, said, serious=True))

    def _moments(self, cells: pl.Series) -> Floats:
        if cells.dtype.is_temporal() or cells.dtype.is_numeric():
            return floats(cells.to_physical().cast(pl.Float64).to_numpy())
        numbers = cells.cast(pl.String).cast(pl.Float64, strict=False)
        if not numbers.has_nulls():
            return floats(numbers.to_numpy())
        column = Values.of(self.name, cells)
        moments = column.moments
        if (unread := np.isnan(moments) & column.known).any():
            raise TableError(
                f"{self.source}: {quoted(self.name)} must hold dates or numbers, but has "
                f"{quoted(str(cells[int(unread.argmax())]))}."
            )
        return moments


def newest_first(info: TableInfo) -> Iterator[Note]:
    """Where no column of times was named, one may still show that the log grows at its top."""
    for name, cells in info.context.items():
        if (times := times_of(Values.of(name, cells))) is not None:
            steps = np.diff(times[np.isfinite(times)])
            if (steps < 0).sum() >= _TELLING_STEPS * (1 + (steps > 0).sum()):
                said = f"By {quoted(name)}, the newest rows come first. {_ADVICE}"
                yield Note(OUT_OF_ORDER, said, serious=True)


def falling_ids(ids: pl.Series) -> Iterator[Note]:
    steps = ids.cast(pl.Int64, strict=False).diff().drop_nulls()
    if len(steps) >= _TELLING_STEPS and (steps < 0).all():
        said = f"By their ids, the newest rows come first. {_ADVICE}"
        yield Note(OUT_OF_ORDER, said, serious=True)


def files_in_order(paths: Sequence[Path]) -> Iterator[Note]:
    """Without times, only their names can show it. By its name, day10 is read before day2."""
    if len(paths) < 2:
        return
    if len({re.sub(r"\d+", "0", str(path)) for path in paths}) == 1:
        numbers = zip(*(re.findall(r"\d+", str(path)) for path in paths), strict=True)
        parts = [[*map(int, each)] for each in numbers]
        varying = [n for n, each in enumerate(parts) if len(set(each)) > 1]
        has_year_first = bool(varying) and any(each[0] > 1900 for each in parts[: varying[0] + 1])
        keys = [*zip(*parts, strict=True)]
        if (len(varying) == 1 or has_year_first) and keys == sorted(keys):
            return
    yield Note(
        OUT_OF_ORDER,
        f"The files are read in the order {listed([path.name for path in paths])}, which may not "
        "be that of time. Name them by dates such as 2025-01-31, or name a column of times with "
        f"{option('time')}. If that is their order, pass {option('accept', OUT_OF_ORDER)}.",
        serious=True,
    )
