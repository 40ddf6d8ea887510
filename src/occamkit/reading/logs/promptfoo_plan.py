"""The tests that a promptfoo run holds, against those that its configuration lists.

promptfoo does not record most of its filters, such as ``--filter-first-n``. But it logs the tests
as they were before the filters, and numbers the results as they were after them.
"""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from occamkit.reading.logs.coverage import Extent, PartialRun
from occamkit.reading.logs.promptfoo_files import PromptfooRun
from occamkit.reading.logs.promptfoo_totals import results_counted
from occamkit.reading.logs.records import Record, digest

# How rarely a random sample may be taken for one from a range of the tests.
_FALSE_ALARM = 1e-3


def extent(run: PromptfooRun, candidate: str, examples: int) -> Extent:
    """How much a run covers, whose tests make so many distinct ``examples``."""
    rows = {result.test: result.group or result.test for result in run.results}
    repeats = max([run.repeat, *Counter(rows.values()).values()])
    counted = max([max(rows, default=-1) + 1, *map(results_counted, run.totals)])
    lacks = -(-(counted - len(rows)) // repeats) if counted > len(rows) else 0

    ran = len(set(rows.values()))
    if not any(result.group for result in run.results):  # Older versions do not name repeats.
        ran = -(-ran // run.repeat)
    tests = _planned(run.config)
    whole = sum(_rows_of(run, tests))
    whole += sum(map(_scenario_rows, _objects(run.config.get("scenarios"))))
    limit = None
    if ran + lacks < whole and not _is_random(run, tests):
        limit = PartialRun(ran + lacks, whole, "draw some with promptfoo's --filter-sample alone")
    return Extent(run.name, candidate, examples, lacks, limit)


def _objects(value: object) -> list[Record]:
    """Older versions log the name of a file in place of its tests, which counts for nothing."""
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _variables(test: object) -> Record:
    variables = test.get("vars") if isinstance(test, dict) else None
    return variables if isinstance(variables, dict) else {}


def _planned(config: Record) -> list[Record]:
    """The variables of each test in the configuration."""
    defaults = _variables(config.get("defaultTest"))
    return [defaults | _variables(test) for test in _objects(config.get("tests"))]


def _is_text_list(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], str)


def _rows_of(run: PromptfooRun, tests: Sequence[Record]) -> list[int]:
    """A list of texts gives a row for each, unless the results show that this was turned off."""
    kept_whole = {k for r in run.results for k, v in r.variables.items() if _is_text_list(v)}
    return [
        math.prod(len(v) for k, v in test.items() if _is_text_list(v) and k not in kept_whole)
        for test in tests
    ]


def _scenario_rows(scenario: Record) -> int:
    return len(_objects(scenario.get("config"))) * len(_objects(scenario.get("tests")))


def _is_random(run: PromptfooRun, tests: Sequence[Record]) -> bool:
    """Whether the tests were drawn by ``--filter-sample``, which alone shuffles them."""
    places = _places(run, tests)
    # Two filters may be joined end to end, which steps back once.
    if sum(later < earlier for earlier, later in pairwise(places)) < 2:
        return False
    # A sample of the first tests, or of a range, is shuffled too, but spans too few of them.
    share = (max(places) - min(places) + 1) / len(tests)
    size = len(places)
    chance_of_so_narrow = size * share ** (size - 1) - (size - 1) * share**size
    return chance_of_so_narrow > _FALSE_ALARM


def _places(run: PromptfooRun, tests: Sequence[Record]) -> list[int]:
    """Where the tests that were run stand in the configuration, in the order of the run."""
    variables = [item for test in tests for item in test.items()]
    # Lists are expanded and files are loaded, so only the other variables stay as they were.
    changing = {k for k, v in variables if _is_text_list(v) or str(v).startswith("file://")}
    keys = sorted({k for k, _ in variables} - changing)
    place_of = {digest([test.get(k) for k in keys]): n for n, test in enumerate(tests)}
    found = (digest([result.variables.get(k) for k in keys]) for result in run.results)
    return list(dict.fromkeys(place_of[each] for each in found if each in place_of))
