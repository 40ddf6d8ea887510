"""fit, predict, verify and sql as users meet them."""

import csv
import io
import json
import os
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from browser import inspect_page
from support import ROOT
from tree_data import patients

import occamkit
from occamkit.models import storing
from occamkit.models.trees.methods import single

FIT = ["fit", "table.csv", "--label", "outcome", "--depth", 2]


@pytest.fixture
def fitted(cli, write):
    write(patients().write_csv())
    return cli(*FIT, "--out", "model.json")


def test_the_screen_shows_the_tree_and_its_certificate(fitted, cli):
    for said in (
        "ward is O'Hare?",
        "if yes, age <= 55?",
        "test is missing?",
        "rows, 0 wrong)",
        "commonest class",
    ):
        assert said in fitted.text
    assert "Left out, as ids: 'id'" in fitted.text
    found = cli(*FIT, "--json").json
    assert [found[key] for key in ("format", "rows", "mistakes", "leaves", "optimal")] == [
        "occamkit.fit/1",
        400,
        0,
        4,
        True,
    ]
    assert found["certificate"]["upper"] == occamkit.upper_bound(0, 200, found["bits"])
    assert found["offered"] == 4


@pytest.mark.parametrize("depth", [0, 1])
def test_a_binding_depth_gets_a_hint_that_names_tried(fitted, cli, depth):
    assert f"--depth {depth + 1}, run both with --tried 2" in cli(*FIT, "--depth", depth).text
    assert "--tried" not in fitted.text


@pytest.mark.slow
def test_deep_trees_look_ahead_and_never_have_twin_leaves(cli, write):
    rng = np.random.default_rng(0)
    bits = rng.integers(0, 2, (3000, 8))
    label = (bits[:, :5].sum(axis=1) > 2) ^ (rng.random(3000) < 0.05)
    write(pl.DataFrame(bits).with_columns(label=label).write_csv())
    found = cli("fit", "table.csv", "--depth", 12, "--json").json
    assert (found["optimal"], found["mistakes"] < 200) == (False, True)
    nodes = [found["tree"]]
    for node in (node for node in nodes if "yes" in node):
        nodes += [node["yes"], node["no"]]
        assert node["yes"].get("prediction", 1) != node["no"].get("prediction", 2)


def test_predict_matches_by_name_and_routes_the_unknown_to_no(fitted, cli, write):
    new = write(
        "Test;extra;WARD;age;id\n;x; o'hare ;70,5;a\n0,5;x;O'Hare;;b\n;x;east;20;c\n1;x;;20;d\n",
        "new.csv",
    )
    assert (
        cli("predict", "model.json", new).out
        == "id,prediction\na,stay\nb,stay\nc,'=retest\nd,home\n"
    )
    assert cli("predict", "model.json", new, "--json").json["prediction"][2] == "=retest"
    assert cli("predict", "model.json", write("ward,ages,test\nx,1,1\n")).refused(
        "lacks the column 'age'"
    )
    assert cli("predict", "model.json", write("ward,age,test\nx,old,1\n")).refused(
        "line 2", "'old'"
    )


def test_sql_agrees_with_predict_under_hostile_names(cli, write):
    names = {"ward": 'w"; DROP TABLE t; --', "age": "select", "test": "a\nb"}
    flag = pl.Series(np.arange(400) % 5 == 0)
    table = patients().with_columns(
        flag=flag, outcome=pl.when(flag).then(pl.lit("it's")).otherwise("outcome")
    )
    table = table.rename(names)
    write(table.write_csv())
    assert cli(*FIT, "--depth", 3, "--out", "model.json", "--json").json["mistakes"] == 0
    database = sqlite3.connect(":memory:")
    header = ", ".join('"' + name.replace('"', '""') + '"' for name in table.columns)
    database.execute(f"CREATE TABLE t ({header})")
    database.executemany("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?)", table.rows())
    answers = database.execute(f"SELECT {cli('sql', 'model.json').out} FROM t").fetchall()
    database.close()
    assert [answer for (answer,) in answers] == table["outcome"].to_list()


@pytest.mark.parametrize("way", ["learned", "code", "holdout:0.3"])
def test_verify_accepts_the_same_data_in_any_format(cli, write, way, monkeypatch):
    write(patients().write_csv())
    patients().write_parquet("same.parquet")
    upper = cli(*FIT, "--certify", way, "--tried", 3, "--out", "model.json", "--json").json[
        "certificate"
    ]["upper"]
    if way == "code":
        monkeypatch.setattr("occamkit.models.trees.methods.single.favourites", None)
    assert cli("verify", "model.json", "same.parquet", "--json").json["upper"] == upper
    assert "Verified" in cli("verify", "model.json", "table.csv").out


@pytest.mark.parametrize("old", [",north,", ",home", "age,", ",20,", "\n7,"])
def test_verify_rejects_altered_data(fitted, cli, write, old):
    new = {
        ",north,": ",south,",
        ",home": ",stay",
        "age,": "years,",
        ",20,": ",21,",
        "\n7,": "\n8,",
    }[old]
    ran = cli("verify", "model.json", write(patients().write_csv().replace(old, new, 1)))
    assert (ran.status, ran.out[:12]) == (1, "Not verified")


