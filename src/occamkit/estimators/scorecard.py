"""A scorecard with a certificate, for scikit-learn."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sklearn.utils.validation import check_is_fitted

from occamkit.estimators.certified import CertifiedClassifier
from occamkit.models.card_model import CardModel
from occamkit.report.card_words import card_text


class OccamScorecardClassifier(CertifiedClassifier):
    """A few yes-or-no questions with whole points, and a cut, with bounds on its true mistakes.

    It is for two classes, and reads ``X`` as :class:`OccamTreeClassifier` does. The parameters,
    attributes and methods that it shares with that mean the same.

    Args:
        terms: The most questions, up to 30. Each has from 1 to 10 points.
        monotone: For some columns, whether the points only go ``up`` or ``down`` with the value.
        certify: ``learned``, for which half of the rows certify, or ``holdout:FRACTION``.
        require: Such as ``"recall>=0.75"``. It chooses the cut.
        class_weight: Without a requirement, the cut follows these costs of mistakes.

    Attributes:
        scorecard_: Its ``terms``, its ``cut``, and the least total of each of its ``bands``.
        risks_: The share of the positive class in each band, with certified limits.

    >>> from sklearn.datasets import load_breast_cancer
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> card = OccamScorecardClassifier(terms=5, require="recall>=0.9").fit(X, y)
    >>> bool(card), card.measures_["specificity"].at_least > 0.7
    (True, True)
    """

    _model: CardModel

    def __init__(
        self,
        terms: int = 10,
        *,
        monotone: Mapping[str, str] | None = None,
        certify: str = "learned",
        delta: float = 0.05,
        tried: int = 1,
        thresholds: int | None = None,
        random_state: Any = 0,
        class_weight: Any = None,
        positive: Any = None,
        require: str | Sequence[str] | None = None,
        prevalence: float | None = None,
        time: str | None = None,
        exact_labels: bool = False,
        accept: str | Sequence[str] | None = None,
    ) -> None:
        self.terms = terms
        self.monotone = monotone
        self.certify = certify
        self.delta = delta
        self.tried = tried
        self.thresholds = thresholds
        self.random_state = random_state
        self.class_weight = class_weight
        self.positive = positive
        self.require = require
        self.prevalence = prevalence
        self.time = time
        self.exact_labels = exact_labels
        self.accept = accept

    def _keywords(self) -> dict[str, Any]:
        return {"model": "scorecard"}

    @property
    def scorecard_(self) -> Any:
        return self._model.scorecard

    def points(self, X: Any) -> Any:
        """Each row's total, which is for the positive class."""
        columns, rows = self._columns(X)
        return self._model.totals(columns, rows)

    def decision_function(self, X: Any) -> Any:
        """How far each total is from the cut. Above 0 means ``classes_[1]``."""
        beyond = self.points(X) - self._model.scorecard.cut + 0.5
        return beyond if self._model.flagged == 1 else -beyond

    def export_text(self) -> str:
        """The card as the command line prints it."""
        check_is_fitted(self)
        return card_text(self._model)

    def to_sql(
        self, dialect: str | None = None, *, proba: bool = False, points: bool = False
    ) -> str:
        """An SQL expression for the prediction, for each class's probability, or for the total."""
        return self._sql(dialect, proba, points)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags = replace(tags.classifier_tags, multi_class=False)
        return tags
