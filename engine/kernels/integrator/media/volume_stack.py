"""The volumes that a ray is in. Where they overlap, their coefficients add up."""

from typing import Annotated

from ....compiler import Array, Int32, Struct, inline, kernel
from ...geometry.tables import ShadingPoint
from ...kinds import PrimitiveKind
from ...scene import Scene

MAX_VOLUMES = 16  # Further ones are left out.
WORLD = -1  # In place of an instance.


class VolumeStack(Struct):
    count: Int32
    instances: Annotated[Array[Int32], MAX_VOLUMES]
    materials: Annotated[Array[Int32], MAX_VOLUMES]  # Of their surfaces.


@inline
def holds_volume(scene: Scene, material: int) -> bool:
    return scene.shading.materials[material].holds_volume


@inline
def copy_volumes(copy: VolumeStack, volumes: VolumeStack) -> None:
    copy.count = volumes.count
    for index in range(volumes.count):
        copy.instances[index] = volumes.instances[index]
        copy.materials[index] = volumes.materials[index]


@inline
def leave_volume(volumes: VolumeStack, instance: int) -> None:
    for index in range(volumes.count):
        if volumes.instances[index] == instance:
            volumes.count -= 1
            volumes.instances[index] = volumes.instances[volumes.count]
            volumes.materials[index] = volumes.materials[volumes.count]
            break


@kernel
def enter_volume(volumes: VolumeStack, instance: int, material: int) -> None:
    """An object that overlaps itself counts once."""
    leave_volume(volumes, instance)
    if volumes.count < MAX_VOLUMES:
        volumes.instances[volumes.count] = instance
        volumes.materials[volumes.count] = material
        volumes.count += 1


@inline
def enter_world_volume(scene: Scene, volumes: VolumeStack) -> None:
    if scene.volumes.world_material >= 0:
        enter_volume(volumes, WORLD, scene.volumes.world_material)


@inline
def cross_boundary(scene: Scene, volumes: VolumeStack, point: ShadingPoint) -> None:
    """For a ray that goes through the surface at a point."""
    if point.is_backfacing:
        leave_volume(volumes, point.instance)
    elif holds_volume(scene, point.material) and point.primitive == PrimitiveKind.TRIANGLE:
        enter_volume(volumes, point.instance, point.material)
