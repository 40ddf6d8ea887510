"""Each candidate's bits, from the prior that the user asked for, and the levels of paired tests."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from occamkit.errors import OccamError, counted
from occamkit.evidence.basis import Listed
from occamkit.evidence.budget import Budget
from occamkit.jobs.common.options import CertifyOptions
from occamkit.notes import Mend, Note
from occamkit.numerics.arrays import Floats, Ints
from occamkit.reading.bits import read_bits
from occamkit.reading.losses.outcomes import TableInfo
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option
from occamkit.theory.learned import learned_bits
from occamkit.theory.priors import Uniform, checked_bits, first_bits, parse_count, parse_prior

_Table = TypeVar("_Table", bound=TableInfo)
_Options = TypeVar("_Options", bound=CertifyOptions)


@dataclass(frozen=True)
class CandidatePrior:
    """The bits of each candidate in a table, out of all that were ``tried``.

    ``kind`` is uniform, learned, steered, order or bits. A learned prior picks with the uniform
    bits. ``cuts`` are the bits of each one's threshold, where those were tuned. ``bits`` include
    them.
    """

    name: str
    kind: str
    bits: Floats
    tried: int
    cuts: Floats | None = None

    def with_cuts(self, cuts: Floats) -> "CandidatePrior":
        return replace(self, bits=self.bits + cuts, cuts=cuts)

    def to_beat_baseline(self, winner: int, baseline: int, budget: Budget) -> Budget:
        """For testing the winner against one candidate that was named beforehand."""
        if self.cuts is not None:
            return budget.plus(float(self.bits[winner] + self.cuts[baseline]))
        if self.kind in ("uniform", "learned"):
            return budget.among(self.tried - 1)
        return budget.plus(float(self.bits[winner]))

    def to_drop(self, leader: int, budget: Budget) -> Budget:
        """For testing the leader against each candidate, so as to keep the table's best.

        In a fixed table that is one fixed candidate. In a table that may have been chosen by its
        scores it is not, and every ordered pair must be paid for.
        """
        if self.kind == "bits" or self.cuts is not None or self.tried > len(self.bits):
            return self.to_rank(leader, budget)
        return budget.among(self.tried - 1)

    def to_rank(self, first: int, budget: Budget) -> Budget:
        """For testing one candidate against each, when every ordered pair is paid for."""
        if self.kind == "bits" or self.cuts is not None:
            return budget.plus(self.bits + float(self.bits[first]))
        return budget.among(self.tried * max(self.tried - 1, 1))

    def subject(self, table: TableInfo, baseline: bool = False) -> Listed:
        """For a certificate on the very rows that pick."""
        return Listed(
            prior=self.kind,
            among=self.tried if self.tried > len(table.names) else None,
            baseline=baseline,
            probabilities=table.answers is not None and table.answers.probabilities,
            alone=len(table.names) == 1,
        )


def bits_beside(paths: Sequence[Path], names: Sequence[str]) -> Path | None:
    """A file ``bits.csv`` for these candidates, which lies beside their table.

    ``lab export`` chooses its columns by their mistakes, and only its bits pay for that.
    """
    if len(paths) == 1 and (path := paths[0].parent / "bits.csv").is_file():
        with suppress(OccamError):
            read_bits(path, names, ReadOptions())
            return path
    return None


def with_bits_beside(
    paths: Sequence[Path], table: _Table, options: _Options
) -> tuple[_Table, _Options]:
    """The options with such bits as their prior, and the table with a note on that."""
    settled = options.bits is not None or options.certify_on is not None
    if settled or (path := bits_beside(paths, table.names)) is None:
        return table, options
    said = f"{path.name}, beside the table, gives bits for these candidates."
    if "bits" in options.accept or options.tried is not None or options.prior != "uniform":
        advice = f"To apply them, leave out {option('tried')} and {option('prior')}."
        note = Note("bits", said if "bits" in options.accept else f"{said} {advice}", serious=True)
    else:
        note = Mend(
            "bits", f"{said} They are applied. To do without, pass {option('accept', 'bits')}."
        )
        options = replace(options, bits=path)
    return replace(table, notes=(*table.notes, note)), options


def prior_of_table(table: TableInfo, options: CertifyOptions) -> CandidatePrior:
    if table.steered is not None:
        return CandidatePrior("steered", "steered", learned_bits(table.steered), len(table.names))
    columns = len(table.names) + table.left_out
    prior = prior_of_names(table.names, options, columns, table.places, table.options)
    if prior.kind == "learned" and table.left_out:
        raise OccamError(
            f"The learned prior needs every candidate that was tried, but {table.source} has "
            f"{counted(table.left_out, 'column')} left out that may be one. Keep it with "
            f"{option('candidates')}, remove it if it is no candidate, or use the uniform prior."
        )
    if prior.kind == "learned" and table.has_gaps:
        raise OccamError(
            f"The learned prior needs a full table, but {table.source} has missing results. If "
            "candidates were pruned by their scores, it would not hold: use the uniform prior. If "
            f"they simply failed there, pass {option('gaps', 'wrong')}."
        )
    return prior


def prior_of_names(
    names: Sequence[str],
    options: CertifyOptions,
    columns: int,
    places: Ints,
    reading: ReadOptions,
) -> CandidatePrior:
    """The prior that the options ask for, over some named candidates.

    ``places`` is where each name stands among all the ``columns``.
    """
    size = columns if options.tried is None else _parse_tried(options.tried, columns)
    name = options.prior
    prior = Uniform(size) if name == "learned" else parse_prior(options.prior, size, "learned, ")
    if options.tried is not None and (options.bits is not None or name != "uniform"):
        raise OccamError(
            f"{option('tried')} goes only with the uniform prior. Another prior would spend all "
            "its mass on the columns that you kept, and none on those that you tried and dropped."
        )
    if options.bits is None:
        # A candidate that is left out keeps its place in the order.
        bits = first_bits(prior, columns)[places]
        return CandidatePrior(name, name if isinstance(prior, Uniform) else "order", bits, size)
    if name != "uniform":
        raise OccamError(
            f"{option('bits')} is itself a prior, so it does not go with {option('prior')}."
        )
    given = read_bits(options.bits, names, reading)
    try:
        return CandidatePrior("bits", "bits", checked_bits(given)[: len(names)], len(given))
    except OccamError as error:
        if isinstance(options.bits, str | os.PathLike):
            raise OccamError(f"{options.bits}: {error.wording}") from None
        raise


def _parse_tried(tried: float | str, columns: int) -> int:
    number = parse_count(tried, option("tried"), 1000)
    if number < columns:
        raise OccamError(
            f"{option('tried')} is {tried}, but the table has {counted(columns, 'candidate')}. It "
            "counts every candidate that you tried, those in the table included."
        )
    return number
