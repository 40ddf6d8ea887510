"""The peak memory of OccamSearch against GridSearchCV, each in a fresh process."""

import sys

from benchmarks.harness import report, time_and_memory

# Both fit each forest once, on the same 7,000 rows, and end with a fitted winner.
SEARCH = """
import sys
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, ShuffleSplit

X, y = make_classification(10_000, 8, n_informative=5, flip_y=0.3, random_state=0)
forest = RandomForestClassifier(20, max_features=1)
grid = {"random_state": range(int(sys.argv[2]))}
if sys.argv[1] == "OccamSearch":
    from occamkit import OccamSearch
    OccamSearch(forest, grid).fit(X, y)
else:
    GridSearchCV(forest, grid, cv=ShuffleSplit(1, test_size=0.3, random_state=0)).fit(X, y)
"""


def measured(search, settings):
    return time_and_memory(sys.executable, "-c", SEARCH, search, str(settings))


def run():
    our_seconds, our_memory = measured("OccamSearch", 100)
    their_seconds, their_memory = measured("GridSearchCV", 100)
    _, memory_of_ten = measured("OccamSearch", 10)
    report(
        "100 forests: times the memory of GridSearchCV",
        our_memory / their_memory,
        at_most=1.5,
        detail=f"({our_memory:.0f} MB against {their_memory:.0f} MB)",
    )
    report("100 forests: times the memory of 10", our_memory / memory_of_ten, at_most=1.1)
    report(
        "100 forests: times the time of GridSearchCV",
        our_seconds / their_seconds,
        detail=f"({our_seconds:.1f} s against {their_seconds:.1f} s)",
    )
