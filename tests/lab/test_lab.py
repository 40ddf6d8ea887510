"""The lab as users meet it."""

import shlex
from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest

from occamkit import lab
from occamkit.lab.problems import NAMES


def test_the_talk_at_a_thousand_rows(cli):
    found = cli("lab", "run", "talk", "--rows", "1000", "--trials", "400", "--json").json
    assert found["format"] == "occamkit.lab/1"
    results = {result["rule"]: result for result in found["results"]}
    errors = {rule: round(result["error"], 2) for rule, result in results.items()}
    assert errors == dict.fromkeys(["map", "smp", "mdl", "erm", "bayes"], 0.3) | {
        "orb": 0.2,
        "bound": 0.2,
    }
    assert (results["bayes"]["p_good"], results["bayes"]["exact"]) == (None, False)
    assert set(results["mdl"]) >= {"rows", "trials", "error_se", "p_good", "p_good_se"}


def test_the_tilted_vote_is_worse_than_every_voter():
    assert lab.run("tilted", 100_000, 6, rules="bayes").results[0].error == pytest.approx(0.69)


@pytest.mark.parametrize(
    "options", [{}, {"penalty": 1.5}, {"classifiers": 99}, {"noise": "fixed:0.4"}]
)
@pytest.mark.parametrize("name", NAMES)
def test_large_samples_reach_the_predicted_limits(name, options):
    for result in lab.run(name, 60_000, 2, **options).results:
        assert result.limit is not None or result.rule == "bayes"
        assert result.limit is None or result.error == pytest.approx(result.limit), result


@pytest.mark.slow
def test_results_depend_on_the_seed_and_not_on_the_workers():
    one, two, other = (
        lab.run("talk", 20, 1200, seed=s, jobs=j) for s, j in [(1, 1), (1, 2), (2, 2)]
    )
    assert one == two
    assert one.results != other.results


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags",
    [
        "--rows 1 --trials 1",
        "--p-hard 0 --eta 0.3",
        "--q 1",
        "--q 0 --a-hard 0",
        "--p-hard 1 --q 1 --a-hard 1 --noise half",
        "--good-error 0 --bad-error 0",
        "--classifiers 2 --prior uniform",
        "--classifiers 2^20000 --prior uniform --good-prior 0.5",
        "--penalty 0 --classifiers 1e30",
        "--penalty sqrt --prior power:3",
        "--penalty 1e12 --noise fixed:0.5",
        "--noise beta:0.1,0.1",
    ],
)
def test_extreme_settings_give_numbers(cli, flags):
    arguments = ["lab", "run", "--rows", "1,40", "--trials", "30", *flags.split()]
    assert all(0 <= r["error"] <= 1 for r in cli(*arguments, "--json").json["results"])
    assert "nan" not in cli(*arguments).out


def test_bayes_does_not_apply_where_the_penalty_leaves_no_prior(cli):
    assert "bayes does not apply" in cli("lab", "run", "--rows", "20", "--penalty", "0.5").text


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("run tallk", "Nearest names: 'talk'"),
        ("run --p-hard 1.5", "p-hard must lie from 0 to 1"),
        ("run --eta nan", "eta must lie from 0 to 1"),
        ("run --bad-error 0.1", "from 0.2 to 0.5"),
        ("run --q 0.1", "from 0.2 to 1"),
        ("run --bad-error 0.3 --q 0.6", "make it 0.36"),
        ("run well-specified --bad-error 0.4", "must be 0.5"),
        ("run --rows 0", "from 1 to 10,000,000"),
        ("run --rows 1e12", "from 1 to 10,000,000"),
        ("run --rows ten", "whole numbers"),
        ("run --trials 0", "trials must be"),
        ("run --classifiers 1", "at least 2"),
        ("run --classifiers 9^999999999", "up to 2^"),
        ("run --prior uniform", "--classifiers"),
        ("run --good-prior 1", "between 0 and 1"),
        ("run --penalty -1", "from 0 to"),
        ("run --rules best", "'best'"),
        ("run --seed -1", "seed"),
        ("run --jobs 0", "jobs"),
        ("run --plot curves.txt", ".svg"),
        ("export --out d --rows 1000000", "from 1 to 10,000"),
        ("export --out d --view real --classifiers 1e9", "4,096"),
        ("export --out table.csv --rows 5", "Cannot write"),
    ],
)
def test_impossible_parameters_get_the_allowed_range(cli, write, flags, cause):
    write("a file, not a folder")
    assert cli("lab", *flags.split()).refused(cause)


def test_plot_draws_the_rules_and_the_limits(cli, tmp_path):
    cli("lab", "run", "--rows", "10,30", "--trials", "20", "--plot", tmp_path / "curves.svg")
    labels = set(ElementTree.parse(tmp_path / "curves.svg").getroot().itertext())
    assert labels >= {"mdl", "bayes", "good classifier: 0.2", "bad classifiers: 0.3"}


@pytest.mark.parametrize("seed", range(3))
def test_an_exported_trial_fools_mdl_in_select(cli, tmp_path, seed):
    said = cli(
        "lab", "export", "talk", "--rows", 1000, "--out", tmp_path / "a b", "--seed", seed
    ).out
    assert "without --bits, a certificate is false" in said
    found = cli(*shlex.split(said.split("Next: occamkit")[1]), "--json").json
    assert found["winner"]["name"] == "good" != found["picks"]["mdl"]
    assert found["warnings"][0]["code"] == "fooled"
    truth = dict(
        pl.read_csv(tmp_path / "a b" / "bits.csv").select("name", "true_error").iter_rows()
    )
    assert all(row["upper"] >= truth[row["name"]] for row in found["table"])


def test_the_three_views_show_one_sample(tmp_path):
    features, experts, real = (
        pl.read_csv(
            lab.export("talk", 200, tmp_path, view=view, classifiers=70)[0], infer_schema=False
        )
        for view in ("features", "experts", "real")
    )
    rows = features.drop("id", "label").rows()
    assert rows == experts.drop("id", "label", "hard").rows()
    assert [Fraction(x) for x in real["x"]] == [Fraction(int("".join(r), 2), 2**70) for r in rows]
    easy = experts.filter(pl.col("hard") == "0")
    assert 50 < len(easy) < 110
    assert (easy["expert_69"] == easy["label"]).all()
    assert not list(Path(tmp_path).glob(".*"))


def test_an_export_is_read_with_its_bits(cli, tmp_path):
    table, bits = lab.export("talk", 50, tmp_path)
    assert cli("select", table).text.startswith("Note (bits)")
    found, told = (cli("select", table, *flags, "--json").json for flags in ([], ["--bits", bits]))
    assert (found["prior"], found["certificate"]) == ("bits", told["certificate"])
    assert cli("select", table, "--tried", 10**6).refused("leave out --tried")
    assert cli("select", table, "--accept", "bits", "--json").json["prior"] == "uniform"
    assert "(bits)" not in cli("select", table, "--bits", bits).text


def test_likely_slips_get_a_hint(cli):
    assert cli("lab", "run", "--rows", "1,000").refused("write 1000")
    assert "write 0.05" in cli("plan", "--margin", 0.1, "--delta", 0.95).err
