"""Contenders, baselines, the learned prior, groups, fresh rows, the estimate and plans."""

import math
import runpy
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import ROOT, shared

import occamkit
from occamkit import OccamError, select, upper_bound
from occamkit.theory.paired import sign_test


def losses(errors, rows, seed=0):
    return np.random.default_rng(seed).random((rows, len(errors))) < errors


def as_table(table, **more):
    return {**more, **{f"m{j}": column for j, column in enumerate(table.T)}}


@pytest.mark.parametrize(
    ("name", "cells", "most"),
    [("sst2_prompts", None, 4), ("cifar10_1_models", None, 5), ("swebench_marks", "marks", 3)],
)
def test_contenders_on_real_tables(name, cells, most):
    found = select(shared(f"select/{name}.csv"), cells=cells)
    assert (len(found.contenders), found.contenders[0]) == (most, found.winner.name)


@given(st.integers(0, 60), st.integers(0, 60), st.floats(0.01, 30))
def test_the_sign_test_is_exact(wins, defeats, nats):
    p = Fraction(
        sum(math.comb(wins + defeats, k) for k in range(defeats + 1)), 2 ** (wins + defeats)
    )
    assert sign_test(wins, defeats, nats) == (p <= math.exp(-nats))


@pytest.mark.parametrize(("tried", "pairs"), [(None, 11), (40, 40 * 39)])
def test_contenders_are_those_that_scipy_does_not_reject(tried, pairs):
    table = losses(np.linspace(0.2, 0.45, 12), 300)
    best = table[:, table.sum(axis=0).argmin()]
    differ = [((other & ~best).sum(), (other != best).sum()) for other in table.T]
    p = [stats.binomtest(k, n, alternative="greater").pvalue if n else 1 for k, n in differ]
    found = select(table, cells="losses", tried=tried)
    assert set(found.contenders) == {str(j) for j in range(12) if p[j] > 0.05 / pairs}
    assert 1 < len(found.contenders) < 12


def test_duplicates_are_contenders_and_count_as_tried():
    found = select(losses([0.1, 0.5], 200)[:, [0, 1, 0]], cells="losses")
    assert (found.contenders, found.tried) == (("0", "2"), 3)
    assert found.warnings == ()


def test_a_clear_gain_is_certified_and_a_small_one_gets_a_number_of_rows():
    table = as_table(losses([0.1, 0.3, 0.12], 600))
    clear, close, itself = (
        select(table, cells="losses", baseline=b).baseline for b in ("m1", "m2", "M0")
    )
    assert (clear.better, clear.rows_needed, close.better) == (True, None, False)
    assert close.gain_at_least < 0 < clear.gain_at_least < clear.gain
    assert close.rows_needed > 600
    assert (itself.name, itself.better, itself.rows_needed) == ("m0", False, None)


@pytest.mark.slow
@pytest.mark.usefixtures("remembered")
@pytest.mark.parametrize("scale", [1, 0.5])
def test_the_rows_needed_give_about_the_promised_power(scale):
    population, rng = losses([0.2, 0.27], 200, seed=3) * scale, np.random.default_rng(0)
    needed = select(population, cells="losses", baseline="1", tried=20).baseline.rows_needed
    samples = (population[rng.integers(200, size=needed)] for _ in range(100))
    wins = sum(
        select(each, cells="losses", baseline="1", tried=20).baseline.better for each in samples
    )
    assert 65 <= wins <= 95


def test_the_learned_split_follows_the_ids_and_the_seed():
    table, ids = losses(np.linspace(0.2, 0.4, 9), 205), np.array([f"q{n}" for n in range(205)])
    order = np.random.default_rng(0).permutation(205)

    def run(rows, seed):
        return select(
            as_table(table[rows], id=ids[rows]), cells="losses", prior="learned", seed=seed
        )

    found = run(slice(None), 0)
    assert found == run(order, 0)
    assert found.certificate != run(order, 1).certificate
    assert (found.certificate.rows, found.winner.mistakes) == (164, table.sum(axis=0).min())
    assert sum(2**-row.bits for row in found.table) == pytest.approx(1)
    mistakes = round(found.certificate.error * 164)
    assert found.certificate.upper == upper_bound(mistakes, 164, found.winner.bits)


