"""Inspect's reducers, reruns, retries and shards."""

import shutil

import pytest
from log_files import (
    INSPECT,
    LARGE,
    accuracy,
    copied,
    files,
    inspect_log,
    inspect_part,
    loaded,
    marks,
    members,
    noted,
    read,
    rescored,
    saved,
    zipped,
)
from support import mended, mistakes, refusal, serious

from occamkit import select

REDUCERS = ["max", "min", "median", "mode", "majority", "last"]
REDUCERS += ["at_least_2", "pass_at_2", "pass_k_2"]


def reduced_by(*reducers):
    """A log of three epochs with partial credit. Its counting reducers pass a mark of 0.5."""
    log = loaded(INSPECT / "reducers")
    log["eval"]["config"]["epochs_reducer"] = list(reducers)
    return log


def reported(log, reducer):
    scores = {(s["name"], s["reducer"]): s["metrics"] for s in log["results"]["scores"]}
    return scores["graded", reducer]["accuracy"]["value"]


def with_epochs(reducer, values):
    """The log of a run that ended before it reduced its epochs. ``values`` gives each sample's."""
    log = inspect_log()
    del log["results"], log["reductions"]
    log["eval"]["config"] |= {"epochs": 3, "epochs_reducer": [reducer]}
    log["samples"] = [
        sample | {"epoch": epoch, "scores": {"match": {"value": value}}}
        for sample in log["samples"]
        for epoch, value in enumerate(values[sample["id"] % len(values)], 1)
    ]
    return log


@pytest.mark.parametrize("reducer", REDUCERS)
def test_each_reducer_gives_the_score_that_inspect_reports(reducer, tmp_path):
    log = reduced_by(reducer, "max")
    found = select(saved(tmp_path, log), metric="graded")
    assert (found.rows, mended(found)) == (12, ["log-reducer"])
    assert accuracy(found) == pytest.approx(reported(log, reducer))


def test_the_mean_is_preferred_among_several_reducers(tmp_path):
    found = select(saved(tmp_path, reduced_by("max", "mean")), metric="graded")
    assert (accuracy(found), mended(found)) == (pytest.approx(0.5), [])


@pytest.mark.parametrize(
    ("reducer", "share"),
    {
        "mean": 1 / 2,
        "max": 3 / 4,
        "min": 1 / 4,
        "median": 1 / 2,
        "mode": 1 / 2,
        "majority": 1 / 2,
        "at_least_3": 1 / 4,
        "pass_at_2": 2 / 3,
        "pass_k_2": 1 / 3,
    }.items(),
)
def test_epochs_are_reduced_by_name_where_the_log_has_no_reductions(reducer, share, tmp_path):
    log = with_epochs(reducer, ["III", "CII", "CCI", "CCC"])
    assert accuracy(select(saved(tmp_path, log))) == pytest.approx(share)


def test_no_majority_is_no_result(tmp_path):
    log = read(saved(tmp_path, with_epochs("majority", ["CPI", "PIP"])))
    assert marks(log) == [0.5, None] * 6


def test_an_epoch_without_a_score_leaves_no_reduced_result(tmp_path):
    log = read(saved(tmp_path, with_epochs("min", [["C", float("nan"), "C"], "CCC"])))
    assert marks(log) == [1, None] * 6


def test_a_value_that_the_log_does_not_show_is_refused(tmp_path):
    log = reduced_by("at_least_2")
    del log["reductions"]
    assert serious(select, saved(tmp_path, log), metric="graded") == "log-score-differs"


def test_reductions_are_read_from_an_archive(write):
    log = reduced_by("at_least_2")
    items = [(f"samples/{n}.json", sample) for n, sample in enumerate(log.pop("samples"))]
    items += [("reductions.json", log.pop("reductions")), ("header.json", log)]
    assert accuracy(select(write(zipped(items), "log.eval"), metric="graded")) == 0.75


@pytest.mark.parametrize("logged", [[], ["C", "I", "I"]])
def test_a_reducer_that_left_no_numbers_is_refused(logged, tmp_path):
    log = with_epochs("mine", ["CII"])
    scores = [{"sample_id": n, "value": logged} for n in range(1, 13) if logged]
    log["reductions"] = [{"scorer": "match", "reducer": "mine", "samples": scores}]
    assert serious(select, saved(tmp_path, log)) == "log-reducer"
    assert accuracy(select(saved(tmp_path, log), accept="log-reducer")) == pytest.approx(1 / 3)


def test_runs_with_different_reducers_are_refused(tmp_path):
    lucky = saved(tmp_path, with_epochs("max", ["CII"]), "lucky.json")
    steady = saved(tmp_path, with_epochs("mean", ["CCI"]), "steady.json")
    assert serious(select, [lucky, steady]) == "log-reducer"
    lucky = saved(tmp_path, with_epochs("mean", ["CII"]), "lucky.json")
    assert accuracy(select([lucky, steady])) == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    "failure",
    [
        {"reason": "grader_failed"},
        {"reason": "scoring_failed"},
        {"explanation": "Grade not found in model output: Sorry."},
    ],
)
def test_a_failed_judge_gives_no_result(failure, tmp_path):
    log = inspect_log()
    log["samples"][0]["scores"]["match"] = {"value": "I"} | failure
    log["samples"][6]["scores"]["match"]["reason"] = "refusal"  # That one is the model's fault.
    found = read(saved(tmp_path, rescored(log)))
    assert (marks(found), noted(found)) == ([None, *LARGE[1:]], ["log-judge-failed"])


