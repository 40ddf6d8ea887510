"""Each candidate's bits, from the prior that the user asked for, and the levels of paired tests."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from occamkit.certify.options import CertifyOptions
from occamkit.errors import OccamError, counted
from occamkit.numerics.arrays import Floats, Ints
from occamkit.spelling import option
from occamkit.tables.bits import read_bits
from occamkit.tables.losses.outcomes import Outcomes, TableInfo
from occamkit.theory.priors import Uniform, checked_bits, first_bits, parse_count, parse_prior


@dataclass(frozen=True)
class CandidatePrior:
    """``kind`` is uniform, learned, order or bits. A learned prior picks with the uniform bits."""

    name: str
    kind: str
    bits: Floats
    tried: int

    def bits_against(self, winner: int) -> float:
        """What it costs to test the winner against one candidate that was named beforehand."""
        if self.kind in ("uniform", "learned"):
            return math.log2(max(self.tried - 1, 1))
        return float(self.bits[winner])

    def bits_to_drop(self, leader: int) -> Floats:
        """What it costs to test the leader against each candidate, so as to keep the table's best.

        In a fixed table that is one fixed candidate. In a table that may have been chosen by its
        scores it is not, and every ordered pair must be paid for.
        """
        if self.kind == "bits":
            return self.bits + float(self.bits[leader])
        pairs = max(self.tried - 1, 1) * (self.tried if self.tried > len(self.bits) else 1)
        return np.full(len(self.bits), math.log2(pairs))


def prior_of_table(outcomes: TableInfo, choices: CertifyOptions) -> CandidatePrior:
    columns = len(outcomes.names) + outcomes.left_out
    coding = prior_of_names(outcomes.names, choices, columns, outcomes.places)
    if coding.kind == "learned" and outcomes.left_out:
        raise OccamError(
            f"The learned prior needs every candidate that was tried, but {outcomes.source} has "
            f"{counted(outcomes.left_out, 'column')} left out that may be one. Keep it with "
            f"{option('candidates')}, remove it if it is no candidate, or use the uniform prior."
        )
    if coding.kind == "learned" and isinstance(outcomes, Outcomes) and outcomes.unknown is not None:
        raise OccamError(
            f"The learned prior needs a full table, but {outcomes.source} has missing results. If "
            "candidates were pruned by their scores, it would not hold: use the uniform prior. If "
            "they simply failed there, fill those cells in as wrong."
        )
    return coding


def prior_of_names(
    names: Sequence[str], choices: CertifyOptions, columns: int, places: Ints
) -> CandidatePrior:
    """``places`` is where each name stands among all the ``columns``."""
    size = columns if choices.tried is None else _parse_tried(choices.tried, columns)
    name = str(choices.prior).strip().lower()
    prior = Uniform(size) if name == "learned" else parse_prior(choices.prior, size, "learned, ")
    if choices.tried is not None and (choices.bits is not None or name != "uniform"):
        raise OccamError(
            f"{option('tried')} goes only with the uniform prior. Another prior would spend all "
            "its mass on the columns that you kept, and none on those that you tried and dropped."
        )
    if choices.bits is None:
        # A candidate that is left out keeps its place in the order.
        bits = first_bits(prior, columns)[places]
        return CandidatePrior(name, name if isinstance(prior, Uniform) else "order", bits, size)
    if name != "uniform":
        raise OccamError(
            f"{option('bits')} is itself a prior, so it does not go with {option('prior')}."
        )
    given = read_bits(choices.bits, names, choices.decimal)
    try:
        return CandidatePrior("bits", "bits", checked_bits(given)[: len(names)], len(given))
    except OccamError as error:
        if isinstance(choices.bits, str | os.PathLike):
            raise OccamError(f"{choices.bits}: {error.wording}") from None
        raise


def _parse_tried(tried: float | str, columns: int) -> int:
    number = parse_count(tried, option("tried"), 1000)
    if number < columns:
        raise OccamError(
            f"{option('tried')} is {tried}, but the table has {counted(columns, 'candidate')}. It "
            "counts every candidate that you tried, those in the table included."
        )
    return number
