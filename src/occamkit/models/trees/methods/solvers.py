"""The two searches for the tree with the least ``mistakes + rate * bits`` on some rows."""

from occamkit.models.tree import Tree
from occamkit.models.trees.prior import TreePrior
from occamkit.models.trees.search import every, exact, lookahead
from occamkit.models.trees.search.costs import Prices
from occamkit.models.trees.search.earlier import Earlier
from occamkit.models.trees.search.parallel import Effort, Stop
from occamkit.numerics.arrays import Ints


class AmongListed:
    """Over a prior's listed splits, with rows as bits."""

    def __init__(self, prior: TreePrior, rows: Ints, effort: Effort) -> None:
        self._prior, self._effort = prior, effort
        self._rows = prior.bit_rows(rows, prior.least_among(rows))
        self.most_bits = float(prior.split_bits[self._rows.splits].max(initial=0))

    def mistakes(self, tree: Tree) -> int:
        return self._rows.mistakes(tree)

    def greedy(self, rate: float) -> Tree:
        depth = min(self._prior.options.depth, 5)
        return lookahead.greedy(self._rows, depth, self._prices(rate), Stop())[1]

    def solve(self, rate: float) -> Tree:
        search = exact.solve if self._prior.options.exact else lookahead.look_ahead
        return search(self._rows, self._prior.options.depth, self._prices(rate), self._effort)[1]

    def _prices(self, rate: float) -> Prices:
        return Prices.of(self._rows, self._prior.split_bits, rate)


class AmongAll:
    """Over those and every threshold, with rows in the order of each column."""

    def __init__(self, prior: TreePrior, rows: Ints, effort: Effort) -> None:
        self._prior, self._some, self._effort = prior, rows, effort
        self._rows, self._bits = prior.sorted_rows(rows)
        self._earlier = Earlier()
        self.most_bits = float(self._bits.max(initial=0))

    def mistakes(self, tree: Tree) -> int:
        return self._prior.cost(tree, self._some)

    def greedy(self, rate: float) -> Tree:
        """Up to depth 2 that would be the whole search."""
        depth = self._prior.options.depth
        return self._search(rate).greedy(depth if depth > 2 else min(depth, 1))

    def solve(self, rate: float) -> Tree:
        return self._search(rate).solve(self._prior.options.depth)

    def _search(self, rate: float) -> every.ThresholdSearch:
        return every.ThresholdSearch(
            self._rows, Prices.of(self._rows, self._bits, rate), self._effort, self._earlier
        )
