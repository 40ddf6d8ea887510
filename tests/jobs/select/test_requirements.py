"""Requirements, costs and tuned thresholds."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import special, stats
from support import serious, shared

from occamkit import OccamError, select
from occamkit.theory.cuts import cuts_for

COSTS = {"good": 0.5, "fair": 0.25, "poor": 0.125}


def marks(rows=500):
    """Of every hundred rows, exactly 90, 80 and 60 are right."""
    place = np.random.default_rng(0).permuted(np.tile(np.arange(100), (3, rows // 100, 1)), axis=-1)
    right = place.reshape(3, -1).T < [90, 80, 60]
    return pl.DataFrame(right.astype(int), ["good", "fair", "poor"])


def picked(target, table=None, **options):
    return select(
        marks() if table is None else table, cells="marks", require=f"accuracy>={target}", **options
    )


def test_each_candidate_is_tested_at_its_own_share_of_delta():
    bound = stats.binomtest(400, 500).proportion_ci(1 - 0.1 / 3).low
    assert picked(bound - 1e-6).requirements.qualified == ("good", "fair")
    assert picked(bound + 1e-6).requirements.qualified == ("good",)
    assert picked(bound - 1e-6, tried=4).requirements.qualified == ("good",)
    (check,) = picked(bound - 1e-6, cost=COSTS).requirements.checks
    assert (check.observed, check.bound, check.met) == (0.8, pytest.approx(bound), True)


@pytest.mark.parametrize(
    "text", ["accuracy>=0.75", " Accuracy ≥ 75 % ", "accuracy>.75", "error<=0.25", "error<25%"]
)
def test_a_requirement_as_people_write_it(text):
    assert select(marks(), cells="marks", require=text).requirements.qualified == ("good", "fair")


def test_when_none_qualifies_it_says_whether_more_rows_could_help(cli, write):
    path = write(marks().write_csv())
    ran = cli("select", path, "--cells", "marks", "--require", "accuracy>=0.88")
    assert (ran.status, ran.text[:20]) == (1, "Failed: no candidate")
    assert "The nearest is good" in ran.text
    needed = picked(0.88).requirements.rows_needed
    assert f"about {needed:,} rows" in ran.text
    assert picked(0.88, marks(needed * 12 // 1000 * 100)).requirements.met
    assert not picked(0.88, marks(needed * 8 // 1000 * 100)).requirements.met
    ran = cli("select", path, "--cells", "marks", "--require", "accuracy>=0.91", "--json")
    assert (ran.status, json.loads(ran.out)["requirements"]["rows_needed"]) == (1, None)
    assert cli("select", path, "--cells", "marks", "--require", "accuracy>=0.8").status == 0


def test_a_fault_refuses_it_until_it_is_accepted():
    table = marks().with_columns(temperature=pl.lit(1))
    assert serious(picked, 0.7, table) == "constant"
    assert picked(0.7, table, accept="constant").requirements.met


def test_in_every_slice(cli, write):
    table = marks(1000).with_columns(topic=pl.Series(["big"] * 900 + ["small"] * 100))
    table = table.with_columns(
        good=pl.when((pl.col("topic") == "small") & (pl.col("poor") == 1)).then(0).otherwise("good")
    )
    assert picked(0.54, table, by="topic").requirements.qualified == ("fair", "good")
    found = picked(0.52, table, by="topic", require_each=True).requirements
    bound = stats.binomtest(80, 100).proportion_ci(1 - 0.1 / 3).low
    assert (found.qualified, found.checks[0].slice, found.checks[0].bound) == (
        ("fair",),
        "small",
        pytest.approx(bound),
    )
    path = write(table.write_csv())
    for flags in (
        f"{path} --require-each accuracy>=0.52",
        f"{path} --require accuracy>=0.52 --require-each",
        f"--require accuracy>=0.52 --require-each {path}",
    ):
        ran = cli("select", "--cells", "marks", "--by", "topic", "--json", *flags.split())
        assert ran.json["requirements"]["qualified"] == ["fair"]


def test_ratings_are_required_in_their_own_units():
    ratings = pl.DataFrame({"a": [4, 5] * 50, "b": [3, 4] * 50, "topic": ["x", "x", "y", "y"] * 25})
    assert select(
        ratings.drop("topic"), scale="1:5", require="score>=4.25"
    ).requirements.qualified == ("a",)
    found = select(
        ratings, scale="1:5", cells="losses", by="topic", require_each="score<=4"
    ).requirements
    assert (found.qualified, 3.5 < found.checks[0].bound <= 4) == (("b",), True)


def test_on_fresh_rows_only_the_pick_is_tested():
    found = picked(0.74, cost=COSTS, certify_on=marks(200))
    assert (found.winner.name, found.requirements.qualified) == ("fair", ("fair",))
    assert found.requirements.checks[0].bound == pytest.approx(1 - found.certificate.upper)
    assert not picked(0.74, cost=COSTS, certify_on=marks(100)).requirements.met


def test_a_learned_prior_tests_on_the_rows_that_certify():
    found = picked(0.8, prior="learned")
    assert found.requirements.checks[0].bound == pytest.approx(1 - found.certificate.upper)
    assert found.certificate.rows == 400


def per_cell():
    return pl.DataFrame({name: [cost / 2, cost * 1.5] * 250 for name, cost in COSTS.items()})


def long_table():
    parts = (
        each.with_row_index("id").unpivot(index="id", variable_name="model")
        for each in (marks(), per_cell())
    )
    return next(parts).rename({"value": "correct"}).with_columns(usd=next(parts)["value"])


@pytest.mark.parametrize(
    "given",
    [
        COSTS,
        [*COSTS.values()],
        pd.Series(COSTS),
        per_cell(),
        per_cell().to_numpy(),
        per_cell().to_pandas(),
        {name: list(cells) for name, cells in per_cell().to_dict().items()},
        "name,cost\npoor,0.125\ngood,0.5\nfair,0.25\nother,\n",
        "Model;Price\ngood;0,5 €\nfair;0,25 €\npoor;0,125 €\n",
        "model,notes,cost\ngood,x,$0.50\nfair,y,$0.25\npoor,z,$0.125\n",
        "good,fair,poor\n0.5,0.25,0.125\n",
        per_cell().with_row_index("id").write_csv() + "Total,250,125,62.5\n",
        long_table().drop("correct").write_csv(),
    ],
    ids=range(13),
)
def test_the_cheapest_that_qualifies_wins(given, write):
    found = picked(0.7, cost=write(given, "costs.csv") if isinstance(given, str) else given)
    assert {row.name: row.cost for row in found.table} == COSTS
    assert (found.winner.name, found.requirements.qualified) == ("fair", ("fair", "good"))


def test_costs_in_a_column_of_the_table(write):
    long = long_table()
    files = [
        write(part.drop("model").write_csv(), f"{part['model'][0]}.csv")
        for part in long.partition_by("model")
    ]
    turned = (
        marks()
        .transpose(include_header=True, header_name="model")
        .with_columns(usd=pl.Series(COSTS.values()))
    )
    for table, options in (long, {}), (files, {}), (turned, {"transpose": True}):
        found = picked(0.7, table, cost="usd", **options)
        assert ({row.name: row.cost for row in found.table}, found.tried, found.rows) == (
            COSTS,
            3,
            500,
        )


def test_without_a_requirement_cost_is_only_shown(cli, write):
    shown = cli(
        "select",
        write(marks().write_csv()),
        "--cells",
        "marks",
        "--cost",
        write(per_cell().write_csv(), "c.csv"),
    ).text
    assert "Winner: good" in shown
    assert "0.5, which is observed and not certified" in shown


@pytest.mark.parametrize(("target", "winner"), [(0.54, "gpt-5-mini"), (0.59, "gpt-5")])
def test_on_swebench(target, winner):
    table, costs = (shared(f"select/swebench_four_{each}.csv") for each in ("marks", "costs"))
    assert picked(target, table, cost=costs).winner.name == winner


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--require accuracy", "with the quotes"),
        ("--require accuracy=0.9", "Cannot read the requirement"),
        ("--require accuracy<=0.9", "write accuracy>=0.9"),
        ("--require error>=0.1", "write error<=0.1"),
        ("--require accuracy>=90", "For 90%, write 0.9"),
        ("--require cost<=1", "Unknown measure 'cost'"),
        ("--require recall>=0.9", "its cells are marks"),
        ("--require accuracy>=0.9 --scale 0:1", "require a score"),
        ("--require-each accuracy>=0.9", "needs --by"),
        ("--require-each --by poor", "needs a requirement"),
        ("--require-each accuracy=0.9 --by poor", "Cannot read the requirement"),
        ("--tune-threshold", "pass --scores"),
        ("--cost none.csv", "none.csv"),
        ("--cost usd", "no column, and there is no file, 'usd'"),
        ("--cost poor", "does not say what each candidate costs"),
    ],
)
def test_bad_flags(flags, cause, cli, write):
    assert cli("select", write(marks().write_csv()), "--cells", "marks", *flags.split()).refused(
        cause
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name,cost\ngood,1\nfair,2\n", "the cost of the candidate 'poor' is missing"),
        ("good,fair\n1,2\n", "the cost of the candidate 'poor' is missing"),
        ("good,fair,poor\n1,2,3\n1,,3\n", "line 3, column 'fair': the cost is missing"),
        (
            "name,cost\ngood,1\nfair,-2\npoor,3\n",
            "line 3, column 'cost': a cost must not be negative",
        ),
        ("name,cost\ngood,1\nfair,inf\npoor,3\n", "must be a finite number"),
        ("name,cost\ngood,$1\nfair,€2\npoor,3\n", "mix the currencies"),
        ("name,usd,ms\ngood,1,1\nfair,2,2\npoor,3,3\n", "one column of costs"),
        ("name,tokens_per_second\ngood,1\nfair,2\npoor,3\n", "where less is better"),
        ("name,tokens/s\ngood,1\nfair,2\npoor,3\n", "where less is better"),
        ("stat,good,fair,poor\nmean,1,2,3\nstd,9,1,1\n", "has the rows 'mean', 'std'"),
        ("name;cost\ngood;1.200 €\nfair;950 €\npoor;800 €\n", "decimals or thousands"),
        (
            "name,part,cost\ngood,in,1\n,out,20\nfair,in,2\npoor,in,3\n",
            "line 3: this cost names no",
        ),
        ("name,cost,currency\ngood,100,JPY\nfair,2,USD\npoor,3,USD\n", "mix the units"),
        ("name,cost\ngood,50¢\nfair,1.20\npoor,3\n", "mix the currencies"),
        ("a,b,cost\ngood,poor,1\nfair,good,2\npoor,fair,3\n", "could name the candidates"),
    ],
)
def test_bad_costs(content, cause, write):
    with pytest.raises(OccamError, match=cause):
        picked(0.7, cost=write(content, "costs.csv"))


def test_costs_say_how_they_were_read(write):
    path = write("metric,good,fair,poor\nlatency,900,5,5\ncost,1,2,3\n", "costs.csv")
    found = picked(0.7, cost=path)
    assert (found.winner.name, found.reading.endswith("one row of costs.csv.")) == ("good", True)
    decimals = marks().rename({"good": "1.0", "fair": "10.0"})
    path = write("name,usd\n1.0,5\n10.0,1\n10.0,2\npoor,1\n", "costs.csv")
    found = picked(0.7, decimals, cost=path)
    assert [row.cost for row in found.table] == [5, 1.5, 1]
    assert "each candidate's mean of 'usd' in costs.csv" in found.reading


def logits(rows=1500, seed=0):
    rng = np.random.default_rng(seed)
    labels = (rng.random(rows) < 0.25).astype(int)
    return labels, {
        name: rng.normal(gap * labels - 2) for name, gap in (("weak", 1), ("strong", 2.5))
    }


@pytest.mark.parametrize("probabilities", [True, False])
def test_the_thresholds_have_a_prefix_code_and_print_exactly(probabilities):
    values, bits = cuts_for(probabilities)
    assert 0.99 < (2.0**-bits).sum() <= 1
    assert (np.diff(values) > 0).all()
    assert all(float(f"{value:.12g}") == value for value in values.tolist())


@pytest.mark.parametrize(
    "units",
    [
        special.expit,
        lambda x: x,
        lambda x: np.round(500 + 60 * x),
        lambda x: special.expit(x).round(2),
    ],
)
def test_a_threshold_is_in_the_scores_own_units_and_recall_pays_no_bits_for_it(units):
    labels, scores = logits()
    scores = {name: units(each) for name, each in scores.items()}
    found = select(
        scores, labels, scores=True, tune_threshold=True, measure="precision", require="recall>=0.9"
    )
    flagged, positives = scores["strong"] >= found.threshold, int(labels.sum())
    assert (found.winner.name, found.positive) == ("strong", "1")
    assert np.array_equal(flagged, scores["strong"] > found.threshold)
    assert found.measure.observed == pytest.approx(labels[flagged].mean())
    assert found.winner.mistakes == (flagged != labels).sum()
    assert found.winner.bits > 4
    allowed = stats.binom.ppf(0.025, positives, 0.1) - 1
    assert allowed - 5 <= positives - flagged[labels == 1].sum() <= allowed
    assert (found.requirements.checks[0].bound, found.requirements.met) == (0.9, True)


def test_the_best_threshold_is_that_of_a_plain_search():
    labels, scores = logits(300)
    found = select(scores, labels, scores=True, tune_threshold=True, rule="erm")
    for row in found.table:
        cuts = cuts_for(False).values[:, None]
        assert row.mistakes == ((scores[row.name] >= cuts) != labels).sum(axis=1).min()


def test_an_unmet_requirement_shows_a_bound_that_paid_for_the_threshold():
    labels, scores = logits()
    found = select(
        {"model": scores["weak"]},
        labels,
        scores=True,
        tune_threshold=True,
        measure="recall",
        require=["recall>=0.9", "specificity>=0.9"],
    )
    assert not found.requirements.qualified
    assert found.requirements.checks[0].bound < found.measure.at_least


def test_a_threshold_is_carried_to_fresh_rows_and_to_slices():
    (labels, scores), (fresh_labels, fresh) = logits(), logits(seed=1)
    options = {"scores": True, "tune_threshold": True, "measure": "f1"}
    found = select(
        scores, labels, certify_on=fresh, certify_labels=fresh_labels, baseline="weak", **options
    )
    assert found.certificate.error == ((fresh["strong"] >= found.threshold) != fresh_labels).mean()
    assert found.baseline.better
    topic = np.arange(1500) % 3
    table = {"m": scores["strong"] - (topic == 2), "topic": topic}
    found = select(table, labels, by="topic", require_each="recall>=0.8", **options)
    (check,) = found.requirements.checks
    recall = (table["m"] >= found.threshold)[(topic == 2) & (labels == 1)].mean()
    assert (check.slice, check.met, check.observed) == ("2", True, pytest.approx(recall))
