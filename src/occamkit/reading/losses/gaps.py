"""Results that are missing, and answers that only nearly match a label.

Neither says whether the candidate was right. So each counts against any claim that is made, unless
the user says what it means.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from occamkit.errors import Refusal, TableError, counted, listed
from occamkit.notes import Mend
from occamkit.numerics.arrays import Bools, Ints
from occamkit.reading.classes import lexicon_of, one_word_each
from occamkit.reading.layout.repeats import stop_at_a_pass
from occamkit.reading.layout.roles import Sheet
from occamkit.reading.lexicon import Lexicon, identities, spelling_keys
from occamkit.reading.losses.cells import Cells
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option

_LONGEST = 200
# Signs that may tell two classes apart, as in A+, C# and -5, are not among these.
_AROUND = r"""\s"'`*_\p{Sc}\p{Pi}\p{Pf}"""
_LEAD = r"(?:the )?(?:final |correct )?(?:answer|label)(?: is:?|:)"
_OPENING = r"<(?:answer|label|output|result|s)>|\\(?:boxed|text|textbf)\{"
_CLOSING = r"</\w+>|<\|\w+\|>|<(?:eos|end_of_turn)>"
_BEFORE = rf"(?i)^(?:{_OPENING}|[{_AROUND}(\[{{<]|{_LEAD})+"
_AFTER = rf"(?:{_CLOSING}|[{_AROUND})\]}}>.!,;:?。])+$"


def nearly_labels(words: pl.Series, labels: pl.Series, rows: int, options: ReadOptions) -> Bools:
    """Which of some words that are no label would be one, but for what is written around them.

    ``labels`` are the distinct ones among so many ``rows``. Where most rows have their own, a wrong
    answer is seldom any label, so there every word with something around it is unclear.
    """
    every = pl.concat([labels.rename(""), words.rename("")]).str.strip_chars()
    bare = every.str.replace(_BEFORE, "").str.replace(_AFTER, "")
    wrapped = (bare != every).to_numpy() & (bare != "").to_numpy()
    if not wrapped.any():
        return np.zeros(len(words), bool)
    if len(labels) * 2 > rows and not wrapped[: len(labels)].any():
        return np.asarray(wrapped[len(labels) :])
    key = lexicon_of(bare, options).key
    near = np.isin(key, key[: len(labels)]) & (bare != "").to_numpy()
    return np.asarray(near[len(labels) :])


def near_misses(
    words: pl.Series, lexicon: Lexicon, labels: Ints, missing: Bools, options: ReadOptions
) -> Bools:
    """The same for each word of a grid, where ``labels`` has a word number for each row."""
    near = np.zeros(len(words), bool)
    strangers = ~np.isin(lexicon.key, lexicon.key[labels]) & ~missing
    strangers &= (words.str.len_bytes() <= _LONGEST).to_numpy()
    if strangers.any():
        classes = words.gather(one_word_each(lexicon, labels))
        near[strangers] = nearly_labels(words.filter(strangers), classes, len(labels), options)
    return near


def without_gaps(cells: Cells) -> Cells:
    """Only the examples for which every candidate has its results."""
    sheet, grid = cells.sheet, cells.sheet.grid
    if not (sheet.planned or grid.count(cells.missing, cells.columns).any()):
        return cells
    example, _ = sheet.examples()
    absent = grid.lookup(cells.lexicon.absent, cells.columns)
    attempts = np.zeros((int(example.max()) + 1, absent.shape[1]), np.int32)
    np.add.at(attempts, example, ~absent)
    due = np.ones(absent.shape[1], np.int32)
    if sheet.planned:
        retried = stop_at_a_pass(cells.losses, absent, example)
        due = np.where(retried, due, np.maximum(attempts.max(axis=0), due))
    lacking = np.asarray((attempts < due).any(axis=1))
    lacking[example[(grid.lookup(cells.missing, cells.columns) & ~absent).any(axis=1)]] = True
    sheet = skipping(sheet, lacking, example)
    return replace(cells.keep_rows(~lacking[example]), sheet=sheet)


def skipping(sheet: Sheet, lacking: Bools, example: Ints) -> Sheet:
    """The sheet without the examples ``lacking`` a result. Each row has its ``example``."""
    if lacking.all():
        raise TableError(
            f"{sheet.grid.source}: every row lacks some candidate's result, so "
            f"{option('gaps', 'skip')} leaves none. Give the candidates with many gaps to "
            f"{option('ignore')}, or pass {option('gaps', 'wrong')}."
        )
    if not lacking.any():
        return sheet
    if sheet.slices is not None:
        every = identities(sheet.grid.words.gather(sheet.slices))
        kept = ~lacking[example]
        if emptied := sorted(set(every) - set(every.filter(kept)) - {""}):
            raise Refusal(
                "missing-slices",
                f"{sheet.grid.source}: every row of {listed(emptied)} lacks some candidate's "
                f"result, so {option('gaps', 'skip')} leaves nothing to certify there. Run the "
                f"candidates on those rows, or pass {option('gaps', 'wrong')}.",
            )
    if sheet.labels is not None:
        labels = spelling_keys(sheet.grid.words.gather(sheet.labels))
        sheet = replace(sheet, class_rows=labels.unique_counts().to_numpy())
    rows = f"{counted(int(lacking.sum()), 'row')} of {len(lacking):,}"
    mend = Mend("missing", f"Left out {rows}, where some candidate has no clear result.")
    sheet = sheet.keep_rows(~lacking[example]).noted(mend)
    return sheet.assuming("the rows with a missing result are like the others")
