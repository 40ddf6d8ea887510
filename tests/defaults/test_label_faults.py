"""Labels that are not what they seem, and winners that are no candidates."""

import numpy as np
import polars as pl
import pytest
from made import marks, predictions
from support import codes, mended, mistakes, refusal, serious

from occamkit import OccamTreeClassifier, compare, learn, select, vote


def relabelled(table, rows, word):
    return table.with_columns(table["label"].scatter(np.flatnonzero(rows), word))


@pytest.mark.parametrize("marker", [-100, -1, 255, -999])
@pytest.mark.parametrize("job", [select, vote])
def test_a_number_that_may_mean_no_label_is_asked_about(marker, job):
    table = relabelled(predictions(200, classes=[0, 1, 2]), np.arange(200) % 10 == 0, marker)
    assert f'missing="{marker}"' in str(refusal(job, table))
    assert [job(table, missing=word).rows for word in (str(marker), "")] == [180, 200]


@pytest.mark.parametrize("classes", [[-1, 1], [-1, 0, 1], [3, 50, 99, 120]])
def test_such_a_number_may_be_a_class_like_the_others(classes):
    assert select(predictions(200, classes=classes)).rows == 200


def test_the_learners_ask_about_it_too(cli, write):
    rng = np.random.default_rng(0)
    x, y = rng.random(100), rng.choice([-100, 0, 1], 100)
    assert serious(OccamTreeClassifier().fit, x[:, None], y) == "missing-as-class"
    assert serious(learn, [lambda x: x > 0.5], x, y) == "missing-as-class"
    write(pl.DataFrame({"x": x, "label": y}).write_csv())
    assert cli("fit", "table.csv").refused("--missing -100")
    assert cli("fit", "table.csv", "--missing", "-100", "--json").json["classes"] == [0, 1]


@pytest.mark.parametrize(
    ("classes", "rows", "code"),
    [
        (["EU", "AS"], 1, "unlabelled"),
        (["ham", "spam"], 10, "unlabelled"),
        (["ham", "spam"], 2, None),
        (["0", "1"], 10, None),
    ],
)
def test_na_is_asked_about_where_it_could_be_a_class(classes, rows, code):
    table = relabelled(predictions(500, classes=classes), np.arange(500) < rows, "NA")
    assert serious(select, table) == code
    assert [select(table, missing=word).rows for word in ("NA", "")] == [500 - rows, 500]


def test_spellings_that_a_candidate_tells_apart_are_not_merged():
    table = predictions(600, (0, 0.1), classes=["c", "C", "o"]).with_columns(
        pl.col("m0").str.to_lowercase()
    )
    assert "'m1' tells them apart" in str(refusal(select, table))
    assert select(table, exact_labels=True).winner.name == "m1"


def test_untidy_typing_still_merges(cli, write):
    tidy, rng = predictions(600), np.random.default_rng(1)
    untidy = tidy.select(
        pl.when(pl.Series(rng.random(600) < 0.2))
        .then(pl.col(name).str.to_uppercase())
        .otherwise(name)
        .alias(name)
        for name in tidy.columns
    )
    assert mistakes(select(untidy)) == mistakes(select(tidy))
    found = cli("fit", write(untidy.with_columns(x=rng.random(600)).write_csv()), "--json").json
    assert len(found["classes"]) == 2


def test_fit_does_not_merge_what_the_table_tells_apart(cli, write):
    rng = np.random.default_rng(0)
    genotype = rng.choice(["AA", "Aa", "aa"], 300)
    X, y = (
        pl.DataFrame({"gene": genotype, "x": rng.random(300)}),
        (genotype == "aa") ^ (rng.random(300) < 0.1),
    )
    assert serious(OccamTreeClassifier(1).fit, X, y) == "merged-categories"
    assert OccamTreeClassifier(1, exact_labels=True).fit(X, y).certificate_.upper < 0.2
    labels = np.array(["c", "C", "o"])[(X["x"].to_numpy() * 3).astype(int)]
    write(X.select("x", label=labels).write_csv())
    assert cli("fit", "table.csv").refused("'x' tells them apart")
    assert len(cli("fit", "table.csv", "--exact-labels", "--json").json["classes"]) == 3


