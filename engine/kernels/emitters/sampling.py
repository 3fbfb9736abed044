"""Direct light: sampling any kind of emitter from a point, and the density of having done so."""

from ...compiler import (
    Array,
    Float4,
    Vec3,
    entry,
    inline,
    kernel,
    local,
    local_array,
    noinline,
    sqrt,
    view,
    where,
)
from ..bsdf import emission_of
from ..geometry.surface import describe_chosen_point, describe_world, world_vertices
from ..geometry.tables import ShadingPoint, clear_arrival, material_of
from ..kinds import RayKind
from ..lights.lamps import sample_lamp
from ..lights.motion import light_at
from ..lights.spherical_triangles import sample_by_solid_angle, solid_angle_of
from ..lights.tables import Light, LightKind, LightSample, no_light
from ..lights.tree import choice_probability, choose_light
from ..lights.world_map import map_direction, sample_world_map, world_map_pdf
from ..sampling.distributions import sample_triangle
from ..scene import Scene, ShadingContext, closures_at
from ..spectrum import Spectrum
from ..vector_math import FAR, average, cross, dot
from .lamp_nodes import with_lamp_nodes

# As in Cycles, a light sample is no kind of ray to the Light Path node: it serves every lobe.
LIGHT_SAMPLE = RayKind(0)
# So an emitter that reads the Light Path node differs between light samples and a lobe's rays, and
# the picture depends on how the two are weighed. To weigh them as Cycles does, such an emitter's
# triangles are sampled by solid angle, from this size up. Below it, sampling by area is as even.
_WIDE_TRIANGLE_SR = 0.05


@noinline
def _evaluated_emission(scene: Scene, context: ShadingContext) -> Spectrum:
    """Emission that varies over the surface, so that the material must be run."""
    return emission_of(closures_at(scene, context), context.point)


@inline
def world_radiance(scene: Scene, context: ShadingContext, direction: Vec3) -> Spectrum:
    material = scene.shading.materials[scene.lights.world_material]
    if material.has_constant_emission:
        return material.emission_estimate
    describe_world(context.point, scene.lights.world_material, direction)
    return _evaluated_emission(scene, context)


@entry
def survey_world(
    scene: Scene, size: int, cells: Array[float], first_row: int, end_row: int
) -> None:
    """Fills rows of an octahedral map with pairs of mean radiance and solid angle."""
    context = local(ShadingContext)
    clear_arrival(context.point, LIGHT_SAMPLE)
    context.point.history.depth = 1
    for row in range(first_row, end_row):
        for column in range(size):
            direction, solid_angle = map_direction((column + 0.5) / size, (row + 0.5) / size)
            cells[2 * (row * size + column)] = average(
                abs(world_radiance(scene, context, direction))
            )
            cells[2 * (row * size + column) + 1] = solid_angle / (size * size)


@inline
def triangle_pdf(light: Light, point: ShadingPoint, origin: Vec3) -> float:
    """The density with which `sample_triangles` finds a point, given its position and triangle."""
    reach = point.position - origin
    if light.reads_history:
        corner = reach - point.edge1 * point.weight1 - point.edge2 * point.weight2
        solid_angle = solid_angle_of(corner, point.edge1, point.edge2)
        if solid_angle > _WIDE_TRIANGLE_SR:
            return 1 / (solid_angle * light.triangle_count)
    squared_distance = dot(reach, reach)
    volume = 0.5 * abs(dot(cross(point.edge1, point.edge2), reach))
    return squared_distance * sqrt(squared_distance) / (volume * light.triangle_count)


@inline
def sample_triangles(
    scene: Scene,
    context: ShadingContext,
    light: Light,
    origin: Vec3,
    time: float,
    u: float,
    v: float,
) -> LightSample:
    point, place = context.point, min(int(u * light.triangle_count), light.triangle_count - 1)
    point.triangle = scene.lights.emissive_triangles[light.first_triangle + place]
    u = u * light.triangle_count - place
    point.weight1, point.weight2 = sample_triangle(u, v)
    if light.reads_history:
        a, b, c = world_vertices(scene.geometry, light.instance, point.triangle, time)
        if solid_angle_of(a - origin, b - a, c - a) > _WIDE_TRIANGLE_SR:
            point.weight1, point.weight2 = sample_by_solid_angle(a - origin, b - a, c - a, u, v)
    return light_from_triangle(scene, context, light, origin, time)


