"""A table's classes, and which of them is the positive one."""

import math

import numpy as np
import polars as pl

from occamkit.errors import TableError, listed, quoted
from occamkit.evidence.answers import AnswerSource
from occamkit.evidence.measures import Measure
from occamkit.numerics.arrays import Ints
from occamkit.reading import classes as matching
from occamkit.reading.lexicon import Lexicon
from occamkit.reading.losses.outcomes import TableInfo
from occamkit.spelling import option
from occamkit.theory.paired import sign_test

_FEW_CLASSES = 100
_POSITIVE = ("positive", "pos")
_PAIRS = {yes: {yes, no} for yes, no in ("yn", "tf", "+-", "pn")}
_CLEARLY = math.log(1e4)  # In nats: that one class is the rarer.


def classes_in(table: TableInfo, measure: Measure) -> AnswerSource:
    """What the candidates said, or an error that says why this measure cannot be had."""
    if table.answer_source is None:
        raise TableError(
            f"{table.source}: {measure.name} needs each candidate's class beside the true one, but "
            f"{table.why_no_answers}."
        )
    if measure.each_class and len(table.answer_source.classes) < 2:
        raise TableError(
            f"{table.source}: {measure.name} is a mean over classes, but every label is "
            f"{quoted(table.answer_source.classes[0])}. Add rows of the other classes."
        )
    return table.answer_source


def matrix_of(table: TableInfo, column: int) -> Ints | None:
    """One candidate's answers by true class, where the classes are few, and so are no free text.

    The last column counts the answers that are missing or are no class.
    """
    if table.answer_source is None:
        return None
    classes = len(table.answer_source.classes)
    if not 2 <= classes <= min(_FEW_CLASSES, max(table.rows // 4, 2)):
        return None
    counts = np.zeros((classes, classes + 1), np.int64)
    for _, labels, said, *_ in table.answer_source.blocks(np.array([column])):
        cell = labels * np.intp(classes + 1) + said[:, 0] % (classes + 1)
        counts += np.bincount(cell, minlength=counts.size).reshape(counts.shape)
    return counts


def class_named(name: object, table: TableInfo, answers: AnswerSource) -> int:
    given_as = f"{table.source}: {option('positive')} is"
    return matching.class_named(name, answers.classes, table.options, given_as)


def positive_class(table: TableInfo, measure: Measure) -> str:
    """The class that the user named, or that a high score means, or else the evident one of two."""
    answers = classes_in(table, measure)
    if table.cells == "scores":
        return answers.classes[1]
    if table.options.positive is not None:
        return answers.classes[class_named(table.options.positive, table, answers)]
    value = Lexicon.of(pl.Series(list(answers.classes))).value.tolist()
    if len(value) <= 2:
        spelled = {name.lower() for name in answers.classes}
        for n, name in enumerate(answers.classes):
            # A class 1 on its own may be the common one of 1 and 2.
            if (
                name.lower() in _POSITIVE
                or spelled == _PAIRS.get(name.lower())
                or (value[n] == 1 and {*value} & {-1, 0})
            ):
                return name
        sizes = answers.class_sizes()
        if len(sizes) == 2 and sign_test(sizes.max(), sizes.min(), _CLEARLY):
            return answers.classes[int(sizes.argmin())]
    raise TableError(
        f"{table.source}: {measure.name} is about one class. Name it with {option('positive')}. "
        f"The classes are {listed(answers.classes, most=10)}."
    )
