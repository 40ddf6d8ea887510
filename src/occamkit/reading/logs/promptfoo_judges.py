"""The scores of a promptfoo result that rest on a judge which failed.

promptfoo scores a judge's outage, or a verdict that it cannot parse, as a failed assertion. Only a
flag in the metadata of that assertion's result tells it from a wrong answer.
"""

import re
from collections.abc import Collection, Iterator

from occamkit.reading.logs.records import Record, field, records

_OVERALL = ("success", "score")
# A red-team test gets the second if the judge failed on some of its turns. It may then even pass.
_FLAGS = ("graderError", "gradingIncomplete")
_TEMPLATE = re.compile(r"\{[{%].*[}%]\}", re.DOTALL)


def unjudged(grading: Record, case: Record, metrics: Collection[str], place: str) -> frozenset[str]:
    """Those of a result's ``metrics`` to which a failed judge contributed.

    That holds even if the other assertions settle the test. Otherwise only their failures would
    be kept, and the results that remain would be no fair sample.
    """
    if _is_flagged(grading, place):
        return frozenset(metrics)
    spoiled: set[str] = set()
    components = records(grading, "componentResults", place)
    for component in components:
        for assertion in _spoiled_assertions(component, place):
            spoiled.update(_named(assertion.get("metric"), metrics))
            if assertion.get("weight") != 0 or case.get("assertScoringFunction"):
                spoiled.update(_OVERALL)
    if any(_assertion(component, place).get("type") == "human" for component in components):
        spoiled.difference_update(_OVERALL)  # A rating in promptfoo's viewer overrides the judge.
    return frozenset(spoiled)


def _spoiled_assertions(component: Record, place: str) -> Iterator[Record]:
    """The assertions in a component whose judge failed, and the sets that hold them."""
    inner = [
        assertion
        for each in records(component, "componentResults", place)
        for assertion in _spoiled_assertions(each, place)
    ]
    yield from inner
    if _is_flagged(component, place):
        assertion = _assertion(component, place)
        yield assertion
        for name in field(component, "namedScores", dict, place, {}):
            yield assertion | {"metric": name}
    elif any(assertion.get("weight") != 0 for assertion in inner):
        yield _assertion(component, place)


def _is_flagged(result: Record, place: str) -> bool:
    metadata = field(result, "metadata", dict, place, {})
    return any(metadata.get(flag) for flag in _FLAGS)


def _assertion(component: Record, place: str) -> Record:
    """What was asserted. A set of assertions is described in its metadata."""
    of_set = field(field(component, "metadata", dict, place, {}), "assertionSet", dict, place, {})
    return of_set or field(component, "assertion", dict, place, {})


def _named(name: object, metrics: Collection[str]) -> list[str]:
    """The metrics that an assertion's ``metric`` may stand for, as it is logged unrendered.

    >>> _named("tone_{{ language }}", ["tone_en", "length", "success"])
    ['tone_en']
    """
    if not isinstance(name, str):
        return []
    if not (template := _TEMPLATE.search(name)):
        return [name]
    start, end = name[: template.start()], name[template.end() :]
    named = (metric for metric in metrics if metric not in _OVERALL)
    return [metric for metric in named if metric.startswith(start) and metric.endswith(end)]
