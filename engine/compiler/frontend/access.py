"""Reading and writing fields and items."""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_constant, lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr

from .. import primitives
from ..cache import CHECK_BOUNDS
from ..layout import layout_of
from .kernel_types import (
    ADDRESS,
    BYTE,
    I32,
    I64,
    ArrayType,
    StructType,
    VectorType,
    call_intrinsic,
    convert,
    load,
    load_as,
    make_span,
    offset_address,
    pick_lanes,
    register_type,
    store,
    store_at,
    stored_type,
)
from .lanes import extract_lane, lane_register_type
from .rules import Meaning, NamedValue, rule_for

_LANE_NAMES = ("x", "y", "z", "w")


@infer_getattr
class _Fields(AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> types.Type | None:
        return register_type(struct.layout.fields[name]) if name in struct.layout.fields else None


@infer_getattr
class _Components(AttributeTemplate):
    key = VectorType

    def generic_resolve(self, vector: VectorType, name: str) -> types.Type | None:
        return lane_register_type(vector) if name in _LANE_NAMES[: vector.count] else None


@lower_getattr_generic(VectorType)
def _get_component(context: Any, builder: Any, vector: VectorType, value: Any, name: str) -> Any:
    return extract_lane(context, builder, value, I32(_LANE_NAMES.index(name)))


@lower_getattr_generic(StructType)
def _get_field(context: Any, builder: Any, struct: StructType, address: Any, name: str) -> Any:
    field = offset_address(builder, address, struct.layout.offset(name))
    return load(context, builder, struct.layout.fields[name], field)


@lower_setattr_generic(StructType)
def _set_field(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    layout = signature.args[0].layout
    value = context.cast(builder, args[1], signature.args[1], register_type(layout.fields[name]))
    store(
        builder, layout.fields[name], offset_address(builder, args[0], layout.offset(name)), value
    )


@lower_constant(ArrayType)
def _constant_array(context: Any, builder: Any, array: ArrayType, values: np.ndarray) -> ir.Value:
    contents = ir.ArrayType(BYTE, values.nbytes)(bytearray(values.tobytes()))
    table = cgutils.global_constant(builder, "table", contents)
    table.align, table.unnamed_addr = 64, True
    return make_span(builder, builder.bitcast(table, ADDRESS), I64(values.size))


def _item_address(
    builder: ir.IRBuilder, array: ArrayType, span: ir.Value, index: ir.Value, count: Any = None
) -> ir.Value:
    """The address of `count` items, by default one, from `index` on."""
    if CHECK_BOUNDS:
        end = builder.add(index, I64(1) if count is None else count)
        past_end = builder.icmp_signed(">", end, builder.extract_value(span, 1))
        with builder.if_then(builder.or_(past_end, builder.icmp_signed("<", index, I64(0)))):
            call_intrinsic(builder, "trap", ir.VoidType(), [], [])
    offset = builder.mul(index, I64(array.item.dtype.itemsize))
    return offset_address(builder, builder.extract_value(span, 0), offset)


def _extent(builder: ir.IRBuilder, memory: types.Type, value: ir.Value) -> tuple[Any, Any]:
    """The address and the size in bytes of a struct or an array."""
    if isinstance(memory, StructType):
        return value, I64(memory.layout.size)
    size = builder.mul(builder.extract_value(value, 1), I64(memory.item.dtype.itemsize))
    return builder.extract_value(value, 0), size


def _stack_bytes(builder: ir.IRBuilder, size: int) -> ir.Value:
    with builder.goto_entry_block():
        slot = builder.alloca(ir.ArrayType(BYTE, size))
        slot.align = 16
    return builder.bitcast(slot, ADDRESS)


@rule_for(operator.getitem)
def _get_item(callee: Any, array: types.Type, index: types.Type) -> Meaning | None:
    def emit(context: Any, builder: ir.IRBuilder, span: ir.Value, at: ir.Value) -> ir.Value:
        return load(context, builder, array.item, _item_address(builder, array, span, at), True)

    if isinstance(array, VectorType):
        return Meaning(lane_register_type(array), [array, types.int64], extract_lane)
    if isinstance(array, ArrayType):
        return Meaning(register_type(array.item), [array, types.int64], emit)
    return None


@rule_for(operator.setitem)
def _set_item(
    callee: Any, array: types.Type, index: types.Type, item: types.Type
) -> Meaning | None:
    def emit(context: Any, builder: ir.IRBuilder, span: Any, at: Any, value: Any) -> None:
        store(builder, array.item, _item_address(builder, array, span, at), value, packed=True)

    if isinstance(array, ArrayType):
        return Meaning(types.none, [array, types.int64, register_type(array.item)], emit)
    return None


@rule_for(len)
def _length(callee: Any, array: types.Type) -> Meaning | None:
    if isinstance(array, ArrayType):
        return Meaning(
            types.int64, [array], lambda _, builder, span: builder.extract_value(span, 1)
        )
    return None


@rule_for(primitives.view)
def _view(callee: Any, array: ArrayType, start: types.Type, count: types.Type) -> Meaning:
    def emit(context: Any, builder: ir.IRBuilder, span: Any, first: Any, length: Any) -> ir.Value:
        return make_span(builder, _item_address(builder, array, span, first, length), length)

    return Meaning(array, [array, types.int64, types.int64], emit)


@rule_for(primitives.reinterpret)
def _reinterpret(callee: Any, item: NamedValue, memory: types.Type) -> Meaning:
    layout = layout_of(item.value)

    def emit(context: Any, builder: ir.IRBuilder, _: Any, value: ir.Value) -> ir.Value:
        address, size = _extent(builder, memory, value)
        return make_span(builder, address, builder.udiv(size, I64(layout.dtype.itemsize)))

    return Meaning(ArrayType(layout), [item, memory], emit)


@rule_for(primitives.local)
def _local(callee: Any, cls: NamedValue) -> Meaning:
    layout = layout_of(cls.value)
    return Meaning(
        register_type(layout), [cls], lambda _, builder, __: _stack_bytes(builder, layout.size)
    )


@rule_for(primitives.local_array)
def _local_array(callee: Any, item: NamedValue, count: types.Type) -> Meaning | None:
    if not isinstance(count, types.IntegerLiteral):
        return None
    layout, length = layout_of(item.value), count.literal_value

    def emit(context: Any, builder: ir.IRBuilder, *_: Any) -> ir.Value:
        return make_span(
            builder, _stack_bytes(builder, length * layout.dtype.itemsize), I64(length)
        )

    return Meaning(ArrayType(layout), [item, count], emit)


@rule_for(primitives.load_lanes)
def _load_lanes(callee: Any, cls: NamedValue, array: ArrayType, start: types.Type) -> Meaning:
    vector, dtype = register_type(layout_of(cls.value)), array.item.dtype

    def emit(context: Any, builder: ir.IRBuilder, _: Any, span: Any, first: Any) -> ir.Value:
        address = _item_address(builder, array, span, first, I64(vector.count))
        lanes = load_as(builder, address, ir.VectorType(stored_type(dtype), vector.count))
        if vector.count == 3:
            lanes = pick_lanes(builder, lanes, [0, 1, 2, 2])
        return convert(builder, lanes, vector.llvm, signed=dtype.kind == "i")

    return Meaning(vector, [cls, array, types.int64], emit)


@rule_for(primitives.store_lanes)
def _store_lanes(callee: Any, array: ArrayType, start: types.Type, vector: VectorType) -> Meaning:
    def emit(context: Any, builder: ir.IRBuilder, span: Any, first: Any, lanes: Any) -> None:
        used = pick_lanes(builder, lanes, [*range(vector.count)])
        stored = ir.VectorType(stored_type(array.item.dtype), vector.count)
        address = _item_address(builder, array, span, first, I64(vector.count))
        store_at(builder, address, convert(builder, used, stored, signed=True))

    return Meaning(types.none, [array, types.int64, vector], emit)


@rule_for(primitives.prefetch)
def _prefetch(callee: Any, memory: types.Type, offset: types.Type) -> Meaning:
    def emit(context: Any, builder: ir.IRBuilder, value: ir.Value, skipped: ir.Value) -> None:
        address = builder.gep(_extent(builder, memory, value)[0], [skipped])
        read, keep_in_all_caches, is_data = I32(0), I32(3), I32(1)
        args = [address, read, keep_in_all_caches, is_data]
        call_intrinsic(builder, "prefetch", ir.VoidType(), args, [ADDRESS])

    return Meaning(types.none, [memory, types.int64], emit)


@rule_for(primitives.atomic_add)
def _atomic_add(callee: Any, array: ArrayType, index: types.Type, amount: types.Type) -> Meaning:
    item, stored = register_type(array.item), stored_type(array.item.dtype)

    def emit(context: Any, builder: ir.IRBuilder, span: Any, at: Any, value: Any) -> ir.Value:
        address = builder.bitcast(_item_address(builder, array, span, at), stored.as_pointer())
        operation = "fadd" if array.item.dtype.kind == "f" else "add"
        step = convert(builder, value, stored, signed=True)
        before = builder.atomic_rmw(operation, address, step, "monotonic")
        return convert(builder, before, value.type, signed=array.item.dtype.kind == "i")

    return Meaning(item, [array, types.int64, item], emit)
