"""Starting a path, and moving it on to its next ray."""

import enum

from ...compiler import Float4, Vec3, inline, where
from ..bsdf import BsdfSample
from ..geometry.ray import Ray, RayHistory, clear_history
from ..geometry.surface import ray_start
from ..geometry.tables import ShadingPoint, is_on_curve
from ..kinds import RayKind
from ..sampling.sobol import sobol
from ..spectrum import WHITE, Spectrum
from ..vector_math import FAR, ZERO
from .media.stack import clear_media
from .photon_mis import scale_mis, start_mis
from .queues import Queues, Stage, new_path
from .state import Path, PathKind

MAX_TRANSPARENT_DEPTH = 256
_MAX_VERTICES = 4096
INDIRECT_RAYS = RayKind.DIFFUSE | RayKind.GLOSSY | RayKind.TRANSMISSION | RayKind.VOLUME_SCATTER


class Purpose(enum.IntEnum):
    """Each has its own group of Sobol dimensions at each vertex."""

    SCATTERING = 0
    LIGHTS = 1
    PORTALS = 2
    # Each row of three lies beyond all the groups of the row before.
    TRACKING, LIGHTS_ALONG_RAY, LIGHTS_AT_SCATTERING = range(1 << 15, (1 << 15) + 3)
    PHASE, SUBSURFACE, WALK = range(2 << 15, (2 << 15) + 3)


_PURPOSES_IN_ROW = 3


@inline
def start_path(
    queues: Queues, kind: PathKind, origin: Vec3, direction: Vec3, max_distance: float, time: float
) -> Path:
    """Sets what all kinds of path have, but for the random numbers, the wavelength and the tint."""
    path = new_path(queues)
    ray, vertex = path.ray, path.last_vertex
    ray_kind = RayKind.DIFFUSE if kind == PathKind.PHOTON else RayKind.CAMERA
    ray.origin, ray.direction, ray.max_distance, ray.time = origin, direction, max_distance, time
    ray.visibility, ray.skipped_instance = ray_kind, -1
    vertex.position, vertex.normal, vertex.ray_kind = origin, ZERO, ray_kind
    vertex.lit_by, vertex.pdf = -1, 0.0
    clear_history(path.history, ray_kind)
    path.history.length = 0.0
    path.kind, path.throughput, path.is_dispersed = kind, WHITE, False
    path.vertex_number = 1
    start_mis(path.mis)
    clear_media(path.media)
    return path


@inline
def scale_throughput(path: Path, factor: Spectrum) -> None:
    path.throughput *= factor
    scale_mis(path.mis, factor)


@inline
def randoms_for(path: Path, purpose: Purpose, count: int, index: int) -> Float4:
    """Set `index` of `count`, for one purpose at the path's present vertex."""
    group = _PURPOSES_IN_ROW * path.vertex_number + purpose
    return sobol(path.seed, path.sample * count + index, group)


@inline
def history_to_light(path: Path, kind: RayKind, history: RayHistory) -> None:
    """For a ray towards a light that the path samples. As in Cycles, it counts as a bounce."""
    own = path.history
    clear_history(history, kind)
    history.depth, history.diffuse_depth = own.depth + 1, own.diffuse_depth
    history.glossy_depth, history.transmission_depth = own.glossy_depth, own.transmission_depth
    history.transparent_depth, history.portal_depth = own.transparent_depth, own.portal_depth


@inline
def leave_from(ray: Ray, point: ShadingPoint, side: Vec3) -> None:
    """Starts a ray just clear of a surface, on the side that a direction points to."""
    ray.origin = ray_start(point, side)
    ray.skipped_instance, ray.skipped_triangle = point.instance, point.triangle


@inline
def carry_on(path: Path, point: ShadingPoint) -> Stage:
    """Takes the same ray on past the surface that it hit."""
    leave_from(path.ray, point, path.ray.direction)
    path.ray.max_distance -= path.hit.distance
    path.history.length += path.hit.distance
    path.vertex_number += 1
    goes_on = path.history.transparent_depth < MAX_TRANSPARENT_DEPTH
    return Stage.INTERSECT if goes_on and path.vertex_number < _MAX_VERTICES else Stage.FINISHED


@inline
def pass_through(path: Path, point: ShadingPoint) -> Stage:
    """Likewise, for a surface that counts as a transparent one."""
    path.history.transparent_depth += 1
    return carry_on(path, point)


@inline
def rival_of_lights(point: ShadingPoint, bsdf_pdf: float) -> float:
    """A BSDF's density, as it is weighed against a light's.

    Where the BSDF of a curve is strong, each light sample stands for several shadow rays.
    """
    return bsdf_pdf * where(is_on_curve(point), 0.25, 1.0)


@inline
def bounce(path: Path, point: ShadingPoint, sample: BsdfSample) -> None:
    """Starts the ray that a scattering sends out."""
    ray, vertex, history, kind = path.ray, path.last_vertex, path.history, sample.ray_kind
    leave_from(ray, point, sample.direction)
    ray.direction, ray.max_distance = sample.direction, FAR
    vertex.position, vertex.ray_kind = point.position, kind
    vertex.pdf = 0.0 if sample.is_delta else rival_of_lights(point, sample.pdf)

    history.kind, history.length = kind, 0.0
    if kind == RayKind.TRANSMISSION:
        history.kind |= RayKind.DIFFUSE if sample.is_diffuse else RayKind.GLOSSY
    history.is_singular, history.is_reflection = sample.is_delta, not sample.is_transmitted
    path.vertex_number += 1
    history.depth += 1
    history.diffuse_depth += kind == RayKind.DIFFUSE
    history.glossy_depth += kind == RayKind.GLOSSY
    history.transmission_depth += sample.is_transmitted
