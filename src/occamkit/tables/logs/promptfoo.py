"""What ``promptfoo eval --output`` writes, as JSON or as JSON Lines.

Its table has a column (``promptIdx``) for each prompt and provider, and a row (``testIdx``) for
each repeat of each test. So row numbers cannot be ids: an example is known by its variables.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from occamkit.errors import TableError, counted, quoted
from occamkit.notes import Note
from occamkit.spelling import option
from occamkit.tables.formats.json_text import json_lines
from occamkit.tables.formats.source import Source
from occamkit.tables.logs.attempts import Attempt, Log
from occamkit.tables.logs.choices import choose, describe, name_apart, refuse_flag
from occamkit.tables.logs.records import (
    Examples,
    Record,
    as_mark,
    digest,
    facts,
    field,
    read_document,
    record,
)

# ResultFailureReason.ERROR. The text in "error" tells nothing, as a failed assertion sets it too.
_ERROR = 2
_CONVERSATION, _SCENARIO = "conversationId", "(scenario)"
_RUNTIME_VARIABLES = {"__evalId", "__evalStepId", "__repeatIndex", "_conversation", "sessionId"}


class _Column(NamedTuple):
    provider: str
    prompt: str


class _Result(NamedTuple):
    test: int
    group: str
    column: int
    heading: _Column
    id: str
    assertions: str
    values: Record
    about: dict[str, str]
    place: str


@dataclass(frozen=True)
class _Run:
    name: str
    columns: dict[int, _Column]
    results: Sequence[_Result]
    scenarios: bool = False
    remembers: bool = False


def read_promptfoo(
    documents: Sequence[Source],
    line_files: Sequence[Source],
    task: str | None,
    metric: str | None,
    filter: str | None,
) -> Log:
    where = describe([*documents, *line_files])
    refuse_flag("task", task, "promptfoo", where)
    refuse_flag("filter", filter, "promptfoo", where)
    runs = [_read_json(source) for source in documents]
    runs += [_read_lines(source.name, source.text()) for source in line_files]
    results = [result for run in runs for result in run.results]
    if not any(result.assertions for result in results):
        raise TableError(f"{where}: no test has an assertion, so passing says nothing.")
    found = (name for result in results for name in result.values)
    metric = choose("metric", "success" if metric is None else metric, found, where)

    names = _names(runs)
    attempts: list[Attempt] = []
    notes: list[Note] = []
    examples = Examples("assertions")
    for index, run in enumerate(runs):
        tests = _tests(run)
        for id, parts in tests.items():
            examples.check(id, digest(sorted(parts)), next(iter(parts.values()))[0].place)
            for column, mark, place in _marks(list(parts.values()), metric):
                attempts.append(Attempt(id, names[index, column], mark, place))
        notes += _notes(run, shared=sum(len(parts) > 1 for parts in tests.values()))
    what = f"{counted(len(runs), 'promptfoo log')} (metric {quoted(metric)})"
    about = {result.id: result.about for result in results}
    group = _CONVERSATION if any(_CONVERSATION in each for each in about.values()) else None
    if group:  # A test outside any conversation stands alone.
        about = {id: {_CONVERSATION: f"test {id}"} | each for id, each in about.items()}
    return Log(
        what, list(names.values()), attempts, notes, about, group, [*_entangled(runs, group)][:1]
    )


def _entangled(runs: Sequence[_Run], group: str | None) -> Iterator[Note]:
    """Tests that depend on each other in a way that the log does not sort into groups."""
    for run in runs:
        if run.scenarios or any(_SCENARIO in result.about for result in run.results):
            yield Note(
                "log-scenarios",
                f"{run.name} has scenarios, which run the same tests under several settings, so "
                f"its rows are not independent. Give {option('group')} the variable that names the "
                "examples of which you will meet new ones.",
                serious=True,
            )
        elif run.remembers and not group:
            yield Note(
                "log-conversation",
                f"A prompt in {run.name} uses _conversation, so each test depends on the earlier "
                "ones. Give each separate conversation a conversationId in its metadata.",
                serious=True,
            )


def _read_json(source: Source) -> _Run:
    name, document = source.name, read_document(source)
    summary = field(document, "results", dict, name)
    results = [
        _result(value, f"{name}, result {number}")
        for number, value in enumerate(field(summary, "results", list, name), 1)
    ]
    prompts = [record(prompt, name) for prompt in field(summary, "prompts", list, name, [])]
    columns = {
        index: _Column(field(prompt, "provider", str, name), field(prompt, "label", str, name, ""))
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
        scenarios=bool(field(document, "config", dict, name, {}).get("scenarios")),
        remembers=any("_conversation" in str(prompt.get("raw")) for prompt in prompts),
    )


def _read_lines(name: str, blocks: Iterator[str]) -> _Run:
    lines = json_lines(blocks, name)
    return _run(name, {}, [_result(value, f"{name}, line {line}") for line, value in lines])


def _run(name: str, columns: dict[int, _Column], results: list[_Result]) -> _Run:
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
    return _Run(name, dict(sorted(columns.items())), sorted(results, key=lambda r: r[:3]))


def _result(value: object, place: str) -> _Result:
    result = record(value, place)
    case = field(result, "testCase", dict, place)
    variables = field(case, "vars", dict, place, {})
    variables = {k: v for k, v in variables.items() if k not in _RUNTIME_VARIABLES}
    assertions = field(case, "assert", list, place, [])
    provider = field(result, "provider", dict, place, {})
    values = field(result, "namedScores", dict, place, {})
    values |= {"success": field(result, "success", bool, place), "score": result.get("score")}
    about = facts(case.get("metadata")) | facts(variables)
    if about.get(_CONVERSATION, "").startswith("__scenario_"):  # promptfoo's own name for one.
        about[_SCENARIO] = about.pop(_CONVERSATION)
    elif _CONVERSATION in about:  # The same words in another conversation are another example.
        variables[_CONVERSATION] = about[_CONVERSATION]
    text = json.dumps(variables, sort_keys=True)
    return _Result(
        test=field(result, "testIdx", int, place),
        group=field(result, "repeatGroupId", str, place, ""),
        column=field(result, "promptIdx", int, place),
        heading=_Column(
            field(provider, "label", str, place, "") or field(provider, "id", str, place, ""),
            field(field(result, "prompt", dict, place, {}), "label", str, place, ""),
        ),
        id=f"{text[:36]} {digest(variables)}" if variables else "",
        assertions=digest(assertions) if assertions else "",
        values=dict.fromkeys(values) if result.get("failureReason") == _ERROR else values,
        about=about,
        place=place,
    )


def _names(runs: Sequence[_Run]) -> dict[tuple[int, int], str]:
    """The name of each column of each run. It mentions the prompt only if there are several."""
    several = len({column.prompt for run in runs for column in run.columns.values()}) > 1
    described = {}
    for index, run in enumerate(runs):
        for number, (provider, prompt) in run.columns.items():
            name = f"{provider} / {' '.join(prompt.split())[:60]}" if several else provider
            described[index, number] = name or "unnamed", Path(run.name).name
    return dict(zip(described, name_apart(list(described.values())), strict=True))


def _tests(run: _Run) -> dict[str, dict[str, list[_Result]]]:
    """The results that were checked, by example and then by their assertions."""
    tests: dict[str, dict[str, list[_Result]]] = defaultdict(lambda: defaultdict(list))
    # Variables may change as a run goes on, so what promptfoo calls one test keeps its first id.
    first: dict[str | int, _Result] = {}
    for result in run.results:
        test = first.setdefault(result.group or result.test, result)
        if not test.assertions:
            continue
        if not test.id:
            raise TableError(
                f"{result.place}: this test has no variables, which are what tells an example "
                "from a repeat. Give every test 'vars', and unset PROMPTFOO_STRIP_TEST_VARS."
            )
        tests[test.id][test.assertions].append(result)
    return tests


def _marks(
    parts: Sequence[Sequence[_Result]], metric: str
) -> Iterator[tuple[int, float | None, str]]:
    """The column, mark and place of each repeat of one example: the mean over its tests."""
    repeats: dict[tuple[int, int], list[_Result]] = defaultdict(list)
    for results in parts:
        order = {test: k for k, test in enumerate(dict.fromkeys(r.test for r in results))}
        for result in results:
            repeats[order[result.test], result.column].append(result)
    for (_, column), results in sorted(repeats.items()):
        marks = [(as_mark(r.values.get(metric), metric, r.place), r.place) for r in results]
        known = [(mark, place) for mark, place in marks if mark is not None]
        # A mean could hide a score outside [0, 1] from the caller's check.
        if outside := [(mark, place) for mark, place in known if not 0 <= mark <= 1]:
            if len(parts) > 1:
                raise TableError(
                    f"{outside[0][1]}: tests that share their variables need marks in [0,1]."
                )
            yield column, *outside[0]
        else:
            mean = sum(mark for mark, _ in known) / len(parts) if known else None
            yield column, mean, results[0].place


def _notes(run: _Run, shared: int) -> Iterator[Note]:
    if unchecked := len({r.group or r.test for r in run.results if not r.assertions}):
        yield Note(
            "log-tests-unchecked",
            f"Left out {counted(unchecked, 'test')} in {run.name} with no assertion to fail.",
        )
    if shared:
        yield Note(
            "log-tests-merged",
            f"In {run.name}, tests with the same variables are not independent, so they were "
            f"averaged, within {counted(shared, 'example')}.",
        )
