"""``verify``: all that it shows, and a new certificate from new rows."""

import json

import numpy as np
import polars as pl
import pytest
from scipy.stats import beta
from support import most_failures
from tree_data import loans

import occamkit
from occamkit.reading.signs.recurrence import are_related

OLD, NEW = loans(800), loans(600, seed=1)
CARD = ("--model", "scorecard", "--require", "recall>=0.7")


@pytest.fixture
def afresh(cli, write):
    def run(old, new, fitting=CARD, *flags):
        assert (
            cli("fit", write(old.write_csv(), "old.csv"), *fitting, "--out", "m.json").status == 0
        )
        write(new.write_csv(), "new.csv")
        return cli("verify", "m.json", "old.csv", "--certify-on", "new.csv", *flags)

    return run


def with_ids(table, first, name="loan_id"):
    return table.with_columns(pl.format("L{}", pl.int_range(first, first + len(table))).alias(name))


def test_verify_shows_every_certified_figure(cli, write):
    fitted = cli(
        "fit", write(OLD.write_csv()), *CARD, "--by", "region", "--out", "m.json", "--json"
    ).json
    found = cli("verify", "m.json", "table.csv", "--json").json
    assert all(found[key] == fitted[key] for key in ("measures", "requirements", "risks", "by"))
    shown = cli("verify", "m.json", "table.csv").text
    for words in "true error", "recall 70.00%", "precision", "gap in recall", "risk of 'bad'":
        assert words in shown


@pytest.mark.parametrize(
    "fitting",
    [CARD, ("--class-weight", "balanced", "--tried", 50), ("--vote", "bayes", "--depth", 1)],
)
def test_new_rows_are_a_plain_hold_out(afresh, fitting):
    found = json.loads(afresh(OLD, NEW, fitting, "--json").out)["fresh"]
    wrong = occamkit.load("m.json").predict(NEW.drop("label")) != NEW["label"].to_numpy()
    missed = wrong[(NEW["label"] == "bad").to_numpy()]
    assert found["certificate"]["upper"] == pytest.approx(
        beta.ppf(0.95, wrong.sum() + 1, (~wrong).sum())
    )
    expected = 1 - beta.ppf(0.95, missed.sum() + 1, (~missed).sum())
    assert found["measures"]["recall"]["at_least"] == pytest.approx(expected)
    assert (found["rows"], found["certificate"]["fresh"]) == (600, True)


def test_a_requirement_that_no_longer_holds_fails(afresh):
    ran = afresh(OLD, NEW.with_columns(pl.col("label").shuffle(0)))
    assert ran.status == 1
    assert "Failed: the fresh rows do not certify this scorecard to meet recall>=0.7." in ran.text


def test_rows_that_the_fit_had_are_left_out(afresh):
    expected = json.loads(afresh(OLD, NEW, CARD, "--json").out)["fresh"]
    grown = pl.concat([OLD.head(300), NEW]).sample(fraction=1, shuffle=True, seed=0)
    found = json.loads(afresh(OLD, grown.select(reversed(grown.columns)), CARD, "--json").out)[
        "fresh"
    ]
    assert (found["certificate"], found["risks"]) == (expected["certificate"], expected["risks"])
    assert "300 of 900 rows" in found["warnings"][0]["message"]


def fresh_rows(ran):
    return json.loads(ran.out)["fresh"]["rows"]


def test_so_are_people_who_return(afresh):
    old, new = with_ids(OLD, 1000, "customer"), with_ids(NEW, 1700, "Customer")
    padded = new.with_columns(pl.col("Customer").str.replace("L", "l00"))
    assert fresh_rows(afresh(old, padded, CARD, "--json")) == 500
    assert "Also that you will meet no 'Customer' that the fit had." in afresh(old, padded).text


def test_groups_are_compared_under_their_two_names(afresh):
    old, new = with_ids(OLD, 1000, "g"), with_ids(NEW, 1700, "h")
    assert fresh_rows(afresh(old, new, (*CARD, "--group", "g"), "--group", "h", "--json")) == 500


@pytest.mark.parametrize(("name", "first"), [("loan_id", 1), ("loan_id", 500), ("customer", 2)])
def test_ids_that_may_restart_are_asked_about(afresh, name, first):
    old, new = with_ids(OLD, first, name), with_ids(NEW, 1, name)
    assert afresh(old, new).refused("not-fresh", f"'{name}'", "--ids-restart")
    assert fresh_rows(afresh(old, new, CARD, "--ids-restart", "--json")) == 600


def with_thin_files(table):
    """Every eighth row has nothing on record, so those rows are equal by their nature."""
    blank = {
        "rate": 9.0,
        "income": None,
        "home": "rent",
        "late": False,
        "region": "west",
        "age": 20,
    }
    is_thin = pl.int_range(len(table)) % 8 == 0
    return table.with_columns(
        pl.when(is_thin).then(pl.lit(value)).otherwise(name).alias(name)
        for name, value in blank.items()
    )


