"""The compiled core of the sum over all trees. It is apart, so single trees never compile it."""

import numpy as np

from occamkit.models.trees.search.compiling import kernel
from occamkit.models.trees.search.kernels import Array, popcount


@kernel
def sum_depth_one(
    sides: Array, starts: Array, mass: Array, rates: Array, powers: Array, out: Array
) -> None:
    """``out[a, b, q]`` becomes ``ln Z`` of depth 1 at rate ``q``, on the rows of sides a and b.

    ``sides`` is as in ``TreeSum``, and ``powers[d, q]`` is ``exp(-rates[q] * d)``. Mistakes are
    counted from the fewest of any stump, so that the largest terms cannot underflow.
    """
    splits = len(mass)
    classes = len(starts) - 1
    count = len(rates)
    tests = np.empty((sides.shape[1], splits), np.uint64)
    for f in range(splits):
        for w in range(sides.shape[1]):
            tests[w, f] = sides[2 * f, w]
    yes, tops = np.empty((classes, splits), np.int64), np.empty((2, splits), np.int64)
    sizes = np.empty(classes, np.int64)
    total, left, right = np.empty(count), np.empty(count), np.empty(count)
    for a in range(len(out)):
        for b in range(a, len(sides)):
            rows = best = 0
            for f in range(splits):
                tops[0, f] = tops[1, f] = 0
            for c in range(classes):
                sizes[c] = 0
                for f in range(splits):
                    yes[c, f] = 0
                for w in range(starts[c], starts[c + 1]):
                    mask = sides[a, w] & sides[b, w]
                    if mask:
                        sizes[c] += popcount(mask)
                        for f in range(splits):
                            yes[c, f] += popcount(mask & tests[w, f])
                rows += sizes[c]
                for f in range(splits):
                    tops[0, f] = max(tops[0, f], yes[c, f])
                    tops[1, f] = max(tops[1, f], sizes[c] - yes[c, f])
            for f in range(splits):
                best = max(best, tops[0, f] + tops[1, f])
            for q in range(count):
                total[q] = 0.0
            for c in range(classes):
                for q in range(count):
                    total[q] += powers[best - sizes[c], q] / classes
            for f in range(splits):
                behind = best - tops[0, f] - tops[1, f]
                share = mass[f] / classes**2
                if classes == 2:
                    i = abs(yes[0, f] - yes[1, f])
                    j = sizes[0] - yes[0, f] - sizes[1] + yes[1, f]
                    j = abs(j)
                    for q in range(count):
                        both = (1 + powers[i, q]) * (1 + powers[j, q])
                        total[q] += share * powers[behind, q] * both
                    continue
                for q in range(count):
                    left[q] = right[q] = 0.0
                for c in range(classes):
                    i = tops[0, f] - yes[c, f]
                    j = tops[1, f] - sizes[c] + yes[c, f]
                    for q in range(count):
                        left[q] += powers[i, q]
                        right[q] += powers[j, q]
                for q in range(count):
                    total[q] += share * powers[behind, q] * left[q] * right[q]
            for q in range(count):
                out[a, b, q] = np.log(total[q] / 2) - rates[q] * (rows - best)
                if b < len(out):
                    out[b, a, q] = out[a, b, q]
