"""The pixel filter. It is importance sampled, so a sample counts only towards its own pixel."""

import math
from typing import Annotated

from ...compiler import Array, Float4, Float8, Struct, inline, maximum, noinline, where
from ..vector_math import clamp, lerp, locate

FILTER_STEPS = 512
FARTHEST_PX = 1e6


class FilterTable(Struct):
    radius_px: float
    # The density is approximated as a cubic in (offset / radius)², raised to the eighth power.
    eighth_root: Float4
    offsets_px: Annotated[Array[float], FILTER_STEPS + 1]  # At evenly spaced quantiles.


@inline
def sample_filter(table: FilterTable, random: float) -> float:
    """An offset from the pixel's centre along one axis."""
    step, fraction = locate(random, FILTER_STEPS)
    return lerp(table.offsets_px[step], table.offsets_px[step + 1], fraction)


@inline
def _eighth_root(table: FilterTable, offsets_px: Float8) -> Float8:
    t = offsets_px * offsets_px * (1 / table.radius_px**2)
    terms = table.eighth_root
    cubic = terms.x + t * (terms.y + t * (terms.z + t * terms.w))
    return where(t <= 1, maximum(cubic, 0.0), 0.0)


@inline
def filter_values(table: FilterTable, x_px: Float8, y_px: Float8) -> Float8:
    return (_eighth_root(table, x_px) * _eighth_root(table, y_px)) ** 8


@inline
def _density(table: FilterTable, offset_px: float) -> float:
    return _eighth_root(table, Float8(offset_px))[0] ** 8


@noinline
def choose_pixel(table: FilterTable, position_px: float, random: float) -> tuple[int, float]:
    """One of the pixels whose filters cover a position on one axis, and the sum of the filters."""
    from_first_px = clamp(position_px, -FARTHEST_PX, FARTHEST_PX) - 0.5
    first = math.floor(from_first_px - table.radius_px) + 1
    last = math.floor(from_first_px + table.radius_px)
    total = 0.0
    for pixel in range(first, last + 1):
        total += _density(table, from_first_px - pixel)
    remaining = random * total
    for pixel in range(first, last):
        remaining -= _density(table, from_first_px - pixel)
        if remaining < 0:
            return pixel, total
    return last, total
