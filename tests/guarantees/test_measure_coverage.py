"""How often the measures, requirements, thresholds and ranks are certified falsely.

Each naive control does the same without paying for its choice, and must fail too often.
"""

import math
from itertools import product

import numpy as np
import pytest
from scipy import special, stats
from support import most_failures
from trials import select_answers, select_losses

from occamkit.evidence.measures import MEASURES
from occamkit.theory.share_gain import NUISANCE_SHARE, PairedShares

pytestmark = pytest.mark.slow
DELTA, TRIALS = 0.2, 80
MOST = most_failures(TRIALS, DELTA)
SHARE, RECALL, SPECIFICITY = 0.3, 0.8, 0.7


def truth_of(name):
    tp, tn = SHARE * RECALL, (1 - SHARE) * SPECIFICITY
    fn, fp = SHARE - tp, 1 - SHARE - tn
    f1, other_f1 = (2 * hits / (2 * hits + fp + fn) for hits in (tp, tn))
    return {
        "accuracy": tp + tn,
        "recall": RECALL,
        "precision": tp / (tp + fp),
        "specificity": SPECIFICITY,
        "npv": tn / (tn + fn),
        "f1": f1,
        "balanced-accuracy": (RECALL + SPECIFICITY) / 2,
        "macro-f1": (f1 + other_f1) / 2,
    }[name]


def tied(rng, rows=200, candidates=100):
    labels = (rng.random(rows) < SHARE).astype(int)
    right = rng.random((rows, candidates)) < np.where(labels, RECALL, SPECIFICITY)[:, None]
    return labels, np.where(right, labels[:, None], 1 - labels[:, None])


@pytest.mark.parametrize(
    ("name", "sliced"),
    [*product(MEASURES, [False]), ("precision", True), ("balanced-accuracy", True)],
)
def test_the_limits_the_contenders_and_the_baseline_among_exact_ties(name, sliced):
    rng, truth, failed, naive = np.random.default_rng(1), truth_of(name), np.zeros(4), 0
    options = {"slices": np.arange(200) % 3 == 0} if sliced else {}
    trials = TRIALS // (2 if sliced else 1)
    for _ in range(trials):
        labels, answers = tied(rng, candidates=600 if name == "macro-f1" else 100)
        found = select_answers(labels, answers, measure=name, delta=DELTA, baseline="0", **options)
        failed += (
            max(row.at_least for row in found.table) > truth,
            min(row.at_most for row in found.table) < truth,
            "1" not in found.contenders,
            found.baseline.gain_at_least > 0,
        )
        alone = select_answers(
            labels, answers[:, [int(found.winner.name)]], measure=name, delta=DELTA, **options
        )
        naive += alone.measure.at_least > truth
    assert failed.max() <= most_failures(trials, DELTA) < naive


def test_joint_requirements_need_no_division():
    """Half of the candidates just miss the recall, and the others the specificity."""
    rng, ours, naive = np.random.default_rng(2), 0, 0
    require = [f"recall>={RECALL + 1e-6}", f"specificity>={SPECIFICITY + 1e-6}"]
    for _ in range(TRIALS * 2):
        labels, answers = tied(rng, 400, 30)
        answers[labels == 1, :15], answers[labels == 0, 15:] = 1, 0
        found = select_answers(labels, answers, require=require, delta=DELTA)
        ours += bool(found.requirements.qualified)
        naive += select_answers(
            labels, answers[:, [int(found.winner.name)]], require=require, delta=DELTA
        ).requirements.met
    assert 0 < ours <= most_failures(TRIALS * 2, DELTA) < naive


def test_every_slice_needs_no_division():
    rng, ours, naive, topic = np.random.default_rng(3), 0, 0, np.arange(600) % 6
    for _ in range(TRIALS):
        labels, answers = tied(rng, 600, 5)
        answers[topic > 0] = labels[topic > 0, None]
        options = {"require": f"recall>={RECALL + 1e-6}", "delta": DELTA}
        ours += bool(
            select_answers(
                labels, answers, topic, require_each=True, **options
            ).requirements.qualified
        )
        naive += bool(select_answers(labels, answers, **options).requirements.qualified)
    assert 0 < ours <= MOST < naive


def at_threshold(threshold):
    """The true measures, where logits are normal about 1 or -1."""
    cut = special.logit(min(threshold, 1))
    recall, alarms = stats.norm.sf(cut, [1, -1])
    flagged = SHARE * recall + (1 - SHARE) * alarms
    return {
        "recall": recall,
        "specificity": 1 - alarms,
        "precision": SHARE * recall / max(flagged, 1e-300),
    }


