"""Runs that were limited to a part of their dataset, or whose logs lack what they counted."""

import pytest
from log_files import (
    INSPECT,
    LARGE,
    LM_EVAL,
    PROMPTFOO,
    accuracy,
    content,
    copied,
    edit_results,
    edit_rows,
    inspect_log,
    inspect_part,
    marks,
    noted,
    promptfoo_log,
    read,
    samples_of,
    saved,
    without_totals,
)
from support import mended, refusal, serious

from occamkit import select


@pytest.fixture
def plain(tmp_path):
    return copied(LM_EVAL / "plain", tmp_path)


def keep_documents(folder, ids, **counts):
    """Leaves the large model's run with some of its documents, and changes what it counted."""

    def keep(rows):
        rows[:] = [row for row in rows if row["doc_id"] in ids]

    def recount(results):
        results["n-samples"]["sums"] |= counts
        if "effective" in counts:
            results["results"]["sums"]["exact_match,none"] = sum(LARGE[n] for n in ids) / len(ids)

    edit_rows(samples_of(folder), keep)
    edit_results(folder, recount)
    return folder / "toy__large"


def if_skipped(log):
    return [note.code for note in log.if_skipped if note.serious]


@pytest.mark.parametrize("ids", [range(8), [0, 2, 3, 5, 6, 8, 9, 11]])
def test_lm_eval_run_on_some_documents_is_refused(ids, plain):
    run = keep_documents(plain, ids, effective=8)
    error = refusal(select, run)
    assert (error.code, "8 of 12" in str(error)) == ("log-limited", True)
    assert accuracy(select(run, accept="log-limited")) == 7 / 8


def test_a_limited_run_beside_a_whole_one_only_has_gaps(plain):
    keep_documents(plain, range(8), effective=8)
    log = read(plain)
    assert (noted(log), if_skipped(log)) == ([], ["log-limited"])


def test_lm_eval_without_its_counts_shows_a_limit_in_other_ways(plain):
    edit_results(plain, lambda results: results.pop("n-samples"))
    assert serious(select, plain / "toy__large") is None
    edit_results(plain, lambda results: results["config"].update(limit=12))
    assert serious(select, plain / "toy__large") == "log-limited"

    next((plain / "toy__small").glob("results_*")).unlink()
    assert serious(select, plain / "toy__small") is None
    edit_rows(samples_of(plain, "small"), lambda rows: rows.pop(4))
    assert serious(select, plain / "toy__small") == "log-limited"


@pytest.mark.parametrize("ids", [range(6), [0, 2, 4, 7, 9, 11]])
def test_lm_eval_documents_that_were_lost_have_no_result(ids, plain):
    log = read(keep_documents(plain, ids))
    assert marks(log) == [1] * 6 + [None] * 6
    # Without the lost documents it would score 1, where the run reports 11 of 12.
    assert (noted(log), if_skipped(log)) == (["log-incomplete"], ["log-score-differs"])
    assert len({attempt.id for attempt in read(plain).attempts}) == 12


def test_lost_rows_stay_in_their_task(plain):
    found = select(keep_documents(plain, range(11)), by="task")
    assert (found.rows, [each.name for each in found.slices]) == (12, ["sums"])
    assert mended(found) == ["log-incomplete"]


def test_a_count_cannot_exhaust_the_memory(cli, plain):
    edit_results(plain, lambda results: results["n-samples"]["sums"].update(effective=10**400))
    assert cli("select", plain).refused("lacks more than 1,000,000")


@pytest.mark.parametrize(
    ("config", "shuffled"),
    [
        ({"limit": 8}, False),
        ({"limit": [0, 8], "sample_shuffle": False}, False),
        ({"sample_id": [*range(1, 9)]}, False),
        ({"sample_id": "[1-8]"}, True),
        ({}, False),
    ],
)
def test_inspect_run_on_chosen_samples_is_refused(config, shuffled, tmp_path):
    log = inspect_part(range(1, 9), **config)
    log["eval"]["dataset"]["shuffled"] = shuffled
    error = refusal(select, saved(tmp_path, log))
    assert (error.code, "8 of 12" in str(error)) == ("log-limited", True)


