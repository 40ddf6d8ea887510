"""What a reviewer asks for: groups and their gaps, later rows, survey weights, and the page."""

import html
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.stats import beta
from tree_data import loans

from occamkit import OccamError, OccamScorecardClassifier, OccamTreeClassifier

LOANS = loans()
X, Y = LOANS.drop("label"), LOANS["label"]
CARD = ("--model", "scorecard")
RNG = np.random.default_rng(0)


def page(cli, *arguments):
    assert cli("fit", *arguments, "--html", "page.html").status == 0
    body = Path("page.html").read_text("utf-8").partition("</style>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", body.replace("</td>", " "))).split())


def test_the_groups_and_both_sides_share_delta():
    by = OccamScorecardClassifier(tried=3).fit(X, Y, by="region").by_
    assert [each.name for each in by.groups] == ["north", "south", "west"]
    ranges = [each.measures["accuracy"] for each in by.groups]
    for group, found in zip(by.groups, ranges, strict=True):
        right, level = round(group.rows * found.observed), 0.05 / 3 / 6
        assert found.at_least == pytest.approx(beta.ppf(level, right, group.rows - right + 1))
        assert found.at_most == pytest.approx(beta.ppf(1 - level, right + 1, group.rows - right))
    widest = max(a.at_most - b.at_least for a in ranges for b in ranges if a is not b)
    assert by.gaps["accuracy"].at_most == pytest.approx(widest)


def test_a_leaf_pays_the_trees_bits_too(cli, write):
    found = cli(
        "fit", write(LOANS.write_csv()), "--certify", "code", "--rule", "mdl", "--json"
    ).json
    level = 0.05 / 2 ** found["bits"] / 2 / found["leaves"]
    assert len(found["risks"]) == found["leaves"] > 1
    for each in found["risks"]:
        bad = round(each["rows"] * each["observed"])
        assert each["at_most"] == pytest.approx(beta.isf(level, bad + 1, each["rows"] - bad))


def test_with_many_classes_the_risk_is_of_a_mistake():
    tree = OccamTreeClassifier(1, certify="holdout:0.5").fit(
        LOANS.drop("home"), LOANS["home"], by="late"
    )
    wrong = sum(each.rows * each.observed for each in tree.risks_)
    assert wrong == pytest.approx(tree.certificate_.error * tree.certificate_.rows)
    assert list(tree.by_.gaps) == ["accuracy"]


def test_a_prevalence_says_nothing_of_a_groups_precision():
    card = OccamScorecardClassifier(positive="bad", prevalence=0.02).fit(X, Y, by="region")
    assert list(card.by_.gaps) == ["recall", "specificity"]


def test_a_group_without_positives(cli, write):
    tier = pl.when(pl.col("label") == "good", pl.col("age") < 25).then(pl.lit("vip"))
    table = write(LOANS.with_columns(tier=tier).write_csv())
    found = cli("fit", table, *CARD, "--by", "tier", "--ignore", "tier", "--json").json
    assert [each["name"] for each in found["by"]["groups"]] == ["vip", "(missing)"]
    assert found["by"]["groups"][0]["measures"]["recall"] == {
        "observed": None,
        "at_least": 0,
        "at_most": 1,
    }
    (warning,) = found["warnings"]
    assert (
        "'tier' is 'vip', none of the rows that certify is of the class 'bad'" in warning["message"]
    )


@pytest.mark.parametrize(
    ("flags", "causes"),
    [
        (("--by", "rate"), ["'rate' has", "Cut it into a few ranges"]),
        (("--by", "year"), ["'year' has 1"]),
        (("--by", "label"), ["names the label"]),
        (("--time", "year"), ["'year' is 2024 in every row"]),
    ],
)
def test_bad_input(cli, write, flags, causes):
    assert cli("fit", write(LOANS.with_columns(year=2024).write_csv()), *CARD, *flags).refused(
        *causes
    )


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("fnlwgt", RNG.integers(10_000, 500_000, 1500)),
        ("SampleWeight", RNG.uniform(1, 3, 1500)),
        ("weight", RNG.lognormal(4, 1.8, 1500)),
        ("smpl_wt", RNG.uniform(1, 3, 1500)),
        ("weight", np.where(Y == "bad", 1, 10) + (X["late"].to_numpy() / 2)),
        ("wt", RNG.dirichlet(np.full(1500, 9)) * 1500),
    ],
)
def test_survey_weights_are_no_feature(cli, write, name, values):
    table = write(LOANS.with_columns(pl.Series(name, values)).write_csv())
    ran = cli("fit", table, *CARD)
    assert ran.refused("survey-weights", f"--ignore {name}")
    assert "--prevalence" not in ran.err
    ignored = cli("fit", table, *CARD, "--ignore", name, "--json").json
    assert "not their population" in ignored["warnings"][0]["message"]
    assert f"without the weights '{name}'" in ignored["certificate"]["assumes"][-1]
    assert name in cli("fit", table, *CARD, "--accept", "survey-weights", "--json").json["columns"]


