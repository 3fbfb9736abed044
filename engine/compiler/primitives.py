"""Operations that only exist inside kernels. `frontend` holds the code that they stand for.

The builtins `abs`, `min`, `max`, `len`, `int`, `float`, `range` and the `math` module work too.
"""

# mypy: disable-error-code="empty-body"

from typing import Any, TypeVar, overload

import numpy as np

from .memory import Array, Struct
from .vectors import Float4, Float8, Int4, Mask, Spectrum, Vec3, Vector

T = TypeVar("T")
Real = TypeVar("Real", float, Vec3, Spectrum, Float4, Float8)
Number = TypeVar("Number", int, float, Vec3, Spectrum, Float4, Float8, Int4)
Bits = TypeVar("Bits", int, Int4)
Lanes = TypeVar("Lanes", bound=Vector[Any])
Record = TypeVar("Record", bound=Struct)


def sqrt(x: Real) -> Real: ...
def exp(x: Real) -> Real: ...
def log(x: Real) -> Real: ...
def sin(x: Real) -> Real: ...
def cos(x: Real) -> Real: ...
def copysign(magnitude: Real | float, sign: Real) -> Real: ...


def floor(x: Real) -> Real:
    """Unlike `math.floor`, the result stays a float."""


def minimum(a: Number, b: Number | float) -> Number:
    """Lane by lane. Like `min` in a kernel, it prefers a number to NaN."""


def maximum(a: Number, b: Number | float) -> Number:
    """Lane by lane. Like `max` in a kernel, it prefers a number to NaN."""


def fma(a: Real, b: Real | float, c: Real | float) -> Real:
    """a * b + c, rounded the same way wherever it is written."""


def unfused_cross(a: Real, b: Real, c: Real, d: Real) -> Real:
    """a * b - c * d with both products rounded, so that swapping them only flips the sign."""


def where(mask: Mask | bool, chosen: Number | float, other: Number | float) -> Number:
    """`chosen` where the mask is true and `other` elsewhere, with no branch. Both are computed."""


def any_lane(mask: Mask) -> bool: ...
def all_lanes(mask: Mask) -> bool: ...
def count_lanes(mask: Mask) -> int: ...


def sum_lanes(vector: Int4) -> int:
    """The sum of the lanes. It must not be negative."""


def mask_bits(mask: Mask) -> int:
    """An integer whose bit i is set where lane i is true."""


def shuffle(vector: Lanes, *lanes: int) -> Lanes:
    """The given lanes, which must be constants, in that order."""


def pick_bytes(vector: Int4, numbers: Int4) -> Int4:
    """Each byte of the result is the byte of `vector` that the same byte of `numbers` names."""


def with_lane(vector: Lanes, lane: int, value: float) -> Lanes: ...


@overload
def float_as_bits(x: float) -> int: ...
@overload
def float_as_bits(x: Float4 | Vec3) -> Int4: ...
def float_as_bits(x: Any) -> Any:
    """The same 32 bits as an integer; a scalar comes out non-negative."""


@overload
def bits_as_float(bits: int) -> float: ...
@overload
def bits_as_float(bits: Int4) -> Float4: ...
def bits_as_float(bits: Any) -> Any: ...


def reverse_bits(bits: Bits) -> Bits:
    """The low 32 bits, in reverse order."""


def trailing_zeros(bits: int) -> int: ...


def local(cls: type[Record]) -> Record:
    """An uninitialised struct that lives until this kernel returns."""


def local_array(item: type[T], count: int) -> Array[T]:
    """Uninitialised items, a constant number of them, that live until this kernel returns."""


def view(array: Array[T], start: int, count: int) -> Array[T]:
    """`array[start : start + count]`, sharing its memory."""


def reinterpret(item: type[T], memory: Array[Any] | Struct) -> Array[T]:
    """The same bytes as an array of another item."""


def load_lanes(cls: type[Lanes], array: Array[Any] | np.ndarray, start: int) -> Lanes:
    """Consecutive items as one vector, converted to its lane type."""


def store_lanes(array: Array[Any], start: int, vector: Vector[Any]) -> None: ...


def prefetch(memory: Array[Any] | Struct, offset_bytes: int) -> None:
    """Start fetching a cache line. Any offset is safe."""


def atomic_add(array: Array[Any], index: int, amount: float) -> Any:
    """Add to an item that other threads share, and return what it held before."""
