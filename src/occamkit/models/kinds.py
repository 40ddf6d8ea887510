"""The kinds of model, as far as fitting and verifying must tell them apart.

Each imports its own code only when it is used, since the search for trees needs a compiler.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from occamkit.models.card_model import CardModel
from occamkit.models.data import Data
from occamkit.models.model import Model
from occamkit.models.options import FitOptions
from occamkit.models.tree_model import TreeModel
from occamkit.models.trees.search.parallel import Effort
from occamkit.notes import Note
from occamkit.spelling import either, option


class Kind(Protocol):
    """Trees or scorecards, under some options."""

    @property
    def can_stop(self) -> bool:
        """Whether a fit that is stopped early still gives a model."""

    def load(self, classes: int, on_compile: Callable[[], None]) -> None:
        """Get compiled code ready, so that no time limit pays for it."""

    def fit(self, data: Data, work: Effort, patient: bool) -> Model:
        """``patient`` says that a time limit will end a search that is too long to finish."""

    def recompute(self, data: Data, model: Model, work: Effort) -> Model:
        """What a stored model should say about itself, given the rows that it was fitted on."""


def kind_of(options: FitOptions) -> Kind:
    return _Scorecards(options) if options.is_scorecard else _Trees(options)


class _Trees:
    def __init__(self, options: FitOptions) -> None:
        from occamkit.models.trees.methods import method_of
        from occamkit.models.trees.prior import make_prior

        self._options, self._method, self._prior = options, method_of(options), make_prior
        self.can_stop = self._method.can_stop

    def load(self, classes: int, on_compile: Callable[[], None]) -> None:
        self._method.load(self._options, classes, on_compile)

    def fit(self, data: Data, work: Effort, patient: bool) -> Model:
        model = self._method.fit(self._prior(data, self._options, patient), work)
        if not (self._options.require and len(data.classes) == 2):
            return model
        card = either("OccamScorecardClassifier", option("model", "scorecard"))
        hint = (
            "A scorecard ranks the rows more finely than a tree, and often meets a requirement "
            f"with fewer mistakes. To choose between this and {card}, run both with "
            f"{option('tried', self._options.tried + 1)}."
        )
        return replace(model, warnings=(*model.warnings, Note("scorecard", hint)))

    def recompute(self, data: Data, model: Model, work: Effort) -> Model:
        assert isinstance(model, TreeModel)
        return self._method.recompute(self._prior(data, self._options, True), model, work)


@dataclass(frozen=True)
class _Scorecards:
    options: FitOptions
    can_stop = False

    def load(self, classes: int, on_compile: Callable[[], None]) -> None:
        """Nothing is compiled."""

    def fit(self, data: Data, work: Effort, patient: bool) -> Model:
        return self._model(data, None)

    def recompute(self, data: Data, model: Model, work: Effort) -> Model:
        assert isinstance(model, CardModel)
        return self._model(data, model.scorecard.cut)

    def _model(self, data: Data, cut: int | None) -> Model:
        from occamkit.models.scorecards.certifying import scorecard_model

        return scorecard_model(data, self.options, cut)
