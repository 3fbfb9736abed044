"""The hair model of Chiang et al. 2016. The four lanes of a vector are R, TT, TRT and all the rest.

Each of them is an attenuation, times a distribution over θ (d'Eon et al. 2011), times a logistic
distribution over φ. Both distributions are sampled exactly.
"""

import math
from typing import Annotated, NamedTuple

from ....compiler import (
    Array,
    Float4,
    Struct,
    Vec3,
    floor,
    inline,
    log,
    maximum,
    minimum,
    reinterpret,
    sqrt,
    where,
    with_lane,
)
from ...closure import Closure
from ...lane_math import arctan2, decay
from ...spectrum import BLACK, Spectrum
from ...vector_math import BELOW_ONE, PI, TAU, average, clamp, cos_sin_turns, dot, hypot, safe_sqrt
from ..dispersion import HIGHEST_IOR, LOWEST_IOR
from ..lobes import (
    SMALLEST_COSINE,
    SPARE_BYTES,
    Bsdf,
    Lobe,
    LobeKind,
    add_lobe,
    spare_room,
    to_local,
    to_world,
)
from ..microfacet.fresnel import dielectric_reflectance
from .fibre import begin_fibre_lobe, fibre_axis

LOWEST_ROUGHNESS = 0.001
_CROSSINGS = Float4(0.0, 1.0, 2.0, 3.0)  # Of the fibre's inside.
_HAS_AZIMUTH = Float4(1.0, 1.0, 1.0, 0.0)  # The last lane is even all round.
_VARIANCE_SCALES = Float4(1.0, 0.25, 4.0, 4.0)
_LOGISTIC_WIDTH = math.sqrt(PI / 8)  # Of the one that resembles a unit Gaussian.
_BESSEL_SWITCH = 3.75


class Spread(NamedTuple):
    """Where each lane's light goes."""

    sines: Float4  # Of the θ at which it peaks.
    cosines: Float4
    variances: Float4  # Of θ.
    azimuths_rad: Float4  # At which it peaks.
    azimuth_width: float  # The logistic's scale.


class _Fibre(Struct):
    # For each lane its RGB weight and then its chance, times what normalises its distributions.
    weights: Annotated[Array[Float4], 4]
    chances: Float4
    sines: Float4
    cosines: Float4
    concentrations: Float4  # One over the variances.
    azimuths_rad: Float4
    far_pole: Float4  # The distribution over θ at its lowest, relative to its peak.
    azimuth_width: float
    azimuth_tail: float  # The share of the logistic that lies below -π, and is cut off.


assert _Fibre.layout().size <= SPARE_BYTES


@inline
def _fibre_of(lobe: Lobe) -> _Fibre:
    return reinterpret(_Fibre, spare_room(lobe))[0]


@inline
def add_fibre_lobe(
    bsdf: Bsdf, lobe: Lobe, spread: Spread, weights: tuple[Spectrum, Spectrum, Spectrum, Spectrum]
) -> None:
    """Completes a CHIANG lobe. Its `weight` is how much more lamps find in the last lane."""
    fibre, (r, tt, trt, rest) = _fibre_of(lobe), weights
    lobe.refracts = True
    fibre.sines, fibre.cosines = spread.sines, spread.cosines
    fibre.azimuths_rad, fibre.azimuth_width = spread.azimuths_rad, spread.azimuth_width
    fibre.concentrations = 1 / spread.variances
    fibre.far_pole = decay(2 * fibre.concentrations)
    tail = decay(Float4(PI / spread.azimuth_width)).x
    fibre.azimuth_tail = tail / (1 + tail)
    azimuth_scale = 1 / (spread.azimuth_width * (1 - 2 * fibre.azimuth_tail))
    scales = with_lane(Float4(azimuth_scale), 3, 4 / TAU)
    scales *= fibre.concentrations / (1 - fibre.far_pole)

    total = r + tt + trt + rest
    chances = Float4(average(r), average(tt), average(trt), average(rest))
    chances = fibre.chances = chances * (1 / max(average(total), 1e-30))
    fibre.weights[0] = with_lane(Float4(r), 3, chances.x) * scales.x
    fibre.weights[1] = with_lane(Float4(tt), 3, chances.y) * scales.y
    fibre.weights[2] = with_lane(Float4(trt), 3, chances.z) * scales.z
    fibre.weights[3] = with_lane(Float4(rest), 3, chances.w) * scales.w
    lobe.weight *= scales.w
    add_lobe(bsdf, lobe, total)


