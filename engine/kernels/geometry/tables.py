"""Meshes and their instances as kernels see them, and the point that is being shaded."""

from ...compiler import (
    Array,
    Float4,
    Int16,
    Int32,
    Struct,
    Vec3,
    fma,
    inline,
    kernel,
    load_lanes,
    local,
    prefetch,
    view,
    with_lane,
)
from ..kinds import AttributeDomain, PrimitiveKind, RayKind
from ..vector_math import Transform, interpolate_motion, invert_transform, lerp3, locate
from .ray import RayHistory, clear_history
from .voxels import Voxels

MAX_COORDINATE = 1e12  # The cube of a larger coordinate would soon overflow a float.


class MeshAttribute(Struct):
    domain: AttributeDomain
    width: Int32  # Floats for each element.
    values: Array[float]
    alpha_if_absent: float


class InstanceAttribute(Struct):
    values: Array[Float4]  # For each instance; empty if none has it.


class Mesh(Struct):
    positions: Array[Vec3]
    triangles: Array[Int32]
    corners: Array[Int32]
    slots: Array[Int16]  # Empty where all are 0.
    normals: Array[Int16]  # Empty where it is flat shaded.
    normal_domain: AttributeDomain
    attributes: Array[MeshAttribute]  # In the order of the scene's attribute keys.
    texture_centre: Vec3
    texture_half_size: Vec3
    voxels: Array[Voxels]  # One if it bounds a volume's grids, otherwise none.
    is_plain: bool  # It is made of triangles, and does not deform.
    # Strands and spheres have no triangles. A strand's or a sphere's number stands in for one.
    primitive: PrimitiveKind
    is_linear: bool
    pieces: Int32  # A ray is tested against this many straight pieces of each segment.
    radii: Array[float]
    strand_starts: Array[Int32]
    # For each pose of a deformation, what to add to every position, normal and radius.
    pose_count: Int32
    position_changes: Array[Vec3]
    normal_changes: Array[Int16]  # Halved, to fit. This and the next may be empty.
    radius_changes: Array[float]


class SceneObject(Struct):
    mesh: Int32
    first_slot: Int32  # In `Geometry.slot_materials`.
    last_slot: Int32
    visibility: RayKind
    link_set: Int32  # For light linking, as an emitter.
    pass_index: Int32
    lit_by: int  # A bit for each link set whose lights reach it.
    blocks: int  # Likewise for each shadow set whose lights it shadows.
    shadow_set: Int16
    light_group: Int16
    is_listed_blocker: bool
    is_holdout: bool
    is_shadow_catcher: bool
    is_closed: bool  # It has an inside, so it can hold a medium.
    terminator_geometry_offset: float
    terminator_shading_offset: float
    color: Float4


class Instance(Struct):
    to_object: Transform
    to_world: Transform
    object: Int32
    is_flattened: bool  # Its triangles are in the world's own tree, already transformed.
    entry: Int32  # The reference that leads into its tree, unless it is flattened.
    first_motion_step: Int32  # -1 when it stands still.
    first_light: Int32  # -1 unless its triangles are sampled as lights.
    random: float
    is_mirrored: bool
    touches_medium: bool  # Its surface may coincide with that of another medium.


class Geometry(Struct):
    meshes: Array[Mesh]
    objects: Array[SceneObject]
    instances: Array[Instance]
    instance_attributes: Array[InstanceAttribute]  # In the order of the scene's attribute keys.
    slot_materials: Array[Int32]
    motion: Array[Transform]  # `motion_steps` keyframes for each instance that moves.
    motion_steps: Int32
    neighbour_poses: Array[
        Transform
    ]  # For Vector: each instance's at the previous and next frames.


