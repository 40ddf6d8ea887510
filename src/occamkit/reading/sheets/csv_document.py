"""A sheet as CSV. A row that is not changed keeps its very text."""

import codecs
import csv
import io
import re
from collections.abc import Mapping, Sequence

import polars as pl

from occamkit.errors import TableError
from occamkit.reading.formats.encodings import encoding_of
from occamkit.reading.formats.writing import csv_text
from occamkit.reading.sheets.cells import Document, Row
from occamkit.reading.sheets.entries import KEY, PLAN, Form

_WITH_BOM = "utf-8-sig"  # Without one, Excel takes UTF-8 for the encoding of its own region.
_BESIDE_OURS = re.compile(
    rf'(?i)([,;\t|]) *"?(?:{KEY}|{PLAN})|(?:{KEY}|{PLAN}) *"? *([,;\t|])',
)


class CsvDocument(Document):
    def __init__(self, source: str, data: bytes = b"") -> None:
        self._source = source
        self._encoding = encoding_of(lambda: [data])
        text = self._decoded(data)
        found = _BESIDE_OURS.search(text)
        self._delimiter = (found[1] or found[2]) if found else ","
        self._texts: list[str] = []
        self._lines = 0
        self.pages = [[]]
        self._read(text)

    def put(self, row: Row, cells: Mapping[int, str]) -> None:
        row.cells.extend([""] * (max(cells) + 1 - len(row.cells)))
        for column, cell in zip(cells, _as_text([*cells.values()]), strict=True):
            row.cells[column] = cell
        old = self._texts[row.at[1]]
        new = self._joined([row.cells]).removesuffix("\r\n") + old[len(old.rstrip("\r\n")) :]
        self._texts[row.at[1]] = new
        if new.count("\n") != old.count("\n"):  # The rows below it are now on other lines.
            text, self._texts, self._lines, self.pages = "".join(self._texts), [], 0, [[]]
            self._read(text)

    def append(self, page: int, rows: Sequence[Sequence[str]]) -> None:
        if self._texts and not self._texts[-1].endswith(("\r", "\n")):
            self._texts[-1] += "\r\n"
        cells = iter(_as_text([cell for row in rows for cell in row]))
        self._read(self._joined([[next(cells) for _ in row] for row in rows]))

    def dress(self, header: Row, form: Form) -> None:
        """CSV has only its cells."""

    def saved(self) -> bytes:
        """In its own encoding if that has all the letters, since a wrong guess then spoils none."""
        text, encoding = "".join(self._texts), codecs.lookup(self._encoding).name
        try:
            return text.encode(_WITH_BOM if encoding == "utf-8" else encoding)
        except UnicodeEncodeError:
            return text.encode(_WITH_BOM, "backslashreplace")

    def _decoded(self, data: bytes) -> str:
        try:
            return data.decode(self._encoding).removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise TableError(
                f"{self._source}, line {line}: this is not {self._encoding} text, as the rest is. "
                "Save the sheet as CSV UTF-8."
            ) from None

    def _read(self, text: str) -> None:
        lines = io.StringIO(text, newline="").readlines()
        reader, start = csv.reader(lines, delimiter=self._delimiter, strict=True), 0
        try:
            for cells in reader:
                self.pages[0].append(Row((0, len(self._texts)), self._place(start), cells))
                self._texts.append("".join(lines[start : reader.line_num]))
                start = reader.line_num
        except csv.Error:
            raise TableError(
                f"{self._place(start)}: a quote opens here, and is not closed at the end of a "
                'cell, or the cell is too long. Inside a quoted cell, write a quote as "".'
            ) from None
        self._lines += len(lines)

    def _place(self, line: int) -> str:
        return f"{self._source}, line {self._lines + line + 1}"

    def _joined(self, rows: Sequence[Sequence[str]]) -> str:
        """All in quotes, so that a spreadsheet that expects semicolons splits no text at them."""
        text = io.StringIO()
        csv.writer(text, delimiter=self._delimiter, quoting=csv.QUOTE_ALL).writerows(rows)
        return text.getvalue()


def _as_text(cells: list[str]) -> list[str]:
    """With an apostrophe before whatever a spreadsheet would run."""
    cells = [cell.encode(errors="backslashreplace").decode() for cell in cells]
    text = csv_text(pl.DataFrame({"cell": cells}, schema={"cell": pl.String}))
    return [cell for (cell,) in csv.reader(io.StringIO(text, newline=""))][1:]
