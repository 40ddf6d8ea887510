"""``route``: its threshold, what it reads, and what it refuses."""

import re

import numpy as np
import polars as pl
import pytest
from browser import inspect_page
from support import codes, mended, refusal

from occamkit import OccamError, route

NAMES = {"cheap": "small", "confidence": "sure", "dear": "big"}
FLAGS = "--cheap", "small", "--confidence", "sure", "--dear", "big"


def made(rows=1000, seed=0):
    rng = np.random.default_rng(seed)
    label, sure = rng.integers(3, size=rows), 1 - 0.7 * rng.random(rows) ** 3
    luck = rng.random(rows)
    small, big = (np.where(luck < p, label, (label + 1) % 3) for p in (sure, 0.7 + 0.3 * sure))
    columns = {"label": label, "small": small, "sure": sure, "big": big}
    return pl.DataFrame({"id": np.arange(rows), **columns})


TABLE = made()
FOUND = route(TABLE, **NAMES)
MARKS = TABLE.with_columns(pl.col("small", "big") == pl.col("label")).drop("label")


@pytest.mark.parametrize(
    "sure",
    [
        1 - (1 - pl.col("sure")) * 1e-6,
        pl.col("sure").log(),
        pl.col("sure") * 100,
        (1 - (1 - pl.col("sure")) * 1e-5).cast(pl.Float32),
    ],
)
def test_the_printed_threshold_gives_exactly_the_certified_rows(sure):
    table = TABLE.with_columns(sure=sure)
    found = route(table, **NAMES)
    printed = float(re.search(r">= (\S+),", str(found))[1])
    assert printed == found.threshold
    assert (table["sure"] >= printed).mean() == pytest.approx(found.kept)
    assert (table["sure"].cast(pl.Float64) >= printed).mean() == pytest.approx(found.kept)
    assert found.kept == pytest.approx(FOUND.kept, abs=0.03 * (table["sure"].dtype == pl.Float32))


def test_every_layout_gives_the_same_route(write):
    long = pl.concat(
        MARKS.select("id", model=pl.lit(name), correct=name, sure=sure)
        for name, sure in (("big", 1 - pl.col("sure")), ("small", pl.col("sure")))
    )
    files = [
        write(MARKS.select("id", correct=name, sure=sure).write_csv(), f"{name}.csv")
        for name, sure in (("big", 1 - pl.col("sure")), ("small", pl.col("sure")))
    ]
    european = write(TABLE.write_csv(separator=";", decimal_comma=True))
    for table in MARKS, long, files:
        assert route(table, **NAMES, cells="marks").threshold == FOUND.threshold
    for table in european, TABLE.reverse():
        assert route(table, **NAMES).threshold == FOUND.threshold


def test_a_row_without_a_confidence_goes_to_the_dear_model():
    blank = pl.col("id") % 4 == 0
    found = route(TABLE.with_columns(sure=pl.when(~blank).then("sure")), **NAMES)
    lowest = route(TABLE.with_columns(sure=pl.when(~blank).then("sure").otherwise(0)), **NAMES)
    assert (found.threshold, found.kept) == (lowest.threshold, lowest.kept)
    assert "missing-confidence" in codes(found)


def test_a_constant_confidence_keeps_all_or_none():
    table = TABLE.with_columns(sure=0.5)
    none, every = route(table, **NAMES), route(table, **NAMES, margin=0.3)
    assert (none.threshold, none.kept, bool(none), every.kept) == (None, 0, False, 1)
    assert "constant-confidence" in codes(none)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"sure": -pl.col("sure")}, "inverted"),
        ({"sure": pl.col("sure") + (pl.col("small") == pl.col("label"))}, "leakage"),
        ({"label": pl.when(pl.col("sure") < 0.95).then("label")}, "chosen-labels"),
        ({"site": (pl.col("sure").rank() // 50).cast(pl.String) + "x"}, "clusters"),
        ({"small": pl.when(pl.col("id") % 5 > 0).then("small")}, "missing-decides"),
    ],
)
def test_refusals(change, code):
    table = TABLE.with_columns(**change)
    if code == "missing-decides":
        table = table.with_columns(pl.col("sure").round(1))
    assert refusal(route, table, **NAMES).code == code


def test_people_are_grouped_and_training_rows_left_out():
    trained = made(300, 1).with_columns(pl.col("id") + 1000, split=pl.lit("train"))
    table = pl.concat([trained, TABLE.with_columns(split=pl.lit("test"))])
    assert route(table, **NAMES).threshold == FOUND.threshold
    found = route(TABLE.with_columns(user_id=pl.col("id") // 2), **NAMES)
    assert (mended(found), found.groups) == (["clusters"], 500)
    assert found.kept < FOUND.kept


def test_too_few_rows_are_named_as_the_cause():
    ties = TABLE.with_columns(small="big")
    found = route(ties.head(298), **NAMES)
    assert (found.met, found.rows_needed) == (False, 299)
    assert "needs about 299" in " ".join(str(found).split())
    assert route(ties.head(299), **NAMES).kept == 1


def test_the_cheapest_route_wins_and_pays_for_the_cheap_model_on_every_row():
    table = TABLE.with_columns(middle="big")
    names = NAMES | {"cheap": ["small", "middle"]}
    found = route(table, **names, cost={"small": 1, "middle": 9, "big": 10})
    assert (found.cheap, found.cost) == ("small", pytest.approx(1 + 10 * (1 - found.kept)))
    assert found.saved_at_least == pytest.approx(10 * found.kept_at_least - 1)
    assert route(table, **names, cost={"small": 1, "middle": 2, "big": 10}).cheap == "middle"
    assert "saves nothing" in repr(route(TABLE, **NAMES, cost={"small": 9, "big": 10}))


def test_agreement_needs_no_labels():
    found = route(TABLE.drop("label"), **NAMES, require="agreement>=0.97")
    differs = (TABLE["sure"] >= found.threshold) & (TABLE["small"] != TABLE["big"])
    assert found.score == pytest.approx(1 - differs.mean())
    assert 0.97 < found.score < 0.985


def test_abstention_is_about_the_rows_that_are_answered():
    found = route(TABLE, cheap="small", confidence="sure", require="recall>=0.85", positive="1")
    answered = TABLE.filter(pl.col("sure") >= found.threshold, label=1)
    assert found.score == pytest.approx((answered["small"] == 1).mean())


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"cheap": "smal"}, "'smal'"),
        ({"confidence": "shure"}, "no column 'shure'"),
        ({"dear": "small"}, "both the cheap and the dear"),
        ({"dear": None}, "Name the dear model"),
        ({"margin": 2}, "below 1"),
        ({"margin": 0.1, "require": "accuracy>=0.9"}, "not both"),
        ({"require": "macro-f1>=0.9"}, "each row on its own"),
        ({"confidence": "word"}, "'high', but must be a finite number"),
    ],
)
def test_bad_input_names_its_cause(keywords, cause):
    with pytest.raises(OccamError, match=cause):
        route(TABLE.with_columns(word=pl.lit("high")), **NAMES | keywords)


