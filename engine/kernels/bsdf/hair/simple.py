"""The Hair BSDF node: one lobe that reflects or transmits (Ou et al. 2012).

It has a Cauchy distribution over the mean θ of the two directions. Over φ it has a cosine if it
reflects, and another Cauchy distribution if it transmits.

In Cycles a lamp reaches the lobe only from one side of the normal, and a reflecting one only from
the viewer's half of the fibre, though its samples go everywhere. Files are lit to look right with
that, so it is kept.
"""

import math

from ....compiler import Float4, Struct, Vec3, inline, noinline, reinterpret
from ...closure import Closure
from ...geometry.tables import is_on_curve
from ...kinds import ClosureKind, RayKind
from ...lane_math import arctan2
from ...spectrum import BLACK, Spectrum
from ...vector_math import PI, TAU, clamp, cos_sin_turns, dot, hypot, lerp
from ..lobes import Bsdf, Lobe, LobeKind, add_lobe, spare_room, to_local, to_world
from .chiang import LOWEST_ROUGHNESS
from .fibre import begin_fibre_lobe, fibre_axis, unit_axis

_NEAREST_TO_AXIS = 0.001  # The cosine of θ. The density has no bound along the fibre.


class _Highlight(Struct):
    lit_side: Vec3
    peak_rad: float  # The θ at which it is brightest.
    theta_width: float
    phi_width: float
    # The ends of the two Cauchy distributions, as arctangents, over which they are uniform.
    lowest: float
    highest: float
    widest: float


@inline
def _highlight_of(lobe: Lobe) -> _Highlight:
    return reinterpret(_Highlight, spare_room(lobe))[0]


@noinline
def add_simple_hair(bsdf: Bsdf, closure: Closure, weight: Spectrum) -> None:
    tilt_rad = clamp(closure.tilt_rad, -PI / 2, PI / 2)
    if dot(closure.tangent, closure.tangent) > 0:
        axis = unit_axis(bsdf, closure.tangent)
    elif is_on_curve(bsdf.point[0]):
        axis = fibre_axis(bsdf)
    else:
        axis, tilt_rad = unit_axis(bsdf, bsdf.point[0].edge2), 0.0
    lobe = begin_fibre_lobe(bsdf, LobeKind.SIMPLE_HAIR, axis, weight)
    highlight = _highlight_of(lobe)
    highlight.lit_side = bsdf.smooth_normal
    if closure.kind == ClosureKind.HAIR_TRANSMISSION:
        lobe.ray_kind, highlight.lit_side = RayKind.TRANSMISSION, -bsdf.smooth_normal
    peak_rad = highlight.peak_rad = -math.asin(lobe.cosine) - 2 * tilt_rad
    # Doubled, since the mean of two angles moves half as fast as one of them.
    theta_width = highlight.theta_width = 2 * clamp(closure.roughness, LOWEST_ROUGHNESS, 1.0)
    phi_width = highlight.phi_width = clamp(closure.radial_roughness, LOWEST_ROUGHNESS, 1.0)
    ends = arctan2(
        Float4(-PI / 2 - peak_rad, PI / 2 - peak_rad, PI / 2, 0.0),
        Float4(theta_width, theta_width, phi_width, 1.0),
    )
    highlight.lowest, highlight.highest, highlight.widest = ends.x, ends.y, ends.z
    add_lobe(bsdf, lobe, weight)


@inline
def _cauchy(x: float, width: float) -> float:
    return width / (x * x + width * width)


@noinline
def evaluate_simple_hair(
    lobe: Lobe, world_incoming: Vec3, is_sampled: bool
) -> tuple[Spectrum, float]:
    """`is_sampled` says that the BSDF chose the direction, where otherwise a lamp did."""
    highlight, incoming = _highlight_of(lobe), to_local(lobe, world_incoming)
    cosine, width = hypot(incoming.x, incoming.y), highlight.phi_width
    if cosine < _NEAREST_TO_AXIS:
        return BLACK, 0.0
    angles = arctan2(
        Float4(incoming.z, abs(incoming.y), 0.0, 0.0), Float4(cosine, incoming.x, 1.0, 1.0)
    )
    theta_rad, phi_rad = angles.x, angles.y
    density = _cauchy(theta_rad - highlight.peak_rad, highlight.theta_width)
    density /= (highlight.highest - highlight.lowest) * cosine
    is_lit = dot(highlight.lit_side, world_incoming) > 0
    if lobe.ray_kind == RayKind.TRANSMISSION:
        density *= _cauchy(PI - phi_rad, width) / (2 * highlight.widest)
        pdf = density if incoming.x < 0 else 0.0
    else:
        density *= max(math.cos(min(phi_rad / width, PI) / 2), 0.0) / (4 * width)
        pdf, is_lit = density, is_lit and incoming.x > 0
    return lobe.weight * (pdf if is_sampled else density * is_lit), pdf


@noinline
def sample_simple_hair(lobe: Lobe, randoms: Vec3) -> Vec3:
    highlight, signed = _highlight_of(lobe), 2 * randoms.y - 1
    slope = math.tan(lerp(highlight.lowest, highlight.highest, randoms.x))
    cosine, sine = cos_sin_turns((highlight.peak_rad + highlight.theta_width * slope) * (1 / TAU))
    if lobe.ray_kind == RayKind.TRANSMISSION:
        phi_rad = PI + highlight.phi_width * math.tan(signed * highlight.widest)
    else:
        phi_rad = 2 * highlight.phi_width * math.asin(signed)
    cos_phi, sin_phi = cos_sin_turns(phi_rad * (1 / TAU))
    return to_world(lobe, Vec3(cosine * cos_phi, cosine * sin_phi, sine))
