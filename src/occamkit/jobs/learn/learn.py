"""Run one of the paper's learners on a countable family."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from occamkit.errors import OccamError, check_seed, counted, listed, quoted
from occamkit.evidence.budget import Budget
from occamkit.jobs.common.cautions import fooled
from occamkit.jobs.learn import certifying, signs
from occamkit.jobs.learn.answers import agreement, check_sorts, checked_labels, distinct
from occamkit.jobs.learn.family import Classifier, Family, member, size_of
from occamkit.jobs.learn.inputs import Inputs, lengths
from occamkit.jobs.learn.predicting import Voters
from occamkit.jobs.learn.prior import IndexPrior
from occamkit.jobs.learn.result import Learned
from occamkit.jobs.learn.search import FamilySearch, Found, Tried
from occamkit.keywords import one_or_more
from occamkit.notes import Note, cleared
from occamkit.reading.formats.frames import aligned, native
from occamkit.reading.signs.inputs import index_columns, input_columns, sparse_halves
from occamkit.reading.signs.labels import markers_among
from occamkit.spelling import option
from occamkit.theory.bayes import posterior, says_of
from occamkit.theory.density import noise_of
from occamkit.theory.rules import LIKELIHOOD_RULES, RULES, Settings, bound_score, least


def learn(
    family: Family,
    X: Any,
    y: Any,
    *,
    rule: str = "bound",
    prior: str | Callable[[int], float] = "rissanen",
    noise: str | Callable[[float], float] = "half",
    most: int = 100_000,
    penalty: float = 1.0,
    delta: float = 0.05,
    seed: int = 0,
    accept: str | Sequence[str] | None = None,
) -> Learned:
    """Learn from a family of classifiers, which may be infinite, and certify the result.

    The family is searched in order, until no later classifier could change the result.

    Args:
        family: ``family(j)`` returns classifier ``j = 0, 1, 2, ...``, a function from the inputs
            to an answer for each row. It must answer each row from that row alone, and leave the
            inputs as they are. A finite family may be a list.
        X: The inputs, in whatever form the classifiers take.
        y: The label of each row.
        rule: Any rule that picks, such as ``bound``, ``orb`` or ``mdl``; or ``bayes``.
        prior: ``rissanen``, ``dyadic``, ``power:D`` or ``uniform``; or a function from ``j`` to
            bits, which must never fall. Infinitely many bits end the family. So does ``most``
            under ``uniform``, which cannot cover infinitely many.
        noise: The prior on the noise rate: a name, or a density on (0, 1) up to a factor.
        most: The search stops after so many classifiers, and the certificate still holds.
        penalty: Multiplies the bits in Bayes and MDL.
        delta: The chance that the certificate fails.
        seed: Settles tied votes.
        accept: The codes of faults that do not apply to these rows.

    >>> x = np.arange(200) % 20
    >>> found = learn(lambda j: lambda x: x >= j, x, x >= 7)
    >>> found.index, found.mistakes, found.optimal, found.predict(np.array([3, 12])).tolist()
    (7, 0, True, [False, True])
    """
    if not isinstance(rule, str) or rule not in (*RULES, "bayes"):
        raise OccamError(f"Unknown rule {quoted(rule)}. Choose from {', '.join(RULES)}, bayes.")
    check_seed(seed)
    X, y, notes = aligned(X, native(y))
    labels = checked_labels(y, None, "The labels")
    inputs = Inputs.of(X, len(labels))
    classes = distinct(labels, "labels")
    kinds = max(len(classes), 2)
    accept = one_or_more(accept)
    columns = input_columns(X, len(labels))
    index = index_columns(X)
    numbers = np.unique([*map(str, labels)], return_inverse=True)[1]
    notes += signs.in_inputs(columns or sparse_halves(X), index, numbers)
    notes += markers_among(classes)
    cleared(notes, accept)  # No need to wait for the search.
    settings = Settings(noise_of(noise, kinds), penalty, delta)
    search = FamilySearch(IndexPrior.of(prior, most, size_of(family)), len(labels), kinds, settings)
    sized_by = next((part for part, size in lengths(X).items() if size == len(labels)), None)

    attempt = partial(_attempt, family, inputs, labels)
    untouched = [inputs.copy() for _ in range(2 if rule == "bayes" else 1)]
    found = search.voting(attempt) if rule == "bayes" else search.picking(rule, attempt)
    best = found.best
    bits = float(search.prior.bits[found.best.place])
    # As predict asks them; and backwards, in case one voter changes the inputs for a later one.
    orders = (found.kept, found.kept[::-1]) if rule == "bayes" else ([best],)
    for order, fresh in zip(orders, untouched, strict=True):
        for each in order:
            _repeated(each, fresh, labels)
    answers = _repeated(best, inputs, labels)
    notes += _doubts(best, answers, classes)
    notes += signs.in_mistakes([*columns, *index], ~agreement(answers, labels))
    if rule == "bayes":
        profile = search.profile(found.kept)
        theta = settings.noise.posterior_mean(profile.mistakes, profile.rows)
        says = says_of(posterior(profile, settings), theta, kinds)
        voters = Voters(found.kept, sized_by, classes, says, seed)
        certificate = certifying.of_vote(profile, says, Budget(delta))
    else:
        voters = Voters([best], sized_by, classes)
        certificate = certifying.of_pick(best.mistakes, bits, len(labels), Budget(delta))
    notes += (*_stopped(found), *_fooled(rule, search, found))
    warnings, accepted = cleared(notes, accept)
    return Learned(
        rule=rule,
        rows=len(labels),
        index=best.place,
        mistakes=best.mistakes,
        bits=bits,
        searched=found.searched,
        optimal=found.optimal,
        missed=found.missed,
        certificate=certificate.assuming(accepted),
        warnings=warnings,
        _voters=voters,
    )


def _attempt(family: Family, inputs: Inputs, labels: NDArray[Any], place: int) -> Tried:
    classifier = member(family, place)
    return Tried(place, classifier, _answered(classifier, place, inputs, labels)[1])


def _answered(
    classifier: Classifier, place: int, inputs: Inputs, labels: NDArray[Any]
) -> tuple[NDArray[Any], int]:
    """Its answers, and how many of them are wrong."""
    answers = inputs.ask(classifier, f"{place:,}")
    check_sorts(answers, labels, f"{place:,}")
    return answers, len(labels) - int(np.count_nonzero(agreement(answers, labels)))


def _repeated(tried: Tried, inputs: Inputs, labels: NDArray[Any]) -> NDArray[Any]:
    """Its answers when asked again: ``predict`` must use the very classifier that was scored."""
    answers, mistakes = _answered(tried.classifier, tried.place, inputs, labels)
    if mistakes != tried.mistakes:
        raise OccamError(
            f"Classifier {tried.place:,} made {counted(tried.mistakes, 'mistake')}, and "
            f"{mistakes:,} when it was asked again. Either some classifier changed the inputs, or "
            "this one changed its answers. Each must leave the inputs as they are, and be an "
            "object of its own that always gives the same answers."
        )
    return answers


def _doubts(best: Tried, answers: NDArray[Any], classes: NDArray[Any]) -> list[Note]:
    named = [agreement(answers, label) for label in classes[:, None]]
    strange = answers[~np.any(named, axis=0)]
    if not len(strange):
        return []
    example = (
        f"such as {quoted(strange[0])}, where the labels are {listed(list(classes), most=3)}. A "
        "classifier must answer with one of those."
    )
    if len(strange) == len(answers):
        message = f"No answer of classifier {best.place:,} is a label. It gives answers {example}"
        return [Note("never-agrees", message, serious=True)]
    wrong = f"{counted(len(strange), 'answer')} of classifier {best.place:,} counted as wrong"
    return [Note("not-a-label", f"{wrong} for matching no label at all, {example}")]


def _stopped(found: Found) -> Iterator[Note]:
    if found.optimal:
        return
    lost = "A later one might win"
    if found.missed is not None:
        share = "nearly all" if found.missed > 0.99 else f"about {found.missed:.2g}"
        lost = f"At worst, the later ones have {share} of the posterior"
    yield Note(
        "stopped-early",
        f"The search stopped after {counted(found.searched, 'classifier')}, as set by "
        f"{option('most')}. {lost}. The certificate holds all the same.",
    )


def _fooled(rule: str, search: FamilySearch, found: Found) -> Iterator[Note]:
    if rule in LIKELIHOOD_RULES:
        profile = search.profile(found.kept)
        upper = bound_score(profile, search.settings)
        places = [each.place for each in found.kept]
        picks = {rule: places.index(found.best.place), "bound": int(least(upper, profile))}
        yield from fooled([f"classifier {place:,}" for place in places], picks, profile, upper)
