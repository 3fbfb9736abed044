"""Checks meshes and instances, and packs them into the tables that kernels read."""

import weakref
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...errors import SeidelError
from ...kernels.bvh.layout import CATCHER_SHIFT
from ...kernels.geometry import tables as packed
from ...kernels.geometry.measures import complete_instances, encloses_volume
from ...kernels.geometry.tables import MAX_COORDINATE
from ...kernels.kinds import AttributeDomain, PrimitiveKind
from ...kernels.vector_math import Transform
from ..attribute_keys import AttributeKey, AttributeKind
from ..description import Deformation, Instances, Mesh, SceneDescription
from ..sweeps import split_turns
from ..voxels.tables import pack_voxels

# Tracing is quicker through one tree than through two levels, so a mesh with one instance is
# flattened into the world's tree. So are copies of small meshes, up to this many triangles in all.
_FLATTENED_COPY_TRIANGLES = 131072
_SMALL_MESH_TRIANGLES = 1024
_ROUND_PIECES = 16  # A round segment is traced as this many cones.
_MAX_TURN_RAD = np.radians(2)  # Between poses, an object then shrinks by 0.015% at most.
_COPIED_OBJECT_FIELDS = (
    "visibility", "link_set", "pass_index", "lit_by", "color", "is_holdout", "is_shadow_catcher",
    "shadow_set", "blocks", "is_listed_blocker", "light_group",
    "terminator_geometry_offset", "terminator_shading_offset",
)  # fmt: skip

_is_closed: weakref.WeakKeyDictionary[Mesh, bool] = weakref.WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class GeometryTables:
    geometry: packed.Geometry
    meshes: Sequence[Mesh]
    triangle_counts: np.ndarray  # For each mesh.
    objects: np.ndarray  # Of `SceneObject`.
    instances: np.ndarray  # Of `Instance`: only those that can be seen.
    instance_meshes: np.ndarray  # For each instance, its mesh's place in `meshes`.
    instance_visibility: np.ndarray  # `RayKind` bits, which a shadow catcher repeats higher up.

    def with_own_instances(self) -> "GeometryTables":
        """A copy whose instances can be written to without changing these."""
        instances = packed.Instance.zeros(len(self.instances))
        instances[:] = self.instances
        return replace(
            self, geometry=self.geometry.replace(instances=instances), instances=instances
        )


def set_transforms(transforms: np.ndarray, matrices: np.ndarray) -> None:
    """Fills an array of `Transform` from (n, 3 or 4, 4) matrices."""
    for column, name in enumerate(Transform.layout().fields):
        transforms[name] = matrices[:, :3, column]


def _check_indices(mesh: Mesh, indices: np.ndarray | None, count: int, what: str) -> None:
    is_valid = indices is not None and indices.shape == mesh.triangles.shape
    if not is_valid or (indices.size and indices.view(np.uint32).max() >= count):  # type: ignore[union-attr]
        raise SeidelError(f"Mesh {mesh.name!r} has damaged {what}. Run Mesh > Clean Up on it.")


def _check_domain(mesh: Mesh, domain: AttributeDomain, values: np.ndarray, what: str) -> None:
    if domain == AttributeDomain.CORNER:
        _check_indices(mesh, mesh.corners, len(values), what)
    elif len(values) < (
        len(mesh.positions) if domain == AttributeDomain.VERTEX else mesh.face_count
    ):
        _check_indices(mesh, None, 0, what)


def _validate_strands(mesh: Mesh) -> None:
    """And spheres."""
    starts, count = mesh.strand_starts, len(mesh.positions)
    is_valid = mesh.radii is not None and mesh.radii.shape == (count,)
    is_valid &= mesh.normals is None and not len(mesh.triangles)
    is_valid &= (starts is None) == (mesh.primitive == PrimitiveKind.SPHERE)
    is_valid &= mesh.ribbon_pieces in (1, 2, 4, 8, 16)
    if starts is not None:
        is_valid &= [*starts[:1], *starts[-1:]] == [0, count] and bool((np.diff(starts) > 0).all())
    if not is_valid:
        raise SeidelError(f"{mesh.name!r} has damaged curves or points. Make them anew.")


