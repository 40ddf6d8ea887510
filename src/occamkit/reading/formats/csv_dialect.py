"""Records of delimited text by the standard ``csv`` module, and which delimiter makes them.

The sniffers of libraries misread too many ordinary files, such as those with a title or decimal
commas, and never say that they are unsure. This one refuses where it cannot tell.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import NamedTuple

from occamkit.errors import TableError, listed
from occamkit.reading.formats.header import SAMPLE_ROWS, is_comment
from occamkit.reading.formats.source import MOST_CELL_BYTES, cell_too_long
from occamkit.spelling import option

DELIMITERS = ",;\t|"
_SAMPLE_CHARACTERS = 2**20
_LINE = re.compile(r"[^\r\n]+")
# A cell that begins with a quote, but is not quoted as a whole.
_STRAY_QUOTE = re.compile(r'"(?<![^\t\r\n]")(?!(?:[^"\t\r\n]|"")*+" *[\t\r\n])[^\t\r\n]*')


class CsvRecord(NamedTuple):
    """One row of delimited text, which may span several lines.

    ``line`` is where it starts. The next starts on ``next_line``, at the offset ``end``.
    """

    line: int
    cells: list[str]
    next_line: int
    end: int


class BadQuote(TableError):
    """A quote that is not closed, or is followed by more text."""


@contextmanager
def _cell_limit() -> Iterator[None]:
    before = csv.field_size_limit(MOST_CELL_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def records(
    source: str, text: str, delimiter: str, line: int = 1, *, final: bool, strict: bool = True
) -> Iterator[CsvRecord]:
    """The records of whole lines of text. Unless it is ``final``, the last may be unfinished."""
    stream = io.StringIO(text, newline="")
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=strict)
    while True:
        start = line + reader.line_num
        try:
            with _cell_limit():
                cells = next(reader, None)
        except csv.Error:
            place = f"{source}, line {start}"
            lines = line + reader.line_num - start
            if lines == 1 and _longest_run(text[: stream.tell()], delimiter) > MOST_CELL_BYTES:
                raise cell_too_long(place) from None
            if stream.tell() == len(text) and not final:
                return
            raise BadQuote(
                f"{place}: a quote opens here, and is not closed at the end of a cell within 1 MB. "
                'Inside a quoted cell, write a quote as "".'
            ) from None
        if cells is None:
            return
        yield CsvRecord(start, cells, line + reader.line_num, stream.tell())


def _longest_run(text: str, delimiter: str) -> int:
    return max(map(len, re.split(f"[{re.escape(delimiter)}\r\n]", text)))


def sample(source: str, text: str, delimiter: str, final: bool, least: int = 0) -> list[CsvRecord]:
    """The first records, read leniently: ``least`` of them and some more."""
    found: list[CsvRecord] = []
    every = records(source, text, delimiter, final=final, strict=False)
    try:
        for record in islice(every, least + SAMPLE_ROWS):
            found.append(record)
            if record.end > _SAMPLE_CHARACTERS and len(found) > least + 5:
                break
    except TableError:
        if not found:  # Otherwise reading the body will come upon the same fault, and report it.
            raise
    return found


def sniff_delimiter(source: str, text: str, final: bool) -> str:
    """The delimiter that gives the most rows one same number of cells, and the fewest another."""
    if announced := re.match(r'"?sep=(.)"?[\r\n]', text):  # Excel's own hint.
        return announced[1]
    agreement: dict[str, tuple[bool, int, int]] = {}
    for delimiter in (each for each in DELIMITERS if each in text):
        try:
            rows = [row.cells for row in sample(source, text, delimiter, final) if row.cells]
        except TableError:
            continue
        rows = [cells for cells in rows if not is_comment(cells)] or rows
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        if widths and (widths.total() * 2 >= len(rows) or len(rows[-1]) > 1):
            # Under a wrong delimiter, quotes are left stranded inside the cells.
            stranded = sum('"' in cell for cells in rows[:3] for cell in cells[:50])
            lead = 2 * max(widths.values()) - len(rows)
            # That also splits a cell of several lines, into rows that may outnumber the real ones.
            is_clean = lead > 0 and not any('"' in cell for cells in rows for cell in cells[:50])
            agreement[delimiter] = (is_clean, lead, -stranded)
    best = [each for each, score in agreement.items() if score == max(agreement.values())]
    if len(best) > 1 and "\t" not in best:  # Tabs do not turn up inside cells by accident.
        raise TableError(
            f"{source}: each of {listed(best)} could be what separates the cells. Say which with "
            f"{option('delimiter')}."
        )
    return "\t" if "\t" in best else best[0] if best else ","


def with_literal_quotes(chunks: Iterator[str], head: str) -> Iterator[str]:
    """Tab-separated text, with quotes put around the cells that merely begin with one.

    Plain TSV has no quoting. It shows in that such a cell's line, and the next ones, have all their
    tabs. That is not so where quotes protect a tab or a line end.
    """
    counts = Counter(line.count("\t") for line in _LINE.findall(head[:_SAMPLE_CHARACTERS]))
    tabs = max(counts, key=lambda count: (count > 0, counts[count]), default=0)
    held = ""
    for chunk in chain(chunks, [""]):
        text = held + chunk
        held = ""
        if stray := _STRAY_QUOTE.search(text) if '"' in text else None:
            start = max(text.rfind("\n", 0, stray.start()), text.rfind("\r", 0, stray.start())) + 1
            following = (found[0] for found in _LINE.finditer(text, start))
            lines = list(
                islice((line for line in following if "\t" in line or line[0] != "#"), SAMPLE_ROWS)
            )
            if chunk and len(lines) == 1 and start:  # Only the next line can tell.
                text, held = text[:start], text[start:]
            elif all(line.count("\t") == tabs for line in lines):
                text = _STRAY_QUOTE.sub(lambda cell: '"' + cell[0].replace('"', '""') + '"', text)
        if text:
            yield text
