"""The meshes of the last export, so that the next one reuses those that have not changed."""

from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any, NamedTuple, Protocol

from ....scene.attribute_keys import AttributeKey
from ....scene.description import Mesh
from ..survey import Source
from . import stand_ins
from .evaluated import MeshSource


class Readout(Protocol):
    def fingerprint(self) -> bytes: ...

    def triangulated(self) -> Mesh: ...


class EditedMesh:
    """In Edit Mode a mesh has no arrays. An instance of it can make them, but only while it is the
    current one in a walk, so this reads everything at once."""

    def __init__(
        self, depsgraph: Any, data: Any, wanted: Collection[AttributeKey], groups: Sequence[str]
    ) -> None:
        for instance in depsgraph.object_instances:
            if instance.object.data == data:
                source = MeshSource(instance.object.to_mesh(), wanted, groups)
                self._fingerprint, self._mesh = source.fingerprint(), source.triangulated()
                instance.object.to_mesh_clear()
                break

    def fingerprint(self) -> bytes:
        return self._fingerprint

    def triangulated(self) -> Mesh:
        return self._mesh


class Request(NamedTuple):
    """Geometry that is yet to be read."""

    key: Hashable  # The same for the same data, for as long as its owner is not re-evaluated.
    owner_uid: int
    triangles: int
    read: Callable[[], Readout]


def request_data(depsgraph: Any, source: Source, wanted: Collection[AttributeKey]) -> Request:
    kind, data, owner_uid = source.kind, source.data, source.owner.original.session_uid
    key = (owner_uid, data.as_pointer(), frozenset(wanted))
    if kind == "MESH":
        groups = source.vertex_groups
        if data.is_editmode:
            return Request(key, owner_uid, 0, lambda: EditedMesh(depsgraph, data, wanted, groups))
        triangles = len(data.loops) - 2 * len(data.polygons)
        return Request(key, owner_uid, triangles, lambda: MeshSource(data, wanted, groups))
    if kind == "CURVES":
        triangles = len(data.points) * stand_ins.TRIANGLES_PER_HAIR_POINT
        return Request(key, owner_uid, triangles, lambda: stand_ins.hair_curves(data))
    triangles = len(data.points) * stand_ins.TRIANGLES_PER_BALL
    return Request(key, owner_uid, triangles, lambda: stand_ins.point_cloud(data))


def request_hair(obj: Any, system: Any, is_render: bool) -> Request:
    uid = obj.original.session_uid
    strands, length = stand_ins.particle_hair_shape(system, is_render)
    triangles = len(strands) * length * stand_ins.TRIANGLES_PER_HAIR_POINT
    return Request(
        (uid, system.name), uid, triangles, lambda: stand_ins.particle_hair(obj, system, is_render)
    )


class MeshLibrary:
    """Blender makes a new depsgraph for each frame of an animation, and says nothing of what
    changed, so meshes are recognised by content. The viewport does say, and skips even reading."""

    def __init__(self) -> None:
        self._by_content: dict[bytes, Mesh] = {}
        self._fingerprints: dict[Hashable, bytes] = {}

    def new_triangles(self, requests: Sequence[Request]) -> int:
        held = sum(len(mesh.triangles) for mesh in self._by_content.values())
        return max(sum(request.triangles for request in requests) - held, 0)

    def fetch(
        self, requests: Sequence[Request], changed_uids: Collection[int] | None
    ) -> list[Mesh]:
        """`changed_uids` are the objects with new geometry, or None if any may have."""
        by_content: dict[bytes, Mesh] = {}
        fingerprints = {}
        for request in requests:
            is_current = changed_uids is not None and request.owner_uid not in changed_uids
            fingerprint = self._fingerprints.get(request.key) if is_current else None
            if fingerprint is None:
                readout = request.read()
                fingerprint = readout.fingerprint()
                if fingerprint not in self._by_content and fingerprint not in by_content:
                    by_content[fingerprint] = readout.triangulated()
            if fingerprint not in by_content:
                by_content[fingerprint] = self._by_content[fingerprint]
            fingerprints[request.key] = fingerprint
        self._by_content, self._fingerprints = by_content, fingerprints
        return [by_content[fingerprints[request.key]] for request in requests]