EDITS = {
    "bound": lambda model: model["certificate"].update(upper=0.001),
    "delta": lambda model: model["certificate"].update(delta=0.001),
    "threshold": lambda model: model["tree"]["yes"].update(value=56),
    "another threshold on offer": lambda model: model["tree"]["yes"].update(value=45),
    "leaf": lambda model: model["tree"]["no"]["no"].update(prediction="stay"),
    "mistakes": lambda model: model.update(mistakes=1),
    "bits": lambda model: model.update(bits=0),
    "assumptions": lambda model: model["certificate"].update(assumes=[]),
    "way": lambda model: model["options"].update(certify="code"),
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("mend_checksum", [False, True])
def test_verify_rejects_an_altered_model(fitted, cli, write, edit, mend_checksum):
    model = json.loads(Path("model.json").read_text())
    checksum = model.pop("checksum")
    EDITS[edit](model)
    write(
        json.dumps({**model, "checksum": storing._checksum(model) if mend_checksum else checksum}),
        "model.json",
    )
    assert cli("verify", "model.json", "table.csv").status == 1
    assert mend_checksum or cli("predict", "model.json", "table.csv").refused("was changed")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text.replace("model/4", "model/5"), "newer occamkit"),
        (lambda text: text[:200], "broken JSON"),
        (lambda text: text.replace('"yes"', '"aye"'), "damaged"),
        (lambda text: text.replace("55.0", '"1; DROP TABLE t"'), "damaged"),
        (lambda text: "a,b\n", "not a model"),
    ],
)
def test_unusable_models_are_refused(fitted, cli, write, change, cause):
    write(change(Path("model.json").read_text()), "model.json")
    assert cli("sql", "model.json").refused("model.json", cause)


def test_verify_rejects_a_holdout_that_was_not_held_out(cli, write, monkeypatch):
    write(patients().with_columns(pl.col("outcome").shuffle(0)).write_csv())
    with monkeypatch.context() as patch:
        honest = single.candidates
        patch.setattr(single, "candidates", lambda d, _, *rest: honest(d, d.certifying, *rest))
        cli(*FIT, "--certify", "holdout:0.1", "--rule", "erm", "--out", "model.json")
    assert "but the data give" in cli("verify", "model.json", "table.csv").out


@pytest.mark.parametrize(("flags", "last"), [(["--decimal", ","], "1.000"), ([], "0,5")])
def test_a_model_remembers_its_decimal_commas(cli, write, flags, last):
    rows = "".join(f"{n % 5 + 1}.500;{'hi' if n % 5 > 1 else 'lo'}\n" for n in range(100))
    cli("fit", write(f"w;label\n{rows}{last};lo\n"), *flags, "--out", "model.json")
    assert cli("verify", "model.json", "table.csv").status == 0
    assert cli("predict", "model.json", write("w\n4.500\n")).out == "prediction\nhi\n"


def test_predictions_line_up_with_rows_that_are_all_missing(fitted, cli, write):
    new = write("ward,age,test\nnorth,20,1\n,,\nnorth,20,1\n")
    assert cli("predict", "model.json", new, "--json").json["prediction"] == [
        "home",
        "=retest",
        "home",
    ]


def test_classes_that_look_like_missing_values(cli, write):
    assert cli("fit", write("a,label\n1,+\n2,-\n"), "--json").json["classes"] == ["+", "-"]
    table = write("a,label\n1,EU\n2,NA\nNA,AS\nx,AS\n")
    assert cli("fit", table).refused("'NA' could be a class", "--missing NA", "--missing ''")
    assert "Taken as missing: 'NA' in 'a'" in cli("fit", table, "--missing", "NA").text
    for word, rows in ("NA", 3), ("", 4):
        assert (
            cli("fit", table, "--missing", word, "--out", "m.json", "--json").json["rows"] == rows
        )
        assert cli("verify", "m.json", table).status == 0
    assert cli("fit", table, "--exact-labels").refused("'NA' could be a class")


def test_a_stored_model_of_format_1_opens_and_verifies(cli, write):
    stored = ROOT / "tests" / "stored"
    assert cli("verify", stored / "model-1.json", stored / "model-1.csv").status == 0
    rows = csv.DictReader(
        io.StringIO(cli("predict", stored / "model-1.json", stored / "model-1.csv").out)
    )
    truth = pl.read_csv(stored / "model-1.csv")["outcome"]
    wrong = truth != pl.Series([row["prediction"].lstrip("'") for row in rows])
    assert wrong.sum() == json.loads((stored / "model-1.json").read_text())["mistakes"]


MANY = "".join(f"{n},{n / 7},{n % 2}\n" for n in range(40))


