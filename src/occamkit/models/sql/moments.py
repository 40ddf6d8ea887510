"""Dates and times of day. Each is read as ISO text, so that no session's setting has a say."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from occamkit.errors import quoted
from occamkit.models.splits import Split
from occamkit.models.sql.cell import Cell, Guard
from occamkit.models.sql.dialects import DIGITS, MySQL, SQLite, any_of
from occamkit.models.sql.layouts import Layout, with_whole_hour

_DAY = "9999-99-99"
_CLOCKS = ["99:99", "99:99:99"]


@dataclass(frozen=True)
class MomentReader:
    cell: Cell

    def passes(self, question: Split) -> str:
        if question.value is None:
            return self.cell.is_missing()
        before = self._before(self._iso, str(question.value))
        return f"CASE WHEN {self.cell.is_given()} THEN {before} END"

    def checks(self) -> Iterator[Guard]:
        cell = self.cell
        example = "13:45:00" if cell.kind == "time" else "2024-12-31 13:45:00"
        if cell.reading.zoned:
            example += "+00:00"
        guessed = self._was_guessed()
        # Where a converted date is in doubt too, only the model's own dates can be mended.
        advice = f"Fit again on dates like {example}" if guessed else f"Store it like {example}"
        if cell.is_portable:
            advice += ", or pass --dialect"
        yield Guard(
            f"{cell.is_given()} AND NOT ({self._is_sound})",
            f"holds a {cell.kind} in another form or with another kind of zone. {advice}.",
        )
        if guessed:
            advice = (
                "Load it as text, and pass --dialect" if cell.is_portable else "Load it as text"
            )
            yield Guard(
                f"CASE WHEN {cell.sql.fits(self._text, [f'{_DAY}*'])} THEN {guessed} END",
                f"was converted from dates like {quoted(cell.reading.formatted)}, which a loader "
                f"may misread. {advice}.",
            )

    @property
    def _text(self) -> str:
        return f"TRIM({self.cell.sql.iso_text(self.cell.value)})"

    @cached_property
    def _layout(self) -> Layout | None:
        reading = self.cell.reading
        return Layout.of(reading.formatted or "", reading.date_order)

    @property
    def _iso(self) -> str:
        """Without a dialect, a date that the session prints could pass for the file's own text."""
        cell, text = self.cell, self._text
        if cell.kind == "time" and cell.reading.formatted:
            return with_whole_hour(text, cell.sql)
        if self._layout is None or cell.is_portable:
            return text
        return self._layout.to_iso(text, cell.sql)

    def _to_seconds(self, iso: str) -> str:
        """``predict`` drops a second's fraction, where a database would round it."""
        if self.cell.kind == "time":
            return f"SUBSTR({iso}, 1, 8)"
        return self.cell.sql.replace(f"SUBSTR({iso}, 1, 19)", "T", " ")

    def _zone(self, iso: str) -> str:
        start = 9 if self.cell.kind == "time" else 20
        return self.cell.sql.without_leading(f"SUBSTR({iso}, {start})", "." + DIGITS)

    @property
    def _is_sound(self) -> str:
        cell, sql, iso = self.cell, self.cell.sql, self._iso
        moment = self._to_seconds(iso)
        zone = self._zone(iso)
        if cell.kind == "time":
            tests = [sql.fits(moment, _CLOCKS)]
        else:
            tests = [
                sql.fits(moment, [_DAY, *(f"{_DAY} {clock}" for clock in _CLOCKS)]),
                f"SUBSTR({iso}, 6, 2) BETWEEN '01' AND '12'",
            ]
        if cell.is_portable:
            tests.append(sql.without_leading(moment, DIGITS + "-: ") + " = ''")
        if not cell.reading.zoned:
            tests.append(f"{zone} = ''")
        elif cell.is_portable:
            tests.append(sql.among(zone, ["Z", "+00", "+00:00"]))
        else:
            offsets = ["Z", "+99", "-99", "+99:99", "-99:99"]
            tests.append(sql.fits(zone, offsets))
            tests.append(f"{self._in_utc(iso)} IS NOT NULL")
        return " AND ".join(tests)

    def _before(self, iso: str, limit: str) -> str:
        sql = self.cell.sql
        if not self.cell.reading.zoned or self.cell.is_portable:
            # ISO text sorts as time does, once a limit is as short as a cell that equals it can be.
            short = re.sub(r"(:\d\d):00$", r"\1", limit)
            return f"{self._to_seconds(iso)} < {sql.string(short)}"
        full = limit if " " in limit else f"{limit} 00:00:00"
        return f"{self._in_utc(iso)} < {sql.string(full)}"

    def _in_utc(self, iso: str) -> str:
        sql = self.cell.sql
        moment = self._to_seconds(iso)
        hours = sql.replace(self._zone(iso), "Z", "+00")
        offset = f"""SUBSTR({sql.concat(hours, "':00'")}, 1, 6)"""
        if isinstance(sql, SQLite):
            return f"DATETIME({sql.concat(moment, offset)})"
        if isinstance(sql, MySQL):
            return f"SUBTIME(CAST({moment} AS DATETIME), {offset})"
        return f"(CAST({sql.concat(moment, offset)} AS TIMESTAMPTZ) AT TIME ZONE 'UTC')"

    def _was_guessed(self) -> str | None:
        """Whether an ISO date may be a loader's wrong guess at the file's text, where it matters.

        Loaders differ on the century of a short year, and DuckDB reads 15/06/21 as a day in 2015.
        They also guess whether the day comes first, unless some cell shows it. The model keeps one
        cell, so only that one is known to.
        """
        cell, sql, layout = self.cell, self.cell.sql, self._layout
        limits = [str(each.value) for each in cell.questions if each.value is not None]
        if not limits:
            return None
        if self._has_short_years:
            return "TRUE"
        if layout is None or not layout.is_ambiguous:
            return None
        text = self._text
        day = f"SUBSTR({text}, 9, 2)"
        swapped = sql.concat(
            f"SUBSTR({text}, 1, 5)", day, f"SUBSTR({text}, 5, 3)", f"SUBSTR({text}, 11)"
        )
        differ = (f"({self._before(text, at)}) <> ({self._before(swapped, at)})" for at in limits)
        return f"CASE WHEN {day} <= '12' THEN {any_of(differ)} END"

    @property
    def _has_short_years(self) -> bool:
        if self._layout is not None and self._layout.has_short_year:
            return True
        notes = self.cell.model.warnings
        name = quoted(self.cell.name)
        return any(note.code == "century" and name in note.message for note in notes)
