"""From a table to the rows that a model learns from: which rows and columns count."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from occamkit.errors import TableError, counted, listed, quoted
from occamkit.models.data import Data
from occamkit.models.roles import broken_down, grouped, grouped_by_people, pattern_digest, timed
from occamkit.models.signs import merged_categories, misleading, with_signs
from occamkit.models.survey import with_survey_signs
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools
from occamkit.reading import meanings, names
from occamkit.reading.classes import lexicon_of
from occamkit.reading.features.categories import in_commonest_spelling
from occamkit.reading.features.column import Column
from occamkit.reading.features.frame import Frame, read_frame
from occamkit.reading.features.labels import LabelColumn, read_labels
from occamkit.reading.features.reading import first_reading
from occamkit.reading.losses.labels import merged_labels, skipped_notes
from occamkit.reading.options import DataOptions
from occamkit.reading.signs.labels import marker_notes
from occamkit.reading.unlabelled import Skipped
from occamkit.spelling import option

_MANY_VALUES = 20


def read_data(path: Path, options: DataOptions) -> Data:
    frame = read_frame(path, options)
    label = _label_column(frame, options.label)
    data, kept = labelled(frame, label, read_labels(frame, label, options), options)
    others = dict.fromkeys(sorted(_found(frame, options.ignore) - {label}), "ignored")
    if options.group is not None:
        others[group := names.find(options.group, frame.names, frame.source)] = "group"
        data = grouped(data, frame.names[group], frame.series(group), kept, frame)
    if options.by is not None:
        cells = frame.column(options.by)
        data = broken_down(data, cells.name, cells.filter(kept))
    data = replace(data, set_aside={frame.names[j]: why for j, why in others.items()})
    offered = [j for j in range(len(frame.names)) if j != label and j not in others]
    data = with_columns(data, frame, offered, kept, options)
    size = f"{counted(len(data.labels), 'row')}, {counted(data.offered, 'column')}"
    goal = f"{quoted(data.label)} ({len(data.classes)} classes)"
    said = f"Read {frame.source}: {size}, to predict {goal}."
    if data.groups is not None:
        said += f" The rows form {int(data.groups.max()) + 1:,} groups, which count equally."
    return replace(data, reading=" ".join([said, *frame.remarks]), encoding=frame.encoding)


def labelled(
    frame: Frame, label: int, column: LabelColumn, options: DataOptions
) -> tuple[Data, Bools]:
    """Data without columns as yet, and which rows have a label."""
    kept = column.numbers >= 0
    cells = frame.series(label).cast(pl.String)
    skipped = Skipped()
    if not kept.all():
        words = cells.filter(~kept).str.strip_chars().drop_nulls()
        place = frame.place(int(kept.argmin()))
        skipped = Skipped(int((~kept).sum()), place, tuple(sorted(set(words) - {""})))
    used = cells.filter(kept).fill_null("").unique(maintain_order=True)
    spelled = [str(name) for name in column.classes]
    notes = [
        *column.notes,
        *skipped_notes(skipped, int(kept.sum()), spelled, options),
        *merged_labels(used, lexicon_of(used, options).key),
    ]
    if "" not in options.missing:
        notes += marker_notes(pl.Series(spelled), is_answer=lambda _: True)
    data = Data(
        columns=[],
        labels=column.numbers[kept],
        classes=column.classes,
        label=frame.names[label],
        offered=0,
        notes=tuple(notes),
        exact_labels=options.exact_labels,
        skipped=skipped,
        missing=tuple(options.missing),
    )
    return data, kept


def with_columns(
    data: Data, frame: Frame, offered: Sequence[int], kept: Bools, options: DataOptions
) -> Data:
    """The offered columns, without those that are constant, or only name or date the rows."""
    as_text = _found(frame, options.categorical)
    whole = []
    data, people = grouped_by_people(data, frame, kept, options)
    aside = {
        name: "index"
        for j, name in enumerate(frame.names)
        if name in frame.index and j not in as_text
    }
    aside |= dict.fromkeys(people, "group")
    if options.time is not None:
        data = timed(data, frame, options.time, kept, options)
        assert data.times is not None
        if len(data.times.words) == 1:
            raise TableError(
                f"{frame.source}: {quoted(data.times.name)} is {data.times.words[0]} in every row, "
                f"so no rows are later than others. Leave out {option('time')}."
            )
        aside[data.times.name] = "time"
    offered = [j for j in offered if frame.names[j] not in aside]
    data = with_survey_signs(data, frame, kept, {frame.names[j] for j in offered}, options)
    if not offered and not {*frame.index} & {*frame.names}:
        raise TableError(f"{frame.source} has no column to learn from, apart from the labels.")
    useless = {}
    notes = list[Note]()
    other_columns = []
    for j in offered:
        declared = j in as_text or isinstance(frame.typed(j).dtype, pl.Enum | pl.Categorical)
        # Ids may hold anything, so they are not held to a type.
        if names.is_role(frame.names[j], names.IDS[:3]) and not declared:
            useless[j] = "ids"
            continue
        column = first_reading(frame, j, options, j in as_text)
        why = _useless(on_rows(column, kept), may_be_id=j not in as_text)
        if why is None and (fault := misleading(column, kept, len(offered), options.accept)):
            notes.append(fault)
            why = None if fault.serious else fault.code
        if why != "ids":
            notes += merged_categories(column, frame.series(j), data, kept)
        if why is None:
            whole.append(
                in_commonest_spelling(column, frame.series(j))
                if column.reading.spellings
                else column
            )
        else:
            useless[j] = why
        if why in (None, "constant"):  # It may be so only on the rows that were given labels.
            other_columns.append(column)
    plain = {j: why for j, why in useless.items() if why in ("ids", "constant")}
    data = replace(
        data,
        columns=[on_rows(column, kept) for column in whole],
        offered=max(len(offered), 1),
        left_out={
            frame.names[j]: why if why == "constant" else pattern_digest(frame, j, data.reader)
            for j, why in useless.items()
        },
        set_aside={
            **data.set_aside,
            **aside,
            **{frame.names[j]: why for j, why in useless.items()},
        },
        left_out_as_ids=(*_left_out(frame, {j: why for j, why in plain.items() if why == "ids"}),),
    )
    notes += (*_left_out(frame, plain), *(note for column in whole for note in column.notes))
    if gaps := [f"{listed(c.reading.gaps)} in {quoted(c.name)}" for c in whole if c.reading.gaps]:
        notes.append(Note("missing", f"Taken as missing: {'; '.join(gaps[:5])}."))
    data = replace(data, notes=(*data.notes, *notes))
    return with_signs(data, frame, other_columns, kept, options.accept)


def on_rows(column: Column, kept: Bools) -> Column:
    return column if kept.all() else replace(column, values=column.values[kept])


def _found(frame: Frame, given: Sequence[str]) -> set[int]:
    return {names.find(n, frame.names, frame.source) for n in names.split_names(given, frame.names)}


def _label_column(frame: Frame, name: str | None) -> int:
    if name is not None:
        return names.find(name, frame.names, frame.source)
    found = [j for j, each in enumerate(frame.names) if names.is_role(each, names.LABELS[:1])]
    if len(found) != 1:
        raise TableError(
            f"{frame.source}: name the column to predict with {option('label')}. The last one is "
            f"{quoted(frame.names[-1])}."
        )
    return found[0]


def _useless(column: Column, may_be_id: bool) -> str | None:
    values = column.values
    if np.isnan(values).all() or (values == values[0]).all():
        return "constant"
    if not may_be_id or column.type not in ("text", "number"):
        return None
    if column.type == "text":
        return "ids" if len(column.levels) >= max(0.9 * len(values), _MANY_VALUES) else None
    named = is_key(column.name) or names.is_role(column.name, names.IDS)
    return "ids" if named and len(np.unique(values)) == len(values) else None


def is_key(name: str) -> bool:
    return name.endswith(("Id", "ID")) or meanings.is_key(names.in_words(name))


def _left_out(frame: Frame, useless: Mapping[int, str]) -> Iterator[Note]:
    for why in sorted(set(useless.values())):
        which = listed([frame.names[j] for j in useless if useless[j] == why])
        yield Note("left-out", f"Left out, as {why}: {which}.")
