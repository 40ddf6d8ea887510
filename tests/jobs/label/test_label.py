"""A gate and a pick from few labels, through a function and through a sheet."""

import math
import re

import numpy as np
import polars as pl
import pytest
from made import named
from pools import filled, pool_of
from scipy import special, stats
from support import codes, refusal

from occamkit import OccamError, compare, label, select
from occamkit.theory.steering import chances_to_differ, first_alike, next_rows

PAIR = {"old": "m1", "new": "m0"}
FLAGS = "--old", "m1", "--new", "m0"
TABLE, ASK = pool_of()
LABELS = [ASK({"id": n}) for n in range(len(TABLE))]
DIFFERING = TABLE.filter(pl.col("m0") != pl.col("m1"))["id"].to_list()
MANY, ASK_MANY = pool_of(2000, (0.3, 0.1, 0.12, 0.4, 0.45), classes=("a", "b", "c"))


def asked_by(table, ask, **options):
    asked = []
    found = label(table, lambda row: asked.append(row) or ask(row), **options)
    return found, [row["id"] for row in asked]


def test_all_differing_rows_are_as_good_as_all_rows():
    found, asked = asked_by(TABLE, ASK, **PAIR)
    full = compare(TABLE, LABELS, **PAIR)
    assert (sorted(asked), found.labelled, found.old_score) == (DIFFERING, len(DIFFERING), None)
    for key in "gain", "gain_at_least", "gain_at_most", "fixed", "broken", "verdict", "rows":
        assert getattr(found, key) == pytest.approx(getattr(full, key))
    assert found.changes().equals(full.changes())


