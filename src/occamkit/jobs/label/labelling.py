"""The job itself: from a table and a sheet to a session, and from its labels to a result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from occamkit.errors import OccamError
from occamkit.jobs.common.few_labels import check_independent
from occamkit.jobs.compare import deciding as comparing
from occamkit.jobs.compare.options import CompareOptions
from occamkit.jobs.compare.result import Comparison
from occamkit.jobs.label.options import PlanOptions
from occamkit.jobs.label.planning import check_same, form_for, plan_for
from occamkit.jobs.label.session import Session
from occamkit.jobs.select import deciding as selecting
from occamkit.jobs.select.options import SelectOptions
from occamkit.jobs.select.result import Selection
from occamkit.keywords import from_keywords
from occamkit.notes import cleared
from occamkit.reading.layout.read import paths_of
from occamkit.reading.losses.outcomes import Outcomes
from occamkit.reading.names import find
from occamkit.reading.options import ReadOptions
from occamkit.reading.sheets.entries import LabelStore
from occamkit.reading.sheets.labelled import for_a_gate, for_a_pick
from occamkit.reading.sheets.matching import Matched
from occamkit.reading.sheets.people import with_sheet_of_marks
from occamkit.reading.sheets.pool import Pool, read_pool
from occamkit.reading.sheets.shown import shown_of
from occamkit.scale import Scale
from occamkit.sharing import shareable
from occamkit.spelling import option

_NOT_READ = {"cost", "passing"}


@dataclass(frozen=True)
class Labelling:
    """``options`` are those of the job that gives the result. ``paths`` are the files' own."""

    session: Session
    options: CompareOptions | SelectOptions
    paths: Sequence[Path | None]

    @classmethod
    def begin(
        cls,
        table: Any,
        store: LabelStore,
        given: PlanOptions,
        keywords: Mapping[str, Any],
        *,
        out: Path | None,
        show: Sequence[str] = (),
        by_hand: bool = False,
    ) -> "Labelling":
        """Whatever can be refused is refused here, before anyone has given a label."""
        if (begun := store.read()) is not None:
            check_same(begun.plan, given, begun.source)
            given = replace(given, old=begun.plan.old, new=begun.plan.new)
        options = _options(given, keywords)
        reading = from_keywords(
            ReadOptions, {k: v for k, v in keywords.items() if k not in _NOT_READ}
        )
        if given.old is not None and given.new is not None:
            reading = replace(reading, candidates=(str(given.old), str(given.new)))
        pool = read_pool(table, reading)
        cleared(pool.outcomes.notes, options.accept)
        plan = plan_for(pool, given, by_hand=by_hand) if begun is None else begun.plan
        _check(pool, plan.kind, options)
        if plan.budget is not None:
            check_independent(pool.outcomes)
            if isinstance(options, CompareOptions):
                options.check_for_a_sample()
        session = Session(pool, form_for(pool, plan), store, shown_of(pool, show))
        return cls(session, options, [*paths_of(table), out])

    def result(self) -> Comparison | Selection:
        outcomes, options = self._outcomes(), self.options
        found: Comparison | Selection
        if isinstance(options, SelectOptions):
            found = selecting.decide(
                outcomes, outcomes.sample, options, None, "occamkit.label(...)"
            )
            return shareable(found, *self.paths)
        old, new = (
            find(str(name), outcomes.names, outcomes.source) for name in (options.old, options.new)
        )
        found = comparing.decide(
            outcomes, outcomes.sample, old, new, options, "occamkit.label(...)"
        )
        return shareable(found, *self.paths)

    def _outcomes(self) -> Outcomes:
        pool, form = self.session.pool, self.session.form
        contents = self.session.contents()
        if form.plan.kind == "judge":
            return with_sheet_of_marks(pool, contents)
        matched = Matched.of(pool, contents)
        return for_a_gate(matched) if form.plan.kind == "gate" else for_a_pick(matched)


def _options(given: PlanOptions, keywords: Mapping[str, Any]) -> CompareOptions | SelectOptions:
    job, other = (
        (SelectOptions, CompareOptions) if given.old is None else (CompareOptions, SelectOptions)
    )
    known = {each.name for holder in (job, ReadOptions) for each in fields(holder)} - _NOT_READ
    if unknown := keywords.keys() - known:
        if (name := min(unknown)) not in {each.name for each in fields(other)}:
            raise TypeError(f"label() got an unexpected keyword argument {name!r}")
        how = "with" if given.old is None else "without"
        raise OccamError(f"{option(name)} goes only {how} {option('old')} and {option('new')}.")
    if given.old is None:
        return from_keywords(SelectOptions, keywords)
    return from_keywords(CompareOptions, {**keywords, "old": given.old, "new": given.new})


def _check(pool: Pool, kind: str, options: CompareOptions | SelectOptions) -> None:
    outcomes = pool.outcomes
    if isinstance(options, CompareOptions):
        options.check_for_few_labels(kind)
        options.margin_on(outcomes.options.units or Scale())
        return
    options.check_for_few_labels(kind, outcomes.options.units)
    options.check_with(outcomes.options)
    if options.baseline is not None:
        find(str(options.baseline), outcomes.names, outcomes.source, "candidate")
