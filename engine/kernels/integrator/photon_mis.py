"""Multiple importance sampling between photons and camera paths, which can both find a caustic.

docs/architecture.md derives it, under "Photon MIS". In short:

- Each lobe is part *sharp* and part *soft*. Photons travel by sharp lobes and are gathered by soft
  ones. The first surface that they scatter from is the *caster*.
- Each method's density is put as an *étendue*: the area times the solid angle that one of its
  samples stands for. The power heuristic then gives more to the method that samples more finely.
- The étendues are estimates, but both sides make the same ones, so the weights add up to 1.

The PHOTON integrator shares nothing: photons bring all light that lies beyond a soft bounce.
"""

from ...compiler import Vec3, inline, kernel, where
from ..bsdf import BsdfSample, BsdfValue
from ..film.passes import FilmPass
from ..geometry.tables import ShadingPoint, object_of
from ..kinds import Integrator, PrimitiveKind, RayKind
from ..lights.tables import Light, LightSample, is_linked
from ..lights.tree import estimate_irradiance
from ..sampling.distributions import power_heuristic
from ..sampling.sobol import hashed_uniform
from ..scene import Scene
from ..spectrum import BLACK, WHITE, Spectrum
from ..vector_math import FAR, PI, ZERO, average, dot, max_component, smoothstep
from .blockers import sets_cast_from
from .params import IntegratorParams
from .photons.emission_guide import area_per_photon, patch_left_by
from .photons.photon_map import CHUNK_PHOTONS, Photon, PhotonMap, radius_at
from .state import Path, PhotonMis

_LOBE_SR = 8 * PI  # About the solid angle of a glossy lobe, over its roughness to the fourth.
_LEAST_ROUGHNESS = 0.02
_WIDE_PIXELS = 4  # The least radius of a sphere that gathers photons.


# Which paths photons can take. Both sides must agree on this.


@inline
def light_brightness(radiance: Spectrum, is_delta: bool) -> float:
    return FAR if is_delta else average(abs(radiance))


@inline
def emitted_share(params: IntegratorParams, light: Light, brightness: float) -> float:
    """The part of a light that leaves as photons. Camera paths find a dim one quietly enough."""
    if len(params.photon_maps) == 0:
        return 0.0
    if params.integrator == Integrator.PHOTON:
        return 1.0
    if light.reads_history or not light.casts_shadow:
        return 0.0
    return smoothstep((brightness / params.photon_radiance - 1) / 3)


@inline
def stops_shadow_rays(scene: Scene, point: ShadingPoint) -> bool:
    """Glass that does not has had its light already, so photons must not bring it again."""
    casts_shadow = object_of(scene.geometry, point.instance).visibility & RayKind.SHADOW != 0
    return casts_shadow and not scene.shading.materials[point.material].hides_from_shadows


@inline
def stops_photons(scene: Scene, params: IntegratorParams, point: ShadingPoint) -> bool:
    """A photon cannot shade a material that asks how the camera path got there."""
    reads_history = scene.shading.materials[point.material].reads_history
    return reads_history and params.integrator != Integrator.PHOTON


@inline
def casts_caustics(scene: Scene, point: ShadingPoint) -> bool:
    """Strands and spheres have no far side, so light would not retrace a camera path by them."""
    reads_history = scene.shading.materials[point.material].reads_history
    is_triangle = point.primitive == PrimitiveKind.TRIANGLE
    return stops_shadow_rays(scene, point) and is_triangle and not reads_history


@inline
def can_gather(point: ShadingPoint) -> bool:
    """Most of a disc around a point on a hair, or on a tiny sphere, is empty space."""
    is_wide = (
        point.primitive == PrimitiveKind.SPHERE and point.radius > _WIDE_PIXELS * point.footprint
    )
    return point.primitive == PrimitiveKind.TRIANGLE or is_wide


@inline
def casts_by_all_lobes(scene: Scene, point: ShadingPoint) -> bool:
    """Photons straight from a light scatter by the soft part of a shiny metal too."""
    # A point in fog has no instance, and the world's material, which may be anything.
    return point.instance >= 0 and scene.shading.materials[point.material].is_shiny_metal


@inline
def _part_that_casts(
    scene: Scene, point: ShadingPoint, whole: Spectrum, sharp: Spectrum
) -> Spectrum:
    """The part of a BSDF's value by which photons scatter, if this is their caster."""
    part = whole if casts_by_all_lobes(scene, point) else sharp
    return part if max_component(part) > 0 and casts_caustics(scene, point) else BLACK


@inline
def gathers_by_all_lobes(params: IntegratorParams, path: Path) -> bool:
    """At the first surface that blurs the camera's view, the sharp part gathers too.

    No photon that is gathered elsewhere on this path can have come by it, so none counts twice.
    """
    return path.camera.is_specular and params.integrator != Integrator.PHOTON


