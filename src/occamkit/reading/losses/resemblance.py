"""What a column beside the labels looks like, judged by its kind of cell and never by its score."""

import re

import numpy as np
import polars as pl

from occamkit.errors import quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Ints
from occamkit.reading.layout.roles import Sheet
from occamkit.reading.lexicon import Lexicon
from occamkit.reading.losses.candidates import Resemblance
from occamkit.reading.losses.cells import like_probabilities
from occamkit.spelling import option

_MOST_ROWS, _MOST_COLUMNS = 1000, 100
_TOKEN = re.compile(r"-?\d+(?:,\d{3})*(?:\.\d+)?|[^\W\d_]+")


def resemblance_to_labels(
    sheet: Sheet, lexicon: Lexicon, missing: Bools, mistakes: Ints
) -> Resemblance:
    """A column that is mostly right is mostly like the labels, so it needs no closer look."""
    assert sheet.labels is not None
    grid, labels = sheet.grid, sheet.labels
    surely, maybe, alike = np.ones((3, len(mistakes)), bool)
    dates = ~surely
    doubtful = mistakes * 2 > grid.rows
    scores = hold_scores(sheet, lexicon, sheet.columns)
    if not doubtful.any():
        return Resemblance(~scores, ~scores, alike, dates)
    columns = sheet.columns[doubtful]
    given = grid.rows - grid.count(missing, columns)

    def mostly(flagged: Bools) -> Bools:
        return grid.count(flagged & ~missing, columns) * 2 > given

    def unlike_labels(kind: Bools) -> Bools:
        return kind & ~kind[labels].any()

    classes = np.unique(lexicon.key[labels])
    surely[doubtful] = alike[doubtful] = mostly(np.isin(lexicon.key, classes))
    shape = np.where(lexicon.number, 2, lexicon.prose)
    if len(classes) * 2 > grid.rows:  # A wrong answer to an open question is seldom any label.
        alike[doubtful] |= mostly(
            np.isin(shape, shape[labels]) & ~unlike_labels(fractions(lexicon))
        )
    dates[doubtful] = mostly(unlike_labels(lexicon.date & ~lexicon.number))
    # Leaving out a column that is never right loses nothing, since it still counts as tried.
    odd = mostly(lexicon.prose | unlike_labels(lexicon.number) | fractions(lexicon))
    maybe[doubtful] = ~(odd & (mistakes[doubtful] == grid.rows)) & ~dates[doubtful]
    return Resemblance(surely & ~scores, maybe & ~scores, alike & ~dates, dates)


def fractions(lexicon: Lexicon) -> Bools:
    return np.asarray(lexicon.number & (lexicon.value != np.round(lexicon.value)))


def hold_scores(sheet: Sheet, lexicon: Lexicon, columns: Ints) -> Bools:
    """Which columns are real numbers beside labels that are classes, however many are 0 or 1."""
    grid = sheet.grid
    inexact = fractions(lexicon)
    if inexact[sheet.labels].any() or not inexact.any():
        return np.zeros(len(columns), bool)
    outside = ~lexicon.missing & ~like_probabilities(lexicon.value)
    count = grid.count(inexact, columns)
    probabilities = (grid.count(outside, columns) == 0) & (count >= max(2, grid.rows / 50))
    return np.asarray(probabilities | (count * 2 > grid.rows))


def misunderstood(sheet: Sheet, lexicon: Lexicon, columns: Ints) -> list[Note]:
    """Look among columns that are hardly ever right for one that follows the labels."""
    assert sheet.labels is not None
    grid = sheet.grid
    rows = slice(None, None, sheet.grid.rows // _MOST_ROWS + 1)
    labels = sheet.labels[rows]
    for j in columns[:_MOST_COLUMNS].tolist():
        cells = grid.column(j)[rows]
        said, truth = grid.words.gather(cells), grid.words.gather(labels)
        if _renames(lexicon.key[cells], lexicon.key[labels]) or _wraps(said, truth):
            wrapping = (
                _tokens(label) in _tokens(cell) for cell, label in zip(said, truth, strict=True)
            )
            at = next((row for row, wraps in enumerate(wrapping) if wraps), 0)
            message = (
                f"{quoted(grid.names[j])} hardly ever matches a label, yet it follows them, as in "
                f"{quoted(said[at], 30)} for {quoted(truth[at], 30)}. If it is a candidate, write "
                f"its answers like the labels; if not, pass {option('ignore', grid.names[j])}."
            )
            return [Note("misunderstood", message, serious=True)]
    return []


def _renames(said: Ints, truth: Ints) -> bool:
    """Whether reading each answer as its commonest label halves the errors of a plain guess.

    A column that then makes no error at all only restates the labels.
    """
    pairs = pl.DataFrame({"said": said, "truth": truth}).group_by("said", "truth").len()
    right = pairs.group_by("said").agg(pl.col("len").max())["len"]
    classes = np.unique(truth, return_counts=True)[1]
    if len(right) > 1.5 * len(classes):  # A feature may predict the labels too.
        return False
    guessing = len(truth) - classes.max()
    return bool(
        guessing >= max(10 * len(right), 20) / 2 and 0 < (len(truth) - right.sum()) * 2 < guessing
    )


def _wraps(said: pl.Series, truth: pl.Series) -> bool:
    """Whether cells mostly hold their own label among other text, and seldom the other labels."""
    cells, labels = ([_tokens(text) for text in texts] for texts in (said, truth))
    others = labels[len(labels) // 2 + 1 :] + labels[: len(labels) // 2 + 1]
    own, chance = (sum(map(str.__contains__, cells, wanted)) for wanted in (labels, others))
    return own - chance > max(len(cells) / 4, 3 * len(cells) ** 0.5)


def _tokens(text: str) -> str:
    found = _TOKEN.findall(text[:2000].casefold())
    return f" {' '.join(re.sub(r'[.]0+$|,', '', token) for token in found) or text} "
