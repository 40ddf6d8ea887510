"""Labels and groups reach the estimators as they were meant."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from sklearn.dummy import DummyClassifier

from occamkit import OccamError, OccamSearch, OccamTreeClassifier

X = np.arange(40.0)[:, None] % 4
HELD = {
    "arrow": lambda words: pa.chunked_array([pa.array(words).dictionary_encode()]),
    "run ends": lambda words: pc.run_end_encode(pa.array(words)),
    "chunked run ends": lambda words: pc.run_end_encode(pa.chunked_array([words])),
    "polars": pl.Series,
    "pandas": lambda words: pd.Series(words, dtype="category"),
    "list": list,
    "masked": lambda words: np.ma.array([w or "b" for w in words], mask=[not w for w in words]),
}


@pytest.mark.parametrize("held", HELD.values(), ids=HELD)
@pytest.mark.parametrize(
    "model",
    [OccamTreeClassifier(max_depth=1), OccamSearch(DummyClassifier(), {"strategy": ["prior"]})],
    ids=["tree", "search"],
)
def test_a_missing_label_is_refused(model, held):
    assert model.fit(X, held(["a", "b", "b", "a"] * 10)).classes_.tolist() == ["a", "b"]
    with pytest.raises(OccamError, match="missing label at position 2"):
        model.fit(X, held(["a", "b", None, "a"] * 10))


SEARCH = OccamSearch(DummyClassifier(), {"strategy": ["prior"]})
Y = np.arange(40) % 2


@pytest.mark.parametrize("held", HELD.values(), ids=HELD)
def test_a_missing_group_is_refused(held):
    names = [f"g{n // 2}" for n in range(40)]
    assert SEARCH.fit(X, Y, held(names)).certificate_ == SEARCH.fit(X, Y, names).certificate_
    with pytest.raises(OccamError, match="missing group at position 39"):
        SEARCH.fit(X, Y, held([*names[:-1], None]))


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (["a", "b", np.nan, "c"] * 10, "position 2"),
        (np.zeros((40, 2)), "one column"),
        (np.array(["a", 1] * 20, object), "mixes types"),
    ],
)
def test_bad_groups_are_named(groups, message):
    with pytest.raises(OccamError, match=message):
        SEARCH.fit(X, Y, groups)


def test_equal_groups_of_two_types_are_one():
    plain = np.arange(40) // 2
    mixed = np.array([float(g) if n % 2 else int(g) for n, g in enumerate(plain)], object)
    assert SEARCH.fit(X, Y, mixed).certificate_.rows == SEARCH.fit(X, Y, plain).certificate_.rows


@pytest.mark.parametrize("model", [OccamTreeClassifier(max_depth=1), SEARCH])
@pytest.mark.parametrize("stale", ["y", "groups"])
def test_an_index_in_another_order_is_refused(model, stale):
    table = pd.DataFrame({"x": X[:, 0], "y": Y, "groups": np.arange(40) // 2})
    shuffled = table.sample(frac=1, random_state=0)
    given = {"X": shuffled[["x"]], "y": shuffled.y, "groups": shuffled.groups}
    with warnings.catch_warnings(action="error"):
        model.fit(**given)
    with pytest.raises(OccamError, match=f"index of {stale} has the rows of X in another order"):
        model.fit(**given | {stale: table[stale]})


def test_a_tree_refuses_classes_that_it_could_not_store():
    with pytest.raises(OccamError, match="Convert its classes to text"):
        OccamTreeClassifier().fit(X, Y.astype("datetime64[D]"))
