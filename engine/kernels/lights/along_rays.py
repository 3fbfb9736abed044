"""Chooses a light for a whole stretch of fog, and a point on the part of it that the light reaches.

The points crowd towards the light, by equiangular sampling (Kulla and Fajardo 2012). Those that a
spot's cone misses are never chosen, which is what clears a thin beam.
"""

import math
from typing import NamedTuple

from ...compiler import (
    Array,
    Float4,
    Int4,
    Vec3,
    copysign,
    inline,
    kernel,
    load_lanes,
    log,
    maximum,
    minimum,
    noinline,
    sqrt,
    where,
)
from ..lane_math import attenuation
from ..spectrum import Spectrum
from ..vector_math import (
    BELOW_ONE,
    TAU,
    ZERO,
    average,
    clamp,
    cos_sin_turns,
    cross,
    dot,
    max_component,
    min_component,
    normalize,
)
from .tables import DISTANT, Light, LightNode
from .tree import pick_lane

_WIDEST_CONE_COSINE = 0.05  # A wider cone counts as half of space.
_LEAST_ANGLE_RAD = 0.05  # A light that sees the span smaller than this lights it evenly.
_LEAST_DEPTH = 1e-2  # A smaller optical depth is sampled as if it were this.


class Segment(NamedTuple):
    origin: Vec3
    direction: Vec3
    length: float
    extinction: Spectrum


class LitSpan(NamedTuple):
    """The part of a segment that one light may reach."""

    start: float
    length: float
    past_light: float  # How far its start lies beyond the ray's closest approach to the light.
    distance: float  # Of that approach.
    angle_rad: float  # That it fills, seen from the light.
    equiangular_share: float  # The other samples follow the medium's transmittance.


@kernel
def _lit_parts(node: LightNode, segment: Segment, most_tangent: float) -> tuple[Float4, Float4]:
    """Where a segment enters and leaves the cone of each lane, widened by the light's radius."""
    origin, direction, scale = (
        segment.origin,
        segment.direction,
        1 / maximum(node.axis_length, 1e-9),
    )
    axis_x, axis_y, axis_z = node.axis_x * scale, node.axis_y * scale, node.axis_z * scale
    cosine = where(node.back_share == 0, -node.slack * scale, -1.0)
    x, y, z = origin.x - node.x, origin.y - node.y, origin.z - node.z
    height = x * axis_x + y * axis_y + z * axis_z
    climb = direction.x * axis_x + direction.y * axis_y + direction.z * axis_z
    climb = copysign(maximum(abs(climb), 1e-12), climb)
    level, is_one_sided = -(height + node.radius) / climb, cosine > -1e-5
    near = where(is_one_sided & (climb > 0), maximum(level, 0.0), 0.0)
    far = where(is_one_sided & (climb < 0), minimum(level, segment.length), segment.length)

    # The quadratic is solved about the point nearest the axis, or a thin beam is lost in rounding.
    dx, dy = direction.x - climb * axis_x, direction.y - climb * axis_y
    dz = direction.z - climb * axis_z
    sideways = dx * dx + dy * dy + dz * dz
    middle = minimum(maximum(-(x * dx + y * dy + z * dz) / maximum(sideways, 1e-12), near), far)
    x, y = x - height * axis_x + middle * dx, y - height * axis_y + middle * dy
    z = z - height * axis_z + middle * dz
    tangent = sqrt(1 / maximum(cosine, _WIDEST_CONE_COSINE) ** 2 - 1)
    tangent = minimum(tangent, most_tangent) * 1.002
    width = node.radius * sqrt(1 + tangent * tangent) + (height + middle * climb) * tangent
    a = sideways - (climb * tangent) ** 2
    a = copysign(maximum(abs(a), 1e-20), a)
    b = x * dx + y * dy + z * dz - width * climb * tangent
    c = x * x + y * y + z * z - width * width
    discriminant = b * b - a * c
    q = -b - copysign(sqrt(maximum(discriminant, 1e-30)), b)
    enters, leaves = where(q < 0, q / a, c / q) + middle, where(q < 0, c / q, q / a) + middle

    is_cone = cosine > _WIDEST_CONE_COSINE
    near = where(is_cone & ((a > 0) | (climb > 0)), maximum(near, enters), near)
    far = where(is_cone & ((a > 0) | (climb < 0)), minimum(far, leaves), far)
    return near, where(is_cone & (a > 0) & (discriminant < 0), near, maximum(far, near))


@inline
def _importances(node: LightNode, segment: Segment) -> Float4:
    """About the integral of each lane's irradiance, dimmed by the medium, along the segment."""
    near, far = _lit_parts(node, segment, math.inf)
    origin, direction = segment.origin, segment.direction
    extinction = min_component(segment.extinction)
    x, y, z = node.x - origin.x, node.y - origin.y, node.z - origin.z
    along = x * direction.x + y * direction.y + z * direction.z
    x, y, z = x - along * direction.x, y - along * direction.y, z - along * direction.z
    aside = x * x + y * y + z * z + 0.5 * node.radius * node.radius + 1e-12
    length = (far - near) / (1 + extinction * (far - near))
    start = near - along
    end, closest = start + length, minimum(maximum(start, 0.0), start + length)
    ends = sqrt(aside + start * start) + sqrt(aside + end * end)
    irradiance = node.intensity / (sqrt(aside + closest * closest) * ends)
    return where(far > near, irradiance * length / (1 + extinction * near) ** 2, 0.0)


