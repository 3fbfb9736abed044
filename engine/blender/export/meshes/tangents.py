"""Tangents for normal maps, by MikkTSpace's rules (Mikkelsen 2008).

Blender's own `calc_tangents` refuses any mesh with an n-gon, and writes into the evaluated mesh.
"""

import numpy as np

from ....scene.vertex_normals import unit

_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def corner_tangents(
    positions: np.ndarray, normals: np.ndarray, uvs: np.ndarray, triangles: np.ndarray
) -> np.ndarray:
    """Each corner's tangent and the sign of its bitangent. `triangles` are indices of corners."""
    points, uv = positions[triangles], uvs[triangles]
    with np.errstate(all="ignore"):  # Degenerate triangles end up with no weight.
        edges, uv_edges = points[:, 1:] - points[:, :1], uv[:, 1:] - uv[:, :1]
        uv_area = uv_edges[:, 0, 0] * uv_edges[:, 1, 1] - uv_edges[:, 0, 1] * uv_edges[:, 1, 0]
        along_u = edges[:, 0] * uv_edges[:, 1, 1:] - edges[:, 1] * uv_edges[:, 0, 1:]
        along_u *= np.sign(uv_area)[:, None]

        # A triangle counts at each corner by its angle there, all seen along the corner's normal.
        up = normals[triangles]
        to_next = _across(np.roll(points, -1, axis=1) - points, up)
        to_previous = _across(np.roll(points, 1, axis=1) - points, up)
        angles = np.arccos(_dot(to_next, to_previous).clip(-1, 1))
        shares = np.nan_to_num(_across(along_u[:, None], up) * angles).reshape(-1, 3)

    signs = np.ones(len(positions), np.float32)
    signs[triangles[uv_area < 0]] = -1
    groups = _equal_rows(np.column_stack([positions, normals, uvs, signs]))
    members = groups[triangles.ravel()]
    sums = np.column_stack([np.bincount(members, share, len(groups)) for share in shares.T])
    tangents = np.column_stack([unit(sums)[groups], signs]).astype(np.float32)
    tangents[~tangents[:, :3].any(axis=1)] = (1, 0, 0, -1)  # Where the UV map has no area.
    return tangents


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i", a, b)[..., None]


def _across(vectors: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """The directions of the vectors in the planes at right angles to the normals."""
    return unit(vectors - normals * _dot(vectors, normals))


def _equal_rows(rows: np.ndarray) -> np.ndarray:
    """A number for each row, shared by equal rows. Sorting hashes is far quicker than rows."""
    hashes = np.zeros(len(rows), np.uint64)
    for column in (rows + np.float32(0)).view(np.uint32).T:  # Adding zero turns -0 into 0.
        hashes = (hashes ^ (hashes >> np.uint64(29)) ^ column) * _HASH_MULTIPLIER
    return np.unique(hashes, return_inverse=True)[1]
