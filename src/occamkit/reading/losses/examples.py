"""From a table's rows to its examples, of which each may have several rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from occamkit.errors import TableError
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Ints, column_counts
from occamkit.reading.dependence import cannot_combine
from occamkit.reading.layout.independence import check_repeats_alike, hidden_repeats
from occamkit.reading.layout.repeats import Collapsed, collapse, one_group_each, one_label_each
from occamkit.reading.layout.roles import OWN_ID, Sheet
from occamkit.reading.lexicon import ABSENT, identities, spelled_once
from occamkit.reading.losses.cells import Cells
from occamkit.reading.losses.context import context_of
from occamkit.reading.losses.copies import copied_results
from occamkit.reading.losses.passing import over_attempts
from occamkit.reading.options import ReadOptions
from occamkit.reading.signs.recurrence import signatures
from occamkit.reading.signs.values import Values
from occamkit.spelling import option

_FIRST_IDS = 20


class Examples(NamedTuple):
    """The example ``of_row`` for each row, and the ``first_row`` of each example."""

    of_row: Ints
    first_row: Ints

    @property
    def have_repeats(self) -> bool:
        return len(self.first_row) < len(self.of_row)


class Description(NamedTuple):
    """What the table says of each example, apart from its results."""

    ids: pl.Series | None
    own_ids: pl.Series | None
    groups: pl.Series | None
    slices: pl.Series | None
    context: dict[str, pl.Series]


class Written(NamedTuple):
    """The labels and the candidates' answers, as the table has them."""

    sheet: Sheet
    columns: Ints
    examples: Examples

    def labels(self, some: Ints) -> pl.Series:
        assert self.sheet.labels is not None
        return self.sheet.grid.words.gather(self.sheet.labels[self.examples.first_row[some]])

    def answers(self, candidate: int, some: Ints) -> pl.Series:
        """Those of an example's attempts stand side by side."""
        rows = np.flatnonzero(np.isin(self.examples.of_row, some))
        cells = self.sheet.grid.cells(int(self.columns[candidate])).gather(rows)
        by_example = (
            pl.DataFrame({"example": self.examples.of_row[rows], "answer": cells})
            .filter(pl.col("answer") != ABSENT)
            .group_by("example")
            .agg(pl.col("answer").str.join(" | "))
        )
        said = dict(by_example.iter_rows())
        return pl.Series([said.get(example) or None for example in some.tolist()], dtype=pl.String)


def examples_in(cells: Cells) -> Examples:
    """Which rows belong together. Votes and scores allow no repeats."""
    sheet = cells.sheet
    examples = Examples(*sheet.examples())
    if cells.answers is not None and examples.have_repeats:
        obstacle = (
            f"{sheet.grid.source} repeats an example, but votes and scores need one row for each."
        )
        raise cannot_combine(sheet.dependence, obstacle)
    return examples


def missing_results(cells: Cells, examples: Examples) -> Bools | None:
    """Which cells have no result, or None if no result is missing."""
    sheet = cells.sheet
    if sheet.grid.count(cells.missing, cells.columns).any():
        return sheet.grid.lookup(cells.missing, cells.columns)
    if sheet.planned and len(set(np.bincount(examples.of_row).tolist())) > 1:
        return np.zeros(cells.losses.shape, bool)  # Whole rows are absent.
    return None


def collapsed(
    cells: Cells,
    names: Sequence[str],
    examples: Examples,
    missing: Bools | None,
    options: ReadOptions,
) -> Collapsed:
    """The losses, with one row for each example."""
    if options.passing is not None:
        return _passing(cells, names, examples, options)
    # A gap that the user calls a mistake is as sure as any other.
    unsure = None if options.gaps == "wrong" else missing
    if not examples.have_repeats:
        nobody = np.zeros(len(cells.columns), bool)
        gaps = nobody.astype(int) if missing is None else column_counts(missing)
        return Collapsed(cells.losses, unsure, gaps, averaged=nobody, uneven=nobody)
    _check_repeats(cells, examples.of_row, options)
    sheet = cells.sheet
    absent = sheet.grid.lookup(cells.lexicon.absent, cells.columns)
    of_row, first_row = examples
    return collapse(cells.losses, unsure, absent, of_row, first_row, sheet.ordered, sheet.planned)


