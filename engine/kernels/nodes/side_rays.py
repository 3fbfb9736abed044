"""Instructions that look round the point by rays of their own: Ambient Occlusion, Bevel, Raycast.

The interpreter leaves 0 for each of them, which means that nothing was found. As in Cycles, that
stands where a material is run for a shadow ray or a light sample. Where a path has hit the surface,
the program pauses at the instruction, and this file gives the real value. So the interpreter needs
no BVH, and other materials pay nothing.
"""

from ...compiler import Array, Float4, Vec3, inline, local, local_array, noinline, view, where
from ..bvh.hits import describe_hit
from ..bvh.layout import CacheLine
from ..bvh.state import Traversal
from ..bvh.traverse import find_any, find_any_within, find_nearest, find_nearest_within, find_next
from ..cameras import Camera
from ..closure import Closure
from ..geometry.ray import Ray
from ..geometry.surface import ray_start
from ..geometry.tables import Geometry, ShadingPoint
from ..kinds import PrimitiveKind, RayKind
from ..sampling.distributions import sample_cosine
from ..sampling.probes import probe_across, probe_weight
from ..sampling.shading import ShadingPurpose, ShadingSeed, shading_randoms
from ..vector_math import (
    FAR,
    ZERO,
    around,
    dot,
    length,
    normalize,
)
from .instruction_set import HitValue, Op
from .interpreter import Shading, ShadingScratch, operand, run_program
from .surface import attribute_value, generated

_BATCH = 8  # Rays that are traced together. Their states take 20 KB of stack.
_ROUNDING_OFFSETS = 4


@inline
def _aim(ray: Ray, point: ShadingPoint, origin: Vec3, direction: Vec3, distance: float) -> None:
    """The ray cannot hit the point's own triangle, which is marked as the one that it leaves."""
    ray.origin, ray.direction, ray.max_distance, ray.time = origin, direction, distance, point.time
    ray.skipped_instance, ray.skipped_triangle = point.instance, point.triangle


@noinline
def _occlusion(
    geometry: Geometry,
    bvh: Array[CacheLine],
    point: ShadingPoint,
    seed: ShadingSeed,
    normal: Vec3,
    settings: Float4,
) -> float:
    """The share of a cosine-weighted hemisphere that is blocked by things that cast shadows."""
    distance, count, is_local = min(settings.x, FAR), int(settings.y), settings.z != 0
    if not (distance > 0 and dot(normal, normal) > 0):
        return 0.0
    states, blocked = local_array(Traversal, _BATCH), 0
    for first in range(0, count, _BATCH):
        batch = view(states, 0, min(count - first, _BATCH))
        for index in range(len(batch)):
            randoms = shading_randoms(seed, ShadingPurpose.OCCLUSION, count, first + index)
            direction = around(normal, sample_cosine(Vec3(randoms)))
            _aim(batch[index].ray, point, ray_start(point, direction), direction, distance)
            batch[index].ray.visibility = RayKind.SHADOW
        if is_local:
            find_any_within(geometry, bvh, batch)
        else:
            find_any(geometry, bvh, batch)
        for index in range(len(batch)):
            blocked += batch[index].hit.instance >= 0
    return blocked / count


@inline
def _bevel_falloff(fraction: float) -> float:
    """How much a normal counts, at a fraction of the radius."""
    return max(1 - fraction, 0.0) ** 3


@inline
def _sample_bevel_falloff(u: float) -> float:
    """A fraction of the radius, for points on a disc. Its CDF is a quintic, solved by bisection."""
    x, step = 0.5, 0.25
    for _ in range(10):
        x += where(1 - (1 - x) ** 4 * (1 + 4 * x) < u, step, -step)
        step /= 2
    return x


