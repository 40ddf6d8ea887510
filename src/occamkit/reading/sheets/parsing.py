"""What the rows of a sheet's file mean. A header is known by our own columns, and not guessed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from occamkit.errors import TableError, quoted
from occamkit.reading.sheets.cells import Formula, Row, as_typed, heading
from occamkit.reading.sheets.entries import (
    ID,
    KEY,
    LABEL,
    MARK_FOR,
    PLAN,
    Contents,
    Entry,
    in_order,
)
from occamkit.reading.sheets.plan import FORMAT, LabelPlan

PLAN_START = FORMAT.rstrip("0123456789")
_DRAW_AGAIN = "Draw the sheet again under another name, with the same options, and copy it over."
_REMEDIES = {
    KEY: "Put it back. It may be empty, and the rows are then matched by their ids.",
    PLAN: _DRAW_AGAIN,
}


@dataclass(frozen=True)
class Header:
    row: Row

    @cached_property
    def names(self) -> list[str]:
        return [heading(as_typed(cell)) for cell in self.row.cells]

    @cached_property
    def _columns(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for column, cell in enumerate(self.row.cells):
            for name in {self.names[column], cell.strip()}:
                columns.setdefault(name, []).append(column)
        return columns

    def find(self, name: str) -> int | None:
        """Letter case counts only between the marks of two candidates."""
        found = self._columns.get(name) or self._columns.get(heading(name), [])
        if len(found) > 1:
            raise TableError(
                f"{self.row.place}: {len(found)} columns are named {quoted(name)}. Rename those "
                "that you added."
            )
        return found[0] if found else None

    def column(self, name: str) -> int:
        if (column := self.find(name)) is None:
            remedy = _REMEDIES.get(name, "Put it back, or give it that name again.")
            raise TableError(f"{self.row.place}: the column {quoted(name)} is missing. {remedy}")
        return column

    def to_fill(self, plan: LabelPlan) -> tuple[str, ...]:
        if plan.kind != "judge":
            return (LABEL,)
        cells = (cell.strip() for cell in self.row.cells if heading(cell).startswith(MARK_FOR))
        return in_order(MARK_FOR + cell[len(MARK_FOR) :] for cell in cells) or (MARK_FOR + "…",)

    @cached_property
    def others(self) -> dict[str, int]:
        """The columns that are shown, and those that people added."""
        ours = ("", ID, LABEL, KEY, PLAN)
        return {
            name: column
            for column, name in reversed([*enumerate(self.names)])
            if name not in ours and not name.startswith(MARK_FOR)
        }


class Line(NamedTuple):
    """A row, with the header that it stands under."""

    header: Header
    row: Row


class Parsed(NamedTuple):
    """There is one of the ``lines`` for each entry. New rows go under the ``last`` header."""

    contents: Contents
    lines: list[Line]
    last: Header


def parsed(source: str, pages: Sequence[Sequence[Row]]) -> Parsed | None:
    """Every worksheet that has our header counts, as if they were stacked."""
    lines = [line for rows in pages for line in _lines(rows)]
    if not lines:
        return None
    plan = _plan_of(source, lines)
    columns = lines[0].header.to_fill(plan)
    found = [(line, entry) for line in lines if (entry := _entry(line, columns))]
    first_page = lines[0].row.at[0]
    last = next(header for header, row in reversed(lines) if row.at[0] == first_page)
    contents = Contents(source, plan, columns, [entry for _, entry in found])
    return Parsed(contents, [line for line, _ in found], last)


def _lines(rows: Sequence[Row]) -> Iterator[Line]:
    """Above the header is a title, unless the header was sorted in among the rows."""
    top = next((n for n, row in enumerate(rows) if _is_header(row)), None)
    if top is None:
        if stray := next(filter(_has_a_plan, rows), None):
            raise TableError(
                f"{stray.place}: this is a row of a sheet, but the header with {quoted(KEY)} and "
                f"{quoted(PLAN)} is missing. Put it back."
            )
        return
    header = Header(rows[top])
    key = header.column(KEY)
    for row in rows if any(map(_has_a_plan, rows[:top])) else rows[top:]:
        if not row.cell(key)[1:].isdigit() and _is_header(row):
            header = Header(row)
            key = header.column(KEY)
            yield Line(header, Row(row.at, row.place, []))
        else:
            yield Line(header, row)


def _is_header(row: Row) -> bool:
    return any(heading(cell) in (KEY, PLAN) for cell in row.cells) and not _has_a_plan(row)


def _has_a_plan(row: Row) -> bool:
    return any(PLAN_START in cell and "{" in cell for cell in row.cells)


def _plan_of(source: str, lines: Sequence[Line]) -> LabelPlan:
    """A row that somebody added has neither key nor plan."""
    rows_of: dict[str, list[Row]] = {}
    for header, row in lines:
        text = row.cell(header.column(PLAN)).strip()
        if not text.startswith(PLAN_START) and _has_a_plan(row):
            raise TableError(
                f"{row.place}: the cells of this row have shifted, so that its plan is not under "
                f"{quoted(PLAN)}. Move them back. In CSV, a cell with a comma needs quotes."
            )
        if text or row.cell(header.column(KEY)).strip():
            rows_of.setdefault(text, []).append(row)
    if not any(rows_of):
        raise TableError(f"{source} has no row with its plan left. {_DRAW_AGAIN}")
    if "" in rows_of:
        raise TableError(
            f"{rows_of[''][0].place}: the plan has been emptied. Copy it back from another row."
        )
    commonest = sorted(rows_of.items(), key=lambda each: -len(each[1]))
    (plan, usual), *others = [(LabelPlan.parse(t, rows[0].place), rows[0]) for t, rows in commonest]
    for other, row in others:
        if other != plan:
            raise TableError(
                f"{row.place}: this row has another plan than {usual.place}. If it comes from "
                "another sheet, move it out. If its plan was altered, copy that back."
            )
    return plan


def _entry(line: Line, columns: Sequence[str]) -> Entry | None:
    """None for a row that is empty, or holds only a note."""
    header, row = line
    key, id = row.cell(header.column(KEY)).strip(), row.cell(header.find(ID)).strip()
    cells = [row.cell(header.column(name)) for name in columns]
    for cell in cells:
        if isinstance(cell, Formula):
            raise TableError(
                f"{row.place}: the label is the formula {quoted(cell)}, whose value could change. "
                "Copy the column, and paste it back as values."
            )
    labels = tuple(map(as_typed, cells))
    if not key and not any(labels):
        return None
    if not key and not id:
        raise TableError(
            f"{row.place}: this row has a label, but neither an id nor a key. Give it its id, or "
            "move the label."
        )
    if not key and not all(labels):
        raise TableError(f"{row.place}: a row without a key needs all its marks. Fill them in.")
    shown = {name: row.cell(column) for name, column in header.others.items()}
    return Entry(key, id, labels, row.place, shown)
