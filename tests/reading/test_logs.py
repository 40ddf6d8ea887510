"""Evaluation logs. Those in tests/logs were written by the tools, through examples/make_logs."""

import contextlib
import gzip
import io
import json
import re
import shutil
import struct
import tracemalloc
import zipfile
import zlib
from functools import partial

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from log_files import (
    INSPECT,
    LARGE,
    LM_EVAL,
    LOGS,
    PROMPTFOO,
    WRONG,
    content,
    copied,
    edit_results,
    edit_rows,
    files,
    inspect_log,
    lines,
    marks,
    members,
    noted,
    promptfoo_log,
    read,
    samples_of,
    saved,
    zipped,
)
from support import mistakes, serious

from occamkit import compare, select
from occamkit.errors import TableError
from occamkit.reading.logs.archive import Archive


def zstandard_header(packed, size, crc=0):
    """An archive whose one member, header.json, claims to unpack to ``size`` bytes."""
    data = bytearray(zipped([("header.json", packed)], zipfile.ZIP_STORED))
    entry = data.rindex(b"PK\x01\x02")
    struct.pack_into("<H4xIII", data, entry + 10, 93, crc, len(packed), size)
    return bytes(data)


@pytest.fixture
def plain(tmp_path):
    return copied(LM_EVAL / "plain", tmp_path)


@pytest.fixture
def save(tmp_path):
    return partial(saved, tmp_path)


# All tools


@pytest.mark.parametrize(
    "logs",
    [
        "lm_eval/plain",
        "inspect/eval",
        "inspect/json",
        "promptfoo/plain.json.gz",
    ],
)
def test_logs_give_the_result_of_the_same_wide_table(cli, write, logs):
    rows = [",".join(str(int(n not in wrong)) for wrong in WRONG.values()) for n in range(1, 13)]
    wide = write("\n".join([",".join(WRONG), *rows]))
    table = cli("select", wide, "--cells", "marks", "--json").json
    for paths in [[LOGS / logs], files(LOGS / logs)]:
        result = cli("select", *paths, "--json").json
        assert result["winner"]["name"].split("/")[-1] == table["winner"]["name"] == "large"
        assert result["rows"] == table["rows"] == 12
        assert result["certificate"] == table["certificate"]
        assert [row["error"] for row in result["table"]] == [1 / 12, 3 / 12, 6 / 12]


def test_fixtures_hold_no_machine_details():
    for path in files(LOGS):
        text = json.dumps(members(path)) if path.suffix == ".eval" else content(path).decode()
        assert not re.search(r"/(tmp|home|root|usr|work|Users)/|site-packages|https?:", text), path


@pytest.mark.parametrize(
    "text",
    [
        "",
        "id,a\n1,1\n",
        "{a},b\n1,1\n",
        '{"doc_id": 0, "doc": {"q": 1}, "target": 1, "acc": 1, "filter": "none"}\n',
        '{"id": 1, "note": "doc_id resps filtered_resps", "a": {"doc_id": 1, "resps": 1}}\n',
        '{"version": 2, "status": "success", "eval": {"a": 1}}\n',
        '{"results": {"alias": 1}, "id": 1}\n',
        '{"evalId": "a", "results": 1, "testIdx": 0, "success": true}\n',
        '{"id": 1, broken\n',
        zipped([("[Content_Types].xml", b"")]),
    ],
)
def test_ordinary_tables_are_not_logs(write, text):
    assert read(write(text, "table.jsonl")) is None


@pytest.mark.parametrize("log", ["promptfoo/plain.json.gz", "inspect/epochs", "lm_eval/plain"])
def test_standard_input_is_recognised_by_content(cli, monkeypatch, log):
    data = files(LOGS / log)[-1].read_bytes()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert cli("select", "-", "--json").json["rows"] == 12


def test_nothing_that_may_be_a_candidate_is_dropped_silently(cli, plain):
    assert cli("select", plain, INSPECT / "eval").refused("lm-eval", "Inspect")
    (plain / "README.md").write_text("About these runs")
    (plain / "logs.json").write_text("{\n}")
    assert not read(plain).notes
    (plain / "more.txt").write_text("id,other\n0,1\n")
    assert noted(read(plain)) == ["log-files-skipped"]
    (plain / "more.csv").write_text("id,other\n0,1\n")
    assert cli("select", plain).refused("more.csv", "may hold a candidate")


