"""A copy of a user's inputs, for code that might change them in place."""

import pickle
from contextlib import suppress
from copy import deepcopy
from typing import Any


def copy_of(given: Any) -> Any:
    """One that shares nothing with the original. What cannot be copied is returned as it is."""
    with suppress(Exception):
        return pickle.loads(pickle.dumps(given))  # Unlike deepcopy, this copies pandas' cells.
    with suppress(Exception):
        return deepcopy(given)
    return given