@pytest.mark.parametrize("options", [{"group": "ward"}, {"by": "task", "each": True}])
def test_that_holds_with_groups_and_slices_but_a_budget_does_not(options):
    table = TABLE.with_columns(
        ward=named("w", np.arange(600) // 3), task=named("t", np.arange(600) % 2)
    )
    found, full = label(table, ASK, **PAIR, **options), compare(table, LABELS, **PAIR, **options)
    assert found.gain_at_least == pytest.approx(full.gain_at_least)
    with pytest.raises(OccamError, match="only independent rows"):
        label(table, pytest.fail, budget=50, **PAIR, **options)


@pytest.mark.parametrize("budget", [40, 5000])
def test_a_budget_multiplies_two_exact_bounds_even_if_it_covers_all(budget):
    found, asked = asked_by(TABLE, ASK, budget=budget, **PAIR)
    count, size = len(DIFFERING), min(budget, len(DIFFERING))
    assert (len({*asked}), {*asked} <= {*DIFFERING}, found.method) == (size, True, "differing")
    low, high = (
        stats.beta.ppf(0.005, count, 601 - count),
        stats.beta.isf(0.005, count + 1, 600 - count),
    )
    least = 2 * stats.beta.ppf(0.045, found.fixed, found.broken + 1) - 1
    most = 2 * stats.beta.isf(0.045, found.fixed + 1, found.broken) - 1
    assert found.gain_at_least == pytest.approx(least * (low if least > 0 else high))
    assert found.gain_at_most == pytest.approx(most * (high if most > 0 else low))
    assert found.gain == pytest.approx((found.fixed - found.broken) / size * count / 600)


@pytest.mark.parametrize("budget", [None, 50])
def test_candidates_that_never_differ_need_no_label(budget, cli, write, tmp_path):
    table = TABLE.with_columns(m1="m0")
    found = label(table, pytest.fail, budget=budget, **PAIR)
    assert (found.verdict, found.labelled, found.gain) == ("not-worse", 0, 0)
    ran = cli("label", write(table.write_csv()), *FLAGS, "--out", "sheet.csv")
    assert (ran.status, "none needs a label" in ran.err) == (0, True)
    assert ran.text.startswith("Passed")
    assert not (tmp_path / "sheet.csv").exists()
    assert label(table, ASK, budget=40).certificate.rows == 40


def test_the_order_of_rows_and_columns_does_not_choose_the_draw():
    shuffled = MANY.sample(fraction=1, shuffle=True, seed=1).select(MANY.columns[::-1])
    for options in {"budget": 40, **PAIR}, {"budget": 40}:
        (_, asked), (_, again) = (asked_by(each, ASK_MANY, **options) for each in (MANY, shuffled))
        assert asked == again != asked_by(MANY, ASK_MANY, seed=1, **options)[1]


def test_a_pick_is_certified_on_its_random_half_under_the_steered_prior():
    found, asked = asked_by(MANY, ASK_MANY, budget=120)
    rows = MANY[asked].drop("id").to_numpy() != np.array([[ASK_MANY({"id": n})] for n in asked])
    random, steered = rows[:60].sum(axis=0), rows[60:].sum(axis=0)
    winner = int(found.winner.name[1:])
    assert (random + steered)[winner] == (random + steered).min()
    mass = 0.9 * special.softmax(-steered.astype(float))[winner] + 0.1 / 5
    upper = stats.beta.isf(0.05 * mass, random[winner] + 1, 60 - random[winner])
    assert (len({*asked}), found.labelled, found.certificate.rows) == (120, 120, 60)
    assert found.certificate.upper == pytest.approx(upper)
    assert found.winner.bits == pytest.approx(-math.log2(mass))
    last = MANY[asked[-20:]]
    assert (last["m1"] != last["m2"]).mean() > 0.5 > (MANY["m1"] != MANY["m2"]).mean()


def test_the_rows_that_certify_do_not_steer():
    _, asked = asked_by(MANY, ASK_MANY, budget=80)
    _, again = asked_by(
        MANY, lambda row: "a" if row["id"] in asked[:40] else ASK_MANY(row), budget=80
    )
    _, other = asked_by(
        MANY, lambda row: "a" if row["id"] in asked[40:] else ASK_MANY(row), budget=80
    )
    assert again == asked != other


def test_the_chance_to_differ_is_that_of_two_draws():
    rng = np.random.default_rng(0)
    answers, mistakes = rng.integers(3, size=(50, 6)), rng.integers(4, size=6).astype(float)
    weights = special.softmax(-mistakes)
    plain = [weights @ (row[:, None] != row) @ weights for row in answers]
    assert chances_to_differ(first_alike(answers), mistakes) == pytest.approx(plain)


def test_a_pick_takes_a_requirement_and_a_baseline():
    found = label(MANY, ASK_MANY, budget=400, require="accuracy>=0.75", baseline="m4")
    assert (set(found.requirements.qualified) <= {"m1", "m2"}, bool(found)) == (True, True)
    assert found.baseline.better


@pytest.mark.parametrize("options", [PAIR, {"budget": 30}])
def test_whoever_labels_sees_no_answer(options):
    table = MANY.with_columns(
        text=named("a ticket, number ", range(2000)),
        age=pl.int_range(2000) + 0.5,
        m0_reasoning=named("because ", range(2000)),
        confidence=pl.int_range(2000) / 2000,
    )
    rows = []
    label(table, lambda row: rows.append(row) or ASK_MANY(row), **options)
    n = rows[0]["id"]
    assert rows[0] == {"id": n, "text": f"a ticket, number {n}", "age": n + 0.5}
    with pytest.raises(OccamError, match="would sway"):
        label(table, ASK_MANY, show="m3", **options)


def test_a_table_without_ids_has_its_rows_numbered_from_one():
    found = label(TABLE.drop("id"), lambda row: LABELS[row["row"] - 1], **PAIR)
    assert found.gain == label(TABLE, ASK, **PAIR).gain


def test_skipped_rows_count_against_both_limits():
    """Skipping just the rows that the change broke must not make it look better."""
    table, full = TABLE.rename({"m0": "m1", "m1": "m0"}), None
    full = label(table, ASK, **PAIR)
    found = label(
        table, lambda row: None if table["m0"][row["id"]] != ASK(row) else ASK(row), **PAIR
    )
    assert (found.gain_at_least, found.missing) == (pytest.approx(full.gain_at_least), full.broken)
    assert found.gain_at_most > full.gain_at_most
    assert "skipped-rows" in codes(found)
    hard = MANY["m1"] != pl.Series([ASK_MANY({"id": n}) for n in range(2000)])
    skipping = label(
        MANY, lambda row: None if hard[row["id"]] else ASK_MANY(row), budget=200, gaps="wrong"
    )
    assert skipping.winner.error > 0.03


def test_a_missing_or_nearly_matching_answer_is_no_sure_mistake():
    table = TABLE.with_columns(
        m1=pl.when(pl.col("id") % 7 == 0).then(pl.col("m1") + ".").otherwise("m1")
    )
    table = table.with_columns(
        pl.when(pl.col("id") % 50 == 1).then(None).otherwise("m1").alias("m1")
    )
    options = {**PAIR, "accept": "missing-decides"}
    found, full = label(table, ASK, **options), compare(table, LABELS, **options)
    assert found.gain_at_least == pytest.approx(full.gain_at_least)


def test_each_label_is_kept_as_it_comes_and_never_asked_twice(tmp_path):
    asked = []

    def failing(row):
        if len(asked) == 25:
            raise ConnectionError
        asked.append(row["id"])
        return ASK_MANY(row)

    with pytest.raises(ConnectionError):
        label(MANY, failing, budget=40, out=tmp_path / "sheet.csv")
    found, later = asked_by(MANY, ASK_MANY, out=tmp_path / "sheet.csv")
    whole, every = asked_by(MANY, ASK_MANY, budget=40)
    assert (asked + later, found.certificate) == (every, whole.certificate)


def test_an_error_does_not_take_the_labels_along(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with pytest.raises(OccamError) as caught:
        label(TABLE, lambda row: "spma" if row["id"] == DIFFERING[0] else ASK(row), **PAIR)
    assert caught.value.code == "unknown-class"
    path = re.search(r"are in (\S+)\. ", caught.value.__notes__[0])[1]
    assert label(TABLE, pytest.fail, out=path, accept="unknown-class").labelled == len(DIFFERING)


@pytest.fixture
def gate_sheet(cli, write):
    write(TABLE.write_csv(), "pool.csv")
    ran = cli("label", "pool.csv", *FLAGS, "--budget", 60, "--out", "sheet.csv")
    assert (ran.status, "Fill in the label of 60 rows" in ran.text) == (0, True)
    assert f"differ on {len(DIFFERING)} of 600 rows. This takes 60 labels" in ran.err
    filled("sheet.csv", ASK)
    return pl.read_csv("sheet.csv", infer_schema=False)


def test_a_gate_through_a_sheet(gate_sheet, cli):
    expected = label(TABLE, ASK, budget=60, **PAIR).gain_at_least
    for command in ["label", "pool.csv", "--out"], ["compare", "pool.csv", "--labels"]:
        assert cli(*command, "sheet.csv", "--json").json["gain_at_least"] == expected
    assert compare("pool.csv", "sheet.csv").gain_at_least == expected
    assert compare(TABLE, "sheet.csv", old="m0", new="m1").gain_at_most == -expected


def test_the_forecast_is_the_margin_of_an_even_split(cli, write):
    table = pl.DataFrame({"id": range(900), "m0": [0, 1, 1] * 300, "m1": [1, 1, 1] * 300})
    said = cli("label", write(table.write_csv()), *FLAGS, "--out", "sheet.csv").err
    found = label(table, lambda row: row["id"] % 2, **PAIR)
    points = float(re.search(r"a margin of ([\d.]+) points", said)[1])
    assert points == pytest.approx(-100 * found.gain_at_least, abs=0.01)


def test_a_pick_through_a_sheet_goes_in_rounds(cli, write):
    path, rounds = write(MANY.write_csv()), 0
    while (found := cli("label", path, "--budget", 300, "--out", "sheet.csv", "--json").json).get(
        "waiting"
    ):
        if rounds:
            assert cli("select", path, "--labels", "sheet.csv").refused("is not finished")
        filled("sheet.csv", ASK_MANY)
        rounds += 1
    assert (rounds, found["labelled"], found["winner"]["name"] in ("m1", "m2")) == (4, 300, True)
    assert select(path, "sheet.csv").certificate.upper == found["certificate"]["upper"]
    assert cli("compare", path, "--labels", "sheet.csv", *FLAGS).refused("drawn to pick a winner")
    assert cli("select", path, "--labels", "sheet.csv", "--measure", "recall").refused(
        "most accurate"
    )
    pl.read_csv("sheet.csv").select("id", "label").write_csv("bare.csv")
    assert refusal(select, path, "bare.csv").code == "chosen-labels"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("select pool.csv --labels sheet.csv", "neither's accuracy"),
        ("compare pool.csv --labels sheet.csv --measure recall", "neither is the row's class"),
        ("compare pool.csv --labels sheet.csv --planned-rows 900", "plan alone must choose"),
        ("compare pool.csv --people sheet.csv --old m0 --new m1", "holds labels"),
        ("compare other.csv --labels sheet.csv", "for another table"),
        ("label other.csv --out sheet.csv", "for another table"),
        ("label pool.csv --out sheet.csv --budget 90", "was begun with --budget 60"),
        ("label pool.csv --out sheet.csv --seed 3", "was begun with --seed 0"),
        ("label pool.csv --out other.csv --budget 50", "no sheet"),
        ("label pool.csv --out pool.csv --budget 50", "would overwrite"),
        ("label pool.csv --out new.csv", "Say how many rows"),
        ("label pool.csv --out new.csv --budget 12", "Give at least 20"),
        ("label pool.csv --out new.csv --budget 3 --old m0 --new m1", "Give at least 10"),
        ("label pool.csv --out new.csv --old m0 --new m0", "are the same"),
        ("label pool.csv --out new.csv --budget 50 --margin 0.1", "only with --old"),
        ("label labelled.csv --out new.csv --budget 50", "already has labels"),
    ],
)
def test_bad_input(command, cause, gate_sheet, cli, write, tmp_path):
    write(pool_of(seed=1)[0].write_csv(), "other.csv")
    write(TABLE.with_columns(label=pl.Series(LABELS)).write_csv(), "labelled.csv")
    before = {path: path.read_bytes() for path in tmp_path.glob("*.csv")}
    assert cli(*command.split()).refused(cause)
    assert {path: path.read_bytes() for path in tmp_path.glob("*.csv")} == before