@pytest.mark.parametrize(
    ("log", "flag"),
    [("inspect/eval", "--filter"), ("promptfoo/plain.json.gz", "--task")],
)
def test_a_flag_that_the_tool_lacks_is_refused(cli, log, flag):
    assert cli("select", LOGS / log, flag, "x").refused(f"Leave out {flag}")


# lm-evaluation-harness


def test_lm_eval_asks_which_task_filter_and_metric(cli):
    several = ["select", LM_EVAL / "several"]
    assert cli(*several).refused("'sums_choice', 'sums_filtered', 'sums_slips'", "--task")
    assert cli(*several, "--task", "sums_filtered").refused("'digit', 'whole'", "--filter")
    assert cli(*several, "--task", "sums_choice").refused("'acc', 'acc_norm'", "--metric")
    assert cli(*several, "--task", "sums_choise").refused("Nearest names: 'sums_choice'")
    log = read(LM_EVAL / "several", task="sums_choice", metric="acc")
    assert (log.candidates, marks(log, "toy/large")) == (["toy/large", "toy/medium"], LARGE)


@pytest.mark.parametrize(("filter", "right"), [("whole", 11), ("digit", 4)])
def test_lm_eval_filters_are_not_more_rows(filter, right):
    log = read(LM_EVAL / "several", task="sums_filtered", filter=filter)
    assert (len(marks(log, "toy/large")), sum(marks(log, "toy/large"))) == (12, right)
    assert not log.notes


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["sums_slips"], "lower is better"),
        (["sums_slips", "--metric", "slips"], "lower is better"),
        (["sums_choice", "--metric", "brier_score"], "lower is better"),
        (["sums_choice", "--metric", "f1"], "line 1: metric 'f1' is '[0, 0]'"),
    ],
)
def test_lm_eval_metrics_that_are_not_marks(cli, flags, cause):
    assert cli("select", LM_EVAL / "several", "--task", *flags).refused(cause)


def test_lm_eval_finds_the_results_file_beside_the_samples(cli, write):
    slips = samples_of(LM_EVAL / "several", task="sums_slips")
    assert cli("select", slips).refused("lower is better")
    alone = write(gzip.compress(slips.read_bytes()), f"folder/{slips.name}.gz")
    assert cli("select", alone).refused("whether higher is better", "--metric")
    assert read(alone, metric="slips").candidates == ["folder"]


@pytest.mark.parametrize("key", ["doc_hash", "target"])
def test_lm_eval_documents_must_agree(cli, plain, key):
    edit_rows(samples_of(plain, "small"), lambda rows: rows[4].update({key: "other"}))
    assert cli("select", plain).refused("line 5", "doc_hash", "toy__small", "toy__large")


def test_lm_eval_runs_of_one_model_stay_apart(plain):
    for path in files(plain / "toy__large"):
        shutil.copy(path, path.with_name(re.sub(r"_\d{4}-", "_2001-", path.name)))
    log = read(plain)
    twins = [name for name in log.candidates if name.startswith("toy/large (")]
    assert len(set(log.candidates)) == 4
    assert [marks(log, name) for name in twins] == [LARGE, LARGE]


def test_lm_eval_run_without_samples_still_counts(cli, plain):
    samples_of(plain, "small").unlink()
    assert noted(read(plain)) == ["log-without-samples"]
    assert cli("select", plain, "--json").json["tried"] == 3
    assert cli("select", plain / "toy__small").refused("--log_samples")


def test_lm_eval_first_line_may_be_long(write):
    rows = [json.loads(line) for line in samples_of(LM_EVAL / "plain").read_text().splitlines()]
    rows[0]["doc"]["question"] *= 20_000
    log = read(write(lines(rows), "mine.jsonl"))
    assert (log.candidates, marks(log)) == (["mine"], LARGE)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"doc_id": 12, "doc', "broken JSON"),
        ("[1]", "expected a JSON object"),
        ('{"doc_id": true}', "'doc_id' should be a whole number"),
        ('{"doc_id": 3}', "appears again"),
        ('{"doc_id": 12, "exact_match": 7}', "7"),
        ('{"doc_id": 12, "exact_match": 1' + "0" * 400 + "}", "not a mark"),
        ("[" * 101 + "]" * 101, "nested more than 100"),
    ],
)
def test_lm_eval_bad_line(cli, plain, line, cause):
    path = samples_of(plain)
    path.write_text(path.read_text() + line)
    assert cli("select", plain).refused(f"{path.name}, line 13", cause)


