"""Blender's light objects, in Cycles' units."""

from ...compiler import Float4, Vec3, inline, kernel, maximum, sqrt, where
from ..sampling.distributions import bilinear_density, sample_bilinear, sample_cone, sample_disc
from ..vector_math import (
    FAR,
    PI,
    TAU,
    around,
    clamp,
    cross,
    dot,
    length,
    normalize,
    safe_sqrt,
    smoothstep,
)
from .tables import Light, LightKind, LightSample, no_light

# A path of only mirrors and glass could never hit a lamp with no size, so it sees one this large.
# That is about twice the sun: enough to converge, and less than the spread of a gem's colours.
SPARKLE_RADIUS_RAD = 0.01


@inline
def _spot_factor(light: Light, leaving: Vec3) -> float:
    if not light.is_spot:
        return 1.0
    own = Vec3(dot(light.side_x, leaving), dot(light.side_y, leaving), dot(light.forward, leaving))
    off_axis = normalize(own) - Vec3(0.0, 0.0, 1.0)  # Its square is 2 (1 - cos), without rounding.
    inside = (light.versine - 0.5 * dot(off_axis, off_axis)) * light.edge_scale
    return clamp(inside, 0.0, 1.0) if light.has_linear_edge else smoothstep(inside)


@inline
def _round_lamp(
    light: Light, radius: float, direction: Vec3, distance: float, pdf: float
) -> LightSample:
    radiance = light.strength * (_spot_factor(light, -direction) / (PI * radius * radius))
    return LightSample(direction, radiance, distance, pdf, False)


@inline
def _sphere_versine(radius: float, squared_distance: float) -> float:
    """1 - cos of the angle from a sphere's centre to its edge. It is 2 from inside."""
    squared_sine = radius * radius / squared_distance
    return where(squared_sine < 1, squared_sine / (1 + safe_sqrt(1 - squared_sine)), 2.0)


@inline
def _sphere_towards(light: Light, radius: float, to_centre: Vec3, direction: Vec3) -> LightSample:
    """Assumes that the direction meets the sphere."""
    versine = _sphere_versine(radius, dot(to_centre, to_centre))
    aside = cross(to_centre, direction)
    half_chord = safe_sqrt(radius * radius - dot(aside, aside))
    distance = dot(to_centre, direction) + where(versine < 2, -half_chord, half_chord)
    if versine == 2:  # As in Cycles, a spot has no cone inside its own bulb.
        radiance = light.strength * (1 / (PI * radius * radius))
        return LightSample(direction, radiance, distance, 1 / (2 * TAU), False)
    return _round_lamp(light, radius, direction, distance, 1 / (TAU * versine))


@inline
def _disc_towards(light: Light, to_centre: Vec3, direction: Vec3) -> LightSample:
    squared_distance, along = dot(to_centre, to_centre), dot(to_centre, direction)
    distance = squared_distance / along
    pdf = distance * distance * sqrt(squared_distance) / (along * PI * light.radius**2)
    return _round_lamp(light, light.radius, direction, distance, pdf)


@inline
def is_beam(light: Light, height: float) -> bool:
    """Whether the spread, and not the outline, limits the part of an area that lights a point."""
    return 0 < PI * (light.spread_tangent * height) ** 2 < light.area


@inline
def _area_towards(light: Light, height: float, direction: Vec3, density: float) -> LightSample:
    """`density` is that of the point on the lamp, relative to a uniform one."""
    cosine = -dot(light.forward, direction)
    distance = height / cosine
    radiance, pdf = light.strength, density * distance * distance / (cosine * light.area)
    if light.spread_tangent > 0:
        tangent = length(cross(light.forward, direction)) / cosine
        radiance *= max(light.spread_tangent - tangent, 0.0) * light.edge_scale
        if is_beam(light, height):
            pdf = 1 / (TAU * light.versine)
    return LightSample(direction, radiance, distance, pdf, False)


@inline
def _corner_weights(light: Light, to_centre: Vec3, normal: Vec3) -> Float4:
    """In proportion to how much each corner lights a point (Hart et al. 2020), but never 0."""
    across, up = Float4(-1.0, 1.0, -1.0, 1.0), Float4(-1.0, -1.0, 1.0, 1.0)
    x = to_centre.x + across * light.side_x.x + up * light.side_y.x
    y = to_centre.y + across * light.side_x.y + up * light.side_y.y
    z = to_centre.z + across * light.side_x.z + up * light.side_y.z
    nearness = 1 / sqrt(x * x + y * y + z * z + 0.05 * light.area)
    cosines = maximum((x * normal.x + y * normal.y + z * normal.z) * nearness, 0.0) + 0.05
    return cosines * (nearness * sqrt(dot(to_centre, to_centre) + light.area)) ** 3


