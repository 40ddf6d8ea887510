"""Columns as people have them, and a model that reads them the same way everywhere."""

import datetime as dt
import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import occamkit
from occamkit import OccamError, OccamTreeClassifier

ROWS = 400


def loans():
    rng = np.random.default_rng(0)
    table = pl.DataFrame(
        {
            "opened": np.datetime64("2020-01-01") + rng.integers(700, size=ROWS),
            "seen": np.datetime64("2021-05-01", "us") + rng.integers(90_000, size=ROWS) * 10**6,
            "amount": np.where(rng.random(ROWS) < 0.1, np.nan, rng.integers(1, 90, ROWS) * 100.5),
            "region": rng.choice(list("ABCDEF"), ROWS),
            "joint": rng.random(ROWS) < 0.5,
        },
        nan_to_null=True,
    )
    early, large = pl.col("opened") < dt.date(2021, 1, 1), (pl.col("amount") > 4000).fill_null(True)
    bad = pl.when(early).then(large).otherwise(pl.col("region").is_in(list("ACE")))
    return table.with_columns(label=bad.replace_strict({True: "bad", False: "good"}))


LOANS = loans()
X = LOANS.drop("label")


def fitted(cli, path, *flags):
    return cli("fit", path, "--depth", 2, "--out", "model.json", "--json", *flags).json


def test_one_table_gives_one_model_in_every_format(cli, write):
    LOANS.write_parquet(write("", "t.parquet"))
    LOANS.write_excel("t.xlsx", float_precision=9)
    LOANS.write_ndjson("t.jsonl")
    german = LOANS.write_csv(separator=";", decimal_comma=True, date_format="%d.%m.%Y")
    paths = [write(LOANS.write_csv()), "t.parquet", "t.xlsx", "t.jsonl", write(german, "de.csv")]
    frames = [X, X.lazy(), X.to_arrow(), X.to_pandas().convert_dtypes()]
    frames += [X.to_pandas().astype({"opened": f"M8[{unit}]"}) for unit in ("s", "ns")]
    frames += [X.to_pandas().assign(opened=X["opened"].to_list())]
    expected = fitted(cli, paths[0])
    said = cli("predict", "model.json", paths[0], "--json").json["prediction"]
    assert expected["mistakes"] < 10
    for path in paths[1:]:
        assert cli("verify", "model.json", path).status == 0
        assert cli("predict", "model.json", path, "--json").json["prediction"] == said
        found = fitted(cli, path)
        assert (found["tree"], found["certificate"]) == (expected["tree"], expected["certificate"])
    for frame in frames:
        assert occamkit.load("model.json").predict(frame).tolist() == said
        OccamTreeClassifier(2).fit(frame, LOANS["label"]).save("own.json")
        assert json.loads(Path("own.json").read_text())["tree"] == expected["tree"]


def test_questions_are_printed_in_the_users_own_terms(cli, write):
    money = pl.col("amount").map_elements("${:,.2f}".format, pl.String)
    text = cli("fit", write(LOANS.with_columns(money).write_csv()), "--depth", 2).text
    assert all(
        part in text
        for part in ("opened is before 202", "amount <= $", "if no or missing, predict 'bad'")
    )
    assert "region is A, C or E?" in text or "region is B, D or F?" in text


@pytest.mark.parametrize(
    ("low", "high", "asked"),
    [
        ("13/01/2020", "02/03/2020", "is before 2020-02-01"),
        ("1/13/20", "3/2/20", "is before 2020-02-01"),
        ("5 Jan 2020", "March 3, 2020", "is before 2020-02-01"),
        ("2020-01-01T23:30:00-02:00", "2020-01-02 02:30Z", "is before 2020-01-02 02:00:00"),
        ("9:30 AM", "12:30 PM", "is before 11:00:00"),
        ("($20.00)", "-$10", "<= -$15"),
        ("1.000,10 €", "1.000,30 €", "<= €1,000.20"),
        ("(1,431.24)", "(1,000.00)", "<= -1200?"),
        ("$700", "$3,500", "<= $2,000?"),
        ("1.926", "2.5", "<= 2.2?"),
    ],
)
def test_words_with_an_order(low, high, asked, cli, write):
    table = pl.DataFrame({"x": [low, high] * 40, "label": [0, 1] * 40})
    assert f"x {asked}" in cli("fit", write(table.write_csv())).text


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["01/02/2020", "03/02/2020"], "--date-order"),
        ([f"${n}" for n in range(19)] + ["free"], "'free' is no amount"),
        (["$5", "€7"], "it mixes '$', '€'"),
        (["2020-01-01", "2020-02-01", "never"], "'never' is no date"),
    ],
)
def test_words_whose_order_is_refused_stay_categories(cells, cause, cli, write):
    table = pl.DataFrame({"x": (cells * 30)[:60], "label": [0, 1] * 30})
    found = fitted(cli, write(table.write_csv()), "--accept", "clusters")
    assert (found["columns"], cause in str(found["warnings"])) == ({"x": "text"}, True)


