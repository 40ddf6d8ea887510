"""What ``vote`` returns. Attributes mirror the keys of ``--json``."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from occamkit.jobs.vote.ballot import Ballot
from occamkit.keywords import one_or_more
from occamkit.notes import Note
from occamkit.reading import names
from occamkit.records import to_json

_WHOLE = re.compile("0|-?[1-9][0-9]{0,17}")


@dataclass(frozen=True, slots=True)
class Voter:
    """One candidate's part in a vote.

    ``weight`` is its share of the say, and is negative if it is trusted to be wrong.
    """

    name: str
    mistakes: int
    weight: float
    posterior: float


@dataclass(frozen=True)
class Sequential:
    """Rates of mistakes when each row is predicted from earlier ones.

    ``bayes_ceiling`` is the limit of the paper's Theorem 3, given the best observed error.
    """

    vote_error: float
    winner_error: float
    bayes_ceiling: float


@dataclass(frozen=True)
class VoteBound:
    """One certified limit on a true error.

    ``covers`` is vote, or randomised for the classifier that draws one voter for each row.
    """

    covers: str
    method: str
    upper: float
    delta: float
    rows: int
    informative: bool


@dataclass(frozen=True)
class Vote:
    """Learned weights, how well they did, and what can be certified about them.

    For ``sequential``, the seed shuffles the rows. The rate of ``safe`` or ``gibbs`` is chosen on
    all rows, which flatters ``vote_error`` a little. The seed also draws a prediction where classes
    tie. The probabilities of ``gibbs`` are shares of the vote, softened by one rate of mistakes.

    Attributes:
        format: ``occamkit.vote/1``
        voters: Each one's ``name``, ``mistakes``, ``posterior`` and ``weight``. A negative weight
            counts against the voter's answer.
        effective_voters: How many really have a say: one over the sum of squared weights
        rate: How fast it learns, where 1 is Bayes's rule; null for ``gibbs``
        sequential: The ``vote_error`` and ``winner_error`` when each row is predicted from earlier
            ones, and ``bayes_ceiling``, the most that Bayes errs in the long run
        certificates: What each ``covers``, its ``method``, ``upper``, ``delta`` and ``rows``, and
            whether it is ``informative``, which means better than guessing
        prediction, probability, id: For each new row: its likeliest class, that class's
            probability, and any id
        reading, rows, candidates, tried, classes, rule, prior, noise, penalty, seed, delta,
            assumes, warnings: As in ``select``
    """

    format: ClassVar[str] = "occamkit.vote/1"

    reading: str
    rows: int
    candidates: int
    tried: int
    classes: tuple[str, ...]
    rule: str
    prior: str
    noise: str
    penalty: float
    seed: int
    rate: float | None
    effective_voters: float
    voters: tuple[Voter, ...] = field(repr=False)
    sequential: Sequential
    delta: float
    certificates: tuple[VoteBound, ...]
    assumes: tuple[str, ...]
    warnings: tuple[Note, ...]
    _ballot: Ballot = field(repr=False, compare=False)
    prediction: tuple[str, ...] | None = field(default=None, repr=False)
    probability: tuple[float, ...] | None = field(default=None, repr=False)
    id: tuple[str | None, ...] | None = field(default=None, repr=False)

    def on(self, table: Any) -> "Vote":
        """This vote with a ``prediction``, and its ``probability``, for each row of a new table."""
        answers, chances = self._ballot.predict(frame := self._ballot.frame(table))
        named = [
            j
            for name in one_or_more(self._ballot.reading.id)
            for j in names.matches(name, frame.names)
        ]
        place = named[0] if len(named) == 1 else frame.find_id()
        ids = None if place is None else tuple(frame.series(place).cast(str).to_list())
        return replace(self, prediction=tuple(answers), probability=tuple(chances.tolist()), id=ids)

    def predict(self, table: Any) -> list[Any]:
        """The answer for each row of a new table: a number or boolean if every class is one."""
        answers = self.on(table).prediction or ()
        if {text.lower() for text in self.classes} == {"false", "true"}:
            return [{"false": False, "true": True}.get(text.lower(), text) for text in answers]
        if all(map(_WHOLE.fullmatch, self.classes)):
            return [int(text) if _WHOLE.fullmatch(text) else text for text in answers]
        return list(answers)

    def to_dict(self) -> dict[str, Any]:
        """The object that ``--json`` prints."""
        return {"format": self.format, **to_json(self)}

    def __str__(self) -> str:
        from occamkit.report.plain import vote_text

        return vote_text(self)
