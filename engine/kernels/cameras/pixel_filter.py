"""The pixel filter. It is importance sampled, so a sample counts only towards its own pixel."""

from typing import Annotated

from ..backend import Array, Struct, inline
from ..vector_math import lerp

FILTER_STEPS = 512


class FilterTable(Struct):
    radius_px: float
    offsets_px: Annotated[Array[float], FILTER_STEPS + 1]  # At evenly spaced quantiles.


@inline
def sample_filter(table: FilterTable, random: float) -> float:
    """An offset from the pixel's centre along one axis."""
    position = random * FILTER_STEPS
    step = min(int(position), FILTER_STEPS - 1)
    return lerp(table.offsets_px[step], table.offsets_px[step + 1], position - step)
