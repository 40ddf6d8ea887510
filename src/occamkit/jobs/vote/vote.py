"""``occamkit.vote``: weigh the voters, measure the vote, and certify it."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from itertools import pairwise
from typing import Any

import numpy as np

from occamkit.certificate import Certificate
from occamkit.errors import OccamError
from occamkit.evidence.budget import Budget
from occamkit.jobs.common import cautions, patterns
from occamkit.jobs.common.fresh import read_fresh
from occamkit.jobs.common.prior import prior_of_table, with_bits_beside
from occamkit.jobs.common.tables import JobTable
from occamkit.jobs.vote.ballot import Ballot, tally
from occamkit.jobs.vote.certifying import on_fresh_rows, on_same_rows
from occamkit.jobs.vote.options import VoteOptions
from occamkit.jobs.vote.result import Sequential, Vote, VoteBound, Voter
from occamkit.jobs.vote.weights import History, Weights, weigh
from occamkit.keywords import from_keywords
from occamkit.notes import Note, cleared
from occamkit.numerics.arrays import Bools, Floats, Ints, floats
from occamkit.reading.dependence import cannot_combine
from occamkit.reading.layout.read import paths_of
from occamkit.reading.losses.outcomes import read_outcomes
from occamkit.reading.options import LOG_OPTIONS, MEAN_OPTIONS, ReadOptions
from occamkit.sharing import shareable
from occamkit.theory.bayes import normalised, says_of
from occamkit.theory.likelihood import chance_error, entropy_bits, wrong_class_bits
from occamkit.theory.logistic import evidence
from occamkit.theory.rules import Profile, pick

_READING = {each.name for each in fields(ReadOptions)} - {*LOG_OPTIONS, *MEAN_OPTIONS, "accept"}


def vote(
    table: Any,
    labels: Any = None,
    *,
    rule: str = "safe",
    on: Any = None,
    prior: str = "uniform",
    bits: Any = None,
    tried: float | str | None = None,
    noise: str = "half",
    penalty: float = 1.0,
    delta: float = 0.05,
    certify_on: Any = None,
    certify_labels: Any = None,
    ids_restart: bool = False,
    seed: int = 0,
    accept: str | Sequence[str] | None = None,
    **reading: Any,
) -> Vote:
    """Learn weights for the candidates of a table of predictions, and vote with them.

    The table needs one row for each id. Marks will not do, since they do not say what a candidate
    answered. With ``scores``, the choice of the rate and the ``sequential`` errors depend only on
    each score's side of the line between the classes.

    Args:
        rule: ``safe`` (SafeBayes), ``bayes`` (full Bayes) or ``gibbs`` (PAC-Bayes).
        on: New rows to predict, with a column per voter. ``Vote.on`` does the same later.
        reading: The keywords of :func:`occamkit.select` for reading a table, ``scores`` included.

    The other arguments are those of :func:`occamkit.select`.

    >>> table = {"a": list("xxyyxy"), "b": list("xyyyxy"), "c": list("yxyxxy")}
    >>> vote(table, list("xxyyxy"), on={"a": ["y"], "b": ["x"], "c": ["y"]}).prediction
    ('y',)
    """
    options = from_keywords(VoteOptions, locals())
    if unknown := reading.keys() - _READING:
        raise TypeError(f"vote() got an unexpected keyword argument {min(unknown)!r}")
    if options.prior == "learned" or reading.get("group") is not None:
        raise OccamError(
            "A vote learns its own weights on single rows: no learned prior, no groups."
        )
    read = ReadOptions(**reading, accept=options.accept)
    read.check_positive()
    outcomes = read_outcomes(table, labels, read, answers=True)
    outcomes, options = with_bits_beside(paths_of(table), outcomes, options)
    cleared(outcomes.notes, options.accept)
    answers = outcomes.answers
    pricing = prior_of_table(outcomes, options)
    assert answers is not None
    classes = outcomes.classes
    settings = options.settings(outcomes.classes)
    if len(answers.classes) < 2:
        raise OccamError(f"{outcomes.source} has only one class, so there is nothing to vote on.")

    order = np.random.default_rng(seed).permutation(outcomes.sample.ordered())
    wrong = outcomes.losses.astype(bool, copy=False)[order]
    history = History.of(wrong)
    weights = weigh(rule, history, pricing.bits, classes, settings)
    posterior = weights.posterior[-1]
    theta = weights.theta[-1]
    logistic = None
    if answers.margins is not None and weights.eta is not None:
        logistic = evidence(answers.margins, settings.noise, weights.eta)
        posterior = normalised(penalty * pricing.bits - logistic.log2_marginal)
    says = posterior if logistic else says_of(posterior, theta, classes)
    is_majority = logistic is None and bool((says >= 0).all() and says.any())
    shares = says / np.abs(says).sum() if says.any() else posterior
    ballot = Ballot(
        outcomes.names,
        answers.classes,
        posterior,
        theta,
        logistic,
        answers.probabilities,
        replace(outcomes.options, progress=None),
        seed,
    )

    fresh = read_fresh(outcomes, options)
    notes = list(outcomes.notes)
    mistakes = history.mistakes[-1]
    profile = Profile(mistakes, pricing.bits, len(wrong), classes)
    notes = [*cautions.leakage(outcomes, outcomes.sample, int(posterior.argmax())), *notes]
    certifying = fresh.outcomes if fresh else outcomes
    if certifying.groups is not None or certifying.folds is not None:
        raise cannot_combine(certifying.dependence, "A vote is certified only on independent rows.")
    sample = certifying.sample
    notes += patterns.in_losses(certifying, sample, int(sample.totals.argmin()), can_group=False)
    if fresh is None:
        drawn = shares if is_majority else posterior
        basis = JobTable.of(outcomes, outcomes.sample).basis(pricing.subject(outcomes))
        certified = on_same_rows(wrong, drawn, pricing.bits, is_majority, Budget(delta), basis)
        notes += cautions.sorted_by_score(pricing, profile, tried is not None)
    else:
        certified = on_fresh_rows(ballot, fresh, Budget(delta))
        notes += fresh.notes

    best = float(mistakes.min()) / len(wrong)
    voted = _sequential_vote(
        answers.predictions[order], answers.labels[order], history, weights, classes, seed
    )
    sequential = Sequential(
        vote_error=voted / len(wrong),
        winner_error=_sequential_winner(history, pricing.bits, options) / len(wrong),
        bayes_ceiling=min(
            float(entropy_bits(min(best, 0.5)) + wrong_class_bits(best, classes)), 1.0
        ),
    )
    voters = list(
        map(Voter, outcomes.names, map(int, mistakes), shares.tolist(), posterior.tolist())
    )
    warnings, accepted = cleared([*_no_gain(sequential), *notes], options.accept)
    result = Vote(
        reading=(fresh or outcomes).reading,
        rows=len(wrong),
        candidates=len(voters),
        tried=pricing.tried,
        classes=tuple(answers.classes),
        rule=rule,
        prior=pricing.name,
        noise=noise,
        penalty=float(penalty),
        seed=int(seed),
        rate=weights.eta,
        effective_voters=float(1 / (shares**2).sum()),
        voters=tuple(sorted(voters, key=lambda voter: -abs(voter.weight))),
        sequential=sequential,
        delta=float(delta),
        certificates=tuple(_listed(covers, each, classes) for covers, each in certified),
        assumes=(*certified[0][1].assumes, *accepted),
        warnings=warnings,
        _ballot=ballot,
    )
    result = shareable(result, paths_of(table), options.certify_on, options.bits)
    return result if on is None else result.on(on)


def _listed(covers: str, found: Certificate, classes: int) -> VoteBound:
    informative = found.upper < chance_error(classes)
    return VoteBound(covers, found.method, found.upper, found.delta, found.rows, informative)


def _sequential_vote(
    said: Ints, labels: Ints, history: History, weights: Weights, classes: int, seed: int
) -> int:
    rng = np.random.default_rng(seed)
    mistakes = 0
    for at, (start, stop) in enumerate(pairwise(history.rows.tolist())):
        kept: Bools = weights.posterior[at] > 1e-16
        poll = tally(
            said[start:stop, kept], weights.posterior[at, kept], weights.theta[at, kept], classes
        )
        mistakes += int((poll.decide(rng)[0] != labels[start:stop]).sum())
    return mistakes


def _sequential_winner(history: History, bits: Floats, options: VoteOptions) -> int:
    """The mistakes of always following the pick of orb on the earlier rows."""
    settings = options.settings(2)
    steps = np.diff(history.mistakes, axis=0)
    earlier = zip(history.rows[:-1].tolist(), history.mistakes[:-1], steps, strict=True)
    return int(
        sum(
            step[pick("orb", Profile(floats(so_far), bits, max(rows, 1)), settings)]
            for rows, so_far, step in earlier
        )
    )


def _no_gain(sequential: Sequential) -> Iterator[Note]:
    if sequential.vote_error >= sequential.winner_error:
        yield Note(
            "no-gain", "The vote does no better than a single candidate: use select instead."
        )
