import math
from itertools import pairwise

import numpy as np
import pytest
from direct_bayes import predictive
from scipy import integrate, optimize, special

from occamkit import OccamError, select, upper_bound, vote
from occamkit.jobs.vote.weights import History, weigh
from occamkit.report.words import percent_up
from occamkit.theory import pac_bayes
from occamkit.theory.logistic import evidence
from occamkit.theory.noise import Half, parse_noise
from occamkit.theory.priors import Dyadic, first_bits
from occamkit.theory.rules import Profile, Settings


def table_of(errors, rows, classes=2, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.arange(rows) % classes
    wrong = rng.random((rows, len(errors))) < errors
    return (labels[:, None] + wrong * rng.integers(1, classes, wrong.shape)) % classes, labels


def posteriors(found):
    return [voter.posterior for voter in sorted(found.voters, key=lambda voter: int(voter.name))]


@pytest.mark.parametrize("noise", ["half", "uniform", "beta:2,3", "fixed:0.2", "rational"])
@pytest.mark.parametrize("classes", [2, 3])
def test_bayes_is_equation_6(noise, classes):
    """``predictive`` is itself checked against direct integration."""
    table, labels = table_of([0.4, 0.2, 0.9, 0.3], 15, classes)
    new = np.random.default_rng(1).integers(classes, size=(20, 4))
    profile = Profile(
        (table != labels[:, None]).sum(axis=0).astype(float), first_bits(Dyadic(), 4), 15, classes
    )
    expected = predictive(new, profile, Settings(parse_noise(noise, classes)))
    found = vote(table, labels, rule="bayes", prior="dyadic", noise=noise, on=new)
    np.testing.assert_allclose(found.probability, expected.max(axis=1), rtol=1e-9)
    assert found.prediction == tuple(map(str, expected.argmax(axis=1)))


@pytest.mark.parametrize("seed", range(4))
def test_safe_bayes_matches_a_row_by_row_integration(seed):
    wrong = np.random.default_rng(seed).random((14, 3)) < [0.15, 0.3, 0.5]
    theta = (np.polynomial.legendre.leggauss(400)[0] + 1) / 4
    width = np.polynomial.legendre.leggauss(400)[1]
    steps = -np.where(wrong[:, :, None], np.log(theta), np.log1p(-theta))
    before = np.cumsum(steps, axis=0) - steps

    def loss(eta):
        weights = width * np.exp(-eta * before)
        return ((weights * steps).sum(axis=(1, 2)) / weights.sum(axis=(1, 2))).sum()

    found = weigh("safe", History.of(wrong), np.log2([3.0] * 3), 2, Settings(Half()))
    assert found.eta == min([1, 0.5, 0.25], key=loss)
    final = np.exp(-found.eta * steps.sum(axis=0)) @ width
    np.testing.assert_allclose(found.posterior[-1], final / final.sum(), rtol=1e-4)


def test_safe_bayes_slows_down_where_the_leader_keeps_changing():
    """Each voter is perfect until it leads, and is then wrong for a spell."""
    wrong = np.arange(200)[:, None] >= np.arange(1, 41) * 5
    wrong &= np.arange(200)[:, None] < np.arange(1, 41) * 5 + 40
    assert weigh("safe", History.of(wrong), np.arange(1.0, 41) * 3, 2, Settings()).eta < 1


def test_gibbs_minimises_its_bound_over_all_posteriors():
    mistakes, bits = np.array([30.0, 28, 35, 50]), np.array([1.0, 4, 2, 3])

    def bound(weights):
        divergence = pac_bayes.divergence_nats(weights, bits)
        return float(pac_bayes.gibbs_bound(weights @ mistakes / 150, 150, divergence, 0.05))

    free = optimize.minimize(lambda x: bound(special.softmax(x)), np.zeros(4), method="Powell")
    rate = pac_bayes.best_gibbs_rate(mistakes, bits, 150, 0.05)
    assert bound(pac_bayes.gibbs_weights(mistakes, bits, rate)) <= free.fun + 1e-8


@pytest.mark.parametrize("noise", ["half", "uniform", "beta:2,3", "fixed:0.2"])
@pytest.mark.parametrize("rows", [6, 400])
def test_scores_of_plus_and_minus_one_give_the_theta_route(noise, rows):
    table, labels = table_of([0.3, 0.28, 0.0, 0.8][: 2 if rows > 6 else 4], rows)
    signs, new = 2.0 * table - 1, np.array([[0, 1, 1, 0], [1, 0, 0, 0]])[:, : table.shape[1]]
    plain = vote(table, labels, rule="bayes", noise=noise, on=new)
    real = vote(signs, labels, rule="bayes", noise=noise, on=2.0 * new - 1, scores=True)
    np.testing.assert_allclose(posteriors(real), posteriors(plain), rtol=1e-9)
    np.testing.assert_allclose(real.probability, plain.probability, rtol=1e-9)
    fit, prior = evidence(signs * (2 * labels[:, None] - 1), parse_noise(noise)), parse_noise(noise)
    np.testing.assert_allclose(
        fit.log2_peak, prior.log2_peak((table != labels[:, None]).sum(0), rows), atol=1e-6
    )


@pytest.mark.parametrize("scale", [0.01, 1, 300])
def test_the_logistic_marginal_matches_numerical_integration(scale):
    margins = np.random.default_rng(0).normal(0.8, 1, (25, 1)) * scale

    def weight(z):
        return 2 * special.expit(z) * special.expit(-z) * special.expit(z * margins).prod()

    edges = np.r_[0, np.geomspace(1e-5, 100, 30)]
    total = sum(integrate.quad(weight, a, b, epsabs=0)[0] for a, b in pairwise(edges))
    assert evidence(margins, Half()).log2_marginal[0] == pytest.approx(math.log2(total), rel=1e-8)


def test_select_judges_scores_by_their_confidence_but_certifies_their_signs():
    labels = np.array(["ham", "spam"] * 20)
    sure, hesitant = np.where(labels == "spam", 0.99, 0.01), np.where(labels == "spam", 0.9, 0.1)
    sure[:2], hesitant[:3] = 1 - sure[:2], [0.51, 0.49, 0.51]
    found = select({"sure": sure, "hesitant": hesitant}, labels, scores=True)
    assert (found.picks["bound"], found.picks["smp"], found.picks["map"]) == (
        "sure",
        "hesitant",
        "hesitant",
    )
    assert found.certificate.upper == upper_bound(2, 40, 1)
    assert "probabilities of 'spam'" in found.reading
    assert select({"a": 1 - sure}, labels, scores=True, positive="ham").winner.mistakes == 2


def test_the_majority_bounds_do_not_cover_negative_weights_or_scores():
    table, labels = table_of([0.2, 0.85], 60)
    for found in vote(table, labels, noise="uniform"), vote(table - 0.5, labels, scores=True):
        assert [each.covers for each in found.certificates] == ["randomised"]


def test_independent_voters_beat_their_winner_and_copies_do_not():
    table, labels = table_of([0.25] * 15, 400)
    found = vote(table, labels, rule="gibbs")
    assert (
        found.sequential.vote_error < found.sequential.winner_error < found.sequential.bayes_ceiling
    )
    assert found.warnings == ()
    copies = vote(table[:, [0, 0]], labels, rule="gibbs")
    assert (copies.effective_voters, copies.warnings[0].code) == (pytest.approx(2), "no-gain")


TABLE = "id,label,a,b\n1,=x,=x,y\n2,y,y,y\n3,=x,=x,=x\n4,y,y,=x\n"


def test_the_command_writes_csv_and_survives_an_unseen_class(cli, write):
    ran = cli("vote", write(TABLE), "--on", write("b,a\n=x,=X\nzebra,y\n,zebra\n", "new.csv"))
    header, *rows = (line.split(",") for line in ran.out.split())
    assert (header, [row[0] for row in rows[:2]]) == (["prediction", "probability"], ["'=x", "y"])
    assert rows[2][0] == "zebra"
    assert "says nothing" in ran.err
    found = cli("vote", "table.csv", "--on", "new.csv", "--json").json
    assert (found["prediction"][:2], len(found["probability"])) == (["=x", "y"], 3)


def test_fresh_rows_count_an_unseen_class_as_predicted_and_a_tie_as_a_mistake(write):
    fresh = write("id,label,b,a\n5,zebra,zebra,zebra\n6,y,,\n7,=x,,\n8,y,yak,yak\n", "new.csv")
    assert vote(write(TABLE), certify_on=fresh).certificates[0].upper == upper_bound(3, 4)


def test_the_bounds_cover_classes_that_training_never_saw():
    def draw(start):
        labels = np.array(
            [f"rare {n}" if n % 3 == 0 else "xy"[n % 2] for n in range(start, start + 300)]
        )
        return {"a": labels, "b": np.where(np.arange(300) % 50, labels, "z")}, labels

    new, truth = draw(300)
    found = vote(*draw(0), on=new, accept="leakage")
    assert (np.array(found.prediction) != truth).mean() <= min(c.upper for c in found.certificates)


def test_a_class_named_none_is_not_skipped_among_fresh_rows():
    old = {"label": ["None", "x"] * 3, "a": ["None", "x"] * 3}
    new = {"label": ["None", "x"], "a": ["x", "x"]}
    assert vote(old, certify_on=new, accept="missing-as-class").certificates[
        0
    ].upper == upper_bound(1, 2)
    assert select(old, certify_on=new, accept="missing-as-class").certificate.upper == upper_bound(
        1, 2
    )


def test_exact_labels_keep_their_spelling():
    table = {"label": ["0.0", "1.0"] * 5, "a": ["0.0", "1.0"] * 5}
    assert vote(table, exact_labels=True, on={"a": ["1.0"]}).prediction == ("1.0",)


def test_probabilities_beside_margins_and_ragged_new_rows_are_refused():
    with pytest.raises(OccamError, match="'p' looks like probabilities"):
        select({"p": [0.1, 0.9] * 15, "m": [-2.0, 2.0] * 15}, [0, 1] * 15, scores=True)
    with pytest.raises(OccamError, match="equal length"):
        vote({"a": [0, 1], "b": [0, 1]}, [0, 1], on={"a": [0, 0, 1], "b": [1]})


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        (TABLE, "--on new.csv", "lacks the voter 'b'"),
        (TABLE, "--certify-on table.csv", "For 4 of 4 rows"),
        ("a,b\npass,fail\n", "", "Marks do not say"),
        ("label,a\nx,pass\ny,fail\n", "", "Marks do not say"),
        ("a,b\n1,0\n", "--cells marks", "Marks do not say"),
        ("label,a\n0,0.3\n1,inf\n", "--scores", "line 3, column 'a': a score must be a finite"),
        ("label,a\n0,0.3\n1,\n", "--scores", "finite"),
        ("label,a\n0,0.3\n1,1\n2,1\n", "--scores", "two classes"),
        ("label,a\n0,0.3\n1,0.6\n", "--scores --on new.csv", "line 3, column 'a': a score"),
        ("label,a\n0,0.3\n1,0.6\n", "--scores --positive 2", "the classes are '0', '1'"),
        (TABLE + "4,y,y,y\n", "", "repeats an example"),
        (TABLE, "--rule mdl", "safe, bayes, gibbs"),
        (TABLE, "--noise rational", "safe needs"),
    ],
)
def test_bad_input_gets_one_message(cli, write, content, flags, cause):
    write("a\n0.5\nnan\n", "new.csv")
    assert cli("vote", write(content), *flags.split()).refused(cause)


