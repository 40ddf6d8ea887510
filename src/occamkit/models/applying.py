"""A table's columns, read as a model read them for its fit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from occamkit.models.card_model import CardModel
from occamkit.models.model import Model
from occamkit.notes import Note
from occamkit.reading.features.column import Column
from occamkit.reading.features.frame import Frame
from occamkit.reading.features.reading import as_stored
from occamkit.reading.options import DataOptions


def columns_for(
    model: Model, frame: Frame, options: DataOptions, wanted: Sequence[str] | None = None
) -> dict[str, Column]:
    """By default, only those that the model asks about must be there."""
    wanted = model.asked if wanted is None else wanted
    options = replace(options, exact_labels=model.exact_categories)
    found = {}
    for name, j in zip(wanted, frame.places_of(wanted), strict=True):
        column = as_stored(frame, j, model.columns[name], model.reading_of(name), options)
        found[name] = replace(column, name=name)
    return found


def known_categories(model: Model) -> set[str] | None:
    """For ``read_frame``. A model that kept none cannot tell a total's caption from a category."""
    if model.reader == 1:
        return None
    return {level.casefold() for name in model.columns for level in model.reading_of(name).levels}


def predictions(
    model: Model, frame: Frame, options: DataOptions, proba: bool, leaf: bool
) -> tuple[pl.DataFrame, list[Note]]:
    """A row for each of the table's, after any id. A row of totals stays empty."""
    columns = columns_for(model, frame, options)
    said = model.classify(columns, frame.rows)
    notes = notes_of(columns)
    found = [frame.series(j).rename(frame.names[j]) for j in [frame.find_id()] if j is not None]
    found.append(pl.Series("prediction", model.classes).gather(said))
    if isinstance(model, CardModel):
        found.append(pl.Series("points", model.totals(columns, frame.rows)))
    if proba or model.has_probabilities:
        shares = model.probabilities(columns, frame.rows)
        if model.has_probabilities:
            found.append(pl.Series("probability", shares[np.arange(frame.rows), said]))
        names = [f"probability_{name}" for name in model.classes if proba]
        found += map(pl.Series, names, shares.T)
    if leaf:
        found.append(pl.Series(model.part, model.part_numbers(columns, frame.rows)))
    if not frame.totals:
        return pl.DataFrame(found), notes
    is_total = np.isin(np.arange(frame.rows + len(frame.totals)), frame.totals)
    places = pl.Series((~is_total).cumsum() - 1).scatter(frame.totals, None)
    total = f"Row {frame.totals[0] + 1:,} sums up the others, so it has no prediction."
    return pl.DataFrame([each.gather(places) for each in found]), [*notes, Note("total-row", total)]


def notes_of(columns: Mapping[str, Column]) -> list[Note]:
    return [note for column in columns.values() for note in column.notes]