@noinline
def _bevel(
    geometry: Geometry,
    bvh: Array[CacheLine],
    point: ShadingPoint,
    seed: ShadingSeed,
    radius: float,
    count: int,
) -> Vec3:
    """How far the mean normal of the surface nearby is from the point's own."""
    is_blurred = point.history.diffuse_depth > 0  # Cycles leaves these edges sharp too.
    if is_blurred or point.primitive != PrimitiveKind.TRIANGLE or not 0 < radius < FAR:
        return ZERO
    up = point.geometric_normal
    probes, other, total = local_array(Traversal, 1), local(ShadingPoint), ZERO
    probe = probes[0]
    for index in range(count):
        randoms = shading_randoms(seed, ShadingPurpose.BEVEL, count, index)
        aside = _sample_bevel_falloff(randoms.y)
        start, direction, reach = probe_across(up, radius, aside * radius, randoms.x, randoms.z)
        _aim(probe.ray, point, point.position + start, direction, reach)
        probe.ray.skipped_triangle, probe.wants_next = -1, True
        find_any_within(geometry, bvh, probes)
        while probe.hit.instance >= 0:
            describe_hit(geometry, bvh, probe.ray, probe.hit, other)
            weight = _bevel_falloff(length(other.position - point.position) / radius)
            weight *= probe_weight(up, direction, other.geometric_normal) / _bevel_falloff(aside)
            is_turned = other.is_backfacing != point.is_backfacing
            total += other.normal * (-weight if is_turned else weight)
            find_next(geometry, bvh, probes)
    return normalize(total) - point.normal if dot(total, total) > 0 else ZERO


@noinline
def _raycast(
    geometry: Geometry,
    bvh: Array[CacheLine],
    point: ShadingPoint,
    key: int,
    origin: Vec3,
    direction: Vec3,
    settings: Float4,
) -> Float4:
    """`key` is the attribute's, for the `HitValue`s that read one."""
    reach, is_local, wanted = min(settings.x, FAR), settings.y != 0, int(settings.z)
    scale = length(direction)  # Distances are in units of this, as in Cycles.
    if not (reach > 0 and 1 / FAR < scale < FAR and length(origin) < FAR):
        return Float4(0.0)
    states, other = local_array(Traversal, 1), local(ShadingPoint)
    ray, hit, shift = states[0].ray, states[0].hit, origin - point.position
    # The Bump node asks again a little way across the surface. Those rays leave it too.
    is_leaving = abs(dot(shift, point.geometric_normal)) <= _ROUNDING_OFFSETS * point.offset
    is_leaving &= length(shift) <= 2 * point.footprint
    start = ray_start(point, direction) + shift if is_leaving else origin
    _aim(ray, point, start, direction * (1 / scale), min(reach * scale, FAR))
    ray.visibility = RayKind.ALL
    if not is_leaving:
        ray.skipped_triangle = -1
    if is_local:
        find_nearest_within(geometry, bvh, states)
    else:
        find_nearest(geometry, bvh, states)
    if hit.instance < 0:
        return Float4(0.0)
    if wanted == HitValue.SUMMARY:
        return Float4(1.0, hit.instance == point.instance, hit.distance / scale, 0.0)
    describe_hit(geometry, bvh, ray, hit, other)
    if wanted == HitValue.NORMAL:
        return Float4(other.normal)
    if wanted == HitValue.GENERATED:
        return Float4(generated(geometry, other, key, Float4(0.0), other.position))
    return attribute_value(geometry, other, key, Float4(0.0))


@noinline
def evaluate_with_side_rays(
    shading: Shading,
    geometry: Geometry,
    bvh: Array[CacheLine],
    camera: Camera,
    point: ShadingPoint,
    scratch: ShadingScratch,
    seed: ShadingSeed,
) -> Array[Closure]:
    """`evaluate_material`, with real values for the instructions of this file."""
    registers, constants = scratch.registers, shading.constants
    material = shading.materials[point.material]
    index, end = material.first_instruction, material.first_instruction + material.instruction_count
    count = 0
    while True:
        index, count = run_program(shading, geometry, camera, point, scratch, index, count, True)
        if index == end:
            return view(scratch.closures, 0, count)
        instruction = shading.instructions[index]
        a = operand(registers, constants, instruction.a)
        b = operand(registers, constants, instruction.b)
        if instruction.op == Op.OCCLUSION:
            value = Float4(_occlusion(geometry, bvh, point, seed, Vec3(a), b))
        elif instruction.op == Op.BEVEL:
            value = Float4(_bevel(geometry, bvh, point, seed, a.x, instruction.mode))
        else:
            c = operand(registers, constants, instruction.c)
            value = _raycast(geometry, bvh, point, instruction.mode, Vec3(a), Vec3(b), c)
        registers[instruction.target] = value
        index += 1
