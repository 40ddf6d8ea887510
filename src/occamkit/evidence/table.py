"""What was observed: the candidates' losses, perhaps their answers, and the design of the rows."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from occamkit.evidence.answers import AnswerSource
from occamkit.evidence.class_losses import ClassLosses
from occamkit.evidence.design import Design
from occamkit.evidence.few_labels import Differing, Judged
from occamkit.evidence.losses import PlainLosses, UnitLosses
from occamkit.evidence.measures import Measure
from occamkit.evidence.prevalence import moves_with_prevalence
from occamkit.evidence.sample import InMemory, Sample
from occamkit.numerics.arrays import Bools, Floats


@dataclass(frozen=True)
class Table:
    """``rows`` holds each row's losses. Measures about classes also need the ``answers``.

    ``positive`` is the number of the class that they may be about. ``right_or_wrong`` says that no
    row could have had partial credit, as when answers are matched against labels.
    """

    rows: Sample
    design: Design
    answers: AnswerSource | None = None
    positive: int = 0
    right_or_wrong: bool = False
    _losses: dict[Measure, UnitLosses] = field(default_factory=dict, init=False, compare=False)

    @property
    def candidates(self) -> int:
        return len(self.rows.totals)

    @cached_property
    def units(self) -> Sample:
        """The losses of the rows, or of their groups, or of those that stand for the others."""
        match labels := self.design.labels:
            case Differing():
                return self.rows.whole().at(labels.labelled)
            case Judged():
                return InMemory(*labels.of_blocks(self.rows.whole().losses))
        groups = self.design.groups
        return self.rows if groups is None else self.rows.whole().grouped(groups)

    @classmethod
    def of_losses(cls, losses: Bools | Floats, planned: int | None = None) -> "Table":
        """Independent rows, of which nothing is known but each candidate's loss."""
        return cls(InMemory(losses), Design(len(losses), planned=planned))

    def without_slices(self) -> "Table":
        """With all units counting equally. Folds stay, since they depend on each other."""
        if self.design.slices is None or self.design.folds:
            return self
        return replace(self, design=replace(self.design, slices=None))

    def losses(self, measure: Measure) -> UnitLosses:
        if measure not in self._losses:
            self._losses[measure] = self._under(measure)
        return self._losses[measure]

    def _under(self, measure: Measure) -> UnitLosses:
        is_moved = self.design.prevalence is not None and moves_with_prevalence(measure)
        if not (measure.by_class or is_moved):
            return PlainLosses(self.units, self.design, self.right_or_wrong)
        assert self.answers is not None
        return ClassLosses(
            measure,
            self.design,
            self.answers,
            positive=self.positive,
            candidates=self.candidates,
            has_gaps=self.rows.has_unknown,
        )
