"""Lists the geometry that a survey's shapes need, so that it can be counted before it is read."""

from collections.abc import Callable, Collection, Hashable, Iterable
from functools import partial
from typing import NamedTuple, Protocol

from ....scene.attribute_keys import AttributeKey
from ....scene.description import Mesh
from ..survey import Shape, Source, Survey
from .evaluated import UNDEFORMING, MeshSource
from .hair_paths import shown_strands
from .particle_hair import particle_hair
from .strands import hair_curves, point_cloud, strand_shape

POINTS_PER_TRIANGLE = 2  # This many points of a strand or a cloud need a triangle's memory.


class RawGeometry(Protocol):
    """Geometry as Blender stores it. Recognising it is quick, and triangulating it is not."""

    def fingerprint(self) -> bytes: ...

    def triangulated(self) -> Mesh: ...


class Request(NamedTuple):
    """Geometry that is yet to be read."""

    key: Hashable  # The same for the same data, for as long as its owner is not re-evaluated.
    owner_uid: int
    triangles: int  # Or as many as would take the same memory.
    read: Callable[[], RawGeometry]


def list_geometry(
    found: Survey,
    attribute_keys: Iterable[Iterable[AttributeKey]],
    always: Collection[AttributeKey],
) -> dict[Hashable, tuple[Shape, set[AttributeKey]]]:
    """For each `Shape.geometry`, the first shape that shows it and what all of them ask of it.

    `attribute_keys` are what each shape's materials read. Every mesh gets those in `always`.
    """
    users: dict[Hashable, tuple[Shape, set[AttributeKey]]] = {}
    for shape, keys in zip(found.shapes, attribute_keys, strict=True):
        _, wanted = users.setdefault(shape.geometry, (shape, {*always}))
        wanted.update(keys)
    return users


def wanted_of(
    found: Survey, source: Source, keys: Iterable[AttributeKey]
) -> frozenset[AttributeKey]:
    """Those of the keys that are worth reading from the source's own geometry."""
    wanted = frozenset(key for key in keys if not key.kind.is_per_instance)
    if UNDEFORMING in wanted and not found.is_deformed(source):
        return wanted - {UNDEFORMING}  # It is slow to read, and would be zero.
    return wanted


def request_mesh(found: Survey, shape: Shape, keys: Collection[AttributeKey]) -> Request:
    source, data = shape.source, shape.source.data
    uid = source.owner.original.session_uid
    if shape.hair is not None:
        wanted = frozenset(key for key in keys if not key.kind.is_per_instance)
        strands, points = shown_strands(shape.hair, found.is_for_render)
        style = strand_shape(found.scene)
        read = partial(particle_hair, source, shape.hair, found.is_for_render, wanted, style)
        size = len(strands) * points // POINTS_PER_TRIANGLE
        return Request((uid, shape.hair.name, strands, wanted, style), uid, size, read)

    wanted = wanted_of(found, source, keys)
    key = (uid, data.as_pointer(), wanted)
    if source.kind == "CURVES":
        style, size = strand_shape(found.scene, data), len(data.points) // POINTS_PER_TRIANGLE
        return Request((key, style), uid, size, partial(hair_curves, data, wanted, style))
    if source.kind == "POINTCLOUD":
        size = len(data.points) // POINTS_PER_TRIANGLE
        return Request(key, uid, size, partial(point_cloud, data, wanted))
    if source.edit_mode_copy:
        return Request(key, uid, 0, partial(_EditedMesh, source, wanted))
    triangles = len(data.loops) - 2 * len(data.polygons)
    return Request(key, uid, triangles, partial(MeshSource, data, wanted, source.vertex_groups))


class _EditedMesh:
    """A mesh in Edit Mode. Its arrays are only lent, so this triangulates it at once."""

    def __init__(self, source: Source, wanted: Collection[AttributeKey]) -> None:
        assert source.edit_mode_copy is not None
        with source.edit_mode_copy() as copy:
            raw = MeshSource(copy, wanted, source.vertex_groups)
            self._fingerprint, self._mesh = raw.fingerprint(), raw.triangulated()

    def fingerprint(self) -> bytes:
        return self._fingerprint

    def triangulated(self) -> Mesh:
        return self._mesh
