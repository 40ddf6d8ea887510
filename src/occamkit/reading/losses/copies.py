"""Examples that a table holds more than once."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from occamkit.errors import counted, quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Ints
from occamkit.reading import meanings
from occamkit.reading.dependence import Dependence
from occamkit.reading.layout.repeats import FEW_REPEATS
from occamkit.reading.losses.cells import Cells
from occamkit.reading.losses.context import context_of, texts_of
from occamkit.reading.options import ReadOptions
from occamkit.reading.signs.questions import COPIED_ROWS, questions_in, shared_questions
from occamkit.reading.signs.recurrence import are_copies
from occamkit.reading.signs.values import Values
from occamkit.spelling import option


def without_copies(cells: Cells, options: ReadOptions) -> Cells:
    """Where a column holds the questions, the copies of one become one example."""
    sheet, grid = cells.sheet, cells.sheet.grid
    if sheet.groups is not None:
        return cells
    context = {n: words for n, words in context_of(cells, options).items() if meanings.is_asked(n)}
    if not context:
        return cells
    example, first = sheet.examples()
    columns = [Values.of(name, texts_of(sheet, words[first])) for name, words in context.items()]
    apart = [cells.lexicon.key[w[first]] for w in (sheet.labels, sheet.slices) if w is not None]
    if (questions := questions_in(columns, apart)) is None:
        return cells.noted(*shared_questions(columns))
    name, question = questions
    sizes = np.bincount(question)
    copies = len(first) - len(sizes)
    dependence = Dependence(
        COPIED_ROWS,
        f"By {quoted(name)}, {counted(copies, 'row')} of {len(first):,} only repeat another "
        "example.",
        "Keep one row for each, drawn at random.",
    )
    if COPIED_ROWS in options.accept:
        return cells.noted(Note(COPIED_ROWS, dependence.evidence, serious=True))
    if np.ptp(sizes) and copies > FEW_REPEATS * len(first):
        message = (
            f"{dependence.evidence} To count each example once, pass {option('group', name)}. If "
            f"they recur because they are asked more often, pass {option('accept', COPIED_ROWS)}."
        )
        return cells.noted(Note(COPIED_ROWS, message, serious=True))
    drawn = _one_of_each(question)
    if np.ptp(sizes) or len(first) < grid.rows or _all_agree(cells, drawn[question]):
        kept = np.isin(example, drawn)
        return cells.keep_rows(kept).noted(dependence.mend("Each example counts once."))
    ids = (context[name] if sheet.ids is None else sheet.ids)[drawn[question]]
    sheet = replace(sheet, ids=ids, dependence=sheet.dependence or dependence)
    return replace(cells, sheet=sheet).noted(dependence.mend("An example's repeats are averaged."))


def _one_of_each(question: Ints) -> Ints:
    """Drawn at random, since the file may be sorted by score."""
    order = np.random.default_rng(0).permutation(len(question))
    return order[np.unique(question[order], return_index=True)[1]]


def _all_agree(cells: Cells, twin: Ints) -> bool:
    answers = cells.sheet.grid.lookup(cells.lexicon.key, cells.columns)
    return bool((answers == answers[twin]).all())


def copied_results(signatures: Iterable[Ints]) -> Iterator[Note]:
    """Copies that show only in how often each pattern of results occurs cannot be told apart."""
    if are_copies(signatures):
        yield Note(
            COPIED_ROWS,
            "Many rows are copies of others, far more than chance explains. Keep each example "
            f"once, or give its copies one id, in a column for {option('id')}.",
            serious=True,
        )
