"""A user's own prior on the noise rate, given as a density."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from occamkit.errors import OccamError, raised
from occamkit.numerics.arrays import Floats, flat_floats, floats
from occamkit.numerics.special import LN2, log_sum_exp
from occamkit.theory.likelihood import chance_error
from occamkit.theory.noise import Noise, parse_noise, wallace_freeman

# The cells are equal in arcsin(sqrt(theta)). In that angle a likelihood on m rows has the width
# 1/(2 sqrt(m)) wherever it peaks, so they resolve it up to ten million rows.
_CELLS = 2**14
_AGREEMENT = 0.01
_AT_ONCE = 64


@dataclass(frozen=True, eq=False)
class Density:
    """A density, held as its height and its mass in each of many narrow cells."""

    theta: Floats
    log_height: Floats
    log_mass: Floats
    ceiling: float

    @classmethod
    def of(cls, density: Callable[[float], float], classes: int) -> "Density":
        """From a function on (0, 1), which need not integrate to 1."""
        from scipy.integrate import quad

        edges = np.sin(np.linspace(0, math.pi / 2, 2 * _CELLS + 1)) ** 2
        theta = edges[1::2]
        width = np.diff(edges[::2])
        height_at = partial(_height, density)
        height = floats([height_at(each) for each in theta.tolist()])
        if not height.any():
            raise OccamError("The noise density cannot be normalised: it is 0 everywhere.")
        mass = height / height.max() * width
        # An adaptive rule chases a pole further than the cells do, and so disagrees with them.
        top = int(height.argmax())
        hints = theta[np.clip([top - 8, top + 8], 64, _CELLS - 65)]
        total = quad(height_at, 0, 1, points=hints, limit=200, epsabs=0, full_output=1)[0]
        if not abs(total / height.max() / mass.sum() - 1) < _AGREEMENT:
            raise OccamError(
                "The noise density cannot be normalised: its integral is infinite, or its mass is "
                f"too concentrated, near {theta[top]:.4f}. For a steep pole or a single rate, use "
                "beta:A,B or fixed:THETA."
            )
        inside = mass > 0
        chance = chance_error(classes)
        log_total = math.log(mass.sum())
        return cls(
            theta[inside],
            np.log(height[inside] / height.max()) - log_total,
            np.log(mass[inside]) - log_total,
            chance if theta[inside][-1] <= chance else 1.0,
        )

    def log2_marginal(self, mistakes: ArrayLike, rows: int) -> Floats:
        return self._over_cells(log_sum_exp, self.log_mass, mistakes, rows) / LN2

    def log2_peak(self, mistakes: ArrayLike, rows: int) -> Floats:
        return self._over_cells(partial(np.max, axis=-1), self.log_height, mistakes, rows) / LN2

    def log2_stated(self, mistakes: ArrayLike, rows: int) -> Floats:
        return wallace_freeman(self, mistakes, rows)

    def posterior_mean(self, mistakes: ArrayLike, rows: int) -> Floats:
        one_more = self.log2_marginal(floats(mistakes) + 1, rows + 1)
        return floats(np.exp2(one_more - self.log2_marginal(mistakes, rows)))

    def _over_cells(
        self, combine: Callable[[Floats], Floats], log_weight: Floats, k: ArrayLike, rows: ArrayLike
    ) -> Floats:
        """The weighted log likelihoods in all cells, combined, once for each distinct count."""
        shape, (k, rows) = flat_floats(k, rows)
        counts, place = np.unique(k + 1j * (rows - k), return_inverse=True)
        on_wrong = np.log(self.theta)
        on_right = np.log1p(-self.theta)
        found = [
            combine(part.real[:, None] * on_wrong + part.imag[:, None] * on_right + log_weight)
            for part in np.array_split(counts, len(counts) // _AT_ONCE + 1)
        ]
        return floats(np.concatenate(found)[place].reshape(shape))


def _height(density: Callable[[float], float], theta: float) -> float:
    theta = min(max(theta, 1e-100), math.nextafter(1, 0))  # A density may be undefined at the ends.
    try:
        height = float(density(theta))
    except Exception as error:
        raise raised(f"The noise density, at {theta:.6g},", error) from error
    if not 0 <= height < math.inf:
        raise OccamError(
            f"The noise density cannot be normalised: at {theta:.6g} it is {height:g}, and it must "
            "be finite and at least 0."
        )
    return height


def noise_of(given: str | Callable[[float], float], classes: int) -> Noise:
    """The prior on the noise rate that a name or a density stands for."""
    return Density.of(given, classes) if callable(given) else parse_noise(given, classes)
