"""The upper tail of an average with flat Dirichlet weights, and its inverse.

The values lie from 0 to 1, and 1 is always among them. Write the weights as unit exponentials ``E``
over their sum. The average is then at least ``u`` just if ``sum E r >= 0``, where
``r = (value - u)/(1 - u)``. That sum's moment generating function is a product, so the chance is

    1/(2 pi i) times the integral of  prod (1 - s r)^(-count) / s  over s,

along any path that rises through the real axis between 0 and 1, and meets it nowhere else. We take
the path on which the integrand falls fastest. A vertical line will not do: where nearly all values
are equal, the integrand oscillates along it, and falls only like ``1/s^2``.
"""

from collections.abc import Callable, Iterator
from itertools import count, islice
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from occamkit.numerics.arrays import Bools, Floats, floats
from occamkit.numerics.inversion import SAFETY, invert_kl

_Complexes: TypeAlias = NDArray[np.complex128]
_Curve: TypeAlias = Callable[[Floats, Floats], tuple[Floats, Floats]]

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)  # On each straight piece of the path.
_STRIDE = 0.6  # A piece's length, as a share of the distance within which no pole lies.
_NEGLIGIBLE = 1e-14
_MOST_PIECES = 200
_HALVINGS, _WIDEST_LOG_ODDS = 20, 40.0
_FEW_VALUES = 200  # Up to here a call of NumPy costs more than its work, so steps are batched.
_MARGIN_NATS = 2e-10  # A hundred times the error of the integral.
_T_OF_ONE = 40.0  # From here on, 1 - exp(-t) rounds to 1.
_MOST_STEPS = 100


def invert_dirichlet(values: Floats, counts: Floats, nats: Floats) -> Floats:
    """For each row, the level that the average reaches with the chance ``exp(-nats)``, rounded up.

    A row has distinct values and their counts, to which one more value of 1 is added. Newton's
    method works in ``t = -ln(1 - level)``. It starts from the ``kl`` bound, which is above the
    root, and gets close by the saddle point approximation, which is far cheaper.
    """
    total = (values * counts).sum(axis=1)
    units = counts.sum(axis=1)
    loose = invert_kl(np.minimum(total * SAFETY, units), units, nats)
    with np.errstate(divide="ignore"):
        most = np.minimum(-np.log1p(-loose), _T_OF_ONE)
    values, counts = _with_one(values, counts)
    nats = np.minimum(nats, 1e100) * SAFETY + _MARGIN_NATS
    t, _ = _newton(_approximation, values, counts, nats, most, most, 1e-2)
    t, converged = _newton(_integral, values, counts, nats, t, most, 1e-6)
    return floats(np.where(converged, np.minimum(-np.expm1(-t) * SAFETY, loose), loose))


def _with_one(values: Floats, counts: Floats) -> tuple[Floats, Floats]:
    ones = np.ones((len(values), 1))
    return np.hstack([values, ones]), np.hstack([counts, ones])


def _ratios(values: Floats, t: Floats) -> Floats:
    """``r``, in whichever of two forms loses fewer digits."""
    level = -np.expm1(-t)[:, None]
    rest = np.exp(-t)[:, None]
    return floats(
        np.where(level < 0.5, np.minimum((values - level) / rest, 1), 1 - (1 - values) / rest)
    )


def _newton(
    curve: _Curve,
    values: Floats,
    counts: Floats,
    nats: Floats,
    start: Floats,
    most: Floats,
    tolerance: float,
) -> tuple[Floats, Bools]:
    """The roots, and which were found. A step that would leave their bracket halves it instead."""
    t = start.copy()
    low = np.zeros(len(start))
    high = most.copy()
    converged = np.zeros(len(t), bool)
    live = np.arange(len(t))
    for _ in range(_MOST_STEPS):
        if not len(live):
            break
        log_chance, slope = curve(_ratios(values[live], t[live]), counts[live])
        excess = log_chance + nats[live]
        low[live] = np.where(excess > 0, t[live], low[live])
        high[live] = np.where(excess > 0, high[live], t[live])
        guess = t[live] - excess / np.minimum(slope, -1e-200)
        inside = (guess >= low[live]) & (guess <= high[live])
        t[live] = np.where(inside, guess, (low[live] + high[live]) / 2)
        converged[live] = inside & (np.abs(excess) <= tolerance * np.minimum(nats[live], 1))
        closed = high[live] - low[live] <= 1e-14 * high[live]
        t[live[closed]] = high[live[closed]]
        converged[live[closed]] = True
        live = live[~converged[live]]
    return t, converged


