"""Rows that are copies or attempts, and the absence of alarms on sound tables."""

import numpy as np
import polars as pl
import pytest
from made import marks, named
from support import mended, mistakes, most_failures, refusal, serious, shared

from benchmarks import doubts as sound
from occamkit import OccamError, select


def doubts(table, **options):
    return serious(select, table, cells="marks", estimate=False, **options)


@pytest.mark.parametrize(
    ("candidates", "order"),
    [
        (12, np.random.default_rng(0).permutation(np.tile(range(100), 2))),
        (12, [*range(100), *range(60)]),
        (2, np.tile(range(100), 2)),
        (2, np.repeat(range(100), 3)),
    ],
)
def test_copied_rows(candidates, order):
    table = marks(100, candidates)
    assert (doubts(table), doubts(table[order])) == (None, "copied-rows")


@pytest.mark.parametrize("name", ["question", "Sentence", "review_text", "user_input"])
@pytest.mark.parametrize("has_ids", [False, True])
def test_exact_copies_of_a_question_count_once(name, has_ids):
    table = marks(60).with_columns(named("q", range(60)).alias(name))
    copied = pl.concat([table] * 3).sample(fraction=1, shuffle=True, seed=0)
    found = select(copied.with_row_index("id") if has_ids else copied, cells="marks")
    assert (found.rows, mended(found)) == (60, ["copied-rows"])
    assert found.certificate.upper == select(table, cells="marks").certificate.upper
    assert select(copied, cells="marks", accept="copied-rows").rows == 180


def test_repeats_of_a_question_are_averaged():
    table = marks(120).with_columns(question=named("q", np.arange(120) % 40))
    found, by_id = (select(table, cells="marks", id=id) for id in (None, "question"))
    assert (found.rows, found.certificate.upper) == (40, by_id.certificate.upper)


def test_a_few_copies_are_dropped_and_many_uneven_ones_are_asked_about():
    table = marks(200).with_columns(question=named("q", range(200)))
    assert select(pl.concat([table, table.head(3)]), cells="marks").rows == 200
    popular = pl.concat([table, *[table.head(10)] * 8])
    error = refusal(select, popular, cells="marks")
    assert (error.code, 'group="question"' in str(error)) == ("copied-rows", True)
    assert select(popular, cells="marks", group="question").groups == 200
    assert select(popular, cells="marks", accept="copied-rows").rows == 280


def test_one_question_with_other_choices_is_another_example():
    asked = ["Which of these is true?"] * 8 + [f"What is {n} and {n}?" for n in range(92)]
    table = marks(100).with_columns(question=pl.Series(asked), choices=named("c", range(100)))
    assert select(table, cells="marks").rows == 100


def test_examples_that_share_a_premise_are_asked_about():
    table = marks(150).with_columns(
        premise=named("p", np.arange(150) // 3), hypothesis=named("h", range(150))
    )
    assert 'group="premise"' in str(refusal(select, table, cells="marks"))
    assert select(table, cells="marks", group="premise").groups == 50


def test_the_old_rows_in_another_order_are_not_fresh():
    with pytest.raises(OccamError, match="not fresh"):
        doubts(marks(200, 8), certify_on=marks(200, 8).reverse())


def test_ids_that_recur_unevenly_are_not_merged_in_silence():
    table = {"question_id": [0] * 30 + [*range(1, 71)], "bot": ["fail"] * 30 + ["pass"] * 70}
    error = refusal(select, table)
    assert (error.code, 'ignore="question_id"' in str(error)) == ("repeats", True)
    found = select(table, ignore="question_id")
    assert (found.rows, mistakes(found), found.tried) == (100, {"bot": 30}, 1)


@pytest.mark.parametrize("attempt", [[1, 1, 1], [2, 3, 1], ["b", "a", "a"]])
def test_attempts_whose_numbers_do_not_show_the_first_count_at_their_worst(attempt):
    table = {"id": [1, 1, 2], "attempt": attempt, "a": ["pass", "fail", "pass"]}
    assert mistakes(select(table, accept="repeats")) == {"a": 1}


def test_the_worst_of_a_baselines_attempts_is_no_gain_for_the_winner():
    ids = np.repeat(range(100), [2] * 99 + [1])
    table = {"id": ids, "old": np.arange(199) % 2 == 0, "new": np.ones(199, bool)}
    assert not select(
        table, cells="marks", baseline="old", accept=["repeats", "constant"]
    ).baseline.better


@pytest.mark.slow
@pytest.mark.usefixtures("remembered")
def test_attempts_that_are_sorted_by_score_cannot_lower_the_certificate():
    rng, trials, failures, naive = np.random.default_rng(0), 60, 0, 0
    for _ in range(trials):
        ids = np.repeat(range(100), rng.integers(1, 5, 100))
        table = pl.DataFrame({"id": ids, "a": rng.random(len(ids)) < 0.5}).sort(
            "a", descending=True
        )
        failures += select(table, cells="marks", accept="repeats").certificate.upper < 0.5
        naive += select(table.unique("id", keep="first"), cells="marks").certificate.upper < 0.5
    assert failures <= most_failures(trials, 0.05) < naive


def test_one_lost_attempt_is_one_missing_result():
    table = {"id": np.repeat(range(20), 2), "attempt": [1, 2] * 20, "a": ["pass", "fail"] * 20}
    assert mistakes(select(pl.DataFrame(table)[1:])) == {"a": 10.5}


@pytest.mark.slow
@pytest.mark.usefixtures("remembered")
@pytest.mark.parametrize("job", [sound.selected, sound.compared])
@pytest.mark.parametrize("name", ["made", "sst2_prompts", "cifar10_1_models", "swebench_marks"])
def test_sound_tables_are_seldom_refused_or_regrouped(job, name):
    whole = marks(2000, 6)
    if name != "made":
        whole = pl.read_csv(shared(f"select/{name}.csv"), infer_schema=False)
    assert sound.alarms(job, whole, 50).total() <= 1
