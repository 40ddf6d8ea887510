"""A missing label must not turn into a class."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.dummy import DummyClassifier

from occamkit import OccamError, OccamSearch, OccamTreeClassifier

X = np.arange(40.0)[:, None] % 4
HELD = {
    "arrow": lambda words: pa.chunked_array([pa.array(words).dictionary_encode()]),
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
