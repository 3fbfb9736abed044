"""Meshes that stand in for geometry with no triangles: tubes for hair, and balls for points."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ....scene.description import Mesh
from ...arrays import read
from .attributes import read_attribute
from .evaluated import fingerprint_of, packed_normals
from .tangents import unit

TUBE_SIDES = 3
DEFAULT_HAIR_RADIUS = 0.005
DEFAULT_POINT_RADIUS = 0.01
TRIANGLES_PER_HAIR_POINT = 2 * TUBE_SIDES
TRIANGLES_PER_BALL = 20


@dataclass(frozen=True)
class Strands:
    name: str
    points: np.ndarray  # (points, 3), strand after strand.
    radii: np.ndarray  # (points, 1).
    ends: np.ndarray  # The index after each strand's last point.

    def fingerprint(self) -> bytes:
        return fingerprint_of([self.points, self.radii, self.ends])

    def triangulated(self) -> Mesh:
        continues = np.ones(len(self.points), bool)
        continues[self.ends - 1] = False
        segments = (np.roll(self.points, -1, axis=0) - self.points) * continues[:, None]
        along = segments + np.roll(segments, 1, axis=0)
        # One reference direction for all points keeps tubes from twisting; no hair is likely
        # to run exactly along this one.
        across = unit(np.cross(along, (0.5377, 0.3188, 0.7806)))
        angles = np.arange(TUBE_SIDES)[:, None] * 2 * np.pi / TUBE_SIDES
        normals = across[:, None] * np.cos(angles)
        normals += unit(np.cross(along, across))[:, None] * np.sin(angles)

        side = np.arange(TUBE_SIDES)
        turned = np.roll(side, -1)
        ring = np.column_stack([side, turned, turned + TUBE_SIDES, side + TUBE_SIDES])
        ring = np.concatenate([ring[:, [0, 1, 2]], ring[:, [0, 2, 3]]])
        triangles = np.flatnonzero(continues)[:, None, None] * TUBE_SIDES + ring
        # A polygon's mean width is its perimeter over pi: make that the hair's diameter.
        widening = np.pi / (TUBE_SIDES * np.sin(np.pi / TUBE_SIDES))
        return _inflated(self.name, self.points, self.radii * widening, normals, triangles)


@dataclass(frozen=True)
class Balls:
    name: str
    points: np.ndarray
    radii: np.ndarray

    def fingerprint(self) -> bytes:
        return fingerprint_of([self.points, self.radii])

    def triangulated(self) -> Mesh:
        corners, faces = _icosahedron()
        normals = np.broadcast_to(corners, (len(self.points), *corners.shape))
        triangles = np.arange(len(self.points))[:, None, None] * len(corners) + faces
        widening = 1.146  # Gives the icosahedron the sphere's area, and so its mean silhouette.
        return _inflated(self.name, self.points, self.radii * widening, normals, triangles)


def hair_curves(curves: Any) -> Strands:
    # Blender counts one offset even where there are no curves, and then has none to give.
    count = len(curves.curve_offset_data) if curves.points else 0
    ends = read(curves.curve_offset_data, "value", np.int32, count=count).ravel()[1:]
    return Strands(curves.name, *_points(curves, DEFAULT_HAIR_RADIUS), ends)


def point_cloud(cloud: Any) -> Balls:
    return Balls(cloud.name, *_points(cloud, DEFAULT_POINT_RADIUS))


def particle_hair_shape(system: Any, is_render: bool) -> tuple[range, int]:
    """The numbers of the strands that a particle system shows, and the points on each."""
    settings = system.settings
    parents, children = len(system.particles), len(system.child_particles)
    first = parents if children and settings.child_type != "NONE" else 0
    steps = settings.render_step if is_render else settings.display_step
    return range(first, parents + children), 2**steps + 1


def particle_hair(obj: Any, system: Any, is_render: bool) -> Strands:
    """In world space."""
    numbers, length = particle_hair_shape(system, is_render)
    point_on = system.co_hair
    points = np.array(
        [point_on(obj, particle_no=n, step=step)[:] for n in numbers for step in range(length)],
        np.float32,
    ).reshape(-1, 3)
    points[~points.any(axis=1)] = np.nan  # Blender puts what a strand lacks at the origin.
    settings = system.settings
    diameters = np.linspace(settings.root_radius, settings.tip_radius, length)
    radii = np.tile(diameters * settings.radius_scale / 2, len(numbers))[:, None]
    return Strands(system.name, points, radii, np.arange(1, len(numbers) + 1) * length)


def _points(data: Any, default_radius: float) -> tuple[np.ndarray, np.ndarray]:
    if not data.points:  # It lacks even a position attribute.
        return np.empty((0, 3), np.float32), np.empty((0, 1), np.float32)
    points = read_attribute(data.attributes["position"])
    radius = data.attributes.get("radius")
    if radius is None or (radius.domain, radius.data_type) != ("POINT", "FLOAT"):
        return points, np.full((len(points), 1), default_radius)
    return points, read_attribute(radius)


def _inflated(
    name: str, centres: np.ndarray, radii: np.ndarray, normals: np.ndarray, triangles: np.ndarray
) -> Mesh:
    positions = centres[:, None] + normals * radii[:, None]
    return Mesh(
        name=name,
        positions=positions.reshape(-1, 3).astype(np.float32, order="C"),
        triangles=triangles.reshape(-1, 3).astype(np.int32, order="C"),
        normals=packed_normals(np.ascontiguousarray(normals.reshape(-1, 3))),
    )


def _icosahedron() -> tuple[np.ndarray, np.ndarray]:
    """Its faces are the triples of mutually nearest corners, each once, facing outwards."""
    golden = (1 + 5**0.5) / 2
    rectangle = np.array([(0, y, z) for y in (-1, 1) for z in (-golden, golden)])
    corners = unit(np.concatenate([np.roll(rectangle, shift, axis=1) for shift in range(3)]))
    near = corners @ corners.T > 0.4
    faces = np.argwhere(near[:, :, None] & near[:, None, :] & near[None, :, :])
    is_first = faces[:, 0] == faces.min(axis=1)
    return corners, faces[is_first & (np.linalg.det(corners[faces]) > 0.1)]