@kernel
def light_from_triangle(
    scene: Scene, context: ShadingContext, light: Light, origin: Vec3, time: float
) -> LightSample:
    """The light from `context.point`, given its triangle and weights. Sets position and edges."""
    geometry, point, triangle = scene.geometry, context.point, context.point.triangle
    a, b, c = world_vertices(geometry, light.instance, triangle, time)
    point.edge1, point.edge2 = b - a, c - a
    point.position = a + point.edge1 * point.weight1 + point.edge2 * point.weight2
    reach = point.position - origin
    distance = sqrt(dot(reach, reach))
    direction = reach * (1 / distance)
    pdf = triangle_pdf(light, point, origin)
    if not pdf < FAR:
        return no_light()

    material = scene.shading.materials[material_of(geometry, light.instance, triangle)]
    radiance = material.emission_estimate
    if not material.has_constant_emission:
        point.instance, point.time, point.outgoing = light.instance, time, -direction
        point.history.length = distance
        describe_chosen_point(geometry, point)
        radiance = _evaluated_emission(scene, context)
    return LightSample(direction, radiance, distance, pdf, False)


@inline
def with_choice(sample: LightSample, probability: float) -> LightSample:
    """Includes in a sample's density the probability with which its light was chosen."""
    pdf = sample.pdf * probability
    return LightSample(sample.direction, sample.radiance, sample.distance, pdf, sample.is_delta)


@noinline
def _sample_varying_lamp(
    scene: Scene,
    context: ShadingContext,
    light: Light,
    origin: Vec3,
    normal: Vec3,
    time: float,
    u: float,
    v: float,
) -> LightSample:
    light = light_at(scene.lights, light, time, local_array(Light, 1))
    sample = sample_lamp(light, origin, normal, u, v)
    return with_lamp_nodes(scene, context, light, origin, time, sample)


@kernel
def sample_chosen_light(
    scene: Scene,
    context: ShadingContext,
    light: Light,
    probability: float,
    origin: Vec3,
    normal: Vec3,
    time: float,
    u: float,
    v: float,
) -> LightSample:
    """The sample's density includes `probability`, that of the light's choice."""
    if light.kind == LightKind.TRIANGLES:
        sample = sample_triangles(scene, context, light, origin, time, u, v)
    elif light.kind == LightKind.WORLD:
        direction, pdf = sample_world_map(scene.lights.world_map, u, v)
        if dot(direction, normal) < 0:
            return no_light()
        sample = LightSample(direction, world_radiance(scene, context, direction), FAR, pdf, False)
    elif light.step_count > 0:
        sample = _sample_varying_lamp(scene, context, light, origin, normal, time, u, v)
    else:
        sample = sample_lamp(light, origin, normal, u, v)
    return with_choice(sample, probability)


@inline
def sample_light(
    scene: Scene, context: ShadingContext, origin: Vec3, normal: Vec3, time: float, randoms: Float4
) -> tuple[int, LightSample]:
    """A light's number, and a sample whose density includes the choice of that light."""
    number, probability = int(scene.lights.only_light), 1.0
    if number < 0:
        number, probability = choose_light(scene.lights.tree, origin, normal, randoms.z)
    if not probability > 0:
        return number, no_light()
    light = scene.lights.lights[number]
    return number, sample_chosen_light(
        scene, context, light, probability, origin, normal, time, randoms.x, randoms.y
    )


@kernel
def light_of_triangle(scene: Scene, instance: int, triangle: int) -> int:
    """The light that holds an emissive triangle, or -1."""
    lights, placed = scene.lights, scene.geometry.instances[instance]
    if placed.first_light < 0:
        return -1
    ranges = view(lights.object_ranges, 2 * placed.object, 2)
    triangles = view(lights.emissive_triangles, ranges[0], ranges[1])
    first, count = 0, len(triangles)
    while count > 1:
        half = count >> 1
        first = where(triangles[first + half] <= triangle, first + half, first)
        count -= half
    return placed.first_light + (first >> lights.run_shift) if triangles[first] == triangle else -1


@kernel
def world_pdf(scene: Scene, origin: Vec3, normal: Vec3, direction: Vec3) -> float:
    lights = scene.lights
    world = lights.lights[lights.world_light]
    if lights.tree[0].intensity.x == 0 or dot(direction, normal) < 0:
        return 0.0
    pdf = world_map_pdf(lights.world_map, direction)
    return pdf * choice_probability(lights.tree, world, origin, normal) if pdf > 0 else 0.0
