"""Subdivides just the faces that are too large, and puts every vertex on the limit surface."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from .nets import Faces, FlatNet, Net
from .sizes import Dicing
from .stitching import Triangles, stitched

# Faces are only ever halved, so this leaves their mean side nearest to the length that is wanted.
_LARGEST_MEAN_SIDE = 2**0.5
# Halving a sliver makes it thinner too. To hold its long side to the same would take many times
# the triangles.
_LARGEST_SIDE = 3.0
_QUAD = np.arange(4)
_QUAD_TRIANGLES = np.array([0, 1, 2, 0, 2, 3], np.int32)


def dice(
    shape: Net,
    corner_nets: Sequence[Net | FlatNet],
    dicing: Dicing,
    check_fits: Callable[[int], None],
) -> tuple[np.ndarray, Triangles]:
    """The (vertices, channels) values of `shape`, which start with the position, and triangles.

    Before each step, `check_fits` is told the least number of triangles that it can all end in.
    """
    vertices = _Vertices(shape.values.shape[1])
    # Each step also carries the faces around those that it halves, since their values are needed.
    is_live = np.ones(len(shape.faces.sizes), bool)
    cage_faces = np.arange(len(is_live), dtype=np.int32)
    quads, quad_values, quad_faces = [], [], []
    for level in itertools.count():
        faces = shape.faces
        vertices.place(shape, is_live)
        is_halved, least_quads = _choose(shape, is_live, dicing, dicing.max_level - level)
        is_done = is_live & ~is_halved
        corners = (faces.starts[is_done, None] + _QUAD).ravel()
        quads.append(vertices.numbers[shape.corners[corners]].reshape(-1, 4))
        no_values = np.empty((0, len(corners)), np.float32)
        quad_values.append(np.vstack([no_values, *(n.limit_at(corners) for n in corner_nets)]).T)
        quad_faces.append(cage_faces[is_done])
        if not is_halved.any():
            break
        check_fits(2 * (sum(map(len, quads)) + least_quads))

        kept = np.flatnonzero(_vertices_of(shape, is_halved)[shape.corners])
        children = Faces.of_sizes(np.full(len(kept), 4, np.int32))
        refined = shape.refined(kept, children)
        vertices.step(shape, refined, is_halved)
        shape, corner_nets = refined, [net.refined(kept, children) for net in corner_nets]
        is_live, cage_faces = is_halved[faces.face_of[kept]], cage_faces[faces.face_of[kept]]

    corner_vertices = np.concatenate(quads).ravel()
    corners = np.arange(0, len(corner_vertices), 4, dtype=np.int32)[:, None] + _QUAD_TRIANGLES
    corners = corners.reshape(-1, 3)
    values, origins = np.concatenate(quad_values), np.concatenate(quad_faces).repeat(2)
    triangles = Triangles(corner_vertices[corners], corners, values, origins)
    return vertices.values(), stitched(triangles, np.concatenate(vertices.halved))


def _vertices_of(net: Net, is_chosen: np.ndarray) -> np.ndarray:
    """Whether each vertex is on one of the chosen faces."""
    is_on = np.zeros(net.values.shape[1], bool)
    is_on[net.corners[is_chosen[net.faces.face_of]]] = True
    return is_on


def _choose(
    shape: Net, is_live: np.ndarray, dicing: Dicing, levels_left: int
) -> tuple[np.ndarray, int]:
    """Which faces to halve, and a low estimate of the quads that those will end as."""
    is_halved = shape.faces.sizes != 4
    least_quads = int(shape.faces.sizes[is_halved].sum())
    if levels_left <= 0:
        return is_halved, least_quads
    quads = np.flatnonzero(is_live & ~is_halved)
    corners = shape.corners[shape.faces.starts[quads] + _QUAD[:, None]]
    with np.errstate(all="ignore"):  # A face with a NaN compares as false, and so stays whole.
        points, wanted = dicing.measure(shape.limit[:3])
        points, wanted = points.take(corners, axis=1), wanted[corners]
        sides = np.linalg.norm(points - np.roll(points, 1, axis=1), axis=0)
        along, across = np.maximum(sides[:2], sides[2:])
        size = np.maximum(
            np.sqrt(along * across) / _LARGEST_MEAN_SIDE, np.maximum(along, across) / _LARGEST_SIDE
        )
        is_large = size > wanted.min(axis=0)
        pieces = np.fmax((size / wanted.max(axis=0))[is_large], 2).clip(max=2.0**levels_left)
    is_halved[quads[is_large]] = True
    return is_halved, least_quads + int(np.square(pieces, dtype=float).sum())


class _Vertices:
    """Gives a vertex one number through all the steps, and the values of the last that has it."""

    def __init__(self, count: int) -> None:
        self.numbers = np.arange(count, dtype=np.int32)  # For each of the current net's.
        self.halved = [np.empty((0, 3), np.int32)]  # See `stitched`.
        self._count = count
        self._placed: list[tuple[np.ndarray, np.ndarray]] = []

    def place(self, net: Net, is_live: np.ndarray) -> None:
        live = np.flatnonzero(_vertices_of(net, is_live))
        self._placed.append((self.numbers[live], net.limit.take(live, axis=1)))

    def step(self, net: Net, refined: Net, is_halved: np.ndarray) -> None:
        edges = net.corner_edges[is_halved[net.faces.face_of]]
        halved_sides = np.bincount(edges, minlength=len(net.edge_sharpness))
        is_new = np.concatenate([halved_sides > 0, is_halved])
        new = self._count - 1 + np.cumsum(is_new, dtype=np.int32)
        self._count += int(is_new.sum())
        lopsided = np.flatnonzero(halved_sides == 1)
        self.halved.append(np.column_stack([*self.numbers[net.edges[:, lopsided]], new[lopsided]]))
        self.numbers = np.concatenate([self.numbers, new])[refined.origins]

    def values(self) -> np.ndarray:
        first = self._placed[0][1]
        values = np.tile(first[:, 0], (self._count, 1))  # For any that is on no face.
        for numbers, placed in self._placed:
            values[numbers] = placed.T
        return values
