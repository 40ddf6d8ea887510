"""Scorecards: their parts against slow oracles, and the commands that serve them."""

import io
import json
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.stats import beta
from support import ROOT
from tree_data import loans, random_data

import occamkit
from occamkit import OccamScorecardClassifier
from occamkit.models.assessment import Risk
from occamkit.models.card_model import totals_of
from occamkit.models.gathering import read_data
from occamkit.models.options import FitOptions
from occamkit.models.ordering import in_one_order
from occamkit.models.parting import Parts, parted
from occamkit.models.scorecards.card import card_for, turned
from occamkit.models.scorecards.logistic import Counted, regress
from occamkit.models.scorecards.questions import Answered
from occamkit.models.splits import offer
from occamkit.models.storing import load_model, save_model
from occamkit.reading.options import DataOptions

LOANS = loans()
X, Y = LOANS.drop("label"), LOANS["label"]
CARD = ("--model", "scorecard")
STORED = ROOT / "tests" / "stored"


@pytest.fixture
def table(write):
    return write(LOANS.write_csv(), "loans.csv")


def parts_of(path, **options):
    data, _ = in_one_order(read_data(path, DataOptions()))
    options = FitOptions(model="scorecard", **options)
    return Parts(data, options, *parted(data, options))


@pytest.mark.parametrize("seed", range(5))
def test_sums_by_way_of_bins_are_the_plain_sums(seed):
    data, rng = random_data(seed, 200, 2), np.random.default_rng(seed)
    data.columns[1].values[:] = np.where(rng.random(200) < 0.1, np.nan, rng.standard_normal(200))
    rows, values = rng.permutation(200)[:120], rng.standard_normal((120, 3))
    asked = [
        (
            column,
            [
                each.split
                for each in offer(column, rows, data.labels[rows], np.ones(2, int), 6, True)
            ],
        )
        for column in data.columns
    ]
    plain = np.array([split.passes(column, rows) for column, splits in asked for split in splits])
    answered = Answered.of(asked, rows)
    assert answered.sums(values) == pytest.approx(plain @ values)
    assert [answered.answers(n).tolist() for n in range(len(plain))] == plain.tolist()


@pytest.mark.parametrize("seed", range(5))
def test_the_regression_finds_the_least_loss(seed):
    rng = np.random.default_rng(seed)
    inputs = np.column_stack([np.ones(12), rng.integers(2, size=(12, 3))])
    rows = rng.integers(1, 40, 12) * 1.0
    positives = rows * inputs[:, 1] if seed == 0 else np.floor(rows * rng.random(12))

    def loss(weights):
        risks = 1 / (1 + np.exp(-inputs @ weights))
        nats = -positives @ np.log(risks) - (rows - positives) @ np.log(1 - risks)
        return nats + (1e-3 * weights[0] ** 2 + 2 * weights[1:] @ weights[1:]) / 2

    expected = minimize(loss, np.zeros(4), tol=1e-9).x
    assert regress(Counted(inputs, rows, positives), 2).weights == pytest.approx(expected, abs=1e-4)


def test_it_finds_the_points_that_made_the_labels():
    rng = np.random.default_rng(0)
    cells = rng.integers(2, size=(40_000, 6))
    labels = rng.logistic(size=40_000) < cells[:, :3] @ [3.0, -2.0, 1.0] - 2
    card = OccamScorecardClassifier(terms=3).fit(cells, labels * 1).scorecard_
    assert [(t.column, t.answer) for t in card.terms] == [
        ("x0", False),
        ("x1", True),
        ("x2", False),
    ]
    assert [t.points / card.terms[2].points for t in card.terms] == pytest.approx(
        [3, 2, 1], rel=0.2
    )


def test_one_question_that_tells_all_is_asked_once():
    cells = np.random.default_rng(0).integers(2, size=(400, 1)).repeat(5, axis=1)
    with pytest.warns(UserWarning, match="'x0' alone decides the label"):
        card = OccamScorecardClassifier().fit(cells, cells[:, 0])
    assert len(card.scorecard_.terms) == 1
    assert card.score(cells, cells[:, 0]) == 1


