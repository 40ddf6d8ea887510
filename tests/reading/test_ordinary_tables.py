"""Rounding, codes above the header, repeated columns, escaped labels, and searches."""

import csv
import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

from occamkit import compare, select, vote
from occamkit.errors import TableError
from occamkit.reading.formats.writing import csv_text

ROWS = 200


def figures(found):
    return found.rows, found.tried, found.table, found.certificate.upper


def text_of(rows):
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue()


def saved(rows, form, write):
    if form == "xlsx":
        pd.DataFrame(rows).to_excel("t.xlsx", header=False, index=False, engine="xlsxwriter")
        return "t.xlsx"
    if form == "frame":
        return pd.DataFrame(rows[1:], columns=rows[0])
    return write(text_of(rows), "t.csv")


def scores(low, high, kind, graded=True):
    """Clean scores, and the same with each end of the scale missed by one step."""
    rng = np.random.default_rng(0)
    clean = rng.choice([low, high, *[(low + high) / 2] * graded], (ROWS, 2)).astype(kind)
    rough = np.where(clean == high, np.nextafter(clean, kind(np.inf)), clean)
    below = np.nextafter(kind(low), kind(-np.inf)) if low else kind(-1e-17)
    rough = np.where(clean == low, below, rough)
    return (pl.DataFrame(each, schema=["a", "b"]) for each in (clean, rough))


@pytest.mark.parametrize("kind", [np.float64, np.float32])
@pytest.mark.parametrize("form", ["csv", "parquet"])
@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("scale", [None, (1, 5), (-1, 1), (0, 100)])
def test_a_score_that_leaves_its_scale_by_rounding_is_its_end(scale, stream, form, kind, write):
    options = {"scale": scale} if scale else {"cells": "marks"}
    for name, frame in zip("xy", scores(*scale or (0, 1), kind), strict=True):
        getattr(frame, f"write_{form}")(name)
    clean, rough = (select(name, stream=stream, **options) for name in "xy")
    assert figures(rough) == figures(clean)


def test_rounded_marks_are_still_right_or_wrong():
    clean, rough = (select(each, cells="losses") for each in scores(0, 1, np.float32, False))
    assert figures(rough) == figures(clean)


@pytest.mark.parametrize(
    ("value", "scale"), [(1.00001, (0, 1)), (-1e-5, (0, 1)), (10**6 + 1.5, (10**6, 10**6 + 1))]
)
def test_more_than_rounding_is_refused(value, scale):
    with pytest.raises(TableError, match="is not a score from"):
        select({"a": [*scale, *scale, value]}, scale=scale)


def test_probabilities_may_leave_their_scale_by_rounding():
    labels = np.random.default_rng(1).integers(2, size=ROWS)
    clean, rough = scores(0, 1, np.float32)
    exact, found = (select(each, labels=labels, scores=True) for each in (clean, rough))
    assert figures(found) == figures(exact)
    exact, found = (vote(each, labels=labels, scores=True, on=each) for each in (clean, rough))
    assert found.probability == exact.probability


def people():
    rng = np.random.default_rng(0)
    age, visits = rng.integers(20, 70, ROWS), rng.integers(9, size=ROWS)
    label = np.where((visits > 4) ^ (rng.random(ROWS) < 0.1), "yes", "no")
    return [["age", "visits", "returned"], *map(list, zip(age, visits, label, strict=True))]


def fitted(cli, path, *flags):
    found = cli("fit", path, "--label", "returned", "--depth", "1", "--json", *flags).json
    return {key: found[key] for key in ("rows", "tree", "offered", "certificate", "data_sha256")}


@pytest.mark.parametrize("form", ["csv", "xlsx"])
@pytest.mark.parametrize("codes", ["X1,X2,Y", "0,1,2", "col_1,col_2,col_3", ",X1,Y"])
def test_codes_above_the_header_are_skipped(codes, form, cli, write):
    path = saved([codes.split(","), *people()], form, write)
    assert fitted(cli, path, "--out", "m.json") == fitted(cli, write(text_of(people())))
    assert cli("verify", "m.json", path).status == 0
    assert cli("predict", "m.json", path).out == cli("predict", "m.json", "table.csv").out