@inline
def _widths(closure: Closure) -> tuple[Float4, float]:
    """The variances over θ and the logistic's scale (Chiang et al. 2016, eqs. 7 and 8)."""
    along = clamp(closure.roughness, LOWEST_ROUGHNESS, 1.0)
    coated = max(along * (1 - clamp(closure.coat_weight, 0.0, 1.0)), LOWEST_ROUGHNESS)
    b = Float4(coated, along, along, along)
    deviations = 0.726 * b + 0.812 * b * b + 3.7 * maximum(b, 0.1) ** 20
    around = clamp(closure.radial_roughness, LOWEST_ROUGHNESS, 1.0)
    width = 0.265 * around + 1.194 * around * around + 5.372 * max(around, 0.1) ** 22
    return deviations * deviations * _VARIANCE_SCALES, width * _LOGISTIC_WIDTH


@inline
def _peaks(sine: float, cosine: float, tilt_rad: float) -> tuple[Float4, Float4]:
    """Light leaves on the mirror cone, which the scales turn by -2, 1 and 4 times their tilt."""
    cos1, sin1 = cos_sin_turns(clamp(tilt_rad, -PI / 2, PI / 2) * (1 / TAU))
    cos2, sin2 = cos1 * cos1 - sin1 * sin1, 2 * sin1 * cos1
    cosines = Float4(cos2, cos1, cos2 * cos2 - sin2 * sin2, 1.0)
    sines = Float4(-sin2, sin1, 2 * sin2 * cos2, 0.0)
    return cosine * sines - sine * cosines, abs(cosine * cosines + sine * sines)


@inline
def add_chiang_hair(bsdf: Bsdf, closure: Closure) -> None:
    axis, eta = fibre_axis(bsdf), clamp(closure.ior, LOWEST_IOR, HIGHEST_IOR)
    lobe = begin_fibre_lobe(bsdf, LobeKind.CHIANG, axis, BLACK)
    sine = lobe.cosine
    cosine = safe_sqrt(1 - sine * sine)

    # Seen along the axis, the ray meets the surface at one angle and refracts to another.
    inner_cosine = sqrt(max(eta * eta - sine * sine, 1e-12))  # Times the ior.
    offset = clamp(dot(bsdf.geometric_normal, lobe.bitangent), -1.0, 1.0)  # From the axis.
    offsets = Float4(offset, clamp(offset * cosine / inner_cosine, -1.0, 1.0), 0.0, 0.0)
    depths = sqrt(maximum(1 - offsets * offsets, 0.0))
    angles_rad = arctan2(offsets, depths)
    azimuths_rad = 2 * angles_rad.x + _CROSSINGS * (PI - 2 * angles_rad.y)

    mirrored = min(dielectric_reflectance(max(cosine * depths.x, SMALLEST_COSINE), eta), BELOW_ONE)
    chord = 2 * depths.y * eta / inner_cosine
    surviving = Spectrum(decay(Float4(maximum(closure.extinction, 0.0) * chord)))
    round_trip = minimum(surviving * mirrored, BELOW_ONE)
    r = Spectrum(closure.weight * mirrored)
    tt = surviving * (closure.weight * (1 - mirrored) ** 2)
    trt = tt * round_trip

    variances, width = _widths(closure)
    sines, cosines = _peaks(sine, cosine, closure.tilt_rad)
    spread = Spread(sines, cosines, variances, azimuths_rad, width)
    add_fibre_lobe(bsdf, lobe, spread, (r, tt, trt, trt * round_trip / (1 - round_trip)))


