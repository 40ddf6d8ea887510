"""Rows that a candidate has seen: training rows, folds, seeds, and fresh rows that are not."""

import numpy as np
import polars as pl
import pytest
from made import marks, named, predictions
from support import mended, refusal, serious

from occamkit import compare, race, select, upper_bound, vote

TRAINED = np.arange(200) % 4 > 0


def picked(table, **options):
    return select(table, cells="marks", estimate=False, **options)


@pytest.mark.parametrize(
    "column",
    [
        {"split": np.where(TRAINED, "Train", "test")},
        {"zz": np.where(TRAINED, "training set", "dev")},
        {"set": np.where(TRAINED, "train", "")},
        {"is_train": TRAINED},
        {"isTrain": TRAINED},
        {"train_mask": TRAINED},
        {"is_holdout": ~TRAINED},
        {"used_for_training": np.where(TRAINED, "yes", "no")},
        {"dataset": np.where(TRAINED, "train", "oot")},
        {"path": [f"data/{'train' if seen else 'val'}/{n}.png" for n, seen in enumerate(TRAINED)]},
        {"is_test": (~TRAINED).astype(int)},
        {"id": [f"{'train' if seen else 'test'}_{n}" for n, seen in enumerate(TRAINED)]},
    ],
)
@pytest.mark.parametrize("ignored", [False, True])
def test_training_rows_are_left_out(column, ignored):
    table = marks(200).with_columns(m1=pl.Series(TRAINED) | (pl.col("m0") & pl.col("m1")))
    marked = table.hstack(pl.DataFrame(column))
    found = picked(marked, ignore=[*column.keys() - {"id"}] * ignored)
    assert (found.winner.name, found.rows, mended(found)) == ("m0", 50, ["training-rows"])
    assert found.certificate == picked(table.filter(~TRAINED)).certificate
    assert picked(marked, accept="training-rows").winner.name == "m1"


@pytest.mark.parametrize(
    "column", [{"split": ["train"] * 200}, {"topic": ["train travel", "test drive"] * 100}]
)
def test_other_mentions_of_training_change_nothing(column):
    assert picked(marks(200).hstack(pl.DataFrame(column))).rows == 200


def test_a_class_may_be_called_train():
    assert select(predictions(200, classes=["train", "test", "bus"])).rows == 200


def test_a_vote_leaves_them_out_and_a_race_refuses():
    table = predictions(200).with_columns(split=np.where(TRAINED, "train", "test"))
    assert vote(table).rows == 50
    assert serious(race, ["a"], table.with_row_index("x"), lambda *_: 1) == "training-rows"


FOLD = np.arange(500) % 5


@pytest.mark.parametrize("column", [{"fold": FOLD}, {"cv_fold": named("f", FOLD)}, {"split": FOLD}])
def test_each_fold_has_its_share_of_delta(column):
    table = predictions(500).with_columns(**column)
    wrong = (table["m0"] != table["label"]).to_numpy()
    each = [upper_bound(wrong[k == FOLD].sum(), 100, bits=1, delta=0.01) for k in range(5)]
    found = select(table)
    assert found.certificate.upper == pytest.approx(np.mean(each), rel=1e-9)
    assert found.measure.at_least == pytest.approx(1 - np.mean(each), rel=1e-9)
    assert (found.folds, found.tried, "over 5 folds" in str(found)) == (5, 2, True)
    assert select(table, accept="folds").certificate.upper == pytest.approx(
        upper_bound(wrong.sum(), 500, bits=1)
    )


def test_a_gain_is_bounded_fold_by_fold():
    table = predictions(500).with_columns(fold=FOLD)
    each = [compare(table.filter(fold=k), old="m1", new="m0", delta=0.01) for k in range(5)]
    found = compare(table, old="m1", new="m0")
    assert found.gain_at_least == pytest.approx(np.mean([part.gain_at_least for part in each]))
    assert found.gain_at_most == pytest.approx(np.mean([part.gain_at_most for part in each]))


@pytest.mark.parametrize(
    ("job", "options"),
    [
        (vote, {}),
        (select, {"by": "task"}),
        (select, {"planned_rows": 900}),
        (select, {"prior": "learned"}),
    ],
)
def test_what_takes_no_folds_is_refused(job, options):
    table = predictions(500).with_columns(fold=FOLD, task=named("t", np.arange(500) % 2))
    table = table if "by" in options else table.drop("task")
    error = refusal(job, table, **options)
    assert (error.code, "Keep the rows of one fold" in str(error)) == ("folds", True)
    assert job(table.filter(fold=0), **options).rows == 100


