"""Runs a lamp's node tree, whose emission is a factor on its strength."""

from ...compiler import Float4, Vec3, inline, noinline, reinterpret, view, where
from ..bsdf import emission_of
from ..geometry.surface import describe_world
from ..geometry.tables import ShadingPoint
from ..lights.tables import Light, LightKind, Lights, LightSample
from ..nodes.instruction_set import LampValue
from ..scene import Scene, ShadingContext, closures_at
from ..spectrum import Spectrum
from ..vector_math import (
    ZERO,
    Transform,
    dot,
    interpolate_motion,
    invert_transform,
    length,
    normalize,
)


@inline
def _describe_lamp_point(
    point: ShadingPoint, light: Light, origin: Vec3, direction: Vec3, distance: float
) -> None:
    """As in Cycles, only a sphere and an area have a normal of their own."""
    position, normal = origin + direction * distance, -direction
    if light.kind == LightKind.SUN:
        position = -direction
    elif light.kind >= LightKind.RECTANGLE:
        normal = light.forward
    elif light.radius == 0:
        position = light.position
    elif light.has_soft_falloff:  # Photons leave such a lamp's sphere, but its nodes see its disc.
        to_centre = light.position - origin
        position = origin + direction * (dot(to_centre, to_centre) / dot(to_centre, direction))
    else:
        normal = normalize(position - light.position)
    describe_world(point, light.material, direction)  # Which lies on no mesh either.
    point.position, point.edge1, point.edge2, point.footprint = position, ZERO, ZERO, 0.0
    point.is_backfacing = dot(normal, direction) > 0
    point.normal = point.geometric_normal = normal * where(point.is_backfacing, -1.0, 1.0)


@inline
def _write_lamp_values(
    lights: Lights, light: Light, context: ShadingContext, time: float, distance: float
) -> None:
    rows = context.scratch.lamp
    transforms = reinterpret(Transform, rows)
    if light.step_count > 1:
        poses = view(lights.lamp_poses, light.first_step, light.step_count)
        interpolate_motion(transforms[0], poses, time)
    else:
        transforms[0] = lights.lamp_poses[light.first_step]
    invert_transform(transforms[1], transforms[0])
    rows[LampValue.DISTANCE] = Float4(distance)
    for index in range(light.property_count):
        rows[LampValue.PROPERTIES + index] = lights.lamp_properties[light.first_property + index]


@noinline
def lamp_emission(
    scene: Scene,
    context: ShadingContext,
    light: Light,
    origin: Vec3,
    direction: Vec3,
    distance: float,
    time: float,
) -> Spectrum:
    """For a ray that meets a lamp from `light_at`. The caller sets `context.point.history`."""
    _describe_lamp_point(context.point, light, origin, direction, distance)
    if light.kind != LightKind.SUN:
        distance = length(context.point.position - origin)
    _write_lamp_values(scene.lights, light, context, time, distance)
    return emission_of(closures_at(scene, context), context.point)


@inline
def with_lamp_nodes(
    scene: Scene,
    context: ShadingContext,
    light: Light,
    origin: Vec3,
    time: float,
    sample: LightSample,
) -> LightSample:
    """Completes what `sample_lamp` or `hit_lamp` gave."""
    if not (light.has_nodes and sample.pdf > 0):
        return sample
    direction, distance = sample.direction, sample.distance
    factor = lamp_emission(scene, context, light, origin, direction, distance, time)
    return LightSample(direction, sample.radiance * factor, distance, sample.pdf, sample.is_delta)