WHOLE = predictions(2000, (0.05, 0.07))


@pytest.mark.parametrize("labelled", [pl.col("m0") == "spam", pl.col("m0") != pl.col("m1")])
@pytest.mark.parametrize("stream", [False, True])
def test_labels_on_chosen_rows_are_refused(labelled, stream, write):
    path = write(
        WHOLE.with_columns(
            pl.when(labelled | (pl.int_range(2000) % 50 == 0)).then("label")
        ).write_csv()
    )
    assert serious(select, path, stream=stream) == "chosen-labels"
    assert "like those that have a label" in str(
        select(path, accept="chosen-labels").certificate.assumes
    )


def test_labels_on_random_rows_will_do():
    assert select(relabelled(WHOLE, np.arange(2000) % 10 > 0, None)).rows == 200


def test_labels_that_were_chosen_by_a_score_or_a_feature_are_refused(cli, write):
    rng = np.random.default_rng(0)
    score = rng.random(500)
    table = relabelled(
        pl.DataFrame({"label": (rng.random(500) < score).astype(int), "p": score}),
        score < 0.4,
        None,
    )
    assert serious(select, table, scores=True) == "chosen-labels"
    assert cli("fit", write(table.write_csv())).refused("(chosen-labels)", "'p'")


def test_a_gain_needs_labels_only_where_the_answers_differ():
    table = WHOLE.with_columns(pl.when(pl.col("m0") != pl.col("m1")).then("label"))
    found, full = (compare(each, old="m1", new="m0") for each in (table, WHOLE))
    for key in "rows", "gain", "gain_at_least", "gain_at_most", "fixed", "broken", "verdict":
        assert getattr(found, key) == pytest.approx(getattr(full, key))
    assert (found.old_score, found.new_score, mended(found)) == (None, None, ["chosen-labels"])
    assert "neither score is known" in found._repr_html_()
    assert (
        serious(compare, table, old="m1", new="m0", measure="recall", positive="spam")
        == "chosen-labels"
    )
    some = relabelled(table, np.arange(2000) < 100, None)
    assert serious(compare, some, old="m1", new="m0") == "chosen-labels"


@pytest.mark.parametrize("measure", ["balanced-accuracy", "macro-f1"])
@pytest.mark.parametrize("stream", [False, True])
def test_a_class_that_only_the_answers_show_is_refused(measure, stream, write):
    whole = predictions(301, classes=["cat", "dog", "eel"])
    path = write(whole.filter(pl.col("label") != "eel").write_csv())
    assert "'eel', which no row has" in str(refusal(select, path, measure=measure, stream=stream))
    assert serious(select, path, measure="recall", positive="cat") is None
    assert serious(select, whole, measure=measure) is None


@pytest.mark.parametrize("rows", [60, 250])
def test_a_copy_of_the_labels_is_no_winner_unless_it_is_named(rows):
    table = predictions(rows, (0.25, 0.4)).with_columns(sentiment="label")
    assert 'ignore="sentiment"' in str(refusal(select, table))
    assert select(table, ignore="sentiment").winner.name == "m0"
    assert select(table, candidates="m0,sentiment").winner.name == "sentiment"
    assert compare(table, old="m0", new="sentiment").verdict == "better"
    long = table.with_row_index("id").unpivot(index=["id", "label"], variable_name="model")
    assert codes(select(long)) == ["leakage"]


def test_a_setting_is_no_winner_unless_it_is_named():
    table = marks(120).with_columns(top_p=1)
    assert 'ignore="top_p"' in str(refusal(select, table, cells="marks"))
    assert select(table, cells="marks", ignore="top_p").winner.name in ("m0", "m1")
    assert select(table, cells="marks", candidates="m0,top_p").winner.name == "top_p"