@pytest.mark.parametrize(
    ("content", "flags", "causes"),
    [
        ("a,b\n1,x\n2,y\n", "", ["--label", "'b'"]),
        ("a,b\n1,x\n2,y\n", "--label bb", ["Nearest names: 'b'"]),
        ("a,b,c\n" + MANY, "--label b", ["'b' is continuous"]),
        ("a,label\n1,x\n2,x\n", "", ["only one class, 'x'"]),
        ("a,label\n1,\n2,NA\n", "", ["is empty"]),
        ("label\nx\ny\n", "", ["no column to learn from"]),
        ("a,b,label\n" + MANY + "1,oops,1\n", "", ["line 42", "'oops'", "--categorical b"]),
        ("a,label\n1,x\n2,y\n", "--depth 13", ["from 0 to 12"]),
        ("a,label\n1,x\n2,y\n", "--certify holdout:1", ["holdout:F"]),
        ("a,label\n1,x\n2,y\n", "--tried 0", ["tried"]),
        ("a,label\n1,x\n2,y\n", "--time-limit -1", ["time limit"]),
        ("a,label\n1,x\n2,y\n", "--out table.csv", ["overwrite"]),
    ],
)
def test_bad_input_gets_one_message(cli, write, content, flags, causes):
    assert cli("fit", write(content), *flags.split()).refused(*causes)


@pytest.mark.parametrize("way", ["learned", "code", "holdout:0.01", "holdout:0.99"])
@pytest.mark.parametrize("rule", ["bound", "mdl", "erm"])
def test_the_smallest_tables_work(cli, write, way, rule):
    found = cli(
        "fit", write("a,b,label\n1,,x\n1,,y\n1,,\n"), "--certify", way, "--rule", rule, "--json"
    ).json
    assert (found["rows"], found["leaves"]) == (2, 1)
    assert [note["code"] for note in found["warnings"]] == [
        "unlabelled",
        "left-out",
        "never-predicts",
    ]


def wide_table(write):
    rng = np.random.default_rng(0)
    values = rng.random((300, 400)).round(3)
    return write(
        pl.DataFrame(values).with_columns(label=values[:, 0] + rng.random(300) > 1).write_csv()
    )


@pytest.mark.slow
def test_a_search_too_large_offers_the_look_ahead(cli, write):
    assert cli("fit", wide_table(write), "--depth", 4).refused("--look-ahead")
    assert not cli("fit", "table.csv", "--depth", 4, "--look-ahead", "--json").json["optimal"]


@pytest.mark.slow
def test_a_time_limit_gives_the_best_tree_so_far(cli, write):
    found = cli(
        "fit", wide_table(write), "--depth", 4, "--time-limit", 1, "--out", "m.json", "--json"
    ).json
    assert (found["optimal"], found["warnings"][0]["code"], found["leaves"] > 1) == (
        False,
        "stopped",
        True,
    )
    assert cli("verify", "m.json", "table.csv").status == 0


def test_ctrl_c_gives_the_best_tree_so_far(cli, write, monkeypatch):
    choose = single.SingleTree.choose
    monkeypatch.setattr(
        single.SingleTree,
        "choose",
        lambda *given: signal.raise_signal(signal.SIGINT) or choose(*given),
    )
    write(patients().write_csv())
    assert "The search was cut short" in cli(*FIT).text


@pytest.mark.slow
def test_the_first_run_says_that_it_compiles_even_where_nothing_can_be_cached(write):
    write(patients().write_csv())
    environment = {**os.environ, "NUMBA_OPT": "0"}  # This code is run once, on a small table.
    script = (
        "from numba.core.caching import CacheImpl; CacheImpl._locator_classes = []\n"
        "from occamkit.cli import main; main()"
    )
    command = [sys.executable, "-c", script, *map(str, FIT)]
    ran = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert ran.stderr.count("Compiling") == 1


@pytest.mark.slow
def test_the_page_draws_the_tree(cli, write):
    write(patients().rename({"ward": "<script>$x$"}).write_csv())
    cli(*FIT, "--html", "tree.html")
    page = inspect_page(Path("tree.html").absolute(), width=400)
    assert "<script>$x$ is O'Hare?" in page["text"]
    assert "The risk in each leaf" in page["text"]


@pytest.mark.parametrize("name", ["model-2.json", "model-2-every-threshold.json"])
def test_a_stored_model_of_format_2_predicts_and_verifies(name, cli):
    model, table = ROOT / "tests" / "stored" / name, ROOT / "tests" / "stored" / "model-2.csv"
    said = cli("predict", model, table, "--json").json["prediction"]
    wrong = pl.read_csv(table)["label"] != pl.Series(said)
    assert wrong.sum() == json.loads(model.read_text())["mistakes"]
    assert cli("verify", model, table).status == 0


@pytest.mark.parametrize("name", ["model-3.json", "model-3-later-rows.json"])
def test_a_stored_model_of_format_3_predicts_and_verifies(name, cli):
    model, table = ROOT / "tests" / "stored" / name, ROOT / "tests" / "stored" / "model-3.csv"
    said = cli("predict", model, table, "--json").json["prediction"]
    wrong = pl.read_csv(table, null_values="NA")["label"] != pl.Series(said)
    assert wrong.sum() == json.loads(model.read_text())["mistakes"]
    assert cli("verify", model, table).status == 0
