"""One step of subdivision (Catmull and Clark 1978), with creases (DeRose, Kass and Truong 1998).

A step turns each corner of a face into a quad. It may keep only some of them: a vertex's new values
are right as long as all the faces around it were there. Values are (channels, items), since NumPy
sums one channel at a time.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

SHARP = np.inf  # A sharpness counts the steps for which an edge or a vertex stays sharp.


class Faces(NamedTuple):
    """How corners make up faces. A face's corners follow one another."""

    sizes: np.ndarray
    starts: np.ndarray
    face_of: np.ndarray  # This and the rest are for each corner.
    following: np.ndarray
    previous: np.ndarray

    @classmethod
    def of_sizes(cls, sizes: np.ndarray) -> "Faces":
        ends, corners = np.cumsum(sizes), np.arange(sizes.sum(), dtype=np.int32)
        starts, following, previous = ends - sizes, corners + 1, corners - 1
        following[ends - 1], previous[starts] = starts, ends - 1
        face_of = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        return cls(sizes, starts, face_of, following, previous)

    def means(self, corner_values: np.ndarray) -> np.ndarray:
        sums = np.add.reduceat(corner_values, self.starts, axis=1)
        return np.asarray(sums / self.sizes.astype(np.float32))


def _sums(owners: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    return np.array([np.bincount(owners, channel, count) for channel in values], np.float32)


def _renumbered(indices: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The items that are in use, and the indices into just those."""
    is_used = np.zeros(count, bool)
    is_used[indices] = True
    return np.flatnonzero(is_used), (np.cumsum(is_used, dtype=np.int32) - 1)[indices]


def edges_of(faces: Faces, corners: np.ndarray) -> np.ndarray:
    """Numbers the edge from each corner's vertex to the following one's."""
    ends = np.sort([corners, corners[faces.following]], axis=0).astype(np.int64)
    return np.asarray(np.unique(ends[0] << 32 | ends[1], return_inverse=True)[1], np.int32)


@dataclass(frozen=True)
class Net:
    """Values at the vertices of a mesh: its positions, or a UV map that is cut at its seams."""

    faces: Faces
    corners: np.ndarray  # Each one's vertex.
    corner_edges: np.ndarray
    values: np.ndarray
    edge_sharpness: np.ndarray  # An edge that does not join two faces must be `SHARP`.
    vertex_sharpness: np.ndarray
    # Each vertex's number among the vertices, then the edges, then the faces of the step before.
    origins: np.ndarray | None = None

    @cached_property
    def edges(self) -> np.ndarray:
        """(2, edges) vertices."""
        edges = np.empty((2, len(self.edge_sharpness)), np.int32)
        chosen = np.empty(edges.shape[1], np.int32)
        chosen[self.corner_edges] = np.arange(len(self.corners), dtype=np.int32)
        edges[0], edges[1] = self.corners[chosen], self.corners[self.faces.following[chosen]]
        return edges

    @cached_property
    def limit(self) -> np.ndarray:
        """Where the vertices would end up after endless steps (Halstead, Kass and DeRose 1993)."""
        valence, towards_faces, towards_edges = self._neighbourhood
        return self._moved(4 * (towards_faces + towards_edges) / (valence + 5), 1 / 6)

    def limit_at(self, corners: np.ndarray) -> np.ndarray:
        return self.limit.take(self.corners[corners], axis=1)

    def refined(self, kept: np.ndarray, quads: Faces) -> "Net":
        """The next step's net, with a quad for each of the `kept` corners."""
        vertex_count, edge_count = self.values.shape[1], len(self.edge_sharpness)
        vertex, previous = self.corners[kept], self.faces.previous[kept]
        ahead, behind = self.corner_edges[kept], self.corner_edges[previous]
        centre = vertex_count + edge_count + self.faces.face_of[kept]
        corners = np.column_stack([vertex, vertex_count + ahead, centre, vertex_count + behind])
        # The new edges are the two halves of each old one, then a spoke for each corner.
        first, last = (2 * edge + (self.edges[1][edge] == vertex) for edge in (ahead, behind))
        sides = np.column_stack([first, 2 * edge_count + kept, 2 * edge_count + previous, last])

        values = np.hstack([self._vertex_points(), self._edge_points(), self._face_points])
        vertex_sharpness = np.pad(self.vertex_sharpness, (0, values.shape[1] - vertex_count))
        edge_sharpness = np.pad(self.edge_sharpness.repeat(2), (0, len(self.corners)))
        origins, corners = _renumbered(corners.ravel(), len(vertex_sharpness))
        edges, sides = _renumbered(sides.ravel(), len(edge_sharpness))
        return Net(
            faces=quads,
            corners=corners,
            corner_edges=sides,
            values=values.take(origins, axis=1),
            edge_sharpness=np.maximum(edge_sharpness[edges] - 1, 0),
            vertex_sharpness=np.maximum(vertex_sharpness[origins] - 1, 0),
            origins=origins,
        )

    @cached_property
    def _face_points(self) -> np.ndarray:
        return self.faces.means(self.values.take(self.corners, axis=1))

    @cached_property
    def _midpoints(self) -> np.ndarray:
        start, end = (self.values.take(each, axis=1) for each in self.edges)
        return np.asarray((start + end) / 2)

    @cached_property
    def _neighbourhood(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each vertex's valence, and the ways from it to the mean of its faces and of its edges."""
        count = self.values.shape[1]
        valence = np.bincount(self.corners, minlength=count).clip(1).astype(np.float32)
        faces = _sums(self.corners, self._face_points.take(self.faces.face_of, axis=1), count)
        edges = sum(_sums(ends, self._midpoints, count) for ends in self.edges)
        return valence, faces / valence - self.values, edges / valence - self.values

    def _edge_points(self) -> np.ndarray:
        beside = self._face_points.take(self.faces.face_of, axis=1)
        beside = _sums(self.corner_edges, beside, len(self.edge_sharpness)) / 2
        smoothness = np.maximum(1 - self.edge_sharpness, 0)
        return np.asarray(self._midpoints + (beside - self._midpoints) * (smoothness / 2))

    def _vertex_points(self) -> np.ndarray:
        valence, towards_faces, towards_edges = self._neighbourhood
        return self._moved((towards_faces + 2 * towards_edges) / valence, 1 / 8)

    def _moved(self, smooth_move: np.ndarray, crease_weight: float) -> np.ndarray:
        """Sharpness that runs out in this step counts in proportion."""
        move = self._move_if_sharp_above(0, smooth_move, crease_weight)
        count, sharpness = self.values.shape[1], self.vertex_sharpness
        edges = np.flatnonzero((self.edge_sharpness > 0) & (self.edge_sharpness <= 1))
        vertices = np.flatnonzero((sharpness > 0) & (sharpness <= 1))
        if len(owners := np.concatenate([*self.edges[:, edges], vertices])):
            fading = np.concatenate([*[self.edge_sharpness[edges]] * 2, sharpness[vertices]])
            total, number = _sums(owners, np.array([fading, np.ones_like(fading)]), count)
            later = self._move_if_sharp_above(1, smooth_move, crease_weight)
            move = later + (move - later) * (total / number.clip(1))
        return np.asarray(self.values + move)

    def _move_if_sharp_above(
        self, threshold: float, smooth_move: np.ndarray, crease_weight: float
    ) -> np.ndarray:
        """A vertex slides along two sharp edges, and stays put where more meet."""
        count, sharp = self.values.shape[1], self.edges[:, self.edge_sharpness > threshold]
        starts, ends = sharp.ravel(), sharp[::-1].ravel()
        along = _sums(starts, self.values[:, ends] - self.values[:, starts], count)
        creases = np.bincount(starts, minlength=count)
        move = np.where(creases == 2, along * np.float32(crease_weight), smooth_move)
        move[:, (creases > 2) | (self.vertex_sharpness > threshold)] = 0
        return move


class FlatNet(NamedTuple):
    """Values at corners that are interpolated across each face alone."""

    faces: Faces
    values: np.ndarray

    def limit_at(self, corners: np.ndarray) -> np.ndarray:
        return self.values.take(corners, axis=1)

    def refined(self, kept: np.ndarray, quads: Faces) -> "FlatNet":
        faces, own = self.faces, self.limit_at(kept)
        ahead = (own + self.limit_at(faces.following[kept])) / 2
        behind = (own + self.limit_at(faces.previous[kept])) / 2
        centre = faces.means(self.values).take(faces.face_of[kept], axis=1)
        return FlatNet(quads, np.dstack([own, ahead, centre, behind]).reshape(len(own), -1))
