"""Certificates for a vote. Those that are given together share delta."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from occamkit.certificate import Certificate
from occamkit.evidence.basis import Basis
from occamkit.evidence.budget import Budget
from occamkit.evidence.issue import BINOMIAL, Bound, issue
from occamkit.jobs.common.fresh import FreshRows
from occamkit.jobs.vote.ballot import Ballot
from occamkit.jobs.vote.weights import PAC_BAYES_BOUNDS
from occamkit.numerics.arrays import Bools, Floats, floats
from occamkit.theory import pac_bayes

_Formula = Callable[[float, int, float, float], ArrayLike]


def on_same_rows(
    wrong: Bools, weights: Floats, bits: Floats, is_majority: bool, budget: Budget, basis: Basis
) -> list[tuple[str, Certificate]]:
    """The PAC-Bayes certificates, each with what it covers.

    ``is_majority`` says that the vote is the plain weighted majority under ``weights``. Delta is
    shared among all the bounds either way, since whether it is can depend on the rows.
    """
    rows, share = len(wrong), budget.shared(PAC_BAYES_BOUNDS)
    erring = np.concatenate([block @ weights for block in np.array_split(wrong, rows // 1000 + 1)])
    divergence = float(pac_bayes.divergence_nats(weights, bits))

    def certificate(name: str, formula: _Formula, losses: Floats) -> Certificate:
        bound = Bound(name, partial(_at_divergence, formula, divergence))
        return issue(float(losses.sum()), rows, share, bound=bound, basis=basis)

    found = [("randomised", certificate("pac-bayes-kl", pac_bayes.gibbs_bound, erring))]
    if is_majority:
        found.append(("vote", certificate("first-order", pac_bayes.first_order_bound, erring)))
        found.append(("vote", certificate("tandem", pac_bayes.tandem_bound, erring**2)))
    return found


def _at_divergence(
    formula: _Formula, divergence: float, total: ArrayLike, count: int, budget: Budget
) -> Floats:
    """The divergence from the prior takes the place of a pick's bits."""
    return floats(formula(float(floats(total)) / count, count, divergence, budget.delta))


def on_fresh_rows(
    ballot: Ballot, fresh: FreshRows, budget: Budget
) -> list[tuple[str, Certificate]]:
    """The vote is fixed before the fresh rows are seen, so it is one classifier with no bits."""
    answers = fresh.outcomes.answers
    assert answers is not None
    order = [fresh.column(name, "voter") for name in ballot.names]
    said = answers.predictions if answers.scores is None else answers.scores
    mistakes = int((~ballot.poll(said[:, order]).surely_right(answers.labels)).sum())
    bound = BINOMIAL._replace(name="fresh rows")
    return [("vote", issue(mistakes, len(said), budget, bound=bound, basis=fresh.basis))]
