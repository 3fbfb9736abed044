"""The state of one path, from the camera or from a light."""

import enum

from ...compiler import Float4, Int4, Int16, Int32, Struct, UInt32, Vec3, inline
from ..bsdf import BsdfSample
from ..emitters.sampling import LIGHT_SAMPLE, clear_ray_history
from ..geometry.surface import ray_start
from ..geometry.tables import ShadingPoint
from ..kinds import RayKind
from ..sampling.sobol import sobol
from ..vector_math import FAR, ONE, ZERO
from .media.absorption import Absorbers

MAX_TRANSPARENT_DEPTH = 256
INDIRECT_RAYS = RayKind.DIFFUSE | RayKind.GLOSSY | RayKind.TRANSMISSION


class Purpose(enum.IntEnum):
    SCATTERING = 0
    LIGHTS = 1
    PORTALS = 2


class Media(Struct):
    """What a path is inside."""

    # The objects that refract, the innermost in lane 0.
    instances: Int4  # -1 past the outermost.
    indices: Float4  # Of refraction.
    absorbers: Absorbers


class Path(Struct):
    # The next ray.
    start: Vec3
    direction: Vec3
    max_distance: float
    time: float
    visibility: Int32
    skipped_instance: Int32
    skipped_triangle: Int32

    seed: UInt32
    sample: int
    throughput: Vec3
    # Parts of the throughput, by the lobes that made them. See docs/architecture.md.
    all_sharp: Vec3  # No lobe was soft, so no photon can help.
    after_soft: Vec3  # The last lobe gathered photons: it was soft, or the first to blur.
    after_caustic: Vec3  # A soft lobe, then only sharp ones.
    by_photons: Vec3  # The same, if the last may be any of a metal's: photons bring this light too.
    # At the point where photons are gathered: for the two `after` parts, and for `by_photons`.
    gather_etendue: Vec3
    by_photons_etendue: Vec3
    tint: Vec3  # The camera's weight, times the wavelength's colour once that matters.

    # The last scattering. Transparent surfaces do not count.
    origin: Vec3
    normal: Vec3  # As given to the light tree.
    lit_by: int
    pdf: float  # 0 after the camera or a delta lobe.
    travelled: float  # From `origin` to `start`.
    ray_kind: RayKind
    is_reflection: bool
    is_diffuse: bool
    caster: Int32  # Its instance.
    caster_lobe_sr: float

    is_dispersed: bool
    is_specular: bool  # Every lobe so far was a delta.
    needs_guides: bool  # The denoiser's albedo and normal are still to be written.
    needs_normal: bool  # So is the Normal pass.
    # It has come straight from the camera, or through Transparent Glass. So a transparent film,
    # holdouts and shadow catchers act on it.
    sees_backdrop: bool
    wavelength_nm: float
    camera_weight: float
    target: Int32  # A camera path's pixel, or the patch that a photon was aimed at.
    layer: Int16
    photon_map: Int16  # Which of the tracer's it gathers from.
    splits_left: Int16
    depth: Int16
    diffuse_depth: Int16
    glossy_depth: Int16
    transmission_depth: Int16
    transparent_depth: Int16
    # Photons only.
    power: Vec3  # As emitted.
    light: Int32
    source_brightness: float
    etendue: float
    light_pdf: float  # With which its light was sampled; FAR for a lamp with no size.
    # The kinds of ray by which a camera path could travel its present leg the other way.
    seen_by: Int32
    media: Media


@inline
def clear_media(media: Media) -> None:
    media.instances, media.absorbers.count = Int4(-1), 0


@inline
def begin_path(path: Path, start: Vec3, direction: Vec3, ray_kind: RayKind) -> None:
    path.start, path.origin, path.direction, path.normal = start, start, direction, ZERO
    path.visibility, path.ray_kind, path.skipped_instance = ray_kind, ray_kind, -1
    path.throughput, path.all_sharp = ONE, ONE
    path.after_soft, path.after_caustic, path.by_photons = ZERO, ZERO, ZERO
    path.gather_etendue = ONE
    path.lit_by, path.pdf, path.travelled = -1, 0.0, 0.0
    path.is_reflection, path.is_diffuse, path.is_dispersed = False, False, False
    path.depth, path.diffuse_depth, path.glossy_depth = 0, 0, 0
    path.transmission_depth, path.transparent_depth = 0, 0
    clear_media(path.media)


@inline
def scale_throughput(path: Path, factor: Vec3) -> None:
    path.throughput *= factor
    path.all_sharp *= factor
    path.after_soft *= factor
    path.after_caustic *= factor
    path.by_photons *= factor


@inline
def randoms_for(path: Path, purpose: Purpose, count: int, index: int) -> Float4:
    """Set `index` of `count`, for one of three purposes at the path's present vertex."""
    group = 3 * (1 + path.depth + path.transparent_depth) + purpose
    return sobol(path.seed, path.sample * count + index, group)


@inline
def _record_depths(path: Path, point: ShadingPoint) -> None:
    point.depth, point.diffuse_depth = path.depth, path.diffuse_depth
    point.glossy_depth, point.transmission_depth = path.glossy_depth, path.transmission_depth
    point.transparent_depth = path.transparent_depth


@inline
def record_history(path: Path, point: ShadingPoint, distance: float) -> None:
    """What the Light Path node sees at the end of the path's ray."""
    point.ray_kind, point.ray_length = path.ray_kind, path.travelled + distance
    if path.ray_kind == RayKind.TRANSMISSION:  # It is a diffuse or a glossy ray as well.
        point.ray_kind |= RayKind.DIFFUSE if path.is_diffuse else RayKind.GLOSSY
    point.is_singular, point.is_reflection = path.pdf == 0 and path.depth > 0, path.is_reflection
    _record_depths(path, point)


@inline
def record_light_sample(path: Path, point: ShadingPoint) -> None:
    """What it sees on a light that the path samples: one more bounce, but of no kind."""
    clear_ray_history(point, LIGHT_SAMPLE)
    _record_depths(path, point)
    point.depth += 1


@inline
def pass_through(path: Path, point: ShadingPoint, distance: float) -> bool:
    """Carries the same ray on past a surface. False if it has passed too many."""
    path.start = ray_start(point, path.direction)
    path.skipped_instance, path.skipped_triangle = point.instance, point.triangle
    path.travelled += distance
    path.max_distance -= distance
    path.transparent_depth += 1
    return path.transparent_depth < MAX_TRANSPARENT_DEPTH


@inline
def turn(path: Path, point: ShadingPoint, sample: BsdfSample) -> None:
    """Starts the ray that a scattering sends out."""
    kind = sample.ray_kind
    path.start, path.direction = ray_start(point, sample.direction), sample.direction
    path.origin, path.travelled, path.max_distance = point.position, 0.0, FAR
    path.skipped_instance, path.skipped_triangle = point.instance, point.triangle
    path.pdf = 0.0 if sample.is_delta else sample.pdf
    path.ray_kind, path.is_reflection = kind, not sample.is_transmitted
    path.is_diffuse = sample.is_diffuse
    path.depth += 1
    path.diffuse_depth += kind == RayKind.DIFFUSE
    path.glossy_depth += kind == RayKind.GLOSSY
    path.transmission_depth += sample.is_transmitted
