"""What tools export. Each input is built here, in the shape that its tool writes."""

import gzip
import json
import re
import zipfile

import numpy as np
import polars as pl
import pytest
from log_files import LM_EVAL
from support import codes, mended, mistakes, refusal

import occamkit
from occamkit.errors import TableError

ROWS = 30


def marks(seed, rows=ROWS):
    return np.random.default_rng(seed).integers(0, 2, rows).tolist()


@pytest.fixture
def dump(write):
    return lambda document, name, **style: write(json.dumps(document, **style), name)


def changes(old, new):
    gains = np.subtract(new, old)
    return (gains > 0).sum(), (gains < 0).sum()


# JUnit XML


def case_xml(name, inside="", classname="evals"):
    return f'<testcase classname="{classname}" name="{name}" time="0.1">{inside}</testcase>'


def suite_xml(cases, name="evals", **counts):
    said = "".join(f' {key}="{count}"' for key, count in ({"tests": len(cases)} | counts).items())
    return f'<testsuite name="{name}"{said}>{"".join(cases)}</testsuite>'


def cases_xml(passed, **where):
    return [case_xml(f"t{n}", "" if ok else "<failure/>", **where) for n, ok in enumerate(passed)]


@pytest.mark.parametrize(
    "saved",
    [
        lambda suite: suite.encode(),
        lambda suite: f'\n<?xml version="1.0"?><!-- é --><testsuites>{suite}</testsuites>'.encode(),
        lambda suite: f'<?xml version="1.0" encoding="UTF-16"?>{suite}'.encode("utf-16"),
        lambda suite: f'<testsuite name="all" tests="{ROWS}">{suite}</testsuite>'.encode(
            "utf-8-sig"
        ),
        lambda suite: gzip.compress(suite.encode()),
    ],
)
def test_junit_has_a_row_for_each_test(write, saved):
    found = occamkit.select(write(saved(suite_xml(cases_xml(marks(0)))), "report.xml"))
    assert (found.rows, mistakes(found)) == (ROWS, {"report": marks(0).count(0)})


@pytest.mark.parametrize(
    ("inside", "is_missing"),
    [
        ("<skipped/>", True),
        ("<error/>", True),
        ("<flakyError/>", True),
        ('<skipped type="pytest.xfail"/>', False),
        ("<flakyFailure/>", False),
        ("<failure/><rerunFailure/>", False),
    ],
)
def test_a_test_that_did_not_pass_at_once_is_no_pass(write, inside, is_missing):
    path = write(suite_xml([*cases_xml([1] * ROWS), case_xml("odd", inside)]), "report.xml")
    assert occamkit.select(path).winner.mistakes == 1
    assert occamkit.select(path, gaps="skip").rows == ROWS + (not is_missing)


@pytest.mark.parametrize("name", ["pytest", "renamed"])
def test_pytest_writes_the_failed_run_of_a_flaky_test_as_a_pass(write, name):
    cases = [*cases_xml([1] * ROWS), case_xml("flaky"), case_xml("flaky")]
    found = occamkit.select(write(suite_xml(cases, name, tests=ROWS + 1), "report.xml"))
    assert (found.rows, found.winner.mistakes, mended(found)) == (31, 1, ["log-tests-rerun"])


def test_tests_of_one_name_must_all_pass(write):
    twins = [case_xml("a"), case_xml("a"), case_xml("b"), case_xml("b", "<failure/>")]
    found = occamkit.select(write(suite_xml(twins), "report.xml"))
    assert (found.rows, found.winner.mistakes, mended(found)) == (2, 1, ["log-tests-merged"])


def test_a_suites_own_counts_are_checked(write):
    cases = cases_xml([1] * ROWS)
    assert occamkit.select(write(suite_xml(cases, tests=50), "a.xml")).winner.mistakes == 20
    crashed = f"<testsuites>{suite_xml(cases)}{suite_xml([], 'other', errors=1)}</testsuites>"
    assert refusal(occamkit.select, write(crashed, "b.xml")).code == "log-score-differs"


def test_a_folder_with_a_report_for_each_class_is_one_run(write):
    for seed, folder in enumerate(["old", "new"]):
        for name, part in ("A", marks(seed)[:10]), ("B", marks(seed)[10:]):
            write(suite_xml(cases_xml(part, classname=name)), f"{folder}/TEST-{name}.xml")
    found = occamkit.compare("old", "new")
    assert (found.old, found.rows) == ("old", ROWS)
    assert (found.fixed, found.broken) == changes(marks(0), marks(1))
    with pytest.raises(TableError, match="shares no example"):
        occamkit.compare("old/TEST-A.xml", "old/TEST-B.xml")


