"""The columns beside the candidates, which describe the examples.

``--ignore`` says that a column is no candidate, and does not hide what it shows about the rows.
Only for ids and questions does it also say that rows which share one are separate examples.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
import polars as pl

from occamkit.numerics.arrays import Bools, Ints, column_counts
from occamkit.reading import meanings, names
from occamkit.reading.layout.independence import MOST_CONTEXT
from occamkit.reading.layout.roles import PART, Sheet
from occamkit.reading.lexicon import ABSENT
from occamkit.reading.losses.cells import Cells
from occamkit.reading.options import ReadOptions


def context_of(cells: Cells, options: ReadOptions) -> dict[str, Ints]:
    """Each such column's word numbers. A column that could be a candidate's is none of them."""
    sheet, roles = cells.sheet, cells.roles
    others = ~roles.kept
    if not sheet.certain and cells.kind == "predictions":  # Such a column may be no candidate.
        wrong = column_counts(cells.losses.astype(bool, copy=False))
        others[roles.kept] = wrong >= 0.9 * sheet.grid.rows
    return _by_name(sheet, sheet.columns[others & ~roles.lookalikes], options, lambda _: True)


def columns_like(
    sheet: Sheet, options: ReadOptions, wanted: Callable[[str], bool], also: Bools | None = None
) -> dict[str, Ints]:
    """Before the candidates are known: the columns whose folded names are ``wanted``.

    ``also`` flags more of the sheet's columns. A candidate that is named as one is never given.
    """
    header = sheet.grid.names
    columns = []
    named = set(names.places(options.candidates, header))
    for place, j in enumerate([] if sheet.certain else sheet.columns.tolist()):
        by_name = not header[j][-2:].isdigit() and wanted(names.in_words(header[j]))
        if j not in named and (by_name or (also is not None and also[place])):
            columns.append(j)
    return _by_name(sheet, np.array(columns, np.intp), options, wanted)


def _by_name(
    sheet: Sheet, columns: Ints, options: ReadOptions, wanted: Callable[[str], bool]
) -> dict[str, Ints]:
    """Joined files may each have a column of one name, with cells for their own rows."""
    grid = sheet.grid
    places = dict[str, list[int]]()
    for j in columns.tolist():
        if grid.names[j] != PART and (grid.names[j] in places or len(places) < MOST_CONTEXT):
            places.setdefault(grid.names[j], []).append(j)

    def filled(words: Ints, more: Ints) -> Ints:
        return np.where(grid.words.gather(words).is_in(["", ABSENT]).to_numpy(), more, words)

    found = {name: reduce(filled, map(grid.column, each)) for name, each in places.items()}
    found |= {name: words for name, words in sheet.context.items() if wanted(names.in_words(name))}
    waived = _waived(list(found), options)
    return {name: words for name, words in found.items() if name not in waived}


def versions_of(sheet: Sheet, name: str, words: Ints) -> Sequence[Ints]:
    """Each candidate's own cells in a column of these ``words``, if they have their own."""
    own = (
        [] if sheet.certain else [j for j in sheet.columns.tolist() if sheet.grid.names[j] == name]
    )
    if len(own) > 1:
        return [*map(sheet.grid.column, own[:MOST_CONTEXT])]
    return sheet.versions.get(name, [words])


def _waived(header: Sequence[str], options: ReadOptions) -> set[str]:
    ignored = (header[j] for j in names.places(options.ignore, header))
    return {
        n for n in ignored if names.is_role(n, names.IDS) or meanings.is_question(names.folded(n))
    }


def set_aside(sheet: Sheet, name: str, words: Ints, keep: bool) -> Sheet:
    """The sheet, in which a column is now known to be no candidate. It may ``keep`` describing."""
    others = [j for j in sheet.columns.tolist() if sheet.certain or sheet.grid.names[j] != name]
    context = {other: each for other, each in sheet.context.items() if other != name}
    if keep:
        context[name] = words
    return replace(sheet, columns=np.array(others, int), context=context)


def texts_of(sheet: Sheet, words: Ints) -> pl.Series:
    return sheet.grid.words.gather(words)
