"""``predict`` must be the classifier that was certified, on inputs as people have them."""

import enum
import threading
from collections import defaultdict, deque

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.utils import Bunch

from occamkit import OccamError, lab, learn

pytestmark = pytest.mark.parametrize("rule", ["bound", "bayes"])


class Sentiment(str, enum.Enum):  # noqa: UP042
    GLAD = "positive"
    SAD = "negative"


CLASSES = {
    "enumeration": lambda picks: [list(Sentiment)[pick] for pick in picks],
    "a queue": lambda picks: deque(list(Sentiment)[pick] for pick in picks),
    "wide integers": lambda picks: pl.Series([2**70 + int(n) for n in picks], dtype=pl.Int128),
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


def shift_entries(matrix):
    matrix.data -= 4


def shift_rows(rows):
    for row in rows:
        row["v"] -= 4


def change_zone(table):
    table["t"] = table["t"].dt.tz_convert("Etc/GMT+4")


HOURS = np.arange(200) % 12 + 5
CHANGES = {
    "array": (HOURS.copy, lambda x: np.subtract(x, 4, out=x), lambda x: x),
    "sparse": (lambda: sparse.csr_array(HOURS[:, None]), shift_entries, lambda x: x.toarray()),
    "rows": (lambda: deque({"v": v} for v in HOURS), shift_rows, lambda x: [r["v"] for r in x]),
    "time zone": (
        lambda: pd.DataFrame({"t": pd.to_datetime(HOURS, unit="h", utc=True)}),
        change_zone,
        lambda x: x["t"].dt.hour,
    ),
}


@pytest.mark.parametrize(("inputs", "change", "read"), CHANGES.values(), ids=CHANGES)
def test_a_classifier_that_was_scored_on_changed_inputs_is_refused(rule, inputs, change, read):
    def spoiler(x):
        change(x)
        return np.zeros(len(HOURS), bool)

    with pytest.raises(OccamError, match=r"Classifier 1 made 0 .* changed the inputs"):
        learn([spoiler, lambda x: np.ravel(read(x)) >= 6], inputs(), HOURS >= 10, rule=rule)


def with_a_cycle():
    rows = [{"v": v} for v in HOURS]
    rows[0]["all"] = rows
    return rows


@pytest.mark.parametrize(
    ("inputs", "read"),
    [
        (lambda: [defaultdict(int, v=v) for v in HOURS], lambda x: [r["v"] + r["w"] for r in x]),
        (with_a_cycle, lambda x: [row["v"] for row in x]),
        (lambda: {"lock": threading.Lock(), "v": HOURS}, lambda x: x["v"]),
        (lambda: Bunch(v=pd.Series(HOURS)), lambda x: x.v),
    ],
)
def test_inputs_may_be_anything(rule, inputs, read):
    found = learn([lambda x: np.array(read(x)) >= 10], inputs(), pd.Series(HOURS >= 10), rule=rule)
    assert found.predict(inputs()).tolist() == (HOURS >= 10).tolist()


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


@pytest.mark.parametrize(
    "classifier",
    [
        lambda table: table.groupby("group").apply(lambda part: part["v"] > 0.3 + 0.2 * part.name),
        lambda table: table.set_index("group").sort_index()["v"] > 0.5,
    ],
)
def test_an_index_that_may_hide_another_order_is_refused(rule, classifier):
    table = groups(100, np.random.default_rng(0))[0].sort_values("group", ignore_index=True)
    with pytest.raises(OccamError, match="does not tell which row"):
        learn([classifier], table, table["v"] > 0.5, rule=rule)


def test_answers_in_another_order_need_inputs_with_an_index(rule):
    table, y = groups(100, np.random.default_rng(0))
    assert learn([lambda x: by_group(x[0])], (table, None), y, rule=rule).mistakes == 0
    with pytest.raises(OccamError, match="does not tell which row"):
        learn([lambda x: by_group(pd.DataFrame(x))], table.to_dict("records"), y, rule=rule)


def test_answers_with_a_new_index_are_taken_in_order_unless_that_is_ambiguous(rule):
    x = pd.Series([3, 9, 1], list("cab"))
    found = learn([lambda x: pd.Series(x.to_numpy() > 5)], x, x > 5, rule=rule)
    assert found.mistakes == 0
    assert found.predict(x.set_axis([1, 2, 3])).tolist() == [False, True, False]
    with pytest.raises(OccamError, match="matched in two ways"):
        found.predict(x.set_axis([2, 0, 1]))


def test_the_lab_takes_answers_of_unclear_order_as_they_come(rule):
    def generate(rows, rng):
        x = pd.Series(rng.random(rows), rng.permutation(rows))
        return x, x > 0.5

    family = [lambda x: pd.Series(x.to_numpy() > 0.5)]
    study = lab.run_family(family, generate, 20, 2, rules=[rule], test_rows=50, jobs=1)
    assert study.at(rule, 20).value == 0


def test_predict_aligns_columns_as_learn_does(rule):
    rng, names = np.random.default_rng(0), [f"u{n}" for n in range(100)]
    a, b = (pd.Series(rng.random(100), names) for _ in "ab")
    columns = {"a": a, "b": b.sample(frac=1, random_state=0)}
    found = learn([lambda x: x["a"].to_numpy() > x["b"].to_numpy()], columns, a > b, rule=rule)
    assert found.predict(columns).tolist() == (a > b).tolist()


@pytest.mark.parametrize(
    ("wrap", "key"),
    [(lambda x: x, slice(None)), (lambda x: (x, x), 0), (lambda x: {"n": 1, "x": x}, "x")],
)
def test_predict_refuses_answers_for_only_some_rows(rule, wrap, key):
    x = pd.Series(np.arange(10.0))
    found = learn([lambda x: x[key].dropna() >= 5], wrap(x), x >= 5, rule=rule)
    with pytest.raises(OccamError, match=r"\(10,\).* 9 values"):
        found.predict(wrap(x.where(x != 3)))


DAYS = np.array(["2020-01-01", "2021-01-01"], "datetime64[ns]")
IDS = np.array([2**60, 2**60 + 1])
GAPS = {
    "arrow": (np.array(["a", "b"]), lambda v: pa.chunked_array([pa.array(v).dictionary_encode()])),
    "dates": (DAYS, list),
    "timestamps": (DAYS, lambda values: [pd.Timestamp(each) for each in values]),
    "masked": (DAYS, lambda v: np.ma.array(np.array(v, DAYS.dtype), mask=[e is None for e in v])),
    "polars ids": (IDS, lambda values: pl.Series(values, dtype=pl.Int64)),
    "pandas ids": (IDS, lambda values: pd.Series(values, dtype="Int64")),
    "listed ids": (IDS, lambda values: [np.nan if each is None else each for each in values]),
}


@pytest.mark.parametrize(("classes", "held"), GAPS.values(), ids=GAPS)
def test_a_gap_is_no_class_and_changes_no_other_answer(rule, classes, held):
    def classifier(x):
        return held([None if n == 2 else classes[n] for n in x])

    x, picks = np.array([0, 1] * 45 + [2] * 7 + [0] * 3), np.array([0, 1] * 45 + [1] * 10)
    found = learn([classifier], x, classes[picks], rule=rule)
    assert found.mistakes == 10
    first = found.predict(x)[:2]
    assert [[each == label for label in classes] for each in first] == np.eye(2).tolist()
    with pytest.raises(OccamError, match="position 90 is missing"):
        learn([classifier], x, classifier(x), rule=rule)
    study = lab.run_family(
        [classifier], lambda *_: (x, classes[picks]), 100, 2, rules=["bound"], test_rows=100, jobs=1
    )
    assert study.at("bound", 100).value == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("answers", "labels", "mistakes"),
    [(["?", 1, 0], [0, 1, 0], 1), ([np.nan] * 3, list("aba"), 3), ([1] * 3, ["one", 1, 1], 1)],
)
def test_odd_answers_are_only_mistakes(rule, answers, labels, mistakes):
    found = learn([lambda x: answers], range(3), labels, rule=rule, accept="never-agrees")
    assert found.mistakes == mistakes


