"""Instructions that read the point being shaded, its mesh, its object and the camera."""

from ...compiler import Float4, Vec3, inline, kernel, local, noinline, where
from ..cameras import Camera, to_camera_space, to_window
from ..geometry.ray import RayHistory
from ..geometry.tables import (
    Geometry,
    Instance,
    ShadingPoint,
    instance_at,
    interpolate_along_strand,
    interpolate_attribute,
    interpolate_normal,
    is_on_curve,
    mesh_of,
)
from ..geometry.volume_attributes import volume_attribute
from ..kinds import AttributeDomain, PrimitiveKind, RayKind
from ..vector_math import normalize, transform_direction, transform_point, transform_transposed
from .instruction_set import ObjectValue, Op, PointValue, Quantity

NORMAL_SCALE = 1 / 32767  # Meshes store normals as 16-bit integers.


@noinline
def _path_value(history: RayHistory, which: int) -> Float4:
    kind = history.kind
    if which == PointValue.RAY_KINDS:
        return Float4(
            (kind & RayKind.CAMERA) != 0,
            (kind & RayKind.DIFFUSE) != 0,
            (kind & RayKind.GLOSSY) != 0,
            (kind & RayKind.TRANSMISSION) != 0,
        )
    if which == PointValue.RAY_FLAGS:
        is_shadow, is_scattered = kind & RayKind.SHADOW != 0, kind & RayKind.VOLUME_SCATTER != 0
        return Float4(is_shadow, history.is_singular, history.is_reflection, is_scattered)
    if which == PointValue.RAY_LENGTH:
        return Float4(history.length)
    if which == PointValue.DEPTH:
        return Float4(history.depth)
    if which == PointValue.PORTAL_DEPTH:
        return Float4(history.portal_depth)
    return Float4(
        history.diffuse_depth,
        history.glossy_depth,
        history.transmission_depth,
        history.transparent_depth,
    )


@inline
def point_value(point: ShadingPoint, which: int) -> Float4:
    if which == PointValue.POSITION:
        return Float4(point.position)
    if which == PointValue.NORMAL:
        return Float4(point.normal)
    if which == PointValue.GEOMETRIC_NORMAL:
        return Float4(point.geometric_normal)
    if which == PointValue.OUTGOING:
        return Float4(point.outgoing)
    if which == PointValue.EDGE1:
        return Float4(point.edge1)
    if which == PointValue.EDGE2:
        return Float4(point.edge2)
    if which == PointValue.WEIGHTS:
        return Float4(1 - point.weight1 - point.weight2, point.weight1, point.weight2, 0.0)
    if which == PointValue.FOOTPRINT:
        return Float4(point.footprint)
    if which == PointValue.IS_BACKFACING:
        return Float4(point.is_backfacing)
    if which == PointValue.PRIMITIVE:
        is_sphere = point.primitive == PrimitiveKind.SPHERE
        return Float4(is_on_curve(point), is_sphere, point.radius, 0.0)
    return _path_value(point.history, which)


@inline
def attribute_value(geometry: Geometry, point: ShadingPoint, key: int, shift: Float4) -> Float4:
    if point.instance < 0:
        return Float4(0.0)
    if point.triangle < 0:
        return volume_attribute(geometry, point, key)
    mesh = mesh_of(geometry, point.instance)
    if point.primitive != PrimitiveKind.TRIANGLE:
        return interpolate_along_strand(mesh, key, point, point.weight1 + shift.x)
    return interpolate_attribute(
        mesh, key, point.triangle, point.weight1 + shift.x, point.weight2 + shift.y
    )


@kernel
def generated(
    geometry: Geometry, point: ShadingPoint, key: int, shift: Float4, position: Vec3
) -> Vec3:
    """Where a position lay in its mesh's texture space, before the deformation in `key`."""
    if point.instance < 0:
        return position
    mesh = mesh_of(geometry, point.instance)
    placed = instance_at(geometry, point.instance, point.time, local(Instance))
    position = transform_point(placed.to_object, position)
    if mesh.attributes[key].domain == AttributeDomain.TRIANGLE:  # Particle hair holds its roots.
        position = Vec3(attribute_value(geometry, point, key, shift))
    elif mesh.attributes[key].domain != AttributeDomain.ABSENT:
        position += Vec3(attribute_value(geometry, point, key, shift))
    half_size = mesh.texture_half_size
    return (position - mesh.texture_centre) * where(half_size != 0, 0.5 / half_size, 0.0) + 0.5


@kernel
def _change_space(placed: Instance, to_world: bool, quantity: int, value: Vec3) -> Vec3:
    if quantity == Quantity.NORMAL:
        inverse = placed.to_object if to_world else placed.to_world
        return normalize(transform_transposed(inverse, value))
    transform = placed.to_world if to_world else placed.to_object
    if quantity == Quantity.VECTOR:
        return transform_direction(transform, value)
    return transform_point(transform, value)


@noinline
def object_value(geometry: Geometry, point: ShadingPoint, op: int, mode: int, a: Float4) -> Float4:
    """The instructions that need an object. For the world, object space is world space."""
    if point.instance < 0:
        return a if op == Op.TO_OBJECT or op == Op.TO_WORLD else Float4(0.0)
    if op == Op.INSTANCE_ATTRIBUTE:
        values = geometry.instance_attributes[mode].values
        return values[point.instance] if len(values) > 0 else Float4(0.0)
    if op == Op.TO_OBJECT or op == Op.TO_WORLD:
        placed = instance_at(geometry, point.instance, point.time, local(Instance))
        return Float4(_change_space(placed, op == Op.TO_WORLD, mode, Vec3(a)))
    mesh = mesh_of(geometry, point.instance)
    if op == Op.MESH_NORMAL:
        if len(mesh.normals) == 0 or point.triangle < 0:
            return Float4(0.0)
        normal = interpolate_normal(mesh, point.triangle, point.weight1, point.weight2)
        return Float4(normal * NORMAL_SCALE)
    instance = geometry.instances[point.instance]
    owner = geometry.objects[instance.object]
    if mode == ObjectValue.COLOR:
        return owner.color
    return Float4(instance.random if mode == ObjectValue.RANDOM else float(owner.pass_index))


@noinline
def camera_value(camera: Camera, op: int, quantity: int, value: Vec3) -> Vec3:
    """The camera's space is only turned and moved, so normals change as vectors do."""
    if op == Op.TO_WINDOW:
        return to_window(camera, value)
    if quantity == Quantity.POINT:
        if op == Op.TO_CAMERA:
            return to_camera_space(camera, value)
        return transform_point(camera.to_world, value)
    if op == Op.TO_CAMERA:
        return transform_transposed(camera.to_world, value)
    return transform_direction(camera.to_world, value)
