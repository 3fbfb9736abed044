"""Building vectors, taking them apart, and reducing masks."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.imputils import lower_cast, lower_constant

from .. import primitives
from ..layout import layout_of
from ..targets import cpu
from ..vectors import Float4, Float8, Int4, Spectrum, Vec3
from .kernel_types import (
    I32,
    I64,
    VectorType,
    call_intrinsic,
    call_symbol,
    convert,
    pick_lanes,
    register_type,
)
from .rules import Meaning, rule_for


def lane_register_type(vector: VectorType) -> types.Type:
    return types.int64 if vector.lane == types.int32 else vector.lane


@lower_cast(types.Number, VectorType)
@lower_cast(types.Boolean, VectorType)
@lower_cast(types.IntegerLiteral, VectorType)
@lower_cast(types.BooleanLiteral, VectorType)
def _fill_lanes(
    context: Any, builder: ir.IRBuilder, source: types.Type, vector: VectorType, value: ir.Value
) -> ir.Value:
    lane = context.cast(builder, value, source, vector.lane)
    first = builder.insert_element(vector.llvm(ir.Undefined), lane, I32(0))
    return pick_lanes(builder, first, [0] * vector.llvm.count)


@lower_constant(VectorType)
def _constant(context: Any, builder: ir.IRBuilder, vector: VectorType, value: Any) -> ir.Value:
    return vector.llvm(np.resize(value.values, vector.llvm.count).tolist())


@rule_for(Vec3, Spectrum, Float4, Float8, Int4)
def _construct(cls: Any, *operands: types.Type) -> Meaning | None:
    vector = register_type(layout_of(cls))

    def from_vector(context: Any, builder: ir.IRBuilder, other: ir.Value) -> ir.Value:
        return convert(builder, other, vector.llvm, signed=operands[0].lane != types.boolean)

    def from_lanes(context: Any, builder: ir.IRBuilder, *lanes: ir.Value) -> ir.Value:
        result = vector.llvm(None)
        for index, lane in enumerate(lanes):
            result = builder.insert_element(result, lane, I32(index))
        return result

    if len(operands) == vector.count:
        return Meaning(vector, [vector.lane] * vector.count, from_lanes)
    if len(operands) == 1 and not isinstance(operands[0], VectorType):
        return Meaning(vector, [vector], lambda context, builder, filled: filled)
    if len(operands) == 1 and operands[0].llvm.count == vector.llvm.count:
        return Meaning(vector, operands, from_vector)
    return None


def extract_lane(context: Any, builder: ir.IRBuilder, vector: ir.Value, lane: ir.Value) -> ir.Value:
    value = builder.extract_element(vector, lane)
    return builder.sext(value, I64) if value.type == I32 else value


@rule_for(primitives.with_lane)
def _with_lane(callee: Any, vector: VectorType, lane: types.Type, value: types.Type) -> Meaning:
    def emit(context: Any, builder: ir.IRBuilder, *values: ir.Value) -> ir.Value:
        return builder.insert_element(values[0], values[2], values[1])

    return Meaning(vector, [vector, types.int64, vector.lane], emit)


@rule_for(primitives.shuffle)
def _shuffle(callee: Any, vector: VectorType, *lanes: types.Type) -> Meaning | None:
    if len(lanes) != vector.count or not all(isinstance(i, types.IntegerLiteral) for i in lanes):
        return None
    order = [lane.literal_value for lane in lanes] + [3] * (vector.count == 3)
    return Meaning(
        vector, [vector, *lanes], lambda _, builder, v, *__: pick_lanes(builder, v, order)
    )


@rule_for(primitives.pick_bytes)
def _pick_bytes(callee: Any, vector: VectorType, numbers: VectorType) -> Meaning:
    symbol = cpu.byte_shuffle_intrinsic()
    sixteen = ir.VectorType(ir.IntType(8), 16)

    def emit(context: Any, builder: ir.IRBuilder, *values: ir.Value) -> ir.Value:
        operands = [builder.bitcast(value, sixteen) for value in values]
        return builder.bitcast(call_symbol(builder, symbol, sixteen, operands), vector.llvm)

    return Meaning(vector, [vector, numbers], emit)


@rule_for(primitives.sum_lanes)
def _sum_lanes(callee: Any, vector: VectorType) -> Meaning:
    def emit(context: Any, builder: ir.IRBuilder, lanes: ir.Value) -> ir.Value:
        total = call_intrinsic(builder, "vector.reduce.add", I32, [lanes], [vector.llvm])
        return builder.zext(total, I64)

    return Meaning(types.int64, [vector], emit)


@rule_for(primitives.any_lane, primitives.all_lanes, primitives.mask_bits, primitives.count_lanes)
def _reduce_mask(callee: Any, mask: VectorType) -> Meaning:
    is_test = callee in (primitives.any_lane, primitives.all_lanes)

    def emit(context: Any, builder: ir.IRBuilder, lanes: ir.Value) -> ir.Value:
        if callee is primitives.count_lanes:
            ones = ir.VectorType(I32, mask.llvm.count)
            used = ones([int(lane < mask.count) for lane in range(ones.count)])
            counts = builder.and_(builder.sext(lanes, ones), used)
            total = call_intrinsic(builder, "vector.reduce.add", I32, [counts], [ones])
            return builder.zext(total, I64)
        every = I64((1 << mask.count) - 1)
        packed = builder.bitcast(lanes, ir.IntType(mask.llvm.count))
        bits = builder.and_(builder.zext(packed, I64), every)
        if callee is primitives.any_lane:
            return builder.icmp_unsigned("!=", bits, I64(0))
        return builder.icmp_unsigned("==", bits, every) if is_test else bits

    return Meaning(types.boolean if is_test else types.int64, [mask], emit)