def _saddle(ratios: Floats, counts: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """At the integrand's least between 0 and 1: ``s``, its log, and the poles seen from there.

    The integrand at ``s + z`` is that at ``s`` times ``prod (1 - z pull)^(-order)``.
    """
    halvings = 4 if ratios.size <= _FEW_VALUES else 1
    edges = np.arange(1, 2**halvings)
    low, width = np.full((len(ratios), 1), -_WIDEST_LOG_ODDS), 2 * _WIDEST_LOG_ODDS
    weighted = (counts * ratios)[:, None]
    for _ in range(_HALVINGS // halvings):
        width /= 2**halvings
        s = 1 / (1 + np.exp(-(low + width * edges)))
        falling = (weighted / (1 - s[..., None] * ratios[:, None])).sum(axis=2) * s <= 1
        low += width * falling.sum(axis=1, keepdims=True)
    s = 1 / (1 + np.exp(-(low + width / 2)))
    height = -(counts * np.log1p(-s * ratios)).sum(axis=1) - np.log(s[:, 0])
    pulls = np.hstack([ratios / (1 - s * ratios), -1 / s])
    return s[:, 0], height, pulls, np.hstack([counts, np.ones_like(s)])


def _approximation(ratios: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """The log of the chance, and its slope in ``t``, were the integrand a bell curve."""
    s, height, pulls, orders = _saddle(ratios, counts)
    curvature = (orders * pulls**2).sum(axis=1)
    return height - np.log(2 * np.pi * curvature) / 2, -(counts.sum(axis=1) - 1) * s


def _integral(ratios: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """The log of the chance, and its slope in ``t``. The path's two halves mirror each other."""
    s, height, pulls, orders = _saddle(ratios, counts)
    chance, density = np.zeros((2, len(s)))
    for points, parts in islice(_pieces(pulls, orders), _MOST_PIECES):
        chance += parts.imag.sum(axis=1)
        density += (parts * (s[:, None] + points)).imag.sum(axis=1)
        if (np.abs(parts[:, -1]) < _NEGLIGIBLE * _WEIGHTS[-1] * chance).all():
            break
    return height + np.log(chance / np.pi), -(counts.sum(axis=1) - 1) * density / chance


def _pieces(pulls: Floats, orders: Floats) -> Iterator[tuple[_Complexes, _Complexes]]:
    """For each straight piece of the path: its nodes, and their parts of the integral."""
    path = _path(pulls, orders)
    at_once = 8 if pulls.size <= _FEW_VALUES else 1
    while True:
        corners, strides = np.array(list(islice(path, at_once))).swapaxes(0, 1)[..., None]
        points = corners + strides * (_NODES + 1) / 2
        parts = _integrand(points, pulls, orders) * strides * _WEIGHTS / 2
        yield from zip(points, parts, strict=True)


def _path(pulls: Floats, orders: Floats) -> Iterator[tuple[_Complexes, _Complexes]]:
    """Each corner, as seen from the saddle point, and the stride from there to the next."""
    corner = np.zeros(len(pulls), complex)
    for piece in count():
        seen = pulls / (1 - corner[:, None] * pulls)
        reach = _STRIDE / np.sqrt((orders * np.abs(seen) ** 2).sum(axis=1))
        # All poles are real, so the way down always leads away from the real axis.
        downhill = -np.conj((orders * seen).sum(axis=1)) if piece else np.full(len(pulls), 1j)
        stride = reach * downhill / np.abs(downhill)
        yield corner, stride
        corner = corner + stride


def _integrand(points: _Complexes, pulls: Floats, orders: Floats) -> _Complexes:
    """NumPy's complex ``log1p`` loses the digits of a small argument, so this works in parts."""
    x, y = (-part[..., None] * pulls[:, None] for part in (points.real, points.imag))
    sizes = np.log1p(x * (2 + x) + y * y) / 2
    angles = np.arctan2(y, 1 + x)
    logs = sizes @ orders[..., None] + 1j * (angles @ orders[..., None])
    return np.asarray(np.exp(-logs[..., 0]))
