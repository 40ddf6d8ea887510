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
    """The comparison in one slice. All the slices' limits on one side hold together."""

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

    Scores, gains and margins are in the ``measure``, as shares or in the units of the ``scale``.
    A positive gain is good. With slices they are means over those, and under ``each`` the verdict
    is about every slice. Above the margin ``margin_needed``, it would be ``not-worse``. At
    ``least_margin``, an unchanged candidate just passes on these rows. The scores
    are None if only the rows on which the two differ have labels.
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
        """The examples that were fixed or broken, or that only one candidate has a result for."""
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