def test_a_vote_takes_no_groups():
    with pytest.raises(OccamError, match="no groups"):
        vote({"label": [0, 1], "a": [0, 1], "g": [1, 2]}, group="g")


@pytest.mark.parametrize("labels", [[0, 1, 1, -3], [True, False, True, True], ["0", "x", "x", "0"]])
def test_predict_answers_in_the_type_of_the_labels(labels):
    table = {"a": labels * 5, "b": labels * 5}
    answers = vote(table, labels * 5).predict(table)
    assert list(map(repr, answers)) == list(map(repr, labels * 5))


def test_the_screen_leads_with_the_bound_on_the_vote(cli, write):
    path = write("label,a,b\n" + "x,x,x\ny,y,x\n" * 200 + "y,x,x\n")
    bounds = [each.upper for each in vote(path).certificates if each.covers == "vote"]
    assert f"the vote's true error is at most {percent_up(min(bounds))}" in cli("vote", path).text


@pytest.mark.parametrize("rule", ["bayes", "gibbs"])
def test_listing_only_the_classes_that_voters_name_changes_no_answer(rule, monkeypatch):
    table, labels = table_of([0.2, 0.3, 0.4, 0.5], 300, classes=100)
    short = vote(table, labels, rule=rule, on=table)
    monkeypatch.setattr("occamkit.jobs.vote.ballot._ALWAYS_LISTED", 100)
    whole = vote(table, labels, rule=rule, on=table)
    assert short.prediction == whole.prediction
    assert short.probability == pytest.approx(whole.probability)
