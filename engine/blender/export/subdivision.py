"""Meshes whose last modifier asks for adaptive subdivision."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import bpy
import numpy as np

from ...kernels.kinds import AttributeDomain
from ...scene.attribute_keys import AttributeKey, AttributeKind
from ...scene.camera.description import CameraDescription
from ...scene.description import Attribute, Mesh
from ...scene.displacement.formulas import SMOOTH_NORMAL
from ...scene.subdivision.cage import Border, Cage, subdivided
from ...scene.subdivision.sizes import Dicing, View
from ...scene.vertex_normals import NORMAL_SCALE, face_normals
from .. import memory
from ..arrays import read
from .cameras import export_camera
from .deformation import cage_moves
from .meshes.attributes import read_attribute
from .meshes.cages import adaptive_modifier, cage_of
from .meshes.evaluated import MeshSource, fingerprint_of
from .meshes.requests import Request, wanted_of
from .meshes.tangents import corner_tangents
from .motion import Motion
from .survey import Source, Survey

_SMALLEST_EDGE_PX = 0.1
_FULL_CREASE_STEPS = 10
_UV_BORDERS = {
    "NONE": Border.EVERYTHING,
    "PRESERVE_CORNERS": Border.CORNERS,
    "PRESERVE_CORNERS_AND_JUNCTIONS": Border.JUNCTIONS,
    "PRESERVE_CORNERS_JUNCTIONS_AND_CONCAVE": Border.JUNCTIONS,
    "PRESERVE_BOUNDARIES": Border.VERTICES,
    "SMOOTH_ALL": Border.EDGES,
}


class Subdivisions:
    """Those of one export, which share its camera and its memory."""

    def __init__(self, found: Survey, motion: Motion | None) -> None:
        self._found, self._motion = found, motion
        self._triangles = 0

    def request(self, source: Source, keys: Collection[AttributeKey]) -> Request | None:
        """None unless the source is to be subdivided adaptively."""
        found = self._found
        modifier = adaptive_modifier(source.owner, source.data, found.scene, found.is_for_render)
        if modifier is None:
            return None
        uid, wanted = source.owner.original.session_uid, wanted_of(found, source, keys)
        dicing = self._dicing(source, modifier)
        # As in Cycles, the viewport does not dice again just because something has moved.
        settings = dicing.edge_length, dicing.max_level, dicing.view and dicing.view.offscreen_scale
        key = uid, source.data.as_pointer(), wanted, settings
        return Request(key, uid, 0, partial(_CageSource, source, modifier, wanted, dicing, self))

    def moves(self, source: Source, cage: Any) -> np.ndarray | None:
        """What to add to the cage's vertices in each pose of a motion blur."""
        return cage_moves(self._found, source, cage, self._motion)

    def make(self, cage: Cage, dicing: Dicing, owner_name: str) -> Mesh:
        def check_fits(triangles: int) -> None:
            memory.require(
                (self._triangles + triangles) * memory.BYTES_PER_TRIANGLE,
                f'the adaptive subdivision of "{owner_name}" into {triangles:,} triangles or more',
                "Raise its size or the scene's Dicing Rate, or lower Max Subdivisions.",
            )

        mesh = subdivided(cage, dicing, check_fits)
        self._triangles += len(mesh.triangles)
        return mesh

    def _dicing(self, source: Source, modifier: Any) -> Dicing:
        cycles = self._found.scene.cycles
        rate = cycles.dicing_rate if self._found.space is None else cycles.preview_dicing_rate
        if bpy.app.version < (5, 0):
            size_px = source.owner.cycles.dicing_rate
        elif modifier.adaptive_space == "PIXEL":
            size_px = modifier.adaptive_pixel_size
        else:
            return Dicing(modifier.adaptive_object_edge_length * rate, cycles.max_subdivisions)
        edge_px, to_world = max(size_px * rate, _SMALLEST_EDGE_PX), source.owner.matrix_world
        return Dicing(edge_px, cycles.max_subdivisions, self._view, np.array(to_world))

    @cached_property
    def _view(self) -> View:
        scene, space = self._found.scene, self._found.space
        render, scale = scene.render, scene.render.resolution_percentage / 100
        size = render.resolution_x, render.resolution_y
        if chosen := scene.cycles.dicing_camera or scene.camera:
            camera = export_camera(chosen, scene, *size, allow_too_close=True)
        elif space is not None:
            camera = CameraDescription(to_world=space.region_3d.view_matrix.inverted())
        else:
            camera = CameraDescription()
        offscreen_scale = scene.cycles.offscreen_dicing_scale
        return View.of(camera, size[0] * scale, size[1] * scale, offscreen_scale)


