"""A table as ``select`` reads it, with each cheap model's confidence beside its losses."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from occamkit.errors import TableError, quoted
from occamkit.jobs.route.options import RouteOptions
from occamkit.jobs.route.signs import labelled_by_confidence
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Floats, Ints
from occamkit.reading.beside import labelled_sheet, numbers_in, own_cells, taken_out
from occamkit.reading.costs import amounts, mean_by, read_costs
from occamkit.reading.dependence import cannot_combine
from occamkit.reading.grid import Grid, Piece
from occamkit.reading.layout.roles import Sheet
from occamkit.reading.lexicon import Lexicon
from occamkit.reading.losses.candidates import candidate_names
from occamkit.reading.losses.cells import Cells
from occamkit.reading.losses.kinds import read_cells
from occamkit.reading.losses.outcomes import Outcomes, mended, outcomes_of
from occamkit.reading.losses.structure import with_structure
from occamkit.reading.names import find, matches
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option

_HELD = "(held {:02})"  # In a sheet's context, a column keeps in step as rows are left out.


class Inputs(NamedTuple):
    """The column of each ``cheap`` model, with its ``confidences``, and that of the ``dear`` one.

    Under agreement the dear model's answers are the labels, so it has a name but no column.
    ``no_answer`` says on which rows it gave none, and ``costs`` has each model's on each row.
    """

    info: Outcomes
    cheap: list[int]
    confidences: list[Floats]
    dear: int | None
    dear_name: str | None
    no_answer: Bools | None
    costs: dict[str, Floats] | None


def read_inputs(table: Any, labels: Any, options: RouteOptions, read: ReadOptions) -> Inputs:
    models = [*options.cheap, *filter(None, [options.dear])]
    beside = [*zip(options.confidence, options.cheap, strict=True)]
    if (cost_column := None if read.transpose else read.cost_column) is not None:
        beside += [(cost_column, model) for model in models]
        read = replace(read, cost=None)
    is_said = read.cells == "predictions"
    if options.by_agreement:
        _check_answers(labels, read)
        read = replace(read, cells="predictions")
    # Or a long table would not know which of its columns has the results.
    ignoring = replace(read, candidates=models, ignore=[*read.ignore, *dict(beside)])
    whole, as_read = labelled_sheet(table, labels, ignoring)
    if cost_column is not None:
        _check_own_costs(whole, cost_column, models)
    whole, read = _holding(whole, beside), replace(as_read, ignore=read.ignore)
    if options.by_agreement:
        whole = _labelled_by(whole, models.pop(), is_said)
        read = replace(read, candidates=models)
    whole = with_structure(whole, read)
    cells = _cells(whole, options, read)
    cells = mended(cells.noted(*_chosen_rows(whole, cells, options, read)), read)
    context = dict(cells.sheet.context)
    held = [context.pop(_HELD.format(n)) for n in range(len(beside))]
    sheet = replace(cells.sheet, context=context)
    info = outcomes_of(replace(cells, sheet=sheet), read)
    confidences = [
        _by_example(numbers_in(sheet, words, name, read), name, sheet, info)
        for words, name in zip(held, options.confidence, strict=False)
    ]
    places = [find(name, info.names, info.source, "candidate") for name in models]
    dear = places.pop() if len(places) > len(options.cheap) else None
    if dear in places:
        raise TableError(f"{quoted(options.dear)} cannot be both the cheap and the dear model.")
    dear_name = sheet.label_name if options.by_agreement else None
    if dear is not None:
        dear_name = info.names[dear]
    no_answer = None if dear is None else _no_answer(cells, dear)[sheet.examples()[1]]
    costs = _costs(info, dear_name)
    if cost_column is not None:
        owners = [*(info.names[j] for j in places), *filter(None, [dear_name])]
        by_row = (_cell_costs(sheet, words, cost_column, read) for words in held[len(places) :])
        costs = dict(zip(owners, by_row, strict=True))
    return Inputs(info, places, confidences, dear, dear_name, no_answer, costs)


def _check_own_costs(sheet: Sheet, name: str, models: Sequence[str]) -> None:
    """A confidence may stand in any column, but one column cannot be the cost of two models."""
    if sheet.certain and matches(name, list(sheet.context)):
        return
    files = [sheet.owners[j] for j in matches(name, sheet.grid.names)] if sheet.owners else []
    for model in models:
        if not matches(model, files):
            raise TableError(
                f"{sheet.grid.source}: {quoted(model)} has no column {quoted(name)} of its own. "
                f"Give {option('cost')} a file with each model's cost."
            )


def _labelled_by(sheet: Sheet, dear: str, is_said: bool) -> Sheet:
    """The dear model's answers stand for the labels. ``is_said``: the user vouches for that."""
    names = candidate_names(sheet, sheet.columns)
    place = find(dear, names, sheet.grid.source, "candidate")
    answers = sheet.grid.column(int(sheet.columns[place]))
    if not is_said and Lexicon.of(sheet.grid.words).verdict[answers].mean() > 0.5:
        raise TableError(
            f"{sheet.grid.source}: the cells of {quoted(dear)} look like marks, and two wrong "
            f"answers need not agree. Give {option('margin')} in place of the requirement, or "
            f"{option('cells', 'predictions')} if they are its answers."
        )
    others = np.delete(sheet.columns, place)
    return replace(sheet, columns=others, labels=answers, label_name=names[place])


