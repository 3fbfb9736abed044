"""Chromatic aberration without colour noise.

A ray is traced at one wavelength, but other wavelengths could have carried the same scene ray to
nearby film points. Each of eight evenly spaced ones gets the pixel filter's value where it lands,
and the ray's tint is their colours under the balance heuristic (Veach and Guibas 1995). A lens
conserves étendue, so no Jacobian enters. The tint is white until the fringe is about a pixel wide.
"""

from ....compiler import Float4, Float8, inline, with_lane
from ...sampling.wavelengths import INTERVALS, SHORTEST_NM, STEP_NM, Observer
from ...spectrum import Spectrum
from ...vector_math import clamp
from ..pixel_filter import FilterTable, filter_values
from .tables import PupilNode
from .trace import LANES, chromatic_coordinate

STRIDE = INTERVALS // LANES
SPACED_NM = Float8(*(SHORTEST_NM + lane * STRIDE * STEP_NM for lane in range(LANES)))


@inline
def fringe_at(node: PupilNode, p: float, q: float) -> Float4:
    """`PupilNode.fringe`'s polynomial, at an offset from the pupil's centre."""
    terms = node.fringe
    squared = p * p + q * q
    along_p = terms[1] + terms[3] * p + terms[4] * q + terms[6] * squared
    return terms[0] + along_p * p + (terms[2] + terms[5] * q + terms[7] * squared) * q


@inline
def fringe_tint(
    observer: Observer,
    table: FilterTable,
    wavelength_nm: float,
    offset_px: tuple[float, float],
    fringe_px: Float4,
) -> Spectrum:
    knot = int(clamp((wavelength_nm - SHORTEST_NM) * (1 / STEP_NM) + 0.5, 0.0, INTERVALS - 1))
    first_knot, own_lane = knot % STRIDE, knot // STRIDE
    chroma = chromatic_coordinate(SPACED_NM + first_knot * STEP_NM)
    own = chroma[own_lane]
    linear, quadratic = chroma - own, chroma * chroma - own * own
    x = offset_px[0] + linear * fringe_px.x + quadratic * fringe_px.z
    y = offset_px[1] + linear * fringe_px.y + quadratic * fringe_px.w
    values = filter_values(table, x, y)
    values = with_lane(values, own_lane, values[own_lane] + 1e-20)

    seen, whole = Float4(0.0), Float4(0.0)
    for lane in range(LANES):
        curves = observer.curves[first_knot + lane * STRIDE]
        seen += curves * values[lane]
        whole += curves
    share = seen / whole  # Dividing makes these eight wavelengths sum to white exactly.
    return Spectrum(share) * (1 / share.w)
