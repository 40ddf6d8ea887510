"""A sheet in a file: CSV, or an Excel workbook."""

import os
import re
import threading
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from occamkit.errors import OccamError, TableError, quoted
from occamkit.locking import locked
from occamkit.reading.formats.source import Source
from occamkit.reading.formats.zipped import SIGNATURE
from occamkit.reading.sheets.cells import (
    MOST_CHARACTERS,
    Document,
    as_typed,
    displayed,
    fits,
    heading,
    shown_heading,
)
from occamkit.reading.sheets.csv_document import CsvDocument
from occamkit.reading.sheets.entries import ID, KEY, PLAN, Contents, Form, LabelStore, Question
from occamkit.reading.sheets.parsing import PLAN_START, Header, Parsed, parsed
from occamkit.reading.sheets.respelling import is_a_spreadsheets_form, may_have_become
from occamkit.storage import check_writable, write_files

_ENDINGS = (".csv", ".xlsx")
_HEAD, _MOST_SHARED_TEXT = 2**18, 2**26
_PATIENCE_SECONDS = 60
# A whole cell that only a sheet has, in CSV or in a workbook's XML.
_OUR_CELL = re.compile(
    rf'(?:^|[,;\t|">\r\n\xbf\xfe\xff]) *'
    rf'(?:(?:{KEY}|{PLAN}) *(?:$|[,;\t|"<\r\n])|{re.escape(PLAN_START)}\d+ \{{)'.encode()
)


def is_sheet(path: Path) -> bool:
    """Whether a path names a sheet of ours, and not some other table, log or folder."""
    try:
        heads = _heads(path) if path.is_file() else iter(())
        texts = (head.replace(b"\0", b"").lower() for head in heads)
        return any(b"occamkit" in text and _OUR_CELL.search(text) for text in texts)
    except Exception:  # Whoever reads the file will say what is wrong with it.
        return False


def sheet_in(path: Path) -> Contents | None:
    """None for a table that is no sheet of ours, such as plain labels with their ids."""
    if not is_sheet(path):
        return None
    found = parsed(str(path), _document(path, _bytes_of(path)).pages)
    return None if found is None else found.contents


