"""Closes the cracks where a face that was halved meets one that was not."""

from typing import NamedTuple

import numpy as np


class Triangles(NamedTuple):
    vertices: np.ndarray  # (triangles, 3).
    corners: np.ndarray  # (triangles, 3), into `corner_values`.
    corner_values: np.ndarray  # (corners, channels).
    faces: np.ndarray  # The cage's face that each came from.


def _keys(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    return np.asarray(np.minimum(starts, ends).astype(np.int64) << 32 | np.maximum(starts, ends))


def stitched(triangles: Triangles, halved: np.ndarray) -> Triangles:
    """`halved` has the start, end and middle vertex of each edge that was halved on one side only.

    A triangle on such an edge is cut in two at its middle, until no such triangle is left.
    """
    if not len(halved):
        return triangles
    halved = halved[np.argsort(_keys(halved[:, 0], halved[:, 1]))]
    keys = _keys(halved[:, 0], halved[:, 1])
    is_end = np.zeros(max(triangles.vertices.max(), halved.max()) + 1, np.uint8)
    is_end[halved[:, :2]] = 1
    may_be_cut = sum(is_end[corner] for corner in triangles.vertices.T) > 1
    vertices, corners, faces = (each[may_be_cut] for each in (*triangles[:2], triangles.faces))
    values = triangles.corner_values[corners]

    done = []
    while len(vertices):
        sides = _keys(vertices, np.roll(vertices, -1, axis=1))
        rows = np.searchsorted(keys, sides).clip(max=len(keys) - 1)
        is_halved = keys[rows] == sides
        is_whole, cut = ~is_halved.any(axis=1), np.flatnonzero(is_halved.any(axis=1))
        done.append((vertices[is_whole], values[is_whole], faces[is_whole]))
        side = is_halved[cut].argmax(axis=1)
        turned = cut[:, None], (side[:, None] + np.arange(3)) % 3  # So that side 0 is the one cut.
        vertices = _in_two(vertices[turned], halved[rows[cut, side], 2])
        values = _in_two(values[turned], values[turned][:, :2].mean(axis=1))
        faces = np.tile(faces[cut], 2)
    if not done:
        return triangles

    vertices, values, faces = map(np.concatenate, zip(*done, strict=True))
    corners = len(triangles.corner_values) + np.arange(vertices.size, dtype=np.int32)
    return Triangles(
        vertices=np.concatenate([triangles.vertices[~may_be_cut], vertices]),
        corners=np.concatenate([triangles.corners[~may_be_cut], corners.reshape(-1, 3)]),
        corner_values=np.concatenate([triangles.corner_values, values.reshape(vertices.size, -1)]),
        faces=np.concatenate([triangles.faces[~may_be_cut], faces]),
    )


def _in_two(corners: np.ndarray, middles: np.ndarray) -> np.ndarray:
    first, second = corners.copy(), corners.copy()
    first[:, 1] = second[:, 0] = middles
    return np.concatenate([first, second])
