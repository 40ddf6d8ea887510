"""Values of any type as a NumPy array, with none of them changed on the way.

NumPy finds one type for all values. That can make text of a number, a number of a date, or a real
class of an Arrow null.
"""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from occamkit.numerics.arrays import Bools
from occamkit.reading.formats.frames import is_pandas, native
from occamkit.reading.formats.in_memory import fits_numpy


def array_of(values: Any) -> NDArray[Any]:
    """A list, an array, a series or a frame of one column. Among objects, a gap is None."""
    array = _converted(native(values))
    if array.dtype == object and not set(map(type, array.flat)) <= {str, bool, int}:
        gaps = np.reshape([_is_gap(each) for each in array.flat], array.shape)
        array = np.where(gaps, np.array(None), array)
    return array


def _converted(values: Any) -> NDArray[Any]:
    if isinstance(values, pl.DataFrame) and values.width == 1:
        values = values.to_series()
    if is_pandas(values) and values.shape[1:] == (1,):
        values = values.iloc[:, 0]
    if isinstance(values, pl.Series) and values.dtype.is_integer():
        exact = fits_numpy(values.dtype) and not values.has_nulls()
        return values.to_numpy() if exact else np.array(values.to_list(), dtype=object)
    array = np.asarray(values)
    if hasattr(array.dtype, "na_object"):  # NumPy's text with gaps.
        return array.astype(object)
    if np.ma.is_masked(values):
        return np.where(np.ma.getmaskarray(values), np.array(None), objects(array))
    if hasattr(values, "isna") and array.dtype.kind == "f" and np.isnan(array).any():
        return np.asarray(values.astype(object))  # Its whole numbers may not fit a float.
    untyped = array.ndim and not hasattr(values, "__array__")
    if untyped and (array.dtype.kind in "SU" or len(set(map(type, values))) > 1):
        return np.array(values, dtype=object)
    return array


def objects(array: NDArray[Any]) -> NDArray[Any]:
    """The same values as objects. A plain cast would turn nanoseconds into whole numbers."""
    if array.dtype.kind not in "mM":
        return array.astype(object, copy=False)
    return np.fromiter(array.flat, object, array.size).reshape(array.shape)


def _is_gap(value: Any) -> bool:
    """NaN is not equal to itself, and pandas' NA does not know whether it is."""
    if isinstance(value, np.ndarray) and value.ndim:
        raise ValueError("A cell holds an array, and not one value.")
    return str(value == value) != "True"


def is_missing(values: NDArray[Any]) -> Bools:
    return np.asarray(values == np.array(None) if values.dtype == object else values != values)
