"""A table from which some rows are to be labelled."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from occamkit.errors import TableError, quoted
from occamkit.numerics.arrays import Bools, Ints
from occamkit.reading import meanings
from occamkit.reading.classes import lexicon_of, missing_words, one_word_each
from occamkit.reading.layout.read import read_sheet
from occamkit.reading.layout.roles import Sheet
from occamkit.reading.lexicon import Lexicon, as_shown, spelling_keys, spellings
from occamkit.reading.losses.candidates import Resemblance, choose
from occamkit.reading.losses.cells import Cells
from occamkit.reading.losses.kinds import read_cells
from occamkit.reading.losses.outcomes import Outcomes, mended, outcomes_of
from occamkit.reading.losses.structure import with_structure
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option
from occamkit.theory.steering import first_alike

ROW = "row"  # The name of the ids that a table without any is given: its rows' numbers, from 1.
_SAMPLE_ROWS = 2000
_AGREEING = 0.05  # The least share of its rows on which a candidate answers as another one does.
_MOST_CHOICES = 1000


@dataclass(frozen=True)
class Pool:
    """The candidates' answers without labels, or else a judge's marks.

    Without labels, the ``outcomes`` have all that is known of the rows, but no losses yet.
    """

    cells: Cells
    outcomes: Outcomes

    @property
    def is_judged(self) -> bool:
        return self.cells.kind != "predictions"

    @property
    def ids(self) -> pl.Series:
        assert self.outcomes.ids is not None
        return self.outcomes.ids

    @cached_property
    def by_id(self) -> Ints:
        """The rows in an order that does not depend on that of the table."""
        return self.ids.arg_sort().to_numpy().astype(np.intp)

    @cached_property
    def keys(self) -> list[str]:
        return [f"k{place + 1}" for place in self.by_id.argsort().tolist()]

    @cached_property
    def row_of_key(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.keys)}

    @cached_property
    def row_of_id(self) -> dict[str, int]:
        return {id: row for row, id in enumerate(self.ids)}

    @cached_property
    def _words(self) -> Ints:
        grid = self.cells.sheet.grid
        return grid.lookup(np.arange(len(grid.words), dtype=np.int32), self.cells.columns)

    @cached_property
    def _class_words(self) -> Ints:
        used = np.unique(self._words)
        return one_word_each(self.cells.lexicon, used[~self.cells.missing[used]])

    @cached_property
    def classes(self) -> list[str]:
        """Every answer that some candidate gives."""
        spell = as_shown if self.outcomes.options.exact_labels else spellings
        return spell(self.cells.sheet.grid.words.gather(self._class_words)).to_list()

    @cached_property
    def answers(self) -> Ints:
        """Each candidate's class on each row, or -1 where it gives none."""
        key = self.cells.lexicon.key
        number = np.full(int(key.max()) + 1, -1, np.int32)
        number[key[self._class_words]] = np.arange(len(self._class_words))
        return np.asarray(np.where(self.cells.missing, -1, number[key])[self._words])

    @cached_property
    def alike(self) -> Ints:
        return first_alike(self.answers)

    @cached_property
    def patterns(self) -> Ints:
        """A number for each row, which is the same where all the answers are."""
        rows = pl.Series(self.answers).to_frame("answers").with_row_index("row")
        return rows.select(pl.first("row").over("answers")).to_series().to_numpy().astype(np.intp)

    @property
    def has_few_classes(self) -> bool:
        """Otherwise the answers are free text, and a list of them would give them away."""
        return len(self.classes) <= min(max(self.outcomes.rows // 4, 2), _MOST_CHOICES)

    @cached_property
    def digest(self) -> str:
        """Of the ids and the candidates' cells, in whichever order the rows and columns stand."""
        columns = np.argsort(self.outcomes.names)
        found = hashlib.sha256("\0".join(self.ids.gather(self.by_id)).encode())
        found.update("\0".join(sorted(self.outcomes.names)).encode())
        if self.is_judged:
            cells = np.rint(self.outcomes.losses * 1e6)
        else:
            spelled = spelling_keys(pl.Series(self.classes, dtype=pl.String))
            found.update("\0".join(spelled.sort()).encode())
            cells = np.append(spelled.rank("dense").to_numpy(), 0)[self.answers]
        found.update(cells[self.by_id][:, columns].astype("<i4").tobytes())
        return found.hexdigest()[:16]

    def shuffled(self, seed: int) -> Ints:
        """The rows in a random order. NumPy promises to keep the raw numbers of a seed."""
        lots = np.random.PCG64([seed, int(self.digest, 16)]).random_raw(len(self.by_id))
        return np.asarray(self.by_id[np.argsort(lots, kind="stable")])

    def differing(self) -> Bools:
        """The rows on which the two may not tie, however a missing answer is counted later."""
        old, new = self.answers.T
        return np.asarray((old != new) | (old < 0))


def read_pool(table: Any, options: ReadOptions, *, apart: bool = False) -> Pool:
    """Its cells are a judge's marks if the options or the words say that they are marks."""
    sheet, as_read = read_sheet(table, None, options, apart)
    sheet = with_structure(_with_ids(sheet), as_read)
    lexicon = lexicon_of(sheet.grid.words, as_read)
    is_verdicts = sheet.grid.count(lexicon.verdict, sheet.columns) * 2 > sheet.grid.rows
    if as_read.cells in ("marks", "losses") or (as_read.cells is None and is_verdicts.any()):
        cells = read_cells(sheet, as_read)
    else:
        cells = _without_labels(sheet, lexicon, as_read)
    cells = mended(cells, options)
    outcomes = outcomes_of(cells, options)
    if cells.kind == "predictions" and outcomes.rows < cells.sheet.grid.rows:
        raise TableError(
            f"{outcomes.source} repeats an example, but labelling needs one answer from each "
            "candidate for each. Keep one attempt."
        )
    return Pool(cells, outcomes)


def _with_ids(sheet: Sheet) -> Sheet:
    if sheet.ids is not None:
        return sheet
    grid, ids = sheet.grid.with_words(pl.int_range(1, sheet.grid.rows + 1, eager=True))
    return replace(sheet, grid=grid, ids=ids, id_name=ROW, indexed=True)


def _without_labels(sheet: Sheet, lexicon: Lexicon, options: ReadOptions) -> Cells:
    source = sheet.grid.source
    if options.scores:
        raise TableError(f"Choosing rows to label needs classes, and not {option('scores', True)}.")
    if sheet.labels is not None and not lexicon.missing[sheet.labels].all():
        name = sheet.label_name or "label"
        raise TableError(
            f"{source} already has labels, in {quoted(name)}. To label afresh, pass "
            f"{option('ignore', name)}."
        )
    sheet = replace(sheet, labels=None, label_name=None)
    missing = missing_words(sheet.grid.words, lexicon, _some_words(sheet).ravel(), options)
    roles = choose(sheet, _resemblance(sheet, lexicon, missing), options, predictions=True)
    if not roles.kept.any():
        raise TableError(
            f"{source} has no two columns that give like answers. Name the candidates with "
            f"{option('candidates')}."
        )
    # As with labels, a missing answer is a mistake, whatever the label is.
    losses = sheet.grid.lookup(missing, sheet.columns[roles.kept])
    return Cells(sheet, lexicon, roles, losses, missing, kind="predictions", meaning="predictions")


def _some_words(sheet: Sheet) -> Ints:
    grid = sheet.grid
    some = grid.keep_rows(np.arange(grid.rows) % -(-grid.rows // _SAMPLE_ROWS) == 0)
    return some.lookup(np.arange(len(grid.words), dtype=np.int32), sheet.columns)


def _resemblance(sheet: Sheet, lexicon: Lexicon, missing: Bools) -> Resemblance:
    """With no labels to be like, a candidate is a column that often agrees with another."""
    words = _some_words(sheet)
    first = first_alike(lexicon.key[words])
    place = np.arange(len(words))[:, None] * words.shape[1] + first
    is_shared = (np.bincount(place.ravel())[place] > 1) & ~missing[words]
    alike = np.asarray(is_shared.mean(axis=0) >= _AGREEING)
    is_described = np.array(
        [meanings.is_asked(sheet.grid.names[j]) for j in sheet.columns.tolist()]
    )
    dates = np.asarray(lexicon.date[words].mean(axis=0) > 0.5)
    alike &= ~is_described & ~dates
    return Resemblance(alike, alike, alike, dates)
