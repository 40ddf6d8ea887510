"""Searches over settings, which keep a score for each setting and none for each example.

They are known by their attributes and columns, so that neither library is imported.
"""

from collections.abc import Collection, Mapping
from typing import Any

from occamkit.errors import TableError

_WHAT_TO_PASS = (
    "A certificate needs a result for each example, so pass a table with a row per example and a "
    "column per setting"
)
_SCIKIT_LEARN = (
    "{} of scikit-learn, which has only a score for each setting and fold. "
    f"{_WHAT_TO_PASS}: its predictions on rows that the search never saw, beside their labels. Or "
    "use occamkit.OccamSearch in place of the search. It takes an estimator and a grid too."
)
_OPTUNA = (
    "{} of Optuna, which has only a score for each trial. "
    f"{_WHAT_TO_PASS}. Each trial was chosen after seeing the scores of earlier ones, so run the "
    "best few on rows that the study never saw, and pass those predictions with their labels."
)


def check_not_a_search(table: Any) -> None:
    """Refuse a search or a study, and its summary as a dict or a frame."""
    kinds = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(table).__mro__}
    if ("sklearn", "BaseSearchCV") in kinds:
        raise TableError(_SCIKIT_LEARN.format(f"This is a {type(table).__name__}"))
    if ("optuna", "Study") in kinds:
        raise TableError(_OPTUNA.format("This is a study"))
    if isinstance(table, Mapping):
        check_not_a_summary("This", table.keys())
    elif hasattr(table, "iloc") and hasattr(table, "columns"):
        check_not_a_summary("This", table.columns.get_level_values(0))


def check_not_a_summary(source: str, header: Collection[object]) -> None:
    """Refuse the columns of ``cv_results_`` or of ``trials_dataframe()``."""
    columns = {str(name) for name in header}

    def has(*starts: str) -> bool:
        return any(name.startswith(starts) for name in columns)

    if has("mean_test_") and has("rank_test_", "std_test_"):
        raise TableError(_SCIKIT_LEARN.format(f"{source} is the cv_results_"))
    if {"number", "state"} <= columns and has("value") and has("params", "datetime_start"):
        raise TableError(_OPTUNA.format(f"{source} is the trials_dataframe()"))
