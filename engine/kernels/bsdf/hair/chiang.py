"""The hair model of Chiang et al. 2016, with four lobes: R, TT, TRT and all the rest.

Each is an attenuation, times a distribution over θ (d'Eon et al. 2011), times a logistic
distribution over φ. Both distributions are sampled exactly. Over θ, a vector's lanes are the lobes.

The attenuation and φ depend on the offset: how far from the axis the ray passes, in radii. Where
nobody could see that, the value is the mean over four offsets spread across the fibre, one in each
lane. On average that changes nothing, but it widens the lobes, so lamps make far fewer fireflies.
"""

import math
from typing import Annotated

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
from ...lane_math import arctan2, decay, lane_sum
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
from .fibre import begin_fibre_lobe, fibre_axis, is_width_unseen

LOWEST_ROUGHNESS = 0.001
_R, _TT, _TRT, _REST = range(4)  # The first three are also how often light crosses the inside.
_QUARTERS = Float4(-1.0, -0.5, 0.0, 0.5)  # The offsets at which each quarter of the width begins.
_VARIANCE_SCALES = Float4(1.0, 0.25, 4.0, 4.0)
_LOGISTIC_WIDTH = math.sqrt(PI / 8)  # Of the one that resembles a unit Gaussian.
_BESSEL_SWITCH = 3.75


class _Fibre(Struct):
    # For each offset.
    mirrored: Float4  # The Fresnel reflectance.
    surviving: Annotated[Array[Float4], 3]  # One crossing, in red, green and blue.
    mirror_turns: Float4  # The φ at which R peaks.
    crossing_turns: Float4  # What each crossing adds to that.
    # For each lobe.
    chances: Float4  # Their mean weights.
    sines: Float4  # Of the θ at which it peaks.
    cosines: Float4
    concentrations: Float4  # One over the variance of θ.
    far_pole: Float4  # The distribution over θ at its lowest, relative to its peak.
    scales: Float4  # They normalise both distributions, and the first three hold their weight.
    rest: Spectrum  # The weight of the last lobe.
    width_turns: float  # The logistic's scale.
    tail: float  # The share of the logistic that lies below half a turn back, and is cut off.


assert _Fibre.layout().size <= SPARE_BYTES


@inline
def _fibre_of(lobe: Lobe) -> _Fibre:
    return reinterpret(_Fibre, spare_room(lobe))[0]


@inline
def _set_theta(fibre: _Fibre, sines: Float4, cosines: Float4, variances: Float4) -> None:
    fibre.sines, fibre.cosines, fibre.concentrations = sines, cosines, 1 / variances
    fibre.far_pole = decay(2 * fibre.concentrations)
    fibre.scales = fibre.concentrations / (1 - fibre.far_pole)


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
def _offsets(bsdf: Bsdf, lobe: Lobe) -> Float4:
    """The ray's own is always among them."""
    offset = clamp(dot(bsdf.geometric_normal, lobe.bitangent), -1.0, 1.0)
    return _QUARTERS + offset % 0.5 if is_width_unseen(bsdf.point[0]) else Float4(offset)


@inline
def _reflectances(cosines: Float4, eta: float) -> Float4:
    """`dielectric_reflectance`, four at a time."""
    roots, scaled = sqrt(maximum(eta * eta - 1 + cosines * cosines, 0.0)), eta * eta * cosines
    s, p = (cosines - roots) / (cosines + roots), (scaled - roots) / (scaled + roots)
    return minimum(0.5 * (s * s + p * p), BELOW_ONE)


@inline
def _attenuations(fibre: _Fibre, channel: int) -> tuple[Float4, Float4]:
    """Of TT and of TRT, for each offset."""
    tt = fibre.surviving[channel] * (1 - fibre.mirrored) ** 2
    return tt, tt * fibre.surviving[channel] * fibre.mirrored


@inline
def add_chiang_hair(bsdf: Bsdf, closure: Closure) -> None:
    lobe = begin_fibre_lobe(bsdf, LobeKind.CHIANG, fibre_axis(bsdf), BLACK)
    fibre, eta = _fibre_of(lobe), clamp(closure.ior, LOWEST_IOR, HIGHEST_IOR)
    sine, cosine = lobe.cosine, safe_sqrt(1 - lobe.cosine**2)
    variances, width_rad = _widths(closure)
    peak_sines, peak_cosines = _peaks(sine, cosine, closure.tilt_rad)
    _set_theta(fibre, peak_sines, peak_cosines, variances)
    tail = decay(Float4(PI / width_rad)).x
    fibre.width_turns, fibre.tail = width_rad * (1 / TAU), tail / (1 + tail)
    weight = closure.weight / 4  # Of each offset.
    fibre.scales *= with_lane(Float4(weight / (width_rad * (1 - 2 * fibre.tail))), _REST, 1 / TAU)

    # Seen along the axis, the ray meets the surface at one angle and refracts to another.
    inner_secant = 1 / sqrt(max(eta * eta - sine * sine, 1e-12))  # Over the ior.
    outer = _offsets(bsdf, lobe)
    inner = minimum(maximum(outer * (cosine * inner_secant), -1.0), 1.0)
    outer_depths = sqrt(maximum(1 - outer * outer, 0.0))
    inner_depths = sqrt(maximum(1 - inner * inner, 0.0))
    fibre.mirror_turns = arctan2(outer, outer_depths) * (1 / PI)
    fibre.crossing_turns = 0.5 - arctan2(inner, inner_depths) * (1 / PI)
    fibre.mirrored = _reflectances(maximum(cosine * outer_depths, SMALLEST_COSINE), eta)

    chords, absorption = inner_depths * (2 * eta * inner_secant), maximum(closure.extinction, 0.0)
    rest, tts, trts = BLACK, Float4(0.0), Float4(0.0)
    for channel in range(3):
        fibre.surviving[channel] = decay(chords * absorption[channel])
        tt, trt = _attenuations(fibre, channel)
        round_trip = minimum(fibre.surviving[channel] * fibre.mirrored, BELOW_ONE)
        rest = with_lane(rest, channel, lane_sum(trt * round_trip / (1 - round_trip)))
        tts, trts = tts + tt, trts + trt
    fibre.rest = rest * weight
    sums = Float4(lane_sum(fibre.mirrored), lane_sum(tts) / 3, lane_sum(trts) / 3, average(rest))
    fibre.chances = sums * weight
    add_lobe(bsdf, lobe, Spectrum(lane_sum(fibre.chances)))


