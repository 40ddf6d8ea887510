"""What the candidates' answers show about the labels."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from occamkit.errors import quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Floats, Ints, column_counts, floats
from occamkit.reading import meanings
from occamkit.reading.classes import one_word_each
from occamkit.reading.grid import distinct
from occamkit.reading.layout.roles import Sheet
from occamkit.reading.lexicon import Lexicon, identities
from occamkit.reading.losses.context import columns_like, texts_of
from occamkit.reading.losses.resemblance import fractions
from occamkit.reading.options import ReadOptions
from occamkit.reading.signs.labels import chosen_labels, marker_notes, merged_note, told_apart
from occamkit.reading.signs.patterns import ranges_of
from occamkit.reading.signs.values import Values
from occamkit.spelling import option

_WITNESSES = 64
_FEW_WITNESSES = 4
_MOST_CLASSES = 100


def markers(sheet: Sheet, lexicon: Lexicon, columns: Ints, options: ReadOptions) -> Iterator[Note]:
    """Labels such as -100."""
    assert sheet.labels is not None
    used = one_word_each(lexicon, sheet.labels)
    if "" in options.missing or len(used) > _MOST_CLASSES:
        return
    classes = texts_of(sheet, used)

    def is_answer(word: str) -> bool:
        key = lexicon.key[used[classes.to_list().index(word)]]
        return options.scores or bool(sheet.grid.count(lexicon.key == key, columns).any())

    yield from marker_notes(classes, is_answer)


def spelled_apart(sheet: Sheet, lexicon: Lexicon, columns: Ints) -> Iterator[Note]:
    """A candidate that answers c where the label is c, and C where it is C, knows two classes."""
    assert sheet.labels is not None
    grid, labels = sheet.grid, sheet.labels

    def answers(rows: Bools) -> Iterator[tuple[str, Ints]]:
        for j in columns[:_WITNESSES].tolist():
            words = grid.column(j)[rows]
            spelling = distinct(identities(texts_of(sheet, words)))[0].astype(np.intp)
            right = lexicon.key[words] == lexicon.key[labels[rows]]
            yield grid.names[j], np.where(right, spelling, -1)

    if found := told_apart(texts_of(sheet, labels), lexicon.key[labels], answers):
        yield merged_note("merged-labels", "The labels", *found)


def chosen(
    whole: Sheet, lexicon: Lexicon, missing: Bools, columns: Ints, options: ReadOptions
) -> Iterator[Note]:
    """``whole`` still has its rows without a label."""
    assert whole.labels is not None
    grid = whole.grid
    truth = whole.labels
    lacking = missing[truth]

    def other_columns() -> Iterator[tuple[str, Ints]]:
        some = columns[:_WITNESSES]
        said = grid.lookup(lexicon.key, some)
        answered = ~grid.lookup(missing, some).any(axis=1)
        if options.scores:
            scores = np.nan_to_num(grid.lookup(lexicon.value, some), nan=0.5)
            said = (scores > (0.5 if scores.min() >= 0 and scores.max() <= 1 else 0)).astype(int)
        agree = (said == said[:, :1]).all(axis=1)
        yield "whether the candidates agree", np.where(answered, agree, -1)
        if len(columns) > 2 and not options.scores:  # Labels are often spent where those differ.
            labelled = grid.keep_rows(~lacking).lookup(lexicon.key, columns)
            wrong = column_counts(labelled != lexicon.key[truth[~lacking], None])
            best, second = grid.lookup(lexicon.key, columns[np.argsort(wrong)[:2]]).T
            yield "whether the two best candidates agree", np.asarray(best == second, int)
        others = {grid.names[j]: grid.column(j) for j in some[:_FEW_WITNESSES].tolist()}
        others |= columns_like(whole, options, _may_choose)
        for name, words in others.items():
            column = Values.of(name, texts_of(whole, words))
            yield quoted(name), np.where(column.known, ranges_of(column), -1)

    yield from chosen_labels(lacking, other_columns())


def _may_choose(plain_name: str) -> bool:
    """Whether a column may have chosen the rows. Others only say which rows have a label."""
    words = set(plain_name.split("_"))
    if words & {"label", "class", "split", "subset"}:
        return False
    return (
        bool(words & meanings.CONFIDENCES)
        or meanings.is_topic(plain_name)
        or meanings.is_row_time(plain_name)
    )


def with_ties(whole: Sheet, lexicon: Lexicon, missing: Bools, columns: Ints) -> Sheet | None:
    """Where two candidates give one answer, neither gains, whatever the label is.

    So if they agree on every row without a label, their answer can stand in for it.
    """
    assert whole.labels is not None
    if len(columns) != 2:
        return None
    lacking = missing[whole.labels]
    (one, other) = map(whole.grid.column, columns.tolist())
    if not ((lexicon.key[one] == lexicon.key[other]) & ~missing[one])[lacking].all():
        return None
    return replace(whole, labels=np.where(lacking, one, whole.labels))


def overlooked_scores(sheet: Sheet, lexicon: Lexicon, kept: Ints, others: Ints) -> Iterator[Note]:
    """Probabilities that foretell the labels better than any candidate, and are none's own."""
    assert sheet.labels is not None
    grid = sheet.grid
    keys = lexicon.key[sheet.labels]
    commonest, counts = np.unique(keys, return_counts=True)
    inexact = grid.count(fractions(lexicon) & (lexicon.value > 0) & (lexicon.value < 1), others)
    if np.sort(counts)[-2:].sum() < 0.8 * grid.rows or not (inexact * 2 > grid.rows).any():
        return
    truth = keys == commonest[counts.argmax()]
    said = grid.lookup(lexicon.key == commonest[counts.argmax()], kept[:_WITNESSES])
    best = max(_correlation(answers, truth) for answers in said.T)
    for j in others[inexact * 2 > grid.rows][:_WITNESSES].tolist():
        scores = np.nan_to_num(lexicon.value[grid.column(j)], nan=0.5)
        name = grid.names[j]
        strength = abs(_correlation(scores, truth))
        own = max(abs(_correlation(scores, answers)) for answers in said.T) > max(strength, 0.5)
        if strength > max(best, 4 / grid.rows**0.5) and not own:
            flags = [option("scores", True), option("candidates", name)]
            for rare in commonest[np.argsort(counts)[:-2]].tolist():  # Scores need two classes.
                flags.append(option("missing", grid.words[int(sheet.labels[keys == rare][0])]))
            yield Note(
                "scores",
                f"{quoted(name)} holds probabilities, which follow the labels more closely than "
                f"any column of answers does. If it is the candidate, pass {' '.join(flags)}. If "
                f"not, name the candidates with {option('candidates')}.",
                serious=True,
            )
            return


def _correlation(one: Bools | Floats, other: Bools) -> float:
    x = floats(one) - one.mean()
    y = floats(other) - other.mean()
    return float(x @ y / max(np.sqrt((x @ x) * (y @ y)), 1e-300))
