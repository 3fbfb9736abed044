"""ST-maps between a camera's picture and a pinhole's.

Each pixel of a map says where to read in the other picture. As in Nuke, red and green run from 0 at
that picture's left and bottom edges to 1 at its right and top. Blue is 1 where there is something
to read and 0 elsewhere, which is what Blender's Map UV node expects.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ...scene.camera.description import CameraDescription, SensorFit
from .field import field_of
from .opencv import fitted_model, tangents_of
from .shot import Shot

WIDEST_RAD = math.radians(89.0)  # Nothing from here on is in a pinhole's picture.
MOST_NODES = 513  # Along a side. A larger map is interpolated between so many exact points.
STRIP_PIXELS = 1 << 20
ROUNDING_PX = 0.01


class Pinhole(NamedTuple):
    """The ideal camera at the entrance pupil that the maps lead to and from."""

    shot: Shot
    overscan_px: tuple[int, int]  # Added on the left and on the right; at the top and the bottom.
    coverage: float  # The share of the lit picture that it sees.


def matching_pinhole(shot: Shot, largest_scale: float) -> Pinhole:
    """It has the calibration's focal length, and as many more pixels as it takes to see as much.

    A fisheye could need any number, so each side grows to `largest_scale` times its own at most.
    """
    fx, fy = map(abs, fitted_model(shot).focal_px)
    fx = max(fx, fy / shot.pixel_aspect)  # An anamorphic picture keeps its finer axis's detail.
    fy = fx * shot.pixel_aspect

    field, film = field_of(shot), shot.film_at(shot.grid(MOST_NODES, MOST_NODES, margin_px=0.5))
    tangents = _clamped_tangents(field.angles(film[field.reach(film) <= 1]))
    size = np.array([shot.width, shot.height])
    axis = np.array([shot.principal_point.real, shot.principal_point.imag]) - (size - 1) / 2
    outside_px = abs(axis + np.column_stack([fx * tangents.real, -fy * tangents.imag])) - size / 2
    wanted_px = np.ceil(outside_px.max(axis=0, initial=0.0) - ROUNDING_PX)
    overscan_px = np.minimum(wanted_px, size * (largest_scale - 1) // 2).astype(int)
    is_seen = (outside_px <= overscan_px + ROUNDING_PX).all(axis=1)

    width, height = (size + 2 * overscan_px).tolist()
    lens, pitch_mm = shot.camera.lens, shot.camera.fitted_sensor_mm / size.max()
    if lens is not None:
        pitch_mm = 1 / shot.pixels_per_film_unit[0]
    camera = CameraDescription(
        to_world=shot.pupil_to_world,
        focal_length_mm=fx * pitch_mm,
        sensor_width_mm=width * pitch_mm,
        sensor_fit=SensorFit.HORIZONTAL,
        shift=(-axis[0] / width, axis[1] / (width * shot.pixel_aspect)),
        frame_aspect=width * shot.pixel_aspect / height,
    )
    return Pinhole(
        Shot(camera, width, height, shot.pixel_aspect),
        overscan_px=(int(overscan_px[0]), int(overscan_px[1])),
        coverage=float(is_seen.mean()) if len(is_seen) else 1.0,
    )


def distort_map(shot: Shot, pinhole: Shot) -> Iterator[np.ndarray]:
    """Strips of RGB rows from the top, for the camera's pixels. They read the pinhole's picture."""
    field = field_of(shot)

    def look_up(film: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return _clamped_tangents(field.angles(film)), field.reach(film)

    return _strips(shot, pinhole, look_up)


def undistort_map(shot: Shot, pinhole: Shot) -> Iterator[np.ndarray]:
    """Likewise for the pinhole's pixels, which read the camera's picture."""
    field = field_of(shot)

    def look_up(tangents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        film, is_found = field.film(np.arctan(abs(tangents)) * np.exp(1j * np.angle(tangents)))
        return film, np.where(is_found, field.reach(film), np.inf)

    return _strips(pinhole, shot, look_up)


def _clamped_tangents(angles: np.ndarray) -> np.ndarray:
    return tangents_of(angles * WIDEST_RAD / np.maximum(abs(angles), WIDEST_RAD))


def _strips(
    target: Shot, source: Shot, look_up: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
) -> Iterator[np.ndarray]:
    """`look_up` takes points of the target's film to the source's, and gives their `reach`."""
    columns, rows = (min(side, MOST_NODES) for side in (target.width, target.height))
    film, reach = look_up(target.film_at(target.grid(columns, rows)))
    nodes = np.dstack([*source.fractions_of(source.pixels_at(film)), np.minimum(reach, 2.0)])
    wide = _between(nodes.astype(np.float32), np.linspace(0, columns - 1, target.width), axis=1)
    places = np.linspace(0, rows - 1, target.height)
    strip_rows = max(STRIP_PIXELS // target.width, 1)
    for row in range(0, target.height, strip_rows):
        strip = _between(wide, places[row : row + strip_rows], axis=0)
        s, t, reach = np.moveaxis(strip, -1, 0)
        strip[..., 2] = (reach <= 1) & (s >= 0) & (s <= 1) & (t >= 0) & (t <= 1)
        yield strip


def _between(nodes: np.ndarray, places: np.ndarray, axis: int) -> np.ndarray:
    """Linear interpolation along the rows or the columns of a picture."""
    first = places.astype(int)
    lower, result = nodes.take(first, axis), nodes.take(first + 1, axis, mode="clip")
    result -= lower
    result *= np.expand_dims((places - first).astype(np.float32), (1 - axis, 2))
    result += lower
    return result
