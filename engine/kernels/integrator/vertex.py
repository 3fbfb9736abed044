"""What happens to any path, from the camera or from a light, where it meets a surface."""

from ...compiler import Vec3, inline, kernel
from ..bsdf import BsdfSample, build_bsdf
from ..bvh.ray import Ray
from ..cameras import pixel_footprint
from ..geometry.surface import describe_hit
from ..geometry.tables import SceneObject, ShadingPoint
from ..kinds import RayKind
from ..sampling.wavelengths import wavelength_response
from ..scene import Scene, shaders_at
from ..vector_math import ZERO, average, max_component
from .media.absorption import transmittance
from .media.stack import cross_surface, index_outside, join_touching_faces, leave
from .params import Tracer
from .path import Path, pass_through, record_history, scale_throughput, turn
from .workspace import Wavefront


@inline
def object_at(scene: Scene, instance: int) -> SceneObject:
    return scene.geometry.objects[scene.geometry.instances[instance].object]


@inline
def stops_shadow_rays(scene: Scene, point: ShadingPoint) -> bool:
    """Glass that lets shadow rays through has had its light already."""
    casts_shadow = object_at(scene, point.instance).visibility & RayKind.SHADOW != 0
    return casts_shadow and not scene.shading.materials[point.material].hides_from_shadows


@inline
def reads_history(scene: Scene, point: ShadingPoint) -> bool:
    """A photon cannot know how a camera path would have got here, so it leaves this to them."""
    return scene.shading.materials[point.material].reads_history


@inline
def casts_caustics(scene: Scene, point: ShadingPoint) -> bool:
    return stops_shadow_rays(scene, point) and not reads_history(scene, point)


@inline
def is_shiny_metal(scene: Scene, point: ShadingPoint) -> bool:
    return scene.shading.materials[point.material].is_shiny_metal


@inline
def first_bounce_of_photons(scene: Scene, point: ShadingPoint, whole: Vec3, sharp: Vec3) -> Vec3:
    """The part of a BSDF by which photons that come straight from a light scatter."""
    part = whole if is_shiny_metal(scene, point) else sharp
    return part if max_component(part) > 0 and casts_caustics(scene, point) else ZERO


@kernel
def arrive(scene: Scene, wave: Wavefront, path: Path, ray: Ray) -> None:
    """Describes the hit in `wave.surface`, and dims the path by what it travelled through."""
    point = wave.surface.point
    describe_hit(scene.geometry, scene.lines, ray, point)
    if path.media.absorbers.count > 0:
        surviving = transmittance(scene, path.media.absorbers, path.visibility, ray.distance)
        scale_throughput(path, surviving)
    wave.medium_left = -1
    if path.media.instances.x >= 0 and scene.geometry.instances[ray.instance].touches_medium:
        wave.medium_left = join_touching_faces(scene, wave, path.media, ray)


@kernel
def shade(scene: Scene, wave: Wavefront, path: Path, distance: float) -> None:
    """Runs the material at `wave.surface` and builds `wave.bsdf`."""
    point = wave.surface.point
    record_history(path, point, distance)
    point.footprint = pixel_footprint(scene.camera, point.position)
    shaders = shaders_at(scene, wave.surface)
    outside = index_outside(scene, path.media, point)
    build_bsdf(wave.bsdf, shaders, point, path.wavelength_nm, outside)
    if outside != 1 and 0 < wave.bsdf.interior_ior < 1:
        # An index under 1 is how Cycles users write a ratio, such as a bubble's in water.
        build_bsdf(wave.bsdf, shaders, point, path.wavelength_nm, 1.0)
    wave.bsdf.terminator_offset = object_at(scene, point.instance).terminator_shading_offset


@inline
def shows_in_data_passes(tracer: Tracer, wave: Wavefront) -> bool:
    """Whether the surface that has just been shaded is opaque enough."""
    return max(1 - average(wave.bsdf.transparency), 0.0) >= tracer.pass_alpha_threshold


@inline
def disperse(scene: Scene, path: Path, point: ShadingPoint) -> None:
    """From its first dispersive surface on, a path carries one wavelength."""
    if scene.shading.materials[point.material].is_dispersive and not path.is_dispersed:
        path.is_dispersed = True
        path.tint = wavelength_response(scene.spectrum, path.wavelength_nm) * path.camera_weight


@kernel
def depart(scene: Scene, wave: Wavefront, path: Path, sample: BsdfSample, distance: float) -> bool:
    """Sends the path along a sampled direction. False if it has to end."""
    point = wave.surface.point
    if sample.is_transmitted or sample.is_transparent:
        if wave.medium_left >= 0:
            leave(path.media, wave.medium_left)
        cross_surface(
            scene, path.media, point, 0.0 if sample.is_transparent else wave.bsdf.interior_ior
        )
    if sample.is_transparent:
        return pass_through(path, point, distance)
    turn(path, point, sample)
    return True
