"""pass@K and pass^K for each example, from its attempts.

Where an example has a fixed number of attempts, this is the share of all sets of K of them that
pass, which is an unbiased estimate. Where their number may depend on how they went, as when a
failure is retried, only the first K are a fair set.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from occamkit.errors import TableError, counted, quoted
from occamkit.evidence.measures import Passing
from occamkit.numerics.arrays import Bools, Floats, Ints, floats
from occamkit.reading.layout.repeats import Collapsed, stop_at_a_pass
from occamkit.reading.layout.roles import Sheet
from occamkit.spelling import option


class _Attempts(NamedTuple):
    """One candidate's rows: whether each ``passed`` or is ``missing``, and its ``example``."""

    passed: Bools
    missing: Bools
    example: Ints


def over_attempts(
    passing: Passing,
    sheet: Sheet,
    names: Sequence[str],
    losses: Bools | Floats,
    missing: Bools,
    absent: Bools,
    example: Ints,
) -> Collapsed:
    """An attempt that is missing or absent may have passed, so its part of the loss is unknown."""
    if ((losses > 0) & (losses < 1)).any():
        raise TableError(
            f"{sheet.grid.source}: {passing} needs attempts that pass or fail, but some have "
            "partial "
            f"credit. Mark each as 0 or 1, or leave out {option('measure')} for their mean."
        )
    examples = int(example.max()) + 1
    worst, best = np.empty((2, examples, len(names)))
    are_retries, most = stop_at_a_pass(losses, absent, example), np.zeros(len(names), int)
    for j, name in enumerate(names):
        made = ~absent[:, j]
        attempts = _Attempts(losses[made, j] == 0, missing[made, j], example[made])
        counts = np.bincount(attempts.example, minlength=examples)
        most[j] = counts.max()
        is_fixed = not are_retries[j] and bool(sheet.planned or np.isin(counts, [0, most[j]]).all())
        _check(passing, sheet, name, int(most[j]), is_fixed, bool(are_retries[j]))
        if not is_fixed:
            attempts = _first(attempts, passing.attempts)
        out_of = max(int(most[j]), passing.attempts) if is_fixed else passing.attempts
        passed = np.bincount(attempts.example[attempts.passed], minlength=examples)
        is_failure = ~attempts.passed & ~attempts.missing
        failed = np.bincount(attempts.example[is_failure], minlength=examples)
        loss = _by_passes(passing, out_of)
        worst[:, j], best[:, j] = loss[passed], loss[out_of - failed]
    unknown, everyone = worst - best, np.ones(len(names), bool)
    gaps = np.count_nonzero(unknown, axis=0)
    return Collapsed(
        worst, unknown if gaps.any() else None, gaps, everyone, ~everyone, alike=not np.ptp(most)
    )


def _check(
    passing: Passing, sheet: Sheet, name: str, most: int, is_fixed: bool, are_retries: bool
) -> None:
    lead = f"{sheet.grid.source}: {passing} needs"
    if 0 < most < passing.attempts:
        fewer = option("measure", str(passing._replace(attempts=most)))
        raise TableError(
            f"{lead} {passing.attempts:,} attempts at each example, but {quoted(name)} has at most "
            f"{counted(most, 'attempt')}. Run more, in rows with the same id, or pass {fewer}."
        )
    if not (is_fixed or sheet.ordered):
        raise TableError(
            f"{lead} to know which attempts came first, because those of {quoted(name)} are "
            "uneven, "
            "or stop at a pass. Number them in a column named 'attempt'."
        )
    if are_retries and passing.all and passing.attempts > 1:
        raise TableError(
            f"{lead} {passing.attempts:,} attempts at each example, but those of {quoted(name)} "
            "stop "
            "at the first pass. Run them all."
        )


def _first(attempts: _Attempts, count: int) -> _Attempts:
    order = np.argsort(attempts.example, kind="stable")
    in_turn = attempts.example[order]
    kept = order[np.arange(len(order)) - in_turn.searchsorted(in_turn) < count]
    return _Attempts(attempts.passed[kept], attempts.missing[kept], attempts.example[kept])


def _by_passes(passing: Passing, out_of: int) -> Floats:
    """The loss of an example at which none of so many attempts passed, or one, and so on."""
    ways = [math.comb(count, passing.attempts) for count in range(out_of + 1)]
    if passing.all:
        return floats([(ways[-1] - all_pass) / ways[-1] for all_pass in ways])
    return floats([all_fail / ways[-1] for all_fail in reversed(ways)])
