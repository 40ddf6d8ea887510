"""Certificates for a vote. Those that are given together share delta."""

from typing import Any

import numpy as np

from occamkit.certify.cautions import fresh_assumptions
from occamkit.certify.fresh import check_fresh, column_of, read_fresh
from occamkit.numerics.arrays import Bools, Floats
from occamkit.tables.losses.outcomes import Outcomes
from occamkit.theory import pac_bayes
from occamkit.theory.certificates import binomial_bound
from occamkit.theory.likelihood import chance_error
from occamkit.voting.ballot import Ballot
from occamkit.voting.result import VoteBound


def pac_bayes_bounds(
    wrong: Bools, weights: Floats, bits: Floats, classes: int, delta: float, is_majority: bool
) -> tuple[VoteBound, ...]:
    """``is_majority`` says that the vote is the plain weighted majority under ``weights``.

    Delta is split in three either way, since whether it is can depend on the rows.
    """
    rows, share = len(wrong), delta / 3
    erring = np.concatenate([block @ weights for block in np.array_split(wrong, rows // 1000 + 1)])
    error, divergence = float(erring.mean()), float(pac_bayes.divergence_nats(weights, bits))
    uppers = {
        ("randomised", "pac-bayes-kl"): float(pac_bayes.gibbs_bound(error, rows, divergence, share))
    }
    if is_majority:
        tandem = float((erring**2).mean())
        uppers["vote", "first-order"] = pac_bayes.first_order_bound(error, rows, divergence, share)
        uppers["vote", "tandem"] = pac_bayes.tandem_bound(tandem, rows, divergence, share)
    return tuple(
        VoteBound(covers, method, upper, share, rows, upper < chance_error(classes))
        for (covers, method), upper in uppers.items()
    )


def fresh_bound(
    old: Outcomes, ballot: Ballot, table: Any, labels: Any, delta: float, ids_restart: bool
) -> tuple[VoteBound, tuple[str, ...], Outcomes]:
    """The vote is fixed before the fresh rows are seen, so it is one classifier with no bits."""
    fresh = read_fresh(old, table, labels, ballot.reading)
    assumes = fresh_assumptions(fresh) + check_fresh(old, fresh, ids_restart)
    assert fresh.answers is not None
    order = [column_of(fresh, name, "voter") for name in ballot.names]
    answers = fresh.answers
    said = answers.predictions if answers.scores is None else answers.scores
    mistakes = int((~ballot.poll(said[:, order]).surely_right(answers.labels)).sum())
    upper = float(binomial_bound(mistakes, len(said), 0.0, delta))
    informative = upper < chance_error(len(ballot.classes))
    return VoteBound("vote", "fresh rows", upper, delta, len(said), informative), assumes, fresh