def test_a_weight_in_kilograms_is_a_feature():
    kilograms = X.with_columns(weight=RNG.normal(75, 15, 1500).round(1))
    parcels = X.with_columns(weight=RNG.lognormal(1, 2, 1500), length=RNG.uniform(1, 9, 1500))
    for cells in kilograms, parcels:
        assert OccamScorecardClassifier().fit(cells, Y).warnings_ == ()
    with pytest.raises(OccamError, match="survey weights"):
        OccamScorecardClassifier().fit(parcels.drop("length"), Y)


def test_weights_by_class_give_the_prevalence(cli, write):
    weight = pl.when(pl.col("label") == "bad").then(1).when(pl.int_range(1500) > 9).then(10)
    table = write(LOANS.with_columns(weight=weight).write_csv())
    bad = (Y == "bad").sum()
    advice = f"--positive bad and --prevalence {bad / (bad + 10 * (1500 - bad)):.4g}"
    assert cli("fit", table, *CARD).refused("--ignore weight", advice)
    assert cli("fit", table, *CARD, "--ignore", "weight").refused(advice)
    followed = cli("fit", table, *CARD, "--ignore", "weight", *advice.replace(" and", "").split())
    assert "at a prevalence of" in followed.text


def test_a_scorecard_grows_on_the_earlier_rows(cli, write):
    """The sign of a column turns round at half time, which only the later rows can show."""
    month = np.arange(1500) // 125 + 1
    sign = ((Y == "bad").to_numpy() == (month <= 6)) ^ (RNG.random(1500) < 0.1)
    table = write(pl.DataFrame({"month": month, "sign": sign, "label": Y}).write_csv())
    found = cli("fit", table, *CARD, "--time", "month", "--json").json
    assert found["period"] == ["7", "12"]
    assert found["certificate"]["error"] > 0.8


def test_a_leaf_that_is_not_its_commoner_class_says_why(cli, write):
    odd = 0
    for seed in range(12):
        table = write(loans(150, seed).write_csv())
        ran = cli("fit", table, "--depth", 2, "--rule", "erm", "--certify", "holdout:0.5")
        leaves = re.findall(r"(\d+) rows?, (\d+) wrong", ran.text)
        is_odd = any(2 * int(wrong) > int(rows) for rows, wrong in leaves)
        assert ("commonest class there, because the reserved rows chose" in ran.text) == is_odd
        odd += is_odd
    assert 0 < odd < 12


@pytest.mark.parametrize(("kind", "part"), [("tree", "leaf"), ("scorecard", "band")])
def test_the_page(cli, write, kind, part):
    table = write(LOANS.with_columns(id=pl.int_range(1500), same=1).write_csv())
    flags = ("--model", kind, "--require", "recall>=0.7", "--by", "region", "--ignore", "region")
    found = cli("fit", table, *flags, "--json").json
    shown = page(cli, table, *flags)
    in_order = [
        "Required recall>=0.7, for 'bad'.",
        f"Passed: this {kind}",
        "Beside guessing",
        f"The risk in each {part}",
        "the largest gap in recall",
        "does not ask about this column",
        "5 refits, on other random draws",
        "region, as you asked for that",
        "id, as it holds ids",
        "same, as it is constant",
    ]
    places = [shown.index(each) for each in in_order]
    assert places == sorted(places)
    recall = f"{found['measures']['recall']['observed']:.2%}"
    assert re.search(rf"False alarms \S+ at most \S+ {recall}", shown)
    assert not re.search(r"\bbits\b|ladder|yes: ", shown)


def test_the_page_measures_how_often_refits_disagree(cli, write):
    def said(seed):
        return OccamScorecardClassifier(random_state=seed).fit(X, Y).predict(X)

    expected = np.mean([said(seed) != said(0) for seed in range(1, 6)])
    assert f"otherwise for {expected:.2%} of the rows" in page(cli, write(LOANS.write_csv()), *CARD)


def test_users_text_stays_text(cli, write):
    odd = "<script>\x1b[2J"
    table = LOANS.rename({"rate": f"rate{odd}", "region": f"by{odd}"}).with_columns(
        pl.col("label", f"by{odd}") + odd
    )
    flags = (*CARD, "--by", f"by{odd}", "--require", "recall>=0.7", "--monotone", f"rate{odd}=up")
    ran = cli("fit", write(table.write_csv()), *flags, "--html", "page.html")
    written = Path("page.html").read_text("utf-8")
    assert ran.status == 0
    assert "\x1b" not in ran.out + written
    assert "<script>" not in written


@pytest.mark.parametrize("known", [(), ("home",), ("age",)])
def test_a_common_kind_of_row_is_not_counted_once(known):
    """Two applicants in five have nothing on record but what is ``known`` of everyone."""
    is_thin = pl.int_range(1500) % 5 < 2
    record = X.select("rate", "income", debt=pl.col("rate").reverse() * 99)
    cells = record.select(
        pl.when(is_thin).then(0).otherwise(name).alias(name) for name in record.columns
    )
    cells = cells.hstack(X.select(known))
    with pytest.raises(OccamError, match="a common kind of row") as caught:
        OccamScorecardClassifier().fit(cells, Y)
    assert OccamScorecardClassifier(accept=caught.value.code).fit(cells, Y).certificate_.rows == 750
