"""A mesh whose vertices have been moved, with the normals that Cycles gives it."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ...kernels.kinds import AttributeDomain
from ..attribute_keys import AttributeKey, AttributeKind
from ..description import Attribute, Mesh
from ..vertex_normals import NORMAL_SCALE, face_normals, packed_normals, unit, vertex_normals
from .formulas import UNDISPLACED_NORMAL, UNDISPLACING

_UNDEFORMING = AttributeKey(AttributeKind.UNDEFORMING)


def moved(
    mesh: Mesh,
    offsets: np.ndarray,
    is_displaced: np.ndarray,
    is_bumped: np.ndarray,
    wanted: Collection[AttributeKey],
) -> Mesh:
    """The two masks are of triangles. One that is bumped too keeps its normals for that."""
    positions, attributes = mesh.positions + offsets, dict(mesh.attributes)
    way_back = Attribute(AttributeDomain.VERTEX, -offsets)
    if UNDISPLACING in wanted:
        attributes[UNDISPLACING] = way_back
    if _UNDEFORMING in attributes:  # Generated coordinates stay with the vertices.
        attributes[_UNDEFORMING] = replace(
            way_back, values=attributes[_UNDEFORMING].values - offsets
        )
    elif _UNDEFORMING in wanted:
        attributes[_UNDEFORMING] = way_back
    if UNDISPLACED_NORMAL in wanted and mesh.normals is not None:
        attributes[UNDISPLACED_NORMAL] = Attribute(mesh.normal_domain, _unpacked(mesh.normals))

    normals, domain = mesh.normals, mesh.normal_domain
    if normals is None and is_bumped.any():
        before, after = (face_normals(each, mesh.triangles) for each in (mesh.positions, positions))
        normals = packed_normals(np.where(is_bumped[:, None], before, after))
        domain = AttributeDomain.TRIANGLE
    elif normals is not None and domain is AttributeDomain.CORNER:
        normals = _turned_corner_normals(mesh, positions, ~is_bumped)
    elif normals is not None and len(triangles := mesh.triangles[is_displaced & ~is_bumped]):
        is_renewed = np.zeros((len(positions), 1), bool)
        is_renewed[triangles] = True
        normals = np.where(
            is_renewed, packed_normals(vertex_normals(positions, triangles)), normals
        )
    return replace(
        mesh, positions=positions, normals=normals, normal_domain=domain, attributes=attributes
    )


def _unpacked(normals: np.ndarray) -> np.ndarray:
    return normals * np.float32(1 / NORMAL_SCALE)


def _turned_corner_normals(mesh: Mesh, positions: np.ndarray, is_turned: np.ndarray) -> np.ndarray:
    """Each changes as its vertex's normal does, which keeps sharp edges and custom normals."""
    assert mesh.normals is not None and mesh.corners is not None
    before, after = (vertex_normals(each, mesh.triangles) for each in (mesh.positions, positions))
    normals = _unpacked(mesh.normals)
    normals[mesh.corners[is_turned]] += (after - before)[mesh.triangles[is_turned]]
    return packed_normals(unit(normals))