def test_labelling_more_than_the_plan_is_refused(gate_sheet, cli):
    more = next(n for n in DIFFERING if str(n) not in gate_sheet["id"])
    extra = pl.DataFrame({"id": [str(more)], "label": [LABELS[more]]})
    pl.concat([gate_sheet, extra], how="diagonal").write_csv("sheet.csv")
    assert cli("compare", "pool.csv", "--labels", "sheet.csv").refused("the plan did not ask for")


def test_a_deleted_row_is_a_skipped_one_and_is_asked_again(gate_sheet, cli):
    gate_sheet[5:].write_csv("sheet.csv")
    assert compare("pool.csv", "sheet.csv").missing == 5
    assert cli("label", "pool.csv", "--out", "sheet.csv", "--json").json["waiting"] == 5


def test_plain_labels_in_a_file_of_their_own(cli, write):
    labels = pl.DataFrame({"id": range(600), "answer": LABELS}).sample(300, shuffle=True, seed=0)
    path, own = write(TABLE.write_csv()), write(labels.write_csv(), "labels.csv")
    together = TABLE.join(labels.rename({"answer": "label"}), "id")
    options = {"measure": "f1", "positive": "spam"}
    assert select(path, own, **options).measure == select(together, **options).measure
    found = cli("compare", path, "--labels", own, *FLAGS, "--json").json
    assert found["gain_at_least"] == compare(together, **PAIR).gain_at_least
    write("id,label\n7,ham\n9000,ham\n", "labels.csv")
    assert cli("select", path, "--labels", own).refused("line 3: table.csv has no id '9000'")
    write("id,label\n7,ham\n7,spam\n", "labels.csv")
    assert cli("select", path, "--labels", own).refused("conflicting labels")


