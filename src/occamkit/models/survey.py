"""Survey weights. They tell how a row was drawn, which no new row will tell.

They also show that the rows were drawn with unequal chances, and so are unlike their population.
"""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from occamkit.errors import TableError, quoted
from occamkit.models.data import Data
from occamkit.notes import Mend, Note
from occamkit.numerics.arrays import Bools, Floats, Ints
from occamkit.reading import names
from occamkit.reading.features.frame import Frame
from occamkit.reading.features.reading import first_reading
from occamkit.reading.options import DataOptions
from occamkit.spelling import either, option

SURVEY_WEIGHTS = "survey-weights"
_WEIGHT = r"_?(?:weight|wght|wgt|wt)s?(?:_?\d+)?"
_SURE = re.compile(
    r"(?:.*_)?(?:sample|sampling|samp|survey|svy|design|pop|population|prob|probability|ip"
    rf"|replicate|raking|rake|poststrat\w*|nonresponse|expansion|row|obs|instance){_WEIGHT}"
    r"|(?:fnl|p|per|hh|asec|llcp|final|psp)(?:wgt|wght|wt)|(?:p|d|an)weight|p?wgtp\d*|ipt?w"
    r"|wt(?:finl|ss\w*|int\w+|mec\w+)"
)
# These may as well be in kilograms, so their values must tell.
_MAYBE = re.compile(rf"(?:final|case|person|household|hh|respondent|class|base)?{_WEIGHT}")
_SIZES = re.compile(r"height|length|width|volume|carat")
_SKEW = 20  # Times the median, for the top hundredth of the rows.
_TELLING_ROWS = 30


def with_survey_signs(
    data: Data, frame: Frame, kept: Bools, offered: Collection[str], options: DataOptions
) -> Data:
    """Weights among the ``offered`` columns are a fault. Any others narrow the claim."""
    notes, assumes = list[Note](), []
    for j, name in enumerate(frame.names):
        weights = None if name == data.label else _weights(frame, j, data, kept, options)
        if weights is None:
            continue
        said = f"{quoted(name)} seems to hold survey weights"
        if name in offered or SURVEY_WEIGHTS in options.accept:
            advice = f"{said}, which are no feature. {_advice(name, weights, data)}"
            notes.append(Note(SURVEY_WEIGHTS, advice, serious=True))
        elif not (len(data.classes) == 2 and _follow_the_class(weights, data.labels)):
            narrower = "So the claim is about rows drawn as these were, and not their population."
            notes.append(Mend(SURVEY_WEIGHTS, f"{said}. {narrower}"))
            assumes.append(
                f"you will meet rows drawn as these were, without the weights {quoted(name)}"
            )
        else:
            share = f"{said}, one for each class. {_prevalence(weights, data)}"
            data = replace(data, without_prevalence=Note(SURVEY_WEIGHTS, share, serious=True))
    return replace(data, notes=(*data.notes, *notes), assumes=(*data.assumes, *assumes))


def _weights(
    frame: Frame, index: int, data: Data, kept: Bools, options: DataOptions
) -> Floats | None:
    """The column's values, if it holds survey weights that differ."""
    name = names.in_words(frame.names[index])
    if not (_SURE.fullmatch(name) or _MAYBE.fullmatch(name)):
        return None
    try:
        column = first_reading(frame, index, options)
    except TableError:  # A column that is ignored may hold anything.
        return None
    weights = column.values[kept]
    known = weights[np.isfinite(weights)]
    if column.type != "number" or len(np.unique(known)) < 2 or known.min() < 0:
        return None
    if _SURE.fullmatch(name) or _follow_the_class(weights, data.labels):
        return weights
    has_sizes = any(_SIZES.search(names.folded(each)) for each in frame.names)
    is_scaled = np.isclose([known.mean(), known.sum()], 1, atol=0.005).any()
    is_skewed = np.quantile(known, 0.99) > _SKEW * np.median(known) > 0
    is_telling = len(known) >= _TELLING_ROWS and not has_sizes
    return weights if is_telling and (is_scaled or is_skewed) else None


def _follow_the_class(weights: Floats, labels: Ints) -> bool:
    """As they do where only the classes' sizes were chosen."""
    of_class = np.zeros(int(labels.max()) + 1)
    of_class[labels] = weights
    return bool(np.isclose(of_class[labels], weights).all())


def _advice(name: str, weights: Floats, data: Data) -> str:
    leave = f"Leave it out{either('', ' with ' + option('ignore', name))}."
    if len(data.classes) == 2 and _follow_the_class(weights, data.labels):
        return f"{leave} {_prevalence(weights, data)}"
    return f"{leave} The claim is then about rows drawn as these were, and not their population."


def _prevalence(weights: Floats, data: Data) -> str:
    shares = np.bincount(data.labels, weights, 2) / weights.sum()
    rarer = int(shares.argmin())
    share = option("prevalence", float(f"{shares[rarer]:.4g}"))
    positive = option("positive", str(data.classes[rarer]))
    return f"To certify for the population, pass {positive} and {share}."