def test_the_copies_that_testng_writes_are_no_candidates(write):
    for name in "TEST-TestSuite", "junitreports/TEST-evals", "Nightly/All tests":
        write(suite_xml(cases_xml(marks(0))), f"reports/{name}.xml")
    assert occamkit.select("reports").tried == 3
    write("<testng-results/>", "reports/testng-results.xml")
    assert mistakes(occamkit.select("reports")) == {"TEST-TestSuite": marks(0).count(0)}


def test_a_property_of_the_tests_may_be_the_metric(write):
    inside = (
        '<properties><property name="f1" value="0.25"/><property name="by" value="x"/></properties>'
    )
    path = write(suite_xml([case_xml(n, inside) for n in range(8)]), "report.xml")
    assert occamkit.select(path, metric="f1").winner.mistakes == 6


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('<!DOCTYPE a [<!ENTITY e "ee">]><testsuite name="&e;"/>', "document type"),
        ("<testsuite>\n<testcase name='a'>", "line 2"),
        ("<testsuites/>", "no results"),
        ("<testsuite><testcase/></testsuite>", "no name"),
    ],
)
def test_bad_xml_is_refused(cli, write, content, cause):
    assert cli("select", write(content, "report.xml")).refused("report.xml", cause)


# SWE-bench


def tasks(numbers):
    return [f"acme__tool-{n}" for n in numbers]


def swe_report(resolved, **more):
    return {
        "total_instances": len(resolved) + sum(map(len, more.values())),
        "resolved_ids": tasks(np.flatnonzero(resolved)),
        "unresolved_ids": tasks(np.flatnonzero(np.equal(resolved, 0))),
    } | more


def early_report(resolved):
    generated = tasks(range(len(resolved)))
    return {
        "no_generation": [],
        "generated": generated,
        "resolved": tasks(np.flatnonzero(resolved)),
    }


@pytest.mark.parametrize("report", [swe_report, early_report])
@pytest.mark.parametrize("indent", [None, 4])
def test_swe_bench_lists_ids(dump, report, indent):
    paths = [dump(report(marks(n)), f"{n}.json", indent=indent) for n in range(2)]
    found = occamkit.compare(*paths)
    assert (found.rows, found.fixed, found.broken) == (ROWS, *changes(marks(0), marks(1)))


@pytest.mark.parametrize("kind", ["empty_patch_ids", "error_ids", "incomplete_ids"])
def test_tasks_that_were_not_graded_still_count(dump, kind):
    path = dump(swe_report([1] * ROWS, **{kind: tasks(range(100, 110))}), "report.json")
    found = occamkit.select(path)
    assert (found.rows, found.winner.mistakes) == (40, 10)
    assert ("missing" in codes(found)) == (kind != "empty_patch_ids")


def test_a_partial_run_cannot_skip_the_tasks_that_it_left_out(dump):
    path = dump(swe_report([1] * ROWS, incomplete_ids=tasks(range(100, 110))), "report.json")
    assert refusal(occamkit.select, path, gaps="skip").code == "log-limited"


def test_the_total_counts_tasks_that_no_list_names(dump):
    path = dump(swe_report([1] * ROWS) | {"total_instances": 50}, "report.json")
    assert occamkit.select(path).winner.mistakes == 20


@pytest.mark.parametrize(
    "report",
    [
        {"resolved": tasks(range(9))},
        {"no_generation": tasks([20]), "no_logs": [], "resolved": tasks(range(9))},
        {"total_instances": 30, "resolved_ids": tasks(range(9))},
    ],
)
def test_a_list_of_resolved_ids_alone_is_refused(cli, dump, report):
    assert cli("select", dump(report, "results.json")).refused("not all that were tried")


def test_a_report_without_a_total_must_be_of_a_whole_set(dump):
    assert occamkit.select(dump(early_report(marks(0, 300)), "lite.json")).rows == 300
    path = dump(early_report(marks(0, 249)), "some.json")
    assert refusal(occamkit.select, path).code == "log-limited"


def test_a_table_with_a_column_called_resolved_stays_a_table(dump):
    path = dump({"id": tasks(range(3)), "resolved": ["pass", "fail", "pass"]}, "table.json")
    assert mistakes(occamkit.select(path)) == {"resolved": 1}


# tau-bench


def trials(rewards, about=lambda task: {}):
    return [
        {
            "task_id": task,
            "reward": float(reward),
            "info": {"task": {"instruction": f"Do {task}.", **about(task)}, "source": f"s{reward}"},
            "traj": [],
            "trial": trial,
        }
        for trial, row in enumerate(rewards)
        for task, reward in enumerate(row)
    ]


