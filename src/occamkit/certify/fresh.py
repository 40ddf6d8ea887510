"""Rows that played no part in choosing the winner."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from occamkit.errors import OccamError, TableError, counted, listed, nearest, quoted
from occamkit.notes import Note
from occamkit.spelling import option
from occamkit.tables.losses.outcomes import Outcomes, read_outcomes
from occamkit.tables.options import ReadOptions

_TELLING_ROWS = 30


def check_fresh_options(table: Any, labels: Any, ids_restart: bool) -> None:
    if table is None and (ids_restart or labels is not None):
        given = "ids_restart" if ids_restart else "certify_labels"
        raise OccamError(
            f"{option(given)} describes fresh rows, so it needs {option('certify_on')}."
        )


def read_fresh(old: Outcomes, table: Any, labels: Any, reading: ReadOptions) -> Outcomes:
    """Read the fresh rows with what the first table settled. They may have fewer columns."""
    again = replace(reading, lenient=True, known_classes=old.odd_classes)
    if (said := old.answers) is not None:
        again = replace(again, known_classes=said.classes, probabilities=said.probabilities)
    return read_outcomes(table, labels, again)


def told_with(old: Outcomes, fresh: Outcomes) -> tuple[str, list[Note]]:
    """How both tables were read, and the warnings about the fresh one."""
    notes = [note.prefixed("In the fresh rows: ") for note in fresh.notes]
    return f"{old.reading} Fresh rows: {fresh.reading}", notes


def check_fresh(old: Outcomes, fresh: Outcomes, ids_restart: bool) -> tuple[str, ...]:
    """Refuse rows that are seen not to be fresh, and return what must be assumed about the rest."""
    common = [name for name in fresh.names[:100] if name in old.names]
    if common and len(old.losses) == len(fresh.losses) >= _TELLING_ROWS:
        before, after = (
            t.losses[:, [t.names.index(name) for name in common]] for t in (old, fresh)
        )
        if np.ptp(before.astype(float), axis=0).any() and np.array_equal(before, after):
            raise TableError(
                f"{fresh.source} has the very results of {old.source}: it is not fresh."
            )
    if old.cells in ("predictions", "scores") and fresh.cells != old.cells:
        raise TableError(
            f"{fresh.source} has no labels, but {old.source} holds predictions. Give the fresh "
            "rows their labels."
        )
    restart = f" If they are, and their ids merely restart, pass {option('ids_restart', True)}."
    checks = [("group", old.groups, fresh.groups, ""), ("id", old.ids, fresh.ids, restart)]
    for what, seen, new, advice in checks[: 1 if ids_restart else 2]:
        if seen is not None and new is not None and len(shared := _shared(seen, new)):
            raise TableError(
                f"{fresh.source} shares {counted(len(shared), what)} with {old.source}: "
                f"{listed(shared, most=3)}. Fresh rows must be new.{advice}"
            )
    if ids_restart:
        return ("the fresh rows are new examples, whose ids merely restart",)
    unchecked = old.ids is None or fresh.ids is None
    return ("the fresh rows are new examples, which only ids could show",) if unchecked else ()


def _shared(seen: pl.Series, new: pl.Series) -> list[str]:
    return new.filter(new.is_in(seen.implode())).unique(maintain_order=True).to_list()


def column_of(fresh: Outcomes, name: str, role: str) -> int:
    if name not in fresh.names:
        raise TableError(
            f"{fresh.source} lacks the {role}, {quoted(name)}. {nearest(name, fresh.names)}"
        )
    return fresh.names.index(name)
