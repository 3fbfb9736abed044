"""How a caustic is shared between photons and camera paths, which can both find it.

This is multiple importance sampling (as in Georgiev et al. 2012), with each density put as an
étendue: the area times the solid angle that one sample stands for. The finer sampling takes more.
The figures are estimates, but both sides make the same ones, so the shares add up to 1.
"""

from ...compiler import Vec3, inline, kernel, where
from ..bsdf import BsdfSample
from ..geometry.tables import ShadingPoint
from ..kinds import Integrator
from ..lights.tables import Light
from ..lights.tree import estimate_irradiance
from ..sampling.sobol import mix_seed
from ..scene import Scene
from ..vector_math import FAR, PI, ZERO, average, dot, smoothstep
from .params import Tracer
from .path import Path
from .photons.emission_guide import area_per_photon, patch_left_by
from .photons.photon_map import PhotonMap, path_etendue, radius_at

_LOBE_SR = 8 * PI  # About the solid angle of a glossy lobe, over its roughness to the fourth.
_LEAST_ROUGHNESS = 0.02


@inline
def source_brightness(radiance: Vec3, is_delta: bool) -> float:
    return FAR if is_delta else average(abs(radiance))


@inline
def emitted_share(tracer: Tracer, light: Light, brightness: float) -> float:
    """The part of a light that leaves as photons. Paths find a dim one quietly enough."""
    if len(tracer.photon_maps) == 0:
        return 0.0
    if tracer.integrator == Integrator.PHOTON:
        return 1.0
    if light.reads_history or not light.casts_shadow:
        return 0.0
    return smoothstep((brightness / tracer.photon_radiance - 1) / 3)


@inline
def note_caster(scene: Scene, path: Path, point: ShadingPoint, is_delta: bool) -> None:
    """Remembers the surface nearest to the light."""
    roughness = max(scene.shading.materials[point.material].lowest_roughness, _LEAST_ROUGHNESS)
    path.caster, path.caster_lobe_sr = point.instance, 0.0 if is_delta else _LOBE_SR * roughness**4


@inline
def photon_map_of(tracer: Tracer, path: Path) -> PhotonMap:
    maps = tracer.photon_maps
    return maps[min(path.photon_map, len(maps) - 1)]  # A pilot makes one serve all samples.


@inline
def note_scattering(
    scene: Scene, tracer: Tracer, path: Path, point: ShadingPoint, sample: BsdfSample
) -> None:
    """Updates a camera path's étendues, once the parts of its throughput are up to date."""
    note_caster(scene, path, point, sample.is_delta)
    path.by_photons_etendue = path.gather_etendue
    radius = radius_at(photon_map_of(tracer, path), point.position)
    here = path_etendue(radius, abs(dot(sample.direction, point.geometric_normal)), sample.pdf)
    # A part-sharp lobe leaves two places to gather. Picking one by weight is right on average.
    u = (mix_seed(path.seed + path.depth, path.sample) >> 8) * 2.0**-24
    is_earlier = u * abs(path.after_soft + path.after_caustic) < abs(path.after_caustic)
    path.gather_etendue = where(is_earlier, path.gather_etendue, here)


@kernel
def photon_etendue(
    tracer: Tracer, path: Path, position: Vec3, to_light: Vec3, brightness: float
) -> float:
    """Of the photons that come from a light to `path.caster`. FAR if none is aimed there."""
    aim = tracer.aim
    target = aim.instance_targets[path.caster]
    if target < 0:
        return FAR
    # Photons leave with about one power, so each stands for less of a brighter light.
    source_sr = estimate_irradiance(aim.light_tree, position, ZERO) / brightness
    source_sr = max(source_sr, 1e-12) if brightness < FAR else 0.0
    area = area_per_photon(aim, patch_left_by(aim, target, position, -to_light))
    return area * (source_sr + path.caster_lobe_sr)


@kernel
def photon_share(
    tracer: Tracer,
    path: Path,
    light: Light,
    position: Vec3,
    to_light: Vec3,
    brightness: float,
    own_etendue: Vec3,
) -> Vec3:
    """What photons bring of a light that a camera path has found from `path.caster`."""
    share = emitted_share(tracer, light, brightness)
    if share == 0:
        return ZERO
    ratio = photon_etendue(tracer, path, position, to_light, brightness) / own_etendue
    return share / (1 + ratio * ratio)