@pytest.mark.parametrize("options", [{}, {"candidates": "reward", "cells": "marks"}])
def test_the_trials_of_a_task_are_one_row(dump, options):
    rewards = [marks(n) for n in range(3)]
    found = occamkit.select(dump(trials(rewards)[::-1], "run.json"), **options)
    assert (found.rows, found.winner.error) == (ROWS, pytest.approx(1 - np.mean(rewards)))


def test_where_only_failures_were_tried_again_the_first_trial_counts(dump):
    again = [
        each for each in trials([marks(0), [1] * ROWS])[ROWS:] if not marks(0)[each["task_id"]]
    ]
    found = occamkit.select(dump(again + trials([marks(0)]), "run.json"))
    assert found.winner.mistakes == marks(0).count(0)


def test_the_tasks_of_one_customer_are_a_group(dump):
    path = dump(trials([marks(0)], lambda task: {"user_id": f"u{task // 2}"}), "run.json")
    assert occamkit.select(path).groups == ROWS // 2


def test_a_crash_is_no_result(dump):
    items = trials([[1] * ROWS])
    items[3] |= {"reward": 0.0, "info": {"error": "rate limit"}}
    assert occamkit.select(dump(items, "run.json"), gaps="skip").rows == ROWS - 1


@pytest.mark.parametrize(("name", "first"), [("m_range_0-30_user-u.json", 0), ("run.json", 5)])
def test_a_range_of_tasks_is_no_sample(dump, name, first):
    assert refusal(occamkit.select, dump(trials([marks(0)])[first:], name)).code == "log-limited"


def test_a_zip_does_not_hide_a_range_of_tasks(write):
    path = write("", "run.zip")
    with zipfile.ZipFile(path, "w") as archive:
        items = [{"task_id": n, "reward": 1.0, "info": {}, "trial": 0} for n in range(ROWS)]
        archive.writestr(f"agent_range_0-{ROWS}_user-llm.json", json.dumps(items))
    assert refusal(occamkit.select, path).code == "log-limited"


def test_runs_on_other_tasks_are_not_paired(dump):
    other = trials([marks(1)], lambda task: {"instruction": "Fly."})
    with pytest.raises(TableError, match="differs"):
        occamkit.compare(dump(trials([marks(0)]), "a.json"), dump(other, "b.json"))


# DeepEval


def deepeval_cases(scores, name="Tone", rising=True, threshold=0.5, key="metricsData"):
    cases = []
    for n, score in enumerate(scores):
        success = (score >= threshold) == rising
        metric = {"name": name, "threshold": threshold, "success": success, "score": score}
        cases.append({"name": f"case_{n}", "input": f"Ask {n}", "success": success, key: [metric]})
    return cases


def scores(seed):
    return [0.75 if mark else 0.25 for mark in marks(seed)]


@pytest.mark.parametrize(
    "document",
    [
        {"testCases": deepeval_cases(scores(0)), "metricsScores": [{"metric": "Tone"}]},
        {"testRunData": {"testCases": [], "conversationalTestCases": deepeval_cases(scores(0))}},
        {"test_results": deepeval_cases(scores(0), key="metrics_data")},
    ],
)
def test_deepeval_has_a_verdict_and_scores(dump, document):
    path = dump(document, "run.json")
    assert occamkit.select(path).winner.mistakes == marks(0).count(0)
    assert occamkit.select(path, metric="Tone.success").winner.mistakes == marks(0).count(0)
    assert occamkit.select(path, metric="Tone").winner.error == pytest.approx(
        1 - np.mean(scores(0))
    )


def test_test_cases_are_paired_by_their_input(dump):
    new = deepeval_cases(scores(1))[::-1]
    for n, case in enumerate(new):
        case["name"] = f"case_{n}"
    old = dump({"testCases": deepeval_cases(scores(0))}, "old.json")
    found = occamkit.compare(old, dump({"testCases": new}, "new.json"))
    assert (found.fixed, found.broken) == changes(marks(0), marks(1))


def test_the_threshold_shows_that_lower_is_better(dump):
    path = dump({"testCases": deepeval_cases([0.125] * ROWS, "Bias", rising=False)}, "old.json")
    assert occamkit.select(path, metric="Bias").winner.error == 0.125
    with pytest.raises(TableError, match="lower 'Bias' is better"):
        occamkit.select(path, metric="Bias", cells="marks")
    flipped = dump({"testCases": deepeval_cases([0.875] * ROWS, "Bias")}, "new.json")
    with pytest.raises(TableError, match="scored alike"):
        occamkit.compare(path, flipped, metric="Bias")


