"""What is known of a kernel before it is compiled: its signature, its callees and its cache key."""

import enum
import hashlib
import inspect
import typing
from collections.abc import Callable
from functools import cached_property
from types import FunctionType, ModuleType
from typing import Any, Literal

import numpy as np

from .layout import CompoundLayout, Layout, StructBase, compound_layout, is_struct, layout_of
from .vectors import Vector

Inlining = Literal["", "alwaysinline", "noinline"]  # An LLVM attribute, or none.


class KernelDefinition:
    """A function that is translated on its own, once, and linked into those that call it."""

    def __init__(self, function: Callable[..., Any], inlining: Inlining) -> None:
        self.function = typing.cast(FunctionType, function)
        self.inlining = inlining
        self.__doc__ = function.__doc__

    @cached_property
    def python_signature(self) -> inspect.Signature:
        return inspect.signature(self.function)

    @cached_property
    def _hints(self) -> dict[str, Any]:
        return typing.get_type_hints(self.function, include_extras=True)

    @cached_property
    def parameters(self) -> dict[str, Layout]:
        code = self.function.__code__
        return {name: layout_of(self._hints[name]) for name in code.co_varnames[: code.co_argcount]}

    @cached_property
    def result(self) -> Layout | None:
        hint = self._hints["return"]
        return None if hint is type(None) else layout_of(hint)

    @cached_property
    def frame(self) -> CompoundLayout:
        """The record in which Python passes arguments (structs by address) and gets the result."""
        fields = {
            name: layout_of(int) if is_struct(layout) else layout
            for name, layout in self.parameters.items()
        }
        return compound_layout(tuple, fields | {"return": self.result or layout_of(int)})

    @cached_property
    def symbol(self) -> str:
        """Its name when linked. The body has no part in it, so an edit leaves callers cached."""
        module = self.function.__module__.rpartition(".engine.")[2]  # The add-on's name varies.
        signature = [(name, layout.name) for name, layout in self.parameters.items()]
        digest = _digest(repr((signature, self.result and self.result.name)).encode())
        return f"{module}.{self.function.__qualname__}.{digest}"

    @cached_property
    def _named_values(self) -> dict[str, Any]:
        """Everything outside the function that its code may refer to."""
        code, scope = self.function.__code__, self.function.__globals__
        values = {name: scope[name] for name in code.co_names if name in scope}
        cells = zip(code.co_freevars, self.function.__closure__ or (), strict=True)
        values |= {name: cell.cell_contents for name, cell in cells}
        for name, module in [item for item in values.items() if isinstance(item[1], ModuleType)]:
            members = vars(module)
            values |= {f"{name}.{key}": members[key] for key in code.co_names if key in members}
        return values

    @cached_property
    def body_key(self) -> str:
        """Changes whenever this kernel's own bitcode would."""
        code = self.function.__code__
        named = {name: _describe(value) for name, value in self._named_values.items()}
        body = (code.co_code, code.co_consts, code.co_names, named, self.inlining)
        return f"{self.symbol} {_digest(repr(body).encode())}"

    @cached_property
    def reachable(self) -> dict[str, "KernelDefinition"]:
        """This kernel and all that it calls, however indirectly, by symbol."""
        found: dict[str, KernelDefinition] = {}
        pending: list[KernelDefinition] = [self]
        while pending:
            callee = pending.pop()
            if callee.symbol not in found:
                found[callee.symbol] = callee
                named = callee._named_values.values()
                pending += [value for value in named if isinstance(value, KernelDefinition)]
            elif found[callee.symbol].body_key != callee.body_key:
                raise TypeError(f"two different kernels are both called {callee.symbol}")
        return found


def _digest(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()[:16]


def _describe(value: Any) -> str:
    """Text that changes with anything about a value that compiled code could depend on."""
    if isinstance(value, KernelDefinition):
        return value.symbol
    if isinstance(value, np.ndarray | Vector):
        array = np.asarray(value)
        return f"{type(value).__name__} {array.dtype} {_digest(array.tobytes())}"
    if isinstance(value, enum.EnumType):
        return repr(dict(typing.cast(Any, value).__members__))
    if isinstance(value, type) and issubclass(value, StructBase | tuple):
        return layout_of(value).name
    if isinstance(value, tuple):
        return repr([_describe(part) for part in value])
    if isinstance(value, int | float | np.number) or typing.get_origin(value) is typing.Annotated:
        return repr(value)
    return str(getattr(value, "__name__", type(value).__name__)).rpartition(".")[2]
