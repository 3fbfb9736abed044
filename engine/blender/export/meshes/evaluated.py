"""Evaluated meshes as arrays."""

import hashlib
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from ....kernels.kinds import AttributeDomain
from ....scene.attribute_keys import AttributeKey, AttributeKind
from ....scene.description import Attribute, Mesh
from ....scene.vertex_normals import packed_normals
from ...arrays import read
from .attributes import find_attribute, read_attribute
from .derived_attributes import derived_attributes
from .tangents import corner_tangents

UNDEFORMING = AttributeKey(AttributeKind.UNDEFORMING)
# With the faces' sizes and any custom normals, these decide the triangles and their normals.
SHAPE_ATTRIBUTES = ("position", ".corner_vert", "material_index", "sharp_face", "sharp_edge")


def fingerprint_of(arrays: Collection[np.ndarray], *facts: object) -> bytes:
    """A hash of the arrays, and of the `repr` of some other values."""
    header = repr(([array.shape for array in arrays], facts))
    result = hashlib.sha1(header.encode(), usedforsecurity=False)
    for array in arrays:
        result.update(array.data)
    return result.digest()


class MeshSource:
    """A mesh's stored data, which is quick to read. The slow work waits for `triangulated`."""

    def __init__(
        self, mesh: Any, wanted: Collection[AttributeKey], vertex_groups: Sequence[str] = ()
    ) -> None:
        self._mesh = mesh
        self._shape = {
            name: read_attribute(attribute)
            for name in SHAPE_ATTRIBUTES
            if (attribute := mesh.attributes.get(name)) is not None
        }
        self._attributes = {
            key: attribute
            for key in sorted(wanted, key=repr)
            if mesh.polygons and (attribute := find_attribute(mesh, key, vertex_groups)) is not None
        }
        if UNDEFORMING in wanted and "position" in self._shape:
            offsets = read(mesh.vertices, "undeformed_co", np.float32, 3) - self._shape["position"]
            self._attributes[UNDEFORMING] = Attribute(AttributeDomain.VERTEX, offsets)
        self._attributes |= derived_attributes(mesh, wanted)
        self._texture_space = (mesh.texspace_location[:], mesh.texspace_size[:])

    def fingerprint(self) -> bytes:
        """Equal for any two sources that give the same `Mesh`, in whichever frame or object."""
        mesh = self._mesh
        arrays = [
            *self._shape.values(),
            *(attribute.values for attribute in self._attributes.values()),
        ]
        arrays.append(read(mesh.polygons, "loop_start", np.uint32))
        if mesh.has_custom_normals:
            arrays.append(read(mesh.corner_normals, "vector", np.float32, 3))
        domains = {key: attribute.domain for key, attribute in self._attributes.items()}
        return fingerprint_of(arrays, list(self._shape), domains, self._texture_space)

    def triangulated(self) -> Mesh:
        mesh = self._mesh
        if not mesh.polygons:  # It lacks even the attributes that every other mesh has.
            return Mesh(mesh.name, np.empty((0, 3), np.float32), np.empty((0, 3), np.int32))
        positions, corner_vertices = self._shape["position"], self._shape[".corner_vert"].ravel()
        corners = read(mesh.loop_triangles, "loops", np.uint32, 3).view(np.int32)
        faces = read(mesh.loop_triangle_polygons, "value", np.int32).ravel()
        normals, normal_domain = shading_normals(mesh)

        attributes = {}
        for key, attribute in self._attributes.items():
            if key.kind is AttributeKind.TANGENT:
                corner_normals = read(mesh.corner_normals, "vector", np.float32, 3)
                tangents = corner_tangents(
                    positions[corner_vertices], corner_normals, attribute.values, corners
                )
                attributes[key] = Attribute(AttributeDomain.CORNER, tangents)
            elif attribute.domain is AttributeDomain.TRIANGLE:
                attributes[key] = Attribute(attribute.domain, attribute.values[faces])
            else:
                attributes[key] = attribute

        slots = self._shape.get("material_index")
        if slots is not None:
            slots = slots.ravel().clip(0, np.iinfo(np.int16).max).astype(np.int16)[faces]
        domains = {normal_domain, *(attribute.domain for attribute in attributes.values())}
        return Mesh(
            name=mesh.name,
            positions=positions,
            triangles=corner_vertices[corners],
            corners=corners if AttributeDomain.CORNER in domains else None,
            slots=slots if slots is not None and slots.any() else None,
            normals=normals,
            normal_domain=normal_domain,
            attributes=attributes,
            texture_centre=self._texture_space[0],
            texture_half_size=self._texture_space[1],
        )


def shading_normals(mesh: Any) -> tuple[np.ndarray | None, AttributeDomain]:
    if mesh.normals_domain == "FACE" and not mesh.has_custom_normals:
        return None, AttributeDomain.ABSENT
    if mesh.normals_domain == "POINT":
        source, domain = mesh.vertex_normals, AttributeDomain.VERTEX
    else:
        source, domain = mesh.corner_normals, AttributeDomain.CORNER
    return packed_normals(read(source, "vector", np.float32, 3)), domain
