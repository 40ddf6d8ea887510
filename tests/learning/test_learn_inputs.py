"""``predict`` must be the classifier that was certified, on inputs as people have them."""

import enum

import numpy as np
import pandas as pd
import polars as pl
import pytest

from occamkit import OccamError, lab, learn

pytestmark = pytest.mark.parametrize("rule", ["bound", "bayes"])


class Sentiment(str, enum.Enum):  # noqa: UP042
    GLAD = "positive"
    SAD = "negative"


CLASSES = {
    "enumeration": lambda picks: [list(Sentiment)[pick] for pick in picks],
    "words and numbers": lambda picks: [["one", 1][pick] for pick in picks],
    "dates": lambda picks: np.array(["2020-01-01", "2021-01-01"], "datetime64[ns]")[picks],
    "pairs": lambda picks: pd.Series([(pick, "a") for pick in picks]),
}


@pytest.mark.parametrize("named", CLASSES.values(), ids=CLASSES)
def test_classes_of_any_type_are_counted_as_numbers_are(rule, named):
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=200)
    y = x ^ (rng.random(200) < 0.2)
    found = learn([named], x, named(y), rule=rule)
    assert (found.mistakes, found.warnings) == ((x != y).sum(), ())
    assert list(found.predict(x)) == list(named(x))


def fill(table):
    table["a"] = table["a"].fillna(100)
    return table["a"] > 80


def fill_rows(rows):
    return [row.setdefault("b", 0) for row in rows]


@pytest.mark.parametrize(
    ("classifier", "inputs"),
    [
        (fill, lambda: pd.DataFrame({"a": [1.0, None, 3.0], "b": list("xyz")})),
        (fill, lambda: {"a": pd.Series([1.0, None, 3.0])}),
        (fill_rows, lambda: [{"a": 1}, {"a": 2}, {"a": 3}]),
        (lambda x: np.abs(x, out=x)[:, 0] > 1, lambda: -np.ones((3, 2))),
        (lambda x: x.drop_in_place("b") > 1, lambda: pl.DataFrame({"a": [1] * 3, "b": [1] * 3})),
    ],
)
def test_a_classifier_that_changes_the_inputs_is_refused(rule, classifier, inputs):
    with pytest.raises(OccamError, match="changed the inputs"):
        learn([classifier], inputs(), [0, 1, 1], rule=rule)
    with pytest.raises(OccamError, match="changed the inputs"):
        lab.run_family([classifier], lambda *_: (inputs(), [0, 1, 1]), 3, test_rows=3)


def by_group(table):
    return pd.concat([part["v"] > 0.3 + 0.2 * key for key, part in table.groupby("group")])


def groups(rows, rng):
    table = pd.DataFrame({"group": rng.integers(3, size=rows), "v": rng.random(rows)})
    return table, table["v"] > 0.3 + 0.2 * table["group"]


def test_a_series_of_answers_is_matched_by_its_index(rule):
    table, y = groups(100, np.random.default_rng(0))
    found = learn([by_group], table, y, rule=rule)
    assert found.mistakes == 0
    assert found.predict(table).tolist() == y.tolist()
    study = lab.run_family([by_group], groups, 20, 2, rules=[rule], test_rows=50, jobs=1)
    assert study.at(rule, 20).value == 0


def test_answers_with_a_new_index_are_taken_in_order_unless_that_is_ambiguous(rule):
    x = pd.Series([3, 9, 1], list("cab"))
    found = learn([lambda x: pd.Series(x.to_numpy() > 5)], x, x > 5, rule=rule)
    assert found.mistakes == 0
    with pytest.raises(OccamError, match="matched in two ways"):
        found.predict(x.set_axis([2, 0, 1]))


def test_predict_aligns_columns_as_learn_does(rule):
    rng, names = np.random.default_rng(0), [f"u{n}" for n in range(100)]
    a, b = (pd.Series(rng.random(100), names) for _ in "ab")
    columns = {"a": a, "b": b.sample(frac=1, random_state=0)}
    found = learn([lambda x: x["a"].to_numpy() > x["b"].to_numpy()], columns, a > b, rule=rule)
    assert found.predict(columns).tolist() == (a > b).tolist()


def test_predict_refuses_answers_for_only_some_rows(rule):
    x = pd.Series(np.arange(10.0))
    found = learn([lambda x: x.dropna() >= 5], x, x >= 5, rule=rule)
    with pytest.raises(OccamError, match=r"\(10,\).* 9 values"):
        found.predict(x.where(x != 3))


def test_a_missing_answer_is_wrong_and_abstains(rule):
    x = pd.Series([1, 7, None, 8] * 10, dtype="Int64")
    found = learn([lambda x: x >= 5], x, [False, True, True, True] * 10, rule=rule)
    assert found.mistakes == 10
    assert found.predict(x)[:2].tolist() == [False, True]
