"""Our mean against the score that each tool reports, and the runs and files that give no marks."""

import bz2

import pytest
from log_files import (
    INSPECT,
    LM_EVAL,
    PROMPTFOO,
    accuracy,
    copied,
    edit_results,
    edit_rows,
    files,
    inspect_log,
    loaded,
    noted,
    promptfoo_log,
    read,
    samples_of,
    saved,
)
from support import codes, mended, refusal, serious

from occamkit import select


@pytest.fixture
def plain(tmp_path):
    return copied(LM_EVAL / "plain", tmp_path)


def report(folder, score):
    edit_results(folder, lambda r: r["results"]["sums"].update({"exact_match,none": score}))


@pytest.mark.parametrize("score", [0.5, 1.0, 1, 50.0])
def test_lm_eval_score_that_differs_either_way_is_refused(score, plain):
    report(plain, score)
    error = refusal(select, plain)
    assert error.code == "log-score-differs"
    assert f"average 0.9167, but the score in its results file is {score:g}" in str(error)
    assert accuracy(select(plain, accept="log-score-differs")) == 11 / 12


@pytest.mark.parametrize("score", [11 / 12, 0.9167, 1100 / 12, "N/A", float("nan")])
def test_lm_eval_score_may_be_rounded_or_a_percentage(score, plain):
    report(plain, score)
    assert accuracy(select(plain)) == 11 / 12


def test_lm_eval_metric_that_is_no_mean_can_be_left_for_another(tmp_path):
    folder = copied(LM_EVAL / "several", tmp_path)
    edit_results(folder, lambda r: r["results"]["sums_choice"].update({"acc_norm,none": 0.2}))
    assert serious(select, folder, task="sums_choice", metric="acc_norm") == "log-score-differs"
    assert accuracy(select(folder, task="sums_choice", metric="acc")) == 11 / 12


@pytest.mark.parametrize(("score", "notes"), [(4.5, []), (4.0, ["log-score-differs"])])
def test_lm_eval_marks_on_another_scale_are_checked_too(score, notes, plain):
    def grade(rows):
        for row in rows:
            row["exact_match"] = 1 + 7 * (row["doc_id"] % 2)

    edit_rows(samples_of(plain), grade)
    report(plain, score)
    assert noted(read(plain / "toy__large")) == notes


def test_lost_documents_cannot_explain_every_score(plain):
    edit_rows(samples_of(plain), list.pop)
    report(plain, 0.5)
    assert serious(select, plain / "toy__large") == "log-score-differs"


def test_lm_eval_run_without_samples_that_may_be_the_best_is_refused(plain):
    samples_of(plain, "large").unlink()
    error = refusal(select, plain)
    assert (error.code, "'toy/large'" in str(error)) == ("log-without-samples", True)
    found = select([plain / "toy__medium", plain / "toy__small"], tried=3)
    assert (found.winner.name, found.tried, accuracy(found)) == ("toy/medium", 3, 9 / 12)


def test_lm_eval_run_without_samples_that_lost_is_only_counted(plain):
    samples_of(plain, "small").unlink()
    found = select(plain)
    assert (found.winner.name, found.tried) == ("toy/large", 3)
    assert mended(found) == ["log-without-samples"]


@pytest.mark.parametrize("score", [0.5, 1.0])
def test_inspect_score_that_differs_either_way_is_refused(score, tmp_path):
    log = inspect_log()
    log["results"]["scores"][0]["metrics"]["accuracy"]["value"] = score
    assert serious(select, saved(tmp_path, log)) == "log-score-differs"


@pytest.mark.parametrize("scorer", ["plain", "spread", "pooled", "apart"])
def test_inspect_metrics_that_agree_or_say_nothing_of_the_mean(scorer):
    found = select(INSPECT / "metrics", metric=scorer)
    assert (accuracy(found), mended(found)) == (pytest.approx(8 / 12), [])


@pytest.mark.parametrize("metric", ["strict", "own", "pooled_strict", "keyed.credit"])
def test_inspect_metric_without_partial_credit_is_refused(metric):
    error = refusal(select, INSPECT / "metrics", metric=metric)
    assert error.code == "log-score-differs"
    assert ("average 0.6667" in str(error), "is 0.5." in str(error)) == (True, True)
    found = select(INSPECT / "metrics", metric=metric, accept="log-score-differs")
    assert accuracy(found) == pytest.approx(8 / 12)


