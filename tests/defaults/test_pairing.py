"""The rows of several files are paired by what names them."""

import numpy as np
import polars as pl
import pytest
from made import marks, named
from support import codes, refusal

from occamkit import compare, select

OLD = marks(120, 1)["m0"]
NEW = OLD | pl.Series(np.arange(120) % 4 == 0)
FIXED = int((NEW & ~OLD).sum())
ORDER = np.random.default_rng(0).permutation(120)


def files(write, columns, order=ORDER, counter=None, kind="csv"):
    tables = [
        pl.DataFrame({**columns, "result": OLD}),
        pl.DataFrame({**columns, "result": NEW})[order],
    ]
    tables = [each if counter is None else each.with_row_index(counter) for each in tables]
    texts = [each.write_csv() if kind == "csv" else each.write_ndjson() for each in tables]
    return [write(text, f"{name}.{kind}") for text, name in zip(texts, ["old", "new"], strict=True)]


def changes(paths, **options):
    found = compare(*paths, cells="marks", fail_on="worse", **options)
    return found.rows, found.fixed, found.broken


@pytest.mark.parametrize(
    "name", ["test_name", "user_input", "question", "ledger_id", "nodeid", "zz"]
)
@pytest.mark.parametrize("option", [None, "candidates"])
@pytest.mark.parametrize("counter", [None, "index"])
def test_a_naming_column_pairs_the_rows(name, option, counter, write):
    paths = files(write, {name: named("case ", range(120))}, counter=counter)
    assert changes(paths, files=option) == (120, FIXED, 0)
    assert select(paths, cells="marks", files=option).tried == 2


def test_two_swapped_rows_are_enough(write):
    order = np.arange(120)
    pair = [int(OLD.arg_true()[0]), int((~NEW).arg_true()[0])]
    order[pair] = pair[::-1]
    assert changes(files(write, {"name": named("t", range(120))}, order, kind="jsonl")) == (
        120,
        FIXED,
        0,
    )


def test_names_may_restart_in_each_suite(write):
    columns = {
        "suite_name": named("s", np.arange(120) // 10),
        "test": named("t", np.arange(120) % 10),
    }
    assert changes(files(write, columns)) == (120, FIXED, 0)


def test_a_file_may_lack_some_rows(write):
    paths = files(write, {"test_name": named("t", range(120))}, ORDER[:-2])
    assert changes(paths, gaps="skip")[::2] == (118, 0)


@pytest.mark.parametrize("option", [None, "candidates"])
@pytest.mark.parametrize("name", ["category", "user_id"])
def test_another_order_without_a_name_for_the_rows_is_refused(name, option, write):
    paths = files(write, {name: named("k", np.arange(120) % 12)})
    assert "different orders" in str(refusal(changes, paths, files=option))


def test_ids_that_contradict_the_questions_are_refused(write):
    questions = named("What is ", range(120))
    old = pl.DataFrame({"id": named("r", range(120)), "question": questions, "result": OLD})
    new = old.with_columns(question=questions[ORDER], result=NEW[ORDER])
    paths = write(old.write_csv(), "old.csv"), write(new.write_csv(), "new.csv")
    assert 'id="question"' in str(refusal(changes, paths, files="candidates"))
    assert changes(paths, id="question") == (120, FIXED, 0)


def test_answers_that_mostly_stay_the_same_name_nothing(write):
    truth = np.arange(120) * 7
    old = pl.DataFrame({"label": truth, "zz": np.where(np.arange(120) < 5, truth + 1, truth)})
    paths = (
        write(old.write_csv(), "old.csv"),
        write(old.with_columns(zz=truth).write_csv(), "new.csv"),
    )
    assert compare(*paths).fixed == 5


def test_files_with_nothing_but_results_state_the_assumption(write):
    found = compare(*files(write, {}, np.arange(120)), cells="marks")
    assert (codes(found), found.fixed) == (["by-position"], FIXED)
    assert "the files have the same examples in the same order" in found.assumes


def test_a_table_under_another_name_is_not_passed_over(write):
    for name in "a.csv", "b.csv", "c.dat":
        write(
            pl.DataFrame(
                {"id": range(120), "correct": NEW if name == "c.dat" else OLD}
            ).write_csv(),
            f"runs/{name}",
        )
    assert "c.dat is not named like a table" in str(refusal(select, "runs", cells="marks"))
    assert (
        select([f"runs/{name}" for name in ("a.csv", "b.csv", "c.dat")], cells="marks").winner.name
        == "c"
    )


@pytest.mark.parametrize(
    "headers",
    [
        ("comment_id", "comment_id"),
        ("comment_text", "comment_text"),
        ("model_input", "model_input"),
        ("expected_output", "expected_output"),
        ("test_name", "testName"),
        ("question", "prompt"),
    ],
)
def test_the_naming_column_may_be_called_in_many_ways(headers, write):
    texts = named("the example number ", range(120))
    old = pl.DataFrame({headers[0]: texts, "result": OLD})
    new = pl.DataFrame({headers[1]: texts, "result": NEW})[ORDER]
    found = compare(
        write(old.write_csv(), "old.csv"), write(new.write_csv(), "new.csv"), cells="marks"
    )
    assert (found.fixed, found.broken) == (FIXED, 0)


@pytest.mark.parametrize("headers", [("zz", "frame"), ("conversation_id", "turn")])
def test_two_columns_may_name_the_rows_together(headers, write):
    columns = {headers[0]: named("v", np.arange(120) // 6), headers[1]: np.arange(120) % 6}
    paths, options = files(write, columns), {"cells": "marks"}
    if headers[0] == "zz":  # They could as well say how the run went.
        assert 'id="zz,frame"' in str(refusal(compare, *paths, **options))
        options["id"] = "zz,frame"
    found = compare(*paths, **options)
    assert (found.rows, found.fixed, found.broken) == (120, FIXED, 0)


def test_columns_that_may_or_may_not_name_the_rows_are_asked_about(write):
    columns = {"store": named("s", np.arange(120) // 6), "sku": np.arange(120) % 6}
    blemished = files(write, columns, order=np.append(ORDER[1:], ORDER[1]))
    assert refusal(compare, *blemished, cells="marks").code == "by-position"
    swapped = files(write, {"zz": named("v", range(120))}, order=np.r_[1, 0, 2:120])
    assert refusal(compare, *swapped, cells="marks").code == "by-position"
    assert compare(*swapped, cells="marks", id="zz").broken == 0


def test_a_long_table_whose_ids_go_against_its_questions():
    asked = named("the question number ", range(120))
    old, new = (pl.DataFrame({"question": asked, "result": each}) for each in (OLD, NEW))
    table = pl.concat(
        each.with_row_index("id").with_columns(model=pl.lit(name))
        for name, each in (("old", old), ("new", new[ORDER]))
    )
    assert 'id="question"' in str(refusal(compare, table, old="old", new="new", cells="marks"))
    found = compare(table, old="old", new="new", id="question", cells="marks")
    assert (found.fixed, found.broken) == (FIXED, 0)
