"""What a workbook's reader does not tell: merged cells, formulas, and how much memory it needs.

The reader takes the memory of a sheet's whole rectangle, with a copy of a text for each cell that
holds it, and cannot be stopped. So the XML is surveyed first.
"""

import posixpath
import re
import zipfile
import zlib
from dataclasses import dataclass, field
from functools import cache
from xml.parsers import expat

from occamkit.errors import TableError
from occamkit.reading.formats.source import MOST_EXPANSION, Source, check_expansion

_FEW_CELLS = 10**7
_MOST_TEXT = 2**28

Cell = tuple[int, int]  # Its row and column, from 0.


@dataclass
class Part:
    """What one XML file of a workbook holds. Only the elements of its kind occur in each."""

    cells: int = 0
    height: int = 0
    width: int = 0
    merged: list[tuple[Cell, Cell]] = field(default_factory=list)
    formulas: dict[Cell, str] = field(default_factory=dict)
    text_sizes: list[int] = field(default_factory=list)
    text_uses: list[str] = field(default_factory=list)
    links: dict[str, str] = field(default_factory=dict)
    asks_to_calculate: bool = False


class _Surveyor:
    """Handles the events of one XML file. A cell or row without a place follows the last one."""

    def __init__(self) -> None:
        self.part = Part()
        self.row = -1
        self.column = -1
        self.inside = ""
        self.shared = False

    def start(self, tag: str, given: dict[str, str]) -> None:
        part = self.part
        self.inside = tag.rpartition(":")[2]
        match self.inside:
            case "c":
                self.shared = given.get("t") == "s"
                self.row, self.column = (
                    _cell(given["r"]) if "r" in given else (self.row, self.column + 1)
                )
            case "v" | "is":
                part.cells += 1
                part.height = max(part.height, self.row + 1)
                part.width = max(part.width, self.column + 1)
            case "row":
                self.row = int(given.get("r", self.row + 2)) - 1
                self.column = -1
            case "f" if self.row >= 0:
                part.formulas[self.row, self.column] = ""
            case "si":
                part.text_sizes.append(0)
            case "mergeCell":
                first, _, last = given["ref"].partition(":")
                part.merged.append((_cell(first), _cell(last or first)))
            case "sheet" | "Relationship":
                link = next((value for key, value in given.items() if key.endswith(":id")), "")
                part.links[given.get("name") or given.get("Id", "")] = given.get("Target", link)
            case "calcPr":
                part.asks_to_calculate = given.get("fullCalcOnLoad") in ("1", "true")

    def text(self, text: str) -> None:
        part = self.part
        if self.inside == "v" and self.shared:
            part.text_uses.append(text)
        elif self.inside == "v" and (self.row, self.column) in part.formulas:
            part.formulas[self.row, self.column] += text.strip()
        elif part.text_sizes:
            part.text_sizes[-1] += len(text)


def _cell(name: str) -> Cell:
    letters = name.rstrip("0123456789")
    return int(name[len(letters) :]) - 1, _column(letters)


@cache
def _column(letters: str) -> int:
    if not re.fullmatch("[A-Za-z]{1,3}", letters):
        raise ValueError(letters)
    return sum((ord(each) - 64) * 26**place for place, each in enumerate(letters.upper()[::-1])) - 1


def survey(source: Source) -> dict[str, Part]:
    """Each sheet by its title. A formula is kept only if it was never calculated."""
    try:
        with zipfile.ZipFile(source.path) as archive:
            members = archive.infolist()
            unpacked = sum(member.file_size for member in members)
            check_expansion(source.name, unpacked, source.path.stat().st_size)
            parts = {member.filename: _part(archive, member) for member in members}
    except TableError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        expat.ExpatError,
        EOFError,
        OSError,
        RuntimeError,
        ValueError,
        LookupError,
    ):
        raise TableError(f"{source.name} is a truncated or damaged archive.") from None
    sizes = {str(n): size for part in parts.values() for n, size in enumerate(part.text_sizes)}
    for part in parts.values():
        _check_size(source.name, part, sum(sizes.get(use, 0) for use in part.text_uses))
    book, links = (
        parts.get(name, Part()) for name in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    # Programs that cannot calculate save nothing, or zeros, and ask the reader to calculate.
    zeros = book.asks_to_calculate and all(
        value in ("", "0") for part in parts.values() for value in part.formulas.values()
    )
    sheets = {}
    for title, link in book.links.items():
        path = posixpath.normpath(posixpath.join("/xl", links.links.get(link, "")))
        sheets[title] = sheet = parts.get(path.lstrip("/"), Part())
        sheet.formulas = {
            cell: value
            for cell, value in sheet.formulas.items()
            if zeros or (book.asks_to_calculate and not value)
        }
    return sheets


def _part(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Part:
    surveyor = _Surveyor()
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.CharacterDataHandler = surveyor.start, surveyor.text
    with archive.open(member) as file:
        try:
            parser.ParseFile(file)
        except expat.ExpatError:
            if surveyor.part.cells or "worksheets/" in member.filename:  # Others may be pictures.
                raise
    return surveyor.part


def _check_size(name: str, part: Part, text: int) -> None:
    height = max([part.height, *(row + 1 for row, _ in part.formulas)])
    width = max([part.width, *(column + 1 for _, column in part.formulas)])
    if height * width > max(_FEW_CELLS, MOST_EXPANSION * part.cells // 10):
        raise TableError(
            f"{name}: {part.cells:,} cells are scattered over {height:,} rows and {width:,} "
            "columns. Delete the stray ones far from the table."
        )
    if text > _MOST_TEXT:
        raise TableError(f"{name}: a sheet holds over 256 MB of text, which is the limit.")