def test_classifiers_in_the_lab_may_share_an_array(rule):
    def generate(rows, rng):
        x = rng.random(rows)
        return x, x > 0.3

    shared = np.empty(200, bool)
    family = [lambda x, j=j: np.greater(x, j / 10, out=shared) for j in range(10)]
    study = lab.run_family(family, generate, 200, 2, rules=[rule], test_rows=200, jobs=1)
    assert study.at(rule, 200).value == 0


def test_a_missing_answer_is_wrong_and_abstains(rule):
    x = pd.Series([1, 7, None, 8] * 10, dtype="Int64")
    found = learn([lambda x: x >= 5], x, [False, True, True, True] * 10, rule=rule)
    assert found.mistakes == 10
    assert found.predict(x)[:2].tolist() == [False, True]


def test_a_change_inside_the_cells_of_a_frame_is_noticed(rule):
    def lowering(x):
        for words in x.words:
            words[:] = [word.lower() for word in words]
        return np.zeros(len(x), bool)

    x = pd.DataFrame({"words": [["LATE" if hour >= 10 else "early"] for hour in HOURS]})
    with pytest.raises(OccamError, match="changed the inputs"):
        learn([lowering, lambda x: ["late" in w for w in x.words]], x, HOURS >= 10, rule=rule)


def test_a_voter_between_two_that_change_the_inputs_is_refused(rule):
    x = np.random.default_rng(0).uniform(-2, 2, 300)
    family = [lambda x: np.abs(x, out=x) > 9, lambda x: x > 1, lambda x: np.abs(x, out=x) > 1.02]
    with pytest.raises(OccamError, match="changed the inputs"):
        learn(family, x, abs(x) > 1, rule=rule)


def test_a_later_prediction_leaves_an_earlier_one_alone(rule):
    reused = np.empty(len(HOURS), bool)
    found = learn([lambda x: np.greater_equal(x, 10, out=reused)], HOURS, HOURS >= 10, rule=rule)
    first = found.predict(HOURS)
    found.predict(HOURS * 0)
    assert first.tolist() == (HOURS >= 10).tolist()


def test_the_lab_matches_generated_labels_by_position(rule):
    def generate(rows, rng):
        x = pd.DataFrame({"v": rng.random(rows)}).sample(frac=1, random_state=rng)
        return x, pd.Series(np.where(x.v > 0.3, 1, 0))

    study = lab.run_family(
        [lambda x: x.v > 0.3], generate, 50, 2, rules=[rule], jobs=1, test_rows=200
    )
    assert study.at(rule, 50).value == 0
