"""The trees that vote. They come from the reserved rows alone, so the others can certify them.

The draws are independent and exact, so their mean probability differs from the posterior's only by
chance, with a standard error of at most 0.036. Under ``bayes`` the noise rate is uniform below the
error of guessing at random, and is integrated out.
"""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import cast

import numpy as np

from occamkit.models.options import FitOptions
from occamkit.models.parting import lasting_stream
from occamkit.models.tree import Tree, classify
from occamkit.models.tree_model import TreeModel, TreeVote, TreeVoter
from occamkit.models.trees.methods.to_model import Priced, described, model_of
from occamkit.models.trees.prior import TreePrior
from occamkit.models.trees.sampling.partition import TreeSum
from occamkit.models.trees.sampling.posterior import bayes_draws, log_marginals
from occamkit.models.trees.search.parallel import Effort
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.numerics.special import LN2
from occamkit.theory.likelihood import chance_error
from occamkit.theory.noise import Half
from occamkit.theory.safe import expected_losses, learning_rates

DRAWS = 200
_TRIAL_DRAWS = 24
_GIBBS_RATES = 2.0 ** (np.arange(-24, 13) / 4)


class TreesVoting:
    """A vote of trees that are drawn from a posterior over all trees."""

    can_stop = False  # Half a sum is of no use.

    def load(self, options: FitOptions, classes: int, on_compile: Callable[[], None]) -> None:
        """Its one kernel is small, and no time limit waits for it."""

    def fit(self, prior: TreePrior, work: Effort) -> TreeModel:
        return vote_model(prior)

    def recompute(self, prior: TreePrior, model: TreeModel, work: Effort) -> TreeModel:
        """Drawing it again shows that the certifying rows had no part in it."""
        return vote_model(prior)


def sum_of(prior: TreePrior, rows: Ints) -> TreeSum:
    labels = prior.data.labels[rows]
    classes = len(prior.data.classes)
    return TreeSum.of(prior.tests(rows), labels, classes, prior.split_bits, prior.options.depth)


def draw_voters(prior: TreePrior) -> tuple[float, list[tuple[Tree, int]]]:
    """The vote's rate, and its trees with their mistakes on the reserved rows."""
    # This stream is apart from the one that chose the reserved rows.
    rng = lasting_stream([prior.options.seed, 1])
    if prior.options.vote == "gibbs":
        parts = sum_of(prior, prior.reserved).tilted(_GIBBS_RATES)
        log_sums = floats([part.log_sum for part in parts])
        rows = len(prior.reserved)
        best = parts[int(gibbs_scores(_GIBBS_RATES, log_sums, rows, prior.options.delta).argmin())]
        return best.rate, [best.draw(rng) for _ in range(DRAWS)]
    eta = _safe_eta(prior, rng) if prior.options.vote == "safe" else 1.0
    return eta, next(bayes_draws(sum_of(prior, prior.reserved), [eta], DRAWS, rng))


def gibbs_scores(rates: Floats, log_sums: Floats, rows: int, delta: float) -> Floats:
    """Catoni's form, whose least value over the rates is the least PAC-Bayes-kl bound.

    It needs only ``ln Z``. Here it certifies nothing, as the same rows chose the thresholds.
    """
    nats = math.log(2 * math.sqrt(rows) / delta) - log_sums
    return floats(np.expm1(-nats / rows) / np.expm1(-rates))


def _safe_eta(prior: TreePrior, rng: np.random.RandomState) -> float:
    """Approximates SafeBayes: the posterior is updated twice, and its loss comes from draws."""
    order = rng.permutation(prior.reserved)
    classes = len(prior.data.classes)
    etas = learning_rates(len(order))
    noise = Half(chance_error(classes))
    losses = np.zeros(len(etas))
    for seen, stop in pairwise([len(order) // 4, len(order) // 2, len(order)]):
        if not seen:
            continue
        tree_sum = sum_of(prior, order[:seen])
        block = order[seen:stop]
        for at, draws in enumerate(bayes_draws(tree_sum, etas.tolist(), _TRIAL_DRAWS, rng)):
            eta = etas[at]
            (trees, past) = zip(*draws, strict=True)
            wrong = floats([_mistakes(prior, tree, block) for tree in trees])
            on_wrong, on_right = expected_losses(
                noise, eta * floats(past), eta * (seen - floats(past))
            )
            on_wrong = on_wrong + math.log(classes - 1)
            losses[at] += (wrong * on_wrong + (len(block) - wrong) * on_right).mean()
    return float(etas[losses.argmin()])


def _mistakes(prior: TreePrior, tree: Tree, rows: Ints) -> int:
    said = classify(tree, len(rows), lambda split, some: prior.passes(split, rows[some]))
    return int((said != prior.data.labels[rows]).sum())


def vote_model(prior: TreePrior) -> TreeModel:
    """The reserved rows and the seed fix the vote, so on the others it is a plain hold-out."""
    data = prior.data
    options = prior.options
    rows = np.arange(len(prior.data.labels))
    rate, draws = draw_voters(prior)
    noise = Half(chance_error(len(data.classes)))
    # Of trees drawn equally often, the one with the shortest two-part code comes first.
    nats = -log_marginals(len(prior.reserved), len(data.classes), 1.0)
    ranked = sorted(
        Counter(draws).items(),
        key=lambda each: (-each[1], round(prior.bits(each[0][0]) + nats[each[0][1]] / LN2, 6)),
    )
    eta = rate if options.vote == "safe" else 1.0
    past = floats([mistakes for (_, mistakes), _ in ranked])
    thetas = noise.posterior_mean(eta * past, cast(int, eta * len(prior.reserved)))
    # Rounding lets another machine's arithmetic arrive at the very same vote.
    voters = (
        TreeVoter(described(prior, tree, rows), count, float(f"{theta:.6g}"))
        for ((tree, _), count), theta in zip(ranked, thetas, strict=True)
    )
    vote = TreeVote(float(f"{rate:.6g}"), tuple(voters))
    said = vote.classify(tuple(data.classes), data.by_name, len(rows))
    model = model_of(prior, Priced(ranked[0][0][0], 0.0, "holdout"), vote, said)
    return replace(model, warnings=(*data.notes, *model.warnings))