def test_verdicts_at_other_thresholds_are_not_compared(dump):
    old = dump({"testCases": deepeval_cases(scores(0))}, "old.json")
    new = dump({"testCases": deepeval_cases(scores(0), threshold=0.1)}, "new.json")
    with pytest.raises(TableError, match="what it takes to pass"):
        occamkit.compare(old, new)
    assert occamkit.compare(old, new, metric="Tone").gain == 0


@pytest.mark.parametrize("metric", [None, "Tone"])
def test_a_failed_judge_or_no_judge_is_no_result(dump, metric):
    cases = deepeval_cases([0.75] * ROWS)
    cases[0]["metricsData"][0] |= {"error": "timeout", "score": 0, "success": False}
    cases[1]["metricsData"] = []
    found = occamkit.select(dump({"testCases": cases}, "run.json"), metric=metric, gaps="skip")
    assert (found.rows, "log-judge-failed" in mended(found)) == (ROWS - 2, True)


def test_one_input_may_have_a_test_for_each_metric(dump):
    cases = deepeval_cases(scores(0)) + deepeval_cases(scores(1), "Style")
    found = occamkit.select(dump({"testCases": cases}, "run.json"), metric="Style")
    assert (found.rows, found.winner.error) == (ROWS, pytest.approx(1 - np.mean(scores(1))))


# HELM


def instance_stats(values, metric="exact_match", trial=0, **more):
    return [
        {
            "instance_id": f"id{3 * n}",
            "train_trial_index": trial,
            "stats": [{"name": {"name": metric, "split": "test"}, "count": 1, "mean": value}],
            **more,
        }
        for n, value in enumerate(values)
    ]


def helm_run(dump, model, subject, items):
    folder = f"suite/quiz:subject={subject},model={model}"
    spec = {
        "name": folder.removeprefix("suite/"),
        "scenario_spec": {"args": {"subject": subject}},
        "adapter_spec": {"model": model},
    }
    dump(spec, f"{folder}/run_spec.json")
    dump([{"name": {"name": "exact_match"}, "mean": 0.5}], f"{folder}/stats.json")
    dump(items, f"{folder}/per_instance_stats.json")


def test_helm_offers_its_metrics_and_not_its_counts(cli, dump):
    items = instance_stats(marks(0)) + instance_stats(marks(1), "f1_score")
    path = dump(items + instance_stats([1] * ROWS, "num_references"), "per_instance_stats.json")
    assert cli("select", path, "--cells", "marks").refused("--metric: 'exact_match', 'f1_score'.")
    assert occamkit.select(path, metric="f1_score").winner.mistakes == marks(1).count(0)


def test_train_trials_are_attempts_and_perturbations_are_left_out(dump):
    items = instance_stats(marks(0)) + instance_stats(marks(1), trial=1)
    items += instance_stats([1] * ROWS, perturbation={"name": "typos"})
    found = occamkit.select(dump(items, "per_instance_stats.json"))
    assert (found.rows, mended(found)) == (ROWS, ["log-perturbed"])
    assert found.winner.error == pytest.approx(1 - np.mean([marks(0), marks(1)]))


def test_the_scenarios_of_a_suite_are_tasks(cli, dump):
    results = {(m, s): marks(2 * i + j) for i, m in enumerate("ab") for j, s in enumerate("xy")}
    for (model, subject), values in results.items():
        helm_run(dump, model, subject, instance_stats(values) + instance_stats(values, "f1_score"))
    assert cli("select", "suite").refused("--task", "'quiz:subject=y'", "--metric", "'f1_score'")
    found = occamkit.select("suite", task="quiz:subject=y", metric="exact_match")
    assert mistakes(found) == {model: results[model, "y"].count(0) for model in "ab"}
    assert occamkit.select("suite", by="task", metric="exact_match").rows == 2 * ROWS


def test_a_table_among_exports_is_refused(cli, dump, write):
    helm_run(dump, "a", "x", instance_stats(marks(0)))
    write("id,correct\n1,1\n", "suite/other.csv")
    assert cli("select", "suite").refused("other.csv is not from HELM")


# lighteval


def details(write, model, values, early, order=1):
    metrics = [{"acc": value, "acc_norm": 1, "bleu": {"golds": ["x"]}} for value in values]
    asked = [f"Question {n}?" for n in range(len(values))]
    columns = {"example": asked, "full_prompt": asked, "metrics": metrics}
    if not early:
        docs = [{"id": str(n), "query": text, "choices": ["x"]} for n, text in enumerate(asked)]
        columns = {"doc": docs, "metric": metrics, "model_response": [{"text": ["x"]}] * len(docs)}
    time = "2025-01-02T03-04-05.000006"
    path = write("", f"out/details/org/{model}/{time}/details_quiz_{time}.parquet")
    write('{"config_general": {}}', f"out/results/org/{model}/results_{time}.json")
    pl.DataFrame(columns)[::order].write_parquet(path)
    return path


