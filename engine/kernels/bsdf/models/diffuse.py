"""Matte surfaces: Lambert's, and the energy-preserving Oren-Nayar of Portsmouth et al. 2025."""

import math

from ....compiler import Vec3, inline, noinline, sqrt
from ...closure import Closure
from ...kinds import RayKind
from ...spectrum import BLACK, Spectrum
from ...vector_math import PI, ZERO, saturate3
from ..lobes import (
    NEGLIGIBLE,
    Bsdf,
    Lobe,
    LobeKind,
    add_lobe,
    begin_lobe,
    set_frame,
    to_local,
    turn_to_far_side,
)

# The integral of the roughness term over the hemisphere: at grazing incidence, and on average.
GRAZING_INTEGRAL = PI / 2 - 2 / 3
MEAN_INTEGRAL = 2 * PI / 3 - 28 / 15


@inline
def add_diffuse(
    bsdf: Bsdf, closure: Closure, normal: Vec3, weight: Spectrum, roughness: float, transmits: bool
) -> None:
    """`weight` already includes the closure's colour."""
    lobe = begin_lobe(bsdf, LobeKind.LAMBERT, RayKind.DIFFUSE, normal, weight)
    if roughness > 1e-5:
        _roughen(bsdf, lobe, closure, min(roughness, 1.0))
    if transmits:
        turn_to_far_side(lobe)
    add_lobe(bsdf, lobe, weight)


@inline
def _single_scattering(roughness: float) -> float:
    return 1 / (PI + roughness * GRAZING_INTEGRAL)


@inline
def _lost_fraction(roughness: float, cosine: float) -> float:
    """1 minus the albedo of a single bounce."""
    cosine = min(cosine, 1.0)
    sine = sqrt(1 - cosine * cosine)
    rim = cosine * (1 + sine + sine * sine) / (1 + sine)
    integral = sine * (math.acos(cosine) - sine * cosine + 2 / 3 * (rim - 1))
    return roughness * _single_scattering(roughness) * max(GRAZING_INTEGRAL - integral, 0.0)


@noinline
def _roughen(bsdf: Bsdf, lobe: Lobe, closure: Closure, roughness: float) -> None:
    lobe.kind = LobeKind.OREN_NAYAR
    lobe.roughness = roughness
    set_frame(bsdf, lobe, ZERO)
    mean_loss = roughness * _single_scattering(roughness) * (GRAZING_INTEGRAL - MEAN_INTEGRAL)
    colour = saturate3(closure.color)
    returned = colour * (1 - mean_loss) / (1 - colour * mean_loss)
    if closure.follows_cycles_5_3 == 0:  # Earlier Cycles tints multiple scattering once too often.
        returned *= colour
    loss = _lost_fraction(roughness, lobe.cosine)
    lobe.interreflection = returned * (loss / (PI * max(mean_loss, NEGLIGIBLE)))


@noinline
def evaluate_oren_nayar(lobe: Lobe, world_incoming: Vec3) -> tuple[Spectrum, float]:
    incoming, outgoing, roughness = to_local(lobe, world_incoming), lobe.outgoing, lobe.roughness
    if incoming.z <= 0:
        return BLACK, 0.0
    alignment = incoming.x * outgoing.x + incoming.y * outgoing.y
    if alignment > 0:
        alignment /= max(incoming.z, outgoing.z)
    single = _single_scattering(roughness) * (1 + roughness * alignment)
    multiple = lobe.interreflection * _lost_fraction(roughness, incoming.z)
    return lobe.weight * (multiple + single) * incoming.z, incoming.z * (1 / PI)
