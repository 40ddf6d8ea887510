"""A grid whose columns have been given their roles."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from occamkit.errors import TableError, counted, listed, quoted
from occamkit.keywords import one_or_more
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Floats, Ints
from occamkit.reading import names
from occamkit.reading.dependence import Dependence
from occamkit.reading.formats.detect import only_results
from occamkit.reading.formats.excel import check_calculated
from occamkit.reading.formats.header import reads_as_data
from occamkit.reading.grid import Grid
from occamkit.reading.layout.attempts import OrderedAttempts, attempts_in
from occamkit.reading.layout.keys import together
from occamkit.reading.layout.repeats import number_ids
from occamkit.reading.layout.totals import without_totals
from occamkit.reading.lexicon import Lexicon, identities, spelled_once
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option

OWN_ID = "id"  # In a context, the ids as they are written, where a slice is part of the full ones.
PART = "(file)"  # The column that is added to parts whose ids restart.


class Settled(NamedTuple):
    """What earlier rows have decided, so that later ones are read alike.

    Only words that are spelled like missing values need be among the ``classes``, unless the job
    uses the candidates' answers. ``named`` are all the classes, where they are few. Later rows may
    lack some of them, and columns that the options name.
    """

    classes: Sequence[str] = ()
    probabilities: bool | None = None
    named: Sequence[str] = ()


class Origins(NamedTuple):
    """Each cell's ``record`` before a pivot, or -1, and the ``context`` that each record had."""

    record: Ints
    context: Mapping[str, Ints]
    absent: int


@dataclass(frozen=True)
class Sheet:
    """A wide table: a row per attempt at an example, and ``columns`` that may be candidates.

    ``ids``, ``labels``, ``groups`` and ``slices`` hold a word number per row. ``owners`` names the
    file of each column, where several were joined. ``certain`` says that the layout itself makes
    every column a candidate, and ``indexed`` that the ids are only an unnamed index. ``ordered``
    says that the attempts at an example are known to be in order. ``headings`` are the columns
    before any pivot, and ``context`` holds those that it left behind. ``first_rows`` says that a
    stream has more. ``cost`` is the column of costs, until ``costs`` has each column's mean.

    ``dependence`` says why the rows are grouped or the like, where the user did not ask for that.
    ``folds`` is the column that gave the slices, if those are folds. ``runs`` counts the seeds
    behind an example's attempts. ``planned`` says that their number was fixed beforehand, so that
    an absent one is a missing result. ``assumes`` are clauses that the reading adds to a
    certificate. ``versions`` holds each candidate's own cells of a column in the ``context``, where
    those differ. ``trained`` describes the training rows, and ``class_rows`` counts each class's
    rows, where some rows have since been left out. ``called`` has the names by which the user
    asked for some columns of joined files.
    """

    grid: Grid
    columns: Ints
    ids: Ints | None = None
    labels: Ints | None = None
    groups: Ints | None = None
    label_name: str | None = None
    slices: Ints | None = None
    owners: Sequence[str] | None = None
    certain: bool = False
    indexed: bool = False
    ordered: bool = False
    id_columns: Sequence[int] = ()
    id_name: str | None = None
    context: Mapping[str, Ints] = field(default_factory=dict)
    headings: Sequence[str] = ()
    notes: tuple[Note, ...] = ()
    settled: Settled | None = None
    first_rows: bool = False
    cost: int | None = None
    costs: Floats | None = None
    dependence: Dependence | None = None
    folds: str | None = None
    runs: int | None = None
    planned: bool = False
    assumes: tuple[str, ...] = ()
    versions: Mapping[str, Sequence[Ints]] = field(default_factory=dict)
    trained: Mapping[str, pl.Series] = field(default_factory=dict)
    class_rows: Ints | None = None
    called: Mapping[int, str] = field(default_factory=dict)
    origins: Origins | None = None

    def keep_rows(self, keep: Bools) -> "Sheet":
        columns = {name: getattr(self, name) for name in ("ids", "labels", "groups", "slices")}
        kept = {name: words[keep] for name, words in columns.items() if words is not None}
        grid = self.grid.keep_rows(keep)
        context = {k: v[keep] for k, v in self.context.items()}
        versions = {name: [words[keep] for words in each] for name, each in self.versions.items()}
        origins = self.origins and self.origins._replace(record=self.origins.record[keep])
        return replace(self, grid=grid, context=context, versions=versions, origins=origins, **kept)

    def beside(self, name: str, column: int | None) -> Ints:
        """The cells of the ``context`` that stood beside those of one column."""
        if column is None or self.origins is None or name not in self.origins.context:
            return self.context[name]
        record = self.origins.record[:, column]
        return np.where(record < 0, self.origins.absent, self.origins.context[name][record])

    def examples(self) -> tuple[Ints, Ints]:
        """Each row's example, numbered in order of appearance, and each example's first row."""
        if self.ids is None:
            return np.arange(self.grid.rows), np.arange(self.grid.rows)
        return number_ids(self.grid.words, self.ids, self.grid.place)

    @property
    def known_classes(self) -> Sequence[str]:
        return self.settled.classes if self.settled else ()

    def remarked(self, remark: str) -> "Sheet":
        return replace(self, grid=self.grid.remarked(remark))

    def noted(self, *notes: Note) -> "Sheet":
        return replace(self, notes=(*self.notes, *notes))

    def assuming(self, clause: str) -> "Sheet":
        return replace(self, assumes=(*self.assumes, clause))


