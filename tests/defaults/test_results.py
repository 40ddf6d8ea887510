"""What a program sees of a refusal, of a failed requirement, and of a model that is void."""

import json
import pickle
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from made import predictions
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier
from support import ROOT, refusal

from occamkit import OccamError, OccamSearch, OccamTreeClassifier, compare, load, select, vote
from occamkit.models.storing import load_model, save_model
from occamkit.notes import Note

# Every fourth label is NA, which may be North America.
UNCLEAR = "label,a,b\n" + "EU,EU,AS\nAS,AS,AS\nNA,EU,AS\nEU,AS,EU\n" * 4


@pytest.mark.parametrize(
    "command", ["select", "vote", "fit", "compare --old a --new b", "race --replay"]
)
def test_a_refusal_hands_over_no_number(command, cli, write):
    words = [*command.split(), write(UNCLEAR)]
    assert cli(*words, "--json").refused(
        "Refused (unlabelled)", "--missing NA", "--accept unlabelled"
    )
    found = json.loads(cli(*words, "--json", "--accept", "unlabelled").out)
    assert (
        "the fault 'unlabelled' does not apply, as you said"
        in (found.get("certificate") or found)["assumes"]
    )
    assert not any(note["serious"] for note in found["warnings"])


def test_a_refused_fit_writes_nothing(cli, write):
    assert cli("fit", write(UNCLEAR), "--out", "m.json", "--html", "m.html").status == 2
    assert [path.name for path in Path().iterdir()] == ["table.csv"]


def test_the_error_has_its_code_in_any_process(write):
    error = pickle.loads(pickle.dumps(refusal(select, write(UNCLEAR))))
    assert (error.code, 'missing="NA"' in str(error)) == ("unlabelled", True)
    with pytest.raises(OccamError) as caught:
        select("absent.csv")
    assert caught.value.code is None


TABLE = predictions(400, (0.48, 0.5))


def test_a_result_that_failed_its_requirement_is_false(write):
    assert (bool(select(TABLE)), bool(select(TABLE, require="accuracy>=0.3"))) == (True, True)
    assert not select(write(TABLE.write_csv()), require="accuracy>=0.9", stream=True)
    with pytest.raises(AssertionError, match="Failed: no candidate is certified to meet accuracy"):
        assert select(TABLE, require="accuracy>=0.9")
    with pytest.raises(AssertionError, match=r"Failed: undecided\. m1 is not shown"):
        assert compare(TABLE, old="m0", new="m1")


@pytest.mark.parametrize(
    ("job", "options", "flags"),
    [(select, {}, ""), (vote, {}, ""), (compare, {"old": "m0", "new": "m1"}, "--old m0 --new m1")],
)
def test_print_gives_the_screen(job, options, flags, cli, write):
    path = write(TABLE.write_csv())
    assert str(job(path, **options)).split() == cli(job.__name__, path, *flags.split()).out.split()


RNG = np.random.default_rng(0)
X = RNG.normal(size=(301, 2))
Y = (X[:, 0] + RNG.normal(size=301) > 0).astype(int)


@pytest.mark.parametrize(
    "model", [OccamTreeClassifier(1, positive=1), OccamSearch(LogisticRegression(), {})]
)
def test_so_is_an_estimator(model):
    assert model
    assert model.set_params(require="accuracy>=0.5").fit(X, Y)
    with pytest.warns(UserWarning, match="Failed"):
        assert not model.set_params(require="accuracy>=0.99").fit(X, Y)


@pytest.mark.parametrize(
    "scoring", ["accuracy", "balanced_accuracy", "f1_macro", "f1", "precision", "recall"]
)
@pytest.mark.parametrize("rows", ["all", "a class absent", "a class unseen"])
def test_a_searchs_score_is_scikit_learns(scoring, rows):
    many = scoring in ("accuracy", "balanced_accuracy", "f1_macro")
    labels = np.digitize(X[:, 0], [-0.5, 0.5]) if many else Y
    search = OccamSearch(
        DecisionTreeClassifier(random_state=0), {"max_depth": [2]}, scoring=scoring
    ).fit(X, labels)
    kept = labels > 0 if rows == "a class absent" else np.ones(301, bool)
    labels = (
        np.where(np.arange(301) % 9 == 0, 7, labels)
        if rows == "a class unseen" and many
        else labels
    )
    given, weights = (X[kept], labels[kept]), np.arange(kept.sum()) % 3 + 1
    with warnings.catch_warnings(action="ignore"):
        expected = get_scorer(scoring)(search.best_estimator_, *given, sample_weight=weights)
        assert search.score(*given, sample_weight=weights) == pytest.approx(expected)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("piped", [False, True])
def test_groups_reach_an_estimator_that_takes_them(routing, piped):
    inner = GridSearchCV(LogisticRegression(), {"C": [1]}, cv=GroupKFold(3))  # It fails without.
    model = make_pipeline(FunctionTransformer(), inner) if piped else inner
    with config_context(enable_metadata_routing=routing):
        assert (
            OccamSearch(model, {}).fit(X, Y, groups=np.arange(301) // 7).certificate_.unit
            == "group"
        )


def test_groups_reach_our_own_tree():
    search = OccamSearch(OccamTreeClassifier(1), {}).fit(X, Y, groups=np.arange(301) // 7)
    assert search.best_estimator_.certificate_.unit == "group"


@pytest.mark.parametrize("name", ["model-1", "model-2"])
def test_a_model_that_was_stored_despite_a_fault_predicts_but_is_void(name, cli, write):
    sound, table = (ROOT / "tests" / "stored" / f"{name}.{end}" for end in ("json", "csv"))
    fault = Note("clusters", "The rows are not independent.", serious=True)
    save_model(replace(load_model(sound), warnings=(fault,)), write("", "void.json"))
    for command in ["predict", table], ["sql"]:
        ran = cli(command[0], "void.json", *command[1:])
        assert (ran.status, ran.out) == (0, cli(command[0], sound, *command[1:]).out)
        assert "certificate is void" in ran.err
    ran = cli("verify", "void.json", table, "--json")
    assert (ran.status, json.loads(ran.out)["upper"], "not independent" in ran.out) == (
        1,
        None,
        True,
    )
    with pytest.warns(UserWarning, match="certificate is void"):
        model = load("void.json")
    with pytest.warns(UserWarning, match="certificate is void"):
        model.predict(pl.read_csv(table))
