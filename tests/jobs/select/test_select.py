import dataclasses
import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import codes, shared

from occamkit import OccamError, select, upper_bound

REAL = [
    ("sst2_prompts.csv", None, 116, 872, 0.174614),
    ("cifar10_1_models.csv", None, 138, 2000, 0.087228),
    ("swebench_marks.csv", "marks", 128, 500, 0.315581),
]


def with_mistakes(mistakes, rows):
    return np.arange(rows)[:, None] < np.array(mistakes)


@pytest.mark.parametrize(("name", "cells", "mistakes", "rows", "upper"), REAL)
def test_real_tables(name, cells, mistakes, rows, upper):
    path = shared(f"select/{name}")
    found = select(path, cells=cells)
    assert (found.winner.mistakes, found.rows) == (mistakes, rows)
    assert math.ceil(found.certificate.upper * 1e6) / 1e6 == upper
    assert set(found.picks.values()) == {found.winner.name}
    assert "fooled" not in codes(select(path, cells=cells, prior="dyadic"))


def test_only_the_literal_rules_pick_the_worst_swebench_model():
    found = select(shared("select/swebench_marks.csv"), cells="marks", rule="mdl", noise="uniform")
    assert found.winner.mistakes == 455


def test_a_lucky_long_candidate_fools_mdl_but_not_the_bound():
    found = select(with_mistakes([200, 0], 1000), cells="losses", bits=[1, 620])
    assert (found.picks["bound"], found.picks["mdl"], codes(found)) == ("0", "1", ["fooled"])
    assert found.certificate.upper == upper_bound(200, 1000, 1)


def test_a_long_candidate_that_is_really_better_is_not_called_luck():
    found = select(with_mistakes([200, 20], 1000), cells="losses", bits=[1, 60])
    assert (found.winner.name, codes(found)) == ("1", [])


@pytest.mark.parametrize(
    "form",
    [
        np.array,
        np.ndarray.tolist,
        lambda a: a.astype(float),
        lambda a: a.astype(str),
        lambda a: dict(enumerate(a.T)),
        lambda a: {j: column.tolist() for j, column in enumerate(a.T)},
        pd.DataFrame,
        lambda a: pd.DataFrame(a).astype({0: "Int64", 1: float, 2: str, 3: "category"}),
        lambda a: pl.DataFrame(a, schema=list("01234")),
        lambda a: pl.DataFrame(a, schema=list("01234")).cast({"0": pl.String, "1": pl.Float32}),
    ],
)
@pytest.mark.parametrize("lowest", [0, -1])
def test_every_form_of_table_counts_the_same_mistakes(form, lowest, monkeypatch):
    monkeypatch.setattr("occamkit.reading.formats.in_memory.PIECE_CELLS", 64)
    rng = np.random.default_rng(0)
    table, labels = rng.integers(lowest, 3, (50, 5)), rng.integers(lowest, 3, 50)
    counted = {row.name: row.mistakes for row in select(form(table), labels).table}
    assert counted == {str(j): (table[:, j] != labels).sum() for j in range(5)}


@pytest.mark.parametrize(
    "column",
    [
        [1, None, 0],
        np.array([1, np.nan, 0]),
        np.ma.array([1, 1, 0], mask=[0, 1, 0]),
        pd.Series([1, None, 0], dtype="Int64"),
        pl.Series([True, None, False]),
    ],
)
def test_an_empty_prediction_is_a_mistake_with_a_warning(column):
    found = select({"a": column}, [1, 1, 0])
    assert (found.winner.mistakes, codes(found)) == (1, ["missing"])


@pytest.mark.parametrize(("mistakes", "rows"), [([3], 9), ([0, 1], 1), ([0, 0], 5), ([5, 5], 5)])
def test_the_smallest_and_most_extreme_tables_work(mistakes, rows):
    found = select(with_mistakes(mistakes, rows), cells="losses")
    assert found.certificate.upper == upper_bound(mistakes[0], rows, math.log2(len(mistakes)))


