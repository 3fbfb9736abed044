"""Which medium lies on each side of a surface, where closed objects nest or overlap.

The object entered last gives the index. Open sheets refract against air, as in Cycles.
"""

from ....compiler import (
    Float4,
    Int4,
    Struct,
    inline,
    kernel,
    mask_bits,
    shuffle,
    trailing_zeros,
    where,
    with_lane,
)
from ...geometry.tables import ShadingPoint, object_of
from ...kinds import PrimitiveKind
from ...scene import Scene
from .volume_stack import VolumeStack, copy_volumes, enter_volume, holds_volume, leave_volume

_LANES = Int4(0, 1, 2, 3)
_NOT_INSIDE = 4


class Media(Struct):
    """What a path is inside."""

    # The objects that refract, the innermost in lane 0.
    instances: Int4  # -1 past the outermost.
    iors: Float4
    volumes: VolumeStack


@inline
def clear_media(media: Media) -> None:
    media.instances, media.volumes.count = Int4(-1), 0


@inline
def copy_media(copy: Media, media: Media) -> None:
    """Quicker than assigning, since most of the room for volumes is empty."""
    copy.instances, copy.iors = media.instances, media.iors
    copy_volumes(copy.volumes, media.volumes)


@inline
def _lane_of(media: Media, instance: int) -> int:
    return trailing_zeros(mask_bits(media.instances == instance) | 1 << _NOT_INSIDE)


@inline
def ior_at(media: Media, lane: int) -> float:
    return media.iors[lane] if media.instances[lane] >= 0 else 1.0


@inline
def is_submerged(media: Media, point: ShadingPoint) -> bool:
    """Whether this face of one medium lies inside another that was entered later."""
    return point.is_backfacing and 0 < _lane_of(media, point.instance) < _NOT_INSIDE


@inline
def ior_outside(scene: Scene, media: Media, point: ShadingPoint) -> float:
    """The index of refraction on the front side of a face."""
    if media.instances.x < 0:
        return 1.0
    lane = _lane_of(media, point.instance)
    if point.is_backfacing:
        return ior_at(media, 1) if lane == 0 else 1.0
    is_closed = object_of(scene.geometry, point.instance).is_closed
    return media.iors.x if is_closed and lane == _NOT_INSIDE else 1.0


@kernel
def enter_medium(
    scene: Scene, media: Media, instance: int, material: int, interior_ior: float
) -> None:
    """`interior_ior` is 0 for a surface that does not refract."""
    refracts = object_of(scene.geometry, instance).is_closed and interior_ior >= 1
    if holds_volume(scene, material):
        enter_volume(media.volumes, instance, material)
        refracts = interior_ior > 0
    if refracts and _lane_of(media, instance) == _NOT_INSIDE:
        media.instances = with_lane(shuffle(media.instances, 0, 0, 1, 2), 0, instance)
        media.iors = with_lane(shuffle(media.iors, 0, 0, 1, 2), 0, interior_ior)


@kernel
def leave_medium(media: Media, instance: int) -> None:
    is_outer = _lane_of(media, instance) <= _LANES
    outer_instances = with_lane(shuffle(media.instances, 1, 2, 3, 3), 3, -1)
    media.instances = where(is_outer, outer_instances, media.instances)
    media.iors = where(is_outer, shuffle(media.iors, 1, 2, 3, 3), media.iors)
    leave_volume(media.volumes, instance)


@inline
def cross_surface(scene: Scene, media: Media, point: ShadingPoint, interior_ior: float) -> None:
    if point.primitive != PrimitiveKind.TRIANGLE:
        return  # No ray would meet the far side, to leave by it.
    if point.is_backfacing:
        leave_medium(media, point.instance)
    else:
        enter_medium(scene, media, point.instance, point.material, interior_ior)
