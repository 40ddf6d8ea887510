"""What ``compare`` returns. Attributes mirror the keys of ``--json``."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import polars as pl

from occamkit.errors import OccamError
from occamkit.evidence.claims import Gain
from occamkit.jobs.common.few_labels import Judge
from occamkit.notes import Note
from occamkit.records import to_json
from occamkit.scale import Scale
from occamkit.spelling import option


@dataclass(frozen=True, slots=True)
class SliceGain:
    """The comparison in one slice. All the slices' limits on one side hold together.

    That makes them wider than the limits by which ``each`` passes a slice.
    """

    name: str
    rows: int
    old_score: float | None
    new_score: float | None
    gain: float
    gain_at_least: float
    gain_at_most: float
    verdict: str


@dataclass(frozen=True, repr=False)
class Comparison:
    """Whether a new candidate is better than an old one, not worse, worse, or none is shown.

    It is true only if it passed. Scores, gains and margins are in the ``measure``, as shares or in
    the units of the ``scale``. With slices they are means over those. Under ``each`` a passing
    verdict holds in every slice, and ``worse`` means worse in some slice.

    Attributes:
        verdict, passed: The verdict, and whether the gate passed
        old_score, new_score, gain: Observed, with missing results as mistakes. The scores are
            ``null`` if only the rows that differ have labels.
        gain_at_least, gain_at_most: Certified, each with its own risk ``delta``
        fixed, broken, missing: How many rows got better, got worse, and lack a result
        least_margin: The margin at which an unchanged candidate just passes
        margin_needed: If the verdict is no pass, any margin above this would have given one.
        rows_needed: If undecided, about how many rows in all would settle it four times in five
        slices: Each slice's ``name``, ``rows``, scores, gain with its limits, and ``verdict``
        method: The bound: ``exact``, ``dirichlet``, ``betting``, ``apart``, ``differing`` or
            ``sequential``
        old, new, rows, groups, folds, runs, labelled, judge, reading: What was compared, as in
            ``select``
        measure, positive, margin, most_broken, delta, fail_on, planned_rows, prevalence, by, each,
            scale: The options used
        assumes, warnings: The assumptions, and any warnings
    """

    format: ClassVar[str] = "occamkit.comparison/1"

    reading: str
    old: str
    new: str
    rows: int
    groups: int | None
    measure: str
    positive: str | None
    scale: Scale | None
    by: str | None
    each: bool
    margin: float
    least_margin: float
    most_broken: int | None
    fail_on: str
    planned_rows: int | None
    prevalence: float | None
    folds: int | None
    runs: int | None
    labelled: int | None
    judge: Judge | None
    delta: float
    verdict: str
    passed: bool
    old_score: float | None
    new_score: float | None
    gain: float
    gain_at_least: float
    gain_at_most: float
    fixed: int
    broken: int
    missing: int
    margin_needed: float | None
    rows_needed: int | None
    slices: tuple[SliceGain, ...] = field(repr=False)
    method: str
    assumes: tuple[str, ...]
    warnings: tuple[Note, ...]
    _call: str = field(repr=False, compare=False)
    _changes: pl.DataFrame | None = field(repr=False, compare=False)
    _claim: Gain = field(repr=False, compare=False)
    _is_graded: bool = field(repr=False, compare=False)

    def changes(self) -> pl.DataFrame:
        """The examples that were fixed or broken, or that only one candidate has a result for.

        For predictions it has the ``label``, the ``old_answer`` and the ``new_answer``. Under a
        measure about one class, these are among the rows that count for either candidate, and so
        are the counts ``fixed``, ``broken`` and ``missing``.
        """
        if self._changes is None:
            raise OccamError(
                f"A stream keeps no rows. Pass {option('stream', False)} to list them."
            )
        return self._changes.clone()

    def to_dict(self) -> dict[str, Any]:
        """The object that ``--json`` prints."""
        return {"format": self.format, **to_json(self)}

    def __bool__(self) -> bool:
        """So that ``assert compare(...)`` is a gate, and not always true."""
        return self.passed

    def __str__(self) -> str:
        from occamkit.report.plain import comparison_text

        return comparison_text(self)

    def __repr__(self) -> str:
        from occamkit.report.plain import comparison_line

        return comparison_line(self)

    def _repr_html_(self) -> str:
        from occamkit.report.comparison_page import comparison_view

        return comparison_view(self)
