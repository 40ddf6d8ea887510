import json

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks
from tree_data import patients

import occamkit
from occamkit import OccamError, OccamScorecardClassifier, OccamTreeClassifier

TABLE = patients().drop("id")
X, Y = TABLE.drop("outcome"), TABLE["outcome"].to_numpy()


@pytest.mark.slow
@parametrize_with_checks([OccamTreeClassifier(max_depth=2), OccamScorecardClassifier()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "form",
    [
        lambda: X,
        lambda: pd.DataFrame(X.to_dict(as_series=False)),
        lambda: pd.DataFrame(X.to_dict(as_series=False)).astype(
            {"ward": "category", "age": "Int64"}
        ),
        X.to_numpy,
    ],
)
def test_frames_and_arrays_fit_save_and_load(form, tmp_path):
    model = make_pipeline(FunctionTransformer(), OccamTreeClassifier(2)).fit(form(), Y)[-1]
    assert (model.n_leaves_, model.optimal_) == (4, True)
    assert "no earlier step" in model.certificate_.assumes[-1]
    model.save(tmp_path / "model.json")
    loaded = occamkit.load(tmp_path / "model.json")
    assert (loaded.certificate_, loaded.to_sql()) == (model.certificate_, model.to_sql())
    assert loaded.predict(form()).tolist() == model.predict(form()).tolist() == Y.tolist()


def test_python_and_the_command_line_share_models(cli, write):
    table = write(TABLE.write_csv())
    model = OccamTreeClassifier(2).fit(X, TABLE["outcome"])
    model.save("python.json")
    assert cli("verify", "python.json", table).status == 0
    found = cli(
        "fit", table, "--label", "outcome", "--depth", 2, "--out", "cli.json", "--json"
    ).json
    assert found["certificate"]["upper"] == model.certificate_.upper
    assert (
        occamkit.load("cli.json").predict(TABLE.select(reversed(TABLE.columns))).tolist()
        == Y.tolist()
    )


def test_a_model_file_with_sorted_keys_is_the_same_model(tmp_path):
    array, path = np.random.default_rng(0).random((200, 12)), tmp_path / "model.json"
    model = OccamTreeClassifier(1).fit(array, array[:, 2] > 0.5)
    model.save(path)
    path.write_text(json.dumps(json.loads(path.read_text()), sort_keys=True))
    assert (occamkit.load(path).predict(array) == model.predict(array)).all()


@pytest.mark.parametrize("flags", ["--vote bayes", "--certify holdout:0.2", "--certify learned"])
@pytest.mark.usefixtures("one_shuffle")
def test_a_column_that_varies_on_one_certifying_row_changes_nothing(cli, write, flags):
    def fitted(flag):
        write(TABLE.head(100).with_columns(flag=flag).write_csv())
        found = cli(
            "fit", "table.csv", "--label", "outcome", "--depth", 2, *flags.split(), "--json"
        ).json
        return found["tree"], found["vote"], found["certificate"]

    rare = np.arange(100) == np.random.default_rng(0).permutation(100)[-1]
    assert fitted(rare * 1) == fitted(rare * 0)


def test_sample_weights_are_refused():
    with pytest.raises(OccamError, match="void the certificate"):
        OccamTreeClassifier().fit(X, Y, sample_weight=np.ones(len(Y)))