def test_the_learned_split_follows_the_sample_and_not_its_layout():
    table = pl.DataFrame(losses([0.2, 0.25, 0.3], 100) * 1).with_row_index("id")
    first, turned = (
        select(each, cells="losses", prior="learned").certificate
        for each in (table, table.reverse().select(reversed(table.columns)))
    )
    assert (first, first.rows) == (turned, 80)


def test_groups_count_equally_and_are_the_units(cli, write):
    table = write("id,repo,a,b\n1,x,1,0\n2,x,1,0\n3,x,0,0\n4,y,0,1\n")
    found = cli("select", table, "--cells", "losses", "--group", "repo", "--json").json
    assert (found["rows"], found["groups"], found["certificate"]["rows"]) == (4, 2, 2)
    assert found["winner"] == {"name": "a", "mistakes": 2, "error": pytest.approx(1 / 3), "bits": 1}
    # The average of 0, 2/3 and 1 exceeds u with the chance 3 (1 - u)^2.
    assert found["certificate"]["upper"] == pytest.approx(1 - (0.025 / 3) ** 0.5)
    text = cli("select", table, "--cells", "losses", "--group", "repo").text
    assert "true accuracy on an average group" in text
    assert "independent groups like those you will meet" in text
    assert "on an average group, any of the 2" in text
    assert "needs at least 10 groups" in text


def test_fresh_rows_alone_certify():
    old, new = losses([0.1, 0.3, 0.4], 200), losses([0.2, 0.5, 0.1], 300, seed=1)
    table = as_table(old, id=np.arange(200))
    fresh = as_table(new, id=np.arange(200, 500))
    found = select(table, cells="losses", certify_on=fresh, baseline="m1")
    assert found.certificate.upper == upper_bound(new[:, 0].sum(), 300)
    assert (found.winner.name, found.estimate, found.contenders) == (
        "m0",
        new[:, 0].mean(),
        ("m2",),
    )
    assert found.baseline.gain == pytest.approx(new[:, 1].mean() - new[:, 0].mean())
    assert [row.upper is None for row in found.table] == [False, True, True]
    alone = select(table, cells="losses", certify_on={"m0": new[:, 0]}, ignore="m2")
    assert (alone.certificate.upper, alone.contenders) == (found.certificate.upper, None)


OLD = "id,repo,a,b\n1,x,pass,fail\n2,y,pass,pass\n"


def test_ids_that_merely_restart_go_among_the_assumptions(cli, write):
    flags = ["select", write(OLD), "--certify-on", write("id,a\n1,pass\n3,fail\n", "new.csv")]
    assert cli(*flags).refused("For 1 of 2 rows", "'1'", "--ids-restart")
    text = cli(*flags, "--ids-restart").text
    assert "whose ids merely restart" in text
    assert "50.00% on the 2 fresh rows that certify" in text


def test_fresh_predictions_without_labels_are_never_read_as_marks():
    with pytest.raises(OccamError, match="has no labels"):
        select({"label": ["pass", "fail"], "a": ["pass"] * 2}, certify_on={"a": ["pass"] * 9})


def test_the_learned_prior_refuses_a_table_that_may_have_been_pruned():
    with pytest.raises(OccamError, match="pruned"):
        select({"a": [0, 1, 0], "b": [1, 1, None]}, cells="losses", prior="learned")


