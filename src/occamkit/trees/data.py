"""The rows that a tree learns from."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import polars as pl

from occamkit.errors import TableError, counted, listed, nearest, quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Ints
from occamkit.spelling import option
from occamkit.tables import names
from occamkit.tables.features import Column, Frame, Label, class_labels, read_frame, typed
from occamkit.tables.lexicon import identities
from occamkit.tables.options import ReadOptions
from occamkit.tables.unlabelled import Skipped


@dataclass(frozen=True)
class Data:
    """The columns and labels that a tree learns from, and how they were read.

    ``offered`` counts the columns before any was left out, since the code must pay for all.

    ``left_out`` holds a digest of each such column.
    """

    columns: Sequence[Column]
    labels: Ints
    classes: Sequence[Label]
    label: str
    offered: int
    reading: str = ""
    notes: tuple[Note, ...] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)
    exact_labels: bool = False
    skipped: Skipped = field(default_factory=Skipped)
    in_pipeline: bool = False

    def digest(self) -> str:
        header = [[c.name, c.type, list(c.levels)] for c in self.columns], list(self.classes)
        digest = hashlib.sha256(json.dumps(header).encode())
        for values in (self.labels, *(column.values for column in self.columns)):
            digest.update(np.where(np.isnan(values), np.nan, values + 0.0).astype("<f8").data)
        return digest.hexdigest()


def read_data(path: Path, options: ReadOptions, categorical: Sequence[str]) -> Data:
    frame = read_frame(path, options)
    label = _label_column(frame, options.label)
    ignored, as_text = (
        {
            names.find(name, frame.names, frame.source)
            for name in names.split_names(given, frame.names)
        }
        for given in (options.ignore, categorical)
    )
    offered = [j for j in range(len(frame.names)) if j != label and j not in ignored]
    if not offered:
        raise TableError(f"{frame.source} has no column to learn from, apart from the labels.")
    # Ids may hold anything, so they are not held to a type.
    keys = {j for j in offered if names.is_role(frame.names[j], names.IDS[:3])}
    types = {j: "text" if j in as_text else None for j in offered if j not in keys}
    data = labelled(
        frame, label, [typed(frame, j, kind, options.decimal) for j, kind in types.items()], options
    )

    useless = {column.name: why for column in data.columns if (why := _useless(column))}
    useless = {frame.names[j]: "ids" for j in keys} | useless
    notes = list(data.notes)
    for why in sorted(set(useless.values())):
        which = listed([name for name in useless if useless[name] == why])
        notes.append(Note("left-out", f"Left out, as {why}: {which}."))
    for j in keys:
        if frame.series(j).n_unique() < frame.rows:
            message = f"The ids in {quoted(frame.names[j])} repeat, but rows must be independent."
            notes.append(Note("clusters", message, serious=True))
    if gaps := [f"{listed(c.gaps)} in {quoted(c.name)}" for c in data.columns if c.gaps]:
        notes.append(Note("missing", f"Taken as missing: {'; '.join(gaps[:5])}."))
    size = f"{counted(len(data.labels), 'row')}, {counted(len(offered), 'column')}"
    goal = f"{quoted(data.label)} ({len(data.classes)} classes)"
    said = f"Read {frame.source}: {size}, to predict {goal}."
    return replace(
        data,
        columns=[column for column in data.columns if column.name not in useless],
        offered=len(offered),
        left_out={name: column_digest(frame, frame.names.index(name)) for name in sorted(useless)},
        reading=" ".join([said, *frame.remarks]),
        notes=tuple(notes),
    )


def labelled(frame: Frame, label: int, every: list[Column], options: ReadOptions) -> Data:
    """Some columns, on the rows that have a label."""
    classes, labels = class_labels(frame, label, options)
    keep, skipped = labels >= 0, Skipped()
    if not keep.all():
        words = frame.series(label).filter(~keep).cast(pl.String).str.strip_chars().drop_nulls()
        place = frame.place(int(keep.argmin()))
        skipped = Skipped(int((~keep).sum()), place, tuple(sorted(set(words) - {""})))
    advice = f"If that is a class, pass {option('exact_labels', True)}."
    columns = every if keep.all() else [replace(each, values=each.values[keep]) for each in every]
    return Data(
        columns,
        labels[keep],
        classes,
        frame.names[label],
        len(columns),
        notes=tuple(skipped.notes(int(keep.sum()), advice)),
        exact_labels=options.exact_labels,
        skipped=skipped,
    )


def column_digest(frame: Frame, index: int) -> str:
    cells = identities(frame.series(index).cast(pl.String).fill_null(""))
    return hashlib.sha256("\0".join(cells).encode()).hexdigest()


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


def _useless(column: Column) -> str | None:
    values = column.values
    if np.isnan(values).all() or (values == values[0]).all():
        return "constant"
    if column.type == "text":
        return "ids" if len(column.levels) >= max(0.9 * len(values), 20) else None
    named = column.name == "(index)" or column.name.endswith(("Id", "ID"))
    named = (
        named or names.is_role(column.name, names.IDS) or names.is_key(names.folded(column.name))
    )
    counts_rows = (
        len(values) >= 20
        and len(column.name) > 2
        and values[0] in (0, 1)
        and (np.diff(values) == 1).all()
    )
    return "ids" if counts_rows or (named and len(np.unique(values)) == len(values)) else None


def columns_by_name(frame: Frame, wanted: Sequence[str]) -> list[int]:
    """Where the columns that a model needs are."""
    for name in wanted:
        if not names.matches(name, frame.names):
            raise TableError(
                f"{frame.source} lacks the column {quoted(name)}, which the model needs. "
                f"{nearest(name, frame.names)}"
            )
    return [names.find(name, frame.names, frame.source) for name in wanted]