class ShadingPoint(Struct):
    """Where a ray met a surface. As in Cycles, both normals are turned to face the ray.

    For the world, `instance` is -1, `position` is the ray's direction, and the normals oppose it.

    On a curve, `triangle` is the strand. `edge1` runs along it (dP/du), and `edge2` is `edge1`
    crossed with the geometric normal. `weight1` goes from 0 to 1 along a segment, and `weight2`
    from -1 to 1 across a ribbon. A ribbon's geometric normal is `outgoing`, and its normal is that
    of a round curve. On a sphere, the edges and weights are 0.
    """

    position: Vec3
    normal: Vec3
    geometric_normal: Vec3
    outgoing: Vec3  # Back along the ray.
    edge1: Vec3  # From the triangle's first vertex to its second and third, in the world.
    edge2: Vec3
    instance: Int32
    triangle: Int32
    segment: Int32  # Of a curve: the control point that it starts at.
    material: Int32
    weight1: float  # Barycentric weights of the second and third vertices.
    weight2: float
    time: float  # 0 to 1 over the shutter.
    offset: float  # How far from the surface a ray must start to be clear of rounding errors.
    footprint: float  # The width of a pixel here.
    radius: float  # Of a curve or a sphere, in the world. 0 on a triangle.
    primitive: PrimitiveKind
    is_backfacing: bool
    history: RayHistory  # Of the ray that arrived.


@inline
def clear_arrival(point: ShadingPoint, kind: RayKind) -> None:
    """For a point that no path has hit, but whose material is about to be run."""
    clear_history(point.history, kind)
    point.footprint, point.time = 0.0, 0.5


@inline
def is_on_curve(point: ShadingPoint) -> bool:
    return point.primitive == PrimitiveKind.RIBBON or point.primitive == PrimitiveKind.ROUND_CURVE


@inline
def object_of(geometry: Geometry, instance: int) -> SceneObject:
    return geometry.objects[geometry.instances[instance].object]


@inline
def mesh_of(geometry: Geometry, instance: int) -> Mesh:
    return geometry.meshes[object_of(geometry, instance).mesh]


@inline
def material_of(geometry: Geometry, instance: int, triangle: int) -> int:
    owner = object_of(geometry, instance)
    slots = geometry.meshes[owner.mesh].slots
    slot = slots[triangle] if len(slots) > 0 else 0
    return geometry.slot_materials[min(owner.first_slot + slot, owner.last_slot)]


@inline
def vertices_of(mesh: Mesh, triangle: int) -> tuple[Vec3, Vec3, Vec3]:
    positions, indices, first = mesh.positions, mesh.triangles, 3 * triangle
    return positions[indices[first]], positions[indices[first + 1]], positions[indices[first + 2]]


@inline
def position_at(mesh: Mesh, vertex: int, time: float) -> Vec3:
    if mesh.pose_count == 0:
        return mesh.positions[vertex]
    pose, share = locate(time, mesh.pose_count - 1)
    first = pose * len(mesh.positions) + vertex
    before, after = mesh.position_changes[first], mesh.position_changes[first + len(mesh.positions)]
    return mesh.positions[vertex] + fma(after - before, share, before)


@inline
def vertices_at(mesh: Mesh, triangle: int, time: float) -> tuple[Vec3, Vec3, Vec3]:
    indices, first = mesh.triangles, 3 * triangle
    return (
        position_at(mesh, indices[first], time),
        position_at(mesh, indices[first + 1], time),
        position_at(mesh, indices[first + 2], time),
    )


@kernel
def place_moving(geometry: Geometry, index: int, time: float, placed: Instance) -> None:
    """Sets the two transforms of `placed` to those of a moving instance at `time`."""
    first_step, to_world = geometry.instances[index].first_motion_step, local(Transform)
    interpolate_motion(to_world, view(geometry.motion, first_step, geometry.motion_steps), time)
    placed.to_world = to_world
    invert_transform(placed.to_object, to_world)


@inline
def instance_at(geometry: Geometry, index: int, time: float, scratch: Instance) -> Instance:
    """An instance whose two transforms hold at `time`. Read nothing else from it."""
    instance = geometry.instances[index]
    if instance.first_motion_step < 0:
        return instance
    place_moving(geometry, index, time, scratch)
    return scratch