def test_a_person_can_add_up_the_printed_card(cli, table):
    ran = cli("fit", table, *CARD, "--require", "recall>=0.8", "--out", "card.json")
    assert ran.out.startswith("Passed: this scorecard is certified to meet recall>=0.8.")
    assert "recall 80.00%" in ran.text
    lines = re.findall(r"^ +(\d+)  (\w+) (<=|>|is not|is) (\S+?)(, or is missing)?$", ran.out, re.M)
    cut = int(re.search(r"With (\d+) or more, predict 'bad'", ran.text)[1])
    assert 5 <= len(lines) <= 10
    assert all(1 <= int(line[0]) <= 10 for line in lines)

    def holds(cell, test, value, or_missing):
        if value == "missing" or cell is None:
            return bool(or_missing) or (value == "missing" and (cell is None) == (test == "is"))
        if test in ("<=", ">"):
            return (cell <= float(value)) == (test == "<=")
        return (str(cell).lower() == value.strip("'")) == (test == "is")

    totals = [
        sum(int(points) for points, name, *asked in lines if holds(row[name], *asked))
        for row in LOANS.iter_rows(named=True)
    ]
    said = pl.read_csv(io.StringIO(cli("predict", "card.json", table).out))
    assert said["points"].to_list() == totals
    assert (said["prediction"] == "bad").to_list() == [total >= cut for total in totals]


@pytest.mark.parametrize(
    ("wanted", "tried"), [("recall>=0.8", 1), ("recall>=0.7", 9), ("fpr<=0.1", 1), ("fnr<0.4", 1)]
)
def test_a_lone_requirement_gets_the_last_cut_that_an_exact_test_passes(cli, table, wanted, tried):
    found = cli("fit", table, *CARD, "--require", wanted, "--tried", tried, "--json").json
    parts = parts_of(table)
    totals = totals_of(card_for(parts, 0).terms, parts.data.by_name, len(LOANS))[parts.certifying]
    is_bad = parts.data.labels[parts.certifying] == 0
    level = float(re.search(r"0\.\d", wanted)[0])
    cuts = np.arange(len(found["scorecard"]["probabilities"]) + 1)

    def upper(wrong, shares=1):
        return beta.ppf(1 - 0.05 / tried / shares, wrong.sum(axis=0) + 1, (~wrong).sum(axis=0))

    missed, alarms = totals[is_bad, None] < cuts, totals[~is_bad, None] >= cuts
    if wanted.startswith("fpr"):
        cut, other, wrong = cuts[upper(alarms) <= level].min(), "recall", missed
    else:
        limit = 1 - level if wanted.startswith("recall") else level
        cut, other, wrong = cuts[upper(missed) <= limit].max(), "specificity", alarms
    assert found["scorecard"]["cut"] == cut
    assert found["requirements"]["checks"][0]["bound"] == pytest.approx(level)
    # The other measure had no test in order, and so pays for the choice among all cuts.
    assert 1 - found["measures"][other]["at_least"] == pytest.approx(upper(wrong, len(cuts))[cut])


def test_two_requirements_both_pay_for_the_cut():
    card = OccamScorecardClassifier(require=["recall>=0.6", "precision>=0.3"]).fit(X, Y)
    found = sum(round(risk.rows * risk.observed) for risk in card.risks_)
    right = round(found * card.measures_["recall"].observed)
    expected = beta.ppf(0.05 / (card.scorecard_.most + 2), right, found - right + 1)
    assert card
    assert card.measures_["recall"].at_least == pytest.approx(expected)


def test_a_requirement_that_too_few_rows_can_show(cli, write):
    ran = cli("fit", write(LOANS.head(80).write_csv()), *CARD, "--require", "recall>=0.95")
    assert ran.status == 1
    assert ran.text.startswith(
        "Failed: no cut of this scorecard is certified to meet recall>=0.95."
    )


def test_the_bands_share_delta_and_pay_nothing_for_the_cut():
    risks = OccamScorecardClassifier(require="recall>=0.8").fit(X, Y).risks_
    assert sum(each.rows for each in risks) == 750
    for each in risks[1:]:
        bad, level = round(each.rows * each.observed), 0.05 / 2 / len(risks)
        assert each.at_least == pytest.approx(beta.ppf(level, bad, each.rows - bad + 1))
        assert each.at_most == pytest.approx(beta.ppf(1 - level, bad + 1, each.rows - bad))


