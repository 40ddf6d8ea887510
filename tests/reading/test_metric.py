"""One column of results in any table, runs' folders, and advice that can be followed."""

import json
import re

import numpy as np
import polars as pl
import pytest
from support import codes, mistakes, refusal

import occamkit
from occamkit.errors import TableError

ROWS = 40
QUESTIONS = [f"What is kept in drawer number {n} of the desk?" for n in range(ROWS)]
ANSWERS = [f"The drawer holds item {n}." for n in range(ROWS)]


def drawn(seed, values=(0, 0.25, 0.5, 1), rows=ROWS):
    return np.random.default_rng(seed).choice(values, rows).tolist()


def saved(write, columns, name):
    frame, path = pl.DataFrame(columns), write("", name)
    writers = {
        ".csv": frame.write_csv,
        ".jsonl": frame.write_ndjson,
        ".json": frame.write_json,
        ".parquet": frame.write_parquet,
    }
    writers[path.suffix](path)
    return path


def ragas(seed):
    return {
        "user_input": QUESTIONS,
        "response": [f"It may hold thing {seed + n}." for n in range(ROWS)],
        "reference": ANSWERS,
        "faithfulness": drawn(seed),
        "context_recall": drawn(seed + 1),
        "noise_sensitivity": drawn(seed + 2),
    }


def loss(values):
    return pytest.approx(len(values) - sum(values))


@pytest.mark.parametrize("ending", ["csv", "jsonl", "json", "parquet"])
def test_the_other_columns_are_neither_candidates_nor_charged(write, ending):
    table = ragas(0)
    found = occamkit.select(saved(write, table, f"run.{ending}"), metric="context_recall")
    alone = occamkit.select({"a": table["context_recall"]}, cells="marks")
    assert mistakes(found) == {"context_recall": loss(table["context_recall"])}
    assert found.measure.at_least == alone.measure.at_least


@pytest.mark.parametrize("flags", ["", "--cells marks", "--scale 0:1", "--stream --cells marks"])
def test_several_metrics_never_compete(cli, write, flags):
    ran = cli("select", saved(write, ragas(0), "run.csv"), *flags.split())
    assert ran.refused("--metric", "'faithfulness'", "'context_recall'", "'noise_sensitivity'")


@pytest.mark.parametrize(
    ("header", "are_rivals"),
    [
        (["a_f1", "b_f1"], True),
        (["acc_1", "acc_2"], True),
        (["with_context_correct", "without_context_correct"], True),
        (["a_f1", "a_recall"], False),
        (["acc", "acc_norm"], False),
        (["correct", "score"], False),
        (["answer_relevancy", "context_relevancy"], False),
    ],
)
def test_columns_of_one_metric_are_rivals(header, are_rivals):
    table = {name: drawn(n) for n, name in enumerate(header)}
    if not are_rivals:
        with pytest.raises(TableError, match="no rivals"):
            occamkit.select(table, cells="marks")
    found = occamkit.select(table, cells="marks", candidates=None if are_rivals else header)
    assert mistakes(found) == {name: loss(values) for name, values in table.items()}


def test_one_refusal_says_what_each_metric_needs(cli, write):
    rating = [None, *drawn(5, (1, 2, 3, 4, 5), ROWS - 1)]
    table = ragas(0) | {"helpfulness/v1/score": rating}
    path = saved(write, table, "run.csv")
    assert cli("select", path).refused(
        "With 'helpfulness/v1/score', also pass --scale",
        "With 'noise_sensitivity', also pass --cells",
        "With 'helpfulness/v1/score', also pass --gaps",
    )
    rated = occamkit.select(path, metric="helpfulness/v1/score", scale="1:5", gaps="skip")
    assert rated.measure.observed == pytest.approx(np.mean(rating[1:]))
    noise = occamkit.select(path, metric="noise_sensitivity", cells="losses")
    assert noise.winner.mistakes == pytest.approx(sum(table["noise_sensitivity"]))


