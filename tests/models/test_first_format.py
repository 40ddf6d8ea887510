"""Models of format 1 go through today's reader, and must answer as they did."""

import polars as pl
import pytest
from support import ROOT

import occamkit

MODEL = ROOT / "tests" / "stored" / "model-1-dates.json"
TABLE = MODEL.with_suffix(".csv")


@pytest.fixture(params=["as it was stored", "saved again"])
def model(request, tmp_path):
    if request.param == "as it was stored":
        return MODEL
    occamkit.load(MODEL).save(tmp_path / "again.json")
    return tmp_path / "again.json"


def test_midnights_and_decimal_commas_give_the_answers_of_the_fit(model, cli):
    """The tree made no mistake on its table."""
    answers = cli("predict", model, TABLE, "--json").json["prediction"]
    assert answers == pl.read_csv(TABLE)["label"].to_list()


def test_it_verifies_although_it_numbered_its_categories_otherwise(model, cli):
    assert cli("verify", model, TABLE, "--json").json["verified"]


def test_another_table_is_not_verified_and_the_message_names_both_causes(cli, write):
    changed = write(TABLE.read_text().replace("blue", "teal", 1))
    ran = cli("verify", MODEL, changed)
    assert ran.status == 1
    assert "not the one that the model was fitted on, or it is read otherwise" in ran.text
