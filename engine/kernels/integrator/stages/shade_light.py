"""A camera path collects the lamps along its ray, and the world if the ray hit nothing."""

from ....compiler import kernel
from ...scene import Scene
from ..estimators.emitter_hits import collect_lamps, collect_world, transmittance_along
from ..estimators.shadow_linking import collect_linked_emitters
from ..params import IntegratorParams
from ..queues import Stage
from ..recording.surfaces import record_escape_to_world, record_transparency
from ..state import Path
from ..workspace import Workspace


@kernel
def shade_light(scene: Scene, params: IntegratorParams, work: Workspace, path: Path) -> Stage:
    if scene.lights.lamp_visibility & path.last_vertex.ray_kind:
        collect_lamps(scene, params, work, path)
        collect_linked_emitters(scene, params, work, path)
    if path.hit.instance < 0:
        surviving = transmittance_along(scene, work, path, path.hit.distance)
        if params.has_surface_passes:
            record_escape_to_world(scene, params, work, path, surviving)
        if path.camera.sees_backdrop and params.has_transparent_film:
            record_transparency(params, path, surviving)
        else:
            collect_world(scene, params, work, path, surviving)
    if path.media.volumes.count > 0:
        return Stage.SHADE_VOLUME
    return Stage.SHADE_SURFACE if path.hit.instance >= 0 else Stage.FINISHED