def test_the_claim_names_its_seeds():
    table = marks(300).with_columns(id=np.arange(300) // 3, seed=np.arange(300) % 3)
    for found in picked(table), compare(table, old="m0", new="m1", cells="marks"):
        assert (found.runs, mended(found)) == (3, ["seeds"])
        assert "as the mean of these 3 runs" in " ".join(str(found).split())
    assert picked(table.rename({"seed": "attempt"})).runs is None


@pytest.mark.parametrize("name", ["question", "id", "user"])
@pytest.mark.parametrize("old", [1, 20, 80])
def test_fresh_rows_that_the_first_table_has_are_left_out(name, old):
    first = marks(100).with_columns(named("q", range(100)).alias(name))
    fresh = marks(100, seed=1).with_columns(named("q", range(100 - old, 200 - old)).alias(name))
    found = picked(first, certify_on=fresh)
    assert mended(found) == ["not-fresh"]
    assert found.certificate == picked(first, certify_on=fresh[old:]).certificate
    assert picked(first, certify_on=fresh, accept="not-fresh").certificate.rows == 100


def test_ids_that_count_from_the_start_are_old_rows_only_if_the_results_agree():
    every = marks(300).with_row_index("id")
    assert picked(every[:100], certify_on=every).certificate.rows == 200
    others = marks(300, seed=1).with_row_index("id")
    assert "ids_restart=True" in str(refusal(picked, every[:100], certify_on=others))
    assert picked(every[:100], certify_on=others, ids_restart=True).certificate.rows == 300


def test_a_hill_climb_is_refused_until_its_search_is_counted():
    draws = np.random.default_rng(0).random((200, 2000)) < 0.5
    scores = draws.sum(axis=0)
    climb = draws[:, np.unique(np.maximum.accumulate(scores), return_index=True)[1]]
    assert (climb.shape[1] >= 5, serious(picked, climb)) == (True, "hill-climb")
    assert (
        picked(climb, tried=2000).measure.at_least
        < 0.5
        < picked(climb, accept="hill-climb").measure.at_least
    )


def test_words_that_only_look_like_a_split():
    department = np.array(["training", "dev", "sales"])[np.arange(200) % 3]
    path = [f"images/{'train' if seen else 'bus'}/{n}.png" for n, seen in enumerate(TRAINED)]
    table = predictions(200).with_columns(department=department, path=pl.Series(path))
    assert select(table).rows == 200
    assert serious(select, table.with_columns(is_valid=~TRAINED)) == "training-rows"
    renamed = select(table.with_columns(is_validation=~TRAINED))
    assert renamed.certificate.upper == select(table.filter(~TRAINED)).certificate.upper


def own_columns(layout, write, name, *versions):
    """Two candidates, each with its own cells in a column."""
    tables = [
        marks(200, 1, seed)
        .select(pl.int_range(200).alias("id"), correct="m0")
        .with_columns(pl.Series(name, own))
        for seed, own in enumerate(versions)
    ]
    if layout == "long":
        return pl.concat(each.with_columns(model=pl.lit(f"m{n}")) for n, each in enumerate(tables))
    return [write(each.write_csv(), f"{stem}.csv") for each, stem in zip(tables, "ab", strict=True)]


@pytest.mark.parametrize("layout", ["files", "long"])
def test_only_rows_that_no_candidate_learned_from_count(layout, write):
    other = np.arange(200) < 100
    splits = (np.where(seen, "train", "test") for seen in (TRAINED, other))
    assert picked(own_columns(layout, write, "split", *splits)).rows == (~TRAINED & ~other).sum()


@pytest.mark.parametrize("layout", ["files", "long"])
def test_candidates_with_different_folds_are_refused(layout, write):
    fold = np.arange(200) % 5
    assert picked(own_columns(layout, write, "fold", fold, fold)).folds == 5
    assert serious(picked, own_columns(layout, write, "fold", fold, np.sort(fold))) == "folds"


def test_people_on_both_sides_of_a_split_are_refused():
    table = marks(200).with_columns(is_train=TRAINED)
    apart, across = named("p", np.arange(200) % 20), named("p", np.arange(200) // 8)
    assert picked(table.with_columns(patient=apart)).groups == 5
    assert serious(picked, table.with_columns(patient=across)) == "seen-in-training"
    assert picked(table.with_columns(patient=across), accept="seen-in-training").rows == 50
    assert (
        serious(picked, marks(200).with_columns(patient=across, fold=np.arange(200) % 4)) == "folds"
    )


@pytest.mark.parametrize("name", ["id", "ticket_id", "test_name", "comment_text"])
def test_the_first_tables_training_rows_are_not_fresh(name):
    first = marks(200).with_columns(named("k", range(200)).alias(name), is_train=TRAINED)
    fresh = marks(160, seed=1).with_columns(named("k", range(100, 260)).alias(name))
    assert picked(first, certify_on=fresh).certificate.rows == 60


def test_other_ways_to_write_folds(write, tmp_path):
    fold, table = np.arange(200) % 5, predictions(200).with_row_index("id")
    (tmp_path / "cv").mkdir()
    for n in range(5):
        write(table.filter(fold == n).write_csv(), f"cv/fold_{n}.csv")
    expected = select(table.with_columns(fold=fold)).certificate.upper
    for same in (
        "cv",
        table.with_columns(strat_fold=fold),
        table.with_columns(zz=named("Fold", fold)),
    ):
        assert select(same).certificate.upper == expected
    assert select(table.with_columns(skin_fold=fold * 7 + 12)).folds is None


@pytest.mark.parametrize("gaps", [None, "wrong", "skip"])
@pytest.mark.parametrize(("counter", "lost"), [("seed", 0.01), ("seed", 0.2), ("attempt", 0.2)])
def test_an_absent_run_is_as_a_blank_one(counter, lost, gaps):
    rng = np.random.default_rng(0)
    run, model = np.arange(1200) % 3, np.repeat(["x", "z"], 600)
    right = rng.random(1200) < np.where(model == "z", 0.9, np.where(run == 0, 0.99, 0.4))
    table = pl.DataFrame(
        {"id": np.arange(1200) % 600 // 3, "model": model, counter: run, "correct": right}
    )
    gone = pl.Series((rng.random(1200) < lost) & (model == "x"))
    blank = table.with_columns(correct=pl.when(~gone).then("correct"))
    absent, same = (picked(each, gaps=gaps) for each in (table.filter(~gone), blank))
    assert gone.any()
    assert (absent.winner.name, absent.rows) == ("z", same.rows)
    assert [row.mistakes for row in absent.table] == pytest.approx(
        [row.mistakes for row in same.table]
    )


@pytest.mark.parametrize("layout", ["files", "long"])
def test_a_candidate_that_learned_from_every_row(layout, write):
    table = own_columns(layout, write, "split", ["train"] * 200, ["test"] * 200)
    assert serious(picked, table) == "training-rows"


def test_a_baseline_without_folds_hides_none(write):
    table = own_columns("long", write, "fold", [""] * 200, named("", np.arange(200) % 5))
    assert picked(table).folds == 5


def test_a_folder_of_folds_for_each_candidate(write, tmp_path):
    table = marks(200).with_row_index("id")
    for name in "m0", "m1":
        (tmp_path / "cv" / name).mkdir(parents=True)
        for n, part in enumerate(table.select("id", correct=name).iter_slices(50)):
            write(part.write_csv(), f"cv/{name}/fold_{n}.csv")
    found, same = picked("cv"), picked(table.with_columns(fold=np.arange(200) // 50))
    assert (found.candidates, found.folds, found.certificate) == (2, 4, same.certificate)


@pytest.mark.parametrize("gaps", [None, "wrong", "skip"])
def test_retries_with_the_next_seed_count_by_the_first(gaps):
    tries = np.minimum(np.random.default_rng(0).geometric(0.7, 300), 3)
    ids, seeds = np.repeat(np.arange(300), tries), np.concatenate([*map(np.arange, tries)])
    found = picked({"id": ids, "seed": seeds, "a": seeds == tries[ids] - 1}, gaps=gaps)
    assert (found.rows, found.winner.mistakes, found.runs) == (300, (tries > 1).sum(), None)


def test_retries_under_one_seed():
    runs = marks(600, 1).with_columns(id=np.arange(600) // 3, seed=np.arange(600) % 3, attempt=1)
    again = runs.filter(~pl.col("m0")).with_columns(m0=True, attempt=2)
    table = pl.concat([runs, again])
    assert picked(table).certificate == picked(runs).certificate
    assert serious(picked, table.drop("attempt")) == "repeats"


@pytest.mark.parametrize("gaps", [None, "wrong", "skip"])
def test_one_setting_that_looks_retried_leaves_the_others_seeds_averaged(gaps):
    """The worst passes only once, with its last seed. And x is good only with its first."""
    seed, model = np.arange(1800) % 3, np.repeat(["x", "z", "worst"], 600)
    rate = np.select([model == "worst", model == "z", seed == 0], [0, 0.8, 0.95], 0.5)
    right = np.append(np.random.default_rng(0).random(1799) < rate[:-1], True)
    table = pl.DataFrame(
        {"id": np.arange(1800) % 600 // 3, "model": model, "seed": seed, "correct": right}
    )
    found = picked(table[1:], gaps=gaps)
    errors = {row.name: row.error for row in found.table}
    assert (found.winner.name, found.runs) == ("z", None)
    assert errors["x"] == pytest.approx(1 - right[:600].mean(), abs=0.005)