@pytest.mark.parametrize("early", [False, True])
def test_lighteval_has_a_struct_of_metrics(cli, write, early):
    paths = details(write, "a", marks(0), early), details(write, "b", marks(1), early, order=-1)
    ran = cli("select", "out")
    assert ran.refused("--metric", ".acc_norm'")
    assert "bleu" not in ran.err
    for name in "acc", re.search(r"'(metrics?\.acc)'", ran.err)[1]:
        found = occamkit.select("out", metric=name)
        assert mistakes(found) == {"a": marks(0).count(0), "b": marks(1).count(0)}
    found = occamkit.compare(*paths, metric="acc")
    assert (found.fixed, found.broken) == changes(marks(0), marks(1))


def two_tasks(write, second):
    for task, metrics in ("quiz", {"acc": marks(0)}), ("essay", second):
        docs = [{"id": str(n), "query": f"{task} {n}?"} for n in range(ROWS)]
        columns = {"doc": docs, "metric": pl.DataFrame(metrics).to_struct(), "model_response": docs}
        time = "2025-01-02T03-04-05.000006"
        pl.DataFrame(columns).write_parquet(write("", f"a/{time}/details_{task}_{time}.parquet"))
    return "a"


def test_each_task_may_have_a_metric_of_its_own(write):
    found = occamkit.select(two_tasks(write, {"em": marks(1)}), by="task")
    assert found.rows == 2 * ROWS
    assert found.winner.error == pytest.approx(1 - np.mean(marks(0) + marks(1)))


@pytest.mark.parametrize("second", [{"wer": marks(1)}, {"em": marks(1), "f1": marks(2)}])
def test_tasks_with_unlike_metrics_are_read_one_at_a_time(cli, write, second):
    ran = cli("select", two_tasks(write, second), "--by", "task")
    assert ran.refused("at a time", "--task: 'essay', 'quiz'")


# lm-eval


def early_lm_eval(dump, folder, model, values, limit=None):
    """As version 0.4.2 writes it."""
    samples = [
        {"doc_id": n, "doc": {"q": n}, "target": 0, "arguments": [], "resps": []}
        | {"filtered_resps": [], "acc": value, "perplexity": -1.5}
        for n, value in enumerate(values)
    ]
    results = {
        "results": {"two_sums": {"acc,none": np.mean(values), "alias": "two_sums"}},
        "configs": {"two_sums": {"metric_list": [{"metric": "acc", "higher_is_better": True}]}},
        "config": {"model_args": f"pretrained=org/{model},dtype=half", "limit": limit},
    }
    dump(results, f"{folder}/results.json", indent=2)
    name = f"{folder}/pretrained__org__{model},dtype__half_two_sums.jsonl"
    return dump(samples, name, indent=2)


def test_lm_eval_once_wrote_an_array(dump):
    paths = [early_lm_eval(dump, f"out/{m}", m, marks(n)) for n, m in enumerate("ab")]
    wrong = {"org/a": marks(0).count(0), "org/b": marks(1).count(0)}
    assert mistakes(occamkit.select("out", task="two_sums")) == wrong
    assert mistakes(occamkit.select(paths)) == wrong


def test_such_an_array_is_known_with_its_keys_sorted(dump):
    samples = json.loads(early_lm_eval(dump, "out", "a", marks(0)).read_text())
    found = occamkit.select(dump(samples, "sorted.json", sort_keys=True))
    assert found.winner.mistakes == marks(0).count(0)


def test_results_that_a_later_run_overwrote_are_not_the_earlier_runs(dump):
    early_lm_eval(dump, "out", "a", [0] * ROWS)
    early_lm_eval(dump, "out", "b", marks(1))
    wrong = {"pretrained__org__a,dtype__half": ROWS, "org/b": marks(1).count(0)}
    assert mistakes(occamkit.select("out")) == wrong


def test_an_early_limited_run_is_refused(dump):
    path = early_lm_eval(dump, "out", "a", marks(0), limit=ROWS)
    assert refusal(occamkit.select, path).code == "log-limited"


def test_one_refusal_names_the_filters_and_metrics_of_each_task(cli):
    assert cli("select", LM_EVAL).refused(
        "--task", "With 'sums_filtered', more is needed. Choose one with --filter", "--metric"
    )
