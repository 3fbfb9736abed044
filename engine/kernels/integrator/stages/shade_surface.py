"""A camera path meets a surface: it collects the light there, and chooses where to go next."""

from ....compiler import inline, kernel
from ...film.passes import FilmPass
from ...geometry.tables import object_of
from ...scene import Scene
from ...spectrum import Spectrum
from ...vector_math import average, max_component
from ..estimators.direct_light import sample_direct_light
from ..estimators.emitter_hits import collect_emission
from ..estimators.gathering import find_photons, gather_photons
from ..media.stack import cross_surface, is_submerged
from ..params import IntegratorParams
from ..path import carry_on, pass_through, scale_throughput
from ..photon_mis import photon_map_of
from ..photons.photon_map import prefetch_entries
from ..queues import Stage
from ..ray_portals import chooses_portals, enter_portal
from ..recording.surfaces import catch_shadow, record_cover, record_surface, record_transparency
from ..scattering import scatter
from ..state import Path
from ..vertex import arrive, disperse, shade, skip_submerged_face
from ..workspace import Workspace


@inline
def _hold_out(params: IntegratorParams, work: Workspace, path: Path) -> Stage:
    """The opaque part of a holdout object cuts a hole in the film."""
    transparency = work.bsdf.transparency
    record_transparency(params, path, Spectrum(1 - average(transparency)))
    scale_throughput(path, transparency)
    if not max_component(path.throughput) > 0:
        return Stage.FINISHED
    return pass_through(path, work.surface.point)


@kernel
def shade_surface(scene: Scene, params: IntegratorParams, work: Workspace, path: Path) -> Stage:
    point, bsdf, camera = work.surface.point, work.bsdf, path.camera
    owner = object_of(scene.geometry, path.hit.instance)
    if owner.is_shadow_catcher and camera.sees_backdrop and camera.film_pass == FilmPass.COMBINED:
        catch_shadow(scene, params, work, path)
    if len(params.surface_counts) > 0:
        params.surface_counts[camera.pixel] += 1
    arrive(scene, work, path)
    if is_submerged(path.media, point):
        return skip_submerged_face(path, point)
    if scene.shading.materials[point.material].is_bare_boundary:
        cross_surface(scene, path.media, point, 0.0)
        return carry_on(path, point)
    find_photons(params, work, path)
    shade(scene, work, path)

    record_cover(params, path, bsdf.transparency)
    if camera.sees_backdrop and owner.is_holdout:
        return _hold_out(params, work, path)
    if camera.sees_backdrop and bsdf.holdout > 0:
        record_transparency(params, path, Spectrum(bsdf.holdout))
    if params.has_surface_passes:
        record_surface(scene, params, work, path)
    if max_component(abs(bsdf.emission)) > 0:
        collect_emission(scene, params, work, path)

    if path.history.depth < params.max_depth:
        disperse(scene, path, point, camera.weight)
        if bsdf.has_non_delta_lobe:
            if len(params.photon_maps) > 0:
                prefetch_entries(photon_map_of(params, path), work.photon_bucket)
            sample_direct_light(scene, params, work, path)
            gather_photons(params, work, path)
    elif not max_component(bsdf.transparency) + bsdf.portal_chance > 0:
        return Stage.FINISHED
    if bsdf.portal_chance > 0 and chooses_portals(work, path):
        return enter_portal(work, path)
    return scatter(scene, params, work, path)
