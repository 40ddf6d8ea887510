"""A column that the model asks about, and what its reader in SQL must provide."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from occamkit.models.model import Model
from occamkit.models.splits import Split
from occamkit.models.sql.dialects import Dialect, Portable, ascii_lower
from occamkit.reading.features.column import ColumnReading


class Guard(NamedTuple):
    """The query fails on a row that meets the ``condition``, with a ``message`` on its column."""

    condition: str
    message: str


@dataclass(frozen=True)
class Cell:
    """One column of a model, as a row of a database holds it."""

    model: Model
    name: str
    sql: Dialect

    @property
    def kind(self) -> str:
        return self.model.columns[self.name]

    @property
    def reading(self) -> ColumnReading:
        return self.model.reading_of(self.name)

    @property
    def header(self) -> str:
        return self.reading.header or self.name

    @property
    def value(self) -> str:
        return self.sql.name(self.header)

    @property
    def text(self) -> str:
        return self.sql.text(self.value)

    @property
    def word(self) -> str:
        return f"LOWER(TRIM({self.text}))"

    @property
    def is_portable(self) -> bool:
        return isinstance(self.sql, Portable)

    @property
    def questions(self) -> list[Split]:
        return [each for each in self.model.questions() if each.column == self.name]

    @property
    def gaps(self) -> list[str]:
        """The words for a missing number or date. Any other word makes the query fail."""
        words = ["", *(ascii_lower(gap.strip(" ")) for gap in self.reading.gaps)]
        if self.reading.has_missing or any(each.value is None for each in self.questions):
            words += ["nan", "-nan"]
        return words

    def is_given(self) -> str:
        return self.sql.among(self.word, self.gaps, negated=True)

    def is_missing(self) -> str:
        return f"{self.value} IS NULL OR {self.sql.among(self.word, self.gaps)}"

    def presence(self) -> Iterator[Guard]:
        """SQLite takes a name in double quotes for a string, if no column has it."""
        if self.is_portable:
            yield Guard(
                f"{self.text} || '' = {self.sql.string(self.header)}",
                "is missing, or holds its own name. If it does, pass --dialect.",
            )


class Reader(Protocol):
    """Reads one kind of column. It answers as ``predict`` does, on rows that no check meets."""

    @property
    def cell(self) -> Cell: ...

    def checks(self) -> Iterator[Guard]: ...

    def passes(self, question: Split) -> str: ...
