"""From a table to the rows that a tree learns from: which rows and columns count."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from occamkit.errors import TableError, counted, listed, quoted
from occamkit.models.data import Data
from occamkit.models.signs import merged_categories, misleading, with_signs
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Ints
from occamkit.reading import meanings, names
from occamkit.reading.classes import lexicon_of
from occamkit.reading.features.categories import shown
from occamkit.reading.features.column import Column
from occamkit.reading.features.frame import Frame, read_frame
from occamkit.reading.features.labels import LabelColumn, read_labels
from occamkit.reading.features.moments import written
from occamkit.reading.features.reading import first_reading
from occamkit.reading.grid import distinct
from occamkit.reading.lexicon import spelled_once
from occamkit.reading.losses.labels import merged_labels, skipped_notes
from occamkit.reading.options import DataOptions
from occamkit.reading.signs.inputs import may_name_people, people_among
from occamkit.reading.signs.labels import marker_notes
from occamkit.reading.signs.people import grouping, repeats
from occamkit.reading.signs.values import Values
from occamkit.reading.unlabelled import Skipped
from occamkit.spelling import option

_MANY_VALUES = 20


def read_data(path: Path, options: DataOptions) -> Data:
    frame = read_frame(path, options)
    label = _label_column(frame, options.label)
    data, kept = labelled(frame, label, read_labels(frame, label, options), options)
    others = {label, *_found(frame, options.ignore)}
    if options.group is not None:
        others.add(group := names.find(options.group, frame.names, frame.source))
        data = grouped(data, frame.names[group], frame.series(group), kept, frame)
    offered = [j for j in range(len(frame.names)) if j not in others]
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


def grouped(data: Data, name: str, cells: pl.Series, kept: Bools, frame: Frame) -> Data:
    """By a column that the user named."""
    groups, words = _numbered(cells.filter(kept))
    if (nameless := (words == "").to_numpy()[groups]).any():
        raise TableError(f"{frame.place(int(np.flatnonzero(kept)[nameless][0]))}: it has no group.")
    if not (groups := groups_in(cells.filter(kept), data)).any():
        raise TableError(
            f"{frame.source}: all the rows are in one group, {quoted(words[0])}. Some groups must "
            "fit the tree, and others certify it."
        )
    return replace(data, groups=groups, group=name)


def groups_in(cells: pl.Series, data: Data) -> Ints:
    """Each row's group. Two spellings are one group, and a row without a name is its own."""
    groups, words = _numbered(cells)
    if data.reader < 3:
        return groups
    spelling, _ = distinct(spelled_once(words, data.exact_labels))
    place = np.where((words == "").to_numpy(), -1, spelling.astype(np.intp))[groups]
    return Values("", place, words).as_groups()


def timed(data: Data, frame: Frame, name: str, kept: Bools, options: DataOptions) -> Data:
    """With the times by which the latest rows are known, read as any column of the table is."""
    index = names.find(name, frame.names, frame.source)
    column = first_reading(frame, index, options)
    said = f"{quoted(column.name)} must be a date or a number in every row."
    if column.type not in ("date", "number"):
        why = [note.wording for note in column.notes if note.code == "as-categories"]
        raise TableError(" ".join([f"{frame.source}: {said}", *why]))
    if (unknown := np.isnan(column.values) & kept).any():
        raise TableError(f"{frame.place(int(unknown.argmax()))}: {said}")
    moments, place = np.unique(column.values[kept], return_inverse=True)
    words = pl.Series(moments).cast(pl.String).str.strip_suffix(".0")
    if column.type == "date":
        words = pl.Series([written(each, "date") for each in moments.tolist()])
    return replace(data, times=Values(column.name, place, words, is_time=True))


def with_columns(
    data: Data, frame: Frame, offered: Sequence[int], kept: Bools, options: DataOptions
) -> Data:
    """The offered columns, without those that are constant, or only name or date the rows."""
    as_text = _found(frame, options.categorical)
    whole = []
    data, people = _grouped_by_people(data, frame, kept, options)
    if options.time is not None:
        data = timed(data, frame, options.time, kept, options)
    aside = set(people)
    if data.times is not None:
        aside.add(data.times.name)
    offered = [j for j in offered if frame.names[j] not in frame.index or j in as_text]
    offered = [j for j in offered if frame.names[j] not in aside]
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
            whole.append(column)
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
            frame.names[j]: why if why == "constant" else pattern_digest(frame, j)
            for j, why in useless.items()
        },
        left_out_as_ids=(*_left_out(frame, {j: why for j, why in plain.items() if why == "ids"}),),
    )
    notes += (*_left_out(frame, plain), *(note for column in whole for note in column.notes))
    if gaps := [f"{listed(c.reading.gaps)} in {quoted(c.name)}" for c in whole if c.reading.gaps]:
        notes.append(Note("missing", f"Taken as missing: {'; '.join(gaps[:5])}."))
    data = replace(data, notes=(*data.notes, *notes))
    return with_signs(data, frame, other_columns, kept, options.accept)


def _grouped_by_people(
    data: Data, frame: Frame, kept: Bools, options: DataOptions
) -> tuple[Data, list[str]]:
    """With it come the columns that name people, which are no features unless that is accepted."""
    cells = {
        name: frame.series(j).filter(kept).rename(name)
        for j, name in enumerate(frame.names)
        if may_name_people(name) and name not in (data.label, data.group)
    }
    people = [each for each in people_among(cells.values()) if repeats(each)]
    column, dependence, notes = grouping(people, data.groups, options.accept, keyword="groups")
    data = replace(data, notes=(*data.notes, *notes))
    if column is None:
        return data, []
    groups = groups_in(cells[column.name], data)
    data = replace(data, groups=groups, group=column.name, dependence=dependence)
    return data, [each.name for each in people]


def on_rows(column: Column, kept: Bools) -> Column:
    return column if kept.all() else replace(column, values=column.values[kept])


def pattern_digest(frame: Frame, index: int) -> str:
    """Of which cells of a column are equal, which is the same in any format."""
    return hashlib.sha256(_numbered(frame.series(index))[0].astype("<i8").data).hexdigest()


def _numbered(cells: pl.Series) -> tuple[Ints, pl.Series]:
    word_of, words = distinct(cells.cast(pl.String).fill_null(""))
    places, words = distinct(pl.Series(shown(words), dtype=pl.String))
    return places[word_of].astype(np.intp), words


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
    named = _is_key(column.name) or names.is_role(column.name, names.IDS)
    return "ids" if named and len(np.unique(values)) == len(values) else None


def _is_key(name: str) -> bool:
    return name.endswith(("Id", "ID")) or meanings.is_key(names.in_words(name))


def _left_out(frame: Frame, useless: Mapping[int, str]) -> Iterator[Note]:
    for why in sorted(set(useless.values())):
        which = listed([frame.names[j] for j in useless if useless[j] == why])
        yield Note("left-out", f"Left out, as {why}: {which}.")
