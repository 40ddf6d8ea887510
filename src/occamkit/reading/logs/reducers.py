"""How Inspect makes one score of a sample's epochs, by the names that its logs give."""

import math
import re
import statistics
from collections.abc import Callable, Sequence
from functools import partial

Reducer = Callable[[Sequence[float]], float | None]


def reducer_named(name: str) -> Reducer | None:
    """None for one of the user's own."""
    plain: dict[str, Reducer] = {
        "max": max,
        "min": min,
        "median": statistics.median,
        "mode": statistics.mode,
        "majority": _majority,
    }
    counting = {"at_least": _at_least, "pass_at": _pass_at, "pass_k": _pass_all}
    if (found := re.fullmatch(r"(\w+)_(\d{1,6})", name)) and found[1] in counting:
        return partial(counting[found[1]], int(found[2]))
    return plain.get(name)


def name_says_all(name: str) -> bool:
    """Whether a reducer can be repeated from its name alone.

    The name of ``at_least``, ``pass_at`` or ``pass_k`` omits the ``value`` that passes, and
    ``mode`` breaks ties by the order in which the epochs were scored.
    """
    return name in ("max", "min", "median", "majority")


def _majority(marks: Sequence[float]) -> float | None:
    """The mark of more than half the epochs. Without one, Inspect leaves the sample unscored."""
    commonest = statistics.mode(marks)
    return commonest if 2 * marks.count(commonest) > len(marks) else None


def _passes(marks: Sequence[float]) -> int:
    return sum(mark >= 1 for mark in marks)


def _at_least(k: int, marks: Sequence[float]) -> float:
    return float(_passes(marks) >= k)


def _pass_at(k: int, marks: Sequence[float]) -> float:
    """The chance that some of ``k`` epochs, drawn without replacement, pass."""
    ways = math.comb(len(marks), k)
    return 1 - math.comb(len(marks) - _passes(marks), k) / ways if ways else 0.0


def _pass_all(k: int, marks: Sequence[float]) -> float:
    """The chance that all of them do."""
    return math.comb(_passes(marks), k) / max(math.comb(len(marks), k), 1)