@inline
def photon_map_of(params: IntegratorParams, path: Path) -> PhotonMap:
    maps = params.photon_maps
    # A pilot makes one map serve all of its samples.
    return maps[min(path.photon_pass - maps[0].index, len(maps) - 1)]


# The two étendues.


@inline
def _camera_etendue(radius: float, cosine: float, pdf: float) -> float:
    """The gathering disc, projected, times the solid angle of one sample of the BSDF."""
    return max(PI * radius * radius * cosine / pdf, 1e-37)


@inline
def note_caster(scene: Scene, mis: PhotonMis, point: ShadingPoint, is_delta: bool) -> None:
    roughness = max(scene.shading.materials[point.material].lowest_roughness, _LEAST_ROUGHNESS)
    mis.caster, mis.caster_lobe_sr = point.instance, 0.0 if is_delta else _LOBE_SR * roughness**4
    mis.caster_sets = sets_cast_from(scene, point)


@kernel
def photon_etendue(
    params: IntegratorParams, mis: PhotonMis, position: Vec3, to_light: Vec3, brightness: float
) -> float:
    """Of the photons that come from a light to a point on the caster. FAR if none is sent there."""
    guide = params.emission_guide
    target = guide.instance_targets[mis.caster]
    if target < 0:
        return FAR
    # Photons leave with about equal powers, so each covers less solid angle of a brighter light.
    light_sr = estimate_irradiance(guide.light_tree, position, ZERO) / brightness
    light_sr = max(light_sr, 1e-12) if brightness < FAR else 0.0
    area = area_per_photon(guide, patch_left_by(guide, target, position, -to_light))
    return area * (light_sr + mis.caster_lobe_sr)


# The photon's weight.


@inline
def weigh_photon(
    photon: Photon, reflected: BsdfValue, by_all_lobes: bool, radius: float, cosine: float
) -> tuple[Spectrum, float]:
    """The part of a BSDF's value that gathers a photon, and the photon's weight."""
    weight = power_heuristic(_camera_etendue(radius, cosine, reflected.pdf), photon.etendue)
    # A photon with no étendue left a lamp of no size, which sharp lobes see by its sparkle.
    left_out = BLACK if by_all_lobes and photon.etendue > 0 else reflected.sharp
    return reflected.value - left_out, weight


@inline
def _volume_etendue(params: IntegratorParams, radius: float, density: float) -> float:
    """For a path that scatters with this density for each unit of length and of solid angle.

    A beam counts if it passes through the ribbon of width 2 `radius` that one sample stands for.
    Only some photons leave beams, which comes to the same as a narrower ribbon.
    """
    return max(2 * radius / density * params.beam_photons * (1 / CHUNK_PHOTONS), 1e-37)


@inline
def weigh_beam(params: IntegratorParams, etendue: float, radius: float, density: float) -> float:
    return power_heuristic(_volume_etendue(params, radius, density), etendue)


# The camera path's weights.


@inline
def start_mis(mis: PhotonMis) -> None:
    mis.all_sharp, mis.gathered_etendue = WHITE, WHITE
    mis.just_gathered, mis.gathered_earlier, mis.shared = BLACK, BLACK, BLACK


@inline
def scale_mis(mis: PhotonMis, factor: Spectrum) -> None:
    mis.all_sharp *= factor
    mis.just_gathered *= factor
    mis.gathered_earlier *= factor
    mis.shared *= factor


@inline
def forget_photons(mis: PhotonMis) -> None:
    """For a path that goes where photons do not."""
    mis.all_sharp, mis.just_gathered, mis.gathered_earlier, mis.shared = BLACK, BLACK, BLACK, BLACK


@inline
def own_throughput(params: IntegratorParams, path: Path) -> Spectrum:
    """The throughput for light that arrives at the present vertex, less what photons replace."""
    if params.integrator == Integrator.PHOTON:
        return path.throughput - path.mis.just_gathered
    return path.throughput


@inline
def note_transparency(
    scene: Scene, params: IntegratorParams, mis: PhotonMis, point: ShadingPoint
) -> None:
    """For a path that goes straight through a surface."""
    if stops_photons(scene, params, point):
        mis.just_gathered, mis.gathered_earlier, mis.shared = BLACK, BLACK, BLACK


@inline
def _update_etendues(
    scene: Scene, params: IntegratorParams, path: Path, point: ShadingPoint, sample: BsdfSample
) -> None:
    mis = path.mis
    note_caster(scene, mis, point, sample.is_delta)
    mis.shared_etendue = mis.gathered_etendue
    radius = radius_at(photon_map_of(params, path), point.position)
    here = _camera_etendue(radius, abs(dot(sample.direction, point.geometric_normal)), sample.pdf)
    # After a part-sharp lobe, one part of the throughput gathered here and another earlier. Giving
    # both the étendue of one, picked by its size, is right on average.
    u = hashed_uniform(path.seed + path.history.depth, path.sample)
    is_earlier = u * abs(mis.just_gathered + mis.gathered_earlier) < abs(mis.gathered_earlier)
    mis.gathered_etendue = where(is_earlier, mis.gathered_etendue, here)


