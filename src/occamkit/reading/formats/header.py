"""Which of a file's first rows is the header.

Libraries take the first row, or guess from the cells' types. Either can turn a title into the
candidates' names, or lose an example.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from occamkit.errors import TableError
from occamkit.reading import names
from occamkit.reading.formats.units import holds_units
from occamkit.reading.lexicon import MISSING
from occamkit.spelling import option

SAMPLE_ROWS = 60
_DATUM = re.compile(r"[-+]?[\d.,]+%?|true|false|yes|no|pass|fail|[✓✗]", re.IGNORECASE)
_CODE = re.compile(r"[A-Za-z]{1,2}|[A-Za-z]*[ _.-]?\d{1,4}[a-z]?")
# The codes that programs give to columns without names. Others, such as v1, may be candidates.
_PLACEHOLDER = re.compile(r"(?i)[xy]|(?:x|y|col|column|var|field)[ _.]?\d+")
_FEWEST_BELOW = 3


class TopRow(NamedTuple):
    """One of a file's first rows, any of which may be its header."""

    line: int
    cells: Sequence[str]


def is_comment(cells: Sequence[str]) -> bool:
    return bool(cells) and cells[0].lstrip().startswith(("#", "//"))


def find_header(
    source: str, rows: Sequence[TopRow], header_line: int | None
) -> tuple[int, list[str]]:
    """The header's place among the rows, and the names in it. Only titles and codes are skipped."""
    filled = [[j for j, cell in enumerate(row.cells[:5000]) if cell.strip()] for row in rows]
    places = [n for n, row in enumerate(rows) if filled[n] and row.line >= (header_line or 0)]
    if not places:
        raise TableError(f"{source} is empty{f' from line {header_line}' if header_line else ''}.")
    body = [n for n in places if not is_comment(rows[n].cells)] or places
    length = Counter(len(rows[n].cells) for n in reversed(body)).most_common(1)[0][0]
    used = len({j for n in body if len(rows[n].cells) == length for j in filled[n]})

    def is_title(n: int, following: TopRow) -> bool:
        cells = rows[n].cells
        count = len(filled[n])
        if len(cells) >= length and count >= max(used - 1, min(used, 2)):  # It could be the header.
            return is_comment(cells) and _could_be_header(following) and not _names_a_role(rows[n])
        if count == 1 and used == 2 and len(cells) >= length and filled[n][0] > filled[body[-1]][0]:
            return False  # One name beside an unnamed index.
        if is_comment(cells) or count == 1:
            return True
        return not _names_a_role(rows[n]) and (_names_a_role(following) or count * 2 <= used)

    at = places[0]
    if header_line is None:
        for following in places[1:]:
            if not is_title(at, rows[following]):
                break
            at = following
        below = [n for n in body if n > at]
        if below and _holds_codes(source, rows[at], rows[below[0]], [rows[n] for n in below[1:]]):
            at = below[0]
    cells = list(rows[at].cells)
    cells[0] = re.sub(r"^\s*#\s*(?=[^\W\d])", "", cells[0])  # As numpy.savetxt writes a header.
    return at, [names.cleaned(cell) for cell in cells]


def end_of_header(rows: Sequence[TopRow], at: int) -> int:
    """The place of a row of units under the header, or else ``at``, which is the header's own."""
    below = [row.cells for row in rows[at + 1 :]]
    if below and (holds_units(below[0], below[1:]) or _only_dashes(below[0], rows[at].cells)):
        return at + 1
    return at


def _only_dashes(cells: Sequence[str], header: Sequence[str]) -> bool:
    """Dashes stand for no unit. They could be missing results, but those would have an id."""
    has_ids = any(names.is_role(name, names.IDS[:3]) for name in header[:50])
    return has_ids and {cell.strip() for cell in cells} - {""} == {"-"}


def _holds_codes(source: str, top: TopRow, second: TopRow, rest: Sequence[TopRow]) -> bool:
    """Whether ``top`` only numbers the columns, as X1, X2 and Y do, and ``second`` names them."""
    codes = [cell.strip() for cell in top.cells[:50] if cell.strip()]
    if len(codes) < 2 or _names_a_role(top) or not all(map(_CODE.fullmatch, codes)):
        return False
    if len(rest) < _FEWEST_BELOW or len(second.cells) != len(top.cells):
        return False
    titles = {j: cell.strip() for j, cell in enumerate(second.cells[:50]) if cell.strip()}
    later = {cell.strip() for row in rest for cell in row.cells[:50]}
    if (
        len(set(titles.values())) < max(len(codes), len(titles))
        or later.intersection(titles.values())
        or any(_DATUM.fullmatch(title) or title.lower() in MISSING for title in titles.values())
    ):
        return False
    roles = sum(map(_is_role, titles.values()))
    over_numbers = sum(_holds_data(rest, j) for j in titles if not _is_number(titles[j]))
    if roles + over_numbers < 2:
        return False
    counting = [str(n) for n in range(len(codes) + 1)]
    if roles or all(map(_PLACEHOLDER.fullmatch, codes)) or codes in (counting[:-1], counting[1:]):
        return True
    raise TableError(
        f"{source}: line {top.line} could name the columns, or be only their codes. Pass "
        f"{option('header_line', second.line)} if the names are on line {second.line}, or "
        f"{option('header_line', top.line)} if that line is an example."
    )


def _holds_data(rows: Sequence[TopRow], column: int) -> bool:
    """Whether a column has numbers or marks in these rows, and no other words."""
    cells = (row.cells[column].strip() for row in rows if column < len(row.cells))
    given = [cell for cell in cells if cell and cell.lower() not in MISSING]
    return len(given) >= _FEWEST_BELOW and all(map(_DATUM.fullmatch, given))


def _is_number(cell: str) -> bool:
    """Also in the forms that a column of plain numbers may have once, such as 1e-05 or inf."""
    try:
        float(cell)
    except ValueError:
        return False
    return True


def _is_role(name: str) -> bool:
    return names.is_role(name, names.IDS[:3], names.LABELS[:1], names.CANDIDATES[:1])


def _names_a_role(row: TopRow) -> bool:
    return any(map(_is_role, row.cells[:50]))


def _could_be_header(row: TopRow) -> bool:
    cells = [cell.strip() for cell in row.cells[:50] if cell.strip()]
    distinct = len(set(cells)) == len(cells)
    return _names_a_role(row) or (distinct and not any(_DATUM.fullmatch(cell) for cell in cells))


def reads_as_data(header: Sequence[str]) -> bool:
    """Whether a header is more likely the first row of a file that has none."""
    named = [name for name in header if name]
    if len(named) > 1 and all(_DATUM.fullmatch(name) and name.isalpha() for name in named[1:]):
        return True
    return len(set(named)) < len(named) and sum(map(bool, map(_DATUM.fullmatch, named))) > 1
