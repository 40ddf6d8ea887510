"""Evidence that the rows are not independent, and its absence on sound tables."""

import numpy as np
import polars as pl
import pytest
from support import mistakes, most_failures, serious, shared

from benchmarks import doubts as sound
from occamkit import OccamError, select


def marks(rows, candidates, seed=0, rate=0.7):
    cells = np.random.default_rng(seed).random((rows, candidates)) < np.reshape(rate, (-1, 1))
    return pl.DataFrame(cells, [f"m{j}" for j in range(candidates)], orient="row")


def doubts(table, **options):
    return serious(select(table, cells="marks", estimate=False, **options))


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
    assert (doubts(table), doubts(table[order])) == ([], ["copied-rows"])


@pytest.mark.parametrize("name", ["question", "Sentence", "review_text"])
def test_copied_questions(name):
    table = (
        marks(90, 2)
        .with_row_index("id")
        .with_columns(pl.format("q{}", pl.col("id") % 40).alias(name))
    )
    assert (doubts(table), doubts(table, group=name), doubts(table, ignore=name)) == (
        ["clusters"],
        [],
        [],
    )


def test_an_example_that_recurs_under_a_column_of_any_name():
    rng = np.random.default_rng(0)
    case = rng.permutation(np.tile(range(100), 3))
    labels = np.array(["yes", "no"])[rng.integers(2, size=100)][case]
    table = {"label": labels, "a": np.where(rng.random(300) < 0.8, labels, "no"), "zz": case}
    found = select(table)
    assert (serious(found), "'zz'" in found.warnings[0].message) == (["clusters"], True)
    assert select(table, id="zz").rows == 100


@pytest.mark.parametrize("long", [False, True])
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *((name, ["clusters"]) for name in ("user", "Patient ID", "document")),
        ("age_group", []),
        ("zz", []),
    ],
)
def test_errors_cluster_by_people_but_a_category_may_be_harder(name, expected, long):
    group = np.arange(400) % 10
    table = marks(400, 2, rate=np.linspace(0.3, 0.95, 10)[group]).with_row_index("id")
    table = table.with_columns(pl.Series(name, [f"g{n}" for n in group]))
    if long:
        table = table.unpivot(index=["id", name], variable_name="model", value_name="correct")
    assert doubts(table) == expected


def test_rows_that_are_marked_as_training_rows():
    assert doubts(marks(20, 2).with_columns(split=pl.Series(["Train", "test"] * 10))) == [
        "training-rows"
    ]


@pytest.mark.parametrize(("old", "expected"), [(0, []), (20, ["not-fresh"]), (80, None)])
def test_fresh_rows_must_ask_new_questions(old, expected):
    def asked(start, seed):
        return marks(100, 2, seed).with_columns(
            question=pl.format("q{}", pl.int_range(100) + start)
        )

    if expected is None:
        with pytest.raises(OccamError, match="80 values of 'question'"):
            doubts(asked(0, 0), certify_on=asked(100 - old, 1))
    else:
        assert doubts(asked(0, 0), certify_on=asked(100 - old, 1)) == expected


def test_the_old_rows_in_another_order_are_not_fresh():
    with pytest.raises(OccamError, match="not fresh"):
        doubts(marks(200, 8), certify_on=marks(200, 8).reverse())


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("rate", "expected"), [(0.95, ["missing-decides"]), (0.4, [])])
def test_missing_cells_that_decide_the_winner(rate, expected, stream, write):
    half = marks(200, 1, 1, rate)["m0"].scatter(range(100), None)
    assert (
        doubts(write(marks(200, 1).with_columns(half=half).write_csv()), stream=stream) == expected
    )


def test_ids_that_recur_unevenly_are_not_merged_in_silence():
    table = {"question_id": [0] * 30 + [*range(1, 71)], "bot": ["fail"] * 30 + ["pass"] * 70}
    found = select(table)
    assert (serious(found), 'ignore="question_id"' in found.warnings[0].message) == (
        ["repeats"],
        True,
    )
    found = select(table, ignore="question_id")
    assert (found.rows, mistakes(found), found.tried) == (100, {"bot": 30}, 1)


@pytest.mark.parametrize("attempt", [[1, 1, 1], [2, 3, 1], ["b", "a", "a"]])
def test_attempts_whose_numbers_do_not_show_the_first_count_at_their_worst(attempt):
    table = {"id": [1, 1, 2], "attempt": attempt, "a": ["pass", "fail", "pass"]}
    assert mistakes(select(table)) == {"a": 1}


def test_the_worst_of_a_baselines_attempts_is_no_gain_for_the_winner():
    ids = np.repeat(range(100), [2] * 99 + [1])
    table = {"id": ids, "old": np.arange(199) % 2 == 0, "new": np.ones(199, bool)}
    assert not select(table, cells="marks", baseline="old").baseline.better


@pytest.mark.slow
def test_attempts_that_are_sorted_by_score_cannot_lower_the_certificate():
    rng, trials, failures, naive = np.random.default_rng(0), 60, 0, 0
    for _ in range(trials):
        ids = np.repeat(range(100), rng.integers(1, 5, 100))
        table = pl.DataFrame({"id": ids, "a": rng.random(len(ids)) < 0.5}).sort(
            "a", descending=True
        )
        failures += select(table, cells="marks").certificate.upper < 0.5
        naive += select(table.unique("id", keep="first"), cells="marks").certificate.upper < 0.5
    assert failures <= most_failures(trials, 0.05) < naive


@pytest.mark.slow
@pytest.mark.parametrize("name", ["made", *sound.TABLES])
def test_sound_tables_are_seldom_in_doubt(name):
    whole = marks(2000, 6)
    if name != "made":
        whole = pl.read_csv(shared(f"select/{name}.csv"), infer_schema=False)
    assert len(sound.doubts(whole, 50)) <= 1


@pytest.mark.parametrize("name", ["subject_id", "task"])
def test_a_category_by_name_may_still_repeat_its_examples(name):
    table = marks(500, 2, rate=np.repeat(np.arange(100) % 2 * 0.8 + 0.1, 5)).with_row_index("id")
    assert doubts(table.with_columns((pl.col("id") // 5).alias(name))) == ["clusters"]


def test_one_lost_attempt_leaves_the_others_in_order():
    table = {"id": np.repeat(range(20), 2), "attempt": [1, 2] * 20, "a": ["pass", "fail"] * 20}
    assert mistakes(select(pl.DataFrame(table)[1:])) == {"a": 1}


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ({"is_train": [1, 0] * 10}, ["training-rows"]),
        (
            {"id": [f"{part}_{n}" for part in ("train", "test") for n in range(10)]},
            ["training-rows"],
        ),
        ({"topic": ["train travel", "test drive"] * 10}, []),
    ],
)
def test_other_signs_of_training_rows(column, expected):
    assert doubts(marks(20, 2).hstack(pl.DataFrame(column))) == expected
