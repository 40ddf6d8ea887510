"""All of a scorecard that the reserved rows settle: its terms, its bands, and a first cut."""

from collections import Counter
from dataclasses import replace

import numpy as np

from occamkit.errors import OccamError, quoted
from occamkit.models.card_model import Scorecard, Term, totals_of
from occamkit.models.data import Data
from occamkit.models.options import FitOptions
from occamkit.models.parting import Parts
from occamkit.models.scorecards.growing import Grower
from occamkit.models.scorecards.logistic import Counted, regress
from occamkit.models.scorecards.points import whole_points
from occamkit.models.scorecards.questions import Answered
from occamkit.models.splits import TEACHING_ROWS, Split, offer
from occamkit.models.weights import class_weights
from occamkit.numerics.arrays import Bools, Floats, Ints, floats
from occamkit.numerics.special import LN2
from occamkit.reading import names
from occamkit.spelling import option

_THRESHOLDS = 16
_GROWING_ROWS = 250_000  # More would hardly move ten weights.
_BANDS = 5
_RIDGE = 0.01  # On the log odds from no points to all.
_ROUNDING = 1e-6


def card_for(parts: Parts, toward: int) -> Scorecard:
    """Its points are for the class ``toward``, and it flags them where that costs less."""
    data = parts.data
    terms = _terms(parts, toward)
    totals = totals_of(terms, data.by_name, len(data.labels))[parts.reserved]
    is_positive = data.labels[parts.reserved] == toward
    counts = by_total(totals, is_positive, sum(term.points for term in terms))
    weights = class_weights(data, parts.options, parts.reserved)[[1 - toward, toward]]
    is_worth_flagging = log_odds(counts) + np.log(weights[1] / weights[0]) > _ROUNDING
    return Scorecard(terms, int((~is_worth_flagging).sum()), _bands(counts))


def turned(card: Scorecard, rows: int) -> Scorecard:
    """The very same classifier and bands, with its points for the other class."""
    terms = (replace(each, answer=not each.answer, rows=rows - each.rows) for each in card.terms)
    bands = [card.most + 1 - least for least in reversed(card.bands[1:])]
    return Scorecard(tuple(terms), card.most + 1 - card.cut, (0, *bands))


def _terms(parts: Parts, toward: int) -> tuple[Term, ...]:
    """Column by column, with the column that can give the most points first."""
    columns = parts.data.by_name
    terms = []
    for split, points in _points(parts, toward):
        earning = split.passes(columns[split.column], slice(None)) == (points > 0)
        terms.append(Term(*split, points > 0, abs(points), int(earning.sum())))
    most = Counter[str]()
    for term in terms:
        most[term.column] += term.points
    return tuple(sorted(terms, key=lambda each: -most[each.column]))


def _points(parts: Parts, toward: int) -> list[tuple[Split, int]]:
    """The chosen questions in the order of their offer, each with its points for a yes."""
    data, options = parts.data, parts.options
    directions = directions_of(data, options)
    if not data.columns:
        return []
    teaching, rows = parts.reserved[:TEACHING_ROWS], np.sort(parts.reserved[:_GROWING_ROWS])
    most, labels = int(options.thresholds or _THRESHOLDS), data.labels[teaching]
    by_column = [offer(c, teaching, labels, np.ones(2, np.intp), most, True) for c in data.columns]
    offers = [each for some in by_column for each in some]
    asked = [(c, [o.split for o in some]) for c, some in zip(data.columns, by_column, strict=True)]
    selection = Grower(
        Answered.of(asked, rows),
        data.labels[rows] == toward,
        prices=floats([each.extra_bits * LN2 for each in offers]),
        signs=np.array([_sign(each.split, directions) for each in offers]),
    ).grow(options.terms)
    chosen = zip(selection.questions, whole_points(selection.regression).tolist(), strict=True)
    return [(offers[question].split, points) for question, points in sorted(chosen) if points]


def directions_of(data: Data, options: FitOptions) -> dict[str, int]:
    """1 for each column with which the points must rise, and -1 where they must fall."""
    columns = data.by_name
    found: dict[str, int] = {}
    for wanted, direction in options.directions:
        every = [*columns, *data.set_aside]
        name = every[names.find(wanted, every, "The table", "feature")]
        if name not in columns:
            continue  # It earns no points at all.
        if columns[name].type == "text":
            raise OccamError(
                f"{option('monotone')} needs a column with an order, but {quoted(name)} holds "
                "categories that have none. Give them as numbers, or as an ordered Categorical."
            )
        sign = 1 if direction == "up" else -1
        if found.setdefault(name, sign) != sign:
            raise OccamError(f"{option('monotone')} gives {quoted(name)} both directions.")
    return found


def _sign(split: Split, directions: dict[str, int]) -> int:
    """A missing value has no place in the order. A yes is the high side only for a boolean."""
    if split.test == "missing":
        return 0
    return directions.get(split.column, 0) * (1 if split.test == "is" else -1)


def by_total(totals: Ints, is_positive: Bools, most: int) -> Ints:
    """The other rows at each total, and below them the positive ones."""
    return np.array(
        [np.bincount(totals[is_positive == each], minlength=most + 1) for each in (0, 1)]
    )


def log_odds(counts: Ints) -> Floats:
    """Those of the positive class at each total, on the best logistic curve that does not fall."""
    sizes = counts.sum(axis=1)
    scaled = np.linspace(0, 1, counts.shape[1])
    inputs = np.column_stack([np.ones(len(scaled)), scaled])
    counted = Counted(inputs, floats(counts.sum(axis=0)), floats(counts[1]))
    intercept, slope = regress(counted, _RIDGE).weights
    if slope <= 0:
        return np.full(len(scaled), np.log((sizes[1] + 0.5) / (sizes[0] + 0.5)))
    return floats(intercept + slope * scaled)


def _bands(counts: Ints) -> tuple[int, ...]:
    """They hold about equal shares of the two classes' rows, so a rare class is not all in one."""
    sizes = np.maximum(counts.sum(axis=1), 1)
    mass = counts[0] * sizes[1] + counts[1] * sizes[0]
    occur = np.flatnonzero(mass)
    middles = 2 * mass[occur].cumsum() - mass[occur]
    band = middles * _BANDS // (2 * mass.sum())
    return (0, *occur[1:][np.diff(band) > 0].tolist())