def test_a_dotted_thousand_is_settled_or_asked_about(cli, write):
    rows = "x;label\n" + "950;lo\n4.940;hi\n" * 40
    assert cli("fit", write(rows)).refused("line 3", "--decimal")
    assert fitted(cli, "table.csv", "--decimal", ",")["tree"]["value"] > 950
    assert fitted(cli, write(rows + "1.200.000;hi\n"))["tree"]["value"] > 950


@pytest.mark.parametrize(
    ("seen", "row", "other"),
    [
        (("1.5", "90.5"), "12.500", "1.200.000"),
        (("1,5", "9000,5"), "12.500", "0.5"),
        (("13/01/2020", "13/06/2020"), "02/12/2020", "01/30/2020"),
    ],
)
def test_another_row_never_changes_a_prediction(seen, row, other, cli, write):
    fitted(cli, write("x;label\n" + f"{seen[0]};lo\n{seen[1]};hi\n" * 40))
    alone = cli("predict", "model.json", write(f"id;x\n1;{row}\n")).out
    assert alone.split()[1] == ("1,lo" if seen[0] == "1.5" else "1,hi")
    assert cli("predict", "model.json", write(f"id;x\n1;{row}\n2;{other}\n")).refused(row)


def test_declared_categories(tmp_path, cli):
    rng, order = np.random.default_rng(0), ["none", "low", "mid", "high", "dire"]
    codes = rng.integers(5, size=300)
    graded = pd.DataFrame({"x": pd.Categorical.from_codes(codes, order, ordered=True)})
    enum = pl.DataFrame({"x": pl.Series(np.array(order)[codes], dtype=pl.Enum(order))})
    for frame in (
        graded,
        enum,
        enum.to_arrow().cast(pa.schema({"x": pa.dictionary("int8", "string", True)})),
    ):
        model = OccamTreeClassifier(1).fit(frame, codes > 2)
        assert model.export_text().startswith("x <= mid?")
    with pytest.warns(UserWarning, match="1 row of 'x' had a category that the fit never saw"):
        assert model.predict(pl.DataFrame({"x": ["LOW", "high", "new"]})).tolist() == [0, 1, 1]
    graded.assign(label=codes > 2).to_parquet(tmp_path / "t.parquet")
    assert "x <= mid?" in cli("fit", tmp_path / "t.parquet").text
    numbered = pd.DataFrame({"x": pd.Categorical(codes)})
    assert OccamTreeClassifier(1).fit(numbered, codes % 2).export_text().startswith("x is 1 or 3?")


def test_a_mask_means_missing():
    values = np.ma.masked_array(np.random.default_rng(0).random((99, 1)), np.arange(99) % 3 == 0)
    model = OccamTreeClassifier(1).fit(values, values.mask[:, 0])
    assert (model.tree_.test, model.score(values, values.mask[:, 0])) == ("missing", 1)


def test_merged_spellings_are_reported_or_kept_apart(cli, write):
    write("code,label\n" + "a,1.1\nA,1.10\nb,2\n" * 40)
    assert cli("fit", "table.csv").refused("merged-labels", "--exact-labels")
    found = fitted(cli, "table.csv", "--accept", "merged-labels")
    assert {"merged-labels", "merged-categories"} <= {note["code"] for note in found["warnings"]}
    assert (fitted(cli, "table.csv", "--exact-labels")["mistakes"], len(found["classes"])) == (0, 2)


