"""A table as ``select`` reads it, with each cheap model's confidence beside its losses."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from occamkit.errors import TableError, quoted
from occamkit.jobs.route.options import RouteOptions
from occamkit.jobs.route.signs import labelled_by_confidence
from occamkit.notes import Note
from occamkit.numerics.arrays import Floats
from occamkit.reading.beside import labelled_sheet, numbers_in, own_cells, taken_out
from occamkit.reading.costs import read_costs
from occamkit.reading.dependence import cannot_combine
from occamkit.reading.layout.roles import Sheet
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
    """

    info: Outcomes
    cheap: list[int]
    confidences: list[Floats]
    dear: int | None
    dear_name: str | None
    costs: dict[str, float] | None


def read_inputs(table: Any, labels: Any, options: RouteOptions, read: ReadOptions) -> Inputs:
    models = [*options.cheap]
    if options.by_agreement:
        _check_answers(labels, read)
        read = replace(read, label=options.dear, cells="predictions")
    elif options.dear is not None:
        models.append(options.dear)
    whole, read = labelled_sheet(table, labels, replace(read, candidates=models))
    whole = with_structure(_holding(whole, options), read)
    cells = _cells(whole, options, read)
    cells = mended(cells.noted(*_chosen_rows(whole, cells, options, read)), read)
    context = dict(cells.sheet.context)
    held = [context.pop(_HELD.format(n)) for n in range(len(options.cheap))]
    sheet = replace(cells.sheet, context=context)
    info = outcomes_of(replace(cells, sheet=sheet), read)
    confidences = [
        _by_example(numbers_in(sheet, words, name, read), name, sheet, info)
        for words, name in zip(held, options.confidence, strict=True)
    ]
    places = [find(name, info.names, info.source, "candidate") for name in models]
    dear = places.pop() if len(places) > len(options.cheap) else None
    if dear in places:
        raise TableError(f"{quoted(options.dear)} cannot be both the cheap and the dear model.")
    dear_name = sheet.label_name if options.by_agreement else None
    if dear is not None:
        dear_name = info.names[dear]
    return Inputs(info, places, confidences, dear, dear_name, _costs(info, dear_name))


def _check_answers(labels: Any, read: ReadOptions) -> None:
    if labels is not None or read.label or read.scores or read.cells in ("marks", "losses"):
        raise TableError(
            "Agreement compares the two models' own answers, so it takes no labels, scores or "
            f"marks. With those, give {option('margin')}."
        )


def _holding(sheet: Sheet, options: RouteOptions) -> Sheet:
    held = {}
    for n, (name, model) in enumerate(zip(options.confidence, options.cheap, strict=True)):
        if sheet.certain and matches(name, list(sheet.context)):
            held[_HELD.format(n)] = own_cells(sheet, name, model)
        else:
            sheet, held[_HELD.format(n)] = taken_out(sheet, name, model)
    others = {
        name: words
        for name, words in sheet.context.items()
        if not any(matches(given, [name]) for given in options.confidence)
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
    for n, name in enumerate(options.confidence if left_out.any() else ()):
        confidence = numbers_in(whole, whole.context[_HELD.format(n)], name, read)
        yield from labelled_by_confidence(name, confidence, left_out)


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


def _costs(info: Outcomes, dear_name: str | None) -> dict[str, float] | None:
    if info.options.cost is None:
        return None
    names = [*dict.fromkeys([*info.names, *filter(None, [dear_name])])]
    costs = info.costs
    if costs is None:
        costs, _ = read_costs(names, info.rows, info.options)
    if len(costs) < len(names):
        raise TableError(f"Give {option('cost')} a file with the costs of both models.")
    return dict(zip(names, costs.tolist(), strict=True))