@pytest.mark.usefixtures("one_shuffle")
@pytest.mark.parametrize("options", [{}, {"class_weight": "balanced"}, {"require": "recall>=0.7"}])
def test_the_certifying_labels_choose_nothing_but_a_required_cut(options, table):
    certifying = parted(read_data(table, DataOptions()), FitOptions())[1]
    shuffled = Y.clone().scatter(certifying, Y.gather(certifying).shuffle(1))
    first, second = (
        OccamScorecardClassifier(**options).fit(X, y).scorecard_ for y in (Y, shuffled)
    )
    assert (first.terms, first.bands) == (second.terms, second.bands)
    assert (first.cut == second.cut) == ("require" not in options)


def test_turning_a_card_to_the_other_class_changes_no_row(table):
    parts = parts_of(table)
    card = card_for(parts, 1)
    other = turned(card, len(LOANS))
    ours, theirs = (totals_of(each.terms, parts.data.by_name, len(LOANS)) for each in (card, other))
    assert ((ours >= card.cut) == (theirs < other.cut)).all()
    assert (card.band_of(ours) + other.band_of(theirs) == len(card.bands) - 1).all()


@pytest.mark.parametrize("seed", range(8))
def test_monotone_holds_exactly_where_the_data_disagree(seed):
    rng, grades = np.random.default_rng(seed), ["low", "mid", "high", "top"]
    size, grade, flag = rng.uniform(-3, 3, 1200), rng.integers(4, size=1200), rng.random(1200) < 0.5
    log_odds = 2 * np.sin(2 * size) + size / 2 + np.array([1, -1, 1, -2])[grade] - flag - 1
    cells = pl.DataFrame(
        {
            "size": size,
            "grade": pl.Series(np.array(grades)[grade], dtype=pl.Enum(grades)),
            "flag": flag,
        }
    )
    labels = rng.logistic(size=1200) < log_odds
    directions = {"size": "up", "grade": "down", "flag": "up"}
    grid = pl.DataFrame({"size": np.linspace(-4, 4, 200)}).join(
        cells.select("grade", "flag").unique().sort("grade", "flag"),
        how="cross",
        maintain_order="left_right",
    )

    def is_monotone(card):
        risks, points = card.predict_proba(grid)[:, 1], card.points(grid)
        steps = [
            (np.diff(each.reshape(200, 4, 2), axis=axis) * sign).min()
            for each in (risks, points)
            for axis, sign in enumerate([1, -1, 1])
        ]
        return min(steps) >= 0

    free, held = (
        OccamScorecardClassifier(monotone=each, positive=True).fit(cells, labels)
        for each in (None, directions)
    )
    assert (is_monotone(free), is_monotone(held)) == (False, True)
    assert {"size", "grade"} <= {term.column for term in held.scorecard_.terms}


def test_weights_and_a_prevalence_move_only_the_cut():
    plain, weighted, rare = (
        OccamScorecardClassifier(positive="bad", **each).fit(X, Y).scorecard_
        for each in ({}, {"class_weight": {"bad": 8}}, {"prevalence": 0.01})
    )
    assert plain.terms == weighted.terms == rare.terms
    assert weighted.cut < plain.cut < rare.cut


def test_its_probabilities_are_those_of_new_rows():
    new = loans(20_000, seed=1)
    card = OccamScorecardClassifier(require="recall>=0.8").fit(X, Y)
    risks, is_bad = card.predict_proba(new.drop("label"))[:, 0], (new["label"] == "bad").to_numpy()
    for some in np.array_split(np.argsort(risks), 4):
        assert risks[some].mean() == pytest.approx(is_bad[some].mean(), abs=0.06)


def test_a_table_without_a_useful_question(cli, write):
    table = write("same,label\n" + "1,a\n" * 30 + "1,b\n" * 10)
    assert (
        "Whatever the total, predict 'a'."
        in cli("fit", table, *CARD, "--out", "m.json", "--html", "m.html").text
    )
    assert cli("verify", "m.json", table).status == 0
    assert cli("predict", "m.json", table).out.splitlines()[:2] == ["prediction,points", "a,0"]


@pytest.mark.parametrize(
    ("flags", "causes"),
    [
        ((*CARD, "--label", "home"), ["two classes", "there are 3", "'family'"]),
        ((*CARD, "--monotone", "home=up"), ["'home'", "categories that have none"]),
        ((*CARD, "--monotone", "rte=up"), ["no feature 'rte'", "'rate'"]),
        ((*CARD, "--monotone", "rate=higher"), ["up or down", "age=up"]),
        ((*CARD, "--monotone", "rate=up", "--monotone", "Rate=down"), ["both directions"]),
        ((*CARD, "--terms", "0"), ["from 1 to 30"]),
        ((*CARD, "--depth", "2"), ["--depth is for a tree"]),
        ((*CARD, "--certify", "code"), ["only trees"]),
        ((*CARD, "--thresholds", "all"), ["as a number"]),
        ((*CARD, "--time-limit", "5"), ["no time limit"]),
        (("--monotone", "rate=up"), ["--model scorecard"]),
        (("--model", "forest"), ["tree or scorecard"]),
    ],
)
def test_bad_input(cli, table, flags, causes):
    assert cli("fit", table, *flags).refused(*causes)


