"""The step that gives meshes, hair and points their shapes while the shutter is open."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...scene.description import Deformation, Mesh
from .meshes.attributes import read_attribute
from .meshes.poses import deformation_through, fitted
from .motion import Motion, blurs_deformation
from .survey import Shape, Survey


class Deformed(NamedTuple):
    meshes: dict[Hashable, Mesh]  # By `Shape.geometry`.
    remarks: list[tuple[str, str]]  # Each with the name of an object.


def deform(found: Survey, meshes: Mapping[Hashable, Mesh], motion: Motion | None) -> Deformed:
    """As in Cycles, a "velocity" attribute outranks what happens to the points themselves."""
    result = Deformed({**meshes}, [])
    if motion is None:
        return result
    poses = {}
    for (row, hair_name), each in motion.poses.items():
        source = found.sources[found.source_of[row]]
        poses[source.owner.particle_systems[hair_name] if hair_name else source.data] = each
    for geometry, shape in {shape.geometry: shape for shape in reversed(found.shapes)}.items():
        mesh, source, deformation = meshes[geometry], shape.source, None
        has_points = mesh.primitive_count and mesh.voxels is None
        if not has_points or not blurs_deformation(source.owner, source.parent):
            continue
        if (velocity := _velocity(shape)) is not None:
            deformation = _drift(mesh, velocity, motion.shutter_s)
            if deformation is None:
                remark = 'motion blur needs the "velocity" attribute to be a vector on points'
                result.remarks.append((remark, source.name))
        elif geometry in poses:
            matched = [fitted(pose, mesh) for pose in poses[geometry]]
            deformation = deformation_through(matched, mesh)
            if any(pose is None for pose in matched):
                remark = "motion blur leaves out deformation while the number of points changes"
                result.remarks.append((remark, source.name))
        if deformation and (deformation.positions.any() or deformation.radii is not None):
            result.meshes[geometry] = replace(mesh, deformation=deformation)
    return result


def _velocity(shape: Shape) -> Any:
    """Simulations and caches write it, since their points cannot be followed between frames."""
    return None if shape.hair else shape.source.data.attributes.get("velocity")


def _drift(mesh: Mesh, velocity: Any, shutter_s: tuple[float, float]) -> Deformation | None:
    if velocity.data_type != "FLOAT_VECTOR" or velocity.domain not in ("POINT", "CURVE"):
        return None
    per_second = np.nan_to_num(read_attribute(velocity), posinf=0, neginf=0)
    if velocity.domain == "CURVE":
        per_second = per_second.repeat(np.diff(np.asarray(mesh.strand_starts)), axis=0)
    if per_second.shape != mesh.positions.shape:
        return None
    return Deformation(np.multiply.outer(np.array(shutter_s, np.float32), per_second))
