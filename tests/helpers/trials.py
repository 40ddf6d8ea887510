"""``select`` for tests that call it thousands of times, and whose subject is not the reader."""

from dataclasses import replace

import numpy as np

from occamkit import select
from occamkit.certify.sample import InMemory
from occamkit.selection.deciding import decide
from occamkit.selection.options import SelectOptions
from occamkit.tables.losses.outcomes import read_outcomes
from occamkit.tables.options import ReadOptions

_FIRST = {}


def select_losses(table, **options):
    """Reading is most of a small call, so a boolean array reuses that of the first of its shape."""
    if not isinstance(table, np.ndarray) or table.dtype != bool or "certify_on" in options:
        return select(table, cells="losses", estimate=False, **options)
    choices = SelectOptions(estimate=False, **options)
    if table.shape in _FIRST:
        outcomes = replace(_FIRST[table.shape], losses=table)
        return decide(outcomes, InMemory.of(outcomes), choices, None, "")
    _FIRST[table.shape] = read_outcomes(table, None, ReadOptions(cells="losses"))
    found = select(table, cells="losses", estimate=False, **options)
    assert select_losses(table, **options).to_dict() == found.to_dict()
    return found