def test_codes_that_could_be_candidates_are_asked_about(cli, write):
    rows = [["v1", "v2"], ["timeout", "crash"], *[["pass", "fail"], ["fail", "pass"]] * 9]
    assert cli("select", write(text_of(rows))).refused("--header-line 2", "--header-line 1")
    assert cli("select", "table.csv", "--header-line", "2", "--json").json["rows"] == 18


def predictions():
    rng = np.random.default_rng(0)
    cells = rng.choice(["cat", "dog"], (ROWS, 3)).tolist()
    return [["id", "label", "a", "b"], *([f"q{n}", *row] for n, row in enumerate(cells))]


@pytest.mark.parametrize("stream", [False, True])
def test_any_codes_above_ids_and_labels_are_skipped(stream, write):
    path = write(text_of([["A", "B", "C", "D"], *predictions()]), "coded.csv")
    assert figures(select(path, stream=stream)) == figures(select(write(text_of(predictions()))))


@pytest.mark.parametrize("first", ["cat,dog,fox", "7,NA,n/a", "1e3,1e-05,inf", "7,error,error"])
def test_a_first_example_is_not_taken_for_the_header(first, write):
    rest = "dog,dog,fox\ncat,cat,cat\n" if "cat" in first else "1,1,2\n2,2,2\n"
    found = select(write(f"y,x1,x2\n{first}\n{rest * 30}"), gaps="wrong")
    assert found.rows == 61


@pytest.mark.parametrize("form", ["csv", "stream", "xlsx", "frame"])
@pytest.mark.parametrize("copied", [[0], [1], [2], [3, 3, 1]])
def test_identical_columns_of_one_name_are_one(copied, form, write):
    rows = [row + [row[j] for j in copied] for row in predictions()]
    found = select(saved(rows, form, write), stream=form == "stream")
    assert figures(found) == figures(select(write(text_of(predictions()))))
    assert "Skipped identical copies of" in found.reading


@pytest.mark.parametrize("form", ["csv", "xlsx", "frame"])
def test_columns_of_one_name_that_differ_in_one_cell_are_refused(form, write):
    rows = [[*row, row[2]] for row in predictions()]
    rows[-1][-1] = "fox"
    with pytest.raises(TableError, match=r"name 'a', and the two differ in \w+ 20[01]\."):
        select(saved(rows, form, write))


def test_a_stream_compares_the_copies_to_its_end(write):
    path = write("label,a,a\n" + "x,x,x\ny,x,x\n" * 400_000 + "x,x,y\n")
    with pytest.raises(TableError, match="differ in line 800002"):
        select(path, stream=True)


def test_equal_attempts_in_a_transposed_table_all_count(write):
    path = write("model,q1,q1,q1,q2,q2,q2\na,pass,pass,fail,pass,pass,pass\n")
    assert select(path, transpose=True).winner.error == pytest.approx(1 / 6)


def test_a_model_reads_a_repeated_column_as_its_fit_did(cli, write):
    path = write(text_of([[*row, row[1]] for row in people()]), "joined.csv")
    assert fitted(cli, path, "--out", "m.json") == fitted(cli, write(text_of(people())))
    assert cli("verify", "m.json", path).status == 0
    assert cli("predict", "m.json", path).out == cli("predict", "m.json", "table.csv").out


ESCAPED = [
    ("+ve", "-ve"),
    ("=x", "@y"),
    ("+", "-"),
    ("-5%", "+5%"),
    ("-3'", "a\n::b"),
    ("'+a", "b"),
]


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("classes", ESCAPED)
def test_predictions_read_back_as_the_same_classes(classes, exact, cli, write):
    header, *rows = people()
    rows = [[f"-q{n}", *row[:2], classes[row[2] == "yes"]] for n, row in enumerate(rows)]
    write(text_of([["id", *header], *rows]))
    wrong = cli("fit", "table.csv", "--label", "returned", "--out", "m.json", "--json").json
    write(cli("predict", "m.json", "table.csv").out, "tree.csv")
    write(text_of([["id", "label"], *([row[0], row[3]] for row in rows[::-1])]), "labels.csv")
    found = select(["tree.csv", "labels.csv"], exact_labels=exact)
    assert (found.rows, found.winner.mistakes) == (ROWS, wrong["mistakes"])

    first = [["id", "label", "prediction"], *([row[0], row[3], classes[0]] for row in rows)]
    paired = compare(write(text_of(first), "constant.csv"), "tree.csv", exact_labels=exact)
    others = sum(row[3] != classes[0] for row in rows)
    assert paired.fixed - paired.broken == others - wrong["mistakes"]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("classes", ESCAPED)
