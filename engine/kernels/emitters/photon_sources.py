"""Samples the light that a photon comes from, given the point that it is aimed at.

Close to a flat emitter, sampling it by area gives weights without bound. A camera path tames them
by MIS with its BSDF. A photon has no BSDF there, so it mixes in cosine-distributed directions, and
the more of them the closer the emitter is.
"""

from ...compiler import Float4, Vec3, inline, kernel, local_array, noinline, sqrt
from ..geometry.tables import ShadingPoint
from ..lights.lamps import hit_lamp, is_beam, sample_lamp
from ..lights.motion import light_at
from ..lights.tables import Light, LightKind, LightSample, no_light
from ..lights.tree import choice_probability, choose_light
from ..sampling.distributions import sample_cosine
from ..scene import Scene, ShadingContext
from ..vector_math import PI, around, cross, dot, normalize
from .lamp_nodes import with_lamp_nodes
from .sampling import light_from_triangle, sample_chosen_light, with_choice

_MOST_BY_DIRECTION = 0.9


@inline
def _share_by_direction(light: Light, point: ShadingPoint, origin: Vec3) -> float:
    """For a mesh light, `point` is any point on the triangle that was chosen."""
    centre, side_a, side_b = light.position, light.side_x, light.side_y
    if light.kind == LightKind.TRIANGLES:
        side_a, side_b = point.edge1 * 0.5, point.edge2 * 0.5
        centre = point.position + side_a * (2 / 3 - 2 * point.weight1)
        centre += side_b * (2 / 3 - 2 * point.weight2)
    elif light.kind != LightKind.RECTANGLE and light.kind != LightKind.ELLIPSE:
        return 0.0
    elif is_beam(light, dot(light.forward, origin - centre)):
        return 0.0  # It is sampled by direction already.
    away, squared_reach = origin - centre, 2 * (dot(side_a, side_a) + dot(side_b, side_b))
    if not dot(away, away) < squared_reach:
        return 0.0
    height = abs(dot(away, normalize(cross(side_a, side_b))))
    return _MOST_BY_DIRECTION * (1 - height / sqrt(squared_reach))


@inline
def _move_to_ray(point: ShadingPoint, origin: Vec3, direction: Vec3) -> bool:
    """Sets a point's weights to where a ray meets its triangle. False if it does not."""
    away, across = origin - point.position, cross(direction, point.edge2)
    upright, scale = cross(away, point.edge1), 1 / dot(across, point.edge1)
    point.weight1 += dot(away, across) * scale
    point.weight2 += dot(direction, upright) * scale
    is_inside = min(point.weight1, point.weight2, 1 - point.weight1 - point.weight2) >= 0
    return is_inside and dot(point.edge2, upright) * scale > 0


@noinline
def _sample_near_emitter(
    scene: Scene,
    context: ShadingContext,
    light: Light,
    origin: Vec3,
    normal: Vec3,
    time: float,
    by_area: LightSample,
    by_direction: float,
    randoms: Vec3,
) -> LightSample:
    choice = choice_probability(scene.lights.tree, light, origin, normal)
    sample, area_pdf = by_area, by_area.pdf
    if randoms.z < by_direction:
        direction = around(normal, sample_cosine(randoms))
        if light.kind != LightKind.TRIANGLES:
            sample = hit_lamp(light, origin, normal, direction)
        elif _move_to_ray(context.point, origin, direction):
            sample = light_from_triangle(scene, context, light, origin, time)
        else:
            return no_light()
        area_pdf = sample.pdf * choice
    if not area_pdf > 0:
        return no_light()
    direction_pdf = max(dot(sample.direction, normal), 0.0) / (PI * max(light.triangle_count, 1))
    pdf = (1 - by_direction) * area_pdf + by_direction * direction_pdf * choice
    return LightSample(sample.direction, sample.radiance, sample.distance, pdf, False)


@kernel
def sample_source(
    scene: Scene,
    context: ShadingContext,
    origin: Vec3,
    normal: Vec3,
    time: float,
    randoms: Float4,
    spare_randoms: Vec3,
) -> tuple[int, LightSample]:
    """As `sample_light`, with `spare_randoms` for sampling by direction.

    Nodes that read the distance are left out, since the photon has yet to find what it lights.
    """
    number, probability = choose_light(scene.lights.tree, origin, normal, randoms.z)
    if not probability > 0:
        return number, no_light()
    light = light_at(scene.lights, scene.lights.lights[number], time, local_array(Light, 1))
    u, v = randoms.x, randoms.y
    if light.step_count > 0:  # Its nodes wait until the sample is final.
        sample = with_choice(sample_lamp(light, origin, normal, u, v), probability)
    else:
        sample = sample_chosen_light(scene, context, light, probability, origin, normal, time, u, v)
    by_direction = _share_by_direction(light, context.point, origin) if sample.pdf > 0 else 0.0
    if by_direction > 0:
        sample = _sample_near_emitter(
            scene, context, light, origin, normal, time, sample, by_direction, spare_randoms
        )
    if not light.reads_distance:
        sample = with_lamp_nodes(scene, context, light, origin, time, sample)
    return number, sample
