"""Choosing one wavelength for a path, and the colour that it then carries."""

from typing import Annotated

from ...compiler import Array, Float4, Struct, inline, sqrt, where
from ..spectrum import Spectrum
from ..vector_math import locate

SHORTEST_NM = 390.0
LONGEST_NM = 710.0
INTERVALS = 64  # A power of two, for the search.
STEP_NM = (LONGEST_NM - SHORTEST_NM) / INTERVALS


class Observer(Struct):
    """Colour-matching curves. Each is linear between even knots, and integrates to 1 over them."""

    curves: Annotated[Array[Float4], INTERVALS + 1]  # Red, green, blue and the sampling density.
    quantiles: Annotated[Array[float], INTERVALS + 1]


@inline
def sample_wavelength(observer: Observer, u: float) -> float:
    """Nanometres, rising with `u`, and denser where the eye is more sensitive."""
    knot, stride = 0, INTERVALS // 2
    while stride > 0:
        knot += where(observer.quantiles[knot + stride] <= u, stride, 0)
        stride >>= 1
    area = u - observer.quantiles[knot]
    first, second = observer.curves[knot].w, observer.curves[knot + 1].w
    # The root of first * t + (second - first) * t^2 / 2 = area, in the form that does not cancel.
    fraction = 2 * area / (first + sqrt(max(first * first + 2 * (second - first) * area, 0.0)))
    return SHORTEST_NM + (knot + min(fraction, 1.0)) * STEP_NM


@inline
def wavelength_response(observer: Observer, wavelength_nm: float) -> Spectrum:
    """The colour of a sampled wavelength over its density: 0 to 3, and white on average."""
    knot, fraction = locate((wavelength_nm - SHORTEST_NM) * (1 / (STEP_NM * INTERVALS)), INTERVALS)
    first = observer.curves[knot]
    curves = first + (observer.curves[knot + 1] - first) * fraction
    return Spectrum(curves) * (1 / curves.w)
