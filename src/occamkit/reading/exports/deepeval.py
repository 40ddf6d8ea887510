"""DeepEval's test runs: for each test case a verdict, and a score under each metric."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from occamkit.reading.exports.documents import are_records, document_like
from occamkit.reading.exports.runs import Case, Run
from occamkit.reading.formats.source import Source
from occamkit.reading.logs.records import Record, as_number, digest, facts, field, records
from occamkit.reading.logs.reported import judge_failed

_START = re.compile(r'\{(?s:.*?)"(?:testCases|conversationalTestCases|test_results)"\s*:\s*\[')
# A saved run has the first two. The result of ``evaluate`` has the third, with keys of its own.
_CASES = {
    "testCases": "metricsData",
    "conversationalTestCases": "metricsData",
    "test_results": "metrics_data",
}


def read(source: Source) -> Run | None:
    document = document_like(source, _START)
    if not isinstance(document, dict):
        return None
    name = source.name
    run = field(document, "testRunData", dict, name, document)
    if "metricsScores" not in run and not any(
        are_records(run.get(key), {inner, "success"}) for key, inner in _CASES.items()
    ):
        return None
    tests = [(test, inner) for key, inner in _CASES.items() for test in records(run, key, name)]
    cases = []
    scored: list[tuple[str, Record]] = []
    failures = 0
    for number, (test, inner) in enumerate(tests, 1):
        place = f"{name}, test case {number}"
        metrics = _by_name(records(test, inner, place), place)
        failures += any(each.get("error") for each in metrics.values())
        cases.append(_case(test, metrics, place))
        scored += metrics.items()
    counted = sum(field(run, key, int, name, 0) for key in ("testPassed", "testFailed"))
    return Run(
        name,
        cases,
        verdict="success",
        checks=frozenset(f"{metric} at {each.get('threshold')}" for metric, each in scored),
        higher_is_better=_directions(scored),
        lacks=max(counted - len(cases), 0),
        notes=judge_failed(name, failures),
    )


def _by_name(metrics: Sequence[Record], place: str) -> dict[str, Record]:
    """A test case may have two metrics of one name."""
    uses = Counter[str]()
    found = {}
    for each in metrics:
        name = field(each, "name", str, place)
        uses[name] += 1
        found[name if uses[name] == 1 else f"{name} #{uses[name]}"] = each
    return found


def _case(test: Record, metrics: dict[str, Record], place: str) -> Case:
    """DeepEval fails a test whose judge failed, and may pass one that no metric looked at."""
    is_judged = bool(metrics) and not any(each.get("error") for each in metrics.values())
    values = {"success": as_number(test.get("success")) if is_judged else None}
    for name, each in metrics.items():
        for key, called in ("score", name), ("success", f"{name}.success"):
            values[called] = None if each.get("error") else as_number(each.get(key))
    # Its name only counts the test cases, unless the user gave one.
    turns = [turn.get("content") for turn in records(test, "turns", place)]
    asked = test.get("input") or test.get("scenario") or next(iter(turns), None) or test.get("name")
    expected = test.get("expectedOutput", test.get("expected_output"))
    about = facts(test.get("metadata") or test.get("additionalMetadata"))
    id = str(asked) if len(str(asked)) < 80 else f"{str(asked)[:50]} {digest(asked)}"
    return Case(id, values, place, about, None if expected is None else digest(expected))


def _directions(scored: Sequence[tuple[str, Record]]) -> dict[str, bool]:
    """The side of its threshold on which a score passes. For some, that varies by version."""
    sides: dict[str, set[bool]] = defaultdict(set)
    for name, each in scored:
        score, threshold = as_number(each.get("score")), as_number(each.get("threshold"))
        is_judged = isinstance(each.get("success"), bool) and not each.get("error")
        if is_judged and score is not None and threshold is not None and score != threshold:
            sides[name].add((score > threshold) == each["success"])
    known = {name: side.pop() for name, side in sides.items() if len(side) == 1}
    return known | {f"{name}.success": True for name, _ in scored}
