"""A chief ray writes the passes of its first opaque surface, then looks on through glass."""

from ....compiler import Float4, Vec3, inline, noinline
from ...bsdf import strongest_delta
from ...cameras import axial_depth
from ...film.buffer import add_to_pass, has_pass, set_value
from ...film.passes import FilmPass
from ...geometry.tables import ShadingPoint, object_of
from ...nodes.surface import attribute_value
from ...scene import Scene
from ...vector_math import average, length
from ..media.stack import ior_at
from ..params import IntegratorParams
from ..path import pass_through
from ..queues import Stage
from ..ray_portals import enter_portal
from ..recording.surfaces import shows_in_data_passes
from ..recording.vectors import record_sky_vectors, record_vectors
from ..state import ChiefRayState, Path
from ..vertex import arrive, depart, shade
from ..workspace import Workspace
from .start_chief import NOTHING_HIT

_MAX_BOUNCES = 16


@inline
def _write_passes(
    scene: Scene, params: IntegratorParams, chief: ChiefRayState, point: ShadingPoint
) -> None:
    """Those whose source is `Source.CHIEF_RAY`."""
    film, pixel, geometry = params.film, chief.pixel, scene.geometry
    owner, material = object_of(geometry, point.instance), scene.shading.materials[point.material]
    add_to_pass(film, pixel, FilmPass.POSITION, point.position)
    set_value(film, pixel, FilmPass.DEPTH, axial_depth(scene.camera, point.position))
    set_value(film, pixel, FilmPass.RANGE, chief.range)
    set_value(film, pixel, FilmPass.OBJECT_INDEX, owner.pass_index)
    set_value(film, pixel, FilmPass.MATERIAL_INDEX, material.pass_index)
    if has_pass(film, FilmPass.VECTOR):
        record_vectors(scene, params, pixel, point)
    if params.uv_key >= 0:
        uv = attribute_value(geometry, point, params.uv_key, Float4(0.0))
        add_to_pass(film, pixel, FilmPass.UV, Vec3(uv.x, uv.y, uv.w))


@noinline
def follow_chief(scene: Scene, params: IntegratorParams, work: Workspace, path: Path) -> Stage:
    chief, point = path.chief_ray, work.surface.point
    if path.hit.instance < 0:
        # With nothing to see in or through them, glass and mirrors are the subject themselves.
        set_value(params.film, chief.pixel, FilmPass.APPARENT_RANGE, chief.range)
        if has_pass(params.film, FilmPass.VECTOR) and chief.range == NOTHING_HIT:
            record_sky_vectors(scene, params, chief.pixel, path.ray.direction)
        return Stage.FINISHED
    # Things in a denser medium than the camera's look nearer by the ratio of the indices.
    chief.apparent_range += path.hit.distance * chief.camera_ior / ior_at(path.media, 0)
    set_value(params.film, chief.pixel, FilmPass.APPARENT_RANGE, chief.apparent_range)
    arrive(scene, work, path)
    shade(scene, work, path)
    if work.bsdf.portal_chance > 0.5:
        return enter_portal(work, path)
    if chief.range == NOTHING_HIT:
        if not shows_in_data_passes(params, work):
            return pass_through(path, point)
        chief.range = length(point.position - chief.origin)
        _write_passes(scene, params, chief, point)

    sample = strongest_delta(work.bsdf)
    if average(sample.weight) <= 0.5 or path.history.depth == _MAX_BOUNCES:
        return Stage.FINISHED
    if not sample.is_transparent:
        path.ray.visibility = sample.ray_kind
    return depart(scene, work, path, sample)
