"""The way in which a file writes its dates, such as 31/12/2024, and SQL that makes ISO of it."""

import re
from dataclasses import dataclass
from itertools import product

from occamkit.models.sql.dialects import Dialect

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_FIRST_OLD_YEAR = "70"  # ``predict`` takes years of two digits to be 1970 to 2069.
_FIELD = r"(\d+|[A-Za-z]+)"
_DATE = re.compile(rf"\s*{_FIELD}([-/. ]+){_FIELD}(?:([-/., ]+)(\d+))?(?![\d:])")
_MASKS = {
    "year": ["9999"],
    "short year": ["99"],
    "month": ["99", "9"],
    "month name": ["!!!"],
    "day": ["99", "9"],
}


@dataclass(frozen=True)
class Layout:
    """A date's ``fields`` in their order, and the ``marks`` that follow them. A clock may follow.

    It ``is_ambiguous`` if its example would also be a date with the day and the month swapped.
    """

    fields: tuple[str, ...]
    marks: tuple[str, ...]
    has_clock: bool = False
    is_ambiguous: bool = False

    @classmethod
    def of(cls, example: str, order: str | None) -> "Layout | None":
        """None for what is no date, or is ISO already.

        >>> Layout.of("12/31/24 10:00", "mdy").fields
        ('month', 'day', 'short year')
        """
        found = _DATE.match(example)
        if found is None or re.match(r"\s*\d{4}-\d\d-\d\d", example):
            return None
        first, mark, second, other_mark, third = found.groups()
        if third is None:
            return cls(("year", "month"), (mark, ""))
        marks = (mark, other_mark, "")
        has_clock = ":" in example
        if first.isdigit() and len(first) == 4:
            return cls(("year", "month", "day"), marks, has_clock)
        year = "year" if len(third) == 4 else "short year"
        if first.isalpha():
            return cls(("month name", "day", year), marks, has_clock)
        if second.isalpha():
            return cls(("day", "month name", year), marks, has_clock)
        is_ambiguous = max(int(first), int(second)) <= 12
        if order == "mdy" and mark != ".":
            return cls(("month", "day", year), marks, has_clock, is_ambiguous)
        return cls(("day", "month", year), marks, has_clock, is_ambiguous)

    @property
    def has_short_year(self) -> bool:
        return "short year" in self.fields

    def to_iso(self, text: str, sql: Dialect) -> str:
        """Whatever follows the date stays. So does a text with another layout."""
        cases = []
        for masks in product(*(_MASKS[field] for field in self.fields)):
            parts = {"day": "'01'"}
            shape = ""
            for field, mask, mark in zip(self.fields, masks, self.marks, strict=True):
                part = f"SUBSTR({text}, {len(shape) + 1}, {len(mask)})"
                name, value = _in_iso(field, mask, part, sql)
                parts[name] = value
                shape += mask + mark
            rest = f"SUBSTR({text}, {len(shape) + 1})"
            if self.has_clock:
                clock = with_whole_hour(f"LTRIM({rest})", sql)
                rest = f"RTRIM({sql.concat(sql.string(' '), clock)})"
            iso = sql.concat(parts["year"], "'-'", parts["month"], "'-'", parts["day"], rest)
            cases.append(f"WHEN {sql.fits(text, [shape, f'{shape} *'])} THEN {iso}")
        return f"CASE {' '.join(cases)} ELSE {text} END"


def with_whole_hour(clock: str, sql: Dialect) -> str:
    """09:30 for 9:30."""
    padded = sql.concat("'0'", clock)
    return f"CASE WHEN {sql.fits(clock, ['9:*'])} THEN {padded} ELSE {clock} END"


def _in_iso(field: str, mask: str, part: str, sql: Dialect) -> tuple[str, str]:
    """The field of an ISO date that this one gives, and its digits."""
    if field == "short year":
        century = f"CASE WHEN {part} < '{_FIRST_OLD_YEAR}' THEN '20' ELSE '19' END"
        return "year", sql.concat(century, part)
    if field == "month name":
        numbers = " ".join(f"WHEN '{name}' THEN '{n:02}'" for n, name in enumerate(_MONTHS, 1))
        return "month", f"CASE LOWER({part}) {numbers} ELSE '00' END"
    return field, sql.concat("'0'", part) if mask == "9" else part