def test_ids_are_no_features_unless_the_user_says_so(cli, write):
    order = np.random.default_rng(0).permutation(200)
    frame = pd.DataFrame({"x": order % 2, "label": order < 100}, index=order)
    frame.to_parquet(write("", "t.parquet"))
    assert (
        fitted(cli, "t.parquet")["columns"]
        == fitted(cli, write(frame.to_csv()))["columns"]
        == {"x": "number"}
    )
    kinds = write("test_id,x,label\n" + "antigen,1,a\npcr,1,b\npcr,2,b\n" * 30)
    assert fitted(cli, kinds, "--categorical", "test_id")["mistakes"] == 0
    with pytest.warns(UserWarning, match="Left out, as ids: 'user_id'"):
        model = OccamTreeClassifier().fit(
            pd.DataFrame({"user_id": order, "x": order % 2}), order < 100
        )
    assert model.feature_importances_[0] == 0


def test_predict_counts_strangers_and_skips_totals(cli, write):
    fitted(cli, write(LOANS.write_csv()))
    new = "id,opened,region,amount\n1,2021-09-01,Z,5\n2,2020-02-01,A,5\nTotal,,,10\n"
    ran = cli("predict", "model.json", write(new), "--leaf", "--proba")
    assert ran.out.splitlines()[::3] == [
        "id,prediction,probability_bad,probability_good,leaf",
        ",,,,",
    ]
    assert ("1 row of 'region'" in ran.err, "Row 3 sums up" in ran.err) == (True, True)
    found = cli("predict", "model.json", "table.csv", "--leaf", "--proba", "--json").json
    assert (found["prediction"][1:], found["leaf"][1], sum(found["probabilities"][1])) == (
        ["good", None],
        1,
        1,
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (pl.col("opened").cast(pl.Int32), "'opened' holds dates, but this cell is"),
        (pl.col("opened").cast(pl.Datetime).dt.replace_time_zone("UTC"), "had no time zone"),
        (pl.col("opened").alias("amount"), "'amount' holds numbers"),
        (pl.col("amount").alias("region"), "'region' holds categories"),
    ],
)
def test_a_column_of_another_type_is_refused(change, cause):
    with pytest.raises(OccamError, match=cause):
        OccamTreeClassifier(2).fit(X, LOANS["label"]).predict(X.with_columns(change))


def test_a_declared_level_is_never_missing(cli, write):
    levels = ["N/A", "low", "high"]
    table = pl.DataFrame(
        {"x": pl.Series(levels * 30, dtype=pl.Enum(levels)), "label": [0, 0, 1] * 30}
    )
    table.write_parquet(write("", "t.parquet"))
    fitted(cli, "t.parquet")
    assert cli("verify", "model.json", write(table.write_csv())).status == 0


def test_durations_keep_their_unit():
    waits = pl.DataFrame({"x": [dt.timedelta(hours=1), dt.timedelta(days=2)] * 30})
    model = OccamTreeClassifier(1).fit(waits, [0, 1] * 30)
    assert model.predict(waits.to_pandas())[:2].tolist() == [0, 1]
    with pytest.raises(OccamError, match="must hold durations"):
        model.predict(pl.DataFrame({"x": [2.0]}))


def test_a_person_called_max_is_no_total(cli, write):
    fitted(cli, write("x,label\n" + "1,a\n9,b\n" * 30))
    new = write("name,x,y,z\nMax Weber,9,2,3\nAda,1,2,3\nMin Li,9,2,3\n")
    assert cli("predict", "model.json", new, "--json").json["prediction"] == ["b", "a", "b"]


def test_awkward_calls_in_python(cli, write):
    table = pl.DataFrame({"group": ["a", "b"] * 40, "label": ["9", "10"] * 40})
    model = OccamTreeClassifier(1, min_samples_leaf=np.int64(5))
    assert model.fit(table[:, :1], table["label"], np.arange(80)).n_leaves_ == 2
    model.fit(table[:, :1], table["label"]).save(write("", "model.json"))
    assert cli("verify", "model.json", write(table.write_csv())).status == 0
    pd.DataFrame(
        {"x": pd.period_range("2020-01", periods=60, freq="M"), "label": [0] * 30 + [1] * 30}
    ).to_parquet("t.parquet")
    assert fitted(cli, "t.parquet")["mistakes"] < 5
