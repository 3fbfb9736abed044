"""Where a ray enters a sphere or a segment of a strand.

Everything is in the ray's frame, in which it runs from the origin along z. The shapes are those of
Cycles: none can be hit from inside, and only linear strands have closed ends.
"""

from typing import NamedTuple

from ...compiler import (
    Float4,
    Vec3,
    any_lane,
    inline,
    mask_bits,
    maximum,
    minimum,
    sqrt,
    trailing_zeros,
    where,
)
from ..vector_math import FAR, dot
from .curves import Controls, Cubic

_LANES = Float4(0.0, 1.0, 2.0, 3.0)
# A ribbon faces every ray, so would shadow its neighbours where they touch. As in Cycles, a ray
# passes those that are within this many of their radii.
_RIBBON_CLEARANCE = 2.0


class Crossing(NamedTuple):
    depth: float  # FAR for a miss.
    u: float  # Along the segment.
    across: float  # From -1 to 1 over a ribbon.


class _Points(NamedTuple):
    """Four points or directions, one in each lane."""

    x: Float4
    y: Float4
    z: Float4
    radius: Float4


class _Pieces(NamedTuple):
    """Four straight pieces of a curve, and the place on each that is nearest to the ray."""

    chord: _Points
    share: Float4  # From 0 to 1 along the chord.
    nearest: _Points


@inline
def _value(cubic: Cubic, axis: int, u: Float4) -> Float4:
    rise = (u * cubic.cube[axis] + cubic.square[axis]) * u + cubic.linear[axis]
    return rise * u + cubic.constant[axis]


@inline
def _slope(cubic: Cubic, axis: int, u: Float4) -> Float4:
    return (u * (3 * cubic.cube[axis]) + 2 * cubic.square[axis]) * u + cubic.linear[axis]


@inline
def _points_at(cubic: Cubic, u: Float4) -> _Points:
    return _Points(
        _value(cubic, 0, u), _value(cubic, 1, u), _value(cubic, 2, u), _value(cubic, 3, u)
    )


@inline
def _pieces_between(start: _Points, end: _Points) -> _Pieces:
    chord = _Points(end.x - start.x, end.y - start.y, end.z - start.z, end.radius - start.radius)
    share = -(start.x * chord.x + start.y * chord.y) / (chord.x * chord.x + chord.y * chord.y)
    share = minimum(maximum(share, 0.0), 1.0)
    nearest = _Points(
        start.x + chord.x * share,
        start.y + chord.y * share,
        start.z + chord.z * share,
        start.radius + chord.radius * share,
    )
    return _Pieces(chord, share, nearest)


@inline
def _first_of(depths: Float4, u: Float4, across: Float4) -> Crossing:
    depth = min(depths.x, depths.y, depths.z, depths.w)
    lane = trailing_zeros(mask_bits(depths == depth))
    return Crossing(depth, u[lane], across[lane])


@inline
def cross_ribbon(cubic: Cubic, first_u: float, step: float, end_u: float) -> Crossing:
    """Tests four flat pieces of length `step`, as far as they lie before `end_u`."""
    u = _LANES * step + first_u
    start, end = _points_at(cubic, u), _points_at(cubic, u + step)
    chord, share, nearest = _pieces_between(start, end)
    # Neighbouring pieces meet along a line at right angles to the curve.
    past_start = start.x * _slope(cubic, 0, u) + start.y * _slope(cubic, 1, u) <= 0
    before_end = end.x * _slope(cubic, 0, u + step) + end.y * _slope(cubic, 1, u + step) > 0
    seen_length = sqrt(chord.x * chord.x + chord.y * chord.y)
    across = (nearest.x * chord.y - nearest.y * chord.x) / (seen_length * nearest.radius)
    is_within = sqrt(nearest.x * nearest.x + nearest.y * nearest.y) < nearest.radius
    is_clear = (nearest.z > nearest.radius * _RIBBON_CLEARANCE) & (seen_length > 0)
    is_hit = is_within & past_start & before_end & is_clear & (u < end_u)
    return _first_of(where(is_hit, nearest.z, FAR), u + share * step, across)


@inline
def _entering_root(a: Float4, half_b: Float4, c: Float4) -> Float4:
    """Where a t² + b t + c falls through 0, or NaN. Each form is used where it does not cancel."""
    root = sqrt(half_b * half_b - a * c)
    return where(half_b < 0, c / (root - half_b), -(half_b + root) / a)


