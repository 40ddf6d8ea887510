"""``occamkit.race``: from the user's arguments to the job."""

from collections.abc import Callable, Sequence
from typing import Any

from occamkit.errors import OccamError, quoted
from occamkit.keywords import from_keywords
from occamkit.racing.entries import candidates_of, rows_of
from occamkit.racing.options import RaceOptions
from occamkit.racing.result import Race
from occamkit.racing.running import run


def race(
    candidates: Any,
    rows: Any,
    evaluate: Callable[[Any, Any], Any],
    *,
    planned: int | None = None,
    baseline: str | None = None,
    graded: bool = False,
    park: bool = False,
    budget: int | None = None,
    concurrency: int = 1,
    journal: Any = None,
    delta: float = 0.05,
    seed: int = 0,
    timeout: float | None = None,
    retries: int = 3,
    until: Callable[[Race], object] | None = None,
    accept: str | Sequence[str] | None = None,
) -> Race:
    """Find and certify the best candidate, and stop calling the others as they fall behind.

    The result holds whenever the race stops. After Ctrl-C, or a call that keeps failing, it is
    returned with ``finished`` false.

    Args:
        candidates: Their names, or a mapping from names to anything, such as prompts.
        rows: The examples: a list of anything, a mapping from ids, or a frame. They are shuffled.
        evaluate: Takes a candidate and a row, and returns true or 1 if the candidate gets it right.
            It may be async.
        planned: How many rows to run, if not all. It may be more, if you will bring them later.
        baseline: A candidate that the winner should be shown to beat. It runs on every row.
        graded: A mark may lie between 0 and 1.
        park: Run only the leaders. That caps the calls, but rules out fewer candidates.
        budget: The most calls to make, those in the journal included.
        concurrency: How many calls run at once. The result does not depend on it.
        journal: A file that keeps every mark. Running again resumes from it.
        delta: The chance that a certified statement fails.
        seed: For the order of the rows.
        timeout: The seconds after which a call counts as failed.
        retries: How often a call that fails is repeated, before the race stops.
        until: Gets the result so far after each batch, and returns true to stop.
        accept: The codes of faults that do not apply to these rows.

    Raises:
        OccamError: The input is unusable, or calls fail before any row is complete. If a call gives
            no mark, the error's ``result`` is the race so far.

    >>> found = race({"even": 2, "thirds": 3, "all": 1}, range(1000), lambda n, row: row % n == 0)
    >>> found.winner.name, found.contenders, found.calls < 1200
    ('all', ('all',), True)
    """
    options = from_keywords(RaceOptions, locals())
    if not callable(evaluate):
        raise OccamError(f"evaluate must be a function, but is {quoted(evaluate)}.")
    return run(candidates_of(candidates), rows_of(rows), evaluate, options)
