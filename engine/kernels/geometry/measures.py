"""Facts about whole meshes and instances, worked out once before a render."""

from ...compiler import Array, Float64, Vec3, all_lanes, entry, local_array, maximum, minimum
from ..vector_math import cross, dot, invert_transform, length, max_component, normalize
from .curves import control_point
from .tables import MAX_COORDINATE, Instance, Mesh, position_at, vertices_of


@entry
def encloses_volume(mesh: Mesh) -> bool:
    """Whether the faces' areas cancel, as a closed surface's do, around a positive volume."""
    sums = local_array(Float64, 5)  # The area as a vector and as a total, and the volume.
    for index in range(5):
        sums[index] = 0.0
    for triangle in range(len(mesh.triangles) // 3):
        a, b, c = vertices_of(mesh, triangle)
        area = cross(b - a, c - a)
        for axis in range(3):
            sums[axis] += area[axis]
        sums[3] += length(area)
        sums[4] += dot(area, a - mesh.positions[0])
    return length(Vec3(sums[0], sums[1], sums[2])) < 1e-4 * sums[3] and sums[4] > 0


@entry
def complete_instances(instances: Array[Instance]) -> None:
    """Fills in what follows from `to_world`."""
    for index in range(len(instances)):
        instance = instances[index]
        x, y, z = instance.to_world.x_axis, instance.to_world.y_axis, instance.to_world.z_axis
        volume = dot(x, cross(y, z))
        instance.is_mirrored = volume < 0
        invert_transform(instance.to_object, instance.to_world)
        if not abs(volume) > 1e-12 * max_component(abs(x) + abs(y) + abs(z)) ** 3:
            # Scaled to zero thickness, it has no inverse to trace with, so it must be flattened.
            # `to_object` then serves only to turn every normal into the plane's.
            instance.is_flattened, instance.first_motion_step = True, -1
            rows = normalize(cross(y, z)), normalize(cross(z, x)), normalize(cross(x, y))
            instance.to_object.x_axis = Vec3(rows[0].x, rows[1].x, rows[2].x)
            instance.to_object.y_axis = Vec3(rows[0].y, rows[1].y, rows[2].y)
            instance.to_object.z_axis = Vec3(rows[0].z, rows[1].z, rows[2].z)
            instance.to_object.origin = Vec3(0.0)


@entry
def mesh_bounds(mesh: Mesh) -> tuple[Vec3, Vec3]:
    """The box around the vertices that are finite, with their radii, in every pose."""
    lower, upper = Vec3(MAX_COORDINATE), Vec3(-MAX_COORDINATE)
    for pose in range(max(mesh.pose_count, 1)):
        time = pose / max(mesh.pose_count - 1, 1)
        for index in range(len(mesh.positions)):
            position = position_at(mesh, index, time)
            radius = abs(control_point(mesh, index, time).w) if len(mesh.radii) > 0 else 0.0
            if all_lanes(abs(position) + radius < MAX_COORDINATE):
                lower, upper = minimum(lower, position - radius), maximum(upper, position + radius)
    return (lower, upper) if lower.x <= upper.x else (Vec3(0.0), Vec3(0.0))
