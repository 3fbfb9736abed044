"""Shadow linking: which objects stand in the way of an emitter that has a blocker collection.

An emitter belongs to a shadow set, and an object has a bit for each set that it blocks. Set 0 holds
the emitters that are not linked, and every object blocks it.
"""

from ...compiler import inline, noinline
from ..geometry.tables import ShadingPoint, object_of
from ..kinds import RayKind
from ..lights.tables import is_linked
from ..scene import Scene
from .media.volume_stack import WORLD, VolumeStack, leave_volume


@inline
def blocks(scene: Scene, instance: int, shadow_set: int) -> bool:
    return shadow_set == 0 or is_linked(shadow_set, object_of(scene.geometry, instance).blocks)


@inline
def ends_linked_rays(scene: Scene, instance: int, material: int) -> bool:
    """As in Cycles, a lobe's ray looks no further than an opaque object that no set lists.

    So a mirror shows no lamp through that object, even if it casts no shadow of the lamp.
    """
    is_opaque = not scene.shading.materials[material].may_be_transparent
    return is_opaque and not object_of(scene.geometry, instance).is_listed_blocker


@inline
def visibility_to_emitter(scene: Scene, point: ShadingPoint, shadow_set: int) -> int:
    """The kinds of ray that meet a surface on their way to an emitter."""
    visibility = object_of(scene.geometry, point.instance).visibility
    if shadow_set == 0:
        return visibility
    if visibility & RayKind.SHADOW and blocks(scene, point.instance, shadow_set):
        return RayKind.ALL
    is_end = ends_linked_rays(scene, point.instance, point.material)
    return visibility & ~RayKind.SHADOW if is_end else 0


@inline
def sets_cast_from(scene: Scene, point: ShadingPoint) -> int:
    """The shadow sets whose photons may scatter first at a point.

    Glass that does not block a light has passed it on already, so photons must not bring it again.
    """
    may_refract = scene.shading.materials[point.material].may_refract
    return object_of(scene.geometry, point.instance).blocks if may_refract else -1


@noinline
def leave_unlinked_volumes(scene: Scene, volumes: VolumeStack, shadow_set: int) -> None:
    """For a shadow ray that starts inside volumes, which need not block its light either."""
    for index in range(volumes.count - 1, -1, -1):
        instance = volumes.instances[index]
        if instance != WORLD and not blocks(scene, instance, shadow_set):
            leave_volume(volumes, instance)
