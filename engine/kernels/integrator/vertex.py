"""What happens to every kind of path where it meets a surface: it arrives, shades and departs."""

from ...compiler import Vec3, inline, where
from ..bsdf import BsdfSample, build_bsdf
from ..bvh.hits import describe_hit
from ..bvh.layout import CATCHER_SHIFT
from ..cameras import pixel_footprint
from ..film.passes import FilmPass
from ..geometry.tables import ShadingPoint, object_of
from ..sampling.shading import ShadingSeed
from ..sampling.wavelengths import wavelength_response
from ..scene import Scene, closures_at_vertex
from ..vector_math import ZERO
from .media.stack import cross_surface, ior_outside, leave_medium
from .media_search import join_touching_faces
from .path import bounce, pass_through
from .queues import Stage
from .state import Path
from .workspace import Workspace


@inline
def arrive(scene: Scene, work: Workspace, path: Path) -> None:
    """Describes the path's hit in `work.surface`."""
    describe_hit(scene.geometry, scene.bvh, path.ray, path.hit, work.surface.point)
    work.medium_left = -1
    if path.media.instances.x >= 0 and scene.geometry.instances[path.hit.instance].touches_medium:
        work.medium_left = join_touching_faces(scene, work, path)


@inline
def skip_submerged_face(path: Path, point: ShadingPoint) -> Stage:
    """For a face that lies inside another medium, and so is no boundary."""
    leave_medium(path.media, point.instance)
    return pass_through(path, point)


@inline
def shade(scene: Scene, work: Workspace, path: Path) -> None:
    """Runs the material at `work.surface` and builds `work.bsdf`."""
    point, bsdf = work.surface.point, work.bsdf
    point.history = path.history
    point.history.length += path.hit.distance
    point.footprint = pixel_footprint(scene.camera, point.position)
    bsdf.seed = ShadingSeed(path.seed, path.sample, path.vertex_number)
    closures = closures_at_vertex(scene, work.surface, bsdf.seed)
    outside_ior = ior_outside(scene, path.media, point)
    build_bsdf(bsdf, closures, point, path.wavelength_nm, outside_ior)
    if outside_ior != 1 and 0 < bsdf.interior_ior < 1:
        # An index under 1 is how Cycles users write a ratio, such as a bubble's in water.
        build_bsdf(bsdf, closures, point, path.wavelength_nm, 1.0)
    bsdf.terminator_offset = object_of(scene.geometry, point.instance).terminator_shading_offset


@inline
def disperse(scene: Scene, path: Path, point: ShadingPoint, weight: float) -> None:
    """From its first dispersive surface on, a path has the colour of its one wavelength."""
    if scene.shading.materials[point.material].is_dispersive and not path.is_dispersed:
        path.is_dispersed = True
        path.tint = wavelength_response(scene.observer, path.wavelength_nm) * weight


@inline
def depart(scene: Scene, work: Workspace, path: Path, sample: BsdfSample) -> Stage:
    """Sends the path along a sampled direction, into or out of a medium if it crosses over."""
    point = work.surface.point
    if sample.is_transmitted or sample.is_transparent:
        if work.medium_left >= 0:
            leave_medium(path.media, work.medium_left)
        interior_ior = 0.0 if sample.is_transparent else work.bsdf.interior_ior
        cross_surface(scene, path.media, point, interior_ior)
    if sample.is_transparent:
        return pass_through(path, point)
    bounce(path, point, sample)
    return Stage.INTERSECT


@inline
def lit_side(work: Workspace) -> Vec3:
    """The normal to give the light tree. The smooth one lets light reach round a mesh's facets."""
    return ZERO if work.bsdf.has_non_delta_transmission else work.surface.point.normal


@inline
def visibility_for(path: Path, ray_kind: int) -> int:
    """The path that renders shadow catchers alone has visibility bits that only they carry."""
    return ray_kind << where(path.camera.film_pass == FilmPass.CATCHER_ALONE, CATCHER_SHIFT, 0)
