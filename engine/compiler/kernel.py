"""The `@kernel` decorator: signatures, cache keys, and calls from Python."""

import enum
import hashlib
import inspect
import threading
import typing
from collections.abc import Callable
from functools import cached_property
from types import FunctionType, ModuleType
from typing import Any, Generic, Literal, ParamSpec, TypeVar

import numpy as np

from .. import compiler_packages
from ..errors import SeidelError
from . import cache, large_stack
from .layout import CompoundLayout, Layout, StructBase, compound_layout, layout_of
from .memory import address_of, aligned_zeros, read, write
from .vectors import Vector

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")
Inlining = Literal["", "alwaysinline", "noinline"]

_compiling = threading.Lock()


def _target() -> ModuleType:
    """Imported on first use, so that kernels can be defined where llvmlite is not installed."""
    if problem := compiler_packages.problem():
        raise SeidelError(problem)
    compiler_packages.require("llvmlite.binding")
    from .targets import cpu

    return cpu


def _translator() -> ModuleType:
    """Imported on first use, since Numba is slow to import and a cached kernel does not need it."""
    compiler_packages.require("numba")
    from .frontend import translate

    return translate


def is_struct(layout: Layout) -> bool:
    return isinstance(layout, CompoundLayout) and layout.is_struct


class Kernel(Generic[Parameters, Result]):
    """A function that is compiled on its own, once, and linked into those that call it."""

    def __init__(self, function: Callable[Parameters, Result], inlining: Inlining) -> None:
        self.function = typing.cast(FunctionType, function)
        self.inlining = inlining
        self.__doc__ = function.__doc__
        self._entry_point: Callable[[int], None] | None = None

    def __call__(self, *args: Any, **kwargs: Any) -> Result:
        entry_point = self.load()
        frame, owners = aligned_zeros(1, self.frame.dtype), []
        for name, value in self.python_signature.bind(*args, **kwargs).arguments.items():
            layout = self.parameters[name]
            if not is_struct(layout):
                owners += write(layout, frame[name], value)
            elif value.layout().name == layout.name:
                frame[name] = address_of(value)
            else:
                raise TypeError(f"{name} must be a {layout.name}")
        entry_point(frame.ctypes.data)
        return typing.cast(Result, self.result and read(self.result, frame["return"]))

    def load(self) -> Callable[[int], None]:
        """Make this kernel ready to call, compiling it unless the cache has it."""
        if self._entry_point is None:
            self._entry_point = large_stack.call(lambda: _target().load(self._object_code()))
        return self._entry_point

    def is_compiled(self) -> bool:
        """Whether a call would start without waiting for the compiler."""
        return self._entry_point is not None or cache.find(self._program_key) is not None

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
        """Where Python leaves the arguments, structs by address, and finds the result."""
        fields = {
            name: layout_of(int) if is_struct(layout) else layout
            for name, layout in self.parameters.items()
        }
        return compound_layout(tuple, fields | {"return": self.result or layout_of(int)})

    @cached_property
    def symbol(self) -> str:
        """Names the signature but not the body, so callers outlive an edit to this kernel."""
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
    def _body_key(self) -> str:
        code = self.function.__code__
        named = {name: _describe(value) for name, value in self._named_values.items()}
        body = (code.co_code, code.co_consts, code.co_names, named, self.inlining)
        return f"{self.symbol} {_digest(repr(body).encode())}"

    @cached_property
    def _reachable(self) -> dict[str, "Kernel[Any, Any]"]:
        found: dict[str, Kernel[Any, Any]] = {}
        pending: list[Kernel[Any, Any]] = [self]
        while pending:
            callee = pending.pop()
            if callee.symbol not in found:
                found[callee.symbol] = callee
                pending += [v for v in callee._named_values.values() if isinstance(v, Kernel)]
            elif found[callee.symbol]._body_key != callee._body_key:
                raise TypeError(f"two different kernels are both called {callee.symbol}")
        return found

    @cached_property
    def _program_key(self) -> str:
        bodies = [callee._body_key for callee in self._reachable.values()]
        return " ".join([_target().processor(), *bodies])

    def _object_code(self) -> bytes:
        if code := cache.find(self._program_key):
            return code
        with _compiling:
            return cache.find_or_make(self._program_key, self._compile)

    def _bitcode(self) -> bytes:
        key = f"{_target().processor()} bitcode {self._body_key}"
        return cache.find_or_make(key, lambda: _translator().translate(self))

    def _compile(self) -> bytes:
        bodies = [callee._bitcode() for callee in self._reachable.values()]
        return _target().link(_translator().entry_module(self), bodies)


def _digest(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()[:16]


def _describe(value: Any) -> str:
    """All that compiled code can learn from a value."""
    if isinstance(value, Kernel):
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


# The decorators claim to return the function itself, so that calls between kernels type-check.
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function, and leave inlining it to LLVM."""
    return typing.cast(Function, Kernel(function, ""))


def inline(function: Function) -> Function:
    """A kernel that is always inlined: for small, hot ones."""
    return typing.cast(Function, Kernel(function, "alwaysinline"))


def noinline(function: Function) -> Function:
    """A kernel that is never inlined: for large or rare ones, which keeps compiling quick."""
    return typing.cast(Function, Kernel(function, "noinline"))


def entry(function: Callable[Parameters, Result]) -> Kernel[Parameters, Result]:
    """A kernel for Python to call, with NumPy arrays for `Array`s and sequences for vectors."""
    return Kernel(function, "")
