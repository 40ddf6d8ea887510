"""Numbers, booleans and durations, whether a database holds them as such or as text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from occamkit.errors import Refusal, quoted
from occamkit.models.splits import Split
from occamkit.models.sql.cell import Cell, Guard
from occamkit.models.sql.dialects import MySQL, SQLite, any_of, double
from occamkit.spelling import option

_LONGEST_FLOAT = 16  # Characters in which a float of 32 bits is printed.
# A mark of thousands, here a comma, that does not part groups of three digits.
_BAD_GROUPS = ["0*,*", ",*", "*9999,*", "*,!*", "*,9!*", "*,99!*", "*,9999*", "*.*,*"]


@dataclass(frozen=True)
class NumberReader:
    cell: Cell

    def passes(self, question: Split) -> str:
        if isinstance(question.value, float):
            return f"{self._value} <= {double(question.value)}"
        return self.cell.is_missing()

    def checks(self) -> Iterator[Guard]:
        yield from self._check_text()
        yield from self._check_dots()
        yield from self._check_floats()

    @property
    def _has_gaps(self) -> bool:
        """Whether words for a gap are expected. If not, they make the query fail."""
        return self.cell.gaps != [""]

    @property
    def _value(self) -> str:
        cell, sql = self.cell, self.cell.sql
        number = sql.number(cell.value)
        if self._is_parsed or isinstance(sql, MySQL):  # It casts an ENUM to its place in the list.
            from_text = self._parsed if self._is_parsed else sql.number(cell.text)
            number = f"CASE WHEN {sql.is_typed(cell.value)} THEN {number} ELSE {from_text} END"
        if self._has_gaps or self._is_parsed:
            return f"CASE WHEN {cell.is_given()} THEN {number} END"
        if isinstance(sql, SQLite):  # Its import of CSV stores a gap as empty text.
            return sql.number(f"NULLIF({cell.value}, '')")
        return number

    @property
    def _mark(self) -> str | None:
        return (
            "," if self.cell.name in self.cell.model.decimal_commas else self.cell.reading.decimal
        )

    @property
    def _is_parsed(self) -> bool:
        """Whether text such as $1,000.00 is read, which takes patterns to check."""
        formatted = self.cell.reading.formatted is not None or self._mark == ","
        return formatted and not self.cell.is_portable

    @property
    def _figure(self) -> str:
        """The text without its unit, and with a comma for thousands and a point for decimals."""
        sql, reading = self.cell.sql, self.cell.reading
        text = self.cell.text
        example = reading.formatted or ""
        changes = dict.fromkeys(re.findall(r"[\s'’%]", example), "")
        if reading.currency:
            changes[reading.currency] = ""
        if reading.currency or "(" in example:
            changes |= {"(": "-", ")": ""}
        if "−" in example:
            changes["−"] = "-"
        for old, new in changes.items():
            text = sql.replace(text, old, new)
        return text

    @property
    def _bare(self) -> str:
        sql = self.cell.sql
        if self._mark == ",":
            return sql.replace(sql.replace(self._figure, ".", ""), ",", ".")
        return sql.replace(self._figure, ",", "") if self._mark else self._figure

    @property
    def _parsed(self) -> str:
        number = self.cell.sql.number(self._bare)
        if "%" in (self.cell.reading.formatted or ""):
            is_percent = self.cell.sql.has_any(self.cell.text, "%")
            return f"{number} / CASE WHEN {is_percent} THEN 100 ELSE 1 END"
        return number

    def _check_text(self) -> Iterator[Guard]:
        cell, sql = self.cell, self.cell.sql
        tests = []
        if self._has_gaps or self._is_parsed or isinstance(sql, SQLite):
            tests.append(cell.is_given())
        if self._is_parsed:
            faults = [f"NOT {sql.is_number(self._bare)}"]
            if self._mark:
                faults.append(self._has_bad_groups)
            tests += [f"NOT {sql.is_typed(cell.value)}", any_of(faults)]
        elif isinstance(sql, SQLite):
            tests.append(f"NOT {sql.is_number(cell.value)}")
        elif cell.is_portable:  # A real infinity or NaN has no digits either.
            tests += [f"NOT {sql.is_number(cell.text)}", f"ABS({self._value}) < 1e308"]
        elif sql.casts_any_text:
            tests.append(f"NOT {sql.is_number(cell.text)}")
        elif any(each.value is None for each in cell.questions):
            infinities = ["inf", "-inf", "infinity", "-infinity"]
            tests.append(f"NOT {sql.is_number(cell.text)}")
            tests.append(sql.among(cell.word, infinities, negated=True))
        else:
            return  # Each question casts the cell, which fails for a word.
        advice = "Store numbers, and NULL for a gap."
        if cell.is_portable and cell.reading.formatted:
            advice = "Store numbers, or pass --dialect."
        yield Guard(" AND ".join(tests), f"holds text that is no plain number. {advice}")

    @property
    def _has_bad_groups(self) -> str:
        """``predict`` takes the comma in 1,5 for a decimal mark, even among $1,000.00."""
        sql = self.cell.sql
        masks = _BAD_GROUPS
        if self._mark == ",":
            masks = [mask.translate(str.maketrans(",.", ".,")) for mask in masks]
        return sql.fits(sql.concat(sql.without_leading(self._figure, " +-"), "' '"), masks)

    def _check_dots(self) -> Iterator[Guard]:
        """Where a comma marks decimals, 1.234 is over a thousand. A loader takes it for 1.234."""
        cell, sql = self.cell, self.cell.sql
        if self._mark != ",":
            return
        message = "may have lost its thousands, which a dot marks. Load it as text"
        if re.fullmatch(r"\s*[-+]?\d+\.\d{3}\s*", cell.reading.formatted or ""):
            if cell.is_portable:
                raise Refusal(
                    "sql",
                    f"In {quoted(cell.name)} a dot marks thousands, which only a database's own "
                    f"SQL can read. Name the database with {option('dialect')}.",
                )
            yield Guard(f"{cell.value} IS NOT NULL AND {sql.is_typed(cell.value)}", f"{message}.")
        elif cell.is_portable:
            doubtful = f"{sql.fits(cell.word, ['*.999'])} AND NOT {sql.is_typed(cell.value)}"
            yield Guard(doubtful, f"{message}, and pass --dialect.")
        elif isinstance(sql, SQLite):  # It converts each cell on its own, and leaves 1,5 as text.
            doubtful = f"{sql.fits(cell.word, ['*.999'])} AND {sql.is_typed(cell.value)}"
            yield Guard(doubtful, f"{message}.")

    def _check_floats(self) -> Iterator[Guard]:
        """As a float of 32 bits, 0.1 is a little over 0.1. Nothing shows which was meant."""
        cell = self.cell
        limits = [each.value for each in cell.questions if isinstance(each.value, float)]
        with np.errstate(over="ignore"):
            rounded = {limit: float(np.float32(limit)) for limit in limits}
        above = [double(near) for limit, near in rounded.items() if limit < near < np.inf]
        if above and cell.sql.has_floats:
            short = f"LENGTH({cell.text}) < {_LONGEST_FLOAT}"
            yield Guard(
                f"{self._value} IN ({', '.join(above)}) AND {short}",
                "was rounded to 32 bits at a threshold. Load it as DOUBLE PRECISION.",
            )


@dataclass(frozen=True)
class Booleans:
    """They may be words, or 0 and 1 with any number of decimals."""

    cell: Cell

    def passes(self, question: Split) -> str:
        return self.cell.is_missing() if question.value is None else self._is("true", "1")

    def checks(self) -> Iterator[Guard]:
        known = f"{self._is('true', '1')} OR {self._is('false', '0')}"
        yield Guard(
            f"{self.cell.is_given()} AND NOT ({known})",
            "holds something other than true, false, 1 and 0. Store booleans.",
        )

    def _is(self, word: str, digit: str) -> str:
        cell, sql = self.cell, self.cell.sql
        zeros = sql.without_leading(f"SUBSTR({cell.word}, 3)", "0")
        with_decimals = f"SUBSTR({cell.word}, 1, 2) = '{digit}.' AND {zeros} = ''"
        return f"{sql.among(cell.word, [word, digit])} OR ({with_decimals})"


@dataclass(frozen=True)
class Durations:
    """Only an interval will do. A number does not show its unit, and pandas writes several."""

    cell: Cell

    def __post_init__(self) -> None:
        if not self.cell.sql.has_intervals:
            raise Refusal(
                "sql",
                f"{quoted(self.cell.name)} holds durations, which only DuckDB and PostgreSQL store "
                f"with their unit. Name one of them with {option('dialect')}, or turn the column "
                "into numbers and fit again.",
            )

    def passes(self, question: Split) -> str:
        interval = f"CAST({self.cell.value} AS INTERVAL)"
        seconds = self.cell.sql.number(f"EXTRACT(EPOCH FROM {interval})")
        if isinstance(question.value, float):
            return f"{seconds} <= {double(question.value)}"
        return f"{seconds} IS NULL"

    def checks(self) -> Iterator[Guard]:
        yield Guard(self.cell.sql.is_number(self.cell.text), "has no unit. Store intervals.")
