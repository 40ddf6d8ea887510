"""A sheet as an Excel workbook, which is edited in place.

It offers the classes in a list, and keeps every cell as text.
"""

import io
import re
import warnings
import zipfile
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import openpyxl
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter
from openpyxl.utils.escape import unescape
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation

from occamkit.errors import TableError, quoted
from occamkit.reading.formats.excel_survey import Part, survey
from occamkit.reading.formats.source import Source
from occamkit.reading.sheets.cells import Document, Formula, Row, fits, heading
from occamkit.reading.sheets.entries import CANNOT_TELL, KEY, PLAN, Form

_TITLE, _CHOICES = "labels", "occamkit_choices"
_NARROWEST, _WIDEST = 14, 70
_WRAPPED, _ON_ONE_LINE = Alignment(vertical="top", wrap_text=True), Alignment(vertical="top")
_NOT_XML = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_ESCAPED = re.compile("_x(?:00[01][0-9A-F]|FFF[EF])_")
_SHAPE = re.compile(rb"<(?:\w+:)?sp[ >]")
_TRUTH = {"=TRUE()": "TRUE", "=FALSE()": "FALSE"}  # As LibreOffice saves these words.


class Workbook(Document):
    def __init__(self, source: Source, data: bytes = b"") -> None:
        self._source = source.name
        self._has_shapes = self._has_pictures = False
        if not data:
            self._book = openpyxl.Workbook()
            self._book.active.title = _TITLE
            self.pages = [[]]
            return
        parts = survey(source)
        self._load(data)
        self.pages = [
            self._rows(page, parts.get(each.title, Part()))
            for page, each in enumerate(self._book.worksheets)
        ]

    def put(self, row: Row, cells: Mapping[int, str]) -> None:
        page, number = row.at
        row.cells.extend([""] * (max(cells, default=0) + 1 - len(row.cells)))
        for column, text in cells.items():
            cell = self._book.worksheets[page].cell(number + 1, column + 1)
            _set_text(cell, text)
            cell.alignment = _WRAPPED
            row.cells[column] = text

    def append(self, page: int, rows: Sequence[Sequence[str]]) -> None:
        for cells in rows:
            row = self._row(page, len(self.pages[page]), [])
            self.pages[page].append(row)
            self.put(row, dict(enumerate(cells)))

    def dress(self, header: Row, form: Form) -> None:
        page, top = header.at
        worksheet, rows = self._book.worksheets[page], self.pages[page][top:]
        worksheet.freeze_panes = worksheet.freeze_panes or f"A{top + 2}"
        to_fill, ranges = {*map(heading, form.columns)}, []
        for column, name in enumerate(map(heading, header.cells)):
            letter = get_column_letter(column + 1)
            is_for_us = name in (KEY, PLAN)
            if name in to_fill:
                ranges.append(f"{letter}{top + 2}:{letter}{top + len(rows)}")
            if is_for_us:  # Wrapped, the plan would make every row tall.
                for row in rows:
                    worksheet.cell(row.at[1] + 1, column + 1).alignment = _ON_ONE_LINE
            if not worksheet.column_dimensions.get(letter):
                texts = form.choices if name in to_fill else [row.cell(column) for row in rows]
                longest = 0 if is_for_us else max(map(len, [name, *texts]))
                width = min(max(longest + 2, _NARROWEST), _WIDEST)
                worksheet.column_dimensions[letter].width = width
                worksheet.cell(top + 1, column + 1).font = Font(name="Calibri", size=11, bold=True)
        if form.choices:
            self._offer(worksheet, " ".join(ranges), form.choices)

    def saved(self) -> bytes:
        if self._has_shapes:
            raise TableError(
                f"{self._source} has a text box or a shape, which occamkit cannot keep, so it is "
                "left as it is. Move that text into a cell, and delete the shape."
            )
        file = io.BytesIO()
        self._book.save(file)
        if self._has_pictures:  # openpyxl can save a picture only once.
            self._load(file.getvalue())
        return file.getvalue()

    def _load(self, data: bytes) -> None:
        try:
            with warnings.catch_warnings(action="ignore"):
                self._book = openpyxl.load_workbook(io.BytesIO(data), rich_text=True)
        except Exception as error:  # It has no one kind of error for a file that it cannot read.
            raise TableError(
                f"{self._source} is not a readable xlsx workbook: {quoted(error, 120)}."
            ) from None
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = archive.namelist()
            drawings = [name for name in names if re.fullmatch(r"xl/drawings/[^/]*\.xml", name)]
            self._has_shapes = any(_SHAPE.search(archive.read(name)) for name in drawings)
        self._has_pictures = any(name.startswith("xl/media/") for name in names)

    def _rows(self, page: int, part: Part) -> list[Row]:
        """As far as there are values. Cells that have only a style may reach much further."""
        height = max([part.height, *(row + 1 for row, _ in part.formulas)])
        width = max([part.width, *(column + 1 for _, column in part.formulas)])
        if not height:
            return []
        rows = self._book.worksheets[page].iter_rows(1, height, 1, width)
        return [self._row(page, n, [*map(_text_of, cells)]) for n, cells in enumerate(rows)]

    def _row(self, page: int, number: int, cells: list[str]) -> Row:
        title = f", worksheet {quoted(self._book.worksheets[page].title)}" if page else ""
        return Row((page, number), f"{self._source}{title}, row {number + 1}", cells)

    def _offer(self, worksheet: Any, ranges: str, choices: Sequence[str]) -> None:
        """A list that stands in the rule itself could hold no commas, and only 255 characters."""
        if _CHOICES not in self._book.defined_names:
            listed = self._book.create_sheet(_CHOICES)
            listed.sheet_state = "hidden"
            offered = [*dict.fromkeys([*filter(fits, choices), CANNOT_TELL])]
            for number, choice in enumerate(offered, 1):
                _set_text(listed.cell(number, 1), choice)
            cells = f"{listed.title}!$A$1:$A${len(offered)}"
            self._book.defined_names[_CHOICES] = DefinedName(_CHOICES, attr_text=cells)
        rules = worksheet.data_validations
        rules.dataValidation = [rule for rule in rules.dataValidation if rule.formula1 != _CHOICES]
        rules.append(
            DataValidation(
                type="list",
                formula1=_CHOICES,
                allow_blank=True,
                showErrorMessage=False,
                sqref=ranges,
            )
        )


def _set_text(cell: Any, text: str) -> None:
    cell.number_format = "@"  # What is typed here later stays text too.
    cell.value = _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text) or None
    if text:
        cell.data_type = "s"


def _text_of(cell: Any) -> str:
    value = cell.value
    if cell.data_type == "f":
        return _TRUTH.get(str(value)) or Formula(value if isinstance(value, str) else "=")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else _ESCAPED.sub(lambda found: unescape(found[0]), str(value))
