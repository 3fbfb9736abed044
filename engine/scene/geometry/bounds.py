"""Where instances lie, and which of them matter to refraction and to caustics."""

from typing import NamedTuple

import numpy as np

from ...compiler import Array
from ...kernels.geometry.measures import mesh_bounds
from ...kernels.geometry.tables import Geometry
from ...kernels.nodes.interpreter import Material
from ...kernels.vector_math import Transform
from .tables import GeometryTables

_MAX_COMPARED_MEDIA = 1024  # Past this, every medium is taken to touch another.


class Bounds(NamedTuple):
    """A box for each instance, turned as the instance is."""

    centres: np.ndarray  # (instances, 3).
    half_sides: np.ndarray  # (instances, 3 sides, 3).

    @classmethod
    def between(cls, lower: np.ndarray, upper: np.ndarray) -> "Bounds":
        return cls((upper + lower) / 2, (upper - lower)[..., None] / 2 * np.eye(3))

    def take(self, numbers: np.ndarray) -> "Bounds":
        return Bounds(self.centres[numbers], self.half_sides[numbers])

    def aligned(self) -> tuple[np.ndarray, np.ndarray]:
        reach = np.abs(self.half_sides).sum(axis=1)
        return self.centres - reach, self.centres + reach


def _placed(transforms: np.ndarray, centres: np.ndarray, half_sizes: np.ndarray) -> Bounds:
    axes = np.stack([transforms[name] for name in [*Transform.layout().fields][:3]], axis=1)
    return Bounds(
        np.einsum("ns,nsc->nc", centres, axes) + transforms["origin"], axes * half_sizes[..., None]
    )


def bounds_of(tables: GeometryTables) -> Bounds:
    corners = np.array([mesh_bounds(mesh) for mesh in tables.geometry.meshes], np.float32)
    lower, upper = corners.reshape(-1, 2, 3)[tables.instance_meshes].transpose(1, 0, 2)
    centres, half_sizes = (upper + lower) / 2, (upper - lower) / 2
    bounds = _placed(tables.instances["to_world"], centres, half_sizes)

    moving = np.flatnonzero(tables.instances["first_motion_step"] >= 0)
    if len(moving):
        first_steps = tables.instances["first_motion_step"][moving]
        steps = [
            _placed(tables.geometry.motion[first_steps + step], centres[moving], half_sizes[moving])
            for step in range(tables.geometry.motion_steps)
        ]
        swept = np.concatenate([step.aligned() for step in steps])
        bounds.centres[moving], bounds.half_sides[moving] = Bounds.between(
            swept.min(0), swept.max(0)
        )
    return bounds


def instances_with(geometry: Geometry, has_quality: np.ndarray) -> np.ndarray:
    """Whether each instance has any of the materials that `has_quality` marks."""
    running = np.concatenate([[0], np.cumsum(has_quality[geometry.slot_materials])])
    objects = running[geometry.objects["last_slot"] + 1] > running[geometry.objects["first_slot"]]
    return objects[geometry.instances["object"]]


def holds_medium(materials: Array[Material] | np.ndarray) -> np.ndarray:
    """Whether each material may refract, or holds a volume."""
    return np.asarray(materials["may_refract"] | materials["holds_volume"])


def may_be_in_media(
    tables: GeometryTables,
    bounds: Bounds,
    materials: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
) -> np.ndarray:
    """Whether each of some boxes overlaps the box of an instance that holds a medium."""
    media = np.flatnonzero(instances_with(tables.geometry, holds_medium(materials)))
    if len(media) * len(lower) > _MAX_COMPARED_MEDIA**2:
        return np.ones(len(lower), bool)
    media_lower, media_upper = bounds.take(media).aligned()
    is_closed = tables.objects["is_closed"][tables.instances["object"][media]]
    is_filled = instances_with(tables.geometry, materials["holds_volume"])[media]
    media_lower[is_filled & ~is_closed, 2] = -np.inf  # An open sheet holds all that lies under it.
    overlaps = (lower[:, None] <= media_upper) & (upper[:, None] >= media_lower)
    return np.asarray(np.any(np.all(overlaps, axis=2), axis=1))


def mark_touching_media(tables: GeometryTables, bounds: Bounds, materials: np.ndarray) -> None:
    """Flags each closed, refracting instance whose box touches that of another."""
    is_closed = tables.objects["is_closed"][tables.instances["object"]]
    media = np.flatnonzero(instances_with(tables.geometry, materials["may_refract"]) & is_closed)
    touches = np.ones(len(media), bool)
    if len(media) <= _MAX_COMPARED_MEDIA:
        lower, upper = bounds.take(media).aligned()
        upper = upper + 1e-5 * (np.abs(upper) + np.abs(lower))
        is_before = (lower[:, None] <= upper).all(axis=2)
        touches = (is_before & is_before.T).sum(axis=1) > 1
    tables.instances["touches_medium"][media] = touches
