"""Our marks against the score that a tool reports for them."""

import math
from collections.abc import Sequence

from occamkit.errors import counted
from occamkit.notes import Mend, Note

# A tool may round its score to four places.
_TOLERANCE = 1e-4


def mean(marks: Sequence[float]) -> float:
    return sum(marks) / len(marks)


def agrees(score: float, marks: Sequence[float], unknown: int = 0) -> bool:
    """Whether ``score`` can be the mean of the marks and of some unknown ones from 0 to 1.

    >>> agrees(0.6, [1, 1]), agrees(0.6, [1, 1], unknown=1), agrees(0.6, [1, 1], unknown=2)
    (False, False, True)
    """
    if not marks or not math.isfinite(sum(marks)):
        return True  # The caller reports those.
    is_on_other_scale = not (0 <= score <= 1 and all(0 <= mark <= 1 for mark in marks))
    if unknown and is_on_other_scale:
        return True
    share_unknown = unknown / (len(marks) + unknown)
    least = mean(marks) * (1 - share_unknown)
    most = least + share_unknown
    return least - _TOLERANCE <= score <= most + _TOLERANCE


def differs(name: str, ours: float, what: str, score: float, steps: str) -> Note:
    """The fault of a log that contradicts its own marks. ``steps`` lead to the tool's figure."""
    return Note(
        "log-score-differs",
        f"The marks in {name} average {ours:.4g}, but {what} is {score:.4g}. occamkit can only "
        f"certify the mean of the marks. {steps}",
        serious=True,
    )


def weighted(name: str, ours: float, score: float, how: str) -> Note:
    """The line for a tool that weighs the same marks in another way, which ``how`` describes."""
    return Mend(
        "log-weights",
        f"With each example counted once, {name} scores {ours:.4g}. It reports {score:.4g}, "
        f"since {how}.",
    )


def judge_failed(name: str, failures: int) -> list[Note]:
    if not failures:
        return []
    message = f"In {name}, the judge failed on {counted(failures, 'answer')}, leaving no result."
    return [Mend("log-judge-failed", message)]
