"""Eight numbers as one value, for kernels. LLVM maps them to any processor's vector registers.

Rows of a few dozen labels are too short for the compiler to vectorise loops over them well.
Floats take `+`, `-` and `*`. Lanes are loaded from C-contiguous matrices, with no check of bounds.
numba's cache does not notice a change to this file: after one, delete the `.nbi` files.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from .padding import LANES

_INT32 = ir.IntType(32)
intrinsic: Any = extending.intrinsic  # its callers leave out the first argument


class _Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, LANES))


def _address(context: Any, builder: Any, signature: Any, values: Any, target: Any) -> Any:
    """Of the cell that the first three arguments name."""
    matrix = context.make_array(signature.args[0])(context, builder, values[0])
    row, column = (context.cast(builder, values[k], signature.args[k], types.intp) for k in (1, 2))
    cell = builder.add(builder.mul(row, builder.extract_value(matrix.shape, 1)), column)
    return builder.bitcast(builder.gep(matrix.data, [cell]), target.as_pointer())


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _shuffled(builder: Any, lanes: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(lanes, lanes, ir.Constant(ir.VectorType(_INT32, LANES), order))


@intrinsic
def load(typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    """From int16 it gives float32, which holds every such number."""
    widens = matrix.dtype == types.int16

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        stored = context.get_value_type(_Lanes(matrix.dtype))
        lanes = builder.load(_address(context, builder, signature, values, stored), align=2)
        target = context.get_value_type(signature.return_type)
        return builder.sitofp(lanes, target) if widens else lanes

    return _Lanes(types.float32 if widens else matrix.dtype)(matrix, row, column), build


@intrinsic
def store(typing: Any, matrix: Any, row: Any, column: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values, values[3].type)
        builder.store(values[3], address, align=4)

    return types.void(matrix, row, column, _Lanes(matrix.dtype)), build


@intrinsic
def prefetch(typing: Any, array: Any, cell: Any) -> Any:
    """Begin to bring a cell, counted through all rows, into the cache. Any number is safe."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, *map(_INT32, (0, 3, 1)))

    return types.void(array, types.intp), build


def _spread(builder: Any, number: Any) -> Any:
    empty = ir.Constant(ir.VectorType(number.type, LANES), ir.Undefined)
    return _shuffled(builder, builder.insert_element(empty, number, _INT32(0)), [0] * LANES)


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    """The number in every lane."""
    return _Lanes(number)(number), lambda context, builder, _, values: _spread(builder, *values)


@intrinsic
def matching(typing: Any, lanes: Any, key: Any, bits: Any) -> Any:
    """Of uint64 lanes, the one that agrees with the key in these bits, or else zero."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        entries, zero = values[0], values[0].type(None)
        keys, masks = (_spread(builder, number) for number in values[1:])
        agrees = builder.icmp_unsigned("==", builder.and_(builder.xor(entries, keys), masks), zero)
        name = f"llvm.vector.reduce.or.v{LANES}i64"
        return _call(builder, name, zero.type.element, builder.select(agrees, entries, zero))

    return types.uint64(_Lanes(types.uint64), types.uint64, types.uint64), build


@intrinsic
def if_above(typing: Any, lanes: Any, limit: Any, then: Any, otherwise: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *values[:2]), *values[2:])

    return lanes(lanes, lanes, lanes, lanes), build


@intrinsic
def any_above(typing: Any, lanes: Any, limit: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        flags = builder.bitcast(builder.fcmp_ordered(">", *values), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", flags, flags.type(0))

    return types.boolean(lanes, lanes), build


@intrinsic
def rounded(typing: Any, lanes: Any) -> Any:
    """Halves go to the even neighbour, as in `np.rint`."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name = f"llvm.rint.v{LANES}f{lanes.dtype.bitwidth}"
        return _call(builder, name, values[0].type, values[0])

    return lanes(lanes), build


@intrinsic
def power_of_two(typing: Any, exponents: Any) -> Any:
    """For whole numbers from -1022 to 1023, in double precision."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        narrow, wide = (ir.VectorType(ir.IntType(bits), LANES) for bits in (32, 64))
        biased = builder.add(builder.fptosi(values[0], narrow), narrow([1023] * LANES))
        bits = builder.shl(builder.zext(biased, wide), wide([52] * LANES))
        return builder.bitcast(bits, values[0].type)

    return _Lanes(types.float64)(_Lanes(types.float64)), build


def _lane_by_lane(combine: Callable[..., Any]) -> Any:
    @intrinsic
    def combined(typing: Any, a: Any, b: Any) -> Any:
        return a(a, a), lambda context, builder, signature, values: combine(builder, *values)

    return combined


def _across_lanes(combine: Callable[..., Any]) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = values[0]
        for distance in (4, 2, 1):
            others = _shuffled(builder, lanes, [lane ^ distance for lane in range(LANES)])
            lanes = combine(builder, lanes, others)
        return builder.extract_element(lanes, _INT32(0))

    @intrinsic
    def reduced(typing: Any, lanes: Any) -> Any:
        return lanes.dtype(lanes), build

    return reduced


def _choice(comparison: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


def _arithmetic(instruction: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"])


def _define(symbol: Any, instruction: str) -> None:
    combined = _lane_by_lane(_arithmetic(instruction))
    overload(symbol, strict=False)(
        lambda a, b: (lambda a, b: combined(a, b)) if isinstance(a, _Lanes) else None
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
larger, smaller = _lane_by_lane(_choice(">")), _lane_by_lane(_choice("<"))
largest, smallest = _across_lanes(_choice(">")), _across_lanes(_choice("<"))
total = _across_lanes(_arithmetic("fadd"))
