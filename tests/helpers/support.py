"""Reference values, real data and statistics that several test files use."""

import json
from pathlib import Path

import pytest
from scipy import stats

ROOT = Path(__file__).parents[2]
SHARED_DATA = ROOT.parent / "shared" / "data"
FORMULAS = json.loads((ROOT / "tests" / "reference" / "formulas.json").read_text())


def reference(family):
    """The rows of a family of values computed with mpmath at 50 digits. Results are strings."""
    return FORMULAS[family]["rows"]


def close_to(value):
    return pytest.approx(float(value), rel=1e-9, abs=1e-12)


def shared(name):
    """A real table that may not be redistributed, or a skip where it is absent."""
    path = SHARED_DATA / name
    if not path.exists():
        pytest.skip(f"needs ../shared/data/{name}, which is not part of the repository")
    return path


def most_failures(trials, delta):
    """The count that a method failing at exactly the rate delta exceeds once in a thousand runs."""
    return stats.binom.ppf(0.999, trials, delta)


def mistakes(found):
    return {row.name: row.mistakes for row in found.table}


def serious(found):
    return [note.code for note in found.warnings if note.serious]
