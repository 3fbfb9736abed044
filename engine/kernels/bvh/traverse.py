"""Traces many rays at once, taking one step of each in turn.

Rays wait in a queue for each kind of step. A sweep over a queue has almost no branch that depends
on data, and prefetches what each ray needs next, so one ray's cache miss overlaps the others' work.
"""

from typing import Annotated

from ..backend import (
    Array,
    Float4,
    Int4,
    Int32,
    Struct,
    UInt8,
    Vec3,
    any_lane,
    copysign,
    count_lanes,
    float_as_bits,
    fma,
    inline,
    kernel,
    local,
    local_array,
    maximum,
    minimum,
    outline,
    prefetch,
    shuffle,
    store_lanes,
    unfused_cross,
    where,
)
from ..geometry import Geometry, Instance, place_moving
from ..vector_math import transform_direction, transform_point
from .build import MAX_TREE_DEPTH
from .layout import (
    DONE,
    INSTANCE,
    KIND_BITS,
    KIND_MASK,
    LEAF,
    LEAVE_INSTANCE,
    NODE,
    Line,
    entry_at,
    leaf_at,
    node_at,
)

MAX_RAYS = 256
_STACK_SIZE = 244  # It makes a ray an odd number of cache lines, which spreads rays over the cache.
assert _STACK_SIZE >= 2 * 3 * MAX_TREE_DEPTH + 6
_LANES = Int4(0, 1, 2, 3)
_ROUNDING_ULPS = 4  # Widens a box by the error of the slab test (Ize 2013).
_NO_LANE = 0x7FFFFFFF


class RaySpace(Struct):
    """A ray in the space of the tree that it is in, made ready for boxes and triangles."""

    origin: Vec3
    reciprocal: Vec3
    shear: Vec3  # Takes the ray onto the z axis, once the coordinates are put in `axes` order.
    near_planes: Annotated[Array[UInt8], 4]
    axes: Annotated[Array[UInt8], 4]
    instance: Int32  # 0 in the world's tree, whose leaves name their own.


class Ray(Struct):
    origin: Vec3
    direction: Vec3
    time: float
    # What it hit. `distance` starts as the farthest that it may go.
    instance: Int32  # -1 for nothing.
    triangle: Int32
    leaf: Int32  # A reference whose two lowest bits are the lane.
    weight1: float
    weight2: float
    # The triangle that it leaves.
    skipped_instance: Int32
    skipped_triangle: Int32
    space: RaySpace
    distance: float
    visibility: Int32
    reference: Int32
    stack_size: Int32
    stack: Annotated[Array[Int32], _STACK_SIZE]
    unused: Annotated[Array[Int4], 4]


@inline
def _enter_space(space: RaySpace, origin: Vec3, direction: Vec3, instance: int) -> None:
    size = abs(direction)
    reciprocal = 1 / copysign(maximum(size, 1e-20), direction)
    z = where(size.x > size.y, where(size.x > size.z, 0, 2), where(size.y > size.z, 1, 2))
    x, y = 0b001001 >> 2 * z & 3, 0b010010 >> 2 * z & 3
    space.origin, space.reciprocal, space.instance = origin, reciprocal, instance
    space.shear = Vec3(-direction[x], -direction[y], 1.0) * reciprocal[z]
    store_lanes(space.near_planes, 0, (float_as_bits(reciprocal) >> 31) + _LANES * 2)
    space.axes[0], space.axes[1], space.axes[2] = x, y, z


@inline
def _descending(keys: Int4) -> Int4:
    other = shuffle(keys, 1, 0, 3, 2)
    keys = where(_LANES & 1 == 0, maximum(keys, other), minimum(keys, other))
    other = shuffle(keys, 2, 3, 0, 1)
    keys = where(_LANES < 2, maximum(keys, other), minimum(keys, other))
    other = shuffle(keys, 0, 2, 1, 3)
    return where(_LANES < 2, maximum(keys, other), minimum(keys, other))


@inline
def _pop(ray: Ray) -> int:
    size = ray.stack_size - 1
    ray.stack_size = size
    return ray.stack[size]


@inline
def _visit_node(lines: Array[Line], ray: Ray) -> int:
    """Stacks the children that the ray meets, and returns the reference to visit next."""
    node, space = node_at(lines, ray.reference), ray.space
    planes, origin, reciprocal = node.planes, space.origin, space.reciprocal
    # The distances that matter are not negative, so their bits compare as they do, and faster.
    near, far = Int4(0), Int4(float_as_bits(ray.distance))
    for axis in range(3):
        first = space.near_planes[axis]
        near = maximum(near, float_as_bits((planes[first] - origin[axis]) * reciprocal[axis]))
        far = minimum(far, float_as_bits((planes[first ^ 1] - origin[axis]) * reciprocal[axis]))
    is_hit = near - _ROUNDING_ULPS <= far
    order = _descending(where(is_hit, near & ~3 | _LANES, -1)) & 3
    stack, size = ray.stack, ray.stack_size
    for rank in range(4):
        stack[size + rank] = node.children[order[rank]]
    size += count_lanes(is_hit) - 1
    ray.stack_size = size
    return stack[size]


@inline
def _sheared(
    coordinates: Array[Float4], first: int, space: RaySpace
) -> tuple[Float4, Float4, Float4]:
    x, y, z = space.axes[0], space.axes[1], space.axes[2]
    origin = space.origin
    depth = coordinates[first + z] - origin[z]
    return (
        fma(depth, space.shear.x, coordinates[first + x] - origin[x]),
        fma(depth, space.shear.y, coordinates[first + y] - origin[y]),
        depth,
    )