def test_the_command_and_its_page(cli, write):
    path = write(TABLE.rename({"big": "<b>"}).write_csv())
    costs = write("name,cost\nsmall,1\n<b>,10\n", "costs.csv")
    flags = *FLAGS[:-1], "<b>", "--cost", costs
    assert cli("route", path, *flags, "--json").json["threshold"] == FOUND.threshold
    assert cli("route", path, *flags, "--margin", 0.001).status == 1
    assert cli("route", path, *flags, "--html", costs).refused("overwrite")
    assert cli("route", path, *flags, "--html", "page.html").text.startswith("Use small where")
    seen = inspect_page(path.with_name("page.html").absolute(), width=360)
    assert "ask <b>." in seen["text"]
    assert len(seen["figures"]) == 1


def long_form(table, **more):
    own = (
        table.select("id", "label", model=pl.lit(name), prediction=name, sure="sure")
        for name in ("small", "big")
    )
    return pl.concat(own).with_columns(**more)


@pytest.mark.parametrize("filler", ["skipped", None, "0"])
def test_a_dear_model_that_was_not_called_is_not_taken_for_wrong(filler):
    big = pl.when(pl.col("sure") < 0.9).then(pl.col("big").cast(str)).otherwise(pl.lit(filler))
    assert refusal(route, TABLE.with_columns(big=big), **NAMES).code == "chosen-labels"


def test_each_row_pays_its_own_cost():
    is_dear, is_hard = pl.col("model") == "big", pl.col("sure") < 0.8
    cost = pl.when(is_dear & is_hard).then(40).when(is_dear).then(4).otherwise(1)
    found = route(long_form(TABLE, cost=cost), **NAMES, cost="cost")
    sure = TABLE["sure"].to_numpy()
    dear = np.where(sure < 0.8, 40, 4)
    assert (found.threshold, found.saved_at_least) == (FOUND.threshold, None)
    assert found.saved == pytest.approx(np.mean(dear * (sure >= found.threshold)) - 1)


def test_the_bill_is_by_the_row_where_groups_count_equally():
    team = pl.when(pl.col("sure") < 0.6).then(pl.col("id") % 5).otherwise(pl.col("id") + 5)
    costs = {"small": 1, "big": 10}
    found = route(TABLE.with_columns(team=team), **NAMES, group="team", margin=0.03, cost=costs)
    kept = (TABLE["sure"] >= found.threshold).mean()
    assert (found.kept, found.saved) == pytest.approx((kept, 10 * kept - 1))
    assert found.saved_at_least is None
    assert "keeps on an average group" in " ".join(str(found).split())


def test_agreement_is_read_from_a_long_table_but_never_from_marks():
    agree = {**NAMES, "require": "agreement>=0.95"}
    wide = route(TABLE.drop("label"), **agree)
    assert route(long_form(TABLE).drop("label"), **agree).threshold == wide.threshold
    words = MARKS.with_columns(pl.col("small", "big").replace_strict({True: "pass", False: "fail"}))
    with pytest.raises(OccamError, match="look like marks"):
        route(words, **agree)
    assert route(words, **agree, cells="predictions").measure == "agreement"


def test_percents_are_said_to_be_shares():
    table = TABLE.with_columns(sure=pl.format("{}%", (100 * pl.col("sure")).round(2)))
    assert codes(route(table, **NAMES)) == ["percent-confidence"]


def test_one_models_costs_are_never_taken_for_the_others(write):
    small = TABLE.select("id", "label", "sure", prediction="small", cost=1)
    big = TABLE.select("id", prediction="big")
    files = [write(small.write_csv(), "small.csv"), write(big.write_csv(), "big.csv")]
    for table in files, TABLE.with_columns(cost=1):
        with pytest.raises(OccamError, match="has no column 'cost' of its own"):
            route(table, **NAMES, cost="cost")
    write(big.with_columns(cost=10).write_csv(), "big.csv")
    assert route(files, **NAMES, cost="cost").dear_cost == 10