@inline
def weigh_scattering(
    scene: Scene, params: IntegratorParams, path: Path, point: ShadingPoint, sample: BsdfSample
) -> None:
    """Takes a camera path's throughput, and each part of it, through a sampled lobe."""
    mis, throughput = path.mis, own_throughput(params, path)
    stays_specular = path.camera.is_specular and sample.is_delta
    sharp = BLACK
    if max_component(sample.sharp) > 0 and (stays_specular or casts_caustics(scene, point)):
        sharp = sample.sharp
    if params.integrator != Integrator.PHOTON:
        gathered = mis.just_gathered + mis.gathered_earlier
        mis.shared = gathered * _part_that_casts(scene, point, sample.weight, sample.sharp)
        mis.gathered_earlier = gathered * sharp

    gathering = sample.weight - sample.sharp
    # For a path that sees only shadow catchers, photons have met the other objects.
    if path.camera.film_pass == FilmPass.CATCHER_ALONE or not can_gather(point):
        gathering = BLACK
    elif gathers_by_all_lobes(params, path) and not sample.is_delta:
        gathering = sample.weight
    mis.just_gathered = throughput * gathering
    mis.all_sharp *= sharp
    path.throughput = throughput * sample.weight
    if len(params.photon_maps) > 0:
        _update_etendues(scene, params, path, point, sample)


@inline
def weigh_volume_scattering(
    params: IntegratorParams, path: Path, position: Vec3, weight: Spectrum, density: float
) -> None:
    """A volume is all soft: it gathers beams, and passes no photon on."""
    path.throughput *= weight
    forget_photons(path.mis)
    if path.camera.film_pass != FilmPass.CATCHER_ALONE:
        path.mis.just_gathered = path.throughput
    if len(params.photon_maps) > 0:
        radius = radius_at(photon_map_of(params, path), position)
        path.mis.gathered_etendue = Spectrum(_volume_etendue(params, radius, density))


@kernel
def _photons_share(
    params: IntegratorParams,
    mis: PhotonMis,
    light: Light,
    position: Vec3,
    to_light: Vec3,
    brightness: float,
    camera_etendue: Spectrum,
) -> Spectrum:
    """What photons bring of a light that a camera path has found from a point on the caster."""
    share = emitted_share(params, light, brightness)
    if share == 0 or not is_linked(light.shadow_set, mis.caster_sets):
        return BLACK
    ratio = photon_etendue(params, mis, position, to_light, brightness) / camera_etendue
    return share / (1 + ratio * ratio)


@inline
def share_of_hit(
    params: IntegratorParams, path: Path, light: Light, radiance: Spectrum
) -> Spectrum:
    """The share of `mis.shared` that photons take, for a light that the path's ray has hit."""
    mis = path.mis
    if len(params.photon_maps) == 0 or not max_component(mis.shared) > 0:
        return BLACK
    position, brightness = path.last_vertex.position, light_brightness(radiance, False)
    return _photons_share(
        params, mis, light, position, path.ray.direction, brightness, mis.shared_etendue
    )


@inline
def weigh_hit(path: Path, photons_share: Spectrum) -> tuple[Spectrum, Spectrum]:
    """The throughput for a light that was hit, and the part of it that is a caustic."""
    shared = path.mis.shared
    return path.throughput - shared * photons_share, shared * (1 - photons_share)


@inline
def sparkle_throughput(params: IntegratorParams, path: Path) -> Spectrum:
    """For a lamp with no size, which a ray hits as if it were a tiny ball.

    Only sharp lobes all the way need that: neither light sampling nor photons can find it for them.
    """
    may_sparkle = path.history.is_singular and params.integrator != Integrator.PATH
    return path.mis.all_sharp if may_sparkle else BLACK


@inline
def weigh_light_sample(
    scene: Scene,
    params: IntegratorParams,
    path: Path,
    point: ShadingPoint,
    light: Light,
    sample: LightSample,
    reflected: BsdfValue,
) -> tuple[Spectrum, Spectrum]:
    """Throughput times BSDF for a light that was sampled, and the part of it that is a caustic."""
    mis, value = path.mis, own_throughput(params, path) * reflected.value
    if params.integrator == Integrator.PHOTON or path.history.depth == 0:
        return value, BLACK
    caustic = _part_that_casts(scene, point, reflected.value, reflected.sharp)
    caustic *= mis.just_gathered + mis.gathered_earlier
    if len(params.photon_maps) == 0 or not max_component(caustic) > 0:
        return value, caustic
    note_caster(scene, mis, point, False)
    brightness = light_brightness(sample.radiance, sample.is_delta)
    by_photons = caustic * _photons_share(
        params, mis, light, point.position, sample.direction, brightness, mis.gathered_etendue
    )
    return value - by_photons, caustic - by_photons
