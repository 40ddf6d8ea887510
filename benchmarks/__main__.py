"""Run every benchmark, or those named: ``python -m benchmarks select``."""

import sys
from importlib import import_module

NAMES = [
    "select",
    "comparing",
    "margins",
    "gate",
    "labels",
    "routes",
    "alarms",
    "measures",
    "racing",
    "reading",
    "doubts",
    "streaming",
    "trees",
    "rare",
    "scorecards",
    "search",
    "search_memory",
    "thresholds",
    "votes",
    "tree_votes",
    "leaf_noise",
    "lab",
    "studies",
    "rules",
    "intervals",
    "workers",
]

for name in sys.argv[1:] or NAMES:
    if name not in NAMES:
        sys.exit(f"Unknown benchmark {name!r}. Choose from {', '.join(NAMES)}.")
    print(f"\n== {name}")
    import_module(f"benchmarks.{name}").run()
