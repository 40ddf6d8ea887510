"""A sheet in a file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from occamkit.errors import TableError
from occamkit.reading.formats.writing import csv_text
from occamkit.reading.layout.label_file import grid_in
from occamkit.reading.sheets.entries import (
    ID,
    KEY,
    LABEL,
    MARK_FOR,
    PLAN,
    Contents,
    Entry,
    Form,
    LabelStore,
    Question,
)
from occamkit.reading.sheets.plan import LabelPlan
from occamkit.storage import write_files


def is_sheet(path: Path) -> bool:
    """Whether a path names a sheet of ours, and not some other table, log or folder."""
    return path.is_file() and path.suffix == ".csv" and KEY.encode() in path.read_bytes()[: 2**16]


def sheet_in(path: Path) -> Contents | None:
    """None for a table that is no sheet of ours, such as plain labels with their ids."""
    grid = grid_in(path)
    if PLAN not in grid.names and KEY not in grid.names:
        return None
    cells = {name: grid.cells(j).str.strip_chars() for j, name in enumerate(grid.names)}
    columns = tuple(name for name in grid.names if name == LABEL or name.startswith(MARK_FOR))
    entries = [
        Entry(cells[KEY][n], cells[ID][n], tuple(cells[c][n] for c in columns), grid.place(n))
        for n in range(grid.rows)
    ]
    return Contents(str(path), LabelPlan.parse(cells[PLAN][0], grid.place(0)), columns, entries)


@dataclass(frozen=True)
class FileStore(LabelStore):
    path: Path

    def read(self) -> Contents | None:
        if not self.path.exists():
            return None
        if (contents := sheet_in(self.path)) is None:
            raise TableError(f"{self.path} is no sheet of labels, and is left as it is.")
        return contents

    def add(self, form: Form, questions: Sequence[Question]) -> None:
        rows = [
            {ID: id, **shown, **dict.fromkeys(form.columns, ""), KEY: key, PLAN: form.plan.text}
            for key, id, shown in questions
        ]
        self._save([*self._rows(), *rows])

    def write(self, key: str, labels: Sequence[str], replacing: Sequence[str]) -> bool:
        rows, contents = self._rows(), self.read()
        assert contents is not None
        row = next(each for each in rows if each[KEY] == key)
        if [row[name] for name in contents.columns] != list(replacing):
            return False
        row.update(zip(contents.columns, labels, strict=True))
        self._save(rows)
        return True

    def _rows(self) -> list[dict[str, str]]:
        if not self.path.exists():
            return []
        grid = grid_in(self.path)
        return pl.DataFrame({name: grid.cells(j) for j, name in enumerate(grid.names)}).to_dicts()

    def _save(self, rows: list[dict[str, str]]) -> None:
        write_files({self.path: csv_text(pl.DataFrame(rows, infer_schema_length=None))})
