"""From a table to the rows that a tree learns from: which columns count, and what to doubt."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from occamkit.errors import TableError, counted, listed, quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Ints
from occamkit.spelling import option
from occamkit.tables import names
from occamkit.tables.features.categories import shown
from occamkit.tables.features.column import Column
from occamkit.tables.features.frame import Frame, read_frame
from occamkit.tables.features.labels import class_labels
from occamkit.tables.features.reading import first_reading
from occamkit.tables.grid import distinct
from occamkit.tables.lexicon import Lexicon
from occamkit.tables.losses.dependence import are_copies, is_clustered
from occamkit.tables.losses.labels import merged_labels
from occamkit.tables.options import DataOptions
from occamkit.tables.unlabelled import Skipped
from occamkit.trees.data import Data

_MANY_VALUES = 20
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_GROUP = option("group", keyword="groups")


def read_data(path: Path, options: DataOptions) -> Data:
    frame = read_frame(path, options)
    label = _label_column(frame, options.label)
    data, kept = labelled(frame, label, options)
    others = {label, *_found(frame, options.ignore)}
    if options.group is not None:
        others.add(group := names.find(options.group, frame.names, frame.source))
        data = grouped(data, frame.names[group], frame.series(group), kept, frame)
    offered = [j for j in range(len(frame.names)) if j not in others]
    if not offered:
        raise TableError(f"{frame.source} has no column to learn from, apart from the labels.")
    data = with_columns(data, frame, offered, kept, options)
    size = f"{counted(len(data.labels), 'row')}, {counted(data.offered, 'column')}"
    goal = f"{quoted(data.label)} ({len(data.classes)} classes)"
    said = f"Read {frame.source}: {size}, to predict {goal}."
    if data.groups is not None:
        said += f" The rows form {int(data.groups.max()) + 1:,} groups, which count equally."
    return replace(data, reading=" ".join([said, *frame.remarks]))


def labelled(frame: Frame, label: int, options: DataOptions) -> tuple[Data, Bools]:
    """Data without columns as yet, and which rows have a label."""
    classes, labels = class_labels(frame, label, options)
    kept, skipped, cells = labels >= 0, Skipped(), frame.series(label).cast(pl.String)
    if not kept.all():
        words = cells.filter(~kept).str.strip_chars().drop_nulls()
        place = frame.place(int(kept.argmin()))
        skipped = Skipped(int((~kept).sum()), place, tuple(sorted(set(words) - {""})))
    advice = f"If that is a class, pass {option('exact_labels', True)}."
    used = cells.filter(kept).unique(maintain_order=True)
    keys = Lexicon.of(used, options.decimal, options.exact_labels).key
    notes = (*skipped.notes(int(kept.sum()), advice), *merged_labels(used, keys))
    data = Data([], labels[kept], classes, frame.names[label], 0, notes=notes, skipped=skipped)
    return replace(data, exact_labels=options.exact_labels), kept


def grouped(data: Data, name: str, cells: pl.Series, kept: Bools, frame: Frame) -> Data:
    groups, words = _numbered(cells.filter(kept))
    if (nameless := (words == "").to_numpy()[groups]).any():
        raise TableError(f"{frame.place(int(np.flatnonzero(kept)[nameless][0]))}: it has no group.")
    if len(words) < 2:
        raise TableError(
            f"{frame.source}: all the rows are in one group, {quoted(words[0])}. Some groups must "
            "fit the tree, and others certify it."
        )
    return replace(data, groups=groups, group=name)


def with_columns(
    data: Data, frame: Frame, offered: Sequence[int], kept: Bools, options: DataOptions
) -> Data:
    """The offered columns, without those that are constant or only name the rows."""
    as_text = _found(frame, options.categorical)
    offered = [j for j in offered if frame.names[j] not in frame.index or j in as_text]
    columns, useless = [], {}
    for j in offered:
        declared = j in as_text or isinstance(frame.typed(j).dtype, pl.Enum | pl.Categorical)
        # Ids may hold anything, so they are not held to a type.
        if names.is_role(frame.names[j], names.IDS[:3]) and not declared:
            useless[j] = "ids"
            continue
        column = on_rows(first_reading(frame, j, options, j in as_text), kept)
        if why := _useless(column, may_be_id=j not in as_text):
            useless[j] = why
        else:
            columns.append(column)
    data = replace(
        data,
        columns=columns,
        offered=max(len(offered), 1),
        left_out={
            frame.names[j]: pattern_digest(frame, j) if why == "ids" else why
            for j, why in useless.items()
        },
        left_out_as_ids=(
            *_left_out(frame, {j: why for j, why in useless.items() if why == "ids"}),
        ),
    )
    notes = [*data.notes, *_left_out(frame, useless), *(n for c in columns for n in c.notes)]
    if gaps := [f"{listed(c.reading.gaps)} in {quoted(c.name)}" for c in columns if c.reading.gaps]:
        notes.append(Note("missing", f"Taken as missing: {'; '.join(gaps[:5])}."))
    if data.groups is None:
        suspects = [
            j for j, name in enumerate(frame.names) if j not in as_text and name != data.label
        ]
        notes += [*_repeated(frame, suspects, data.labels, kept)][:1] or _copied(data)
    return replace(data, notes=tuple(notes))


def on_rows(column: Column, kept: Bools) -> Column:
    return column if kept.all() else replace(column, values=column.values[kept])


def pattern_digest(frame: Frame, index: int) -> str:
    """Of which cells of a column are equal, which is the same in any format."""
    return hashlib.sha256(_numbered(frame.series(index))[0].astype("<i8").data).hexdigest()


def _numbered(cells: pl.Series) -> tuple[Ints, pl.Series]:
    spread, words = distinct(cells.cast(pl.String).fill_null(""))
    places, words = distinct(pl.Series(shown(words), dtype=pl.String))
    return places[spread].astype(np.intp), words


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
    counts_rows = (
        len(values) >= _MANY_VALUES
        and len(column.name) > 2
        and values[0] in (0, 1)
        and (np.diff(values) == 1).all()
    )
    return "ids" if counts_rows or (named and len(np.unique(values)) == len(values)) else None


def _is_key(name: str) -> bool:
    return name.endswith(("Id", "ID")) or names.is_key(names.folded(name))


def _left_out(frame: Frame, useless: Mapping[int, str]) -> Iterator[Note]:
    for why in sorted(set(useless.values())):
        which = listed([frame.names[j] for j in useless if useless[j] == why])
        yield Note("left-out", f"Left out, as {why}: {which}.")


def _repeated(frame: Frame, suspects: Sequence[int], labels: Ints, kept: Bools) -> Iterator[Note]:
    """Columns that name people or the like, whose rows recur and are alike in their labels."""
    commonest = (labels == np.bincount(labels).argmax()).astype(float)
    for j in suspects:
        name = frame.names[j]
        is_id = names.is_role(name, names.IDS[:2])
        if not (is_id or _is_key(name) or names.is_source(names.folded(name))):
            continue
        group, words = _numbered(frame.series(j).filter(kept))
        named = (words != "").to_numpy()[group]
        if names.is_category(names.folded(name)) or len(words) >= named.sum():
            continue
        many = len(words) >= (_MANY_VALUES // 2 if _is_key(name) else _MANY_VALUES)
        if is_id or (many and is_clustered(commonest[named], group[named], 0.0)):
            yield Note(
                "clusters",
                f"The column {quoted(name)} has only {counted(len(words), 'value')} in "
                f"{len(group):,} rows, so the rows are not independent, and the error on new ones "
                f"may be far higher. Name it with {_GROUP}.",
                serious=True,
            )


def _copied(data: Data) -> list[Note]:
    rows = data.labels.astype(np.uint64)
    for column in data.columns:  # A hash of each row.
        rows = (rows ^ column.values.view(np.uint64)) * _MIXER
        rows ^= rows >> np.uint64(32)
    first = np.unique(rows, return_index=True)[1]
    kinds = (column.values[first] for column in data.columns)
    # Rows of a few codes may well be equal. Rows of several fine measurements are not.
    fine = ((x != np.floor(x)).any() and len(np.unique(x)) > 0.8 * len(x) for x in kinds)
    recur = _MANY_VALUES <= len(first) <= 0.75 * len(rows) and sum(fine) > 1
    if not (recur or are_copies(rows.view(np.int64))):
        return []
    message = (
        "Many rows are copies of others, far more than chance explains. Keep each example once, "
        f"or put its copies in one group, with {_GROUP}."
    )
    return [Note("copied-rows", message, serious=True)]