def test_inspect_scores_that_the_metric_counts_give_its_figure(tmp_path):
    log = loaded(INSPECT / "metrics")
    for sample in log["samples"]:
        score = sample["scores"]["strict"]
        score["value"] = float(score["value"] == "C")
    assert accuracy(select(saved(tmp_path, log), metric="strict")) == 0.5


def test_inspect_score_of_one_key_is_checked(tmp_path):
    log = inspect_log()
    for sample in log["samples"]:
        sample["scores"]["match"]["value"] = {"right": sample["id"] != 7, "short": True}
    score = log["results"]["scores"][0]
    log["results"]["scores"] = [score | {"name": "right"}, score | {"name": "short"}]
    assert serious(select, saved(tmp_path, log), metric="match.right") is None
    assert serious(select, saved(tmp_path, log), metric="match.short") == "log-score-differs"


def test_inspect_mean_over_groups_is_explained():
    found = select(INSPECT / "metrics", metric="balanced")
    assert (accuracy(found), mended(found)) == (pytest.approx(8 / 12), ["log-weights"])
    assert 'by="size"' in found.warnings[0].message
    by_size = select(INSPECT / "metrics", metric="balanced", by="size")
    assert by_size.measure.observed == pytest.approx(0.5)


@pytest.mark.parametrize("change", [-2, 1])
@pytest.mark.parametrize("metric", ["success", "score", "right"])
def test_promptfoo_total_that_differs_either_way_is_refused(metric, change, tmp_path):
    log = promptfoo_log("named")
    assert serious(select, saved(tmp_path, log), metric=metric) is None
    totals = log["results"]["prompts"][0]["metrics"]
    totals["testPassCount"] += change
    totals["testFailCount"] -= change
    totals["score"] += change
    totals["namedScores"]["right"] += change
    assert serious(select, saved(tmp_path, log), metric=metric) == "log-score-differs"


def test_promptfoo_weights_that_change_nothing_are_not_mentioned():
    found = select(PROMPTFOO / "judged.json.gz", metric="short")
    assert (accuracy(found), mended(found)) == (pytest.approx(4 / 12), [])


def test_promptfoo_tests_that_weigh_more_are_explained(tmp_path):
    log = promptfoo_log("named")
    for result in log["results"]["results"]:
        if result["vars"]["n"] == 7:
            result["gradingResult"]["namedScoreWeights"]["right"] = 11
    found = select(saved(tmp_path, log), metric="right")
    assert (accuracy(found), mended(found)) == (11 / 12, ["log-weights"])
    assert "reports 0.5," in found.warnings[0].message


def test_promptfoo_derived_metric_is_no_total(tmp_path):
    log = promptfoo_log("named")
    log["config"]["derivedMetrics"] = [{"name": "right", "value": "right / 12"}]
    log["results"]["prompts"][0]["metrics"]["namedScores"]["right"] = 11 / 12
    assert accuracy(select(saved(tmp_path, log), metric="right")) == 11 / 12


@pytest.mark.parametrize(
    "path",
    [
        *(path for path in files(PROMPTFOO) if path.name != "first.json.gz"),
        *sorted(INSPECT.iterdir()),
    ],
    ids=lambda path: path.name,
)
def test_the_logs_that_the_tools_wrote_have_no_fault(path):
    log = read(path, metric="match" if path.parent == INSPECT else None)
    assert [note for note in [*log.notes, *log.if_skipped] if note.serious] == []


@pytest.mark.parametrize(
    "data",
    [b"id,other\n0,1\n1,0\n", b"id\tok\na\tTrue\n", b'[\n {"id": 1}]', bz2.compress(b"a log")],
)
def test_a_stray_file_that_may_hold_results_is_refused(data, plain):
    (plain / "other.dat").write_bytes(data)
    error = refusal(select, plain)
    assert (error.code, "other.dat" in str(error)) == ("log-files-skipped", True)
    assert accuracy(select(sorted(plain.glob("toy__*")))) == 11 / 12


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"2026-01-02 03:04:05,678 INFO Starting\n2026-01-02 03:04:06,123 INFO Done\n",
        b"|Tasks|Value|\n|-----|----:|\n|sums |0.917|\n",
        bytes(range(256)),
    ],
)
def test_the_output_of_a_job_is_passed_over(data, plain):
    (plain / "job.out").write_bytes(data)
    found = select(plain)
    assert (accuracy(found), "log-files-skipped" in codes(found)) == (11 / 12, True)
