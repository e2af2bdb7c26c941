"""A short vector of float64 for kernels, which LLVM maps to the processor's SIMD registers.

Numba vectorises only simple loops. The neighbour search keeps one query in each lane through
a branching tree walk, which needs the vector as a value. All operations are IEEE float64.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

WIDTH = 16

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_INT32 = ir.IntType(32)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _typed(result: Any, arguments: tuple[Any, ...], emit: Callable[..., Any]) -> Any:
    """What numba wants of an intrinsic: its signature and its code generator."""
    return result(*arguments), lambda context, builder, signature, values: emit(builder, *values)


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    shape = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), values)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """`WIDTH` numbers from this flat offset of a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8)

    return _LANES(array, types.int64), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """Write the lanes at this flat offset of a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values), align=8)

    return types.void(array, types.int64, _LANES), emit


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """The same number in every lane."""

    def emit(builder: Any, value: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), value, _INT32(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INT32, WIDTH)(None))

    return _typed(_LANES, (types.float64,), emit)


def _lanewise(emit: Callable[[Any, Any, Any], Any], result: Any = _LANES) -> Any:
    return intrinsic(lambda _, a, b: _typed(result, (_LANES, _LANES), emit))


def _pick(builder: Any, comparison: str, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


def _bits(builder: Any, a: Any, b: Any) -> Any:
    mask = builder.bitcast(builder.fcmp_ordered("<=", a, b), ir.IntType(WIDTH))
    return builder.zext(mask, ir.IntType(64))


def _reduce(builder: Any, comparison: str, vector: Any) -> Any:
    step = WIDTH // 2
    while step:
        swapped = ir.VectorType(_INT32, WIDTH)([lane ^ step for lane in range(WIDTH)])
        vector = _pick(builder, comparison, vector, builder.shuffle_vector(vector, vector, swapped))
        step //= 2
    return builder.extract_element(vector, _INT32(0))


minimum = _lanewise(lambda builder, a, b: _pick(builder, "<", a, b))
maximum = _lanewise(lambda builder, a, b: _pick(builder, ">", a, b))
#: An integer whose bit `i` says that `a <= b` in lane `i`.
at_most = _lanewise(_bits, types.int64)
#: `a + b * b`, fused where the processor can.
add_square = _lanewise(
    lambda builder, a, b: _call(builder, f"llvm.fmuladd.v{WIDTH}f64", _VECTOR, b, b, a)
)
#: `a + abs(b)`.
add_absolute = _lanewise(
    lambda builder, a, b: builder.fadd(a, _call(builder, f"llvm.fabs.v{WIDTH}f64", _VECTOR, b))
)
#: `a` in the lanes where `a <= b`, infinity in the others.
if_at_most = _lanewise(
    lambda builder, a, b: builder.select(
        builder.fcmp_ordered("<=", a, b), a, _VECTOR([float("inf")] * WIDTH)
    )
)
smallest = intrinsic(
    lambda _, a: _typed(types.float64, (_LANES,), lambda builder, a: _reduce(builder, "<", a))
)
largest = intrinsic(
    lambda _, a: _typed(types.float64, (_LANES,), lambda builder, a: _reduce(builder, ">", a))
)
subtract = _lanewise(lambda builder, a, b: builder.fsub(a, b))
multiply = _lanewise(lambda builder, a, b: builder.fmul(a, b))