def full_names(sheet: Sheet) -> list[str]:
    """Each column of joined files, named with its file."""
    return [
        f"{file}/{name}" for file, name in zip(sheet.owners or (), sheet.grid.names, strict=False)
    ]


class Header:
    """The columns of a grid that have no role yet."""

    def __init__(self, grid: Grid, columns: Ints, ignore: Sequence[str]) -> None:
        self.grid = grid
        self.free = dict.fromkeys(columns.tolist())
        ignored = set(names.places(ignore, grid.names))
        # No role has a numbered name, which spares folding those of a very wide table.
        self.plain_names = {
            j: names.folded(grid.names[j])
            for j in self.free
            if j not in ignored and not grid.names[j][-1:].isdigit()
        }

    def like(self, role: Sequence[set[str]]) -> list[int]:
        """The free columns in the first tier of a role that has any."""
        tiers = (
            [
                j
                for j, plain_name in self.plain_names.items()
                if plain_name in tier and j in self.free
            ]
            for tier in role
        )
        return next(filter(None, tiers), [])

    def take(self, given: str | None, role: Sequence[set[str]] = (), flag: str = "") -> int | None:
        """The column that the user named, or else the only one named like the role."""
        grid = self.grid
        found = self.like(role) if given is None else [names.find(given, grid.names, grid.source)]
        if len(found) > 1:
            choices = listed([grid.names[j] for j in found])
            raise TableError(f"{grid.source} has the columns {choices}. Choose one with {flag}.")
        for column in found:
            self.free.pop(column, None)
        return found[0] if found else None