def _no_answer(cells: Cells, place: int) -> Bools:
    """The rows on which a candidate has no result, or gives a word that no row has as its label."""
    words, labels = cells.sheet.grid.column(int(cells.columns[place])), cells.sheet.labels
    if cells.kind != "predictions" or labels is None:
        return np.asarray(cells.missing[words])
    return cells.missing[words] | ~np.isin(cells.lexicon.key[words], cells.lexicon.key[labels])


def _check_answers(labels: Any, read: ReadOptions) -> None:
    if labels is not None or read.label or read.scores or read.cells in ("marks", "losses"):
        raise TableError(
            "Agreement compares the two models' own answers, so it takes no labels, scores or "
            f"marks. With those, give {option('margin')}."
        )


def _holding(sheet: Sheet, beside: Sequence[tuple[str, str]]) -> Sheet:
    """``beside`` names some columns, each with the model whose cells in it are wanted."""
    held = {}
    for n, (name, model) in enumerate(beside):
        if sheet.certain and matches(name, list(sheet.context)):
            held[_HELD.format(n)] = own_cells(sheet, name, model)
        else:
            sheet, held[_HELD.format(n)] = taken_out(sheet, name, model)
    others = {
        name: words
        for name, words in sheet.context.items()
        if not any(matches(given, [name]) for given, _ in beside)
    }
    return replace(sheet, context=others | held)


def _cells(sheet: Sheet, options: RouteOptions, read: ReadOptions) -> Cells:
    try:
        return read_cells(sheet, read)
    except TableError as error:
        is_named = all(matches(name, sheet.grid.names) for name in read.candidates)
        if sheet.labels is not None or options.dear is None or not is_named:
            raise
        agreement = option("require", "agreement>=0.95")
        raise TableError(f"{error.wording} If you have no labels, pass {agreement}.") from None


def _chosen_rows(
    whole: Sheet, cells: Cells, options: RouteOptions, read: ReadOptions
) -> Iterator[Note]:
    """The rows that lack a label, or that would be skipped for a gap, must be like the others."""
    left_out = np.zeros(whole.grid.rows, bool)
    if whole.labels is not None and cells.skipped.rows:
        left_out |= cells.lexicon.missing[whole.labels]
    if read.gaps == "skip":
        left_out |= whole.grid.lookup(cells.missing, cells.columns).any(axis=1)
    for n, name in enumerate(options.confidence):
        words = whole.context[_HELD.format(n)]
        if left_out.any():
            yield from labelled_by_confidence(name, numbers_in(whole, words, name, read), left_out)
        if whole.grid.words.gather(np.unique(words)).str.contains("%").any():
            said = f"The percents in {quoted(name)} are shares here: a threshold of 0.8 means 80%."
            yield Note("percent-confidence", said)


def _by_example(confidence: Floats, name: str, sheet: Sheet, info: Outcomes) -> Floats:
    """The attempts at an example are averaged, so all of them must go the same way."""
    example, first_row = sheet.examples()
    if not np.array_equal(confidence[first_row][example], confidence, equal_nan=True):
        raise cannot_combine(
            info.dependence,
            f"{info.source}: the rows of one example differ in {quoted(name)}. To route each on "
            f"its own, pass {option('group', sheet.id_name or 'id')}.",
        )
    return confidence[first_row]


def _cell_costs(sheet: Sheet, words: Ints, name: str, read: ReadOptions) -> Floats:
    """Each example's. A route passes on the hard rows, which may be the dear ones."""
    grid = Grid.of(
        sheet.grid.source, [name], [Piece(words[:, None], sheet.grid.words, np.arange(len(words)))]
    )
    grid = replace(grid, locate=lambda row, _: f"{sheet.grid.place(row)}, under {quoted(name)}")
    return mean_by(sheet.examples()[0], amounts(grid, np.zeros(1, np.intp), read.decimal)[:, 0])


def _costs(info: Outcomes, dear_name: str | None) -> dict[str, Floats] | None:
    """Those that are the same on every row."""
    if info.options.cost is None:
        return None
    names = [*dict.fromkeys([*info.names, *filter(None, [dear_name])])]
    costs = info.costs
    if costs is None:
        costs, _ = read_costs(names, info.rows, info.options)
    if len(costs) < len(names):
        raise TableError(f"Give {option('cost')} a file with the costs of both models.")
    return {name: np.full(info.rows, cost) for name, cost in zip(names, costs, strict=True)}
