"""The certificate for a pick, and for the vote of full Bayes."""

import numpy as np

from occamkit.certificate import Certificate
from occamkit.evidence.basis import Basis, Indexed
from occamkit.evidence.budget import Budget
from occamkit.evidence.claims import issue
from occamkit.evidence.design import Design
from occamkit.evidence.limits import Limits, limits
from occamkit.evidence.terms import terms_by_totals
from occamkit.jobs.learn.predicting import TIE
from occamkit.numerics.arrays import Floats
from occamkit.numerics.inversion import SAFETY
from occamkit.theory import pac_bayes
from occamkit.theory.rules import Profile

_BASIS = Basis(Indexed())


def of_pick(mistakes: float, bits: float, rows: int, budget: Budget) -> Certificate:
    """It holds for all classifiers at once, and so wherever the search stopped."""
    terms = terms_by_totals(mistakes, Design(rows), binary=True)
    return issue(limits(terms, budget.plus(bits), lower=False), rows, _BASIS)


def of_vote(voters: Profile, says: Floats, budget: Budget) -> Certificate:
    """Two bounds share delta, since the rows decide which of them applies.

    A voter that outweighs all the others together is the vote. Otherwise, let the voters that are
    trusted have the say ``P``, and those that are trusted to be wrong ``N``. Where the vote errs,
    the trusted ones that err have at least ``(P - N)/2``, and Markov's inequality does the rest.
    """
    half = budget.part(0.5)
    top = int(says.argmax())
    total = float(np.abs(says).sum())
    if 2 * says[top] > total * (1 + 1e3 * TIE):
        return of_pick(voters.mistakes[top], float(voters.bits[top]), voters.rows, half)
    trusted = np.maximum(says, 0) if says[top] > 0 else np.ones(len(says))
    weights = trusted / trusted.sum()
    lead = (says.sum() - 1e3 * TIE * total) / trusted.sum()
    divergence = float(pac_bayes.divergence_nats(weights, voters.bits))
    error = float(weights @ voters.mistakes) / voters.rows
    doubled = pac_bayes.first_order_bound(error, voters.rows, divergence, float(np.exp(-half.nats)))
    upper = min(float(doubled * SAFETY / lead), 1.0) if lead > 0 else 1.0
    return issue(
        Limits.of_one(error, upper, "first-order", float(budget.delta)), voters.rows, _BASIS
    )
