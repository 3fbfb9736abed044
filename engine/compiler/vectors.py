"""SIMD vectors. Inside a kernel they are registers; in Python they only spell constants.

Operators work lane by lane, and a scalar operand fills every lane. Kernels take any sequence for
a vector argument and return vectors to Python as NumPy arrays.
"""

from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

import numpy as np

Lane = TypeVar("Lane", int, float)


class Mask:
    """The result of comparing vectors: a bool in each lane. It cannot cross a kernel call."""

    if TYPE_CHECKING:

        def __and__(self, other: "Mask | bool") -> "Mask": ...
        def __or__(self, other: "Mask | bool") -> "Mask": ...
        def __xor__(self, other: "Mask | bool") -> "Mask": ...
        def __invert__(self) -> "Mask": ...
        def __getitem__(self, lane: int) -> bool: ...


class Vector(Generic[Lane]):
    """Built from one value a lane, from one value for all, or by converting another vector."""

    count: ClassVar[int]
    lane_dtype: ClassVar[type]

    def __init__(self, *lanes: "float | Vector[Any]") -> None:
        self.values: np.ndarray = np.broadcast_to(np.array(lanes, self.lane_dtype), self.count)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, dtype)

    if TYPE_CHECKING:

        def __getitem__(self, lane: int) -> Lane: ...
        def __neg__(self) -> Self: ...
        def __abs__(self) -> Self: ...
        def __add__(self, other: Self | Lane) -> Self: ...
        def __radd__(self, other: Lane) -> Self: ...
        def __sub__(self, other: Self | Lane) -> Self: ...
        def __rsub__(self, other: Lane) -> Self: ...
        def __mul__(self, other: Self | Lane) -> Self: ...
        def __rmul__(self, other: Lane) -> Self: ...
        def __truediv__(self, other: Self | Lane) -> Self: ...
        def __rtruediv__(self, other: Lane) -> Self: ...
        def __pow__(self, other: Self | Lane) -> Self: ...
        def __lt__(self, other: Self | Lane) -> Mask: ...
        def __le__(self, other: Self | Lane) -> Mask: ...
        def __gt__(self, other: Self | Lane) -> Mask: ...
        def __ge__(self, other: Self | Lane) -> Mask: ...
        def __eq__(self, other: Self | Lane) -> Mask: ...  # type: ignore[override]
        def __ne__(self, other: Self | Lane) -> Mask: ...  # type: ignore[override]


class Vec3(Vector[float]):
    """A point or direction. It fills a four-lane register; the last lane is undefined."""

    count, lane_dtype = 3, np.float32
    x: float
    y: float
    z: float


class Spectrum(Vector[float]):
    """Red, green and blue in the working colour space. It is laid out as a `Vec3` is."""

    count, lane_dtype = 3, np.float32


Triple = TypeVar("Triple", Vec3, Spectrum)  # For a kernel that takes either, such as `lerp3`.


class Float4(Vector[float]):
    count, lane_dtype = 4, np.float32
    x: float
    y: float
    z: float
    w: float


class Float8(Vector[float]):
    count, lane_dtype = 8, np.float32


class Int4(Vector[int]):
    """Four 32-bit integers that wrap round. Comparisons are signed; `>>` shifts in zeros."""

    count, lane_dtype = 4, np.int32
    x: int
    y: int
    z: int
    w: int

    if TYPE_CHECKING:

        def __and__(self, other: Self | int) -> Self: ...
        def __or__(self, other: Self | int) -> Self: ...
        def __xor__(self, other: Self | int) -> Self: ...
        def __lshift__(self, other: Self | int) -> Self: ...
        def __rshift__(self, other: Self | int) -> Self: ...
        def __invert__(self) -> Self: ...
