"""Results that cluster by a column of unknown meaning, or that drift with time."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from made import hard_by, marks, named, predictions
from scipy.sparse import csr_matrix
from sklearn.base import clone
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier
from support import mended, refusal, serious, shared

from occamkit import OccamSearch, OccamTreeClassifier, compare, learn, select, vote
from occamkit.reading.signs import inputs, statistics
from occamkit.reading.signs.recurrence import are_copies

SITE = np.arange(600) % 20
DAYS = np.datetime64("2026-01-01") + np.arange(600) // 5


def picked(table, **options):
    return select(table, cells="marks", estimate=False, **options)


@pytest.mark.parametrize(
    "column",
    [
        {"subject": named("s", SITE)},
        {"zz": named("s", SITE)},
        {"site": pl.Series(SITE + 2)},
        {"visited": pl.Series(np.datetime64("2026-01-01") + SITE).cast(pl.String)},
    ],
)
def test_clusters_are_refused_and_each_answer_works(column):
    (name,) = column
    rates = np.where(SITE % 2, 0.4, 0.95)
    table = marks(600, rate=rates).with_columns(**column)
    error = refusal(picked, table)
    assert f'group="{name}"' in str(error)
    assert (picked(table, group=name).groups, len(picked(table, by=name).slices)) == (20, 20)
    assert picked(table, accept=["clusters", "drift"]).certificate.rows == 600
    assert serious(picked, marks(600).with_columns(**column)) is None


@pytest.mark.parametrize("name", ["category", "task", "language", "age_group"])
def test_topics_may_differ(name):
    found = picked(
        marks(600, rate=hard_by(SITE % 12)).with_columns(named("t", SITE % 12).alias(name))
    )
    assert (found.certificate.rows, found.certificate.assumes[-1]) == (
        600,
        f"you will meet the same mix of '{name}'",
    )


def test_many_small_tasks_are_examples_with_their_repeats():
    task = np.arange(500) // 5
    table = marks(500, rate=task % 2 * 0.8 + 0.1).with_columns(task=named("t", task))
    assert serious(picked, table) == "clusters"


def test_a_measurement_may_make_rows_harder():
    age = np.random.default_rng(1).integers(20, 60, 600)
    assert (
        serious(picked, marks(600, rate=1.3 - age / 60).with_columns(age=age), ignore="age") is None
    )


def test_compare_looks_at_the_gains_and_not_at_the_losses():
    def run(table):
        return serious(
            compare, table.with_columns(zz=named("s", SITE)), old="m0", new="m1", cells="marks"
        )

    hurt = marks(600).with_columns(m1=pl.col("m0") & pl.Series(SITE >= 2))
    hard = marks(600, rate=hard_by(SITE)).with_columns(m1="m0")
    assert (run(hurt), run(hard)) == ("clusters", None)


def test_a_vote_and_a_replay_are_refused_too(cli, write):
    table = predictions(600, [1 - hard_by(SITE)] * 2).with_columns(site=named("s", SITE))
    assert "keep one row for each 'site'" in str(refusal(vote, table))
    assert cli("race", "--replay", write(table.write_csv())).refused("(clusters)", "--group site")
    assert cli("race", "--replay", "table.csv", "--group", "site", "--json").json["rows"] == 20


@pytest.mark.parametrize(
    "column",
    [
        {"timestamp": pl.Series(DAYS).cast(pl.String)},
        {"zz": pl.Series(DAYS).dt.strftime("%d/%m/%Y")},
        {"created_at": pl.Series(DAYS.astype("datetime64[s]").astype(int))},
    ],
)
@pytest.mark.parametrize("shuffle", [False, True])
def test_drift_is_refused_in_any_order_of_the_rows(column, shuffle):
    table = marks(600, rate=np.where(np.arange(600) < 480, 0.95, 0.6)).with_columns(**column)
    error = refusal(picked, table.sample(fraction=1, shuffle=shuffle, seed=0))
    (cells,) = column.values()
    assert (error.code, f"before '{cells[480]}'" in str(error)) == ("drift", True)
    assert picked(table[480:]).measure.at_least < 0.6


def test_drift_shows_within_groups():
    table = marks(600, rate=np.where(np.arange(600) < 400, 0.95, 0.6))
    assert serious(picked, table.with_columns(user=named("u", SITE), date=DAYS)) == "drift"


@pytest.mark.parametrize("rows", [2000, 30_000])
def test_the_tests_fire_on_weak_signs_and_seldom_on_none(rows):
    rng, group, times = np.random.default_rng(0), np.arange(rows) % 12, np.arange(float(rows))
    lift = 8 / rows**0.5

    def fired(rates):
        values = (rng.random(rows) < rates).astype(float)
        return statistics.is_clustered(values, group), statistics.turning_point(
            values, times
        ) is not None

    assert np.sum([fired(0.1) for _ in range(100)]) <= 1
    assert fired(0.1 + lift * (group % 2)) == (True, False)
    assert fired(0.1 + lift * (times > rows / 2)) == (False, True)


def regimes():
    """The label is mostly 0 in the first half of the year, and mostly 1 in the second."""
    rng = np.random.default_rng(0)
    labels = (rng.random(600) < np.where(np.arange(600) < 330, 0.1, 0.8)).astype(int)
    return pd.DataFrame({"date": DAYS.astype(str), "x": rng.random(600)}), labels


def test_fit_refuses_drift_and_certifies_on_the_latest_rows(cli, write):
    X, y = regimes()
    write(X.assign(label=y).sample(frac=1, random_state=0).to_csv(index=False))
    assert cli("fit", "table.csv").refused("(drift)", "--time date")
    found = cli(
        "fit", "table.csv", "--time", "date", "--depth", 0, "--out", "m.json", "--json"
    ).json
    assert (found["period"], found["columns"]) == ([str(DAYS[300]), str(DAYS[-1])], {"x": "number"})
    assert found["certificate"]["error"] == (y[300:] != found["tree"]["prediction"]).mean()
    assert f"on rows like those from {DAYS[300]} to" in cli("verify", "m.json", "table.csv").text
    assert cli("fit", write("date,x,label\n2026-01-01,1,a\n,2,b\n"), "--time", "date").refused(
        "line 3"
    )


def test_the_estimators_and_learn_refuse_drift():
    X, y = regimes()
    assert serious(OccamTreeClassifier().fit, X, y) == "drift"
    assert OccamTreeClassifier(time="date").fit(X, y).certificate_.rows == 300
    assert serious(learn, [lambda X: X["x"] > 2], X, y) == "drift"
    search = OccamSearch(DecisionTreeClassifier(), {"max_depth": [1]})
    assert serious(search.fit, X.assign(date=DAYS.astype(int)), y) == "row-time"


@pytest.mark.parametrize(
    ("name", "ordered", "is_feature"),
    [("born", False, True), ("zz", True, False), ("date", False, False)],
)
def test_the_rows_own_time_is_no_feature(name, ordered, is_feature, cli, write):
    rng = np.random.default_rng(0)
    table = pl.DataFrame(
        {
            name: DAYS if ordered else rng.permutation(DAYS),
            "label": rng.integers(2, size=600),
            "x": rng.random(600),
        }
    )
    found = cli("fit", write(table.write_csv()), "--depth", 1, "--out", "m.json", "--json").json
    assert (name in found["columns"], cli("verify", "m.json", "table.csv").status) == (
        is_feature,
        0,
    )
    assert (
        name
        in cli("fit", "table.csv", "--depth", 1, "--accept", "row-time", "--json").json["columns"]
    )


@pytest.mark.parametrize("name", ["No", "n", "x0", "weight"])
@pytest.mark.parametrize(
    "numbers", [np.arange(300) + 1, np.arange(300) * 10 + 5000, np.arange(300) * 7 // 2]
)
def test_a_column_that_counts_the_rows_is_left_out(name, numbers):
    """The file was sorted by class, numbered, and then shuffled."""
    rng = np.random.default_rng(0)
    order = rng.permutation(300)
    X, y = (
        pd.DataFrame({name: numbers[order], "noise": rng.random(300)}),
        (order >= 140).astype(int),
    )
    with pytest.warns(UserWarning, match="only counts the rows"):
        tree = OccamTreeClassifier(1).fit(X, y)
    assert (mended_by(tree), tree.certificate_.upper > 0.4) == (["row-number"], True)
    search = OccamSearch(DecisionTreeClassifier(), {"max_depth": [1]})
    assert serious(search.fit, X, y) == "row-number"
    assert search.fit(X.drop(columns=name), y).certificate_.upper > 0.4


def mended_by(tree):
    return mended(tree._model)


def test_distinct_measurements_are_no_row_numbers():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"income": np.sort(rng.choice(10**6, 100, replace=False)), "x": rng.random(100)}
    )
    tree = OccamTreeClassifier(1).fit(X, (X["income"] > 5e5) ^ (X["x"] < 0.1))
    assert tree.tree_.column == "income"


@pytest.mark.parametrize(
    ("name", "count", "code"),
    [("job", 12, None), ("subject", 12, "clusters"), ("zz", 100, "clusters")],
)
def test_in_fit_a_category_that_predicts_is_a_feature_unless_it_looks_like_a_cluster(
    name, count, code
):
    rng, kind = np.random.default_rng(0), np.arange(600) % count
    X = pl.DataFrame({name: named("k", kind), "x": rng.random(600)})
    y = (kind % 2) ^ (rng.random(600) < 0.1)
    assert serious(OccamTreeClassifier(1).fit, X, y) == code
    assert OccamTreeClassifier(1).fit(X, y, groups=X[name]).certificate_.rows == count // 2


def test_a_column_that_decides_the_label_is_named_above_the_verdict(cli, write):
    rng = np.random.default_rng(0)
    died = rng.random(200) < 0.3
    table = pl.DataFrame(
        {"x": rng.random(200), "cause": np.where(died, "other", ""), "label": died}
    )
    text = cli("fit", write(table.write_csv())).text
    assert text.startswith("Note (leakage): 'cause' alone decides the label. Is it known")
    assert "'cause' is known at the time of predicting" in text
    assert "leakage" not in cli("fit", "table.csv", "--ignore", "cause").text


LATE = np.arange(600) >= 420
HOURS = 1_704_067_200 + 3600 * np.arange(600)
MONTHS = pd.date_range("2024-01-01", periods=600)


@pytest.mark.parametrize(
    "column",
    [
        {"time": HOURS},
        {"createdAt": HOURS * 1000},
        {"ds": MONTHS.strftime("%Y%m%d").tolist()},
        {"month": MONTHS.strftime("%b %Y").tolist()},
        {"quarter": MONTHS.to_period("Q").astype(str).tolist()},
        {"id": MONTHS.astype(str).tolist()},
    ],
)
def test_other_ways_to_write_the_time(column):
    table = marks(600, rate=np.where(LATE, 0.6, 0.95))
    assert serious(picked, table.hstack(pl.DataFrame(column))) == "drift"


def test_an_index_of_dates_tells_the_time():
    table = marks(600, rate=np.where(LATE, 0.6, 0.95)).to_pandas().set_index(MONTHS)
    assert serious(picked, table) == "drift"
    X, y = regimes()
    assert serious(OccamTreeClassifier(1).fit, X[["x"]].set_index(MONTHS), y) == "drift"


def test_a_few_large_groups_under_whole_numbers_are_no_measurement():
    site = np.arange(900) // 30
    table = marks(900, 1, rate=np.where(site % 4 == 0, 0.4, 0.97))
    assert serious(picked, table.with_columns(zz=site * 13 + 1000), ignore="zz") == "clusters"


@pytest.mark.parametrize(("name", "code"), [("date", "drift"), ("site", "clusters")])
def test_the_measure_itself_is_tested(name, code):
    """The positive rows are too few to move the error of all."""
    rng, place = np.random.default_rng(0), np.arange(2000)
    truth, is_hard = rng.random(2000) < 0.04, place >= 1400 if name == "date" else place % 15 < 5
    said = np.where(truth, ~is_hard, rng.random(2000) < 0.3)
    cells = (
        (np.datetime64("2026-01-01") + place).astype(str)
        if name == "date"
        else named("s", place % 15)
    )
    table = pl.DataFrame({"label": truth, "old": truth, "new": said, name: cells})
    assert serious(select, table.drop("old")) is None
    assert serious(select, table.drop("old"), measure="recall", positive=True) == code
    assert serious(compare, table, old="old", new="new", measure="recall", positive=True) == code


def test_an_error_that_rises_among_the_latest_rows_is_refused():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"step": np.arange(1000), "x": rng.random(1000)})
    y = (X["x"] > 0.5) ^ (rng.random(1000) < np.where(X["step"] < 900, 0.1, 0.9))
    assert "holdout:0.1" in str(refusal(OccamTreeClassifier(1, time="step").fit, X, y))
    assert (
        OccamTreeClassifier(1, time="step", certify="holdout:0.1").fit(X, y).certificate_.upper
        > 0.9
    )


def test_the_time_is_read_like_any_date(cli, write):
    days = pd.to_datetime([f"2026-{month}-{day}" for month in range(1, 11) for day in range(1, 11)])
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"date": days, "x": rng.random(100), "label": rng.integers(2, size=100)})
    path = write(table.to_csv(index=False, date_format="%m/%d/%Y"))
    assert cli("fit", path, "--time", "date").refused("--date-order")
    found = cli("fit", path, "--time", "date", "--date-order", "mdy", "--json").json
    assert found["period"] == ["2026-06-01", "2026-10-10"]
    OccamTreeClassifier(1, time="date").fit(table[["date", "x"]], table["label"]).save("m.json")
    assert cli("verify", "m.json", write(table.to_csv(index=False))).status == 0


COUNT = np.arange(600.0)


@pytest.mark.parametrize(
    "counter",
    [
        np.append(COUNT, 5),
        np.where(COUNT == 17, np.nan, COUNT),
        np.tile(COUNT, 2),
        COUNT + 100_000 * (COUNT > 330),
        COUNT - 30 * (COUNT > 330),
    ],
)
def test_a_counter_may_have_blemishes(counter):
    assert inputs.counts_rows(counter)


@pytest.mark.parametrize("span", [30, 300, 3000, 300_000])
def test_whole_amounts_are_no_counter(span):
    draws = np.random.default_rng(0).integers(span, size=(200, 300)).astype(float)
    assert sum(map(inputs.counts_rows, draws)) <= 1


@pytest.mark.parametrize(
    ("name", "values", "is_date", "is_time"),
    [
        ("order_date", COUNT[np.r_[:100, 101, 100, 102:600]], True, True),
        ("order_ts", HOURS + np.random.default_rng(0).integers(9000, size=600), False, True),
        ("year", 2000 + COUNT // 50, False, True),
        ("year", 2000 + COUNT % 12, False, False),
        ("time", COUNT * 7 % 90, False, False),
        ("date_of_birth", COUNT, True, False),
    ],
)
def test_which_columns_tell_the_rows_own_time(name, values, is_date, is_time):
    assert inputs.tells_row_time(name, values.astype(float), is_date) == is_time


@pytest.mark.filterwarnings("ignore:.*copies of others")
@pytest.mark.parametrize("held", [np.asarray, csr_matrix])
@pytest.mark.parametrize("copies", [150, 450])
@pytest.mark.parametrize("spans", [[100] * 6, [60, 10**6, 2, 4]])
def test_an_oversampled_class_is_not_certified_on_its_copies(spans, copies, held):
    rng = np.random.default_rng(0)
    X, y = rng.integers(spans, size=(600, len(spans))), (rng.random(600) < 0.1).astype(int)
    rows = np.append(np.arange(600), rng.choice(np.flatnonzero(y), copies))
    search = OccamSearch(DecisionTreeClassifier(random_state=0), {}, scoring="recall")
    plain = clone(search).set_params(accept="copied-rows")
    found, naive = (
        each.fit(held(X[rows]), y[rows]).selection_.measure.at_least for each in (search, plain)
    )
    assert found < 0.15 < 0.6 < naive  # The labels are noise.


def test_a_search_names_a_column_that_decides_the_label():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=300)
    X = pd.DataFrame({"x": rng.random(300), "refund": y * (1 + rng.random(300))})
    with pytest.warns(UserWarning, match="'refund' alone decides"):
        search = OccamSearch(DecisionTreeClassifier(), {}).fit(X, y)
    assert "'refund' is known at the time of predicting" in search.certificate_.assumes


@pytest.mark.parametrize("kinds", [4, 2**40])
@pytest.mark.parametrize("block", [1000, 70_001, 10**6])
def test_copies_are_found_in_blocks_of_any_size(kinds, block):
    rng = np.random.default_rng(0)
    rows = rng.integers(kinds, size=100_000)

    def found(rows):
        return are_copies(rows[n : n + block] for n in range(0, len(rows), block))

    assert (found(rows), found(np.tile(rows, 2)), found(np.repeat(rows, 3))) == (False, True, True)
    assert found(rng.permutation(np.tile(rows, 2))) == (kinds > 4)


@pytest.mark.parametrize("name", ["segment", "spambase"])
@pytest.mark.parametrize("seed", range(3))
def test_a_measurement_with_a_few_copied_rows_is_no_cluster(name, seed):
    table = pl.read_csv(shared(f"fit/{name}.csv"), infer_schema_length=None)
    rows, _ = train_test_split(np.arange(len(table)), test_size=0.3, random_state=seed)
    assert serious(OccamTreeClassifier(0).fit, table[rows, :-1], table[rows, -1]) is None
