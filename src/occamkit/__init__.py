"""Pick the best of many classifiers and certify its true error.

The names listed here are the public interface. Everything else may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from occamkit.version import __version__ as __version__

if TYPE_CHECKING:
    from occamkit.comparison.compare import compare
    from occamkit.comparison.result import Comparison
    from occamkit.errors import OccamError
    from occamkit.estimators.search import OccamSearch
    from occamkit.estimators.tree import OccamTreeClassifier, load
    from occamkit.learning.learn import learn
    from occamkit.learning.result import Learned
    from occamkit.racing.race import race, race_async
    from occamkit.racing.result import Race
    from occamkit.selection.planning import plan
    from occamkit.selection.result import Selection
    from occamkit.selection.select import select
    from occamkit.theory.certificates import upper_bound
    from occamkit.voting.result import Vote
    from occamkit.voting.vote import vote

__all__ = [
    "Comparison",
    "Learned",
    "OccamError",
    "OccamSearch",
    "OccamTreeClassifier",
    "Race",
    "Selection",
    "Vote",
    "compare",
    "learn",
    "load",
    "plan",
    "race",
    "race_async",
    "select",
    "upper_bound",
    "vote",
]

# Loaded on first use, so that each job pays only for its own dependencies.
_HOMES = {
    "compare": "comparison.compare",
    "Comparison": "comparison.result",
    "OccamError": "errors",
    "OccamSearch": "estimators.search",
    "OccamTreeClassifier": "estimators.tree",
    "learn": "learning.learn",
    "Learned": "learning.result",
    "load": "estimators.tree",
    "Vote": "voting.result",
    "vote": "voting.vote",
    "race": "racing.race",
    "race_async": "racing.race",
    "Race": "racing.result",
    "plan": "selection.planning",
    "Selection": "selection.result",
    "select": "selection.select",
    "upper_bound": "theory.certificates",
}


def __getattr__(name: str) -> Any:
    if name in ("lab", "theory"):
        return import_module(f"occamkit.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'occamkit' has no attribute {name!r}")
    return getattr(import_module(f"occamkit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
