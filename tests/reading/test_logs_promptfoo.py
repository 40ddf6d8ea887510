"""promptfoo's failed judges, and its tests that depend on each other."""

import pytest
from log_files import (
    LARGE,
    PROMPTFOO,
    accuracy,
    marks,
    noted,
    promptfoo_log,
    read,
    saved,
    without_totals,
)
from support import mended, serious

from occamkit import select

FAILED = {"pass": False, "score": 0, "metadata": {"graderError": True}}


@pytest.mark.parametrize(
    ("metric", "judged"),
    {
        "success": True,
        "score": True,
        "polite": True,
        "style": True,
        "short": False,
        "right": False,
    }.items(),
)
def test_a_failed_judge_spoils_just_the_metrics_that_it_feeds(metric, judged):
    log = read(PROMPTFOO / "judged.json.gz", metric=metric)
    assert [mark is None for mark in marks(log)] == [judged] * 3 + [False] * 9
    assert ("log-judge-failed" in noted(log)) == judged
    assert not any(note.serious for note in log.notes)


def with_grading(tmp_path, grading, **case):
    """A log with named metrics, whose first test passed and has this in its grading result."""
    log = promptfoo_log("named")
    first = next(result for result in log["results"]["results"] if result["testIdx"] == 0)
    first["gradingResult"] |= grading
    first["testCase"] |= case
    return saved(tmp_path, log)


def spoiled(path):
    metrics = ["success", "score", "right", "short"]
    return {metric for metric in metrics if marks(read(path, metric=metric))[0] is None}


@pytest.mark.parametrize(
    ("component", "metrics"),
    [
        (FAILED, "success score"),
        (FAILED | {"assertion": {"metric": "right"}}, "success score right"),
        (FAILED | {"assertion": {"metric": "right", "weight": 0}}, "right"),
        (FAILED | {"assertion": {"metric": "s{{ rest }}", "weight": 0}}, "short"),
        (FAILED | {"assertion": {"metric": "{{ name }}", "weight": 0}}, "right short"),
        (FAILED | {"namedScores": {"short": 0}}, "success score short"),
        ({"componentResults": [{"componentResults": [FAILED]}]}, "success score"),
        ({"assertion": {"metric": "short"}, "componentResults": [FAILED]}, "success score short"),
        ({"pass": True, "metadata": {"gradingIncomplete": True}}, "success score"),
        ({"pass": False, "metadata": {"graderError": False}}, ""),
    ],
)
def test_a_failure_is_found_at_any_depth(component, metrics, tmp_path):
    path = with_grading(tmp_path, {"componentResults": [component]})
    assert spoiled(path) == set(metrics.split())


def test_a_failure_of_the_whole_grading_spoils_every_metric(tmp_path):
    assert spoiled(with_grading(tmp_path, FAILED)) == {"success", "score", "right", "short"}


def test_a_scoring_function_may_use_an_assertion_without_weight(tmp_path):
    grading = {"componentResults": [FAILED | {"assertion": {"weight": 0}}]}
    path = with_grading(tmp_path, grading, assertScoringFunction="file://score.js")
    assert spoiled(path) == {"success", "score"}


def test_a_rating_in_the_viewer_overrides_the_judge(tmp_path):
    components = [FAILED | {"assertion": {"metric": "right"}}, {"assertion": {"type": "human"}}]
    assert spoiled(with_grading(tmp_path, {"componentResults": components})) == {"right"}


def sharing_variables(name):
    """A log whose first two tests have the same variables, and the second of them."""
    log = without_totals(promptfoo_log(name))
    second = next(result for result in log["results"]["results"] if result["testIdx"] == 1)
    second["testCase"]["vars"] = {"n": 1}
    return log, second


@pytest.mark.parametrize("failure", [{"gradingResult": FAILED}, {"failureReason": 2}])
def test_tests_that_share_variables_have_no_result_if_one_has_none(failure, tmp_path):
    log, second = sharing_variables("named")
    second |= failure
    assert marks(read(saved(tmp_path, log), metric="right")) == [None, *LARGE[2:]]


def test_a_test_without_the_metric_does_not_halve_its_twin(tmp_path):
    log, second = sharing_variables("named")
    del second["namedScores"]["right"]
    found = select(saved(tmp_path, log), metric="right")
    assert (found.rows, found.winner.mistakes, mended(found)) == (11, 1, ["log-tests-merged"])


def with_conversations(name):
    log = promptfoo_log()
    for result in log["results"]["results"]:
        if conversation := name(result["testIdx"]):
            result["testCase"]["metadata"]["conversationId"] = conversation
        result["testCase"]["vars"]["topic"] = result["testIdx"] // 3
    return log


def test_conversations_are_groups(tmp_path):
    path = saved(tmp_path, with_conversations(lambda test: f"chat {test % 3}"))
    assert (select(path).groups, select(path, group="topic").groups) == (3, 4)


def test_scenarios_are_refused_until_they_are_grouped(tmp_path):
    path = saved(tmp_path, with_conversations(lambda test: f"__scenario_{test % 3}__"))
    assert serious(select, path) == "log-scenarios"
    found = select(path, group="topic")
    assert (found.groups, accuracy(found)) == (4, pytest.approx(11 / 12))


def remembering(tmp_path, name):
    log = with_conversations(name)
    log["results"]["prompts"][0]["raw"] += "{{ _conversation }}"
    return saved(tmp_path, log)


def test_a_prompt_that_remembers_is_refused_until_conversations_are_named(tmp_path):
    path = remembering(tmp_path, lambda test: None)
    assert serious(select, path) == serious(select, path, group="topic") == "log-conversation"
    assert select(remembering(tmp_path, lambda test: f"chat {test // 2}")).groups == 6


def test_tests_without_a_conversation_are_remembered_as_one(tmp_path):
    path = remembering(tmp_path, lambda test: f"chat {test // 2}" if test < 8 else None)
    assert select(path).groups == 5
