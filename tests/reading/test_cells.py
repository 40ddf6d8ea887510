"""What a cell or a column is never depends on how well it scores."""

import json

import numpy as np
import polars as pl
import pytest
from support import mistakes, serious

from occamkit import OccamError, select, vote


@pytest.mark.parametrize("exact_share", [0.0, 0.1, 0.9])
@pytest.mark.parametrize("classes", [[0, 1], ["ham", "spam"]])
def test_probabilities_are_not_class_names(exact_share, classes):
    rng = np.random.default_rng(0)
    truth, chance = rng.integers(2, size=100), rng.random(100)
    chance = np.where(rng.random(100) < exact_share, truth, chance)
    labels = np.array(classes)[truth]
    with pytest.raises(OccamError, match="scores=True"):
        select({"forest": chance}, labels)
    found = select({"forest": chance}, labels, scores=True)
    assert found.winner.mistakes == ((chance > 0.5) != truth).sum()
    beside = select({"forest": chance, "rule": labels[::-1]}, labels)
    assert (beside.winner.name, beside.tried) == ("rule", 2)


ANSWERS = {
    "label": [["Paris", "City of Light"], ["7", "seven"], ["Oslo"], ["a, b", "it's"]],
    "a": ["city of light", "7.0", "Bergen", "it's"],
    "b": ["Paris", "Oslo", "seven", "a"],
}


@pytest.mark.parametrize("form", ["dict", "json", "parquet", "csv"])
def test_a_list_accepts_any_of_its_answers(form, write):
    table = ANSWERS
    if form == "json":
        table = write(json.dumps(ANSWERS))
    elif form == "parquet":
        pl.DataFrame(ANSWERS).write_parquet(table := write(""))
    elif form == "csv":
        table = write(pl.DataFrame(ANSWERS | {"label": map(str, ANSWERS["label"])}).write_csv())
    assert mistakes(select(table)) == {"a": 1, "b": 3}
    with pytest.raises(OccamError, match="labels are lists"):
        vote(table)


def test_lists_that_a_candidate_answers_in_full_are_one_answer():
    table = {"all": [["x", "y"], ["z"], ["x"]], "one": ["x", "z", "x"]}
    assert mistakes(select(table, [["x", "y"], ["z"], ["y"]])) == {"all": 1, "one": 3}


@pytest.mark.parametrize("word", ["None", "null", "nil", "Missing"])
@pytest.mark.parametrize("predicted", [0, 4])
def test_a_plain_word_is_a_class_whether_or_not_it_is_predicted(word, predicted):
    labels = [word] * 10 + ["one", "two"] * 10
    said = [word] * predicted + ["one"] * (10 - predicted) + labels[10:]
    found = select({"a": said}, labels)
    assert (found.rows, found.winner.mistakes) == (30, 10 - predicted)
    found = select({"a": said}, labels, missing=word)
    assert (found.rows, found.winner.mistakes) == (20, 0)
    assert any(repr(word) in assumed for assumed in found.certificate.assumes)


@pytest.mark.parametrize("stream", [False, True])
def test_minus_beside_plus_is_a_class_even_if_nobody_predicts_it(stream, write):
    found = select(write("label,a\n" + "+,+\n-,+\n" * 10), stream=stream)
    assert (found.rows, found.winner.mistakes) == (20, 10)


def test_whole_rows_of_a_plain_word_are_refused():
    labels = ["null"] * 3 + ["one", "two"] * 3
    assert serious(select, {"a": labels, "b": labels}, labels) == "missing-as-class"


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("word", "other"), [("NA", "EU"), ("None", "3"), ("-", "1")])
def test_many_skipped_words_are_refused_until_the_user_says(word, other, stream, write):
    table = write("label,a\n" + f"{other},{other}\n{word},{other}\n" * 10)
    assert serious(select, table, stream=stream) == "unlabelled"
    found = select(table, stream=stream, accept="unlabelled")
    assert found.rows == 10
    assert f"rows labelled {word!r} were rightly skipped" in found.certificate.assumes[-2]
    for missing, rows in (word, 10), ("", 20):
        found = select(table, stream=stream, missing=missing)
        assert (found.rows, found.winner.mistakes) == (rows, rows - 10)