def run_again(write, first_scores):
    """An archive in which sample 4 had these scores before it was run again, and passed."""
    items = members(files(INSPECT / "sample_error")[0])
    name = "samples/4_epoch_1.json"
    items["header.json"]["results"]["scores"][0]["metrics"]["accuracy"]["value"] = 11 / 12
    again = items[name] | {"scores": {"match": {"value": "C"}}}
    items[name] |= {"scores": first_scores}
    with pytest.warns(UserWarning, match="Duplicate name"):
        return write(zipped([*items.items(), (name, again)]), "log.eval")


@pytest.mark.parametrize(
    "first",
    [{}, {"match": {"value": "C"}}, {"match": {"value": "I", "reason": "grader_failed"}}],
)
def test_a_rerun_that_changes_no_score_is_one_attempt(first, write):
    found = select(run_again(write, first))
    assert (found.rows, accuracy(found), mended(found)) == (12, 11 / 12, ["log-samples-rerun"])


def test_a_rerun_of_a_wrong_answer_is_refused(write):
    path = run_again(write, {"match": {"value": "I"}})
    error = refusal(select, path)
    assert (error.code, "'4'" in str(error)) == ("log-samples-rerun", True)
    assert accuracy(select(path, accept="log-samples-rerun")) == 11 / 12
    assert accuracy(select(INSPECT / "epochs")) == 10.5 / 12  # Both attempts count, as advised.


def retried(log):
    log["eval"]["created"] = "2030-01-01T00:00:00+00:00"
    return log


def test_a_retry_takes_the_place_of_the_run_that_failed(tmp_path):
    failed = inspect_log() | {"status": "error", "results": None}
    del failed["samples"][8:]
    saved(tmp_path, failed, "b.json")
    saved(tmp_path, retried(inspect_log()), "a.json")
    found = select(tmp_path)
    assert (mistakes(found), mended(found)) == ({"mockllm/large": 1}, ["log-samples-rerun"])


def test_a_retry_of_invalidated_wrong_answers_is_refused(tmp_path):
    first, second = inspect_log(), retried(inspect_log())
    first["samples"][6]["invalidation"] = {"reason": "It looked odd."}
    second["samples"][6] |= {"uuid": "another", "scores": {"match": {"value": "C"}}}
    saved(tmp_path, first, "a.json")
    saved(tmp_path, rescored(second), "b.json")
    assert serious(select, tmp_path) == "log-samples-rerun"


def test_shards_are_one_candidate(tmp_path):
    def shard(ids, name, **spec):
        log = inspect_part(ids, sample_id=list(ids))
        log["eval"] |= spec
        return saved(tmp_path, log, name)

    first, rest = shard(range(1, 7), "a.json"), range(7, 13)
    found = select([first, shard(rest, "b.json")])
    assert (mistakes(found), mended(found)) == ({"mockllm/large": 1}, ["log-shards"])
    assert len(read(first, shard(rest, "b.json", task_args={"shard": 1})).candidates) == 1
    for other in {"task_args": {"split": "train"}}, {"model_generate_config": {"temperature": 1}}:
        assert len(read(first, shard(rest, "b.json", **other)).candidates) == 2
    assert serious(select, [first, shard(range(7, 11), "b.json")]) == "log-limited"


@pytest.mark.parametrize("part", ["", "run.eval", "run.shards"])
def test_a_merged_log_and_its_shards_are_one_run(part):
    found = select(INSPECT / "merged" / part)
    assert (found.rows, found.tried, mistakes(found)) == (12, 1, {"mockllm/large": 1})


@pytest.mark.parametrize("renamed", [True, False])
def test_shards_are_known_after_a_move(renamed, tmp_path):
    for number, path in enumerate(files(INSPECT / "merged")):
        shutil.copy(path, tmp_path / (f"{number}.eval" if renamed else path.name))
    assert mistakes(select(tmp_path)) == {"mockllm/large": 1}


def test_another_run_of_the_model_is_no_shard():
    assert select([INSPECT / "merged", INSPECT / "eval"]).candidates == 4


def test_a_merge_that_is_out_of_date_is_refused(tmp_path):
    folder = copied(INSPECT / "merged", tmp_path)
    items = members(folder / "run.eval")
    header = items["header.json"]
    header["eval"]["dataset"]["sample_ids"], header["results"] = [*range(1, 7)], None
    del header["eval"]["shards"]["ledger"][1]
    for id in range(7, 13):
        del items[f"samples/{id}_epoch_1.json"]
    (folder / "run.eval").write_bytes(zipped(items.items()))

    assert marks(read(folder / "run.eval")) == [1] * 6 + [None] * 6
    assert serious(select, folder) == "log-shards"
    assert accuracy(select(folder / "run.shards")) == 11 / 12