@inline
def _visit_leaf(lines: Array[Line], ray: Ray, stop_at_first: bool) -> int:
    """The watertight test of Woop, Benthin and Wald (2013), on four triangles."""
    leaf, space = leaf_at(lines, ray.reference), ray.space
    ax, ay, az = _sheared(leaf.coordinates, 0, space)
    bx, by, bz = _sheared(leaf.coordinates, 3, space)
    cx, cy, cz = _sheared(leaf.coordinates, 6, space)
    u, v = unfused_cross(cx, by, cy, bx), unfused_cross(ax, cy, ay, cx)
    w = unfused_cross(bx, ay, by, ax)
    is_inside = (minimum(minimum(u, v), w) >= 0) | (maximum(maximum(u, v), w) <= 0)
    scale = 1 / (u + v + w)
    distance = (u * az + v * bz + w * cz) * space.shear.z * scale
    instances = leaf.instances + space.instance
    is_other = (leaf.triangles != ray.skipped_triangle) | (instances != ray.skipped_instance)
    is_seen = (leaf.visibility & ray.visibility != 0) & is_other
    is_hit = is_inside & is_seen & (distance > 0) & (distance < ray.distance)
    if any_lane(is_hit):
        keys = where(is_hit, float_as_bits(distance) & ~3 | _LANES, _NO_LANE)
        lane = min(keys.x, keys.y, keys.z, keys.w) & 3
        ray.distance, ray.leaf = distance[lane], ray.reference & ~KIND_MASK | lane
        ray.instance, ray.triangle = instances[lane], leaf.triangles[lane]
        ray.weight1, ray.weight2 = (v * scale)[lane], (w * scale)[lane]
        if stop_at_first:
            return DONE
    return _pop(ray)


@kernel
def _visit_instance(geometry: Geometry, lines: Array[Line], ray: Ray) -> int:
    reference = ray.reference
    if reference == LEAVE_INSTANCE:
        reference = _pop(ray)
    while reference & KIND_MASK == INSTANCE:
        door = entry_at(lines, reference)
        if door.visibility & ray.visibility:
            to_object, placed = door.to_object, local(Instance)
            if door.is_moving:
                place_moving(geometry, door.instance, ray.time, placed)
                to_object = placed.to_object
            origin = transform_point(to_object, ray.origin)
            direction = transform_direction(to_object, ray.direction)
            _enter_space(ray.space, origin, direction, door.instance)
            ray.stack[ray.stack_size] = LEAVE_INSTANCE
            ray.stack_size += 1
            return door.root
        reference = _pop(ray)
    if reference != DONE:
        _enter_space(ray.space, ray.origin, ray.direction, 0)
    return reference


@inline
def _enqueue(
    lines: Array[Line],
    ray: Ray,
    index: int,
    reference: int,
    queues: Array[UInt8],
    lengths: tuple[int, int, int],
) -> tuple[int, int, int]:
    """Writes the ray into every queue, but lengthens only the one that it belongs in."""
    ray.reference = reference
    kind, offset = reference & KIND_MASK, reference >> KIND_BITS << 6
    prefetch(lines, offset)
    prefetch(lines, offset + 64)
    prefetch(lines, offset + 64 + 64 * (kind & LEAF))
    nodes, leaves, instances = lengths
    queues[nodes] = index
    queues[leaves] = index
    queues[instances] = index
    return nodes + (kind == NODE), leaves + (kind == LEAF), instances + (kind == INSTANCE)


_LEAF_QUEUE, _INSTANCE_QUEUE, _QUEUES_SIZE = MAX_RAYS + 1, 2 * MAX_RAYS + 2, 3 * MAX_RAYS + 3


@outline
def trace(geometry: Geometry, lines: Array[Line], rays: Array[Ray], stop_at_first: bool) -> None:
    """Finds the nearest hit of up to MAX_RAYS rays, or with `stop_at_first` any hit."""
    queues = local_array(UInt8, _QUEUES_SIZE)
    for index in range(len(rays)):
        ray = rays[index]
        _enter_space(ray.space, ray.origin, ray.direction, 0)
        ray.instance, ray.reference, ray.stack_size, ray.stack[0] = -1, NODE, 1, DONE
        queues[index] = index

    # Each queue is rewritten in place: a sweep never writes ahead of where it reads.
    ends = (len(rays), _LEAF_QUEUE, _INSTANCE_QUEUE)
    while ends[0] + ends[1] + ends[2] > _LEAF_QUEUE + _INSTANCE_QUEUE:
        end, ends = ends[0], (0, ends[1], ends[2])
        for position in range(end):
            index = queues[position]
            ray = rays[index]
            ends = _enqueue(lines, ray, index, _visit_node(lines, ray), queues, ends)
        end, ends = ends[1], (ends[0], _LEAF_QUEUE, ends[2])
        for position in range(_LEAF_QUEUE, end):
            index = queues[position]
            ray = rays[index]
            ends = _enqueue(lines, ray, index, _visit_leaf(lines, ray, stop_at_first), queues, ends)
        end, ends = ends[2], (ends[0], ends[1], _INSTANCE_QUEUE)
        for position in range(_INSTANCE_QUEUE, end):
            index = queues[position]
            ray = rays[index]
            ends = _enqueue(lines, ray, index, _visit_instance(geometry, lines, ray), queues, ends)
