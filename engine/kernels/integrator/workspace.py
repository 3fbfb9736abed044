"""One thread's paths in flight, and its scratch space."""

from ...compiler import Array, Int4, Int32, Struct, Vec3, inline, kernel, reinterpret, view
from ..bsdf import Bsdf
from ..bvh.ray import Ray
from ..bvh.traverse import find_nearest
from ..cameras import CameraRay
from ..scene import Probe, Scene
from .media.absorption import Absorbers
from .path import Path

WIDTH = 64  # Paths traced together: enough to hide cache misses, few enough to stay in the cache.
REFILL = 16  # Paths started together.
MAX_SPLITS = 12  # Paths that may branch off one camera ray.
CAPACITY = (WIDTH + REFILL) * (MAX_SPLITS + 1) * 2  # A shadow catcher doubles each branch.


class Shadow(Struct):
    """Light that reaches the film if a ray finds nothing in the way."""

    value: Vec3
    caustic: Vec3
    through: Vec3  # What the surfaces met so far let through.
    ordered_visibility: Int32  # The ray's, once it has to be traced again with its hits in order.
    distance: float
    pixel: Int32
    layer: Int32
    sample: Int32
    # For the Light Path node on what is in the way.
    travelled: float
    depth: Int32
    depths: Int4  # Diffuse, glossy, transmission and transparent.
    absorbers: Absorbers


class Gather(Struct):
    """Photons' light, which reaches the film if a ray finds that they are in sight."""

    value: Vec3
    distance: float
    pixel: Int32
    layer: Int32
    sample: Int32
    is_own_surface: bool  # They landed on the surface that gathered them.


class Wavefront(Struct):
    paths: Array[Path]
    slots: Array[Int32]  # Every path's number: first the live ones, and the free ones at the end.
    live_count: Int32
    first_free: Int32
    batch: Array[Int32]  # The paths that `rays` belong to.
    rays: Array[Ray]
    camera_rays: Array[CameraRay]
    shadows: Array[Shadow]
    shadow_rays: Array[Ray]
    shadow_count: Int32
    gathers: Array[Gather]
    gather_rays: Array[Ray]
    gather_count: Int32
    stored_count: Int32  # Photons in the present chunk.
    spare_ray: Array[Ray]
    found_lamps: Array[Int32]
    bsdf: Bsdf
    medium_left: Int32  # An instance whose face coincides with `surface`, or -1.
    surface: Probe
    other: Probe  # For lights and blockers, while `surface` is in use.


@kernel
def reset(wave: Wavefront) -> None:
    wave.live_count, wave.first_free, wave.shadow_count, wave.gather_count = 0, 0, 0, 0
    for index in range(len(wave.slots)):
        wave.slots[index] = index


@inline
def new_path(wave: Wavefront) -> Path:
    """A live path with nothing set."""
    number = wave.slots[wave.first_free]
    wave.first_free += 1
    wave.slots[wave.live_count] = number
    wave.live_count += 1
    return wave.paths[number]


@inline
def copy_path(wave: Wavefront, path: Path) -> Path:
    copy = new_path(wave)
    reinterpret(Path, copy)[0] = path
    return copy


@inline
def drop_newest(wave: Wavefront) -> None:
    wave.live_count -= 1
    wave.first_free -= 1
    wave.slots[wave.first_free] = wave.slots[wave.live_count]


@inline
def file_path(wave: Wavefront, index: int, is_alive: bool) -> None:
    """Returns a path of the batch to the live ones or the free ones."""
    wave.first_free -= not is_alive
    wave.slots[wave.live_count if is_alive else wave.first_free] = wave.batch[index]
    wave.live_count += is_alive


@kernel
def trace_batch(scene: Scene, wave: Wavefront) -> int:
    """Takes out the newest live paths, finds what they hit, and returns their count."""
    count = min(wave.live_count, WIDTH)
    wave.live_count -= count
    for index in range(count):
        number = wave.slots[wave.live_count + index]
        wave.batch[index] = number
        path, ray = wave.paths[number], wave.rays[index]
        ray.origin, ray.direction, ray.distance = path.start, path.direction, path.max_distance
        ray.time, ray.visibility = path.time, path.visibility
        ray.skipped_instance, ray.skipped_triangle = path.skipped_instance, path.skipped_triangle
    find_nearest(scene.geometry, scene.lines, view(wave.rays, 0, count))
    return count
