"""The step that gives meshes, hair and points their shapes while the shutter is open."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...scene.description import Deformation, Mesh
from .meshes.attributes import read_attribute
from .meshes.cages import adaptive_modifier
from .meshes.poses import Pose, deformation_through, fitted
from .motion import Motion, blurs_deformation
from .survey import Source, Survey


class Deformed(NamedTuple):
    meshes: dict[Hashable, Mesh]  # By `Shape.geometry`.
    remarks: list[tuple[str, str]]  # Each with the name of an object.


def deform(found: Survey, meshes: Mapping[Hashable, Mesh], motion: Motion | None) -> Deformed:
    """As in Cycles, a "velocity" attribute outranks what happens to the points themselves."""
    result = Deformed({**meshes}, [])
    if motion is None:
        return result
    poses = _poses(found, motion)
    for geometry, shape in {shape.geometry: shape for shape in reversed(found.shapes)}.items():
        mesh, source = meshes[geometry], shape.source
        is_diced = adaptive_modifier(source.owner, source.data, found.scene, found.is_for_render)
        if not mesh.primitive_count or mesh.voxels:
            continue
        if (
            is_diced and not shape.hair
        ):  # Its poses are the cage's, and are diced with that or never.
            distinct = {pose.positions.tobytes() for pose in poses.get(geometry, ()) if pose}
            if len(distinct) > 1 and mesh.deformation is None:
                remark = "motion blur leaves out the deformation of this adaptive subdivision"
                result.remarks.append((remark, source.name))
            continue
        velocity = None if shape.hair else source.data.attributes.get("velocity")
        deformation, remark = _deformation(source, mesh, velocity, poses.get(geometry), motion)
        if remark:
            result.remarks.append((remark, source.name))
        if deformation:
            result.meshes[geometry] = replace(mesh, deformation=deformation)
    return result


def cage_moves(
    found: Survey, source: Source, cage: Any, motion: Motion | None
) -> np.ndarray | None:
    """For adaptive subdivision, which dices the cage's poses along with it."""
    if motion is None or not cage.polygons:
        return None
    still = Mesh(cage.name, read_attribute(cage.attributes["position"]), np.empty((0, 3), np.int32))
    velocity, poses = cage.attributes.get("velocity"), _poses(found, motion).get(source.data)
    deformation, _ = _deformation(source, still, velocity, poses, motion)
    return deformation.positions if deformation else None


def _poses(found: Survey, motion: Motion) -> dict[Hashable, list[Pose | None]]:
    """By `Shape.geometry`."""
    poses = {}
    for (row, hair_name), each in motion.poses.items():
        source = found.sources[found.source_of[row]]
        poses[source.owner.particle_systems[hair_name] if hair_name else source.data] = each
    return poses


def _deformation(
    source: Source, mesh: Mesh, velocity: Any, poses: list[Pose | None] | None, motion: Motion
) -> tuple[Deformation | None, str]:
    """And any remark. Simulations and caches write a velocity, as their points come and go."""
    deformation, remark = None, ""
    if not blurs_deformation(source.owner, source.parent):
        return None, ""
    if velocity is not None:
        deformation = _drift(mesh, velocity, motion.shutter_s)
        if deformation is None:
            remark = 'motion blur needs the "velocity" attribute to be a vector on points'
    elif poses is not None:
        matched = [fitted(pose, mesh) for pose in poses]
        deformation = deformation_through(matched, mesh)
        if any(pose is None for pose in matched):
            remark = "motion blur leaves out deformation while the number of points changes"
    moves = deformation and (deformation.positions.any() or deformation.radii is not None)
    return (deformation if moves else None), remark


def _drift(mesh: Mesh, velocity: Any, shutter_s: tuple[float, float]) -> Deformation | None:
    if velocity.data_type != "FLOAT_VECTOR" or velocity.domain not in ("POINT", "CURVE"):
        return None
    per_second = np.nan_to_num(read_attribute(velocity), posinf=0, neginf=0)
    if velocity.domain == "CURVE":
        per_second = per_second.repeat(np.diff(np.asarray(mesh.strand_starts)), axis=0)
    if per_second.shape != mesh.positions.shape:
        return None
    return Deformation(np.multiply.outer(np.array(shutter_s, np.float32), per_second))