def test_probabilities_are_not_passed_over_for_a_flag():
    rng = np.random.default_rng(0)
    chance = rng.random(300).round(3)
    outcome = np.where(np.arange(300) < 6, 0.5, rng.random(300) < chance)
    table = pl.DataFrame({"flag": rng.integers(2, size=300), "win": chance, "label": outcome})
    assert 'scores=True candidates="win" missing="0.5"' in str(refusal(select, table))
    assert select(table, scores=True, candidates="win", missing="0.5").winner.error < 0.3
    assert select(table.with_columns(flag=(pl.col("win") > 0.5).cast(int))).winner.name == "flag"


def test_the_best_scores_may_be_the_only_inverted_ones():
    rng = np.random.default_rng(0)
    fraud = rng.random(300) < 0.4
    table = {
        "label": np.where(fraud, "fraud", "legit"),
        "good": 0.4 * fraud + 0.6 * rng.random(300),
        "poor": rng.random(300),
    }
    assert 'positive="fraud"' in str(refusal(select, table, scores=True))
    assert select(table, scores=True, positive="fraud").winner.name == "good"


@pytest.mark.parametrize("classes", [["no", "yes"], ["-1", "1"], ["0.0", "1.0"]])
def test_a_sure_marker_is_found_beside_any_classes(classes, cli, write):
    marker = "-100.0" if "0.0" in classes else "-100"
    table = relabelled(predictions(200, classes=classes), np.arange(200) % 10 == 0, marker)
    table = relabelled(table, np.arange(200) % 10 == 1, "NA")
    path = write(table.write_csv())
    assert serious(select, path, missing="NA") == "missing-as-class"
    assert select(path, missing=["NA", "-100"]).rows == 160
    assert cli("fit", path, "--missing", "NA").refused("(missing-as-class)")
    assert cli("fit", path, "--missing", "NA", "--missing", "-100", "--json").json["rows"] == 160


@pytest.mark.parametrize("classes", [["EU", "NA"], ["C", "c"]])
def test_an_estimators_own_classes_verify(classes, cli, write):
    table = predictions(200, classes=classes).select(
        "label", x=np.random.default_rng(1).random(200)
    )
    X, y = table.drop("label"), table["label"]
    assert serious(OccamTreeClassifier(1).fit, X, y) == (
        "missing-as-class" if "NA" in classes else None
    )
    OccamTreeClassifier(1, accept="missing-as-class").fit(X, y).save("m.json")
    assert cli("verify", "m.json", write(table.write_csv())).status == 0


@pytest.mark.parametrize("name", ["model_confidence", "pred_proba", "language", "date"])
def test_labels_that_were_chosen_by_another_column(name, cli, write):
    place = np.random.default_rng(0).permutation(600)
    cells = {
        "language": np.where(place < 300, "en", "de"),
        "date": (np.datetime64("2026-01-01") + place).astype(str),
    }.get(name, place / 600)
    wide = pl.DataFrame(np.random.default_rng(1).random((600, 40))).hstack([pl.Series(name, cells)])
    table = predictions(600).with_columns(
        pl.when(pl.Series(place < 300)).then("label").alias("label")
    )
    assert serious(select, table.hstack([wide[name]])) == "chosen-labels"
    assert cli("fit", write(wide.hstack([table["label"]]).write_csv())).refused("(chosen-labels)")


def test_labels_only_where_two_scores_disagree():
    rng = np.random.default_rng(0)
    old, new, truth = rng.random(600), rng.random(600), rng.integers(2, size=600)
    label = np.where((old > 0.5) != (new > 0.5), truth, np.nan)
    table = {"label": label, "old": old, "new": new}
    assert serious(compare, table, old="old", new="new", scores=True) == "chosen-labels"