def test_a_tree_under_a_requirement_points_to_it(cli, table):
    assert "--model scorecard" in cli("fit", table, "--depth", 1, "--require", "recall>=0.6").text
    assert "scorecard" not in cli("fit", table, "--depth", 1).text


def test_it_is_saved_loaded_verified_and_watched(cli, table):
    options = {
        "terms": 6,
        "monotone": {"rate": "up"},
        "require": ["recall>=0.7"],
        "certify": "holdout:0.4",
    }
    card = OccamScorecardClassifier(**options).fit(X, Y, by="region")
    card.save("card.json")
    loaded = occamkit.load("card.json")
    assert loaded.get_params() == card.get_params()
    assert (loaded.export_text(), loaded.by_) == (card.export_text(), card.by_)
    assert (loaded.predict_proba(X) == card.predict_proba(X)).all()
    assert (
        loaded.apply(X) == np.searchsorted(card.scorecard_.bands, card.points(X), "right")
    ).all()
    assert cli("verify", "card.json", table, "--json").json["verified"]
    assert occamkit.watch(loans(seed=2), model="card.json")
    rung = occamkit.watch(LOANS.with_columns(Y.shuffle(0)), model="card.json")
    assert rung.alarm.requirement == "recall>=0.7"


def edits(model):
    card, by = model.scorecard, model.by
    first, *rest = card.terms
    narrow = replace(model.risks[0], at_most=model.risks[0].observed)
    gap = replace(by.gaps["recall"], at_most=0.01)
    return {
        "scorecard": replace(
            model, scorecard=replace(card, terms=(replace(first, answer=not first.answer), *rest))
        ),
        "requirements": replace(model, scorecard=replace(card, cut=card.cut + 3)),
        "risks": replace(model, risks=(narrow, *model.risks[1:])),
        "groups": replace(model, by=replace(by, gaps=by.gaps | {"recall": gap})),
    }


def test_verify_finds_what_was_edited_behind_the_checksum(cli, table):
    cli("fit", table, *CARD, "--require", "recall>=0.8", "--by", "region", "--out", "card.json")
    for what, forged in edits(load_model(table.with_name("card.json"))).items():
        save_model(forged, table.with_name("forged.json"))
        ran = cli("verify", "forged.json", table, "--json")
        found = json.loads(ran.out)
        assert (ran.status, found["risks"], found["upper"]) == (1, None, None)
        assert what in found["faults"][-1]


@pytest.mark.parametrize(
    "damage",
    [{"cut": -1}, {"bands": [3, 1]}, {"probabilities": [0.5]}, {"terms": [{"column": "rate"}]}],
)
def test_a_damaged_card_is_refused(cli, write, damage):
    content = json.loads((STORED / "model-4-scorecard.json").read_text("utf-8"))
    content["scorecard"] |= damage
    assert cli("sql", write(json.dumps(content), "card.json")).refused("damaged model")


@pytest.mark.parametrize("name", ["model-4-scorecard.json", "model-4-tree.json"])
def test_a_stored_model_of_format_4_verifies_and_predicts_as_it_did(cli, name):
    model, table = STORED / name, STORED / "model-4.csv"
    assert cli("verify", model, table, "--json").json["verified"]
    said = np.array(cli("predict", model, table, "--json").json["prediction"])
    wrong = said != pl.read_csv(table)["label"].str.to_lowercase().to_numpy()
    assert wrong.sum() == json.loads(model.read_text("utf-8"))["mistakes"]


def test_verify_checks_risks_that_were_added_to_an_older_model(cli, write):
    model = load_model(STORED / "model-2.json")
    path = write("", "forged.json")
    save_model(replace(model, risks=(Risk(0.0, 0.0, 0.01, 100),) * model.parts), path)
    ran = cli("verify", path, STORED / "model-2.csv")
    assert (ran.status, ran.out) == (1, "Not verified: it misstates its risks.\n")
