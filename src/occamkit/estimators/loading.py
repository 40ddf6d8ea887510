"""A saved model as the classifier that would have fitted it."""

import os
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

from occamkit.estimators.scorecard import OccamScorecardClassifier
from occamkit.estimators.tree import OccamTreeClassifier
from occamkit.models.model import Model
from occamkit.models.storing import load_model


def load(path: str | os.PathLike[str]) -> OccamTreeClassifier | OccamScorecardClassifier:
    """The model that ``save`` or ``occamkit fit --out`` wrote."""
    model = load_model(Path(path))
    for note in model.void:
        warnings.warn(note.message, UserWarning, stacklevel=2)
    estimator = OccamScorecardClassifier() if model.options.is_scorecard else OccamTreeClassifier()
    given = _parameters(model)
    estimator.set_params(**{name: given[name] for name in estimator.get_params() if name in given})
    estimator._adopt(model)
    return estimator


def _parameters(model: Model) -> dict[str, Any]:
    """Those of either classifier."""
    options = model.options
    weights: Any = options.weights
    if not isinstance(weights, str):
        classes = {str(name): name for name in model.classes}
        weights = {classes.get(name, name): weight for name, weight in weights.items()}
    return asdict(options) | {
        "max_depth": options.depth,
        "random_state": options.seed,
        "min_samples_leaf": options.min_leaf,
        "class_weight": weights or None,
        "monotone": dict(options.directions) or None,
        "require": list(options.require) or None,
        "time": model.time,
        "exact_labels": model.exact_labels,
    }
