"""Signs that a confidence is not what a route needs."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from occamkit.errors import counted, quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Floats, floats
from occamkit.reading.signs.labels import CHOSEN_LABELS

_CLEARLY = 4.0  # Standard errors.
_TELLING_ROWS = 30


def about_confidence(name: str, confidence: Floats, losses: Floats) -> Iterator[Note]:
    """``losses`` are those of the model whose confidence it is."""
    known = ~np.isnan(confidence)
    if not known.all():
        rows = f"{counted(int((~known).sum()), 'row')} of {len(known):,}"
        said = f"{quoted(name)} is missing on {rows}. The cheap model never keeps such a row."
        yield Note("missing-confidence", said)
    confidence, losses = confidence[known], losses[known]
    if known.any() and np.ptp(confidence) == 0:
        said = f"{quoted(name)} is the same on every row, so the cheap model keeps all or none."
        yield Note("constant-confidence", said)
    elif _trend(confidence, losses) > _CLEARLY:
        yield Note(
            "inverted",
            f"The cheap model does worse where {quoted(name)} is higher, so that looks like an "
            "uncertainty, such as an entropy. Change its sign, so that high means sure.",
            serious=True,
        )
    elif _gives_away(confidence, losses):
        yield Note(
            "leakage",
            f"{quoted(name)} is higher on every right answer than on any wrong one. If it was "
            "worked out from the label, as the true class's probability is, give a confidence "
            "that is known before the label.",
            serious=True,
        )


def labelled_by_confidence(name: str, confidence: Floats, left_out: Bools) -> Iterator[Note]:
    """The log of a route that already runs has the dear answers only where it was unsure."""
    ranked = np.nan_to_num(confidence, nan=-np.inf)
    if abs(_trend(ranked, floats(left_out))) > _CLEARLY:
        yield Note(
            CHOSEN_LABELS,
            f"The {left_out.sum():,} rows that lack a label or an answer differ from the others "
            f"in {quoted(name)}, so the rest are no random sample. Complete them, or complete "
            "rows that are drawn at random and give only those.",
            serious=True,
        )


def not_called(
    dear: str, confidences: Sequence[Floats], no_answer: Bools, losses: Floats
) -> Iterator[Note]:
    """Such a log may have a filler for the other rows, which would count as the dear one's miss."""
    ranked = [np.nan_to_num(each, nan=-np.inf) for each in confidences]
    if any(_trend(each, bad) > _CLEARLY for each in ranked for bad in (floats(no_answer), losses)):
        yield Note(
            CHOSEN_LABELS,
            f"{quoted(dear)} has no answer, or a wrong one, most often where the cheap model is "
            "sure, as if it was not called there. Run it on every row, or on rows that are drawn "
            "at random and give only those.",
            serious=True,
        )


def _trend(confidence: Floats, values: Floats) -> float:
    """How far the values rise with the confidence's rank, in standard errors."""
    if len(values) < _TELLING_ROWS or np.ptp(values) == 0:
        return 0.0
    ranks = floats(pl.Series(confidence).rank().to_numpy())
    return float(np.corrcoef(ranks, values)[0, 1] * np.sqrt(len(values))) if np.ptp(ranks) else 0.0


def _gives_away(confidence: Floats, losses: Floats) -> bool:
    right, wrong = confidence[losses == 0], confidence[losses > 0]
    return min(len(right), len(wrong)) >= _TELLING_ROWS and bool(right.min() > wrong.max())
