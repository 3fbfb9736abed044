"""Turning uniform numbers into choices and points."""

from ...compiler import Array, Float4, Vec3, inline, sqrt, where
from ..vector_math import BELOW_ONE, around, cos_sin_turns, lerp, safe_sqrt


@inline
def pick_interval(cdf: Array[float], u: float) -> tuple[int, float, float]:
    """The interval that holds `u`, its probability, and where in it `u` lies.

    `cdf` runs from 0 to 1 and has one more item than there are intervals.
    """
    first, count = 0, len(cdf) - 1
    while count > 1:
        half = count >> 1
        first = where(cdf[first + half] <= u, first + half, first)
        count -= half
    probability = cdf[first + 1] - cdf[first]
    return first, probability, min((u - cdf[first]) / probability, BELOW_ONE)


@inline
def _sample_linear(start: float, end: float, u: float) -> float:
    return u * (start + end) / (start + sqrt(lerp(start * start, end * end, u)))


@inline
def sample_bilinear(corners: Float4, u: float, v: float) -> tuple[float, float]:
    """A point of the unit square, given positive weights at (0, 0), (1, 0), (0, 1) and (1, 1)."""
    y = _sample_linear(corners.x + corners.y, corners.z + corners.w, v)
    return _sample_linear(lerp(corners.x, corners.z, y), lerp(corners.y, corners.w, y), u), y


@inline
def bilinear_density(corners: Float4, x: float, y: float) -> float:
    scale = 4 / (corners.x + corners.y + corners.z + corners.w)
    return lerp(lerp(corners.x, corners.y, x), lerp(corners.z, corners.w, x), y) * scale


@inline
def sample_disc(u: float, v: float) -> tuple[float, float]:
    cosine, sine = cos_sin_turns(v)
    return sqrt(u) * cosine, sqrt(u) * sine


@inline
def sample_cosine(randoms: Vec3) -> Vec3:
    """A direction about +z with the density cos θ / π. It uses the first two random numbers."""
    x, y = sample_disc(randoms.x, randoms.y)
    return Vec3(x, y, safe_sqrt(1 - randoms.x))


@inline
def sample_cone(axis: Vec3, versine: float, u: float, v: float) -> Vec3:
    """Uniform over the directions whose 1 - cos to the axis is under `versine`."""
    drop = u * versine
    radius = safe_sqrt(drop * (2 - drop))
    cosine, sine = cos_sin_turns(v)
    return around(axis, Vec3(radius * cosine, radius * sine, 1 - drop))


@inline
def sample_triangle(u: float, v: float) -> tuple[float, float]:
    """Two barycentric weights, by the low-distortion map of Heitz 2019."""
    return where(v > u, u * 0.5, u - v * 0.5), where(v > u, v - u * 0.5, v * 0.5)


@inline
def power_heuristic(pdf: float, other_pdf: float) -> float:
    """The MIS weight of the strategy that has the first density (Veach and Guibas 1995)."""
    ratio = other_pdf / pdf
    return 1 / (1 + ratio * ratio)