def test_likelihood_rules_do_not_apply_when_nothing_beats_chance():
    table = with_mistakes([5, 8], 10)
    found = select(table, cells="losses")
    assert [rule for rule, name in found.picks.items() if name is None] == [
        "mdl",
        "nml",
        "mml",
        "map",
        "smp",
    ]
    assert found.table[0].posterior is None
    with pytest.raises(OccamError, match="no candidate beats chance"):
        select(table, cells="losses", rule="mdl")


def test_chance_depends_on_the_number_of_classes():
    labels = np.arange(40) % 4
    guesses = np.where(np.arange(40) < 24, (labels + 1) % 4, labels)
    assert select({"a": guesses}, labels).picks["mdl"] == "a"


def test_tried_pays_for_candidates_that_were_dropped():
    found = select(with_mistakes([3, 9], 500), cells="losses", tried=1e30)
    assert found.certificate.upper == pytest.approx(upper_bound(3, 500, 30 * math.log2(10)))
    assert "1e+30" in found.certificate.assumes[1]


def test_a_copy_of_the_labels_is_reported():
    assert codes(select({"label": ["x", "y"], "a": ["x", "x"], "b": ["x", "y"]})) == ["leakage"]


@pytest.mark.parametrize(
    ("mistakes", "options", "expected"),
    [
        ([3, 5, 5, 9], {"prior": "dyadic"}, ["sorted"]),
        ([9, 5, 4, 3], {"prior": "rissanen"}, ["sorted"]),
        ([20, *range(1, 19)], {"prior": "power:2"}, ["sorted"]),
        ([9, 3, 5], {"bits": [3, 1, 2]}, ["sorted"]),
        ([9, 3, 5, 7], {"bits": [9, 1, 9, 9]}, ["sorted"]),
        ([3, 5, 5, 9], {}, []),
        ([5, 3, 9, 4], {"prior": "dyadic"}, []),
        ([4, 4, 4], {"prior": "dyadic"}, []),
    ],
)
def test_a_prior_that_follows_the_scores_is_reported(mistakes, options, expected):
    found = select(with_mistakes(mistakes, 50), cells="losses", accept="sorted", **options)
    assert codes(found) == expected


def test_the_result_is_frozen_and_the_input_untouched():
    table = with_mistakes([3, 9], 20)
    table.flags.writeable = False
    with pytest.raises(dataclasses.FrozenInstanceError):
        select(table, cells="losses").rows = 1


@pytest.mark.parametrize(
    ("table", "labels", "cause"),
    [
        ([1, 0], [1, 0], "2-D array"),
        ([[1, 0], [1]], [1, 0], "2-D array"),
        ({}, [], "no candidates"),
        ({"a": []}, [], "no rows"),
        ({"a": [1, 0], "b": [1]}, [1, 0], "'b' has 1 rows"),
        ({"a": [1, 0]}, [1, 0, 1], "3 labels for 2 rows"),
    ],
)
def test_misshapen_input_is_refused(table, labels, cause):
    with pytest.raises(OccamError, match=cause):
        select(table, labels)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("odd", [1, 255, 256, 257, -1, -255])
def test_a_late_number_that_fits_no_byte_stays_itself(odd, order):
    table = np.ones((300, 300), np.int64, order)
    table[-1, -1] = odd
    assert select(table, np.ones(300, int), estimate=False).table[-1].mistakes == (odd != 1)


@pytest.mark.parametrize("options", [{}, {"prior": "dyadic"}])
def test_the_estimate_is_the_same_in_any_number_of_batches(options, monkeypatch):
    table = np.random.default_rng(0).random((60, 40)) < 0.3
    whole = select(table, cells="losses", **options).estimate
    monkeypatch.setattr("occamkit.jobs.select.estimate._AT_ONCE", 500)
    assert select(table, cells="losses", **options).estimate == pytest.approx(whole)
