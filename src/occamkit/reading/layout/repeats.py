"""Rows that share an id are one example, and never count as more."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from occamkit.errors import TableError, quoted
from occamkit.numerics.arrays import Bools, Floats, Ints, column_counts
from occamkit.reading.classes import lexicon_of
from occamkit.reading.grid import distinct
from occamkit.reading.lexicon import identities, spelling_keys
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option

FEW_REPEATS = 0.02  # Of the rows. Merging so few cannot hide what is asked most often.


def number_ids(words: pl.Series, ids: Ints, place: Callable[[int], str]) -> tuple[Ints, Ints]:
    """Each row's example, numbered in order of appearance, and each example's first row."""
    texts = identities(words.gather(ids))
    if (texts == "").any():
        raise no_id(place(int((texts == "").arg_max() or 0)))
    return distinct(texts)[0].astype(np.int64), texts.arg_unique().to_numpy().astype(np.int64)


def no_id(place: str) -> TableError:
    return TableError(f"{place}: this row has no id.")


def one_label_each(
    words: pl.Series,
    labels: Ints,
    name: str | None,
    unit: Ints,
    place: Callable[[int], str],
    options: ReadOptions,
) -> Ints:
    texts = words.gather(labels)
    lexicon = lexicon_of(texts, options)
    what = "labels" if name is None else f"labels in the column {quoted(name)}"
    return labels[_agreed(what, texts, lexicon.key, lexicon.blank, unit, place)]


def one_group_each(words: pl.Series, groups: Ints, unit: Ints, place: Callable[[int], str]) -> Ints:
    texts = identities(words.gather(groups))
    blank = (texts == "").to_numpy()
    key = distinct(spelling_keys(texts))[0]
    return groups[_agreed("groups", texts, key, blank, unit, place)]


def _agreed(
    what: str, texts: pl.Series, key: Ints, blank: Bools, unit: Ints, place: Callable[[int], str]
) -> Ints:
    """For each example, a row that gives its value, on which all its rows that give one agree."""
    order = np.argsort(blank, kind="stable")
    first_row = order[np.unique(unit[order], return_index=True)[1]]
    conflict = ~blank & (key != key[first_row[unit]])
    if conflict.any():
        row = int(conflict.argmax())
        other = int(first_row[unit[row]])
        raise TableError(
            f"{place(row)}: conflicting {what} for one id. Here it is {quoted(texts[row])}, but "
            f"at {place(other)} it is {quoted(texts[other])}. If those are different examples, "
            f"name better ids with {option('id')}, or give these to {option('ignore')}."
        )
    return first_row


class Collapsed(NamedTuple):
    """The losses with one row for each example, and what was done about its repeats.

    ``gaps`` counts each candidate's missing results. Its repeats were ``averaged``, or were
    ``uneven``. ``surplus`` is the share of the uneven attempts that was set aside. ``alike``
    says that equally many count for every candidate.
    """

    losses: Bools | Floats
    unknown: Bools | Floats | None
    gaps: Ints
    averaged: Bools
    uneven: Bools
    surplus: float = 0.0
    alike: bool = True


def stop_at_a_pass(losses: Bools | Floats, absent: Bools, unit: Ints) -> Bools:
    """The candidates of which no attempt but the last ever succeeds, so that they are retries."""
    order = np.argsort(unit, kind="stable")
    earlier = np.zeros(absent.shape, bool)
    earlier[order[:-1]] = (unit[order][1:] == unit[order][:-1])[:, None] & ~absent[order[1:]]
    passed = losses < 1
    return np.asarray(earlier.any(axis=0) & passed.any(axis=0) & ~(earlier & passed).any(axis=0))


def collapse(
    losses: Bools | Floats,
    missing: Bools | None,
    absent: Bools,
    unit: Ints,
    first: Ints,
    ordered: bool,
    planned: bool = False,
) -> Collapsed:
    """Average a candidate's repeats if it has equally many of each example that it attempted.

    Otherwise their number may depend on their outcome, as when a failure is retried, and only the
    first attempt is a fair draw. Unless the rows are ``ordered``, any of them may be the first. So
    the worst counts, and its excess over the best is unknown, as the loss of a missing cell is.
    Where their number was ``planned``, an attempt that is absent is one more missing cell, unless
    that candidate's attempts stop at a pass.
    """
    order = np.argsort(unit, kind="stable")
    starts = unit[order].searchsorted(np.arange(len(first)))

    def total(values: Bools | Floats) -> Floats:
        return np.add.reduceat(np.where(absent, 0, values)[order], starts, axis=0, dtype=np.float64)

    attempts = total(np.ones(absent.shape, bool))
    most = attempts.max(axis=0)
    uneven = ((attempts != most) & (attempts > 0)).any(axis=0)
    uneven = stop_at_a_pass(losses, absent, unit) | (uneven & (not planned))
    averaged = ~uneven & (most > 1)
    lost = most - attempts

    def merged(values: Bools | Floats) -> Bools | Floats:
        if not averaged.any():
            return values[first]
        return np.where(
            averaged & (attempts > 0), (total(values) + lost) / np.maximum(most, 1), values[first]
        )

    kept: Any = merged(losses)
    unknown: Any = None if missing is None else merged(missing)
    if uneven.any() and not ordered:
        at_best = losses if missing is None else np.where(missing, 0, losses)
        worst = np.maximum.reduceat(np.where(absent, 0.0, losses)[order], starts)
        best = np.minimum.reduceat(np.where(absent, 1.0, at_best)[order], starts)
        which = uneven & (attempts > 0)
        unknown = np.where(which, worst - best, 0 if unknown is None else unknown).astype(
            kept.dtype
        )
        kept = np.where(which, worst, kept).astype(kept.dtype)
    gaps = np.zeros(len(most), int) if missing is None else column_counts(merged(missing) > 0)
    surplus = float(
        np.maximum(attempts[:, uneven] - 1, 0).sum() / max(attempts[:, uneven].sum(), 1)
    )
    alike = not (np.ptp(most) or uneven.any())
    return Collapsed(kept, unknown, gaps, averaged, uneven, surplus, alike)
