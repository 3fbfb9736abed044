"""Finds what a path's ray hits. The device traces the rays, as many together as suits it."""

from ....compiler import inline
from ...scene import Scene
from ..queues import Stage
from ..state import Path, PathKind


@inline
def stage_after_hit(scene: Scene, path: Path) -> Stage:
    """Where a path goes once its `hit` has been filled in."""
    has_escaped = path.hit.instance < 0
    if path.kind == PathKind.CAMERA:
        may_meet_lamp = scene.lights.lamp_visibility & path.last_vertex.ray_kind != 0
        return Stage.SHADE_LIGHT if has_escaped or may_meet_lamp else Stage.SHADE_SURFACE
    if path.kind == PathKind.PHOTON:
        return Stage.FINISHED if has_escaped else Stage.SCATTER_PHOTON
    return Stage.FOLLOW_CHIEF