def _validate_deformation(mesh: Mesh, changes: Deformation) -> None:
    pairs = zip(vars(changes).values(), (mesh.positions, mesh.normals, mesh.radii), strict=True)
    if mesh.pose_count < 2 or any(
        change is not None and change.shape != (mesh.pose_count, *np.shape(still))  # type: ignore[arg-type]
        for change, still in pairs
    ):
        raise SeidelError(f"The poses of {mesh.name!r} do not fit it. Turn its motion blur off.")


def _validate(mesh: Mesh) -> None:
    _check_indices(mesh, mesh.triangles, len(mesh.positions), "faces")
    if mesh.primitive != PrimitiveKind.TRIANGLE:
        _validate_strands(mesh)
    if mesh.deformation is not None:
        _validate_deformation(mesh, mesh.deformation)
    if mesh.normals is not None:
        _check_domain(mesh, mesh.normal_domain, mesh.normals, "normals")
    if mesh.slots is not None:
        _check_domain(mesh, AttributeDomain.TRIANGLE, mesh.slots, "material slots")
        if mesh.slots.min(initial=0) < 0:
            _check_indices(mesh, None, 0, "material slots")
    for key, attribute in mesh.attributes.items():
        _check_domain(mesh, attribute.domain, attribute.values, f"attribute {key.name!r}")


def _pack_mesh(mesh: Mesh, keys: Sequence[AttributeKey]) -> packed.Mesh:
    attributes = [
        packed.MeshAttribute(domain=found.domain, width=found.values.shape[1], values=found.values)
        if (found := mesh.attributes.get(key))
        else packed.MeshAttribute(alpha_if_absent=float(key.kind is AttributeKind.NAMED))
        for key in keys
    ]
    arrays = {
        name: getattr(mesh, name)
        for name in ("corners", "slots", "normals", "radii", "strand_starts")
    }
    if changes := mesh.deformation:
        arrays |= {"position_changes": changes.positions, "normal_changes": changes.normals}
        arrays["radius_changes"] = changes.radii
    pieces = mesh.ribbon_pieces if mesh.primitive == PrimitiveKind.RIBBON else _ROUND_PIECES
    result = packed.Mesh(
        positions=mesh.positions,
        triangles=mesh.triangles,
        normal_domain=AttributeDomain.ABSENT if mesh.normals is None else mesh.normal_domain,
        attributes=attributes,
        texture_centre=mesh.texture_centre,
        texture_half_size=mesh.texture_half_size,
        voxels=[pack_voxels(mesh.voxels, keys)] if mesh.voxels else [],
        is_plain=mesh.is_plain,
        primitive=mesh.primitive,
        is_linear=mesh.is_linear,
        pieces=1 if mesh.is_linear else pieces,
        pose_count=mesh.pose_count,
        **{name: array for name, array in arrays.items() if array is not None},
    )
    if mesh not in _is_closed:
        _validate(mesh)
        _is_closed[mesh] = encloses_volume(result)
    return result


def _pack_objects(description: SceneDescription, meshes: dict[Mesh, int]) -> np.ndarray:
    objects = packed.SceneObject.zeros(len(description.objects))
    if not len(objects):
        return objects
    for name in _COPIED_OBJECT_FIELDS:
        objects[name] = [getattr(owner, name) for owner in description.objects]
    objects["mesh"] = [meshes[owner.mesh] for owner in description.objects]
    objects["is_closed"] = np.array([_is_closed[mesh] for mesh in meshes])[objects["mesh"]]
    slot_counts = np.array([len(owner.materials) for owner in description.objects])
    objects["last_slot"] = np.cumsum(slot_counts) - 1
    objects["first_slot"] = objects["last_slot"] - slot_counts + 1
    return objects


def _pack_instance_attribute(
    instances: Instances, key: AttributeKey, kept: np.ndarray
) -> packed.InstanceAttribute:
    if instances.attributes is None or key not in instances.attribute_keys:
        return packed.InstanceAttribute()
    values = instances.attributes[kept, instances.attribute_keys.index(key)]
    return packed.InstanceAttribute(values=values)