@pytest.mark.parametrize(
    "name", ["toxicity", "error", "not_correct", "flagged", "rating", "answer_correctness/v1/score"]
)
def test_a_metric_that_may_point_down_or_be_a_rating_is_not_guessed(cli, write, name):
    path = saved(write, {"id": range(ROWS), name: [1] * ROWS}, "run.csv")
    assert cli("select", path, "--metric", name).refused("--cells losses", "--scale")


def test_a_row_of_totals_does_not_make_a_metric_a_rating(write):
    path = write("id,f1,recall\n1,1,0\n2,1,1\n3,0,0\n4,1,1\nTotal,3,2\n")
    assert mistakes(occamkit.select(path, metric="f1")) == {"f1": 1}


@pytest.mark.parametrize("ending", ["jsonl", "json", "parquet", None])
def test_nested_names_have_dots(write, ending):
    marks = drawn(0, (0, 1))
    table = {
        "doc": [{"id": n, "choices": ["x", "y"]} for n in range(ROWS)],
        "scores": [{"strict": {"acc": mark}, "f1": 0.5} for mark in marks],
    }
    given = saved(write, table, f"run.{ending}") if ending else pl.DataFrame(table)
    found = occamkit.select(given, metric="scores.strict.acc")
    assert mistakes(found) == {"scores.strict.acc": loss(marks)}


def test_a_stream_has_the_fields_of_a_struct_too(write):
    a, b = drawn(0, (0, 1)), drawn(1, (0, 1))
    table = {"marks": [{"a": x, "b": y} for x, y in zip(a, b, strict=True)], "id": range(ROWS)}
    found = occamkit.select(saved(write, table, "run.parquet"), cells="marks", stream=True)
    assert mistakes(found) == {"marks.a": loss(a), "marks.b": loss(b)}


def test_a_struct_of_labels_stays_one_answer(write):
    truth = [{"x": n % 2, "y": n % 3} for n in range(ROWS)]
    table = {"label": truth, "a": [{"x": 9, "y": 0}, *truth[1:]]}
    assert mistakes(occamkit.select(saved(write, table, "run.parquet"))) == {"a": 1}


def test_the_metric_chooses_among_arrays(cli, write):
    marks = drawn(0, (0, 1))
    document = {
        "tasks": [{"id": n, "text": "x"} for n in range(ROWS)],
        "runs": [{"id": n, "grade": {"reward": mark}} for n, mark in enumerate(marks)],
        "seed": 1,
    }
    path = write(json.dumps(document), "run.json")
    assert cli("select", path).refused("--metric", "'grade.reward'")
    assert occamkit.select(path, metric="grade.reward").winner.mistakes == loss(marks)


@pytest.mark.parametrize("long", [False, True])
def test_attempts_may_differ_in_their_details(long):
    marks = drawn(0, (0, 1), 3 * ROWS)
    table = {
        "task_id": [*range(ROWS)] * 3,
        "trial": np.repeat([0, 1, 2], ROWS),
        "ended_by": drawn(1, ("user", "limit", "handover"), 3 * ROWS),
        "label": ["pass" if mark else "fail" for mark in marks],
        "reward": marks,
    } | ({"model": ["m"] * 3 * ROWS} if long else {})
    found = occamkit.select(table, metric="reward")
    assert (found.rows, found.winner.error) == (ROWS, pytest.approx(1 - np.mean(marks)))


def test_rows_that_were_run_with_each_of_some_settings_are_not_averaged():
    table = {"id": [*range(ROWS)] * 2, "who": np.repeat(["a", "b"], ROWS), "f1": drawn(0, rows=80)}
    with pytest.raises(TableError, match="differ in 'who'"):
        occamkit.select(table, metric="f1")


def test_attempts_without_ids_do_not_pass_for_examples():
    table = {"trial": np.repeat([0, 1], ROWS), "reward": drawn(0, rows=80)}
    assert refusal(occamkit.select, table, metric="reward").code == "clusters"


