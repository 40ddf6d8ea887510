"""The job itself: a design, then a search, then the certificate."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from numbers import Real

import numpy as np

from occamkit.errors import OccamError, check_jobs
from occamkit.notes import Note
from occamkit.numerics.arrays import Ints, floats
from occamkit.spelling import option
from occamkit.trees.data import Data
from occamkit.trees.methods import leaf_noise
from occamkit.trees.methods.single import (
    CODE_BITS,
    candidates,
    favourites,
    paid,
    priced,
    rule_score,
)
from occamkit.trees.methods.to_model import Priced, model_of
from occamkit.trees.methods.vote import vote_model
from occamkit.trees.model import Model
from occamkit.trees.options import MOST_LEVELS, TreeOptions
from occamkit.trees.prior import TreePrior, make_prior
from occamkit.trees.search import lookahead
from occamkit.trees.search.costs import AnyPrices, LeafPrices, Prices
from occamkit.trees.search.hull import Point, best_of, going_rate
from occamkit.trees.search.parallel import Effort, Stop, effort
from occamkit.trees.tree import Tree, leaves
from occamkit.workers import Cluster, Jobs

_HINT_ROWS = 50_000


@dataclass(frozen=True)
class Limits:
    """What bounds the search without changing a finished one's result."""

    jobs: Jobs = -1
    seconds: float | None = None
    stop: Stop = field(default_factory=Stop)

    def __post_init__(self) -> None:
        if not isinstance(self.jobs, Cluster):
            check_jobs(self.jobs)
        if self.seconds is not None and not (isinstance(self.seconds, Real) and self.seconds >= 0):
            raise OccamError(f"The time limit must be at least 0 seconds, but is {self.seconds!r}.")


def usable(scheduler: str | None, options: TreeOptions, tell: Callable[[str], None]) -> str | None:
    """The scheduler, unless this kind of fit cannot use it. Then ``tell`` is given the reason."""
    if scheduler is None or (options.exact and options.depth > 2 and not options.vote):
        return scheduler
    kind = f"A search of depth {options.depth}" if options.exact else "A search that looks ahead"
    tell(
        f"{'A vote' if options.vote else kind} cannot use the cluster, so it runs on this machine. "
        "Only exact searches of depth 3 and 4 can."
    )
    return None


def fit(data: Data, options: TreeOptions, limits: Limits) -> Model:
    if options.vote:
        if limits.seconds is not None:
            raise OccamError("A vote cannot stop early, so it takes no time limit.")
        return vote_model(make_prior(data, options, patient=False))
    with effort(limits.jobs, limits.seconds, limits.stop) as work:
        prior = make_prior(data, options, patient=limits.seconds is not None)
        chosen, met = (leaf_noise.choose if options.leaf_noise else _choose)(prior, work)
        stopped = bool(limits.stop)
    notes = list(data.notes)
    if stopped:
        message = "The search was cut short, so a better tree may exist. The certificate holds."
        notes.append(Note("stopped", message))
    else:
        notes += _depth_hint(prior, chosen.tree)

    trees = {chosen.tree, *met}
    return replace(
        model_of(prior, chosen),
        optimal=options.exact and not stopped,
        curve=tuple(sorted({(prior.bits(t), int(prior.wrong(t).sum())) for t in trees})),
        warnings=tuple(notes),
    )


def _choose(prior: TreePrior, work: Effort) -> tuple[Priced, list[Tree]]:
    """The rule's pick, and the trees that were met on the way."""
    options = prior.options
    favoured, met = favourites(prior, work)
    if options.way == "holdout" and favoured:
        return priced(prior, next(iter(favoured)), favoured), [point.tree for point in met]
    if met and (work.stop or options.rule != "erm"):
        return _choose_by_learned_bits(prior, favoured, met, work)
    rows: Ints = np.arange(len(prior.data.labels))
    if options.rule == "bound":  # It asks for the best certificate.
        rows = prior.certifying
    score = rule_score(prior, options.rule, len(rows))
    points = candidates(prior, rows, score, work)
    return priced(prior, best_of(points, score).tree, favoured), [point.tree for point in points]


def _choose_by_learned_bits(
    prior: TreePrior, favoured: dict[Tree, float], met: list[Point], work: Effort
) -> tuple[Priced, list[Tree]]:
    """The reserved rows speak through the bits, so mistakes are counted on the others alone."""
    rule, rows = prior.options.rule, len(prior.certifying)
    score = rule_score(prior, rule, rows)

    def best(met: list[Point]) -> Point:
        trees = dict.fromkeys(point.tree for point in met)
        return best_of([paid(prior, tree, favoured) for tree in trees], score)

    if prior.options.exact and not work.stop:
        so_far = best(met)
        to_beat = float(score(floats(so_far.mistakes), floats(so_far.bits)))
        by_code = rule_score(prior, rule, rows, CODE_BITS)
        met = met + candidates(prior, prior.certifying, by_code, work, to_beat)
    return priced(prior, best(met).tree, favoured), [point.tree for point in met]


def _depth_hint(prior: TreePrior, tree: Tree) -> Iterator[Note]:
    """Whether splitting a leaf at the last level would pay for its bits."""
    options, rows = prior.options, min(len(prior.data.labels), _HINT_ROWS)
    sample = np.linspace(0, len(prior.data.labels) - 1, rows).astype(np.intp)
    here = Point(int(prior.wrong(tree)[sample].sum()), prior.bits(tree), tree)
    rate = going_rate(here, rule_score(prior, "mdl", rows), rows)
    for _, reached, level in leaves(tree, sample, prior.passes):
        mixed = len(np.unique(prior.data.labels[reached])) > 1
        if not (mixed and level == options.depth < MOST_LEVELS):
            continue
        packed = prior.bit_rows(reached)
        prices: AnyPrices = Prices.of(packed, prior.split_bits, rate)
        if options.leaf_noise:
            prices = LeafPrices.of(packed, prior.split_bits, options.labels_code)
        if prices.leaf(packed) > lookahead.greedy(packed, 2, prices, Stop())[0]:
            yield Note(
                "depth",
                "A deeper tree may do better. To choose between this and "
                f"{option('depth', options.depth + 1, keyword='max_depth')}, run both with "
                f"{option('tried', options.tried + 1)}, which pays for the extra look.",
            )
            return