# Inspect AI


def test_inspect_fixtures_use_zstandard():
    for path in INSPECT.rglob("*.eval"):
        with zipfile.ZipFile(path) as archive:
            assert {member.compress_type for member in archive.infolist()} == {93}


def test_inspect_epochs_are_repeats_in_order(cli, write):
    backwards = zipped(reversed(members(files(INSPECT / "epochs")[0]).items()))
    for path in [INSPECT / "epochs", write(backwards, "backwards.eval")]:
        assert [attempt.mark for attempt in read(path).attempts if attempt.id == "3"] == [1, 0]
        result = cli("select", path, "--json").json
        assert (result["rows"], result["winner"]["error"]) == (12, 1.5 / 12)


def test_inspect_sample_error_is_a_mistake(cli):
    assert marks(read(INSPECT / "sample_error")) == [*LARGE[:3], None, *LARGE[4:]]
    result = cli("select", INSPECT / "sample_error", "--json").json
    assert result["winner"]["mistakes"] == 2
    assert result["warnings"]


def test_inspect_samples_never_reached_are_mistakes(cli, write):
    killed = members(files(INSPECT / "halted")[0])
    del killed["header.json"]
    for path in [INSPECT / "halted", write(zipped(killed.items()), "killed.eval")]:
        assert (marks(read(path)), noted(read(path))) == (
            LARGE[:8] + [None] * 4,
            ["log-incomplete"],
        )
        result = cli("select", path, "--json").json
        assert (result["rows"], result["winner"]["mistakes"]) == (12, 5)


def test_inspect_runs_of_one_model_stay_apart():
    log = read(INSPECT / "halted", INSPECT / "sample_error", INSPECT / "eval", INSPECT / "json")
    assert [len(marks(log, name)) for name in set(log.candidates)] == [12] * 8


def test_inspect_scorers_and_their_keys_are_metrics(cli):
    command = ["select", INSPECT / "scorers"]
    assert cli(*command).refused("'match', 'parts.length', 'parts.right'", "--metric")
    assert marks(read(INSPECT / "scorers", metric="parts.right"), "mockllm/large") == LARGE
    assert cli(*command, "--metric", "parts.length").refused("sample '5', epoch 1")


def test_inspect_asks_which_task(cli, save):
    log = inspect_log()
    log["eval"]["task"] = "other"
    assert cli("select", INSPECT / "eval", save(log)).refused("'other', 'sums'", "--task")
    assert len(read(INSPECT / "eval", save(log), task="sums").candidates) == 3


def test_inspect_score_values(save):
    log = inspect_log()
    values = ["C", "I", "P", "N", True, False, 0.25, "Yes", "0.75", None, float("nan"), "C"]
    for sample, value in zip(log["samples"], values, strict=True):
        sample["scores"]["match"]["value"] = value
    log["samples"][-1]["invalidation"] = {"reason": "The answer leaked."}
    assert marks(read(save(log))) == [1, 0, 0.5, 0, 1, 0, 0.25, 1, 0.75, None, None, None]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"input": "Another question"}, "differs in its input"),
        ({"target": "0"}, "differs in its input"),
        ({"scores": {"match": {"value": "B"}}}, "not a mark"),
        ({"scores": {"match": {"value": [1, 0]}}}, "not a mark"),
        ({"scores": {"match": "C"}}, "expected a JSON object"),
        ({"id": 2, "input": "What is 2 + 2?", "target": "4"}, "appears twice"),
        ({"epoch": "1"}, "'epoch' should be a whole number"),
        ({"epoch": 10**12}, "lacks more than 1,000,000"),
        ({"store": json.loads("[" * 101 + "]" * 101)}, "nested more than 100"),
    ],
)
def test_inspect_bad_sample(cli, save, change, cause):
    log = inspect_log()
    log["samples"][0] |= change
    others = [] if "id" in change else [INSPECT / "eval"]
    assert cli("select", *others, save(log)).refused("log.json", cause)


