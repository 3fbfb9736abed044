"""The moving parts of geometry at one moment, and how they differ from the frame's."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ....scene.description import Deformation, Mesh
from .attributes import read_attribute
from .cages import cage_of
from .evaluated import shading_normals
from .hair_paths import read_paths
from .particle_hair import radii_along
from .strands import DEFAULT_HAIR_RADIUS, DEFAULT_POINT_RADIUS, read_points, read_strand_starts

# Hair passes through the world's space and back, so rounding makes still hair tremble this much.
_STILL_HAIR = 1e-5


class Pose(NamedTuple):
    """These are fields of `Mesh`."""

    positions: np.ndarray
    normals: np.ndarray | None = None
    radii: np.ndarray | None = None
    strand_starts: np.ndarray | None = None


def pose_of(obj: Any) -> Pose:
    data = obj.data
    if obj.type == "CURVES":
        positions, radii = read_points(data, DEFAULT_HAIR_RADIUS)
        return Pose(positions, radii=radii, strand_starts=read_strand_starts(data))
    if obj.type == "POINTCLOUD":
        positions, radii = read_points(data, DEFAULT_POINT_RADIUS)
        return Pose(positions, radii=radii)
    if data.is_editmode or not data.polygons:
        return Pose(np.empty((0, 3), np.float32))
    return Pose(read_attribute(data.attributes["position"]), shading_normals(data)[0])


def pose_of_cage(obj: Any) -> Pose:
    cage, _keeper = cage_of(obj)
    if not cage.polygons:
        return Pose(np.empty((0, 3), np.float32))
    return Pose(read_attribute(cage.attributes["position"]))


def pose_of_hair(obj: Any, system: Any) -> Pose:
    paths = read_paths(obj, system, is_for_render=True)
    return Pose(paths.reshape(-1, 3), radii=radii_along(paths, system.settings))


def _resampled(pose: Pose, starts: np.ndarray) -> Pose:
    """The same strands with other numbers of points, which are spread evenly over the old ones."""
    assert pose.strand_starts is not None
    sizes, old_starts = np.diff(starts), pose.strand_starts
    steps = (np.diff(old_starts) - 1) / (sizes - 1).clip(1)
    ranks = np.arange(starts[-1]) - starts[:-1].repeat(sizes)
    places = old_starts[:-1].repeat(sizes) + ranks * steps.repeat(sizes)
    old = np.column_stack([pose.positions, np.asarray(pose.radii)])
    new = np.array([np.interp(places, np.arange(len(old)), each) for each in old.T], np.float32)
    return Pose(new[:3].T, radii=new[3], strand_starts=starts)


def fitted(pose: Pose | None, mesh: Mesh) -> Pose | None:
    """None if its points cannot be matched with the mesh's. As in Cycles, only counts matter."""
    if pose is None:
        return None
    starts, wanted = pose.strand_starts, mesh.strand_starts
    if starts is not None and wanted is not None and not np.array_equal(starts, wanted):
        return _resampled(pose, wanted) if len(starts) == len(wanted) else None
    return pose if pose.positions.shape == mesh.positions.shape else None


def deformation_through(poses: Sequence[Pose | None], mesh: Mesh) -> Deformation | None:
    """None if nothing moves. Where a pose is None, the mesh keeps the frame's shape."""

    def changes(name: str, dtype: type) -> np.ndarray | None:
        still = getattr(mesh, name)
        if still is None:
            return None
        result = np.zeros((len(poses), *still.shape), dtype)
        for change, pose in zip(result, poses, strict=True):
            values = pose and getattr(pose, name)
            if values is not None and values.shape == still.shape:
                with np.errstate(invalid="ignore", over="ignore"):
                    change[:] = (
                        (values.astype(np.int32) - still) // 2
                        if name == "normals"
                        else values - still
                    )
        return result

    least = 0 if mesh.strand_starts is None else _STILL_HAIR
    positions, radii = changes("positions", np.float32), changes("radii", np.float32)
    assert positions is not None
    if radii is not None and not (np.abs(radii) > least / 100).any():
        radii = None
    if radii is None and not any((np.abs(change) > least).any() for change in positions):
        return None
    return Deformation(positions, changes("normals", np.int16), radii)
