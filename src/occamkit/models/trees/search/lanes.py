"""Sixteen whole numbers at once, for kernels. LLVM picks the instructions for each processor.

Numba would vectorise a loop over an array, but would not keep that array in registers.
"""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic, models, register_model

LANES = 16
_VECTOR = ir.VectorType(ir.IntType(32), LANES)
_FLAGS = ir.VectorType(ir.IntType(1), LANES)


class _Lanes(numba.types.Type):
    pass


_lanes = _Lanes("occamkit.lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))  # type: ignore[no-untyped-call]


def _of_two(build: Callable[[Any, Any, Any], Any]) -> Any:
    def typed(context: Any, a: Any, b: Any) -> Any:
        return _lanes(_lanes, _lanes), lambda _c, builder, _s, given: build(builder, *given)

    return intrinsic(typed)


plus = _of_two(lambda builder, a, b: builder.add(a, b))
minus = _of_two(lambda builder, a, b: builder.sub(a, b))
greater = _of_two(lambda builder, a, b: builder.select(builder.icmp_signed(">", a, b), a, b))
lesser = _of_two(lambda builder, a, b: builder.select(builder.icmp_signed("<", a, b), a, b))


def _each(context: Any, number: Any) -> Any:
    """The number in every lane."""

    def build(_c: Any, builder: Any, _s: Any, given: Any) -> Any:
        zeros = ir.Constant(_VECTOR, None)
        first = builder.insert_element(zeros, given[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, zeros, zeros)

    return _lanes(numba.int32), build


def _where(context: Any, flags: Any, yes: Any, no: Any) -> Any:
    """Lane by lane, as the bits of ``flags`` say."""

    def build(_c: Any, builder: Any, _s: Any, given: Any) -> Any:
        return builder.select(builder.bitcast(given[0], _FLAGS), given[1], given[2])

    return _lanes(numba.uint16, _lanes, _lanes), build


def _address(context: Any, builder: Any, kind: Any, array: Any, row: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row])


def _load(context: Any, array: Any, row: Any) -> Any:
    """A row of a contiguous array of 32-bit numbers, which has a column for each lane."""

    def build(context: Any, builder: Any, _s: Any, given: Any) -> Any:
        return builder.load(_address(context, builder, array, *given), align=4)

    return _lanes(array, numba.intp), build


def _store(context: Any, array: Any, row: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, _s: Any, given: Any) -> None:
        builder.store(given[2], _address(context, builder, array, *given[:2]), align=4)

    return numba.void(array, numba.intp, _lanes), build


each: Any = intrinsic(_each)
where: Any = intrinsic(_where)
load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