@pytest.mark.parametrize(
    ("wanted", "measure"),
    [
        ({"recall": 0.8}, "specificity"),
        ({"precision": 0.7}, "recall"),
        ({"recall": 0.7, "specificity": 0.7}, "npv"),
        ({"recall": 0.7, "precision": 0.5}, "specificity"),
        ({"recall": 0.8414, "specificity": 0.8414}, "accuracy"),  # No threshold meets both.
    ],
)
def test_a_tuned_threshold(wanted, measure):
    rng, failed, naive = np.random.default_rng(4), np.zeros(2), 0
    require = [f"{name}>={level}" for name, level in wanted.items()]
    for _ in range(TRIALS):
        labels = (rng.random(400) < SHARE).astype(int)
        scores = special.expit(rng.normal(2 * labels[:, None] - 1, size=(400, 2)))
        found = select_answers(
            labels, scores, tune_threshold=True, require=require, measure=measure, delta=DELTA
        )
        true = at_threshold(found.threshold)
        error = SHARE * (1 - true["recall"]) + (1 - SHARE) * (1 - true["specificity"])
        unfit = any(true[name] < level for name, level in wanted.items())
        failed += bool(found.requirements.qualified) and unfit, error > found.certificate.upper
        naive += any(unfit_by_eye(labels, each, wanted) for each in scores.T)
    assert failed.max() <= MOST < naive


def unfit_by_eye(labels, scores, wanted):
    """Whether some threshold looks fit on the sample, and is not."""
    order = np.argsort(-scores)
    found, flagged = labels[order].cumsum(), np.arange(1, len(labels) + 1)
    seen = {
        "recall": found / found[-1],
        "precision": found / flagged,
        "specificity": 1 - (flagged - found) / (labels == 0).sum(),
    }
    fit = scores[order][np.all([seen[name] >= level for name, level in wanted.items()], axis=0)]
    return any(
        at_threshold(cut)[name] < level
        for cut in [*fit[:1], *fit[-1:]]
        for name, level in wanted.items()
    )


@pytest.mark.parametrize("name", ["accuracy", "precision"])
def test_ranks(name):
    """All eight are tied, so any rank that is ruled out is ruled out falsely."""
    rng, ours, naive = np.random.default_rng(5), 0, 0
    for _ in range(TRIALS // 2):
        labels, answers = tied(rng, 300, 8)
        found = select_answers(labels, answers, measure=name, all=True, delta=DELTA)
        ours += any(row.ranks != (1, 8) for row in found.table)
        ends = [int(row.name) for row in (found.table[0], found.table[-1])]
        naive += (
            found.table[0].observed
            > select_answers(
                labels, answers[:, ends[1:]], measure=name, delta=DELTA
            ).measure.at_most
        )
    assert ours <= most_failures(TRIALS // 2, DELTA) < naive


def test_ranks_of_graded_scores():
    rng, ours, naive = np.random.default_rng(6), 0, 0
    for _ in range(TRIALS // 2):
        losses = rng.beta(2, 2, (100, 8))
        ours += any(
            row.ranks != (1, 8) for row in select_losses(losses, all=True, delta=DELTA).table
        )
        order = losses.sum(axis=0).argsort()
        naive += stats.ttest_rel(*losses[:, order[[0, -1]]].T, alternative="less").pvalue < DELTA
    assert ours <= most_failures(TRIALS // 2, DELTA) < naive


@pytest.mark.parametrize("seed", range(4))
def test_the_paired_test_of_shares_at_the_true_gain(seed):
    """The control takes the observed gain for the true one."""
    rng, draws = np.random.default_rng(seed), 4000
    chances = rng.dirichlet(np.full(9, 0.7)).reshape(3, 3)
    joint = rng.multinomial(300, chances.ravel(), draws).reshape(-1, 3, 3)
    first, second = (
        each[1] / each[1:].sum() for each in (chances.sum(axis=1), chances.sum(axis=0))
    )
    _, hits, misses = joint.sum(axis=1).T
    each_side = DELTA * NUISANCE_SHARE / 2
    paired = PairedShares(
        first=np.repeat([np.nan, 1, 0], 3)[None],
        second=np.tile([np.nan, 1, 0], 3)[None],
        counts=joint.reshape(-1, 9).astype(float),
        units=300,
        low=np.nan_to_num(stats.beta.ppf(each_side, hits, misses + 1), nan=0),
        high=np.nan_to_num(stats.beta.isf(each_side, hits + 1, misses), nan=1),
        nats=np.full(draws, -math.log(DELTA * (1 - NUISANCE_SHARE))),
    )
    assert paired.exceeds(first - second).sum() <= most_failures(draws, DELTA)
    assert paired.exceeds(first - second - 0.3).mean() > 0.7
    own, theirs = (
        each[:, 1] / each[:, 1:].sum(axis=1) for each in (joint.sum(axis=2), joint.sum(axis=1))
    )
    assert (own - theirs > first - second).sum() > most_failures(draws, DELTA)
