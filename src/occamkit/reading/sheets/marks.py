"""People's marks, read as the judge's marks in the same table are."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from occamkit.errors import TableError, quoted
from occamkit.numerics.arrays import Bools, Floats
from occamkit.reading.classes import lexicon_of
from occamkit.reading.losses.from_marks import word_losses
from occamkit.reading.sheets.pool import Pool

_MOST_RATINGS = 11


def losses_of(marks: pl.Series, place: Callable[[int], str], pool: Pool) -> tuple[Floats, Bools]:
    """Each mark's loss, and whether it is missing. A missing one has the worst loss."""
    options = replace(pool.outcomes.options, cells=pool.outcomes.cells)
    lexicon = lexicon_of(marks, options)
    losses, is_unusable = word_losses(lexicon, options)
    if is_unusable.any():
        at = int(is_unusable.argmax())
        wanted = (
            "a mark such as pass or fail"
            if options.units is None
            else f"a score from {options.units}"
        )
        raise TableError(f"{place(at)}: {quoted(marks[at])} is not {wanted}.")
    return losses, lexicon.missing


def choices_of(pool: Pool) -> tuple[str, ...]:
    """The marks to offer. A scale has none if it is long, or is not of whole numbers."""
    if (scale := pool.outcomes.options.units) is None:
        return "pass", "fail"
    low, high = sorted([scale.worst, scale.best])
    if low % 1 or high % 1 or not 1 < high - low < _MOST_RATINGS:
        return ()
    return tuple(f"{rating:.0f}" for rating in np.arange(low, high + 1))