def test_escaped_answers_match_labels_in_any_format(classes, stream, write):
    labels, said = np.random.default_rng(0).choice(classes, (2, ROWS))
    escaped = pl.read_csv(csv_text(pl.DataFrame({"a": said})).encode())
    escaped.with_columns(label=pl.Series(labels)).write_parquet("t.parquet")
    assert select("t.parquet", stream=stream).winner.mistakes == (labels != said).sum()


def searches():
    import optuna
    from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
    from sklearn.tree import DecisionTreeClassifier

    X, y = np.arange(40)[:, None], np.arange(40) % 2
    grid = {"max_depth": [1, 2]}
    for search in (
        GridSearchCV(DecisionTreeClassifier(), grid, cv=2),
        RandomizedSearchCV(
            DecisionTreeClassifier(), grid, n_iter=2, cv=2, scoring=["f1", "accuracy"], refit="f1"
        ),
    ):
        results = search.fit(X, y).cv_results_
        yield from ((each, "OccamSearch") for each in (search, results, pd.DataFrame(results)))
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study()
    study.optimize(lambda trial: trial.suggest_float("x", 0, 1), n_trials=3)
    summaries = study.trials_dataframe(), study.trials_dataframe(multi_index=True)
    yield from ((each, "rows that the study never saw") for each in (study, *summaries))


def test_a_search_is_told_what_to_pass(cli, write):
    for given, advice in searches():
        for job in select, compare:
            with pytest.raises(TableError, match=advice):
                job(given)
        if isinstance(given, pd.DataFrame) and given.columns.nlevels == 1:
            assert cli("select", write(given.to_csv()), "--cells", "marks").refused(advice)


TIMED = [[n, "xy"[n % 2], "xy"[n % 3 % 2], "xy"[n % 5 % 2], n * 1.5] for n in range(ROWS)]
TIMED_HEADER = ["id", "label", "a", "b", "latency"]


@pytest.mark.parametrize(("form", "stream"), [("csv", False), ("csv", True), ("xlsx", False)])
@pytest.mark.parametrize(
    "units",
    [
        ["int", "str", "str", "str", "float"],
        ["", "class", "class", "class", "ms"],
        ["", "", "", "", "-"],
        ["-", "-", "-", "-", "[ms/token]"],
        ["#", "(class)", "(class)", "(class)", "jiffies"],
    ],
)
def test_a_row_of_units_is_no_example(units, form, stream, write):
    clean = select(write(text_of([TIMED_HEADER, *TIMED]), "clean.csv"), stream=stream)
    found = select(saved([TIMED_HEADER, units, *TIMED], form, write), stream=stream)
    assert figures(found) == figures(clean)
    assert "2 holds units" in found.reading


def test_each_part_may_have_a_row_of_units(write):
    for n, rows in enumerate([TIMED[:70], TIMED[70:]]):
        write(text_of([TIMED_HEADER, ["-", "-", "-", "-", "s"], *rows]), f"t/part-{n}.csv")
    assert select("t").rows == ROWS


@pytest.mark.parametrize(
    "first",
    [
        ["q", "z", "timeout", "timeout", "timeout"],
        ["q", "x", "", "", "ms"],
        [ROWS, "m", "s", "s", ""],
        [ROWS, "text", "number", "number", ""],
    ],
)
def test_an_odd_first_example_is_kept(first, write):
    assert select(write(text_of([TIMED_HEADER, first, *TIMED]), "t.csv")).rows == ROWS + 1


def test_classes_may_be_named_like_types(write):
    rows = np.random.default_rng(0).choice(["int", "str"], (ROWS, 2)).tolist()
    assert select(write(text_of([["label", "a"], *rows]), "t.csv")).rows == ROWS
