"""Evidence in a table that its rows are not independent draws.

These tests only warn, and no bound rests on them. Each is set to fire on far less than one sound
table in a hundred, since a warning that is common gets ignored.
"""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from occamkit.errors import counted, quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Floats, Ints, floats
from occamkit.spelling import option
from occamkit.tables import names
from occamkit.tables.grid import distinct
from occamkit.tables.lexicon import Lexicon

_CANDIDATES = 64  # So many columns tell the rows apart well enough.
_MOST_ROWS = 20_000
_SHUFFLES = 999
_SMALL_GROUP = 20


def signs_of_dependence(
    losses: Bools | Floats, labels: Ints | None, context: Mapping[str, pl.Series]
) -> list[Note]:
    """``context`` holds the columns that describe the rows. ``labels`` are class numbers."""
    losses = losses[:, :: -(-losses.shape[1] // _CANDIDATES)]
    notes = [
        note for name, cells in context.items() for note in _by_column(name, cells, losses, labels)
    ]
    notes.sort(key=lambda note: not note.serious)
    if not (notes and notes[0].serious) and are_copies(signatures(losses)):
        message = (
            "Many rows are copies of others, far more than chance explains. Keep each example "
            f"once, or give its copies one id, in a column for {option('id')}."
        )
        return [Note("copied-rows", message, serious=True)]
    return notes[:1]


def signatures(losses: Bools | Floats) -> Ints:
    """A number for each row, which is the same for rows with the same losses."""
    if losses.dtype == bool:
        octets = np.zeros((len(losses), 8), np.uint8)
        packed = np.packbits(np.ascontiguousarray(losses[:, :_CANDIDATES]), axis=1)
        octets[:, : packed.shape[1]] = packed
        return octets.view(np.int64).ravel()
    return pl.DataFrame(losses[:, :_CANDIDATES], orient="row").hash_rows().to_numpy()


def are_copies(rows: Ints) -> bool:
    """Three things that independent rows do not do, whatever their distribution."""
    # The numbers of kinds of row that occur once, twice and so on are those of a mixture of
    # Poisson counts. So they have no spike, as k! times the k-th is log-convex.
    kinds = np.sqrt(np.bincount(np.unique(rows, return_counts=True)[1], minlength=52)[:52])
    times = np.arange(2, 51)
    expected = (kinds[times - 1] + 2) * (kinds[times + 1] + 2) * np.sqrt(1 + 1 / times)
    if (np.maximum(kinds[times] - 1.5, 0) ** 2 > expected).any():
        return True
    # Each row is not followed by a fixed number of its copies.
    changes = np.flatnonzero(rows[1:] != rows[:-1]) + 1
    if len(changes) >= 30 and np.gcd.reduce(changes) > 1:
        return True
    # And the table does not start over.
    start = rows[: changes[29] + 1].tobytes() if len(changes) >= 60 else None
    return start is not None and rows.tobytes().find(start, rows.itemsize) >= len(start)


def training_rows(name: str) -> Note:
    message = (
        f"The column {quoted(name)} marks some rows as training rows. Remove them, since they "
        "cannot certify a candidate that learned from them."
    )
    return Note("training-rows", message, serious=True)


def _by_column(
    name: str, cells: pl.Series, losses: Bools | Floats, labels: Ints | None
) -> Iterator[Note]:
    fold, cells = names.folded(name), cells.str.strip_chars()
    group, values = distinct(cells)
    if len(values) <= _SMALL_GROUP:
        splits = {names.split_of(value) for value in values if " " not in value}
        if "train" in splits and ("test" in splits or "split" in fold):
            yield training_rows(name)
    if names.is_measure(fold) or len(values) > 0.9 * len(cells):
        return
    words = Lexicon.of(values.head(1000))
    known = np.ones(len(values), bool)
    known[: len(words.missing)] = ~words.missing
    rows = np.flatnonzero(known[group])
    group = group[rows].astype(np.intp)
    sizes = np.bincount(group)
    count = int(np.count_nonzero(sizes))
    if not 2 <= count <= 0.9 * len(rows) or words.date.mean() > 0.5:
        return
    small, source = len(rows) <= _SMALL_GROUP * count, names.is_source(fold)
    advice = (
        f"Name the examples with {option('id')} or their clusters with {option('group', name)}, or "
        f"else give the column to {option('ignore')}."
    )
    found = f"The column {quoted(name)} has only {counted(count, 'value')} in {len(rows):,} rows"
    if names.is_question(fold) and small and count <= 0.8 * len(rows):
        yield Note(
            "clusters",
            f"{found}, so examples recur. {advice}",
            serious=int((sizes > 1).sum()) >= 10,
        )
    # Anything else with a few values is taken for a category, which may well be harder.
    even, category = np.bincount(sizes[sizes > 0]).max() >= 0.9 * count, names.is_category(fold)
    recurs = small and count >= _SMALL_GROUP and (even or not category)
    if not (source or names.is_question(fold) or recurs):
        return
    least = 0.0 if source else 0.3 if even and not category else 0.5
    some = floats(losses[rows])
    measures = [some.mean(axis=1), some[:, some.sum(axis=0).argmin()]]
    if labels is not None and even and recurs and not category and count > len(np.unique(labels)):
        measures.append(floats(labels[rows] == np.bincount(labels[rows]).argmax()))
    if any(is_clustered(measure, group, least) for measure in measures):
        message = f"{found}, and rows that share one are alike, so they are not independent."
        yield Note("clusters", f"{message} {advice}", serious=True)
    elif source and count * 2 <= len(rows):
        yield Note("clusters", f"{found}, so the rows may not be independent. {advice}")


def is_clustered(values: Floats, group: Ints, least: float) -> bool:
    """Whether rows of one group correlate by ``least``, by enough to matter, and beyond chance."""
    kept = np.argsort(group, kind="stable")[:_MOST_ROWS]
    values, group = values[kept] - values[kept].mean(), group[kept]
    spread, sizes = float(values @ values), np.bincount(group)

    def inflation(values: Floats) -> float:
        """How many times the variance of the mean is that of independent rows."""
        return float((np.bincount(group, values) ** 2).sum() / spread)

    pairs = float(sizes @ (sizes - 1)) / len(values)
    if spread < 1e-12 or not pairs or (found := inflation(values)) < max(1.2, 1 + least * pairs):
        return False
    rng = np.random.default_rng(0)
    return all(inflation(rng.permutation(values)) < found * (1 - 1e-9) for _ in range(_SHUFFLES))