@pytest.mark.parametrize(("seed", "shuffled"), [(0, False), (True, False), (None, True)])
def test_inspect_limit_after_a_shuffle_is_a_sample(seed, shuffled, tmp_path):
    log = inspect_part([9, 2, 7, 12], limit=4, sample_shuffle=seed)
    log["eval"]["dataset"]["shuffled"] = shuffled
    found = select(saved(tmp_path, log))
    assert (found.rows, accuracy(found)) == (4, 3 / 4)


def test_inspect_selection_of_all_the_samples_is_no_limit(tmp_path):
    log = inspect_part(range(1, 13), sample_id="*")
    assert select(saved(tmp_path, log)).rows == 12


@pytest.mark.parametrize("finished", [True, False])
def test_inspect_log_that_does_not_list_its_samples(finished, tmp_path):
    log = inspect_log()
    del log["eval"]["dataset"]["sample_ids"], log["samples"][6:]
    if not finished:
        del log["results"]
    found = read(saved(tmp_path, log))
    assert (marks(found), noted(found)) == ([1] * 6 + [None] * 6, ["log-incomplete"])
    assert if_skipped(found) == (["log-score-differs"] if finished else [])


def test_inspect_run_that_halted_contradicts_no_score():
    assert if_skipped(read(INSPECT / "halted")) == []


def test_promptfoo_first_tests_are_refused_and_a_sample_is_not():
    error = refusal(select, PROMPTFOO / "first.json.gz")
    assert (error.code, "8 of 12" in str(error)) == ("log-limited", True)
    assert "--filter-sample" in str(error)
    drawn = [r["vars"]["n"] for r in promptfoo_log("sample")["results"]["results"]]
    found = select(PROMPTFOO / "sample.json.gz")
    assert (found.rows, found.winner.mistakes) == (8, drawn.count(7))


def test_promptfoo_sample_of_the_first_tests_is_refused(tmp_path):
    log = promptfoo_log("sample")
    log["config"]["tests"] += [{"vars": {"n": n}} for n in range(13, 100)]
    assert serious(select, saved(tmp_path, log)) == "log-limited"


def test_promptfoo_repeats_without_names_do_not_hide_a_limit(tmp_path):
    log = promptfoo_log("first")
    for result in log["results"]["results"]:
        del result["repeatGroupId"]
    assert "8 of 12" in str(refusal(select, saved(tmp_path, log)))


@pytest.mark.parametrize(("value", "code"), [("a", "log-limited"), (["a", "b"], None)])
def test_promptfoo_lists_count_as_several_tests_if_they_were_expanded(value, code, tmp_path):
    log = promptfoo_log()
    log["config"]["defaultTest"] = {"vars": {"tone": ["a", "b"]}}
    for result in log["results"]["results"]:
        result["testCase"]["vars"]["tone"] = value
    assert serious(select, saved(tmp_path, log)) == code


def test_promptfoo_tests_in_scenarios_are_counted(tmp_path):
    log = promptfoo_log()
    log["config"]["scenarios"] = [{"config": [{}, {}], "tests": log["config"].pop("tests")}]
    assert "12 of 24" in str(refusal(select, saved(tmp_path, log), group="n"))


def test_promptfoo_tests_in_a_file_that_is_only_named_are_no_limit(tmp_path):
    log = promptfoo_log()
    log["config"]["tests"] = "file://a_long_name_for_the_tests.csv"
    assert select(saved(tmp_path, log)).rows == 12


@pytest.mark.parametrize(("lost", "counted"), [({9, 10, 11}, True), ({0, 4, 6}, False)])
def test_promptfoo_results_that_were_lost_have_no_result(lost, counted, tmp_path):
    log = promptfoo_log("named") if counted else without_totals(promptfoo_log("named"))
    log["results"]["results"] = [r for r in log["results"]["results"] if r["testIdx"] not in lost]
    found = read(saved(tmp_path, log))
    assert (len(marks(found)), marks(found).count(None)) == (12, 3)
    assert noted(found) == ["log-incomplete"]
    assert if_skipped(found) == (["log-score-differs"] if counted else [])


def test_promptfoo_lines_that_were_lost_have_no_result(write):
    rows = content(PROMPTFOO / "lines.jsonl.gz").splitlines(keepends=True)
    kept = [row for row in rows if b'"vars": {"n": 7}' not in row]
    found = read(write(b"".join(kept), "log.jsonl"))
    assert (len({a.id for a in found.attempts}), noted(found)) == (12, ["log-incomplete"])
