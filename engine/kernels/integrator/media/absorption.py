"""The absorbing volumes that a ray is in. Where they overlap their coefficients add up."""

from typing import Annotated

from ....compiler import Array, Int32, Struct, exp, inline, kernel
from ...geometry.tables import ShadingPoint, object_of
from ...scene import Scene
from ...spectrum import BLACK, WHITE, Spectrum
from ...vector_math import max_component

MAX_ABSORBERS = 16  # Further ones are left out.


class Absorbers(Struct):
    count: Int32
    instances: Annotated[Array[Int32], MAX_ABSORBERS]
    materials: Annotated[Array[Int32], MAX_ABSORBERS]


@inline
def absorbs(scene: Scene, material: int) -> bool:
    return max_component(scene.shading.materials[material].absorption) > 0


@inline
def copy_absorbers(copy: Absorbers, absorbers: Absorbers) -> None:
    copy.count = absorbers.count
    for index in range(absorbers.count):
        copy.instances[index] = absorbers.instances[index]
        copy.materials[index] = absorbers.materials[index]


@inline
def leave_absorber(absorbers: Absorbers, instance: int) -> None:
    for index in range(absorbers.count):
        if absorbers.instances[index] == instance:
            absorbers.count -= 1
            absorbers.instances[index] = absorbers.instances[absorbers.count]
            absorbers.materials[index] = absorbers.materials[absorbers.count]
            break


@kernel
def enter_absorber(absorbers: Absorbers, instance: int, material: int) -> None:
    """An object that overlaps itself counts once."""
    leave_absorber(absorbers, instance)
    if absorbers.count < MAX_ABSORBERS:
        absorbers.instances[absorbers.count] = instance
        absorbers.materials[absorbers.count] = material
        absorbers.count += 1


@inline
def cross_absorber(scene: Scene, absorbers: Absorbers, point: ShadingPoint) -> None:
    """For a ray that goes through the surface at a point."""
    if point.is_backfacing:
        leave_absorber(absorbers, point.instance)
    elif absorbs(scene, point.material):
        enter_absorber(absorbers, point.instance, point.material)


@kernel
def _coefficient(scene: Scene, absorbers: Absorbers, visibility: int) -> Spectrum:
    geometry, total = scene.geometry, BLACK
    for index in range(absorbers.count):
        # A ray that cannot see a volume would never find its way out of it.
        if object_of(geometry, absorbers.instances[index]).visibility & visibility:
            total += scene.shading.materials[absorbers.materials[index]].absorption
    return total


@inline
def transmittance(scene: Scene, absorbers: Absorbers, visibility: int, distance: float) -> Spectrum:
    """The share of light that is left after a distance, by the Beer-Lambert law."""
    if absorbers.count == 0:
        return WHITE
    return exp(_coefficient(scene, absorbers, visibility) * -distance)
