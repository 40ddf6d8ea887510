"""A pool and its labels, as the outcomes that a job certifies."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from occamkit.errors import TableError, counted, listed, nearest, quoted
from occamkit.evidence.few_labels import Differing
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Ints
from occamkit.reading.classes import class_numbers
from occamkit.reading.losses.gaps import nearly_labels
from occamkit.reading.losses.outcomes import Outcomes
from occamkit.reading.sheets.entries import CANNOT_TELL
from occamkit.reading.sheets.matching import Matched
from occamkit.reading.sheets.steered import mistakes_on, next_round
from occamkit.spelling import option

BLIND = "whoever gave the labels saw no candidate's answer, and you drew only this one sheet"


def for_a_gate(matched: Matched) -> Outcomes:
    """All the rows. Those without a label tie, or are stood for by the labelled ones."""
    pool, rows, outcomes = matched.pool, matched.drawn, matched.pool.outcomes
    losses, unknown = np.zeros((2, outcomes.rows, 2), bool)
    losses[rows], unknown[rows], nearly = _scored(matched, rows)
    differing = int(pool.differing().sum())
    few = None if matched.contents.plan.budget is None else Differing(differing, rows)
    which = "all of those" if len(rows) == differing else f"a random {len(rows):,} of those"
    said = f"The two differ on {counted(differing, 'row')}"
    if differing:
        said += f", and {matched.contents.source} asks about {which}"
    labels = pl.repeat("", outcomes.rows, eager=True).scatter(rows, matched.labels(rows))
    assert outcomes.written is not None
    grid, words = outcomes.written.sheet.grid.with_words(labels)
    written = outcomes.written._replace(
        sheet=replace(outcomes.written.sheet, grid=grid, labels=words)
    )
    found = _with_losses(matched, outcomes, losses, unknown, nearly, f"{said}.")
    return replace(found, only_gain=True, few_labels=few, written=written)


def for_a_pick(matched: Matched) -> Outcomes:
    """Only the random rows. The steered ones give a prior, and help to pick."""
    pool, rows, outcomes = matched.pool, matched.drawn, matched.pool.outcomes
    mistakes, source = mistakes_on(matched), matched.contents.source
    if len(next_round(pool, matched.contents.plan, matched.steered, mistakes)) or any(
        map(matched.is_open, matched.steered.tolist())
    ):
        raise TableError(
            f"{source} is not finished, and each further label would change the prior. Go on with "
            f"occamkit label. Where you cannot tell a label, write {CANNOT_TELL}."
        )
    some = replace(
        outcomes,
        rows=len(rows),
        ids=pool.ids.gather(rows),
        own_ids=None,
        example=None,
        written=None,
        context={name: cells.gather(rows) for name, cells in outcomes.context.items()},
        questions={},
        left_out=0,
        places=np.arange(len(outcomes.names)),
        steered=mistakes,
    )
    said = (
        f"In {source} are labels for {counted(len(rows), 'random row')}, which certify, and for "
        f"{len(matched.steered):,} that were chosen to tell the leaders apart."
    )
    return _with_losses(matched, some, *_scored(matched, rows), said)


def _scored(matched: Matched, rows: Ints) -> tuple[Bools, Bools, str | None]:
    """The mistakes, those that are not sure, and an answer that only nearly matches a label.

    On a row without its label, every answer is a mistake that is not sure.
    """
    pool, labels, options = matched.pool, matched.labels(rows), matched.pool.outcomes.options
    truth, answers = class_numbers(labels, pool.classes, options), pool.answers[rows]
    is_blank = (truth < 0)[:, None]
    classes, given = pl.Series(pool.classes, dtype=pl.String), labels.filter(truth >= 0).unique()
    is_near = np.zeros(len(classes) + 1, bool)
    if len(given):
        is_near[:-1] = nearly_labels(classes, given, len(rows), options)
        is_near[truth[(truth >= 0) & (truth < len(classes))]] = False
    is_gap = (answers < 0) | is_near[answers]
    nearly = next((pool.classes[n] for n in answers[is_near[answers]].tolist()), None)
    if options.gaps == "wrong":
        is_gap[:] = False
    return (answers != truth[:, None]) | is_blank, is_gap | is_blank, nearly


def _with_losses(
    matched: Matched,
    outcomes: Outcomes,
    losses: Bools,
    unknown: Bools,
    nearly: str | None,
    said: str,
) -> Outcomes:
    has_gaps = outcomes.has_gaps or (nearly is not None and outcomes.options.gaps != "wrong")
    every = np.array(list(matched.by_row), np.intp)
    truth = class_numbers(matched.labels(every), matched.pool.classes, outcomes.options)
    return replace(
        outcomes,
        losses=losses,
        unknown=unknown if unknown.any() else None,
        has_gaps=has_gaps,
        nearly=nearly,
        classes=max(len(matched.pool.classes), 2),
        labelled=int((truth >= 0).sum()),
        reading=f"{outcomes.reading} {said}",
        assumes=(*outcomes.assumes, BLIND),
        notes=(*outcomes.notes, *_unknown_classes(matched, every, truth), *_blanks(matched)),
    )


def _unknown_classes(matched: Matched, rows: Ints, truth: Ints) -> Iterator[Note]:
    classes = matched.pool.classes
    if matched.pool.has_few_classes and (truth >= len(classes)).any():
        entry = matched.by_row[int(rows[(truth >= len(classes)).argmax()])]
        hint = nearest(entry.labels[0], classes) or f"They answer {listed(classes, most=10)}."
        yield Note(
            "unknown-class",
            f"{entry.place}: no candidate ever answers {quoted(entry.labels[0])}. {hint} Correct "
            f"it, or pass {option('accept', 'unknown-class')} if it is a class that all of them "
            "miss.",
            serious=True,
        )


def _blanks(matched: Matched) -> Iterator[Note]:
    pool = matched.pool
    truth = class_numbers(matched.labels(matched.drawn), pool.classes, pool.outcomes.options)
    if blanks := int((truth < 0).sum()):
        yield skipped_note(matched.contents.source, counted(blanks, "label"))


def skipped_note(source: str, how_many: str) -> Note:
    return Note(
        "skipped-rows",
        f"{source} lacks {how_many}. The hard rows are the likeliest to be skipped, so each counts "
        "against the claim. Fill them in for a tighter one.",
    )