@kernel
def _hit_area(light: Light, to_centre: Vec3, normal: Vec3, direction: Vec3) -> LightSample:
    height, cosine = -dot(light.forward, to_centre), -dot(light.forward, direction)
    if height <= 0 or cosine <= 0:
        return no_light()
    from_centre = direction * (height / cosine) - to_centre
    across_x, across_y = cross(light.side_y, light.forward), cross(light.side_x, light.forward)
    x = dot(from_centre, across_x) / dot(light.side_x, across_x)
    y = dot(from_centre, across_y) / dot(light.side_y, across_y)
    extent = max(abs(x), abs(y)) if light.kind == LightKind.RECTANGLE else x * x + y * y
    if extent > 1:
        return no_light()
    density = 1.0
    if light.kind == LightKind.RECTANGLE:
        density = bilinear_density(
            _corner_weights(light, to_centre, normal), (x + 1) / 2, (y + 1) / 2
        )
    return _area_towards(light, height, direction, density)


@inline
def _sun_towards(light: Light, versine: float, direction: Vec3) -> LightSample:
    radiance = light.strength * (1 / (PI * versine * (2 - versine)))
    return LightSample(direction, radiance, FAR, 1 / (TAU * versine), False)


@kernel
def sample_lamp(light: Light, origin: Vec3, normal: Vec3, u: float, v: float) -> LightSample:
    """`normal` is that of the surface being lit, or zero."""
    if light.kind == LightKind.SUN:
        if light.versine == 0:
            return LightSample(-light.forward, light.strength, FAR, 1.0, True)
        return _sun_towards(light, light.versine, sample_cone(-light.forward, light.versine, u, v))

    to_centre = light.position - origin
    if light.kind >= LightKind.RECTANGLE:
        height = -dot(light.forward, to_centre)
        if height <= 0:
            return no_light()
        if is_beam(light, height):
            return _hit_area(
                light, to_centre, normal, sample_cone(-light.forward, light.versine, u, v)
            )
        if light.kind == LightKind.RECTANGLE:
            weights = _corner_weights(light, to_centre, normal)
            u, v = sample_bilinear(weights, u, v)
            x, y, density = 2 * u - 1, 2 * v - 1, bilinear_density(weights, u, v)
        else:
            (x, y), density = sample_disc(u, v), 1.0
        direction = normalize(to_centre + light.side_x * x + light.side_y * y)
        return _area_towards(light, height, direction, density)

    squared_distance, axis = dot(to_centre, to_centre), normalize(to_centre)
    if light.radius == 0:
        irradiance = light.strength * (_spot_factor(light, -axis) / squared_distance)
        return LightSample(axis, irradiance, sqrt(squared_distance), 1.0, True)
    if light.kind == LightKind.SPHERE:
        direction = sample_cone(axis, _sphere_versine(light.radius, squared_distance), u, v)
        return _sphere_towards(light, light.radius, to_centre, direction)
    x, y = sample_disc(u, v)
    direction = normalize(to_centre + around(axis, Vec3(x, y, 0.0)) * light.radius)
    return _disc_towards(light, to_centre, direction)


@inline
def has_no_size(light: Light) -> bool:
    if light.kind == LightKind.SUN:
        return light.versine == 0
    return light.kind <= LightKind.FACING_DISC and light.radius == 0


@inline
def meets_facing_disc(light: Light, origin: Vec3, direction: Vec3) -> bool:
    to_centre = light.position - origin
    along, aside = dot(to_centre, direction), cross(to_centre, direction)
    return (
        along > 0 and dot(aside, aside) * dot(to_centre, to_centre) <= (light.radius * along) ** 2
    )


@kernel
def hit_lamp(light: Light, origin: Vec3, normal: Vec3, direction: Vec3) -> LightSample:
    """What a ray sees of a lamp. One with no size is given SPARKLE_RADIUS_RAD."""
    if light.kind == LightKind.SUN:
        versine = light.versine if light.versine > 0 else 0.5 * SPARKLE_RADIUS_RAD**2
        off_axis = direction + light.forward
        is_hit = dot(off_axis, off_axis) <= 2 * versine
        return _sun_towards(light, versine, direction) if is_hit else no_light()

    to_centre = light.position - origin
    if light.kind >= LightKind.RECTANGLE:
        return _hit_area(light, to_centre, normal, direction)

    squared_distance, along = dot(to_centre, to_centre), dot(to_centre, direction)
    aside = cross(to_centre, direction)
    radius = light.radius if light.radius > 0 else SPARKLE_RADIUS_RAD * sqrt(squared_distance)
    is_ahead = along > 0 and dot(aside, aside) <= radius * radius
    is_around = squared_distance < radius * radius and not light.is_spot  # A spot has one side.
    if light.kind == LightKind.FACING_DISC and light.radius > 0:
        if meets_facing_disc(light, origin, direction):
            return _disc_towards(light, to_centre, direction)
    elif is_ahead or is_around:
        return _sphere_towards(light, radius, to_centre, direction)
    return no_light()