def test_a_pattern_of_answers_gets_a_second_label_only_when_that_is_due():
    pattern, rng = np.arange(400) % 20, np.random.default_rng(0)
    drawn = next_rows(np.ones(400), pattern, np.arange(10), 10, rng)
    assert (pattern[drawn] >= 10).all()
    assert next_rows(np.array([0, 1.0, 0]), np.arange(3), np.arange(0), 10, rng).tolist() == [1]


def test_an_answer_that_cannot_be_saved_is_named(tmp_path):
    def ask_and_open_the_sheet(row):
        (tmp_path / "~$gate.csv").touch()
        return "dear"

    with pytest.raises(OccamError, match="open in Excel") as caught:
        label(TABLE, ask_and_open_the_sheet, out=tmp_path / "gate.csv", **PAIR)
    assert "'dear'" in caught.value.__notes__[0]


def test_the_forecast_of_a_pick_counts_the_rounds_to_come(cli, write):
    write(MANY.write_csv(), "answers.csv")
    ran = cli("label", "answers.csv", "--budget", "200", "--out", "pick.csv")
    assert "at most 200 labels, to pick among 5" in " ".join(ran.err.split())


@pytest.mark.parametrize("missing", [None, "NULL"])
def test_cannot_tell_is_never_a_label(missing):
    table = {"id": range(200), "m1": [f"a{n}" for n in range(200)]}
    table["m0"] = [f"{'a' if n % 2 else 'b'}{n}" for n in range(200)]
    found = label(table, lambda row: None, **PAIR, missing=missing)
    assert (found.labelled, found.verdict, codes(found)) == (0, "undecided", ["skipped-rows"])
    assert found.gain_at_least < -0.5


