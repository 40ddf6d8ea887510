"""Pick the best of many classifiers and certify its true error.

The names listed here are the public interface. Everything else may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from occamkit.version import __version__ as __version__

if TYPE_CHECKING:
    from occamkit.errors import OccamError
    from occamkit.estimators.loading import load
    from occamkit.estimators.scorecard import OccamScorecardClassifier
    from occamkit.estimators.search import OccamSearch
    from occamkit.estimators.tree import OccamTreeClassifier
    from occamkit.jobs.compare.compare import compare
    from occamkit.jobs.compare.result import Comparison
    from occamkit.jobs.label.label import label
    from occamkit.jobs.learn.learn import learn
    from occamkit.jobs.learn.result import Learned
    from occamkit.jobs.race.race import race, race_async
    from occamkit.jobs.race.result import Race
    from occamkit.jobs.route.result import Route
    from occamkit.jobs.route.route import route
    from occamkit.jobs.select.planning import plan
    from occamkit.jobs.select.result import Selection
    from occamkit.jobs.select.select import select
    from occamkit.jobs.vote.result import Vote
    from occamkit.jobs.vote.vote import vote
    from occamkit.jobs.watch.result import Watch
    from occamkit.theory.certificates import upper_bound
    from occamkit.watching import watch

__all__ = [
    "Comparison",
    "Learned",
    "OccamError",
    "OccamScorecardClassifier",
    "OccamSearch",
    "OccamTreeClassifier",
    "Race",
    "Route",
    "Selection",
    "Vote",
    "Watch",
    "compare",
    "label",
    "learn",
    "load",
    "plan",
    "race",
    "race_async",
    "route",
    "select",
    "upper_bound",
    "vote",
    "watch",
]

# Loaded on first use, so that each job pays only for its own dependencies.
_HOMES = {
    "compare": "jobs.compare.compare",
    "Comparison": "jobs.compare.result",
    "OccamError": "errors",
    "OccamScorecardClassifier": "estimators.scorecard",
    "OccamSearch": "estimators.search",
    "OccamTreeClassifier": "estimators.tree",
    "label": "jobs.label.label",
    "learn": "jobs.learn.learn",
    "Learned": "jobs.learn.result",
    "load": "estimators.loading",
    "Vote": "jobs.vote.result",
    "vote": "jobs.vote.vote",
    "race": "jobs.race.race",
    "race_async": "jobs.race.race",
    "Race": "jobs.race.result",
    "route": "jobs.route.route",
    "Route": "jobs.route.result",
    "watch": "watching",
    "Watch": "jobs.watch.result",
    "plan": "jobs.select.planning",
    "Selection": "jobs.select.result",
    "select": "jobs.select.select",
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
