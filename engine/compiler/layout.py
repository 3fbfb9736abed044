"""How an annotation is laid out in memory. NumPy and the compiler both read this description."""

import enum
import functools
import hashlib
import typing
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from .vectors import Vector


class ArrayBase:
    """The base of `memory.Array`, which cannot be imported here because it imports this file."""


class StructBase:
    """The base of `memory.Struct`, for the same reason."""


@dataclass(frozen=True, eq=False)
class Layout:
    name: str  # Changes whenever anything that compiled code relies on does.
    dtype: np.dtype
    size: int  # Bytes taken as a field, padding included.
    alignment: int


@dataclass(frozen=True, eq=False)
class ScalarLayout(Layout):
    pass


@dataclass(frozen=True, eq=False)
class VectorLayout(Layout):
    cls: type[Vector[Any]]


@dataclass(frozen=True, eq=False)
class ArrayLayout(Layout):
    item: Layout
    inline_count: int | None  # None: stored as an address and a length.


@dataclass(frozen=True, eq=False)
class CompoundLayout(Layout):
    """A struct, a named tuple or a plain tuple."""

    cls: type
    fields: Mapping[str, Layout]

    @property
    def is_struct(self) -> bool:
        return issubclass(self.cls, StructBase)

    def offset(self, field: str) -> int:
        return int(typing.cast(Any, self.dtype.fields)[field][1])


_SCALAR_DTYPES = {float: np.float32, int: np.int64, bool: np.bool_}
_ADDRESS_AND_LENGTH = np.dtype([("address", np.uint64), ("length", np.int64)])


def is_struct(layout: Layout) -> bool:
    return isinstance(layout, CompoundLayout) and layout.is_struct


def layout_of(annotation: Any) -> Layout:
    """The cached `_layout_of`, behind a signature that lets mypy accept any annotation."""
    return _layout_of(annotation)


@functools.cache
def _layout_of(annotation: Any) -> Layout:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated and isinstance(arguments[1], int):
        return array_layout(layout_of(typing.get_args(arguments[0])[0]), int(arguments[1]))
    if origin is Annotated:
        return scalar_layout(arguments[1])
    if isinstance(annotation, typing.TypeVar):  # Its constraints must all have one layout.
        return layout_of(annotation.__constraints__[0])
    if origin is tuple:
        return compound_layout(tuple, {f"f{i}": layout_of(a) for i, a in enumerate(arguments)})
    if origin is not None and issubclass(origin, ArrayBase):
        return array_layout(layout_of(arguments[0]), None)
    if annotation in _SCALAR_DTYPES:
        return scalar_layout(_SCALAR_DTYPES[annotation])
    if isinstance(annotation, type) and issubclass(annotation, enum.IntEnum | enum.IntFlag):
        return scalar_layout(np.int32)
    if isinstance(annotation, type) and issubclass(annotation, Vector) and annotation is not Vector:
        dtype = np.dtype((annotation.lane_dtype, annotation.count))
        return VectorLayout(annotation.__name__, dtype, max(dtype.itemsize, 16), 16, annotation)
    if isinstance(annotation, type) and issubclass(annotation, StructBase | tuple):
        hints = typing.get_type_hints(annotation, include_extras=True)
        fields = {name: layout_of(hint) for name, hint in hints.items() if name[0] != "_"}
        return compound_layout(annotation, fields)
    raise TypeError(f"kernels have no type {annotation!r}")


@functools.cache
def scalar_layout(scalar: type) -> ScalarLayout:
    dtype = np.dtype(scalar)
    return ScalarLayout(dtype.name, dtype, dtype.itemsize, dtype.itemsize)


@functools.cache
def array_layout(item: Layout, inline_count: int | None) -> ArrayLayout:
    """Items are `item.dtype.itemsize` apart, so an `Array[Vec3]` is NumPy's (n, 3) float32."""
    if inline_count is None:
        return ArrayLayout(f"[{item.name}]", _ADDRESS_AND_LENGTH, 16, 8, item, None)
    dtype = np.dtype((item.dtype.base, (inline_count, *item.dtype.shape)))
    name = f"[{item.name} x {inline_count}]"
    return ArrayLayout(name, dtype, dtype.itemsize, item.alignment, item, inline_count)


def compound_layout(cls: type, fields: Mapping[str, Layout]) -> CompoundLayout:
    offsets, size = [], 0
    for field in fields.values():
        offsets.append(size + -size % field.alignment)
        size = offsets[-1] + field.size
    alignment = max((field.alignment for field in fields.values()), default=1)
    size += -size % alignment
    formats = [field.dtype for field in fields.values()]
    dtype = np.dtype({"names": [*fields], "formats": formats, "offsets": offsets, "itemsize": size})
    contents = ",".join(f"{name}:{field.name}" for name, field in fields.items())
    name = f"{cls.__name__}.{hashlib.sha256(contents.encode()).hexdigest()[:12]}"
    return CompoundLayout(name, dtype, size, alignment, cls, fields)