def test_inspect_attachments_are_compared_by_content(save):
    inline, attached = inspect_log(), inspect_log()
    inline["samples"][0]["input"] = [{"id": "a", "role": "user", "content": "Long"}]
    attached["samples"][0]["input"] = [{"id": "b", "role": "user", "content": "attachment://1"}]
    attached["samples"][0]["attachments"] = {"1": "Long"}
    assert len(read(save(inline, "a.json"), save(attached, "b.json")).candidates) == 2


def test_a_member_may_span_zstandard_frames():
    data = zstandard_header(
        zstandard.compress(b'{"a":') + zstandard.compress(b"1}"), 7, zlib.crc32(b'{"a":1}')
    )
    archive = Archive(io.BytesIO(data), "log.eval")
    assert archive.read(archive.members[0]) == {"a": 1}


def test_damaged_archives(cli, write):
    data = files(INSPECT / "eval")[0].read_bytes()
    middle = data.index(b"samples/5_epoch_1.json") + 200
    for damaged in [data[:100], data[:-30], data[:middle] + bytes(8) + data[middle + 8 :]]:
        assert cli("select", write(damaged, "log.eval")).refused("log.eval", "truncated or damaged")
    for items, cause in [
        ([("samples/1.json", {})], "no header.json"),
        ([("header.json", b"{")], "member 'header.json', line 1: broken JSON"),
        ([("header.json", [])], "expected a JSON object"),
        ([("header.json", {})], "'eval' should be an object"),
    ]:
        assert cli("select", write(zipped(items), "log.eval")).refused("log.eval", cause)


@pytest.mark.parametrize(("size", "cause"), [(2**26, "1,000 times"), (1000, "damaged")])
def test_an_archive_bomb_is_never_unpacked(write, size, cause):
    path = write(zstandard_header(zstandard.compress(bytes(2**26)), size), "bomb.eval")
    tracemalloc.start()
    try:
        with pytest.raises(TableError, match=cause):
            read(path)
        assert tracemalloc.get_traced_memory()[1] < 2**22
    finally:
        tracemalloc.stop()


# promptfoo


@pytest.mark.parametrize("name", ["repeat.json.gz", "lines.jsonl.gz"])
def test_promptfoo_repeats_share_an_id(cli, name):
    certificate = cli("select", PROMPTFOO / name, "--json").json["certificate"]
    assert (certificate["rows"], certificate["method"]) == (12, "dirichlet")
    log = read(PROMPTFOO / name)
    assert len({attempt.id for attempt in log.attempts}) == 12
    assert marks(log, "large") == [mark for mark in LARGE for _ in range(2)]


@pytest.mark.parametrize("grouped", [True, False])
def test_promptfoo_repeats_whose_variables_change(cli, save, grouped):
    log = promptfoo_log("repeat")
    for result in log["results"]["results"]:
        result["testCase"]["vars"]["__repeatIndex"] = result["repeatIndex"]
        if not grouped:
            del result["repeatGroupId"]
    assert cli("select", save(log), "--json").json["rows"] == 12
    for result in log["results"]["results"]:
        result["testCase"]["vars"]["nonce"] = result["testIdx"]
    ran = cli("select", save(log), "--json")
    assert ran.json["rows"] == 12 if grouped else ran.refused("--repeat")


def test_promptfoo_tells_a_failed_assertion_from_an_error():
    results = promptfoo_log("error")["results"]["results"]
    assert {r["testCase"]["vars"]["n"] for r in results if r.get("error")} == {4, 7}
    assert marks(read(PROMPTFOO / "error.json.gz")) == [*LARGE[:3], None, *LARGE[4:]]


def test_promptfoo_candidate_is_a_prompt_and_a_provider():
    log = read(PROMPTFOO / "grid.json.gz")
    assert {name: marks(log, name).count(0) for name in log.candidates} == {
        "medium / What is {{n}} + {{n}}?": 3,
        "medium / Quick: {{n}} + {{n}}?": 4,
        "large / What is {{n}} + {{n}}?": 1,
        "large / Quick: {{n}} + {{n}}?": 2,
    }


def test_promptfoo_named_scores_are_metrics():
    path = PROMPTFOO / "named.json.gz"
    assert marks(read(path)) == [1] * 4 + [0] * 8
    assert marks(read(path, metric="right")) == LARGE
    assert marks(read(path, metric="short")) == [1] * 4 + [0.5] * 8


