"""Weights, measures, requirements, groups and least leaves, as users meet them."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from scipy import stats
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import cross_val_score

import occamkit
from occamkit import OccamTreeClassifier
from occamkit.models import storing
from occamkit.models.data import Data
from occamkit.models.options import FitOptions
from occamkit.models.trees.methods.requiring import Requiring
from occamkit.models.trees.prior import make_prior
from occamkit.models.trees.search.parallel import Effort, Stop
from occamkit.reading.features.column import Column

FIT = ["fit", "table.csv", "--depth", 2]


def risks(rows=3000):
    """No value of x makes the rare class the likelier one."""
    rng = np.random.default_rng(0)
    x, z = rng.random((2, rows)).round(3)
    bad = rng.random(rows) < np.select([x > 0.8, x > 0.5], [0.3, 0.06], 0.003)
    return pl.DataFrame({"x": x, "z": z, "label": np.where(bad, "bad", "good")})


RISKS = risks()
X, Y = RISKS.drop("label"), RISKS["label"].to_numpy()


@pytest.fixture(autouse=True)
def table(write):
    write(RISKS.write_csv())


def test_a_tree_that_ignores_a_class_says_so(cli):
    text = cli(*FIT, "--depth", 1).text
    assert "never predicts 'bad'" in text
    assert "--class-weight balanced" in text
    assert "for 'bad', at least: recall 0.00%" in text
    assert "True class Predicts bad Predicts good" in text


@pytest.mark.parametrize("weight", ["bad=10", "balanced"])
def test_weights_find_the_rare_class(weight, cli):
    found = cli(*FIT, "--class-weight", weight, "--out", "model.json", "--json").json
    model = occamkit.load("model.json")
    assert found["confusion"] == confusion_matrix(Y, model.predict(X)).tolist()
    assert found["measures"]["recall"]["at_least"] > 0.6
    assert model.class_weight == ("balanced" if weight == "balanced" else {"bad": 10})
    assert OccamTreeClassifier(2, class_weight=model.class_weight).fit(X, Y).tree_ == model.tree_
    assert cli("verify", "model.json", "table.csv").status == 0


@pytest.mark.usefixtures("one_shuffle")
def test_the_limits_are_exact_and_pay_the_trees_bits(monkeypatch):
    kept = np.arange(1500)
    monkeypatch.setattr("occamkit.models.trees.prior.parted", lambda *_: (kept + 1500, kept))
    model = OccamTreeClassifier(2, class_weight={"bad": 10}, positive="bad").fit(X, Y)
    (tp, fn), (fp, tn) = confusion_matrix(Y[kept], model.predict(X[kept]))
    level = 0.05 * 2**-model._model.bits
    for name, hits, misses in ("recall", tp, fn), ("specificity", tn, fp), ("precision", tp, fp):
        assert model.measures_[name].observed == pytest.approx(hits / (hits + misses))
        assert model.measures_[name].at_least == pytest.approx(
            stats.beta.ppf(level, hits, misses + 1)
        )


@pytest.mark.parametrize("way", ["learned", "code"])
def test_a_requirement_is_met_with_few_false_alarms(way, cli):
    flags = "--require", "recall>=0.75", "--certify", way, "--out", "model.json", "--json"
    found = cli(*FIT, *flags).json
    assert (
        found["requirements"]["checks"][0]["bound"]
        == found["measures"]["recall"]["at_least"]
        >= 0.75
    )
    assert found["measures"]["specificity"]["observed"] > 0.45
    assert cli("verify", "model.json", "table.csv").status == 0
    stored = json.loads(Path("model.json").read_text())
    stored["measures"]["recall"]["at_least"] = 0.99
    del stored["checksum"]
    Path("model.json").write_text(json.dumps(stored | {"checksum": storing._checksum(stored)}))
    assert "misstates its measures" in cli("verify", "model.json", "table.csv").out


@pytest.mark.parametrize(("recall", "useless"), [(0.5, False), (0.9, True)])
def test_a_pass_that_flags_nearly_every_row_says_so(recall, useless, cli, write):
    """The column finds three in four of the positive rows, and clears only a few others."""
    kinds = [("high", "bad")] * 150 + [("low", "bad")] * 50 + [("low", "good")] * 380
    write("x,label\n" + "".join(f"{x},{y}\n" for x, y in kinds + [("none", "good")] * 20))
    ran = cli(*FIT, "--require", f"recall>={recall}", "--accept", "copied-rows")
    assert ran.status == 0
    for words in (
        "Passed, but it flags nearly every row",
        "Warning (flags-nearly-all): It predicts 'bad' for 580 of 600 rows",
        "Lower the requirement, or bring more rows",
    ):
        assert (words in ran.text) == useless


def cancer_prior(depth):
    """The rows of the guide. Half of them can be fitted almost perfectly at depth 3."""
    cells, benign = (each[:-5] for each in load_breast_cancer(return_X_y=True))
    columns = [Column(f"x{j}", "number", each) for j, each in enumerate(cells.T)]
    data = Data(columns, 1 - benign, ["benign", "malignant"], "y", len(columns) + 1)
    options = FitOptions(depth=depth, tried=2, positive="malignant", require="recall>=0.85")
    return make_prior(data, options, patient=False)


@pytest.mark.parametrize(("depth", "mistakes"), [(2, 32), (3, 41)])
def test_a_tree_that_overfits_does_not_displace_the_simpler_ones(depth, mistakes):
    model = Requiring().fit(cancer_prior(depth), Effort(Stop()))
    assert (model.requirements.met, model.leaves, model.mistakes) == (True, 4, mistakes)


def test_the_certifying_rows_have_no_say_in_the_proposals():
    prior = cancer_prior(3)
    labels = prior.data.labels.copy()
    labels[prior.certifying] = np.random.default_rng(0).integers(2, size=len(prior.certifying))
    other = replace(prior, data=replace(prior.data, labels=labels))
    (chosen, trees), (_, others) = (Requiring().choose(p, Effort(Stop())) for p in (prior, other))
    assert trees == others
    assert len(trees) * 2**-chosen.bits == pytest.approx(7 / 8)


def test_gates_exit_with_status_1(cli):
    ran = cli(*FIT, "--require", "recall>=0.999")
    assert (ran.status, ran.out.startswith("Failed: no tree is certified")) == (1, True)
    assert cli(*FIT, "--require", "precision>=0.15", "--require", "recall>=0.4").status == 0
    assert [cli(*FIT, "--require-below", limit).status for limit in (0.05, 0.2)] == [1, 0]
    with pytest.warns(UserWarning, match="no tree is certified"):
        assert not OccamTreeClassifier(1, require="precision>=0.9").fit(X, Y).requirements_.met


@pytest.mark.parametrize(
    "how", [{}, {"certify": "holdout:0.3"}, {"leaf_noise": True}, {"max_depth": 6}]
)
def test_every_leaf_has_the_least_rows(how):
    y = X["x"].to_numpy() > np.where(X["z"] > 0.95, 0.5, 0.9)
    sizes = [
        np.bincount(OccamTreeClassifier(min_samples_leaf=least, **how).fit(X, y).apply(X))[1:]
        for least in (1, 200)
    ]
    assert sizes[0].min() < 200 <= sizes[1].min() <= sizes[1].max() < 3000


def visits():
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(30), rng.integers(5, 20, 30))
    return pl.DataFrame(
        {"patient": who, "age": rng.random(30)[who], "label": rng.integers(2, size=30)[who]}
    )


def test_repeated_people_are_grouped(cli, write):
    write(visits().write_csv())
    found = cli(*FIT, "--group", "patient", "--out", "model.json", "--json").json
    assert [found["certificate"][key] for key in ("unit", "rows")] == ["group", 15]
    assert cli(*FIT, "--json").json["certificate"] == found["certificate"]
    assert (found["columns"], found["certificate"]["upper"] > 0.5) == ({"age": "number"}, True)
    assert "on an average group" in cli("verify", "model.json", "table.csv").out
    model = OccamTreeClassifier(2).fit(
        visits().drop("label"), visits()["label"], visits()["patient"]
    )
    assert model.certificate_.upper == found["certificate"]["upper"]
    assert len(model.predict(visits().drop("label"))) == found["rows"]


def test_copied_rows_count_once(cli, write):
    write(RISKS.head(80).sample(300, with_replacement=True, seed=0).write_csv())
    found = cli(*FIT, "--out", "model.json", "--json").json
    assert (found["certificate"]["unit"], found["certificate"]["rows"]) == ("group", 39)
    assert cli("verify", "model.json", "table.csv").status == 0


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--class-weight bad=0", "a positive number"),
        ("--class-weight 10", "a positive number"),
        ("--class-weight worse=3", "names 'worse', but the classes are 'bad', 'good'"),
        ("--class-weight balanced --vote bayes", "does not go with --vote"),
        ("--class-weight balanced --require recall>=0.9", "finds its own weights"),
        ("--require recall>=0.9 --certify holdout:0.2", "covers only one"),
        ("--require recall>=0.9 --label three", "--positive"),
        ("--group one", "all the rows are in one group"),
        ("--min-leaf 0", "at least 1"),
    ],
)
def test_bad_input(flags, cause, cli, write):
    write(RISKS.head(300).with_columns(one=1, three=pl.int_range(300) % 3).write_csv())
    assert cli(*FIT, *flags.split()).refused(cause)


def test_what_a_review_needs():
    model = OccamTreeClassifier(2, class_weight="balanced").fit(X, Y)
    leaves, chances = model.apply(X), model.predict_proba(X)
    for leaf in range(1, model.n_leaves_ + 1):
        assert chances[leaves == leaf, 0] == pytest.approx((Y[leaves == leaf] == "bad").mean())
        assert f"(leaf {leaf}; {(leaves == leaf).sum():,} rows" in model.export_text()
    assert model.feature_importances_ == pytest.approx([1, 0], abs=0.05)
    axes = model.plot(Figure().add_subplot())
    assert sum("leaf" in text.get_text() for text in axes.texts) == model.n_leaves_
    easy = cross_val_score(OccamTreeClassifier(), X, X["x"] > 0.7, scoring="roc_auc", cv=2)
    assert easy.min() > 0.99


def test_with_groups_an_unnamed_positive_class_costs_every_measure_a_bit():
    named, unnamed = (
        OccamTreeClassifier(1, class_weight="balanced", positive=name).fit(
            X, Y, np.arange(3000) // 2
        )
        for name in ("bad", None)
    )
    assert all(unnamed.measures_[n].at_least < named.measures_[n].at_least for n in named.measures_)
