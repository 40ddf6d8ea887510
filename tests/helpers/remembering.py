"""Trials ask the same few questions again and again, so pure functions remember their answers.

A bound depends on a table only through some counts, and most tables have the same few words. An
answer is reused only for arguments that are the same bit for bit, so no result changes.
"""

import math
import pickle
from hashlib import blake2b

import numpy as np
import polars as pl

_LARGEST = 5000  # A larger array is seldom seen twice, and its answer would fill the memory.

PURE = [
    "occamkit.evidence.theorems.least_gain",
    "occamkit.jobs.learn.search.pick",
    "occamkit.numerics.inversion._descend",
    "occamkit.reading.lexicon.Lexicon._of_any",
    "occamkit.theory.dirichlet.invert_dirichlet",
    "occamkit.theory.strata._best_pairs",
]


def remembering(function):
    """Each caller gets a copy of the answer, which it may change."""
    answers = {}

    def remembered(*arguments):
        if any(math.prod(getattr(each, "shape", ())) > _LARGEST for each in arguments):
            return function(*arguments)
        key = blake2b(pickle.dumps([_plain(each) for each in arguments])).digest()
        if key in answers:
            return pickle.loads(answers[key])
        answer = function(*arguments)
        answers[key] = pickle.dumps(answer)
        return answer

    return remembered


def _plain(argument):
    if isinstance(argument, pl.Series):
        return str(argument.dtype), argument.to_list()
    if isinstance(argument, np.ndarray):
        return argument.dtype.str, argument.shape, argument.tobytes()
    return argument
