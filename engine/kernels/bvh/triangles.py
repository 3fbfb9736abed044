"""Feeds triangles and instances to the builder, and writes the leaves that it decides on."""

from ...compiler import (
    Array,
    Float4,
    Int4,
    Int32,
    Struct,
    Vec3,
    all_lanes,
    entry,
    inline,
    kernel,
    maximum,
    minimum,
    reinterpret,
    where,
    with_lane,
)
from ..geometry.tables import MAX_COORDINATE, Geometry, vertices_at
from ..vector_math import FAR, Transform, transform_point
from .build import Box, set_box
from .layout import Leaf


class Part(Struct):
    """A mesh in a tree. Its triangles are numbered on from those of the parts before it."""

    to_tree: Transform
    mesh: Int32
    instance: Int32
    visibility: Int32
    first_number: Int32


@inline
def _part_of(parts: Array[Part], number: int) -> Part:
    first, count = 0, len(parts)
    while count > 1:
        half = count >> 1
        first = where(parts[first + half].first_number <= number, first + half, first)
        count -= half
    return parts[first]


@inline
def _placed_vertices(
    geometry: Geometry, part: Part, number: int, time: float
) -> tuple[Vec3, Vec3, Vec3]:
    a, b, c = vertices_at(geometry.meshes[part.mesh], number - part.first_number, time)
    to_tree = part.to_tree
    return transform_point(to_tree, a), transform_point(to_tree, b), transform_point(to_tree, c)


@entry
def bound_triangles(
    geometry: Geometry, parts: Array[Part], time: float, boxes: Array[Box], start: int, end: int
) -> int:
    """Returns how many triangles are not finite. Their boxes are empty, so no ray hits them."""
    rejected = 0
    for number in range(start, end):
        a, b, c = _placed_vertices(geometry, _part_of(parts, number), number, time)
        lower, upper = minimum(minimum(a, b), c), maximum(maximum(a, b), c)
        if not all_lanes(abs(a) + abs(b) + abs(c) < MAX_COORDINATE):
            lower, upper = Vec3(FAR), Vec3(-FAR)
            rejected += 1
        set_box(boxes[number], Float4(lower), Float4(upper), number)
    return rejected


@entry
def write_leaves(
    geometry: Geometry,
    parts: Array[Part],
    numbers: Array[Int4],
    leaves: Array[Leaf],
    start: int,
    end: int,
) -> None:
    """The leaves must start as zeros."""
    for index in range(start, end):
        leaf = leaves[index]
        coordinates = reinterpret(float, leaf.coordinates)
        for lane in range(4):
            number = numbers[index][lane]
            if number < 0:
                break
            part = _part_of(parts, number)
            a, b, c = _placed_vertices(geometry, part, number, 0.5)
            for axis in range(3):
                coordinates[4 * axis + lane] = a[axis]
                coordinates[4 * axis + 12 + lane] = b[axis]
                coordinates[4 * axis + 24 + lane] = c[axis]
            leaf.visibility = with_lane(leaf.visibility, lane, part.visibility)
            leaf.triangles = with_lane(leaf.triangles, lane, number - part.first_number)
            leaf.instances = with_lane(leaf.instances, lane, part.instance)


@kernel
def _placed_bounds(transform: Transform, cover: Array[Box]) -> tuple[Vec3, Vec3]:
    x, y, z = abs(transform.x_axis), abs(transform.y_axis), abs(transform.z_axis)
    lower, upper = Vec3(FAR), Vec3(-FAR)
    for index in range(len(cover)):
        box = cover[index]
        centre = transform_point(transform, Vec3(box.lower + box.upper) * 0.5)
        half = Vec3(box.upper - box.lower) * 0.5
        reach = (x * half.x + y * half.y + z * half.z) * (1 + 1e-6) + abs(centre) * 1e-6
        lower, upper = minimum(lower, centre - reach), maximum(upper, centre + reach)
    return lower, upper


@entry
def bound_instances(
    geometry: Geometry, cover: Array[Box], instances: Array[Int32], boxes: Array[Box]
) -> None:
    """World bounds of one mesh's instances over the shutter time. `cover`'s boxes enclose it."""
    for index in range(len(instances)):
        instance = geometry.instances[instances[index]]
        lower, upper = _placed_bounds(instance.to_world, cover)
        for step in range(geometry.motion_steps if instance.first_motion_step >= 0 else 0):
            low, high = _placed_bounds(geometry.motion[instance.first_motion_step + step], cover)
            lower, upper = minimum(lower, low), maximum(upper, high)
        set_box(boxes[instances[index]], Float4(lower), Float4(upper), instances[index])