@pytest.mark.parametrize(
    ("labels", "written"),
    [
        (range(1000, 1060), "€{:,}.00".format),
        (range(60), "The answer is {}.".format),
        ([0, 1, 2] * 20, "LABEL_{}".format),
        ([0, 1] * 30, ["negative", "positive"].__getitem__),
    ],
)
def test_answers_in_another_form_are_not_passed_over(labels, written):
    table = {"label": list(labels), "odd": [*map(written, [labels[1], *labels[1:]])]}
    with pytest.raises(OccamError, match="'odd' hardly ever matches"):
        select(table)
    table["plain"] = [0] * 30 + table["label"][30:]
    assert serious(select, table) == "misunderstood"
    assert serious(select, table, ignore="odd") is None


def test_a_column_that_is_never_right_is_no_winner():
    with pytest.raises(OccamError, match="no column ever matches"):
        select({"judge": ["gpt"] * 10, "when": ["today"] * 10}, ["left", "right"] * 5)


@pytest.mark.parametrize("name", ["m_text", "m_comment", "text", "low_cost", "odd"])
@pytest.mark.parametrize("ignored", [False, True])
def test_what_counts_as_tried_does_not_follow_the_score(name, ignored):
    labels, tried = [f"answer{n}" for n in range(40)], set()
    for right in 0, 10, 30:
        table = {
            "base": labels[:5] + ["nope"] * 35,
            name: labels[:right] + ["unsure"] * (40 - right),
        }
        tried.add(select(table, labels, ignore=name if ignored else None).tried)
    assert tried == {2}


def test_lists_whose_parts_may_all_be_required_are_refused():
    table = {
        "label": [["b", "e"], ["a"]] * 3,
        "said": ["e,b", "a", "b", "a", "c", "c"],
        "points": [1] * 6,
    }
    assert serious(select, table) == "several-answers"


def test_a_feature_that_predicts_the_labels_is_no_misread_candidate():
    size = np.arange(200) % 10 + 10
    assert serious(select, {"a": [*[0] * 100, *(size[100:] > 14)], "size": size}, size > 14) is None


@pytest.mark.parametrize(("setting", "cells"), [(0, "losses"), (1, "marks"), (0.9, "marks")])
def test_a_setting_among_marks_does_not_win_unnoticed(setting, cells):
    table = {"a": [0, 1] * 200, "temp": [setting] * 400}
    assert serious(select, table, cells=cells) == "constant"


@pytest.mark.parametrize("labels", [None, list("xyxyx")])
def test_a_table_without_any_result_is_refused(labels):
    table = {"id": range(5), "a": [None] * 5}
    assert serious(select, table, labels, cells=None if labels else "marks") == "missing"


def test_numbers_that_were_merged_are_refused():
    assert serious(select, {"a": ["1.1", "1.1", "2"]}, ["1.1", "1.10", "2"]) == "merged-labels"


def test_a_column_named_label_may_be_chosen_as_a_candidate():
    assert mistakes(select({"label": ["pass", "fail"], "b": ["x", "y"]}, candidates="label")) == {
        "label": 1
    }


@pytest.mark.parametrize("word", ["NA", "None"])
def test_one_stray_cell_does_not_make_gaps_right_answers(word):
    labels = [word] * 60 + ["x", "y"] * 30
    assert serious(select, {"a": ["x", *labels[1:60], *"x" * 60]}, labels) == "missing-as-class"


def test_lists_of_flags_accept_nothing():
    with pytest.raises(OccamError, match="no column ever matches"):
        select({"a": [0, 1] * 5}, [[1, 0], [0, 1]] * 5)


def test_the_names_of_the_labels_are_no_candidate():
    found = select({"label": [0, 1] * 30, "label_text": ["ham", "spam"] * 30, "a": [0] * 60})
    assert found.tried == 1
