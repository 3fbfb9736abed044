"""The data on a mesh that nodes ask for by name, as Cycles finds it."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ....kernels.kinds import AttributeDomain
from ....scene.attribute_keys import AttributeKey, AttributeKind
from ....scene.description import Attribute
from ...arrays import read

DOMAINS = {
    "POINT": AttributeDomain.VERTEX,
    "EDGE": AttributeDomain.VERTEX,
    "CORNER": AttributeDomain.CORNER,
    "FACE": AttributeDomain.TRIANGLE,
    "CURVE": AttributeDomain.TRIANGLE,
}
# Each type of attribute's field, dtype and number of channels. Cycles reads no other types.
FIELDS: dict[str, tuple[str, type, int]] = {
    "FLOAT": ("value", np.float32, 1),
    "INT": ("value", np.int32, 1),
    "INT8": ("value", np.int8, 1),
    "BOOLEAN": ("value", np.bool_, 1),
    "FLOAT2": ("vector", np.float32, 2),
    "FLOAT_VECTOR": ("vector", np.float32, 3),
    "FLOAT4": ("vector", np.float32, 4),
    "FLOAT_COLOR": ("color", np.float32, 4),
    "BYTE_COLOR": ("color", np.float32, 4),
    "QUATERNION": ("value", np.float32, 4),
}
# Cycles' names for the UV map and the colour attribute that are marked for rendering.
_STANDARD_NAMES = {"uv": AttributeKind.UV, "vertex_color": AttributeKind.COLOR}


def read_attribute(attribute: Any) -> np.ndarray:
    return read(attribute.data, *FIELDS[attribute.data_type])


def read_edges(mesh: Any) -> np.ndarray:
    return read(mesh.attributes[".edge_verts"].data, "value", np.int32, 2)


def find_attribute(mesh: Any, key: AttributeKey, vertex_groups: Sequence[str]) -> Attribute | None:
    """Before triangulation: there is one value a face, and a tangent's key gives its UV map."""
    if key.kind is AttributeKind.VOXELS:
        return None
    if key.kind is AttributeKind.FACTOR:
        named = find_attribute(mesh, AttributeKey(AttributeKind.NAMED, key.name), vertex_groups)
        return named and Attribute(named.domain, _factors(named.values))
    stored = find_stored(mesh, key)
    if stored is not None:
        values = read_attribute(stored)
        if stored.domain == "EDGE":
            values = _edges_to_vertices(mesh, values)
        return Attribute(DOMAINS[stored.domain], values.astype(np.float32))
    if key.kind is AttributeKind.NAMED and key.name in vertex_groups:
        return Attribute(AttributeDomain.VERTEX, _weights(mesh, vertex_groups.index(key.name)))
    return None


def find_stored(mesh: Any, key: AttributeKey) -> Any:
    """Blender's attribute for a key, or None if the mesh has none that Cycles would read."""
    name = key.name
    if key.kind is AttributeKind.NAMED and name in _STANDARD_NAMES:
        standard = find_stored(mesh, AttributeKey(_STANDARD_NAMES[name]))
        if standard is not None:
            return standard
    if not name and not isinstance(mesh, bpy.types.Mesh):
        # On curves, Cycles takes the first pair of numbers for each strand as the UV map.
        pairs = (a.name for a in mesh.attributes if (a.domain, a.data_type) == ("CURVE", "FLOAT2"))
        name = next(pairs, "") if key.kind is AttributeKind.UV else ""
    elif not name and key.kind is AttributeKind.COLOR:
        name = mesh.color_attributes.default_color_name
    elif not name and key.kind in (AttributeKind.UV, AttributeKind.TANGENT):
        name = next((uv_map.name for uv_map in mesh.uv_layers if uv_map.active_render), "")
    stored = mesh.attributes.get(name)
    if stored is None or stored.domain not in DOMAINS or stored.data_type not in FIELDS:
        return None
    is_uv_map = (stored.domain, stored.data_type) == ("CORNER", "FLOAT2")
    return None if key.kind is AttributeKind.TANGENT and not is_uv_map else stored


def _factors(values: np.ndarray) -> np.ndarray:
    """As one number, a 2D vector is its x, and a longer one the mean of x, y and z."""
    return values[:, : 1 if values.shape[1] == 2 else 3].mean(axis=1, keepdims=True)


def _edges_to_vertices(mesh: Any, values: np.ndarray) -> np.ndarray:
    """Blender's rule: the mean over a vertex's edges, rounded for integers; true if any is."""
    ends, count = read_edges(mesh).ravel(), len(mesh.vertices)
    sums = np.column_stack([np.bincount(ends, column.repeat(2), count) for column in values.T])
    if values.dtype == np.bool_:
        return sums > 0
    means = sums / np.bincount(ends, minlength=count).clip(1)[:, None]
    return np.trunc(means + np.copysign(0.5, means)) if values.dtype.kind == "i" else means


def _weights(mesh: Any, group: int) -> np.ndarray:
    """Blender has no way to read a vertex group in bulk."""
    weights = np.zeros((len(mesh.vertices), 1), np.float32)
    for index, vertex in enumerate(mesh.vertices):
        for membership in vertex.groups:
            if membership.group == group:
                weights[index] = membership.weight
    return weights
