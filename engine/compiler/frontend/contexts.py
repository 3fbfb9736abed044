"""Numba's typing and target contexts, with the kernel language's rules put before its own."""

import functools
import inspect
import operator
import typing
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cpu, errors
from numba.core import typing as numba_typing
from numba.extending import models, register_model

from ..definition import KernelDefinition
from ..layout import CompoundLayout, StructBase, layout_of, scalar_layout
from ..vectors import Vector
from . import access, arithmetic  # noqa: F401  (they fill RULES)
from .kernel_types import ArrayType, call_symbol, register_type
from .rules import RULES, Meaning, NamedValue


def _is_named_tuple(value: Any) -> bool:
    return isinstance(value, type) and issubclass(value, tuple) and hasattr(value, "_fields")


def _call_kernel(callee: KernelDefinition, *arguments: types.Type) -> Meaning:
    result = register_type(callee.result)

    def emit(context: Any, builder: ir.IRBuilder, *values: ir.Value) -> ir.Value:
        return call_symbol(builder, callee.symbol, context.get_value_type(result), [*values])

    return Meaning(result, [register_type(p) for p in callee.parameters.values()], emit)


def _make_named_tuple(cls: type, *arguments: types.Type) -> Meaning:
    result = register_type(typing.cast(CompoundLayout, layout_of(cls)))

    def emit(context: Any, builder: ir.IRBuilder, *values: ir.Value) -> ir.Value:
        return context.make_tuple(builder, result, values)

    return Meaning(result, result.types, emit)


def _converts(context: Any, source: types.Type, target: types.Type) -> bool:
    if isinstance(source, types.Float) and not arithmetic.is_real(target):
        return False
    widened = arithmetic.common_type(source, target)
    return widened == target or context.can_convert(source, target) is not None


class Callee(NamedValue, types.Callable):
    """Something that kernels call. Calls that no rule covers go to Numba's own type, `stock`."""

    def __init__(self, value: Any, stock: types.Type | None) -> None:
        super().__init__(value)
        self.stock = stock

    def meaning(self, context: Any, args: tuple[types.Type, ...]) -> Meaning | None:
        rule = _call_kernel if isinstance(self.value, KernelDefinition) else RULES.get(self.value)
        found = (rule or _make_named_tuple)(self.value, *args)
        if found is None or len(found.parameters) != len(args):
            return None
        pairs = zip(args, found.parameters, strict=True)
        return found if all(_converts(context, *pair) for pair in pairs) else None

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        return context.signature_of(self, tuple(args), tuple(dict(kws).items()))

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [], True

    def get_impl_key(self, signature: Any) -> Any:
        return self.value


register_model(NamedValue)(models.OpaqueModel)
register_model(Callee)(models.OpaqueModel)


class KernelTyping(numba_typing.Context):
    def __init__(self) -> None:
        super().__init__()
        self.signature_of = functools.cache(self._signature_of)

    def _signature_of(self, callee: Callee, args: tuple[Any, ...], kws: tuple[Any, ...]) -> Any:
        python_signature = None
        if kws:
            python_signature = inspect.signature(getattr(callee.value, "function", callee.value))
            args = python_signature.bind(*args, **dict(kws)).args
        meaning = callee.meaning(self, args)
        if meaning is not None:
            return meaning.result(*meaning.parameters).replace(pysig=python_signature)
        if callee.stock is not None:
            return callee.stock.get_call_type(self, args, {})
        name = getattr(callee.value, "symbol", None) or callee.value.__name__
        raise errors.TypingError(f"{name} cannot take {args}")

    def resolve_function_type(self, callee: Any, args: Any, kws: Any) -> Any:
        if callee is operator.getitem:  # The one operator that Numba does not look up as a value.
            callee = self.resolve_value_type(callee)
        if isinstance(callee, Callee):
            return callee.get_call_type(self, args, kws)
        return super().resolve_function_type(callee, args, kws)

    def resolve_value_type(self, value: Any) -> types.Type:
        if isinstance(value, Vector):
            return register_type(layout_of(type(value)))
        if isinstance(value, np.ndarray):
            return ArrayType(scalar_layout(value.dtype.type))
        if isinstance(value, KernelDefinition) or _is_named_tuple(value):
            return Callee(value, None)
        if callable(value) and value in RULES:
            return Callee(value, self._get_global_type(value))
        is_struct = isinstance(value, type) and issubclass(value, StructBase)
        if is_struct or typing.get_origin(value) is typing.Annotated:
            return NamedValue(value)
        return super().resolve_value_type(value)

    def unify_pairs(self, first: types.Type, second: types.Type) -> types.Type | None:
        if first != second and isinstance(first, types.Number) and isinstance(second, types.Number):
            return arithmetic.common_type(first, second)
        return super().unify_pairs(first, second)


class KernelTarget(cpu.CPUContext):
    def get_function(self, callee: Any, signature: Any, _firstcall: bool = True) -> Any:
        if not isinstance(callee, Callee):
            return super().get_function(callee, signature, _firstcall)
        meaning = callee.meaning(self.typing_context, signature.args)
        if meaning is None and callee.stock is not None:
            return super().get_function(callee.stock, signature, _firstcall)
        if meaning is None or tuple(meaning.parameters) != signature.args:
            raise NotImplementedError(f"{callee} has no variant for constant operands")

        def implementation(builder: ir.IRBuilder, values: Any, loc: Any = None) -> ir.Value:
            result = meaning.emit(self, builder, *values)
            return self.get_dummy_value() if result is None else result

        return implementation

    def post_lowering(self, module: ir.Module, library: Any) -> None:
        """Kernels do not link Numba's runtime."""


@functools.cache
def contexts() -> tuple[KernelTyping, KernelTarget]:
    typing_context = KernelTyping()
    target = KernelTarget(typing_context)
    typing_context.refresh()
    target.refresh()
    return typing_context, target
