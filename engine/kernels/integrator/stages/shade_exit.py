"""A camera path comes out from under a surface, which scatters it as white matte paint would."""

from ....compiler import Vec3, inline, noinline, view
from ...bsdf import build_bsdf
from ...bsdf.lobes import LobeKind
from ...bvh.hits import describe_hit
from ...geometry.surface import ray_start
from ...geometry.tables import object_of
from ...kinds import ClosureKind
from ...scene import Scene
from ...spectrum import WHITE
from ...vector_math import ZERO
from ..estimators.direct_light import sample_direct_light
from ..estimators.gathering import find_photons, gather_photons
from ..media_search import find_media
from ..params import IntegratorParams
from ..queues import Stage
from ..scattering import scatter
from ..state import Path
from ..vertex import shade
from ..workspace import Workspace


@inline
def _bumped_normal(scene: Scene, work: Workspace, path: Path) -> Vec3:
    """Not of unit length. Zero stands for the surface's own."""
    shade(scene, work, path)
    normal = ZERO
    for index in range(work.bsdf.lobe_count):
        lobe = work.bsdf.lobes[index]
        normal += lobe.normal * (lobe.chance if lobe.kind == LobeKind.SUBSURFACE else 0.0)
    return normal


@noinline
def shade_exit(scene: Scene, params: IntegratorParams, work: Workspace, path: Path) -> Stage:
    """The path's ray comes to the exit from outside."""
    point, closures = work.surface.point, view(work.surface.scratch.closures, 0, 1)
    describe_hit(scene.geometry, scene.bvh, path.ray, path.hit, point)
    if scene.volumes.are_present:  # It may have walked into or out of one.
        outside = ray_start(point, point.outgoing)
        find_media(scene, work, path.media, outside, path.ray.time, path.ray.visibility)
    normal = _bumped_normal(scene, work, path) if path.walk.has_bump else ZERO
    paint = closures[0]
    paint.kind, paint.weight, paint.color = ClosureKind.DIFFUSE, 1.0, WHITE
    paint.normal, paint.roughness = normal, 0.0
    point.outgoing, point.history = point.normal, path.history
    build_bsdf(work.bsdf, closures, point, path.wavelength_nm, 1.0)
    work.bsdf.terminator_offset = object_of(
        scene.geometry, point.instance
    ).terminator_shading_offset
    work.medium_left = -1
    find_photons(params, work, path)
    sample_direct_light(scene, params, work, path)
    gather_photons(params, work, path)
    return scatter(scene, params, work, path)
