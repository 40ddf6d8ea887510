"""What whoever labels may see of a row: nothing that a candidate or a judge made of it.

The exception is a judged table, where people must see each reply that they are to mark.

Columns are also hidden if they differ between candidates, repeat their answers, or are named like a
result, a confidence or a judge's reasoning.
"""

from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import polars as pl

from occamkit.errors import TableError, quoted
from occamkit.numerics.arrays import Ints
from occamkit.reading import meanings, names
from occamkit.reading.layout.roles import PART
from occamkit.reading.lexicon import ABSENT
from occamkit.reading.sheets.pool import Pool
from occamkit.spelling import option

_SAMPLE_ROWS = 1000


class _Column(NamedTuple):
    """Its cells for each of the pool's candidates. ``is_own`` says that candidates differ in it."""

    cells: list[pl.Series]
    is_own: bool


def shown_of(pool: Pool, wanted: Sequence[str]) -> dict[str, pl.Series]:
    """The columns that are ``wanted``, or else all that could sway nobody."""
    sheet, roles = pool.cells.sheet, pool.cells.roles
    is_hidden = roles.kept | roles.rivals | roles.lookalikes
    hidden = [sheet.grid.names[j] for j in sheet.columns[is_hidden].tolist()]
    columns = _columns(pool, sheet.columns[~is_hidden])
    chosen = []
    for name in names.split_names(wanted, [*columns]):
        if names.matches(name, hidden):
            raise _would_sway(name)
        chosen.append(found := [*columns][names.find(name, [*columns], sheet.grid.source)])
        if columns[found].is_own and not (pool.is_judged or meanings.is_asked(found)):
            raise _would_sway(name)
    chosen = chosen or [n for n, each in columns.items() if not _may_sway(pool, n, each, hidden)]
    shown: dict[str, pl.Series] = {}
    for name in chosen:
        by_candidate = sorted(
            zip(pool.outcomes.names, columns[name].cells, strict=True), key=itemgetter(0)
        )
        if columns[name].is_own and pool.is_judged:
            shown |= {f"{name} of {owner}": cells for owner, cells in by_candidate}
        else:
            shown[name] = _first_given([cells for _, cells in by_candidate])
    return shown


def _would_sway(name: str) -> TableError:
    return TableError(
        f"{quoted(name)} holds a candidate's results, which would sway whoever labels. Leave it "
        f"out of {option('show')}."
    )


def _columns(pool: Pool, free: Ints) -> dict[str, _Column]:
    """A long table, or a file for each candidate, may give each of them its own cells."""
    sheet, kept = pool.cells.sheet, pool.cells.columns.tolist()
    _, first_row = sheet.examples()

    def texts(words: Ints) -> pl.Series:
        return sheet.grid.words.gather(words[first_row]).replace(ABSENT, "")

    by_name: dict[str, dict[str | None, pl.Series]] = {}
    for j in free.tolist():
        owner = None if sheet.owners is None else sheet.owners[j]
        by_name.setdefault(sheet.grid.names[j], {}).setdefault(owner, texts(sheet.grid.column(j)))
    columns = {}
    for name, by_owner in by_name.items():
        every = [*by_owner.values()]
        if (is_own := _differ(every)) and sheet.owners is not None:
            blank = pl.repeat("", len(first_row), eager=True)
            columns[name] = _Column([by_owner.get(sheet.owners[j], blank) for j in kept], is_own)
        else:
            columns[name] = _Column([_first_given(every)] * len(kept), is_own=False)
    for name, words in sheet.context.items():
        every = [texts(sheet.beside(name, j)) for j in kept]
        is_own = _differ([texts(words), *every])
        columns[name] = _Column(every if is_own else [texts(words)] * len(kept), is_own)
    return columns


def _first_given(versions: Sequence[pl.Series]) -> pl.Series:
    given = [pl.lit(cells.replace("", None)) for cells in versions]
    return pl.select(pl.coalesce(*given, pl.lit(""))).to_series()


def _differ(versions: Sequence[pl.Series]) -> bool:
    first = _first_given(versions)
    return any(((cells != first) & (cells != "")).any() for cells in versions)


def _may_sway(pool: Pool, name: str, column: _Column, candidates: Sequence[str]) -> bool:
    """Whether a column may hold a label, or something that a model gave."""
    plain_name = names.in_words(name)
    is_label = names.is_role(name, names.LABELS, names.IDS) or meanings.is_reference(plain_name)
    if name in ("", PART) or is_label or meanings.is_measure(plain_name):
        return True
    if meanings.is_asked(name):
        return False
    if meanings.is_judgement(plain_name):
        return True
    owners = [*candidates, *pool.outcomes.names]
    if not pool.is_judged and pool.has_few_classes:
        owners += pool.classes  # As in p_cat.
    is_own = column.is_own or any(f"_{names.in_words(n)}_" in f"_{plain_name}_" for n in owners)
    if pool.is_judged:
        return not meanings.is_reply(plain_name) and (is_own or meanings.is_of_a_result(plain_name))
    return is_own or meanings.is_of_a_result(plain_name) or _echoes(pool, column.cells[0])


def _echoes(pool: Pool, cells: pl.Series) -> bool:
    """Whether cells repeat the candidates' answers, more than they do those of another row.

    A weak model's column now and then *is* an answer, and a raw reply mostly *contains* one.
    """
    rows = pool.shuffled(0)[:_SAMPLE_ROWS]
    texts = _in_words(cells.gather(rows))
    classes = [*_in_words(pl.Series(pool.classes, dtype=pl.String)), "\0"]
    answers = [{classes[n] for n in row} for row in pool.answers[rows].tolist()]
    counts = []
    for given in answers, answers[1:] + answers[:1]:
        pairs = [*zip(texts, given, strict=True)]
        equal = sum(text in some for text, some in pairs)
        counts.append((equal, sum(any(each in text for each in some) for text, some in pairs)))
    (equal, within), (equal_by_chance, within_by_chance) = counts
    is_answer = equal > equal_by_chance + 3 * np.sqrt(equal_by_chance + 1)
    is_around = within > max(len(rows) / 2, within_by_chance + 3 * np.sqrt(within_by_chance))
    return bool(is_answer or is_around)


def _in_words(texts: pl.Series) -> list[str]:
    """With a space on each side of each word, so that only whole words match."""
    return (" " + texts.str.to_lowercase() + " ").str.replace_all(r"\W+", " ").to_list()
