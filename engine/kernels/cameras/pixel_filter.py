"""The pixel filter. It is importance sampled, so a sample counts only towards its own pixel."""

from typing import Annotated

from ..backend import Array, Float4, Float8, Struct, inline, maximum, where
from ..vector_math import lerp

FILTER_STEPS = 512


class FilterTable(Struct):
    radius_px: float
    eighth_root: Float4  # Of the filter, as a cubic in the squared offset over the radius.
    offsets_px: Annotated[Array[float], FILTER_STEPS + 1]  # At evenly spaced quantiles.


@inline
def sample_filter(table: FilterTable, random: float) -> float:
    """An offset from the pixel's centre along one axis."""
    position = random * FILTER_STEPS
    step = min(int(position), FILTER_STEPS - 1)
    return lerp(table.offsets_px[step], table.offsets_px[step + 1], position - step)


@inline
def _eighth_root(table: FilterTable, offsets_px: Float8) -> Float8:
    t = offsets_px * offsets_px * (1 / table.radius_px**2)
    terms = table.eighth_root
    cubic = terms.x + t * (terms.y + t * (terms.z + t * terms.w))
    return where(t <= 1, maximum(cubic, 0.0), 0.0)


@inline
def filter_values(table: FilterTable, x_px: Float8, y_px: Float8) -> Float8:
    return (_eighth_root(table, x_px) * _eighth_root(table, y_px)) ** 8
