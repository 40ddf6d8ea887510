"""With exact ties and a look after every batch, each statement of a race seldom ever fails.

Each control falls into one of the traps, and must fail too often.
"""

import math

import numpy as np
import pytest
from support import most_failures

from occamkit import race, upper_bound
from occamkit.evidence.basis import Basis, Raced
from occamkit.jobs.race import course
from occamkit.jobs.race.course import Course, CourseRow, RacePlan
from occamkit.jobs.race.standing import Marks, Standing
from occamkit.jobs.race.statements import RaceStatements

pytestmark = pytest.mark.slow

DELTA, ERROR = 0.2, 0.3
BASIS = Basis(Raced(baseline=False))


def looks(losses, *, park=False, baseline=None):
    """The statements after each batch."""
    rows, count = losses.shape
    names, graded = tuple(map(str, range(count))), losses.dtype != bool
    terms = {"delta": DELTA, "seed": 0, "park": park, "graded": graded, "exact_share": not graded}
    plan = RacePlan(
        names=names, digests=names, planned=rows, capped=True, baseline=baseline, **terms
    )
    marks, standing = Marks(Course(plan, [CourseRow("", "", 0)] * rows)), Standing.at_start(plan)
    marks.losses[:] = losses.T
    while standing.rows < rows:
        marks.known[standing.called, standing.rows : standing.look] = True
        standing = standing.caught_up(marks)
        yield RaceStatements(standing, marks)


@pytest.mark.parametrize(("graded", "park"), [(False, False), (False, True), (True, False)])
def test_every_statement_among_exact_ties(graded, park):
    rng, trials, failed, naive = np.random.default_rng(0), 60, np.zeros(3), 0
    for _ in range(trials):
        losses = rng.random((60, 12)) < ERROR
        losses = (
            np.where(losses, 1 - ERROR / 2 * (1 - ERROR) / ERROR, ERROR / 2) if graded else losses
        )
        wrong, fooled = np.zeros(3, bool), False
        for said in looks(losses, park=park, baseline="0"):
            upper, gain = said.certificate(BASIS).upper, said.gain_over(0)[1]
            wrong |= [upper < ERROR, 1 not in said.contenders, gain > 0]
            fooled |= said.totals[said.winner] / said.standing.rows < ERROR - 0.05
        failed, naive = failed + wrong, naive + fooled
    assert failed.max() <= most_failures(trials, DELTA) < naive


def test_the_winner_is_as_near_the_best_as_it_says():
    """One candidate is truly the best, and the many that trail it are often luckier."""
    rng, trials, ours, naive = np.random.default_rng(1), 60, 0, 0
    truth = np.append(ERROR - 0.05, np.full(29, ERROR))
    for _ in range(trials):
        every = list(looks(rng.random((60, 30)) < truth))
        ours += any(said.winner != 0 and said.within() < 0.05 for said in every)
        naive += every[-1].winner != 0
    assert ours <= most_failures(trials, DELTA) < naive


def test_the_survivors_cannot_have_the_bits_or_the_weight_of_those_that_left():
    rng, trials, ours, bits, weight = np.random.default_rng(2), 60, 0, 0, 0
    for _ in range(trials):
        *_, said = looks(rng.random((200, 400)) < ERROR, park=True)
        running, losses = said.standing.running, said.marks.losses[said.winner]
        ours += said.certificate(BASIS).upper < ERROR
        bits += upper_bound(int(losses.sum()), 200, math.log2(len(running)), DELTA) < ERROR
        share = said.weights[said.winner] / said.weights[running].sum()
        weight += upper_bound(int(losses[20:].sum()), 180, -math.log2(share), DELTA) < ERROR
    assert ours <= most_failures(trials, DELTA) < min(bits, weight)


def test_a_row_cannot_choose_its_own_leader():
    rng, trials, ours, naive = np.random.default_rng(3), 100, 0, 0
    for _ in range(trials):
        losses = rng.random((100, 100)) < ERROR
        *_, said = looks(losses)
        ours += 0 not in said.contenders
        led = losses.cumsum(axis=0) == losses.cumsum(axis=0).min(axis=1, keepdims=True)
        behind = losses[:, 0] - (losses * led).sum(axis=1) / led.sum(axis=1)
        wealth = np.mean([np.cumprod(1 + s * behind) for s in (0.8, 0.4, 0.2, 0.1, 0.05)], axis=0)
        naive += wealth.max() >= 1 / (0.8 * DELTA)
    assert ours <= most_failures(trials, DELTA) < naive


def test_sorted_rows_are_shuffled(monkeypatch):
    def failures():
        rng = np.random.default_rng(4)
        samples = (np.sort(rng.random(300) < ERROR).tolist() for _ in range(40))
        races = (race(["a"], rows, lambda _, hard: not hard, budget=100) for rows in samples)
        return sum(found.certificate.upper < ERROR for found in races)

    ours = failures()
    monkeypatch.setattr(
        course, "_shuffled", lambda rows, lot, _: [CourseRow(*r, lot) for r in rows]
    )
    assert ours <= most_failures(40, 0.05) < failures()