def test_a_common_kind_of_row_is_not_taken_for_old_rows(afresh):
    old, new = with_thin_files(OLD), with_thin_files(NEW)
    assert fresh_rows(afresh(old, new, CARD, "--json")) == 600
    assert afresh(old, pl.concat([new, old.head(200)])).refused("not-fresh")
    old, new = with_ids(old, 1000), with_ids(new, 5000)
    assert fresh_rows(afresh(old, pl.concat([new, old.head(200)]), CARD, "--json")) == 600


def test_nor_is_a_kind_of_row_that_has_become_common(afresh):
    old = pl.concat([with_thin_files(OLD.head(1)), OLD.tail(-1)])
    assert fresh_rows(afresh(old, with_thin_files(NEW), CARD, "--json")) == 600


@pytest.mark.parametrize(
    "changed",
    [
        pl.col("age") + 1,
        pl.col("rate", "income") * 1.01,
        pl.col("income") // 1000 * 1000,
        pl.lit("").alias("home"),
    ],
    ids=str,
)
def test_old_rows_in_which_some_columns_have_changed(afresh, changed):
    grown = pl.concat([OLD.with_columns(changed), NEW]).sample(fraction=1, shuffle=True, seed=0)
    assert afresh(OLD, grown).refused("not-fresh", "far more often than chance")


def test_the_new_rows_need_only_what_is_asked(afresh):
    fitting = (*CARD, "--terms", 1, "--by", "region")
    for new in (
        NEW.with_columns(age=pl.lit("redacted"), region=pl.lit("west")),
        NEW.select("rate", "label"),
    ):
        found = json.loads(afresh(OLD, new, fitting, "--json").out)["fresh"]
        assert (found["rows"], found["by"]) == (600, None)


def test_weights_in_the_new_rows_give_their_prevalence(afresh):
    new = NEW.with_columns(weight=pl.when(pl.col("label") == "bad").then(1).otherwise(9))
    ran = afresh(OLD, new)
    assert ran.refused("survey-weights", "pass --prevalence 0.0")
    share = ran.err.split("--prevalence ")[1].split(". ")[0]
    assert (
        f"at a prevalence of {float(share) * 100:.4g}%"
        in afresh(OLD, new, CARD, "--prevalence", share).text
    )


def coarse(table, *more):
    return table.select(pl.col("rate") // 5, "late", *more, "label")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (OLD, OLD.reverse()),
        (coarse(OLD), coarse(OLD).reverse()),
        (coarse(OLD), coarse(pl.concat([OLD, NEW]))),
        (
            coarse(OLD, "age", "home"),
            coarse(pl.concat([OLD, NEW.head(200)]), "age", "home").reverse(),
        ),
    ],
    ids=["the same", "the same codes", "codes that grew", "finer codes in another order"],
)
def test_the_old_table_is_not_fresh(afresh, old, new):
    assert afresh(old, new).refused("not-fresh", "old.csv")


def test_equal_codes_do_not_make_restarted_ids_the_same_examples(afresh):
    assert afresh(with_ids(coarse(OLD), 400), with_ids(coarse(NEW), 1)).refused("--ids-restart")


def test_codes_that_are_equal_by_chance_all_count(afresh):
    ran = afresh(coarse(OLD, "age"), coarse(NEW, "age"), CARD, "--json")
    assert json.loads(ran.out)["fresh"]["rows"] == 600


def test_tables_that_are_truly_apart_are_seldom_refused():
    rng = np.random.default_rng(0)
    shapes = rng.choice([3, 30, 300, 3000], (400, 3))
    refused = sum(
        are_related(*(rng.zipf(1.2, n) % kinds for n in sizes)) for kinds, *sizes in shapes
    )
    assert refused <= most_failures(400, 1e-4)


def test_new_rows_are_grouped_as_a_fits_are(afresh):
    visits = NEW.with_columns(customer=pl.format("C{}", pl.int_range(600) // 4))
    found = json.loads(afresh(OLD, visits, CARD, "--json").out)["fresh"]["certificate"]
    assert (found["unit"], found["rows"]) == ("group", 150)
    twice = json.loads(afresh(OLD, pl.concat([NEW, NEW]), CARD, "--json").out)["fresh"]
    assert twice["certificate"]["rows"] == 600


def test_the_claim_names_the_new_period(afresh):
    old, new = OLD.with_columns(year=2020 + pl.int_range(800) % 3), NEW.with_columns(year=2024)
    assert (
        "on rows like those from 2024 to 2024" in afresh(old, new, (*CARD, "--time", "year")).text
    )


def test_bad_new_rows(afresh, cli):
    assert afresh(OLD, NEW.drop("rate")).refused("new.csv lacks the column 'rate'")
    respelled = NEW.with_columns(pl.col("label").replace("bad", "default"))
    assert afresh(OLD, respelled).refused("new.csv, line", "'default'", "'bad'")
    ran = cli("verify", "m.json", "new.csv", "--certify-on", "old.csv")
    assert (ran.status, ran.out[:12]) == (1, "Not verified")
    assert cli("verify", "m.json", "old.csv", "--by", "home").refused("need --certify-on")
