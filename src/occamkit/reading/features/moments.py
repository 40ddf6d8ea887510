"""Words as dates and as times of day, in whole seconds."""

from typing import NamedTuple

import numpy as np
import polars as pl

from occamkit.numerics.arrays import Bools, Floats, floats

DAY = 86_400
_PARTS = (
    r"^(?P<day>.*?)(?:(?:^|,? |t)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r" ?(?P<half>[ap]m)? ?(?P<zone>z|utc|(?P<sign>[-+])(?P<zh>\d\d):?(?P<zm>\d\d)?)?)?$"
)
_NO_DAY = ["", "1899-12-30", "1899-12-31"]  # A workbook's times fall on one of these.
_NAMED = r"[a-z]{3,9}\.?"
# For each shape of a date: its format with the day first, and with the month first.
_SHAPES = {
    r"\d{4}[-/.]\d\d?[-/.]\d\d?": ("%Y %m %d", "%Y %m %d"),
    r"\d{4}-\d\d": ("%Y %m", "%Y %m"),
    r"\d\d?[-/]\d\d?[-/]\d{4}": ("%d %m %Y", "%m %d %Y"),
    r"\d\d?/\d\d?/\d\d": ("%d %m %y", "%m %d %y"),
    r"\d\d?\.\d\d?\.\d{4}": ("%d %m %Y", "%d %m %Y"),
    rf"\d\d?[- ]{_NAMED}[- ]\d{{4}}": ("%d %B %Y", "%d %B %Y"),
    rf"\d\d?-{_NAMED}-\d\d": ("%d %B %y", "%d %B %y"),
    rf"{_NAMED} \d\d?,? \d{{4}}": ("%B %d %Y", "%B %d %Y"),
}


class Moments(NamedTuple):
    """Each word as a date with its day first and with its month first, and as a time; else NaN.

    A date that is ``zoned`` is in UTC. ``iso`` flags the words that a database would read alike.
    """

    dmy: Floats
    mdy: Floats
    time: Floats
    zoned: Bools
    iso: Bools

    @classmethod
    def of(cls, words: pl.Series) -> "Moments":
        text = words.str.normalize("NFKC").str.to_lowercase().str.strip_chars()
        parts = text.str.extract_groups(_PARTS).struct.unnest()
        hour, minute, second, zh, zm = (
            pl.col(name).cast(pl.Float64, strict=False).fill_null(0)
            for name in ("hour", "minute", "second", "zh", "zm")
        )
        half, day = pl.col("half"), pl.col("day")
        sound = (
            (hour < pl.when(half.is_null()).then(24).otherwise(13)) & (minute < 60) & (second < 60)
        )
        hours = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
        clock = pl.when(sound).then(3600 * hours + 60 * minute + second)
        ahead = (3600 * zh + 60 * zm) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
        timed = day.is_in(_NO_DAY) & pl.col("hour").is_not_null()
        found = parts.select(
            dmy=pl.when(~timed).then(_midnight(day, 0) + clock - ahead),
            mdy=pl.when(~timed).then(_midnight(day, 1) + clock - ahead),
            time=pl.when(timed & pl.col("zone").is_null()).then(clock),
            zoned=pl.col("zone").is_not_null(),
        )
        iso = text.str.contains(
            r"^(?:\d{4}-\d\d-\d\d(?:$|[ t]))?(?:(?:\d\d:){2}[\d.]+(?:z|[-+]\d\d:\d\d)?)?$"
        )
        dmy, mdy, time, zoned = (each.to_numpy() for each in found)
        return cls(floats(dmy), floats(mdy), floats(time), zoned, iso.to_numpy())

    @property
    def two_ways(self) -> Bools:
        """Such as 01/02/2020."""
        return np.asarray((self.dmy < self.mdy) | (self.dmy > self.mdy))

    @property
    def orders(self) -> set[str]:
        """Those that some word must have."""
        dmy, mdy = np.isfinite(self.dmy), np.isfinite(self.mdy)
        return {name for name, only in (("dmy", dmy & ~mdy), ("mdy", mdy & ~dmy)) if only.any()}


def _midnight(day: pl.Expr, order: int) -> pl.Expr:
    spaced = day.str.replace_all(r"[-/., ]+", " ")
    dates = (
        pl.when(day.str.contains(f"^{shape}$")).then(spaced).str.to_date(forms[order], strict=False)
        for shape, forms in _SHAPES.items()
    )
    return pl.coalesce(dates).cast(pl.Int64) * DAY


def written(seconds: float, kind: str) -> str:
    """A moment as a model has it.

    >>> written(86_400, "date"), written(90_000, "date"), written(3600, "time")
    ('1970-01-02', '1970-01-02 01:00:00', '01:00:00')
    """
    day, _, time = str(np.datetime64(int(seconds), "s")).partition("T")
    return time if kind == "time" else day if seconds % DAY == 0 else f"{day} {time}"


def seconds_of(text: str) -> float:
    """The inverse of ``written``."""
    moment = np.datetime64(text if "-" in text else f"1970-01-01 {text}", "s")
    return float(moment.astype(np.int64))
