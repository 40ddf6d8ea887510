"""The losses on some rows, packed to be sent and stored."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from occamkit.errors import quoted
from occamkit.numerics.arrays import Bools, Floats, Ints
from occamkit.reading.classes import lexicon_of, missing_words
from occamkit.reading.formats.in_memory import plain
from occamkit.reading.grid import Grid, distinct, narrowed
from occamkit.reading.layout.repeats import no_id
from occamkit.reading.layout.roles import Sheet
from occamkit.reading.lexicon import Lexicon, identities
from occamkit.reading.losses.from_marks import mark_losses
from occamkit.reading.losses.from_predictions import mistakes_in
from occamkit.reading.losses.gaps import near_misses
from occamkit.reading.losses.labels import missing_in
from occamkit.reading.stream.plan import CannotStream, StreamPlan

MOST_LABELS = 100_000


class Block(NamedTuple):
    """The losses on some consecutive rows.

    A row per candidate. Flags take a bit each, in 64-bit words; partial credit takes floats.
    ``said`` has a row per example: its label, then each answer, as numbers of words.
    """

    rows: int
    losses: NDArray[Any]
    unknown: NDArray[np.uint64] | None
    said: Ints | None = None

    @classmethod
    def of_columns(
        cls, rows: int, losses: Sequence[NDArray[Any]], unknown: Mapping[int, NDArray[np.uint64]]
    ) -> "Block":
        """From columns that may each be packed or not, and the gaps of those that have any."""
        if any(column.dtype != np.uint64 for column in losses):
            losses = [unpacked(c, rows) if c.dtype == np.uint64 else c for c in losses]
        gaps = np.zeros((len(losses), -(-rows // 64)), np.uint64) if unknown else None
        for place, words in unknown.items():
            assert gaps is not None
            gaps[place] = words
        return cls(rows, np.stack(losses), gaps)

    @property
    def binary(self) -> bool:
        return bool(self.losses.dtype == np.uint64)

    @property
    def totals(self) -> NDArray[Any]:
        return ones(self.losses) if self.binary else np.asarray(self.losses.sum(axis=1))


def packed(flags: Bools) -> NDArray[np.uint64]:
    """Along the last axis."""
    octets = np.packbits(flags, axis=-1)
    if spare := -octets.shape[-1] % 8:
        octets = np.concatenate([octets, np.zeros((*flags.shape[:-1], spare), np.uint8)], axis=-1)
    return np.ascontiguousarray(octets).view(np.uint64)


def unpacked(words: NDArray[np.uint64], rows: int) -> Bools:
    return np.unpackbits(words.view(np.uint8), axis=-1, count=rows).view(bool)


def ones(words: NDArray[np.uint64]) -> NDArray[np.int64]:
    return np.asarray(np.bitwise_count(words).sum(axis=-1, dtype=np.int64))


@dataclass(frozen=True)
class Tally:
    """What a worker found in one shard: its losses, and what the shards must agree on.

    ``labels`` are the distinct ones. ``skipped`` rows had none; ``first_skipped`` is a place.
    ``words`` are those that the block's ``said`` numbers, with a null for a missing cell.
    ``nearly`` is an answer that nearly matches a label. ``context`` has the cells that describe
    the ``kept`` rows.
    """

    block: Block
    id_keys: NDArray[np.uint64] | None
    labels: Sequence[str] = ()
    skipped: int = 0
    first_skipped: str = ""
    # Words such as NA that were taken as missing, among the labels and in labelled rows.
    odd_labels: frozenset[str] = frozenset()
    odd_answers: frozenset[str] = frozenset()
    words: Sequence[str | None] = ()
    nearly: str | None = None
    kept: Bools | None = None
    context: Sequence[bytes] = ()


def late_class(word: str) -> CannotStream:
    return CannotStream(f"{quoted(word)} may be a class, which the first rows did not show")


def id_keys(
    ids: pl.Series, kept: Bools, plan: StreamPlan, place: Callable[[int], str]
) -> NDArray[Any]:
    """Sorted numbers for the kept rows, equal for equal ids. A clash only stops the stream."""
    if not plan.whole_ids:
        ids = identities(plain(ids).cast(pl.String).fill_null("")).replace("", None)
    if ids.has_nulls() and (lacking := ids.is_null().to_numpy() & kept).any():
        raise no_id(place(int(lacking.argmax())))
    keys = ids.fill_null(0) if plan.whole_ids else ids.hash()
    return np.sort((keys if kept.all() else keys.filter(kept)).to_numpy().astype(np.uint64))


def skipping(labelled: Bools, place: Callable[[int], str]) -> tuple[int, str]:
    lacking = len(labelled) - int(np.count_nonzero(labelled))
    return lacking, place(int(labelled.argmin())) if lacking else ""


def tally_grid(grid: Grid, plan: StreamPlan, ids: pl.Series | None = None) -> Tally:
    """Scores any cells, just as a table in memory is scored. ``ids`` may come apart from them."""
    options, columns = plan.options, plan.columns
    lexicon = lexicon_of(grid.words, options)
    losses: Bools | Floats
    odd_labels = odd_answers = frozenset[str]()
    nearly = None
    if plan.label is None:
        missing = lexicon.missing
        kept = np.ones(grid.rows, bool)
        labels = []
        losses = mark_losses(Sheet(grid, columns), lexicon, columns, options)
    else:
        words = grid.column(plan.label)
        missing = _missing(Sheet(grid, columns, labels=words, settled=plan.settled), lexicon, plan)
        kept = ~missing[words]
        losses = mistakes_in(grid, lexicon.key, columns, lexicon.key[words])[kept]
        labels = _distinct(grid.words, words[kept])
        odd_labels, odd_answers = _odd_words(grid, missing & ~lexicon.blank, words, kept, columns)
        near = near_misses(grid.words, lexicon, words[kept], missing, options)
        if grid.count(near, columns).any():
            nearly = grid.text(*grid.first_cell(near, columns))
            missing = missing | near
    unknown = None
    if grid.count(missing, columns).any():
        unknown = packed(grid.lookup(missing, columns)[kept].T)
    if plan.id is not None:
        ids = grid.cells(plan.id)
    stored = packed(losses.T.astype(bool)) if losses.dtype == bool else losses.T.copy()
    keys = None if ids is None else id_keys(ids, kept, plan, grid.place)
    skipped, place = skipping(kept, grid.place)
    said, spelled = _said(grid, plan, missing, kept)
    block = Block(len(losses), stored, unknown, said)
    return Tally(
        block, keys, labels, skipped, place, odd_labels, odd_answers, spelled, nearly, kept
    )


def _said(
    grid: Grid, plan: StreamPlan, missing: Bools, kept: Bools
) -> tuple[Ints | None, list[str | None]]:
    if not plan.answers or plan.label is None:
        return None, []
    columns = np.array([plan.label, *plan.columns])
    number, words = distinct(grid.words)
    codes = grid.lookup(
        narrowed(np.where(missing, 0, number + np.int64(1)), len(words) + 1), columns
    )
    codes = codes[kept]
    used = np.zeros(len(words) + 1, bool)
    used[0] = used[codes] = True
    return narrowed(used.cumsum() - 1, int(used.sum()))[codes], [None, *words.filter(used[1:])]


def _distinct(words: pl.Series, used: Ints) -> list[str]:
    return words.gather(np.unique(used)).unique(maintain_order=True).head(MOST_LABELS).to_list()


def _missing(sheet: Sheet, lexicon: Lexicon, plan: StreamPlan) -> Bools:
    """The first rows settled which words are classes, and these rows must show no further one."""
    words = sheet.grid.words
    no_labels = np.zeros(0, np.intp)
    settled = missing_words(words, lexicon, no_labels, plan.options, plan.settled.classes)
    _, here, _ = missing_in(sheet, lexicon, plan.options)
    if (late := settled & ~here).any():
        raise late_class(words[int(late.argmax())].strip())
    return settled


def _odd_words(
    grid: Grid, odd: Bools, labels: Ints, kept: Bools, columns: Ints
) -> list[frozenset[str]]:
    if not odd.any():
        return [frozenset(), frozenset()]
    answers = grid.lookup(np.where(odd, np.arange(len(odd), dtype=np.int32) + 1, 0), columns)[kept]
    used = labels[odd[labels]], answers[answers > 0] - 1
    return [frozenset(word.strip() for word in _distinct(grid.words, each)) for each in used]