class FileStore(LabelStore):
    """It parses the file again only when its bytes have changed."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in _ENDINGS:
            raise OccamError(f"The name of a sheet must end in .csv or .xlsx, but is {path}.")
        self.path = path
        self._turn = threading.Lock()
        self._known: tuple[bytes, Document, Parsed] | None = None

    def read(self) -> Contents | None:
        with self._turn:
            return self._opened()[2].contents if self.path.exists() else None

    def add(self, form: Form, questions: Sequence[Question]) -> None:
        if questions:
            self._change(partial(_add, form, questions))

    def write(self, key: str, labels: Sequence[str], replacing: Sequence[str]) -> bool:
        for label in labels:
            if not fits(f"'{label}"):
                raise OccamError(
                    f"The label {quoted(label)} is too long for {self.path}, whose cells hold "
                    f"{MOST_CHARACTERS:,} characters."
                )
        return self._change(partial(_write, key, labels, replacing))

    def _opened(self) -> tuple[bytes, Document, Parsed]:
        if self._known is None or self._known[0] != _bytes_of(self.path):
            data = _bytes_of(self.path)
            document = _document(self.path, data) if is_sheet(self.path) else None
            if document is None or (found := parsed(str(self.path), document.pages)) is None:
                raise TableError(f"{self.path} is no sheet of labels, and is left as it is.")
            self._known = data, document, found
        return self._known

    def _change(self, edit: Callable[[Document, Parsed | None], bool]) -> bool:
        busy = f"Cannot write {self.path}: another occamkit does not let go of it."
        with self._turn, locked(self.path, seconds=_PATIENCE_SECONDS, if_busy=busy):
            while True:
                before, document, found = (
                    self._opened() if self.path.exists() else (b"", _document(self.path, b""), None)
                )
                _check_closed(self.path)
                known, self._known = self._known, None  # A failure leaves the document edited.
                if not edit(document, found):
                    self._known = known
                    return False
                after, found = document.saved(), parsed(str(self.path), document.pages)
                assert found is not None
                # A spreadsheet takes no lock of ours, and may have saved in the meantime.
                if before == (_bytes_of(self.path) if self.path.exists() else b""):
                    write_files({self.path: after})
                    self._known = after, document, found
                    return True


def _add(
    form: Form, questions: Sequence[Question], document: Document, found: Parsed | None
) -> bool:
    shown = {name: shown_heading(name) for each in questions for name in each.shown}
    if found is None:
        document.append(0, [[ID, *shown.values(), *form.columns, KEY, PLAN]])
        header = Header(document.pages[0][0])
    else:  # Another process may have come first.
        if found.contents.plan != form.plan:
            raise TableError(f"{found.contents.source} has another plan, and is left as it is.")
        there = {entry.key for entry in found.contents.entries}
        if not (questions := [each for each in questions if each.key not in there]):
            return False
        header = _with_columns(document, found.last, [*shown.values()])
    rows, plan = [], form.plan.text
    columns = {name: _column_of(header, text) for name, text in shown.items()}
    for question in questions:
        cells = {columns[name]: displayed(text) for name, text in question.shown.items()}
        cells |= {header.column(KEY): question.key, header.column(PLAN): plan}
        if (column := header.find(ID)) is not None:
            cells[column] = displayed(question.id)
        rows.append([cells.get(column, "") for column in range(len(header.names))])
    document.append(header.row.at[0], rows)
    document.dress(header.row, form)
    return True


def _with_columns(document: Document, header: Header, names: Sequence[str]) -> Header:
    """Those that it lacks go beyond every cell that is in use."""
    page, number = header.row.at
    if lacking := [name for name in names if heading(name) not in header.names]:
        width = max(len(row.cells) for row in document.pages[page])
        document.put(header.row, dict(enumerate(lacking, width)))
    return Header(document.pages[page][number])


def _column_of(header: Header, name: str) -> int:
    cells = header.row.cells
    return cells.index(name) if name in cells else header.names.index(heading(name))


def _write(
    key: str,
    labels: Sequence[str],
    replacing: Sequence[str],
    document: Document,
    found: Parsed | None,
) -> bool:
    """Of a row that stands twice, the copies that have the label are changed, or else the first."""
    if found is None:
        return False
    every = zip(found.lines, found.contents.entries, strict=True)
    if not (copies := [(line, entry.labels) for line, entry in every if entry.key == key]):
        return False
    changes = []
    asked = zip(found.contents.columns, labels, replacing, strict=True)
    for n, (name, new, old) in enumerate(asked):
        holders = [(line, held) for line, held in copies if held[n]] or copies[:1]
        if not _still_holds(holders[0][1][n], as_typed(old)):
            return False
        if new != old:
            changes += [(row.at, header.column(name), new) for (header, row), _ in holders]
    for (page, number), column, new in changes:
        document.put(document.pages[page][number], {column: new})
    return True


def _still_holds(cell: str, label: str) -> bool:
    """A spreadsheet may have made a date of it."""
    return cell == label or (is_a_spreadsheets_form(cell) and may_have_become(label, cell))


def _heads(path: Path) -> Iterator[bytes]:
    if not (head := Source(str(path), path).head(_HEAD)).startswith(SIGNATURE):
        yield head
        return
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            is_shared = name.lower() == "xl/sharedstrings.xml"
            if is_shared or name.startswith("xl/worksheets/"):
                with archive.open(name) as part:
                    yield part.read(_MOST_SHARED_TEXT if is_shared else _HEAD)


def _bytes_of(path: Path) -> bytes:
    return b"".join(Source(str(path), path).blocks()) if path.is_file() else b""


def _document(path: Path, data: bytes) -> Document:
    """The content tells the format. Only for a new file does the name."""
    if data.startswith(SIGNATURE) or (not data and path.suffix.lower() == ".xlsx"):
        from occamkit.reading.sheets.workbook import Workbook

        return Workbook(Source(str(path), path), data)
    return CsvDocument(str(path), data)


def _check_closed(path: Path) -> None:
    """A spreadsheet that has the file open would save over whatever is written now."""
    if not path.exists():
        return
    check_writable(path)
    real = Path(os.path.realpath(path))
    for name, program in (f"~${real.name}", "Excel"), (f".~lock.{real.name}#", "LibreOffice"):
        if real.with_name(name).exists():
            raise OccamError(
                f"Cannot write {path}: it is open in {program}. Save and close it, and try again. "
                f"If it is not open, delete {real.with_name(name)}."
            )
    try:
        path.open("r+b").close()
    except OSError:
        raise OccamError(
            f"Cannot write {path}: it is open in another program, such as Excel. Save and close "
            "it, and try again."
        ) from None
