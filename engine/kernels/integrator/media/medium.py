"""All the volumes along one ray, as one medium: an even part, and parts that vary."""

from typing import Annotated

from ....compiler import (
    Array,
    Int32,
    Struct,
    Vec3,
    float_as_bits,
    inline,
    kernel,
    local,
    maximum,
    noinline,
    view,
)
from ...closure import Closure
from ...geometry.ray import Ray, RayHistory
from ...geometry.surface import describe_volume_point
from ...geometry.tables import Instance, instance_at, object_of
from ...geometry.volume_attributes import density_scale
from ...kinds import ClosureKind, RayKind
from ...sampling.sobol import hashed_uniform, mix_seed
from ...scene import Scene, ShadingContext, closures_at
from ...spectrum import BLACK, Spectrum
from ...vector_math import FAR, transform_direction, transform_point
from ...volumes.majorants import Stretch, stretch_in_grid
from ...volumes.phase import Phase, add_phase_lobe, clear_phase, copy_phase
from .volume_stack import MAX_VOLUMES, WORLD, VolumeStack


class Coefficients(Struct):
    """Per unit length."""

    extinction: Spectrum
    emission: Spectrum
    phase: Phase


class _VaryingVolume(Struct):
    origin: Vec3  # The ray, in the instance's space.
    direction: Vec3
    instance: Int32
    material: Int32


class Medium(Struct):
    ray: Ray
    history: RayHistory
    scatters: bool
    emits: bool
    lit_by: int  # The light linking sets that reach it.
    seed: int  # For `draw`.
    even: Coefficients
    here: Coefficients  # Set by `evaluate_at`.
    varying_count: Int32
    varying: Annotated[Array[_VaryingVolume], MAX_VOLUMES]


@inline
def clear_coefficients(coefficients: Coefficients) -> None:
    coefficients.extinction, coefficients.emission = BLACK, BLACK
    clear_phase(coefficients.phase)


@kernel
def add_closures(coefficients: Coefficients, closures: Array[Closure]) -> None:
    for index in range(len(closures)):
        closure = closures[index]
        if closure.kind == ClosureKind.EMISSION:
            coefficients.emission += closure.emission_color * (
                closure.emission_strength * closure.weight
            )
        else:
            coefficients.extinction += maximum(closure.extinction, 0.0) * closure.weight
            add_phase_lobe(coefficients.phase, closure)


@inline
def add_varying_closures(coefficients: Coefficients, scene: Scene, context: ShadingContext) -> None:
    """Runs the program of the volume at the context's point."""
    closures = closures_at(scene, context)
    if context.point.instance != WORLD:
        scale = density_scale(scene.geometry, context.point.instance)
        for index in range(len(closures)):
            closures[index].weight *= scale  # A program's closures are copies.
    add_closures(coefficients, closures)


@noinline
def _add_varying(scene: Scene, medium: Medium, instance: int, material: int) -> None:
    ray, volume = medium.ray, medium.varying[medium.varying_count]
    medium.varying_count += 1
    volume.instance, volume.material = instance, material
    volume.origin, volume.direction = ray.origin, ray.direction
    if instance != WORLD:
        to_object = instance_at(scene.geometry, instance, ray.time, local(Instance)).to_object
        volume.origin = transform_point(to_object, ray.origin)
        volume.direction = transform_direction(to_object, ray.direction)
    # The ray's own bits seed its tracking. They follow from the sample, as all else does.
    bits = float_as_bits(ray.origin) ^ float_as_bits(ray.direction) * 0x2C1B3C6D
    medium.seed = mix_seed(mix_seed(mix_seed(medium.seed, bits.x), bits.y), bits.z)


@kernel
def describe_medium(
    scene: Scene, volumes: VolumeStack, ray: Ray, history: RayHistory, seed: int, medium: Medium
) -> None:
    medium.ray, medium.history, medium.seed = ray, history, seed
    medium.scatters, medium.emits, medium.lit_by, medium.varying_count = False, False, 0, 0
    clear_coefficients(medium.even)
    for index in range(volumes.count):
        instance, visibility, lit_by = volumes.instances[index], int(RayKind.ALL), -1
        if instance != WORLD:
            owner = object_of(scene.geometry, instance)
            visibility, lit_by = owner.visibility, owner.lit_by
        if not visibility & ray.visibility:
            continue  # A ray that cannot see a volume would never find its way out of it.
        surface = scene.shading.materials[volumes.materials[index]]
        medium.even.extinction += surface.absorption
        if surface.volume < 0:
            continue
        material = scene.shading.materials[surface.volume]
        medium.scatters |= material.may_scatter
        medium.emits |= material.may_emit
        medium.lit_by |= lit_by if material.may_scatter else 0
        if material.instruction_count > 0:
            _add_varying(scene, medium, instance, surface.volume)
        else:
            closures = view(scene.shading.closures, material.first_closure, material.closure_count)
            add_closures(medium.even, closures)


@inline
def draw(medium: Medium) -> float:
    """Another random number."""
    medium.seed += 0x9E3779B9
    return hashed_uniform(medium.seed, 0)


@inline
def position_at(medium: Medium, distance: float) -> Vec3:
    return medium.ray.origin + medium.ray.direction * distance


@noinline
def _evaluate_varying(
    scene: Scene, context: ShadingContext, medium: Medium, distance: float
) -> None:
    here, point = medium.here, context.point
    here.extinction, here.emission = medium.even.extinction, medium.even.emission
    copy_phase(here.phase, medium.even.phase)
    point.history, point.time = medium.history, medium.ray.time
    point.history.length += distance
    for index in range(medium.varying_count):
        volume, position = medium.varying[index], position_at(medium, distance)
        describe_volume_point(
            point, volume.instance, volume.material, position, -medium.ray.direction
        )
        add_varying_closures(here, scene, context)


@inline
def evaluate_at(
    scene: Scene, context: ShadingContext, medium: Medium, distance: float
) -> Coefficients:
    """The result lasts until the next call."""
    if medium.varying_count == 0:
        return medium.even
    _evaluate_varying(scene, context, medium, distance)
    return medium.here


@kernel
def stretch_at(scene: Scene, medium: Medium, start: float) -> Stretch:
    """Bounds on the parts that vary, from a distance along the ray up to where they next change."""
    end, least, spread, glow = FAR, BLACK, 0.0, 0.0
    for index in range(medium.varying_count):
        volume = medium.varying[index]
        own = stretch_in_grid(
            scene.volumes, volume.instance, volume.origin, volume.direction, start
        )
        end, least = min(end, own.end), least + own.least
        spread, glow = spread + own.spread, glow + own.glow
    return Stretch(end, least, spread, glow)
