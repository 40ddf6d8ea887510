"""Whether results cluster by a column of unknown meaning, or drift with a column of times."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from occamkit.errors import counted, quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.reading import meanings
from occamkit.reading.features.moments import DAY
from occamkit.reading.signs.people import CLUSTERS
from occamkit.reading.signs.statistics import is_clustered, jumps_between, turning_point
from occamkit.reading.signs.values import Values
from occamkit.spelling import either, option

FEWEST_CLUSTERS = 10
SMALL_GROUP = 20
_FEWEST_ROWS = 20
_LEAST_DATE = 19_000_101  # As YYYYMMDD. A Unix time is larger still.
_WATCHING = (
    "To be told when a model in use stops meeting a level, run "
    f"{either('occamkit.watch', 'occamkit watch')}."
)


class Advice(NamedTuple):
    """What to do about clusters: if new ones will be met, and if these are all there are."""

    if_new: str
    if_all: str = f"pass {option('accept', CLUSTERS)}"

    def __str__(self) -> str:
        return f"If you will meet new ones, {self.if_new}. If these are all, {self.if_all}."


def group_or_accept(name: str, *, keyword: str = "group", by: bool = False) -> Advice:
    """For a job that takes groups, and perhaps slices."""
    advice = Advice(f"pass {option('group', name, keyword=keyword)}")
    evenly = f"{advice.if_all}, or {option('by', name)} to count each equally"
    return advice._replace(if_all=evenly) if by else advice


def one_row_each(name: str) -> Advice:
    """For a job that takes no groups."""
    return Advice(f"keep one row for each {quoted(name)}, drawn at random")


def times_of(column: Values) -> Floats | None:
    """Each row's time, in any unit, if the column tells it."""
    if column.is_time:
        return column.moments
    if meanings.is_birth(column.plain_name):
        return None
    if column.seconds is None and column.numbers is not None:
        return column.numbers if counts_time(column.plain_name, column.numbers) else None
    return column.seconds


def counts_time(plain_name: str, numbers: Floats) -> bool:
    """Under a name like ``time``, small numbers are durations, and large ones are dates."""
    if meanings.is_period(plain_name):
        return True
    return meanings.is_row_time(plain_name) and not (numbers < _LEAST_DATE).any()


def ranges_of(column: Values) -> Ints:
    """A few kinds of row, where dates count as numbers."""
    return column.kinds if column.seconds is None else Values.of_numbers("", column.seconds).kinds


def patterns_in(
    column: Values,
    results: Mapping[str, Floats],
    groups: Ints | None,
    slices: Ints | None,
    advice: Advice,
    drift_advice: str = "",
) -> Iterator[Note]:
    """Drift, or else clusters, beyond what any ``groups`` and ``slices`` of the rows allow for."""
    if slices is not None:
        results = {what: _levelled(values, slices) for what, values in results.items()}
    if groups is None:
        drifting = [*drift(column, results, drift_advice)]
        clustered = [*clusters(column, results, advice)]
        if drifting and clustered:  # Days that differ at random can look like drift.
            both = (
                f"{drifting[0].wording} If there is no trend, and its values merely differ, "
                f"{advice.if_new}."
            )
            drifting = [Note(drifting[0].code, both, serious=True)]
        yield from drifting or clustered
        return
    within = {what: _levelled(values, groups) for what, values in results.items()}
    means = {what: _means(values, groups) for what, values in results.items()}
    of_groups = column.at(np.unique(groups, return_index=True)[1])
    found = [*drift(of_groups, means, drift_advice), *drift(column, within, drift_advice)]
    if not found and column.follows(groups):
        found += clusters(of_groups, means, advice)
    yield from found[:1]


def _means(values: Floats, group: Ints) -> Floats:
    return floats(np.bincount(group, values) / np.maximum(np.bincount(group), 1))


def _levelled(values: Floats, group: Ints) -> Floats:
    """The values, as if every group had the mean of all."""
    return floats(values - _means(values, group)[group] + values.mean())


def drift(column: Values, results: Mapping[str, Floats], advice: str = "") -> Iterator[Note]:
    """``results`` have a value for each row, under what they are called."""
    if (times := times_of(column)) is None or (timed := np.isfinite(times)).sum() < _FEWEST_ROWS:
        return
    for what, values in results.items():
        if (turn := turning_point(values[timed], times[timed])) is not None:
            since = quoted(column.words[int(column.place[(times == turn).argmax()])])
            before, after = values[times < turn].mean(), values[times >= turn].mean()
            yield Note(
                "drift",
                f"The results drift with {quoted(column.name)}: {what} is {before:.1%} before "
                f"{since}, and {after:.1%} from then on. So these rows are not like those to "
                f"come. {advice or 'Keep only the rows from then on.'} {_WATCHING}",
                serious=True,
            )
            return


def clusters(column: Values, results: Mapping[str, Floats], advice: Advice) -> Iterator[Note]:
    """For a column that is no input of the candidates, and no topic. Dates count by the day."""
    if (seconds := column.seconds) is not None:
        known = np.isfinite(seconds)
        days = np.unique(seconds[known] // DAY, return_inverse=True)[1]
        place = np.full(len(known), -1)
        place[known] = days
        column = replace(column, place=place)
    elif meanings.is_of_a_result(column.plain_name) or meanings.is_measure(column.plain_name):
        return
    least = 0.0
    if meanings.is_topic(
        column.plain_name
    ):  # Many small topics of one size are examples, repeated.
        if not (has_small_groups(column) and _is_even(column)):
            return
        least = 0.5
    yield from clustered_by(column, results, advice, least)


def clustered_by(
    column: Values, results: Mapping[str, Floats], advice: Advice, least: float
) -> Iterator[Note]:
    """``least`` is the correlation within a group that counts."""
    if not FEWEST_CLUSTERS <= column.count <= 0.9 * column.known.sum():
        return
    rows = column.known
    is_time = column.seconds is not None or times_of(column) is not None
    numbers = None if is_time or meanings.is_cluster(column.plain_name) else column.numbers
    for what, values in results.items():
        measured = numbers is not None and not jumps_between(values[rows], numbers[rows])
        if not measured and is_clustered(values[rows], column.place[rows], least):
            size = counted(column.count, "day" if column.seconds is not None else "value")
            yield Note(
                CLUSTERS,
                f"{quoted(column.name)} has {size}, and {what} differs among them far more than "
                f"chance explains, so the rows may not be independent. {advice}",
                serious=True,
            )
            return


def has_small_groups(column: Values) -> bool:
    """Most rows share their value with a few others. Many zeros beside rare counts do not."""
    sizes = column.sizes
    in_small = sizes[(sizes > 1) & (sizes <= 2 * SMALL_GROUP)].sum()
    return bool(column.count >= SMALL_GROUP and in_small >= 0.7 * sizes.sum())


def _is_even(column: Values) -> bool:
    return bool(np.bincount(column.sizes).max() >= 0.9 * column.count)