class _CageSource(MeshSource):
    def __init__(
        self,
        source: Source,
        modifier: Any,
        wanted: Collection[AttributeKey],
        dicing: Dicing,
        subdivisions: Subdivisions,
    ) -> None:
        mesh, self._keeper = cage_of(source.owner)
        super().__init__(mesh, wanted, source.vertex_groups)
        self._name, self._dicing, self._subdivisions = source.name, dicing, subdivisions
        self._moves = subdivisions.moves(source, mesh)
        self._edge_creases = _creases(mesh, "crease_edge", "EDGE", modifier)
        self._vertex_creases = _creases(mesh, "crease_vert", "POINT", modifier)
        self._border = Border.EDGES if modifier.boundary_smooth == "ALL" else Border.CORNERS
        if modifier.subdivision_type == "SIMPLE" and mesh.polygons:  # It keeps the cage's normals.
            self._border = Border.EVERYTHING
            normals = read(mesh.vertex_normals, "vector", np.float32, 3)
            self._attributes[SMOOTH_NORMAL] = Attribute(AttributeDomain.VERTEX, normals)
        self._uv_border = _UV_BORDERS[modifier.uv_smooth]

    def fingerprint(self) -> bytes:
        arrays = self._edge_creases, self._vertex_creases, self._moves
        with np.printoptions(floatmode="unique"):
            settings = self._border, self._uv_border, self._dicing
            return fingerprint_of(
                [a for a in arrays if a is not None], super().fingerprint(), *settings
            )

    def triangulated(self) -> Mesh:
        if not self._mesh.polygons:
            return super().triangulated()
        mesh = self._subdivisions.make(self._cage(), self._dicing, self._name)
        attributes = {
            key: _tangents(mesh, each) if key.kind is AttributeKind.TANGENT else each
            for key, each in mesh.attributes.items()
        }
        centre, half_size = self._texture_space
        return replace(
            mesh, attributes=attributes, texture_centre=centre, texture_half_size=half_size
        )

    def _cage(self) -> Cage:
        mesh, shape = self._mesh, self._shape
        corners, absent = shape[".corner_vert"].ravel(), np.zeros(len(mesh.polygons), bool)
        starts = read(mesh.polygons, "loop_start", np.uint32).ravel().astype(np.int32)
        corner_edges = read_attribute(mesh.attributes[".corner_edge"]).ravel()
        slots = shape.get("material_index", absent).ravel().astype(np.int32)
        return Cage(
            name=mesh.name,
            positions=shape["position"],
            face_sizes=np.diff(starts, append=np.int32(len(corners))),
            corners=corners,
            side_sharpness=self._edge_creases[corner_edges],
            vertex_sharpness=self._vertex_creases,
            is_flat=shape.get("sharp_face", absent).ravel(),
            slots=slots.clip(0, np.iinfo(np.int16).max).astype(np.int16),
            attributes=self._attributes,
            moves=self._moves,
            border=self._border,
            uv_border=self._uv_border,
        )


def _creases(mesh: Any, name: str, domain: str, modifier: Any) -> np.ndarray:
    """The sharpness of each edge or vertex."""
    stored = mesh.attributes.get(name)
    if not (
        modifier.use_creases and stored and (stored.domain, stored.data_type) == (domain, "FLOAT")
    ):
        return np.zeros(len(mesh.edges if domain == "EDGE" else mesh.vertices), np.float32)
    return _FULL_CREASE_STEPS * np.nan_to_num(read_attribute(stored).ravel()).clip(0, 1)


def _tangents(mesh: Mesh, uv_map: Attribute) -> Attribute:
    assert mesh.corners is not None
    positions, normals = np.zeros((2, len(uv_map.values), 3), np.float32)
    positions[mesh.corners] = mesh.positions[mesh.triangles]
    if mesh.normals is None:
        normals[mesh.corners] = face_normals(mesh.positions, mesh.triangles)[:, None]
    else:
        owners = mesh.corners if mesh.normal_domain is AttributeDomain.CORNER else mesh.triangles
        normals[mesh.corners] = mesh.normals[owners] / np.float32(NORMAL_SCALE)
    return replace(uv_map, values=corner_tangents(positions, normals, uv_map.values, mesh.corners))
