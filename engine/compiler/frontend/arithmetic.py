"""Operators and maths, written once for scalars and vectors alike."""

import functools
import operator
from typing import Any

from llvmlite import ir
from numba import types

from .. import primitives
from .kernel_types import I32, I64, VectorType, call_intrinsic, convert
from .rules import Meaning, rule_for

# LLVM may fuse a multiply with an add, and ignore the sign of zero. NaN and infinity still work.
_FAST = ("contract", "nsz")
_INSTRUCTIONS = {  # For floats, and for integers and masks.
    "add": ("fadd", "add"),
    "sub": ("fsub", "sub"),
    "mul": ("fmul", "mul"),
    "truediv": ("fdiv", None),
    "and": (None, "and_"),
    "or": (None, "or_"),
    "xor": (None, "xor"),
    "lshift": (None, "shl"),
    "rshift": (None, "ashr"),
}
_OPERATORS = {
    getattr(operator, f"__{prefix}{name}__"): name for name in _INSTRUCTIONS for prefix in ("", "i")
}
_COMPARISONS = {
    operator.lt: "<",
    operator.le: "<=",
    operator.gt: ">",
    operator.ge: ">=",
    operator.eq: "==",
    operator.ne: "!=",
}


def common_type(*operands: types.Type) -> types.Type | None:
    """The type that all operands convert to: a vector if there is one, never a needless double."""
    vectors = {operand for operand in operands if isinstance(operand, VectorType)}
    scalars = [operand for operand in operands if operand not in vectors]
    if len(vectors) > 1 or not all(isinstance(s, types.Number | types.Boolean) for s in scalars):
        return None
    has_float = any(isinstance(scalar, types.Float) for scalar in scalars)
    if vectors:
        vector = vectors.pop()
        return vector if is_real(vector) or not has_float else None
    if has_float:
        return types.float64 if types.float64 in scalars else types.float32
    return types.boolean if all(isinstance(s, types.Boolean) for s in scalars) else types.int64


def lane_of(numba_type: types.Type) -> types.Type:
    return getattr(numba_type, "lane", numba_type)


def is_real(numba_type: types.Type) -> bool:
    return isinstance(lane_of(numba_type), types.Float)


def _real_type(*operands: types.Type) -> types.Type | None:
    return common_type(types.float32, *operands)


