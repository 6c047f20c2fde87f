"""Sixteen numbers as one value in a kernel, which LLVM keeps in the vector registers of whatever processor it finds.

Numba vectorises only long, simple loops. `+ - * /` work on floats and `& | ^` on integers, and all take
a plain number on their right.
"""

import ctypes
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.polynomial import Chebyshev, Polynomial

LANES = 16
#: Of the polynomial that is nearest to 2ˣ from -½ to ½, from the lowest power up.
_SERIES = Chebyshev.interpolate(np.exp2, 4, (-0.5, 0.5)).convert(kind=Polynomial).coef.tolist()


def aligned(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Zeros that start on a cache line. A vector that straddles two takes twice as long to store."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.zeros(size + 64, np.uint8)
    return np.ndarray(shape, dtype, room, -ctypes.addressof(ctypes.c_char.from_buffer(room.data)) % 64)


def padded(count: int) -> int:
    """The next multiple of `LANES`."""
    return count + -count % LANES


def widened(array: np.ndarray, dtype: type) -> np.ndarray:
    """With `padded` rows. It is copied only if it has to be."""
    if array.shape[-1] % LANES == 0:
        return np.ascontiguousarray(array, dtype)
    wide = aligned((*array.shape[:-1], padded(array.shape[-1])), dtype)
    wide[..., : array.shape[-1]] = array
    return wide


class _Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), LANES))


def _row(context: Any, builder: Any, kind: Any, array: Any, row: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.gep(builder.bitcast(data, context.get_value_type(_Vector(kind.dtype)).as_pointer()), [row])


def _spread(context: Any, builder: Any, value: Any, kind: Any, wanted: _Vector) -> Any:
    if kind == wanted:
        return value
    places = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
    empty, number = ir.Constant(context.get_value_type(wanted), None), context.cast(builder, value, kind, wanted.dtype)
    return builder.shuffle_vector(builder.insert_element(empty, number, ir.IntType(32)(0)), empty, places)


@intrinsic
def load(typing_context: Any, array: Any, row: Any) -> Any:
    """A row of a contiguous array, taken as `LANES` wide whatever its shape. Nothing checks the bounds."""
    return _Vector(array.dtype)(array, types.intp), lambda context, builder, _, args: builder.load(
        _row(context, builder, array, *args), align=4
    )


@intrinsic
def store(typing_context: Any, array: Any, row: Any, value: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _row(context, builder, array, *args[:2]), align=4)

    return types.void(array, types.intp, _Vector(array.dtype)), code


@intrinsic
def floats(typing_context: Any, whole: Any) -> Any:
    kind = _Vector(types.float32)
    return kind(whole), lambda context, builder, _, args: builder.sitofp(args[0], context.get_value_type(kind))


@intrinsic
def spread(typing_context: Any, number: Any) -> Any:
    kind = _Vector(types.float32)
    return kind(number), lambda context, builder, _, args: _spread(context, builder, args[0], number, kind)


@intrinsic
def lane_numbers(typing_context: Any) -> Any:
    """0, 1, 2 and so on, as floats."""
    kind = _Vector(types.float32)
    return kind(), lambda context, *_: ir.Constant(context.get_value_type(kind), list(map(float, range(LANES))))


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    """One of LLVM's own functions, on floats of which none is NaN."""
    kind = ir.FunctionType(result, [each.type for each in args])
    function = get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, args, fastmath=("nnan", "nsz"))


@intrinsic
def larger(typing_context: Any, first: Any, second: Any) -> Any:
    """In each lane. `second` may be a plain number."""
    return first(first, second), lambda context, builder, _, args: _call(
        builder, "maxnum", args[0].type, args[0], _spread(context, builder, args[1], second, first)
    )


@intrinsic
def highest(typing_context: Any, value: Any) -> Any:
    """Of all lanes."""
    return value.dtype(value), lambda _, builder, __, args: _call(builder, "vector.reduce.fmax", ir.FloatType(), *args)


@intrinsic
def exp2(typing_context: Any, power: Any) -> Any:
    """2ˣ for x from -126 to 127, to five digits. The C library's exp would be half of SVM-RFE's time."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        floats, bits = args[0].type, ir.VectorType(ir.IntType(32), LANES)
        # Adding this leaves the nearest whole number in a float's lowest bits.
        rounder = ir.Constant(floats, 1.5 * 2**23)
        rounded = builder.fadd(args[0], rounder)
        rest, value = builder.fsub(args[0], builder.fsub(rounded, rounder)), ir.Constant(floats, _SERIES[-1])
        for term in _SERIES[-2::-1]:
            value = _call(builder, "fmuladd", floats, value, rest, ir.Constant(floats, term))
        exponent = builder.shl(builder.bitcast(rounded, bits), ir.Constant(bits, 23))
        return builder.bitcast(builder.add(builder.bitcast(value, bits), exponent), floats)

    return power(power), code


@intrinsic
def if_below(typing_context: Any, low: Any, high: Any, then: Any, otherwise: Any) -> Any:
    """In each lane, `then if low < high else otherwise`. `high` and `otherwise` may be plain numbers."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        compare = builder.fcmp_ordered if isinstance(low.dtype, types.Float) else builder.icmp_signed
        below = compare("<", args[0], _spread(context, builder, args[1], high, low))
        return builder.select(below, args[2], _spread(context, builder, args[3], otherwise, then))

    return then(low, high, then, otherwise), code


def _define(operation: Callable, instruction: str) -> None:
    @type_callable(operation)
    def kind(context: Any) -> Callable:
        return lambda first, second: first if isinstance(first, _Vector) else None

    @lower_builtin(operation, _Vector, types.Any)
    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(args[0], _spread(context, builder, args[1], *signature.args[::-1]))


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), _instruction)
for _name in ("and_", "or_", "xor"):
    _define(getattr(operator, _name), _name)
