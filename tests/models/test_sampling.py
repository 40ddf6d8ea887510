"""Votes over all trees, against enumeration; and their certificates, against a population."""

import json
from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy import stats
from support import ROOT, close_to

import occamkit
from occamkit.models.data import Data
from occamkit.models.options import VOTES, FitOptions
from occamkit.models.parting import lasting_stream
from occamkit.models.storing import load_model, save_model
from occamkit.models.tree import Fork, classify, code_bits
from occamkit.models.trees.methods.vote import draw_voters, gibbs_scores
from occamkit.models.trees.prior import make_prior
from occamkit.models.trees.sampling.partition import TreeSum
from occamkit.models.trees.sampling.posterior import bayes_draws, chords, log_marginals
from occamkit.reading.features.column import Column
from occamkit.theory.pac_bayes import divergence_nats, gibbs_bound, gibbs_weights

STORED = ROOT / "tests" / "stored"
TABLE = STORED / "model-1.csv"
# Classes, depth and splits. Five splits include an opposite pair, a copy and a constant.
SMALL = [(2, 0, 5), (3, 1, 5), (2, 2, 5), (3, 2, 5), (2, 3, 2), (2, 3, 3)]


def small(classes, depth, splits, rows=14):
    rng = np.random.default_rng(rows + classes)
    a, b = rng.random((2, rows)) < 0.5
    tests = np.array([a, b, ~a, b, a & ~a][:splits])
    labels = np.where(rng.random(rows) < 0.7, a ^ b, rng.integers(classes, size=rows))
    bits = -np.log2(rng.dirichlet(np.full(splits, 5)))
    return TreeSum.of(tests, labels, classes, bits, depth), tests, labels


def enumerated(tree_sum, tests, labels):
    """The bits and mistakes of every tree, one entry each."""

    def below(rows, depth):
        bits = [np.full(tree_sum.classes, np.log2(tree_sum.classes) + (depth > 0))]
        wrong = [np.array([(labels[rows] != c).sum() for c in range(tree_sum.classes)])]
        for test, own in zip(tests, tree_sum.split_bits, strict=True) if depth else ():
            yes, no = below(rows & test, depth - 1), below(rows & ~test, depth - 1)
            bits.append(1 + own + np.add.outer(yes[0], no[0]).ravel())
            wrong.append(np.add.outer(yes[1], no[1]).ravel())
        return np.concatenate(bits), np.concatenate(wrong)

    return below(np.ones(len(labels), bool), tree_sum.depth)