@kernel
def choose_light_along(tree: Array[LightNode], segment: Segment, u: float) -> tuple[int, float]:
    """A light's number and its probability, which is 0 if none can reach the segment."""
    child, probability = 0, 1.0
    while child >= 0:
        lane, share, u = pick_lane(_importances(tree[child], segment), u)
        if not share > 0:
            return 0, 0.0
        child, probability = tree[child].children[lane], probability * share
    return ~child, probability


@noinline
def choose_among_all(tree: Array[LightNode], segment: Segment, u: float) -> tuple[int, float]:
    """Likewise, but it tries every light's own cone. A group of beams has no cone to speak of."""
    number, own, total = 0, 0.0, 0.0
    for index in range(len(tree)):
        children = load_lanes(Int4, tree[index].children, 0)
        weights = where(children < 0, _importances(tree[index], segment), 0.0)
        added = weights.x + weights.y + weights.z + weights.w
        total += added
        if u * total < added:
            lane, _, u = pick_lane(weights, u * total / added)
            number, own = ~children[lane], weights[lane]
        elif added > 0:
            u = (u * total - added) / (total - added)
        u = min(u, BELOW_ONE)
    return number, own / max(total, 1e-37)


@noinline
def choose_nearby_light(tree: Array[LightNode], position: Vec3, u: float) -> Vec3:
    """The direction to a light that would be bright if it faced this way, or zero."""
    child, to_light = 0, ZERO
    while child >= 0:
        node = tree[child]
        x, y, z = node.x - position.x, node.y - position.y, node.z - position.z
        squared = x * x + y * y + z * z + node.radius * node.radius
        lane, share, u = pick_lane(where(squared < DISTANT, node.intensity / squared, 0.0), u)
        if not share > 0:
            return ZERO
        child, to_light = node.children[lane], Vec3(x[lane], y[lane], z[lane])
    return normalize(to_light)


@kernel
def lit_span(tree: Array[LightNode], light: Light, segment: Segment) -> LitSpan:
    node, lane = tree[light.parent >> 2], light.parent & 3
    # The tree rounds the narrowest spreads up. A lamp that turns sweeps more than its spread.
    is_narrow = light.spread_tangent > 0 and light.step_count <= 1
    most_tangent = light.spread_tangent if is_narrow else math.inf
    near, far = _lit_parts(node, segment, most_tangent)
    start, length = near[lane], far[lane] - near[lane]
    to_light = Vec3(node.x[lane], node.y[lane], node.z[lane]) - segment.origin
    aside, past_light = cross(to_light, segment.direction), start - dot(to_light, segment.direction)
    squared = dot(aside, aside) + 0.5 * node.radius[lane] ** 2 + 1e-12
    angle_rad = math.atan2(sqrt(squared) * length, squared + past_light * (past_light + length))
    share = clamp(1 / (1 + 0.25 * average(segment.extinction) * length), 0.25, 0.95)
    share = share if angle_rad > _LEAST_ANGLE_RAD else 0.0
    return LitSpan(start, length, past_light, sqrt(squared), angle_rad, share)


@inline
def _depths(segment: Segment, span: LitSpan) -> Spectrum:
    return maximum(segment.extinction * span.length, _LEAST_DEPTH)


@kernel
def sample_span(segment: Segment, span: LitSpan, u: float) -> float:
    """A distance along the segment."""
    share = span.equiangular_share
    if u < share:
        cosine, sine = cos_sin_turns(u / share * span.angle_rad * (1 / TAU))
        squared = span.distance**2 + span.past_light**2
        offset = squared * sine / (span.distance * cosine - span.past_light * sine)
    else:
        u, depths = min((u - share) / (1 - share), BELOW_ONE), _depths(segment, span)
        depth = depths[0]
        if min_component(depths) < max_component(depths):
            channel = int(3 * u)
            depth, u = depths[channel], min(3 * u - channel, BELOW_ONE)
        offset = -log(1 - u * (1 - attenuation(Spectrum(depth))[0])) * span.length / depth
    return span.start + clamp(offset, 0.0, span.length)


@kernel
def span_pdf(segment: Segment, span: LitSpan, distance: float) -> float:
    offset, depths = distance - span.start, _depths(segment, span)
    if not (span.length > 0 and distance >= span.start and distance <= span.start + span.length):
        return 0.0
    fading = depths * attenuation(depths * (offset / span.length)) / (1 - attenuation(depths))
    pdf = (1 - span.equiangular_share) * average(fading) / span.length
    if span.equiangular_share > 0:
        squared = span.distance**2 + (span.past_light + offset) ** 2
        pdf += span.equiangular_share * span.distance / (span.angle_rad * squared)
    return pdf
