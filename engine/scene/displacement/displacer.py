"""Swaps each mesh that a material displaces for a displaced one."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...device.thread_pool import ThreadPool
from ...kernels.displacement import find_offsets
from ...kernels.kinds import AttributeDomain, RayKind
from ...kernels.scene import Scene
from ..attribute_keys import AttributeKey, AttributeKind
from ..description import Instances, Mesh, SceneDescription, SceneObject
from ..geometry.tables import pack_geometry
from ..materials.description import MaterialDescription
from ..materials.expressions import ZERO
from ..materials.tables import build_shading
from ..vertex_normals import packed_normals, vertex_normals
from .formulas import (
    SMOOTH_NORMAL,
    UNDISPLACED_NORMAL,
    UNDISPLACING,
    depends_on_placement,
    describe_displacement,
)
from .meshes import moved

_UNMOVED = describe_displacement("Unmoved", ZERO)
_KEYS_OF_THE_RESULT = {UNDISPLACING, UNDISPLACED_NORMAL, AttributeKey(AttributeKind.UNDEFORMING)}


class Displacer:
    """It keeps its last results, and reuses those whose mesh and displacement have not changed."""

    def __init__(self) -> None:
        self._meshes: dict[Hashable, Mesh] = {}

    def apply(self, description: SceneDescription, pool: ThreadPool) -> SceneDescription:
        earlier, self._meshes = self._meshes, {}
        displacing = {n for n, each in enumerate(description.materials) if each.displacement}
        if not displacing:
            return description
        objects = [*description.objects]
        # As in Cycles, an object's first instance is displaced, and the others copy it.
        for number, row in zip(*np.unique(description.instances.objects, True), strict=True):
            owner = objects[number]
            if displacing.isdisjoint(owner.materials) or not len(owner.mesh.triangles):
                continue
            alone = _alone(description, owner, row)
            key = _all_that_matters(alone)
            if key not in self._meshes:
                self._meshes[key] = earlier[key] if key in earlier else _displaced(alone, pool)
            objects[number] = replace(owner, mesh=self._meshes[key])
        return replace(description, objects=objects)


def _alone(description: SceneDescription, owner: SceneObject, row: int) -> SceneDescription:
    """A scene of one instance, which has a material for each slot."""
    instances, kept = description.instances, slice(row, row + 1)
    only = Instances(
        objects=np.zeros(1, np.int32),
        to_world=instances.to_world[kept],
        random=None if instances.random is None else instances.random[kept],
        attribute_keys=instances.attribute_keys,
        attributes=None if instances.attributes is None else instances.attributes[kept],
    )
    materials = [description.materials[index] for index in owner.materials]
    owner = replace(owner, materials=tuple(range(len(materials))), visibility=RayKind.ALL)
    return replace(description, materials=materials, objects=[owner], instances=only)


def _wanted_keys(materials: Sequence[MaterialDescription]) -> frozenset[AttributeKey]:
    keys = frozenset(key for material in materials for key in material.attribute_keys)
    return keys & _KEYS_OF_THE_RESULT


def _all_that_matters(alone: SceneDescription) -> Hashable:
    """Equal formulas are one object, so this stays the same when only a colour is edited."""
    (owner,), instances = alone.objects, alone.instances
    programs = [each.displacement or _UNMOVED for each in alone.materials]
    formulas = tuple(program.inputs[0][1]["emission_color"] for program in programs)
    methods = tuple((bool(each.displacement), each.is_bumped_too) for each in alone.materials)
    placement = None
    if any(depends_on_placement(each) for each in programs if each is not _UNMOVED):
        arrays = instances.to_world, instances.random, instances.attributes
        placement = owner.color, owner.pass_index, *(a.tobytes() for a in arrays if a is not None)
    return owner.mesh, formulas, methods, _wanted_keys(alone.materials), placement


def _displaced(alone: SceneDescription, pool: ThreadPool) -> Mesh:
    (owner,), mesh = alone.objects, alone.objects[0].mesh
    programs = [each.displacement or _UNMOVED for each in alone.materials]
    shading, keys = build_shading(programs)
    pack = partial(pack_geometry, keys=keys, flattens=False)
    tables = pack(alone)  # This also checks the mesh.
    if not len(tables.instances):  # It has been scaled away, but other instances may not have.
        unplaced = replace(alone.instances, to_world=np.eye(4, dtype=np.float32)[None])
        return _displaced(replace(alone, instances=unplaced), pool)
    if mesh.normals is None or SMOOTH_NORMAL in mesh.attributes:
        tables = pack(replace(alone, objects=[replace(owner, mesh=_smooth_shaded(mesh))]))

    slots = np.zeros(len(mesh.triangles), int) if mesh.slots is None else mesh.slots
    is_displaced = np.take(
        [bool(each.displacement) for each in alone.materials], slots, mode="clip"
    )
    is_bumped = np.take([each.is_bumped_too for each in alone.materials], slots, mode="clip")
    vertices, corners = _first_corners(mesh, is_displaced)
    found, offsets = np.empty((len(corners), 3), np.float32), np.zeros_like(mesh.positions)
    scene = Scene(geometry=tables.geometry, shading=shading)
    pool.over_range(partial(find_offsets, scene, corners, found), len(corners), least_share=4096)
    offsets[vertices] = found
    return moved(mesh, offsets, is_displaced, is_bumped, _wanted_keys(alone.materials))


def _smooth_shaded(mesh: Mesh) -> Mesh:
    """Flat faces must agree on the direction in which to move, or their edges would fray."""
    if given := mesh.attributes.get(SMOOTH_NORMAL):
        return replace(mesh, normals=packed_normals(given.values), normal_domain=given.domain)
    normals = vertex_normals(mesh.positions, mesh.triangles, weighs_by_angle=True)
    return replace(mesh, normals=packed_normals(normals), normal_domain=AttributeDomain.VERTEX)


def _first_corners(mesh: Mesh, is_displaced: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The vertices to move, and for each the first corner of a displaced triangle that has it.

    A vertex moves once, so no crack opens at a UV seam or between materials.
    """
    corners = np.flatnonzero(is_displaced.repeat(3)).astype(np.int32)
    first = np.full(len(mesh.positions), mesh.triangles.size, np.int32)
    np.minimum.at(first, mesh.triangles.ravel()[corners], corners)
    vertices = np.flatnonzero(first < mesh.triangles.size)
    return vertices, first[vertices]
