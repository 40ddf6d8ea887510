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
from occamkit.reading.features.column import Label
from occamkit.reading.features.frame import Frame
from occamkit.reading.features.reading import first_reading
from occamkit.reading.options import DataOptions
from occamkit.spelling import either, option

SURVEY_WEIGHTS = "survey-weights"
_WEIGHT = r"_?(?:weight|wght|wgt|wt)s?(?:_?\d+)?"
_SURE = re.compile(
    r"(?:.*_)?(?:sample|sampling|samp|smpl?|survey|svy|design|pop|population|prob|probability|ip"
    rf"|replicate|raking|rake|poststrat\w*|nonresponse|expansion|row|obs|instance){_WEIGHT}"
    r"|(?:fnl|p|per|hh|asec|llcp|final|psp)(?:wgt|wght|wt)|(?:p|d|an)weight|p?wgtp\d*|ipt?w"
    r"|wt(?:finl|ss\w*|int\w+|mec\w+)"
)
# These may as well be in kilograms, so their values must tell.
_MAYBE = re.compile(rf"(?:final|case|person|household|hh|respondent|class|base)?{_WEIGHT}")
_SIZES = re.compile(r"height|length|width|volume|carat")
_SKEW = 20  # Times the median, for the top hundredth of the rows.
_TELLING_ROWS = 30
_ROWS_OF_A_STRATUM = 10


def with_survey_signs(
    data: Data,
    frame: Frame,
    kept: Bools,
    offered: Collection[str],
    options: DataOptions,
    positive: Label | None = None,
) -> Data:
    """Weights among the ``offered`` columns are a fault. Any others narrow the claim.

    ``positive`` is the class to find, if the user can no longer name one.
    """
    notes, assumes = list[Note](), []
    for j, name in enumerate(frame.names):
        weights = None if name == data.label else _weights(frame, j, data, kept, options)
        if weights is None:
            continue
        said = f"{quoted(name)} seems to hold survey weights"
        if name in offered or SURVEY_WEIGHTS in options.accept:
            advice = f"{said}, which are no feature. {_advice(name, weights, data)}"
            notes.append(Note(SURVEY_WEIGHTS, advice, serious=True))
        elif _by_class(weights, data.labels) is None:
            narrower = "So the claim is about rows drawn as these were, and not their population."
            notes.append(Mend(SURVEY_WEIGHTS, f"{said}. {narrower}"))
            assumes.append(
                f"you will meet rows drawn as these were, without the weights {quoted(name)}"
            )
        else:
            share = f"{said}, one for each class. {_prevalence(weights, data, positive)}"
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
    if _SURE.fullmatch(name) or _tell_the_class(weights, data.labels):
        return weights
    has_sizes = any(_SIZES.search(names.folded(each)) for each in frame.names)
    is_scaled = np.isclose([known.mean(), known.sum()], 1, atol=0.005).any()
    is_skewed = np.quantile(known, 0.99) > _SKEW * np.median(known) > 0
    is_telling = len(known) >= _TELLING_ROWS and not has_sizes
    return weights if is_telling and (is_scaled or is_skewed) else None


def _tell_the_class(weights: Floats, labels: Ints) -> bool:
    """As they do where rows were drawn by their class, within any strata."""
    known = np.isfinite(weights)
    values, value_of = np.unique(weights[known], return_inverse=True)
    with_class = len(np.unique(value_of * (labels.max() + 1) + labels[known]))
    return bool(with_class == len(values) <= known.sum() / _ROWS_OF_A_STRATUM)


def _by_class(weights: Floats, labels: Ints) -> Floats | None:
    """The weights of two classes, where only their sizes were chosen."""
    known = np.isfinite(weights)
    of_class = np.zeros(int(labels.max()) + 1)
    of_class[labels[known]] = weights[known]
    follow = np.isclose(of_class[labels[known]], weights[known]).all()
    return of_class if follow and len(of_class) == 2 else None


def _advice(name: str, weights: Floats, data: Data) -> str:
    leave = f"Leave it out{either('', ' with ' + option('ignore', name))}."
    if _by_class(weights, data.labels) is not None:
        return f"{leave} {_prevalence(weights, data, None)}"
    return f"{leave} The claim is then about rows drawn as these were, and not their population."


def _prevalence(weights: Floats, data: Data, positive: Label | None) -> str:
    of_class = _by_class(weights, data.labels)
    assert of_class is not None
    shares = of_class * np.bincount(data.labels)
    place = int(shares.argmin()) if positive is None else data.classes.index(positive)
    flags = option("prevalence", float(f"{shares[place] / shares.sum():.4g}"))
    if positive is None:
        flags = f"{option('positive', str(data.classes[place]))} and {flags}"
    return f"To certify for the population, pass {flags}."