@inline
def element_of(mesh: Mesh, domain: int, triangle: int, corner: int) -> int:
    """Which item of an array over `domain` belongs to one of a triangle's three corners."""
    if domain == AttributeDomain.VERTEX:
        return mesh.triangles[3 * triangle + corner]
    if domain == AttributeDomain.CORNER:
        return mesh.corners[3 * triangle + corner]
    return triangle


@inline
def corner_normal(mesh: Mesh, triangle: int, corner: int, time: float) -> Vec3:
    """In the mesh's space, and not of unit length. The mesh must have normals."""
    first = 3 * element_of(mesh, mesh.normal_domain, triangle, corner)
    normal = load_lanes(Vec3, mesh.normals, first)
    if len(mesh.normal_changes) == 0:
        return normal
    pose, share = locate(time, mesh.pose_count - 1)
    first += pose * len(mesh.normals)
    before = load_lanes(Vec3, mesh.normal_changes, first)
    after = load_lanes(Vec3, mesh.normal_changes, first + len(mesh.normals))
    return normal + lerp3(before, after, share) * 2


@inline
def prefetch_corners(mesh: Mesh, triangle: int) -> None:
    """The first of two steps that fetch what shading a triangle reads, ahead of need."""
    prefetch(mesh.triangles, 12 * triangle)
    prefetch(mesh.corners, 12 * triangle)
    prefetch(mesh.slots, 2 * triangle)


@inline
def prefetch_normals(mesh: Mesh, triangle: int) -> None:
    if len(mesh.normals) > 0 and mesh.is_plain:
        for corner in range(3):
            prefetch(mesh.normals, 6 * element_of(mesh, mesh.normal_domain, triangle, corner))


@inline
def interpolate_normal(mesh: Mesh, triangle: int, weight1: float, weight2: float) -> Vec3:
    """In the mesh's space, and not of unit length. The mesh must have normals."""
    domain = mesh.normal_domain
    first = load_lanes(Vec3, mesh.normals, 3 * element_of(mesh, domain, triangle, 0))
    second = load_lanes(Vec3, mesh.normals, 3 * element_of(mesh, domain, triangle, 1))
    third = load_lanes(Vec3, mesh.normals, 3 * element_of(mesh, domain, triangle, 2))
    return first + (second - first) * weight1 + (third - first) * weight2


@inline
def _attribute_value(attribute: MeshAttribute, element: int) -> Float4:
    values, first = attribute.values, element * attribute.width
    if attribute.width == 2:
        return Float4(values[first], values[first + 1], 0.0, 1.0)
    if attribute.width == 3:
        return with_lane(Float4(load_lanes(Vec3, values, first)), 3, 1.0)
    if attribute.width == 4:
        return load_lanes(Float4, values, first)
    return with_lane(Float4(values[first]), 3, 1.0)


@kernel
def interpolate_attribute(
    mesh: Mesh, key: int, triangle: int, weight1: float, weight2: float
) -> Float4:
    """One float fills x, y and z; w is 1 unless stored. An absent attribute is 0."""
    attribute = mesh.attributes[key]
    domain = attribute.domain
    if domain == AttributeDomain.ABSENT:
        return Float4(0.0, 0.0, 0.0, attribute.alpha_if_absent)
    first = _attribute_value(attribute, element_of(mesh, domain, triangle, 0))
    second = _attribute_value(attribute, element_of(mesh, domain, triangle, 1))
    third = _attribute_value(attribute, element_of(mesh, domain, triangle, 2))
    return first + (second - first) * weight1 + (third - first) * weight2


@kernel
def interpolate_along_strand(mesh: Mesh, key: int, point: ShadingPoint, u: float) -> Float4:
    """Like `interpolate_attribute`, on a curve or a sphere."""
    attribute = mesh.attributes[key]
    if attribute.domain == AttributeDomain.ABSENT:
        return Float4(0.0, 0.0, 0.0, attribute.alpha_if_absent)
    if attribute.domain == AttributeDomain.TRIANGLE or mesh.primitive == PrimitiveKind.SPHERE:
        return _attribute_value(attribute, point.triangle)
    first = _attribute_value(attribute, point.segment)
    return first + (_attribute_value(attribute, point.segment + 1) - first) * u