@inline
def _height_over_joint(cubic: Cubic, u: Float4, joint: _Points, depth: Float4) -> Float4:
    """Its sign is the side that a point of the ray is on, of a plane that cuts the curve square."""
    sideways = joint.x * _slope(cubic, 0, u) + joint.y * _slope(cubic, 1, u)
    return (depth - joint.z) * _slope(cubic, 2, u) - sideways


@inline
def cross_tube(cubic: Cubic, first_u: float, step: float, end_u: float) -> Crossing:
    """Tests four cones of length `step`, as far as they lie before `end_u`."""
    u = _LANES * step + first_u
    start, end = _points_at(cubic, u), _points_at(cubic, u + step)
    chord, share, nearest = _pieces_between(start, end)
    miss = nearest.x * nearest.x + nearest.y * nearest.y
    widest = maximum(start.radius, end.radius)
    if not any_lane(miss < widest * widest):
        return Crossing(FAR, 0.0, 0.0)

    # Depths count from the nearest place, where every term is about as small as the radius.
    seen_square = chord.x * chord.x + chord.y * chord.y
    scale = 1 / (seen_square + chord.z * chord.z)
    ahead = -(nearest.x * chord.x + nearest.y * chord.y)
    radius, growth = nearest.radius + ahead * scale * chord.radius, chord.z * scale * chord.radius
    beyond = _entering_root(
        seen_square * scale - growth * growth,
        -ahead * chord.z * scale - radius * growth,
        miss - ahead * ahead * scale - radius * radius,
    )
    depth, share = nearest.z + beyond, share + (ahead + beyond * chord.z) * scale
    past_start = _height_over_joint(cubic, u, start, depth) >= 0
    before_end = _height_over_joint(cubic, u + step, end, depth) < 0
    is_on_cone = (radius + growth * beyond > 0) & (miss < widest * widest)
    is_hit = is_on_cone & past_start & before_end & (depth > 0) & (u < end_u)
    share = minimum(maximum(share, 0.0), 0.999)
    return _first_of(where(is_hit, depth, FAR), u + share * step, Float4(0.0))


@inline
def cross_sphere(sphere: Float4) -> float:
    """The depth at which the ray enters it, or FAR."""
    depth = sphere.z - sqrt(sphere.w * sphere.w - sphere.x * sphere.x - sphere.y * sphere.y)
    return depth if depth > 0 else FAR


@inline
def _touching_share(start: Float4, end: Float4, depth: float) -> float:
    """Of the spheres that blend one end into the other, which has a point of the ray on its rim."""
    chord, growth = Vec3(end - start), end.w - start.w
    reach = dot(Vec3(0.0, 0.0, depth) - Vec3(start), chord) + start.w * growth
    return reach / max(dot(chord, chord) - growth * growth, 1e-37)


@inline
def _cross_cone(start: Float4, end: Float4) -> float:
    """The depth at which the ray enters the endless cone that touches two spheres, or NaN."""
    chord = end - start
    seen_square = chord.x * chord.x + chord.y * chord.y
    share = min(max(-(start.x * chord.x + start.y * chord.y) / seen_square, 0.0), 1.0)
    near = start + chord * share
    ahead = near.w * chord.w - near.x * chord.x - near.y * chord.y
    slant = seen_square + chord.z * chord.z - chord.w * chord.w
    beyond = _entering_root(
        Float4(seen_square - chord.w * chord.w),
        Float4(-ahead * chord.z),
        Float4(slant * (near.x * near.x + near.y * near.y - near.w * near.w) - ahead * ahead),
    )
    return near.z + beyond.x


@inline
def cross_linear(controls: Controls, is_first: bool, is_last: bool) -> Crossing:
    """A cone between two spheres. Of the spheres, only what no segment covers can be hit."""
    start, end = controls.start, controls.end
    depth = _cross_cone(start, end)
    share = _touching_share(start, end, depth)
    if depth > 0 and 0 <= share < 1:
        return Crossing(depth, share, 0.0)
    depth = cross_sphere(start)
    if is_first and depth < FAR and _touching_share(start, end, depth) < 0:
        return Crossing(depth, 0.0, 0.0)
    depth = cross_sphere(end)
    is_bare = is_last or _touching_share(end, controls.after, depth) <= 0
    if is_bare and depth < FAR and _touching_share(start, end, depth) >= 1:
        return Crossing(depth, 1.0, 0.0)
    return Crossing(FAR, 0.0, 0.0)