def test_a_long_table_has_a_candidate_for_each_model():
    a, b = drawn(0), drawn(1)
    table = {
        "id": [*range(ROWS)] * 2,
        "model": np.repeat(["a", "b"], ROWS),
        "f1": a + b,
        "recall": drawn(2, rows=80),
    }
    assert mistakes(occamkit.select(table, metric="f1")) == {"a": loss(a), "b": loss(b)}


def test_the_other_columns_still_describe_the_rows():
    table = ragas(0) | {
        "user_id": [f"u{n // 2}" for n in range(ROWS)],
        "split": ["train"] * 10 + ["test"] * 30,
    }
    found = occamkit.select(table, metric="faithfulness")
    assert (found.rows, found.groups) == (30, 15)


def test_the_metric_may_be_a_column_of_predictions(write):
    labels = drawn(0, ("cat", "dog"))
    table = {"gold": labels, "guess": ["cat"] * ROWS, "other": labels}
    found = occamkit.select(table, metric="guess", label="gold")
    assert mistakes(found) == {"guess": labels.count("dog")}
    with pytest.raises(TableError, match="holds text"):
        occamkit.select(table, metric="guess")


@pytest.mark.parametrize("ending", ["csv", "jsonl"])
def test_two_runs_are_paired_by_their_questions(write, ending):
    old, new = ragas(0), ragas(10)
    backwards = {name: values[::-1] for name, values in new.items()}
    paths = saved(write, old, f"old.{ending}"), saved(write, backwards, f"new.{ending}")
    found = occamkit.compare(*paths, metric="faithfulness")
    gains = np.subtract(new["faithfulness"], old["faithfulness"])
    assert (found.fixed, found.broken) == ((gains > 0).sum(), (gains < 0).sum())


@pytest.fixture
def two_runs(write):
    tables = {
        name: {"id": range(ROWS), "tone": drawn(seed), "style": drawn(seed + 1)}
        for name, seed in (("before", 0), ("after", 2))
    }
    return tables, [saved(write, table, f"{name}.csv") for name, table in tables.items()]


def test_two_files_with_several_columns_ask_for_the_metric(cli, two_runs):
    tables, paths = two_runs
    assert cli("compare", *paths).refused("--metric: 'tone', 'style'", "--cells marks")
    found = occamkit.compare(*paths, metric="style", cells="marks")
    assert found.new_score == pytest.approx(np.mean(tables["after"]["style"]))


@pytest.mark.parametrize(
    ("old", "new", "metric"),
    [
        ("before/tone", "after/tone", None),
        ("after/tone", "before/style", None),
        ("before/tone", "before/style", None),
        ("after", "before", "tone"),
    ],
)
def test_a_candidate_may_be_named_with_its_file(two_runs, old, new, metric):
    tables, paths = two_runs
    found = occamkit.compare(paths, old=old, new=new, metric=metric, cells="marks")
    for name, score in (old, found.old_score), (new, found.new_score):
        file, _, column = name.partition("/")
        assert score == pytest.approx(np.mean(tables[file][column or metric]))


def test_a_files_name_stands_for_its_results_alone(write):
    tables = [{"question": QUESTIONS, "id": range(ROWS), "correct": drawn(n)} for n in range(3)]
    paths = [saved(write, table, f"{name}.csv") for name, table in zip("abc", tables, strict=True)]
    found = occamkit.compare(paths, old="c", new="a", cells="marks")
    assert found.old_score == pytest.approx(np.mean(tables[2]["correct"]))


