"""A saved model, certified on rows that had no part in it. They are a plain hold-out."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from occamkit.errors import TableError, counted, listed, quoted
from occamkit.evidence.basis import Picked
from occamkit.evidence.budget import Budget
from occamkit.models.applying import columns_for, notes_of
from occamkit.models.assessing import Sorting, assess
from occamkit.models.assessment import Assessment
from occamkit.models.data import COPIES, Data
from occamkit.models.fit import check_rows
from occamkit.models.gathering import labelled, on_rows
from occamkit.models.measuring import Measured
from occamkit.models.model import Model
from occamkit.models.roles import broken_down, grouped, grouped_by_people, timed
from occamkit.models.signs import in_mistakes, with_signs
from occamkit.models.staleness import NOT_FRESH, Overlap, Rows
from occamkit.models.survey import with_survey_signs
from occamkit.models.verify import data_of, stored_reading
from occamkit.notes import Note, cleared
from occamkit.reading import names
from occamkit.reading.features.column import Column
from occamkit.reading.features.frame import Frame
from occamkit.reading.features.labels import labels_as_stored
from occamkit.reading.options import DataOptions


@dataclass(frozen=True, kw_only=True)
class Afresh(Assessment):
    """With how the new table was read, and its warnings."""

    reading: str
    warnings: tuple[Note, ...]


def certify_afresh(
    model: Model, fitted_on: Frame, frame: Frame, options: DataOptions, ids_restart: bool
) -> Afresh:
    """``options.group`` names the new table's groups, if they are not the model's."""
    reading = stored_reading(model, options)
    old_group = None if model.group == COPIES else model.group
    reading = replace(reading, group=reading.group or old_group)
    new = _labelled(model, frame, reading)
    if NOT_FRESH in reading.accept:
        notes = [Note(NOT_FRESH, "The new rows were not compared with the old.", serious=True)]
        subject, assumes = Picked("absent"), list[str]()
    else:
        old, kept = data_of(model, fitted_on, options)
        old_rows = Rows(fitted_on, replace(old, set_aside=model.set_aside), kept, old_group)
        overlap = Overlap(old_rows, new, ids_restart)
        stale, notes, assumes = overlap.stale()
        subject = Picked("restart" if ids_restart else "differ" if overlap.has_names else "absent")
        if stale.any():
            is_fresh = np.ones(frame.rows, bool)
            is_fresh[new.kept] = ~stale
            new = _labelled(model, frame.at(np.flatnonzero(is_fresh)), reading)
    data = replace(new.data, notes=(*notes, *new.data.notes), assumes=tuple(assumes))
    data = _with_roles(model, data, new, reading)
    return _certified(model, data, subject, frame, reading)


def _labelled(model: Model, frame: Frame, options: DataOptions) -> Rows:
    label = frame.places_of([model.label])[0]
    labels = labels_as_stored(frame, label, model.classes, options)
    if (is_new := labels.numbers >= len(model.classes)).any():
        row = int(is_new.argmax())
        raise TableError(
            f"{frame.place(row)}: the label {quoted(frame.series(label)[row])} is none of the "
            f"model's classes, {listed(model.classes, most=10)}. Spell it as one of them, or fit "
            "again."
        )
    data, kept = labelled(frame, label, labels, options)
    columns = _columns(model, frame, options)
    notes = notes_of({name: columns[name] for name in model.asked})
    data = replace(
        data,
        columns=[on_rows(each, kept) for each in columns.values()],
        notes=(*data.notes, *notes),
    )
    if model.time is not None and names.matches(model.time, frame.names):
        data = timed(data, frame, model.time, kept, options)
    return Rows(frame, data, kept, options.group)


def _columns(model: Model, frame: Frame, options: DataOptions) -> dict[str, Column]:
    """Those that the model asks about, and any others of its own that can be read as they were."""
    columns = columns_for(model, frame, options)
    for name in model.columns:
        if name not in columns:
            with suppress(TableError):
                columns |= columns_for(model, frame, options, [name])
    return columns


def _with_roles(model: Model, data: Data, new: Rows, options: DataOptions) -> Data:
    """The new rows must be independent of each other too, so they are checked as a fit's are."""
    frame, kept = new.frame, new.kept
    if options.group is not None:
        cells = frame.needed(options.group)
        data = grouped(data, frame.column(options.group).name, cells, kept, frame)
    data, _ = grouped_by_people(data, frame, kept, options)
    if options.by is not None:
        cells = frame.column(options.by)
        data = broken_down(data, cells.name, cells.filter(kept))
    elif model.by is not None:
        with suppress(TableError):  # The new rows need not have the column, nor differ in it.
            data = broken_down(data, model.by.column, frame.needed(model.by.column).filter(kept))
    if data.groups is not None:
        data = replace(data, times=None)
    # A column that was accepted as a feature is none the worse now.
    others = replace(frame, names=["" if name in model.columns else name for name in frame.names])
    data = with_survey_signs(data, others, kept, (), options, model.positive)
    whole = columns_for(model, frame, options, [each.name for each in data.columns])
    return with_signs(data, frame, list(whole.values()), kept, options.accept)


def _certified(
    model: Model, data: Data, subject: Picked, frame: Frame, reading: DataOptions
) -> Afresh:
    positive = None if model.positive is None else model.classes.index(model.positive)
    options = replace(model.options, positive=None if positive is None else str(model.positive))
    notes = [*data.notes, *check_rows(data, options, reading.accept)]
    count, columns = len(data.labels), data.by_name
    rows, said, budget = np.arange(count), model.classify(columns, count), Budget(options.delta)
    sorting = None
    if not options.vote:
        sorting = Sorting(model.part_numbers(columns, count) - 1, model.parts, budget)
    measured = Measured(data, options, said, budget, positive, rows)
    found, remarks = assess(measured, subject, sorting, fresh=True)
    notes += (*remarks, *in_mistakes(data, said != data.labels, rows))
    warnings, accepted = cleared(notes, reading.accept)
    found = replace(found, certificate=found.certificate.assuming([*data.assumes, *accepted]))
    read = " ".join([f"Read {frame.source}: {counted(count, 'fresh row')}.", *frame.remarks])
    return Afresh(**vars(found), reading=read, warnings=warnings)
