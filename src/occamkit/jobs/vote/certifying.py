"""Certificates for a vote. Those that are given together share delta."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from occamkit.certificate import Certificate
from occamkit.evidence.basis import Basis
from occamkit.evidence.budget import Budget
from occamkit.evidence.claims import issue
from occamkit.evidence.limits import Limits, limits
from occamkit.evidence.measures import ACCURACY
from occamkit.evidence.table import Table
from occamkit.evidence.terms import terms
from occamkit.jobs.common.fresh import FreshRows
from occamkit.jobs.common.tables import JobTable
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
    rows = len(wrong)
    share = budget.shared(PAC_BAYES_BOUNDS)
    erring = np.concatenate([block @ weights for block in np.array_split(wrong, rows // 1000 + 1)])
    divergence = float(pac_bayes.divergence_nats(weights, bits))

    def certificate(name: str, formula: _Formula, losses: Floats) -> Certificate:
        """The divergence from the prior takes the place of a pick's bits."""
        error = float(losses.sum()) / rows
        upper = float(floats(formula(error, rows, divergence, share.delta)))
        return issue(Limits.of_one(error, upper, name, share.delta), rows, basis)

    found = [("randomised", certificate("pac-bayes-kl", pac_bayes.gibbs_bound, erring))]
    if is_majority:
        found.append(("vote", certificate("first-order", pac_bayes.first_order_bound, erring)))
        found.append(("vote", certificate("tandem", pac_bayes.tandem_bound, erring**2)))
    return found


def on_fresh_rows(
    ballot: Ballot, fresh: FreshRows, budget: Budget
) -> list[tuple[str, Certificate]]:
    """The vote is fixed before the fresh rows are seen, so it is one classifier with no bits."""
    answers = fresh.outcomes.answers
    assert answers is not None
    order = [fresh.column(name, "voter") for name in ballot.names]
    said = answers.predictions if answers.scores is None else answers.scores
    wrong = ~ballot.poll(said[:, order]).surely_right(answers.labels)
    found = limits(terms(Table.of_losses(wrong[:, None]), ACCURACY), budget, lower=False)
    basis = JobTable.of(fresh.outcomes, fresh.outcomes.sample).basis(fresh.subject, fresh=True)
    return [("vote", issue(found._replace(method="fresh rows"), len(wrong), basis))]
