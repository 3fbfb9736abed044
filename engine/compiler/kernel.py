"""The kernel decorators, and calling a kernel from Python: compiling, caching and loading it."""

import threading
import typing
from collections.abc import Callable
from functools import cached_property
from types import ModuleType
from typing import Any, Generic, ParamSpec, TypeVar

from .. import compiler_packages
from ..errors import SeidelError
from . import cache, large_stack
from .definition import Inlining, KernelDefinition
from .layout import is_struct
from .memory import address_of, aligned_zeros, read, write

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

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


def bitcode_of(definition: KernelDefinition) -> bytes:
    """One kernel's own LLVM bitcode, without its callees'."""
    key = f"{_target().processor()} bitcode {definition.body_key}"
    return cache.find_or_make(key, lambda: _translator().translate(definition))


class Kernel(KernelDefinition, Generic[Parameters, Result]):
    """A kernel that can be called from Python, which runs it on the CPU."""

    def __init__(self, function: Callable[Parameters, Result], inlining: Inlining) -> None:
        super().__init__(function, inlining)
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
    def _program_key(self) -> str:
        bodies = [callee.body_key for callee in self.reachable.values()]
        return " ".join([_target().processor(), *bodies])

    def _object_code(self) -> bytes:
        if code := cache.find(self._program_key):
            return code
        with _compiling:
            return cache.find_or_make(self._program_key, self._compile)

    def _compile(self) -> bytes:
        bodies = [bitcode_of(callee) for callee in self.reachable.values()]
        return _target().link(_translator().entry_module(self), bodies)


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
