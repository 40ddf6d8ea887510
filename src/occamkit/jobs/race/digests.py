"""Digests of whatever users race, by which a journal notices that something has changed.

A change that goes unnoticed would mix two candidates' marks, so all the state within reach counts.
Pickles would not do: many clients have none, and those of sets differ between runs. Journals hold
these digests, so those of plain data are part of the journal's format.
"""

import copyreg
import hashlib
import inspect
import json
import logging
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from occamkit.reading.formats.frames import is_pandas

OBJECT = "<object>"
_DEEPEST = 60


def described(thing: object) -> str:
    """The same in every run. Where a thing is more than plain data, this holds ``OBJECT``."""
    return json.dumps(_plain(thing, {}, 0), sort_keys=True)


def digest(text: str | bytes) -> str:
    return hashlib.sha256(text.encode() if isinstance(text, str) else text).hexdigest()[:24]


def _plain(thing: Any, seen: dict[int, tuple[Any, Any]], depth: int) -> Any:
    """``seen`` keeps each part with its description, so that none is visited twice."""
    if isinstance(thing, np.generic):
        thing = thing.tolist()
    if thing is None or type(thing) in (bool, int, float, str):
        return thing
    if isinstance(thing, bytes | bytearray):
        return [digest(bytes(thing))]
    if id(thing) not in seen:
        seen[id(thing)] = thing, OBJECT
        if depth < _DEEPEST:
            found = _parts(thing, lambda part: _plain(part, seen, depth + 1))
            if depth and len(text := json.dumps(found, sort_keys=True)) > 200:
                found = [OBJECT if OBJECT in text else "", digest(text)]
            seen[id(thing)] = thing, found
    return seen[id(thing)][1]


def _parts(thing: Any, inner: Any) -> Any:
    match thing:
        case np.ndarray() if thing.dtype.kind in "biuf":
            return [thing.shape, digest(thing.astype(float).tobytes())]
        case np.ndarray():
            return inner(thing.tolist())
        case pl.DataFrame():
            return inner(thing.to_dict(as_series=False))
        case pl.Series():
            return inner(thing.to_list())
        case _ if is_pandas(thing):
            return inner(thing.to_dict())
        case Mapping():
            return {re.sub(r" at 0x\w+", "", str(k)): inner(v) for k, v in list(thing.items())}
        case list() | tuple():
            return [*map(inner, thing)]
        case set() | frozenset():
            return sorted(json.dumps(inner(each), sort_keys=True) for each in thing)
    return [OBJECT, type(thing).__qualname__, inner(_state(thing))]


def _state(thing: Any) -> Any:
    if inspect.isclass(thing) or inspect.ismodule(thing) or isinstance(thing, logging.Logger):
        return getattr(thing, "__name__", None)
    if inspect.ismethod(thing):
        return thing.__func__, thing.__self__
    if inspect.iscode(thing):
        return thing.co_consts, thing.co_names
    if inspect.isfunction(thing):
        used = (thing.__globals__.get(name) for name in thing.__code__.co_names)
        state = [thing.__qualname__, thing.__code__, thing.__defaults__, thing.__kwdefaults__]
        state += [each for each in used if isinstance(each, str | int | float)]
        for cell in thing.__closure__ or ():
            with suppress(ValueError):  # It may be unassigned as yet.
                state.append(cell.cell_contents)
        return state
    with suppress(Exception):  # Users' objects may do anything when they are asked.
        if hasattr(thing, "detach"):
            return thing.detach().cpu().float().numpy()
        own = copyreg.dispatch_table.get(type(thing))
        reduced = own(thing) if own else thing.__reduce_ex__(4)
        return reduced if isinstance(reduced, str) else reduced[1:3]
    return getattr(thing, "__dict__", None)