@inline
def _over_theta(fibre: _Fibre, sine: float, cosine: float) -> Float4:
    """A spherical Gaussian, averaged round the axis. That gives the Bessel function I0.

    Its two polynomials are from Abramowitz and Stegun 1964, eqs. 9.8.1 and 9.8.2. The second is of
    I0(x) exp(-x), which never overflows.
    """
    x = cosine * fibre.cosines * fibre.concentrations
    s = (minimum(x, _BESSEL_SWITCH) * (1 / _BESSEL_SWITCH)) ** 2
    near = (0.2659732 + 0.0360768 * s) + s * s * 0.0045813
    near = (1 + 3.5156229 * s) + s * s * ((3.0899424 + 1.2067492 * s) + s * s * near)
    t = _BESSEL_SWITCH / maximum(x, _BESSEL_SWITCH)
    t2 = t * t
    far = (0.00916281 - 0.02057706 * t) + t2 * ((0.02635537 - 0.01647633 * t) + t2 * 0.00392377)
    far = (0.39894228 + 0.01328592 * t) + t2 * ((0.00225319 - 0.00157565 * t) + t2 * far)
    far *= sqrt(t * (1 / _BESSEL_SWITCH))
    # 1 - cos of the angle from the peak, in a form that keeps its digits in a narrow lobe.
    versine = 0.5 * ((sine - fibre.sines) ** 2 + (cosine - fibre.cosines) ** 2)
    is_near = x < _BESSEL_SWITCH
    falloff = decay(versine * fibre.concentrations + where(is_near, x, 0.0))
    return where(is_near, near, far) * falloff


@inline
def _over_phi(fibre: _Fibre, incoming: Vec3) -> Float4:
    turns = (arctan2(Float4(incoming.y), Float4(incoming.x)) - fibre.azimuths_rad) * (1 / TAU)
    falloff = decay(abs(turns - floor(turns + 0.5)) * _HAS_AZIMUTH * (TAU / fibre.azimuth_width))
    return falloff / (1 + falloff) ** 2


@inline
def evaluate_chiang(lobe: Lobe, world_incoming: Vec3, is_sampled: bool) -> tuple[Spectrum, float]:
    fibre, incoming = _fibre_of(lobe), to_local(lobe, world_incoming)
    densities = _over_theta(fibre, incoming.z, hypot(incoming.x, incoming.y))
    densities *= _over_phi(fibre, incoming)
    total = fibre.weights[0] * densities.x + fibre.weights[1] * densities.y
    total += fibre.weights[2] * densities.z + fibre.weights[3] * densities.w
    return maximum(
        Spectrum(total) + lobe.weight * where(is_sampled, 0.0, densities.w), 0.0
    ), total.w


@inline
def sample_chiang(lobe: Lobe, randoms: Vec3) -> Vec3:
    """x gives φ and y the distance from the peak in θ. z picks the lane, and then which way."""
    fibre = _fibre_of(lobe)
    lane, u = 0, randoms.z
    while lane < 3 and u >= fibre.chances[lane]:
        u -= fibre.chances[lane]
        lane += 1

    # A direction from the spherical Gaussian, of which only θ is kept (d'Eon et al. 2013).
    versine = -log(1 - randoms.y * (1 - fibre.far_pole[lane])) / fibre.concentrations[lane]
    radius = safe_sqrt(versine * (2 - versine))
    towards, across = cos_sin_turns(0.5 * min(u / max(fibre.chances[lane], 1e-30), 1.0))
    peak_sine, peak_cosine = fibre.sines[lane], fibre.cosines[lane]
    sine = (1 - versine) * peak_sine + radius * towards * peak_cosine
    cosine = hypot((1 - versine) * peak_cosine - radius * towards * peak_sine, radius * across)

    turns = randoms.x
    if lane < 3:
        below = clamp(fibre.azimuth_tail + turns * (1 - 2 * fibre.azimuth_tail), 2**-24, BELOW_ONE)
        azimuth_rad = fibre.azimuths_rad[lane] + fibre.azimuth_width * log(below / (1 - below))
        turns = azimuth_rad * (1 / TAU)
    cos_phi, sin_phi = cos_sin_turns(turns)
    return to_world(lobe, Vec3(cosine * cos_phi, cosine * sin_phi, sine))