def _choose_flattened(meshes: np.ndarray, triangle_counts: np.ndarray) -> np.ndarray:
    """Whether each instance is flattened, given its mesh."""
    users = np.bincount(meshes, minlength=len(triangle_counts))
    is_small = (users > 1) & (triangle_counts <= _SMALL_MESH_TRIANGLES)
    costs = np.where(is_small, users * triangle_counts, 0)
    order = np.argsort(costs, kind="stable")
    is_affordable = np.empty(len(costs), bool)
    is_affordable[order] = np.cumsum(costs[order]) <= _FLATTENED_COPY_TRIANGLES
    return ((users == 1) | (is_small & is_affordable))[meshes]


def _needs_own_tree(description: SceneDescription) -> np.ndarray:
    """For each object."""
    traced = {n for n, each in enumerate(description.materials) if each.traces_own_surface}
    can_share = [o.mesh.is_plain and traced.isdisjoint(o.materials) for o in description.objects]
    return ~np.array(can_share, bool)


def _is_usable(matrices: np.ndarray) -> np.ndarray:
    """False where a matrix is not finite or has scaled its object away."""
    sizes = np.abs(matrices[..., :3, :]).max(axis=-2)
    return (sizes < MAX_COORDINATE).all(axis=-1) & ((sizes[..., :3] > 0).sum(axis=-1) >= 2)


def pack_geometry(
    description: SceneDescription, keys: Sequence[AttributeKey], flattens: bool
) -> GeometryTables:
    meshes = {mesh: number for number, mesh in enumerate({o.mesh: 0 for o in description.objects})}
    packed_meshes = [_pack_mesh(mesh, keys) for mesh in meshes]
    triangle_counts = np.array([len(mesh.triangles) for mesh in meshes], np.int64)
    objects, source = _pack_objects(description, meshes), description.instances

    first_steps = np.full(len(source.objects), -1)
    motion, steps = Transform.zeros(0), 0
    if source.motion is not None and source.moving is not None and source.motion.shape[1] > 1:
        is_finite = (np.abs(source.motion) < MAX_COORDINATE).all(axis=(1, 2, 3))
        poses = split_turns(source.motion[is_finite], _MAX_TURN_RAD)
        movers, steps = poses.shape[:2]
        first_steps[source.moving[is_finite]] = steps * np.arange(movers)
        motion = Transform.zeros(steps * movers)
        set_transforms(motion, poses.reshape(-1, 3, 4))

    owners = objects[source.objects]
    is_empty = np.array([not mesh.primitive_count for mesh in meshes], bool)
    is_seen = ~is_empty[owners["mesh"]] & (owners["visibility"] != 0)
    kept = np.flatnonzero(is_seen & _is_usable(source.to_world))
    owners, instances = owners[kept], packed.Instance.zeros(len(kept))
    set_transforms(instances["to_world"], source.to_world[kept])
    instances["object"], instances["first_motion_step"] = source.objects[kept], first_steps[kept]
    instances["first_light"] = -1
    instances["random"] = 0 if source.random is None else source.random[kept]
    if flattens:
        is_still = instances["first_motion_step"] < 0
        may_flatten = is_still & ~_needs_own_tree(description)[instances["object"]]
        instances["is_flattened"] = _choose_flattened(owners["mesh"], triangle_counts) & may_flatten
    complete_instances(instances)

    neighbour_poses = Transform.zeros(0 if source.neighbours is None else 2 * len(kept))
    if source.neighbours is not None:
        set_transforms(neighbour_poses, source.neighbours[kept].reshape(-1, 4, 4))
    slot_materials = np.array(
        [m for owner in description.objects for m in owner.materials], np.int32
    )
    geometry = packed.Geometry(
        meshes=packed_meshes,
        objects=objects,
        instances=instances,
        instance_attributes=[_pack_instance_attribute(source, key, kept) for key in keys],
        slot_materials=slot_materials,
        motion=motion,
        motion_steps=steps,
        neighbour_poses=neighbour_poses,
    )
    visibility = owners["visibility"] * (1 + (owners["is_shadow_catcher"] << CATCHER_SHIFT))
    return GeometryTables(
        geometry, [*meshes], triangle_counts, objects, instances, owners["mesh"].copy(), visibility
    )