@pytest.mark.parametrize(
    ("files", "second", "cause"),
    [
        (("a.csv", "b.csv"), {"id": range(100, 140)}, "shares no id"),
        (("a.csv", "b.csv"), {"id": range(35, 75), "question": None}, "lacks most ids"),
        (("a.csv", "b.csv"), {"question": ANSWERS}, "'question' is"),
        (("a.csv", "b.csv"), {"id": None, "question": None}, "has no ids"),
        (("train.csv", "test.csv"), {}, "training rows"),
        (("part-0.csv", "part-1.csv"), {"question": None}, None),
    ],
)
def test_old_and_new_are_never_asked_whether_they_are_parts(cli, write, files, second, cause):
    first = {"id": range(ROWS), "question": QUESTIONS, "correct": drawn(0, ("pass", "fail"))}
    second = {name: cells for name, cells in (first | second).items() if cells is not None}
    ran = cli("compare", saved(write, first, files[0]), saved(write, second, files[1]))
    assert "--files" not in ran.err
    assert ran.refused(cause) if cause else "0 rows fixed, 0 broken" in ran.text


@pytest.mark.parametrize("name", ["judge_rating", "verdict_5"])
@pytest.mark.parametrize("flag", ["", "--candidates", "--metric"])
def test_ratings_beside_prose_ask_for_their_scale(cli, write, name, flag):
    paths = [
        saved(write, {"question": QUESTIONS, "truth": ANSWERS, name: drawn(n, (2, 3, 5))}, file)
        for n, file in enumerate(["old.jsonl", "new.jsonl"])
    ]
    given = [flag, name] if flag else []
    ran = cli("compare", *paths, *given)
    assert ran.refused("--scale", name)
    assert not flag or flag not in ran.err
    found = cli("compare", *paths, *given, "--metric", name, "--scale", "1:5", "--json")
    assert json.loads(found.out)["new_score"] == pytest.approx(np.mean(drawn(1, (2, 3, 5))))


@pytest.mark.parametrize("words", [("Correct reply", "Incorrect reply"), ("PASS", "wrong answer")])
def test_a_graders_verdicts_may_be_called_label(cli, write, words):
    verdicts = {name: drawn(n, words) for n, name in enumerate("ab")}
    for name, labels in verdicts.items():
        saved(
            write,
            {"question": QUESTIONS, "reply": ANSWERS, "label": labels, "id": range(ROWS)},
            f"runs/{name}.jsonl",
        )
    assert cli("select", "runs").refused("--metric label")
    wrong = {name: labels.count(words[1]) for name, labels in verdicts.items()}
    assert mistakes(occamkit.select("runs", metric="label")) == wrong
    assert mistakes(occamkit.select("runs", candidates="label", cells="marks")) == wrong


@pytest.mark.parametrize("job", ["compare", "select"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_run_that_answers_in_prose_does_not_drop_out(cli, write, job, order):
    labels = ["(A)", "(B)", "(C)"] * 14
    prose = [f"After {n} steps of thought, the answer is {each}" for n, each in enumerate(labels)]
    paths = [
        saved(write, {"id": range(42), "target": labels, "prediction": said}, f"{name}.json")
        for name, said in (("short", ["(A)"] * 42), ("steps", prose))
    ]
    ran = cli(job, *paths[::order])
    assert ran.refused("'prediction'", "misunderstood")
    assert not re.search("--old|--new", ran.err)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("config.json", {"temperature": 0.2, "name": "x"}),
        ("hparams.json", {"layers": [1, 2], "widths": [3, 4]}),
        ("summary.json", {"f1": {"mean": 0.5}, "recall": {"mean": 0.25}}),
        ("what_we_ran.json", {"seed": 1}),
        ("metrics.csv", "f1,recall\n0.5,0.25\n"),
    ],
)
def test_a_runs_folder_may_hold_its_settings(write, name, content):
    for seed, folder in enumerate(["old", "new"]):
        saved(write, {"question": QUESTIONS, "f1": drawn(seed)}, f"{folder}/rows.jsonl")
        write(content if isinstance(content, str) else json.dumps(content), f"{folder}/{name}")
    found = occamkit.compare("old", "new", metric="f1")
    assert (found.old, found.new) == ("old", "new")
    assert found.gain == pytest.approx(np.mean(drawn(1)) - np.mean(drawn(0)))
    assert "skipped-files" in codes(found)


