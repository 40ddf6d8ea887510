"""The rows on which two candidates differ."""

import numpy as np
import polars as pl

from occamkit.evidence.gauge import Counted
from occamkit.evidence.sample import InMemory, Sample
from occamkit.numerics.arrays import Bools, floats
from occamkit.reading.losses.outcomes import Outcomes
from occamkit.scale import Scale


def _kinds(pair: InMemory) -> tuple[Bools, Bools, Bools]:
    """The rows that were fixed, those that were broken, and those that lack a result."""
    old, new = pair.losses.T
    missing = np.zeros(len(pair), bool) if pair.unknown is None else pair.unknown.any(axis=1)
    if pair.binary:
        return (old > new) & ~missing, (old < new) & ~missing, np.asarray(missing)
    gain = floats(old) - new  # Means of the same marks in another order may round apart.
    return (gain > 1e-12) & ~missing, (gain < -1e-12) & ~missing, np.asarray(missing)


def count_changes(rows: Sample, old: int, new: int) -> list[int]:
    """How many rows were fixed, how many broken, and how many lack a result."""
    pairs = rows.blocks(np.array([old, new]))
    return [int(n) for n in np.sum([[*map(np.count_nonzero, _kinds(p))] for p in pairs], axis=0)]


def list_changes(table: Outcomes, counted: Counted, old: int, new: int) -> pl.DataFrame:
    """The broken rows first, since those are what a reviewer looks for."""
    pair, scale = (
        next(counted.sample.by_row().blocks(np.array([old, new]))),
        table.options.units or Scale(),
    )
    fixed, broken, missing = _kinds(pair)
    absent = np.zeros_like(pair.losses, bool) if pair.unknown is None else pair.unknown == 1
    kinds = {"broken": broken, "missing": missing & ~absent.all(axis=1), "fixed": fixed}
    rows = [np.flatnonzero(flags) for flags in kinds.values()]
    at = np.concatenate(rows)
    about = {"id": table.own_ids, "slice": table.slices, "group": table.groups, **table.questions}
    scores = np.where(absent[at], np.nan, scale.best + pair.losses[at] * (scale.worst - scale.best))
    at = at if counted.kept is None else np.flatnonzero(counted.kept)[at]
    return pl.DataFrame(
        {
            **({"row": at + 1} if table.ids is None else {}),
            **{name: cells.gather(at) for name, cells in about.items() if cells is not None},
            "change": pl.Series(list(kinds)).gather(np.repeat(range(3), [*map(len, rows)])),
            "old": scores[:, 0].round(12),
            "new": scores[:, 1].round(12),
        },
        nan_to_null=True,
    )
