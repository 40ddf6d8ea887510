"""The ways to turn a prior and its rows into a certified model."""

from collections.abc import Callable
from typing import Protocol

from occamkit.models.options import FitOptions
from occamkit.models.tree_model import TreeModel
from occamkit.models.trees.methods.leaf_noise import LeafNoise
from occamkit.models.trees.methods.requiring import Requiring
from occamkit.models.trees.methods.single import SingleTree
from occamkit.models.trees.methods.vote import TreesVoting
from occamkit.models.trees.prior import TreePrior
from occamkit.models.trees.search.parallel import Effort


class Method(Protocol):
    """A kind of model: one tree, one for a requirement, a noise rate per leaf, or a vote."""

    @property
    def can_stop(self) -> bool:
        """Whether a fit that is stopped early still gives a model."""

    def load(self, options: FitOptions, classes: int, on_compile: Callable[[], None]) -> None:
        """Get compiled code ready, so that no time limit pays for it."""

    def fit(self, prior: TreePrior, work: Effort) -> TreeModel: ...

    def recompute(self, prior: TreePrior, model: TreeModel, work: Effort) -> TreeModel:
        """What a stored model should say about itself, given the rows that it was fitted on."""


def method_of(options: FitOptions) -> Method:
    if options.vote:
        return TreesVoting()
    if options.require:
        return Requiring()
    return LeafNoise(options.labels_code) if options.leaf_noise else SingleTree()