def test_promptfoo_files_join_by_variables_not_position(cli, save):
    log = promptfoo_log()
    for result in log["results"]["results"]:
        result["testIdx"] = 11 - result["testIdx"]
    both = read(PROMPTFOO / "plain.json.gz", save(log))
    first, second = (
        {a.id: a.mark for a in both.attempts if a.candidate == f"small ({name})"}
        for name in ["plain.json.gz", "log.json"]
    )
    assert (first, len(first)) == (second, 12)
    ran = cli("select", PROMPTFOO / "plain.json.gz", PROMPTFOO / "named.json.gz")
    assert ran.refused("differs in its assertions")


def test_promptfoo_tests_that_are_not_examples(save):
    log = promptfoo_log()
    for result in log["results"]["results"]:
        if result["testIdx"] == 0:
            del result["testCase"]["assert"]
        if result["testIdx"] == 6:
            result["testCase"]["vars"] = {"n": 2}
    found = read(save(log))
    assert marks(found, "large") == [0.5] + [1] * 9
    assert noted(found) == ["log-tests-unchecked", "log-tests-merged"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"testCase": {"vars": {"n": 1}}}, "no test has an assertion"),
        ({"testCase": {"assert": [{}]}}, "no variables"),
        ({"success": "false"}, "result 1: 'success' should be true or false"),
        ({"testIdx": 0}, "appears again"),
    ],
)
def test_promptfoo_bad_results(cli, save, change, cause):
    log = promptfoo_log()
    for result in log["results"]["results"]:
        result |= change
    assert cli("select", save(log)).refused("log.json", cause)


@pytest.mark.parametrize("log", ["promptfoo/plain.json.gz", "inspect/json"])
def test_truncated_json(cli, write, log):
    path = files(LOGS / log)[0]
    assert cli("select", write(content(path)[:-500], "log.json")).refused("line", "broken JSON")
    assert cli("select", write(path.read_bytes()[:-50], "log.json.gz")).refused("truncated")


def slots(value, depth):
    if depth and isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 1)):
            yield value, key
            yield from slots(value[key], depth - 1)


@pytest.mark.slow
@pytest.mark.parametrize("make", [inspect_log, lambda: promptfoo_log("error")])
@pytest.mark.parametrize("junk", [None, -1, "x", [[]], {"a": []}])
def test_json_of_the_wrong_shape_never_crashes(save, make, junk):
    log = make()
    for parent, key in list(slots(log, depth=5)):
        original, parent[key] = parent[key], junk
        with contextlib.suppress(TableError):
            read(save(log))
        parent[key] = original


@given(st.integers(1, 2000), st.integers(0, 255))
def test_a_damaged_directory_never_crashes(tmp_path_factory, from_end, byte):
    data = bytearray(files(INSPECT / "eval")[0].read_bytes())
    data[-from_end] = byte
    path = tmp_path_factory.getbasetemp() / "damaged.eval"
    path.write_bytes(data)
    with contextlib.suppress(TableError):
        read(path)


# What the tools mean by their logs


@pytest.mark.parametrize("configs", [True, False])
@pytest.mark.parametrize(("filter", "wrong"), [("whole", 1), ("digit", 8)])
def test_lm_eval_logs_that_name_no_filter_go_by_their_order(filter, wrong, configs, tmp_path):
    folder = copied(LM_EVAL / "several", tmp_path)
    edit_rows(
        samples_of(folder, task="sums_filtered"), lambda rows: [r.pop("filter") for r in rows]
    )
    if not configs:
        edit_results(folder, lambda results: results.pop("configs"))
    found = select(folder, task="sums_filtered", filter=filter)
    assert (found.rows, mistakes(found)["toy/large"]) == (12, wrong)


def test_lm_eval_run_that_lacks_the_filter_is_not_all_wrong(cli, plain):
    edit_rows(samples_of(plain), lambda rows: [row.update(filter="other") for row in rows])
    assert cli("select", plain, "--filter", "none").refused("toy__large", "scored alike")


