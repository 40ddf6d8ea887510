"""What is fixed before a race's first call: its plan, and the order of its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from occamkit.errors import OccamError, listed, quoted
from occamkit.jobs.race.entries import Entries
from occamkit.jobs.race.options import RaceOptions
from occamkit.notes import Note
from occamkit.reading.names import find
from occamkit.spelling import option

MOST_CELLS = 2 * 10**8
_CHANGED = "changed"
_SALT = 0x72616365  # So that the shuffle is not one that made the user's data.


@dataclass(frozen=True, kw_only=True)
class RacePlan:
    """The terms of a race. ``digests`` are the candidates'. If ``capped``, it ends at the plan.

    With ``exact_share``, most of delta is kept for the tighter bounds that hold only at the planned
    row. Only a journal that an earlier release began as ``graded`` lacks it.
    """

    names: tuple[str, ...]
    digests: tuple[str, ...]
    planned: int
    capped: bool
    baseline: str | None
    delta: float
    seed: int
    park: bool
    graded: bool
    exact_share: bool

    def __post_init__(self) -> None:
        """A journal may hold anything."""
        named = 0 < len({*self.names}) == len(self.names) == len(self.digests)
        terms = self.planned > 0 and 0 < self.delta < 1 and (self.graded or self.exact_share)
        if not (named and terms and self.baseline in (None, *self.names)):
            raise ValueError("its plan does not fit together")

    @property
    def baseline_place(self) -> int | None:
        return None if self.baseline is None else self.names.index(self.baseline)


class CourseRow(NamedTuple):
    """``lot`` counts the times that rows were brought. Each is shuffled, and follows the last."""

    name: str
    digest: str
    lot: int


@dataclass(frozen=True)
class Course:
    """A plan, with the rows in the order in which they are run, and any warnings about them."""

    plan: RacePlan
    rows: Sequence[CourseRow]
    notes: tuple[Note, ...] = ()

    def __post_init__(self) -> None:
        if len(self.plan.names) * self.length > MOST_CELLS:
            raise OccamError(
                f"A race may have {MOST_CELLS:,} candidates times rows. Run fewer rows, with "
                f"{option('planned')}."
            )

    @classmethod
    def of(cls, candidates: Entries, rows: Entries, options: RaceOptions) -> "Course":
        names = tuple(candidates.names)
        baseline = options.baseline
        if baseline is not None:
            baseline = names[find(str(baseline), names, "The race", "candidate")]
        plan = RacePlan(
            names=names,
            digests=tuple(candidates.digests),
            planned=int(options.planned or len(rows.names)),
            capped=options.planned is not None,
            baseline=baseline,
            delta=float(options.delta),
            seed=int(options.seed),
            park=bool(options.park),
            graded=bool(options.graded),
            exact_share=True,
        )
        given = list(zip(rows.names, rows.digests, strict=True))
        return cls(plan, _shuffled(given, 0, plan.seed), rows.notes)

    @property
    def length(self) -> int:
        """The rows to run."""
        return min(len(self.rows), self.plan.planned) if self.plan.capped else len(self.rows)

    def resumed(self, asked: "Course", rows: Entries, options: RaceOptions, where: str) -> "Course":
        """This course with any further rows. Every other change would void its certificates."""
        old, new = self.plan, asked.plan
        if change := _change(old, new if options.planned else replace(new, planned=old.planned)):
            raise _changed(where, change)
        before, now = (dict(zip(plan.names, plan.digests, strict=True)) for plan in (old, new))
        altered = [f"its candidate {quoted(name)}" for name in now if now[name] != before[name]]
        given = dict(zip(rows.names, rows.digests, strict=True))
        for row in self.rows:
            if row.name not in given:
                raise _changed(where, f"its row {quoted(row.name)} is now missing")
            if given.pop(row.name) != row.digest:
                altered.append(f"its row {quoted(row.name)}")
        notes = [
            *rows.notes,
            *(Note(_CHANGED, f"In the race, {a} changed.", True) for a in altered[:1]),
        ]
        if altered and _CHANGED not in options.accept:
            raise OccamError(
                f"{_changed(where, altered[0] + ' has changed')} If that is only a cache, a key or "
                f"the like, and no answer changes, pass {option('accept', _CHANGED)}."
            )
        further = _shuffled(list(given.items()), self.rows[-1].lot + 1, old.seed)
        return Course(replace(old, graded=new.graded), [*self.rows, *further], tuple(notes))


def _shuffled(rows: Sequence[tuple[str, str]], lot: int, seed: int) -> list[CourseRow]:
    order = np.random.default_rng([_SALT, seed, lot]).permutation(len(rows))
    return [CourseRow(rows[place][0], rows[place][1], lot) for place in order.tolist()]


def _change(old: RacePlan, new: RacePlan) -> str | None:
    before, now = (dict.fromkeys(plan.names) for plan in (old, new))
    if added := [name for name in now if name not in before]:
        return f"it did not have the candidate {listed(added)}"
    if gone := [name for name in before if name not in now]:
        return f"it also had the candidate {listed(gone)}"
    fixed = ["planned", "baseline", "delta", "seed", "park"]
    if old.graded:
        fixed.append("graded")
    for name in fixed:
        if (was := getattr(old, name)) != getattr(new, name):
            if was is None or was is False:
                return f"it began without {option(name)}"
            return f"it began with {option(name, was)}"
    return None


def _changed(where: str, change: str) -> OccamError:
    return OccamError(
        f"{where} holds another race: {change}. Undo that to resume it, or name a new journal."
    )
