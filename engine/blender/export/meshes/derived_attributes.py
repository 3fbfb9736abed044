"""Mesh data that nodes read but Blender does not store, worked out only where it is asked for."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from ....kernels.kinds import AttributeDomain
from ....kernels.nodes.islands import number_islands
from ....scene.attribute_keys import AttributeKey, AttributeKind
from ....scene.description import Attribute
from ....scene.vertex_normals import unit
from ...arrays import read
from ...nodes.coordinates import ISLAND_NUMBER, POINTINESS
from .attributes import read_edges

NORMAL = AttributeKey(AttributeKind.NAMED, "N")  # Cycles' name.


def _positions(mesh: Any) -> np.ndarray:
    return read(mesh.attributes["position"].data, "vector", np.float32, 3)


def _pointiness(mesh: Any) -> np.ndarray:
    """The angle from a vertex's normal to its edges, in half turns, blurred over its neighbours."""
    positions = _positions(mesh) + np.float32(0)  # Adding zero turns -0 into 0.
    _, first, welded = np.unique(
        positions.view("V12").ravel(), return_index=True, return_inverse=True
    )
    positions, count = positions[first], len(first)
    a, b = welded[read_edges(mesh)].T
    pairs = np.sort(np.concatenate([a * count + b, b * count + a]))  # np.unique is far slower.
    start, end = np.divmod(pairs[np.diff(pairs, prepend=-1) != 0], count)

    def sums(owners: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        return np.column_stack([np.bincount(owners, column, count) for column in vectors.T])

    normals = unit(sums(welded, read(mesh.vertex_normals, "vector", np.float32, 3)))
    degrees = np.bincount(start, minlength=count)
    along_edges = sums(start, unit(positions[end] - positions[start]))
    cosines = (normals * along_edges).sum(axis=1) / degrees.clip(1)
    angles = np.arccos(cosines.clip(-1, 1)) / np.pi
    return ((angles + np.bincount(start, angles[end], count)) / (degrees + 1))[welded, None]


def _island_randoms(mesh: Any) -> np.ndarray:
    parents = np.arange(len(mesh.vertices), dtype=np.int32)
    randoms = np.empty((len(parents), 1), np.float32)
    edges = np.ascontiguousarray(read_edges(mesh), np.int32)
    number_islands(edges, parents, np.zeros_like(parents), randoms)
    return randoms


def _normals(mesh: Any) -> Attribute:
    if mesh.normals_domain == "CORNER":
        return Attribute(AttributeDomain.CORNER, read(mesh.corner_normals, "vector", np.float32, 3))
    return Attribute(AttributeDomain.VERTEX, read(mesh.vertex_normals, "vector", np.float32, 3))


def _on_vertices(values: np.ndarray) -> Attribute:
    return Attribute(AttributeDomain.VERTEX, values.astype(np.float32))


_MAKERS: dict[AttributeKey, Callable[[Any], Attribute]] = {
    POINTINESS: lambda mesh: _on_vertices(_pointiness(mesh)),
    ISLAND_NUMBER: lambda mesh: _on_vertices(_island_randoms(mesh)),
    NORMAL: _normals,
}


def derived_attributes(
    mesh: Any, wanted: Collection[AttributeKey]
) -> dict[AttributeKey, Attribute]:
    with np.errstate(invalid="ignore"):  # Vertices may be NaN.
        return {key: make(mesh) for key, make in _MAKERS.items() if key in wanted and mesh.polygons}
