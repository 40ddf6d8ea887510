"""Every job finds the same classes in a column of labels, and the same rows without one."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from support import serious

from occamkit import OccamTreeClassifier, compare, select, vote
from occamkit.models.storing import load_model, save_model
from occamkit.reading.classes import class_numbers
from occamkit.reading.losses.outcomes import read_outcomes
from occamkit.reading.options import ReadOptions

EACH = 60  # Rows for each spelling.
EXACT = {"exact_labels": True}


def table_of(spellings, answers):
    """Labels in these spellings, and two columns that give the ``answers`` at random."""
    rng = np.random.default_rng(0)
    labels = rng.permutation(np.repeat(spellings, EACH))
    guesses = {name: rng.choice(answers, len(labels)) for name in ("m0", "m1")}
    return pl.DataFrame({"label": labels, **guesses})


def flags(options):
    words = ["--exact-labels"] if options.get("exact_labels") else []
    if "missing" in options:
        words += ["--missing", options["missing"]]
    return words


@pytest.mark.parametrize(
    ("spellings", "options", "classes", "skipped"),
    [
        (["ok", "late", "missing"], {}, ["late", "missing", "ok"], 0),
        (["ok", "late", "missing"], {"missing": "missing"}, ["late", "ok"], 1),
        (["none", "mild", "severe"], {}, ["mild", "none", "severe"], 0),
        (["ace", "nil", "NULL"], {}, ["NULL", "ace", "nil"], 0),
        (["+", "-"], {}, ["+", "-"], 0),
        (["ham", "spam", ""], {}, ["ham", "spam"], 1),
        (["ham", "ham ", " ham", "spam"], {}, ["ham", "spam"], 0),
        (["ham", "ham.", "spam"], {}, ["ham", "ham.", "spam"], 0),
        (["EU", "AS", "NA"], {"missing": ""}, ["AS", "EU", "NA"], 0),
        (["EU", "AS", "NA"], {"missing": "na"}, ["AS", "EU"], 1),
        (["EU", "NA", "na"], {"missing": "na", **EXACT}, ["EU", "NA"], 1),
        (["0", "1", "None"], {"missing": "None"}, ["0", "1"], 1),
        (["0", "1", "-100.0"], {"missing": "-100"}, ["0", "1"], 1),
        (["1", "1.0", "2"], {}, ["1", "2"], 0),
        (["1", "1.0", "01"], EXACT, ["01", "1", "1.0"], 0),
        (["true", "1", "0"], EXACT, ["0", "1", "true"], 0),
        (["c", "C", "o"], EXACT, ["C", "c", "o"], 0),
    ],
)
def test_the_jobs_agree_on_the_classes(spellings, options, classes, skipped, cli, write):
    path = write(table_of(spellings, classes).write_csv())
    rows = EACH * (len(spellings) - skipped)
    read = read_outcomes(path, None, ReadOptions(**options))
    assert sorted(read.answer_source.classes) == classes
    assert select(path, **options).rows == rows
    assert select(path, stream=True, **options).rows == rows
    assert compare(path, old="m0", new="m1", **options).rows == rows
    assert vote(path, **options).rows == rows

    fitted = cli("fit", path, "--depth", 1, "--out", "m.json", "--json", *flags(options)).json
    assert sorted(map(str, fitted["classes"])) == classes
    assert fitted["rows"] == rows
    assert cli("verify", "m.json", path).status == 0


@pytest.mark.parametrize("spellings", [["Yes", "yes", "no"], ["true", "1", "0"], ["c", "C", "o"]])
def test_the_jobs_merge_the_same_spellings(spellings, cli, write):
    path = write(table_of(spellings, spellings[1:]).write_csv())
    classes = read_outcomes(path, None, ReadOptions()).answer_source.classes
    assert len(classes) == 2
    # Each job has its own way to choose among the spellings of a class.
    fitted = pl.Series([str(each) for each in cli("fit", path, "--json").json["classes"]])
    assert sorted(class_numbers(fitted, classes, ReadOptions())) == [0, 1]


@pytest.mark.parametrize("exact", [{}, EXACT])
@pytest.mark.parametrize(
    ("spellings", "code"),
    [
        (["EU", "AS", "NA"], "unlabelled"),
        (["ham", "spam", "?"], "unlabelled"),
        (["0", "1", "None"], "unlabelled"),
        (["true", "false", "None"], "unlabelled"),
        (["0", "1", "-100"], "missing-as-class"),
    ],
)
def test_the_jobs_ask_about_the_same_words(spellings, code, exact, cli, write):
    path = write(table_of(spellings, spellings[:2]).write_csv())
    assert serious(select, path, **exact) == code
    assert cli("fit", path, *flags(exact)).refused(f"({code})")


@pytest.mark.parametrize(
    ("spellings", "option", "classes"),
    [
        (["ok", "late", "missing"], "missing", ["late", "ok"]),
        (["0", "1", "None"], "", ["0", "1", "None"]),
    ],
)
def test_verify_reads_labels_by_the_models_classes(spellings, option, classes, cli, write):
    """An earlier release gave these classes without ``--missing``, and so stored no such word."""
    path = write(table_of(spellings, spellings).write_csv())
    assert cli("fit", path, "--missing", option, "--out", "m.json").status == 0
    model = load_model(Path("m.json"))
    assert list(model.classes) == classes
    save_model(replace(model, missing=()), Path("m.json"))
    assert cli("verify", "m.json", path).status == 0


@pytest.mark.parametrize(
    ("options", "was", "now"),
    [({}, "ok", "eel"), ({}, "ok", "missing"), ({}, "missing", "NA"), (EXACT, "ok", "OK")],
)
def test_verify_finds_one_altered_label(options, was, now, cli, write):
    table = table_of(["ok", "late", "missing"], ["a", "b"])
    assert cli("fit", write(table.write_csv()), "--out", "m.json", *flags(options)).status == 0
    altered = table.with_columns(table["label"].scatter(table["label"].index_of(was), now))
    assert cli("verify", "m.json", write(altered.write_csv())).status == 1


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("classes", [[0.0, 1.0], [False, True], ["1", "1.0", "01"]])
def test_typed_classes_verify_on_a_text_file(classes, exact, cli, write):
    table = table_of(classes, ["a", "b"])
    model = OccamTreeClassifier(1, exact_labels=exact).fit(table.drop("label"), table["label"])
    model.save("m.json")
    assert cli("verify", "m.json", write(table.write_csv())).status == 0


@pytest.mark.parametrize(
    ("missing", "abstains"), [((), [True, False]), ("-100", [False, True]), ("", [False, False])]
)
def test_an_answer_is_missing_by_the_same_words_as_a_label(missing, abstains):
    numbers = class_numbers(pl.Series(["NA", "-100"]), ["0", "1"], ReadOptions(missing=missing))
    assert (numbers == -1).tolist() == abstains