@inline
def add_last_lobe(
    bsdf: Bsdf, lobe: Lobe, variance: float, sampled: Spectrum, for_lamps: Spectrum
) -> None:
    """Completes a CHIANG lobe that has none of the first three. Lamps may find another weight."""
    fibre, cosine = _fibre_of(lobe), safe_sqrt(1 - lobe.cosine**2)
    _set_theta(fibre, Float4(-lobe.cosine), Float4(cosine), Float4(variance))
    fibre.scales *= Float4(0.0, 0.0, 0.0, 1 / TAU)
    fibre.mirrored = fibre.mirror_turns = fibre.crossing_turns = Float4(0.0)
    fibre.surviving[0] = fibre.surviving[1] = fibre.surviving[2] = Float4(0.0)
    fibre.chances, fibre.width_turns = Float4(0.0, 0.0, 0.0, average(sampled)), 1.0
    fibre.rest, lobe.weight = sampled, for_lamps - sampled
    add_lobe(bsdf, lobe, sampled)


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
def _logistic(turns: Float4, sharpness: float) -> Float4:
    falloff = decay(abs(turns - floor(turns + 0.5)) * sharpness)
    return falloff / (1 + falloff) ** 2


@inline
def evaluate_chiang(lobe: Lobe, world_incoming: Vec3, is_sampled: bool) -> tuple[Spectrum, float]:
    """The lobe's `weight` is how much more lamps find in the last lobe than its samples do."""
    fibre, incoming = _fibre_of(lobe), to_local(lobe, world_incoming)
    along = _over_theta(fibre, incoming.z, hypot(incoming.x, incoming.y)) * fibre.scales
    turns = arctan2(Float4(incoming.y), Float4(incoming.x)) * (1 / TAU) - fibre.mirror_turns
    sharpness = 1 / fibre.width_turns
    r = _logistic(turns, sharpness) * along[_R] * fibre.mirrored
    around_tt = _logistic(turns - fibre.crossing_turns, sharpness) * along[_TT]
    around_trt = _logistic(turns - 2 * fibre.crossing_turns, sharpness) * along[_TRT]
    value = BLACK
    for channel in range(3):
        tt, trt = _attenuations(fibre, channel)
        value = with_lane(value, channel, lane_sum(r + tt * around_tt + trt * around_trt))
    value += fibre.rest * along[_REST]
    # Every part is picked by its mean weight, so the density follows the mean value.
    pdf = average(value) / lane_sum(fibre.chances)
    return maximum(value + lobe.weight * where(is_sampled, 0.0, along[_REST]), 0.0), pdf


@inline
def _pick_lane(weights: Float4, u: float) -> tuple[int, float]:
    """In proportion to its weight, and what is left of the random number."""
    first, second, third = weights.x, weights.x + weights.y, weights.x + weights.y + weights.z
    reached = u * (third + weights.w)
    lane = (reached >= first) + (reached >= second) + (reached >= third)
    start = Float4(0.0, first, second, third)[lane]
    return lane, min((reached - start) / max(weights[lane], 1e-30), BELOW_ONE)


@inline
def _sample_phi(fibre: _Fibre, crossings: int, u: float) -> float:
    """In turns."""
    tts = trts = Float4(0.0)
    for channel in range(3):
        tt, trt = _attenuations(fibre, channel)
        tts, trts = tts + tt, trts + trt
    weights = fibre.mirrored if crossings == _R else tts if crossings == _TT else trts
    offset, u = _pick_lane(weights, u)
    below = clamp(fibre.tail + u * (1 - 2 * fibre.tail), 2**-24, BELOW_ONE)
    peak = fibre.mirror_turns[offset] + crossings * fibre.crossing_turns[offset]
    return peak + fibre.width_turns * log(below / (1 - below))


@inline
def sample_chiang(lobe: Lobe, randoms: Vec3) -> Vec3:
    """x gives φ and y the distance from the peak in θ. z picks the lobe, and then which way."""
    fibre = _fibre_of(lobe)
    part, u = _pick_lane(fibre.chances, randoms.z)
    # A direction from the spherical Gaussian, of which only θ is kept (d'Eon et al. 2013).
    versine = -log(1 - randoms.y * (1 - fibre.far_pole[part])) / fibre.concentrations[part]
    radius, (towards, across) = safe_sqrt(versine * (2 - versine)), cos_sin_turns(u / 2)
    peak_sine, peak_cosine = fibre.sines[part], fibre.cosines[part]
    sine = (1 - versine) * peak_sine + radius * towards * peak_cosine
    cosine = hypot((1 - versine) * peak_cosine - radius * towards * peak_sine, radius * across)
    turns = randoms.x if part == _REST else _sample_phi(fibre, part, randoms.x)
    cos_phi, sin_phi = cos_sin_turns(turns)
    return to_world(lobe, Vec3(cosine * cos_phi, cosine * sin_phi, sine))
