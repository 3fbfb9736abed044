"""Functions of four numbers at once. LLVM would call libm for each lane, which is slower."""

import math

from ..compiler import (
    Float4,
    Int4,
    Spectrum,
    bits_as_float,
    copysign,
    floor,
    inline,
    kernel,
    maximum,
    minimum,
    where,
)
from .vector_math import PI

_LN_2 = math.log(2)
# Stopping here keeps the product of two results clear of denormal floats, which are slow.
_LONGEST_DECAY = 40.0


@inline
def lane_sum(value: Float4) -> float:
    return (value.x + value.y) + (value.z + value.w)


@inline
def safe_divide(a: Float4, b: Float4) -> Float4:
    return where(b != 0, a / b, 0.0)


@inline
def decay(x: Float4) -> Float4:
    """exp(-x) to a few parts in a million, for x >= 0. It is 0 where that is under 5e-18."""
    twos = floor(0.5 - x * (1 / _LN_2))
    r = -x - twos * _LN_2  # Small enough for a short Taylor series.
    r2 = r * r
    series = (1 + r) + r2 * ((1 / 2 + r * (1 / 6)) + r2 * (1 / 24 + r * (1 / 120)))
    power_of_two = bits_as_float((Int4(maximum(twos, -126.0)) + 127) << 23)
    return where(x < _LONGEST_DECAY, series * power_of_two, 0.0)


@inline
def attenuation(optical_depth: Spectrum) -> Spectrum:
    """The Beer-Lambert law."""
    return Spectrum(decay(Float4(optical_depth)))


@kernel
def arctan2(y: Float4, x: Float4) -> Float4:
    """Within 2e-7 (Abramowitz and Stegun 1964, eq. 4.4.49), and faster for four than libm."""
    ratio = safe_divide(minimum(abs(x), abs(y)), maximum(abs(x), abs(y)))
    t = ratio * ratio
    t2 = t * t
    low = (1 - 0.3333314528 * t) + t2 * (0.1999355085 - 0.1420889944 * t)
    high = (0.1065626393 - 0.07528964 * t) + t2 * (0.0429096138 - 0.0161657367 * t)
    angle = ratio * (low + t2 * t2 * (high + t2 * t2 * 0.0028662257))
    angle = where(abs(y) > abs(x), PI / 2 - angle, angle)
    return copysign(where(x < 0, PI - angle, angle), y)