def assign_roles(grid: Grid, options: ReadOptions, labelled: bool = False) -> Sheet:
    """Find the ids, labels and groups among a grid's columns, and drop any totals.

    ``labelled`` says that the labels come from elsewhere.
    """
    grid, columns, index = name_columns(grid)
    header = Header(grid, columns, [*options.ignore, *one_or_more(options.metric)])
    group, label, by = map(header.take, (options.group, options.label, options.by))
    cost = None
    if options.cost_column is not None:
        cost = names.find(
            options.cost_column, grid.names, grid.source, "column, and there is no file,"
        )
        header.free.pop(cost, None)
    id, *more_ids = [
        header.take(n) for n in names.split_names(one_or_more(options.id), grid.names)
    ] or [None]
    if label is None:  # Beside marks, a name like y or target is more likely a candidate's.
        tiers = (
            names.LABELS[:1] if labelled or options.cells in ("marks", "losses") else names.LABELS
        )
        chosen = {names.folded(grid.names[j]) for j in names.places(options.candidates, grid.names)}
        unchosen = [tier - chosen for tier in tiers]
        if options.metric_is_marks:  # Labels then only show whether files are in the same order.
            label = _true_answers(header, header.like(unchosen))
        else:
            label = header.take(None, unchosen, option("label"))
    if id is None:
        id = header.take(None, names.IDS, option("id"))
    if index is not None:
        header.free.pop(index, None)
        ignored = any(index in names.matches(name, grid.names) for name in options.ignore)
        id = index if id is None and not ignored else id
    if label is not None and label == id:
        raise TableError(f"{quoted(grid.names[label])} cannot be both the labels and the ids.")
    label_name = None if label is None else grid.names[label]
    grid, notes = without_totals(grid, np.array(list(header.free), int), id, label, labelled)
    check_calculated(grid, options.ignore)
    if by is not None:
        grid = _respelled(grid, by, options.exact_labels)
    keys = [j for j in (id, *more_ids) if j is not None]
    whose = names.places(options.long, grid.names)[:1]  # The candidates' column in a long table.
    if not whose and (options.metric or header.like(names.VALUES)):
        whose = header.like(names.CANDIDATES)
    if keys and by is not None and by not in keys:  # Ids may restart in each slice.
        keys.append(by)
    if (
        keys and PART in grid.index and grid.names.index(PART) not in keys
    ):  # Each part may number its own examples.
        part = list(grid.names).index(PART)
        if (
            together(grid, [*keys, *whose, part]).n_unique()
            > together(grid, [*keys, *whose]).n_unique()
        ):
            keys.append(part)
            header.free.pop(part)
    attempts = OrderedAttempts(grid)
    if keys:
        counters = header.like([names.ATTEMPTS, names.SEEDS])
        seeds = [names.TRAINING_SEEDS]
        attempts = attempts_in(grid, [*keys, *whose], counters, header.like(seeds))
    grid = attempts.grid
    if grid.empty_rows and only_results(grid.names, options):
        notes += (empty_rows_note(grid.empty_rows),)
    ids, labels, groups, slices = (
        None if j is None else grid.column(j) for j in (id, label, group, by)
    )
    context = {OWN_ID: ids} if ids is not None and by is not None else {}
    if len(keys) > 1:
        grid, ids = grid.with_words(together(grid, keys))
    return Sheet(
        grid,
        np.array(list(header.free), int),
        ids,
        labels,
        groups,
        label_name,
        slices,
        context=context,
        indexed=id == index,
        ordered=attempts.ordered,
        id_columns=keys,
        id_name=None if id is None else grid.names[id],
        headings=grid.names,
        notes=notes,
        cost=cost,
        runs=attempts.runs,
        planned=attempts.planned,
    )


def _true_answers(header: Header, columns: Sequence[int]) -> int | None:
    """The first of some columns that does not hold a grader's verdicts."""
    for j in columns:
        if not Lexicon.of(header.grid.cells(j).unique()).verdict.any():
            return header.take(header.grid.names[j])
    return None


def empty_rows_note(count: int) -> Note:
    return Note(
        "empty-rows",
        f"The table has {counted(count, 'row')} of empty cells among the others. Pass "
        f"{option('gaps', 'wrong')} if every candidate failed there, or {option('gaps', 'skip')} "
        "if they are no examples.",
        serious=True,
    )


def _respelled(grid: Grid, column: int, exact: bool) -> Grid:
    """A slice may be part of the ids, so it must have one spelling before they are compared."""
    cells = grid.cells(column)
    once = spelled_once(cells, exact)
    return grid if once.equals(identities(cells)) else grid.with_column(column, once)


def name_columns(grid: Grid) -> tuple[Grid, Ints, int | None]:
    """Name the unnamed columns, and drop the empty ones. An unnamed first column is an index."""
    header = list(grid.names)
    if reads_as_data(header):
        raise TableError(f"{grid.source} has no header: its first row must name the columns.")
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise TableError(f"{grid.source} repeats the column name {listed(repeated)}. Rename one.")
    unnamed = np.array([j for j, name in enumerate(header) if not name], int)
    if not len(unnamed):
        return grid, grid.all_columns, None
    empty = unnamed[grid.count((grid.words.str.strip_chars() != "").to_numpy(), unnamed) == 0]
    columns = np.setdiff1d(grid.all_columns, empty)
    index = int(columns[0]) if len(columns) and not header[columns[0]] else None
    for j in unnamed.tolist():
        header[j] = "(index)" if j == index else f"(column {j + 1})"
    return replace(grid, names=header), columns, index
