"""What a sheet holds, wherever it is kept."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import NamedTuple, Protocol

from occamkit.reading.sheets.plan import LabelPlan

ID, LABEL, KEY, PLAN = "id", "label", "occamkit key", "occamkit plan"
MARK_FOR = "mark for "  # With a candidate's name, this heads a column of people's marks.
CANNOT_TELL = "?"


class Entry(NamedTuple):
    """One row of a sheet, with one cell for each of its columns of labels; an empty one is open.

    The ``key`` names the table's row in a way that no spreadsheet respells, as it may the ``id``.
    It is empty in a row that somebody added. ``place`` says where the row stands, for a message.
    ``shown`` has the row's other cells by their heading, if they can have been moved.
    """

    key: str
    id: str
    labels: tuple[str, ...]
    place: str = ""
    shown: Mapping[str, str] = MappingProxyType({})


class Question(NamedTuple):
    """A row that is to be labelled, with the cells that are ``shown`` of it, by column."""

    key: str
    id: str
    shown: Mapping[str, str]


def in_order(columns: Iterable[str]) -> tuple[str, ...]:
    """The one order of a row's labels, however the columns of the table or the sheet stand."""
    return tuple(sorted(columns, key=lambda name: (name.casefold(), name)))


@dataclass(frozen=True)
class Form:
    """What is asked: the ``columns`` to fill in, and the ``choices`` for them, if those are few."""

    plan: LabelPlan
    columns: tuple[str, ...]
    choices: tuple[str, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", in_order(self.columns))


class Contents(NamedTuple):
    """A sheet as it was read. ``source`` is what messages call it."""

    source: str
    plan: LabelPlan
    columns: tuple[str, ...]
    entries: Sequence[Entry]


class LabelStore(Protocol):
    """Where a sheet is kept. Nothing that it holds is ever lost, or replaced unasked."""

    def read(self) -> Contents | None:
        """None if it has not been begun."""

    def add(self, form: Form, questions: Sequence[Question]) -> None:
        """Further rows, with their labels open. The first call begins the sheet."""

    def write(self, key: str, labels: Sequence[str], replacing: Sequence[str]) -> bool:
        """One row's labels, if it still has those that are to be replaced. Says whether it had."""


@dataclass
class MemoryStore(LabelStore):
    form: Form | None = None
    questions: list[Question] = field(default_factory=list)
    labels: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def read(self) -> Contents | None:
        if self.form is None:
            return None
        entries = [
            Entry(key, id, self.labels[key], f"the label of {id}") for key, id, _ in self.questions
        ]
        return Contents("the sheet", self.form.plan, self.form.columns, entries)

    def add(self, form: Form, questions: Sequence[Question]) -> None:
        self.form = form
        self.questions += questions
        self.labels |= {each.key: ("",) * len(form.columns) for each in questions}

    def write(self, key: str, labels: Sequence[str], replacing: Sequence[str]) -> bool:
        if self.labels[key] != tuple(replacing):
            return False
        self.labels[key] = tuple(labels)
        return True