def quadrature(rows, classes):
    """Noise rates and weights that integrate the likelihood, a polynomial, without error."""
    nodes, weights = np.polynomial.legendre.leggauss(rows // 2 + 1)
    return (nodes + 1) / 2 * (1 - 1 / classes), weights / 2


def marginals(rows, classes):
    (theta, weights), k = quadrature(rows, classes), np.arange(rows + 1)[:, None]
    return (theta / (classes - 1)) ** k * (1 - theta) ** (rows - k) @ weights


@pytest.mark.parametrize("rows", [1, 14, 150])
@pytest.mark.parametrize("shape", SMALL)
def test_the_sum_matches_enumeration(shape, rows):
    tree_sum, tests, labels = small(*shape, rows)
    bits, wrong = enumerated(tree_sum, tests, labels)
    mass, rates = np.bincount(wrong, 2.0**-bits, rows + 1), np.array([0, 0.03, 1, 6, 90])
    for part in tree_sum.tilted(rates):
        logs = np.log(mass[mass > 0]) - part.rate * np.flatnonzero(mass)
        assert part.log_sum == pytest.approx(np.logaddexp.reduce(logs), abs=1e-9)

    theta, weights = quadrature(rows, tree_sum.classes)
    parts = tree_sum.tilted(np.log((1 - theta) * (tree_sum.classes - 1) / theta))
    evidence = weights @ (np.exp([part.log_sum for part in parts]) * (1 - theta) ** rows)
    assert evidence / (mass @ np.exp(log_marginals(rows, tree_sum.classes, 1))) == close_to(1)
    assert evidence / (mass @ marginals(rows, tree_sum.classes)) == close_to(1)


@pytest.mark.parametrize("eta", [1, 1 / 16])
@pytest.mark.parametrize("classes", [2, 7])
@pytest.mark.parametrize("rows", [1, 2, 40, 5000])
def test_the_chords_never_fall_below_the_marginal(rows, classes, eta):
    logs = log_marginals(rows, classes, eta)
    heights, rates = chords(logs)
    excess = np.logaddexp.reduce(heights - np.outer(np.arange(rows + 1), rates), axis=1) - logs
    assert -1e-9 < excess.min() <= excess.max() < 2
    assert rates.min() > 0


def agrees(counts, chances):
    expected = chances / chances.sum() * counts.sum()
    cell = np.where(expected < 5, expected.argmax(), np.arange(len(counts)))
    counts, expected = np.bincount(cell, counts), np.bincount(cell, expected)
    return stats.chisquare(counts[expected > 0], expected[expected > 0]).pvalue > 1e-3


@pytest.mark.parametrize("shape", [(3, 2, 5), (2, 3, 3)])
def test_draws_follow_the_posterior_in_mistakes_and_bits(shape):
    tree_sum, tests, labels = small(*shape, 30)
    bits, wrong = enumerated(tree_sum, tests, labels)
    chances = 2.0**-bits * marginals(30, tree_sum.classes)[wrong]
    trees, mistakes = zip(*next(bayes_draws(tree_sum, [1], 1200, lasting_stream(0))), strict=True)
    said = [classify(tree, 30, lambda f, rows: tests[f][rows]) for tree in trees]
    assert (said != labels).sum(axis=1).tolist() == list(mistakes)
    assert agrees(np.bincount(mistakes, minlength=31), np.bincount(wrong, chances, 31))
    drawn = [
        int(code_bits(t, tree_sum.split_bits.item, tree_sum.classes, tree_sum.depth)) for t in trees
    ]
    assert agrees(np.bincount(drawn, minlength=60), np.bincount(bits.astype(int), chances, 60))


def test_copies_opposites_and_constants_are_each_drawn_in_their_share():
    tree_sum, tests, labels = small(2, 1, 5)
    bits, wrong = enumerated(tree_sum, tests, labels)
    trees = [0, 1, *(Fork(*each) for each in product(range(5), range(2), range(2)))]
    _, draws = bayes_draws(tree_sum, [0.25, 1], 2000, lasting_stream(0))
    drawn = Counter(tree for tree, _ in draws)
    assert agrees(np.array([drawn[tree] for tree in trees]), 2.0**-bits * marginals(14, 2)[wrong])


def test_the_gibbs_score_finds_the_least_pac_bayes_bound():
    tree_sum, tests, labels = small(2, 2, 5, 150)
    bits, wrong = enumerated(tree_sum, tests, labels)
    rates = np.geomspace(0.1, 3, 200)
    weights = gibbs_weights(wrong, bits, rates)
    bounds = gibbs_bound(weights @ wrong / 150, 150, divergence_nats(weights, bits), 0.05)
    log_sums = np.array([part.log_sum for part in tree_sum.tilted(rates)])
    assert gibbs_scores(rates, log_sums, 150, 0.05).min() == pytest.approx(bounds.min(), abs=1e-4)


def weak_signal(rng, rows):
    values = rng.standard_normal((4, rows))
    labels = (values[0] + values[1] ** 2 + rng.standard_normal(rows) > 1).astype(int)
    order = labels.argsort(kind="stable")  # As many files are.
    columns = [Column(f"x{j}", "number", each[order]) for j, each in enumerate(values)]
    return Data(columns, labels[order], [0, 1], "y", 4)


@pytest.mark.parametrize("vote", VOTES)
@pytest.mark.usefixtures("one_shuffle")
def test_the_voters_ignore_the_certifying_rows(vote):
    data, other = (weak_signal(np.random.default_rng(seed), 100) for seed in (0, 1))
    prior = make_prior(data, FitOptions(depth=2, thresholds=6, vote=vote), False)
    for ours, theirs in zip(data.columns, other.columns, strict=True):
        theirs.values[prior.reserved] = ours.values[prior.reserved]
    other.labels[:] = 1 - data.labels
    other.labels[prior.reserved] = data.labels[prior.reserved]
    changed = make_prior(other, prior.options, False)
    assert (changed.splits, draw_voters(changed)) == (prior.splits, draw_voters(prior))


@pytest.mark.slow
@pytest.mark.parametrize("vote", VOTES)
def test_a_vote_saves_predicts_and_verifies(vote, cli, tmp_path):
    path, page = tmp_path / "vote.json", tmp_path / "vote.html"
    flags = "--vote", vote, "--thresholds", 4, "--tried", 2, "--out", path, "--html", page
    assert "the stored vote's true error" in cli("fit", TABLE, "--label", "outcome", *flags).text
    assert "is not itself certified" in page.read_text(encoding="utf-8")
    assert "Verified: the vote's" in cli("verify", path, TABLE).text
    said = cli("predict", path, TABLE, "--json").json["prediction"]
    truth = [line.split(",")[-1] for line in TABLE.read_text().splitlines()[1:]]
    model = load_model(path)
    assert (np.array(said) != truth).sum() == model.mistakes
    wrong = round(model.certificate.error * 24)
    assert model.certificate.upper == close_to(stats.beta.ppf(0.975, wrong + 1, 24 - wrong))
    assert cli("sql", path).refused("vote")


@pytest.mark.parametrize("vote", VOTES)
def test_a_model_rests_on_no_stream_that_numpy_may_change(vote, cli, monkeypatch, tmp_path):
    path = tmp_path / "vote.json"
    cli("fit", TABLE, "--label", "outcome", "--depth", 1, "--vote", vote, "--out", path)
    monkeypatch.setattr(np.random, "default_rng", None)
    monkeypatch.setattr(np.random, "Generator", None)
    assert cli("verify", path, TABLE).status == 0


def test_the_stored_vote_verifies_until_a_voter_is_changed(cli, tmp_path):
    stored, path = STORED / "model-1-vote.json", tmp_path / "vote.json"
    assert cli("verify", stored, TABLE).status == 0
    model = load_model(stored)
    first, *rest = model.vote.voters
    voters = (replace(first, draws=first.draws + 1), *rest)
    save_model(replace(model, vote=replace(model.vote, voters=voters)), path)
    assert "misstates its vote" in cli("verify", path, TABLE).text
    for damaged in None, {"rate": 1, "voters": []}:
        path.write_text(json.dumps({**json.loads(stored.read_text()), "vote": damaged}))
        assert cli("predict", path, TABLE).refused("damaged")


def test_the_estimator_gives_the_probabilities_of_a_vote(tmp_path):
    X = np.random.default_rng(0).standard_normal((90, 2))
    y = np.array(["a", "b", "c"])[(X > 0).sum(axis=1)]
    model = occamkit.OccamTreeClassifier(2, vote="bayes").fit(X, y)
    chances = model.predict_proba(X)
    assert np.allclose(chances.sum(axis=1), 1)
    assert (model.classes_[chances.argmax(axis=1)] == model.predict(X)).all()
    assert model.score(X, y) > 0.9
    model.save(tmp_path / "vote.json")
    assert (occamkit.load(tmp_path / "vote.json").predict_proba(X) == chances).all()


@pytest.mark.parametrize("vote", VOTES)
def test_two_rows_are_enough(vote):
    model = occamkit.OccamTreeClassifier(vote=vote).fit([[0], [1]], [0, 1])
    assert model.certificate_.upper >= 0.95


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--vote all", "bayes, gibbs or safe"),
        ("--vote bayes --depth 4", "at most 3"),
        ("--vote bayes --certify code", "holdout"),
        ("--vote bayes --rule mdl", "no rule"),
        ("--vote bayes --look-ahead", "look-ahead"),
        ("--vote bayes --time-limit 1", "time limit"),
    ],
)
def test_options_that_a_vote_cannot_honour(flags, cause, cli):
    assert cli("fit", TABLE, "--label", "outcome", *flags.split()).refused(cause)


def test_a_sum_that_is_too_large_is_refused():
    X = np.random.default_rng(0).standard_normal((40, 1000))
    with pytest.raises(occamkit.OccamError, match="too large"):
        occamkit.OccamTreeClassifier(vote="bayes").fit(X, np.arange(40) % 2)
