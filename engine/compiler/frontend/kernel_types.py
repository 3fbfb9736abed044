"""Numba types for vectors, structs and arrays, and moving their values to and from memory."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.extending import models, register_model

from ..layout import ArrayLayout, CompoundLayout, Layout, ScalarLayout, VectorLayout

BYTE, I32, I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
ADDRESS = BYTE.as_pointer()
SPAN = ir.LiteralStructType([ADDRESS, I64])
_LANE_TYPES = {types.float32: ir.FloatType(), types.int32: I32, types.boolean: ir.IntType(1)}


class VectorType(types.Type):
    def __init__(self, lane: types.Type, count: int) -> None:
        self.lane, self.count = lane, count
        self.llvm = ir.VectorType(_LANE_TYPES[lane], max(count, 4))
        super().__init__(f"{lane}x{count}")


class StructType(types.Type):
    def __init__(self, layout: CompoundLayout) -> None:
        self.layout, self.llvm = layout, ADDRESS
        super().__init__(layout.name)


class ArrayType(types.Type):
    def __init__(self, item: Layout) -> None:
        self.item, self.llvm = item, SPAN
        super().__init__(f"Array[{item.name}]")


@register_model(VectorType)
@register_model(StructType)
@register_model(ArrayType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, numba_type.llvm)


def register_type(layout: Layout | None) -> types.Type:
    """The type that a kernel sees after loading this layout."""
    if isinstance(layout, ScalarLayout):
        if layout.dtype == np.float64:
            return types.float64
        return {"b": types.boolean, "f": types.float32}.get(layout.dtype.kind, types.int64)
    if isinstance(layout, VectorLayout):
        return VectorType(from_dtype(layout.dtype.base), layout.cls.count)
    if isinstance(layout, ArrayLayout):
        return ArrayType(layout.item)
    if isinstance(layout, CompoundLayout):
        if layout.is_struct:
            return StructType(layout)
        parts = [register_type(field) for field in layout.fields.values()]
        return types.BaseTuple.from_types(parts, None if layout.cls is tuple else layout.cls)
    return types.none


def stored_type(dtype: np.dtype) -> ir.Type:
    if dtype.kind == "f":
        return {4: ir.FloatType(), 8: ir.DoubleType()}[dtype.itemsize]
    return ir.IntType(8 * dtype.itemsize)


def convert(builder: ir.IRBuilder, value: ir.Value, target: ir.Type, signed: bool) -> ir.Value:
    """Convert a scalar, or each lane of a vector. Floats saturate when they become integers."""
    source_lane = getattr(value.type, "element", value.type)
    target_lane = getattr(target, "element", target)
    if source_lane == target_lane:
        return value
    if isinstance(source_lane, ir.IntType) and isinstance(target_lane, ir.IntType):
        if target_lane.width < source_lane.width:
            return builder.trunc(value, target)
        return (builder.sext if signed else builder.zext)(value, target)
    if isinstance(source_lane, ir.IntType):
        return (builder.sitofp if signed else builder.uitofp)(value, target)
    if isinstance(target_lane, ir.IntType):
        return call_intrinsic(builder, "fptosi.sat", target, [value], [target, value.type])
    wider = isinstance(target_lane, ir.DoubleType)
    return (builder.fpext if wider else builder.fptrunc)(value, target)


def call_intrinsic(
    builder: ir.IRBuilder, name: str, result: ir.Type, args: list[Any], overloaded_on: list[ir.Type]
) -> ir.Value:
    suffixes = [
        f"v{t.count}{t.element.intrinsic_name}"
        if isinstance(t, ir.VectorType)
        else t.intrinsic_name
        for t in overloaded_on
    ]
    return call_symbol(builder, ".".join(["llvm", name, *suffixes]), result, args)


def call_symbol(builder: ir.IRBuilder, symbol: str, result: ir.Type, args: list[Any]) -> ir.Value:
    function = builder.module.globals.get(symbol) or ir.Function(
        builder.module, ir.FunctionType(result, [arg.type for arg in args]), symbol
    )
    return builder.call(function, args)


def pick_lanes(builder: ir.IRBuilder, vector: ir.Value, lanes: list[int]) -> ir.Value:
    return builder.shuffle_vector(
        vector, vector, ir.Constant(ir.VectorType(I32, len(lanes)), lanes)
    )


def make_span(builder: ir.IRBuilder, address: ir.Value, length: ir.Value) -> ir.Value:
    return builder.insert_value(builder.insert_value(SPAN(ir.Undefined), address, 0), length, 1)


def offset_address(builder: ir.IRBuilder, address: ir.Value, offset: int | ir.Value) -> ir.Value:
    return builder.gep(address, [I64(offset) if isinstance(offset, int) else offset], inbounds=True)


def load_as(builder: ir.IRBuilder, address: ir.Value, llvm_type: ir.Type) -> ir.Value:
    return builder.load(builder.bitcast(address, llvm_type.as_pointer()), align=1)


def store_at(builder: ir.IRBuilder, address: ir.Value, value: ir.Value) -> None:
    builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=1)


def load(
    context: Any, builder: ir.IRBuilder, layout: Layout, address: ir.Value, packed: bool = False
) -> ir.Value:
    """`packed` says that no padding follows, as between the items of an array."""
    numba_type = register_type(layout)
    llvm_type = context.get_value_type(numba_type)
    if isinstance(layout, ScalarLayout):
        value = load_as(builder, address, stored_type(layout.dtype))
        return convert(builder, value, llvm_type, layout.dtype.kind == "i")
    if isinstance(layout, VectorLayout) and packed and layout.cls.count == 3:
        value = load_as(builder, address, ir.VectorType(llvm_type.element, 3))
        return pick_lanes(builder, value, [0, 1, 2, 2])
    if isinstance(layout, ArrayLayout) and layout.inline_count is not None:
        return make_span(builder, address, I64(layout.inline_count))
    if not isinstance(layout, CompoundLayout):
        return load_as(builder, address, llvm_type)
    if layout.is_struct:
        return address
    parts = [
        load(context, builder, field, offset_address(builder, address, layout.offset(name)))
        for name, field in layout.fields.items()
    ]
    return context.make_tuple(builder, numba_type, parts)


def store(
    builder: ir.IRBuilder, layout: Layout, address: ir.Value, value: ir.Value, packed: bool = False
) -> None:
    if isinstance(layout, ScalarLayout):
        store_at(builder, address, convert(builder, value, stored_type(layout.dtype), False))
    elif isinstance(layout, VectorLayout) and packed and layout.cls.count == 3:
        store_at(builder, address, pick_lanes(builder, value, [0, 1, 2]))
    elif isinstance(layout, ArrayLayout) and layout.inline_count is not None:
        _copy(builder, address, builder.extract_value(value, 0), layout.size)
    elif not isinstance(layout, CompoundLayout):
        store_at(builder, address, value)
    elif layout.is_struct:
        _copy(builder, address, value, layout.size)
    else:
        for index, (name, field) in enumerate(layout.fields.items()):
            part = builder.extract_value(value, index)
            store(builder, field, offset_address(builder, address, layout.offset(name)), part)


def _copy(builder: ir.IRBuilder, target: ir.Value, source: ir.Value, size: int) -> None:
    args = [target, source, I64(size), ir.IntType(1)(0)]
    call_intrinsic(builder, "memmove", ir.VoidType(), args, [ADDRESS, ADDRESS, I64])
