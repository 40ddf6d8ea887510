"""Estimators and results that the first release pickled."""

import pickle

import polars as pl
import pytest
from support import ROOT

STORED = ROOT / "tests" / "stored"


@pytest.fixture(scope="module")
def old():
    """Each entry is an object, and what it gave under the release that pickled it."""
    return pickle.loads((STORED / "release-1.pickle").read_bytes())


def holds(now, then):
    """Whether every key of old JSON has kept its value. There may be more keys now."""
    if isinstance(then, dict):
        return all(holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.mark.parametrize("name", ["select", "vote", "scores", "plan", "curves", "study"])
def test_a_result_is_whole(name, old):
    result, then = old[name]
    assert holds(result.to_dict(), then)


def test_a_selection_still_has_its_view(old):
    assert "at most" in old["select"][0]._repr_html_()


def test_a_vote_still_predicts(old, write):
    assert old["vote"][0].predict(write("a,b\nx,x\ny,y\n")) == ["x", "y"]
    assert old["scores"][0].predict({"a": [0.9, 0.1]}) == ["y", "x"]


@pytest.mark.parametrize("name", ["tree", "leaf noise", "tree vote"])
def test_a_tree_predicts_and_saves(name, old, cli, write):
    tree, then = old[name]
    rows = pl.read_csv(STORED / "model-1.csv").drop("outcome")
    assert tree.predict(rows).tolist() == then
    tree.save("model.json")
    assert cli("predict", "model.json", STORED / "model-1.csv", "--json").json["prediction"] == then


def test_a_search_predicts(old):
    search, then = old["search"]
    assert (search.predict([[0], [1]]).tolist(), search.certificate_.upper) == then
