"""A small optimal tree with a certificate, for scikit-learn."""

import warnings
from collections.abc import Sequence
from typing import Any

from sklearn.utils.validation import check_is_fitted

from occamkit.estimators.certified import CertifiedClassifier
from occamkit.models.fit import usable
from occamkit.models.options import FitOptions
from occamkit.models.tree_model import TreeModel
from occamkit.report.tree_words import tree_text


class OccamTreeClassifier(CertifiedClassifier):
    """The best small decision tree, with a bound on its true error.

    Numbers, categories, dates and missing values work as they are, in arrays and in anyone's
    frames. Columns of ids are left out. Sample weights would void the certificate, and so does a
    step of a pipeline that was fitted earlier on the same rows.

    Args:
        max_depth: To 4 the search is exact; to 12 it looks ahead.
        rule: How to pick, such as ``bound``, ``orb``, ``mdl`` or ``erm``. The default is ``bound``,
            or with ``leaf_noise`` ``mdl``, the only rule that it takes.
        certify: ``learned``, ``code`` or ``holdout:FRACTION``.
        delta: The chance that the certificate fails.
        tried: How many settings of these parameters you try in all.
        thresholds: The most per column, or ``"all"``. By default, as many as keep it quick.
        look_ahead: Give up exactness at any depth, for very wide tables.
        time_limit: Seconds after which the best tree so far is taken.
        n_jobs: Threads; -1 is all.
        scheduler: The address of a Dask cluster, for exact searches of depth 3 and 4.
        random_state: Seeds the choice of the rows that certify.
        vote: ``bayes``, ``gibbs`` or ``safe``: a vote of trees drawn from the posterior over all
            trees. A hold-out certifies it; ``learned`` means
            ``holdout:0.2``. Then ``tree_`` is only an example of the voters, and is not certified.
        leaf_noise: Give each leaf its own noise rate, for better probabilities.
        leaf_code: For ``leaf_noise``: ``wallace-patrick[:ALPHA]``, the default, or
            ``quinlan-rivest``.
        min_samples_leaf: The fewest rows in a leaf.
        class_weight: ``"balanced"``, or what a mistake on each class is worth, as a mapping.
        positive: The class that ``measures_`` and ``require`` are about. By default, the rarer.
        require: Such as ``"recall>=0.9"``. If no tree is certified to meet it, ``fit`` warns, and
            keeps the nearest. The estimator is then false.
        prevalence: The positive class's true share, where the rows have another.
        time: A column of ``X``. The tree then grows on the earlier rows, and the latest certify.
        exact_labels: Categories that differ only in letter case are different.
        accept: The codes of faults that do not apply to these rows.

    Attributes:
        certificate_: ``certificate_.upper`` bounds the true error.
        measures_: For recall, specificity and precision, the ``observed`` value and ``at_least``.
        requirements_: Whether they are ``met``, and the ``checks``; or None.
        risks_: For each leaf, the ``observed`` share of the positive class, with its limits
            ``at_least`` and ``at_most``.
        by_: After ``fit(X, y, by=...)``, the measures of its ``groups``, and their ``gaps``.
        warnings_: What was left out, and what was mended.
        feature_importances_: Each column's share of the impurity that the questions remove.
        n_leaves_: The size of the tree.
        optimal_: Whether no tree on the offered splits is better under the rule.
        tree_: The questions and leaves.

    >>> from sklearn.datasets import load_breast_cancer
    >>> model = OccamTreeClassifier(max_depth=2).fit(*load_breast_cancer(return_X_y=True))
    >>> model.optimal_, model.certificate_.upper < 0.15
    (True, True)
    """

    _model: TreeModel

    def __init__(
        self,
        max_depth: int = 3,
        *,
        rule: str | None = None,
        certify: str = "learned",
        delta: float = 0.05,
        tried: int = 1,
        thresholds: int | str | None = None,
        look_ahead: bool = False,
        time_limit: float | None = None,
        n_jobs: int | None = -1,
        scheduler: str | None = None,
        random_state: Any = 0,
        vote: str | None = None,
        leaf_noise: bool = False,
        leaf_code: str | None = None,
        min_samples_leaf: int = 1,
        class_weight: Any = None,
        positive: Any = None,
        require: str | Sequence[str] | None = None,
        prevalence: float | None = None,
        time: str | None = None,
        exact_labels: bool = False,
        accept: str | Sequence[str] | None = None,
    ) -> None:
        self.max_depth = max_depth
        self.rule = rule
        self.certify = certify
        self.delta = delta
        self.tried = tried
        self.thresholds = thresholds
        self.look_ahead = look_ahead
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.scheduler = scheduler
        self.random_state = random_state
        self.vote = vote
        self.leaf_noise = leaf_noise
        self.leaf_code = leaf_code
        self.min_samples_leaf = min_samples_leaf
        self.class_weight = class_weight
        self.positive = positive
        self.require = require
        self.prevalence = prevalence
        self.time = time
        self.exact_labels = exact_labels
        self.accept = accept

    def _keywords(self) -> dict[str, Any]:
        return {"depth": self.max_depth, "min_leaf": self.min_samples_leaf}

    def _workers(self, options: FitOptions) -> tuple[int, str | None]:
        return self.n_jobs or 1, usable(self.scheduler, options, warnings.warn)

    @property
    def tree_(self) -> Any:
        return self._model.tree

    @property
    def n_leaves_(self) -> int:
        return self._model.leaves

    @property
    def optimal_(self) -> bool:
        return self._model.optimal

    def export_text(self) -> str:
        """The tree as the command line prints it."""
        check_is_fitted(self)
        return tree_text(self._model)

    def plot(self, ax: Any = None) -> Any:
        """Draw the tree on these Matplotlib axes, or on new ones, and return them."""
        from occamkit.report.tree_figure import draw_tree

        check_is_fitted(self)
        if ax is None:
            from matplotlib import pyplot

            size = 2.3 * min(self.max_depth + 1, self.n_leaves_), 0.8 * self.n_leaves_ + 0.3
            ax = pyplot.figure(figsize=size, layout="constrained").add_subplot()
        draw_tree(self._model, ax)
        return ax
