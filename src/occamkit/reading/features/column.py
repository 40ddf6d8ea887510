"""A typed column, and how its cells were read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TypeAlias

from occamkit.notes import Note
from occamkit.numerics.arrays import Floats
from occamkit.reading import names

Label: TypeAlias = str | int | float | bool
CATEGORIES = ("text", "ordered")
MOMENTS = ("date", "time")


@dataclass(frozen=True, kw_only=True)
class ColumnReading:
    """What a model keeps of a column, so that a new cell's value depends on that cell alone.

    ``header`` is the name as it was written, if that differs. ``decimal`` and ``date_order`` are
    set where the cells showed them. ``levels`` are the categories, ``spellings`` the other ways in
    which those were written, and ``gaps`` the words that were taken as missing. ``formatted`` is
    a cell that a database would not take for the same number or date. A ``duration`` is in seconds.
    """

    header: str | None = None
    decimal: str | None = None
    currency: str | None = None
    date_order: str | None = None
    zoned: bool = False
    duration: bool = False
    has_missing: bool = False
    levels: tuple[str, ...] = ()
    spellings: tuple[str, ...] = ()
    gaps: tuple[str, ...] = ()
    formatted: str | None = None


@dataclass(frozen=True)
class Column:
    """Numbers, booleans as 0 and 1, whole seconds, or places in ``levels``. NaN is missing.

    ``type`` is number, boolean, date, time, text or ordered. Categories that are ``exact`` differ
    even in letter case.
    """

    name: str
    type: str
    values: Floats
    levels: Sequence[str] = ()
    reading: ColumnReading = field(default_factory=ColumnReading)
    exact: bool = False
    notes: tuple[Note, ...] = ()

    def place_of(self, level: str) -> int:
        """-1 for a category that no row has."""
        return self._places.get(level_key(level, self.exact), -1)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {level_key(level, self.exact): n for n, level in enumerate(self.levels)}


@lru_cache(maxsize=4096)
def level_key(text: str, exact: bool = False) -> str:
    """Categories that differ only in letter case, spacing or Unicode form are one."""
    if exact:
        return names.cleaned(text) or text.strip()
    return " ".join(names.cleaned(text).casefold().split()) or text.strip()
