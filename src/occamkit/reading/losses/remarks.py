"""What the user is told of how a table was read."""

from collections.abc import Sequence

import numpy as np

from occamkit.errors import counted, listed, quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Ints
from occamkit.reading.layout.repeats import (
    FEW_REPEATS,
    Collapsed,
)
from occamkit.reading.layout.roles import Sheet
from occamkit.reading.losses.cells import Cells
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option


def how_read(source: str, rows: int, candidates: int, meaning: str, remarks: Sequence[str]) -> str:
    size = f"{counted(rows, 'row')}, {counted(candidates, 'candidate')}"
    return " ".join([f"Read {source}: {size}; cells are {meaning}.", *remarks])


def left_out_note(cells: Cells) -> list[Note]:
    sheet, roles = cells.sheet, cells.roles

    def titles(chosen: Bools) -> str:
        return listed(
            list(dict.fromkeys(sheet.grid.names[j] for j in sheet.columns[chosen].tolist()))
        )

    said = []
    if (roles.dropped & ~roles.named).any():
        said.append(f"Left out, as not candidates: {titles(roles.dropped & ~roles.named)}.")
    if roles.counted.any():
        said.append(f"Left out, but counted among those tried: {titles(roles.counted)}.")
    return (
        [Note("left-out", " ".join([*said, f"See {option('candidates')} and {option('ignore')}."]))]
        if said
        else []
    )


def _whose(names: Sequence[str], flags: Bools) -> str:
    return listed([names[j] for j in np.flatnonzero(flags).tolist()], most=3)


def uneven_note(sheet: Sheet, names: Sequence[str], result: Collapsed) -> list[Note]:
    if not result.uneven.any():
        return []
    said = f"The repeats of {_whose(names, result.uneven)} are uneven, or stop at a pass."
    if sheet.ordered:
        return [Note("repeats", f"{said} Only the first attempt counts, since retries are biased.")]
    ids = sheet.id_name or "id"
    message = (
        f"{said} Nothing says which attempt at an id in {quoted(ids)} came first, so the worst "
        "counts, and the certificate is about distinct ids. If these are retries, number them in a "
        "column named 'attempt'. If ids recur because some questions are asked more often, pass "
        f"{option('ignore', ids)}, so that every row counts."
    )
    return [Note("repeats", message, serious=result.surplus > FEW_REPEATS)]


def missing_note(
    names: Sequence[str], gaps: Ints, rows: int, nearly: str | None, options: ReadOptions
) -> list[Note]:
    """``nearly`` is an answer that nearly matches a label, if there is one."""
    if not gaps.any():
        return []
    cells = counted(int(gaps.sum()), "missing result")
    if nearly is not None:
        cells = f"{gaps.sum():,} results that are missing or unclear, such as {quoted(nearly, 30)},"
    said = f"Counted {cells} as mistakes, for {_whose(names, gaps > 0)}."
    if options.gaps is None and (gaps >= rows).all():
        advice = f"No candidate has a result. If they all failed, pass {option('gaps', 'wrong')}."
        return [Note("missing", f"{said} {advice}", serious=True)]
    return [Note("missing", said)]