def _passing(
    cells: Cells, names: Sequence[str], examples: Examples, options: ReadOptions
) -> Collapsed:
    assert options.passing is not None
    if options.units is not None:
        raise TableError(
            f"{options.passing} needs attempts that pass or fail. In place of {option('scale')}, "
            f"pass {option('cells', 'marks')}."
        )
    if examples.have_repeats:
        _check_repeats(cells, examples.of_row, options)
    missing, absent = (
        cells.sheet.grid.lookup(words, cells.columns)
        for words in (cells.missing, cells.lexicon.absent)
    )
    found = over_attempts(
        options.passing, cells.sheet, names, cells.losses, missing, absent, examples.of_row
    )
    return found._replace(unknown=None) if options.gaps == "wrong" else found


def _check_repeats(cells: Cells, unit: Ints, options: ReadOptions) -> None:
    sheet, roles = cells.sheet, cells.roles
    if sheet.labels is not None:
        one_label_each(
            sheet.grid.words, sheet.labels, sheet.label_name, unit, sheet.grid.place, options
        )
    if not sheet.certain:
        never_right = np.zeros_like(roles.kept)
        never_right[roles.kept] = (cells.losses == 1).all(axis=0)
        others = sheet.columns[(~roles.kept | never_right) & ~roles.named & ~roles.rivals]
        check_repeats_alike(sheet.grid, others.tolist(), unit)


def dependence_notes(cells: Cells, examples: Examples, results: Collapsed) -> list[Note]:
    """Signs of repeats that neither an id nor a group declares."""
    sheet, roles = cells.sheet, cells.roles
    notes: list[Note] = []
    if sheet.groups is not None:
        return notes
    if not examples.have_repeats:
        others = sheet.columns[~roles.kept & ~roles.named].tolist()
        has_ids = sheet.ids is not None and not sheet.indexed
        notes += hidden_repeats(sheet.grid, others, has_ids)
    notes += copied_results([signatures(results.losses)])
    return notes


def described(cells: Cells, examples: Examples, options: ReadOptions) -> Description:
    """Each example's id, group and slice, and its cells in the columns that describe the rows."""
    sheet = cells.sheet

    def texts(words: Ints) -> pl.Series:
        return sheet.grid.words.gather(words[examples.first_row])

    groups = _one_each(sheet, sheet.groups, "group", examples, options)
    slices = _one_each(sheet, sheet.slices, "slice", examples, options)
    ids = None if sheet.ids is None else identities(texts(sheet.ids))
    own_ids = texts(sheet.context[OWN_ID]) if OWN_ID in sheet.context else ids
    context = {name: texts(words) for name, words in context_of(cells, options).items()}
    if own_ids is not None and Values.of("", own_ids.head(_FIRST_IDS)).seconds is not None:
        context.setdefault(sheet.id_name or OWN_ID, own_ids)  # The results may drift with them.
    return Description(ids, own_ids, groups, slices, context)


def _one_each(
    sheet: Sheet, words: Ints | None, what: str, examples: Examples, options: ReadOptions
) -> pl.Series | None:
    """The one group, or the one slice, of each example."""
    if words is None:
        return None
    grid = sheet.grid
    each = grid.words.gather(one_group_each(grid.words, words, examples.of_row, grid.place))
    texts = spelled_once(each, options.exact_labels)
    if (texts == "").any():
        row = int(examples.first_row[texts.index_of("")])
        raise TableError(f"{grid.place(row)}: this row has no {what}.")
    return texts