def test_the_same_table_is_never_fresh():
    table = losses([0.2, 0.3], 50)
    with pytest.raises(OccamError, match="not fresh"):
        select(table, cells="losses", certify_on=table, ids_restart=True)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--baseline bb", "Nearest names: 'b'"),
        ("--group rep", "Nearest names: 'repo'"),
        ("--prior learned --tried 9", "only with the uniform prior"),
        ("--prior learned --ignore b", "needs every candidate"),
        ("--prior learned --certify-on new.csv", "need no prior"),
        ("--certify-on new.csv --baseline b", "lacks the baseline"),
        ("--certify-on new.csv --group repo", "the 'repo' is also in"),
        ("--certify-on new.csv --group repo --ids-restart", "the 'repo' is also in"),
        ("--ids-restart", "--certify-on"),
        ("--html table.csv", "would overwrite"),
        ("--seed -1", "seed"),
    ],
)
def test_bad_options_get_one_message(cli, write, flags, cause):
    write("id,repo,a\n3,y,pass\n", "new.csv")
    assert cli("select", write(OLD), *flags.split()).refused(cause)


@pytest.mark.parametrize(
    "flags", ["", "--prior learned", "--baseline b", "--group id --baseline b"]
)
@pytest.mark.parametrize("row", ["1,pass,fail", "1,fail,fail"])
def test_one_row_gets_plain_statements(cli, write, flags, row):
    arguments = ["select", write(f"id,a,b\n{row}\n"), *flags.split()]
    assert cli(*arguments, "--json").json["estimate"] is None
    assert "needs at least 10" in cli(*arguments).text


@pytest.mark.slow
@pytest.mark.usefixtures("remembered")
def test_the_estimate_removes_the_luck_among_equals():
    found = [select(losses([0.3] * 50, 100, seed), cells="losses") for seed in range(60)]
    assert np.mean([each.winner.error for each in found]) < 0.22
    assert np.mean([each.estimate for each in found]) == pytest.approx(0.3, abs=0.015)


@pytest.mark.parametrize("prior", ["uniform", "dyadic"])
def test_the_estimate_matches_a_plain_bootstrap(prior):
    table, rng, scores = losses(np.linspace(0.35, 0.25, 8), 60), np.random.default_rng(1), []
    found = select(table, cells="losses", prior=prior, rule="orb")
    bits = np.array([row.bits for row in sorted(found.table, key=lambda row: row.name)])
    for drawn in rng.integers(60, size=(4000, 60)):
        score = table[drawn].mean(axis=0) + np.sqrt((bits * math.log(2) + math.log(60)) / 120)
        scores.append(np.delete(table, drawn, axis=0)[:, score == score.min()].mean())
    assert found.estimate == pytest.approx(np.mean(scores), abs=0.012)


@pytest.mark.parametrize(
    ("margin", "error", "tried"), [(0.1, 0.13, 1), (0.08, 0.5, 30), (0.05, 0, 1e6)]
)
def test_plan_gives_the_fewest_rows(margin, error, tried):
    def fits(rows):
        mistakes = math.ceil(Fraction(str(error)) * rows)
        return stats.binom.cdf(mistakes, rows, error + margin) <= 0.05 / tried

    rows = occamkit.plan(margin, error=error, tried=tried).rows
    assert fits(rows)
    assert not any(map(fits, range(1, rows)))


def test_the_plan_command(cli):
    assert (
        "Label 2,780 independent rows"
        in cli("plan", "--margin", 0.02, "--error", 0.1, "--tried", 100).text
    )
    assert cli("plan", "--margin", 1e-4, "--tried", "1e30", "--json").json["rows"] > 10**9
    assert cli("plan", "--margin", 2).refused("write 0.02")


def test_the_optuna_example_runs():
    whole_space, fresh = runpy.run_path(ROOT / "examples" / "optuna_search.py")["search"](trials=12)
    assert (whole_space.winner.bits, whole_space.estimate) == (8, None)
    assert whole_space.winner.error < whole_space.certificate.upper < 0.1
    assert fresh.certificate.fresh