@pytest.mark.parametrize(
    "content", [json.dumps({"model": "c", "marks": dict.fromkeys(QUESTIONS, 1)}), '{"cut": [']
)
def test_a_file_that_may_hold_a_run_is_not_taken_for_settings(cli, write, content):
    saved(write, {"question": QUESTIONS, "f1": drawn(0)}, "runs/a.jsonl")
    write(content, "runs/c.json")
    assert cli("select", "runs", "--metric", "f1").refused("c.json")


@pytest.mark.parametrize("cells", [[], ["--cells", "marks"]])
@pytest.mark.parametrize("beside", ["used_tool", "result", "prediction"])
def test_a_scripts_other_columns_do_not_compete_with_its_verdicts(cli, write, beside, cells):
    right = [n % 4 > 0 for n in range(ROWS)]
    others = {
        "used_tool": [n > 0 for n in range(ROWS)],
        "result": ["passed" if ok else "failed: assert" for ok in right],
        "prediction": list(range(ROWS)),
    }
    path = saved(write, {"id": range(ROWS), "correct": right, beside: others[beside]}, "t.jsonl")
    assert cli("select", path, *cells).refused("--metric correct")
    assert occamkit.select(path, metric="correct").winner.mistakes == right.count(False)


def test_asking_for_the_cells_says_which_columns_would_compete(cli, write):
    flags = {name: drawn(seed, (True, False)) for seed, name in enumerate(["has_image", "crashed"])}
    ran = cli("select", saved(write, flags, "t.jsonl"))
    assert ran.refused("'has_image', 'crashed' would be the candidates", "--metric")


@pytest.mark.parametrize("name", ["recall_gap", "match_distance", "adherence_violation"])
def test_a_word_may_turn_a_metric_around(cli, write, name):
    path = saved(write, {name: drawn(0)}, "t.csv")
    assert cli("select", path, "--metric", name).refused("which way")


@pytest.mark.parametrize("flags", [["--ignore", "f1"], ["--candidates", "recall"]])
def test_flags_that_leave_out_the_metric_are_named(cli, write, flags):
    path = saved(write, {"f1": drawn(0), "recall": drawn(1)}, "t.csv")
    assert cli("select", path, "--metric", "f1", *flags).refused(flags[0], "Leave")


def test_the_advice_to_read_marks_is_whole(cli, write):
    scores = np.random.default_rng(0).random(ROWS)
    path = saved(write, {"label": drawn(1, (0, 1)), "a": scores}, "t.csv")
    assert cli("select", path).refused("--cells marks with --ignore label")
    assert cli("select", path, "--label", "label").refused("in place of --label")
    found = occamkit.select(path, cells="marks", ignore=["label"])
    assert found.winner.error == pytest.approx(1 - scores.mean())


def test_files_with_other_columns_are_not_offered_as_parts(cli, write):
    verdicts = drawn(0, ("pass", "fail"))
    first = saved(write, {"id": range(ROWS), "correct": verdicts}, "a.csv")
    ran = cli("select", first, saved(write, {"correct": verdicts}, "b.csv"))
    assert ran.refused("has no ids")
    assert "--files" not in ran.err


def test_the_advice_to_make_rivals_of_metrics_can_be_followed(cli, write):
    path = saved(write, {"id": range(ROWS), "f1": drawn(0), "recall": drawn(1)}, "t.csv")
    assert cli("select", path).refused("--candidates, and pass --cells marks")
    assert occamkit.select(path, candidates=["f1", "recall"], cells="marks").tried == 2
    keyed = {name: {f"t{n}": {"f1": 0.5, "recall": 1} for n in range(ROWS)} for name in "ab"}
    ran = cli("select", write(json.dumps(keyed), "keyed.json"))
    assert ran.refused("--metric")
    assert "--candidates" not in ran.err
