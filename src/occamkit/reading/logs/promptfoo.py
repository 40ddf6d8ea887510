"""promptfoo's results as attempts, with the conversations and scenarios that tie them together."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from occamkit.errors import TableError, counted, quoted
from occamkit.notes import Mend, Note
from occamkit.reading.formats.source import Source
from occamkit.reading.logs.attempts import Log, LoggedAttempt
from occamkit.reading.logs.choices import choose, describe, name_apart, refuse_flag
from occamkit.reading.logs.coverage import covered
from occamkit.reading.logs.promptfoo_files import (
    CONVERSATION,
    SCENARIO,
    PromptfooResult,
    PromptfooRun,
    read_json,
    read_lines,
)
from occamkit.reading.logs.promptfoo_plan import extent
from occamkit.reading.logs.promptfoo_totals import check_totals
from occamkit.reading.logs.records import Examples, digest
from occamkit.reading.logs.reported import judge_failed
from occamkit.spelling import option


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
    runs = [read_json(source) for source in documents]
    runs += [read_lines(source.name, source.text()) for source in line_files]
    results = [result for run in runs for result in run.results]
    if not any(result.assertions for result in results):
        raise TableError(f"{where}: no test has an assertion, so passing says nothing.")
    found = (name for result in results for name in result.values)
    metric = choose("metric", "success" if metric is None else metric, found, where)

    names = _names(runs)
    attempts: list[LoggedAttempt] = []
    notes: list[Note] = []
    if_skipped: list[Note] = []
    extents = []
    examples = Examples("assertions")
    for index, run in enumerate(runs):
        tests = _tests(run)
        for id, parts in tests.items():
            examples.check(id, digest(sorted(parts)), next(iter(parts.values()))[0].place)
            for column, mark, place in _marks(list(parts.values()), metric):
                attempts.append(LoggedAttempt(id, names[index, column], mark, place))
        notes += _notes(run, shared=sum(len(parts) > 1 for parts in tests.values()))
        notes += judge_failed(run.name, sum(metric in result.unjudged for result in run.results))
        notes += check_totals(run, metric)
        if_skipped += check_totals(run, metric, skipping=True)
        if run.columns:
            extents.append(extent(run, names[index, min(run.columns)], examples=len(tests)))
    about = {result.id: result.about for result in results}
    group = CONVERSATION if any(CONVERSATION in each for each in about.values()) else None
    if group:
        # Tests outside any conversation stand alone, unless a prompt remembers them as one.
        remembers = any(run.remembers for run in runs)
        about = {
            id: {CONVERSATION: "(none)" if remembers else f"test {id}"} | each
            for id, each in about.items()
        }
    else:
        notes += _conversation(runs)
    what = f"{counted(len(runs), 'promptfoo log')} (metric {quoted(metric)})"
    candidates = list(names.values())
    scenarios = _scenarios(runs)
    log = Log(what, candidates, attempts, notes, about, group, scenarios, if_skipped=if_skipped)
    return covered(log, extents)


def _scenarios(runs: Sequence[PromptfooRun]) -> list[Note]:
    for run in runs:
        if run.config.get("scenarios") or any(SCENARIO in r.about for r in run.results):
            message = (
                f"{run.name} has scenarios, which run the same tests under several settings, so "
                f"its rows are not independent. Give {option('group')} the variable that names the "
                "examples of which you will meet new ones."
            )
            return [Note("log-scenarios", message, serious=True)]
    return []


def _conversation(runs: Sequence[PromptfooRun]) -> list[Note]:
    for run in runs:
        if run.remembers:
            message = (
                f"A prompt in {run.name} uses _conversation, so each test depends on the earlier "
                "ones. Give each separate conversation a conversationId in its tests' metadata, "
                "and run them again."
            )
            return [Note("log-conversation", message, serious=True)]
    return []


def _names(runs: Sequence[PromptfooRun]) -> dict[tuple[int, int], str]:
    """The name of each column of each run. It mentions the prompt only if there are several."""
    several = len({column.prompt for run in runs for column in run.columns.values()}) > 1
    described = {}
    for index, run in enumerate(runs):
        for number, (provider, prompt) in run.columns.items():
            name = f"{provider} / {' '.join(prompt.split())[:60]}" if several else provider
            described[index, number] = name or "unnamed", Path(run.name).name
    return dict(zip(described, name_apart(list(described.values())), strict=True))


def _tests(run: PromptfooRun) -> dict[str, dict[str, list[PromptfooResult]]]:
    """The results that were checked, by example and then by their assertions."""
    tests: dict[str, dict[str, list[PromptfooResult]]] = defaultdict(lambda: defaultdict(list))
    # Variables may change as a run goes on, so what promptfoo calls one test keeps its first id.
    first: dict[str | int, PromptfooResult] = {}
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
    parts: Sequence[Sequence[PromptfooResult]], metric: str
) -> Iterator[tuple[int, float | None, str]]:
    """The column, mark and place of each repeat of one example: the mean over its tests."""
    measured = [part for part in parts if any(r.crashed or metric in r.values for r in part)]
    parts = measured or parts
    repeats: dict[tuple[int, int], list[PromptfooResult]] = defaultdict(list)
    for results in parts:
        order = {test: k for k, test in enumerate(dict.fromkeys(r.test for r in results))}
        for result in results:
            repeats[order[result.test], result.column].append(result)
    for (_, column), results in sorted(repeats.items()):
        marks = [mark for result in results if (mark := result.mark(metric)) is not None]
        place = results[0].place
        # A mean could hide a score outside [0, 1] from the caller's check.
        if len(parts) > 1 and not all(0 <= mark <= 1 for mark in marks):
            raise TableError(f"{place}: tests that share their variables need marks in [0,1].")
        yield column, math.fsum(marks) / len(marks) if len(marks) == len(parts) else None, place


def _notes(run: PromptfooRun, shared: int) -> Iterator[Note]:
    if unchecked := len({r.group or r.test for r in run.results if not r.assertions}):
        yield Mend(
            "log-tests-unchecked",
            f"Left out {counted(unchecked, 'test')} in {run.name} with no assertion to fail.",
        )
    if shared:
        yield Mend(
            "log-tests-merged",
            f"In {run.name}, tests with the same variables are not independent, so they were "
            f"averaged, within {counted(shared, 'example')}.",
        )