def test_inspect_header_may_name_the_clusters(cli, save):
    log = inspect_log()
    for sample in log["samples"]:
        sample["metadata"] = {"source": sample["id"] % 3, "half": sample["id"] > 6}
    assert select(save(log)).groups is None
    log["eval"]["scorers"][0]["metrics"][1]["options"] = {"cluster": "source"}
    assert (select(save(log)).groups, select(save(log), group="half").groups) == (3, 2)
    assert cli("select", save(log), "--group", "sorce").refused("Nearest names: 'source'")


def test_lm_eval_groups_by_a_field_of_its_documents(plain):
    for model in WRONG:
        edit_rows(
            samples_of(plain, model),
            lambda rows: [r["doc"].update(book=r["doc_id"] % 4) for r in rows],
        )
    assert select(plain, group="book").groups == 4


@pytest.mark.parametrize(
    "text",
    [
        "n,[small] What?,Status,Score,Named Scores,Grader Reason,Comment\n1,2,PASS,1.00,,,\n",
        'n,[small] What?\n1,"[PASS] 2"\n2,[FAIL] 5\n',
    ],
)
def test_promptfoo_csv_points_to_its_json(text, cli, write):
    assert cli("select", write(text)).refused("promptfoo", "--output results.json")


def exam(tmp_path, lacking=None):
    """Three tasks with the same doc_ids, in groups that nest."""
    folder = copied(LM_EVAL / "plain", tmp_path)
    for model in WRONG:
        samples = samples_of(folder, model)
        for task in {"art", "law"} - {lacking if model == "large" else None}:
            text = samples.read_text().replace("What is", f"In {task}, what is")
            samples.with_name(samples.name.replace("sums", task)).write_text(text)
    groups = {"all": ["words", "sums"], "words": ["art", "law"], "sums": []}
    edit_results(folder, lambda results: results.update(group_subtasks=groups))
    return folder


def test_logs_of_several_tasks(cli, tmp_path):
    folder = exam(tmp_path)
    assert cli("select", folder).refused("--by task", "groups 'all', 'words'")
    found = select(folder, by="task")
    assert (found.rows, [each.name for each in found.slices]) == (36, ["art", "law", "sums"])
    assert (select(folder, task="all").rows, select(folder, task="words", by="task").rows) == (
        36,
        24,
    )
    assert mistakes(select(folder, task="words"))["toy/small"] == 12


@pytest.mark.parametrize("options", [{"by": "task"}, {"task": "all"}])
def test_a_run_that_lacks_a_task_is_refused_and_keeps_its_place(options, tmp_path):
    folder = exam(tmp_path, lacking="art")
    assert serious(select, folder, **options) == "missing-slices"
    runs = folder / "toy__large", folder / "toy__small"
    found = compare(*runs, accept=["missing-slices", "missing-decides"], **options)
    assert (found.old, found.missing) == ("toy/large", 12)


@pytest.mark.parametrize(("score", "notes"), [(15 / 24, []), (0.5, ["log-weights"])])
def test_a_group_of_tasks_may_be_weighted_otherwise(score, notes, tmp_path):
    def report(results):
        for task, value in {"art": 11 / 12, "law": 4 / 12, "words": score}.items():
            results["results"][task] = {"alias": task, "exact_match,none": value}
        results["n-samples"] |= {task: {"effective": 12} for task in ["art", "law"]}

    def spoil(rows):
        for row in rows:
            row["exact_match"] = float(row["doc_id"] < 4)

    folder = exam(tmp_path)
    edit_rows(samples_of(folder, task="law"), spoil)
    edit_results(folder, report)
    assert noted(read(folder, task="words")) == notes


def test_inspect_logs_of_several_tasks(save):
    other = inspect_log()
    other["eval"]["task"] = "other"
    paths = [save(inspect_log(), "a.json"), save(other, "b.json")]
    assert serious(select, paths, by="task") == "clusters"  # Both ask the same questions.
    found = select(paths, by="task", accept="clusters")
    assert (found.rows, found.candidates, len(found.slices)) == (24, 1, 2)


def test_inspect_shows_its_inputs_and_nested_users(save):
    log = inspect_log()
    for sample in log["samples"]:
        sample["metadata"] = {"source": {"user_id": sample["id"] % 4}}
    assert select(save(log)).groups == 4
    log = inspect_log()
    for sample in log["samples"]:
        sample.update(input=f"What is {sample['id'] % 6} squared?", target="t", metadata={})
    assert select(save(log)).rows == 6
