"""What ``promptfoo eval --output`` writes, as JSON or as JSON Lines.

Its table has a column (``promptIdx``) for each prompt and provider, and a row (``testIdx``) for
each repeat of each test. So row numbers cannot be ids: an example is known by its variables.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from occamkit.errors import TableError
from occamkit.reading.formats.json_text import json_lines
from occamkit.reading.formats.source import Source
from occamkit.reading.logs.promptfoo_judges import unjudged
from occamkit.reading.logs.records import (
    Record,
    as_mark,
    digest,
    facts,
    field,
    read_document,
    record,
    records,
)

# ResultFailureReason.ERROR. The text in "error" tells nothing, as a failed assertion sets it too.
_ERROR = 2
CONVERSATION, SCENARIO = "conversationId", "(scenario)"
_RUNTIME_VARIABLES = {"__evalId", "__evalStepId", "__repeatIndex", "_conversation", "sessionId"}


class PromptfooColumn(NamedTuple):
    provider: str
    prompt: str


class PromptfooResult(NamedTuple):
    """One cell of promptfoo's table.

    ``values`` are its scores as promptfoo counts them, and ``weights`` what each named one weighs
    in its column's total, if the log says. ``unjudged`` names those that a failed judge fed.
    """

    test: int
    group: str
    column: int
    heading: PromptfooColumn
    id: str
    assertions: str
    values: Record
    weights: Record | None
    unjudged: frozenset[str]
    crashed: bool
    variables: Record
    about: dict[str, str]
    place: str

    def mark(self, metric: str) -> float | None:
        if self.crashed or metric in self.unjudged:
            return None
        return as_mark(self.values.get(metric), metric, self.place)


@dataclass(frozen=True)
class PromptfooRun:
    """One file. JSON Lines lack the ``config``, and the ``totals`` of each column."""

    name: str
    columns: dict[int, PromptfooColumn]
    results: Sequence[PromptfooResult]
    config: Record
    totals: Sequence[Record] = ()
    repeat: int = 1
    remembers: bool = False


def read_json(source: Source) -> PromptfooRun:
    name = source.name
    document = read_document(source)
    summary = field(document, "results", dict, name)
    results = [
        _result(value, f"{name}, result {number}")
        for number, value in enumerate(field(summary, "results", list, name), 1)
    ]
    prompts = records(summary, "prompts", name)
    columns = {
        index: PromptfooColumn(
            field(prompt, "provider", str, name), field(prompt, "label", str, name, "")
        )
        for index, prompt in enumerate(prompts)
    }
    repeat = field(field(document, "runtimeOptions", dict, name, {}), "repeat", int, name, 1)
    if repeat > 1 and not any(result.group for result in results):
        tests = {result.test: result.id for result in results}
        if len(set(tests.values())) * repeat > len(tests):
            raise TableError(
                f"{name} was made with --repeat, but its repeats cannot be matched up by their "
                "variables. Run it to the end with a newer promptfoo, or without --repeat."
            )
    return replace(
        _run(name, columns, results),
        config=field(document, "config", dict, name, {}),
        totals=[field(prompt, "metrics", dict, name, {}) for prompt in prompts],
        repeat=max(repeat, 1),
        remembers=any("_conversation" in str(prompt.get("raw")) for prompt in prompts),
    )


def read_lines(name: str, blocks: Iterator[str]) -> PromptfooRun:
    lines = json_lines(blocks, name)
    run = _run(name, {}, [_result(value, f"{name}, line {line}") for line, value in lines])
    # A prompt that has no label of its own is labelled with its template.
    return replace(run, remembers=any("_conversation" in c.prompt for c in run.columns.values()))


def _run(
    name: str, columns: dict[int, PromptfooColumn], results: list[PromptfooResult]
) -> PromptfooRun:
    cells = set()
    for result in results:
        columns.setdefault(result.column, result.heading)
        if (result.test, result.column) in cells:
            raise TableError(
                f"{result.place}: test {result.test} of prompt {result.column} appears again, so "
                "this file mixes runs. Give each run's own file."
            )
        cells.add((result.test, result.column))
    # Results are written as they finish, but repeats are numbered in order.
    return PromptfooRun(
        name, dict(sorted(columns.items())), sorted(results, key=lambda r: r[:3]), {}
    )


def _result(value: object, place: str) -> PromptfooResult:
    result = record(value, place)
    case = field(result, "testCase", dict, place)
    variables = field(case, "vars", dict, place, {})
    variables = {k: v for k, v in variables.items() if k not in _RUNTIME_VARIABLES}
    assertions = field(case, "assert", list, place, [])
    provider = field(result, "provider", dict, place, {})
    values = field(result, "namedScores", dict, place, {})
    grading = field(result, "gradingResult", dict, place, {})
    values |= {"success": field(result, "success", bool, place), "score": result.get("score")}
    about = facts(case.get("metadata")) | facts(variables)
    if about.get(CONVERSATION, "").startswith("__scenario_"):  # promptfoo's own name for one.
        about[SCENARIO] = about.pop(CONVERSATION)
    elif CONVERSATION in about:  # The same words in another conversation are another example.
        variables[CONVERSATION] = about[CONVERSATION]
    text = json.dumps(variables, sort_keys=True)
    return PromptfooResult(
        test=field(result, "testIdx", int, place),
        group=field(result, "repeatGroupId", str, place, ""),
        column=field(result, "promptIdx", int, place),
        heading=PromptfooColumn(
            field(provider, "label", str, place, "") or field(provider, "id", str, place, ""),
            field(field(result, "prompt", dict, place, {}), "label", str, place, ""),
        ),
        id=f"{text[:36]} {digest(variables)}" if variables else "",
        assertions=digest(assertions) if assertions else "",
        values=values,
        weights=field(grading, "namedScoreWeights", dict, place, {}) if grading else None,
        unjudged=unjudged(grading, case, values, place),
        crashed=result.get("failureReason") == _ERROR,
        variables=variables,
        about=about,
        place=place,
    )
