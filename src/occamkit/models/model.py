"""A fitted model of either kind, with everything needed to use it and to check it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from occamkit.models.assessment import Assessment
from occamkit.models.options import FitOptions
from occamkit.models.splits import Split
from occamkit.notes import Note
from occamkit.numerics.arrays import Floats, Ints
from occamkit.reading.features.column import Column, ColumnReading, Label
from occamkit.reading.formats.encodings import WESTERN
from occamkit.records import to_json


@dataclass(frozen=True, kw_only=True)
class Model(Assessment, ABC):
    """A certified model. Its attributes mirror the keys of ``fit --json``.

    Attributes:
        label, classes, exact_labels, missing: The column that it predicts, and how that was read.
        columns, readings, decimal_commas: Each feature's type, and how its cells were read.
        inputs, offered, left_out, set_aside: The columns that it was given, how many could have
            been features, and those that are none. ``set_aside`` says why.
        group, time: The columns of groups and of times. ``(copies)`` means that equal rows are a
            group.
        options, data_sha256, reader: The options, a digest of the rows, and the number of the
            format in which it was fitted.
        bits, paid_by: The bits that widen the certificate, and whether they come from a
            ``holdout``, from what the reserved rows ``learned``, or from a tree's full ``code``.
        encoding: That of the fitted file, or null for Unicode. Later files that are not Unicode are
            read with it.
        reading, warnings: How the table was read, and any warnings.
    """

    format: ClassVar[str] = "occamkit.fit/1"
    part: ClassVar[str]  # What it sorts the rows into, each with a risk of its own.

    reading: str
    label: str
    classes: tuple[Label, ...]
    columns: dict[str, str]
    decimal_commas: tuple[str, ...]
    left_out: dict[str, str]
    exact_labels: bool
    offered: int
    options: FitOptions
    bits: float
    paid_by: str
    warnings: tuple[Note, ...]
    data_sha256: str
    reader: int = 1
    inputs: tuple[str, ...] = field(default=(), repr=False)
    readings: dict[str, ColumnReading] | None = field(default=None, repr=False)
    set_aside: dict[str, str] = field(default_factory=dict, repr=False)
    group: str | None = None
    missing: tuple[str, ...] = ()
    time: str | None = None
    encoding: str | None = WESTERN  # The only guess there was for models that state none.

    @abstractmethod
    def questions(self) -> list[Split]:
        """All that it asks."""

    @abstractmethod
    def classify(self, columns: Mapping[str, Column], rows: int) -> Ints:
        """Each row's class number."""

    @abstractmethod
    def probabilities(self, columns: Mapping[str, Column], rows: int) -> Floats:
        """The probability of each class, for each row. No certificate covers these."""

    @abstractmethod
    def part_numbers(self, columns: Mapping[str, Column], rows: int) -> Ints:
        """The leaf or band of each row. They count from 1, in the order in which they print."""

    @abstractmethod
    def importances(self) -> dict[str, float]:
        """How much each column that it asks about matters, on any scale."""

    @property
    @abstractmethod
    def parts(self) -> int:
        """How many leaves or bands it has."""

    @property
    def has_probabilities(self) -> bool:
        """Whether its predictions come with their probability unasked."""
        return False

    @property
    def asked(self) -> list[str]:
        """The columns that it needs."""
        return list(dict.fromkeys(each.column for each in self.questions()))

    def to_dict(self) -> dict[str, Any]:
        return {"format": self.format, **to_json(self)}

    @property
    def void(self) -> list[Note]:
        """Why the certificate is void, if an earlier version stored it despite a serious fault."""
        return [
            note.prefixed("This model's certificate is void, so fit it again. It was stored with: ")
            for note in self.warnings
            if note.serious
        ]

    @property
    def exact_categories(self) -> bool:
        """Whether letter case tells categories apart. In format 1 it did so only for labels."""
        return self.exact_labels and self.reader > 1

    def reading_of(self, column: str) -> ColumnReading:
        return (self.readings or {}).get(column, ColumnReading())