def test_a_gate_knows_no_score_in_a_slice_either():
    table = TABLE.with_columns(task=pl.col("id") % 2)
    found = label(table, ASK, by="task", **PAIR)
    assert [(each.old_score, each.new_score) for each in found.slices] == [(None, None)] * 2
    assert "100.00%" not in str(found)


def test_broken_rows_are_not_counted_on_a_sample(tmp_path):
    with pytest.raises(OccamError, match="counts broken rows"):
        label(TABLE, ASK, budget=20, most_broken=30, **PAIR)
    label(TABLE, ASK, budget=20, out=tmp_path / "gate.csv", **PAIR)
    with pytest.raises(OccamError, match="counts broken rows"):
        compare(TABLE, tmp_path / "gate.csv", most_broken=30)


@pytest.mark.parametrize("budget", [None, 40])
def test_what_gaps_mean_can_be_said_after_labelling(tmp_path, budget):
    is_gap = pl.col("id") % 10 == 0
    table = TABLE.with_columns(
        pl.when(~is_gap).then(pl.col(name)).alias(name) for name in ("m0", "m1")
    )
    sheet, waived = tmp_path / "gate.csv", {"accept": "missing-decides"}
    unsure = label(table, ASK, budget=budget, out=sheet, **PAIR, **waived)
    found = compare(table, sheet, gaps="wrong")
    assert found.gain_at_least > unsure.gain_at_least
    if budget is None:
        full = compare(table, LABELS, gaps="wrong", **PAIR)
        assert found.gain_at_least == pytest.approx(full.gain_at_least)


def test_a_sheet_that_does_not_exist_is_named(tmp_path):
    with pytest.raises(OccamError, match=r"There is no file .*gate\.csv"):
        compare(TABLE, tmp_path / "gate.csv")
