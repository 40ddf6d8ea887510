"""Reference values, real data and statistics that several test files use."""

import json
from pathlib import Path

import pytest
from scipy import stats

from occamkit import OccamError
from occamkit.notes import mends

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


def codes(found):
    return [note.code for note in found.warnings]


def mended(found):
    return [note.code for note in mends(found.warnings)]


def refusal(job, *arguments, **keywords):
    """The error with which a job refuses, which has a ``code``."""
    with pytest.raises(OccamError) as caught:
        job(*arguments, **keywords)
    assert caught.value.code is not None, caught.value
    return caught.value


def serious(job, *arguments, **keywords):
    """The code of the fault for which a job refuses, or None if it gives a result."""
    try:
        job(*arguments, **keywords)
    except OccamError as error:
        if error.code is None:
            raise
        return error.code
    return None
