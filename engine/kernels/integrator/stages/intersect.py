"""Finds what a path's ray hits. The device traces the rays, as many together as suits it."""

from ....compiler import inline
from ...scene import Scene
from ..queues import Stage
from ..state import Path, PathKind


@inline
def stage_after_hit(scene: Scene, path: Path) -> Stage:
    """Where a path goes once its `hit` has been filled in."""
    has_escaped, is_in_volume = path.hit.instance < 0, path.media.volumes.count > 0
    if path.kind == PathKind.CAMERA:
        if has_escaped or scene.lights.lamp_visibility & path.last_vertex.ray_kind != 0:
            return Stage.SHADE_LIGHT
        return Stage.SHADE_VOLUME if is_in_volume else Stage.SHADE_SURFACE
    if path.kind == PathKind.CHIEF_RAY:
        return Stage.FOLLOW_CHIEF
    if is_in_volume:
        return Stage.ATTENUATE_PHOTON
    return Stage.FINISHED if has_escaped else Stage.SCATTER_PHOTON
