"""How often a claim about groups is false, for the class measures, thresholds, gains and looks.

A group is easy or hard for a candidate as a whole. Each naive control takes its rows as
independent.
"""

from functools import cache

import numpy as np
import polars as pl
import pytest
from scipy import special
from support import most_failures

from occamkit import compare, select
from occamkit.evidence.answers import Answers, AnswerSource
from occamkit.evidence.budget import Budget
from occamkit.evidence.design import Design, Partition
from occamkit.evidence.limits import limits, upper_limits
from occamkit.evidence.measures import MEASURES
from occamkit.evidence.sample import InMemory
from occamkit.evidence.table import Table
from occamkit.evidence.terms import terms

pytestmark = pytest.mark.slow
DELTA, SIZE = 0.1, 100
CLASS_MEASURES = [name for name in MEASURES if name != "accuracy"]


def drawn(rng, groups, skills=(1.0, 1.0)):
    """Each row's group, its label, and each candidate's probability of the class 1."""
    group = np.arange(groups).repeat(SIZE)
    labels = (rng.random(len(group)) < rng.uniform(0.2, 0.6, groups)[group]).astype(int)
    skill = rng.normal(skills, 2.0, (groups, len(skills)))[group]
    logits = skill * (2 * labels[:, None] - 1) + rng.normal(size=skill.shape) / 2
    return group, labels, special.expit(logits)


def table_of(group, labels, scores, *, grouped=True, sliced=False, planned=None, cut=0.5):
    said = (scores >= cut).astype(np.int8)
    groups, slices = Partition(group) if grouped else None, Partition(group % 2) if sliced else None
    design = Design(len(group), groups, slices, planned=planned)
    answers = AnswerSource.of(Answers(["0", "1"], labels, said))
    return Table(InMemory(said != labels[:, None]), design, answers, 1, right_or_wrong=True)


@cache
def population(skills=(1.0, 1.0)):
    return drawn(np.random.default_rng(0), 20_000, skills)


@cache
def true_losses(name, skills=(1.0, 1.0), **how):
    return terms(table_of(*population(skills), **how), MEASURES[name]).observed()


@pytest.mark.parametrize(
    ("name", "sliced"), [*((name, False) for name in CLASS_MEASURES), ("precision", True)]
)
def test_a_level(name, sliced):
    rng, trials, failed = np.random.default_rng(1), 120, np.zeros((2, 2))
    truths = [true_losses(name, grouped=grouped)[0] for grouped in (True, False)]
    for _ in range(trials):
        sample = drawn(rng, 60)
        for n, grouped in enumerate([True, False]):
            table = table_of(*sample, grouped=grouped, sliced=sliced)
            found = limits(terms(table, MEASURES[name], 0), Budget(DELTA))
            failed[n] += found.upper[0] < truths[n], found.lower[0] > truths[n]
    assert failed[0].max() <= most_failures(trials, DELTA) < failed[1].max()


@pytest.mark.parametrize("name", ["recall", "precision", "f1", "balanced-accuracy"])
def test_a_gain(name):
    rng, trials, failed, skills = np.random.default_rng(2), 100, np.zeros(2), (1.5, 0.7)
    truths = [-np.diff(true_losses(name, skills, grouped=grouped)) for grouped in (True, False)]
    for _ in range(trials):
        sample = drawn(rng, 60, skills)
        for n, grouped in enumerate([True, False]):
            pair = terms(table_of(*sample, grouped=grouped), MEASURES[name], 0, against=1)
            failed[n] += upper_limits(pair, Budget(DELTA))[0] < truths[n][0]
    assert failed[0] <= most_failures(trials, DELTA) < failed[1]


@pytest.mark.parametrize("name", ["accuracy", "precision"])
def test_looks_at_a_table_that_grows_by_whole_groups(name):
    """Here the control has the groups, but no plan."""
    rng, trials, failed, truth = np.random.default_rng(3), 110, np.zeros(2), true_losses(name)[0]
    for _ in range(trials):
        sample = drawn(rng, 320, skills=(1.0,))
        looks = [[part[: groups * SIZE] for part in sample] for groups in 5 * 2 ** np.arange(7)]
        for n, planned in enumerate([80, None]):
            each = (terms(table_of(*look, planned=planned), MEASURES[name], 0) for look in looks)
            failed[n] += any(upper_limits(one, Budget(DELTA))[0] < truth for one in each)
    assert failed[0] <= most_failures(trials, DELTA) < failed[1]


def frame(group, labels, scores):
    return pl.DataFrame({"ward": group, "label": labels, "a": scores[:, 0]})


@pytest.mark.parametrize("required", ["recall", "precision"])
def test_a_tuned_threshold(required):
    rng, trials, failed, passed = np.random.default_rng(4), 30, np.zeros(2), 0
    other = "specificity" if required == "recall" else "recall"
    options = {"scores": True, "tune_threshold": True, "measure": other, "positive": "1"}
    few = [part[: 4000 * SIZE] for part in population()]
    for _ in range(trials):
        table = frame(*drawn(rng, 60))
        for n, how in enumerate([{"group": "ward"}, {"ignore": "ward", "accept": "clusters"}]):
            found = select(table, require=f"{required}>=0.6", delta=DELTA, **options, **how)
            at_the_cut = table_of(*few, grouped=n == 0, cut=found.threshold)
            is_unfit = terms(at_the_cut, MEASURES[required], 0).observed()[0] > 0.4
            failed[n] += found.requirements.met and is_unfit
            passed += n == 0 and found.requirements.met
    assert failed[0] <= most_failures(trials, DELTA)
    assert failed[0] < failed[1]
    assert passed > 0 or required == "precision"


@pytest.mark.parametrize("name", ["precision", "npv", "f1", "macro-f1"])
def test_a_gate_at_a_true_loss_of_just_its_margin(name):
    """On independent rows. The control passes whatever was observed to be within the margin."""
    rng, trials, ours, naive, skills = np.random.default_rng(5), 60, 0, 0, (1.0, 0.8)
    margin = float(np.diff(true_losses(name, skills, grouped=False))[0])
    options = {"measure": name, "margin": margin, "delta": DELTA}
    if name != "macro-f1":
        options["positive"] = "1"
    _, labels, scores = population(skills)
    for _ in range(trials):
        rows = rng.integers(len(labels), size=1001)
        table = {
            "label": labels[rows],
            "old": scores[rows, 0] >= 0.5,
            "new": scores[rows, 1] >= 0.5,
        }
        found = compare(
            {k: v.astype(int) for k, v in table.items()}, old="old", new="new", **options
        )
        ours, naive = ours + found.passed, naive + (found.gain > -margin)
    assert ours <= most_failures(trials, DELTA) < naive
