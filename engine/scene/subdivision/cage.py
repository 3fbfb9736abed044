"""From a mesh of polygons, with its creases and attributes, to a finely diced `Mesh`."""

import enum
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...kernels.kinds import AttributeDomain
from ..attribute_keys import AttributeKey, AttributeKind
from ..description import Attribute, Deformation, Mesh
from ..displacement.formulas import SMOOTH_NORMAL
from ..vertex_normals import face_normals, packed_normals, unit, vertex_normals
from .dicing import dice
from .nets import SHARP, Faces, FlatNet, Net, edges_of
from .sizes import Dicing
from .stitching import Triangles


class Border(enum.IntEnum):
    """What stays sharp on the border of a mesh or of a UV island. Each includes those before."""

    EDGES = 0
    CORNERS = enum.auto()  # Vertices on one face only.
    JUNCTIONS = enum.auto()  # Vertices where three islands meet.
    VERTICES = enum.auto()
    EVERYTHING = enum.auto()  # Inside too, so nothing is smoothed.


@dataclass(frozen=True, eq=False)
class Cage:
    name: str
    positions: np.ndarray  # (vertices, 3) float32.
    face_sizes: np.ndarray
    corners: np.ndarray  # Each one's vertex, face after face.
    side_sharpness: np.ndarray  # Of the edge from each corner to the following one.
    vertex_sharpness: np.ndarray
    is_flat: np.ndarray  # For each face.
    slots: np.ndarray  # For each face.
    # The TRIANGLE domain has a value for each face. `SMOOTH_NORMAL` replaces the surface's normals.
    attributes: Mapping[AttributeKey, Attribute]
    moves: np.ndarray | None = None  # (poses, vertices, 3), as in `Deformation`.
    border: Border = Border.EDGES
    uv_border: Border = Border.VERTICES

    @cached_property
    def faces(self) -> Faces:
        return Faces.of_sizes(self.face_sizes)


def subdivided(cage: Cage, dicing: Dicing, check_fits: Callable[[int], None]) -> Mesh:
    """As in Cycles, UV maps and generated coordinates are smoothed, and no other attribute is."""
    with_shape = {
        key: each
        for key, each in cage.attributes.items()
        if each.domain is AttributeDomain.VERTEX
        and (key.kind is AttributeKind.UNDEFORMING or cage.border is Border.EVERYTHING)
    }
    on_corners = {
        key: each
        for key, each in cage.attributes.items()
        if key not in with_shape and each.domain is not AttributeDomain.TRIANGLE
    }
    moves = [] if cage.moves is None else [*cage.moves]
    values = np.hstack([cage.positions, *moves, *(each.values for each in with_shape.values())])
    shape = _net(cage, cage.corners, values, np.arange(len(values)), cage.border)
    corner_nets = [_corner_net(cage, each) for each in on_corners.values()]
    values, triangles = dice(shape, corner_nets, dicing, check_fits)

    positions, *moves, values = np.hsplit(values, range(3, 3 * len(moves) + 4, 3))
    positions = np.ascontiguousarray(positions)
    attributes = _split(values, with_shape, AttributeDomain.VERTEX)
    attributes |= _split(triangles.corner_values, on_corners, AttributeDomain.CORNER)
    for key, each in cage.attributes.items():
        if each.domain is AttributeDomain.TRIANGLE:
            attributes[key] = Attribute(each.domain, each.values[triangles.faces])
    given = attributes.pop(SMOOTH_NORMAL, None)
    smooth = unit(given.values) if given else vertex_normals(positions, triangles.vertices)
    normals, normal_domain = _shading_normals(cage, positions, smooth, triangles)
    if cage.is_flat.any():
        attributes[SMOOTH_NORMAL] = Attribute(AttributeDomain.VERTEX, smooth)
    has_corners = on_corners or normal_domain is AttributeDomain.CORNER
    return Mesh(
        name=cage.name,
        positions=positions,
        triangles=triangles.vertices,
        corners=triangles.corners if has_corners else None,
        slots=cage.slots[triangles.faces] if cage.slots.any() else None,
        normals=normals,
        normal_domain=normal_domain,
        attributes=attributes,
        deformation=Deformation(np.array(moves)) if moves else None,
    )


def _net(
    cage: Cage, corners: np.ndarray, values: np.ndarray, cage_vertices: np.ndarray, border: Border
) -> Net:
    """`corners` index `values`, each of which lies at one of the cage's vertices."""
    corner_edges = edges_of(cage.faces, corners)
    is_border = (np.bincount(corner_edges) != 2)[corner_edges] | (border is Border.EVERYTHING)
    edge_sharpness = np.empty(corner_edges.max() + 1, np.float32)
    edge_sharpness[corner_edges] = np.where(is_border, SHARP, cage.side_sharpness)

    is_sharp = np.zeros(len(values), bool)
    if border >= Border.CORNERS:
        is_sharp |= np.bincount(corners, minlength=len(values)) == 1
    if border >= Border.JUNCTIONS:
        is_sharp |= np.bincount(cage_vertices)[cage_vertices] > 2
    if border >= Border.VERTICES:
        is_sharp[corners[is_border]] = True
    sharpness = np.where(is_sharp, SHARP, cage.vertex_sharpness[cage_vertices]).astype(np.float32)
    return Net(cage.faces, corners, corner_edges, values.T.copy(), edge_sharpness, sharpness)


def _corner_net(cage: Cage, attribute: Attribute) -> Net | FlatNet:
    values = attribute.values
    if attribute.domain is AttributeDomain.VERTEX:
        return FlatNet(cage.faces, values[cage.corners].T.copy())
    if values.shape[1] != 2 or Border.EVERYTHING in (cage.border, cage.uv_border):
        return FlatNet(cage.faces, values.T.copy())
    rows = np.column_stack([cage.corners, (values + np.float32(0)).view(np.int32)])  # -0 is 0.
    _, first, corners = np.unique(rows.view("V12").ravel(), return_index=True, return_inverse=True)
    return _net(cage, corners.astype(np.int32), values[first], cage.corners[first], cage.uv_border)


def _split(
    values: np.ndarray, like: Mapping[AttributeKey, Attribute], domain: AttributeDomain
) -> dict[AttributeKey, Attribute]:
    ends = np.cumsum([each.values.shape[1] for each in like.values()], dtype=int)
    parts = zip(like, np.hsplit(values, ends), strict=False)
    return {key: Attribute(domain, np.ascontiguousarray(part)) for key, part in parts}


def _shading_normals(
    cage: Cage, positions: np.ndarray, smooth: np.ndarray, triangles: Triangles
) -> tuple[np.ndarray | None, AttributeDomain]:
    if cage.is_flat.all():
        return None, AttributeDomain.ABSENT
    normals = packed_normals(smooth)
    if not cage.is_flat.any():
        return normals, AttributeDomain.VERTEX
    by_corner = np.zeros((len(triangles.corner_values), 3), np.int16)
    by_corner[triangles.corners] = normals[triangles.vertices]
    flat = np.flatnonzero(cage.is_flat[triangles.faces])
    flat_normals = packed_normals(face_normals(positions, triangles.vertices[flat]))
    by_corner[triangles.corners[flat]] = flat_normals[:, None]
    return by_corner, AttributeDomain.CORNER