@rule_for(*_OPERATORS)
def _binary(callee: Any, left: types.Type, right: types.Type) -> Meaning | None:
    name = _OPERATORS[callee]
    common = _real_type(left, right) if name == "truediv" else common_type(left, right)
    if common == types.boolean and name not in ("and", "or", "xor"):
        common = types.int64
    instruction = common and _INSTRUCTIONS[name][not is_real(common)]
    if not instruction:
        return None
    if name == "rshift" and isinstance(common, VectorType):
        instruction = "lshr"
    flags = _FAST if is_real(common) else ()

    def emit(context: Any, builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
        return getattr(builder, instruction)(a, b, flags=flags)

    return Meaning(common, [common] * 2, emit)


@rule_for(*_COMPARISONS)
def _compare(callee: Any, left: types.Type, right: types.Type) -> Meaning | None:
    common = common_type(left, right)
    if common is None:
        return None

    def emit(context: Any, builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
        if not is_real(common):
            compare = builder.icmp_unsigned if common == types.boolean else builder.icmp_signed
        else:
            compare = builder.fcmp_unordered if callee is operator.ne else builder.fcmp_ordered
        return compare(_COMPARISONS[callee], a, b)

    is_vector = isinstance(common, VectorType)
    result = VectorType(types.boolean, common.count) if is_vector else types.boolean
    return Meaning(result, [common] * 2, emit)


@rule_for(operator.neg, operator.invert, abs)
def _unary(callee: Any, operand: types.Type) -> Meaning | None:
    common = common_type(operand)

    def emit(context: Any, builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
        if callee is operator.invert:
            return builder.not_(x)
        if callee is operator.neg:
            return builder.fneg(x) if is_real(common) else builder.sub(x.type(None), x)
        if is_real(common):
            return call_intrinsic(builder, "fabs", x.type, [x], [x.type])
        return call_intrinsic(builder, "abs", x.type, [x, ir.IntType(1)(0)], [x.type])

    return common and Meaning(common, [common], emit)


@rule_for(min, max, primitives.minimum, primitives.maximum)
def _extreme(callee: Any, *operands: types.Type) -> Meaning | None:
    common = common_type(*operands)
    name = callee.__name__[:3]

    def emit(context: Any, builder: ir.IRBuilder, *values: ir.Value) -> ir.Value:
        intrinsic = f"{name}num" if is_real(common) else f"s{name}"
        return functools.reduce(
            lambda a, b: call_intrinsic(builder, intrinsic, a.type, [a, b], [a.type]), values
        )

    return common and Meaning(common, [common] * len(operands), emit)


@rule_for(
    primitives.sqrt,
    primitives.exp,
    primitives.log,
    primitives.sin,
    primitives.cos,
    primitives.floor,
    primitives.copysign,
    primitives.fma,
)
def _real_function(callee: Any, *operands: types.Type) -> Meaning | None:
    common = _real_type(*operands)
    name = "fmuladd" if callee is primitives.fma else callee.__name__

    def emit(context: Any, builder: ir.IRBuilder, *values: ir.Value) -> ir.Value:
        return call_intrinsic(builder, name, values[0].type, [*values], [values[0].type])

    return common and Meaning(common, [common] * len(operands), emit)


@rule_for(operator.pow, operator.ipow)
def _power(callee: Any, base: types.Type, exponent: types.Type) -> Meaning | None:
    common = _real_type(base)
    if common is None or not (is_real(base) or is_real(exponent)):
        return None
    is_whole = isinstance(exponent, types.Integer)

    def emit(context: Any, builder: ir.IRBuilder, x: ir.Value, power: ir.Value) -> ir.Value:
        if is_whole:  # LLVM turns constant powers into products.
            args = [x, builder.trunc(power, I32)]
            return call_intrinsic(builder, "powi", x.type, args, [x.type, I32])
        return call_intrinsic(builder, "pow", x.type, [x, power], [x.type])

    return Meaning(common, [common, types.int64 if is_whole else common], emit)


@rule_for(operator.mod, operator.imod)
def _real_remainder(callee: Any, left: types.Type, right: types.Type) -> Meaning | None:
    common = common_type(left, right)

    def emit(context: Any, builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
        quotient = call_intrinsic(builder, "floor", a.type, [builder.fdiv(a, b)], [a.type])
        return builder.fsub(a, builder.fmul(quotient, b))

    return Meaning(common, [common] * 2, emit) if common and is_real(common) else None


@rule_for(primitives.unfused_cross)
def _unfused_cross(callee: Any, *operands: types.Type) -> Meaning | None:
    common = _real_type(*operands)

    def emit(context: Any, builder: ir.IRBuilder, *values: ir.Value) -> ir.Value:
        return builder.fsub(builder.fmul(*values[:2]), builder.fmul(*values[2:]))

    return common and Meaning(common, [common] * 4, emit)


@rule_for(primitives.where)
def _where(callee: Any, mask: types.Type, chosen: types.Type, other: types.Type) -> Meaning | None:
    common = common_type(chosen, other)
    if isinstance(mask, VectorType) and common and not isinstance(common, VectorType):
        common = VectorType(types.float32 if is_real(common) else types.int32, mask.count)

    def emit(context: Any, builder: ir.IRBuilder, *values: ir.Value) -> ir.Value:
        return builder.select(*values)

    return common and Meaning(common, [types.unliteral(mask), common, common], emit)


@rule_for(int, float)
def _scalar_conversion(callee: Any, operand: types.Type) -> Meaning | None:
    source, result = common_type(operand), types.int64 if callee is int else types.float32

    def emit(context: Any, builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
        return convert(builder, x, context.get_value_type(result), source != types.boolean)

    return None if isinstance(source, VectorType | None) else Meaning(result, [source], emit)


@rule_for(primitives.float_as_bits)
def _float_as_bits(callee: Any, operand: types.Type) -> Meaning:
    if isinstance(operand, VectorType):
        bits = VectorType(types.int32, 4)
        return Meaning(bits, [operand], lambda _, builder, x: builder.bitcast(x, bits.llvm))
    return Meaning(
        types.int64,
        [types.float32],
        lambda _, builder, x: builder.zext(builder.bitcast(x, I32), I64),
    )


@rule_for(primitives.bits_as_float)
def _bits_as_float(callee: Any, operand: types.Type) -> Meaning:
    if isinstance(operand, VectorType):
        reals = VectorType(types.float32, 4)
        return Meaning(reals, [operand], lambda _, builder, x: builder.bitcast(x, reals.llvm))
    return Meaning(
        types.float32, [types.uint32], lambda _, builder, x: builder.bitcast(x, ir.FloatType())
    )


@rule_for(primitives.reverse_bits)
def _reverse_bits(callee: Any, operand: types.Type) -> Meaning:
    is_vector = isinstance(operand, VectorType)

    def emit(context: Any, builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
        mirrored = call_intrinsic(builder, "bitreverse", x.type, [x], [x.type])
        return mirrored if is_vector else builder.zext(mirrored, I64)

    if is_vector:
        return Meaning(operand, [operand], emit)
    return Meaning(types.int64, [types.uint32], emit)


@rule_for(primitives.trailing_zeros)
def _trailing_zeros(callee: Any, operand: types.Type) -> Meaning:
    def emit(context: Any, builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
        return builder.cttz(x, ir.IntType(1)(0))

    return Meaning(types.int64, [types.int64], emit)
