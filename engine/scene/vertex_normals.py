"""Normals for meshes that Seidel makes or moves itself."""

import numpy as np

NORMAL_SCALE = 32767  # Normals are stored as 16-bit integers.


def packed_normals(normals: np.ndarray) -> np.ndarray:
    return np.rint(np.nan_to_num(normals).clip(-1, 1) * NORMAL_SCALE).astype(np.int16, order="C")


def unit(vectors: np.ndarray) -> np.ndarray:
    squares = np.einsum("...i,...i", vectors, vectors)[..., None]
    return np.asarray(vectors / np.sqrt(squares).clip(np.finfo(np.float32).tiny))


def face_normals(positions: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    a, b, c = (positions.take(corner, axis=0) for corner in triangles.T)
    with np.errstate(invalid="ignore", over="ignore"):  # Vertices may be NaN.
        return np.nan_to_num(unit(np.cross(unit(b - a), unit(c - a))), copy=False)


def vertex_normals(
    positions: np.ndarray, triangles: np.ndarray, weighs_by_angle: bool = False
) -> np.ndarray:
    """The mean of the faces' normals around each vertex. Blender weighs them; Cycles does not."""
    normals, sums = face_normals(positions, triangles), np.zeros(positions.shape, np.float32)
    for corner in range(3):
        shares = normals
        if weighs_by_angle:
            here, after, before = positions[np.roll(triangles, -corner, axis=1).T]
            cosines = (unit(after - here) * unit(before - here)).sum(axis=1, keepdims=True)
            shares = normals * np.nan_to_num(np.arccos(cosines.clip(-1, 1)))
        for axis in range(3):
            sums[:, axis] += np.bincount(triangles[:, corner], shares[:, axis], len(positions))
    return unit(sums)
