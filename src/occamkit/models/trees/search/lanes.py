"""Sixteen whole numbers at once, for kernels. LLVM picks the instructions for each processor.

Numba would vectorise a loop over an array, but would not keep that array in registers. Lanes have
32 bits. Narrow ones have 16, and so take half as many instructions.
"""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic, models, register_model

LANES = 16
MOST_NARROW = 2**15 - 1
_VECTOR = ir.VectorType(ir.IntType(32), LANES)
_FLAGS = ir.VectorType(ir.IntType(1), LANES)


class _Lanes(numba.types.Type):
    def __init__(self, bits: int) -> None:
        super().__init__(f"occamkit.lanes{bits}")
        self.vector = ir.VectorType(ir.IntType(bits), LANES)


_lanes, _narrow = _Lanes(32), _Lanes(16)
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))  # type: ignore[no-untyped-call]


def _of_two(build: Callable[[Any, Any, Any], Any]) -> Any:
    def typed(context: Any, a: Any, b: Any) -> Any:
        return a(a, a), lambda _c, builder, _s, given: build(builder, *given)

    return intrinsic(typed)


times = _of_two(lambda builder, a, b: builder.mul(a, b))
masked = _of_two(lambda builder, a, b: builder.and_(a, b))
plus = _of_two(lambda builder, a, b: builder.add(a, b))
minus = _of_two(lambda builder, a, b: builder.sub(a, b))
greater = _of_two(lambda builder, a, b: builder.select(builder.icmp_signed(">", a, b), a, b))
lesser = _of_two(lambda builder, a, b: builder.select(builder.icmp_signed("<", a, b), a, b))


def _repeated(builder: Any, number: Any, kind: _Lanes) -> Any:
    number = builder.trunc(number, kind.vector.element)
    first = builder.insert_element(ir.Constant(kind.vector, None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.Constant(_VECTOR, None))


def _each(context: Any, number: Any) -> Any:
    """The number in every lane."""
    return _lanes(numba.int32), lambda _c, builder, _s, given: _repeated(builder, given[0], _lanes)


def _each_like(context: Any, lanes: Any, number: Any) -> Any:
    """The same in lanes as wide as these."""

    def build(_c: Any, builder: Any, _s: Any, given: Any) -> Any:
        return _repeated(builder, given[1], lanes)

    return lanes(lanes, numba.int32), build


def _narrowed(context: Any, lanes: Any) -> Any:
    return _narrow(lanes), lambda _c, builder, _s, given: builder.trunc(given[0], _narrow.vector)


def _widened(context: Any, lanes: Any) -> Any:
    return _lanes(lanes), lambda _c, builder, _s, given: builder.sext(given[0], _VECTOR)


def _where(context: Any, flags: Any, yes: Any, no: Any) -> Any:
    """Lane by lane, as the bits of ``flags`` say."""

    def build(_c: Any, builder: Any, _s: Any, given: Any) -> Any:
        return builder.select(builder.bitcast(given[0], _FLAGS), given[1], given[2])

    return yes(numba.uint16, yes, yes), build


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
each_like: Any = intrinsic(_each_like)
narrowed: Any = intrinsic(_narrowed)
widened: Any = intrinsic(_widened)
where: Any = intrinsic(_where)
load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
