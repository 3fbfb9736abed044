"""The Vector pass: how far, in pixels, what a chief ray meets moves between frames."""

from ....compiler import Float4, Vec3, inline, local, noinline
from ...cameras import Camera, to_window
from ...film.buffer import channels_of
from ...film.passes import FilmPass
from ...geometry.tables import Instance, ShadingPoint, instance_at
from ...kinds import Projection
from ...nodes.surface import attribute_value
from ...scene import Scene
from ...vector_math import FAR, transform_direction, transform_point
from ..params import IntegratorParams

_SKY_DISTANCE = 1e5  # Beside this, the lens's own size is nothing.


@inline
def _write(
    camera: Camera, params: IntegratorParams, pixel: int, side: int, now: Vec3, then: Vec3
) -> None:
    """As in Cycles, both halves point back in time: to the previous frame, and from the next."""
    moved = (to_window(camera, then) - to_window(camera, now)) * (1 - 2 * side)
    channels = channels_of(params.film, pixel, FilmPass.VECTOR)
    for axis in range(2):
        pixels = moved[axis] / (camera.film_to_window[axis] * camera.pixel_to_film[axis])
        channels[2 * side + axis] = pixels if abs(pixels) < FAR else 0.0


@noinline
def record_vectors(scene: Scene, params: IntegratorParams, pixel: int, point: ShadingPoint) -> None:
    geometry, passes = scene.geometry, params.passes
    placed = instance_at(geometry, point.instance, point.time, local(Instance))
    own = transform_point(placed.to_object, point.position)
    to_world = geometry.instances[point.instance].to_world
    for side in range(len(passes.camera_changes)):
        shift = Vec3(attribute_value(geometry, point, passes.shift_keys[side], Float4(0.0)))
        pose = geometry.neighbour_poses[2 * point.instance + side]
        then = transform_point(passes.camera_changes[side], transform_point(pose, own + shift))
        _write(scene.camera, params, pixel, side, transform_point(to_world, own), then)


@noinline
def record_sky_vectors(scene: Scene, params: IntegratorParams, pixel: int, direction: Vec3) -> None:
    camera, changes = scene.camera, params.passes.camera_changes
    eye, reach = camera.to_world.origin, direction * _SKY_DISTANCE
    for side in range(len(changes) if camera.projection != Projection.ORTHOGRAPHIC else 0):
        then = eye + transform_direction(changes[side], reach)
        _write(camera, params, pixel, side, eye + reach, then)
